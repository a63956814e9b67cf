/* task.h - the structure behind a tapline_task, and how one is begun and ended. */
#ifndef TL_API_TASK_H
#define TL_API_TASK_H

#include <sys/queue.h>

#include "agent/lib/recorder/recorder.h"

struct tapline_task {
    tl_recorder *recorder;
    uint64_t key;
    const char *package_path;
    const char *guid;

    /* A task is ended only by the process that began it: not one that joined, nor a forked child.
     */
    bool joined;
    uint32_t begun_at_forks;

    bool exited;
    int exit_code;
    int signal;

    tapline_task *parent; /* NULL for the one that owns the recorder */
    LIST_ENTRY(tapline_task) siblings;
    LIST_HEAD(, tapline_task) children;
    LIST_HEAD(, tapline_path) paths;

    tl_arena arena;
    tl_arena environment;
};

/* Lets the whole run go on, for good, wherever a viewer holds it. It is safe in a signal handler,
 * and accepts NULL. */
void tl_task_end_holds(tapline_task *task);

/* Begin and end an inner task that was learnt of afterwards, at a past reading of tl_clock(). Its
 * own tasks and paths must be ended first. Both accept NULL. */
tapline_task *tl_task_begin_at(tapline_task *parent, const char *name,
                               const tapline_task_options *options, int64_t clock);
int tl_task_end_at(tapline_task *task, tapline_outcome outcome, int64_t clock);

/* The rest are called with the recorder's lock held. */

/* A handle that records nothing of itself. NULL for want of memory. */
tapline_task *tl_task_new(tl_recorder *recorder, uint64_t key, const char *package_path);

/* Makes the handle a new task inside the one that it stood for. */
int tl_task_descend(tapline_task *self, const char *name, const tapline_task_options *options,
                    bool is_handler);

/* Records the end of a task that has no children or paths left, and frees it. */
int tl_task_end(tapline_task *self, tapline_outcome outcome);

#endif
