/* recorder.h - a recorder holds what this process needs to record one run: its stream, its secrets
 * and the run's taps. One lock guards a recorder and all of its tasks and paths. */
#ifndef TL_RECORDER_H
#define TL_RECORDER_H

#include <pthread.h>

#include "agent/include/tapline.h"
#include "agent/lib/recorder/guest.h"
#include "agent/lib/recorder/ticker.h"
#include "agent/lib/secrets/secrets.h"
#include "agent/lib/spool/control.h"
#include "agent/lib/spool/stream.h"
#include "agent/lib/spool/tail_pool.h"
#include "agent/lib/spool/tap_file.h"
#include "proto/base/clock.h"
#include "proto/wire/wire.h"

#define TL_TEXT_MAX (1 << 20)
#define TL_NAME_MAX (16 << 10)

/* Columns to hide on every path of this process and its children, separated by commas. */
#define TL_MASK_VARIABLE "TAPLINE_MASK"

/* An event that was written whole, so that later ones can be deltas: see spool/delta_event.h. */
typedef struct {
    int64_t clock;
    uint32_t next_index; /* the stream's, for as long as it is in the same segment; or 0 */
    const char *payload;
    uint64_t task;
    tapline_event event;      /* its texts are not kept */
    const char *subcomponent; /* in the payload, as it was recorded */
    size_t subcomponent_size;
    const tl_secret *secrets; /* the newest secret when it was written */
} tl_base_event;

enum { TL_BASE_EVENT_BITS = 6 };

/* The run that children are given when this one is not recorded. Theirs would never be ended. */
#define TL_UNRECORDED_RUN "00000000-0000-0000-0000-000000000000"

/* While this is set nothing is recorded, as in the tries of `tapline bisect`. */
#define TL_UNRECORDED_VARIABLE "TAPLINE_UNRECORDED"

typedef struct tl_recorder {
    pthread_mutex_t lock;
    int cancel_state; /* of the thread that has the lock */
    tl_stream stream;
    tl_control *control; /* never NULL: with recording off it is `private_control` */
    tl_secrets secrets;
    tl_base_event base_events[1 << TL_BASE_EVENT_BITS];

    bool off;
    uint32_t forks;      /* how many lie between the process that made this and the present one */
    bool stream_pending; /* a forked child opens its own when it first has something to say */

    /* What a run that turned out to be nested asked for, beyond the outer run's settings. */
    const char *own_mask;
    int own_last_rows;

    tl_tap_file *taps, *withdrawn_taps;
    uint32_t taps_generation;
    tl_tail_pool tail_pool;
    struct tl_profiling_pool *profiling_pool; /* see profile/profiling.h */
    size_t open_paths;

    tl_ticker ticker;
    int64_t wall_offset; /* from the clock to wall time, which saves reading both each time */
    int64_t wall_offset_expiry;
    int64_t past_clock; /* if not 0, records are dated with this and not the present */

    tl_buffer scratch[3];   /* one for each text of an event */
    uint64_t key_source[2]; /* a random number, or 0 until one is needed; and a count */
    tl_uuid run;
    tl_file_name folder; /* the run's */
    tl_error problem;
    tl_error config_mistake;
    tl_mapping control_mapping;
    tl_control private_control;
    tl_home home;
    struct tl_recorder *next;
} tl_recorder;

/* Returns NULL only for want of memory. With any other trouble it is `off`, with a `problem`. */
tl_recorder *tl_recorder_open(const tl_uuid *run);
void tl_recorder_close(tl_recorder *self);

/* Whether this process masks columns on every path, for its run or for one that is nested. */
bool tl_recorder_has_masks(const tl_recorder *self);

/* Stops recording for good. `problem` must already say why. */
void tl_recorder_turn_off(tl_recorder *self);

static inline tl_recorder *tl_recorder_lock(tl_recorder *self)
{
    int cancel_state = tl_cancel_put_off();
    pthread_mutex_lock(&self->lock);
    self->cancel_state = cancel_state;
    return self;
}

