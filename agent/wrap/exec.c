#include "agent/wrap/exec.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "agent/lib/api/hiding.h"
#include "agent/lib/api/task.h"
#include "agent/wrap/code/version.h"
#include "agent/wrap/dbt/watch.h"
#include "agent/wrap/exec/bash_env.h"
#include "agent/wrap/exec/command_line.h"
#include "proto/wire/wire.h"

enum { OUTPUT_LOST = 2 };

/* How long a job that was told to end waits for a reader who has stalled. */
#define READER_PATIENCE TL_SECOND

typedef struct {
    tl_job_output output;
    int streams[2]; /* the job's stdout and stderr */
    tl_inbox inbox;
    tl_stages stages;
    tl_code code;
    tl_dbt dbt;
    tl_watch watch;
    int bash_env;
} wiring;

/* ---- Before the command ---- */

static void set_variable(tl_exec *self, const char *name, const char *value)
{
    if (name && value)
        setenv(name, value, 1);
    else
        self->say("warning: out of memory");
}

static void warn_once(tl_exec *self)
{
    const char *problem = tapline_problem(self->task);
    if (problem && !self->warned && !getenv(TL_WARNED_VARIABLE))
        self->say("warning: %s", problem);
    self->warned |= problem != NULL;
}

/* Through the environment, so that they are hidden from the run's first record on. */
static void declare_secret_variables(tl_exec *self)
{
    for (size_t i = 0; i < self->secret_count; i++) {
        const char *name = self->secret_variables[i], *value = getenv(name);
        if (value)
            set_variable(self, tl_arena_printf(&self->arena, TL_SECRET_VARIABLE "%s", name), value);
        else /* It is not repeated, since `--secret $NAME` is an easy slip. */
            self->say("warning: --secret takes the name of a variable that is exported, and was "
                      "given something else");
    }
}

/* Every secret is found before anything that might repeat it is recorded. */
static void record_invocation(tl_exec *self)
{
    tapline_task *task = self->task;
    for (size_t i = 0; i < self->secret_count; i++)
        tapline_secret(task, self->secret_variables[i], NULL);
    for (size_t i = 0; i < self->parameter_count; i++) {
        tl_exec_parameter *each = &self->parameters[i];
        if (tl_secrets_cover_name(&task->recorder->secrets, each->name))
            tl_hiding_guess(task, each->value);
        (void)tl_hiding_text(task, each->value, &self->arena);
    }
    tapline_detail(task, "command",
                   self->line ? tl_hide_in_text(task, self->line, &self->arena)
                              : tl_hide_in_words(task, self->command, &self->arena));
    char *folder = getcwd(NULL, 0);
    tapline_detail(task, "folder", folder);
    free(folder);
    for (size_t i = 0; i < self->parameter_count; i++)
        tapline_parameter(task, self->parameters[i].name, self->parameters[i].value);
}

void tl_exec_begin(tl_exec *self)
{
    tl_job_open(&self->job);
    declare_secret_variables(self);
    char *as_command[] = {"bash", "-c", self->line, NULL};
    const char *name =
        self->name ?: tl_name_of_command(self->line ? as_command : self->command, &self->arena);
    self->task = tapline_run(name, &self->options);
    self->recording = self->task && !self->task->recorder->off;
    if (self->recording)
        record_invocation(self);
    warn_once(self);
}

static void have_bash_report(tl_exec *self, wiring *wires)
{
    const char *inbox = wires->inbox.path, *line = self->line;
    const char *errexit = tl_errexit_watch(&wires->inbox.errexit, line, self->command, inbox);
    const char *stages = line ? tl_stages_watch(&wires->stages, self->task, line, inbox) : NULL;
    wires->stages.has_err_trap = errexit;
    if (errexit || stages)
        wires->bash_env = tl_bash_env_set(errexit ?: "", stages ?: "");
}

