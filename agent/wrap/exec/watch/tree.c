#include "agent/wrap/exec/watch/tree.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent/lib/api/hiding.h"
#include "agent/lib/api/task.h"
#include "agent/wrap/exec/command_line.h"
#include "proto/base/clock.h"
#include "proto/base/escape.h"
#include "proto/wire/wire.h"

/* A command is recorded once it has lasted this long. The time doubles after every COMMANDS_STEP
 * of them, so that a loop cannot fill the store and a long command is never left out. */
#define SHORTEST_COMMAND (500 * TL_MILLISECOND)
#define SHORTEST_HOLD    (250 * TL_MILLISECOND)
#define TICK             (TL_SECOND / sysconf(_SC_CLK_TCK))

enum {
    COMMANDS_STEP = 1000,
    PROCESSES_MAX = 128,
    NAME_SIZE = 200,
    IDLE_SHARE = 50, /* an idle process uses less than one part in this many of its time */
};

tl_watched *tl_tree_next(const tl_watched *top, const tl_watched *process)
{
    if (process->children)
        return process->children;
    while (process != top && !process->next)
        process = process->parent;
    return process == top ? NULL : process->next;
}

/* ---- Names ---- */

/* A script is named as it was typed, without the interpreter that the kernel put before it. */
static const char *name_by_words(const tl_tree *self, const tl_process_status *status,
                                 tl_span words, tl_arena *arena)
{
    char **list = tl_arena_array(arena, words.size + 1, sizeof *list);
    size_t count = 0;
    for (; list && words.size; words = tl_span_after(words, strlen(words.data) + 1))
        list[count++] = (char *)words.data;
    while (count && !*list[count - 1]) /* a server that sets its title pads it */
        list[--count] = NULL;
    if (count == 0)
        return status->name;
    if (count > 1 && strcmp(basename(list[0]), status->name) != 0 &&
        strncmp(basename(list[1]), status->name, sizeof status->name - 1) == 0)
        list++;
    /* An argument may be a masked value, and a mask cannot reach into it. */
    if (tl_recorder_has_masks(self->task->recorder))
        return status->name;
    if (!list[1] && strchr(*list, ' '))
        return tl_hide_in_text(self->task, *list, arena) ?: "";
    if (list[1] && strcmp(list[1], "--norc") == 0) /* the shell of `exec -c` */
        return status->forked ? "(part of bash)" : "bash";
    if (status->forked)
        return tl_arena_printf(arena, "(part of %s)", tl_name_of_command(list, arena)) ?: "";
    if (**list == '/')
        *list = basename(*list);
    return tl_hide_in_words(self->task, list, arena) ?: "";
}

static const char *name_of(const tl_tree *self, const tl_watched *process, tl_arena *arena)
{
    if (process->stage_text)
        return tl_hide_in_text(self->task, process->stage_text, arena) ?: "";
    return name_by_words(self, &process->status, tl_buffer_span(&process->words), arena);
}

/* Secrets are hidden before the text is cut, since half of one would not be recognised. The
 * middle goes, since a command often ends with its file or query. */
static const char *shorten(const tl_tree *self, const char *name, size_t most, tl_arena *arena)
{
    char *line = tl_hiding_text(self->task, name, arena), *out = line;
    for (const char *at = line; at && *at; at++)
        if (!strchr(" \t\r\n", *at))
            *out++ = *at;
        else if (out > line && out[-1] != ' ')
            *out++ = ' ';
    tl_span whole = {line ?: "", (size_t)(out - line)};
    if (whole.size <= most)
        return tl_arena_copy(arena, whole.data, whole.size) ?: "";
    tl_span head = tl_utf8_first(whole, most / 2);
    tl_span tail = tl_span_after(whole, tl_utf8_first(whole, whole.size - most / 2).size);
    return tl_arena_printf(arena, "%.*s…%.*s", (int)head.size, head.data, (int)tail.size, tail.data)
               ?: "";
}

