#include "agent/shipper/source.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/base/clock.h"

static void free_below(tl_source *self, uint32_t index)
{
    tl_ledger *ledger = self->shipping->ledger;
    for (; self->oldest < index; self->oldest++) {
        tl_file_name file = tl_segment_file(self->shipping->home, &self->name, self->oldest);
        struct stat status;
        if (stat(file.text, &status) == 0 &&
            tl_disposer_remove(&self->shipping->disposer, AT_FDCWD, file.text))
            atomic_fetch_sub(&ledger->bytes, status.st_size);
        atomic_fetch_add(&ledger->advances, 1);
    }
}

/* Keeps the file under a second name. The first goes as any does, once the loss is stored. */
static void set_aside(tl_source *self, uint32_t index)
{
    const tl_home *home = self->shipping->home;
    tl_file_name file = tl_segment_file(home, &self->name, index);
    tl_file_name aside = tl_home_file(home, "damaged%s", strrchr(file.text, '/'));
    self->damaged = true;
    (void)mkdir(tl_home_file(home, "damaged").text, 0700);
    if (link(file.text, aside.text) == 0)
        fprintf(stderr,
                "tapline: a spool file is damaged; all that can be read of it is kept, and the "
                "file is now %s\n",
                aside.text);
}

/* Opens the first readable segment from `index` on. Returns -ENOENT if there is none. */
static int open_from(tl_source *self, uint32_t index)
{
    for (; index <= self->newest; index++) {
        tl_segment next;
        int result = tl_segment_open(&next, self->shipping->home, &self->name, index);
        if (result == -EBADMSG)
            set_aside(self, index);
        if (result == -EBADMSG || result == -ENOENT)
            continue;
        if (result == 0) {
            tl_segment_close(&self->segment);
            self->segment = next;
            self->index = index;
        }
        return result;
    }
    return -ENOENT;
}

int tl_source_open(tl_source *self)
{
    if (self->segment.header)
        return 0;
    int result = open_from(self, self->oldest);
    self->gone = result == -ENOENT && !self->damaged;
    if (result != 0)
        return result == -ENOENT ? 0 : result;
    self->name = self->segment.header->stream;
    self->next_sequence = self->segment.header->first_sequence;
    if (self->acked < self->next_sequence - 1)
        self->acked = self->next_sequence - 1;
    return 0;
}

static void take_ack(const tl_receipt *receipt, const Tapline__Ack *ack)
{
    tl_source *self = receipt->sender;
    self->acked = ack->sequence;
    self->out_of_sync |= ack->sequence != receipt->last_sequence;
    if (ack->sequence >= receipt->last_sequence)
        free_below(self, receipt->segment);
    /* Only a backlog is worth a publisher's wait: the segment that it writes is never freed. */
    if (self->oldest < self->newest)
        atomic_fetch_add(&self->shipping->ledger->advances, 1);
}

static Tapline__Envelope header_of(tl_source *self)
{
    Tapline__Envelope header = TAPLINE__ENVELOPE__INIT;
    header.run = self->name.run.text;
    header.stream = self->name.key;
    return header;
}

/* Sends the packer's records, which began with number `*first`. */
static int send_records(tl_source *self, uint64_t *first)
{
    tl_shipping *shipping = self->shipping;
    if (tl_packer_is_empty(shipping->packer))
        return 0;
    Tapline__Envelope header = header_of(self);
    header.first_sequence = *first;
    header.last_sequence = self->next_sequence - 1;
    header.oldest_sequence = self->acked + 1;
    *first = self->next_sequence;
    return tl_packer_send(shipping->packer, &header, &shipping->link,
                          (tl_receipt){take_ack, self, header.last_sequence, self->index});
}

static int pack_frame(tl_source *self, tl_frame_kind kind, tl_span payload)
{
    tl_packer *packer = self->shipping->packer;
    switch (kind) {
    case TL_FRAME_RECORD:
        tl_packer_add_packed(packer, payload);
        return 0;
    case TL_FRAME_BASE:
        tl_packer_add_packed(packer, tl_base_event_record(payload));
        return 0;
    case TL_FRAME_DELTA:
        return tl_packer_add_delta_event(packer, &self->segment.frames, payload);
    default:
        return tl_packer_add_rows(packer, payload);
    }
}

/* As tl_frames_read, but where no more can come it does not take a hole for the end. A hole counts
 * as one record, so a record's number can be too low, which loses it, but never too high. */
static int read_frame(tl_source *self, bool complete, tl_frame_kind *kind, tl_span *payload)
{
    int found = tl_frames_read(&self->segment.frames, kind, payload);
    if (found || !complete)
        return found;
    uint64_t end = tl_segment_end(&self->segment);
    if (end && self->next_sequence >= end)
        return 0;
    return tl_frames_seek(&self->segment.frames) || end ? -ENODATA : 0;
}

