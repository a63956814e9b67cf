/* dumps.h - the files that a command owes once its run has ended.
 *
 * Nothing here changes the job's exit status: what cannot be written is a warning, which names the
 * `export` to run later. */
#ifndef TL_APP_DUMPS_H
#define TL_APP_DUMPS_H

#include "proto/base/file.h"
#include "proto/base/id.h"
#include "proto/tapline.pb-c.h"

/* One `--tap PATH[=FILE]`. */
typedef struct {
    Tapline__Tap tap;
    const char *file; /* NULL if there is none */
    tl_output output;
} tl_dump;

/* Opens the files, so that one that cannot be written is refused before the run. */
int tl_dumps_open(tl_dump *dumps, size_t count, tl_error *error);

/* Gives each tap a key, unless it has one, and puts it on a run before its rows pass. */
int tl_dumps_place(tl_dump *dumps, size_t count, const tl_uuid *run, tl_error *error);

/* Waits for the run's rows to be stored, and writes the files. */
void tl_dumps_write(tl_dump *dumps, size_t count, const tl_uuid *run);

void tl_dumps_close(tl_dump *dumps, size_t count);

/* Waits for the collector to write the files that `tap add --file` asked for, and names them. */
void tl_dumps_await(int64_t run);

#endif
