#include "collector/ingest/catalog.h"

#include <stdlib.h>

#include "collector/ingest/expectations.h"
#include "collector/ingest/projects.h"
#include "collector/ingest/verdicts.h"
#include "collector/rows/lookup.h"
#include "collector/store/pending_steps.h"
#include "collector/store/properties.h"
#include "collector/store/retention.h"
#include "collector/store/sweep.h"
#include "collector/store/transfer.h"
#include "proto/base/clock.h"
#include "proto/value/json_text.h"

int64_t tl_catalog_run(tl_store *store, const tl_uuid *uuid, int64_t time)
{
    int64_t run = tl_store_run_id(store, uuid);
    if (run)
        return run;
    run = tl_store_int(store, "INSERT INTO runs (uuid, created_time) VALUES (?, ?) RETURNING id",
                       tl_sql_text(uuid->text), tl_sql_int(time));
    tl_catalog_row(store, TL_CATALOG_TASKS, run, 0);
    return run;
}

int64_t tl_catalog_row(tl_store *store, tl_catalog_table table, int64_t run, uint64_t key)
{
    static const struct {
        const char *find, *make;
    } sql[] = {
        [TL_CATALOG_TASKS] = {"SELECT id FROM tasks WHERE run = ? AND key = ?",
                              "INSERT INTO tasks (run, key, parent) VALUES (?1, ?2,"
                              " (SELECT id FROM tasks WHERE run = ?1 AND key = 0)) RETURNING id"},
        [TL_CATALOG_PATHS] = {"SELECT id FROM paths WHERE run = ? AND key = ?",
                              "INSERT INTO paths (run, key, task) VALUES (?1, ?2,"
                              " (SELECT id FROM tasks WHERE run = ?1 AND key = 0)) RETURNING id"},
    };
    return tl_store_int(store, sql[table].find, tl_sql_int(run), tl_sql_int(key))
               ?: tl_store_int(store, sql[table].make, tl_sql_int(run), tl_sql_int(key));
}

void tl_catalog_name_run(tl_store *store, int64_t run, const char *name)
{
    tl_arena arena = {0};
    sqlite3_stmt *row = tl_store_select(
        store, "SELECT package, own_name FROM runs WHERE id = ? AND project_name NOT NULL",
        tl_sql_int(run));
    bool deployed = tl_store_step(store, row);
    const char *full = deployed ? tl_arena_text(&arena, tl_sql_column_text(row, 0)) ?: name : name;
    const char *own = deployed ? tl_arena_text(&arena, tl_sql_column_text(row, 1)) ?: name : name;
    tl_store_finish(store, row);
    tl_store_run(store, "UPDATE runs SET package = ?1, own_name = nullif(?2, ?1) WHERE id = ?3",
                 tl_sql_text(tl_lookup_spelling(store, full, &arena)), tl_sql_text(own),
                 tl_sql_int(run));
    tl_store_run(store, "UPDATE tasks SET name = ? WHERE run = ? AND key = 0", tl_sql_text(own),
                 tl_sql_int(run));
    tl_arena_free(&arena);
}

int64_t tl_catalog_tap(tl_store *store, int64_t run, uint64_t key)
{
    const tl_sql_value *values = TL_SQL_VALUES(tl_sql_int_or_null(run), tl_sql_int(key));
    int64_t id = tl_store_int_with(store, "SELECT id FROM taps WHERE run IS ? AND key = ?", values);
    /* One that waited for a package's next run has now been claimed. A standing one stays. */
    id = id
             ?: tl_store_int_with(store,
                                  "UPDATE taps SET run = ? WHERE run IS NULL AND key = ?"
                                  " AND keep IS NULL RETURNING id",
                                  values);
    return id
               ?: tl_store_int_with(store, "INSERT INTO taps (run, key) VALUES (?, ?) RETURNING id",
                                    values);
}

