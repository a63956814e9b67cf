#include "agent/lib/tap/capture.h"

#include <inttypes.h>
#include <sys/param.h>

#include "proto/base/hash.h"
#include "proto/value/value_text.h"

enum {
    FRAME_TARGET = 1 << 20, /* larger batches are spooled in parts */
    PIECE_ROWS = 1 << 15,   /* and filtered in parts, so that the job's memory does not grow */
    MOST_STOPS = 10000,     /* in one batch: more than anyone will sit through */
};

static void tell_error(const tl_capture *self, const tl_shape *shape, const char *reason)
{
    tl_arena arena = {0};
    Tapline__Count__Capture capture = TAPLINE__COUNT__CAPTURE__INIT;
    capture.tap = self->key;
    capture.error = tl_secrets_hide_text(&shape->recorder->secrets, reason, &arena);
    Tapline__Count count = TAPLINE__COUNT__INIT;
    count.path = shape->path;
    count.n_captures = 1;
    count.captures = &(Tapline__Count__Capture *){&capture};
    (void)tl_recorder_write(shape->recorder, TL_PRIORITY_STRUCTURE, 0,
                            &TL_RECORD(COUNT, count, &count));
    tl_arena_free(&arena);
}

void tl_capture_fail(tl_capture *self, const tl_shape *shape, const char *reason)
{
    self->broken = true;
    tell_error(self, shape, reason);
}

static bool is_sampled(const Tapline__Tap *tap)
{
    return tap->sample_every || tap->sample_share > 0;
}

static int bind(tl_capture *self, const tl_shape *shape, tl_error *error)
{
    const Tapline__Tap *tap = self->file->order->tap;
    /* A misspelt mask would let the column through. On `*`, many paths will rightly lack it. */
    for (size_t i = 0; i < tap->n_mask && strcmp(tap->path, TL_EVERY_PATH) != 0; i++)
        if (tl_schema_find(&shape->schema, tap->mask[i], error) < 0)
            return -ENOENT;
    if (*tap->sample_key) {
        self->sample_column = tl_schema_find(&shape->schema, tap->sample_key, error);
        if (self->sample_column < 0)
            return -ENOENT;
    }
    int result = tl_projection_bind(&self->projection, shape, tap->columns, tap->n_columns, error);
    self->projection.titled = !tap->alert;
    if (result == 0 && *tap->where)
        result = tl_live_filter_new(tap->where, &shape->schema, &self->filter, error);
    if (result == 0 && *tap->break_when)
        result = tl_live_filter_new(tap->break_when, &shape->schema, &self->breakpoint, error);
    return result;
}

void tl_capture_bind(tl_capture *self, const tl_shape *shape)
{
    tl_live_filter_free(self->filter);
    tl_live_filter_free(self->breakpoint);
    self->filter = self->breakpoint = NULL;
    self->sample_column = -1;
    self->broken = false;
    self->selective = *self->file->order->tap->where || is_sampled(self->file->order->tap);
    tl_error error;
    if (bind(self, shape, &error) < 0)
        tl_capture_fail(self, shape, error.text);
}

static size_t spool_rows(const tl_shape *shape, tl_plain_header header, tl_slice rows)
{
    size_t size = tl_plain_size(&rows);
    if (size > FRAME_TARGET && rows.count > 1) {
        tl_slice rest = rows;
        rows.count /= 2;
        rest.first += rows.count;
        rest.count -= rows.count;
        size_t kept = spool_rows(shape, header, rows);
        header.first_position += rows.count;
        return kept + spool_rows(shape, header, rest);
    }
    tl_recorder *recorder = shape->recorder;
    char *room = tl_recorder_reserve(recorder, TL_PRIORITY_BULK, size);
    if (!room) {
        tl_recorder_note_loss(recorder, recorder->stream.refusal, 0);
        return 0;
    }
    tl_plain_write(header, &rows, room);
    tl_stream_commit(&recorder->stream, TL_FRAME_ROWS, size);
    return rows.count;
}

/* Keeps the rows listed, or the first `count` if none are. Returns how many reached the spool. */
static size_t keep(tl_capture *self, const tl_shape *shape, const tl_batch *batch,
                   const uint32_t *chosen, size_t count, uint64_t position,
                   tl_capture_scratch *scratch)
{
    tl_slice rows = {*batch, 0, count};
    if (chosen) {
        if (tl_builder_reset_like(&scratch->gathered, batch) < 0)
            return 0;
        tl_builder_gather(&scratch->gathered, batch, chosen, count);
        if (tl_builder_view(&scratch->gathered, &rows.batch) < 0)
            return 0;
    }
    if (tl_projection_show(&self->projection, &shape->recorder->secrets, &rows,
                           &scratch->projection) < 0 ||
        tl_projection_announce(&self->projection, shape, true) < 0)
        return 0;
    tl_plain_header header = {tl_clock(), shape->path, self->key, self->projection.schema,
                              position};
    if (!chosen)
        return spool_rows(shape, header, rows);

    /* Rows that are not neighbours take their positions with them, as one more column. */
    size_t width = rows.batch.width;
    tl_buffer_clear(&scratch->cells);
    tl_column *columns =
        tl_buffer_extend(&scratch->cells, (width + 1) * sizeof *columns + count * sizeof position);
    if (!columns)
        return 0;
    uint64_t *positions = (uint64_t *)(columns + width + 1);
    for (size_t i = 0; i < count; i++)
        positions[i] = position + chosen[i];
    memcpy(columns, rows.batch.columns, width * sizeof *columns);
    columns[width] = (tl_column){TL_INT, .values = positions};
    rows.batch = (tl_batch){columns, width + 1, count};
    header.positioned = true;
    return spool_rows(shape, header, rows);
}

