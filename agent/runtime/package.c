#include "agent/runtime/package.h"

#include <stdlib.h>

#include "agent/runtime/engine/component.h"
#include "agent/runtime/engine/ssis_advice.h"
#include "agent/runtime/engine/task.h"
#include "agent/runtime/load/dtsx/loader.h"
#include "agent/runtime/load/yaml/loader.h"
#include "proto/base/names.h"

static int load(tl_package *self, tl_project *project, const char *file, tl_span text,
                tl_error *error)
{
    self->root.kind = &tl_sequence_task;
    self->load = tl_package_load_from;
    const char *name = basename(file), *dot = strrchr(name, '.');
    self->name = tl_arena_copy(&self->arena, name, dot ? (size_t)(dot - name) : strlen(name));
    self->folder = project        ? tl_arena_text(&self->arena, project->folder)
                   : name == file ? "."
                                  : tl_arena_copy(&self->arena, file, (name - file - 1) ?: 1);
    if (!self->name || !self->folder)
        return tl_fail_memory(error);
    if (!tl_file_has_ending(file, ".dtsx"))
        return tl_yaml_load(self, file, text, error);
    tl_project beside = {0};
    int result = project ? 0 : tl_project_open(&beside, self->folder, error);
    if (result == 0)
        result = tl_dtsx_load(self, file, text, project ?: &beside, error);
    tl_project_close(&beside);
    return result;
}

int tl_package_load_from(tl_project *project, const char *file, tl_span text, tl_package **package,
                         tl_error *error)
{
    tl_package *self = calloc(1, sizeof *self);
    int result = self ? load(self, project, file, text, error) : tl_fail_memory(error);
    if (result < 0)
        tl_package_free(self);
    else
        *package = self;
    return result;
}

int tl_package_load(const char *file, tl_span text, tl_package **package, tl_error *error)
{
    return tl_package_load_from(NULL, file, text, package, error);
}

int tl_package_check_argument(const tl_package *self, const tl_argument *argument, tl_error *error)
{
    tl_arena arena = {0};
    tl_scope scope;
    int result = tl_scope_open(&scope, self, &(tl_arguments){argument, 1}, NULL, &arena, error);
    tl_scope_close(&scope);
    tl_arena_free(&arena);
    return result;
}

int tl_package_identify(const tl_package *self, tl_argument *argument, tl_error *error)
{
    int index = tl_scope_find_parameter(self, argument->name, error);
    if (index < 0)
        return index;
    /* A project's parameter keeps its namespace where the package has one of the same name. */
    const char *plain = self->parameters.items[index].field.name;
    if (tl_scope_find_parameter(self, plain, NULL) == index)
        argument->name = plain;
    argument->of_project = tl_parameter_is_projects(&self->parameters.items[index]);
    argument->sensitive |= self->parameters.items[index].sensitive;
    return 0;
}

/* Checks it or runs it, inside a context that stands for whoever started it. */
static int open_package(const tl_package *self, const tl_arguments *arguments, tl_context *outside,
                        tl_error *error)
{
    tl_scope *scope = &outside->scope;
    bool files_unknown = scope->files_unknown;
    outside->package_path = "\\Package";
    int result = tl_scope_open(scope, self, arguments, outside->execution, outside->arena, error);
    scope->files_unknown = files_unknown;
    if (result == 0 && !outside->lenient)
        result = tl_scope_check_required(scope, error);
    if (result == 0)
        result = outside->execution ? tl_context_run_package(outside, scope, error)
                                    : tl_context_check_package(outside, scope, error);
    tl_scope_close(scope);
    if (result < 0 && self->is_ssis && error)
        tl_error_set(error, "%s",
                     tl_ssis_advice(tl_arena_text(outside->arena, error->text), outside->arena)
                         ?: "out of memory");
    return result;
}

static int list_stated_paths(const tl_package *self, tl_arena *arena, tl_package_paths *paths,
                             tl_error *error)
{
    *paths = (tl_package_paths){0};
    int result = 0;
    for (size_t i = 0; result == 0 && i < self->paths.count; i++)
        result = tl_package_paths_append(paths, self->paths.names[i], self->paths.columns[i], arena,
                                         error);
    return result;
}

