/* columns.h - reading a component's `columns`, and the columns that it passes on. */
#ifndef TL_RUNTIME_COMPONENTS_COMMON_COLUMNS_H
#define TL_RUNTIME_COMPONENTS_COMMON_COLUMNS_H

#include "agent/runtime/engine/bad_rows.h"

/* Files an entry's values under `keys`. One that is only a value has that for its first key. */
int tl_entry_read(const tl_step *step, const tl_node *entry, const tl_key *keys,
                  const tl_node **found, tl_error *error);

/* The index of the column that a node names, or that `entry` is named for if there is no node. */
int tl_column_find(tl_schema columns, const tl_node *name, const tl_node *entry, tl_error *error);

/* The same for a name that may be followed by a direction. */
int tl_column_find_ordered(const tl_step *step, tl_schema columns, const tl_node *name,
                           bool *descending, tl_error *error);

/* Gives a column's index in each input, or a negative number. `entry`, which may be NULL, lists a
 * name for each. Without a list, they are found by one name. */
int tl_column_find_in_inputs(const tl_step *step, const char *name, const tl_node *entry,
                             int *found, tl_error *error);

/* The columns of an output, with room for a batch of them. */
typedef struct {
    tl_field *fields;
    tl_column *columns;
    size_t *sources; /* for the owner to say where each comes from */
    size_t width, inherited;
    tl_schema input; /* the inherited columns, as they were given */
} tl_row_shape;

/* Starts with the columns given, and room for `extra` more. */
int tl_row_shape_open(tl_row_shape *self, const tl_step *step, tl_schema inherited, size_t extra,
                      tl_error *error);

/* Replaces the inherited column of this name, or else adds one. Returns its index. */
int tl_row_shape_place(tl_row_shape *self, const char *name, tl_field type, tl_error *error);

static inline tl_schema tl_row_shape_schema(const tl_row_shape *self)
{
    return (tl_schema){self->fields, self->width};
}

static inline tl_batch tl_row_shape_batch(const tl_row_shape *self, size_t rows)
{
    return (tl_batch){self->columns, self->width, rows};
}

/* Opens it with the columns that a map of entries chooses and renames, or with all. */
int tl_row_shape_choose(tl_row_shape *self, const tl_step *step, const tl_node *map,
                        tl_schema input, tl_error *error);

/* The columns of `batch` that `sources` lists. */
tl_batch tl_row_shape_pick(tl_row_shape *self, const tl_batch *batch);

#define TL_NO_ROW UINT32_MAX

/* Rows of a column, any of which may be TL_NO_ROW. */
typedef struct {
    const tl_column *column;
    const uint32_t *rows;
} tl_picks;

/* Adds `count` values: each from `first`, else from `second` if it has a column, else NULL. */
void tl_gather_either(tl_column_builder *out, tl_picks first, tl_picks second, size_t count);

#endif
