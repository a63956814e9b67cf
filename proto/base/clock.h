/* clock.h - the two clocks, in nanoseconds. */
#ifndef TL_BASE_CLOCK_H
#define TL_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

#define TL_MILLISECOND INT64_C(1000000)
#define TL_SECOND      INT64_C(1000000000)

static inline int64_t tl_read_clock(clockid_t which)
{
    struct timespec now;
    clock_gettime(which, &now);
    return now.tv_sec * TL_SECOND + now.tv_nsec;
}

/* For order and durations. It is the same in every process of a host, and never goes back. */
static inline int64_t tl_clock(void)
{
    return tl_read_clock(CLOCK_BOOTTIME);
}

/* Only for showing. */
static inline int64_t tl_wall_time(void)
{
    return tl_read_clock(CLOCK_REALTIME);
}

/* A signal may cut it short. */
static inline void tl_sleep(int64_t duration)
{
    nanosleep(&(struct timespec){duration / TL_SECOND, duration % TL_SECOND}, NULL);
}

#endif
