/* likely_row.h - picks out, among the rows that a probe kept, the one that broke the next stage. */
#ifndef TL_ANSWERS_WHY_LIKELY_ROW_H
#define TL_ANSWERS_WHY_LIKELY_ROW_H

#include "collector/answers/why/tables.h"

/* Fills TL_WHY_LIKELY and `likely`, given the paths and their rows. With no evidence for any row,
 * they stay empty, and a note says what was searched. */
int tl_why_find_likely_row(tl_why *self, tl_store *store, tl_error *error);

#endif
