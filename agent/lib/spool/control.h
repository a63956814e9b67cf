/* control.h - `runs/UUID/control`, the memory that a run's processes and the shipper share.
 *
 * All zeros is a valid state, so whoever comes first just creates the file. */
#ifndef TL_SPOOL_CONTROL_H
#define TL_SPOOL_CONTROL_H

#include <stdatomic.h>
#include <stdint.h>

#include "agent/lib/spool/mapping.h"
#include "proto/wire/home.h"

typedef enum { TL_RUN_UNOWNED, TL_RUN_CLAIMED, TL_RUN_BEGUN, TL_RUN_ENDED } tl_run_phase;

typedef struct {
    /* Changes when a tap comes or goes. This is the one load that each batch costs. */
    _Atomic uint32_t generation;

    /* The owner sets the rest of this group between CLAIMED and BEGUN. */
    _Atomic uint32_t phase;
    uint64_t owner_stream;
    int16_t logging; /* as in tapline_run_options, where 0 is the default */
    int16_t no_profiles;
    int32_t last_rows; /* as in tapline_run_options */
    char mask[3072];

    _Atomic uint32_t keep_last_rows; /* 1 if the job has asked, plus 2 for each failed task */
    _Atomic uint32_t stopping;       /* it has been told to, so no viewer may hold it */
    _Atomic int32_t open_tasks;      /* any left when every process has gone were killed */
    _Atomic int32_t loss_cause;      /* a negative errno, once anything has been dropped */
    _Atomic uint64_t lost_records;   /* rows aside, which their taps count */

    uint64_t reported; /* the shipper's mark */
} tl_control;

static inline void tl_control_note_failure(tl_control *self)
{
    atomic_fetch_add(&self->keep_last_rows, 2);
}

static inline uint32_t tl_control_failures(const tl_control *self)
{
    return atomic_load(&self->keep_last_rows) / 2;
}

tl_file_name tl_control_folder(const tl_home *home, const char *run);

bool tl_control_exists(const tl_home *home, const char *run);

/* The second creates nothing, and returns -ENOENT for a run that has not begun. */
int tl_control_create(tl_mapping *mapping, const tl_home *home, const char *run);
int tl_control_open(tl_mapping *mapping, const tl_home *home, const char *run);

/* Words for a `loss_cause`. */
const char *tl_loss_reason(int cause);

#endif
