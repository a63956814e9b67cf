/* launch.h - a package with all that it takes to run it: what `run`, `create` and `start` share. */
#ifndef TL_APP_LAUNCH_H
#define TL_APP_LAUNCH_H

#include <argp.h>

#include "agent/runtime/package.h"
#include "proto/base/id.h"

/* The numbers are those of SetEnvironment.Variable.Origin. */
typedef enum { TL_FROM_TEXT, TL_FROM_VARIABLE, TL_FROM_FILE, TL_ORIGIN_COUNT } tl_origin;

/* A parameter as the user gave it. One that comes from a variable or a file is sensitive. */
typedef struct {
    const char *name;
    tl_origin origin;
    const char *text; /* the value, or the name of what has it */
} tl_given;

/* Begins as all zeros. */
typedef struct {
    const char *file;        /* or FOLDER/PROJECT/PACKAGE, until it is loaded */
    const char *environment; /* that is to supply a deployed package's parameters */
    const char *folder;      /* that the arguments are relative to; NULL for the working folder */
    tl_given *given;
    size_t given_count;
    tapline_run_options options;
    tl_uuid uuid;
    int64_t id;

    int64_t deployed_file, reference; /* their ids, or 0 */
    tl_buffer text;                   /* of the package */
    tl_project
        project; /* has no folder unless the package is in an .ispac, or is a deployed .dtsx */

    /* Set by tl_launch_prepare. There is an argument for each of `given`. */
    tl_package *package;
    tl_arguments arguments;
    tl_package_paths paths;

    tapline_task *run;
    tl_error problem; /* why recording was off or incomplete; empty if all was well */
    tl_arena arena;
} tl_launch;

/* A child parser for PACKAGE, --param and its kin, --last-rows and --logging. On ARGP_KEY_INIT,
 * point its `state->child_inputs` entry at a tl_launch. */
extern const struct argp tl_launch_argp;

/* Reads NAME=TEXT, or ends the program with a usage error. */
tl_given tl_given_parse(struct argp_state *state, tl_origin origin, const char *text,
                        tl_arena *arena);

/* Loads the package from its file or from the catalog, unless that has been done. */
int tl_launch_load(tl_launch *self, tl_error *error);

/* Loads it, and lists its paths as tl_package_list_paths does. */
int tl_launch_list_paths(tl_launch *self, tl_arena *arena, tl_package_paths *paths,
                         tl_error *error);

/* Makes the arguments, without reading any variable or file or looking for missing ones. */
int tl_launch_outline(tl_launch *self, tl_error *error);

/* Loads and checks the package. Variables and files are read only if it is about to run. */
int tl_launch_prepare(tl_launch *self, bool about_to_run, tl_error *error);

/* Masks columns on every path. Refuses one that no path has, since that would hide nothing. */
int tl_launch_mask(tl_launch *self, char *const *names, size_t count, tl_error *error);

/* Begins the run under `uuid`. From here until it ends, SIGINT and SIGTERM cancel it. */
void tl_launch_begin(tl_launch *self);

/* Runs the tasks, with progress on stderr, and ends the run. Returns the exit status. */
int tl_launch_finish(tl_launch *self);

void tl_launch_free(tl_launch *self);

#endif
