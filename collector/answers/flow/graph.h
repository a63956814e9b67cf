/* graph.h - a run's flow as it is drawn: components with their states, and the paths between them.
 *
 * A component has the state of its task, unless that has failed: then the one that the error names
 * has `failed`, and the others have `stopped`. A probe has the state of its stage. Any other stage
 * of a pipeline is drawn only if it failed, between the probes on either side of it. */
#ifndef TL_ANSWERS_FLOW_GRAPH_H
#define TL_ANSWERS_FLOW_GRAPH_H

#include "collector/rows/table.h"

typedef struct {
    tl_table components, paths;
    tl_table pipes; /* from a failed stage to the component after it; they are not paths */
} tl_flow_graph;

/* `declared` has the paths of a run that is yet to start, which are drawn unjoined. The caller
 * frees the graph even after a failure. */
int tl_flow_graph_read(tl_flow_graph *self, tl_store *store, int64_t run, const tl_table *declared,
                       tl_error *error);

/* One object. */
void tl_flow_graph_json(const tl_flow_graph *self, tl_buffer *out);

/* Accepts all zeros. */
void tl_flow_graph_free(tl_flow_graph *self);

#endif
