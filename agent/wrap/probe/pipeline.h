/* pipeline.h - finds a probe's place in a pipeline, by the pipes on either side of it.
 *
 * The probe follows its stdout through /proc: to the process that has that pipe for its stdin, on
 * to that one's stdout, and so on. It does so before its first write, when no later stage can have
 * finished with its rows. The collector joins it to the first probe that reads one of those pipes.
 */
#ifndef TL_PROBE_PIPELINE_H
#define TL_PROBE_PIPELINE_H

#include "agent/lib/api/probing.h"

/* Waits, for a second at most, until the later stages have been started and wait for input.
 * Returns whether there are several, one after another. */
bool tl_pipeline_note(tapline_path *path);

/* Adds a tl_process for each process that the probe's rows go on to, as far as they can be seen. */
void tl_pipeline_readers(tl_buffer *readers);

#endif
