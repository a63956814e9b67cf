/* A path, its taps and its viewers. */
#include <inttypes.h>

#include "collector/answers/runs/paths.h"
#include "collector/answers/runs/state.h"
#include "collector/answers/runs/taps.h"
#include "collector/answers/runs/viewing.h"
#include "collector/rows/table_json.h"
#include "collector/web/api.h"
#include "proto/base/names.h"
#include "proto/expr/expr.h"
#include "proto/wire/wire.h"

/* The row of a table of paths that `path` and `task` name. */
static const tl_value *choose_path(tl_api_call *call, const tl_table *paths, tl_path_name *chosen)
{
    const char *wanted = tl_api_call_needed(call, "path"), *task = tl_api_call_text(call, "task");
    tl_path_name *names = tl_arena_array(&call->arena, paths->rows + 1, sizeof *names);
    if (!names)
        tl_api_call_refuse(call, -ENOMEM, "out of memory");
    if (!names || call->result < 0)
        return NULL;
    for (size_t i = 0; i < paths->rows; i++)
        names[i] = tl_path_name_of(tl_table_row(paths, i));
    int index = tl_path_choose(names, paths->rows, wanted, task, &call->error);
    if (!tl_api_call_take(call, index))
        return NULL;
    *chosen = names[index];
    return tl_table_row(paths, (size_t)index);
}

void tl_api_path(tl_api_call *call)
{
    tl_table paths = {&tl_path_schema}, taps = {&tl_tap_schema}, next = {&tl_tap_schema};
    (void)call->shared->options.read_declared_paths(call->store, call->run, &paths, NULL);
    tl_paths_read(call->store, call->run, INT64_MAX, &paths);
    call->result = tl_table_check(&paths, call->store, &call->error);
    tl_path_name name;
    const tl_value *path = choose_path(call, &paths, &name);
    if (path) {
        tl_taps_read_on_path(call->store, call->run, &name, &taps);
        tl_taps_read_for_next_run(call->store, call->run, &next);
        call->result = tl_table_check(&taps, call->store, &call->error)
                           ?: tl_table_check(&next, call->store, &call->error);
        tl_buffer_add_byte(&call->out, '{');
        tl_json_members(paths.schema, path, &call->out);
        tl_json_table("taps", &taps, &call->out);
        tl_json_table("next_taps", &next, &call->out);
        tl_buffer_add_byte(&call->out, '}');
    }
    tl_table_free(&paths);
    tl_table_free(&taps);
    tl_table_free(&next);
}

static char *read_condition(tl_api_call *call, const char *name)
{
    char *text = tl_api_call_text(call, name);
    tl_error error;
    if (text && tl_expr_check(text, &error) < 0)
        tl_api_call_refuse(call, -EINVAL, "%s: %s", name, error.text);
    return text ?: "";
}

/* Fills in both, and has the tap aimed as `tap add` would. */
static void read_wish(tl_api_call *call, tl_tap_wish *wish, Tapline__Tap *tap, tl_buffer *notes)
{
    *wish = (tl_tap_wish){call->run, tl_api_call_flag(call, "next"),
                          tl_api_call_text(call, "sample"), TAPLINE__ADD_TAP__INIT};
    wish->order.tap = tap;
    tapline__tap__init(tap);
    tap->path = tl_api_call_needed(call, "path");
    tap->task = tl_api_call_text(call, "task") ?: "";
    tap->columns = tl_api_call_list(call, "column", &tap->n_columns);
    tap->mask = tl_api_call_list(call, "mask", &tap->n_mask);
    tap->where = read_condition(call, "where");
    tap->break_when = read_condition(call, "break_when");
    tap->pause = tl_api_call_flag(call, "pause");
    int64_t most = tl_api_call_number(call, "max_rows", -1, 0, INT64_MAX);
    if (most >= 0) {
        tap->limited_case = TAPLINE__TAP__LIMITED_MAX_ROWS;
        tap->max_rows = (uint64_t)most;
    }
    if (call->result == 0)
        call->result =
            call->shared->options.aim_tap(call->store, wish, &call->arena, notes, &call->error);
}

