#include "collector/ingest/intake.h"

#include "collector/ingest/catalog.h"
#include "collector/ingest/path_links.h"
#include "collector/rows/lookup.h"
#include "collector/store/profiles.h"
#include "collector/store/sweep.h"
#include "proto/base/clock.h"
#include "proto/expr/live_filter.h"
#include "proto/wire/path_match.h"

void tl_intake_refuse(tl_intake *self, const char *reason)
{
    if (self->damaged++ == 0)
        tl_error_set(&self->complaint, "%s", reason);
}

/* Returns the row of the task with this key, which is made at its first mention. */
static int64_t task_row(tl_intake *self, uint64_t key)
{
    if (!self->task || self->task_key != key) {
        self->task_key = key;
        self->task = tl_catalog_row(self->store, TL_CATALOG_TASKS, self->run, key);
    }
    return self->task;
}

/* ---- Runs, tasks and their values ---- */

/* Adds an event that the collector words itself, if the run's logging level keeps such events. A
 * command has none, so that a log does not depend on which commands were seen. */
static void add_own_event(tl_intake *self, int64_t task, Tapline__Event__Type type, tl_span text)
{
    if (!tl_store_int(self->store,
                      "SELECT logging IN (?, ?) AND kind <> " TL_SQL_COMMAND
                      " FROM tasks t JOIN runs r ON r.id = t.run WHERE t.id = ?",
                      tl_sql_int(TAPLINE__LOGGING__BASIC), tl_sql_int(TAPLINE__LOGGING__VERBOSE),
                      tl_sql_int(task)))
        return;
    Tapline__Event event = TAPLINE__EVENT__INIT;
    event.type = type;
    event.description = tl_wire_bytes(text);
    tl_event_batch_add(self->events, self->run, task, self->clock, self->time, &event);
    tl_event_batch_flush(self->events);
}

static void start_task(tl_intake *self, int64_t task)
{
    tl_store_run(self->store,
                 "UPDATE tasks SET status = " TL_SQL_RUNNING
                 ", stream = ?, start_time = ?, start_clock = ?"
                 " WHERE id = ?",
                 tl_sql_int(self->stream), tl_sql_int(self->time), tl_sql_int(self->clock),
                 tl_sql_int(task));
    add_own_event(self, task, TAPLINE__EVENT__TYPE__PRE_EXECUTE, tl_span_of("Start"));
}

static void take_run_begin(tl_intake *self, const Tapline__RunBegin *begin)
{
    if (!tl_store_int(self->store,
                      "SELECT owner IS NULL AND status <= " TL_SQL_RUNNING
                      " FROM runs WHERE id = ?",
                      tl_sql_int(self->run))) {
        tl_intake_refuse(self, "the run was begun twice");
        return;
    }
    tl_catalog_name_run(self->store, self->run, begin->package);
    tl_store_run(self->store,
                 "UPDATE runs SET owner = ?, status = " TL_SQL_RUNNING ", logging = ?, host = ?,"
                 " user = ?, pid = ?, start_time = ?, start_clock = ?"
                 " WHERE id = ?",
                 tl_sql_int(self->stream), tl_sql_int(begin->logging),
                 tl_sql_text_or_null(begin->host), tl_sql_text_or_null(begin->user),
                 tl_sql_int_or_null(begin->pid), tl_sql_int(self->time), tl_sql_int(self->clock),
                 tl_sql_int(self->run));
    start_task(self, task_row(self, 0));
}

static void take_task_begin(tl_intake *self, uint64_t key, const Tapline__TaskBegin *begin)
{
    /* A parent is older than its child, whatever was said: the tasks must form a tree. */
    int64_t parent = task_row(self, begin->parent), task = task_row(self, key);
    if (key == 0 || key == begin->parent) {
        tl_intake_refuse(self, "a task began with no key of its own");
        return;
    }
    tl_store_run(self->store,
                 "UPDATE tasks SET parent = iif(?1 < id, ?1, parent), name = ?2, kind = ?3,"
                 " guid = ?4, pass = ?5, package_path ="
                 " coalesce(?6, (SELECT package_path FROM tasks WHERE id = ?1) || '\\' || ?2)"
                 " WHERE id = ?7",
                 tl_sql_int(parent), tl_sql_text(begin->name), tl_sql_int(begin->kind),
                 tl_sql_text_or_null(begin->guid), tl_sql_int(begin->pass),
                 tl_sql_text_or_null(begin->package_path), tl_sql_int(task));
    start_task(self, task);
}

