#include "collector/forward/forwarder.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/param.h>
#include <unistd.h>

#include "proto/base/clock.h"
#include "proto/base/hash.h"
#include "proto/base/thread.h"
#include "proto/wire/wire.h"

#define FIRST_PAUSE   (200 * TL_MILLISECOND)
#define LONGEST_PAUSE (30 * TL_SECOND)
#define GATHERING     TL_SECOND /* once caught up, so that a trickle makes few requests */

enum { IDS_AT_ONCE = 200000, IDLE_MS = 5000 };

/* The body of one request, which covers the ids up to `last`, and the thread that posts it. */
typedef struct {
    const tl_target *target;
    tl_http *http;
    const tl_feed *feed;
    int64_t last;
    int64_t packed; /* the last id in the payload so far */
    size_t full_size;
    tl_payload payload;
    bool divisible; /* it has rows before its last id */
    pthread_t poster;
    bool has_poster;
    bool overlapped; /* it was posted before the one before it had arrived */
} batch;

typedef struct {
    tl_forwarding with;
    tl_buffer name;
    batch batches[2]; /* one is packed while the target works on the other */
    batch *sent;      /* the one whose answer is awaited, or NULL */
    int64_t missed;   /* as last said */
    int64_t changes;  /* the newest, in the round before */
    size_t full_size; /* half of what the target has found too large, or 0 */
} forwarder;

/* With no feed, this forgets the forwarder. */
static int store_position(forwarder *self, const tl_feed *feed, int64_t position, tl_error *error)
{
    Tapline__Forwarded note = TAPLINE__FORWARDED__INIT;
    note.forwarder = (char *)tl_buffer_text(&self->name);
    if (feed) {
        note.feed = (char *)feed->name;
        note.source = (char *)tl_feed_source_tables[feed->source];
        note.position = position;
    }
    return tl_client_ask(self->with.client, &TL_REQUEST(FORWARDED, forwarded, &note), NULL, error);
}

/* The rows of one id stay together, so a full batch ends only where the id changes. */
static bool pack_row(void *context, sqlite3_stmt *row)
{
    batch *self = context;
    tl_payload *payload = &self->payload;
    int64_t id = sqlite3_column_int64(row, 0);
    if (id != self->packed && payload->body.size >= self->full_size) {
        self->last = self->packed;
        return false;
    }
    self->divisible |= id != self->packed && payload->rows > 0;
    self->packed = id;
    size_t before = payload->body.size;
    self->feed->add(payload, row);
    payload->rows += payload->body.size > before;
    return payload->result == 0;
}

/* Fills a batch's payload with what fits of the ids after `after`, up to `newest`. */
static int pack(batch *self, tl_store *store, const tl_feed *feed, int64_t after, int64_t newest,
                size_t full_size)
{
    *self = (batch){self->target,
                    self->http,
                    feed,
                    .last = MIN(newest, after + IDS_AT_ONCE),
                    .packed = after,
                    .full_size = full_size,
                    .payload = {store, feed->detail, self->payload.body}};
    tl_payload *payload = &self->payload;
    tl_buffer_clear(&payload->body);
    tl_feed_read(store, feed->query, after, self->last, pack_row, self);
    tl_buffer_free(&payload->memo);
    tl_buffer_add_text(&payload->body, self->feed->ending);
    if (payload->result == 0)
        payload->result = payload->body.failed ? tl_fail_memory(&payload->error)
                                               : tl_store_check(store, &payload->error);
    return payload->result;
}

/* Leaves the outcome in the payload. */
static void *post(void *context)
{
    batch *self = context;
    __auto_type send = self->target->answers_empty ? tl_http_post_expect_empty : tl_http_post;
    self->payload.result = send(self->http, self->feed->path, tl_buffer_span(&self->payload.body),
                                &self->payload.error);
    return NULL;
}

static void start_post(batch *self)
{
    if (self->payload.rows == 0)
        return;
    self->has_poster = tl_thread_start(&self->poster, post, self) == 0;
    if (!self->has_poster)
        post(self);
}

