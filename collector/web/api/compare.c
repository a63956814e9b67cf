/* Two runs, two paths, and one record's way through a run. */
#include <sys/param.h>

#include "collector/answers/diff/baseline.h"
#include "collector/answers/diff/diff.h"
#include "collector/answers/diff/pairs.h"
#include "collector/answers/trace/trace.h"
#include "collector/rows/row_source.h"
#include "collector/web/api.h"

enum { USUAL_CHANGES = 50, USUAL_PAIRS = 200 };

static void choose_sides(tl_api_call *call, tl_diff_request *request, tl_path_name *paths)
{
    bool of_step = tl_api_call_text(call, "from") || tl_api_call_text(call, "to");
    bool of_path = tl_api_call_text(call, "path");
    int64_t other = tl_api_call_run(call, "other");
    if (of_step && (of_path || other))
        tl_api_call_refuse(call, -EINVAL, "'from' and 'to' do not go with 'path' or 'other'");
    if (request->key_count && !of_step && !of_path)
        tl_api_call_refuse(call, -EINVAL, "'key' needs 'path', or 'from' and 'to'");
    if (!of_step && call->result == 0)
        call->result = tl_baseline_choose(call->store, call->run, &other, &call->error);
    request->runs[TL_BEFORE] = of_step ? call->run : other;
    request->runs[TL_AFTER] = call->run;
    for (int side = 0; side < TL_SIDES && (of_step || of_path); side++) {
        paths[side] = tl_api_call_path(call, of_path ? "path" : side ? "to" : "from", "task");
        request->paths[side] = &paths[side];
    }
}

void tl_api_diff(tl_api_call *call)
{
    tl_path_name paths[TL_SIDES];
    tl_diff_request request = {.limit = (uint64_t)tl_api_call_limit(call, USUAL_CHANGES),
                               .memory = TL_WEB_WORK_MEMORY};
    request.keys = tl_api_call_list(call, "key", &request.key_count);
    choose_sides(call, &request, paths);
    if (call->result < 0)
        return;
    tl_diff diff = {0};
    if (tl_api_call_take(call, tl_diff_read(&diff, call->store, &request, &call->error)))
        tl_diff_json(&diff, &call->out);
    tl_diff_free(&diff);
}

void tl_api_side_by_side(tl_api_call *call)
{
    tl_path_name from =
        tl_api_call_path(call, "from", tl_api_call_text(call, "from_task") ? "from_task" : "task");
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
    request.keys = tl_api_call_list(call, "key", &request.key_count);
    if (request.key_count && request.offset)
        tl_api_call_refuse(call, -EINVAL, "'offset' does not go with 'key'; raise 'limit'");
    if (call->result == 0)
        call->result = tl_pairs_json(call->store, &request, &call->out, &call->error);
    tl_buffer notes = {0};
    for (int side = 0; side < TL_SIDES && call->result == 0; side++)
        tl_row_source_note_hidden(&request.kept[side]->source, call->store, TL_ALL_COLUMNS, &notes);
    tl_api_call_add_notes(call, &notes);
    tl_buffer_add_byte(&call->out, '}');
    tl_buffer_free(&notes);
    tl_kept_close(&before);
    tl_kept_close(&after);
}

void tl_api_trace(tl_api_call *call)
{
    const char *column = tl_api_call_needed(call, "column"),
               *value = tl_api_call_text(call, "value") ?: "";
    if (call->result < 0)
        return;
    tl_trace trace = {0};
    if (tl_api_call_take(
            call, tl_trace_read(&trace, call->store, call->run, column, value, 0, &call->error)))
        tl_trace_json(&trace, &call->out);
    tl_trace_free(&trace);
}