/* A run's outcome and times are those of its outermost task. */
static void end_run(tl_intake *self)
{
    tl_store_run(self->store,
                 "UPDATE runs SET (status, duration, exit_code, signal, end_time) ="
                 " (SELECT status, duration, exit_code, signal, start_time + duration FROM tasks"
                 "  WHERE run = ?1 AND key = 0) WHERE id = ?1",
                 tl_sql_int(self->run));
    tl_profiles_merge(self->store, self->run, true);
}

static void count_failed_tasks(tl_intake *self, int64_t more)
{
    tl_store_run(self->store, "UPDATE runs SET failed_tasks = failed_tasks + ? WHERE id = ?",
                 tl_sql_int(more), tl_sql_int(self->run));
}

static void announce_end(tl_intake *self, int64_t task, Tapline__Status status)
{
    int64_t milliseconds =
        tl_store_int(self->store, "SELECT duration FROM tasks WHERE id = ?", tl_sql_int(task)) /
        TL_MILLISECOND;
    char text[64];
    sqlite3_snprintf(sizeof text, text, "%s, Elapsed time: %02lld:%02lld:%02lld.%03lld",
                     status == TAPLINE__STATUS__CANCELED ? "Canceled" : "Finished",
                     milliseconds / 3600000LL, milliseconds / 60000LL % 60,
                     milliseconds / 1000LL % 60, milliseconds % 1000LL);
    add_own_event(self, task, TAPLINE__EVENT__TYPE__POST_EXECUTE, tl_span_of(text));
}

/* A job that `stop` has signalled may fail, die or leave quietly. All of these mean the same. */
static Tapline__Status unless_stopped(tl_intake *self, Tapline__Status status)
{
    bool stopped = tl_store_int(self->store, "SELECT stopped_by IS NOT NULL FROM runs WHERE id = ?",
                                tl_sql_int(self->run));
    return stopped ? TAPLINE__STATUS__CANCELED : status;
}

/* A run whose beginning was lost has no owner, and would be running for ever. */
static void adopt_ownerless_run(tl_intake *self, bool may_have_lost_records)
{
    const tl_sql_value run = tl_sql_int(self->run), stream = tl_sql_int(self->stream);
    if (!tl_store_run(self->store,
                      "UPDATE runs SET owner = ?2, status = " TL_SQL_RUNNING
                      ", start_time = created_time,"
                      " package = coalesce(nullif(package, ''), '(unknown)'), start_clock ="
                      " coalesce((SELECT min(clock) FROM events WHERE run = ?1), ?3)"
                      " WHERE id = ?1 AND owner IS NULL AND status <= " TL_SQL_RUNNING
                      " AND (damaged_records OR ?4)",
                      run, stream, tl_sql_int(self->clock), tl_sql_int(may_have_lost_records)))
        return;
    tl_store_run(self->store,
                 "UPDATE tasks SET status = " TL_SQL_RUNNING
                 ", (stream, name, start_time, start_clock) ="
                 " (SELECT owner," TL_SQL_OWN_NAME(
                     "r") ", start_time, start_clock FROM runs r WHERE id = ?1)"
                          " WHERE id = ?2",
                 run, tl_sql_int(task_row(self, 0)));
}

