/* subprocess.h - running a program for a task, and recording what it says. */
#ifndef TL_RUNTIME_ENGINE_SUBPROCESS_H
#define TL_RUNTIME_ENGINE_SUBPROCESS_H

#include "agent/runtime/engine/task.h"

#define TL_CAPTURE_MAX (1 << 20)

typedef struct {
    const char *const *words;     /* ending with NULL */
    const char *const *variables; /* NAME=VALUE, ending with NULL; or NULL */
    const char *folder;           /* NULL for the package's */
    const char *input;            /* or NULL */
    tl_buffer *captures[2];       /* for stdout and stderr; NULL to make events of the lines */
    int64_t timeout;              /* in seconds; 0 for none */
    int success;                  /* the exit status that is no failure; -1 for any */
} tl_subprocess;

/* The program reports inside the context's task. It is ended, with all that it has started, at the
 * timeout or if the run is canceled. */
int tl_subprocess_run(const tl_subprocess *self, tl_context *context, tl_error *error);

#endif
