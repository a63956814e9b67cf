/* known_paths.h - the paths that a run has or will have, as far as can be told now. */
#ifndef TL_APP_KNOWN_PATHS_H
#define TL_APP_KNOWN_PATHS_H

#include "agent/runtime/package.h"
#include "collector/app/reader.h"
#include "collector/rows/table.h"

/* Lists the paths that the package of a created run declares, with the columns that its parameters
 * give. For any other run, it leaves `paths` as it is. */
int tl_created_run_paths(tl_store *store, int64_t run, tl_arena *arena, tl_package_paths *paths,
                         tl_error *error);

/* These add declared paths to a table of tl_path_schema. */
int tl_created_run_read_paths(tl_store *store, int64_t run, tl_table *table, tl_error *error);
void tl_package_paths_add(const tl_package_paths *paths, tl_table *table);

/* Lists the paths of any run. `complete` gets whether these are all, which is never known of a
 * program, since it may open another at any time. */
int tl_known_paths(tl_store *store, int64_t run, tl_arena *arena, tl_package_paths *paths,
                   bool *complete, tl_error *error);

#endif