static void take_end(tl_intake *self, uint64_t key, const Tapline__End *end)
{
    if (end->status != TAPLINE__STATUS__FAILED && end->status != TAPLINE__STATUS__SUCCEEDED &&
        end->status != TAPLINE__STATUS__CANCELED) {
        tl_intake_refuse(self, "an End's status was not CANCELED, FAILED or SUCCEEDED");
        return;
    }
    if (key == 0)
        adopt_ownerless_run(self, self->damaged);
    bool finished_task = key != 0 && end->status == TAPLINE__STATUS__SUCCEEDED;
    Tapline__Status status = finished_task ? end->status : unless_stopped(self, end->status);
    int64_t task = task_row(self, key);
    if (!tl_store_run(
            self->store,
            "UPDATE tasks SET status = iif(kind = " TL_SQL_COMMAND ", " TL_SQL_ENDED ", ?),"
            " exit_code = ?, signal = ?,"
            " duration = max(0, ? - coalesce(start_clock, ?4))"
            " WHERE id = ? AND coalesce(stream = ?, key != 0) AND (status IN (" TL_SQL_RUNNING
            ", " TL_SQL_CRASHED ")"
            /* `stop` may have given up on a job that was still alive. */
            " OR status = " TL_SQL_CANCELED
            " AND (SELECT stopped_by NOT NULL FROM runs WHERE id = run))",
            tl_sql_int(status), end->exited_case ? tl_sql_int(end->exit_code) : tl_sql_null(),
            tl_sql_int_or_null(end->signal), tl_sql_int(self->clock), tl_sql_int(task),
            tl_sql_int(self->stream))) {
        tl_intake_refuse(self,
                         "a run or task was ended twice, or by a stream that did not begin it");
        return;
    }
    if (status == TAPLINE__STATUS__FAILED && key != 0) {
        count_failed_tasks(self, 1);
        add_own_event(self, task, TAPLINE__EVENT__TYPE__TASK_FAILED, tl_span_of("Task failed"));
    }
    announce_end(self, task, status);
    if (key == 0)
        end_run(self);
}

static void warn_of_restart(tl_intake *self)
{
    Tapline__Event event = TAPLINE__EVENT__INIT;
    event.type = TAPLINE__EVENT__TYPE__WARNING;
    event.description = tl_wire_bytes(tl_span_of("The machine went down while this ran. If it lost "
                                                 "power, the last records may be missing."));
    const tl_sql_value run = tl_sql_int(self->run);
    tl_event_batch_add(self->events, self->run, task_row(self, 0),
                       tl_store_int(self->store, "SELECT seen_clock FROM runs WHERE id = ?", run),
                       tl_store_int(self->store, "SELECT end_time FROM runs WHERE id = ?", run),
                       &event);
    tl_event_batch_flush(self->events);
}

static void take_vanished(tl_intake *self, const Tapline__Record *record)
{
    adopt_ownerless_run(self, self->damaged || record->vanished->restarted);
    const tl_sql_value run = tl_sql_int(self->run), stream = tl_sql_int(self->stream);
    bool owned_run = tl_store_int(
        self->store, "SELECT 1 FROM runs WHERE id = ? AND owner = ? AND status = " TL_SQL_RUNNING,
        run, stream);
    Tapline__Status status = unless_stopped(self, TAPLINE__STATUS__CRASHED);
#define OPEN_TASKS " WHERE run = ?1 AND stream = ?2 AND status = " TL_SQL_RUNNING
    int64_t crashed = tl_store_int(
        self->store, "SELECT count(*) FROM tasks" OPEN_TASKS " AND kind <> " TL_SQL_COMMAND, run,
        stream);
    tl_store_run(self->store,
                 "UPDATE tasks SET status = iif(kind = " TL_SQL_COMMAND ", " TL_SQL_ENDED ", ?4),"
                 " duration = max(0, max(?3, coalesce((SELECT clock FROM streams"
                 "  WHERE run = ?1 AND key = ?2), 0)) - start_clock)" OPEN_TASKS,
                 run, stream, tl_sql_int(record->clock), tl_sql_int(status));
#undef OPEN_TASKS
    if (owned_run)
        end_run(self);
    else if (crashed && status == TAPLINE__STATUS__CRASHED)
        count_failed_tasks(self, crashed);
    if (owned_run && record->vanished->restarted)
        warn_of_restart(self);
}

