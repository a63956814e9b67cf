/* steps.h - what `why` says of a script's steps, from the details that `python -m tapline` records.
 *
 * The detail `path NAME` has the source line that made a path. `merge NAME` says how a merge
 * multiplied rows or left them unmatched, and its counts are variables called `NAME: ...`. */
#ifndef TL_ANSWERS_WHY_STEPS_H
#define TL_ANSWERS_WHY_STEPS_H

#include "collector/answers/why/tables.h"
#include "collector/store/store.h"

/* Notes the source line of the first finding, and those of the uneven merges. Once there are runs
 * to compare with, a merge that was uneven in the last good run too needs a finding of its own. */
void tl_why_note_steps(tl_why *self, tl_store *store);

#endif
