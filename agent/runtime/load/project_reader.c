#include "agent/runtime/load/project_reader.h"

#include <stdlib.h>
#include <zip.h>

#include "agent/runtime/load/dtsx/xml.h"
#include "lazy/zip.h"
#include "proto/base/escape.h"
#include <dirent.h>

/* ---- An .ispac, which is a ZIP file. Nothing of it is ever written to disk. ---- */

#define MANIFEST "@Project.manifest"

typedef struct {
    const char *file;
    zip_t *zip;
    tl_project *project;
    tl_buffer text; /* of the last entry that was read */
} ispac;

/* The size that an entry claims is not believed: what counts is what it inflates to. */
static int inflate_entry(ispac *self, zip_uint64_t index, const char *name, tl_error *error)
{
    enum { STEP = 64 << 10 };
    tl_buffer_clear(&self->text);
    zip_file_t *entry = zip_fopen_index(self->zip, index, 0);
    if (!entry)
        return tl_fail(error, -EINVAL, "cannot read %s in %s: %s", name, self->file,
                       zip_strerror(self->zip));
    int result = 0;
    for (zip_int64_t got = 1; result == 0 && got > 0;) {
        char *room = tl_buffer_room(&self->text, STEP);
        if (!room)
            result = tl_fail_memory(error);
        else if ((got = zip_fread(entry, room, STEP)) < 0)
            result = tl_fail(error, -EINVAL, "cannot read %s in %s: %s", name, self->file,
                             zip_file_strerror(entry));
        else if ((self->text.size += (size_t)got) > TL_SSIS_FILE_SIZE_MAX)
            result = tl_fail(error, -EFBIG, "%s in %s is over %d MiB, the most for one file", name,
                             self->file, TL_SSIS_FILE_SIZE_MAX >> 20);
    }
    zip_fclose(entry);
    return result;
}

static int add_entry(ispac *self, zip_uint64_t index, tl_error *error)
{
    char *name = tl_arena_text(&self->project->arena, zip_get_name(self->zip, index, 0) ?: "");
    if (!name)
        return tl_fail_memory(error);
    tl_percent_decode(name); /* it is part of a URI */
    if (strpbrk(name, "/\\"))
        return tl_fail(error, -EINVAL, "%s has the entry '%s', and an .ispac has no folders",
                       self->file, name);
    if (!tl_project_takes(name))
        return 0;
    if (tl_project_find(self->project, name))
        return tl_fail(error, -EINVAL, "%s has two entries called '%s'", self->file, name);
    int result = inflate_entry(self, index, name, error);
    return result < 0 ? result
                      : tl_project_add(self->project, self->file, name, tl_buffer_span(&self->text),
                                       error);
}

static int read_manifest(ispac *self, tl_error *error)
{
    zip_int64_t index = zip_name_locate(self->zip, MANIFEST, ZIP_FL_NOCASE);
    if (index < 0)
        return tl_fail(error, -EINVAL, "%s is not an SSIS project: it has no " MANIFEST,
                       self->file);
    tl_arena *arena = &self->project->arena;
    const char *path = tl_arena_printf(arena, "%s/" MANIFEST, self->file);
    tl_xml *root;
    int result =
        path ? inflate_entry(self, (zip_uint64_t)index, MANIFEST, error) : tl_fail_memory(error);
    if (result < 0 ||
        (result = tl_xml_parse(path, tl_buffer_span(&self->text), arena, &root, error)) < 0)
        return result;
    const tl_xml *name =
        tl_xml_member(tl_xml_child(root, "Properties"), "Property", "Name", "Name");
    self->project->name = name ? name->text : NULL;
    return 0;
}

static int read_archive(const char *file, tl_project *project, tl_error *error)
{
    int code = 0;
    ispac self = {file, zip_open(file, ZIP_RDONLY, &code), project};
    if (!self.zip) {
        zip_error_t cause;
        zip_error_init_with_code(&cause, code);
        tl_error_set(error, "cannot read %s: %s", file, zip_error_strerror(&cause));
        zip_error_fini(&cause);
        return -EINVAL;
    }
    int result = read_manifest(&self, error);
    for (zip_int64_t i = 0; result == 0 && i < zip_get_num_entries(self.zip, 0); i++)
        result = add_entry(&self, (zip_uint64_t)i, error);
    zip_discard(self.zip);
    tl_buffer_free(&self.text);
    return result;
}

/* ---- Opening a project ---- */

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
    return archive ? read_archive(source, self, error) : list_folder(self, source, error);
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
