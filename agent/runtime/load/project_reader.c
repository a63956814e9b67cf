#include "agent/runtime/load/project_reader.h"

#include <stdlib.h>
#include <zip.h>

#include "agent/runtime/load/dtsx/xml.h"
#include "lazy/zip.h"
#include "proto/base/escape.h"

#define MANIFEST "@Project.manifest"

typedef struct {
    const char *file;
    zip_t *zip;
    tl_project *project;
    tl_buffer text; /* of the last entry that was read */
} archive;

/* The size that an entry claims is not believed: what counts is what it inflates to. */
static int inflate_entry(archive *self, zip_uint64_t index, const char *name, tl_error *error)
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

static int add_entry(archive *self, zip_uint64_t index, tl_error *error)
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

static int read_manifest(archive *self, tl_error *error)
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

int tl_archive_read(const char *file, tl_project *project, tl_error *error)
{
    int code = 0;
    archive self = {file, zip_open(file, ZIP_RDONLY, &code), project};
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
