#include "proto/base/buffer.h"

#include <stdio.h>
#include <stdlib.h>

enum { FIRST_CAPACITY = 64 };

char *tl_buffer_grow(tl_buffer *self, size_t extra)
{
    char *data = NULL;
    size_t capacity = self->capacity < FIRST_CAPACITY ? FIRST_CAPACITY : self->capacity * 2;
    if (!self->failed && extra < SIZE_MAX / 4) {
        if (capacity <= self->size + extra)
            capacity = self->size + extra + 1;
        data = realloc(self->data, capacity);
    }
    if (!data) {
        self->failed = true;
        self->capacity = self->size; /* so that every later addition comes here */
        return NULL;
    }
    self->data = data;
    self->capacity = capacity;
    return data + self->size;
}

void tl_buffer_vprintf(tl_buffer *self, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    char *room = tl_buffer_room(self, 0);
    size_t available = self->capacity - self->size;
    int size = room ? vsnprintf(room, available, format, arguments) : -1;
    if (size >= 0 && (room = tl_buffer_extend(self, (size_t)size)) && (size_t)size >= available)
        vsnprintf(room, (size_t)size + 1, format, again);
    va_end(again);
}

void tl_buffer_printf(tl_buffer *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    tl_buffer_vprintf(self, format, arguments);
    va_end(arguments);
}

const char *tl_buffer_text(tl_buffer *self)
{
    char *end = tl_buffer_room(self, 0);
    if (!end)
        return "";
    *end = '\0';
    return self->data;
}

void tl_buffer_free(tl_buffer *self)
{
    free(self->data);
    *self = (tl_buffer){0};
}
