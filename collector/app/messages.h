/* messages.h - what Tapline itself says on stderr, and the statuses that it exits with. */
#ifndef TL_APP_MESSAGES_H
#define TL_APP_MESSAGES_H

#include "proto/base/arena.h"
#include "proto/base/buffer.h"

enum {
    TL_EXIT_DONE = 0,
    TL_EXIT_FAILED = 1,  /* the run or script failed, there are differences, or there is damage */
    TL_EXIT_TROUBLE = 2, /* wrong usage, unusable input, or anything else */
};

/* Prints "tapline: <text>" on stderr, with control characters escaped on a terminal. */
void tl_say(const char *format, ...) TL_PRINTF(1);

/* The same for each line of a text. */
void tl_say_lines(const char *lines);

/* Has this thread add its lines to `lines` and not print them, until that is NULL again. */
void tl_say_into(tl_buffer *lines);

/* Returns a word quoted for the shell, for a command that a message suggests. */
const char *tl_quoted(const char *word, tl_arena *arena);

/* Turns a function's result into an exit status, saying why if it failed. */
int tl_exit_status(int result, const tl_error *error);

#endif
