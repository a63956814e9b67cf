/* hiding.h - ways for `exec` and the runtime to keep secrets and masked values out of a run, beyond
 * those of tapline.h. Each function accepts a NULL task. */
#ifndef TL_API_HIDING_H
#define TL_API_HIDING_H

#include "agent/include/tapline.h"
#include "proto/base/arena.h"
#include "proto/rows/batch.h"

/* For a value that is known to be under a sensitive name. */
void tl_hiding_guess(tapline_task *task, const char *value);

/* The text with no secret, and none of its own credentials, which are secrets from now on. It is in
 * `arena`, or NULL for want of memory. */
char *tl_hiding_text(tapline_task *task, const char *text, tl_arena *arena);

/* The rest take no lock, since a tap's filter may fail while it is held. They are for a process in
 * which only the calling thread records. */

/* Whether a message about these columns must not quote their values. Any mask is reason enough: a
 * column may have another name in its file, or have been made from one that is masked. */
bool tl_hiding_covers(const tapline_task *task, tl_schema columns);

/* A tl_censor, whose context is the task. */
void tl_hiding_censor(void *task, tl_schema columns, tl_span value, tl_buffer *out);

#endif
