#include "collector/cli/project_source.h"

#include <dirent.h>
#include <stdlib.h>

#include "collector/cli/created_run.h"
#include "collector/ingest/projects.h"

enum { PROJECT_SIZE_MAX = 64 << 20 };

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
static int check_default(const tl_declaration *declared, tl_arena *arena, tl_error *error)
{
    tl_argument argument = {declared->field.name, declared->initial, declared->sensitive};
    if (!argument.value || !*argument.value ||
        !(argument.sensitive ||
          (declared->field.type == TL_TEXT && tl_argument_is_secret(&argument, arena))))
        return 0;
    return tl_fail(
        error, -EINVAL,
        "%s:%zu: the parameter '%s' is sensitive, so its default cannot be stored; take it "
        "out, and supply the value with --param-env or an environment",
        declared->place.file, declared->place.line, argument.name);
}

static int describe(Tapline__Deploy__File *file, const tl_package *package, tl_arena *arena,
                    tl_error *error)
{
    tl_declarations declared = tl_package_parameters(package);
    Tapline__Deploy__Parameter *items = tl_arena_array(arena, declared.count, sizeof *items);
    file->parameters = tl_arena_array(arena, declared.count, sizeof *file->parameters);
    file->package = tl_arena_text(arena, tl_package_name(package));
    file->description = tl_arena_text(arena, tl_package_description(package));
    if (!items || !file->parameters || !file->package)
        return tl_fail_memory(error);
    for (size_t i = 0; i < declared.count; i++) {
        const tl_declaration *from = &declared.items[i];
        Tapline__Deploy__Parameter *to = file->parameters[file->n_parameters++] = &items[i];
        tapline__deploy__parameter__init(to);
        to->name = tl_arena_text(arena, from->field.name);
        to->type = (char *)dotnet_type(from->field.type);
        to->description = tl_arena_text(arena, from->description);
        to->required = from->required;
        to->sensitive = from->sensitive;
        to->initial = tl_arena_text(arena, from->initial);
        if (to->initial)
            to->optional_case = TAPLINE__DEPLOY__PARAMETER__OPTIONAL_INITIAL;
        int result = to->name ? check_default(from, arena, error) : tl_fail_memory(error);
        if (result < 0)
            return result;
    }
    return 0;
}

static int add_package(Tapline__Deploy *order, const char *folder, const char *name,
                       tl_arena *arena, tl_error *error)
{
    Tapline__Deploy__File *file = order->files[order->n_files++] =
        tl_arena_take(arena, sizeof *file);
    char *path = tl_arena_printf(arena, "%s/%s", folder, name);
    if (!file || !path)
        return tl_fail_memory(error);
    tapline__deploy__file__init(file);
    file->name = path + strlen(folder) + 1;

    tl_buffer text = {0};
    tl_package *package = NULL;
    int result = tl_package_read(path, &text, error);
    if (result == 0 &&
        (result = tl_package_load(path, tl_buffer_span(&text), &package, error)) == 0)
        result = describe(file, package, arena, error);
    if (result == 0) {
        file->data =
            (ProtobufCBinaryData){text.size, (uint8_t *)tl_arena_copy(arena, text.data, text.size)};
        result = file->data.data ? 0 : tl_fail_memory(error);
    }
    tl_package_free(package);
    tl_buffer_free(&text);
    return result;
}

static int is_package(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && tl_package_names_file(entry->d_name);
}

static int add_packages(Tapline__Deploy *order, const char *folder, struct dirent *const *entries,
                        int count, tl_arena *arena, tl_error *error)
{
    if (count == 0)
        return tl_fail(error, -ENOENT,
                       "there is no package in %s; folders inside it are not searched", folder);
    if (count > TL_PROJECT_FILES_MAX)
        return tl_fail(error, -E2BIG, "%s has %d packages, and a project has at most %d", folder,
                       count, TL_PROJECT_FILES_MAX);
    order->files = tl_arena_array(arena, (size_t)count, sizeof *order->files);
    int result = order->files ? 0 : tl_fail_memory(error);
    size_t size = 0;
    for (int i = 0; result == 0 && i < count; i++) {
        result = add_package(order, folder, entries[i]->d_name, arena, error);
        if (result == 0 && (size += order->files[i]->data.len) > PROJECT_SIZE_MAX)
            result = tl_fail(error, -EFBIG, "the packages of a project have at most %d MiB in all",
                             PROJECT_SIZE_MAX >> 20);
    }
    return result;
}

int tl_project_source_read(const char *source, Tapline__Deploy *order, tl_arena *arena,
                           tl_error *error)
{
    char directory[PATH_MAX];
    struct dirent **entries = NULL;
    int count =
        realpath(source, directory) ? scandir(directory, &entries, is_package, alphasort) : -1;
    if (count < 0 && errno == ENOTDIR)
        return tl_fail(error, -ENOTDIR,
                       "%s is a file; name the folder that holds the project's packages", source);
    if (count < 0)
        return tl_fail_errno(error, "cannot read %s", source);
    order->directory = tl_arena_text(arena, directory);
    int result = order->directory ? add_packages(order, directory, entries, count, arena, error)
                                  : tl_fail_memory(error);
    if (result == 0 && !*order->project)
        order->project = basename(order->directory);
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free((void *)entries);
    return result;
}
