/* findings.h - what the stored verdict on a run found unusual. */
#ifndef TL_ANSWERS_RUNS_FINDINGS_H
#define TL_ANSWERS_RUNS_FINDINGS_H

#include "collector/rows/table.h"

/* answers/verdict/finding.h says what each of them holds. */
enum {
    TL_FINDING_KIND,
    TL_FINDING_PATH,
    TL_FINDING_COLUMN,
    TL_FINDING_MESSAGE,
    TL_FINDING_TASK,
    TL_FINDING_NOW,
    TL_FINDING_USUAL,
    TL_FINDING_FIGURE,
    TL_FINDING_VALUE,
    TL_FINDING_LOW,
    TL_FINDING_HIGH,
    TL_FINDING_FIELDS
};
extern const tl_schema tl_finding_schema;

/* Adds a run's findings to a table, the earliest cause first. */
void tl_findings_read(tl_store *store, int64_t run, tl_table *table);

#endif
