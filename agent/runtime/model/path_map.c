#include "agent/runtime/model/path_map.h"

#include <ctype.h>
#include <dirent.h>
#include <limits.h>
#include <unistd.h>

#include "proto/base/names.h"

#define SLASHES "\\/"

tl_redirections tl_configuration_paths;

bool tl_path_is_from_windows(const char *path)
{
    return (isalpha((uint8_t)path[0]) && path[1] == ':' && strchr(SLASHES, path[2])) ||
           strncmp(path, "\\\\", 2) == 0;
}

/* Takes the next name off a path. It has no bytes at the end. */
static tl_span take_name(const char **path)
{
    const char *start = *path + strspn(*path, SLASHES);
    *path = start + strcspn(start, SLASHES);
    return (tl_span){start, (size_t)(*path - start)};
}

static bool is_same_name(tl_span left, tl_span right)
{
    return tl_name_take_start(&left, right) && left.size == 0;
}

/* What is left of `path` if it starts with the whole names of `start`, or NULL. */
static const char *after_start(const char *path, const char *start)
{
    if (!strspn(path, SLASHES) != !strspn(start, SLASHES))
        return NULL;
    for (tl_span name; (name = take_name(&start)).size;)
        if (!is_same_name(take_name(&path), name))
            return NULL;
    return path;
}

/* Adds a name as it is spelled on disk, or as it is if nothing there has it in any case. */
static void add_name(tl_buffer *path, tl_span name)
{
    if (path->size && path->data[path->size - 1] != '/')
        tl_buffer_add_byte(path, '/');
    size_t folder_size = path->size;
    tl_buffer_add(path, name.data, name.size);
    if (path->failed || access(tl_buffer_text(path), F_OK) == 0)
        return;
    path->size = folder_size;
    DIR *folder = opendir(folder_size ? tl_buffer_text(path) : ".");
    const struct dirent *entry = NULL;
    while (folder && (entry = readdir(folder)) && !is_same_name(tl_span_of(entry->d_name), name))
        ;
    name = entry ? tl_span_of(entry->d_name) : name;
    tl_buffer_add(path, name.data, name.size);
    if (folder)
        closedir(folder);
}

static void add_relative(tl_buffer *out, const char *folder, const char *path)
{
    if (*path != '/' && folder && *folder)
        tl_buffer_printf(out, "%s/", folder);
    tl_buffer_add_text(out, path);
}

int tl_path_resolve(const tl_scope *scope, const char *folder, tl_arena *arena, const char **path,
                    tl_error *error)
{
    const tl_arguments *arguments = scope->arguments;
    const char *target = NULL, *rest = NULL;
    for (size_t i = 0; i < arguments->paths.count; i++) {
        const char *left = after_start(*path, arguments->paths.items[i].from);
        if (left && (!rest || left >= rest)) {
            rest = left;
            target = arguments->paths.items[i].to;
        }
    }
    if (!target && tl_path_is_from_windows(*path)) {
        const char *slash = strrchr(*path, '\\') ?: strchrnul(*path, '/');
        return tl_fail(error, -EINVAL,
                       "%s is a Windows path; say where it is here with --map-path '%.*s=FOLDER'",
                       *path, (int)(slash - *path), *path);
    }

    tl_buffer out = {0};
    if (target) {
        add_relative(&out, arguments->folder, target);
    } else {
        /* An SSIS package joins even a folder of this machine to a name with a backslash. */
        size_t plain = strcspn(*path, scope->package->is_ssis ? "\\" : "");
        add_relative(&out, folder, *path);
        rest = *path + plain;
        out.size -= out.failed ? 0 : strlen(rest);
    }
    bool ends_in_slash = *rest && strchr(SLASHES, rest[strlen(rest) - 1]);
    for (tl_span name; (name = take_name(&rest)).size;)
        add_name(&out, name);
    tl_buffer_add_text(&out, ends_in_slash ? "/" : ""); /* so that no file takes a folder's name */
    *path = tl_arena_keep(arena, &out);
    return *path ? 0 : tl_fail_memory(error);
}

int tl_path_resolve_for_command(const tl_scope *scope, tl_arena *arena, const char **path,
                                tl_error *error)
{
    const char *written = *path;
    int result = tl_path_resolve(scope, TL_WORKING_FOLDER, arena, path, error);
    char here[PATH_MAX];
    if (result < 0 || **path == '/' || strcmp(*path, written) == 0 || !getcwd(here, sizeof here))
        return result;
    *path = tl_arena_printf(arena, "%s/%s", here, *path);
    return *path ? 0 : tl_fail_memory(error);
}

const char *tl_path_as_argument(const tl_scope *scope, tl_arena *arena, const char *text)
{
    const char *path = text;
    return text && tl_path_is_from_windows(text) &&
                   tl_path_resolve_for_command(scope, arena, &path, NULL) == 0
               ? path
               : text;
}