static void take_value(tl_intake *self, uint64_t task_key, const Tapline__Value *value)
{
    int64_t task = task_row(self, task_key);
    tl_catalog_set_value(self->store, self->run, task, value);
    if (value->kind != TAPLINE__VALUE__KIND__VARIABLE)
        return;
    tl_span shown = value->sensitive ? tl_span_of(TL_HIDDEN)
                    : value->null    ? tl_span_of("NULL")
                                     : tl_wire_span(value->text);
    tl_buffer text = {0};
    tl_buffer_printf(&text, "%s = ", value->name);
    tl_buffer_add(&text, shown.data, shown.size);
    if (text.failed)
        tl_store_fail_memory(self->store);
    add_own_event(self, task, TAPLINE__EVENT__TYPE__VARIABLE_CHANGED, tl_buffer_span(&text));
    tl_buffer_free(&text);
}

/* ---- The window of a viewer's tap ---- */

/* Every block is charged a little more than its size, which bounds their number too. Some room is
 * made at once, so that the blocks are seldom listed. */
enum { WINDOW_BYTES = 64 << 20, BYTES_LEFT = 56 << 20, BLOCK_CHARGE = 8 << 10 };

/* The newest block always stays. ?1 is the tap, ?2 BLOCK_CHARGE and ?3 BYTES_LEFT. */
#define OWN_BLOCKS                                                                                 \
    " FROM blocks WHERE tap = ?1 AND path IN (SELECT path FROM captures WHERE tap = ?1)"
#define NEWEST_TO_GO                                                                               \
    "SELECT max(id) FROM (SELECT id, sum(length(data) + ?2) OVER (ORDER BY id DESC)"               \
    " - length(data) - ?2 AS newer" OWN_BLOCKS ") WHERE newer > ?3"

/* A viewer's tap keeps only its newest rows, so that it can be left on for ever. */
static void slide_window(tl_store *store, int64_t tap, size_t block_size)
{
    const tl_sql_value id = tl_sql_int(tap), charge = tl_sql_int(BLOCK_CHARGE);
    if (tl_store_int(store,
                     "UPDATE taps SET window_bytes = window_bytes + ?2 WHERE id = ?1 AND viewer"
                     " RETURNING window_bytes",
                     id, tl_sql_int(block_size + BLOCK_CHARGE)) <= WINDOW_BYTES)
        return;
    const tl_sql_value last =
        tl_sql_int(tl_store_int(store, NEWEST_TO_GO, id, charge, tl_sql_int(BYTES_LEFT)));
    tl_store_run(
        store,
        "UPDATE captures SET expired = expired + (SELECT coalesce(sum(rows), 0) FROM blocks"
        " WHERE tap = ?1 AND path = captures.path AND id <= ?2) WHERE tap = ?1",
        id, last);
    tl_store_run(store, "DELETE" OWN_BLOCKS " AND id <= ?2", id, last);
    tl_store_run(store,
                 "UPDATE taps SET window_bytes = (SELECT sum(length(data) + ?2)" OWN_BLOCKS ")"
                 " WHERE id = ?1",
                 id, charge);
}

/* ---- Paths, their columns, counts and rows ---- */

static int64_t path_row(tl_intake *self, uint64_t key)
{
    return tl_catalog_row(self->store, TL_CATALOG_PATHS, self->run, key);
}

static void take_path(tl_intake *self, uint64_t task_key, const Tapline__Path *path)
{
    int64_t id = path_row(self, path->key);
    tl_path_links_store(self->store, self->run, id, path);
    if (path->uncounted) {
        tl_store_run(self->store, "UPDATE paths SET uncounted = 1 WHERE id = ?", tl_sql_int(id));
        return;
    }
    if (path->source_done || path->destination_done) {
        tl_store_run(self->store,
                     "UPDATE paths SET source_done_clock = iif(?2, ?1, source_done_clock),"
                     " destination_done_clock = iif(?3, ?1, destination_done_clock) WHERE id = ?4",
                     tl_sql_int(self->clock), tl_sql_int(path->source_done),
                     tl_sql_int(path->destination_done), tl_sql_int(id));
        return;
    }
    tl_store_run(self->store,
                 "UPDATE paths SET task = ?, source = ?2, output = ?3, destination = ?,"
                 " secondary = ?, open_clock = coalesce(open_clock, ?6),"
                 " piped = piped OR ?6 IS NULL,"
                 " id_string = printf('" TL_ID_STRING_FORMAT "', ?2, ?3) WHERE id = ?",
                 tl_sql_int(task_row(self, task_key)), tl_sql_text(path->source),
                 tl_sql_text(*path->output ? path->output : "Output"),
                 tl_sql_text_or_null(path->destination), tl_sql_int(path->secondary),
                 path->waiting ? tl_sql_null() : tl_sql_int(self->clock), tl_sql_int(id));
}

