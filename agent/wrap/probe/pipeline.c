#include "agent/wrap/probe/pipeline.h"

#include <sys/stat.h>
#include <unistd.h>

#include "agent/lib/spool/process.h"
#include "agent/wrap/descriptors.h"
#include "agent/wrap/probe/probed.h"
#include "proto/base/clock.h"

#define LONGEST_WAIT   TL_SECOND
#define SHORTEST_PAUSE (TL_MILLISECOND / 10)

enum { PIPES_MAX = 256 };

typedef struct {
    tl_process_status status;
    uint64_t in, out; /* the pipes that are its stdin and stdout, or 0 */
    bool followed;
} process;

/* What one look at /proc shows. */
typedef struct {
    tl_buffer processes;
    uint64_t pipes[PIPES_MAX];
    size_t count;
} view;

/* Of the probe's session only, which keeps a look cheap on a busy machine. A named pipe does not
 * count, since a job may use it again for other rows. */
static void list_processes(tl_buffer *processes)
{
    pid_t self = getpid(), session = getsid(0);
    tl_buffer pids = {0};
    tl_process_list(&pids);
    for (size_t i = 0; i < pids.size / sizeof(pid_t); i++) {
        pid_t pid = ((const pid_t *)pids.data)[i];
        process found = {0};
        if (pid == self || getsid(pid) != session || !tl_process_read(pid, &found.status))
            continue;
        found.in = tl_pipe_of(pid, STDIN_FILENO);
        found.out = found.in ? tl_pipe_of(pid, STDOUT_FILENO) : 0;
        tl_buffer_add(processes, &found, sizeof found);
    }
    tl_buffer_free(&pids);
}

static bool has_pipe(const view *self, uint64_t pipe)
{
    for (size_t i = 0; i < self->count; i++)
        if (self->pipes[i] == pipe)
            return true;
    return false;
}

static void follow(view *self, uint64_t pipe);

/* Goes through the readers of a pipe, or only through those that are children of `parent`. A stage
 * may be a script with a pipeline of its own, which the rows pass before they leave the stage. */
static void follow_readers(view *self, uint64_t pipe, const process *parent)
{
    process *all = (process *)self->processes.data;
    for (size_t i = 0; i < self->processes.size / sizeof *all; i++) {
        process *each = &all[i];
        if (each->in != pipe || each->followed ||
            (parent && each->status.parent != parent->status.pid))
            continue;
        each->followed = true;
        follow_readers(self, pipe, each);
        follow(self, each->out);
    }
}

static void follow(view *self, uint64_t pipe)
{
    if (!pipe || self->count == PIPES_MAX || has_pipe(self, pipe))
        return;
    self->pipes[self->count++] = pipe;
    follow_readers(self, pipe, NULL);
}

static bool is_followed_pipe(const char *link, const void *self)
{
    return has_pipe(self, tl_link_inode(link, "pipe"));
}

static bool holds_reading_end(const view *self, int64_t pid)
{
    return tl_descriptor_find((pid_t)pid, 0, S_IRUSR, is_followed_pipe, self) >= 0;
}

/* Returns whether the pipeline is at rest. A busy process that holds one of its pipes may be a
 * shell that has yet to start the next stage, or a stage that has yet to take up its streams. */
static bool look(view *self)
{
    self->count = self->processes.size = 0;
    list_processes(&self->processes);
    follow(self, tl_pipe_of(getpid(), STDOUT_FILENO));
    const process *all = (const process *)self->processes.data;
    for (size_t i = 0; i < self->processes.size / sizeof *all; i++)
        if (all[i].status.busy && (all[i].followed || holds_reading_end(self, all[i].status.pid)))
            return false;
    return true;
}

/* A look is not atomic, and may miss a pipe that is being handed on. So two must agree. */
static void look_until_at_rest(view *self)
{
    size_t seen = SIZE_MAX;
    for (int64_t start = tl_clock(), waited = 0; waited < LONGEST_WAIT;
         waited = tl_clock() - start) {
        bool at_rest = look(self);
        if (at_rest && self->count == seen)
            return;
        seen = at_rest ? self->count : SIZE_MAX;
        if (!at_rest)
            tl_sleep(SHORTEST_PAUSE + waited / 4);
    }
}

void tl_pipeline_readers(tl_buffer *readers)
{
    view seen = {0};
    list_processes(&seen.processes);
    follow(&seen, tl_pipe_of(getpid(), STDOUT_FILENO));
    const process *all = (const process *)seen.processes.data;
    for (size_t i = 0; i < seen.processes.size / sizeof *all; i++) {
        if (!all[i].followed)
            continue;
        tl_process reader = tl_process_of(all[i].status.pid);
        tl_buffer_add(readers, &reader, sizeof reader);
    }
    tl_buffer_free(&seen.processes);
}

bool tl_pipeline_note(tapline_path *path)
{
    view seen = {0};
    if (tl_pipe_of(getpid(), STDOUT_FILENO) && !tl_stream_is_recorded(STDOUT_FILENO))
        look_until_at_rest(&seen);
    bool several = false;
    const process *all = (const process *)seen.processes.data;
    for (size_t i = 0; i < seen.processes.size / sizeof *all; i++)
        several |= all[i].followed && all[i].in != seen.pipes[0];
    tl_buffer_free(&seen.processes);

    /* A run may have processes on several machines, each of which numbers its own pipes. */
    uint64_t boot = tl_process_self().boot, in = tl_pipe_of(getpid(), STDIN_FILENO);
    for (size_t i = 0; i < seen.count; i++)
        seen.pipes[i] ^= boot;
    if (in || seen.count)
        tl_probing_pipes(path, in ? in ^ boot : 0, seen.pipes, seen.count);
    return several;
}
