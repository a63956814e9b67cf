#include "collector/answers/log/log_index.h"

#include <stdlib.h>

enum { STRIDE = 64, NEAR_THE_END = 2 * TL_PAGE_ROWS };

struct tl_log_index {
    tl_event_filter filter;
    tl_buffer marks; /* the place of the last event of each whole stride */
    uint64_t total;
    bool marked; /* the marks go to the end */
};

static const tl_event_place beginning = {INT64_MIN, 0};

static bool precedes(tl_event_place one, tl_event_place other)
{
    return one.clock != other.clock ? one.clock < other.clock : one.id < other.id;
}

/* The place after which a stride begins. */
static tl_event_place start_of(const tl_log_index *self, size_t stride)
{
    return stride ? ((const tl_event_place *)self->marks.data)[stride - 1] : beginning;
}

static size_t count_marks(const tl_log_index *self)
{
    return self->marks.size / sizeof(tl_event_place);
}

static size_t strides_before(const tl_log_index *self, tl_event_place place)
{
    size_t low = 0, high = count_marks(self);
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (precedes(start_of(self, middle + 1), place))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool mark(void *context, tl_event_place place)
{
    tl_log_index *self = context;
    if (++self->total % STRIDE == 0)
        tl_buffer_add(&self->marks, &place, sizeof place);
    return !self->marks.failed;
}

static void forget(tl_log_index *self)
{
    tl_buffer_free(&self->marks);
    *self = (tl_log_index){0};
}

/* This counts the events too. */
static int mark_the_rest(tl_log_index *self, tl_store *store, tl_error *error)
{
    if (self->marked)
        return 0;
    self->marked = true;
    self->total = count_marks(self) * STRIDE;
    int result =
        tl_events_visit(store, &self->filter, start_of(self, count_marks(self)), mark, self, error);
    if (result == 0 && self->marks.failed)
        result = tl_fail_memory(error);
    if (result < 0)
        forget(self);
    return result;
}

/* Counts the run's events that have arrived since, whatever the filter, and drops the marks that
 * they move. It is one statement, so that the count is of the ids up to `arrived_by`. */
static void take_arrivals(tl_log_index *self, tl_store *store, int64_t known)
{
    enum { NEWEST, COUNT, EARLIEST };
    sqlite3_stmt *row = tl_store_select(
        store,
        known ? "SELECT (SELECT max(id) FROM events), count(*), min(clock) FROM events NOT INDEXED"
                " WHERE run = ?1 AND id > ?2"
              : "SELECT (SELECT max(id) FROM events), count(*), ?2 FROM events WHERE run = ?1",
        tl_sql_int(self->filter.run), tl_sql_int(known));
    if (tl_store_step(store, row)) {
        self->filter.arrived_by = sqlite3_column_int64(row, NEWEST);
        tl_event_place earliest = {sqlite3_column_int64(row, EARLIEST), known + 1};
        int64_t count = sqlite3_column_int64(row, COUNT);
        self->total += (uint64_t)count;
        if (count > 0) {
            self->marks.size = strides_before(self, earliest) * sizeof earliest;
            self->marked = false;
        }
    }
    tl_store_finish(store, row);
}

int tl_log_index_update(tl_log_index **index, tl_store *store, const tl_event_filter *filter,
                        tl_error *error)
{
    tl_log_index *self = *index = *index ?: calloc(1, sizeof *self);
    if (!self)
        return tl_fail_memory(error);
    int64_t known = self->filter.arrived_by;
    self->filter = *filter;
    take_arrivals(self, store, known);
    int result = tl_store_check(store, error);
    if (result < 0)
        forget(self);
    bool is_whole = filter->level == TL_LEVEL_ALL && !filter->stream && !filter->task &&
                    !filter->text.size && !filter->since;
    return result < 0 || is_whole ? result : mark_the_rest(self, store, error);
}

uint64_t tl_log_index_total(const tl_log_index *self)
{
    return self->total;
}

/* Goes on from a mark, until it has passed `wanted` events or comes to `end`. */
typedef struct {
    uint64_t passed, wanted;
    tl_event_place end, last;
} stroll;

static bool pass(void *context, tl_event_place place)
{
    stroll *self = context;
    if (!precedes(place, self->end))
        return false;
    self->last = place;
    return ++self->passed < self->wanted;
}

int tl_log_index_count(tl_log_index *self, tl_store *store, int64_t event, bool inclusive,
                       uint64_t *count, tl_error *error)
{
    stroll walked = {.wanted = STRIDE};
    int result = tl_event_find(store, self->filter.run, event, &walked.end, error)
                     ?: mark_the_rest(self, store, error);
    if (result < 0)
        return result;
    walked.end.id += inclusive;
    size_t stride = strides_before(self, walked.end);
    result = tl_events_visit(store, &self->filter, start_of(self, stride), pass, &walked, error);
    *count = stride * STRIDE + walked.passed;
    return result;
}

/* The id of the event before the one at `offset`, or 0. */
static int find_cursor(tl_log_index *self, tl_store *store, uint64_t offset, int64_t *cursor,
                       tl_error *error)
{
    bool past_the_marks = offset / STRIDE > count_marks(self);
    if (past_the_marks && self->total - offset <= NEAR_THE_END) {
        *cursor = tl_store_int(store,
                               "SELECT id FROM events WHERE run = ? AND +id <= ?"
                               " ORDER BY clock DESC, id DESC LIMIT 1 OFFSET ?",
                               tl_sql_int(self->filter.run), tl_sql_int(self->filter.arrived_by),
                               tl_sql_int(self->total - offset));
        return tl_store_check(store, error);
    }
    int result = past_the_marks ? mark_the_rest(self, store, error) : 0;
    if (result == 0 && offset >= self->total)
        result = tl_fail(error, -ENOENT, "run %lld is being pruned", (long long)self->filter.run);
    if (result < 0)
        return result;
    stroll walked = {0, offset % STRIDE, {INT64_MAX, INT64_MAX}, start_of(self, offset / STRIDE)};
    if (walked.wanted)
        result = tl_events_visit(store, &self->filter, walked.last, pass, &walked, error);
    *cursor = walked.last.id;
    return result;
}

int tl_log_index_list(tl_log_index *self, tl_store *store, uint64_t offset, int64_t limit,
                      tl_sink *sink, tl_error *error)
{
    if (offset >= self->total)
        return 0;
    tl_event_filter filter = self->filter;
    int result = find_cursor(self, store, offset, &filter.after, error);
    /* With no more to be found, a filter is not tried on the rest of the log. */
    filter.limit = (uint64_t)limit < self->total - offset ? limit : (int64_t)(self->total - offset);
    return result < 0 ? result : tl_events_list(store, &filter, sink, error);
}

void tl_log_index_close(tl_log_index *self)
{
    if (self)
        forget(self);
    free(self);
}