static void wire_up(tl_exec *self, wiring *wires)
{
    wires->stages.watch = &wires->watch;
    if (tl_inbox_open(&wires->inbox, self->task, &wires->stages) == 0)
        have_bash_report(self, wires);
    wires->output = (tl_job_output){
        .task = self->task,
        .inbox = &wires->inbox,
        .wanted = self->output,
        /* What a pipeline prints is often the very rows whose columns are to be hidden. */
        .masked = !self->output_chosen && tl_recorder_has_masks(self->task->recorder),
        .separate = self->separate,
        .max_lines = self->max_lines,
        .last_rows = self->options.last_rows,
    };
    tl_job_output_open(&wires->output, wires->streams);
}

/* ---- While it runs ---- */

static void start(tl_exec *self, wiring *wires)
{
    for (const char *const *each = tapline_environment(self->task); *each; each++) {
        size_t size = strcspn(*each, "=");
        set_variable(self, tl_arena_copy(&self->arena, *each, size), *each + size + 1);
    }
    if (self->warned)
        set_variable(self, TL_WARNED_VARIABLE, "1");
    const char *outer_wrapper = tl_arena_text(&self->arena, getenv(TL_WRAPPER_VARIABLE));
    set_variable(self, TL_WRAPPER_VARIABLE, wires->inbox.address);

    /* Without --norc, a bash that takes itself to be under sshd skips BASH_ENV. */
    char *bash[] = {"bash", "--norc", "-c", "--", self->line, NULL};
    tl_error error;
    self->job.is_shell = self->line;
    if (tl_job_start(&self->job, self->line ? bash : self->command, wires->streams,
                     self->line ?: self->command[0], &error) < 0) {
        tapline_error(self->task, "%s", error.text);
        self->say("%s", error.text);
    }
    if (self->recording && !self->job.ended)
        tl_watch_start(&wires->watch, self->task, self->job.pid);
    /* The secrets that this process hears of are passed on outwards. */
    set_variable(self, TL_WRAPPER_VARIABLE, outer_wrapper ?: "");
    for (size_t i = 0; i < wires->output.count; i++)
        tl_channel_start(&wires->output.channels[i]);
}

/* The job heard of the new size before its terminal had it, so it is told again. */
static void follow_size(wiring *wires)
{
    bool changed = false;
    for (size_t i = 0; i < wires->output.count; i++)
        changed |= tl_channel_resize(&wires->output.channels[i]);
    if (changed)
        kill(0, SIGWINCH);
}

static void supervise(tl_job *job, tapline_task *task, wiring *wires)
{
    while (!job->ended) {
        pthread_mutex_lock(&wires->inbox.lock);
        int timeout = tl_watch_step(&wires->watch);
        pthread_mutex_unlock(&wires->inbox.lock);
        struct pollfd waits[] = {{job->signals, POLLIN},
                                 {wires->inbox.fd, POLLIN},
                                 {timeout < 0 ? -1 : wires->watch.tree.exits, POLLIN}};
        poll(waits, TL_COUNT(waits), timeout);
        for (int number; (number = tl_job_take_signal(job));)
            if (number == SIGWINCH || number == SIGCONT)
                follow_size(wires);
        if (job->told_to_end)
            tl_task_end_holds(task);
        tl_inbox_read(&wires->inbox);
        tl_job_follow_stop(job);
    }
    /* Its processes ended now, however long its output takes to drain. */
    pthread_mutex_lock(&wires->inbox.lock);
    tl_watch_take_exits(&wires->watch);
    pthread_mutex_unlock(&wires->inbox.lock);
}

/* ---- After it ---- */

static void drain(tl_job *job, tl_channel *channel)
{
    int64_t deadline = tl_clock() + READER_PATIENCE;
    job->told_to_end &= job->status != 0; /* one that went on to succeed is owed its output */
    while (!tl_channel_drain(channel, job->told_to_end && tl_clock() > deadline))
        while (tl_job_take_signal(job))
            continue;
}

