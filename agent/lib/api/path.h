/* path.h - the structure behind a tapline_path. path.c opens a path and keeps it up to date with
 * its taps, and rows.c takes its rows. These functions are called with the recorder's lock held. */
#ifndef TL_API_PATH_H
#define TL_API_PATH_H

#include "agent/lib/api/task.h"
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

    /* The caller's rows as a batch. */
    tl_column *columns;
    int32_t (*row_offsets)[2];

    tl_path_name name;
    Tapline__Path route;
    tl_buffer masks; /* every column name ever masked here, each ending in NUL */
    tl_arena name_arena, field_arena, projection_arena;
    LIST_ENTRY(tapline_path) siblings;
};

/* Whether a user has masked a column of this name. */
bool tl_path_is_masked(const tapline_path *self, const char *column);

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

/* What is behind tapline_path_columns, tapline_rows_wanted and tapline_rows_skip. */
int tl_path_set_columns(tapline_path *self, const tapline_field *fields, size_t width);
size_t tl_path_wanted(tapline_path *self);
void tl_path_skip(tapline_path *self, uint64_t rows);

/* Takes the rows in `self->columns`, or only counts them if `fault` says why they are not there. */
int tl_path_take(tapline_path *self, size_t rows, int fault);

/* Unlocks the recorder, and waits if a viewer wants to stop at the rows just taken. */
void tl_path_unlock_and_hold(tapline_path *self);

void tl_path_close_all(tapline_task *task);

/* tapline_route_open, which takes the lock itself. See Path.waiting in tapline.proto. */
tapline_path *tl_path_open(tapline_task *task, const tapline_route *route, bool waiting,
                           const tapline_field *fields, size_t width);

#endif
