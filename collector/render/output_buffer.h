/* output_buffer.h - output for a writer that holds a read transaction, and so must not wait for
 * long.
 *
 * Bytes go straight to the reader while it keeps up. Once it has stalled, as a pager does, the rest
 * go to a temporary file until the writer is done. */
#ifndef TL_RENDER_OUTPUT_BUFFER_H
#define TL_RENDER_OUTPUT_BUFFER_H

#include <stdio.h>

#include "proto/base/buffer.h"

/* Writes straight to the reader, however long that takes. */
int tl_write_output(int fd, tl_span bytes, tl_error *error);

/* Set the first two in one of all zeros. */
typedef struct {
    bool (*is_pressed)(void *context); /* whether waiting does harm now */
    void *context;
    FILE *file;
    uint64_t size;
} tl_output_buffer;

/* Writes finished text, and empties it. */
int tl_output_buffer_write(tl_output_buffer *self, int fd, tl_buffer *text, tl_error *error);

/* Frees it, after writing what was set aside if `result` is 0. Returns that, or the writing's. */
int tl_output_buffer_close(tl_output_buffer *self, int fd, int result, tl_error *error);

#endif
