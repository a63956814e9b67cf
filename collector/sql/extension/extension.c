/* The tables of tapped rows, for any program that can load an SQLite extension. */
#include <sqlite3ext.h>
#include <stdlib.h>

#include "collector/sql/module.h"
#include "collector/sql/order.h"
#include "collector/sql/profiles.h"
#include "collector/sql/sums.h"
#include "collector/sql/table_name.h"

SQLITE_EXTENSION_INIT1

/* SQLite makes this name from that of the file. */
int sqlite3_taplinesqlite_init(sqlite3 *connection, char **message,
                               const sqlite3_api_routines *routines);

enum { OLDEST_SQLITE = 3038000 }; /* for sqlite3_vtab_rhs_value */

/* Every name is a module of its own, and the last of them to go closes the store. */
typedef struct {
    tl_sql_tables tables;
    size_t modules;
} shared;

static void release(void *data)
{
    shared *self = data;
    if (--self->modules > 0)
        return;
    tl_store_close(self->tables.store);
    free(self);
}

static int add_module(shared *self, sqlite3 *connection, const char *name)
{
    self->modules++;
    return sqlite3_create_module_v2(connection, name, &tl_sql_module, self, release);
}

/* An extension never hears of a table that is missing. But a module is also a table of its own
 * name, which costs nothing until it is used. */
static int add_names(shared *self, sqlite3 *connection, tl_error *error)
{
    tl_store *store = self->tables.store;
    int status = add_module(self, connection, TL_SQL_MODULE);
    sqlite3_stmt *row = tl_store_select(store, TL_TAPPED_TABLES);
    while (status == SQLITE_OK && tl_store_step(store, row))
        status = add_module(self, connection, tl_sql_column_text(row, 0));
    tl_store_finish(store, row);
    if (status == SQLITE_OK)
        status = tl_sql_add_orders(connection);
    if (status == SQLITE_OK)
        status = tl_sql_add_sums(connection);
    if (status == SQLITE_OK)
        status = tl_sql_add_profiles(connection, store);
    return status == SQLITE_OK ? tl_store_check(store, error)
                               : tl_fail(error, -EIO, "%s", sqlite3_errstr(status));
}

/* The connection's own file if that is a store or a copy of one, and else the home's. */
static int open_store(sqlite3 *connection, tl_store **store, tl_error *error)
{
    const char *file = sqlite3_db_filename(connection, "main");
    if (file && *file &&
        sqlite3_table_column_metadata(connection, "main", "captures", "tap", NULL, NULL, NULL, NULL,
                                      NULL) == SQLITE_OK)
        return tl_store_open_file(file, store, error);
    tl_home home;
    int result = tl_home_find(&home, error);
    return result < 0 ? result : tl_store_open_reader(&home, store, error);
}

int sqlite3_taplinesqlite_init(sqlite3 *connection, char **message,
                               const sqlite3_api_routines *routines)
{
    SQLITE_EXTENSION_INIT2(routines);
    shared *self = calloc(1, sizeof *self);
    if (!self)
        return SQLITE_NOMEM;
    self->modules = 1;
    tl_error error;
    int result = sqlite3_libversion_number() < OLDEST_SQLITE
                     ? tl_fail(&error, -ENOTSUP, "Tapline's tables need SQLite 3.38 or later")
                     : open_store(connection, &self->tables.store, &error);
    if (result == 0)
        result = add_names(self, connection, &error);
    release(self);
    if (result < 0)
        *message = sqlite3_mprintf("%s", error.text);
    return result < 0 ? SQLITE_ERROR : SQLITE_OK;
}
