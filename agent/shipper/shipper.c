#include "agent/shipper/shipper.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "agent/lib/spool/spool.h"
#include "agent/shipper/watch.h"
#include "proto/base/clock.h"
#include "proto/base/file.h"

#define ROUND_INTERVAL      (100 * TL_MILLISECOND)
#define LONGEST_WATCH_PAUSE (5 * TL_SECOND)
#define VERDICT_PATIENCE    (2 * TL_SECOND)
#define RETRY_INTERVAL      (200 * TL_MILLISECOND)

enum { BURST_BYTES = 1 << 20 };

struct tl_shipper {
    tl_shipping shipping;
    tl_mapping ledger;
    pthread_t thread;
    atomic_bool stop;
    atomic_bool idle;

    tl_source **sources; /* oldest first */
    size_t source_count;
    tl_buffer runs;
    tl_buffer flushes; /* those that the present round will answer */
    int64_t next_watch_clock;
    int64_t waiting_clock; /* since when some rows have been waiting for a verdict, or 0 */
};

static int note_segment(void *context, const tl_stream_name *stream, uint32_t index)
{
    tl_shipper *self = context;
    for (size_t i = 0; i < self->source_count; i++) {
        tl_source *known = self->sources[i];
        if (known->name.key == stream->key) {
            known->oldest = MIN(known->oldest, index);
            known->newest = MAX(known->newest, index);
            return 0;
        }
    }
    tl_source **sources = reallocarray(self->sources, self->source_count + 1, sizeof *sources);
    self->sources = sources ?: self->sources;
    tl_source *source = sources ? malloc(sizeof *source) : NULL;
    if (!source)
        return -ENOMEM;
    *source = (tl_source){&self->shipping, *stream, index, index};
    sources[self->source_count++] = source;
    return 0;
}

/* A listing can miss a file that is made meanwhile, and yet show a later one. */
static void find_earlier_segments(tl_source *source)
{
    const tl_home *home = source->shipping->home;
    while (!source->segment.header && source->oldest > 0 &&
           access(tl_segment_file(home, &source->name, source->oldest - 1).text, F_OK) == 0)
        source->oldest--;
}

static int scan_spool(tl_shipper *self)
{
    _Atomic int64_t *held = &self->shipping.ledger->bytes;
    int64_t before = atomic_load(held);
    int64_t bytes = tl_spool_list(self->shipping.home, note_segment, self);
    if (bytes < 0)
        return (int)bytes;
    atomic_fetch_add(held, bytes - before);
    return 0;
}

/* So that runs get their ids in the order that they began, even after a long wait in the spool. */
static int by_age(const void *left, const void *right)
{
    const tl_source *a = *(tl_source *const *)left, *b = *(tl_source *const *)right;
    uint64_t boot = a->shipping->observer.boot;
    int a_recent = a->name.writer.boot == boot, b_recent = b->name.writer.boot == boot;
    if (a_recent != b_recent)
        return a_recent - b_recent;
    /* Only wall time can put earlier boots in order. */
    int64_t a_start = a_recent ? a->name.clock : a->name.time;
    int64_t b_start = a_recent ? b->name.clock : b->name.time;
    return (a_start > b_start) - (a_start < b_start);
}

/* Only a stream's file can end a run that the store has as running, so that file's name must be on
 * the disk first. A job that is over within one round is spared the wait. */
static void sync_names(const tl_shipper *self)
{
    bool needed = false;
    for (size_t i = 0; i < self->source_count; i++) {
        tl_source *source = self->sources[i];
        needed |= !source->synced && source->segment.header && !tl_segment_end(&source->segment);
        source->synced = true;
    }
    if (needed)
        (void)tl_sync_name(tl_home_file(self->shipping.home, "spool/ledger").text);
}

