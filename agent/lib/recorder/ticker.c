#include "agent/lib/recorder/ticker.h"

#include <sys/param.h>

#include "agent/lib/recorder/guest.h"
#include "proto/base/clock.h"
#include "proto/base/file.h"

enum {
    REACH = 1 << 16,
    SLOWEST_READING = 400, /* ticks; one that took more was interrupted, and cannot be placed */
};

static bool counter_is_steady;

static void ask_kernel(void)
{
    char source[16];
    int cancel_state = tl_cancel_put_off();
    (void)tl_read_start("/sys/devices/system/clocksource/clocksource0/current_clocksource", source,
                        sizeof source);
    tl_cancel_restore(cancel_state);
    counter_is_steady = strcmp(source, "tsc\n") == 0;
}

static void measure_rate(tl_ticker *self, tl_instant now)
{
    int64_t interval = now.clock - self->base.clock;
    if (interval < TL_MILLISECOND)
        return;
    /* A long interval may include a suspend, and means that there is no burst anyway. */
    bool usable = interval < 20 * TL_MILLISECOND && now.ticks > self->base.ticks;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (usable)
        pthread_once(&once, ask_kernel);
    self->rate = usable && counter_is_steady
                     ? ((uint64_t)interval << 32) / (now.ticks - self->base.ticks)
                     : 0;
    self->base = now;
}

void tl_ticker_set(tl_ticker *self, bool exact)
{
    uint64_t before = tl_ticks();
    int64_t clock = tl_clock();
    self->anchor = (tl_instant){tl_ticks(), clock};
    self->latest = MAX(self->latest, clock);
    self->reach = 0;
    if (exact || self->anchor.ticks - before > SLOWEST_READING)
        return;
    measure_rate(self, self->anchor);
    self->reach = self->rate ? REACH : 0;
}
