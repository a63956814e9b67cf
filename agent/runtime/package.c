#include "agent/runtime/package.h"

#include <stdio.h>
#include <stdlib.h>

#include "agent/runtime/task.h"
#include "agent/runtime/yaml_loader.h"
#include "proto/names.h"

enum { FILE_SIZE_MAX = 4 << 20 };

bool tl_package_names_file(const char *file)
{
    const char *ending = strrchr(file, '.');
    return ending && (tl_name_equal(ending, ".yaml") || tl_name_equal(ending, ".yml"));
}

int tl_package_read(const char *file, tl_buffer *text, tl_error *error)
{
    if (!tl_buffer_room(text, FILE_SIZE_MAX + 1))
        return tl_fail_memory(error);
    FILE *stream = fopen(file, "re");
    if (stream)
        text->size = fread(text->data, 1, FILE_SIZE_MAX + 1, stream);
    int result = !stream || ferror(stream) ? tl_fail_errno(error, "cannot read %s", file) : 0;
    if (stream)
        fclose(stream);
    if (text->size > FILE_SIZE_MAX)
        return tl_fail(error, -EFBIG, "%s is not a package: one has at most %d MiB", file,
                       FILE_SIZE_MAX >> 20);
    return result;
}

int tl_package_load(const char *file, tl_span text, tl_package **package, tl_error *error)
{
    tl_package *self = calloc(1, sizeof *self);
    if (!self)
        return tl_fail_memory(error);
    const char *name = basename(file), *dot = strrchr(name, '.');
    self->name = tl_arena_copy(&self->arena, name, dot ? (size_t)(dot - name) : strlen(name));
    self->folder = name == file ? "." : tl_arena_copy(&self->arena, file, name - file - 1);
    int result =
        self->name && self->folder ? tl_yaml_load(self, file, text, error) : tl_fail_memory(error);
    if (result < 0) {
        tl_package_free(self);
        return result;
    }
    *package = self;
    return 0;
}

void tl_package_free(tl_package *self)
{
    if (self)
        tl_arena_free(&self->arena);
    free(self);
}

const char *tl_package_name(const tl_package *self)
{
    return self->name;
}

const char *tl_package_description(const tl_package *self)
{
    return self->description;
}

tl_declarations tl_package_parameters(const tl_package *self)
{
    return self->parameters;
}

int tl_package_check_argument(const tl_package *self, const tl_argument *argument, tl_error *error)
{
    tl_arena arena = {0};
    tl_scope scope;
    int result = tl_scope_open(&scope, self, &(tl_arguments){argument, 1}, NULL, &arena, error);
    tl_arena_free(&arena);
    return result;
}

int tl_package_identify(const tl_package *self, tl_argument *argument, tl_error *error)
{
    int index = tl_scope_find_parameter(self, argument->name, error);
    if (index < 0)
        return index;
    argument->name = self->parameters.items[index].field.name;
    argument->sensitive |= self->parameters.items[index].sensitive;
    return 0;
}

static int check_required(const tl_package *self, const tl_scope *scope, tl_error *error)
{
    const tl_declaration *parameter = self->parameters.items;
    for (const tl_slot *slot = scope->slots; slot < scope->slots + scope->count; slot++) {
        if (slot->kind != TL_SLOT_PARAMETER)
            continue;
        if (parameter->required && !slot->given)
            return tl_refuse(parameter->place, error,
                             "the parameter '%s' needs a value; give it with --param%s %s=%s",
                             slot->name, slot->sensitive ? "-env" : "", slot->name,
                             slot->sensitive ? "VARIABLE" : "VALUE");
        parameter++;
    }
    return 0;
}

static int open_context(tl_context *context, const tl_package *package,
                        const tl_arguments *arguments, tl_error *error)
{
    int result = tl_scope_open(&context->scope, package, arguments, context->execution,
                               context->arena, error);
    return result < 0 || context->lenient ? result
                                          : check_required(package, &context->scope, error);
}

static int enter_task(tl_context *context, const tl_task *task, tl_error *error)
{
    context->task = task;
    tl_scope_enter(&context->scope, task);
    return tl_scope_settle(&context->scope, &task->element, task->kind->keys, context->settings,
                           error);
}

