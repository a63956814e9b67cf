/* The input is a query, on a small store. If SQLite understands it, it must also understand what
 * the words that keep numerals numeric make of it. */
#include "collector/sql/connection.h"
#include "proto/base/clock.h"
#include "tests/fuzz/fuzz.h"

enum { VALUE_BYTES_MAX = 100000 };

static tl_sql *connection;

static void prepare(const char *folder)
{
    static tl_home home;
    tl_store_close(fuzz_make_home(folder, 2, &home));
    tl_sql_options options = {.time_limit = 100 * TL_MILLISECOND};
    fuzz_expect(tl_sql_open(&home, &options, &connection, NULL) == 0);
    sqlite3_limit(tl_sql_connection(connection), SQLITE_LIMIT_LENGTH, VALUE_BYTES_MAX);
    fuzz_expect(tl_sql_query(connection, "SELECT n FROM [load/Read] WHERE n > 9", NULL, NULL) == 0);
}

static void take(tl_span input)
{
    tl_buffer query = {0};
    tl_buffer_add(&query, input.data, input.size);
    tl_error error;
    if (tl_sql_query(connection, tl_buffer_text(&query), NULL, &error) < 0 &&
        strstr(error.text, "SQLite cannot take") == error.text)
        fuzz_expect(!strstr(error.text, "syntax error") &&
                    !strstr(error.text, "unrecognized token") &&
                    !strstr(error.text, "incomplete input") && !strstr(error.text, "no such"));
    tl_buffer_free(&query);
}

const fuzz_target fuzz_chosen = {"sql", prepare, take};
