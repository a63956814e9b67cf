/* layouts.h - how each kind of answer looks as text. */
#ifndef TL_RENDER_LAYOUTS_H
#define TL_RENDER_LAYOUTS_H

#include "collector/answers/home/deployed.h"
#include "collector/render/grid.h"

tl_grid tl_layout_runs(void);
tl_grid tl_layout_paths(void);
tl_grid tl_layout_catalog(const tl_catalog_list *list);
tl_grid tl_layout_prunings(void);
tl_grid tl_layout_live(void);

/* Of a single run's taps, or with a column that says whose each is. */
tl_grid tl_layout_taps(bool of_one_run);

typedef enum {
    TL_LOG_DATED,
    TL_LOG_TIMED, /* the time of day alone */
    TL_LOG_BRIEF, /* the same, and only the start of a long message */
} tl_log_layout;

tl_grid tl_layout_events(tl_log_layout layout);

/* Of what a search found. If `brief`, only the start of a long message. */
tl_grid tl_layout_hits(bool brief);

/* Cuts what was written for a cell to a few lines' worth, and says how long it was. */
void tl_layout_shorten(tl_buffer *text);

#endif