void tl_api_add_tap(tl_api_call *call)
{
    tl_tap_wish wish;
    Tapline__Tap tap;
    tl_buffer notes = {0};
    int64_t id = 0;
    read_wish(call, &wish, &tap, &notes);
    tl_api_call_ask(call, &TL_REQUEST(ADD_TAP, add_tap, &wish.order), &id);
    tl_buffer_printf(&call->out, "{\"data_tap_id\":%" PRId64, id);
    tl_api_call_add_notes(call, &notes);
    tl_buffer_add_byte(&call->out, '}');
    tl_buffer_free(&notes);
}

void tl_api_remove_tap(tl_api_call *call)
{
    call->result = tl_tap_check_exists(call->store, call->id, &call->error);
    tl_api_call_ask(call, &TL_REQUEST(REMOVE_TAP, remove_tap, call->id), NULL);
    tl_buffer_add_text(&call->out, "{}");
}

/* ---- Viewers ---- */

/* A viewer that is over is forgotten, but the store still says how it ended. */
static void steer(tl_api_call *call, int64_t tap, tl_viewer_order order, uint64_t hold)
{
    tl_row_source source = {.run = tl_tap_run(call->store, tap, true), .tap = tap};
    tl_viewer *viewer = tl_viewers_borrow(&call->shared->viewers, tap);
    tl_viewing viewing = {0};
    if (viewer)
        call->result = tl_viewer_steer(viewer, order, hold, &call->error);
    if (call->result == 0)
        call->result = tl_viewing_read(&viewing, call->store, &source,
                                       viewer ? tl_viewer_released(viewer) : 0, NULL, &call->error);
    bool over = tl_viewing_is_over(&viewing);
    if (!source.run || (!viewer && !over))
        tl_api_call_refuse(call, -ENOENT, "this dashboard has no viewer %" PRId64, tap);
    if (call->result == 0)
        tl_viewing_json(&viewing, &call->out);
    if (viewer)
        tl_viewers_return(&call->shared->viewers, viewer, over);
    tl_viewing_free(&viewing);
}

void tl_api_steer(tl_api_call *call)
{
    static const char *const orders[] = {
        [TL_VIEWER_PAUSE] = "pause",
        [TL_VIEWER_STEP] = "step",
        [TL_VIEWER_CONTINUE] = "continue",
        [TL_VIEWER_DETACH] = "detach",
    };
    int order = call->word
                    ? tl_name_choose("a viewer", call->word, orders, TL_COUNT(orders), &call->error)
                    : TL_VIEWER_RENEW;
    tl_api_call_take(call, order < 0 ? -ENOENT : 0);
    uint64_t hold = (uint64_t)tl_api_call_number(call, "hold", 0, 0, INT64_MAX);
    if (call->result == 0)
        steer(call, call->id, order, hold);
}

void tl_api_attach(tl_api_call *call)
{
    tl_tap_wish wish;
    Tapline__Tap tap;
    tl_buffer notes = {0};
    tl_viewer *viewer = NULL;
    read_wish(call, &wish, &tap, &notes);
    tl_buffer_free(&notes);
    if (call->result < 0 || !tl_api_call_take(call, tl_viewer_attach(call->store, call->run, &tap,
                                                                     &viewer, &call->error)))
        return;
    int64_t id = tl_viewer_tap(viewer);
    if (tl_viewers_add(&call->shared->viewers, viewer)) {
        steer(call, id, TL_VIEWER_RENEW, 0);
    } else {
        tl_viewer_close(viewer);
        tl_api_call_refuse(call, -EUSERS, "%d viewers are attached; detach one", TL_VIEWERS_MAX);
    }
}
