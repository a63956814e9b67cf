/* snapshot.h - the files that match a glob, as they were at one moment.
 *
 * Locks and leases could make the job wait or fail, so none is taken. Small files are copied, which
 * keeps them whatever the job does. Larger ones are held open, which keeps them if they are moved
 * or removed. Whether such a file was rewritten is checked after each read. */
#ifndef TL_EXEC_FILES_SNAPSHOT_H
#define TL_EXEC_FILES_SNAPSHOT_H

#include <sys/stat.h>

#include "proto/base/arena.h"
#include "proto/base/buffer.h"

typedef struct {
    const char *name;
    int error; /* the errno of stat(), or 0 */
    struct stat about;
    const char *copy; /* or NULL */
    int fd;           /* or -1 */
} tl_seen_file;

typedef struct {
    tl_seen_file *files;
    size_t count;
} tl_snapshot;

/* Lists the files in the order of their names. If none matches, the glob stands for a file that is
 * missing. The list is empty only for want of memory. */
tl_snapshot tl_snapshot_list(const char *pattern, tl_arena *arena);

/* What all the snapshots of a job have taken so far. Begin it as zeros. */
typedef struct {
    size_t copied, held;
} tl_snapshot_cost;

/* Copies the regular files or holds them open, as far as the limits allow. */
void tl_snapshot_keep(tl_snapshot *self, tl_snapshot_cost *cost, tl_arena *arena);

/* Takes out the files that are unchanged since `before`, under any name. It reorders `before`. */
void tl_snapshot_subtract(tl_snapshot *self, tl_snapshot *before);

/* Reads bytes that the file had. Returns 0, -ESTALE if it has changed, or another errno. */
int tl_seen_file_read(tl_seen_file *self, off_t offset, char *bytes, size_t size);
void tl_seen_file_close(tl_seen_file *self);

#endif
