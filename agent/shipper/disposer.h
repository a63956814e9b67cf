/* disposer.h - removes spent files without waiting for the file system to take their blocks back.
 *
 * That can take a millisecond a file, and happens when the last descriptor is closed. So the name
 * goes at once, and a thread closes a descriptor that was opened just before. */
#ifndef TL_SHIPPER_DISPOSER_H
#define TL_SHIPPER_DISPOSER_H

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>

#define TL_DISPOSER_PLACES 4096

/* All zeros is one that has not started. */
typedef struct {
    bool started;
    pthread_t thread;
    sem_t work;
    size_t most_waiting;
    atomic_size_t added, closed;
    int descriptors[TL_DISPOSER_PLACES]; /* a ring */
} tl_disposer;

int tl_disposer_start(tl_disposer *self);
void tl_disposer_stop(tl_disposer *self);

/* As unlinkat, for a file or an empty folder. Returns whether it was removed. */
bool tl_disposer_remove(tl_disposer *self, int folder, const char *name);

#endif