static void take_schema(tl_intake *self, const Tapline__Schema *schema)
{
    bool valid = schema->n_fields <= TL_COLUMNS_MAX;
    for (size_t i = 0; valid && i < schema->n_fields; i++)
        valid = tl_type_is_valid(schema->fields[i]->type, (int)schema->fields[i]->scale);
    if (!valid) {
        tl_intake_refuse(self, "a Schema had too many fields, or one with no valid type and scale");
        return;
    }
    int64_t id = tl_store_int(
        self->store,
        "INSERT OR IGNORE INTO schemas (run, key, path, derived, separator, form, title)"
        " VALUES (?, ?, ?, ?, ?, nullif(?, x''), nullif(?, x'')) RETURNING id",
        tl_sql_int(self->run), tl_sql_int(schema->key), tl_sql_int(path_row(self, schema->path)),
        tl_sql_int(schema->derived),
        tl_sql_int_or_null(schema->separator < 128 ? schema->separator : 0),
        tl_sql_blob(tl_wire_span(schema->form)), tl_sql_blob(tl_wire_span(schema->title)));
    if (!id && self->stream) /* a shipper's own reports may come twice */
        tl_intake_refuse(self, "two Schemas had the same key");
    for (size_t i = 0; id && i < schema->n_fields; i++) {
        const Tapline__Field *field = schema->fields[i];
        tl_store_run(self->store,
                     "INSERT INTO fields (schema, position, name, type, scale, masked, redacted)"
                     " VALUES (?, ?, ?, ?, ?, ?, ?)",
                     tl_sql_int(id), tl_sql_int(i), tl_sql_text(field->name),
                     tl_sql_int(field->type), tl_sql_int(field->scale), tl_sql_int(field->masked),
                     tl_sql_int(field->redacted));
    }
}

/* The rate is a moving average over 3 s, or over the path's life if that is shorter. */
static void raise_count(tl_intake *self, int64_t path, uint64_t rows, bool timed)
{
    tl_store_run(
        self->store,
        "UPDATE paths SET (rows, rows_clock, rate) = (SELECT ?1, last + gap,"
        "  rate * max(0, 1 - gap / span) + (?1 - rows) * 1e9 / max(gap, span)"
        " FROM (SELECT last, max(0, coalesce(?2, last) - last) AS gap,"
        "  max(1e6, min(3e9, coalesce(?2, last) - coalesce(open_clock, last))) * 1.0 AS span"
        " FROM (SELECT coalesce(rows_clock, open_clock, ?2, 0) AS last)))"
        " WHERE id = ?3 AND rows < ?1",
        tl_sql_int(rows), timed ? tl_sql_int(self->clock) : tl_sql_null(), tl_sql_int(path));
}

/* Totals only ever rise, but for `kept`, which adds up. */
static void raise_capture(tl_intake *self, int64_t tap, int64_t path,
                          const Tapline__Count__Capture *totals, uint64_t kept)
{
    const char *error = totals->error ?: "";
    bool of_breakpoint = strncmp(error, TL_BREAKPOINT_FAILED, strlen(TL_BREAKPOINT_FAILED)) == 0;
    tl_store_run(
        self->store,
        "INSERT INTO captures (tap, path, seen, matched, dropped, kept, error,"
        " breakpoint_error)"
        " VALUES (?1, ?2, max(?3, ?6), max(?4, ?6), ?5, ?6, ?7, ?8) ON CONFLICT DO UPDATE SET"
        " seen = max(seen, ?3, kept + ?6), matched = max(matched, ?4, kept + ?6),"
        " dropped = max(dropped, ?5 + over_cap), kept = kept + ?6,"
        " error = coalesce(error, ?7), breakpoint_error = coalesce(breakpoint_error, ?8)",
        tl_sql_int(tap), tl_sql_int(path), tl_sql_int(totals->seen), tl_sql_int(totals->matched),
        tl_sql_int(totals->dropped), tl_sql_int(kept),
        tl_sql_text(*error && !of_breakpoint ? error : NULL),
        tl_sql_text(of_breakpoint ? error : NULL));
}

