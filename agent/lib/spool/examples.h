/* examples.h - `runs/UUID/<key>.examples`: the example rows of a path's latest profile.
 *
 * The file holds one frame (frame.h), which is a Record with Examples. Like the last rows, they
 * wait there until it is known whether the run went wrong. */
#ifndef TL_SPOOL_EXAMPLES_H
#define TL_SPOOL_EXAMPLES_H

#include "proto/wire/wire.h"

/* Replaces the path's file. After a failure it has none. */
int tl_examples_file_write(const char *folder, Tapline__Examples *examples);
void tl_examples_file_remove(const char *folder, uint64_t path);
void tl_examples_file_move(const char *folder, uint64_t path, const char *to);

/* Gives `take` the packed Record in a file, unless the file is gone, damaged or of another kind.
 * Returns whether it did, or a failure that may pass. */
int tl_examples_file_read(const char *file, void (*take)(void *context, tl_span record),
                          void *context);

#endif