static int ship_sources(tl_shipper *self)
{
    int result;
    for (size_t i = 0; i < self->source_count; i++) {
        find_earlier_segments(self->sources[i]);
        if ((result = tl_source_open(self->sources[i])) < 0)
            return result;
    }
    sync_names(self);
    if (self->source_count)
        qsort(self->sources, self->source_count, sizeof *self->sources, by_age);
    for (size_t i = 0; i < self->source_count; i++)
        if ((result = tl_source_ship(self->sources[i])) < 0)
            return result;
    if ((result = tl_link_drain(&self->shipping.link)) < 0)
        return result;
    bool settled = true;
    for (size_t i = 0; i < self->source_count; i++)
        settled &= tl_source_settle(self->sources[i]);
    return settled ? 0 : -EAGAIN;
}

/* Returns whether any that remain have a publisher that we can see. */
static bool forget_gone_sources(tl_shipper *self)
{
    size_t kept = 0;
    bool live = false;
    for (size_t i = 0; i < self->source_count; i++) {
        if (self->sources[i]->gone) {
            tl_source_rewind(self->sources[i]);
            free(self->sources[i]);
            continue;
        }
        live |= self->sources[i]->liveness != TL_OUT_OF_SIGHT;
        self->sources[kept++] = self->sources[i];
    }
    self->source_count = kept;
    return live;
}

static bool any_source_gone(const tl_shipper *self)
{
    for (size_t i = 0; i < self->source_count; i++)
        if (self->sources[i]->gone)
            return true;
    return false;
}

static int watch_when_due(tl_shipper *self, int64_t round_clock)
{
    int64_t start = tl_clock();
    if (start < self->next_watch_clock && !self->flushes.size && !any_source_gone(self))
        return 0;
    tl_watch watch = {&self->shipping, self->sources, self->source_count, round_clock};
    int result = tl_watch_runs(&watch, &self->runs);
    if (result < 0)
        return result;
    /* A job that waits for its records may take its machine with it, so it is kept a little longer
     * while its rows could still be wanted. */
    self->waiting_clock = result ? self->waiting_clock ?: start : 0;
    if (result && start < self->waiting_clock + VERDICT_PATIENCE) {
        self->next_watch_clock = start;
        return 0;
    }
    atomic_store(&self->shipping.ledger->settled_clock, round_clock);
    /* A thousand open paths take a while to look at, so they are looked at less often. But the
     * time may have gone in waiting for the collector, which is no reason to let counts grow old.
     */
    int64_t pause = MAX(2 * ROUND_INTERVAL, 10 * (tl_clock() - start));
    self->next_watch_clock = start + MIN(pause, LONGEST_WATCH_PAUSE);
    return 0;
}

static int run_round(tl_shipper *self)
{
    tl_link *link = &self->shipping.link;
    tl_buffer_add(&self->flushes, link->flushes.data, link->flushes.size);
    tl_buffer_clear(&link->flushes);

    int64_t clock = tl_clock();
    tl_watch_list_runs(self->shipping.home, &self->runs);
    int result = scan_spool(self);
    if (self->source_count)
        atomic_store(&self->idle, false);
    if (result == 0)
        result = ship_sources(self);
    if (result == 0)
        result = watch_when_due(self, clock);
    bool live = forget_gone_sources(self);
    if (result < 0)
        return result;

    atomic_store(&self->idle, !live);
    for (size_t i = 0; i < self->flushes.size / sizeof(uint64_t); i++)
        tl_link_done(link, ((uint64_t *)self->flushes.data)[i], 0, NULL);
    tl_buffer_clear(&self->flushes);
    return 0;
}

static void start_afresh(tl_shipper *self)
{
    for (size_t i = 0; i < self->source_count; i++)
        tl_source_rewind(self->sources[i]);
    tl_buffer_clear(&self->flushes);
    /* One that was turned away will be again, until somebody does something about it. */
    bool refused = tl_clock() - self->shipping.ledger->refused_clock < RETRY_INTERVAL;
    do
        tl_sleep(refused ? 5 * RETRY_INTERVAL : RETRY_INTERVAL);
    while (tl_link_reconnect(&self->shipping.link) < 0 && !atomic_load(&self->stop));
}

