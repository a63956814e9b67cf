/* path.h - the structure behind a tapline_path. path.c opens a path and keeps it up to date with
 * its taps, and rows.c takes its rows. These functions are called with the recorder's lock held. */
#ifndef TL_API_PATH_H
#define TL_API_PATH_H

#include "agent/lib/api/task.h"
#include "agent/lib/profile/profiling.h"
#include "agent/lib/tap/capture.h"

struct tapline_path {
    tapline_task *task;
    tl_shape shape;
    uint32_t generation;      /* of the taps that it has met */
    uint32_t opened_at_forks; /* a forked child opens it again, as a path of its own */
    bool stale;               /* the columns have changed */
    bool draft;               /* see probing.h for both */
    size_t masks_allowed;

    tl_tail tail;
    tl_projection last_rows;
    size_t capture_count; /* one past the last place in use */
    tl_capture captures[TL_TAPS_PER_PATH];
    tl_capture_scratch scratch;

    tl_profiling *profiling;  /* NULL if there is to be no profile */
    const int *sample_places; /* see tl_even_sample_bind; NULL until they are needed */
    unsigned sample_clearings;
    bool picking; /* see picking.h */
    bool sampled; /* the sample has had rows since a checkpoint was last considered */

    /* The caller's rows as a batch. */
    tl_column *columns;
    int32_t (*row_offsets)[2];

    tl_path_name name;
    Tapline__Path route;
    tl_buffer form;  /* what `shape` has of it */
    tl_buffer masks; /* every column name ever masked here, each ending in NUL */
    tl_arena name_arena, field_arena, projection_arena;
    LIST_ENTRY(tapline_path) siblings;
};

/* Gives the sample the path's columns, if it lacks them. Returns false for lack of memory. */
bool tl_path_bind_sample(tapline_path *self);

/* The slow half of tl_path_ready. */
int tl_path_refresh(tapline_path *self);

/* Catches up with taps, columns and forks. Returns 0, or -ENOMEM if rows cannot be taken. */
static inline int tl_path_ready(tapline_path *self)
{
    const tl_recorder *recorder = self->shape.recorder;
    uint32_t generation =
        atomic_load_explicit(&recorder->control->generation, memory_order_relaxed);
    bool current = generation == self->generation && recorder->forks == self->opened_at_forks;
    return current && !self->stale ? 0 : tl_path_refresh(self);
}

/* What is behind tapline_path_columns, tl_picking_wanted and tl_picking_skip. */
int tl_path_set_columns(tapline_path *self, const tapline_field *fields, size_t width);
size_t tl_path_wanted(tapline_path *self);
void tl_path_skip(tapline_path *self, uint64_t rows, tl_buffer *picks);

/* Takes the rows in `self->columns`, or only counts them if `fault` says why they are not there. */
int tl_path_take(tapline_path *self, size_t rows, int fault);

/* Unlocks the recorder, and waits if a viewer wants to stop at the rows just taken. If they are the
 * `last` that the caller has for now, a profile may be spooled first. */
void tl_path_unlock_and_hold(tapline_path *self, bool last);

void tl_path_close_all(tapline_task *task);

/* tapline_route_open, which takes the lock itself. See Path.waiting in tapline.proto. */
tapline_path *tl_path_open(tapline_task *task, const tapline_route *route, bool waiting,
                           const tapline_field *fields, size_t width);

#endif
