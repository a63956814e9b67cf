/* mask.h - a copy of a run from which the values of some columns are gone.
 *
 * Every part of a masked bundle is made from the copy, so none can have more than it has. */
#ifndef TL_BUNDLE_MASK_H
#define TL_BUNDLE_MASK_H

#include "collector/bundle/bundle.h"

/* Copies the run, with its ids, into an empty store. A name that no column has is -ENOENT. */
int tl_mask_copy(tl_store *from, int64_t run, tl_bundle_masks masks, tl_store *to, tl_error *error);

/* What was done, for the manifest. */
extern const char tl_mask_explanation[];

#endif
