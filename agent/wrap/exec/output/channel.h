/* channel.h - records a job's stdout, its stderr or both.
 *
 * The job writes to a file itself, and the channel reads what was added. What goes into a pipe, a
 * socket or a terminal cannot be read back, so there the channel stands in between and relays it.
 *
 * Each has a thread, so that a reader who stalls holds up neither the other stream nor a signal. */
#ifndef TL_EXEC_OUTPUT_CHANNEL_H
#define TL_EXEC_OUTPUT_CHANNEL_H

#include <pthread.h>
#include <stdatomic.h>

#include "agent/wrap/exec/inbox.h"
#include "agent/wrap/exec/output/follow.h"
#include "agent/wrap/exec/output/table.h"

typedef enum {
    TL_CHANNEL_FILE,     /* `target` is a file, and the job gets it */
    TL_CHANNEL_PIPE,     /* the job gets a pipe, and each write is passed on whole */
    TL_CHANNEL_SINK,     /* the job gets a pipe, and `target` is /dev/null */
    TL_CHANNEL_TERMINAL, /* the job gets a terminal */
} tl_channel_kind;

/* Set the fields above the gap, and leave the rest zero. */
typedef struct {
    tl_channel_kind kind;
    int target; /* STDOUT_FILENO or STDERR_FILENO */
    int twin;   /* the other of the two if it goes to the same place, or else `target` again */
    tl_inbox *inbox;
    tl_lines lines;
    int last_rows; /* of a table on stdout */

    int job_end; /* what the job gets in place of `target` */
    int failure; /* the errno with which `target` refused a write, unless its reader just left */

    int source; /* -1 once either side has gone */
    pthread_mutex_t source_lock;
    int job_ended; /* an eventfd */
    bool threaded;
    pthread_t thread;
    atomic_bool delivering; /* whoever clears it has the channel */
    atomic_bool hurried;    /* the rest of a file is not to be read */
    int page[2];            /* a pipe that holds one page */
    tl_followed_file follower;
    tl_stdout_table table;
} tl_channel;

/* On failure the job should get `target` itself. */
int tl_channel_open(tl_channel *self);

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