/* A key is hashed as text, so that the number 7 and the text "7" are sampled alike. */
static uint64_t hash_key(const tl_column *column, size_t row, tl_buffer *text)
{
    tl_value value = tl_column_value(column, row);
    tl_buffer_clear(text);
    if (!value.null)
        tl_value_print(column->type, column->scale, &value, text);
    return tl_hash(text->data, text->size);
}

static bool in_sample(tl_capture *self, const tl_shape *shape, const tl_batch *batch, size_t row,
                      tl_buffer *scratch)
{
    const Tapline__Tap *tap = self->file->order->tap;
    uint64_t candidate = self->candidates++;
    if (tap->sample_every)
        return candidate % tap->sample_every == 0;
    uint64_t hash = self->sample_column >= 0
                        ? hash_key(&batch->columns[self->sample_column], row, scratch)
                        : tl_hash((uint64_t[]){shape->path, candidate}, 2 * sizeof(uint64_t));
    return tl_hash_in_share(hash, tap->sample_share);
}

static bool reads_hidden(const tl_live_filter *condition, const tl_shape *shape)
{
    for (size_t i = 0; i < shape->schema.width; i++)
        if (tl_live_filter_reads(condition, i) &&
            (shape->masked[i] ||
             tl_secrets_cover_name(&shape->recorder->secrets, shape->schema.fields[i].name)))
            return true;
    return false;
}

/* The error's own text quotes the value. */
static const char *explain(const tl_live_filter *condition, const tl_shape *shape,
                           const tl_error *error)
{
    return reads_hidden(condition, shape) ? "the condition failed on a masked value" : error->text;
}

/* As tl_live_filter_select. A row that has no answer stops the capture. While a column can be
 * read in two ways, the rows are counted as dropped, and the collector is told why once. */
static int filter_rows(tl_capture *self, const tl_shape *shape, const tl_batch *batch,
                       uint32_t *rows, size_t *count)
{
    tl_error error;
    int result = tl_live_filter_select(self->filter, batch, rows, count, &error);
    if (result == -EAGAIN) {
        if (!self->told_undecided)
            tell_error(self, shape, error.text);
        self->told_undecided = true;
    } else if (result < 0) {
        tl_capture_fail(self, shape, explain(self->filter, shape, &error));
    }
    return result;
}

/* Lists the rows that the filter and the sample want. */
static int choose(tl_capture *self, const tl_shape *shape, const tl_batch *batch, uint32_t *rows,
                  size_t *count, tl_capture_scratch *scratch)
{
    if (!self->filter) {
        for (size_t i = 0; i < batch->rows; i++)
            rows[i] = (uint32_t)i;
    } else if (filter_rows(self, shape, batch, rows, count) < 0) {
        return -EDOM;
    }
    if (is_sampled(self->file->order->tap)) {
        size_t kept = 0;
        for (size_t i = 0; i < *count; i++)
            if (in_sample(self, shape, batch, rows[i], &scratch->cells))
                rows[kept++] = rows[i];
        *count = kept;
    }
    return 0;
}

/* How many of `count` rows `max_rows` still allows. All the run's processes share the limit. */
static size_t allow(tl_capture *self, size_t count)
{
    const Tapline__Tap *tap = self->file->order->tap;
    if (!tap->limited_case)
        return count;
    uint64_t taken = atomic_fetch_add(&self->file->state->taken, count);
    size_t allowed = taken >= tap->max_rows ? 0 : MIN(count, tap->max_rows - taken);
    self->full = allowed < count && !tap->alert; /* a check goes on counting */
    return allowed;
}

void tl_capture_miss(const tl_capture *self, uint64_t rows, tl_tap_counts *counts)
{
    tl_count_add(&counts->seen, rows);
    if (!self->full)
        tl_count_add(&counts->dropped, rows);
    else if (!self->selective)
        tl_count_add(&counts->matched, rows);
}

static bool has_room_to_stop(const tl_capture_scratch *scratch)
{
    return scratch->stops.size < MOST_STOPS * sizeof(tl_stop);
}

static void stop_at(const tl_capture *self, const tl_shape *shape, uint64_t position,
                    tl_capture_scratch *scratch)
{
    tl_buffer_add(&scratch->stops, &(tl_stop){self->key, shape->path, position, true},
                  sizeof(tl_stop));
}

/* For a batch in which the breakpoint has no answer for some row. As in a debugger, the job is
 * held at such a row too, since it may be the one that is wanted. The first is explained. */
