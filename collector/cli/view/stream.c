/* stream.c - `view` off a terminal: the rows as they come, or a chart once they have. */
#include <inttypes.h>
#include <poll.h>
#include <sys/param.h>

#include "collector/cli/command.h"
#include "collector/cli/options/format.h"
#include "collector/cli/view/source.h"
#include "collector/render/chart_text.h"
#include "collector/render/export.h"
#include "collector/rows/row_source.h"

enum { POLL_MS = 20, STEPPING_POLL_MS = 5, ROWS_AHEAD = 256, CHART_COLUMNS = 80, CHART_LINES = 24 };

typedef struct {
    tl_view_source *view;
    const tl_listing_style *style;
    int64_t last_block; /* that has been written; ids rise in the order of arrival */
    uint64_t rows;
    size_t header_width, guarded;
    uint64_t hold; /* the latest */
    int64_t rows_at_hold;
} stream;

static int write_blocks(stream *self, size_t first, size_t count, tl_error *error)
{
    const tl_view_source *view = self->view;
    tl_rowset part = tl_rowset_part(&view->rowset, first, count);
    tl_export_options options = {
        .rows.where = view->where,
        .json = self->style->format == TL_FORMAT_JSON,
        .headless = self->header_width > 0,
        .csv = self->style->csv,
        .screen = self->style->screen,
    };
    if (!view->viewer) {
        options.columns = view->tap->columns;
        options.column_count = view->tap->n_columns;
    }
    if (!options.json && self->header_width && self->header_width != part.schema.width) {
        tl_say("the path's columns have changed, so a new header follows row %" PRIu64, self->rows);
        options.headless = false;
    }
    self->header_width = part.schema.width;
    tl_output output = {.fd = self->style->fd, .path = "the output", .direct = true};
    int result =
        tl_export_rowset(view->reading.store, &part, &options, &output, &self->guarded, error);
    self->rows += result == 0 ? part.rows : 0;
    return result;
}

/* One by one, since a block may expire while a slow reader takes the one before it. */
static int write_new_rows(stream *self, tl_error *error)
{
    const tl_rowset *rowset = &self->view->rowset;
    int64_t written = self->last_block;
    for (size_t i = 0; i < rowset->block_count && !tl_view_source_signal; i++) {
        int64_t id = rowset->blocks[i].id;
        int result = id > written ? write_blocks(self, i, 1, error) : 0;
        if (result < 0 && result != -ENOENT)
            return result;
        self->last_block = id > self->last_block ? id : self->last_block;
    }
    return 0;
}

static bool has_seen_enough(const tl_view_source *view)
{
    return tl_viewing_is_over(&view->state) || view->state.at_breakpoint ||
           (view->tap->limited_case && view->state.shown >= view->tap->max_rows);
}

static int await_news(const stream *self, tl_error *error)
{
    struct pollfd output = {self->style->fd};
    do {
        if (poll(&output, 1, self->view->tap->pause ? STEPPING_POLL_MS : POLL_MS) > 0)
            return tl_fail(error, -EPIPE, "the output is closed");
    } while (!tl_view_source_signal && !tl_view_source_has_changed(self->view));
    return 0;
}

/* A job that publishes a row at a time would crawl if it had to wait for each. */
static int let_more_through(stream *self, tl_error *error)
{
    const tl_viewing *state = &self->view->state;
    int64_t rows = state->position + 1 - self->rows_at_hold;
    uint64_t batches = state->hold - self->hold;
    uint64_t credit = rows > 0 ? MIN(ROWS_AHEAD * batches / (uint64_t)rows, ROWS_AHEAD) : 0;
    self->hold = state->hold;
    self->rows_at_hold = state->position + 1;
    return tl_view_source_steer(self->view, TL_VIEWER_STEP, state->hold + credit, error);
}

static int follow(stream *self, tl_error *error)
{
    tl_view_source *view = self->view;
    for (;;) {
        int result = tl_view_source_refresh(view, error);
        if (result == 0 && !view->charting)
            result = write_new_rows(self, error);
        if (result < 0 || tl_view_source_signal || has_seen_enough(view))
            return result;
        if (view->state.phase == TL_VIEWING_HELD)
            result = let_more_through(self, error);
        if (result < 0 || (result = await_news(self, error)) < 0)
            return result;
    }
}

static void tell_breakpoint(const tl_viewing *state)
{
    static const char rest[] = "the job goes on, and the rest is left out";
    if (state->breakpoint_error)
        tl_say("%s; %s", state->breakpoint_error, rest);
    else
        tl_say("row %" PRId64 " met the breakpoint; %s", state->position + 1, rest);
}

