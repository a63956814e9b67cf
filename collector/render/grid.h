/* grid.h - a table as aligned text. */
#ifndef TL_RENDER_GRID_H
#define TL_RENDER_GRID_H

#include "collector/render/cell_format.h"
#include "collector/rows/table.h"

typedef struct {
    const char *heading; /* NULL in every column of a grid that has no headings */
    size_t field;
    tl_cell_format *format; /* NULL for the value's own text */
    bool right;             /* aligned to the right */
    size_t most;            /* on a terminal, wider text is cut; 0 for never */
    const char *null;       /* what stands for NULL where there is no format; by default nothing */
} tl_grid_column;

enum { TL_GRID_COLUMNS_MAX = 16 };

typedef struct {
    const tl_grid_column *columns;
    size_t count;
    size_t indent;
    bool more_to_come; /* so a column that is empty so far is not left out */

    /* A later part of the same table is drawn no narrower, and with no headings. */
    bool begun;
    size_t widths[TL_GRID_COLUMNS_MAX];
    size_t *own_widths; /* if set, used instead, for any number of columns */
} tl_grid;

#define TL_GRID(array) ((tl_grid){.columns = (array), .count = TL_COUNT(array)})

/* Adds the text of one cell, and gives its colour. */
tl_colour tl_grid_write_cell(const tl_grid_column *column, const tl_schema *schema,
                             const tl_value *row, tl_buffer *text);

/* Makes room for a table that is to be drawn in parts. */
void tl_grid_measure(tl_grid *self, const tl_screen *screen, const tl_table *table);

/* Only the last column's text may take several lines. */
void tl_grid_draw(tl_grid *self, const tl_screen *screen, const tl_table *table, tl_buffer *out);

#endif
