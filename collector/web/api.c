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
    tl_buffer_printf(&call->out,
                     "{\"version\":%" PRIu64 ",\"collector\":%s,\"home\":", call->news.version,
                     tl_json_truth(call->news.answering));
    tl_json_string(tl_span_of(call->shared->options.home.path), &call->out);
    tl_buffer_add_byte(&call->out, '}');
}

static void issue_ticket(tl_api_call *call)
{
    tl_buffer_printf(&call->out, "{\"ticket\":\"%s\"}",
                     tl_access_issue_ticket(&call->shared->access, TL_TO_DOWNLOAD).text);
}

typedef enum {
    BARE,    /* needs no store */
    READS,   /* little */
    SCANS,   /* a whole tap */
    MAY_SCAN /* if it filters or sorts */
} effort;

typedef struct {
    const char *method;
    const char *pattern; /* `@` is a run, `#` an id and `*` a word */
    tl_endpoint *answer;
    effort effort;
    const char *parameters;
} route;

#define ROWS "path task tap last_rows "
#define TAP  "path task max_rows column mask where sample "

static const route routes[] = {
    {"GET", "changes", tell_changes, BARE, ""},
    {"POST", "tickets", issue_ticket, BARE, ""},
    {"GET", "runs", tl_api_runs, READS, "package status since param q before limit"},
    {"GET", "packages", tl_api_packages, READS, "package limit"},
    {"GET", "live", tl_api_live, READS, ""},
    {"GET", "search", tl_api_search, READS, "q package run level since limit"},
    {"GET", "runs/@", tl_api_report, READS, ""},
    {"GET", "runs/@/graph", tl_api_graph, READS, ""},
    {"GET", "runs/@/why", tl_api_why, READS, ""},
    {"GET", "runs/@/log", tl_api_log, READS, "level task q offset after before around limit"},
    {"GET", "runs/@/log/#", tl_api_message, READS, ""},
    {"GET", "runs/@/path", tl_api_path, READS, "path task"},
    {"GET", "runs/@/profile", tl_api_profile, SCANS, ROWS "whole"},
    {"GET", "runs/@/rows", tl_api_rows, MAY_SCAN,
     ROWS "column where sort descending offset batch limit"},
    {"GET", "runs/@/chart", tl_api_chart, SCANS, ROWS "chart x y x_bins y_bins where"},
    {"GET", "runs/@/rows.csv", tl_api_rows_csv, READS,
     ROWS "column where sort descending batch offset limit excel exact null ticket"},
    {"POST", "runs/@/taps", tl_api_add_tap, READS, TAP "next"},
    {"DELETE", "taps/#", tl_api_remove_tap, READS, ""},
    {"POST", "runs/@/viewers", tl_api_attach, READS, TAP "pause break_when"},
    {"GET", "viewers/#", tl_api_steer, READS, ""},
    {"POST", "viewers/#/*", tl_api_steer, READS, "hold"},
    {"GET", "runs/@/diff", tl_api_diff, SCANS, "other path from to task key limit"},
    {"GET", "runs/@/side-by-side", tl_api_side_by_side, SCANS,
     "from to task from_task key offset limit"},
    {"GET", "runs/@/trace", tl_api_trace, SCANS, "column value"},
    {"POST", "sql", tl_api_sql, BARE, "q limit"},
    {"GET", "sql.csv", tl_api_sql_csv, BARE, "q ticket"},
};

typedef struct {
    tl_span run, word;
    int64_t id;
} blanks;

static bool fits(const char *pattern, const char *address, blanks *found)
{
    enum { ID_DIGITS_MAX = 18 };
    *found = (blanks){0};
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
                               blanks *found)
{
    for (const route *each = routes; each < routes + TL_COUNT(routes); each++) {
        if (!fits(each->pattern, address, found))
            continue;
        if (strcmp(each->method, method) == 0)
            return each;
        tl_api_call_refuse(call, -ENOSYS, "this endpoint takes %s, not %s", each->method, method);
    }
    tl_api_call_refuse(call, -ENOENT, "there is no endpoint " TL_API_PREFIX "%s", address);
    return NULL;
}

static void answer_from_store(tl_api_call *call, const route *found, tl_span run)
{
    tl_cache_entry *place = tl_cache_borrow(&call->shared->stores, tl_span_of(""));
    call->store = place->thing;
    if (!call->store)
        call->result =
            tl_store_open_reader(&call->shared->options.home, &call->store, &call->error);
    if (call->result == 0 && run.size > 0)
        call->result =
            tl_lookup_run(call->store, tl_arena_copy(&call->arena, run.data, run.size) ?: "",
                          &call->run, &call->error);
    if (call->result == 0)
        found->answer(call);
    if (call->store)
        tl_api_call_take(call, tl_store_check(call->store, call->result < 0 ? NULL : &call->error));
    place->thing = call->store;
    call->store = NULL;
    tl_cache_return(&call->shared->stores, place);
}

void tl_api_answer(tl_api_call *call, const char *method, const char *address)
{
    blanks named;
    const route *found = find_route(call, method, address, &named);
    if (!found)
        return;
    tl_api_call_check_parameters(call, found->parameters);
    bool scans = found->effort == SCANS ||
                 (found->effort == MAY_SCAN &&
                  (tl_api_call_text(call, "where") || tl_api_call_text(call, "sort")));
    call->id = named.id;
    call->word = named.word.data; /* it ends the address */
    if (call->result < 0)
        return;

    call->news = tl_freshness_await(call->shared->freshness);
    if (scans)
        (void)TEMP_FAILURE_RETRY(sem_wait(&call->shared->scans));
    if (found->effort == BARE)
        found->answer(call);
    else
        answer_from_store(call, found, named.run);
    if (scans) {
        malloc_trim(0);
        sem_post(&call->shared->scans);
    }
    if (call->out.failed)
        tl_api_call_refuse(call, -ENOMEM, "out of memory");
}
