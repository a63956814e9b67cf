/* The input is a script. It is translated, and run on a small store with procedures that do
 * nothing. Whatever the translator accepts, it must write as SQL that SQLite understands. */
#include "collector/app/catalog/procedures.h"
#include "collector/tsql/program.h"
#include "proto/base/clock.h"
#include "tests/fuzz/fuzz.h"

enum { STEPS_MAX = 40, VALUE_BYTES_MAX = 100000, PROCEDURES_MAX = 32 };

static tl_home home;
static tl_sql *connection;
static tl_tsql_procedure procedures[PROCEDURES_MAX];
static tl_tsql *running;
static size_t steps, width;

static int do_nothing(tl_tsql_call *call, tl_error *error)
{
    (void)error;
    call->output = 1;
    return 0;
}

static int begin(tl_sql_sink *sink, const char *const *names, size_t count, tl_error *error)
{
    (void)sink, (void)error;
    for (width = 0; width < count; width++)
        fuzz_expect(names[width]);
    return 0;
}

static int add(tl_sql_sink *sink, const tl_sql_value *row, tl_error *error)
{
    (void)sink;
    tl_buffer copy = {0};
    for (size_t i = 0; i < width; i++)
        if (row[i].type == SQLITE_TEXT || row[i].type == SQLITE_BLOB)
            tl_buffer_add(&copy, row[i].bytes.data, row[i].bytes.size);
    int result = copy.failed ? tl_fail_memory(error) : 0;
    tl_buffer_free(&copy);
    return result;
}

static int end_result(tl_tsql_host *host, int result, tl_error *error)
{
    (void)host, (void)error;
    return result;
}

static void print(const char *text)
{
    fuzz_expect(text);
}

/* A script may loop for ever. */
static void count_step(tl_tsql_host *host)
{
    (void)host;
    if (++steps == STEPS_MAX)
        running->steps.count = 0;
}

static void reconnect(void)
{
    tl_sql_options options = {.time_limit = 100 * TL_MILLISECOND, .temporary_tables = true};
    tl_sql_close(connection);
    fuzz_expect(tl_sql_open(&home, &options, &connection, NULL) == 0);
    sqlite3_limit(tl_sql_connection(connection), SQLITE_LIMIT_LENGTH, VALUE_BYTES_MAX);
}

static void prepare(const char *folder)
{
    tl_store_close(fuzz_make_home(folder, 2, &home));
    for (size_t i = 0; tl_catalog_procedures[i].name; i++) {
        procedures[i] = tl_catalog_procedures[i];
        procedures[i].run = do_nothing;
    }
    reconnect();
}

static void run(tl_tsql *script)
{
    for (size_t i = 0; i < script->steps.count; i++) {
        tsql_step *step = &script->steps.items[i];
        step->reads_catalog = true; /* so that it is counted */
        if (step->action == TSQL_WAIT)
            step->action = TSQL_PRINT;
    }
    running = script;
    steps = 0;
    tl_error error;
    fuzz_expect(tl_tsql_run(script, &error) == 0 || strncmp(error.text, "line ", 5) == 0);
}

static void take(tl_span input)
{
    static char *const values[] = {"7"};
    tl_tsql_host host = {connection,
                         procedures,
                         values,
                         memchr(input.data, '?', input.size) ? 1 : 0,
                         &(tl_sql_sink){begin, add},
                         end_result,
                         print,
                         count_step};
    tl_tsql *script = NULL;
    tl_error error;
    if (tl_tsql_translate(&host, input, &script, &error) == 0) {
        run(script);
    } else {
        const char *cause = strchr(error.text, ':');
        if (cause && strstr(cause, ": SQLite cannot") == cause)
            fuzz_expect(!strstr(cause, "syntax error") && !strstr(cause, "unrecognized token") &&
                        !strstr(cause, "incomplete input") && !strstr(cause, "no such function"));
    }
    tl_tsql_free(script);
    if (memchr(input.data, '#', input.size))
        reconnect();
}

const fuzz_target fuzz_chosen = {"tsql", prepare, take};
