#include "collector/client/client.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "collector/store/pending_steps.h"
#include "proto/base/clock.h"
#include "proto/base/id.h"
#include "proto/wire/remote.h"
#include "proto/wire/socket.h"

enum { PATIENCE_SECONDS = 5, LOOK_INTERVAL_MS = 50, MOST_WAKES = 3 };

#define FIRST_PAUSE   (TL_MILLISECOND / 4)
#define LONGEST_PAUSE (LOOK_INTERVAL_MS * TL_MILLISECOND)

struct tl_client {
    tl_home home;
    int home_fd;
    void *context;
    const atomic_bool *stopping; /* NULL, unless it is within the collector's process */
    void *requests;
    void *commits;
    int patience; /* in seconds */
    bool must_catch_up;
    bool read_only; /* in a shared home, where it can watch the collector but not talk to it */
    uint64_t last_id;
    tl_arena arena;
};

int tl_client_open(const tl_home *home, tl_client **client, tl_error *error)
{
    bool read_only = tl_home_is_read_only(home);
    int result = read_only ? 0 : tl_home_check_local(home, error) ?: tl_home_create(home, error);
    if (result < 0)
        return result;
    tl_client *self = calloc(1, sizeof *self);
    if (!self)
        return tl_fail_memory(error);
    self->home = *home;
    self->patience = PATIENCE_SECONDS;
    self->must_catch_up = true;
    self->read_only = read_only;
    self->home_fd = open(home->path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (self->home_fd < 0) {
        result = tl_fail_errno(error, "cannot open %s", home->path);
        tl_client_close(self);
        return result;
    }
    *client = self;
    return 0;
}

int tl_client_open_within(const tl_home *home, void *context, const atomic_bool *stopping,
                          tl_client **client, tl_error *error)
{
    tl_client *self = malloc(sizeof *self);
    if (!self)
        return tl_fail_memory(error);
    *self = (tl_client){*home, -1, context, stopping, .patience = PATIENCE_SECONDS};
    self->requests = tl_socket_connect(context, ZMQ_DEALER, TL_INPROC_ENDPOINT);
    if (!self->requests) {
        free(self);
        return tl_fail(error, -EIO, "cannot reach the collector: %s", zmq_strerror(errno));
    }
    *client = self;
    return 0;
}

void tl_client_close(tl_client *self)
{
    if (!self)
        return;
    tl_socket_close(self->requests);
    tl_socket_close(self->commits);
    if (self->context && !self->stopping)
        (void)TEMP_FAILURE_RETRY(zmq_ctx_term(self->context));
    if (self->home_fd >= 0)
        close(self->home_fd);
    tl_arena_free(&self->arena);
    free(self);
}

void tl_client_hurry(tl_client *self)
{
    self->patience = 1;
    self->must_catch_up = false;
}

/* Loading ZeroMQ takes as long as a small question, so it waits until a socket is needed. */
static void *connect_to(tl_client *self, int type, const char *name)
{
    self->context = self->context ?: zmq_ctx_new();
    return tl_socket_connect(self->context, type,
                             tl_socket_own_endpoint(&self->home, name, self->home_fd).text);
}

static int wake(const tl_client *self, tl_error *error)
{
    int result = self->read_only ? 0 : tl_home_wake(&self->home);
    if (result < 0)
        tl_error_set_system(error, result, "cannot start a collector in %s", self->home.path);
    return result;
}

/* A new socket, since what an old one has handed to a dead collector is never sent again. */
static int send_afresh(tl_client *self, const Tapline__Request *request, tl_error *error)
{
    tl_socket_close(self->requests);
    self->requests = connect_to(self, ZMQ_DEALER, TL_REQUEST_SOCKET);
    if (!self->requests || tl_socket_send(self->requests, &request->base) < 0)
        return tl_fail(error, -EIO, "cannot reach the collector: %s", zmq_strerror(errno));
    return 0;
}

/* The reply to the latest request, if one comes soon. */
static const Tapline__Reply *receive(tl_client *self)
{
    Tapline__Reply *reply;
    tl_arena_clear(&self->arena);
    bool came =
        tl_socket_ready(self->requests, LOOK_INTERVAL_MS) &&
        tl_socket_receive(self->requests, &tapline__reply__descriptor, &self->arena, &reply) >= 0;
    return came && reply->id == self->last_id ? reply : NULL;
}

typedef struct {
    const Tapline__Request *request;
    pid_t asked; /* the collector that is known to have been sent the request, or 0 */
    int wakes;
} delivery;

/* Sees to it that a collector runs, and has the request. One that was starting is sent it again,
 * since `tapline serve` may have taken its place by now. */
static int deliver(tl_client *self, delivery *state, tl_error *error)
{
    pid_t collector = tl_home_collector(&self->home);
    if (collector == 0 && state->wakes++ == MOST_WAKES)
        return tl_fail(error, -ECONNREFUSED,
                       "the collector of %s does not start; `tapline serve` will say why",
                       self->home.path);
    int result = collector == 0 ? wake(self, error) : 0;
    if (result == 0 && (collector == 0 || collector != state->asked))
        result = send_afresh(self, state->request, error);
    state->asked = collector;
    return result;
}

static int deliver_within(tl_client *self, delivery *state, tl_error *error)
{
    Tapline__Request__KindCase kind = state->request->kind_case;
    if (*self->stopping &&
        (kind == TAPLINE__REQUEST__KIND_CATCH_UP || kind == TAPLINE__REQUEST__KIND_CATCH_UP_RUN))
        return tl_fail(error, -ECANCELED, "the collector is stopping");
    if (!state->asked && tl_socket_send(self->requests, &state->request->base) < 0)
        return tl_fail(error, -EIO, "cannot reach the collector: %s", zmq_strerror(errno));
    state->asked = getpid();
    return 0;
}

static int exchange(tl_client *self, Tapline__Request *request, int64_t *number, tl_error *error)
{
    if (self->read_only)
        return tl_home_check_writable(&self->home, error)
                   ?: tl_fail(error, -EPERM, "%s is no longer shared", self->home.path);
    request->id = ++self->last_id;
    delivery state = {request};
    for (int64_t deadline = tl_clock() + self->patience * TL_SECOND; tl_clock() < deadline;) {
        int result = (self->stopping ? deliver_within : deliver)(self, &state, error);
        if (result < 0)
            return result;

        const Tapline__Reply *reply = receive(self);
        if (reply && reply->kind_case == TAPLINE__REPLY__KIND_WORKING) {
            deadline = tl_clock() + self->patience * TL_SECOND;
        } else if (reply) {
            if (number && reply->kind_case == TAPLINE__REPLY__KIND_NUMBER)
                *number = reply->number;
            return *reply->error ? tl_fail(error, -EINVAL, "%s", reply->error) : 0;
        }
    }
    return tl_fail(error, -ETIMEDOUT, "the collector of %s has not answered for %d s",
                   self->home.path, self->patience);
}

/* A segment goes only once all that it held is stored. */
static int check_spool_is_empty(const tl_client *self, tl_error *error)
{
    int found = tl_home_has_entry(&self->home, "spool", "*.seg");
    if (found < 0)
        tl_error_set_system(error, found, "cannot list the spool of %s", self->home.path);
    if (found <= 0)
        return found;
    if (tl_home_collector(&self->home))
        return tl_fail(error, -EINPROGRESS, "jobs are still being recorded in %s", self->home.path);
    return tl_fail(error, -ECONNREFUSED,
                   "records wait in the spool of %s until its owner next runs a job or a command",
                   self->home.path);
}

int tl_client_catch_up(tl_client *self, tl_error *error)
{
    self->must_catch_up = false;
    if (self->read_only)
        return check_spool_is_empty(self, error);
    return exchange(self, &TL_REQUEST(CATCH_UP, catch_up, TL_EMPTY), NULL, error);
}

int tl_client_ask(tl_client *self, Tapline__Request *request, int64_t *number, tl_error *error)
{
    /* A collector that cannot store the spool, as on a full disk, may still take the request. */
    int result = self->must_catch_up && !self->read_only ? tl_client_catch_up(self, error) : 0;
    return result < 0 && result != -EINVAL ? result : exchange(self, request, number, error);
}

int tl_client_set_property(tl_client *self, const char *name, const char *value, tl_error *error)
{
    Tapline__Property property = TAPLINE__PROPERTY__INIT;
    property.name = (char *)name;
    property.value = (char *)value;
    return tl_client_ask(self, &TL_REQUEST(SET_PROPERTY, set_property, &property), NULL, error);
}

int tl_client_catch_up_run(tl_client *self, tl_store *store, int64_t run, tl_error *error)
{
    tl_uuid uuid;
    if (!tl_store_run_host_is_in_contact(store, run) || !tl_store_run_uuid(store, run, &uuid))
        return 0;
    if (self->read_only)
        return tl_fail(error, -EINPROGRESS,
                       "run %lld comes from another host, which only the home's owner can ask",
                       (long long)run);
    int result =
        tl_client_ask(self, &TL_REQUEST(CATCH_UP_RUN, catch_up_run, uuid.text), NULL, error);
    return result == -ETIMEDOUT
               ? tl_fail(error, result, "the host of run %lld has not answered", (long long)run)
               : result;
}

/* Most verdicts take less time than a subscription to commits does, so this looks at the store. */
int tl_client_await_verdicts(tl_client *self, tl_store *store, tl_error *error)
{
    int64_t last = tl_pending_steps_newest(store, TL_STEP_VERDICT, 0), version = 0, deadline = 0;
    for (int64_t pause = FIRST_PAUSE; last; pause = MIN(pause + pause / 4, LONGEST_PAUSE)) {
        int64_t oldest = tl_pending_steps_oldest(store, TL_STEP_VERDICT).id;
        if (!oldest || oldest > last)
            return tl_store_check(store, error) ?: 1;
        if (self->read_only && !tl_home_collector(&self->home))
            return tl_fail(error, -ECONNREFUSED, "no collector runs in %s", self->home.path);
        if (!deadline || version != tl_store_version(store)) {
            version = tl_store_version(store);
            deadline = tl_clock() + self->patience * TL_SECOND;
        }
        if (tl_clock() > deadline)
            return tl_fail(error, -ETIMEDOUT, "the collector of %s has judged no run for %d s",
                           self->home.path, self->patience);
        int result = pause == LONGEST_PAUSE ? wake(self, error) : 0;
        if (result < 0)
            return result;
        tl_sleep(pause);
    }
    return tl_store_check(store, error);
}

int tl_client_await_commit(tl_client *self, int timeout_ms, tl_error *error)
{
    if (self->read_only) {
        tl_sleep(MIN(timeout_ms, LOOK_INTERVAL_MS) * TL_MILLISECOND);
        return 0;
    }
    if (!self->commits) {
        self->commits = connect_to(self, ZMQ_SUB, TL_COMMIT_SOCKET);
        if (!self->commits || zmq_setsockopt(self->commits, ZMQ_SUBSCRIBE, "", 0) < 0)
            return tl_fail(error, -EIO, "cannot follow the collector: %s", zmq_strerror(errno));
        /* Commits are missed until the subscription arrives, so the first wait is short. */
        timeout_ms = timeout_ms < LOOK_INTERVAL_MS ? timeout_ms : LOOK_INTERVAL_MS;
    }
    int result = wake(self, error);
    if (result == 0 && tl_socket_ready(self->commits, timeout_ms))
        while (zmq_recv(self->commits, &(char){0}, 1, ZMQ_DONTWAIT) >= 0)
            ;
    return result;
}