static void find_breakpoints_singly(tl_capture *self, const tl_shape *shape, const tl_batch *batch,
                                    uint64_t position, tl_capture_scratch *scratch)
{
    for (uint32_t i = 0; i < batch->rows && has_room_to_stop(scratch); i++) {
        tl_batch row;
        if (tl_builder_reset_like(&scratch->gathered, batch) < 0)
            return;
        tl_builder_append(&scratch->gathered, batch, i, 1);
        if (tl_builder_view(&scratch->gathered, &row) < 0)
            return;
        size_t met = 0;
        tl_error error, told;
        bool failed =
            tl_live_filter_select(self->breakpoint, &row, &(uint32_t){0}, &met, &error) < 0;
        if (failed && !self->told_breakpoint_failed) {
            tl_error_set(&told, TL_BREAKPOINT_FAILED "%" PRIu64 ": %s", position + i + 1,
                         explain(self->breakpoint, shape, &error));
            tell_error(self, shape, told.text);
            self->told_breakpoint_failed = true;
        }
        if (failed || met)
            stop_at(self, shape, position + i, scratch);
    }
}

static void find_breakpoints(tl_capture *self, const tl_shape *shape, const tl_batch *batch,
                             uint64_t position, tl_capture_scratch *scratch)
{
    size_t count = 0;
    tl_error error;
    tl_buffer_clear(&scratch->chosen);
    uint32_t *rows = tl_buffer_extend(&scratch->chosen, batch->rows * sizeof *rows);
    if (!rows)
        return;
    if (tl_live_filter_select(self->breakpoint, batch, rows, &count, &error) < 0) {
        find_breakpoints_singly(self, shape, batch, position, scratch);
        return;
    }
    for (size_t i = 0; i < count && has_room_to_stop(scratch); i++)
        stop_at(self, shape, position + rows[i], scratch);
}

static void take_piece(tl_capture *self, const tl_shape *shape, const tl_batch *batch,
                       uint64_t position, tl_tap_counts *counts, tl_capture_scratch *scratch)
{
    if (self->breakpoint && !self->broken)
        find_breakpoints(self, shape, batch, position, scratch);
    size_t count = batch->rows;
    uint32_t *chosen = NULL;
    bool usable = !self->broken && !self->full;
    if (usable && self->selective) {
        tl_buffer_clear(&scratch->chosen);
        chosen = tl_buffer_extend(&scratch->chosen, count * sizeof *chosen);
        usable = chosen && choose(self, shape, batch, chosen, &count, scratch) == 0;
    }
    if (!usable) {
        tl_capture_miss(self, batch->rows, counts);
        return;
    }
    tl_count_add(&counts->seen, batch->rows);
    tl_count_add(&counts->matched, count);
    count = count ? allow(self, count) : 0;
    if (count)
        tl_count_add(&counts->dropped,
                     count - keep(self, shape, batch, chosen, count, position, scratch));
}

static void take_in_pieces(tl_capture *self, const tl_shape *shape, const tl_batch *batch,
                           uint64_t position, tl_tap_counts *counts, tl_capture_scratch *scratch)
{
    if (batch->rows <= PIECE_ROWS) {
        take_piece(self, shape, batch, position, counts, scratch);
        return;
    }
    tl_buffer_clear(&scratch->pieces);
    tl_column *columns = tl_buffer_extend(&scratch->pieces, batch->width * sizeof *columns);
    if (!columns) {
        tl_capture_miss(self, batch->rows, counts);
        return;
    }
    for (size_t first = 0; first < batch->rows; first += PIECE_ROWS) {
        for (size_t i = 0; i < batch->width; i++)
            columns[i] = tl_column_from(batch->columns[i], first);
        tl_batch piece = {columns, batch->width, MIN(batch->rows - first, (size_t)PIECE_ROWS)};
        take_piece(self, shape, &piece, position + first, counts, scratch);
    }
}

void tl_capture_take(tl_capture *self, const tl_shape *shape, const tl_batch *batch,
                     uint64_t position, tl_tap_counts *counts, tl_capture_scratch *scratch)
{
    bool viewer = self->file->order->tap->viewer;
    if (viewer && !tl_tap_is_watched(self->file->state))
        return;
    take_in_pieces(self, shape, batch, position, counts, scratch);
    if (viewer && !self->broken && (scratch->stops.size || self->file->state->stepping))
        tl_buffer_add(&scratch->stops,
                      &(tl_stop){self->key, shape->path, position + batch->rows - 1},
                      sizeof(tl_stop));
}

void tl_capture_release(tl_capture *self)
{
    tl_live_filter_free(self->filter);
    tl_live_filter_free(self->breakpoint);
    *self = (tl_capture){0};
}

void tl_capture_scratch_free(tl_capture_scratch *self)
{
    tl_projection_scratch_free(&self->projection);
    tl_buffer_free(&self->stops);
    tl_buffer_free(&self->chosen);
    tl_buffer_free(&self->cells);
    tl_buffer_free(&self->pieces);
    tl_builder_free(&self->gathered);
}
