/* ticker.h - tl_clock() at under half of its cost, for records that come in a burst.
 *
 * For some 20 µs after a true reading, the time is worked out from the processor's counter, at a
 * rate that is measured again every millisecond. That is true to well under a microsecond, and
 * never goes back. Two processes' records that are closer than that may change places. Where the
 * kernel does not keep time by that counter, every reading is a true one. */
#ifndef TL_RECORDER_TICKER_H
#define TL_RECORDER_TICKER_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t ticks;
    int64_t clock;
} tl_instant;

/* All zeros is a new one. */
typedef struct {
    tl_instant anchor;
    uint64_t reach; /* how many ticks the anchor is good for */
    uint64_t rate;  /* nanoseconds in 2^32 ticks; 0 if it is not known */
    int64_t latest;
    tl_instant base; /* from which the rate is being measured */
} tl_ticker;

static inline uint64_t tl_ticks(void)
{
#ifdef __x86_64__
    return __builtin_ia32_rdtsc();
#else
    return 0;
#endif
}

/* Takes a true reading. With `exact` the next one will be so too. */
void tl_ticker_set(tl_ticker *self, bool exact);

/* Moves `latest` on to the present, or returns false if that takes tl_ticker_set. */
static inline bool tl_ticker_advance(tl_ticker *self)
{
    uint64_t passed = tl_ticks() - self->anchor.ticks;
    if (passed >= self->reach)
        return false;
    int64_t clock = self->anchor.clock + (int64_t)(passed * self->rate >> 32);
    self->latest = clock > self->latest ? clock : self->latest;
    return true;
}

#endif
