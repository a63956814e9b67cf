/* Runs, and what each of them did. */
#include "collector/answers/flow/graph.h"
#include "collector/answers/health/health.h"
#include "collector/answers/runs/history.h"
#include "collector/answers/runs/live.h"
#include "collector/answers/why/why.h"
#include "collector/render/report_data.h"
#include "collector/rows/table_json.h"
#include "collector/web/api.h"
#include "proto/base/clock.h"

enum { USUAL_RUNS = 50, USUAL_HISTORY = 30, USUAL_TASKS = 500, REPORTED_MAX = 2000 };

void tl_api_runs(tl_api_call *call)
{
    tl_run_filter filter = tl_run_filter_read(&call->params);
    filter.package = tl_api_call_package(call);
    filter.limit = tl_api_call_limit(call, USUAL_RUNS);
    if (call->params.result < 0)
        return;
    bool more = false;
    tl_json_array runs = tl_json_array_of(&tl_run_schema, &call->out);
    tl_json_begin_object(&call->out, NULL);
    tl_json_begin_array(&call->out, "runs");
    call->params.result =
        tl_runs_list(call->store, &filter, &runs.sink, &more, &call->params.error);
    tl_json_end_array(&call->out);
    tl_json_bool(&call->out, "more", more);
    tl_json_end_object(&call->out);
}

void tl_api_packages(tl_api_call *call)
{
    const char *package = tl_api_call_package(call);
    int64_t limit = tl_api_call_limit(call, USUAL_HISTORY);
    if (call->params.result == 0)
        call->params.result =
            tl_history_json(call->store, package, limit, &call->out, &call->params.error);
}

void tl_api_health(tl_api_call *call)
{
    const char *package = tl_param_text(&call->params, "package");
    if (call->params.result < 0)
        return;
    tl_health health;
    tl_table table = {&tl_health_schema};
    int result = tl_health_read(&health, call->store, package, tl_wall_time(), &call->params.error);
    for (size_t i = 0; i < health.count; i++)
        tl_health_add_row(&health.packages[i], &table);
    call->params.result = result ?: tl_table_check(&table, call->store, &call->params.error);
    tl_json_begin_object(&call->out, NULL);
    tl_json_table("packages", &table, &call->out);
    tl_json_end_object(&call->out);
    tl_table_free(&table);
    tl_health_free(&health);
}

void tl_api_live(tl_api_call *call)
{
    tl_table live = {&tl_live_schema};
    tl_live_read(call->store, TL_LIVE_STALL, &live);
    call->params.result = tl_table_check(&live, call->store, &call->params.error);
    tl_json_begin_object(&call->out, NULL);
    tl_json_table("runs", &live, &call->out);
    tl_json_end_object(&call->out);
    tl_table_free(&live);
}

void tl_api_report(tl_api_call *call)
{
    tl_report report;
    tl_report_bounds bounds = {REPORTED_MAX, REPORTED_MAX, REPORTED_MAX};
    if (tl_params_take(&call->params, tl_report_read(&report, call->store, call->run, bounds,
                                                     &call->params.error)))
        tl_report_json(&report, &call->out);
    tl_report_free(&report);
}

void tl_api_tasks(tl_api_call *call)
{
    tl_task_page page = {(size_t)tl_param_number(&call->params, "offset", 0, 0, INT64_MAX),
                         (size_t)tl_api_call_limit(call, USUAL_TASKS),
                         tl_param_flag(&call->params, "longest")};
    if (call->params.result < 0)
        return;
    tl_table tasks = {&tl_task_schema};
    size_t total = tl_tasks_read_page(call->store, call->run, page, &tasks);
    call->params.result = tl_table_check(&tasks, call->store, &call->params.error);
    tl_json_begin_object(&call->out, NULL);
    tl_json_uint(&call->out, "total", total);
    tl_json_uint(&call->out, "offset", page.offset);
    tl_json_table("tasks", &tasks, &call->out);
    tl_json_end_object(&call->out);
    tl_table_free(&tasks);
}

void tl_api_graph(tl_api_call *call)
{
    tl_table declared = {&tl_path_schema};
    tl_flow_graph graph = {0};
    /* A package that can no longer be loaded declares nothing, and `start` will say why. */
    (void)call->shared->options.read_declared_paths(call->store, call->run, &declared, NULL);
    if (tl_params_take(&call->params, tl_flow_graph_read(&graph, call->store, call->run, &declared,
                                                         &call->params.error)))
        tl_flow_graph_json(&graph, &call->out);
    tl_flow_graph_free(&graph);
    tl_table_free(&declared);
}

void tl_api_why(tl_api_call *call)
{
    tl_why why = {0};
    if (tl_params_take(&call->params,
                       tl_why_read(&why, call->store, call->run, &call->params.error)))
        tl_why_json(&why, &call->out);
    tl_why_free(&why);
}
