/* tasks.c - the records that begin and end runs and tasks, and give them values. */
#include "collector/ingest/catalog.h"
#include "collector/ingest/intake.h"
#include "proto/base/clock.h"

/* Adds an event that the collector words itself, if the run's logging level keeps such events. */
static void announce(tl_intake *self, int64_t task, Tapline__Event__Type type, tl_span text)
{
    int64_t logging =
        tl_store_int(self->store, "SELECT logging FROM runs WHERE id = ?", tl_sql_int(self->run));
    if (logging != TAPLINE__LOGGING__BASIC && logging != TAPLINE__LOGGING__VERBOSE)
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
    announce(self, task, TAPLINE__EVENT__TYPE__PRE_EXECUTE, tl_span_of("Start"));
}

void tl_intake_run_begin(tl_intake *self, const Tapline__RunBegin *begin)
{
    if (!tl_store_run(self->store,
                      "UPDATE runs SET owner = ?, status = " TL_SQL_RUNNING
                      ", package = ?, logging = ?, host = ?,"
                      " user = ?, pid = ?, start_time = ?, start_clock = ?"
                      " WHERE id = ? AND owner IS NULL AND status <= " TL_SQL_RUNNING,
                      tl_sql_int(self->stream), tl_sql_text(begin->package),
                      tl_sql_int(begin->logging), tl_sql_text_or_null(begin->host),
                      tl_sql_text_or_null(begin->user), tl_sql_int_or_null(begin->pid),
                      tl_sql_int(self->time), tl_sql_int(self->clock), tl_sql_int(self->run))) {
        tl_intake_refuse(self, "the run was begun twice");
        return;
    }
    int64_t root = tl_intake_task(self, 0);
    tl_store_run(self->store, "UPDATE tasks SET name = ? WHERE id = ?", tl_sql_text(begin->package),
                 tl_sql_int(root));
    start_task(self, root);
}

void tl_intake_task_begin(tl_intake *self, uint64_t key, const Tapline__TaskBegin *begin)
{
    /* A parent is older than its child, whatever was said: the tasks must form a tree. */
    int64_t parent = tl_intake_task(self, begin->parent), task = tl_intake_task(self, key);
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
    self->ended_run = true;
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
    announce(self, task, TAPLINE__EVENT__TYPE__POST_EXECUTE, tl_span_of(text));
}

/* A job that `stop` has signalled may fail, die or leave quietly. All of these mean the same. */
static Tapline__Status unless_stopped(tl_intake *self, Tapline__Status status)
{
    bool stopped = tl_store_int(self->store, "SELECT stopped_by IS NOT NULL FROM runs WHERE id = ?",
                                tl_sql_int(self->run));
    return stopped ? TAPLINE__STATUS__CANCELED : status;
}

/* A run whose beginning was lost has no owner, and would be running for ever. */
static void adopt_headless_run(tl_intake *self, bool may_have_lost_records)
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
                 " (SELECT owner, package, start_time, start_clock FROM runs WHERE id = ?1)"
                 " WHERE id = ?2",
                 run, tl_sql_int(tl_intake_task(self, 0)));
}

void tl_intake_end(tl_intake *self, uint64_t key, const Tapline__End *end)
{
    if (end->status != TAPLINE__STATUS__FAILED && end->status != TAPLINE__STATUS__SUCCEEDED &&
        end->status != TAPLINE__STATUS__CANCELED) {
        tl_intake_refuse(self, "an End's status was not CANCELED, FAILED or SUCCEEDED");
        return;
    }
    if (key == 0)
        adopt_headless_run(self, self->damaged);
    bool finished_task = key != 0 && end->status == TAPLINE__STATUS__SUCCEEDED;
    Tapline__Status status = finished_task ? end->status : unless_stopped(self, end->status);
    int64_t task = tl_intake_task(self, key);
    if (!tl_store_run(
            self->store,
            "UPDATE tasks SET status = ?, exit_code = ?, signal = ?,"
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
        announce(self, task, TAPLINE__EVENT__TYPE__TASK_FAILED, tl_span_of("Task failed"));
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
    tl_event_batch_add(self->events, self->run, tl_intake_task(self, 0),
                       tl_store_int(self->store, "SELECT seen_clock FROM runs WHERE id = ?", run),
                       tl_store_int(self->store, "SELECT end_time FROM runs WHERE id = ?", run),
                       &event);
    tl_event_batch_flush(self->events);
}

void tl_intake_vanished(tl_intake *self, const Tapline__Record *record)
{
    adopt_headless_run(self, self->damaged || record->vanished->restarted);
    const tl_sql_value run = tl_sql_int(self->run), stream = tl_sql_int(self->stream);
    bool owned_run = tl_store_int(
        self->store, "SELECT 1 FROM runs WHERE id = ? AND owner = ? AND status = " TL_SQL_RUNNING,
        run, stream);
    Tapline__Status status = unless_stopped(self, TAPLINE__STATUS__CRASHED);
    int64_t crashed =
        tl_store_run(self->store,
                     "UPDATE tasks SET status = ?4, duration = max(0, max(?3, coalesce("
                     " (SELECT clock FROM streams WHERE run = ?1 AND key = ?2), 0)) - start_clock)"
                     " WHERE run = ?1 AND stream = ?2 AND status = " TL_SQL_RUNNING,
                     run, stream, tl_sql_int(record->clock), tl_sql_int(status));
    if (owned_run)
        end_run(self);
    else if (crashed && status == TAPLINE__STATUS__CRASHED)
        count_failed_tasks(self, crashed);
    if (owned_run && record->vanished->restarted)
        warn_of_restart(self);
}

void tl_intake_value(tl_intake *self, uint64_t task_key, const Tapline__Value *value)
{
    int64_t task = tl_intake_task(self, task_key);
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
    announce(self, task, TAPLINE__EVENT__TYPE__VARIABLE_CHANGED, tl_buffer_span(&text));
    tl_buffer_free(&text);
}
