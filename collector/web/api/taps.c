/* A path, its taps and its viewers. */
#include <inttypes.h>

#include "collector/answers/runs/paths.h"
#include "collector/answers/runs/state.h"
#include "collector/answers/runs/taps.h"
#include "collector/answers/runs/viewing.h"
#include "collector/rows/table_json.h"
#include "collector/web/api.h"
#include "proto/base/names.h"

#include "proto/wire/wire.h"

/* The row of a table of paths that `path` and `task` name. */
static const tl_value *choose_path(tl_api_call *call, const tl_table *paths, tl_path_name *chosen)
{
    const char *wanted = tl_param_needed(&call->params, "path"),
               *task = tl_param_text(&call->params, "task");
    tl_path_name *names = tl_params_array(&call->params, paths->rows + 1, sizeof *names);
    if (!names || call->params.result < 0)
        return NULL;
    for (size_t i = 0; i < paths->rows; i++)
        names[i] = tl_path_name_of(tl_table_row(paths, i));
    int index = tl_path_choose(names, paths->rows, wanted, task, &call->params.error);
    if (!tl_params_take(&call->params, index))
        return NULL;
    *chosen = names[index];
    return tl_table_row(paths, (size_t)index);
}

void tl_api_path(tl_api_call *call)
{
    tl_table paths = {&tl_path_schema}, taps = {&tl_tap_schema}, next = {&tl_tap_schema};
    (void)call->shared->options.read_declared_paths(call->store, call->run, &paths, NULL);
    tl_paths_read(call->store, call->run, INT64_MAX, &paths);
    call->params.result = tl_table_check(&paths, call->store, &call->params.error);
    tl_path_name name;
    const tl_value *path = choose_path(call, &paths, &name);
    if (path) {
        tl_taps_read_on_path(call->store, call->run, &name, &taps);
        tl_taps_read_for_next_run(call->store, call->run, &next);
        call->params.result = tl_table_check(&taps, call->store, &call->params.error)
                                  ?: tl_table_check(&next, call->store, &call->params.error);
        tl_json_begin_object(&call->out, NULL);
        tl_json_members(paths.schema, path, &call->out);
        tl_json_table("taps", &taps, &call->out);
        tl_json_table("next_taps", &next, &call->out);
        tl_json_end_object(&call->out);
    }
    tl_table_free(&paths);
    tl_table_free(&taps);
    tl_table_free(&next);
}

/* Fills in both, and has the tap aimed as `tap add` would. */
static void read_tap_request(tl_api_call *call, tl_tap_request *request, Tapline__Tap *tap,
                             tl_buffer *notes)
{
    *tap = tl_tap_read(&call->params);
    *request = (tl_tap_request){call->run, tl_tap_purpose_read(&call->params, tap),
                                TAPLINE__ADD_TAP__INIT};
    request->order.tap = tap;
    tap->path = tl_param_needed(&call->params, "path");

    if (call->params.result == 0)
        call->params.result = call->shared->options.aim_tap(
            call->store, request, &call->params.arena, notes, &call->params.error);
}

void tl_api_add_tap(tl_api_call *call)
{
    tl_tap_request request;
    Tapline__Tap tap;
    tl_buffer notes = {0};
    int64_t id = 0;
    read_tap_request(call, &request, &tap, &notes);
    tl_api_call_ask(call, &TL_REQUEST(ADD_TAP, add_tap, &request.order), &id);
    tl_json_begin_object(&call->out, NULL);
    tl_json_int(&call->out, "data_tap_id", id);
    tl_api_call_end_with_notes(call, &notes);
}

void tl_api_remove_tap(tl_api_call *call)
{
    call->params.result = tl_tap_check_exists(call->store, call->id, &call->params.error);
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
        call->params.result = tl_viewer_steer(viewer, order, hold, &call->params.error);
    if (call->params.result == 0)
        call->params.result =
            tl_viewing_read(&viewing, call->store, &source, viewer ? tl_viewer_released(viewer) : 0,
                            NULL, &call->params.error);
    bool over = tl_viewing_is_over(&viewing);
    if (!source.run || (!viewer && !over))
        tl_params_refuse(&call->params, -ENOENT, "this dashboard has no viewer %" PRId64, tap);
    if (call->params.result == 0)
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
    int order = call->word ? tl_name_choose("a viewer", call->word, orders, TL_COUNT(orders),
                                            &call->params.error)
                           : TL_VIEWER_RENEW;
    tl_params_take(&call->params, order < 0 ? -ENOENT : 0);
    uint64_t hold = (uint64_t)tl_param_number(&call->params, "hold", 0, 0, INT64_MAX);
    if (call->params.result == 0)
        steer(call, call->id, order, hold);
}

void tl_api_attach(tl_api_call *call)
{
    tl_tap_request request;
    Tapline__Tap tap;
    tl_buffer notes = {0};
    tl_viewer *viewer = NULL;
    read_tap_request(call, &request, &tap, &notes);
    tl_buffer_free(&notes);
    if (call->params.result < 0 ||
        !tl_params_take(&call->params, tl_viewer_attach(call->store, call->run, &tap, &viewer,
                                                        &call->params.error)))
        return;
    int64_t id = tl_viewer_tap(viewer);
    if (tl_viewers_add(&call->shared->viewers, viewer)) {
        steer(call, id, TL_VIEWER_RENEW, 0);
    } else {
        tl_viewer_close(viewer);
        tl_params_refuse(&call->params, -EUSERS, "%d viewers are attached; detach one",
                         TL_VIEWERS_MAX);
    }
}
