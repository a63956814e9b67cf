/* Running a package's tasks: their constraints, their errors and their event handlers. */
#include "agent/lib/api/hiding.h"
#include "agent/lib/api/routing.h"
#include "agent/lib/secrets/secrets.h"
#include "agent/runtime/engine/connection_string.h"
#include "agent/runtime/engine/ssis_advice.h"
#include "agent/runtime/engine/task.h"
#include "proto/rows/quote.h"

bool tl_context_has_failed(const tl_context *self)
{
    return self->errors >= (self->task->max_errors ?: 1);
}

/* ---- Events ---- */

static tapline_outcome run_task(tl_context *parent, const tl_scope *outer, const tl_task *task);

/* The next task out that hears of an event. */
static tl_context *next_listener(const tl_context *self, tl_handler_kind kind)
{
    bool stops = kind == TL_ON_ERROR && self->task->keeps_errors;
    return stops || !self->parent->task ? NULL : self->parent;
}

static void run_handlers(tl_context *source, tl_handler_kind kind, const tapline_event *event)
{
    if (source->in_handler)
        return;
    for (tl_context *owner = source; owner; owner = next_listener(owner, kind)) {
        if (!owner->task->handlers[kind])
            continue;
        tl_arena arena = {0};
        tl_scope scope;
        owner->in_handler = true;
        if (tl_context_open_event(owner, source, event, &arena, &scope, NULL) == 0)
            run_task(owner, &scope, owner->task->handlers[kind]);
        owner->in_handler = false;
        tl_scope_close(&scope);
        tl_arena_free(&arena);
    }
}

void tl_context_announce(const tl_context *self, const tapline_event *event)
{
    /* What is shown is hidden too, since cron mails it and CI keeps it. */
    tl_arena arena = {0};
    tapline_event shown = *event;
    if (self->scope.package->is_ssis)
        shown.description = tl_ssis_advice(shown.description, &arena);
    shown.description = tl_hiding_text(self->recording, shown.description, &arena) ?: TL_HIDDEN;
    tapline_fire(self->recording, &shown);
    self->execution->show(self->task && !tl_context_is_root(self) ? self->task->element.name : NULL,
                          &shown);
    tl_arena_free(&arena);

    /* A handler waits for the task, whose variables and transactions it could disturb. */
    if (self->events && (event->type == TAPLINE_WARNING || event->type == TAPLINE_INFORMATION)) {
        tapline_event kept = {event->type, tl_arena_text(self->arena, event->description),
                              .code = event->code};
        tl_buffer_add(self->events, &kept, sizeof kept);
    }
}

static void handle_waiting_events(tl_context *self)
{
    const tapline_event *events = (const tapline_event *)self->events->data;
    for (size_t i = 0; i < self->events->size / sizeof *events; i++)
        run_handlers(self, events[i].type == TAPLINE_WARNING ? TL_ON_WARNING : TL_ON_INFORMATION,
                     &events[i]);
}

static void report_error(tl_context *self, const tl_error *error, bool heard)
{
    tapline_event event = {TAPLINE_ERROR, error->text, .subcomponent = self->failed_component};
    tl_context_announce(self, &event);
    for (tl_context *each = self; each; each = next_listener(each, TL_ON_ERROR))
        each->errors++;
    if (heard)
        run_handlers(self, TL_ON_ERROR, &event);
}

/* ---- One task ---- */

static tapline_outcome outcome_of(const tl_context *self, int result)
{
    /* A signal also makes a system call fail, and that is no error of the package's. */
    if (result < 0 && atomic_load(self->execution->canceled))
        return TAPLINE_CANCELED;
    return result < 0 || tl_context_has_failed(self) ? TAPLINE_FAILED : TAPLINE_SUCCEEDED;
}

static tapline_outcome perform(tl_context *self)
{
    static const tapline_event plain;
    tl_buffer events = {0};
    tl_error error;
    self->events = &events;
    if (tl_context_is_root(self)) {
        tl_connections_hide(self);
        tl_scope_record(self->scope.outer, self->recording);
    }
    tl_scope_record(&self->scope, self->recording);
    run_handlers(self, TL_ON_PRE_EXECUTE, &plain);
    int result = 0;
    if (!tl_context_has_failed(self) && (result = tl_context_resolve(self, &error)) == 0)
        result = self->task->kind->run(self, &error);
    handle_waiting_events(self);
    tl_buffer_free(&events);
    self->events = NULL;
    if (outcome_of(self, result) == TAPLINE_CANCELED)
        return TAPLINE_CANCELED;

    if (result < 0)
        report_error(self, &error, true);
    if (outcome_of(self, result) == TAPLINE_FAILED &&
        self->task->kind->recorded_as != TAPLINE_CONTAINER)
        run_handlers(self, TL_ON_TASK_FAILED, &plain);
    run_handlers(self, TL_ON_POST_EXECUTE, &plain);
    return outcome_of(self, result);
}

