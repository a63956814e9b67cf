#include "collector/answers/log/events.h"

#include "collector/answers/log/pattern.h"
#include "collector/rows/lookup.h"
#include "collector/store/event_types.h"
#include "collector/store/search_index.h"
#include "proto/base/names.h"
#include "proto/wire/kept_lines.h"
#include "proto/wire/path_match.h"
#include <stdlib.h>

static const tl_field fields[TL_HIT_FIELDS] = {
    {"event_message_id", TL_INT},
    {"execution_id", TL_INT},
    {"message_time", TL_TIMESTAMPTZ, TL_MICROSECONDS},
    {"message_type", TL_INT},
    {"event_name", TL_TEXT},
    {"message", TL_TEXT},
    {"message_code", TL_INT},
    {"subcomponent_name", TL_TEXT},
    {"message_source_name", TL_TEXT},
    {"package_path", TL_TEXT},
    {"pass", TL_INT},
    {"stream", TL_TEXT},
    {"help_file", TL_TEXT},
    {"help_context", TL_INT},
    {"percent_complete", TL_INT},
    {"progress_count", TL_UINT},
    {"package_name", TL_TEXT},
    {"parameter_name", TL_TEXT},
};
const tl_schema tl_event_schema = {fields, TL_EVENT_FIELDS};
const tl_schema tl_hit_schema = {fields, TL_HIT_FIELDS};

#define COLUMNS                                                                                    \
    "e.id, e.run, e.time, e.type, CASE e.type WHEN 1001 THEN 'OnOutput'"                           \
    " WHEN 1002 THEN 'OnOutput' WHEN 30 THEN 'OnPreExecute' WHEN 40 THEN 'OnPostExecute'"          \
    " WHEN 60 THEN 'OnProgress' WHEN 80 THEN 'OnVariableValueChanged' WHEN 90 THEN 'Diagnostic'"   \
    " WHEN 110 THEN 'OnWarning' WHEN " TL_SQL_ERROR_EVENT                                          \
    " THEN 'OnError' WHEN 130 THEN 'OnTaskFailed'"                                                 \
    " ELSE 'OnInformation' END, e.message, e.code, e.subcomponent,"                                \
    " iif(t.key = 0, (SELECT" TL_SQL_OWN_NAME(                                                     \
        "runs") " FROM runs WHERE id = e.run), t.name), t.package_path,"                           \
                " nullif(t.pass, 0), CASE e.type WHEN 1001 THEN 'stdout' WHEN 1002 THEN 'stderr' " \
                "END,"                                                                             \
                " e.help_file, e.help_context, iif(e.type = 60, coalesce(e.percent, 0), NULL), "   \
                "e.count"
#define SELECT_EVENTS "SELECT " COLUMNS " FROM events e "
#define JOIN_TASK     " CROSS JOIN tasks t ON t.id = e.task WHERE e.run = ?1"

/* The last two are spelt so that SQLite sees that events_of_trouble covers them. */
#define MESSAGES " AND type NOT IN (30, 40, 60, 80, 90)"
#define WARNINGS " AND type BETWEEN 110 AND 130"
#define ERRORS   WARNINGS " AND type <> 110"

const char *const tl_level_words[] = {"all", "info", "warning", "error"};
const char tl_event_columns_sql[] = COLUMNS;
const char *const tl_stream_words[] = {"all", "stdout", "stderr"};
const char *const tl_level_sql[] = {"", MESSAGES, WARNINGS, ERRORS};
const char *const tl_stream_sql[] = {"", " AND type = 1001", " AND type = 1002"};

/* Parts the package paths in a list of them that SQL searches. */
#define MARK "\x1f"

/* How many ids a feed looks through at once. */
enum { ARRIVAL_WINDOW = 4 * TL_PAGE_ROWS };

