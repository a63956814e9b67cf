/* label.h - which values a profile may spell out.
 *
 * One customer can fill a batch, so repeating is not enough to make a value a category. A value
 * that gets no label is still counted, and followed from run to run by its group's id. */
#ifndef TL_PROFILE_LABEL_H
#define TL_PROFILE_LABEL_H

#include "proto/base/span.h"

/* No fewer rows are a group. */
enum { TL_GROUP_ROWS = 10 };

/* Whether a value that was seen in this many rows of the column with this name may be kept. */
bool tl_may_be_label(tl_span value, uint64_t rows, const char *column);

#endif
