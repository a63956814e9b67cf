/* findings.h - what the stored verdict on a run found unusual. */
#ifndef TL_ANSWERS_RUNS_FINDINGS_H
#define TL_ANSWERS_RUNS_FINDINGS_H

#include "collector/rows/table.h"
#include "proto/wire/path_match.h"

/* answers/verdict/finding.h says what each of them holds. */
enum {
    TL_UNUSUAL_KIND,
    TL_UNUSUAL_PATH,
    TL_UNUSUAL_COLUMN,
    TL_UNUSUAL_MESSAGE,
    TL_UNUSUAL_TASK,
    TL_UNUSUAL_NOW,
    TL_UNUSUAL_USUAL,
    TL_UNUSUAL_FIGURE,
    TL_UNUSUAL_VALUE,
    TL_UNUSUAL_LOW,
    TL_UNUSUAL_HIGH,
    TL_UNUSUAL_FIELDS
};
extern const tl_schema tl_finding_schema;

/* Of a finding that has a path. */
static inline tl_path_name tl_finding_path(const tl_value *finding)
{
    return (tl_path_name){.package_path = finding[TL_UNUSUAL_TASK].text.data,
                          .id_string = finding[TL_UNUSUAL_PATH].text.data};
}

/* Adds a run's findings to a table, the earliest cause first. */
void tl_findings_read(tl_store *store, int64_t run, tl_table *table);

#endif
