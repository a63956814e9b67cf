#include "collector/tsql/functions/functions.h"

#include "proto/value/digits.h"

enum { ARGUMENTS_MAX = 21 };

typedef struct {
    const char *name;
    tsql_routine *run;
    bool takes_null;
} function;

static const function functions[] = {
    {"tsql_convert", tsql_run_convert},     {"tsql_dateadd", tsql_run_dateadd},
    {"tsql_datediff", tsql_run_datediff},   {"tsql_datepart", tsql_run_datepart},
    {"tsql_format", tsql_run_format},       {"tsql_message", tsql_run_message, true},
    {"tsql_round", tsql_run_round},         {"tsql_divisor", tsql_run_divisor},
    {"tsql_top", tsql_run_top, true},       {"tsql_length", tsql_run_length},
    {"tsql_case", tsql_run_case},           {"tsql_reverse", tsql_run_reverse},
    {"tsql_substring", tsql_run_substring}, {"tsql_right", tsql_run_right},
    {"tsql_find", tsql_run_find},           {"tsql_replace", tsql_run_replace},
    {"tsql_like", tsql_run_like},           {"tsql_decimal", tsql_run_decimal},
};

static void give_result(sqlite3_context *context, const tsql_call *call)
{
    tl_span text = tl_buffer_span(&call->text);
    if (call->text.failed)
        sqlite3_result_error_nomem(context);
    else if (call->value.type == SQLITE_INTEGER)
        sqlite3_result_int64(context, call->value.integer);
    else if (call->value.type == SQLITE_FLOAT)
        sqlite3_result_double(context, call->value.real);
    else if (call->value.type != SQLITE_NULL)
        sqlite3_result_text64(context, text.data, text.size, SQLITE_TRANSIENT, SQLITE_UTF8);
}

static void dispatch(sqlite3_context *context, int count, sqlite3_value **values)
{
    const function *called = sqlite3_user_data(context);
    tl_sql_value arguments[ARGUMENTS_MAX];
    tl_error error;
    tsql_call call = {arguments, count < ARGUMENTS_MAX ? count : ARGUMENTS_MAX, .error = &error};
    int result = 0;
    for (int i = 0; i < call.count && result == 0; i++) {
        arguments[i] = tl_sql_value_of(values[i]);
        result = tsql_check_overflow(arguments[i], tsql_type_of(TSQL_FLOAT), &error);
        if (arguments[i].type == SQLITE_NULL && !called->takes_null)
            return;
    }
    if (result < 0 || called->run(&call) < 0)
        sqlite3_result_error(context, error.text, -1);
    else
        give_result(context, &call);
    tl_buffer_free(&call.text);
}

/* The aggregate round a subquery that stands for a value. SQLite would take the first row. */
static void only_step(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    sqlite3_value **kept = sqlite3_aggregate_context(context, sizeof *kept);
    if (kept && *kept)
        sqlite3_result_error(
            context, "error 512: a subquery that stands for a value gave more than one row", -1);
    else if (!kept || !(*kept = sqlite3_value_dup(values[0])))
        sqlite3_result_error_nomem(context);
}

static void only_end(sqlite3_context *context)
{
    sqlite3_value **kept = sqlite3_aggregate_context(context, 0);
    if (kept && *kept) {
        sqlite3_result_value(context, *kept);
        sqlite3_value_free(*kept);
    }
}

static int collate_text(void *unused, int left_size, const void *left, int right_size,
                        const void *right)
{
    (void)unused;
    return tsql_compare_text((tl_span){left, (size_t)left_size},
                             (tl_span){right, (size_t)right_size});
}

static int size_without_ending(const char *name, int size)
{
    static const char ending[] = ".dtsx";
    int stem = size - (int)strlen(ending);
    return stem > 0 && tl_span_is_word((tl_span){name + stem, strlen(ending)}, ending) ? stem
                                                                                       : size;
}

static int collate_package(void *unused, int left_size, const void *left, int right_size,
                           const void *right)
{
    return collate_text(unused, size_without_ending(left, left_size), left,
                        size_without_ending(right, right_size), right);
}

/* By the instant. Two that are spelled alike, with the same offset or none, need no parsing. */
static int collate_time(void *unused, int left_size, const void *left, int right_size,
                        const void *right)
{
    (void)unused;
    static const char utc[] = "+00:00";
    tl_span one = {left, (size_t)left_size}, other = {right, (size_t)right_size};
    size_t zone = one.size - strlen(utc);
    if (one.size == other.size && one.size > strlen(utc) &&
        memcmp(one.data + zone, other.data + zone, strlen(utc)) == 0)
        return memcmp(left, right, zone);
    tl_moment first = {0}, second = {0};
    tsql_time_read(one, &first);
    tsql_time_read(other, &second);
    tl_int128 difference = tl_moment_instant(&first) - tl_moment_instant(&second);
    return (difference > 0) - (difference < 0);
}

bool tsql_add_functions(sqlite3 *connection)
{
    int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC;
    int status =
        sqlite3_create_function(connection, "tsql_only", 1, flags, NULL, NULL, only_step, only_end);
    status |= sqlite3_create_collation(connection, "tsql_text", SQLITE_UTF8, NULL, collate_text);
    status |= sqlite3_create_collation(connection, "tsql_time", SQLITE_UTF8, NULL, collate_time);
    status |=
        sqlite3_create_collation(connection, "tsql_package", SQLITE_UTF8, NULL, collate_package);
    for (size_t i = 0; i < TL_COUNT(functions); i++)
        status |= sqlite3_create_function(connection, functions[i].name, -1, flags,
                                          (void *)&functions[i], dispatch, NULL, NULL);
    return status == SQLITE_OK;
}
