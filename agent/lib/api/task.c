#include "agent/lib/api/task.h"

#include <stdlib.h>

#include "agent/lib/api/routing.h"

enum { PACKAGE_PATH_MAX = 16 << 10 }; /* it bounds how deep tasks nest */

static void free_task(tapline_task *self)
{
    tl_arena_free(&self->arena);
    tl_arena_free(&self->environment);
    free(self);
}

tapline_task *tl_task_new(tl_recorder *recorder, uint64_t key, const char *package_path)
{
    tapline_task *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    *self = (tapline_task){.recorder = recorder, .key = key, .begun_at_forks = recorder->forks};
    self->package_path = tl_arena_text(&self->arena, package_path);
    if (self->package_path)
        return self;
    free_task(self);
    return NULL;
}

int tl_task_descend(tapline_task *self, const char *name, const tapline_task_options *options,
                    bool is_handler)
{
    options = options ?: &(tapline_task_options){0};
    Tapline__TaskBegin begin = TAPLINE__TASK_BEGIN__INIT;
    begin.name = tl_secrets_hide_text(&self->recorder->secrets, name ?: "", &self->arena);
    begin.package_path =
        tl_arena_printf(&self->arena, is_handler ? TL_HANDLER_PATH_FORMAT : "%s\\%s",
                        self->package_path, begin.name ?: "");
    int fault = !begin.name || !begin.package_path              ? -ENOMEM
                : strlen(begin.package_path) > PACKAGE_PATH_MAX ? -ENAMETOOLONG
                                                                : 0;
    if (fault < 0) {
        tl_recorder_note_loss(self->recorder, fault, 1);
        return fault;
    }
    begin.parent = self->key;
    begin.kind = (Tapline__TaskBegin__Kind)options->kind;
    begin.guid = tl_recorder_clean_name(self->recorder, options->guid, &self->arena);
    begin.pass = options->pass;

    self->key = tl_recorder_new_key(self->recorder);
    self->package_path = begin.package_path;
    self->guid = begin.guid;
    self->joined = false;
    atomic_fetch_add(&self->recorder->control->open_tasks, 1);
    (void)tl_recorder_write(self->recorder, TL_PRIORITY_STRUCTURE, self->key,
                            &TL_RECORD(TASK_BEGIN, task_begin, &begin));
    return 0;
}

tapline_task *tapline_task_begin(tapline_task *parent, const char *name,
                                 const tapline_task_options *options)
{
    TL_KEEP_ERRNO;
    return tl_task_begin(parent, name, options, false);
}

static tapline_task *begin_child(tapline_task *parent, const char *name,
                                 const tapline_task_options *options, bool is_handler)
{
    tapline_task *self = tl_task_new(parent->recorder, parent->key, parent->package_path);
    if (!self) {
        tl_recorder_note_loss(parent->recorder, -ENOMEM, 1);
        return NULL;
    }
    if (tl_task_descend(self, name, options, is_handler) < 0) {
        free_task(self);
        return NULL;
    }
    self->parent = parent;
    LIST_INSERT_HEAD(&parent->children, self, siblings);
    return self;
}

tapline_task *tl_task_begin(tapline_task *parent, const char *name,
                            const tapline_task_options *options, bool is_handler)
{
    if (!parent)
        return NULL;
    TL_HOLD_LOCK(parent->recorder);
    return begin_child(parent, name, options, is_handler);
}

tapline_task *tl_task_begin_at(tapline_task *parent, const char *name,
                               const tapline_task_options *options, int64_t clock)
{
    if (!parent)
        return NULL;
    TL_HOLD_LOCK(parent->recorder);
    parent->recorder->past_clock = clock;
    tapline_task *self = begin_child(parent, name, options, false);
    parent->recorder->past_clock = 0;
    return self;
}

int tl_task_end_at(tapline_task *task, tapline_outcome outcome, int64_t clock)
{
    if (!task)
        return 0;
    tl_recorder *recorder = task->recorder;
    TL_HOLD_LOCK(recorder);
    recorder->past_clock = clock;
    int result = tl_task_end(task, outcome);
    recorder->past_clock = 0;
    return result;
}

static int record_end(const tapline_task *self, tapline_outcome outcome)
{
    tl_recorder *recorder = self->recorder;
    if (self->joined || self->begun_at_forks != recorder->forks)
        return 0;
    if (outcome == TAPLINE_FAILED)
        tl_control_note_failure(recorder->control);

    Tapline__End end = TAPLINE__END__INIT;
    end.status = (Tapline__Status)outcome;
    end.exited_case = self->exited ? TAPLINE__END__EXITED_EXIT_CODE : TAPLINE__END__EXITED__NOT_SET;
    end.exit_code = self->exit_code;
    end.signal = self->signal;
    int result = tl_recorder_write(recorder, self->parent ? TL_PRIORITY_STRUCTURE : TL_PRIORITY_END,
                                   self->key, &TL_RECORD(END, end, &end));
    if (self->key == 0)
        atomic_store(&recorder->control->phase, TL_RUN_ENDED);
    atomic_fetch_sub(&recorder->control->open_tasks, 1);
    return result;
}

int tl_task_end(tapline_task *self, tapline_outcome outcome)
{
    int result = record_end(self, outcome);
    if (self->parent)
        LIST_REMOVE(self, siblings);
    free_task(self);
    return result;
}

void tapline_exit_status(tapline_task *task, int exit_code, int signal)
{
    if (!task)
        return;
    TL_HOLD_LOCK(task->recorder);
    task->exited = true;
    task->exit_code = exit_code;
    task->signal = signal;
}

void tapline_keep_last_rows(tapline_task *task)
{
    if (task)
        atomic_fetch_or(&task->recorder->control->keep_last_rows, 1);
}

void tl_task_end_holds(tapline_task *task)
{
    if (task)
        atomic_store(&task->recorder->control->stopping, 1);
}
