/* command_line.h - the credentials in a command line; see agent/lib/secrets/credentials.h.
 *
 * Each is hidden where it stands and, unless it is too short for that, in all that the task records
 * from then on. The results are in `arena`, and are NULL for want of memory. */
#ifndef TL_EXEC_COMMAND_LINE_H
#define TL_EXEC_COMMAND_LINE_H

#include "agent/include/tapline.h"
#include "proto/base/arena.h"

/* For a line of shell. */
char *tl_hide_in_text(tapline_task *task, const char *text, tl_arena *arena);

/* For a command's arguments, which end with NULL. Gives them as a shell would take them. */
char *tl_hide_in_words(tapline_task *task, char *const *words, tl_arena *arena);

#endif
