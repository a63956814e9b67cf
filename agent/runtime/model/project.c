#include "agent/runtime/model/project.h"

#include <dirent.h>
#include <stdlib.h>

#include "agent/runtime/load/project_reader.h"
#include "agent/runtime/package.h"
#include "proto/base/names.h"

enum { FILES_MAX = 4000, PROJECT_SIZE_MAX = 64 << 20 };

bool tl_file_has_ending(const char *file, const char *ending)
{
    const char *dot = strrchr(file, '.');
    return dot && tl_name_equal(dot, ending);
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

static int is_member(const struct dirent *entry)
{
    return tl_project_takes(entry->d_name);
}

static int list_folder(tl_project *self, const char *folder, tl_error *error)
{
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_member, alphasort);
    if (count < 0 && errno == ENOTDIR)
        return tl_fail(error, -ENOTDIR,
                       "%s is a file; name the folder that holds the project's packages, or an "
                       ".ispac",
                       folder);
    int result = count < 0 ? tl_fail_errno(error, "cannot read %s", folder) : 0;
    for (int i = 0; i < count; i++) {
        if (result == 0)
            result = tl_project_add(self, folder, entries[i]->d_name, (tl_span){0}, error);
        free(entries[i]);
    }
    free((void *)entries);
    return result;
}

int tl_project_open(tl_project *self, const char *source, tl_error *error)
{
    bool archive = tl_file_has_ending(source, ".ispac");
    const char *end = archive ? strrchr(source, '/') : strchr(source, '\0');
    self->folder = end ? tl_arena_copy(&self->arena, source, (size_t)(end - source)) : ".";
    if (!self->folder)
        return tl_fail_memory(error);
    return archive ? tl_archive_read(source, self, error) : list_folder(self, source, error);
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

const char *tl_project_archive_end(const char *name)
{
    static const char ending[] = ".ispac";
    const char *end = tl_file_has_ending(name, ending) ? strchr(name, '\0') : strrchr(name, '/');
    size_t size = strlen(ending);
    return end && (size_t)(end - name) >= size && strncasecmp(end - size, ending, size) == 0 ? end
                                                                                             : NULL;
}

int tl_project_open_at(tl_project *self, const char *name, tl_project_file **package,
                       tl_error *error)
{
    const char *end = tl_project_archive_end(name), *wanted = end + (*end == '/');
    const char *archive = tl_arena_copy(&self->arena, name, (size_t)(end - name));
    const char *with_ending = tl_arena_printf(&self->arena, "%s.dtsx", wanted);
    int result =
        archive && with_ending ? tl_project_open(self, archive, error) : tl_fail_memory(error);
    if (result < 0)
        return result;
    *package = tl_project_find(self, tl_package_names_file(wanted) ? wanted : with_ending);
    if (*package)
        return 0;
    size_t count = 0;
    tl_error_set(error, "name a package of the project, as %s/PACKAGE; it has", archive);
    for (size_t i = 0; i < self->count; i++) {
        if (tl_package_names_file(self->files[i].name)) {
            *package = &self->files[i];
            tl_error_append(error, "%s %s", count++ ? "," : "", self->files[i].name);
        }
    }
    if (count == 0)
        tl_error_append(error, " none");
    return count == 1 && !*wanted ? 0 : -ENOENT;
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