typedef struct {
    tl_store *store;
    tl_event_filter filter;
    tl_event_place from, to; /* in the direction of reading; neither is included */
    tl_buffer task_paths;    /* those that `filter.task` stands for */
    tl_buffer text;          /* `filter.text`, folded */
    int64_t arrived_after;   /* only ids above this */
} walk;

int tl_event_find(tl_store *store, int64_t run, int64_t event, tl_event_place *place,
                  tl_error *error)
{
    sqlite3_stmt *row = tl_store_select(store, "SELECT clock FROM events WHERE id = ? AND run = ?",
                                        tl_sql_int(event), tl_sql_int(run));
    bool exists = tl_store_step(store, row);
    if (exists)
        *place = (tl_event_place){sqlite3_column_int64(row, 0), event};
    tl_store_finish(store, row);
    int result = tl_store_check(store, error);
    if (result == 0 && !exists)
        return tl_fail(error, -ENOENT,
                       "run %lld has no event %lld; use an event_message_id of its log",
                       (long long)run, (long long)event);
    return result;
}

static int find_place(const walk *self, int64_t event, tl_event_place *found, tl_error *error)
{
    return event ? tl_event_find(self->store, self->filter.run, event, found, error) : 0;
}

/* A task sorts before the tasks inside it, so its path is in the list by the time that they come.
 */
static bool is_inside_listed(tl_buffer *paths, const char *path)
{
    for (const char *listed = tl_buffer_text(paths) + 1; paths->size > 1 && *listed;) {
        size_t size = strcspn(listed, MARK);
        if (strncmp(listed, path, size) == 0 && path[size] == '\\')
            return true;
        listed += size + 1;
    }
    return false;
}

/* Lists the package paths of the task that was named, and of those inside it. */
static int find_task(walk *self, tl_error *error)
{
    const char *wanted = self->filter.task;
    tl_arena names = {0};
    tl_nearest nearest = {.wanted = wanted};
    tl_buffer_add_text(&self->task_paths, MARK);
    sqlite3_stmt *row =
        tl_store_select(self->store,
                        "SELECT DISTINCT package_path, guid, iif(key = 0, (SELECT" TL_SQL_OWN_NAME(
                            "runs") " FROM runs WHERE id = ?1),"
                                    " name) FROM tasks WHERE run = ?1 ORDER BY package_path",
                        tl_sql_int(self->filter.run));
    while (tl_store_step(self->store, row)) {
        tl_path_name task = {tl_sql_column_text(row, 0), tl_sql_column_text(row, 1)};
        const char *name = tl_arena_text(&names, tl_sql_column_text(row, 2));
        self->task_paths.failed |= !name || !task.package_path;
        if (self->task_paths.failed)
            break;
        if (is_inside_listed(&self->task_paths, task.package_path) || tl_name_equal(name, wanted) ||
            tl_path_matches(&task, TL_EVERY_PATH, wanted))
            tl_buffer_printf(&self->task_paths, "%s" MARK, task.package_path);
        else if (self->task_paths.size == 1)
            tl_nearest_offer(&nearest, name);
    }
    tl_store_finish(self->store, row);

    int result = tl_store_check(self->store, error);
    if (result == 0 && self->task_paths.failed)
        result = tl_fail_memory(error);
    if (result == 0 && self->task_paths.size == 1)
        result = tl_nearest_fail(&nearest, "task", error);
    tl_arena_free(&names);
    return result;
}

static int begin_walk(walk *self, tl_error *error)
{
    tl_event_terms_prepare(self->store, self->filter.level);
    if (self->filter.text.size > 0)
        tl_holds_prepare(self->store, self->filter.text, &self->text);
    if (self->text.failed)
        return tl_fail_memory(error);
    tl_event_place first = {INT64_MIN, 0}, last = {INT64_MAX, INT64_MAX};
    int result = find_place(self, self->filter.after, &first, error);
    if (result == 0)
        result = find_place(self, self->filter.before, &last, error);
    self->from = self->filter.reverse ? last : first;
    self->to = self->filter.reverse ? first : last;
    return result;
}

