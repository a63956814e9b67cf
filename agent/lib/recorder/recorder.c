#include "agent/lib/recorder/recorder.h"

#include <stdlib.h>

#include "agent/lib/spool/packing.h"
#include "proto/base/escape.h"
#include "proto/base/hash.h"

/* Every open recorder, so that none is in mid-change when the process forks. */
static pthread_mutex_t registry_lock = PTHREAD_MUTEX_INITIALIZER;
static tl_recorder *registry;
static atomic_int registry_size;

static void before_fork(void)
{
    pthread_mutex_lock(&registry_lock);
    for (tl_recorder *each = registry; each; each = each->next)
        pthread_mutex_lock(&each->lock);
}

static void after_fork(void)
{
    for (tl_recorder *each = registry; each; each = each->next)
        pthread_mutex_unlock(&each->lock);
    pthread_mutex_unlock(&registry_lock);
}

static void after_fork_in_child(void)
{
    for (tl_recorder *each = registry; each; each = each->next) {
        tl_stream_abandon(&each->stream);
        memset(each->base_events, 0, sizeof each->base_events);
        each->key_source[0] = 0;
        each->stream_pending = !each->off;
        tl_tail_pool_free(&each->tail_pool);
        each->forks++;
    }
    after_fork();
}

static void watch_forks(void)
{
    pthread_atfork(before_fork, after_fork, after_fork_in_child);
}

/* Why the run's other processes have lost records, or 0. */
static int earlier_loss(const tl_recorder *self)
{
    tl_mapping mapping;
    if (tl_control_open(&mapping, &self->home, self->run.text) < 0)
        return 0;
    int cause = atomic_load(&((tl_control *)mapping.data)->loss_cause);
    tl_mapping_close(&mapping);
    return cause;
}

static int open_files(tl_recorder *self)
{
    int result = tl_home_find(&self->home, &self->problem);
    if (result == 0 && strcmp(self->run.text, TL_UNRECORDED_RUN) == 0)
        result =
            tl_fail(&self->problem, -ECANCELED, "the run that this is part of is not recorded");
    if (result == 0 && secure_getenv(TL_UNRECORDED_VARIABLE))
        result = tl_fail(&self->problem, -ECANCELED, TL_UNRECORDED_VARIABLE " is set");
    if (result == 0)
        result = tl_home_create(&self->home, &self->problem);
    if (result < 0)
        return result;
    self->folder = tl_control_folder(&self->home, self->run.text);
    /* The stream comes first: the shipper clears away a control block that no stream uses. */
    result = tl_stream_open(&self->stream, &self->home, &self->run, earlier_loss(self));
    if (result == 0)
        result = tl_control_create(&self->control_mapping, &self->home, self->run.text);
    if (result < 0 && tl_control_open(&self->control_mapping, &self->home, self->run.text) == 0) {
        self->control = self->control_mapping.data;
        if (self->control->phase >= TL_RUN_BEGUN) /* it goes on without this process's part */
            tl_recorder_note_loss(self, result, 1);
    }
    if (result < 0)
        return tl_fail(&self->problem, result, "cannot write in %s: %s", self->home.path,
                       tl_loss_reason(result));
    self->control = self->control_mapping.data;
    self->taps_generation = self->control->generation - 1;
    return 0;
}

tl_recorder *tl_recorder_open(const tl_uuid *run)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);

    tl_recorder *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    pthread_mutex_init(&self->lock, NULL);
    self->run = *run;
    self->control = &self->private_control;

    /* Held throughout, so that no fork copies the collector's lock while it is being handed over.
     */
    int cancel_state = tl_cancel_put_off();
    pthread_mutex_lock(&registry_lock);
    int result = tl_secrets_read_environment(&self->secrets) < 0 ? tl_fail_memory(&self->problem)
                                                                 : open_files(self);
    if (result < 0)
        tl_recorder_turn_off(self);
    self->next = registry;
    registry = self;
    registry_size++;
    pthread_mutex_unlock(&registry_lock);
    tl_cancel_restore(cancel_state);
    return self;
}

void tl_recorder_turn_off(tl_recorder *self)
{
    tl_error_prefix(&self->problem, "recording is off");
    self->off = true;
    self->stream_pending = false;
    self->control = &self->private_control;
    self->taps_generation = self->control->generation;
    /* What it has begun will never be ended, so the shipper must do that when the process goes. */
    if (self->stream.next_sequence > 1)
        tl_stream_abandon(&self->stream);
    tl_stream_close(&self->stream);
}

int tl_recorder_check_secrets(tl_recorder *self, int result)
{
    if (result == 0 || self->off)
        return result;
    if (result == -E2BIG)
        tl_error_set(&self->problem, "a secret is over %d KiB, or all of them are over %d KiB",
                     TL_SECRET_SIZE_MAX >> 10, TL_SECRETS_SIZE_MAX >> 10);
    else
        tl_error_set(&self->problem, "there was no memory to keep a secret out");
    tl_recorder_note_loss(self, result, 1);
    tl_recorder_turn_off(self);
    return result;
}

void tl_recorder_close(tl_recorder *self)
{
    int cancel_state = tl_cancel_put_off();
    pthread_mutex_lock(&registry_lock);
    tl_recorder **link = &registry;
    while (*link != self)
        link = &(*link)->next;
    *link = self->next;
    registry_size--;
    /* The collector may have died since the stream was opened. */
    bool spooled = self->stream.segment.header;
    tl_stream_close(&self->stream);
    if (spooled)
        (void)tl_home_wake(&self->home);
    pthread_mutex_unlock(&registry_lock);

    tl_tap_file_free_list(self->taps);
    tl_tap_file_free_list(self->withdrawn_taps);
    tl_mapping_close(&self->control_mapping);
    tl_tail_pool_free(&self->tail_pool);
    tl_secrets_free(&self->secrets);
    for (size_t i = 0; i < TL_COUNT(self->scratch); i++)
        tl_buffer_free(&self->scratch[i]);
    pthread_mutex_destroy(&self->lock);
    free(self);
    tl_cancel_restore(cancel_state);
}

