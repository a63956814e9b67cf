/* command_line.h - what is read from a job's command line: its credentials, and a name for the job.
 */
#ifndef TL_EXEC_COMMAND_LINE_H
#define TL_EXEC_COMMAND_LINE_H

#include "agent/include/tapline.h"
#include "proto/base/arena.h"

/* Hides each credential in a line of shell and, unless it is too short for that, in all that the
 * task records from then on. The result is in `arena`, and is NULL for want of memory. */
char *tl_hide_in_text(tapline_task *task, const char *text, tl_arena *arena);

/* The same for a command's arguments, which end with NULL. Gives them as a shell would take them.
 */
char *tl_hide_in_words(tapline_task *task, char *const *words, tl_arena *arena);

/* Names a job after its script, and never after the interpreter. `words` ends with NULL. The result
 * lies in them, in `arena`, or is a constant. */
const char *tl_name_of_command(char *const *words, tl_arena *arena);

#endif
