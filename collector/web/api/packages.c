/* A package: the history of its figures, what is expected of it, and the marks on its runs. */
#include "collector/answers/health/expectations.h"
#include "collector/answers/runs/taps.h"
#include "collector/answers/series/series.h"
#include "collector/rows/table_json.h"
#include "collector/web/api.h"
#include "proto/wire/wire.h"

void tl_api_figures(tl_api_call *call)
{
    const char *package = tl_param_needed(&call->params, "package");
    tl_json_begin_object(&call->out, NULL);
    tl_series_list_json(call->store, package, &call->out);
    tl_json_end_object(&call->out);
}

static void answer_series(tl_api_call *call, tl_meter *meter, const tl_series_span *span)
{
    tl_refuse_if(&call->params, !tl_meter_open(meter), "there is no figure '%s'%s",
                 meter->figure.name, meter->figure.path ? "" : " without a 'path'");
    if (call->params.result == 0) {
        tl_json_begin_object(&call->out, NULL);
        tl_series_json(meter, span, &call->out);
        tl_json_end_object(&call->out);
    }
    tl_meter_close(meter);
}

void tl_api_series(tl_api_call *call)
{
    tl_params *params = &call->params;
    tl_figure figure = {tl_param_text(params, "kind"),     tl_param_needed(params, "task"),
                        tl_param_text(params, "path"),     tl_param_text(params, "column"),
                        tl_param_needed(params, "figure"), tl_param_text(params, "from_task"),
                        tl_param_text(params, "from")};
    tl_series_span span = {tl_param_needed(params, "package"), tl_param_time(params, "since"),
                           tl_param_time(params, "until"),
                           .limit = tl_param_count(params, "limit", INT64_MAX)};
    answer_series(call, &(tl_meter){call->store, figure, &params->arena}, &span);
}

void tl_api_finding(tl_api_call *call)
{
    tl_meter meter = {call->store, .arena = &call->params.arena};
    if (!tl_meter_aim_at_finding(&meter, call->run, call->id))
        tl_params_refuse(&call->params, -ENOENT, "run %lld has no finding %lld",
                         (long long)call->run, (long long)call->id);
    answer_series(call, &meter, &(tl_series_span){.last = call->run, .limit = TL_BASELINE_MAX});
}

void tl_api_standing(tl_api_call *call)
{
    const char *package = tl_param_needed(&call->params, "package");
    tl_table expectations = {&tl_expectation_schema}, taps = {&tl_tap_schema};
    tl_expectations_read(call->store, package, &expectations);
    tl_taps_read_for_package(call->store, package, &taps);
    call->out.failed |= expectations.cells.failed || taps.cells.failed;
    tl_json_begin_object(&call->out, NULL);
    tl_json_table("expectations", &expectations, &call->out);
    tl_json_table("taps", &taps, &call->out);
    tl_json_end_object(&call->out);
    tl_table_free(&expectations);
    tl_table_free(&taps);
}

void tl_api_expect(tl_api_call *call)
{
    Tapline__Expect expect = TAPLINE__EXPECT__INIT;
    expect.package = tl_param_needed(&call->params, "package");
    tl_refuse_if(&call->params, !tl_expectation_read(&call->params, &expect),
                 "say how often it runs, on what schedule, or how long a run may take");
    tl_api_call_ask(call, &TL_REQUEST(EXPECT, expect, &expect), NULL);
    tl_buffer_add_text(&call->out, "{}");
}

void tl_api_mark(tl_api_call *call)
{
    Tapline__Mark mark = TAPLINE__MARK__INIT;
    mark.run = call->run;
    mark.kind = tl_mark_parse(&call->params, call->word);
    tl_api_call_ask(call, &TL_REQUEST(MARK, mark, &mark), NULL);
    tl_buffer_add_text(&call->out, "{}");
}
