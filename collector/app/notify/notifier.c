#include "collector/app/notify/notifier.h"

#include <semaphore.h>
#include <stdlib.h>
#include <sys/param.h>

#include "collector/app/messages.h"
#include "collector/app/notify/delivery.h"
#include "collector/app/notify/notice.h"
#include "collector/client/client.h"
#include "proto/base/clock.h"
#include "proto/base/thread.h"

#define TICK           (100 * TL_MILLISECOND)
#define CLOCK_INTERVAL TL_SECOND          /* between looks at a store that has not changed */
#define LONGEST_PAUSE  (900 * TL_SECOND)  /* between tries, unless the receiver asks for more */
#define LONGEST_ASKED  (3600 * TL_SECOND) /* as tl_http_retry_after has it */
#define WORTH_STAYING  (600 * TL_SECOND)  /* less than LONGEST_PAUSE, so that a collector leaves */

enum { REST_PER_LOOK = 20 }; /* so that looking takes a twentieth of a core at most */

typedef struct sender {
    struct sender *next;
    tl_notifier *notifier;
    int64_t receiver;
    pthread_t thread;
    atomic_bool done;
} sender;

struct tl_notifier {
    const tl_home *home;
    void *context;
    pthread_t thread;
    sem_t stop;
    atomic_bool stopping, idle;
    tl_store *outbox, *store;
    tl_client *client;
    sender *senders;
    int64_t looked_version, looked_clock, rested_clock;
    tl_error said;
};

static const tl_receiver *find_receiver(const tl_receivers *receivers, int64_t id)
{
    for (size_t i = 0; i < receivers->count; i++)
        if (receivers->items[i].id == id)
            return &receivers->items[i];
    return NULL;
}

/* A pause that is longer than any can be means that the clock was set back. */
static int64_t time_until_try(const tl_receiver *receiver)
{
    int64_t left = receiver->next_try_time - tl_wall_time();
    return left > LONGEST_ASKED ? 0 : left;
}

/* ---- Sending ---- */

/* Returns whether a notice was delivered. */
static bool send_oldest(tl_store *outbox, const tl_receiver *receiver, const atomic_bool *stopping)
{
    if (!receiver || time_until_try(receiver) > 0)
        return false;
    tl_buffer body = {0};
    tl_error error;
    int64_t asked = 0, notice = tl_outbox_oldest(outbox, receiver->id, &body);
    bool sent =
        notice && tl_deliver(receiver, tl_buffer_span(&body), stopping, &asked, &error) == 0;
    tl_buffer_free(&body);
    if (!notice || (!sent && *stopping))
        return false;

    /* If this were given up, the notice would be sent again and again while the disk is full. */
    int64_t pause = MAX(asked, MIN(TL_SECOND << MIN(receiver->failures, 10), LONGEST_PAUSE));
    for (;; tl_sleep(TICK)) {
        tl_outbox_begin(outbox);
        if (sent)
            tl_outbox_remove_notice(outbox, notice);
        tl_outbox_note_try(outbox, receiver->id, sent ? NULL : error.text,
                           sent ? 0 : tl_wall_time() + pause);
        if (tl_outbox_end(outbox, 0, NULL) == 0 || *stopping)
            return sent;
    }
}

static void *send_all(void *argument)
{
    sender *self = argument;
    const atomic_bool *stopping = &self->notifier->stopping;
    tl_store *outbox = NULL;
    bool more = tl_outbox_open(self->notifier->home, false, &outbox, NULL) == 0;
    while (more && !*stopping) {
        tl_receivers receivers = {0};
        more = tl_outbox_receivers(outbox, &receivers, NULL) == 0 &&
               send_oldest(outbox, find_receiver(&receivers, self->receiver), stopping);
        tl_arena_free(&receivers.arena);
    }
    tl_store_close(outbox);
    self->done = true;
    return NULL;
}

static void start_sender(tl_notifier *self, int64_t receiver)
{
    for (const sender *each = self->senders; each; each = each->next)
        if (each->receiver == receiver)
            return;
    sender *fresh = malloc(sizeof *fresh);
    if (!fresh)
        return;
    *fresh = (sender){self->senders, self, receiver};
    if (tl_thread_start(&fresh->thread, send_all, fresh) == 0)
        self->senders = fresh;
    else
        free(fresh);
}

static void join_senders(tl_notifier *self, bool all)
{
    for (sender **link = &self->senders, *each; (each = *link);) {
        if (!all && !each->done) {
            link = &each->next;
            continue;
        }
        pthread_join(each->thread, NULL);
        *link = each->next;
        free(each);
    }
}

/* Returns whether a try is under way or due soon. */
static int start_senders(tl_notifier *self, tl_error *error)
{
    join_senders(self, false);
    tl_receivers receivers = {0};
    bool soon = false;
    int result = tl_outbox_receivers(self->outbox, &receivers, error);
    for (size_t i = 0; i < receivers.count; i++) {
        const tl_receiver *receiver = &receivers.items[i];
        if (receiver->waiting && time_until_try(receiver) <= 0)
            start_sender(self, receiver->id);
        soon |= receiver->waiting && time_until_try(receiver) < WORTH_STAYING;
    }
    tl_arena_free(&receivers.arena);
    return result ?: soon;
}

/* ---- Looking ---- */