static inline void tl_recorder_unlock(tl_recorder *self)
{
    int cancel_state = self->cancel_state;
    pthread_mutex_unlock(&self->lock);
    tl_cancel_restore(cancel_state);
}

static inline void tl_recorder_unlock_at_exit(tl_recorder *const *self)
{
    tl_recorder_unlock(*self);
}

/* Locks the recorder until the end of the enclosing block. */
#define TL_HOLD_LOCK(recorder)                                                                     \
    __attribute__((cleanup(tl_recorder_unlock_at_exit), unused)) tl_recorder *const locked =       \
        tl_recorder_lock(recorder)

/* Whether recording is off, and whoever began the run cannot tell. */
static inline bool tl_recorder_is_cut_off(const tl_recorder *self)
{
    return self->off && !self->control_mapping.data;
}

/* The rest are called with the lock held. */

/* Notes that something is missing, and for what reason. */
void tl_recorder_note_loss(tl_recorder *self, int cause, uint64_t records);

/* The slow half of tl_recorder_reserve. */
char *tl_recorder_make_room(tl_recorder *self, tl_priority priority, size_t size);

/* Where to write a payload of at most `size` bytes, or NULL: see tl_stream_make_room. */
static inline char *tl_recorder_reserve(tl_recorder *self, tl_priority priority, size_t size)
{
    return tl_stream_room(&self->stream, priority, size)
               ?: tl_recorder_make_room(self, priority, size);
}

/* The slow half of tl_recorder_clock. */
void tl_recorder_set_clock(tl_recorder *self);

/* tl_clock(), for a record. */
static inline int64_t tl_recorder_clock(tl_recorder *self)
{
    if (!tl_ticker_advance(&self->ticker))
        tl_recorder_set_clock(self);
    return self->ticker.latest;
}

/* Begins a packed Record of this kind, at the present time. Returns where its size goes. */
char *tl_recorder_put_head(tl_recorder *self, char *out, uint64_t task, unsigned kind);

/* As tl_key_new, with no system call. */
uint64_t tl_recorder_new_key(tl_recorder *self);

/* The slow half of tl_recorder_clean. */
tl_span tl_recorder_rewrite(const tl_recorder *self, tl_span text, tl_buffer *scratch);

/* Text as it may be recorded: with no secret, and cut if it is over TL_TEXT_MAX. The result is the
 * text itself, or lies in `scratch`. */
static inline tl_span tl_recorder_clean(const tl_recorder *self, tl_span text, tl_buffer *scratch)
{
    bool suspect = self->secrets.first && tl_secrets_may_be_in(&self->secrets, text);
    return suspect || text.size > TL_TEXT_MAX ? tl_recorder_rewrite(self, text, scratch) : text;
}

/* The same for a name, with TL_NAME_MAX. NULL gives NULL, and so does a lack of memory. */
char *tl_recorder_clean_name(const tl_recorder *self, const char *name, tl_arena *arena);

/* Passes on the result of adding a secret. If that failed, it cannot be kept out, so recording
 * stops. */
int tl_recorder_check_secrets(tl_recorder *self, int result);

/* Writes the message in a record, under the present time, or counts it as lost. */
int tl_recorder_write(tl_recorder *self, tl_priority priority, uint64_t task,
                      const Tapline__Record *record);

/* Reads the run's taps if they have changed, and tells the collector of new ones. This frees the
 * old list: a path must see that `taps_generation` is its own before it uses a tap. After a
 * failure nothing has changed, and no rows may be kept: a tap that was not read could mask them. */
int tl_recorder_load_taps(tl_recorder *self);

/* Whether the run's logging level keeps events of this type. */
static inline bool tl_recorder_listens(const tl_recorder *self, int type)
{
    switch (self->off ? TAPLINE_LOG_NONE : self->control->logging) {
    case TAPLINE_LOG_NONE:
        return false;
    case TAPLINE_LOG_PERFORMANCE:
        return type == TAPLINE_WARNING || type == TAPLINE_ERROR;
    case TAPLINE_LOG_VERBOSE:
        return true;
    default:
        return type != TAPLINE_DIAGNOSTIC;
    }
}

#endif
