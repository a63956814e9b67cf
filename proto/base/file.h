/* file.h - writing files so that they appear whole or not at all. */
#ifndef TL_BASE_FILE_H
#define TL_BASE_FILE_H

#include <sys/types.h>

#include "proto/base/buffer.h"

/* After a read or a write has failed: whether to make it again, now that poll() gives `event`.
 * Whoever shares a standard stream may have made it non-blocking. */
bool tl_await_retry(int fd, short event);

/* Writes all of it, however many calls that takes. Returns 0 or a negative errno. */
int tl_write_all(int fd, const void *data, size_t size);

/* Adds all that is left to read to `out`. Returns -EFBIG once that holds more than `most` bytes. */
int tl_read_all(int fd, size_t most, tl_buffer *out);
int tl_read_file(const char *path, size_t most, tl_buffer *out);

/* Reads a small file that someone made in an editor, such as one that holds a password, into an
 * empty buffer. It drops a byte order mark, and refuses more than `most` bytes or a NUL, which
 * UTF-16 is full of. A message calls the file `shown`. */
int tl_typed_file_read(const char *path, const char *shown, size_t most, tl_buffer *text,
                       tl_error *error);

/* Reads as much of a small file as fits in `text`, which ends in NUL whatever the result. */
int tl_read_start(const char *path, char *text, size_t size);

/* Whether a negative errno is for want of memory, descriptors or disk, and so may pass. */
bool tl_is_shortage(int code);

/* Waits until the folder that holds this file is on the disk, with all of its names. */
int tl_sync_name(const char *path);

/* Where large temporary files go: TMPDIR, or else a folder that is on disk. */
const char *tl_scratch_folder(void);

/* Opens a file there that vanishes when it is closed. Returns -1 and sets errno if it cannot. */
int tl_scratch_open(void);

/* A file that is being written. Nobody sees it until it is kept, and a crash leaves nothing. */
typedef struct {
    int fd;
    char *path;
    char *temporary; /* only where the file system cannot make a file with no name */
    bool direct;     /* `path` is a device, a pipe or a standard stream, and is written as it is */
    bool durable;    /* set after opening: keeping it waits until it would outlast a power cut */
} tl_output;

/* A symbolic link is followed. A file that is replaced passes on its permissions; a new one gets
 * `mode`, less the umask. */
int tl_output_open(tl_output *self, const char *path, mode_t mode, tl_error *error);
int tl_output_write(tl_output *self, const void *data, size_t size, tl_error *error);

/* Puts the file at its path, in place of what was there. */
int tl_output_keep(tl_output *self, tl_error *error);

/* The same, but returns -EEXIST if something is there. */
int tl_output_keep_new(tl_output *self, tl_error *error);

/* Puts the file at its path or, if that is taken, at `a[1].csv`, `a[2].csv` and so on for
 * `a.csv`. `path` then says where. */
int tl_output_keep_beside(tl_output *self, tl_error *error);

/* Discards the file unless it was kept. Accepts all zeros, and one that failed to open. */
void tl_output_close(tl_output *self);

#endif
