#include "collector/web/api.h"

#include <inttypes.h>
#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

#include "collector/rows/lookup.h"
#include "collector/rows/table_json.h"

static void tell_changes(tl_api_call *call)
{
    tl_viewers_sweep(&call->shared->viewers, TL_VIEWER_ABANDONED);
    tl_json_begin_object(&call->out, NULL);
    tl_json_uint(&call->out, "version", call->freshness.version);
    tl_json_bool(&call->out, "collector", call->freshness.answering);
    tl_json_bool(&call->out, "read_only", !call->may_change);
    tl_json_text(&call->out, "home", call->shared->options.home.path);
    tl_json_end_object(&call->out);
}

static void issue_ticket(tl_api_call *call)
{
    tl_json_begin_object(&call->out, NULL);
    tl_json_text(&call->out, "ticket",
                 tl_access_issue_ticket(&call->shared->access, TL_TO_DOWNLOAD).text);
    tl_json_end_object(&call->out);
}

typedef enum {
    BARE,    /* needs no store */
    READS,   /* little */
    CHANGES, /* something, and reads little */
    SCANS,   /* a whole tap */
    MAY_SCAN /* if it filters or sorts */
} cost;

typedef struct {
    const char *method;
    const char *pattern; /* `@` is a run, `#` an id and `*` a word */
    tl_endpoint *answer;
    cost cost;
    const char *parameters;
} route;

#define ROWS  "path task tap last_rows as "
#define SIDES "other from to task from_task key change as "
#define TAP   "path task max_rows column mask where sample "

static const route routes[] = {
    {"GET", "changes", tell_changes, BARE, ""},
    {"POST", "tickets", issue_ticket, BARE, ""},
    {"GET", "downloads/*", tl_download_tell_outcome, BARE, ""},
    {"GET", "runs", tl_api_runs, READS, "package status trouble since param q before limit"},
    {"GET", "packages", tl_api_packages, READS, "package limit"},
    {"GET", "health", tl_api_health, READS, "package"},
    {"GET", "figures", tl_api_figures, READS, "package"},
    {"GET", "series", tl_api_series, SCANS,
     "package kind task path column figure from from_task since until limit"},
    {"GET", "standing", tl_api_standing, READS, "package"},
    {"POST", "expect", tl_api_expect, CHANGES, "package every schedule zone grace within remove"},
    {"GET", "live", tl_api_live, READS, ""},
    {"GET", "search", tl_api_search, READS, "q package run level stream since limit"},
    {"GET", "runs/@", tl_api_report, READS, ""},
    {"GET", "runs/@/graph", tl_api_graph, READS, ""},
    {"GET", "runs/@/tasks", tl_api_tasks, READS, "longest offset limit"},
    {"GET", "runs/@/why", tl_api_why, READS, ""},
    {"GET", "runs/@/findings/#", tl_api_finding, READS, ""},
    {"POST", "runs/@/mark/*", tl_api_mark, CHANGES, ""},
    {"GET", "runs/@/log", tl_api_log, READS,
     "level stream task q offset after before around limit"},
    {"GET", "runs/@/log/#", tl_api_message, READS, ""},
    {"GET", "runs/@/path", tl_api_path, READS, "path task"},
    {"GET", "runs/@/profile", tl_api_profile, SCANS, ROWS "whole untapped"},
    {"GET", "runs/@/rows", tl_api_rows, MAY_SCAN,
     ROWS "column where sort descending offset batch limit"},
    {"GET", "runs/@/chart", tl_api_chart, SCANS, ROWS "chart x y x_bins y_bins where"},
    {"GET", "runs/@/rows.csv", tl_api_rows_csv, READS,
     ROWS "column where sort descending batch offset limit excel exact null ticket"},
    {"POST", "runs/@/taps", tl_api_add_tap, CHANGES, TAP "next always keep alert"},
    {"DELETE", "taps/#", tl_api_remove_tap, CHANGES, ""},
    {"POST", "runs/@/viewers", tl_api_attach, CHANGES, TAP "pause break_when"},
    {"GET", "viewers/#", tl_api_steer, CHANGES, ""},
    {"POST", "viewers/#/*", tl_api_steer, CHANGES, "hold"},
    {"GET", "runs/@/diff", tl_api_diff, SCANS, "other path from to task key limit as"},
    {"GET", "runs/@/side-by-side", tl_api_side_by_side, SCANS, SIDES "offset limit"},
    {"GET", "runs/@/side-by-side.csv", tl_api_side_by_side_csv, READS, SIDES "exact ticket"},
    {"GET", "runs/@/trace", tl_api_trace, SCANS, "column value as"},
    {"POST", "sql", tl_api_sql, BARE, "q as limit"},
    {"GET", "sql.csv", tl_api_sql_csv, BARE, "q as exact ticket"},
};