/* The keys in a shipper's own reports have no checksum, and the reports follow all that they name.
 * So a key in one that is not known is damaged. */
static bool is_credible(tl_intake *self, const char *find, uint64_t key)
{
    return self->stream || tl_store_int(self->store, find, tl_sql_int(self->run), tl_sql_int(key));
}

static void take_count(tl_intake *self, const Tapline__Count *count, bool timed)
{
    if (!is_credible(self, "SELECT 1 FROM paths WHERE run = ? AND key = ?", count->path))
        return;
    int64_t path = path_row(self, count->path);
    raise_count(self, path, count->rows, timed);
    if (count->last_batch)
        tl_store_run(self->store,
                     "UPDATE paths SET last_batch = ?, bad_position = nullif(?, 0) - 1"
                     " WHERE id = ? AND rows = ?",
                     tl_sql_int(count->last_batch), tl_sql_int(count->bad_row), tl_sql_int(path),
                     tl_sql_int(count->rows));
    for (size_t i = 0; i < count->n_captures; i++)
        if (is_credible(self, "SELECT 1 FROM taps WHERE (run = ? OR run IS NULL) AND key = ?",
                        count->captures[i]->tap))
            raise_capture(self, tl_catalog_tap(self->store, self->run, count->captures[i]->tap),
                          path, count->captures[i], 0);
}

static void take_profile(tl_intake *self, const Tapline__Profile *profile)
{
    /* A record with no number may come twice, and would then be merged twice. */
    tl_error error = {"a Profile came in an envelope with no first_sequence"};
    if (!self->stream ||
        tl_profiles_add(self->store, self->run, path_row(self, profile->path), profile, &error) < 0)
        tl_intake_refuse(self, error.text);
}

static void take_hold(tl_intake *self, const Tapline__Hold *hold)
{
    tl_store_run(self->store,
                 "INSERT INTO captures (tap, path, hold, hold_position, at_breakpoint)"
                 " VALUES (?, ?, ?, ?, ?)"
                 " ON CONFLICT DO UPDATE SET hold = ?3, hold_position = ?4, at_breakpoint = ?5",
                 tl_sql_int(tl_catalog_tap(self->store, self->run, hold->tap)),
                 tl_sql_int(path_row(self, hold->path)), tl_sql_int_or_null((int64_t)hold->number),
                 tl_sql_int(hold->position), tl_sql_int(hold->at_breakpoint));
}

/* The types that the rows must have: the schema's, and then that of the positions. */
static void expect_columns(tl_intake *self, int64_t schema, bool positioned, tl_buffer *columns)
{
    sqlite3_stmt *fields = tl_store_select(
        self->store, "SELECT type, scale FROM fields WHERE schema = ? ORDER BY position",
        tl_sql_int(schema));
    while (tl_store_step(self->store, fields)) {
        tl_column column = {sqlite3_column_int(fields, 0), sqlite3_column_int(fields, 1)};
        tl_buffer_add(columns, &column, sizeof column);
    }
    tl_store_finish(self->store, fields);
    if (positioned)
        tl_buffer_add(columns, &(tl_column){TL_INT}, sizeof(tl_column));
}

static bool point_at(tl_column *column, const Tapline__Column *sent, size_t rows)
{
    column->values = tl_wire_span(sent->values).data;
    column->offsets = (const int32_t *)sent->offsets.data;
    column->validity = sent->validity.len ? sent->validity.data : NULL;
    if (column->validity && sent->validity.len < tl_bitmap_size(rows))
        return false;
    if (!tl_type_is_variable(column->type))
        return sent->values.len >= tl_column_size(column, 0, rows);
    return sent->offsets.len >= (rows + 1) * sizeof(int32_t) &&
           tl_offsets_are_valid(column->offsets, rows) &&
           (size_t)column->offsets[rows] <= sent->values.len;
}

