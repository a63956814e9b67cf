/* The execute package task: runs another package inside itself. */
#include "agent/runtime/engine/task.h"
#include "proto/base/clock.h"
#include "proto/tapline.pb-c.h"

enum { PATH, PARAMETERS };

static const tl_key keys[] = {
    [PATH] = {"file", TL_KEY_FILE, true},
    [PARAMETERS] = {"parameters", TL_KEY_EXPRESSIONS},
    {0},
};

static int load_file(const tl_context *context, const tl_setting *path, tl_package **child,
                     tl_error *error)
{
    tl_buffer text = {0};
    int result = tl_package_read(path->text, &text, error);
    if (result == 0)
        result =
            context->scope.package->load(NULL, path->text, tl_buffer_span(&text), child, error);
    tl_buffer_free(&text);
    return tl_at(path->node->place, result, error);
}

/* Returns TL_NOT_YET if a check cannot know the name. */
static int load_sibling(const tl_context *context, tl_package **child, tl_error *error)
{
    const tl_task *task = context->task;
    const char *name;
    int result = tl_scope_evaluate_text(&context->scope, task->child_name, &name, error);
    if (result != 0)
        return result;
    tl_project_file *file = tl_project_find(task->project, name);
    if (!file || !tl_package_names_file(file->name))
        return tl_refuse(task->child_name->place, error, "the project has no package '%s'", name);
    return tl_project_fetch(task->project, file, error)
               ?: context->scope.package->load(task->project, file->path, file->text, child, error);
}

static int share_project(const tl_scope *parent, const tl_scope *child, tl_error *error)
{
    int result = 0;
    for (size_t i = 0; result == 0 && i < child->package->parameters.count; i++) {
        tl_slot *slot = child->slots[i], *shared;
        const char *name = slot->variable.field.name;
        if (strncmp(name, "$Project::", strlen("$Project::")) != 0 ||
            tl_scope_find(parent, name, &shared, NULL) < 0 || !shared->given)
            continue;
        slot->sensitive |= shared->sensitive;
        result = tl_slot_assign(
            slot, &(tl_datum){shared->variable.field, shared->variable.value, shared->folder},
            error);
        slot->given = true;
        slot->unknown = shared->unknown;
    }
    return result;
}

static int pass_parameter(const tl_scope *parent, const tl_node *node, const tl_scope *child,
                          tl_error *error)
{
    int index = tl_scope_find_parameter(child->package, node->name, error);
    if (index < 0)
        return tl_at(node->place, index, error);
    tl_slot *slot = child->slots[index];
    slot->given = slot->unknown = true;
    tl_datum datum;
    int result = tl_scope_evaluate(parent, node, &datum, error);
    if (result != 0)
        return result < 0 ? result : 0;
    datum.folder = datum.folder ?: parent->package->folder;
    return tl_at(node->place, tl_slot_assign(slot, &datum, error), error);
}

static int check_given(const tl_context *context, const tl_scope *child, tl_error *error)
{
    for (size_t i = 0; !context->lenient && i < child->own_count; i++)
        if (child->slots[i]->declaration->required && !child->slots[i]->given)
            return tl_refuse(context->task->element.place, error,
                             "%s needs a value for '%s'; give it under 'parameters'",
                             child->package->name, child->slots[i]->name);
    return 0;
}

static void fire(tapline_task *task, Tapline__Event__Type type, const char *text)
{
    tapline_fire(task, &(tapline_event){(tapline_event_type)type, text});
}

/* The child's tasks go directly under this one, so their paths do not depend on its name. SSIS's
 * views also have a row for the child itself. That is recorded as a command beside its tasks, since
 * a command has times and no outcome, and so is never taken for the cause of a failure. */
static int run_child(tl_context *context, const tl_scope *scope, tl_error *error)
{
    const char *name = scope->package->name;
    tapline_detail(context->recording, "child package", name);
    tapline_task *child = tapline_task_begin(
        context->recording, tl_arena_printf(context->arena, "package %s", name),
        &(tapline_task_options){(tapline_task_kind)TAPLINE__TASK_BEGIN__KIND__COMMAND});
    fire(child, TAPLINE__EVENT__TYPE__PRE_EXECUTE, "Start");
    int64_t began = tl_clock();
    int result = tl_context_run_package(context, scope, error);
    long long spent = (tl_clock() - began) / TL_MILLISECOND;
    fire(child, TAPLINE__EVENT__TYPE__POST_EXECUTE,
         tl_arena_printf(context->arena, "%s, Elapsed time: %02lld:%02lld:%02lld.%03lld",
                         result == -ECANCELED ? "Canceled" : "Finished", spent / 3600000,
                         spent / 60000 % 60, spent / 1000 % 60, spent % 1000));
    tapline_end(child, TAPLINE_SUCCEEDED);
    return result;
}

static int call(tl_context *context, const tl_package *child, tl_error *error)
{
    const tl_node *parameters = context->task->element.settings[PARAMETERS];
    tl_arguments arguments = *context->scope.arguments;
    arguments.count = 0;
    tl_scope scope = {0};
    int result = tl_package_vet(child, &arguments, NULL, error);
    if (result == 0)
        result =
            tl_scope_open(&scope, child, &arguments, context->execution, context->arena, error);
    if (result == 0)
        result = share_project(&context->scope, &scope, error);
    for (size_t i = 0; result == 0 && parameters && i < parameters->count; i++)
        result = pass_parameter(&context->scope, &parameters->items[i], &scope, error);
    if (result == 0 && (result = check_given(context, &scope, error)) == 0)
        result = context->execution ? run_child(context, &scope, error)
                                    : tl_context_check_package(context, &scope, error);
    tl_scope_close(&scope);
    return result;
}

/* A child is looked into even where the task is not sure to run, so that its paths are listed. */
static int check(tl_context *context, tl_error *error)
{
    tl_package *child = context->task->child;
    if (child)
        return call(context, child, error);
    tl_scope today = context->scope;
    today.files_unknown = false;
    tl_setting settings[TL_KEYS_MAX];
    int result = tl_scope_resolve(&today, &context->task->element, keys, settings, error);
    if (result == 0)
        result = context->task->child_name ? load_sibling(context, &child, error)
                                           : load_file(context, &settings[PATH], &child, error);
    if (result != 0) {
        context->changes_files = true;
        return result == -ENOENT && context->scope.files_unknown ? TL_NOT_YET : result;
    }
    tl_package_adopt(context->scope.package, child);
    return call(context, child, error);
}

static int run(tl_context *context, tl_error *error)
{
    tl_package *loaded = NULL;
    int result = context->task->child ? 0
                 : context->task->child_name
                     ? load_sibling(context, &loaded, error)
                     : load_file(context, &context->settings[PATH], &loaded, error);
    if (result == 0)
        result = call(context, loaded ?: context->task->child, error);
    tl_package_free(loaded);
    return result;
}

const tl_task_kind tl_execute_package_task = {"execute package", TAPLINE_TASK, keys, check, run};
