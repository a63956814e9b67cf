/* job.h - the wrapped command's process, and the signals that are meant for it.
 *
 * The job stays in this process's group, so the terminal, job control and `kill -- -GROUP` reach it
 * as they would unwrapped. A signal sent to this process alone must be forwarded, and the kernel
 * does not say which kind a signal was. So an idle witness stands in the group: what it got too,
 * the job has had. */
#ifndef TL_EXEC_JOB_H
#define TL_EXEC_JOB_H

#include <signal.h>
#include <stdbool.h>
#include <sys/resource.h>

#include "agent/lib/spool/process.h"
#include "proto/base/error.h"

#define TL_WITNESS_NAME "signal-witness"

typedef struct {
    int signals; /* readable when tl_job_take_signal has something to do */

    bool ended;
    int status; /* as a shell would show it */
    int signal;
    struct rusage usage;

    bool interrupted; /* SIGINT came, as from Ctrl-C */
    bool told_to_end; /* SIGINT, SIGTERM, SIGHUP or SIGQUIT came */

    bool is_shell; /* one that we put round a line, whose commands are what the user means */

    pid_t pid, witness;
    tl_process process;
    int witness_line;
    int error_pipe[2]; /* a pipe, on which the child says why it could not run the command */
    bool told_to_stop;
    int stopped_by;
    sigset_t callers_mask;
    struct sigaction callers_sigchld;
} tl_job;

/* From here on, signals wait for the job. */
void tl_job_open(tl_job *self);

/* Starts `command` with `streams[0]` as stdout and `streams[1]` as stderr, and lets go of all else
 * that it inherits. If it cannot be run, the job has ended with 126 or 127. `shown` is where the
 * job's part of this process's own arguments begins. */
int tl_job_start(tl_job *self, char *const *command, const int streams[2], const char *shown,
                 tl_error *error);

/* Deals with one signal, and returns its number; 0 if none waits. */
int tl_job_take_signal(tl_job *self);

/* If the job has been suspended, this process is too, until both are continued. */
void tl_job_follow_stop(tl_job *self);

/* Gives the caller's signal mask back, but for SIGPIPE. */
void tl_job_close(tl_job *self);

/* If the job died of a signal, so does this process: xargs, make and a shell's loop tell that from
 * an exit status. It returns in process 1 of a container, which cannot kill itself. */
void tl_job_share_fate(const tl_job *self);

/* Closes a standard stream, but keeps its number from being used again. */
void tl_job_let_go_of(int fd);

/* Closes all that the caller passed on but stdout and stderr. When the job closes a pipe or a lock
 * that it was given, no copy may keep that open. */
void tl_job_let_go_of_inherited(void);

/* How many processes of this one's control group the kernel has ever killed for want of memory, or
 * -1 if that cannot be read. /proc and /sys are looked for under `root`. */
int64_t tl_oom_kills(const char *root);

#endif
