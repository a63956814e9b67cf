/* Two runs, two paths, and one record's way through a run. */
#include <sys/param.h>

#include "collector/answers/diff/diff.h"
#include "collector/answers/diff/pairs.h"
#include "collector/answers/trace/trace.h"
#include "collector/rows/row_source.h"
#include "collector/web/api.h"

enum { USUAL_CHANGES = 50, USUAL_PAIRS = 200 };

void tl_api_diff(tl_api_call *call)
{

    tl_diff_request request = {.limit = (uint64_t)tl_api_call_limit(call, USUAL_CHANGES),
                               .memory = TL_WEB_WORK_MEMORY};
    tl_diff_choice choice =
        tl_diff_choice_read(&call->params, tl_param_text(&call->params, "other"), &request);
    if (call->params.result == 0)
        call->params.result = tl_diff_choice_find(
            &choice, call->store, call->run, &call->params.arena, &request, &call->params.error);
    if (call->params.result < 0)
        return;
    tl_diff diff = {0};
    if (tl_params_take(&call->params,
                       tl_diff_read(&diff, call->store, &request, &call->params.error)))
        tl_diff_json(&diff, &call->out);
    tl_diff_free(&diff);
}

void tl_api_side_by_side(tl_api_call *call)
{
    tl_path_name from = tl_api_call_path(
        call, "from", tl_param_text(&call->params, "from_task") ? "from_task" : "task");
    tl_path_name to = tl_api_call_path(call, "to", "task");
    tl_kept before, after;
    tl_api_call_open_rows(call, &from, &before);
    tl_api_call_open_rows(call, &to, &after);
    tl_pairs_request request = {
        .kept = {&before, &after},
        .offset = tl_api_call_offset(call, MAX(before.rowset.rows, after.rowset.rows)),
        .limit = (uint64_t)tl_api_call_limit(call, USUAL_PAIRS),
        .memory = TL_WEB_WORK_MEMORY,
    };
    request.keys = tl_param_list(&call->params, "key", &request.key_count);
    if (request.key_count && request.offset)
        tl_params_refuse(&call->params, -EINVAL, "'offset' does not go with 'key'; raise 'limit'");
    tl_overrides overrides = tl_overrides_read(&call->params);
    tl_schema schemas[TL_SIDES] = {before.rowset.schema, after.rowset.schema};
    if (call->params.result == 0)
        call->params.result =
            tl_overrides_check(&overrides, schemas, TL_SIDES, &call->params.error);
    tl_buffer notes = {0};
    if (call->params.result == 0)
        call->params.result =
            tl_pairs_json(call->store, &request, &call->out, &notes, &call->params.error);
    for (int side = 0; side < TL_SIDES && call->params.result == 0; side++)
        tl_row_source_note_hidden(&request.kept[side]->source, call->store, TL_ALL_COLUMNS, &notes);
    tl_api_call_end_with_notes(call, &notes);
    tl_kept_close(&before);
    tl_kept_close(&after);
}

void tl_api_trace(tl_api_call *call)
{
    tl_trace_request request = {call->run, tl_param_needed(&call->params, "column")};
    request.value = tl_param_text(&call->params, "value") ?: "";
    request.overrides = tl_overrides_read(&call->params);
    if (call->params.result < 0)
        return;
    tl_trace trace = {0};
    if (tl_params_take(&call->params,
                       tl_trace_read(&trace, call->store, &request, &call->params.error)))
        tl_trace_json(&trace, &call->out);
    tl_trace_free(&trace);
}
