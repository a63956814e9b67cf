/* Two runs, two paths, and one record's way through a run. */
#include "collector/answers/diff/diff.h"
#include "collector/answers/diff/pairs.h"
#include "collector/answers/trace/trace.h"
#include "collector/render/export.h"
#include "collector/render/listing.h"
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

/* `from` is a path of the run `other`, or else of this one. */
static tl_diff_request read_sides(tl_api_call *call, tl_path_name *paths)
{
    const char *from_task = tl_param_text(&call->params, "from_task") ? "from_task" : "task";
    paths[TL_BEFORE] = tl_api_call_path(call, "from", from_task);
    paths[TL_AFTER] = tl_api_call_path(call, "to", "task");
    tl_diff_request request = {
        .runs = {tl_api_call_run(call, "other") ?: call->run, call->run},
        .paths = {&paths[TL_BEFORE], &paths[TL_AFTER]},
        .overrides = tl_overrides_read(&call->params),
        .memory = TL_WEB_WORK_MEMORY,
    };
    request.keys = tl_param_list(&call->params, "key", &request.key_count);
    if (tl_param_text(&call->params, "change")) {
        int wanted = tl_param_choice(&call->params, "change", tl_row_change_words, TL_ROW_CHANGES);
        for (int change = 0; change < TL_ROW_CHANGES; change++)
            request.window.left_out[change] = change != wanted;
        tl_refuse_if(&call->params, !request.key_count, "'change' needs 'key'");
    }
    return request;
}

void tl_api_side_by_side(tl_api_call *call)
{
    tl_path_name paths[TL_SIDES];
    tl_pairs_request request = {read_sides(call, paths)};
    request.offset = tl_param_number(&call->params, "offset", 0,
                                     request.diff.key_count ? 0 : -INT64_MAX, INT64_MAX);
    request.limit = (uint64_t)tl_param_number(&call->params, "limit", USUAL_PAIRS, 1, TL_PAGE_ROWS);
    tl_buffer notes = {0};
    if (call->params.result == 0)
        call->params.result =
            tl_pairs_json(call->store, &request, &call->out, &notes, &call->params.error);
    tl_api_call_end_with_notes(call, &notes);
}

typedef struct {
    const tl_home *home;
    tl_path_name paths[TL_SIDES];
    tl_diff_request request;
    tl_csv_style style;
} cells_job;

static int write_cells(void *context, int fd, tl_buffer *notes, tl_error *error)
{
    cells_job *job = context;
    tl_listing listing;
    tl_listing_open(&listing, &(tl_listing_style){TL_FORMAT_CSV, job->style, .fd = fd},
                    &tl_cell_schema, (tl_grid){0});
    job->request.cells = &listing.sink;
    job->request.limit = UINT64_MAX;
    tl_store *store = NULL;
    tl_diff diff = {0};
    int result = tl_store_open_reader(job->home, &store, error)
                     ?: tl_diff_read(&diff, store, &job->request, error);
    result = tl_listing_close(&listing, result, error);
    tl_export_note_guarded(listing.guarded, notes);
    tl_diff_free(&diff);
    tl_store_close(store);
    return result;
}

void tl_api_side_by_side_csv(tl_api_call *call)
{
    cells_job *job = tl_params_array(&call->params, 1, sizeof *job);
    if (!job)
        return;
    job->home = &call->shared->options.home;
    job->request = read_sides(call, job->paths);
    job->style = tl_csv_style_read(&call->params);
    tl_refuse_if(&call->params, !job->request.key_count, "'key' is needed, to match rows by");
    tl_download_start(call, "differences", write_cells, job);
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
