/* picking.h - for a caller that can make any of its rows, but finds it costly to make them all.
 *
 * It asks how many are wanted from the end of its batch, and skips the others. Then it gives those
 * of the skipped rows that the profile has picked, and then the wanted ones as usual. Each function
 * accepts a NULL path. */
#ifndef TL_API_PICKING_H
#define TL_API_PICKING_H

#include "agent/include/tapline.h"
#include "proto/base/buffer.h"

/* As tapline_rows_wanted, but it asks for nothing on the profile's behalf. */
size_t tl_picking_wanted(tapline_path *path);

/* As tapline_rows_skip. It adds to `picks` the number of each picked row among these, counting from
 * 0, as a uint64_t. With no `picks`, the profile does without them. */
void tl_picking_skip(tapline_path *path, uint64_t rows, tl_buffer *picks);

/* While this is on, the rows that are given or skipped are the picked ones, in their order. They
 * have been counted already, and only the profile sees them. No other thread may use the path. */
void tl_picking_set(tapline_path *path, bool picking);

/* How many picks at the front of a list, which is not empty, are neighbours. */
static inline size_t tl_picking_run(const uint64_t *picks, size_t count)
{
    size_t run = 1;
    while (run < count && picks[run] == picks[0] + run)
        run++;
    return run;
}

#endif
