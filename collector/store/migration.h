/* migration.h - the store's formats, and the way from each to the next.
 *
 * migrations/N.sql takes the tables from format N - 1 to format N, and a new store is made by
 * running them all. views.sql and triggers.sql hold no data, so they are edited in place, and are
 * made afresh after the migrations.
 *
 * To add a column, a table or an index, add a statement to the newest migration. If a release has
 * that format already, begin the next one, even if only a view changes. A column needs a declared
 * type, and may have a CHECK. A table with the column `run INTEGER NOT NULL REFERENCES runs`, which
 * needs an index, is pruned with its run and travels in its bundle; transfer.c lists the
 * exceptions. Its rows may refer to those of any table that has a `key`.
 *
 * These functions return SQLite's result codes. */
#ifndef TL_STORE_MIGRATION_H
#define TL_STORE_MIGRATION_H

#include <sqlite3.h>

#include "proto/base/buffer.h"

enum { TL_STORE_FORMAT = 2, TL_STORE_APPLICATION_ID = 0x5441504c /* "TAPL" */ };

/* A query for the names of the tables whose rows belong to a run, in the order of their making. */
#define TL_TABLES_OF_RUNS                                                                          \
    "SELECT s.name FROM main.sqlite_schema s CROSS JOIN pragma_foreign_key_list(s.name, 'main') k" \
    " WHERE s.type = 'table' AND k.\"from\" = 'run' AND k.\"table\" = 'runs'"

/* Brings a store of this format, which is 0 for an empty file, up to date in one transaction. After
 * a failure the caller closes the connection, which leaves the store as it was. */
int tl_migrate(sqlite3 *writer, int format);

/* Lets today's queries read an older store that cannot be migrated. Temporary tables and views
 * stand in for what it lacks: a new table is empty, and a new column has its default. */
int tl_migration_emulate(sqlite3 *reader);

/* Adds `sql` without its INDEXED BY clauses, since what stands in for a table has no indexes. */
void tl_migration_drop_index_hints(const char *sql, tl_buffer *out);

#endif
