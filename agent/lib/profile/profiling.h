/* profiling.h - keeps a sample of a path's rows, and spools its profile now and then.
 *
 * The sample never leaves the job's memory. Masks and secrets are applied each time that it is
 * profiled, so those that came after the rows hold too.
 *
 * A profile is spooled with the first rows, then at ever longer intervals, and when the path is
 * closed. Each replaces the one before. A path that is opened again is in a loop: its later passes
 * share one sample, which is finished when the process leaves the run.
 *
 * All of these are called with the recorder's lock held. */
#ifndef TL_PROFILE_PROFILING_H
#define TL_PROFILE_PROFILING_H

#include "agent/lib/profile/even_sample.h"
#include "agent/lib/recorder/recorder.h"

typedef struct {
    tl_even_sample sample;
    bool unmaskable;    /* a new mask could not reach into some of the rows: see probing.h */
    bool with_examples; /* the run allows rows to be kept in case it goes wrong */
    bool streaming;     /* more rows are sure to follow the first, so those get no checkpoint */
    char separator;     /* of the file that the rows come from, or 0 */

    tl_recorder *recorder;
    uint64_t name; /* a hash of the path's */
    uint64_t path; /* the key of the first opening that it covers */
    size_t openings;
    bool in_loop;
    tl_buffer masks;
    size_t bytes; /* its part of what all the process's samples take */

    /* The latest checkpoint. */
    tl_buffer packed; /* its Profile */
    uint64_t rows;
    bool outdated; /* by something other than more rows */
    bool has_examples;
    int64_t first_clock, next_clock;
} tl_profiling;

/* For each opening of a path. It gives NULL if profiles are off, or for lack of memory. A forked
 * child must forget what its parent opened. */
tl_profiling *tl_profiling_open(tl_recorder *recorder, uint64_t name, uint64_t path);
void tl_profiling_close(tl_profiling *self);

/* Takes in the path's masks. If one is new, what was spooled without it is replaced at once, and
 * the sample may have been cleared of its columns. */
void tl_profiling_mask(tl_profiling *self, const tl_buffer *masks);

/* For the end of each call that has offered rows: spools a profile if one is due. */
void tl_profiling_checkpoint(tl_profiling *self);

/* Spools the profiles of loops, and frees all that is left. */
void tl_profiling_finish_all(tl_recorder *recorder);

#endif