/* The run's other processes may have sent rows that its end has overtaken. */
static int follow_to_the_end(stream *self, tl_error *error)
{
    tl_view_source *view = self->view;
    int result = follow(self, error);
    if (result == 0 && view->state.phase == TL_VIEWING_ENDED) {
        tl_reader_catch_up(&view->reading);
        result = follow(self, error);
    }
    if (result == 0 && view->state.at_breakpoint)
        tell_breakpoint(&view->state);
    return result;
}

static int write_chart(const stream *self, tl_error *error)
{
    tl_view_source *view = self->view;
    tl_chart_request request;
    tl_chart chart = {0};
    tl_store_begin_snapshot(view->reading.store);
    int result = tl_view_source_refresh(view, error);
    if (result == 0)
        result = tl_view_source_choose_chart(view, view->chart, &request, error);
    if (result == 0) {
        tl_chart_text_fit(&request, CHART_COLUMNS, CHART_LINES);
        result = tl_chart_make(&chart, view->reading.store, &view->rowset, &request, error);
    }
    result = tl_snapshot_end(view->reading.store, result, error);

    tl_buffer text = {0};
    if (result == 0 && self->style->format == TL_FORMAT_JSON) {
        tl_chart_json(&chart, &text);
        tl_buffer_add_text(&text, "}\n");
    } else if (result == 0) {
        tl_chart_text(&chart, CHART_COLUMNS, CHART_LINES, &text);
    }
    if (result == 0)
        result = tl_listing_write(self->style, &text, error);
    for (size_t i = 0; result == 0 && self->style->format == TL_FORMAT_JSON && i < chart.notes.rows;
         i++)
        tl_say("%s", tl_table_row(&chart.notes, i)->text.data);
    if (result == 0 && view->viewer && view->state.expired)
        tl_say("the chart is of the newest %" PRIu64 " rows, of %" PRIu64, view->rowset.rows,
               view->state.shown);
    tl_buffer_free(&text);
    tl_chart_free(&chart);
    return result;
}

/* Output that is not all that was asked for must not pass for it. */
static int check_outcome(const stream *self, tl_error *error)
{
    const tl_view_source *view = self->view;
    const tl_viewing *state = &view->state;
    uint64_t missed = state->dropped + (view->charting ? 0 : state->shown - self->rows);
    if (state->failure)
        return tl_fail(error, -EINVAL, "the viewer's tap failed: %s", state->failure);
    if (tl_view_source_signal)
        return 0;
    if (state->phase == TL_VIEWING_DETACHED)
        return tl_fail(error, -ECANCELED, "the viewer's tap was removed before the run ended");
    if (!state->met && state->phase == TL_VIEWING_ENDED)
        return tl_fail(error, -ENOENT,
                       "the run ended without opening '%s'; `tapline paths %" PRId64
                       "` lists the paths there were",
                       view->tap->path, view->source.run);
    if (missed)
        return tl_fail(error, -ENOBUFS,
                       "%" PRIu64 " rows are missing, as they came faster than they were read; "
                       "--pause makes the job wait, and `tapline tap add` keeps them all",
                       missed);
    return 0;
}

/* A viewer has already said which rows it missed. */
static int say_notes(const tl_view_source *view, tl_error *error)
{
    tl_buffer notes = {0};
    tl_store *store = view->reading.store;
    tl_row_source_note_hidden(&view->source, store, TL_ALL_COLUMNS, &notes);
    int result = view->viewer ? 0 : tl_row_source_note_gaps(&view->source, store, &notes, error);
    tl_say_lines(tl_buffer_text(&notes));
    tl_buffer_free(&notes);
    return result;
}

int tl_view_source_as_stream(tl_view_source *self, const tl_listing_style *style, tl_error *error)
{
    stream out = {self, style};
    int result =
        self->viewer ? follow_to_the_end(&out, error) : tl_view_source_refresh(self, error);
    if (result == 0 && self->viewer)
        result = check_outcome(&out, error);
    if (result == 0)
        result = tl_view_source_steer(self, TL_VIEWER_DETACH, 0, error);
    if (result == 0 && self->charting)
        result = write_chart(&out, error);
    else if (result == 0 && out.header_width == 0)
        result = write_blocks(&out, 0, self->rowset.block_count, error);
    if (result == 0)
        result = say_notes(self, error);
    tl_format_say_guarded(result == 0 ? out.guarded : 0);
    return result;
}
