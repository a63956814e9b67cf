#include "proto/base/arena.h"

#include <stdalign.h>
#include <stdlib.h>

#include "proto/base/buffer.h"

enum { SMALLEST_CHUNK = 1 << 10, LARGEST_CHUNK = 4 << 20 };

struct tl_arena_chunk {
    struct tl_arena_chunk *older;
    size_t size;
    alignas(max_align_t) char bytes[];
};

struct tl_arena_object {
    struct tl_arena_object *older;
    void (*destroy)(void *);
    alignas(max_align_t) char bytes[];
};

static bool add_chunk(tl_arena *self, size_t needed)
{
    size_t size = self->total + SMALLEST_CHUNK;
    if (size > LARGEST_CHUNK)
        size = LARGEST_CHUNK;
    if (size < needed)
        size = needed;
    if (self->limit && self->total + size > self->limit)
        return false;
    struct tl_arena_chunk *chunk = malloc(sizeof *chunk + size);
    if (!chunk)
        return false;
    chunk->older = self->chunks;
    chunk->size = size;
    self->chunks = chunk;
    self->next = chunk->bytes;
    self->left = size;
    self->total += size;
    return true;
}

void *tl_arena_take(tl_arena *self, size_t size)
{
    if (size > SIZE_MAX / 4)
        return NULL;
    size = (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if ((size > self->left || !self->next) && !add_chunk(self, size))
        return NULL;
    char *memory = self->next;
    self->next += size;
    self->left -= size;
    return memory;
}

void *tl_arena_array(tl_arena *self, size_t count, size_t size)
{
    size_t bytes;
    void *memory = __builtin_mul_overflow(count, size, &bytes) ? NULL : tl_arena_take(self, bytes);
    return memory ? memset(memory, 0, bytes) : NULL;
}

void *tl_arena_grow(tl_arena *self, void *items, size_t count, size_t size)
{
    if (count & (count - 1)) /* the room is the next power of two */
        return items;
    void *larger = tl_arena_array(self, count ? 2 * count : 1, size);
    return larger && count ? memcpy(larger, items, count * size) : larger;
}

char *tl_arena_copy(tl_arena *self, const void *data, size_t size)
{
    char *copy = tl_arena_take(self, size + 1);
    if (!copy)
        return NULL;
    if (size)
        memcpy(copy, data, size);
    copy[size] = '\0';
    return copy;
}

char *tl_arena_text(tl_arena *self, const char *text)
{
    return text ? tl_arena_copy(self, text, strlen(text)) : NULL;
}

char *tl_arena_printf(tl_arena *self, const char *format, ...)
{
    tl_buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    tl_buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    char *copy = text.failed ? NULL : tl_arena_copy(self, text.data, text.size);
    tl_buffer_free(&text);
    return copy;
}

void *tl_arena_object(tl_arena *self, size_t size, void (*destroy)(void *))
{
    struct tl_arena_object *object = tl_arena_array(self, 1, sizeof *object + size);
    if (!object)
        return NULL;
    *object = (struct tl_arena_object){self->objects, destroy};
    self->objects = object;
    return object->bytes;
}

void tl_allow_for_text(tl_arena *self, size_t size)
{
    enum { LEAST = 64 << 20, PER_BYTE = 1024, MOST = 1 << 30 };
    size_t limit = (self->limit ?: LEAST) + PER_BYTE * size;
    self->limit = limit < MOST ? limit : MOST;
}

static void destroy_objects(tl_arena *self)
{
    for (; self->objects; self->objects = self->objects->older)
        self->objects->destroy(self->objects->bytes);
}

static void free_chunks(struct tl_arena_chunk *chunk)
{
    while (chunk) {
        struct tl_arena_chunk *older = chunk->older;
        free(chunk);
        chunk = older;
    }
}

void tl_arena_clear(tl_arena *self)
{
    struct tl_arena_chunk *newest = self->chunks;
    if (!newest || newest->size > LARGEST_CHUNK) {
        tl_arena_free(self);
        return;
    }
    destroy_objects(self);
    free_chunks(newest->older);
    newest->older = NULL;
    self->next = newest->bytes;
    self->left = self->total = newest->size;
}

void tl_arena_free(tl_arena *self)
{
    destroy_objects(self);
    free_chunks(self->chunks);
    *self = (tl_arena){.limit = self->limit};
}
