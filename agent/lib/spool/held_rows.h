/* held_rows.h - `runs/UUID/<key>.held`: the many last rows that a probe holds back in memory.
 *
 *   uint64  how many tasks of the run had failed when the probe began
 *   uint64  the size of what follows; 0 until all of it is written
 *   ...     frames (frame.h), each a Record: schemas, rows and details, for one envelope
 *
 * The file is locked for as long as a process holds the rows. It gets them only if another task
 * fails, and they then take the place of those in the path's tail. */
#ifndef TL_SPOOL_HELD_ROWS_H
#define TL_SPOOL_HELD_ROWS_H

#include "proto/wire/home.h"
#include "proto/wire/wire.h"

/* They must fit in one envelope, with room for what else is in it. */
enum { TL_HELD_BYTES_MAX = TL_FRAME_MAX - (16 << 20) };

tl_file_name tl_held_rows_file(const char *folder, uint64_t path);

/* Returns the locked file's descriptor, or a negative errno. */
int tl_held_rows_create(const char *file, uint64_t failures);

/* The first adds a frame to those that the second writes. */
void tl_held_rows_add(tl_buffer *frames, const Tapline__Record *record);
int tl_held_rows_write(int fd, tl_span frames);

typedef enum {
    TL_HELD_NO_LONGER, /* the file has all that it ever will, or there is none */
    TL_HELD_WAITING,
    TL_HELD_COMING, /* a task has failed, so they are about to be written */
} tl_held_state;

tl_held_state tl_held_rows_state(const char *file, uint64_t failures);

/* Gives `take` each packed Record, or none if any is missing. Returns whether it did, or a failure
 * that may pass. */
int tl_held_rows_read(const char *file, void (*take)(void *context, tl_span record), void *context);

#endif
