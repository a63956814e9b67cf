/* search.h - searches one path for a key, and says why rows may have passed unseen. */
#ifndef TL_ANSWERS_TRACE_SEARCH_H
#define TL_ANSWERS_TRACE_SEARCH_H

#include "collector/answers/flow/flow.h"
#include "collector/rows/kept.h"
#include "collector/rows/readings.h"
#include "proto/rows/builder.h"

enum { TL_SEARCH_ROWS = 20 };

typedef struct {
    int64_t pass;
    uint64_t rows;
} tl_pass_count;

typedef struct {
    const char *column;
    tl_span value;
    int64_t pass; /* of a path in a loop, the only one to look in; or 0 */
    const tl_overrides *overrides;
} tl_search_key;

/* Why rows with the key may have passed unseen. */
typedef enum {
    TL_UNSEEN_NONE,
    TL_UNSEEN_NO_TAP,
    TL_UNSEEN_NO_COLUMN,
    TL_UNSEEN_COLUMN_NOT_KEPT,
    TL_UNSEEN_MASKED,
    TL_UNSEEN_SAMPLE,
    TL_UNSEEN_FILTER,
    TL_UNSEEN_CAP,
    TL_UNSEEN_GAPS,
} tl_unseen_reason;

typedef struct {
    tl_kept kept;
    tl_unseen_reason unseen;
    int key;            /* its column, if that can be read; otherwise -1 */
    tl_reading reading; /* of that column */
    uint64_t count;     /* of the rows that have it */

    /* In a package's loop: the passes that have it, in order. */
    tl_pass_count *passes;
    size_t pass_count;

    /* The first rows that have it, at most TL_SEARCH_ROWS. */
    tl_batch rows;
    int64_t positions[TL_SEARCH_ROWS]; /* on the path, from 0 */
    uint64_t first;                    /* the number of the first in the tap, from 0 */
    tl_builder builder;
} tl_key_search;

/* Tries the path's taps, and then its last rows, until one can answer. Free it even after a
 * failure. */
int tl_key_search_run(tl_key_search *self, tl_store *store, int64_t run, const tl_flow_path *path,
                      tl_search_key wanted, tl_error *error);

/* Takes the tap's row of this number as the one that was found. */
int tl_key_search_take(tl_key_search *self, tl_store *store, uint64_t row, tl_error *error);

void tl_key_search_free(tl_key_search *self);

#endif
