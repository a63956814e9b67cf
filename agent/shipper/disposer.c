#include "agent/shipper/disposer.h"

#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>

#include "proto/base/error.h"
#include "proto/base/thread.h"

static void *dispose(void *context)
{
    tl_disposer *self = context;
    /* Woken with nothing to close, it is to stop. */
    for (; TEMP_FAILURE_RETRY(sem_wait(&self->work)) == 0 && self->closed < self->added;
         self->closed++)
        close(self->descriptors[self->closed % TL_DISPOSER_PLACES]);
    return NULL;
}

int tl_disposer_start(tl_disposer *self)
{
    self->most_waiting = MIN((size_t)sysconf(_SC_OPEN_MAX) / 4, TL_DISPOSER_PLACES);
    sem_init(&self->work, 0, 0);
    int result = tl_thread_start(&self->thread, dispose, self);
    self->started = result == 0;
    return result;
}

void tl_disposer_stop(tl_disposer *self)
{
    if (!self->started)
        return;
    sem_post(&self->work);
    pthread_join(self->thread, NULL);
    sem_destroy(&self->work);
    self->started = false;
}

bool tl_disposer_remove(tl_disposer *self, int folder, const char *name)
{
    bool has_room = self->added - self->closed < self->most_waiting;
    int fd = has_room ? openat(folder, name, O_PATH | O_NOFOLLOW | O_CLOEXEC) : -1;
    bool removed = unlinkat(folder, name, 0) == 0 ||
                   (errno == EISDIR && unlinkat(folder, name, AT_REMOVEDIR) == 0);
    if (fd >= 0) {
        self->descriptors[self->added % TL_DISPOSER_PLACES] = fd;
        self->added++;
        sem_post(&self->work);
    }
    return removed;
}
