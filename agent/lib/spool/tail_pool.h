/* tail_pool.h - the tails of a process's closed paths.
 *
 * A loop opens a path again on each pass, and only the latest pass's rows are worth their file.
 * Making and deleting a file costs many times what the rest of a pass does, so the file of the pass
 * before is used again. */
#ifndef TL_SPOOL_TAIL_POOL_H
#define TL_SPOOL_TAIL_POOL_H

#include "agent/lib/spool/tail.h"
#include "proto/base/hash_table.h"

typedef struct {
    tl_hash_table latest; /* a tl_tail for the hash of each name; it may have no mapping */
    size_t mapped;        /* how many of those entries, and of the spares, hold a mapping */
    tl_buffer spares;     /* tl_tail, retired */
} tl_tail_pool;

/* Takes a closed tail, which has a file, in place of the last one of the same name. */
void tl_tail_pool_put(tl_tail_pool *self, tl_tail *tail);

/* A retired tail, or an empty one. */
tl_tail tl_tail_pool_take_spare(tl_tail_pool *self);

/* Leaves the files where they are. */
void tl_tail_pool_free(tl_tail_pool *self);

#endif
