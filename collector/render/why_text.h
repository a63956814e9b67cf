/* why_text.h - the answer to "why" on one screen. */
#ifndef TL_RENDER_WHY_TEXT_H
#define TL_RENDER_WHY_TEXT_H

#include "collector/answers/why/why.h"
#include "collector/render/grid.h"

/* Shows as much as fits 40 lines, at the terminal's width or else at 100 columns. */
void tl_why_draw(const tl_why *self, const tl_screen *screen, tl_buffer *out);

/* For a path's last rows: the title, given how many of their fields are shown, and one column. */
void tl_why_title_rows(const tl_value *path, const tl_table *rows, size_t fields, tl_buffer *out);
tl_grid_column tl_why_column(const tl_table *rows, size_t field);

void tl_why_title_likely(const tl_value *likely, tl_buffer *out);

#endif
