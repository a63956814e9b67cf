/* grid.h - the viewer's grid: which rows and columns are in sight, and drawing them.
 *
 * Rows are counted from the first that the tap delivered, so that a place stays put while older
 * rows expire. Only what is in sight is read. */
#ifndef TL_CLI_VIEW_GRID_H
#define TL_CLI_VIEW_GRID_H

#include "collector/cli/view/source.h"
#include "collector/rows/cursor.h"

typedef struct {
    bool hidden;
    int width; /* it only grows, so that the grid keeps still */
} tl_view_column;

/* To begin, zero it and then set `view` and `following`. */
typedef struct {
    tl_view_source *view;
    bool following;     /* the newest row */
    int64_t first, end; /* the rows there are */
    int64_t top, current;
    size_t left; /* the first column in sight */
    bool more_to_the_right;

    uint64_t hold;       /* the latest that was seen */
    int64_t held_end;    /* `end` as it was then; -1 once the job has run on freely */
    int64_t batch_start; /* of the batch that a step brought, or -1 */
    int64_t marked;      /* the row that met the breakpoint, or -1 */

    tl_buffer columns; /* a tl_view_column for each of the rowset's */
    tl_buffer starts;  /* an int64_t for each block: its first row */
} tl_view_grid;

static inline tl_view_column *tl_view_grid_column(const tl_view_grid *self, size_t index)
{
    return (tl_view_column *)self->columns.data + index;
}

/* Call it after each refresh of the source. A new hold is brought into sight. */
int tl_view_grid_update(tl_view_grid *self, tl_error *error);

/* Reads rows from `start` on, as `query` says but for its filter and offset. */
typedef int tl_view_visitor(void *context, const tl_schema *schema, const tl_rows *rows,
                            tl_error *error);
int tl_view_grid_read(const tl_view_grid *self, int64_t start, tl_row_query query,
                      tl_view_visitor *visit, void *context, tl_error *error);

/* Lists the columns that are not hidden, from `first` on, as size_t. Returns how many. */
size_t tl_view_grid_chosen(const tl_view_grid *self, size_t first, tl_buffer *list);

/* How many rows there is room for. */
int64_t tl_view_grid_height(void);

void tl_view_grid_press(tl_view_grid *self, int key);
void tl_view_grid_free(tl_view_grid *self);

/* pages.c: the grid, and the list of columns with the current row's values. */
int tl_view_grid_draw(tl_view_grid *self, tl_error *error);
int tl_view_grid_draw_columns(const tl_view_grid *self, size_t current, tl_error *error);

/* copy.c: the rows in sight for the terminal's clipboard, or all for a file. `said` tells the user.
 */
int tl_view_grid_copy(const tl_view_grid *self, tl_buffer *sequence, tl_error *said);
int tl_view_grid_save(const tl_view_grid *self, const char *file, tl_error *said);

#endif
