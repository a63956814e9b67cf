/* Runs, and what each of them did. */
#include "collector/answers/flow/graph.h"
#include "collector/answers/runs/history.h"
#include "collector/answers/runs/live.h"
#include "collector/answers/why/why.h"
#include "collector/render/report_data.h"
#include "collector/rows/table_json.h"
#include "collector/web/api.h"

enum { USUAL_RUNS = 50, USUAL_HISTORY = 30, PARAMETERS_MAX = 16, REPORTED_MAX = 2000 };

static void read_parameters(tl_api_call *call, tl_run_parameter *parameters, size_t *count)
{
    char **pairs = tl_api_call_list(call, "param", count);
    if (*count > PARAMETERS_MAX)
        tl_api_call_refuse(call, -EINVAL, "'param' can be given %d times at most", PARAMETERS_MAX);
    for (size_t i = 0; i < *count && call->result == 0; i++) {
        char *value = pairs[i];
        const char *name = strsep(&value, "=");
        if (!value || !*name)
            tl_api_call_refuse(call, -EINVAL, "'param' takes NAME=VALUE");
        parameters[i] = (tl_run_parameter){name, value};
    }
}

void tl_api_runs(tl_api_call *call)
{
    tl_run_parameter parameters[PARAMETERS_MAX];
    tl_run_filter filter = {
        .package = tl_api_call_package(call),
        .status = tl_api_call_choice(call, "status", tl_status_words, TL_COUNT(tl_status_words)),
        .since = tl_api_call_time(call, "since"),
        .parameters = parameters,
        .text = tl_api_call_text(call, "q"),
        .before = tl_api_call_id(call, "before"),
        .limit = tl_api_call_limit(call, USUAL_RUNS),
    };
    read_parameters(call, parameters, &filter.parameter_count);
    if (call->result < 0)
        return;
    bool more = false;
    tl_json_array runs = tl_json_array_of(&tl_run_schema, &call->out);
    tl_buffer_add_text(&call->out, "{\"runs\":[");
    call->result = tl_runs_list(call->store, &filter, &runs.sink, &more, &call->error);
    tl_buffer_printf(&call->out, "],\"more\":%s}", tl_json_truth(more));
}

void tl_api_packages(tl_api_call *call)
{
    const char *package = tl_api_call_package(call);
    int64_t limit = tl_api_call_limit(call, USUAL_HISTORY);
    if (call->result == 0)
        call->result = tl_history_json(call->store, package, limit, &call->out, &call->error);
}

void tl_api_live(tl_api_call *call)
{
    tl_table live = {&tl_live_schema};
    tl_live_read(call->store, TL_LIVE_STALL, &live);
    call->result = tl_table_check(&live, call->store, &call->error);
    tl_json_table_after('{', "runs", &live, &call->out);
    tl_buffer_add_byte(&call->out, '}');
    tl_table_free(&live);
}

void tl_api_report(tl_api_call *call)
{
    tl_report report;
    tl_report_bounds bounds = {REPORTED_MAX, REPORTED_MAX, REPORTED_MAX};
    if (tl_api_call_take(call,
                         tl_report_read(&report, call->store, call->run, bounds, &call->error)))
        tl_report_json(&report, &call->out);
    tl_report_free(&report);
}

void tl_api_graph(tl_api_call *call)
{
    tl_table declared = {&tl_path_schema};
    tl_flow_graph graph = {0};
    /* A package that can no longer be loaded declares nothing, and `start` will say why. */
    (void)call->shared->options.read_declared_paths(call->store, call->run, &declared, NULL);
    if (tl_api_call_take(
            call, tl_flow_graph_read(&graph, call->store, call->run, &declared, &call->error)))
        tl_flow_graph_json(&graph, &call->out);
    tl_flow_graph_free(&graph);
    tl_table_free(&declared);
}

void tl_api_why(tl_api_call *call)
{
    tl_why why = {0};
    if (tl_api_call_take(call, tl_why_read(&why, call->store, call->run, &call->error)))
        tl_why_json(&why, &call->out);
    tl_why_free(&why);
}
