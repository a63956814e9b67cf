/* call.h - how the catalog's calls begin, and how they refuse. */
#ifndef TL_APP_CATALOG_CALL_H
#define TL_APP_CATALOG_CALL_H

#include "collector/answers/runs/state.h"
#include "collector/app/catalog/calls.h"
#include "collector/app/messages.h"
#include "collector/app/reader.h"
#include "proto/base/id.h"
#include "proto/wire/wire.h"

/* Gives the cause of a failure that has been explained, and passes any result through. */
static inline int tl_blame(tl_refusal *refusal, tl_cause cause, int result)
{
    refusal->cause = cause;
    return result;
}

#define tl_refuse_call(refusal, cause, ...)                                                        \
    tl_blame(refusal, cause, tl_fail(&(refusal)->error, -EINVAL, __VA_ARGS__))

typedef struct {
    tl_reader reading;
    int64_t id;
    tl_run_state state;
} tl_catalog_run;

/* Each opens a reading, which the caller closes whatever the result, and leaves the cause at
 * TL_CAUSE_OTHER if it succeeds. `missing` is the cause if there is no store or no such run, and
 * `late` if the run is not waiting to start. */
int tl_catalog_open(tl_reader *reading, tl_cause missing, tl_refusal *refusal);
int tl_catalog_open_run(tl_catalog_run *run, int64_t id, tl_cause missing, tl_refusal *refusal);
int tl_catalog_open_created(tl_catalog_run *run, int64_t id, tl_cause late, tl_refusal *refusal);

/* As the last, but it needs no collector, whose faults must not stop a job. */
int tl_catalog_open_to_start(tl_catalog_run *run, int64_t id, tl_refusal *refusal);

#endif
