#include "agent/wrap/probe/window.h"

#include <sys/mman.h>
#include <sys/param.h>

#include "proto/csv/scan.h"

enum { SHORT_STREAM = 2 << 20 };

/* Only the pages that are used take memory. Huge ones are quicker to get, but for a short stream.
 */
bool tl_window_open(tl_window *self)
{
    char *data = mmap(NULL, TL_WINDOW_WIDE, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (data == MAP_FAILED)
        return false;
    (void)madvise(data + SHORT_STREAM, TL_WINDOW_WIDE - SHORT_STREAM, MADV_HUGEPAGE);
    self->data = data;
    self->size = TL_WINDOW_USUAL;
    return true;
}

void tl_window_close(tl_window *self)
{
    if (self->data)
        munmap(self->data, TL_WINDOW_WIDE);
    self->data = NULL;
}

char *tl_window_room(tl_window *self, size_t *size)
{
    if (self->bytes == TL_WINDOW_USUAL && self->widens) {
        self->size = self->widens() ? TL_WINDOW_WIDE : TL_WINDOW_USUAL;
        self->widens = NULL;
    }
    size_t at = self->bytes % self->size;
    *size = MIN(*size, self->size - at);
    return self->data + at;
}

void tl_window_add(tl_window *self, tl_span text)
{
    self->lines += tl_csv_count_byte(text, '\n');
    while (text.size) {
        size_t size = text.size;
        char *room = tl_window_room(self, &size);
        if (room != text.data)
            memcpy(room, text.data, size);
        self->bytes += size;
        text = tl_span_after(text, size);
    }
}

void tl_window_note_rows(tl_window *self, uint64_t rows, tl_span unfinished)
{
    uint64_t bytes = self->bytes - unfinished.size;
    if (self->mark_count &&
        bytes < self->marks[(self->mark_count - 1) % TL_WINDOW_MARKS].bytes + TL_WINDOW_STEP)
        return;
    self->marks[self->mark_count++ % TL_WINDOW_MARKS] =
        (tl_window_mark){bytes, self->lines - tl_csv_count_byte(unfinished, '\n'), rows};
}

const tl_window_mark *tl_window_first(const tl_window *self, size_t size)
{
    for (size_t i = self->mark_count - MIN(self->mark_count, (size_t)TL_WINDOW_MARKS);
         i < self->mark_count; i++)
        if (self->bytes - self->marks[i % TL_WINDOW_MARKS].bytes <= size)
            return &self->marks[i % TL_WINDOW_MARKS];
    return NULL;
}

tl_span tl_window_text(const tl_window *self, uint64_t bytes)
{
    size_t at = bytes % self->size;
    return (tl_span){self->data + at, MIN(self->bytes - bytes, self->size - at)};
}
