/* pump.h - stdin to stdout, a chunk at a time, with a look at each before it goes on.
 *
 * Between two busy pipes the pages themselves move, and the look is the only copy. */
#ifndef TL_PROBE_PUMP_H
#define TL_PROBE_PUMP_H

#include "proto/buffer.h"

#define TL_PUMP_CHUNK (256 << 10)

typedef struct {
    _Alignas(64) char chunk[TL_PUMP_CHUNK];
    int mirror[2]; /* a pipe of its own to look through; -1 unless both streams are pipes */
    bool busy;     /* the latest chunk was large */
    bool mirrored; /* and it is still in stdin */
} tl_pump;

void tl_pump_open(tl_pump *self);

/* Whether nothing comes for this long. */
bool tl_pump_is_idle(int milliseconds);

/* The first waits for the next bytes; none mean the end. The second must then be given them. Both
 * return 0, or -1 with errno set, and wait on a stream that another program left non-blocking. */
int tl_pump_look(tl_pump *self, tl_span *bytes);
int tl_pump_pass(const tl_pump *self, tl_span bytes);

void tl_pump_close(tl_pump *self);

#endif
