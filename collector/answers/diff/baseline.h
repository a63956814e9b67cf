/* baseline.h - the good run that another is measured against, and how their parameters differ. */
#ifndef TL_ANSWERS_DIFF_BASELINE_H
#define TL_ANSWERS_DIFF_BASELINE_H

#include "collector/rows/table.h"

/* The last run before this one, of the same package, that succeeded and is not in trouble.
 * 0 if there is none. */
int64_t tl_baseline_of(tl_store *store, int64_t run);

/* Checks `other` as a run to compare with. If it is 0, sets it to the baseline. */
int tl_baseline_choose(tl_store *store, int64_t run, int64_t *other, tl_error *error);

enum {
    TL_PARAMETER_TASK,
    TL_PARAMETER_NAME,
    TL_PARAMETER_CHANGE,   /* added, removed or changed */
    TL_PARAMETER_BASELINE, /* both values are NULL where the parameter is absent or sensitive */
    TL_PARAMETER_VALUE,
    TL_PARAMETER_SENSITIVE,
    TL_PARAMETER_DIFFERENCE, /* as tl_contrast_explain gives it */
    TL_PARAMETER_FIELDS
};
extern const tl_schema tl_parameter_change_schema;

/* Adds the parameters that differ to a table, by task and name: `limit` at most. A sensitive value
 * is never stored, so a change in one cannot be seen. */
void tl_parameter_changes_read(tl_store *store, int64_t baseline, int64_t run, int64_t limit,
                               tl_table *table);

/* The same for the last values of the variables that the runs recorded. */
void tl_variable_changes_read(tl_store *store, int64_t baseline, int64_t run, int64_t limit,
                              tl_table *table);

#endif
