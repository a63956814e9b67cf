/* code.h - the version of a run's code, and how it differs from another run's. */
#ifndef TL_ANSWERS_DIFF_CODE_H
#define TL_ANSWERS_DIFF_CODE_H

#include "collector/rows/table.h"
#include "proto/wire/provenance.h"

/* An expression for the version of a run's code, which is NULL if none was recorded. */
#define TL_SQL_CODE_VERSION(run)                                                                   \
    "(SELECT value FROM task_values WHERE run = " run " AND kind = 2"                              \
    " AND task = (SELECT id FROM tasks WHERE run = " run " AND key = 0)"                           \
    " AND name = '" TL_CODE_VERSION "')"

/* Adds the files that differ, and then the git commit if that does, to a table of
 * tl_parameter_change_schema. Only what both runs recorded is compared. */
void tl_code_changes_read(tl_store *store, int64_t baseline, int64_t run, tl_table *changes);

/* Says it in a phrase, such as "load.sql was edited; git commit 1a2b3c4 → 5d6e7f8". Returns false
 * if no file differs, so that the phrase is only about the commit. */
bool tl_code_changes_describe(const tl_table *changes, tl_buffer *out);

#endif