const char *tl_tree_name(const tl_tree *self, pid_t pid, size_t most, tl_arena *arena)
{
    for (const tl_watched *each = self->root; each; each = tl_tree_next(self->root, each))
        if (each->status.pid == pid && !each->ended)
            return shorten(self, name_of(self, each, arena), most, arena);
    tl_process_status status = {0};
    tl_buffer words = {0};
    if (tl_process_read(pid, &status) && status.state != 'D')
        tl_process_words(pid, &words);
    const char *name = name_by_words(self, &status, tl_buffer_span(&words), arena);
    name = shorten(self, name, most, arena);
    tl_buffer_free(&words);
    return name;
}

/* ---- Tasks ---- */

/* It records a task of its own, and watches what is under it. */
static bool is_inner_exec(const tl_watched *process)
{
    tl_span words = tl_buffer_span(&process->words);
    return words.size && strcmp(process->status.name, "tapline") == 0 &&
           words.size > strlen(words.data) + 1 &&
           strcmp(words.data + strlen(words.data) + 1, "exec") == 0;
}

static void begin_if_due(tl_tree *self, tl_watched *process)
{
    int64_t shortest = SHORTEST_COMMAND << MIN(self->recorded / COMMANDS_STEP, 24);
    /* A subshell or a worker is part of its parent, unless it is a stage of a pipeline. */
    if (process->task || process->is_run || (process->status.forked && !process->piped) ||
        (process->ended ?: self->now) - process->began < shortest || is_inner_exec(process))
        return;
    const tl_watched *above = process->parent;
    while (above && !above->task)
        above = above->parent;
    tl_arena arena = {0};
    process->task = tl_task_begin_at(
        above ? above->task : self->task,
        shorten(self, name_of(self, process, &arena), NAME_SIZE, &arena),
        &(tapline_task_options){(tapline_task_kind)TAPLINE__TASK_BEGIN__KIND__COMMAND},
        process->began);
    self->recorded++;
    tl_arena_free(&arena);
}

static void add_figure(tapline_task *task, const char *name, double value, const char *unit)
{
    char text[48];
    snprintf(text, sizeof text, "%.2f %s", value, unit);
    tapline_detail(task, name, text);
}

static void end_task(const tl_tree *self, tl_watched *process)
{
    tapline_task *task = process->task;
    process->task = NULL;
    if (!task)
        return;
    add_figure(task, TL_CPU_DETAIL,
               (double)((process->status.cpu_ticks - process->earlier_ticks) * TICK) / TL_SECOND,
               "s");
    if (process->peak_kib)
        add_figure(task, TL_MEMORY_DETAIL, (double)process->peak_kib / 1024, "MiB");
    if (process->held_up >= SHORTEST_HOLD)
        add_figure(task, TL_HELD_UP_DETAIL, (double)process->held_up / TL_SECOND, "s");
    if (!process->is_stage)
        tl_task_end_at(task, TAPLINE_SUCCEEDED, process->ended ?: self->now);
}

static void note_end(const tl_tree *self, tl_watched *process)
{
    process->ended = process->ended ?: self->now;
    if (process->pidfd < 0)
        return;
    epoll_ctl(self->exits, EPOLL_CTL_DEL, process->pidfd, NULL);
    close(process->pidfd);
    process->pidfd = -1;
}

static void remove_children(tl_tree *self, tl_watched *parent)
{
    for (tl_watched *each = parent->children, *next; each; each = next) {
        next = each->next;
        tl_tree_remove(self, each);
    }
}

void tl_tree_remove(tl_tree *self, tl_watched *process)
{
    begin_if_due(self, process);
    remove_children(self, process);
    tl_process_status now;
    if (!process->ended && tl_process_read(process->status.pid, &now) && now.state != 'Z')
        tapline_detail(process->task, "left running", "its time and figures stop here");
    end_task(self, process);
    note_end(self, process);
    tl_watched **link = process->parent ? &process->parent->children : &self->root;
    while (*link != process)
        link = &(*link)->next;
    *link = process->next;
    self->count--;
    tl_buffer_free(&process->words);
    free(process);
}

