/* sides.h - doing the same work on both sides of a comparison at once. */
#ifndef TL_ANSWERS_DIFF_SIDES_H
#define TL_ANSWERS_DIFF_SIDES_H

#include "collector/rows/cells.h"

/* `store` is a connection for this call alone. */
typedef int tl_side_work(void *context, int side, tl_store *store, tl_error *error);

/* Uses a second thread if there are enough `rows` to pay for it. */
int tl_on_both_sides(tl_store *store, uint64_t rows, tl_side_work *work, void *context,
                     tl_error *error);

#endif