static int read_segment(tl_source *self, bool complete, uint64_t *first)
{
    tl_packer *packer = self->shipping->packer;
    tl_frame_kind kind;
    tl_span payload;
    bool damaged = false;
    int result = 0, found;
    while (result == 0 && !self->out_of_sync &&
           (found = read_frame(self, complete, &kind, &payload))) {
        damaged |= found < 0;
        if (self->next_sequence++ < *first)
            continue; /* it was stored before */
        if (found < 0 || pack_frame(self, kind, payload) < 0)
            tl_packer_add_record(packer, &TL_RECORD(DAMAGED, damaged, TL_EMPTY));
        if (tl_packer_is_full(packer))
            result = send_records(self, first);
    }
    if (damaged)
        set_aside(self, self->index);
    return result;
}

/* Damage can take records with it, and then the next segment does not follow on. The collector
 * learns that from `oldest_sequence`, which can be said only with nothing in flight. */
static int cross_gap(tl_source *self, uint32_t index_before, uint64_t *first)
{
    uint64_t resume = self->segment.header->first_sequence;
    if (resume <= self->next_sequence || resume <= *first) {
        self->next_sequence = resume;
        return 0;
    }
    set_aside(self, index_before);
    int result = send_records(self, first) ?: tl_link_drain(&self->shipping->link);
    if (result == 0 && !self->out_of_sync)
        self->acked = resume - 1;
    *first = self->next_sequence = resume;
    return result;
}

static bool has_later_segment(const tl_source *self)
{
    return access(tl_segment_file(self->shipping->home, &self->name, self->newest + 1).text,
                  F_OK) == 0;
}

static bool is_from_before_a_restart(const tl_source *self)
{
    return tl_process_is_of_another_boot(&self->name.writer, &self->shipping->observer);
}

static int send_vanished(tl_source *self)
{
    const tl_segment_header *last = self->segment.header;
    Tapline__Vanished vanished = TAPLINE__VANISHED__INIT;
    vanished.restarted = is_from_before_a_restart(self);
    Tapline__Record record = TL_RECORD(VANISHED, vanished, &vanished);
    if (last) {
        record.clock = (uint64_t)last->seen_clock;
        record.time = (uint64_t)last->seen_time;
    }
    /* There is no telling how many records an unreadable last segment held. */
    if (!last || self->index < self->newest)
        tl_packer_add_record(self->shipping->packer, &TL_RECORD(DAMAGED, damaged, TL_EMPTY));
    tl_packer_add_record(self->shipping->packer, &record);
    Tapline__Envelope header = header_of(self);
    return tl_packer_send(self->shipping->packer, &header, &self->shipping->link, (tl_receipt){0});
}

/* Says how the stream ended, once all of its records are stored. */
static int finish(tl_source *self, bool closed)
{
    /* A job that died before its first record began no run, and must not leave one behind. */
    bool spoke = self->next_sequence > 1 || is_from_before_a_restart(self);
    bool vanished = self->damaged || (!closed && spoke);
    int result = vanished ? tl_link_drain(&self->shipping->link) : 0;
    if (result == 0 && vanished && !self->out_of_sync)
        result = send_vanished(self);
    self->finished = result == 0 && !self->out_of_sync;
    return result;
}

int tl_source_ship(tl_source *self)
{
    if (!self->segment.header)
        return self->gone ? 0 : finish(self, false);
    /* Whether more can come is asked before reading, so that nothing can slip in between. */
    self->liveness = tl_segment_check_writer(self->shipping->home, self->segment.header,
                                             self->newest, &self->shipping->observer);
    bool dead = self->liveness == TL_DEAD && !has_later_segment(self), closed;
    uint64_t first = self->next_sequence > self->acked ? self->next_sequence : self->acked + 1;
    int result;
    do {
        uint32_t index = self->index;
        closed = tl_segment_end(&self->segment);
        result = read_segment(self, closed || dead || index < self->newest, &first);
        if (result == 0 && !self->out_of_sync)
            result = open_from(self, index + 1);
        if (result == 0 && !self->out_of_sync)
            result = cross_gap(self, index, &first);
    } while (result == 0 && !self->out_of_sync);

    int sent = send_records(self, &first);
    result = result == -ENOENT || result == 0 ? sent : result;
    if (self->liveness == TL_ALIVE) {
        self->segment.header->seen_clock = tl_clock();
        self->segment.header->seen_time = tl_wall_time();
    }
    return result == 0 && (closed || dead) ? finish(self, closed) : result;
}

bool tl_source_settle(tl_source *self)
{
    if (self->out_of_sync) {
        tl_source_rewind(self);
        return false;
    }
    if (self->finished)
        tl_segment_close(&self->segment); /* or its mapping would outlast the disposer's hold */
    free_below(self, self->finished ? self->newest + 1 : self->index);
    self->gone |= self->finished;
    return true;
}

void tl_source_rewind(tl_source *self)
{
    tl_segment_close(&self->segment);
    self->out_of_sync = self->finished = false;
}
