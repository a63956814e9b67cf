/* channel.h - carries a job's stdout, its stderr or both to where they were going, and records
 * them.
 *
 * Each has a thread, so that a reader who stalls holds up neither the other stream nor a signal. */
#ifndef TL_EXEC_CHANNEL_H
#define TL_EXEC_CHANNEL_H

#include <pthread.h>
#include <stdatomic.h>

#include "agent/wrap/exec/inbox.h"
#include "agent/wrap/exec/lines.h"

typedef struct {
    int target;  /* STDOUT_FILENO or STDERR_FILENO */
    int job_end; /* what the job gets in its place */
    bool is_terminal;
    int failure; /* the errno with which `target` refused a write, unless its reader just left */

    int source; /* -1 once either side has gone */
    pthread_mutex_t source_lock;
    int job_ended; /* an eventfd */
    bool threaded;
    pthread_t thread;
    atomic_bool delivering; /* whoever clears it has the channel */
    tl_inbox *inbox;
    tl_lines lines;
} tl_channel;

/* Makes a pipe, or a terminal if `target` is one. On failure the job should get `target` itself. */
int tl_channel_open(tl_channel *self, int target, const tl_lines *lines, tl_inbox *inbox);

/* For when the job has its end. */
void tl_channel_start(tl_channel *self);

/* Follows the size of a terminal. Returns whether it has changed. */
bool tl_channel_resize(tl_channel *self);

/* For when the job has ended: waits a moment for what it wrote to be passed on, and returns whether
 * it has been. `give_up` leaves the thread in its write, so `self` must last until the exit. */
bool tl_channel_drain(tl_channel *self, bool give_up);

/* If the job left children that hold its end, a small process stays to pass their output on. */
void tl_channel_close(tl_channel *self);

#endif
