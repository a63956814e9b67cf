/* small_file.h - a small file that someone made in an editor, such as one that holds a password. */
#ifndef TL_BASE_SMALL_FILE_H
#define TL_BASE_SMALL_FILE_H

#include "proto/base/buffer.h"

/* Fills an empty buffer with its text, less a byte order mark. It refuses more than `most` bytes,
 * and a NUL, which UTF-16 is full of. A message calls the file `shown`. */
int tl_typed_file_read(const char *path, const char *shown, size_t most, tl_buffer *text,
                       tl_error *error);

#endif
