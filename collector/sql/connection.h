/* connection.h - a connection on which a user's SQL can read the store, and do nothing else.
 *
 * Read-only is no sandbox: such a connection can still attach any file, and write one with VACUUM
 * INTO. This one allows only what it lists. It has catalog.VIEW, and makes the tables tap_ID and
 * "PACKAGE/PATH" when a statement first names them. One thread uses it at a time. */
#ifndef TL_SQL_CONNECTION_H
#define TL_SQL_CONNECTION_H

#include "collector/rows/readings.h"

typedef struct tl_sql tl_sql;

typedef struct {
    int64_t time_limit;    /* for each statement, in nanoseconds; 0 for none */
    bool temporary_tables; /* statements may create, change and drop tables in `temp` */

    /* A statement that reads the catalog keeps the collector from reusing its log. It is stopped
     * once the log has grown by this many bytes; 0 for 1 GiB. */
    int64_t log_growth_limit;

    /* Both must outlive the connection. If it is for one query only, giving that spares it a look
     * at the columns that the query does not use. */
    tl_overrides overrides;
    const char *only_query;

    bool (*is_interrupted)(void *context); /* asked often while a statement runs; may be NULL */
    void *context;
} tl_sql_options;

/* Takes a statement's result. Any value may be of any of SQLite's types, and lasts for the call;
 * the names last until the last row. The store may be in a read transaction during `add`, so a sink
 * must not wait for long. */
typedef struct tl_sql_sink {
    int (*begin)(struct tl_sql_sink *self, const char *const *names, size_t width, tl_error *error);
    int (*add)(struct tl_sql_sink *self, const tl_sql_value *row, tl_error *error);

    /* During `add`, NULL or for each column the decimal places that its reals are shown with. */
    const int *places;
} tl_sql_sink;

enum { TL_SQL_QUERY_MAX = 16 << 20 };

/* Fails as tl_store_open_reader does. */
int tl_sql_open(const tl_home *home, const tl_sql_options *options, tl_sql **sql, tl_error *error);
void tl_sql_close(tl_sql *self);

/* For adding functions and collations. The guard holds for whatever is prepared on it. */
sqlite3 *tl_sql_connection(const tl_sql *self);

/* Compiles one statement, which the caller binds and finalizes. Returns -EPERM for what the guard
 * refuses, and -EINVAL for other mistakes. After the first line, the message shows the place. */
int tl_sql_prepare(tl_sql *self, const char *text, sqlite3_stmt **statement, tl_error *error);

/* Runs it to the end and resets it. The sink may be NULL, and is not begun for a statement that has
 * no columns. Returns -ETIMEDOUT past a limit of the options. */
int tl_sql_run(tl_sql *self, sqlite3_stmt *statement, tl_sql_sink *sink, tl_error *error);

/* Both of those, for a query as a user typed it. */
int tl_sql_query(tl_sql *self, const char *text, tl_sql_sink *sink, tl_error *error);

/* Adds a line for each thing to know about the tapped rows that were read, such as sampling. */
int tl_sql_notes(const tl_sql *self, tl_buffer *notes, tl_error *error);

/* Whether a statement holds a read transaction on the store. Tapped rows are read without one. */
bool tl_sql_is_reading_store(const tl_sql *self);

#endif
