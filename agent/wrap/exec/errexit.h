/* errexit.h - records the line and command at which `set -e` ends a bash script.
 *
 * Only bash knows them, so it is given traps that send a note. The script is read first, and each
 * means is used only if nothing in its text could tell:
 *
 * - An ERR trap has the line. The script's own takes its place.
 * - `set -E` hands that trap on to functions. It shows in $-, and would hand on the script's too.
 * - Failing that, an EXIT trap has the command, which is then looked for in the script. */
#ifndef TL_EXEC_ERREXIT_H
#define TL_EXEC_ERREXIT_H

#include "agent/include/tapline.h"
#include "proto/base/arena.h"
#include "proto/base/buffer.h"

#define TL_ERREXIT_NOTE 'E'

/* All zeros watches nothing. */
typedef struct {
    const char *script;  /* its text, or NULL if the job is no bash script that uses `set -e` */
    const char *file;    /* NULL for a line */
    const char *options; /* those that bash is started with */
    char *note;          /* the first */
    tl_arena arena;
} tl_errexit;

/* Reads the job, which is `line` or else `command`. Returns the code that has bash send its note to
 * the file `inbox`, or NULL if there is to be none. */
const char *tl_errexit_watch(tl_errexit *self, const char *line, char *const *command,
                             const char *inbox);

void tl_errexit_observe(tl_errexit *self, const char *note);

/* Records where the script stopped, if it `failed` of its own accord. */
void tl_errexit_close(tl_errexit *self, tapline_task *task, bool failed);

#endif
