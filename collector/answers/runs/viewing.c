#include "collector/answers/runs/viewing.h"

#include <inttypes.h>

#include "collector/answers/runs/runs.h"
#include "proto/value/json_writer.h"

/* A tap that waited for a name may meet it in several tasks. One that is held comes first. */
static void find_path(tl_viewing *self, tl_store *store)
{
    tl_path_name *path = &self->source.path;
    sqlite3_stmt *row = tl_store_select(
        store,
        "SELECT t.package_path, p.id_string FROM captures c JOIN paths p ON p.id = c.path"
        " JOIN tasks t ON t.id = p.task WHERE c.tap = ?1 AND p.id_string <> ''"
        " AND (?2 IS NULL OR p.id_string = ?2 AND t.package_path = ?3)"
        " ORDER BY c.hold IS NULL, c.kept = 0, p.id LIMIT 1",
        tl_sql_int(self->source.tap), tl_sql_text(path->id_string),
        tl_sql_text(path->package_path));
    if ((self->met = tl_store_step(store, row)))
        *path =
            (tl_path_name){tl_arena_text(&self->arena, tl_sql_column_text(row, 0)),
                           .id_string = tl_arena_text(&self->arena, tl_sql_column_text(row, 1))};
    tl_store_finish(store, row);
}

static void read_counts(tl_viewing *self, tl_store *store)
{
    sqlite3_stmt *row = tl_store_select(
        store,
        "SELECT sum(p.rows), sum(c.kept), sum(c.expired), sum(c.dropped), max(c.error),"
        " max(c.breakpoint_error) FROM paths p"
        " LEFT JOIN captures c ON c.path = p.id AND c.tap = ?4 WHERE p.id IN " TL_SOURCE_PATHS,
        TL_SOURCE_VALUES(&self->source));
    if (tl_store_step(store, row)) {
        self->passed = (uint64_t)sqlite3_column_int64(row, 0);
        self->shown = (uint64_t)sqlite3_column_int64(row, 1);
        self->expired = (uint64_t)sqlite3_column_int64(row, 2);
        self->dropped = (uint64_t)sqlite3_column_int64(row, 3);
        self->failure = tl_arena_text(&self->arena, tl_sql_column_text(row, 4));
        self->breakpoint_error = tl_arena_text(&self->arena, tl_sql_column_text(row, 5));
    }
    tl_store_finish(store, row);
    if (!self->source.tap)
        self->shown = (uint64_t)tl_store_int(
            store, "SELECT sum(rows) FROM blocks WHERE path IN " TL_SOURCE_PATHS " AND tap IS ?4",
            TL_SOURCE_VALUES(&self->source));
}

static bool read_hold(tl_viewing *self, tl_store *store, uint64_t released)
{
    sqlite3_stmt *row = tl_store_select(store,
                                        "SELECT hold, hold_position, at_breakpoint FROM captures"
                                        " WHERE tap = ? AND hold > ? ORDER BY hold LIMIT 1",
                                        tl_sql_int(self->source.tap), tl_sql_int(released));
    if (tl_store_step(store, row)) {
        self->hold = (uint64_t)sqlite3_column_int64(row, 0);
        self->position = sqlite3_column_int64(row, 1);
        self->at_breakpoint = sqlite3_column_int(row, 2);
    }
    tl_store_finish(store, row);
    return self->hold;
}

static tl_viewing_phase read_phase(tl_viewing *self, tl_store *store, uint64_t released)
{
    int64_t status =
        tl_store_int(store, "SELECT status FROM runs WHERE id = ?", tl_sql_int(self->source.run));
    bool known = status > 0 && status <= TAPLINE__STATUS__SUCCEEDED && tl_status_words[status];
    self->run_status = known ? tl_status_words[status] : "pruned";
    if (self->failure)
        return TL_VIEWING_FAILED;
    if (status != TAPLINE__STATUS__CREATED && status != TAPLINE__STATUS__RUNNING)
        return TL_VIEWING_ENDED;
    if (!tl_store_int(store, "SELECT NOT removed FROM taps WHERE id = ?",
                      tl_sql_int(self->source.tap)))
        return TL_VIEWING_DETACHED;
    if (status == TAPLINE__STATUS__CREATED)
        return TL_VIEWING_WAITING;
    return read_hold(self, store, released) ? TL_VIEWING_HELD : TL_VIEWING_FLOWING;
}

int tl_viewing_read(tl_viewing *self, tl_store *store, const tl_row_source *source,
                    uint64_t released, tl_rowset *rowset, tl_error *error)
{
    tl_arena_clear(&self->arena);
    *self = (tl_viewing){.source = *source, .arena = self->arena};
    tl_store_run(store, "SAVEPOINT viewing");
    find_path(self, store);
    read_counts(self, store);
    self->phase = read_phase(self, store, released);
    int result = tl_store_check(store, error);
    if (result == 0 && rowset) {
        tl_rowset_close(rowset);
        result = tl_rowset_open(rowset, store, &self->source, error);
    }
    tl_store_run(store, "RELEASE viewing");
    int failure = tl_store_check(store, result < 0 ? NULL : error);
    return result < 0 ? result : failure;
}

void tl_viewing_json(const tl_viewing *self, tl_buffer *out)
{
    static const char *const phases[] = {"waiting",  "flowing", "held",
                                         "detached", "failed",  "ended"};
    tl_json_begin_object(out, NULL);
    tl_json_text(out, "state", phases[self->phase]);
    tl_json_int(out, "execution_id", self->source.run);
    tl_json_int(out, "data_tap_id", self->source.tap);
    tl_json_text(out, "status", self->run_status);
    tl_json_text(out, "package_path", self->source.path.package_path);
    tl_json_text(out, "dataflow_path_id_string", self->source.path.id_string);
    tl_json_text(out, "error", self->failure);
    tl_json_text(out, "breakpoint_error", self->breakpoint_error);
    tl_json_uint(out, "rows_passed", self->passed);
    tl_json_uint(out, "rows_shown", self->shown);
    tl_json_uint(out, "rows_expired", self->expired);
    tl_json_uint(out, "rows_dropped", self->dropped);
    if (self->hold) {
        tl_json_begin_object(out, "hold");
        tl_json_uint(out, "number", self->hold);
        tl_json_int(out, "position", self->position);
        tl_json_bool(out, "at_breakpoint", self->at_breakpoint);
        tl_json_end_object(out);
    } else {
        tl_json_null(out, "hold");
    }
    tl_json_end_object(out);
}

void tl_viewing_free(tl_viewing *self)
{
    tl_arena_free(&self->arena);
}
