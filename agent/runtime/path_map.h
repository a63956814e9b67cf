/* path_map.h - where a file that a package names is to be found on this machine. */
#ifndef TL_PATH_MAP_H
#define TL_PATH_MAP_H

#include "agent/runtime/scope.h"

#define TL_WORKING_FOLDER ""

/* Replaces `*path` by one that can be opened: redirected, or else relative to `folder`. Refuses a
 * Windows path that is not redirected. */
int tl_path_resolve(const tl_scope *scope, const char *folder, tl_arena *arena, const char **path,
                    tl_error *error);

#endif