/* ---- Checking ---- */

static int check_tasks(const tl_package *self, const tl_arguments *arguments, tl_context *context,
                       tl_package_paths *paths, tl_error *error)
{
    size_t path_count = 0;
    for (size_t i = 0; i < self->root.precedence.count; i++)
        path_count += self->root.tasks[i].flow.link_count;
    context->paths.names = tl_arena_array(context->arena, path_count, sizeof(tl_path_name));
    context->paths.columns = tl_arena_array(context->arena, path_count, sizeof(tl_schema));
    if (!context->paths.names || !context->paths.columns)
        return tl_fail_memory(error);

    int result = open_context(context, self, arguments, error);
    for (size_t i = 0; result == 0 && i < self->root.precedence.count; i++) {
        const tl_task *task = &self->root.tasks[self->root.precedence.order[i]];
        if ((result = enter_task(context, task, error)) == 0)
            result = task->kind->check(context, error);
        if (result == TL_NOT_YET || (context->lenient && result != -ENOMEM))
            result = 0;
    }
    if (result == 0)
        *paths = context->paths;
    return result;
}

int tl_package_check(const tl_package *self, const tl_arguments *arguments, tl_arena *arena,
                     tl_package_paths *paths, tl_error *error)
{
    return check_tasks(self, arguments, &(tl_context){.arena = arena}, paths, error);
}

int tl_package_list_paths(const tl_package *self, const tl_arguments *arguments, tl_arena *arena,
                          tl_package_paths *paths, tl_error *error)
{
    static const tl_arguments none;
    return check_tasks(self, arguments ? arguments : &none,
                       &(tl_context){.arena = arena, .lenient = true}, paths, error);
}

/* ---- Running ---- */

void tl_context_announce(const tl_context *self, const tapline_event *event)
{
    tapline_fire(self->recording, event);
    self->execution->show(self->task ? self->task->element.name : NULL, event);
}

static tapline_outcome conclude(const tl_context *context, int result, const tl_error *error)
{
    if (result == 0)
        return TAPLINE_SUCCEEDED;
    /* A signal also makes a system call fail, and that is no error of the package's. */
    if (atomic_load(context->execution->canceled))
        return TAPLINE_CANCELED;
    tl_context_announce(context, &(tapline_event){.type = TAPLINE_ERROR,
                                                  .description = error->text,
                                                  .subcomponent = context->culprit});
    return TAPLINE_FAILED;
}

static tapline_outcome run_task(tl_context *context, const tl_task *task)
{
    tl_error error;
    if (tl_context_check_canceled(context, &error) < 0)
        return TAPLINE_CANCELED;
    context->recording = tapline_task_begin(context->execution->run, task->element.name,
                                            &(tapline_task_options){task->kind->recorded_as});
    int result = enter_task(context, task, &error);
    if (result == 0)
        result = task->kind->run(context, &error);
    tapline_outcome outcome = conclude(context, result, &error);
    tapline_end(context->recording, outcome);
    return outcome;
}

/* The sensitive ones go first, so that another value that quotes one has it hidden. */
static void record_values(const tl_scope *scope, tapline_task *run)
{
    for (int sensitive = 1; sensitive >= 0; sensitive--)
        for (const tl_slot *slot = scope->slots; slot < scope->slots + scope->count; slot++)
            if (slot->kind != TL_SLOT_SYSTEM && slot->sensitive == sensitive)
                tl_slot_record(slot, run);
}

tapline_outcome tl_package_run(const tl_package *self, const tl_arguments *arguments,
                               const tl_execution *execution)
{
    tl_arena arena = {0};
    tl_context context = {.arena = &arena, .execution = execution, .recording = execution->run};
    tl_error error;
    int result = open_context(&context, self, arguments, &error);
    if (result == 0)
        record_values(&context.scope, execution->run);
    tapline_outcome outcome = conclude(&context, result, &error);
    for (size_t i = 0; outcome == TAPLINE_SUCCEEDED && i < self->root.precedence.count; i++)
        outcome = run_task(&context, &self->root.tasks[self->root.precedence.order[i]]);
    tl_arena_free(&arena);
    return outcome;
}
