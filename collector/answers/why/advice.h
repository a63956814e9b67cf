/* advice.h - what the reader of `why` should bear in mind, and the commands to try. */
#ifndef TL_ANSWERS_WHY_ADVICE_H
#define TL_ANSWERS_WHY_ADVICE_H

#include "collector/answers/why/tables.h"

/* Fills TL_WHY_NOTES and TL_WHY_COMMANDS, given all the rest. */
void tl_why_advise(tl_why *self, tl_store *store);

/* Whether the run or its failed task got SIGKILL. */
bool tl_why_was_killed(const tl_why *self);

#endif
