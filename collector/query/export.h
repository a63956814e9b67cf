/* export.h - a tap's rows as a file, in the order that they passed. */
#ifndef TL_EXPORT_H
#define TL_EXPORT_H

#include "collector/store/store.h"
#include "proto/file.h"

/* Writes all the rows of the tap with this id as CSV. What the user should know about the result
 * (a sample, a cap, a loss, guarded cells) is added to `notes`, a line each. */
int tl_export_dump(tl_store *store, int64_t tap, tl_output *output, tl_buffer *notes,
                   tl_error *error);

#endif