/* NULL for no names. */
static tl_sql_value as_json(char *const *names, size_t count, tl_buffer *text)
{
    for (size_t i = 0; i < count; i++) {
        tl_buffer_add_text(text, i ? ", " : "[");
        tl_json_string(tl_span_of(names[i]), text);
    }
    tl_buffer_add(text, "]", count > 0);
    return count && !text->failed ? tl_sql_span(tl_buffer_span(text)) : tl_sql_null();
}

void tl_catalog_describe_tap(tl_store *store, int64_t id, const Tapline__Tap *tap)
{
    tl_buffer columns = {0}, mask = {0};
    tl_store_run(store,
                 "UPDATE taps SET path = ?, task = ?, max_rows = ?, columns = ?, mask = ?,"
                 " filter = ?, sample_every = ?, sample_share = ?, sample_key = ?, file = ?,"
                 " exact = ?, viewer = ?, keep = ?, alert = ? WHERE id = ?",
                 tl_sql_text(tap->path), tl_sql_text_or_null(tap->task),
                 tap->limited_case ? tl_sql_int(tap->max_rows) : tl_sql_null(),
                 as_json(tap->columns, tap->n_columns, &columns),
                 as_json(tap->mask, tap->n_mask, &mask), tl_sql_text_or_null(tap->where),
                 tl_sql_int_or_null((int64_t)tap->sample_every),
                 tap->sample_share > 0 ? tl_sql_real(tap->sample_share) : tl_sql_null(),
                 tl_sql_text_or_null(tap->sample_key), tl_sql_text_or_null(tap->file),
                 tl_sql_int(tap->exact), tl_sql_int(tap->viewer), tl_sql_int_or_null(tap->keep),
                 tl_sql_int(tap->alert), tl_sql_int(id));
    tl_buffer_free(&columns);
    tl_buffer_free(&mask);
}

void tl_catalog_set_value(tl_store *store, int64_t run, int64_t task, const Tapline__Value *value)
{
    tl_store_run(
        store,
        "INSERT INTO task_values (run, task, kind, name, value, sensitive)"
        " VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET value = ?5, sensitive = ?6",
        tl_sql_int(run), tl_sql_int(task), tl_sql_int(value->kind), tl_sql_text(value->name),
        value->null || value->sensitive ? tl_sql_null() : tl_sql_span(tl_wire_span(value->text)),
        tl_sql_int(value->sensitive));
}

static void give_value(tl_store *store, int64_t run, const Tapline__Value *value)
{
    int64_t root = tl_catalog_row(store, TL_CATALOG_TASKS, run, 0);
    tl_catalog_set_value(store, run, root, value);
    tl_store_run(
        store,
        "UPDATE task_values SET given = 1 WHERE run = ? AND task = ? AND kind = ? AND name = ?",
        tl_sql_int(run), tl_sql_int(root), tl_sql_int(value->kind), tl_sql_text(value->name));
}

