/* path_map.h - where a file that a package names is to be found on this machine. */
#ifndef TL_RUNTIME_MODEL_PATH_MAP_H
#define TL_RUNTIME_MODEL_PATH_MAP_H

#include "agent/runtime/model/scope.h"

/* Replaces `*path` by one that can be opened: redirected, or else relative to `folder`. Refuses a
 * Windows path that is not redirected. */
int tl_path_resolve(const tl_scope *scope, const char *folder, tl_arena *arena, const char **path,
                    tl_error *error);

/* The same for a command, which runs in a folder of its own: a path that changes is made absolute.
 */
int tl_path_resolve_for_command(const tl_scope *scope, tl_arena *arena, const char **path,
                                tl_error *error);

/* What a command is given for a text: a Windows path is redirected if an option says where to. */
const char *tl_path_as_argument(const tl_scope *scope, tl_arena *arena, const char *text);

bool tl_path_is_from_windows(const char *path);

/* Where this process looks for the configuration files that SSIS packages name. They are read on
 * loading, before a run has its arguments. */
extern tl_redirections tl_configuration_paths;

#endif
