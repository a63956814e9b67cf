/* process.h - identifies a process so that a reused pid or a reboot cannot be taken for it, and
 * finds its descendants so that all of a job can be ended. */
#ifndef TL_SPOOL_PROCESS_H
#define TL_SPOOL_PROCESS_H

#include <sys/types.h>

#include "proto/base/buffer.h"

typedef struct {
    uint64_t boot;          /* the start of the kernel's boot id */
    uint64_t pid_namespace; /* its inode number */
    uint64_t start_ticks;
    int64_t pid;
} tl_process;

typedef enum {
    TL_ALIVE,
    TL_DEAD,
    TL_OUT_OF_SIGHT, /* in another container, where its pid means nothing to us */
} tl_liveness;

tl_process tl_process_self(void);

/* Another process of the caller's own container. */
tl_process tl_process_of(int64_t pid);

/* `observer` is the caller's own tl_process_self(). */
tl_liveness tl_process_check(const tl_process *process, const tl_process *observer);

bool tl_process_is_of_another_boot(const tl_process *process, const tl_process *observer);

typedef struct {
    int64_t pid, parent;
    uint64_t start_ticks;
    char name[16];
    char state;         /* as `ps` shows it */
    bool busy;          /* it is running, or would be but for the processor or the disk */
    bool forked;        /* it still runs its parent's program, as a subshell does */
    uint64_t cpu_ticks; /* with those of the children that it has waited for */
    uint64_t faults, threads;
} tl_process_status;

/* False if there is no such process, or it cannot be seen. */
bool tl_process_read(int64_t pid, tl_process_status *status);

/* Reads as much of /proc/PID/NAME as fits. The text is empty if the file cannot be read. */
void tl_process_file(int64_t pid, const char *name, char *text, size_t size);

/* Adds its arguments, each with its NUL. Those past the first 64 KiB are left out. */
void tl_process_words(int64_t pid, tl_buffer *words);

enum { TL_THREADS_MAX = 64 };

/* Gives the ids of its first threads, and returns how many. */
size_t tl_process_threads(const tl_process_status *process, pid_t threads[TL_THREADS_MAX]);

/* Adds the pid_t of every process that can be seen. */
void tl_process_list(tl_buffer *pids);

/* 0 if that cannot be told. */
int64_t tl_process_parent(int64_t pid);

/* `tree` is a list of tl_process. This adds the living descendants of those in it, each after its
 * parent, and returns whether it found any. A collector that a job happened to start is left out.
 */
bool tl_process_tree_grow(tl_buffer *tree);

/* Sends a signal to a process and to all its descendants. If `root` itself cannot be signalled,
 * it returns a negative errno and signals none. */
int tl_process_tree_signal(const tl_process *root, int number);

#endif
