/* project.h - the files that a package shares a folder, an .ispac or a deployed version with:
 * other packages, connection managers and Project.params. */
#ifndef TL_RUNTIME_MODEL_PROJECT_H
#define TL_RUNTIME_MODEL_PROJECT_H

#include "proto/base/arena.h"
#include "proto/base/buffer.h"

#define TL_PROJECT_PARAMETERS "Project.params"
#define TL_SSIS_FILE_SIZE_MAX (32 << 20)

typedef struct {
    const char *name;
    const char *path; /* for messages, and to read it by */
    tl_span text;     /* no data until it has been read */
} tl_project_file;

/* Begins as all zeros. */
typedef struct {
    tl_arena arena;
    const char *folder; /* that the file names in its packages are relative to */
    const char *name;   /* the one in an .ispac's manifest; else NULL */
    tl_project_file *files;
    size_t count;
    size_t size; /* of the texts */
} tl_project;

bool tl_file_has_ending(const char *file, const char *ending);

/* Whether a file's name is that of a package, in a format that can be loaded. */
bool tl_package_names_file(const char *file);

/* Fills an empty buffer with the file. */
int tl_package_read(const char *file, tl_buffer *text, tl_error *error);

/* Whether a file with this name belongs to a project. */
bool tl_project_takes(const char *name);

/* Copies a file in. With no data, the file is read from `folder` when it is first wanted. */
int tl_project_add(tl_project *self, const char *folder, const char *name, tl_span text,
                   tl_error *error);

/* Fills one that is all zeros. */
int tl_project_copy(tl_project *self, const tl_project *from, tl_error *error);

/* Ignores case, as Windows does. Returns NULL if there is no such file. */
tl_project_file *tl_project_find(const tl_project *self, const char *name);

/* Makes sure that the file has its text. */
int tl_project_fetch(tl_project *self, tl_project_file *file, tl_error *error);

void tl_project_close(tl_project *self);

#endif
