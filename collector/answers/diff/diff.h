/* diff.h - how a run differs from another, or the rows after a step from those before it. */
#ifndef TL_ANSWERS_DIFF_H
#define TL_ANSWERS_DIFF_H

#include "collector/answers/diff/tables.h"

/* The caller frees it even after a failure. */
int tl_diff_read(tl_diff *self, tl_store *store, const tl_diff_request *request, tl_error *error);

/* One line: an object with the summary's fields, and an array for each section. */
void tl_diff_json(const tl_diff *self, tl_buffer *out);

/* Accepts all zeros. */
void tl_diff_free(tl_diff *self);

#endif
