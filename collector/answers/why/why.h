/* why.h - what went wrong in a run or was unusual, what led up to it, and what to try next.
 *
 * Every part is bounded and is found through an index, so the time does not grow with the run or
 * the store. */
#ifndef TL_ANSWERS_WHY_H
#define TL_ANSWERS_WHY_H

#include "collector/answers/why/tables.h"

/* The caller frees it even after a failure. */
int tl_why_read(tl_why *self, tl_store *store, int64_t run, tl_error *error);

/* Accepts all zeros. */
void tl_why_free(tl_why *self);

/* One line: an object with the fields of the run and the verdict, and a member for each table. */
void tl_why_json(const tl_why *self, tl_buffer *out);

#endif
