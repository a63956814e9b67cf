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

/* A package's name as the store's `=` knows it. A miss is -ENOENT, and names the home. */
int tl_lookup_package(tl_store *store, const char *text, tl_arena *arena, const char **package,
                      tl_error *error);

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