/* Rests until the next round is due or asked for, or until a burst is filling the spool. */
static int rest(tl_shipper *self, int64_t deadline)
{
    tl_link *link = &self->shipping.link;
    const _Atomic int64_t *held = &self->shipping.ledger->bytes;
    int64_t burst = *held + BURST_BYTES;
    int result;
    do
        result = tl_link_rest(link, deadline);
    while (result == 0 && !link->flushes.size && tl_clock() < deadline && *held < burst);
    return result;
}

static void *ship(void *argument)
{
    tl_shipper *self = argument;
    while (!atomic_load(&self->stop)) {
        int64_t start = tl_clock();
        int result = run_round(self);
        if (result == 0)
            result = rest(self, start + ROUND_INTERVAL);
        if (result < 0 && result != -EAGAIN && result != -ECANCELED)
            start_afresh(self);
    }
    return NULL;
}

static void free_shipper(tl_shipper *self)
{
    for (size_t i = 0; i < self->source_count; i++)
        self->sources[i]->gone = true;
    forget_gone_sources(self);
    tl_link_close(&self->shipping.link);
    tl_packer_free(self->shipping.packer);
    tl_disposer_stop(&self->shipping.disposer);
    tl_mapping_close(&self->ledger);
    free(self->sources);
    tl_buffer_free(&self->runs);
    tl_buffer_free(&self->flushes);
    free(self);
}

int tl_shipper_start(const tl_home *home, void *context, const tl_destination *destination,
                     const tl_key_pair *keys, tl_shipper **shipper, tl_error *error)
{
    tl_shipper *self = calloc(1, sizeof *self);
    if (!self)
        return tl_fail_memory(error);
    int result = tl_ledger_open(&self->ledger, home);
    self->shipping =
        (tl_shipping){home,
                      self->ledger.data,
                      tl_process_self(),
                      {context, destination, keys, self->ledger.data, home, &self->stop},
                      tl_packer_new()};
    if (result == 0)
        result = self->shipping.packer ? tl_link_reconnect(&self->shipping.link) : -ENOMEM;
    if (result == 0)
        result = tl_disposer_start(&self->shipping.disposer);
    if (result == 0)
        result = -pthread_create(&self->thread, NULL, ship, self);
    if (result != 0) {
        free_shipper(self);
        tl_error_set_system(error, result, "cannot start the shipper");
        return result;
    }
    *shipper = self;
    return 0;
}

bool tl_shipper_is_idle(const tl_shipper *self)
{
    return atomic_load(&self->idle);
}

void tl_shipper_stop(tl_shipper *self)
{
    if (!self)
        return;
    atomic_store(&self->stop, true);
    pthread_join(self->thread, NULL);
    free_shipper(self);
}

int tl_shipper_await(const tl_home *home, int64_t patience, tl_error *error)
{
    tl_mapping mapping;
    int result = tl_ledger_open(&mapping, home);
    if (result < 0)
        return tl_fail(error, result, "cannot read the spool in %s", home->path);
    const tl_ledger *ledger = mapping.data;
    for (int64_t start = tl_clock();; tl_sleep(10 * TL_MILLISECOND)) {
        /* Readings from before a reboot may lie in the future. */
        int64_t settled = ledger->settled_clock, refused = ledger->refused_clock, now = tl_clock();
        if (settled >= start && settled <= now)
            break;
        if ((refused >= start && refused <= now) || now > start + patience ||
            tl_home_wake(home) < 0) {
            result = tl_fail(error, -ETIMEDOUT, "%.*s", (int)sizeof ledger->trouble,
                             *ledger->trouble ? ledger->trouble
                                              : "the collector has not taken it all in time");
            break;
        }
    }
    tl_mapping_close(&mapping);
    return result;
}
