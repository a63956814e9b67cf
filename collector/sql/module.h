/* module.h - the virtual tables of tapped rows, for `tapline sql` and the loadable extension alike.
 *
 * They read through a connection of their own, a block at a time, so a query over them keeps no
 * transaction open on the store, however long it takes. */
#ifndef TL_SQL_MODULE_H
#define TL_SQL_MODULE_H

#include "collector/sql/tapped.h"

#define TL_SQL_MODULE "tapline"

/* The module's client data. It and its store must outlive the connection's tables. */
typedef struct {
    tl_store *store;
    int (*should_stop)(void *context); /* asked between blocks; may be NULL */
    void *context;
    const char *only_query; /* if it is known that no other will use the tables */
    tl_overrides overrides;
    struct tl_sql_table *tables;
} tl_sql_tables;

/* A table has the rows that its first argument names, or else those that its own name does. Any
 * further argument is a COLUMN=READING. */
extern const sqlite3_module tl_sql_module;

/* The first table that is connected, or the one after `previous`. NULL after the last. */
tl_tapped *tl_sql_tables_next(const tl_sql_tables *self, const tl_tapped *previous);

/* Fails if an override names a column that no connected table has. */
int tl_sql_tables_check(const tl_sql_tables *self, const tl_overrides *overrides, tl_error *error);

#endif
