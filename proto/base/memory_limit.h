/* memory_limit.h - the memory that translating a text may take, so that a short one whose parts
 * multiply each other is refused at once. */
#ifndef TL_BASE_MEMORY_LIMIT_H
#define TL_BASE_MEMORY_LIMIT_H

#include "proto/base/arena.h"

/* Sets the arena's limit, or raises it for more text. */
static inline void tl_allow_for_text(tl_arena *arena, size_t size)
{
    enum { LEAST = 64 << 20, PER_BYTE = 1024, MOST = 1 << 30 };
    size_t limit = (arena->limit ?: LEAST) + PER_BYTE * size;
    arena->limit = limit < MOST ? limit : MOST;
}

#endif