/* SQLite seeks by a row's id only among equal clocks. So a page is read in two steps, the ties
 * with the last place and then the rest, or each page would pass over all earlier ties. */
static sqlite3_stmt *select_step(walk *self, bool ties, bool only_places, int64_t limit)
{
    const tl_event_filter *filter = &self->filter;
    char onward = filter->reverse ? '<' : '>', backward = filter->reverse ? '>' : '<';
    const char *order = filter->reverse ? " DESC" : "";
    tl_buffer sql = {0};
    tl_buffer_printf(&sql, "%s%s%s",
                     only_places ? "SELECT e.clock, e.id FROM events e " : SELECT_EVENTS,
                     self->arrived_after ? "NOT INDEXED" : "INDEXED BY events_in_order",
                     only_places && !filter->task ? " WHERE e.run = ?1" : JOIN_TASK);
    tl_event_terms(filter->level, filter->stream, &sql);
    if (ties)
        tl_buffer_printf(&sql, " AND e.clock = ?2 AND e.id %c ?3", onward);
    else
        tl_buffer_printf(&sql, " AND e.clock %c ?2 AND e.clock %c= ?4", onward, backward);
    tl_buffer_printf(&sql, " AND (e.clock <> ?4 OR e.id %c ?5) AND %s", backward,
                     self->arrived_after ? "e.id > ?6 AND e.id <= ?7" : "+e.id <= ?7");
    if (filter->since)
        tl_buffer_add_text(&sql, " AND e.time >= ?8");
    if (filter->task)
        tl_buffer_add_text(&sql, " AND instr(?9, '" MARK "' || t.package_path || '" MARK "')");
    if (filter->text.size > 0)
        tl_buffer_add_text(&sql, " AND holds(?10, e.message)");
    tl_buffer_printf(&sql, " ORDER BY e.clock%s, e.id%s LIMIT ?11", order, order);

    sqlite3_stmt *statement = tl_store_select(
        self->store, tl_buffer_text(&sql), tl_sql_int(filter->run), tl_sql_int(self->from.clock),
        tl_sql_int(self->from.id), tl_sql_int(self->to.clock), tl_sql_int(self->to.id),
        tl_sql_int(self->arrived_after), tl_sql_int(filter->arrived_by ?: INT64_MAX),
        tl_sql_int(filter->since), tl_sql_span(tl_buffer_span(&self->task_paths)),
        tl_sql_blob(tl_buffer_span(&self->text)), tl_sql_int(limit));
    tl_buffer_free(&sql);
    return statement;
}

static void read_step(walk *self, bool ties, tl_table *page)
{
    int64_t wanted = self->filter.limit < TL_PAGE_ROWS ? self->filter.limit : TL_PAGE_ROWS;
    tl_table_read_page(page, self->store,
                       select_step(self, ties, false, wanted - (int64_t)page->rows));
}

static int walk_pages(walk *self, tl_sink *sink, tl_error *error)
{
    tl_table page = {&tl_event_schema};
    int result = begin_walk(self, error);
    for (bool full = true; full && self->filter.limit > 0 && result == 0; tl_table_clear(&page)) {
        /* One transaction, so that an event stored between the steps cannot slip behind. */
        tl_store_run(self->store, "BEGIN");
        read_step(self, true, &page);
        read_step(self, false, &page);
        full = tl_table_is_full(&page);
        result = tl_table_check(&page, self->store, error);
        if (result == 0 && full)
            result = find_place(self, tl_table_row(&page, page.rows - 1)[TL_EVENT_ID].integer,
                                &self->from, error);
        tl_store_run(self->store, "ROLLBACK");
        self->filter.limit -= (int64_t)page.rows;
        if (result == 0)
            result = tl_table_pour(&page, sink, error);
    }
    tl_table_free(&page);
    tl_buffer_free(&self->text);
    return result;
}

