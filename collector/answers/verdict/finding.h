/* finding.h - what was unusual about a run. */
#ifndef TL_ANSWERS_VERDICT_FINDING_H
#define TL_ANSWERS_VERDICT_FINDING_H

#include <stdbool.h>
#include <string.h>

#include "proto/base/arena.h"

enum {
    TL_VERDICT_RUNS_NEEDED = 5,   /* earlier good runs, before a run is judged */
    TL_VERDICT_FINDINGS_MAX = 20, /* the first ones are kept */
};

/* The kinds for a check that caught rows, and for one that could not be made. Their figure is the
 * check's condition. */
#define TL_FINDING_CHECK     "check"
#define TL_FINDING_UNCHECKED "unchecked"

static inline bool tl_is_about_a_check(const char *kind)
{
    return !strcmp(kind, TL_FINDING_CHECK) || !strcmp(kind, TL_FINDING_UNCHECKED);
}

typedef struct {
    const char *kind;    /* one word, such as `rows`, `nulls` or `scale` */
    const char *task;    /* the package path of the task that it concerns */
    const char *path;    /* the path's identification string; NULL for a duration or a variable */
    const char *column;  /* NULL if it concerns whole rows */
    const char *message; /* a sentence with no full stop, which names the column but not the path */
    const char *now, *usual; /* a few words for a table: `4,210` and `38 to 45` */

    /* With the task, the path and the column, `figure` names the same measurement in every run. */
    const char *figure;
    double value, low, high; /* its value, and the band that it left; NAN where there is none */
} tl_finding;

typedef struct {
    size_t baseline_runs; /* below TL_VERDICT_RUNS_NEEDED, only its checks judged the run */
    tl_finding *findings; /* the earliest cause first */
    size_t count;

    tl_arena arena;
} tl_verdict;

static inline void tl_verdict_free(tl_verdict *self)
{
    tl_arena_free(&self->arena);
}

#endif
