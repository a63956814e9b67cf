/* store.h - a connection to the store, and a short way to run statements on it.
 *
 * The first failure sticks: later statements do nothing and give no rows, until tl_store_check
 * reports it. So a caller can run several and check once. One thread uses a store at a time. */
#ifndef TL_STORE_H
#define TL_STORE_H

#include <sqlite3.h>

#include "proto/base/buffer.h"
#include "proto/base/id.h"
#include "proto/wire/home.h"

typedef struct tl_store tl_store;

/* Returns -ENOENT if nothing was ever recorded, and -ENOTSUP for a newer release's store. An older
 * release's is read as it is, with defaults for what it lacks. */
int tl_store_open_reader(const tl_home *home, tl_store **store, tl_error *error);

/* The same for a store or a copy of one under any name. `file` is an absolute path. */
int tl_store_open_file(const char *file, tl_store **store, tl_error *error);

/* For the collector alone. Creates the store if there is none, and migrates an old one. */
int tl_store_open_writer(const tl_home *home, tl_store **store, tl_error *error);

/* For writing to another database of the home, which must exist. Its schema is the caller's. */
int tl_store_open_other(const tl_home *home, const char *file, tl_store **store, tl_error *error);

/* Whether it had an older format when it was opened. Open it again once a collector has answered.
 */
bool tl_store_is_old(const tl_store *self);

void tl_store_close(tl_store *self);

/* Makes `catalog.executions` and the other views of views.sql known by those names. Nothing is
 * attached: `catalog` becomes a second name for `main`. */
void tl_store_show_catalog(tl_store *self);

const tl_home *tl_store_home(const tl_store *self);
sqlite3 *tl_store_connection(const tl_store *self);

/* Returns a number that changes whenever another connection commits. */
int64_t tl_store_version(tl_store *self);

/* Between these two, every statement sees the store as the first one saw it. They may nest. */
void tl_store_begin_snapshot(tl_store *self);
void tl_store_end_snapshot(tl_store *self);

/* These convert between a run's id and its UUID. They return 0 or false if there is no such run. */
int64_t tl_store_run_id(tl_store *self, const tl_uuid *uuid);
bool tl_store_run_uuid(tl_store *self, int64_t run, tl_uuid *uuid);

/* Whether the run was shipped from another host, and that host is in contact. */
bool tl_store_run_host_is_in_contact(tl_store *self, int64_t run);

/* Ends the explanation of damage to a home's store. */
#define TL_STORE_DAMAGE_ADVICE "; `tapline check` says how to mend it"

/* Reports and forgets the first failure since the last check. -EBUSY means that it may pass, and
 * -EBADMSG that the file is damaged. */
int tl_store_check(tl_store *self, tl_error *error);

/* Makes the transaction fail as if SQLite had run out of memory, for its caller has. */
void tl_store_fail_memory(tl_store *self);

/* The statuses of tapline.proto, for the text of a statement. They are not bound as values, because
 * SQLite must see the number to choose a partial index. All those after RUNNING are endings. */
#define TL_SQL_CREATED   "1"
#define TL_SQL_RUNNING   "2"
#define TL_SQL_CANCELED  "3"
#define TL_SQL_FAILED    "4"
#define TL_SQL_CRASHED   "6"
#define TL_SQL_SUCCEEDED "7"
#define TL_SQL_ENDED     "9" /* only of a command, whose outcome nothing saw */

/* The kind of a task that is a process which `exec` happened to see. */
#define TL_SQL_COMMAND "4"

/* A value for a statement's `?`. Text and blobs are not copied. */
typedef struct {
    int type;
    union {
        int64_t integer;
        double real;
        tl_span bytes;
    };
} tl_sql_value;

#define tl_sql_null()      ((tl_sql_value){.type = SQLITE_NULL})
#define tl_sql_int(value)  ((tl_sql_value){.type = SQLITE_INTEGER, .integer = (int64_t)(value)})
#define tl_sql_real(value) ((tl_sql_value){.type = SQLITE_FLOAT, .real = (value)})
#define tl_sql_span(value) ((tl_sql_value){.type = SQLITE_TEXT, .bytes = (value)})
#define tl_sql_blob(value) ((tl_sql_value){.type = SQLITE_BLOB, .bytes = (value)})

/* NULL for a NULL pointer. */
static inline tl_sql_value tl_sql_text(const char *text)
{
    return text ? tl_sql_span(tl_span_of(text)) : tl_sql_null();
}

/* NULL for what protobuf gives when a field is absent: "" and 0. */
static inline tl_sql_value tl_sql_text_or_null(const char *text)
{
    return tl_sql_text(text && *text ? text : NULL);
}

static inline tl_sql_value tl_sql_int_or_null(int64_t value)
{
    return value ? tl_sql_int(value) : tl_sql_null();
}

/* Each takes the store, the SQL and then its values. Statements are prepared once and kept.
 *
 *   tl_store_run      runs it to the end, and returns the number of rows changed
 *   tl_store_int      returns the first column of the first row; 0 if there is none
 *   tl_store_select   returns a statement for tl_store_step and sqlite3_column_*, or NULL after a
 *                     failure. Every one is handed to tl_store_finish. */
#define tl_store_run(self, sql, ...)    tl_store_run_with(self, sql, TL_SQL_VALUES(__VA_ARGS__))
#define tl_store_int(self, sql, ...)    tl_store_int_with(self, sql, TL_SQL_VALUES(__VA_ARGS__))
#define tl_store_select(self, sql, ...) tl_store_select_with(self, sql, TL_SQL_VALUES(__VA_ARGS__))

/* The same with an array of values, which ends with one whose type is 0. */
#define TL_SQL_VALUES(...) ((const tl_sql_value[]){__VA_ARGS__ __VA_OPT__(, ){0}})
int64_t tl_store_run_with(tl_store *self, const char *sql, const tl_sql_value *values);
int64_t tl_store_int_with(tl_store *self, const char *sql, const tl_sql_value *values);
sqlite3_stmt *tl_store_select_with(tl_store *self, const char *sql, const tl_sql_value *values);

/* Moves to the next row. False at the end, or after a failure. */
bool tl_store_step(tl_store *self, sqlite3_stmt *statement);
void tl_store_finish(tl_store *self, sqlite3_stmt *statement);

/* A column's bytes, valid until the next step. The text is NULL for NULL; the span is empty. */
const char *tl_sql_column_text(sqlite3_stmt *statement, int column);
tl_span tl_sql_column_span(sqlite3_stmt *statement, int column);

/* Its bytes last as long as `value` stays as it is. */
tl_sql_value tl_sql_value_of(sqlite3_value *value);

#endif