static int create_run(tl_store *store, const Tapline__CreateRun *create, tl_catalog_change *change,
                      tl_error *error)
{
    tl_uuid uuid;
    if (!tl_uuid_parse(create->run, &uuid))
        return tl_fail(error, -EINVAL, "'%s' is no UUID", create->run);
    int64_t version = tl_store_int(store, "SELECT version FROM project_files WHERE id = ?",
                                   tl_sql_int(create->deployed_file));
    if (create->deployed_file && !version)
        return tl_fail(error, -ENOENT,
                       "the project has just been deployed anew or deleted; try again");
    int64_t run = change->run = change->number = tl_catalog_run(store, &uuid, tl_wall_time());
    /* The request may be a repeat, or so late that the run has begun without it. */
    if (!tl_store_run(store,
                      "UPDATE runs SET status = " TL_SQL_CREATED
                      ", package = ?, source = ?, logging = ?,"
                      " last_rows = ?, mask = ?, folder = ? WHERE id = ? AND package = ''",
                      tl_sql_text(create->package), tl_sql_text_or_null(create->source),
                      tl_sql_int(create->logging), tl_sql_int_or_null(create->last_rows),
                      tl_sql_text_or_null(create->mask), tl_sql_text_or_null(create->folder),
                      tl_sql_int(run)))
        return 0;
    tl_store_run(
        store,
        "UPDATE runs SET project_version = ?1, project_file = ?, reference = ?, caller = ?,"
        " starter = ?, (project, project_name, folder_name) = (SELECT p.id, p.name, f.name"
        "  FROM project_versions v JOIN deployed_projects p ON p.id = v.project"
        "  JOIN deployed_folders f ON f.id = p.folder WHERE v.id = ?1),"
        " (environment_folder_name, environment_name) = (SELECT environment_folder_name,"
        "  environment_name FROM environment_references WHERE reference_id = ?3) WHERE id = ?",
        tl_sql_int_or_null(version), tl_sql_int_or_null(create->deployed_file),
        tl_sql_int_or_null(create->reference), tl_sql_text_or_null(create->user),
        tl_sql_int_or_null((int64_t)create->starter), tl_sql_int(run));
    tl_store_run(store,
                 "UPDATE runs SET own_name = package, package = " TL_SQL_FULL_NAME(
                     "folder_name", "project_name", "package") " WHERE id = ? AND project NOT NULL",
                 tl_sql_int(run));
    tl_catalog_name_run(store, run, create->package);
    tl_expectations_follow(store, run);
    tl_store_run(store, "UPDATE tasks SET status = " TL_SQL_CREATED " WHERE run = ? AND key = 0",
                 tl_sql_int(run));
    for (size_t i = 0; i < create->n_parameters; i++)
        give_value(store, run, create->parameters[i]);
    return 0;
}

static int find_run(tl_store *store, const char *text, tl_uuid *uuid, int64_t *run, tl_error *error)
{
    *run = tl_uuid_parse(text, uuid) ? tl_store_run_id(store, uuid) : 0;
    return *run ? 0 : tl_fail(error, -ENOENT, "there is no run %s", text);
}

static int start_run(tl_store *store, const Tapline__StartRun *start, tl_catalog_change *change,
                     tl_error *error)
{
    tl_uuid uuid;
    int result = find_run(store, start->run, &uuid, &change->run, error);
    change->number = change->run;
    if (result == 0 && !tl_store_run(store,
                                     "UPDATE runs SET starter = ?1 WHERE id = ?2"
                                     " AND coalesce(starter = ?1, status = " TL_SQL_CREATED ")",
                                     tl_sql_int(start->starter), tl_sql_int(change->run)))
        return tl_fail(error, -EALREADY,
                       "run %lld has already been started; `tapline create` makes another",
                       (long long)change->run);
    return result;
}

static bool has_ended(tl_store *store, int64_t run)
{
    return tl_store_int(store, "SELECT status > " TL_SQL_RUNNING " FROM runs WHERE id = ?",
                        tl_sql_int(run));
}

static bool awaits_start(tl_store *store, int64_t run)
{
    return tl_store_int(
        store, "SELECT status = " TL_SQL_CREATED " AND starter IS NULL FROM runs WHERE id = ?",
        tl_sql_int(run));
}

static int set_parameter(tl_store *store, const Tapline__SetParameter *order,
                         tl_catalog_change *change, tl_error *error)
{
    tl_uuid uuid;
    if (find_run(store, order->run, &uuid, &change->run, error) < 0)
        return -ENOENT;
    if (!awaits_start(store, change->run))
        return tl_fail(error, -EALREADY, "run %lld has already been started",
                       (long long)change->run);
    if (order->value)
        give_value(store, change->run, order->value);
    if (order->level_case)
        tl_store_run(store, "UPDATE runs SET logging = ? WHERE id = ?", tl_sql_int(order->logging),
                     tl_sql_int(change->run));
    return 0;
}