typedef struct {
    tl_span run, word;
    int64_t id;
} path_values;

static bool fits(const char *pattern, const char *address, path_values *found)
{
    enum { ID_DIGITS_MAX = 18 };
    *found = (path_values){0};
    for (; *pattern; pattern++) {
        size_t size = *pattern == '#'          ? strspn(address, "0123456789")
                      : strchr("@*", *pattern) ? strcspn(address, "/")
                                               : *pattern == *address;
        if (size == 0 || (*pattern == '#' && size > ID_DIGITS_MAX))
            return false;
        if (*pattern == '#')
            found->id = strtoll(address, NULL, 10);
        else if (*pattern == '@' || *pattern == '*')
            *(*pattern == '@' ? &found->run : &found->word) = (tl_span){address, size};
        address += size;
    }
    return !*address;
}

static const route *find_route(tl_api_call *call, const char *method, const char *address,
                               path_values *found)
{
    for (const route *each = routes; each < routes + TL_COUNT(routes); each++) {
        if (!fits(each->pattern, address, found))
            continue;
        if (strcmp(each->method, method) == 0)
            return each;
        tl_params_refuse(&call->params, -ENOSYS, "this endpoint takes %s, not %s", each->method,
                         method);
    }
    tl_params_refuse(&call->params, -ENOENT, "there is no endpoint " TL_API_PREFIX "%s", address);
    return NULL;
}

static void answer_from_store(tl_api_call *call, const route *found, tl_span run)
{
    tl_cache_entry *place = tl_cache_borrow(&call->shared->stores, tl_span_of(""));
    call->store = place->thing;
    if (!call->store)
        call->params.result =
            tl_store_open_reader(&call->shared->options.home, &call->store, &call->params.error);
    if (call->params.result == 0 && run.size > 0)
        call->params.result =
            tl_lookup_run(call->store, tl_arena_copy(&call->params.arena, run.data, run.size) ?: "",
                          &call->run, &call->params.error);
    if (call->params.result == 0)
        found->answer(call);
    if (call->store)
        tl_params_take(
            &call->params,
            tl_store_check(call->store, call->params.result < 0 ? NULL : &call->params.error));
    place->thing = call->store;
    call->store = NULL;
    tl_cache_return(&call->shared->stores, place);
}

void tl_api_answer(tl_api_call *call, const char *method, const char *address)
{
    path_values named;
    const route *found = find_route(call, method, address, &named);
    if (!found)
        return;
    tl_api_call_check_parameters(call, found->parameters);
    if (found->cost == CHANGES && !call->may_change)
        tl_params_refuse(&call->params, -EPERM,
                         "this access is for reading only; a change needs the full token of the "
                         "owner's dashboard");
    bool scans = found->cost == SCANS ||
                 (found->cost == MAY_SCAN &&
                  (tl_param_text(&call->params, "where") || tl_param_text(&call->params, "sort")));
    call->id = named.id;
    call->word = named.word.data; /* it ends the address */
    if (call->params.result < 0)
        return;

    call->freshness = tl_freshness_await(call->shared->freshness);
    if (scans)
        (void)TEMP_FAILURE_RETRY(sem_wait(&call->shared->scans));
    if (found->cost == BARE)
        found->answer(call);
    else
        answer_from_store(call, found, named.run);
    if (scans) {
        malloc_trim(0);
        sem_post(&call->shared->scans);
    }
    if (call->out.failed)
        tl_params_refuse(&call->params, -ENOMEM, "out of memory");
}
