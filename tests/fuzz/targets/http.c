/* The input is a request to the API, after libmicrohttpd has taken it apart:
 *
 *     GET runs/2/rows?path=Read&limit=3
 *     HOST ORIGIN AUTHORIZATION
 *     BODY
 *
 * It is answered from a small store. The answer must be JSON, or a refusal that blames the request.
 */
#include <jansson.h>
#include <signal.h>
#include <stdlib.h>

#include "collector/app/known_paths.h"
#include "collector/app/tap_target.h"
#include "collector/web/api.h"
#include "tests/fuzz/fuzz.h"

static tl_web_shared shared;

/* No collector is waited for. */
FUZZ_REPLACE(tl_freshness_open);
int instead_of_tl_freshness_open(const tl_home *home, tl_freshness **freshness, tl_error *error)
{
    (void)home, (void)freshness, (void)error;
    return 0;
}

FUZZ_REPLACE(tl_freshness_await);
tl_freshness_state instead_of_tl_freshness_await(tl_freshness *self)
{
    (void)self;
    return (tl_freshness_state){1, true};
}

static void prepare(const char *folder)
{
    tl_server_options options = {.sql_time_limit = 100 * TL_MILLISECOND,
                                 .program = "/bin/true",
                                 .read_declared_paths = tl_created_run_read_paths,
                                 .aim_tap = tl_tap_aim};
    tl_store *store = fuzz_make_home(folder, 3, &options.home);
    tl_store_run(store, "UPDATE runs SET status = 2, end_time = NULL WHERE id = 3");
    fuzz_expect(tl_store_check(store, NULL) == 0);
    tl_store_close(store);
    fuzz_expect(tl_web_shared_open(&shared, &options, NULL) == 0);
    signal(SIGPIPE, SIG_IGN);
}

static const char *take_word(tl_api_call *call, tl_span *input, const char *separator)
{
    tl_span word = fuzz_take_until(input, separator);
    return tl_arena_copy(&call->params.arena, word.data, word.size);
}

static void check_headers(tl_api_call *call, tl_span line)
{
    const char *host = take_word(call, &line, " "), *origin = take_word(call, &line, " ");
    if (tl_access_check_site(host, *origin ? origin : NULL, &(tl_error){0}) == 0)
        fuzz_expect(!strpbrk(host, "/@-") && strchr("1lL[", *host));
    fuzz_expect(!tl_access_bears(take_word(call, &line, "\n"), shared.access.token.text));
}

static void check_answer(tl_api_call *call)
{
    static const int refusals[] = {EINVAL, EDOM,  ERANGE, EPERM,       ENOENT,
                                   ENOSYS, E2BIG, ETIME,  ECONNREFUSED};
    if (call->params.result < 0) {
        size_t i = 0;
        while (i < TL_COUNT(refusals) && refusals[i] != -call->params.result)
            i++;
        fuzz_expect(i < TL_COUNT(refusals) && *call->params.error.text);
    } else if (call->download) {
        char bytes[4096];
        for (int i = 0; i < 16 && tl_download_read(call->download, bytes, sizeof bytes) > 0;)
            i++;
    } else {
        json_t *answer = json_loadb(call->out.data, call->out.size,
                                    JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, NULL);
        fuzz_expect(json_is_object(answer));
        json_decref(answer);
    }
}

static void take(tl_span input)
{
    tl_api_call *call = calloc(1, sizeof *call);
    fuzz_expect(call);
    call->shared = &shared;
    call->socket = -1;
    call->may_change = true;
    tl_span line = fuzz_take_until(&input, "\n");
    const char *method = take_word(call, &line, " "), *address = take_word(call, &line, "?");
    while (line.size) {
        tl_span value = fuzz_take_until(&line, "&"), name = fuzz_take_until(&value, "=");
        tl_api_call_add_parameter(call, name, value);
    }
    check_headers(call, fuzz_take_until(&input, "\n"));
    tl_buffer_add(&call->body, input.data, input.size);
    if (call->params.result == 0)
        tl_api_answer(call, method, address);
    check_answer(call);
    tl_api_call_free(call);
}

const fuzz_target fuzz_chosen = {"http", prepare, take};
