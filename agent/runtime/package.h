/* package.h - loading a package, checking it and running it. docs/packages.md has the format. */
#ifndef TL_RUNTIME_PACKAGE_H
#define TL_RUNTIME_PACKAGE_H

#include <stdatomic.h>

#include "agent/runtime/model/project.h"
#include "proto/base/arena.h"
#include "proto/base/buffer.h"
#include "proto/rows/batch.h"
#include "proto/wire/path_match.h"
#include "tapline.h"

typedef struct tl_package tl_package;

/* Whether a file's name is that of a package, in a format that can be loaded. */
bool tl_package_names_file(const char *file);

/* Fills an empty buffer with the file. */
int tl_package_read(const char *file, tl_buffer *text, tl_error *error);

/* Refuses what is wrong whatever the parameters and the data are. Messages give file and line. */
int tl_package_load(const char *file, tl_span text, tl_package **package, tl_error *error);

/* The same for a package whose project is not the folder that `file` is in. */
int tl_package_load_from(tl_project *project, const char *file, tl_span text, tl_package **package,
                         tl_error *error);
void tl_package_free(tl_package *self);

const char *tl_package_name(const tl_package *self);
const char *tl_package_description(const tl_package *self); /* NULL if it has none */
bool tl_package_is_ssis(const tl_package *self);

typedef struct {
    const char *file;
    size_t line;
} tl_place;

#define TL_PROJECT_SPACE "$Project"

/* A parameter or a variable. */
typedef struct {
    tl_place place;
    tl_field field;
    const char *initial; /* as text; NULL for NULL */
    const char *description;
    bool required;
    bool sensitive;
    const char *space;                /* "$Project", say; NULL for "$Package" or "User" */
    const struct tl_node *expression; /* of a variable, which has its value whenever it is read */
} tl_declaration;

typedef struct {
    tl_declaration *items;
    size_t count;
} tl_declarations;

tl_declarations tl_package_parameters(const tl_package *self);

static inline bool tl_parameter_is_projects(const tl_declaration *self)
{
    return self->space && strcmp(self->space, TL_PROJECT_SPACE) == 0;
}

/* A value for a parameter. */
typedef struct {
    const char *name;
    const char *value; /* NULL if it will be known only when the run starts */
    bool sensitive;
    bool of_project; /* set by tl_package_identify */
} tl_argument;

/* Something that the package's author had, and what stands for it here. */
typedef struct {
    const char *from, *to;
} tl_redirection;

typedef struct {
    const tl_redirection *items;
    size_t count;
} tl_redirections;

/* All zeros leaves every parameter at its default. */
typedef struct {
    const tl_argument *items;
    size_t count;
    const char *folder; /* that their file names are relative to; NULL for the working folder */

    tl_redirections paths;       /* the start of a file's name, to a folder or file */
    tl_redirections connections; /* a connection's name or `*`, to an ODBC string */
    tl_redirections scripts;     /* a script task's name or `*`, to a shell command */
} tl_arguments;

/* Spells the argument's name as the package does, and marks it if its parameter is sensitive. */
int tl_package_identify(const tl_package *self, tl_argument *argument, tl_error *error);

/* Refuses a value that is not of its parameter's type. */
int tl_package_check_argument(const tl_package *self, const tl_argument *argument, tl_error *error);

/* Refuses a package that has parts which are not supported. With a `report`, each gets a line in
 * it, and so does each that is only worth a warning. With no `arguments`, script tasks pass. */
int tl_package_vet(const tl_package *self, const tl_arguments *arguments, tl_buffer *report,
                   tl_error *error);

/* In the order that a run opens them. `names` is ready for tl_path_choose. */
typedef struct {
    tl_path_name *names;
    tl_schema *columns; /* of each; no fields where they cannot be known yet */
    size_t count, room;
} tl_package_paths;

/* Lists the paths of a package, even if it cannot run for want of a parameter or an input.
 * `arguments` may be NULL. The result lives in `arena`. */
int tl_package_list_paths(const tl_package *self, const tl_arguments *arguments, tl_arena *arena,
                          tl_package_paths *paths, tl_error *error);

/* Refuses all that can be seen to be wrong without moving a row, and lists the paths. It changes
 * no file, and reads nothing from a pipe. */
int tl_package_check(const tl_package *self, const tl_arguments *arguments, tl_arena *arena,
                     tl_package_paths *paths, tl_error *error);

/* The run that a package reports into, and whoever watches it. */
typedef struct {
    tapline_task *run;
    int64_t id;                  /* 0 if it has none yet */
    const atomic_bool *canceled; /* set from anywhere, to stop at the next batch */

    /* Is told, on the calling thread, the events that are worth a person's notice. */
    void (*show)(const char *task, const tapline_event *event);
} tl_execution;

/* Runs the tasks, and leaves the run for the caller to end. A failure's cause is an error event. */
tapline_outcome tl_package_run(const tl_package *self, const tl_arguments *arguments,
                               const tl_execution *execution);

#endif
