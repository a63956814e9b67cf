/* pump.h - stdin to stdout, a chunk at a time, with a look at each before it goes on.
 *
 * The bytes are copied, and not spliced: a writer that lent its pages with vmsplice may fill them
 * again once its own pipe is empty, while the next pipe would still refer to them. */
#ifndef TL_PROBE_PUMP_H
#define TL_PROBE_PUMP_H

#include "proto/base/buffer.h"

#define TL_PUMP_CHUNK (1 << 20)

typedef struct {
    _Alignas(64) char chunk[TL_PUMP_CHUNK];
    uint64_t passed;
    bool widened;
} tl_pump;

/* Whether nothing comes for this long. */
bool tl_pump_is_idle(int milliseconds);

/* Returns 0, or -1 with errno set. A read of no bytes is the end. */
int tl_pump_read(tl_pump *self, uint64_t rows_so_far, tl_span *bytes);

#endif