static tapline_outcome run_task(tl_context *parent, const tl_scope *outer, const tl_task *task)
{
    tl_arena arena = {0};
    tl_context self;
    tl_error error;
    bool disabled = false, recorded = task != &outer->package->root;
    int result = tl_context_enter(&self, parent, outer, task, &arena, &error);
    if (result == 0)
        result = tl_context_is_disabled(&self, &disabled, &error);

    tapline_outcome outcome =
        atomic_load(parent->execution->canceled) ? TAPLINE_CANCELED : TAPLINE_SUCCEEDED;
    if (outcome == TAPLINE_SUCCEEDED && !disabled) {
        tapline_task_options options = {task->kind->recorded_as, task->guid, parent->passes};
        if (recorded)
            self.recording =
                tl_task_begin(parent->recording, task->element.name, &options, task->is_handler);
        if (result < 0)
            report_error(&self, &error, false);
        tl_quote_set_censor(tl_hiding_censor, self.recording);
        outcome = result < 0 ? TAPLINE_FAILED : perform(&self);
        tl_quote_set_censor(parent->task ? tl_hiding_censor : NULL, parent->recording);
        if (recorded)
            tapline_end(self.recording, outcome);
    }
    tl_scope_close(&self.scope);
    tl_arena_free(&arena);
    return outcome;
}

int tl_context_run_package(tl_context *self, const tl_scope *scope, tl_error *error)
{
    tapline_outcome outcome = run_task(self, scope, &scope->package->root);
    if (outcome == TAPLINE_FAILED && !self->errors)
        self->errors = 1;
    return outcome == TAPLINE_CANCELED ? tl_fail(error, -ECANCELED, "canceled") : 0;
}

/* ---- The tasks of a container ---- */

/* All zeros is one that has not run. */
typedef struct {
    tapline_outcome outcome;
    bool recovers; /* it runs even though its container has failed */
} task_state;

static int test_link(const tl_context *self, const tl_edge *link, tapline_outcome outcome,
                     bool *holds, tl_error *error)
{
    *holds = outcome && (link->outcome == TL_AFTER_COMPLETION ||
                         (link->outcome == TL_AFTER_SUCCESS) == (outcome == TAPLINE_SUCCEEDED));
    if (!outcome || !link->condition || *holds == link->either)
        return 0;
    return tl_scope_test(&self->scope, link->condition, holds, error);
}

static int decide(const tl_context *self, size_t index, task_state *states, bool *runs,
                  tl_error *error)
{
    const tl_graph *graph = &self->task->precedence;
    const tl_task *task = &self->task->tasks[index];
    size_t links = 0, held = 0;
    for (const tl_edge *link = graph->links; link < graph->links + graph->link_count; link++) {
        if (link->to != index)
            continue;
        bool holds;
        int result = test_link(self, link, states[link->from].outcome, &holds, error);
        if (result < 0)
            return result;
        links++;
        held += holds;
        states[index].recovers |=
            holds && (link->outcome != TL_AFTER_SUCCESS || states[link->from].recovers);
    }
    *runs =
        (held == links || (held && task->after_any)) &&
        (states[index].recovers || self->scope.package->keep_going || !tl_context_has_failed(self));
    return *runs && task->condition ? tl_scope_test(&self->scope, task->condition, runs, error) : 0;
}

int tl_context_run_tasks(tl_context *self, tl_error *error)
{
    const tl_graph *graph = &self->task->precedence;
    tl_arena arena = {0};
    task_state *states = tl_arena_array(&arena, graph->count, sizeof *states);
    int result = states ? tl_context_check_canceled(self, error) : tl_fail_memory(error);
    for (size_t i = 0; result == 0 && i < graph->count; i++) {
        size_t index = graph->order[i];
        bool runs = false;
        if ((result = decide(self, index, states, &runs, error)) == 0 && runs)
            states[index].outcome = run_task(self, &self->scope, &self->task->tasks[index]);
        if (states[index].outcome == TAPLINE_CANCELED)
            result = tl_fail(error, -ECANCELED, "canceled");
    }
    tl_arena_free(&arena);
    return result;
}
