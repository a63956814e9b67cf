#include "agent/runtime/flat_file.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "proto/names.h"

int tl_flat_file_separator(const tl_setting *setting, char *separator, tl_error *error)
{
    const char *text = setting->text;
    if (!text)
        *separator = 0;
    else if (tl_name_equal(text, "tab") || strcmp(text, "\\t") == 0)
        *separator = '\t';
    else if (strlen(text) == 1 && !strchr("\"\r\n", *text))
        *separator = *text;
    else
        return tl_refuse(setting->node->place, error,
                         "a separator is `tab` or one ASCII character that is no quote or line "
                         "end, not '%s'",
                         text);
    return 0;
}

bool tl_flat_file_is_stream(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

/* One spelling for a file, which need not exist. */
static const char *resolve(tl_arena *arena, const char *path)
{
    char folder[PATH_MAX], real[PATH_MAX];
    if (realpath(path, real))
        return tl_arena_text(arena, real);
    const char *name = basename(path);
    snprintf(folder, sizeof folder, "%.*s.", (int)(name - path), path);
    return realpath(folder, real) ? tl_arena_printf(arena, "%s/%s", real, name) : path;
}

int tl_flat_file_plan(tl_context *context, const char *path, tl_schema columns, tl_error *error)
{
    tl_planned_file *plan = tl_arena_take(context->arena, sizeof *plan);
    const char *real = resolve(context->arena, path);
    if (!plan || !real)
        return tl_fail_memory(error);
    for (const tl_planned_file *other = context->planned; other; other = other->next)
        if (other->writer == context->task && strcmp(other->path, real) == 0)
            return tl_fail(error, -EINVAL, "another destination of this flow writes %s too", path);
    *plan = (tl_planned_file){context->planned, context->task, real, columns};
    context->planned = plan;
    return 0;
}

const tl_planned_file *tl_flat_file_planned(const tl_context *context, const char *path)
{
    const char *real = resolve(context->arena, path);
    for (const tl_planned_file *plan = context->planned; real && plan; plan = plan->next)
        if (plan->writer != context->task && strcmp(plan->path, real) == 0)
            return plan;
    return NULL;
}
