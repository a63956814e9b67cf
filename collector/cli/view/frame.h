/* frame.h - what is round every page of the viewer, and the page of keys. */
#ifndef TL_CLI_VIEW_FRAME_H
#define TL_CLI_VIEW_FRAME_H

#include "collector/cli/view/grid.h"

/* The charts are in the order of tl_chart_kind. */
typedef enum {
    TL_GRID_PAGE,
    TL_HISTOGRAM_PAGE,
    TL_SCATTER_PAGE,
    TL_COLUMN_CHART_PAGE,
    TL_COLUMNS_PAGE,
    TL_KEYS_PAGE,
} tl_view_page;

/* The tabs and the path above; the state and the counts below. */
void tl_view_frame_draw(const tl_view_grid *grid, tl_view_page page);

/* The last line: the keys that matter most just now. */
void tl_view_frame_draw_hints(const tl_view_source *view, tl_view_page page);

/* Says why there are no rows. */
void tl_view_frame_draw_empty(const tl_view_source *view);

void tl_view_frame_draw_keys(void);

#endif
