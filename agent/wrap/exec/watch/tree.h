/* tree.h - a job's processes as they were last seen, and the tasks that they become. */
#ifndef TL_WATCH_TREE_H
#define TL_WATCH_TREE_H

#include "agent/include/tapline.h"
#include "agent/wrap/exec/watch/wait.h"
#include "proto/base/arena.h"

/* Times are by tl_clock(). A process that has ended stays for as long as its children do. */
typedef struct tl_watched {
    struct tl_watched *parent, *children, *next; /* children are listed newest first */
    tl_process_status status;
    tl_buffer words; /* its arguments, each with its NUL; they may hold secrets */
    int pidfd;
    int64_t began, ended;
    uint64_t earlier_ticks; /* those of the programs that it ran before this one */
    int64_t peak_kib;       /* of the largest process among it and its descendants */
    tapline_task *task;
    bool is_run;   /* the job's first program, for which the run itself stands */
    bool is_stage; /* stages.h begins and ends its task */
    const char *stage_text;

    tl_wait wait; /* the latest, even if it is running now */
    bool running;
    int64_t quiet_since; /* when it last made progress, or began to wait for something else */
    uint64_t quiet_ticks, bytes_moved;

    uint64_t in, out; /* the pipes that are its stdin and stdout, or 0 */
    bool piped;       /* it has been seen in a pipeline */
    bool relays_wait; /* it waits for a stage which is only waiting for the one beyond */
    int64_t held_up;  /* for how long the rest of its pipeline has waited for it */
} tl_watched;

typedef struct {
    tapline_task *task;
    tl_watched *root;
    int exits; /* readable when a process has ended */
    size_t count, recorded;
    bool was_full;
    int64_t now;
    int64_t last_work, last_move; /* when any process last used the processor, and moved data */
} tl_tree;

void tl_tree_open(tl_tree *self, tapline_task *task, pid_t root);

/* Brings every process up to date, and finds the new ones. */
void tl_tree_look(tl_tree *self);

/* Begins the tasks of commands that have lasted long enough, and ends those that are over. */
void tl_tree_record(tl_tree *self);

/* Notes the time for those processes that have just ended. */
void tl_tree_take_exits(tl_tree *self);

/* Records the end of a process and its descendants, and frees them. */
void tl_tree_remove(tl_tree *self, tl_watched *process);

/* Goes through the processes, each before its children. Returns NULL after the last under `top`. */
tl_watched *tl_tree_next(const tl_watched *top, const tl_watched *process);

/* The command line of any process, without its secrets and in `most` bytes. */
const char *tl_tree_name(const tl_tree *self, pid_t pid, size_t most, tl_arena *arena);

void tl_tree_close(tl_tree *self);

#endif
