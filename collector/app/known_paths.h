/* known_paths.h - the paths that a run has or will have, as far as can be told now. */
#ifndef TL_APP_KNOWN_PATHS_H
#define TL_APP_KNOWN_PATHS_H

#include "agent/runtime/package.h"
#include "collector/app/reading.h"
#include "collector/rows/table.h"

/* Those that the package of a created run declares, with the columns that its parameters give.
 * There are none for any other run, and `paths` is then left as it is. */
int tl_created_run_paths(tl_store *store, int64_t run, tl_arena *arena, tl_package_paths *paths,
                         tl_error *error);

/* The same as rows of tl_path_schema. */
int tl_created_run_read_paths(tl_store *store, int64_t run, tl_table *table, tl_error *error);
void tl_package_paths_add(const tl_package_paths *paths, tl_table *table);

/* Those of any run. `complete` gets whether no other can appear, as one may in a program. */
int tl_known_paths(tl_store *store, int64_t run, tl_arena *arena, tl_package_paths *paths,
                   bool *complete, tl_error *error);

#endif
