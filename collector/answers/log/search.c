#include "collector/answers/log/search.h"

#include <sys/param.h>

#include "collector/answers/log/events.h"
#include "collector/rows/lookup.h"
#include "collector/store/search_index.h"

enum { SCAN_WINDOW = 1 << 16 }; /* ids that one read transaction looks through */

typedef struct {
    tl_store *store;
    tl_search_filter filter; /* its limit counts down */
    tl_sink *sink;
    bool more;
    tl_buffer folded;
    tl_buffer events_sql;
    int64_t first_event, last_event; /* the ids worth looking at */
    tl_table events;

    /* Parameters are found a page ahead, and given among the events by their times. */
    tl_table parameters;
    size_t parameters_given;
    int64_t parameters_before; /* an id; 0 once all have been found */
} search;

/* Both statements' values: the text, the filter, and two ids. */
#define FILTERS(time)                                                                              \
    " AND coalesce(r.package = ?2, 1) AND coalesce(r.id = ?3, 1)"                                  \
    " AND coalesce(" time " >= ?4, 1) AND coalesce(" time " < ?5, 1)"

static void read_page(search *self, tl_table *page, const char *sql, int64_t after, int64_t last)
{
    const tl_search_filter *filter = &self->filter;
    tl_table_clear(page);
    tl_table_read_page(
        page, self->store,
        tl_store_select(self->store, sql, tl_sql_blob(tl_buffer_span(&self->folded)),
                        tl_sql_text(filter->package), tl_sql_int_or_null(filter->run),
                        tl_sql_int_or_null(filter->since), tl_sql_int_or_null(filter->until),
                        tl_sql_int(after), tl_sql_int(last)));
}

static int find_parameters(search *self, tl_error *error)
{
    /* The page holds each one's id where an event has its own, until it is given. A name and
     * a value are joined, which is slow, only for a text with an `=` in it. */
    static const char sql[] =
        "SELECT v.id, v.run, coalesce(r.start_time, r.created_time) AS time, NULL, 'Parameter',"
        " v.name || coalesce('=' || v.value, ''), NULL, NULL, iif(t.key = 0," TL_SQL_OWN_NAME(
            "r") ", t.name),"
                 " t.package_path, NULL, NULL, NULL, NULL, NULL, NULL," TL_SQL_OWN_NAME(
                     "r") ", v.name"
                          " FROM task_values v NOT INDEXED CROSS JOIN runs r ON r.id = v.run"
                          " CROSS JOIN tasks t ON t.id = v.task WHERE v.id > ?6 AND v.id < ?7 AND "
                          "v.kind = 0"
                          " AND iif(instr(?1, x'3d'), holds(?1, v.name || coalesce('=' || v.value, "
                          "'')),"
                          " holds(?1, v.value) OR holds(?1, v.name))" FILTERS(
                              "time") " ORDER BY v.id DESC";
    tl_table *page = &self->parameters;
    read_page(self, page, sql, 0, self->parameters_before);
    self->parameters_given = 0;
    self->parameters_before =
        tl_table_is_full(page) ? tl_table_row(page, page->rows - 1)[TL_EVENT_ID].integer : 0;
    return tl_table_check(page, self->store, error);
}

static int give(search *self, const tl_value *hit, tl_error *error)
{
    self->more = self->filter.limit-- <= 0;
    return self->more ? 0 : self->sink->add(self->sink, hit, error);
}

/* Gives the parameters that are newer than an event; with NULL, all that are left. */
static int give_parameters(search *self, const tl_value *event, tl_error *error)
{
    int result = 0;
    while (result == 0 && !self->more) {
        if (self->parameters_given == self->parameters.rows) {
            if (!self->parameters_before)
                break;
            result = find_parameters(self, error);
            continue;
        }
        tl_value *hit = tl_table_row(&self->parameters, self->parameters_given);
        if (event && hit[TL_EVENT_TIME].zoned.ticks <= event[TL_EVENT_TIME].zoned.ticks)
            break;
        self->parameters_given++;
        hit[TL_EVENT_ID] = (tl_value){.null = true};
        result = give(self, hit, error);
    }
    return result;
}

