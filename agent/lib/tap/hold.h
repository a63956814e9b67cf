/* hold.h - pauses a job at a breakpoint, or after each batch, for a viewer.
 *
 * Where to stop is worked out with the batch in hand. The waiting comes afterwards, when the rows
 * are in the spool for the viewer to see, and with the recorder unlocked, so that the job's other
 * threads go on. It lasts only while the viewer renews its lease, and until the job is told to
 * stop. */
#ifndef TL_TAP_HOLD_H
#define TL_TAP_HOLD_H

#include "agent/lib/recorder/recorder.h"

typedef struct {
    uint64_t tap;
    uint64_t path;
    uint64_t position;
    bool at_breakpoint; /* or else at the end of a batch */
} tl_stop;

/* Unlocks the recorder, and waits at each tl_stop that its viewer wants. Empties `stops`. */
void tl_hold_at(tl_recorder *recorder, tl_buffer *stops);

#endif
