/* viewing.h - the state of a viewer's tap: what the job is doing, and how many rows have come. */
#ifndef TL_ANSWERS_RUNS_VIEWING_H
#define TL_ANSWERS_RUNS_VIEWING_H

#include "collector/rows/rowset.h"

typedef enum {
    TL_VIEWING_WAITING, /* for the run to start */
    TL_VIEWING_FLOWING,
    TL_VIEWING_HELD,
    TL_VIEWING_DETACHED, /* the run goes on without the tap */
    TL_VIEWING_FAILED,   /* the tap has; the job has not */
    TL_VIEWING_ENDED,
} tl_viewing_phase;

typedef struct {
    tl_viewing_phase phase;
    const char *run_status; /* "succeeded" */
    const char *failure;    /* the tap's, or NULL */
    tl_row_source source;   /* with the path that the tap has met, once it has met one */
    bool met;
    const char *breakpoint_error; /* about the first row that it had no answer for, or NULL */

    uint64_t passed;  /* on the path, since the run began */
    uint64_t shown;   /* that the tap has delivered */
    uint64_t expired; /* of those, the oldest: they made room for newer ones */
    uint64_t dropped;

    /* While it is held. */
    uint64_t hold;
    int64_t position; /* from 0: of the row that met the breakpoint, or else the batch's last */
    bool at_breakpoint;

    tl_arena arena;
} tl_viewing;

/* For any tap, or a path's last rows. The source's path may be empty if it has a tap. Holds up to
 * `released` are taken to be over. `self` is all zeros or was read before; `source` is not in it.
 *
 * `rowset`, unless it is NULL, is opened in place of what it was, as of the same moment. */
int tl_viewing_read(tl_viewing *self, tl_store *store, const tl_row_source *source,
                    uint64_t released, tl_rowset *rowset, tl_error *error);

/* Whether no more rows will come. */
static inline bool tl_viewing_is_over(const tl_viewing *self)
{
    return self->phase >= TL_VIEWING_DETACHED;
}

/* One object. */
void tl_viewing_json(const tl_viewing *self, tl_buffer *out);

void tl_viewing_free(tl_viewing *self);

#endif