int tl_events_list(tl_store *store, const tl_event_filter *filter, tl_sink *sink, tl_error *error)
{
    walk state = {store, *filter};
    int result = filter->task ? find_task(&state, error) : 0;
    if (result == 0)
        result = walk_pages(&state, sink, error);
    tl_buffer_free(&state.task_paths);
    return result;
}

int tl_events_visit(tl_store *store, const tl_event_filter *filter, tl_event_place after,
                    bool (*visit)(void *context, tl_event_place place), void *context,
                    tl_error *error)
{
    walk state = {store, *filter};
    int result = (filter->task ? find_task(&state, error) : 0) ?: begin_walk(&state, error);
    state.from = after;
    bool wanted = result == 0;
    for (int step = 0; step < 2 && wanted; step++) {
        sqlite3_stmt *row = select_step(&state, step == 0, true, INT64_MAX);
        while (wanted && tl_store_step(store, row))
            wanted = visit(context, (tl_event_place){sqlite3_column_int64(row, 0),
                                                     sqlite3_column_int64(row, 1)});
        tl_store_finish(store, row);
    }
    tl_buffer_free(&state.task_paths);
    tl_buffer_free(&state.text);
    return result ?: tl_store_check(store, error);
}

int tl_event_feed_read(tl_event_feed *self, tl_store *store, tl_sink *sink, tl_error *error)
{
    int64_t newest = tl_store_int(store, "SELECT max(id) FROM events");
    walk state = {store, self->filter};
    int result = tl_store_check(store, error);
    if (result == 0 && self->filter.task && newest > self->arrived)
        result = find_task(&state, error);
    if (result == -ENOENT)
        result = 0; /* It may yet begin. */

    /* What is there at first is read along the run's index, and later arrivals by their ids. */
    while (result == 0 && self->arrived < newest) {
        bool whole = self->arrived == 0 || newest - self->arrived < ARRIVAL_WINDOW;
        state.arrived_after = self->arrived;
        state.filter.arrived_by = self->arrived = whole ? newest : self->arrived + ARRIVAL_WINDOW;
        result = walk_pages(&state, sink, error);
    }
    self->filter.limit = state.filter.limit;
    tl_buffer_free(&state.task_paths);
    return result;
}

#define SOME(kind, order)                                                                          \
    "SELECT id FROM (SELECT id FROM events WHERE run = ?1" kind " ORDER BY clock" order            \
    ", id" order " LIMIT ?2)"
#define BOTH_ENDS(kind) SOME(kind, "") " UNION " SOME(kind, " DESC")

bool tl_events_read_digest(tl_store *store, int64_t run, int64_t each, tl_table *table)
{
    /* clang-format off */
    static const char digest[] = SELECT_EVENTS "NOT INDEXED" JOIN_TASK " AND e.id IN ("
        BOTH_ENDS(MESSAGES) " UNION " BOTH_ENDS(WARNINGS) " UNION " BOTH_ENDS(ERRORS)
        ") ORDER BY e.clock, e.id";
    /* clang-format on */
    tl_table_read(table, store, tl_store_select(store, digest, tl_sql_int(run), tl_sql_int(each)));
    return (int64_t)table->rows >= each &&
           tl_store_int(store, "SELECT 1 FROM events WHERE run = ?" MESSAGES " LIMIT 1 OFFSET ?",
                        tl_sql_int(run), tl_sql_int(table->rows));
}

void tl_events_read_first_error(tl_store *store, int64_t run, tl_table *table)
{
    static const char sql[] =
        SELECT_EVENTS "INDEXED BY events_of_trouble" JOIN_TASK WARNINGS
                      " AND type = " TL_SQL_ERROR_EVENT " ORDER BY e.clock, e.id LIMIT 1";
    tl_table_read(table, store, tl_store_select(store, sql, tl_sql_int(run)));
}

