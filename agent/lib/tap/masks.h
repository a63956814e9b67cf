/* masks.h - a list of the columns that a user has masked. It is a buffer of names, each ending in
 * NUL, and it only grows. */
#ifndef TL_TAP_MASKS_H
#define TL_TAP_MASKS_H

#include "agent/lib/recorder/recorder.h"

bool tl_masks_cover(const tl_buffer *self, const char *column);

/* These add the names that are not covered yet, and return whether there were any. */
bool tl_masks_add_all(tl_buffer *self, const tl_buffer *other);

/* A mask outlasts its tap. It covers the run's other taps and paths too, or the values would still
 * be on disk, in the last rows of the step before. */
bool tl_masks_add_of_taps(tl_buffer *self, const tl_recorder *recorder);

#endif
