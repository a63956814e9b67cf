/* masked_copy.h - a copy of a run from which the values of some columns are gone.
 *
 * Every part of a masked bundle is made from the copy, so none can have more than it has. */
#ifndef TL_STORE_MASKING_MASKED_COPY_H
#define TL_STORE_MASKING_MASKED_COPY_H

#include "collector/store/masking/survey.h"

/* Copies the run, with its ids, into an empty store. A name that the run lacks is -ENOENT.
 * `withheld` gets the names of the other columns that had to go. */
int tl_mask_copy(tl_store *from, int64_t run, tl_bundle_masks masks, tl_store *to,
                 tl_buffer *withheld, tl_error *error);

#endif
