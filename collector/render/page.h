/* page.h - a screenful of text for people: a head, then titled sections. */
#ifndef TL_RENDER_PAGE_H
#define TL_RENDER_PAGE_H

#include "collector/render/grid.h"

typedef struct {
    const tl_screen *screen;
    tl_buffer *out;
} tl_page;

void tl_page_put(tl_page self, tl_colour colour, const char *text);

/* Writes nothing, not even `before`, if the field looks like nothing. */
void tl_page_field(tl_page self, const char *before, tl_cell_format *format, const tl_value *row,
                   size_t field);

void tl_page_end_line(tl_page self);
void tl_page_title(tl_page self, const char *title);
void tl_page_grid(tl_page self, tl_grid grid, const tl_table *table);

/* A grid whose last column is cut at the edge of a terminal. */
void tl_page_fitted(tl_page self, tl_grid_column *columns, size_t count, const tl_table *table);

/* A title and a grid, unless the table is empty. */
void tl_page_section(tl_page self, const char *title, tl_grid grid, const tl_table *table);

/* The same, with rows under the name that they have in `field`. A first `root` goes unnamed. */
void tl_page_groups(tl_page self, const char *title, tl_grid grid, const tl_table *table,
                    size_t field, const char *root);

/* Draws a table of tl_remark_schema as a section. */
void tl_remarks_draw(tl_page page, const tl_table *remarks);

#endif