static void record_under(tl_tree *self, tl_watched *parent)
{
    begin_if_due(self, parent);
    for (tl_watched *each = parent->children, *next; each; each = next) {
        next = each->next;
        record_under(self, each);
        if (each->ended && !each->children && !each->is_stage)
            tl_tree_remove(self, each);
    }
}

void tl_tree_record(tl_tree *self)
{
    record_under(self, self->root);
}

/* ---- Looking ---- */

static tl_watched *add(tl_tree *self, tl_watched *parent, pid_t pid)
{
    tl_process_status status;
    if (self->count == PROCESSES_MAX && !self->was_full) {
        tapline_detail(self->task, "processes", "there were too many at once to watch them all");
        self->was_full = true;
    }
    if (self->count == PROCESSES_MAX || !tl_process_read(pid, &status) || status.state == 'Z')
        return NULL;
    if (parent && status.forked &&
        strcmp(status.name, "tapline") == 0) /* it is ours, not the job's */
        return NULL;
    tl_watched *process = calloc(1, sizeof *process);
    if (!process)
        return NULL;
    /* The kernel's time of its start is coarser than the clock. */
    int64_t began = MIN((int64_t)status.start_ticks * TICK + TICK / 2, self->now);
    *process = (tl_watched){parent,
                            .next = parent ? parent->children : NULL,
                            .status = status,
                            .pidfd = (int)syscall(SYS_pidfd_open, pid, 0),
                            .began = parent ? MAX(began, parent->began) : self->now,
                            .quiet_since = self->now,
                            .quiet_ticks = status.cpu_ticks};
    /* With no pidfd, its end is noticed at the next look. */
    epoll_ctl(self->exits, EPOLL_CTL_ADD, process->pidfd,
              &(struct epoll_event){EPOLLIN, {.ptr = process}});
    if (parent)
        parent->children = process;
    self->count++;
    return process;
}

static bool read_status(tl_watched *process, tl_process_status *status)
{
    return tl_process_read(process->status.pid, status) &&
           status->start_ticks == process->status.start_ticks;
}

/* A script that ends in `exec PROGRAM` was two commands. */
static void follow_exec(tl_tree *self, tl_watched *process, const tl_process_status *status)
{
    tl_buffer words = {0};
    tl_process_words(status->pid, &words);
    if (words.size == 0) /* it is on its way out */
        return tl_buffer_free(&words);
    bool was_a_command = process->task || process->is_run || process->status.forked;
    bool has_children = false;
    for (const tl_watched *each = process->children; each; each = each->next)
        has_children |= each->task || each->children;
    if (was_a_command && process->words.size && !process->is_stage && !has_children &&
        self->now - process->began >= SHORTEST_COMMAND &&
        !tl_span_equal(tl_buffer_span(&words), tl_buffer_span(&process->words))) {
        remove_children(self, process);
        end_task(self, process);
        process->earlier_ticks = process->status.cpu_ticks;
        process->held_up = 0;
        process->began = self->now;
        process->is_run = false;
    }
    tl_buffer_free(&process->words);
    process->words = words;
}

static int64_t number_after(const char *text, const char *label)
{
    const char *found = strstr(text, label);
    return found ? strtoll(found + strlen(label), NULL, 10) : 0;
}

