/* wait.h - what a sleeping process waits for.
 *
 * /proc/PID/syscall has the call that it is in and the call's arguments, which lead to descriptors.
 * Where that file may not be read, /proc/PID/wchan still tells the kind of wait. */
#ifndef TL_WATCH_WAIT_H
#define TL_WATCH_WAIT_H

#include "agent/lib/spool/process.h"
#include "agent/wrap/descriptors.h"

/* A later kind says more about why a job has stalled. */
typedef enum {
    TL_WAIT_NONE, /* it is running */
    TL_WAIT_CHILD,
    TL_WAIT_UNKNOWN,
    TL_WAIT_SLEEP,
    TL_WAIT_SUSPENDED,
    TL_WAIT_DEVICE,
    TL_WAIT_TERMINAL,
    TL_WAIT_PIPE,
    TL_WAIT_SOCKET,
    TL_WAIT_LOCK,
} tl_wait_kind;

typedef struct {
    tl_wait_kind kind;
    tl_link link;
    bool writing;
} tl_wait_target;

enum { TL_WAIT_TARGETS_MAX = 8 };

/* An event loop waits for any of several targets. `kind` is then the latest of their kinds. */
typedef struct {
    tl_wait_kind kind;
    size_t count;
    tl_wait_target targets[TL_WAIT_TARGETS_MAX];
} tl_wait;

void tl_wait_read(tl_wait *self, const tl_process_status *process);

bool tl_wait_is_same(const tl_wait *self, const tl_wait *other);

bool tl_wait_is_for_pipe(const tl_wait *self, uint64_t pipe);

#endif