/* A running run is marked only once its owner has had the signal: see tl_catalog_note_stop. */
static int stop_run(tl_store *store, Tapline__StopRun *order, tl_arena *arena,
                    tl_catalog_change *change, tl_error *error)
{
    tl_uuid uuid;
    if (find_run(store, order->run, &uuid, &change->run, error) < 0)
        return -ENOENT;
    const tl_sql_value run = tl_sql_int(change->run);
    if (has_ended(store, change->run))
        return 0;
    if (!(order->run = tl_arena_text(arena, uuid.text)))
        return tl_fail_memory(error);
    if (order->abandon) {
        change->number = tl_catalog_abandon(store, order);
        return 0;
    }
    order->owner = (uint64_t)tl_store_int(store, "SELECT owner FROM runs WHERE id = ?", run);
    if (!order->owner && !awaits_start(store, change->run))
        return tl_fail(error, -EAGAIN, "run %lld is just beginning; try again",
                       (long long)change->run);
    if (!order->owner)
        tl_catalog_abandon(store, order);
    change->control = TL_CONTROL(STOP_RUN, stop_run, order);
    return 0;
}

void tl_catalog_note_stop(tl_store *store, const Tapline__StopRun *order)
{
    tl_store_run(store,
                 "UPDATE runs SET stopped_by = ? WHERE uuid = ? AND status = " TL_SQL_RUNNING,
                 tl_sql_text(order->user), tl_sql_text(order->run));
}

int64_t tl_catalog_abandon(tl_store *store, const Tapline__StopRun *order)
{
    int64_t run =
        tl_store_int(store,
                     "UPDATE runs SET status = " TL_SQL_CANCELED
                     ", stopped_by = ?, duration = max(0, seen_clock - start_clock),"
                     " end_time = coalesce(start_time + max(0, seen_clock - start_clock), ?)"
                     " WHERE uuid = ? AND status <= " TL_SQL_RUNNING " RETURNING id",
                     tl_sql_text(order->user), tl_sql_int(tl_wall_time()), tl_sql_text(order->run));
    tl_store_run(store,
                 "UPDATE tasks SET status = " TL_SQL_CANCELED ","
                 " duration = max(0, (SELECT seen_clock FROM runs WHERE id = ?1) - start_clock)"
                 " WHERE run = ?1 AND status <= " TL_SQL_RUNNING,
                 tl_sql_int(run));
    return run;
}

static int add_tap(tl_store *store, Tapline__AddTap *order, tl_arena *arena,
                   tl_catalog_change *change, tl_error *error)
{
    const Tapline__Tap *tap = order->tap;
    if (!tap || !tap->key || !*tap->path || !order->target_case)
        return tl_fail(error, -EINVAL, "a tap needs a key, a path, and a run or a package");
    bool waits = order->target_case == TAPLINE__ADD_TAP__TARGET_PACKAGE;
    if (!waits) {
        tl_uuid uuid;
        if (find_run(store, order->run, &uuid, &change->run, error) < 0)
            return -ENOENT;
        if (has_ended(store, change->run))
            return tl_fail(error, -EALREADY,
                           "run %lld has ended; `tap add --next PACKAGE` taps the next one",
                           (long long)change->run);
        order->run = tl_arena_text(arena, uuid.text); /* it names a folder, so has one spelling */
        if (!order->run)
            return tl_fail_memory(error);
    }
    change->number = tl_catalog_tap(store, change->run, tap->key);
    tl_catalog_describe_tap(store, change->number, tap);
    if (waits) /* on the host that last ran the package */
        change->origin = tl_store_int(
            store,
            "UPDATE taps SET package = ?1, standing_since = iif(keep, ?3, NULL),"
            " origin = (SELECT origin FROM runs"
            " WHERE package = ?1 ORDER BY id DESC LIMIT 1) WHERE id = ?2 RETURNING origin",
            tl_sql_text(order->package), tl_sql_int(change->number), tl_sql_int(tl_wall_time()));
    change->control = TL_CONTROL(PLACE_TAP, place_tap, order);
    return 0;
}

void tl_catalog_forget_tap(tl_store *store, int64_t id)
{
    tl_store_run(
        store,
        "DELETE FROM taps WHERE id = ?1 AND id NOT IN (SELECT tap FROM captures WHERE tap = ?1)",
        tl_sql_int(id));
}

