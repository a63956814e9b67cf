#include "collector/query/log_index.h"

#include <stdlib.h>

enum { STRIDE = 64 };

struct tl_log_index {
    tl_event_filter filter;
    tl_buffer marks; /* the place of the last event of each whole stride */
    uint64_t total;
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

static size_t strides_before(const tl_log_index *self, tl_event_place place)
{
    size_t low = 0, high = self->marks.size / sizeof place;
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

/* False if none of the run's events has arrived since. */
static bool find_earliest_arrival(const tl_log_index *self, tl_store *store, int64_t known,
                                  tl_event_place *place)
{
    *place = beginning;
    if (known == 0)
        return true;
    sqlite3_stmt *row =
        tl_store_select(store, "SELECT min(clock) FROM events NOT INDEXED WHERE id > ? AND run = ?",
                        tl_sql_int(known), tl_sql_int(self->filter.run));
    bool found = tl_store_step(store, row) && sqlite3_column_type(row, 0) != SQLITE_NULL;
    if (found)
        *place = (tl_event_place){sqlite3_column_int64(row, 0), known + 1};
    tl_store_finish(store, row);
    return found;
}

int tl_log_index_update(tl_log_index **index, tl_store *store, const tl_event_filter *filter,
                        tl_error *error)
{
    tl_log_index *self = *index = *index ?: calloc(1, sizeof *self);
    if (!self)
        return tl_fail_memory(error);
    int64_t known = self->filter.arrived_by;
    self->filter = *filter;
    self->filter.arrived_by = tl_store_int(store, "SELECT max(id) FROM events");

    tl_event_place earliest;
    int result = 0;
    if (find_earliest_arrival(self, store, known, &earliest)) {
        size_t kept = strides_before(self, earliest);
        self->marks.size = kept * sizeof earliest;
        self->total = kept * STRIDE;
        result = tl_events_visit(store, &self->filter, start_of(self, kept), mark, self, error);
    }
    if (result == 0)
        result = self->marks.failed ? tl_fail_memory(error) : tl_store_check(store, error);
    if (result < 0) {
        tl_buffer_free(&self->marks);
        *self = (tl_log_index){0};
    }
    return result;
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

int tl_log_index_count(const tl_log_index *self, tl_store *store, int64_t event, bool inclusive,
                       uint64_t *count, tl_error *error)
{
    stroll walked = {.wanted = STRIDE};
    int result = tl_event_find(store, self->filter.run, event, &walked.end, error);
    if (result < 0)
        return result;
    walked.end.id += inclusive;
    size_t stride = strides_before(self, walked.end);
    result = tl_events_visit(store, &self->filter, start_of(self, stride), pass, &walked, error);
    *count = stride * STRIDE + walked.passed;
    return result;
}

int tl_log_index_list(const tl_log_index *self, tl_store *store, uint64_t offset, int64_t limit,
                      tl_sink *sink, tl_error *error)
{
    if (offset >= self->total)
        return 0;
    stroll walked = {0, offset % STRIDE, {INT64_MAX, INT64_MAX}, start_of(self, offset / STRIDE)};
    int result = walked.wanted
                     ? tl_events_visit(store, &self->filter, walked.last, pass, &walked, error)
                     : 0;
    tl_event_filter filter = self->filter;
    filter.after = walked.last.id;
    /* With no more to be found, a filter is not tried on the rest of the log. */
    filter.limit = (uint64_t)limit < self->total - offset ? limit : (int64_t)(self->total - offset);
    return result < 0 ? result : tl_events_list(store, &filter, sink, error);
}

void tl_log_index_close(tl_log_index *self)
{
    if (self)
        tl_buffer_free(&self->marks);
    free(self);
}
