/* guest.h - helps the library to leave its caller's errno and thread cancellation as they were. */
#ifndef TL_RECORDER_GUEST_H
#define TL_RECORDER_GUEST_H

#include <errno.h>
#include <pthread.h>
#include <sys/single_threaded.h>

static inline void tl_errno_restore(const int *before)
{
    errno = *before;
}

/* Begins each public call that can reach the system: a job may be about to print its own errno. */
#define TL_KEEP_ERRNO                                                                              \
    __attribute__((cleanup(tl_errno_restore), unused)) const int jobs_errno = errno

enum { TL_CANCEL_UNTOUCHED = -1 };

/* A thread that was cancelled in one of our system calls would keep a lock for ever. So a request
 * waits for the job's next cancellation point. Returns what tl_cancel_restore needs. */
static inline int tl_cancel_put_off(void)
{
    int before = TL_CANCEL_UNTOUCHED;
    if (!__libc_single_threaded)
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before);
    return before;
}

static inline void tl_cancel_restore(int before)
{
    if (before != TL_CANCEL_UNTOUCHED)
        pthread_setcancelstate(before, NULL);
}

#endif