/* Returns 1 if the store has changed, and the look at it has to wait. */
static int look(tl_notifier *self, tl_error *error)
{
    int result = self->store ? 0 : tl_store_open_reader(self->home, &self->store, error);
    if (result < 0)
        return result;
    int64_t version = tl_store_version(self->store), began = tl_clock();
    bool changed = version != self->looked_version;
    if (began < self->rested_clock || (!changed && began < self->looked_clock + CLOCK_INTERVAL))
        return changed;
    result = tl_notices_are_due(self->outbox, self->store, error);
    self->looked_version = version;
    self->looked_clock = tl_clock();
    self->rested_clock =
        self->looked_clock + MIN((self->looked_clock - began) * REST_PER_LOOK, 10 * TL_SECOND);
    if (result <= 0)
        return result;

    /* A request counts as work and keeps the collector, so it is made only when there is news. */
    result = self->client ? 0
                          : tl_client_open_within(self->home, self->context, &self->stopping,
                                                  &self->client, error);
    result = result ?: tl_client_catch_up(self->client, error);
    return result ?: tl_notices_queue(self->outbox, self->store, error);
}

static void tick(tl_notifier *self)
{
    tl_error error;
    int looking = self->outbox ? 0 : tl_outbox_open(self->home, false, &self->outbox, &error);
    int sending = 0;
    if (self->outbox) {
        looking = look(self, &error);
        sending = start_senders(self, &error);
    }
    self->idle = looking <= 0 && sending <= 0;
    bool failed = sending < 0 || (looking < 0 && looking != -ENOENT);
    if (failed && !self->stopping && strcmp(error.text, self->said.text) != 0) {
        self->said = error;
        tl_say("notices are held up: %s", error.text);
    }
}

static void *watch(void *argument)
{
    tl_notifier *self = argument;
    while (!self->stopping) {
        tick(self);
        int64_t until = tl_read_clock(CLOCK_MONOTONIC) + TICK;
        (void)sem_clockwait(&self->stop, CLOCK_MONOTONIC,
                            &(struct timespec){until / TL_SECOND, until % TL_SECOND});
    }
    join_senders(self, true);
    tl_client_close(self->client);
    tl_store_close(self->store);
    tl_store_close(self->outbox);
    return NULL;
}

int tl_notifier_start(const tl_home *home, void *context, tl_notifier **notifier, tl_error *error)
{
    tl_notifier *self = calloc(1, sizeof *self);
    if (!self)
        return tl_fail_memory(error);
    self->home = home;
    self->context = context;
    sem_init(&self->stop, 0, 0);
    int result = tl_thread_start(&self->thread, watch, self);
    if (result < 0) {
        free(self);
        tl_error_set_system(error, result, "cannot start a thread");
        return result;
    }
    *notifier = self;
    return 0;
}

bool tl_notifier_is_idle(const tl_notifier *self)
{
    return self->idle;
}

void tl_notifier_stop(tl_notifier *self)
{
    if (!self)
        return;
    self->stopping = true;
    sem_post(&self->stop);
    pthread_join(self->thread, NULL);
    sem_destroy(&self->stop);
    free(self);
}

/* ---- For commands ---- */

int tl_notifier_await(tl_store *outbox, int64_t id, tl_error *error)
{
    int64_t deadline = tl_clock() + 2 * TL_SECOND * TL_DELIVERY_SECONDS;
    for (;; tl_sleep(TICK / 4)) {
        tl_receivers receivers = {0};
        int result = tl_outbox_receivers(outbox, &receivers, error);
        const tl_receiver *receiver = find_receiver(&receivers, id);
        bool waits = receiver && receiver->waiting;
        if (waits && receiver->error && time_until_try(receiver) > 0)
            result = tl_fail(error, -EAGAIN, "receiver %lld: %s", (long long)id, receiver->error);
        else if (waits && tl_clock() > deadline)
            result = tl_fail(error, -ETIMEDOUT, "receiver %lld has yet to take %lld notices",
                             (long long)id, (long long)receiver->waiting);
        tl_arena_free(&receivers.arena);
        if (result < 0 || !waits)
            return result;
        (void)tl_home_wake(tl_store_home(outbox)); /* the last collector may just have left */
    }
}

int tl_notifier_tell_now(const tl_reader *reading, tl_error *error)
{
    tl_store *outbox = NULL;
    tl_receivers receivers = {0};
    int result = tl_outbox_open(&reading->home, false, &outbox, error);
    result = result ?: tl_outbox_receivers(outbox, &receivers, error);
    if (result == -ENOENT || (result == 0 && receivers.count == 0))
        result =
            tl_fail(error, -EINVAL, "there is nobody to notify; `tapline notify URL` adds one");
    if (result == 0 && reading->store)
        result = reading->caught_up
                     ? tl_notices_queue(outbox, reading->store, error)
                     : tl_fail(error, -ETIMEDOUT, "no notice was sent, for want of a collector");
    for (size_t i = 0; result == 0 && i < receivers.count; i++) {
        tl_error why;
        if (tl_notifier_await(outbox, receivers.items[i].id, &why) < 0)
            tl_say("%s; its notices will be sent again", why.text);
    }
    tl_arena_free(&receivers.arena);
    tl_store_close(outbox);
    return result;
}
