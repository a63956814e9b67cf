/* path_match.h - what a user may type to mean a path. Case is ignored throughout. */
#ifndef TL_WIRE_PATH_MATCH_H
#define TL_WIRE_PATH_MATCH_H

#include <stdbool.h>
#include <stddef.h>

#include "proto/base/error.h"

#define TL_EVERY_PATH "*"

/* An identification string, from a source and an output. */
#define TL_ID_STRING_FORMAT "Paths[%s.%s]"

typedef struct {
    const char *package_path; /* its task: `\Package\Data Flow Task` */
    const char *task_guid;    /* may be NULL */
    const char *id_string;    /* `Paths[Capital.Derived Column Output]` */
    const char *source;       /* `Capital` */
    bool secondary;           /* not the output that `source` alone stands for */
} tl_path_name;

/* Whether `wanted` is this path's identification string, its source or `*`. This is how a tap
 * meets a path that had no name when the tap was added. `task` is a task's name, package path or
 * GUID; NULL or "" is any task. */
bool tl_path_matches(const tl_path_name *path, const char *wanted, const char *task);

/* Picks one of the paths there are: by identification string, else by source, else by a part of
 * the string. Returns its index, or -ENOENT with a message that lists the paths it could be. */
int tl_path_choose(const tl_path_name *paths, size_t count, const char *wanted, const char *task,
                   tl_error *error);

#endif
