/* names.h - short lists of the things in a home. Each function adds rows to a table of
 * tl_name_schema, which has a name and a text that goes with it. */
#ifndef TL_ANSWERS_HOME_NAMES_H
#define TL_ANSWERS_HOME_NAMES_H

#include "collector/rows/table.h"

extern const tl_schema tl_name_schema;

/* Packages whose names begin with `prefix`, and the runs whose ids do, each with its package. */
void tl_names_of_packages(tl_store *store, const char *prefix, int64_t limit, tl_table *table);
void tl_names_of_runs(tl_store *store, const char *prefix, int64_t limit, tl_table *table);

/* The forwarders that have not sent all of a run, or of one of its taps unless `tap` is 0. */
void tl_names_of_unsent(tl_store *store, int64_t run, int64_t tap, tl_table *table);

/* One of the store's settings with its value, or all of them if `name` is NULL. */
void tl_names_of_properties(tl_store *store, const char *name, tl_table *table);

#endif
