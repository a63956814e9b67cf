/* edges.h - which paths are known to feed which, other than by naming a destination.
 *
 * A job may name a path's inputs, and probes say which pipes join them. A run that 0.1.0 recorded
 * has only the text of its pipelines' stages to go by. */
#ifndef TL_ANSWERS_FLOW_EDGES_H
#define TL_ANSWERS_FLOW_EDGES_H

#include "collector/rows/table.h"

enum { TL_FLOW_PATHS_MAX = 5000 };

typedef struct {
    size_t from, to; /* rows of the table of paths */
} tl_edge;

/* `paths` is from tl_paths_read. Adds to a list of tl_edge, which may have repeats and circles. */
void tl_edges_read(tl_store *store, int64_t run, const tl_table *paths, tl_buffer *edges);

/* Warns of the inputs that name no path of the run. */
void tl_note_unknown_inputs(tl_table *notes, tl_store *store, int64_t run);

/* Whether the text of a pipeline's stage runs the probe of this name. */
bool tl_stage_runs_probe(const char *stage, const char *name);

#endif
