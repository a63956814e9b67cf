/* launch.h - a package with all that it takes to run it: what `run`, `create` and `start` share. */
#ifndef TL_APP_LAUNCH_H
#define TL_APP_LAUNCH_H

#include "agent/runtime/package.h"
#include "collector/answers/home/catalog.h"
#include "proto/base/id.h"

/* Begins as all zeros. */
typedef struct {
    const char *file;        /* or FOLDER/PROJECT/PACKAGE, until it is loaded */
    const char *environment; /* that is to supply a deployed package's parameters */
    const char *folder;      /* that the arguments are relative to; NULL for the working folder */
    tl_buffer given;         /* of tl_given */
    tapline_run_options options;
    tl_uuid uuid;
    int64_t id;

    int64_t deployed_file, reference; /* their ids, or 0 */
    const char *deployed_name;        /* FOLDER/PROJECT/PACKAGE, or NULL */
    tl_buffer text;                   /* of the package */

    /* It has no folder unless the package is in an .ispac, or is a deployed .dtsx. */
    tl_project project;

    /* Set by tl_launch_prepare. There is an argument for each of `given`. */
    tl_package *package;
    tl_arguments arguments;
    tl_package_paths paths;

    tapline_task *run;
    tl_error problem; /* why recording was off or incomplete; empty if all was well */
    tl_arena arena;
} tl_launch;

static inline size_t tl_launch_given_count(const tl_launch *self)
{
    return self->given.size / sizeof(tl_given);
}

static inline const tl_given *tl_launch_given(const tl_launch *self, size_t index)
{
    return (const tl_given *)self->given.data + index;
}

/* The full name of a package that has been loaded, which its runs and taps go by. */
static inline const char *tl_launch_full_name(const tl_launch *self)
{
    return self->deployed_name ?: self->package->name;
}

/* What this machine has in place of the author's folders, databases and scripts. It holds for every
 * package that the process runs, and is never stored. Only the redirections in it count. */
extern tl_arguments tl_launch_redirections;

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

/* Whether a word names a deployed package: it has three parts, and no file has that name. */
bool tl_deployed_is_meant(const char *word);

/* Gives a launch the newest version of a package, and the server's logging level if it has none. */
int tl_deployed_find(tl_launch *launch, tl_store *store, tl_catalog_place place, tl_error *error);

/* Gives a launch the name and the text of its `deployed_file`. */
int tl_deployed_read(tl_launch *launch, tl_store *store, tl_error *error);

/* Adds the parameters that the catalog and its `reference` supply, unless they were given. */
int tl_deployed_supply(tl_launch *launch, tl_store *store, tl_error *error);

/* RuntimeLineage, which is the last of SSIS's levels, is taken as Basic. */
enum { TL_SSIS_LOGGING_MAX = 4 };
tapline_logging tl_logging_of_ssis(int64_t level);

/* Joins the names that were given to --mask as tapline_run_options takes them. With no names, it
 * leaves `mask` as it is. */
int tl_mask_join(char *const *names, size_t count, tl_arena *arena, const char **mask,
                 tl_error *error);

#endif
