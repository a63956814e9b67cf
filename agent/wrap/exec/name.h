/* name.h - what to call a job that was given no name: its script, and never the interpreter. */
#ifndef TL_EXEC_NAME_H
#define TL_EXEC_NAME_H

#include "proto/base/arena.h"

/* `words` ends with NULL. The result lies in them, in `arena`, or is a constant. */
const char *tl_name_of_command(char *const *words, tl_arena *arena);

#endif
