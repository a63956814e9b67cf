/* Checking a package's tasks before any runs, and listing their paths. */
#include "agent/runtime/engine/task.h"

/* Turns a result that does not stop a check into 0. */
static int tolerate(const tl_context *self, int result)
{
    bool fatal = result == -ENOMEM || result == -ELOOP;
    return result == TL_NOT_YET || (self->lenient && !fatal) ? 0 : result;
}

static int check_task(tl_context *parent, const tl_scope *outer, const tl_task *task, bool unsure,
                      tl_error *error);

static int check_handlers(tl_context *self, tl_error *error)
{
    int result = 0;
    for (size_t i = 0; result == 0 && i < TL_HANDLER_COUNT; i++) {
        if (!self->task->handlers[i])
            continue;
        tl_scope event;
        if ((result = tl_context_open_event(self, NULL, NULL, self->arena, &event, error)) == 0)
            result = check_task(self, &event, self->task->handlers[i], true, error);
        tl_scope_close(&event);
    }
    return result;
}

static int check_variables(const tl_scope *scope, tl_error *error)
{
    int result = 0;
    for (size_t i = 0; result == 0 && i < scope->own_count; i++) {
        const tl_node *node = scope->slots[i]->declaration->expression;
        tl_scope names = *scope;
        names.values_unknown = true;
        tl_expr *expr = NULL;
        if (node)
            result = tl_scope_compile(&names, node, (tl_schema){0}, &expr, error);
        tl_expr_free(expr);
    }
    return result;
}

/* The kind checks its task even if a setting is not known yet, for the sake of what it will set. */
static int check_entered(tl_context *self, tl_error *error)
{
    bool disabled;
    int result = tl_context_is_disabled(self, &disabled, error);
    if (result == TL_NOT_YET || disabled)
        self->scope.files_unknown = self->scope.values_unknown = true;
    self->lenient |= disabled;
    if ((result = tolerate(self, result)) < 0 ||
        (result = tolerate(self, check_variables(&self->scope, error))) < 0 ||

        (result = check_handlers(self, error)) < 0 ||
        (result = tolerate(self, tl_context_resolve(self, error))) < 0)
        return result;
    return tolerate(self, self->task->kind->check(self, error));
}

/* A task that is `unsure` may never run, so the files and values that it needs may be missing. */
static int check_task(tl_context *parent, const tl_scope *outer, const tl_task *task, bool unsure,
                      tl_error *error)
{
    tl_context self;
    int result = tl_context_enter(&self, parent, outer, task, parent->arena, error);
    self.scope.files_unknown = parent->scope.files_unknown || unsure || task->check_late;
    self.scope.values_unknown = parent->scope.values_unknown || unsure || task->check_late;
    if (result == 0)
        result = check_entered(&self, error);
    self.changes_files |= task->components && self.scope.files_unknown;
    parent->paths = self.paths;
    parent->planned = self.planned;
    parent->changes_files |= self.changes_files;
    parent->scope.files_unknown |= self.changes_files;
    tl_scope_close(&self.scope);
    return result;
}

static int check_condition(const tl_context *self, const tl_node *condition, tl_error *error)
{
    tl_scope names = self->scope;
    names.values_unknown = true;
    bool holds;
    return condition ? tolerate(self, tl_scope_test(&names, condition, &holds, error)) : 0;
}

int tl_context_check_tasks(tl_context *self, tl_error *error)
{
    const tl_graph *graph = &self->task->precedence;
    bool *unsure = tl_arena_array(self->arena, graph->count, sizeof *unsure);
    int result = unsure ? 0 : tl_fail_memory(error);
    for (size_t i = 0; result == 0 && i < graph->count; i++) {
        size_t index = graph->order[i];
        const tl_task *task = &self->task->tasks[index];
        unsure[index] = task->condition;
        result = check_condition(self, task->condition, error);
        for (size_t j = 0; result == 0 && j < graph->link_count; j++) {
            const tl_edge *link = &graph->links[j];
            if (link->to != index)
                continue;
            unsure[index] |=
                unsure[link->from] || link->condition || link->outcome == TL_AFTER_FAILURE;
            result = check_condition(self, link->condition, error);
        }
        if (result == 0)
            result = check_task(self, &self->scope, task, unsure[index], error);
    }
    return result;
}

int tl_context_check_package(tl_context *self, const tl_scope *scope, tl_error *error)
{
    return check_task(self, scope, &scope->package->root, false, error);
}
