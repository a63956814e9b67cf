/* stop.h - stopping a run of this machine's, on the collector's order. */
#ifndef TL_SHIPPER_STOP_H
#define TL_SHIPPER_STOP_H

#include "agent/lib/spool/process.h"
#include "proto/tapline.pb-c.h"
#include "proto/wire/home.h"

#define TL_STOP_NOBODY 1

/* Sends SIGTERM to the process that began the run and to its descendants, if that very process is
 * still there. Returns TL_STOP_NOBODY if there is no telling which that is, or whether it lives.
 * For a run that never began, clears away the taps that were waiting for it. */
int tl_stop_run(const tl_home *home, const Tapline__StopRun *order, tl_error *error);

/* Finds the process that writes the run's `stream`. False unless it is alive in this container. */
bool tl_stop_find_owner(const tl_home *home, const char *run, uint64_t stream, tl_process *owner);

#endif
