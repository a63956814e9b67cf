/* facts.h - all that the verdict knows of a run. Nothing here depends on the store. */
#ifndef TL_ANSWERS_VERDICT_FACTS_H
#define TL_ANSWERS_VERDICT_FACTS_H

#include <stdbool.h>

#include "proto/profile/profile.h"

typedef struct {
    const char *task, *name;   /* its task's package path, and its identification string */
    double rows;               /* NAN if they could not be counted */
    const tl_profile *profile; /* NULL if it has none */

    /* Only the run that is judged needs these. */
    const char *label;
    const size_t *inputs; /* the earlier paths that feed it */
    size_t input_count;
} tl_path_facts;

/* A variable whose value is a number, or a task's duration in seconds. */
typedef struct {
    const char *task;
    const char *name; /* empty for a duration */
    double value;
} tl_number_facts;

/* A count in a line of the log. log/summary.h describes its names. */
typedef struct {
    uint64_t series;
    double value;
    const char *line, *figure; /* only the run that is judged needs these */
} tl_count_facts;

typedef struct {
    int64_t id;
    int64_t time; /* when it began, in nanoseconds */

    /* These say whether an earlier run teaches. */
    bool distant; /* it is from a day or weeks ago, and the runs since are not all listed */
    bool unusual; /* and not marked good */
    bool unusual_in_amount;   /* its first finding is one that a quiet weekday would explain */
    const uint64_t *findings; /* a hash of each one's task, path, column and figure */
    size_t finding_count;

    /* These are needed of the run that is judged, and of those that teach. */
    tl_path_facts *paths; /* of the run that is judged, in the order that rows go through them */
    size_t path_count;
    tl_number_facts *numbers;
    size_t number_count;
    tl_count_facts *counts; /* in the order that they were printed */
    size_t count_count;
} tl_run_facts;

#endif
