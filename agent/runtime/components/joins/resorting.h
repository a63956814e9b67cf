/* resorting.h - puts an input of a merge join in the order of its keys.
 *
 * No two databases or locales quite agree on the order of text, so an input that its author sorted
 * may not be in the order that the join needs. */
#ifndef TL_RUNTIME_COMPONENTS_JOINS_RESORTING_H
#define TL_RUNTIME_COMPONENTS_JOINS_RESORTING_H

#include "agent/runtime/components/common/keys.h"
#include "agent/runtime/components/sort/sorter.h"

typedef struct {
    tl_sorter *sorter;
    tl_row_shape held; /* the input's columns, then the key */
    tl_sort_column order;
    tl_column_builder keys;
} tl_resorting;

int tl_resorting_open(tl_resorting *self, const tl_step *step, tl_schema input, tl_error *error);

/* `keys` has one for each row. */
int tl_resorting_add(tl_resorting *self, const tl_batch *batch, const tl_span *keys,
                     tl_error *error);

/* Gives the next rows, until the next call. None means the end. */
int tl_resorting_next(tl_resorting *self, tl_batch *batch, tl_error *error);

void tl_resorting_free(tl_resorting *self);

#endif