/* Gives the rows as a block, which may lie in `encoded`, or says what is wrong with them. */
static const char *as_block(tl_intake *self, const Tapline__Rows *rows, const tl_buffer *expected,
                            tl_buffer *encoded, tl_span *block)
{
    tl_column *columns = (tl_column *)expected->data;
    tl_batch batch = {columns, expected->size / sizeof *columns, rows->count};
    if (batch.width <= (size_t)rows->positioned)
        return "Rows came before their Schema, or it had no fields";
    if (rows->block.len) {
        size_t count, width;
        *block = tl_wire_span(rows->block);
        bool fits = tl_block_inspect(*block, &count, &width) == 0 && count == batch.rows &&
                    width == batch.width;
        return fits ? NULL : "a block did not fit its Rows and Schema";
    }
    if (rows->n_columns != batch.width)
        return "Rows had more or fewer columns than their Schema";
    for (size_t i = 0; i < batch.width; i++)
        if (batch.rows > INT32_MAX || !point_at(&columns[i], rows->columns[i], batch.rows))
            return "a Column was too short for its count of rows, or its offsets went backwards";
    int result = tl_block_encode(self->codec, &batch, encoded);
    encoded->failed |= result == -ENOMEM;
    if (result < 0)
        return "there were too many Rows in one record";
    *block = tl_buffer_span(encoded);
    return NULL;
}

static void drop_over_cap(tl_intake *self, int64_t tap, int64_t path, uint64_t rows)
{
    tl_store_run(
        self->store,
        "INSERT INTO captures (tap, path, seen, matched, dropped, over_cap, error)"
        " VALUES (?1, ?2, ?3, ?3, ?3, ?3, ?4) ON CONFLICT DO UPDATE SET"
        " seen = max(seen, kept + over_cap + ?3), matched = max(matched, kept + over_cap + ?3),"
        " dropped = dropped + ?3, over_cap = over_cap + ?3, error = coalesce(error, ?4)",
        tl_sql_int(tap), tl_sql_int(path), tl_sql_int(rows),
        tl_sql_text("it was cut short to keep the store under MAX_STORE_SIZE"));
}

static void insert_block(tl_intake *self, const Tapline__Rows *rows, int64_t schema, tl_span block)
{
    static const Tapline__Count__Capture no_totals = TAPLINE__COUNT__CAPTURE__INIT;
    int64_t path = path_row(self, rows->path);
    int64_t tap = rows->tap ? tl_catalog_tap(self->store, self->run, rows->tap) : 0;
    if (tap && !tl_sweep_make_room(self->store, tap, block.size)) {
        drop_over_cap(self, tap, path, rows->count);
        raise_count(self, path, rows->first_position + rows->count, true);
        return;
    }
    if (tap)
        raise_capture(self, tap, path, &no_totals, rows->count);
    else if (self->last_rows_path != path)
        tl_store_run(self->store, "DELETE FROM blocks WHERE path = ? AND tap IS NULL",
                     tl_sql_int(self->last_rows_path = path));
    raise_count(self, path, rows->first_position + rows->count, tap);
    /* Last rows take their path's clock, which puts the passes of a loop in order. */
    tl_store_run(self->store,
                 "INSERT INTO blocks (path, tap, schema, clock, first_position, positioned, rows,"
                 " data) VALUES (?1, ?2, ?3, iif(?2, ?4,"
                 " coalesce((SELECT open_clock FROM paths WHERE id = ?1), 0)), ?5, ?6, ?7, ?8)",
                 tl_sql_int(path), tl_sql_int_or_null(tap), tl_sql_int(schema),
                 tl_sql_int(self->clock), tl_sql_int(rows->first_position),
                 tl_sql_int(rows->positioned), tl_sql_int(rows->count), tl_sql_blob(block));
    if (tap)
        slide_window(self->store, tap, block.size);
}

