/* diff_text.h - a diff for people to read. */
#ifndef TL_RENDER_DIFF_TEXT_H
#define TL_RENDER_DIFF_TEXT_H

#include "collector/answers/diff/diff.h"
#include "collector/render/page.h"

/* Shows only the most telling findings, unless `all`. */
void tl_diff_draw(const tl_diff *self, bool all, tl_page page);

/* For a listing of tl_cell_schema. */
tl_grid tl_layout_cells(void);

/* `old → new`, for the field TL_PARAMETER_BASELINE. */
tl_cell_format tl_show_parameter_change;

#endif
