/* comparison.h - the state that the parts of a diff share while it is being made. */
#ifndef TL_ANSWERS_DIFF_COMPARISON_H
#define TL_ANSWERS_DIFF_COMPARISON_H

#include <math.h>

#include "collector/answers/diff/tables.h"
#include "collector/answers/flow/flow.h"
#include "collector/answers/words.h"
#include "collector/store/profiles.h"

/* How telling each thing is. One that comes in degrees adds up to TL_WEIGHT_DEGREE. */
enum {
    TL_WEIGHT_OUTCOME = 100,
    TL_WEIGHT_STEP_ROWS = 65,
    TL_WEIGHT_PATH = 64,
    TL_WEIGHT_NULLS = 62,
    TL_WEIGHT_SCHEMA = 60,
    TL_WEIGHT_SHAPE = 55, /* a column's values are of another sort */
    TL_WEIGHT_FEW = 50,   /* a step's rows, or nulls, moved by under 1% */
    TL_WEIGHT_NEW_COLUMN = 45,
    TL_WEIGHT_SOURCE_ROWS = 35, /* these vary from day to day */
    TL_WEIGHT_SHIFT = 25,
    TL_WEIGHT_VALUES = 20,
    TL_WEIGHT_DURATION = 12,
    TL_WEIGHT_ORDER = 11,
    TL_WEIGHT_DEGREE = 30,
    TL_WEIGHT_FOLLOWER = 10, /* divides the weight of one that follows from another */
};

/* The weight of a figure, such as a mean, that moved. It grows with the factor: 45 for twice or
 * half as much, 73 for tenfold, which is above a step's loss of a few rows, and 88 for a
 * hundredfold. */
static inline double tl_weight_of_change(double before, double after)
{
    double larger = fmax(fabs(before), fabs(after));
    double kept = larger > 0 ? 1 - fmin(fabs(after - before) / larger, 1) : 1;
    return TL_WEIGHT_SHIFT + 70 * (1 - sqrt(kept));
}

typedef struct {
    const tl_flow_path *sides[TL_SIDES]; /* one is NULL if that run lacks it */
    const char *compared_by;
    bool differs, tapped;
} tl_path_pair;

typedef struct {
    const char *kind;
    const char *column; /* or NULL */
    double weight;
    double size; /* one of the same kind and about the same size upstream explains it */
    bool vague;  /* any difference upstream explains it */
    bool harmless;
    const tl_flow_path *follows;

    const tl_flow_path *path; /* tl_comparison_find sets these */
    const char *message;
    size_t number;
} tl_finding;

/* What is known of a path of the run after. */
typedef struct {
    const tl_flow_path *earlier;       /* its namesake in the run before, or NULL */
    size_t first_finding, end_finding; /* its own */
    const tl_flow_path *upstream_of;   /* the latest path that it was found to lead to */
} tl_path_step;

typedef struct {
    tl_store *store;
    const tl_diff_request *request;
    tl_diff *diff;
    tl_value summary[TL_DIFF_FIELDS];
    tl_flow flows[TL_SIDES];
    tl_path_pair *pair; /* in hand; NULL while the runs as wholes are compared */
    tl_path_step *steps;
    bool some_columns;              /* a tap left out or masked a column */
    tl_profiles profiles[TL_SIDES]; /* read when they are first needed */
    int sides_profiled;
    tl_buffer findings;
    tl_arena arena;
} tl_comparison;

static inline bool tl_comparison_is_of_step(const tl_comparison *self)
{
    return self->request->runs[TL_BEFORE] == self->request->runs[TL_AFTER];
}

static inline size_t tl_comparison_count(const tl_comparison *self)
{
    return self->findings.size / sizeof(tl_finding);
}

/* Adds a finding about the pair in hand. */
void tl_comparison_find(tl_comparison *self, tl_finding finding, const char *format, ...)
    TL_PRINTF(3);

/* The finding of this kind on a path of the run after, or NULL. */
const tl_finding *tl_comparison_found(const tl_comparison *self, const tl_flow_path *path,
                                      const char *kind);

/* Ranks the findings, and moves them to the answer. */
void tl_comparison_rank(tl_comparison *self);

/* These compare the runs as wholes. */
void tl_compare_outcomes(tl_comparison *self);
void tl_compare_code(tl_comparison *self);
void tl_compare_variables(tl_comparison *self);
void tl_compare_files(tl_comparison *self);
void tl_compare_logs(tl_comparison *self);
void tl_compare_durations(tl_comparison *self);

/* These compare the pair in hand, which has both its sides. */
void tl_compare_counts(tl_comparison *self);
int tl_compare_schemas(tl_comparison *self, tl_error *error);
int tl_compare_rows(tl_comparison *self, tl_error *error);
int tl_compare_stored_profiles(tl_comparison *self, tl_error *error); /* if both sides have one */

/* The taps of the pair in hand. */
typedef struct {
    tl_kept kept[TL_SIDES];
    tl_shared_columns columns;
    bool alike; /* so that a row that only one of them has shows a difference in the data */
} tl_tap_pair;

int tl_compare_profiles(tl_comparison *self, const tl_tap_pair *taps, tl_error *error);
int tl_compare_by_key(tl_comparison *self, const tl_tap_pair *taps, tl_error *error);

/* Two texts as contrast.h shows and explains them. */
const char *tl_comparison_contrast(tl_comparison *self, tl_value before, tl_value after);

/* "run 7", or the path's label if both sides are of one run. */
const char *tl_comparison_side(tl_comparison *self, int side);

#endif
