/* rows.c - a path's rows: counted and sampled always, captured when tapped, and the last few kept.
 */
#include <sys/param.h>

#include "agent/lib/api/path.h"
#include "agent/lib/api/picking.h"

enum { FEWEST_WANTED = 16 }; /* of each batch, for the profile of a caller that skips */

_Static_assert(sizeof(tapline_value) == sizeof(tl_value) && (int)TAPLINE_GUID == TL_GUID &&
                   (int)TAPLINE__TYPE__GUID == TL_GUID,
               "tapline.h, batch.h and tapline.proto must agree on types");

static tl_count *row_count(tapline_path *self)
{
    return self->draft ? &self->tail.header->draft_rows : &self->tail.header->rows;
}

static tl_even_sample *sample_of(tapline_path *self)
{
    return self->profiling && !self->draft ? &self->profiling->sample : NULL;
}

/* With `picks`, the caller can still make the rows that the sample asks for. */
static void count_unseen(tapline_path *self, uint64_t rows, tl_buffer *picks)
{
    tl_even_sample *sample = sample_of(self);
    if (self->picking) {
        if (sample)
            sample->arrived += rows;
        return;
    }
    if (sample && picks)
        tl_even_sample_pick(sample, rows, picks);
    else if (sample)
        sample->missed += rows;
    tl_tail_header *header = self->tail.header;
    for (size_t i = 0; !self->draft && i < self->capture_count; i++)
        if (self->captures[i].key)
            tl_capture_miss(&self->captures[i], rows, &header->tap_counts[i]);
    tl_count_add(row_count(self), rows);
}

static bool is_open(const tapline_path *self)
{
    return self->tail.header && self->opened_at_forks == self->shape.recorder->forks;
}

/* Older rows must not pass for the last ones. */
static void forget_last_rows(tapline_path *self)
{
    if (self->tail.halves[0].used || self->tail.halves[1].used)
        tl_tail_wipe(&self->tail);
}

static void keep_last_rows(tapline_path *self, const tl_batch *batch, uint64_t position)
{
    size_t count = MIN(batch->rows, self->tail.header->wanted_rows);
    tl_slice rows = {*batch, batch->rows - count, count};
    const tl_secrets *secrets = &self->shape.recorder->secrets;
    position += rows.first;
    if (!count ||
        tl_projection_show(&self->last_rows, secrets, &rows, &self->scratch.projection) < 0) {
        forget_last_rows(self);
        return;
    }
    if (!self->last_rows.schema) {
        if (tl_projection_announce(&self->last_rows, &self->shape, true) < 0)
            return;
        self->tail.header->described_clock = tl_clock();
    }
    tl_plain_header header = {
        .path = self->shape.path, .schema = self->last_rows.schema, .first_position = position};
    tl_tail_add(&self->tail, header, rows);
}

static void offer_to_sample(tapline_path *self, const tl_batch *batch)
{
    tl_even_sample *sample = sample_of(self);
    if (!sample || (!self->picking && tl_even_sample_pass(sample, batch->rows)) ||
        !tl_path_bind_sample(self))
        return;
    self->profiling->unmaskable |= self->masks_allowed != SIZE_MAX;
    self->sampled = true;
    if (self->picking)
        tl_even_sample_add_picked(sample, batch, self->sample_places);
    else
        tl_even_sample_add(sample, batch, self->sample_places);
}

int tl_path_take(tapline_path *self, size_t rows, int fault)
{
    int result = tl_path_ready(self);
    if (result < 0) {
        tl_recorder_note_loss(self->shape.recorder, result, 1);
        if (is_open(self)) {
            forget_last_rows(self);
            count_unseen(self, rows, NULL);
        }
        return result;
    }
    tl_batch batch = {self->columns, self->shape.schema.width, rows};
    if (fault < 0 || batch.width == 0 || self->masks.size > self->masks_allowed) {
        count_unseen(self, rows, NULL);
        return fault;
    }
    offer_to_sample(self, &batch);
    if (self->picking)
        return 0;
    /* Counted first, so that after a kill no row is stored beyond the count. */
    uint64_t position = tl_count_get(row_count(self));
    tl_count_add(row_count(self), rows);
    tl_count_set(&self->tail.header->last_batch, rows);
    keep_last_rows(self, &batch, position);
    for (size_t i = 0; !self->draft && i < self->capture_count; i++)
        if (self->captures[i].key)
            tl_capture_take(&self->captures[i], &self->shape, &batch, position,
                            &self->tail.header->tap_counts[i], &self->scratch);
    return 0;
}

void tl_path_unlock_and_hold(tapline_path *self, bool last)
{
    /* Picked rows are followed by the last rows, unless none are kept. */
    if (self->sampled && last && is_open(self) && self->profiling &&
        (!self->picking || !self->tail.header->wanted_rows)) {
        self->sampled = false;
        tl_profiling_checkpoint(self->profiling);
    }
    if (self->scratch.stops.size)
        tl_hold_at(self->shape.recorder, &self->scratch.stops);
    else
        tl_recorder_unlock(self->shape.recorder);
}

