/* lookup.h - from what a user typed to the run and path that they meant. */
#ifndef TL_ROWS_LOOKUP_H
#define TL_ROWS_LOOKUP_H

#include "collector/store/store.h"
#include "proto/base/arena.h"
#include "proto/wire/path_match.h"

/* RUN is an id, a UUID, `last` or a package's name. A miss is -ENOENT, and names the home. */
int tl_lookup_run(tl_store *store, const char *text, int64_t *run, tl_error *error);

/* The id of a run that was pruned lately, given its id or UUID; or 0. */
int64_t tl_lookup_pruned_run(tl_store *store, const char *text);

/* A package's identity is its full name, which is what `package` holds in runs, taps, expectations
 * and notices. A deployed package's is this, and all the runs of a package spell it alike. */
#define TL_SQL_FULL_NAME(folder, project, package)                                                 \
    folder " || '/' || " project " || '/' || " package

/* The name that one run's package gave itself, which SSIS's views and the outermost task show. */
#define TL_SQL_OWN_NAME(run) " coalesce(" run ".own_name, " run ".package)"

/* The full name of a package that has run. Its own name will do, unless several have that. A miss
 * is -ENOENT, and names the home. */
int tl_lookup_package(tl_store *store, const char *text, tl_arena *arena, const char **package,
                      tl_error *error);

/* The same for one that may be only deployed or expected. An unknown name stands for itself. */
int tl_lookup_any_package(tl_store *store, const char *text, tl_arena *arena, const char **package,
                          tl_error *error);

/* The full name of the package in a deployed file, or NULL. */
const char *tl_lookup_deployed_name(tl_store *store, int64_t file, tl_arena *arena);

/* A full name as this home's earlier runs spelled it. */
const char *tl_lookup_spelling(tl_store *store, const char *name, tl_arena *arena);

/* Of a package that tl_lookup_package gave. */
int64_t tl_lookup_newest_run(tl_store *store, const char *package);

/* A run's paths in the order that they were opened, each once however often it was. */
int tl_lookup_paths(tl_store *store, int64_t run, tl_arena *arena, tl_path_name **paths,
                    size_t *count, tl_error *error);

/* The same for all the runs of a package that tl_lookup_package gave. */
int tl_lookup_package_paths(tl_store *store, const char *package, tl_arena *arena,
                            tl_path_name **paths, size_t *count, tl_error *error);

/* PATH, in the task that --task names; `task` may be NULL. A miss lists the paths there are. */
int tl_lookup_path(tl_store *store, int64_t run, const char *text, const char *task,
                   tl_arena *arena, tl_path_name *path, tl_error *error);

#endif