static void await_answer(batch *self)
{
    if (self->has_poster)
        pthread_join(self->poster, NULL);
    self->has_poster = false;
}

/* Posts it again for as long as that may help. */
static int deliver(const tl_forwarding *with, batch *sent, tl_error *error)
{
    int64_t pause = FIRST_PAUSE, failures = 0;
    await_answer(sent);
    if (sent->payload.result < 0 && sent->overlapped)
        post(sent); /* the trouble that the one before has waited out need not be reported again */
    for (int result; (result = sent->payload.result) < 0; post(sent)) {
        *error = sent->payload.error;
        bool may_pass = result == -EAGAIN || (result == -EREMOTEIO && with->target->retries_500);
        if (!may_pass || failures == with->retries)
            return result;
        if (failures++ == 0 && !with->once)
            with->say("%s; trying again until it works", error->text);
        int64_t jitter = arc4random_uniform(pause / TL_MILLISECOND / 2) * TL_MILLISECOND;
        tl_sleep(MAX(pause - jitter, tl_http_retry_after(sent->http)));
        pause = MIN(2 * pause, LONGEST_PAUSE);
    }
    if (failures > 0 && !with->once)
        with->say("%s answers again", tl_http_url(sent->http));
    tl_error what;
    if (with->target->read_warning && with->target->read_warning(sent->http, &what))
        with->say("%s", what.text);
    return 0;
}

/* Returns 0 to go past the batch, or -ERESTART to pack its ids anew. */
static int answer_failure(forwarder *self, const batch *sent, int result, tl_error *error)
{
    if (result == -EMSGSIZE && sent->divisible) {
        self->full_size = MIN(sent->payload.body.size, self->full_size ?: SIZE_MAX) / 2 ?: 1;
        return -ERESTART;
    }
    bool refused = result == -EMSGSIZE || result == -ENOMSG;
    if (refused && self->with.skip) {
        self->with.say("%s. Skipped a batch of %s", error->text, sent->feed->name);
        self->full_size = 0;
        return 0;
    }
    tl_error_append(error, ". Nothing is lost: forwarding resumes where it stopped%s",
                    refused ? ", or past this batch with --skip-refused" : "");
    return result;
}

/* Sees the batch that was sent delivered, and moves the position past it. */
static int finish_sent(forwarder *self, tl_error *error)
{
    batch *sent = self->sent;
    self->sent = NULL;
    if (!sent)
        return 0;
    int result = sent->payload.rows > 0 ? deliver(&self->with, sent, error) : 0;
    if (result < 0)
        result = answer_failure(self, sent, result, error);
    return result ?: store_position(self, sent->feed, sent->last, error);
}

static int64_t position_of(forwarder *self, const tl_feed *feed)
{
    if (self->sent && self->sent->feed == feed)
        return self->sent->last;
    return tl_feed_position(self->with.store, tl_buffer_text(&self->name), feed->name);
}

/* Starts one batch of the ids up to `newest` on its way. Returns 1 if there are more. */
static int send_batch(forwarder *self, const tl_feed *feed, int64_t newest, tl_error *error)
{
    int64_t position = position_of(self, feed);
    if (position >= newest)
        return tl_store_check(self->with.store, error);
    batch *next = &self->batches[self->sent == self->batches];
    if (pack(next, self->with.store, feed, position, newest,
             MIN(feed->full_size, self->full_size ?: SIZE_MAX)) < 0)
        return finish_sent(self, error)
                   ?: tl_fail(error, next->payload.result, "%s", next->payload.error.text);

    if (!self->with.http)
        next->http = self->with.signals[feed - next->target->feeds];
    next->overlapped = self->sent && next->target->takes_any_order;
    if (next->overlapped)
        start_post(next);
    int result = finish_sent(self, error);
    if (result < 0) {
        await_answer(next);
        return result;
    }
    if (!next->overlapped)
        start_post(next);
    self->sent = next;
    return next->last < newest;
}

static void report_missed_runs(forwarder *self)
{
    int64_t missed = tl_feed_missed_runs(self->with.store, tl_buffer_text(&self->name));
    if (missed > self->missed)
        self->with.say("runs that were pruned before all of them was sent to %s: %" PRId64,
                       self->with.url, missed);
    self->missed = MAX(missed, 0);
}