static void take_rows(tl_intake *self, const Tapline__Rows *rows)
{
    if (rows->count == 0)
        return;
    int64_t schema = tl_store_int(self->store, "SELECT id FROM schemas WHERE run = ? AND key = ?",
                                  tl_sql_int(self->run), tl_sql_int(rows->schema));
    tl_buffer expected = {0}, encoded = {0};
    tl_span block;
    expect_columns(self, schema, rows->positioned, &expected);
    const char *fault = as_block(self, rows, &expected, &encoded, &block);
    if (expected.failed || encoded.failed)
        tl_store_fail_memory(self->store);
    else if (fault)
        tl_intake_refuse(self, fault);
    else
        insert_block(self, rows, schema, block);
    tl_buffer_free(&expected);
    tl_buffer_free(&encoded);
}

static void take_examples(tl_intake *self, const Tapline__Examples *examples)
{
    tl_buffer packed = {0};
    tl_wire_pack(&examples->base, &packed);
    if (packed.failed)
        tl_store_fail_memory(self->store);
    else
        tl_store_run(self->store, "REPLACE INTO examples (path, run, data) VALUES (?, ?, ?)",
                     tl_sql_int(path_row(self, examples->path)), tl_sql_int(self->run),
                     tl_sql_blob(tl_buffer_span(&packed)));
    tl_buffer_free(&packed);
}

/* ---- Any record ---- */

static void take_loss(tl_intake *self, const Tapline__Loss *loss)
{
    tl_store_run(
        self->store,
        "UPDATE runs SET lost_records = max(lost_records, ?), loss_reason = ? WHERE id = ?",
        tl_sql_int(loss->records), tl_sql_text_or_null(loss->reason), tl_sql_int(self->run));
}

void tl_intake_record(tl_intake *self, const Tapline__Record *record)
{
    switch (record->kind_case) {
    case TAPLINE__RECORD__KIND_EVENT:
        tl_event_batch_add(self->events, self->run, task_row(self, record->task), self->clock,
                           self->time, record->event);
        break;
    case TAPLINE__RECORD__KIND_RUN_BEGIN:
        take_run_begin(self, record->run_begin);
        break;
    case TAPLINE__RECORD__KIND_TASK_BEGIN:
        take_task_begin(self, record->task, record->task_begin);
        break;
    case TAPLINE__RECORD__KIND_END:
        take_end(self, record->task, record->end);
        break;
    case TAPLINE__RECORD__KIND_VALUE:
        take_value(self, record->task, record->value);
        break;
    case TAPLINE__RECORD__KIND_PATH:
        take_path(self, record->task, record->path);
        break;
    case TAPLINE__RECORD__KIND_SCHEMA:
        take_schema(self, record->schema);
        break;
    case TAPLINE__RECORD__KIND_TAP:
        tl_catalog_describe_tap(
            self->store, tl_catalog_tap(self->store, self->run, record->tap->key), record->tap);
        break;
    case TAPLINE__RECORD__KIND_ROWS:
        take_rows(self, record->rows);
        break;
    case TAPLINE__RECORD__KIND_EXAMPLES:
        take_examples(self, record->examples);
        break;
    case TAPLINE__RECORD__KIND_COUNT:
        take_count(self, record->count, record->clock != 0);
        break;
    case TAPLINE__RECORD__KIND_PROFILE:
        take_profile(self, record->profile);
        break;
    case TAPLINE__RECORD__KIND_HOLD:
        take_hold(self, record->hold);
        break;
    case TAPLINE__RECORD__KIND_ABANDONED_TAP:
        tl_store_run(self->store, "UPDATE taps SET removed = 1 WHERE run = ? AND key = ?",
                     tl_sql_int(self->run), tl_sql_int(record->abandoned_tap));
        break;
    case TAPLINE__RECORD__KIND_LOSS:
        take_loss(self, record->loss);
        break;
    case TAPLINE__RECORD__KIND_VANISHED:
        take_vanished(self, record);
        break;
    case TAPLINE__RECORD__KIND_DAMAGED:
        tl_intake_refuse(self, "part of the spool was damaged");
        break;
    default:
        tl_intake_refuse(self, "a record was of no kind that this collector knows");
    }
}
