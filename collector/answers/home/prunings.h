/* prunings.h - the steps of a plan to prune the store, as rows of a table. */
#ifndef TL_ANSWERS_HOME_PRUNINGS_H
#define TL_ANSWERS_HOME_PRUNINGS_H

#include "collector/rows/table.h"
#include "collector/store/retention.h"

enum {
    TL_PRUNING_RUN,
    TL_PRUNING_PACKAGE,
    TL_PRUNING_END,
    TL_PRUNING_WHAT, /* run, tap or last rows */
    TL_PRUNING_TAP,
    TL_PRUNING_BYTES, /* an estimate */
    TL_PRUNING_REASON,
    TL_PRUNING_DUMPS, /* how many files it wrote, which stay */
    TL_PRUNING_FIELDS
};
extern const tl_schema tl_pruning_schema;

/* Adds a row to a table of tl_pruning_schema. */
void tl_pruning_read(const tl_pruning *self, tl_store *store, tl_table *table);

#endif