static void note_progress(tl_tree *self, tl_watched *process)
{
    char text[256];
    tl_process_file(process->status.pid, "io", text, sizeof text);
    uint64_t bytes = (uint64_t)(number_after(text, "rchar:") + number_after(text, "wchar:"));
    tl_wait wait;
    tl_wait_read(&wait, &process->status);
    /* A process that wakes now and then, only to go on waiting, has made no progress. */
    int64_t idle_ticks = 1 + (self->now - process->quiet_since) / TICK / IDLE_SHARE;
    bool worked = (process->running && !wait.kind) || is_inner_exec(process) ||
                  (int64_t)(process->status.cpu_ticks - process->quiet_ticks) > idle_ticks;
    bool moved = bytes != process->bytes_moved;
    self->last_work = worked ? self->now : self->last_work;
    self->last_move = moved ? self->now : self->last_move;
    if (worked || moved || (wait.kind && !tl_wait_is_same(&wait, &process->wait))) {
        process->quiet_since = self->now;
        process->quiet_ticks = process->status.cpu_ticks;
    }
    process->bytes_moved = bytes;
    process->running = !wait.kind;
    if (wait.kind)
        process->wait = wait;
}

static void note_memory(tl_watched *process)
{
    char text[2048];
    tl_process_file(process->status.pid, "status", text, sizeof text);
    int64_t peak = number_after(text, "VmHWM:");
    for (tl_watched *each = process; each; each = each->parent)
        each->peak_kib = MAX(each->peak_kib, peak);
}

static void add_children(tl_tree *self, tl_watched *parent)
{
    pid_t threads[TL_THREADS_MAX];
    for (size_t i = 0, count = tl_process_threads(&parent->status, threads); i < count; i++) {
        char name[32], text[8 * PROCESSES_MAX], *at = text;
        snprintf(name, sizeof name, "task/%d/children", threads[i]);
        tl_process_file(parent->status.pid, name, text, sizeof text);
        for (pid_t pid; (pid = (pid_t)strtol(at, &at, 10)) && *at == ' ';) {
            const tl_watched *known = parent->children;
            while (known && (known->status.pid != pid || known->ended))
                known = known->next;
            if (!known)
                add(self, parent, pid);
        }
    }
}

static void look_at(tl_tree *self, tl_watched *process)
{
    tl_process_status status;
    if (!read_status(process, &status) || (status.state == 'Z' && status.threads <= 1))
        return note_end(self, process);
    /* What is in its memory cannot be read while it is stuck on a page of it. */
    bool is_young = self->now - process->began < SHORTEST_COMMAND;
    if (status.state != 'D' &&
        (is_young || !process->words.size || strcmp(status.name, process->status.name) != 0))
        follow_exec(self, process, &status);
    bool has_changed = is_young || status.faults != process->status.faults || !process->peak_kib;
    process->status = status;
    if (has_changed) {
        note_memory(process);
        process->in = tl_pipe_of((pid_t)status.pid, STDIN_FILENO);
        process->out = tl_pipe_of((pid_t)status.pid, STDOUT_FILENO);
    }
    note_progress(self, process);
    if (!is_inner_exec(process))
        add_children(self, process);
}

void tl_tree_look(tl_tree *self)
{
    self->now = tl_clock();
    for (tl_watched *each = self->root; each; each = tl_tree_next(self->root, each))
        if (!each->ended)
            look_at(self, each);
}

void tl_tree_take_exits(tl_tree *self)
{
    self->now = tl_clock();
    for (struct epoll_event event; epoll_wait(self->exits, &event, 1, 0) == 1;) {
        tl_watched *process = event.data.ptr;
        tl_process_status last; /* it is there until its parent has taken its status */
        if (read_status(process, &last))
            process->status.cpu_ticks = last.cpu_ticks;
        note_end(self, process);
    }
}

void tl_tree_open(tl_tree *self, tapline_task *task, pid_t root)
{
    *self = (tl_tree){task, .exits = epoll_create1(EPOLL_CLOEXEC), .now = tl_clock()};
    self->root = add(self, NULL, root);
    if (self->root)
        self->root->is_run = true;
}

void tl_tree_close(tl_tree *self)
{
    tl_tree_take_exits(self);
    if (self->root)
        tl_tree_remove(self, self->root);
    close(self->exits);
}
