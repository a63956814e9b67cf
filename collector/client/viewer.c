#include "collector/client/viewer.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "collector/client/client.h"
#include "proto/base/id.h"
#include "proto/base/thread.h"
#include "proto/wire/path_match.h"
#include "proto/wire/wire.h"

struct tl_viewer {
    tl_uuid run;
    uint64_t key;
    int64_t tap;
    _Atomic uint64_t released;
    atomic_bool stepping;

    pthread_mutex_t lock; /* of the rest */
    pthread_cond_t closed;
    tl_client *client;
    bool attached, closing, kept_alive;
    pthread_t keeper;
};

static int add_tap(tl_viewer *self, Tapline__Tap tap, tl_error *error)
{
    tap.key = self->key = tl_key_new();
    tap.viewer = true;
    self->stepping = tap.pause;
    Tapline__AddTap order = TAPLINE__ADD_TAP__INIT;
    order.target_case = TAPLINE__ADD_TAP__TARGET_RUN;
    order.run = self->run.text;
    order.tap = &tap;
    int result =
        tl_client_ask(self->client, &TL_REQUEST(ADD_TAP, add_tap, &order), &self->tap, error);
    self->attached = result == 0;
    return result;
}

int tl_viewer_attach(tl_store *store, int64_t run, const Tapline__Tap *tap, tl_viewer **viewer,
                     tl_error *error)
{
    if (strcmp(tap->path, TL_EVERY_PATH) == 0)
        return tl_fail(error, -EINVAL, "a viewer shows one path, so it cannot take '*'");
    tl_uuid uuid;
    if (!tl_store_run_uuid(store, run, &uuid))
        return tl_store_check(store, error)
                   ?: tl_fail(error, -ENOENT, "there is no run %lld", (long long)run);
    tl_viewer *self = malloc(sizeof *self);
    if (!self)
        return tl_fail_memory(error);
    *self =
        (tl_viewer){uuid, .lock = PTHREAD_MUTEX_INITIALIZER, .closed = PTHREAD_COND_INITIALIZER};
    int result =
        tl_client_open(tl_store_home(store), &self->client, error) ?: add_tap(self, *tap, error);
    if (result < 0)
        tl_viewer_close(self);
    else
        *viewer = self;
    return result;
}

/* The collector refuses only when the tap or its run is over, which the store will show. */
static int send_order(tl_viewer *self, bool detach, tl_error *error)
{
    Tapline__Steer steer = TAPLINE__STEER__INIT;
    steer.run = self->run.text;
    steer.tap = self->key;
    steer.stepping = self->stepping;
    steer.release = self->released;
    Tapline__Request request =
        detach ? TL_REQUEST(REMOVE_TAP, remove_tap, self->tap) : TL_REQUEST(STEER, steer, &steer);
    int result = self->attached ? tl_client_ask(self->client, &request, NULL, error) : 0;
    self->attached &= !detach;
    return result == -EINVAL ? 0 : result;
}

int tl_viewer_steer(tl_viewer *self, tl_viewer_order order, uint64_t hold, tl_error *error)
{
    pthread_mutex_lock(&self->lock);
    if (order == TL_VIEWER_PAUSE || order == TL_VIEWER_STEP || order == TL_VIEWER_CONTINUE)
        self->stepping = order != TL_VIEWER_CONTINUE;
    if ((order == TL_VIEWER_STEP || order == TL_VIEWER_CONTINUE) && hold > self->released)
        self->released = hold;
    int result = send_order(self, order == TL_VIEWER_DETACH, error);
    pthread_mutex_unlock(&self->lock);
    return result;
}

static void *keep_alive(void *argument)
{
    tl_viewer *self = argument;
    pthread_mutex_lock(&self->lock);
    while (!self->closing) {
        struct timespec due;
        clock_gettime(CLOCK_MONOTONIC, &due);
        due.tv_sec++;
        if (pthread_cond_clockwait(&self->closed, &self->lock, CLOCK_MONOTONIC, &due) == ETIMEDOUT)
            (void)send_order(self, false, NULL);
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

int tl_viewer_keep_alive(tl_viewer *self, tl_error *error)
{
    int result = tl_thread_start(&self->keeper, keep_alive, self);
    self->kept_alive = result == 0;
    if (result < 0)
        tl_error_set_system(error, result, "cannot start a thread");
    return result;
}

int64_t tl_viewer_tap(const tl_viewer *self)
{
    return self->tap;
}

uint64_t tl_viewer_released(const tl_viewer *self)
{
    return self->released;
}

bool tl_viewer_is_stepping(const tl_viewer *self)
{
    return self->stepping;
}

void tl_viewer_close(tl_viewer *self)
{
    if (!self)
        return;
    pthread_mutex_lock(&self->lock);
    self->closing = true;
    (void)send_order(self, true, NULL);
    pthread_cond_signal(&self->closed);
    pthread_mutex_unlock(&self->lock);
    if (self->kept_alive)
        pthread_join(self->keeper, NULL);
    tl_client_close(self->client);
    free(self);
}
