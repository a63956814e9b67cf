/* unusual.h - what `why` adds for an unusual run: since when, what else changed, and examples. */
#ifndef TL_ANSWERS_WHY_UNUSUAL_H
#define TL_ANSWERS_WHY_UNUSUAL_H

#include "collector/answers/why/tables.h"

/* Adds those of the `most` runs before this one that had its first finding too to
 * TL_WHY_SAME_CAUSE, and returns how many runs it went through. */
int64_t tl_why_find_same_finding(tl_why *self, tl_store *store, int64_t most);

/* Returns the run since which every run that was judged has had that finding. It may be this one.
 */
int64_t tl_why_find_onset(const tl_why *self, tl_store *store);

/* Fills TL_WHY_VARIABLES and TL_WHY_SURROUNDINGS. */
void tl_why_find_changes(tl_why *self, tl_store *store, int64_t baseline);

/* Returns the first finding of a check whose rows are stored, and gives its tap. Or NULL. */
const tl_value *tl_why_find_check(const tl_why *self, tl_store *store, int64_t *tap);

/* Fills TL_WHY_EXAMPLES and `examples`, with that check's rows or else for the first finding. */
int tl_why_read_examples(tl_why *self, tl_store *store, tl_error *error);

#endif