static void unwire(tl_exec *self, wiring *wires)
{
    for (size_t i = 0; i < wires->output.count; i++)
        drain(&self->job, &wires->output.channels[i]);
    for (size_t i = 0; i < wires->output.count; i++) {
        tl_channel *each = &wires->output.channels[i];
        tl_channel_close(each);
        if (!each->failure)
            continue;
        /* Unwrapped, the job would have had this error, and perhaps it has had none. */
        tl_error error;
        tl_error_set_system(&error, -each->failure, "cannot write the job's %s",
                            tl_lines_name(&each->lines));
        tapline_error(self->task, "%s", error.text);
        self->say("%s", error.text);
        self->job.status = self->job.status ?: OUTPUT_LOST;
    }
    tl_inbox_read(&wires->inbox);
    tl_stages_close(&wires->stages);
    const tl_job *job = &self->job;
    tl_watch_close(&wires->watch, job->status);
    tl_errexit_close(&wires->inbox.errexit, self->task,
                     job->status && !job->signal && !job->told_to_end);
    close(wires->bash_env);
    tl_inbox_close(&wires->inbox);
}

static double in_seconds(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static void record_oom_kills(tl_exec *self, int64_t before)
{
    int64_t kills = before < 0 ? 0 : tl_oom_kills("") - before;
    if (kills > 0)
        tapline_detail(self->task, TL_OOM_DETAIL,
                       tl_arena_printf(&self->arena, "%lld", (long long)kills));
}

static void record_end(tl_exec *self)
{
    const tl_job *job = &self->job;
    double user = in_seconds(job->usage.ru_utime), system = in_seconds(job->usage.ru_stime);
    if (job->usage.ru_maxrss) {
        tapline_detail(self->task, TL_CPU_DETAIL,
                       tl_arena_printf(&self->arena, "%.3f s (%.3f user, %.3f system)",
                                       user + system, user, system));
        tapline_detail(self->task, TL_MEMORY_DETAIL,
                       tl_arena_printf(&self->arena, "%.1f MiB", job->usage.ru_maxrss / 1024.0));
    }
    warn_once(self);
    tapline_exit_status(self->task, job->status, job->signal);
    tapline_end(self->task, job->status == 0   ? TAPLINE_SUCCEEDED
                            : job->interrupted ? TAPLINE_CANCELED
                                               : TAPLINE_FAILED);
    self->task = NULL;
}

int tl_exec_finish(tl_exec *self)
{
    static wiring wires = {
        .streams = {STDOUT_FILENO, STDERR_FILENO}, .inbox.fd = -1, .bash_env = -1};
    char *as_command[] = {"bash", "-c", self->line, NULL};
    if (self->recording) {
        tl_code_begin(&wires.code, self->task, self->line ? as_command : self->command);
        tl_dbt_open(&wires.dbt, self->task, &wires.code.sources);
        /* The collector hears of a tap that nothing ever matches only from here. */
        tl_recorder_lock(self->task->recorder);
        tl_recorder_load_taps(self->task->recorder);
        tl_recorder_unlock(self->task->recorder);
        tl_job_files_begin(&self->files, self->task, &self->job);
        wire_up(self, &wires);
    }
    int64_t oom_kills = self->recording ? tl_oom_kills("") : -1;
    start(self, &wires);
    tl_dbt_start(&wires.dbt);
    supervise(&self->job, self->task, &wires);
    unwire(self, &wires);
    tl_dbt_close(&wires.dbt);
    tl_code_end(&wires.code);
    record_oom_kills(self, oom_kills);
    tl_job_files_end(&self->files);
    record_end(self);
    tl_job_close(&self->job);
    return self->job.status;
}

void tl_exec_close(tl_exec *self)
{
    tl_job_share_fate(&self->job);
    tl_arena_free(&self->arena);
}