char *tl_recorder_make_room(tl_recorder *self, tl_priority priority, size_t size)
{
    int cancel_state = tl_cancel_put_off(); /* for tapline_fire, which has not */
    if (self->stream_pending) {
        self->stream_pending = false;
        (void)tl_stream_open(&self->stream, &self->home, &self->run, self->control->loss_cause);
    }
    char *room = tl_stream_room(&self->stream, priority, size)
                     ?: tl_stream_make_room(&self->stream, priority, size);
    tl_cancel_restore(cancel_state);
    return room;
}

/* One thread's records in two streams can be nearer in time than two tickers agree. */
void tl_recorder_set_clock(tl_recorder *self)
{
    tl_ticker_set(&self->ticker, registry_size > 1);
}

bool tl_recorder_has_masks(const tl_recorder *self)
{
    return *self->control->mask || self->own_mask || secure_getenv(TL_MASK_VARIABLE);
}

void tl_recorder_note_loss(tl_recorder *self, int cause, uint64_t records)
{
    atomic_store_explicit(&self->control->loss_cause, cause, memory_order_relaxed);
    atomic_fetch_add(&self->control->lost_records, records);
}

tl_span tl_recorder_rewrite(const tl_recorder *self, tl_span text, tl_buffer *scratch)
{
    /* Hiding comes first, or the cut could leave half of a secret. */
    tl_buffer_clear(scratch);
    tl_secrets_hide(&self->secrets, text, scratch);
    if (scratch->size > TL_TEXT_MAX) {
        scratch->size = tl_utf8_first(tl_buffer_span(scratch), TL_TEXT_MAX).size;
        tl_buffer_printf(scratch, " [cut from %zu bytes]", text.size);
    }
    return scratch->failed ? tl_span_of("[out of memory]") : tl_buffer_span(scratch);
}

char *tl_recorder_put_head(tl_recorder *self, char *out, uint64_t task, unsigned kind)
{
    int64_t clock = tl_recorder_clock(self);
    if (clock >= self->wall_offset_expiry) {
        self->wall_offset = tl_wall_time() - tl_clock();
        self->wall_offset_expiry = clock + TL_SECOND;
    }
    clock = self->past_clock ?: clock;
    out = tl_put_times(out, clock, clock + self->wall_offset);
    out = task ? tl_put_fixed(out, TL_FIELD_RECORD_TASK, task) : out;
    return tl_wire_put_tag(out, kind, TL_WIRE_SIZED);
}

uint64_t tl_recorder_new_key(tl_recorder *self)
{
    self->key_source[0] = self->key_source[0] ?: tl_key_new();
    self->key_source[1]++;
    return tl_hash(self->key_source, sizeof self->key_source) % INT64_MAX + 1;
}

char *tl_recorder_clean_name(const tl_recorder *self, const char *name, tl_arena *arena)
{
    char *clean = tl_secrets_hide_text(&self->secrets, name, arena);
    size_t size = clean ? strlen(clean) : 0;
    if (size <= TL_NAME_MAX)
        return clean;
    int kept = (int)tl_utf8_first((tl_span){clean, size}, TL_NAME_MAX).size;
    return tl_arena_printf(arena, "%.*s [cut from %zu bytes]", kept, clean, size);
}

int tl_recorder_write(tl_recorder *self, tl_priority priority, uint64_t task,
                      const Tapline__Record *record)
{
    if (self->off)
        return 0;
    /* protobuf-c would look through all of a Record's kinds, twice. They are a union of messages.
     */
    const ProtobufCMessage *message = (const ProtobufCMessage *)record->event;
    size_t size = protobuf_c_message_get_packed_size(message);
    char *room = tl_recorder_reserve(self, priority, TL_RECORD_OVERHEAD + size);
    if (!room) {
        tl_recorder_note_loss(self, self->stream.refusal, 1);
        return self->stream.refusal;
    }
    char *out = tl_recorder_put_head(self, room, task, record->kind_case);
    out = tl_wire_put_varint(out, size);
    out += protobuf_c_message_pack(message, (uint8_t *)out);
    tl_stream_commit(&self->stream, TL_FRAME_RECORD, (size_t)(out - room));
    return 0;
}

int tl_recorder_load_taps(tl_recorder *self)
{
    uint32_t generation = atomic_load(&self->control->generation);
    if (generation == self->taps_generation)
        return 0;
    int fault = 0;
    tl_tap_file *taps = tl_tap_file_list(self->folder.text, &fault);
    tl_tap_file *withdrawn = tl_tap_file_list_withdrawn(self->folder.text, &fault);
    if (fault < 0) {
        tl_tap_file_free_list(taps);
        tl_tap_file_free_list(withdrawn);
        return fault;
    }
    tl_tap_file_free_list(self->withdrawn_taps);
    self->withdrawn_taps = withdrawn;
    for (tl_tap_file *file = taps; file; file = file->next) {
        Tapline__Tap *tap = file->order->tap;
        const tl_tap_file *known = tl_tap_file_find(self->taps, tap->key);
        file->announced =
            (known && known->announced) ||
            tl_recorder_write(self, TL_PRIORITY_STRUCTURE, 0, &TL_RECORD(TAP, tap, tap)) == 0;
    }
    tl_tap_file_free_list(self->taps);
    self->taps = taps;
    self->taps_generation = generation;
    return 0;
}