/* Sends what the store has now. The feeds take turns, so that a long log holds no run back. */
static int send_round(forwarder *self, tl_error *error)
{
    const tl_target *target = self->with.target;
    tl_store *store = self->with.store;
    const int64_t newest[] = {tl_feed_newest_id(store, TL_OF_CHANGES),
                              tl_feed_newest_id(store, TL_OF_EVENTS),
                              self->with.rows ? tl_feed_newest_id(store, TL_OF_BLOCKS) : 0};
    /* A run's end can be stored ahead of what its other processes recorded before it. */
    if (newest[TL_OF_CHANGES] > self->changes && !self->with.once)
        (void)tl_client_catch_up(self->with.client, NULL);
    self->changes = newest[TL_OF_CHANGES];
    for (bool more = true; more;) {
        more = false;
        report_missed_runs(self);
        for (const tl_feed *feed = target->feeds; feed < target->feeds + target->feed_count;
             feed++) {
            int result = send_batch(self, feed, newest[feed->source], error);
            if (result < 0)
                return result;
            more |= result;
        }
    }
    return finish_sent(self, error);
}

static int send_all(forwarder *self, tl_error *error)
{
    const tl_forwarding *with = &self->with;
    self->batches[0] = (batch){with->target, with->http};
    tl_http *second = with->http ? tl_http_clone(with->http) : NULL;
    self->batches[1] = (batch){with->target, second};
    int result = with->http && !second ? tl_fail_memory(error) : 0;
    /* From here on, pruning knows of this forwarder. A position never moves back. */
    for (size_t i = 0; result == 0 && i < with->target->feed_count; i++)
        if (with->rows || with->target->feeds[i].source != TL_OF_BLOCKS)
            result = store_position(self, &with->target->feeds[i], 0, error);
    while (result == 0) {
        int64_t next_round = tl_clock() + GATHERING;
        do
            result = send_round(self, error);
        while (result == -ERESTART);
        if (result < 0 || with->once)
            break;
        tl_sleep(MAX(0, next_round - tl_clock()));
        result = tl_client_await_commit(with->client, IDLE_MS, error);
    }
    for (batch *each = self->batches; each < self->batches + TL_COUNT(self->batches); each++) {
        await_answer(each);
        tl_buffer_free(&each->payload.body);
    }
    tl_http_close(second);
    return result;
}

static int forget(forwarder *self, tl_error *error)
{
    if (tl_feed_missed_runs(self->with.store, tl_buffer_text(&self->name)) < 0)
        return tl_fail(error, -ENOENT, "nothing was forwarded by `%s`",
                       tl_buffer_text(&self->name));
    return store_position(self, NULL, 0, error);
}

/* Two forwarders with one name would send everything twice. */
static int work_alone(const tl_forwarding *options, int (*work)(forwarder *, tl_error *),
                      tl_error *error)
{
    forwarder self = {*options};
    tl_buffer_printf(&self.name, "%s %s", options->target->name, options->url);
    tl_file_name lock = tl_home_file(tl_store_home(options->store), "forward-%016" PRIx64 ".lock",
                                     tl_hash(self.name.data, self.name.size));
    int fd = open(lock.text, O_RDWR | O_CREAT | O_CLOEXEC, 0600), result;
    if (fd < 0)
        result = tl_fail_errno(error, "cannot open %s", lock.text);
    else if (flock(fd, LOCK_EX | LOCK_NB) < 0)
        result = tl_fail(error, -EBUSY, "`tapline forward %s` is already running; stop it first",
                         tl_buffer_text(&self.name));
    else
        result = self.name.failed ? tl_fail_memory(error) : work(&self, error);
    if (fd >= 0)
        close(fd);
    tl_buffer_free(&self.name);
    return result;
}

int tl_forward(const tl_forwarding *options, tl_error *error)
{
    return work_alone(options, send_all, error);
}

int tl_forward_forget(const tl_forwarding *options, tl_error *error)
{
    return work_alone(options, forget, error);
}
