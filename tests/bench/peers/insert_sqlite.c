/* insert_sqlite MESSAGES DATABASE - the limit for storing messages in SQLite: no index, many rows
 * to a statement, and a synced commit now and then. The rows left over at the end are not timed. */
#include <sqlite3.h>

#include "tests/bench/programs/messages.h"

enum { STATEMENT_ROWS = 100, COMMIT_ROWS = 50000, COLUMNS = 4 };

static sqlite3 *database;
static sqlite3_stmt *insert;
static int pending;

static void check(int result)
{
    if (result != SQLITE_OK && result != SQLITE_DONE)
        errx(2, "%s", sqlite3_errmsg(database));
}

static void execute(const char *sql)
{
    check(sqlite3_exec(database, sql, NULL, NULL, NULL));
}

static void prepare(void)
{
    sqlite3_str *sql = sqlite3_str_new(database);
    sqlite3_str_appendall(sql, "INSERT INTO events VALUES (?, ?, ?, ?)");
    for (int row = 1; row < STATEMENT_ROWS; row++)
        sqlite3_str_appendall(sql, ", (?, ?, ?, ?)");
    check(sqlite3_prepare_v2(database, sqlite3_str_value(sql), -1, &insert, NULL));
    sqlite3_free(sqlite3_str_finish(sql));
}

static void publish(const char *text, int code)
{
    int first = pending * COLUMNS + 1;
    sqlite3_bind_int64(insert, first, (sqlite3_int64)(seconds_now() * 1e9));
    sqlite3_bind_text(insert, first + 1, MESSAGE_SOURCE, -1, SQLITE_STATIC);
    sqlite3_bind_int(insert, first + 2, code);
    sqlite3_bind_text(insert, first + 3, text, MESSAGE_SIZE, SQLITE_TRANSIENT);
    if (++pending < STATEMENT_ROWS)
        return;
    check(sqlite3_step(insert));
    sqlite3_reset(insert);
    pending = 0;
    if ((code + 1) % COMMIT_ROWS == 0)
        execute("COMMIT; BEGIN");
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    check(sqlite3_open(argv[2], &database));
    execute("PRAGMA page_size = 65536; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
            "CREATE TABLE events (time INTEGER, source TEXT, code INTEGER, message TEXT); BEGIN");
    prepare();
    time_messages(argv[1], publish);
    if (pending) /* along with some of the statement before, a second time */
        check(sqlite3_step(insert));
    sqlite3_finalize(insert);
    execute("COMMIT");
    return sqlite3_close(database);
}
