#include "agent/runtime/components/common/handoff.h"

#include "proto/base/thread.h"

int tl_handoff_start(tl_handoff *self, void *(*work)(void *), void *argument, tl_error *error)
{
    *self = (tl_handoff){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
    int result = tl_thread_start(&self->thread, work, argument);
    self->started = result == 0;
    if (result < 0)
        tl_error_set_system(error, result, "cannot start a thread");
    return result;
}

bool tl_handoff_await_empty(tl_handoff *self, size_t *slot)
{
    pthread_mutex_lock(&self->lock);
    while (!self->closed && self->filled - self->emptied == TL_HANDOFF_SLOTS)
        pthread_cond_wait(&self->changed, &self->lock);
    bool found = !self->closed;
    *slot = self->filled % TL_HANDOFF_SLOTS;
    pthread_mutex_unlock(&self->lock);
    return found;
}

bool tl_handoff_await_full(tl_handoff *self, size_t *slot)
{
    pthread_mutex_lock(&self->lock);
    while (!self->closed && self->filled == self->emptied)
        pthread_cond_wait(&self->changed, &self->lock);
    bool found = self->filled != self->emptied;
    *slot = self->emptied % TL_HANDOFF_SLOTS;
    pthread_mutex_unlock(&self->lock);
    return found;
}

static void count_up(tl_handoff *self, size_t *counter)
{
    pthread_mutex_lock(&self->lock);
    ++*counter;
    pthread_mutex_unlock(&self->lock);
    pthread_cond_signal(&self->changed);
}

void tl_handoff_filled(tl_handoff *self)
{
    count_up(self, &self->filled);
}

void tl_handoff_emptied(tl_handoff *self)
{
    count_up(self, &self->emptied);
}

void tl_handoff_close(tl_handoff *self)
{
    pthread_mutex_lock(&self->lock);
    self->closed = true;
    pthread_mutex_unlock(&self->lock);
    pthread_cond_signal(&self->changed);
}

int tl_handoff_join(tl_handoff *self, tl_error *error)
{
    if (self->started) {
        tl_handoff_close(self);
        pthread_join(self->thread, NULL);
        self->started = false;
    }
    return self->result < 0 ? tl_fail(error, self->result, "%s", self->error.text) : 0;
}