/* The order that would have placed this tap, as far as withdrawing it needs. */
static Tapline__AddTap *recall_order(tl_store *store, int64_t id, tl_arena *arena, int64_t *run)
{
    Tapline__AddTap *order = tl_arena_take(arena, sizeof *order);
    Tapline__Tap *tap = tl_arena_take(arena, sizeof *tap);
    sqlite3_stmt *row =
        tl_store_select(store,
                        "SELECT t.key, t.run, coalesce(r.uuid, t.package), t.keep FROM taps t"
                        " LEFT JOIN runs r ON r.id = t.run WHERE t.id = ?",
                        tl_sql_int(id));
    bool found = order && tap && tl_store_step(store, row);
    if (found) {
        tapline__add_tap__init(order);
        tapline__tap__init(order->tap = tap);
        tap->key = (uint64_t)sqlite3_column_int64(row, 0);
        tap->keep = (uint32_t)sqlite3_column_int64(row, 3);
        *run = sqlite3_column_int64(row, 1);
        order->target_case = *run ? TAPLINE__ADD_TAP__TARGET_RUN : TAPLINE__ADD_TAP__TARGET_PACKAGE;
        order->run = tl_arena_text(arena, tl_sql_column_text(row, 2));
    }
    tl_store_finish(store, row);
    return found ? order : NULL;
}

static int remove_tap(tl_store *store, int64_t id, tl_arena *arena, tl_catalog_change *change,
                      tl_error *error)
{
    Tapline__AddTap *order = recall_order(store, id, arena, &change->run);
    if (!order)
        return tl_fail(error, -ENOENT, "there is no tap %lld; `tapline tap list` shows them",
                       (long long)id);
    if (has_ended(store, change->run))
        return tl_fail(error, -EALREADY, "tap %lld is no longer at work: run %lld has ended",
                       (long long)id, (long long)change->run);
    change->origin = tl_store_int(store, "SELECT origin FROM taps WHERE id = ?", tl_sql_int(id));
    /* A tap that never saw a running job leaves no trace. */
    if (!tl_store_run(
            store,
            "UPDATE taps SET removed = 1"
            " WHERE id = ? AND (SELECT status FROM runs WHERE id = run) = " TL_SQL_RUNNING,
            tl_sql_int(id)))
        tl_catalog_forget_tap(store, id);
    change->number = id;
    change->control = TL_CONTROL(WITHDRAW_TAP, withdraw_tap, order);
    return 0;
}

static int note_dump(tl_store *store, const Tapline__Dumped *dumped, tl_catalog_change *change)
{
    change->run = tl_store_int(
        store, "UPDATE taps SET dump_file = ?, dump_error = ? WHERE id = ? RETURNING run",
        tl_sql_text_or_null(dumped->file), tl_sql_text_or_null(dumped->error),
        tl_sql_int(dumped->tap));
    return 0;
}

/* This shares a step's transaction, so no pin, mark or verdict can come between plan and deed. */
static void prune_standing_taps(tl_store *store, int64_t run)
{
    tl_buffer plan = {0};
    tl_retention_plan_standing(store, run, &plan);
    for (size_t i = 0; i < plan.size / sizeof(tl_pruning); i++)
        tl_sweep_begin(store, (const tl_pruning *)plan.data + i);
    tl_buffer_free(&plan);
}

/* A repeat finds the step gone, and so cannot undo a later result. */
static int finish_step(tl_store *store, const Tapline__StepDone *done, tl_catalog_change *change)
{
    if (!tl_pending_steps_remove(store, done->step, done->run, done->last))
        return 0;
    change->run = done->run;
    if (done->log)
        tl_verdicts_store_log(store, done->run, done->log);
    if (done->verdict)
        tl_verdicts_store(store, done->run, done->verdict);
    prune_standing_taps(store, done->run);
    return 0;
}

