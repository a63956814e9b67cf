#include "agent/wrap/exec/files/files.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/wrap/exec/files/reading.h"
#include "proto/base/clock.h"

/* After the job is told to end, the reader is asked to stop, and then killed. */
#define STOP_AFTER (200 * TL_MILLISECOND)
#define KILL_AFTER TL_SECOND

enum { POLL_MILLISECONDS = 50 };

/* ---- The reader ---- */

static void tell(const tl_job_files *self, bool answer)
{
    send(self->line, &answer, 1, MSG_NOSIGNAL);
}

static void read_set(const tl_job_files *self, tl_file_reading *reading, tl_snapshot files)
{
    for (size_t i = 0; i < files.count; i++)
        tl_file_reading_add(reading, &files.files[i]);
    tell(self, reading->has_path);
}

static void read_inputs(tl_job_files *self)
{
    tl_snapshot_cost cost = {0};
    tl_file_reading *readings = tl_arena_array(&self->arena, self->input_count, sizeof *readings);
    if (!readings)
        return;
    for (size_t i = 0; i < self->input_count; i++) {
        tl_file_set *set = &self->inputs[i];
        readings[i] =
            (tl_file_reading){self->task, "reads", {set->name, self->last_rows}, self->line};
        set->before = tl_snapshot_list(set->glob, &self->arena);
        tl_snapshot_keep(&set->before, &cost, &self->arena);
        if (set->before.count)
            tl_file_reading_begin(&readings[i], set->before.files);
    }
    /* Not before now, since a name such as /dev/stdin means one of them. */
    tl_job_let_go_of_inherited();
    tl_job_let_go_of(STDOUT_FILENO);
    tl_job_let_go_of(STDERR_FILENO);
    tell(self, true); /* the job may start */
    for (size_t i = 0; i < self->input_count; i++)
        read_set(self, &readings[i], self->inputs[i].before);
}

static void read_outputs(tl_job_files *self)
{
    for (tl_file_set *set = self->outputs; set < self->outputs + self->output_count; set++) {
        tl_file_reading reading = {self->task,
                                   "writes",
                                   {set->name, self->last_rows, .inputs = self->feeders,
                                    .input_count = self->feeder_count},
                                   self->line};
        tl_snapshot written = tl_snapshot_list(set->glob, &self->arena);
        tl_seen_file none = {set->glob, ENOENT, .fd = -1};
        tl_snapshot_subtract(&written, &set->before);
        read_set(self, &reading, written.count ? written : (tl_snapshot){&none, 1});
    }
}

/* The reader keeps every signal blocked, as this process does. */
static void start_reader(tl_job_files *self, void (*work)(tl_job_files *))
{
    int ends[2] = {-1, -1};
    pid_t wrapper = getpid();
    self->reader = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0 ? -1 : fork();
    self->line = ends[self->reader == 0];
    close(ends[self->reader != 0]);
    if (self->reader != 0)
        return;
    prctl(PR_SET_NAME, TL_FILE_READER_NAME);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (!self->job->ended) /* the wrapper waits for the end of this pipe */
        close(self->job->error_pipe[1]);
    if (getppid() == wrapper)
        work(self);
    _exit(0);
}

/* ---- The wrapper ---- */

/* Waits for the reader's next answer. Returns false if there will be none. */
static bool hear(tl_job_files *self, int64_t *told_at, bool *answer)
{
    struct pollfd waits[] = {{self->line, POLLIN}, {self->job->signals, POLLIN}};
    while (self->reader > 0 && !waits[0].revents) {
        while (tl_job_take_signal(self->job))
            continue;
        if (self->job->told_to_end && !*told_at)
            *told_at = tl_clock();
        int64_t waited = *told_at ? tl_clock() - *told_at : 0;
        if (waited > KILL_AFTER)
            return false;
        if (waited > STOP_AFTER)
            shutdown(self->line, SHUT_WR);
        poll(waits, TL_COUNT(waits), *told_at ? POLL_MILLISECONDS : -1);
    }
    return read(self->line, answer, 1) == 1;
}

static void await_reader(tl_job_files *self, const tl_file_set *sets, size_t count)
{
    int64_t told_at = 0;
    size_t done = 0;
    for (bool has_path; done < count && hear(self, &told_at, &has_path); done++)
        if (has_path && sets == self->inputs && self->feeders)
            self->feeders[self->feeder_count++] = sets[done].name;
    for (; done < count; done++)
        tapline_warning(self->task, "%s: its files were not all read", sets[done].name);
    /* It may have been reaped already, among the job's orphans. */
    if (self->reader > 0 && waitpid(self->reader, NULL, WNOHANG) == 0 &&
        kill(self->reader, SIGKILL) == 0)
        waitpid(self->reader, NULL, 0);
    close(self->line);
}

void tl_job_files_begin(tl_job_files *self, tapline_task *task, tl_job *job)
{
    self->task = task;
    self->job = job;
    for (size_t i = 0; i < self->output_count; i++)
        self->outputs[i].before = tl_snapshot_list(self->outputs[i].glob, &self->arena);
    if (!self->input_count)
        return;
    self->feeders = tl_arena_array(&self->arena, self->input_count, sizeof *self->feeders);
    start_reader(self, read_inputs);
    bool ready;
    (void)!read(self->line, &ready, 1);
}

void tl_job_files_end(tl_job_files *self)
{
    if (self->task && self->input_count)
        await_reader(self, self->inputs, self->input_count);
    if (self->task && self->output_count) {
        start_reader(self, read_outputs);
        await_reader(self, self->outputs, self->output_count);
    }
    tl_arena_free(&self->arena);
}