/* Reads the events with ids above `after`, up to `last`. */
static int scan(search *self, int64_t after, int64_t last, tl_error *error)
{
    tl_table *page = &self->events;
    after = MAX(after, self->first_event - 1);
    last = MIN(last, self->last_event);
    int result = 0;
    while (result == 0 && !self->more && after < last) {
        int64_t edge = MAX(after, last - SCAN_WINDOW);
        read_page(self, page, tl_buffer_text(&self->events_sql), edge, last);
        last = tl_table_is_full(page) ? tl_table_row(page, page->rows - 1)[TL_EVENT_ID].integer - 1
                                      : edge;
        result = tl_table_check(page, self->store, error);
        for (size_t i = 0; i < page->rows && result == 0 && !self->more; i++) {
            result = give_parameters(self, tl_table_row(page, i), error);
            if (result == 0 && !self->more)
                result = give(self, tl_table_row(page, i), error);
        }
    }
    return result;
}

static int search_events(search *self, tl_error *error)
{
    int64_t unread = self->last_event;
    tl_candidates found;
    int result = 0;
    for (int64_t below = INT64_MAX;
         result == 0 && !self->more && unread >= self->first_event &&
         tl_search_index_ask(self->store, below, tl_buffer_span(&self->folded), &found);) {
        result = scan(self, found.bounds[TL_SEGMENT_CHUNKS], unread, error);
        for (int chunk = TL_SEGMENT_CHUNKS - 1; chunk >= 0 && result == 0; chunk--)
            if (found.chunks >> chunk & 1)
                result = scan(self, found.bounds[chunk], found.bounds[chunk + 1], error);
        unread = below = MIN(found.bounds[0], below - 1);
    }
    return result < 0 ? result : scan(self, 0, unread, error);
}

static void find_range(search *self)
{
    sqlite3_stmt *row =
        self->filter.run
            ? tl_store_select(self->store, "SELECT min(id), max(id) FROM events WHERE run = ?",
                              tl_sql_int(self->filter.run))
            : tl_store_select(self->store,
                              "SELECT (SELECT min(id) FROM events), (SELECT max(id) FROM events)");
    if (tl_store_step(self->store, row)) {
        self->first_event = sqlite3_column_int64(row, 0);
        self->last_event = sqlite3_column_int64(row, 1);
    }
    tl_store_finish(self->store, row);
}

int tl_search(tl_store *store, const tl_search_filter *filter, tl_sink *sink, bool *more,
              tl_error *error)
{
    search self = {store,
                   *filter,
                   sink,
                   .events = {&tl_hit_schema},
                   .parameters = {&tl_hit_schema},
                   .parameters_before =
                       filter->level <= TL_LEVEL_INFO && !filter->stream ? INT64_MAX : 0};
    tl_holds_prepare(store, filter->text, &self.folded);
    tl_buffer_printf(
        &self.events_sql,
        "SELECT %s," TL_SQL_OWN_NAME(
            "r") ", NULL FROM events e NOT INDEXED"
                 " CROSS JOIN runs r ON r.id = e.run CROSS JOIN tasks t ON t.id = e.task"
                 " WHERE e.id > ?6 AND e.id <= ?7 AND holds(?1, e.message)" FILTERS("e.time"),
        tl_event_columns_sql);
    tl_event_terms_prepare(store, filter->level);
    tl_event_terms(filter->level, filter->stream, &self.events_sql);
    tl_buffer_add_text(&self.events_sql, " ORDER BY e.id DESC");
    find_range(&self);
    int result = self.folded.failed || self.events_sql.failed ? tl_fail_memory(error)
                                                              : search_events(&self, error);
    if (result == 0)
        result = give_parameters(&self, NULL, error);
    if (result == 0)
        result = tl_store_check(store, error);
    *more = self.more;
    tl_table_free(&self.events);
    tl_table_free(&self.parameters);
    tl_buffer_free(&self.folded);
    tl_buffer_free(&self.events_sql);
    return result;
}