int tl_package_check(const tl_package *self, const tl_arguments *arguments, tl_arena *arena,
                     tl_package_paths *paths, tl_error *error)
{
    tl_context outside = {.arena = arena};
    int result = tl_package_vet(self, arguments, NULL, error)
                     ?: open_package(self, arguments, &outside, error);
    if (result == 0)
        *paths = outside.paths;
    return result == 0 && self->is_ssis ? list_stated_paths(self, arena, paths, error) : result;
}

/* Stand-ins take the place of what `start` may be told. A check opens none of them. */
int tl_package_check_anywhere(const tl_package *self, const tl_arguments *arguments,
                              tl_error *error)
{
    static const tl_redirection paths[] = {{"", "/nonexistent"}, {"\\", "/nonexistent"}};
    static const tl_redirection any = {"*", "unknown"};
    tl_arena arena = {0};
    size_t count = arguments->scripts.count;
    tl_redirection *scripts = tl_arena_array(&arena, count + 1, sizeof *scripts);
    for (size_t i = 0; scripts && i <= count; i++)
        scripts[i] = i ? arguments->scripts.items[i - 1] : any;
    tl_arguments assumed = *arguments;
    assumed.paths = (tl_redirections){paths, TL_COUNT(paths)};
    assumed.connections = (tl_redirections){&any, 1};
    assumed.scripts = (tl_redirections){scripts, count + 1};
    tl_context outside = {.arena = &arena, .scope.files_unknown = true};
    int result = scripts ? tl_package_vet(self, &assumed, NULL, error) : tl_fail_memory(error);
    if (result == 0)
        result = open_package(self, &assumed, &outside, error);
    tl_arena_free(&arena);
    return result;
}

int tl_package_list_paths(const tl_package *self, const tl_arguments *arguments, tl_arena *arena,
                          tl_package_paths *paths, tl_error *error)
{
    static const tl_arguments none;
    if (self->is_ssis)
        return list_stated_paths(self, arena, paths, error);
    tl_context outside = {.arena = arena, .lenient = true};
    int result = open_package(self, arguments ?: &none, &outside, error);
    *paths = outside.paths;
    return result;
}

static bool has_sql(const tl_element *element, const tl_key *keys, const char *name)
{
    while (keys->name && !tl_key_holds_sql(keys))
        keys++;
    return keys->name && tl_name_equal(element->name, name);
}

/* A child that is not loaded yet may have any. */
static bool may_have_sql(const tl_task *task, const char *name)
{
    bool found = has_sql(&task->element, task->kind->keys, name) ||
                 (task->child ? may_have_sql(&task->child->root, name)
                              : task->kind == &tl_execute_package_task);
    for (size_t i = 0; !found && i < task->flow.count; i++)
        found = has_sql(&task->components[i].element, task->components[i].kind->keys, name);
    for (size_t i = 0; !found && i < task->precedence.count; i++)
        found = may_have_sql(&task->tasks[i], name);
    for (size_t i = 0; !found && i < TL_HANDLER_COUNT; i++)
        found = task->handlers[i] && may_have_sql(task->handlers[i], name);
    return found;
}

/* It is no failure, since a script runs several packages with the same options. */
static void warn_of_unused_sql(const tl_package *self, tl_redirections sql,
                               const tl_context *outside)
{
    for (size_t i = 0; i < sql.count; i++) {
        tl_error text;
        tl_error_set(
            &text,
            "--sql names '%s', but this package has no task or component of that name with SQL",
            sql.items[i].from);
        if (!may_have_sql(&self->root, sql.items[i].from))
            tl_context_announce(outside, &(tapline_event){TAPLINE_WARNING, text.text});
    }
}

tapline_outcome tl_package_run(const tl_package *self, const tl_arguments *arguments,
                               const tl_execution *execution)
{
    tl_arena arena = {0};
    tl_context outside = {.arena = &arena, .execution = execution, .recording = execution->run};
    tl_error error;
    outside.scope.package = self;
    warn_of_unused_sql(self, arguments->sql, &outside);
    int result = open_package(self, arguments, &outside, &error);
    if (result < 0 && result != -ECANCELED)
        tl_context_announce(&outside,
                            &(tapline_event){.type = TAPLINE_ERROR, .description = error.text});
    tl_arena_free(&arena);
    if (result == -ECANCELED)
        return TAPLINE_CANCELED;
    return result < 0 || outside.errors ? TAPLINE_FAILED : TAPLINE_SUCCEEDED;
}
