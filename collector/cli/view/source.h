/* source.h - the rows that `view` is looking at, whether they still come or not. */
#ifndef TL_CLI_VIEW_SOURCE_H
#define TL_CLI_VIEW_SOURCE_H

#include <signal.h>

#include "collector/answers/chart/chart.h"
#include "collector/answers/runs/viewing.h"
#include "collector/app/reader.h"
#include "collector/client/viewer.h"
#include "collector/render/listing.h"
#include "collector/store/snapshot.h"

typedef struct {
    /* What was asked for. */
    const Tapline__Tap *tap;
    bool charting;
    tl_chart_kind chart;
    const char *x, *y;
    tl_overrides overrides;

    tl_reader reading;
    tl_viewer *viewer; /* NULL if the run had ended */
    tl_row_source source;
    const char *where;  /* applied in reading, where no tap could apply it */
    tl_schema expected; /* the path's columns, if they were known beforehand */

    tl_viewing state;
    tl_rowset rowset;
    int64_t version; /* of the store, when those two were read */
    int64_t hurry_until;
    tl_arena arena;
} tl_view_source;

/* The signal that asked `view` to leave, or 0. */
extern volatile sig_atomic_t tl_view_source_signal;

/* With `mute`, a signal also cuts off stdout, so that no write can keep the viewer waiting. */
void tl_view_source_catch_signals(bool mute);

/* Whether the store has changed since the last refresh. Call it about 20 times a second. */
bool tl_view_source_has_changed(tl_view_source *self);

/* Reads `state` and `rowset` anew. */
int tl_view_source_refresh(tl_view_source *self, tl_error *error);

int tl_view_source_steer(tl_view_source *self, tl_viewer_order order, uint64_t hold,
                         tl_error *error);

/* Makes a request for this kind of chart, with the columns that were asked for or else likely ones.
 */
int tl_view_source_choose_chart(tl_view_source *self, tl_chart_kind kind, tl_chart_request *request,
                                tl_error *error);

/* Removes the tap. */
void tl_view_source_close(tl_view_source *self);

/* The two ways to show it: screen.c and stream.c. */
int tl_view_source_on_screen(tl_view_source *self, tl_error *error);
int tl_view_source_as_stream(tl_view_source *self, const tl_listing_style *style, tl_error *error);

#endif