static int point_at_columns(tapline_path *self, const tapline_column *columns, size_t rows)
{
    for (size_t i = 0; i < self->shape.schema.width; i++) {
        tl_column *column = &self->columns[i];
        column->validity = columns[i].validity;
        column->offsets = columns[i].offsets;
        column->values = columns[i].values ?: "";
        bool variable = tl_type_is_variable(column->type);
        if (variable && (!column->offsets || column->offsets[rows] < column->offsets[0]))
            return -EINVAL;
        if (!columns[i].values && (!variable || column->offsets[rows] > 0))
            return -EINVAL;
    }
    return 0;
}

int tapline_rows(tapline_path *path, const tapline_column *columns, size_t rows)
{
    TL_KEEP_ERRNO;
    if (!path || rows == 0)
        return 0;
    tl_recorder_lock(path->shape.recorder);
    int result =
        tl_path_take(path, rows, columns ? point_at_columns(path, columns, rows) : -EINVAL);
    tl_path_unlock_and_hold(path, true);
    return result;
}

int tapline_bad_row(tapline_path *path, const tapline_column *columns, size_t row)
{
    TL_KEEP_ERRNO;
    if (!path)
        return 0;
    TL_HOLD_LOCK(path->shape.recorder);
    if (tl_path_ready(path) < 0)
        return -ENOMEM;
    tl_tail_header *header = path->tail.header;
    uint64_t last_batch = tl_count_get(&header->last_batch);
    if (!columns || row >= last_batch || point_at_columns(path, columns, row + 1) < 0)
        return -EINVAL;
    uint64_t position = tl_count_get(&header->rows) - last_batch;
    tl_count_set(&header->bad_row, position + row + 1);
    if (row + 1 < last_batch && path->shape.schema.width) {
        tl_tail_wipe(&path->tail);
        keep_last_rows(path, &(tl_batch){path->columns, path->shape.schema.width, row + 1},
                       position);
    }
    return 0;
}

/* A row is a batch of one, whose columns point into the caller's values. */
static int point_at_values(tapline_path *self, const tapline_value *values)
{
    static const tapline_value blank;
    for (size_t i = 0; i < self->shape.schema.width; i++) {
        tl_column *column = &self->columns[i];
        const tapline_value *value = values[i].null ? &blank : &values[i];
        column->validity = values[i].null ? blank.guid : NULL;
        column->values = value;
        if (!tl_type_is_variable(column->type))
            continue;
        if (value->text.size > INT32_MAX || (value->text.size && !value->text.data))
            return -EINVAL;
        self->row_offsets[i][1] = (int32_t)value->text.size;
        column->offsets = self->row_offsets[i];
        column->values = value->text.data ?: "";
    }
    return 0;
}

int tapline_row(tapline_path *path, const tapline_value *values)
{
    TL_KEEP_ERRNO;
    if (!path)
        return 0;
    tl_recorder_lock(path->shape.recorder);
    int result = tl_path_take(path, 1, values ? point_at_values(path, values) : -EINVAL);
    tl_path_unlock_and_hold(path, true);
    return result;
}

size_t tl_path_wanted(tapline_path *self)
{
    if (tl_path_ready(self) < 0)
        return 0;
    if (self->picking)
        return SIZE_MAX;
    for (size_t i = 0; i < self->capture_count; i++) {
        const tl_capture *capture = &self->captures[i];
        if (capture->key && !capture->broken &&
            (!capture->full || capture->file->order->tap->viewer))
            return SIZE_MAX;
    }
    return self->tail.header->wanted_rows;
}

/* Such a caller cannot pick, so the profile has the first rows and the end of each later batch. */
size_t tapline_rows_wanted(tapline_path *path)
{
    TL_KEEP_ERRNO;
    if (!path)
        return 0;
    TL_HOLD_LOCK(path->shape.recorder);
    size_t wanted = tl_path_wanted(path);
    const tl_even_sample *sample = is_open(path) ? sample_of(path) : NULL;
    if (!sample)
        return wanted;
    size_t room = TL_SAMPLE_ROWS - MIN(sample->offered, (uint64_t)TL_SAMPLE_ROWS);
    return MAX(wanted, MAX(room, (size_t)FEWEST_WANTED));
}

/* A tap that came after tapline_rows_wanted must not find these rows missing: it starts later. */
void tl_path_skip(tapline_path *self, uint64_t rows, tl_buffer *picks)
{
    if (rows && (is_open(self) || tl_path_ready(self) == 0))
        count_unseen(self, rows, picks);
}

void tapline_rows_skip(tapline_path *path, uint64_t rows)
{
    TL_KEEP_ERRNO;
    tl_picking_skip(path, rows, NULL);
}

size_t tl_picking_wanted(tapline_path *path)
{
    if (!path)
        return 0;
    TL_HOLD_LOCK(path->shape.recorder);
    return tl_path_wanted(path);
}

void tl_picking_skip(tapline_path *path, uint64_t rows, tl_buffer *picks)
{
    if (!path)
        return;
    TL_HOLD_LOCK(path->shape.recorder);
    tl_path_skip(path, rows, picks);
}

void tl_picking_set(tapline_path *path, bool picking)
{
    if (!path)
        return;
    TL_HOLD_LOCK(path->shape.recorder);
    path->picking = picking;
}
