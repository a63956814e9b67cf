#include "collector/app/catalog/project_source.h"

#include <stdlib.h>

#include "agent/runtime/load/dtsx/loader.h"
#include "agent/runtime/load/yaml/tree.h"
#include "collector/app/created_run.h"
#include "collector/app/messages.h"
#include "collector/ingest/projects.h"

static const char *dotnet_type(tl_type type)
{
    static const char *const names[TL_TYPE_COUNT] = {
        [TL_BOOL] = "Boolean",  [TL_INT] = "Int64",          [TL_UINT] = "UInt64",
        [TL_FLOAT] = "Single",  [TL_DOUBLE] = "Double",      [TL_DECIMAL] = "Decimal",
        [TL_DATE] = "DateTime", [TL_TIMESTAMP] = "DateTime", [TL_TIMESTAMPTZ] = "DateTime",
    };
    return names[type] ?: "String";
}

/* The whole file is stored, so a secret that is written in it would be too. */
static int check_default(const tl_declaration *declared, tl_error *error)
{
    tl_argument argument = {declared->field.name, declared->initial, declared->sensitive};
    /* A manager's name is no sign of a secret, and tl_dtsx_check_storable has seen its text. */
    if (declared->of_manager || !argument.value || !*argument.value ||
        !(argument.sensitive ||
          (declared->field.type == TL_TEXT && tl_argument_is_secret(&argument))))
        return 0;
    return tl_fail(
        error, -EINVAL,
        "%s:%zu: the parameter '%s' is sensitive, so its default cannot be stored; take it "
        "out, and supply the value with --param-env or an environment",
        declared->place.file, declared->place.line, argument.name);
}

/* Gives a file the package's own parameters, or those of its project. */
static int add_parameters(Tapline__Deploy__File *file, const tl_package *package, bool of_project,
                          tl_arena *arena, tl_error *error)
{
    tl_declarations declared = package->parameters;
    Tapline__Deploy__Parameter *items = tl_arena_array(arena, declared.count, sizeof *items);
    file->parameters = tl_arena_array(arena, declared.count, sizeof *file->parameters);
    if (!items || !file->parameters)
        return tl_fail_memory(error);
    for (size_t i = 0; i < declared.count; i++) {
        const tl_declaration *from = &declared.items[i];
        if (tl_parameter_is_projects(from) != of_project)
            continue;
        Tapline__Deploy__Parameter *to = file->parameters[file->n_parameters++] = &items[i];
        tapline__deploy__parameter__init(to);
        to->name = tl_arena_text(arena, from->field.name);
        to->type = (char *)(from->type_name ?: dotnet_type(from->field.type));
        to->description = tl_arena_text(arena, from->description);
        to->required = from->required;
        to->sensitive = from->sensitive;
        to->initial = tl_arena_text(arena, from->initial);
        if (to->initial)
            to->optional_case = TAPLINE__DEPLOY__PARAMETER__OPTIONAL_INITIAL;
        int result = to->name ? check_default(from, error) : tl_fail_memory(error);
        if (result < 0)
            return result;
    }
    return 0;
}

/* `shared` is the file that takes the project's parameters, or NULL. */
static int describe(Tapline__Deploy__File *file, Tapline__Deploy__File *shared, tl_project *project,
                    const tl_project_file *source, tl_arena *arena, tl_error *error)
{
    tl_package *package;
    int result = tl_package_load_from(project, source->path, source->text, &package, error);
    if (result < 0)
        return result;
    file->package = tl_arena_text(arena, package->name);
    file->description = tl_arena_text(arena, package->description);
    result =
        file->package ? add_parameters(file, package, false, arena, error) : tl_fail_memory(error);
    if (result == 0 && shared && !shared->n_parameters)
        result = add_parameters(shared, package, true, arena, error);
    if (result == 0 && !package->is_ssis)
        result = tl_yaml_check_storable(source->path, source->text, error);
    tl_error why;
    if (result == 0 && tl_package_vet(package, NULL, NULL, &why) < 0)
        tl_say("warning: %s", why.text);
    tl_package_free(package);
    return result;
}

static int add_file(Tapline__Deploy *order, tl_project *project, tl_project_file *source,
                    tl_arena *arena, tl_error *error)
{
    Tapline__Deploy__File *file = order->files[order->n_files++] =
        tl_arena_take(arena, sizeof *file);
    int result = file ? tl_project_fetch(project, source, error) : tl_fail_memory(error);
    if (result < 0)
        return result;
    tapline__deploy__file__init(file);
    file->name = tl_arena_text(arena, source->name);
    file->data = (ProtobufCBinaryData){
        source->text.size, (uint8_t *)tl_arena_copy(arena, source->text.data, source->text.size)};
    if (!file->name || !file->data.data)
        return tl_fail_memory(error);
    bool is_xml = !tl_package_names_file(file->name) || tl_file_has_ending(file->name, ".dtsx");
    return is_xml ? tl_dtsx_check_storable(source, error) : 0;
}

static int add_files(Tapline__Deploy *order, tl_project *project, const char *source,
                     tl_arena *arena, tl_error *error)
{
    size_t packages = 0;
    for (size_t i = 0; i < project->count; i++)
        packages += tl_package_names_file(project->files[i].name);
    if (packages == 0)
        return tl_fail(error, -ENOENT,
                       "there is no package in %s; folders inside it are not searched", source);
    if (project->count > TL_PROJECT_FILES_MAX)
        return tl_fail(error, -E2BIG, "%s has %zu files, and a project has at most %d", source,
                       project->count, TL_PROJECT_FILES_MAX);
    order->files = tl_arena_array(arena, project->count, sizeof *order->files);
    int result = order->files ? 0 : tl_fail_memory(error);
    for (size_t i = 0; result == 0 && i < project->count; i++)
        result = add_file(order, project, &project->files[i], arena, error);
    const tl_project_file *shared = tl_project_find(project, TL_PROJECT_PARAMETERS);
    for (size_t i = 0; !shared && i < project->count; i++)
        if (!tl_package_names_file(project->files[i].name))
            shared = &project->files[i];
    for (size_t i = 0; result == 0 && i < project->count; i++)
        if (tl_package_names_file(project->files[i].name))
            result =
                describe(order->files[i], shared ? order->files[shared - project->files] : NULL,
                         project, &project->files[i], arena, error);
    return result;
}

int tl_project_source_read(const char *source, Tapline__Deploy *order, tl_arena *arena,
                           tl_error *error)
{
    char path[PATH_MAX];
    if (!realpath(source, path))
        return tl_fail_errno(error, "cannot read %s", source);
    tl_project project = {0};
    int result = tl_project_open(&project, path, error);
    if (result == 0) {
        order->directory = tl_arena_text(arena, project.folder);
        if (!*order->project)
            order->project = tl_arena_text(arena, project.name ?: basename(path));
        result = order->directory && order->project ? add_files(order, &project, path, arena, error)
                                                    : tl_fail_memory(error);
    }
    tl_project_close(&project);
    return result;
}
