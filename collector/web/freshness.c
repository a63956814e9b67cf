#include "collector/web/freshness.h"

#include <stdlib.h>

#include "collector/client/client.h"
#include "collector/store/store.h"
#include "proto/base/clock.h"
#include "proto/base/thread.h"

#define PATIENCE TL_SECOND

struct tl_freshness {
    tl_client *client;
    tl_store *store;
    pthread_t thread;
    bool started;

    pthread_mutex_t lock; /* of the rest */
    pthread_cond_t changed;
    uint64_t wanted, begun, done; /* rounds of asking */
    int64_t asking_since;         /* 0 between rounds */
    tl_freshness_state state;
    bool closing;
};

static void *keep_asking(void *argument)
{
    tl_freshness *self = argument;
    int64_t seen = 0;
    pthread_mutex_lock(&self->lock);
    while (!self->closing) {
        if (self->wanted == self->done) {
            pthread_cond_wait(&self->changed, &self->lock);
            continue;
        }
        self->begun++;
        self->asking_since = tl_read_clock(CLOCK_MONOTONIC);
        pthread_mutex_unlock(&self->lock);

        int result = tl_client_catch_up(self->client, NULL);
        bool answered = result == 0 || result == -EINPROGRESS; /* all that a member can learn */
        if (answered && tl_client_await_verdicts(self->client, self->store, NULL) > 0)
            (void)tl_client_catch_up(self->client, NULL); /* for example rows */
        int64_t version = tl_store_version(self->store);
        (void)tl_store_check(self->store, NULL);

        pthread_mutex_lock(&self->lock);
        self->state = (tl_freshness_state){self->state.version + (version != seen), answered};
        seen = version;
        self->done++;
        self->asking_since = 0;
        pthread_cond_broadcast(&self->changed);
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

static int connect_to_home(tl_freshness *self, const tl_home *home, tl_error *error)
{
    /* A store that the collector cannot use is refused without the wait for its answer. */
    int result = tl_store_open_reader(home, &self->store, error);
    if (result == 0 || result == -ENOENT)
        result = tl_client_open(home, &self->client, error);
    if (result < 0)
        return result;
    if (!self->store)
        result = tl_client_catch_up(self->client, error)
                     ?: tl_store_open_reader(home, &self->store, error);
    tl_client_hurry(self->client);
    return result;
}

int tl_freshness_open(const tl_home *home, tl_freshness **freshness, tl_error *error)
{
    tl_freshness *self = malloc(sizeof *self);
    if (!self)
        return tl_fail_memory(error);
    *self = (tl_freshness){.lock = PTHREAD_MUTEX_INITIALIZER,
                           .changed = PTHREAD_COND_INITIALIZER,
                           .state.answering = true};
    int result = connect_to_home(self, home, error);
    if (result == 0 && (result = tl_thread_start(&self->thread, keep_asking, self)) < 0)
        tl_error_set_system(error, result, "cannot start a thread");
    self->started = result == 0;
    if (result < 0)
        tl_freshness_close(self);
    else
        *freshness = self;
    return result;
}

void tl_freshness_close(tl_freshness *self)
{
    if (!self)
        return;
    pthread_mutex_lock(&self->lock);
    self->closing = true;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
    if (self->started)
        pthread_join(self->thread, NULL);
    tl_store_close(self->store);
    tl_client_close(self->client);
    free(self);
}

tl_freshness_state tl_freshness_await(tl_freshness *self)
{
    pthread_mutex_lock(&self->lock);
    /* A round that has begun may miss what was spooled just now. */
    uint64_t round = self->wanted = self->begun + 1;
    pthread_cond_broadcast(&self->changed);
    int64_t deadline = (self->asking_since ?: tl_read_clock(CLOCK_MONOTONIC)) + PATIENCE;
    struct timespec due = {deadline / TL_SECOND, deadline % TL_SECOND};
    while (self->done < round && self->state.answering &&
           pthread_cond_clockwait(&self->changed, &self->lock, CLOCK_MONOTONIC, &due) == 0)
        ;
    /* One that is busy with a backlog commits as it goes. */
    self->state.version += self->done < round && self->state.answering;
    tl_freshness_state state = self->state;
    pthread_mutex_unlock(&self->lock);
    return state;
}
