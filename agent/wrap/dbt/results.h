/* results.h - records the nodes in dbt's run_results.json as tasks. */
#ifndef TL_DBT_RESULTS_H
#define TL_DBT_RESULTS_H

#include "agent/include/tapline.h"
#include "proto/base/error.h"
#include "proto/base/span.h"

/* Returns how many nodes it recorded, which is none for a command that runs nothing. Text that is
 * no such file gives -EINVAL, and results that date from before the wall time `since` give -ESTALE.
 * If `written` is not 0, their times are moved so that they end then. */
int tl_dbt_record_results(tapline_task *parent, tl_span text, int64_t since, int64_t written,
                          tl_error *error);

#endif
