/* arena.h - many small allocations that are freed together. All zeros is an empty arena. */
#ifndef TL_BASE_ARENA_H
#define TL_BASE_ARENA_H

#include <stddef.h>

#include "proto/base/error.h"

typedef struct {
    struct tl_arena_chunk *chunks;
    char *next;
    size_t left;
    size_t total;
    size_t limit; /* allocation fails once this many bytes are held; 0 for no limit */
    struct tl_arena_object *objects;
} tl_arena;

/* Each returns memory aligned for any type, or NULL. Only tl_arena_take leaves it unset. */
void *tl_arena_take(tl_arena *self, size_t size);
void *tl_arena_array(tl_arena *self, size_t count, size_t size);
char *tl_arena_copy(tl_arena *self, const void *data, size_t size); /* adds a NUL */
char *tl_arena_text(tl_arena *self, const char *text);              /* NULL gives NULL */
char *tl_arena_printf(tl_arena *self, const char *format, ...) TL_PRINTF(2);

/* Returns an array that only this function has grown, or a larger copy of it, with room for one
 * more item. Returns NULL for lack of memory. */
void *tl_arena_grow(tl_arena *self, void *items, size_t count, size_t size);

/* Returns zeroed memory, or NULL. The arena calls `destroy` on it when it is cleared or freed. */
void *tl_arena_object(tl_arena *self, size_t size, void (*destroy)(void *));

/* Sets or raises the limit to what translating `size` more bytes of text may take. A short text
 * whose parts multiply each other is then refused at once. */
void tl_allow_for_text(tl_arena *self, size_t size);

/* Ends every allocation, but keeps the newest chunk for the next ones. */
void tl_arena_clear(tl_arena *self);
void tl_arena_free(tl_arena *self);

#endif
