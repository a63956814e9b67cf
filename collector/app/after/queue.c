#include "collector/app/after/queue.h"

#include <semaphore.h>
#include <stdlib.h>

#include "collector/app/after/dump.h"
#include "collector/app/after/judge.h"
#include "collector/store/pending_steps.h"
#include "proto/base/clock.h"
#include "proto/base/thread.h"

#define RETRY_INTERVAL (200 * TL_MILLISECOND)

enum { TRIES = 25 }; /* after which the work waits for the next nudge, or the next collector */

static const tl_step *const steps[] = {&tl_step_dumps, &tl_step_verdict};

typedef struct {
    tl_queue *queue;
    const tl_step *step;
    pthread_t thread;
    sem_t nudges;
    atomic_int unfinished; /* nudges that have not yet been seen to */
    tl_worker worker;
    int64_t caught_up; /* the newest step that was queued before the last catching up */
} lane;

struct tl_queue {
    const tl_home *home;
    void *context;
    atomic_bool stopping;
    lane lanes[TL_COUNT(steps)];
    size_t started;
};

/* A run's end can reach the store ahead of what its other processes spooled. */
static int catch_up(lane *self, tl_pending_step pending)
{
    tl_worker *worker = &self->worker;
    if (pending.id > self->caught_up) {
        int64_t newest = tl_pending_steps_newest(worker->store, self->step->name, 0);
        int result = tl_client_catch_up(worker->client, NULL);
        if (result < 0)
            return result;
        self->caught_up = newest;
    }
    /* If its host does not answer, the rest of its records will queue the step again. */
    (void)tl_client_catch_up_run(worker->client, worker->store, pending.run, NULL);
    return *worker->stopping ? -ECANCELED : 0;
}

static int take_step(lane *self, tl_pending_step pending)
{
    tl_worker *worker = &self->worker;
    const tl_queue *queue = self->queue;
    int result = worker->client ? 0
                                : tl_client_open_within(queue->home, queue->context,
                                                        &queue->stopping, &worker->client, NULL);
    if (result < 0 || (result = catch_up(self, pending)) < 0)
        return result;
    Tapline__StepDone done = TAPLINE__STEP_DONE__INIT;
    done.step = (char *)self->step->name;
    done.run = pending.run;
    done.last = tl_pending_steps_newest(worker->store, done.step, done.run);
    return tl_store_check(worker->store, NULL) ?: self->step->work(worker, &done);
}

static int take_steps(lane *self)
{
    tl_worker *worker = &self->worker;
    int result = worker->store ? 0 : tl_store_open_reader(self->queue->home, &worker->store, NULL);
    while (result == 0 && !*worker->stopping) {
        tl_pending_step pending = tl_pending_steps_oldest(worker->store, self->step->name);
        if (!pending.id)
            return tl_store_check(worker->store, NULL);
        result = take_step(self, pending);
    }
    return result;
}

static void *work(void *argument)
{
    lane *self = argument;
    const atomic_bool *stopping = self->worker.stopping;
    while (!*stopping) {
        if (sem_wait(&self->nudges) < 0)
            continue;
        int nudges = atomic_load(&self->unfinished);
        for (int tries = 1; nudges && take_steps(self) < 0 && tries < TRIES && !*stopping; tries++)
            tl_sleep(RETRY_INTERVAL);
        atomic_fetch_sub(&self->unfinished, nudges);
    }
    tl_client_close(self->worker.client);
    tl_store_close(self->worker.store);
    atomic_store(&self->unfinished, 0);
    return NULL;
}

int tl_queue_start(const tl_home *home, void *context, tl_queue **queue, tl_error *error)
{
    tl_queue *self = calloc(1, sizeof *self);
    if (!self)
        return tl_fail_memory(error);
    self->home = home;
    self->context = context;
    for (; self->started < TL_COUNT(steps); self->started++) {
        lane *next = &self->lanes[self->started];
        *next = (lane){self, steps[self->started], .worker.stopping = &self->stopping};
        sem_init(&next->nudges, 0, 0);
        int result = tl_thread_start(&next->thread, work, next);
        if (result < 0) {
            tl_queue_free(self);
            tl_error_set_system(error, result, "cannot start a thread");
            return result;
        }
    }
    tl_queue_nudge(self);
    *queue = self;
    return 0;
}

void tl_queue_nudge(tl_queue *self)
{
    for (size_t i = 0; i < self->started && !self->stopping; i++) {
        atomic_fetch_add(&self->lanes[i].unfinished, 1);
        sem_post(&self->lanes[i].nudges);
    }
}

bool tl_queue_is_idle(const tl_queue *self)
{
    for (size_t i = 0; i < self->started; i++)
        if (self->lanes[i].unfinished)
            return false;
    return true;
}

void tl_queue_wind_down(tl_queue *self)
{
    self->stopping = true;
    for (size_t i = 0; i < self->started; i++)
        sem_post(&self->lanes[i].nudges);
}

void tl_queue_free(tl_queue *self)
{
    if (!self)
        return;
    tl_queue_wind_down(self);
    for (size_t i = 0; i < self->started; i++) {
        pthread_join(self->lanes[i].thread, NULL);
        sem_destroy(&self->lanes[i].nudges);
    }
    free(self);
}