static int pin_run(tl_store *store, const Tapline__Pin *pin, tl_catalog_change *change,
                   tl_error *error)
{
    /* A run ages while it is pinned. */
    tl_retention_start_ageing(store);
    change->run = tl_store_int(store, "UPDATE runs SET pinned = ? WHERE id = ? RETURNING id",
                               tl_sql_int(pin->pinned), tl_sql_int(pin->run));
    return change->run ? 0 : tl_fail(error, -ENOENT, "there is no run %lld", (long long)pin->run);
}

static int note_forwarded(tl_store *store, const Tapline__Forwarded *note)
{
    if (!*note->feed)
        tl_store_run(store, "DELETE FROM forward_positions WHERE forwarder = ?",
                     tl_sql_text(note->forwarder));
    else
        tl_store_run(store,
                     "INSERT INTO forward_positions (forwarder, feed, source, position)"
                     " VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET position = max(position, ?4)",
                     tl_sql_text(note->forwarder), tl_sql_text(note->feed),
                     tl_sql_text(note->source), tl_sql_int(note->position));
    return 0;
}

int tl_catalog_apply(tl_store *store, const Tapline__Request *request, tl_arena *arena,
                     tl_catalog_change *change, tl_error *error)
{
    *change = (tl_catalog_change){0};
    switch (request->kind_case) {
    case TAPLINE__REQUEST__KIND_CREATE_RUN:
        return create_run(store, request->create_run, change, error);
    case TAPLINE__REQUEST__KIND_START_RUN:
        return start_run(store, request->start_run, change, error);
    case TAPLINE__REQUEST__KIND_ADD_TAP:
        return add_tap(store, request->add_tap, arena, change, error);
    case TAPLINE__REQUEST__KIND_REMOVE_TAP:
        return remove_tap(store, request->remove_tap, arena, change, error);
    case TAPLINE__REQUEST__KIND_DUMPED:
        return note_dump(store, request->dumped, change);
    case TAPLINE__REQUEST__KIND_STEP_DONE:
        return finish_step(store, request->step_done, change);
    case TAPLINE__REQUEST__KIND_MARK:
        change->run = request->mark->run;
        return tl_verdicts_mark(store, request->mark, error);
    case TAPLINE__REQUEST__KIND_EXPECT:
        return tl_expectations_store(store, request->expect, error);
    case TAPLINE__REQUEST__KIND_PIN:
        return pin_run(store, request->pin, change, error);
    case TAPLINE__REQUEST__KIND_FORWARDED:
        return note_forwarded(store, request->forwarded);
    case TAPLINE__REQUEST__KIND_IMPORT: {
        int result = tl_transfer_import(store, request->import, &change->run, error);
        change->number = change->run;
        return result;
    }
    case TAPLINE__REQUEST__KIND_SET_PROPERTY:
        return tl_property_set(store, request->set_property->name, request->set_property->value,
                               error);
    case TAPLINE__REQUEST__KIND_SET_PARAMETER:
        return set_parameter(store, request->set_parameter, change, error);
    case TAPLINE__REQUEST__KIND_STOP_RUN:
        return stop_run(store, request->stop_run, arena, change, error);
    case TAPLINE__REQUEST__KIND_CREATE_FOLDER:
        return tl_projects_add_folder(store, request->create_folder, &change->number, error);
    case TAPLINE__REQUEST__KIND_DEPLOY:
        return tl_projects_deploy(store, request->deploy, &change->number, error);
    case TAPLINE__REQUEST__KIND_SET_ENVIRONMENT:
        return tl_projects_set_environment(store, request->set_environment, &change->number, error);
    case TAPLINE__REQUEST__KIND_ADD_REFERENCE:
        return tl_projects_add_reference(store, request->add_reference, &change->number, error);
    case TAPLINE__REQUEST__KIND_SET_DEFAULT:
        return tl_projects_set_default(store, request->set_default, error);
    case TAPLINE__REQUEST__KIND_DELETION:
        return tl_projects_delete(store, request->deletion, error);
    default:
        return tl_fail(error, -ENOTSUP,
                       "the collector does not know this request; if Tapline was upgraded, run "
                       "`tapline serve --stop`");
    }
}
