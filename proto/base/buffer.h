/* buffer.h - bytes that grow. All zeros is an empty buffer.
 *
 * A failed allocation sticks in `failed` and makes later additions do nothing, so that a caller
 * can add many things and check once. */
#ifndef TL_BASE_BUFFER_H
#define TL_BASE_BUFFER_H

#include <stdarg.h>

#include "proto/base/error.h"
#include "proto/base/span.h"

#define TL_COUNT(array) (sizeof(array) / sizeof((array)[0]))

typedef struct {
    char *data;
    size_t size;
    size_t capacity;
    bool failed;
} tl_buffer;

static inline tl_span tl_buffer_span(const tl_buffer *self)
{
    return (tl_span){self->data ? self->data : "", self->size};
}

/* The slow half of tl_buffer_room. */
char *tl_buffer_grow(tl_buffer *self, size_t extra);

/* Room for `extra` bytes past the end, or NULL. The caller adds what it used to `size`. */
static inline char *tl_buffer_room(tl_buffer *self, size_t extra)
{
    if (extra < self->capacity - self->size)
        return self->data + self->size;
    return tl_buffer_grow(self, extra);
}

/* Adds `size` bytes for the caller to fill. Returns them, or NULL. */
static inline void *tl_buffer_extend(tl_buffer *self, size_t size)
{
    char *room = tl_buffer_room(self, size);
    if (room)
        self->size += size;
    return room;
}

static inline void tl_buffer_add(tl_buffer *self, const void *data, size_t size)
{
    void *room = tl_buffer_extend(self, size);
    if (room && size)
        memcpy(room, data, size);
}

static inline void tl_buffer_add_byte(tl_buffer *self, char byte)
{
    tl_buffer_add(self, &byte, 1);
}

static inline void tl_buffer_add_text(tl_buffer *self, const char *text)
{
    tl_buffer_add(self, text, strlen(text));
}

void tl_buffer_printf(tl_buffer *self, const char *format, ...) TL_PRINTF(2);
void tl_buffer_vprintf(tl_buffer *self, const char *format, va_list arguments);

/* The contents with a NUL after them, valid until the next change; "" after a failure. */
const char *tl_buffer_text(tl_buffer *self);

/* Removes the first `size` bytes, which it must have. */
static inline void tl_buffer_drop(tl_buffer *self, size_t size)
{
    self->size -= size;
    if (size)
        memmove(self->data, self->data + size, self->size);
}

/* Empties the buffer and forgets a failure, but keeps the memory. */
static inline void tl_buffer_clear(tl_buffer *self)
{
    self->size = 0;
    self->failed = false;
}

void tl_buffer_free(tl_buffer *self);

#endif