int64_t tl_events_find_bad_line(tl_store *store, int64_t run)
{
    return tl_store_int(store,
                        "SELECT id FROM events INDEXED BY events_of_trouble WHERE run = ?" WARNINGS
                        " AND message GLOB '" TL_BAD_LINE_WARNING "*' ORDER BY clock, id LIMIT 1",
                        tl_sql_int(run));
}

void tl_events_read_one(tl_store *store, int64_t event, tl_table *table)
{
    static const char sql[] = SELECT_EVENTS "CROSS JOIN tasks t ON t.id = e.task WHERE e.id = ?";
    tl_table_read(table, store, tl_store_select(store, sql, tl_sql_int(event)));
}

void tl_events_read_last(tl_store *store, int64_t run, int64_t count, tl_table *table)
{
    static const char sql[] = SELECT_EVENTS
        "NOT INDEXED" JOIN_TASK " AND e.id IN (SELECT id FROM (SELECT id, type FROM events"
        " WHERE run = ?1 ORDER BY clock DESC, id DESC LIMIT 5000) WHERE 1" MESSAGES
        " AND type <> 130 LIMIT ?2) ORDER BY e.clock, e.id";
    tl_table_read(table, store, tl_store_select(store, sql, tl_sql_int(run), tl_sql_int(count)));
    tl_events_drop_colours(table);
}

void tl_events_drop_colours(tl_table *events)
{
    for (size_t i = 0; i < events->rows; i++) {
        tl_span *message = &tl_table_row(events, i)[TL_EVENT_MESSAGE].text;
        if (!memchr(message->data, '\033', message->size))
            continue;
        char *plain = tl_arena_array(&events->text, message->size + 1, 1);
        events->cells.failed |= !plain;
        if (plain)
            *message = (tl_span){plain, tl_drop_colours(*message, plain, message->size)};
    }
}

/* ---- The SQL function severity() ---- */

static void severity(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    tl_plain_line line;
    tl_plain_line_read(&line, tl_sql_value_of(values[0]).bytes);
    sqlite3_result_int(context, tl_severity_of(&line));
}

void tl_event_terms_prepare(tl_store *store, tl_level level)
{
    if (level >= TL_LEVEL_WARNING)
        sqlite3_create_function(tl_store_connection(store), "severity", 1,
                                SQLITE_UTF8 | SQLITE_DETERMINISTIC, NULL, severity, NULL, NULL);
}

void tl_event_terms(tl_level level, tl_stream_choice stream, tl_buffer *sql)
{
    tl_buffer_add_text(sql, tl_stream_sql[stream]);
    if (level < TL_LEVEL_WARNING)
        tl_buffer_add_text(sql, tl_level_sql[level]);
    else
        tl_buffer_printf(sql, " AND iif(type IN (1001, 1002), severity(e.message) >= %d, 1%s)",
                         level == TL_LEVEL_WARNING ? TL_SAYS_WARNING : TL_SAYS_TALLY,
                         tl_level_sql[level]);
}

/* ---- The SQL function holds() ---- */

static void holds(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    tl_buffer *text = sqlite3_user_data(context);
    tl_span wanted = tl_sql_value_of(values[0]).bytes;
    tl_search_fold(tl_sql_value_of(values[1]).bytes, text);
    if (text->failed)
        sqlite3_result_error_nomem(context);
    else
        sqlite3_result_int(context, memmem(tl_buffer_span(text).data, text->size, wanted.data,
                                           wanted.size) != NULL);
}

static void free_scratch(void *scratch)
{
    tl_buffer_free(scratch);
    free(scratch);
}

void tl_holds_prepare(tl_store *store, tl_span wanted, tl_buffer *folded)
{
    tl_search_fold(wanted, folded);
    tl_buffer *scratch = calloc(1, sizeof *scratch);
    folded->failed |= !scratch;
    if (scratch)
        sqlite3_create_function_v2(tl_store_connection(store), "holds", 2,
                                   SQLITE_UTF8 | SQLITE_DETERMINISTIC, scratch, holds, NULL, NULL,
                                   free_scratch);
}
