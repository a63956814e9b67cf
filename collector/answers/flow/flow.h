/* flow.h - a run's paths in the order that rows go through them, and which feeds which.
 *
 * A path feeds those that leave its destination, and those that edges.h knows of. Paths that
 * nothing joins are independent, and stay in the order that they were opened. */
#ifndef TL_ANSWERS_FLOW_H
#define TL_ANSWERS_FLOW_H

#include "collector/answers/flow/edges.h"
#include "collector/rows/readings.h"
#include "collector/rows/table.h"
#include "proto/wire/path_match.h"

typedef struct tl_flow_path {
    tl_path_name name;
    const char *label;       /* the shortest name that tells it from the others */
    const char *destination; /* NULL if it names none, as a probe does not */
    int64_t rows, last_rows;
    const size_t *inputs; /* the paths that feed it, in order; all are earlier */
    size_t input_count;
    const struct tl_flow_path *first_output, *next_output; /* of its source, in order */
} tl_flow_path;

typedef struct {
    int64_t run;
    tl_flow_path *paths;
    size_t count;

    tl_table listed;
    const struct tl_flow_key *by_id;
    tl_arena arena;
} tl_flow;

/* The caller frees it even after a failure. */
int tl_flow_read(tl_flow *self, tl_store *store, int64_t run, tl_error *error);

/* NULL if the run has no such path. */
const tl_flow_path *tl_flow_find(const tl_flow *self, const tl_path_name *name);

void tl_flow_free(tl_flow *self);

/* Fails, with the nearest name, if an --as names a column that no path of these flows has. */
int tl_flows_check_overrides(const tl_flow *flows, size_t count, const tl_overrides *overrides,
                             tl_error *error);

#endif
