#include "agent/runtime/model/project.h"

#include "proto/base/file.h"
#include "proto/base/names.h"

enum { FILES_MAX = 4000, FILE_SIZE_MAX = 4 << 20, PROJECT_SIZE_MAX = 64 << 20 };

bool tl_file_has_ending(const char *file, const char *ending)
{
    const char *dot = strrchr(file, '.');
    return dot && tl_name_equal(dot, ending);
}

bool tl_package_names_file(const char *file)
{
    return tl_file_has_ending(file, ".yaml") || tl_file_has_ending(file, ".yml") ||
           tl_file_has_ending(file, ".dtsx");
}

int tl_package_read(const char *file, tl_buffer *text, tl_error *error)
{
    size_t most = tl_file_has_ending(file, ".dtsx") ? TL_SSIS_FILE_SIZE_MAX : FILE_SIZE_MAX;
    int result = tl_read_file(file, most, text);
    if (result == -EFBIG)
        tl_error_set(error, "%s is too large: a file of its kind has at most %zu MiB", file,
                     most >> 20);
    else if (result < 0)
        tl_error_set_system(error, result, "cannot read %s", file);
    return result;
}

bool tl_project_takes(const char *name)
{
    /* A connection manager is named after its server, which may be `.`, so it can look hidden. */
    if (tl_file_has_ending(name, ".conmgr"))
        return strncmp(name, "._", 2) != 0;
    return *name != '.' &&
           (tl_package_names_file(name) || tl_name_equal(name, TL_PROJECT_PARAMETERS));
}

static int keep_text(tl_project *self, tl_project_file *file, tl_span text, tl_error *error)
{
    if ((self->size += text.size) > PROJECT_SIZE_MAX)
        return tl_fail(error, -EFBIG, "%s: the files of a project have at most %d MiB in all",
                       file->path, PROJECT_SIZE_MAX >> 20);
    file->text = (tl_span){tl_arena_copy(&self->arena, text.data, text.size), text.size};
    return file->text.data ? 0 : tl_fail_memory(error);
}

int tl_project_add(tl_project *self, const char *folder, const char *name, tl_span text,
                   tl_error *error)
{
    if (self->count == FILES_MAX)
        return tl_fail(error, -E2BIG, "%s has over %d packages", folder, FILES_MAX);
    if (!self->files)
        self->files = tl_arena_take(&self->arena, FILES_MAX * sizeof *self->files);
    const char *path = tl_arena_printf(&self->arena, "%s/%s", folder, name);
    if (!self->files || !path)
        return tl_fail_memory(error);
    tl_project_file *file = &self->files[self->count++];
    *file = (tl_project_file){path + strlen(folder) + 1, path};
    return text.data ? keep_text(self, file, text, error) : 0;
}

int tl_project_copy(tl_project *self, const tl_project *from, tl_error *error)
{
    self->folder = tl_arena_text(&self->arena, from->folder);
    int result = self->folder ? 0 : tl_fail_memory(error);
    for (size_t i = 0; result == 0 && i < from->count; i++) {
        const tl_project_file *file = &from->files[i];
        const char *folder =
            tl_arena_copy(&self->arena, file->path, (size_t)(file->name - file->path) - 1);
        result = folder ? tl_project_add(self, folder, file->name, file->text, error)
                        : tl_fail_memory(error);
    }
    return result;
}

tl_project_file *tl_project_find(const tl_project *self, const char *name)
{
    tl_project_file *found = NULL;
    for (size_t i = 0; i < self->count; i++)
        if (strcmp(self->files[i].name, name) == 0 ||
            (!found && tl_name_equal(self->files[i].name, name)))
            found = &self->files[i];
    return found;
}

int tl_project_fetch(tl_project *self, tl_project_file *file, tl_error *error)
{
    if (file->text.data)
        return 0;
    tl_buffer text = {0};
    int result = tl_package_read(file->path, &text, error);
    if (result == 0)
        result = keep_text(self, file, tl_buffer_span(&text), error);
    tl_buffer_free(&text);
    return result;
}

void tl_project_close(tl_project *self)
{
    tl_arena_free(&self->arena);
}
