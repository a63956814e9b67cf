#include "agent/wrap/exec/output/redraw.h"

#include "proto/base/escape.h"

/* The size of the control sequence that the text starts with, such as a colour's, or 0. */
static size_t sequence_size(tl_span text)
{
    if (text.size < 2 || text.data[0] != '\033' || text.data[1] != '[')
        return 0;
    size_t size = 2;
    while (size < text.size && text.data[size] >= ' ' && text.data[size] < '@')
        size++;
    return size + (size < text.size);
}

/* Adds what lies beyond the first `*covered` characters of one drawing, and raises that number to
 * its width. Returns whether the drawing erases the rest of the line. */
static bool add_uncovered(tl_span drawing, size_t *covered, tl_buffer *out)
{
    bool erases = false;
    size_t width = 0, hidden = *covered;
    while (drawing.size) {
        size_t size = sequence_size(drawing);
        bool erasure = size && drawing.data[size - 1] == 'K';
        bool shows = width >= hidden && !erasure;
        erases |= erasure;
        if (size == 0) {
            width++;
            for (size = 1; size < drawing.size && tl_utf8_continues(drawing.data[size]);)
                size++;
        }
        if (shows)
            tl_buffer_add(out, drawing.data, size);
        drawing = tl_span_after(drawing, size);
    }
    *covered = width > hidden ? width : hidden;
    return erases;
}

/* It goes from the last drawing to the first, so that each byte is looked at once. */
void tl_draw_over(tl_span line, tl_buffer *out)
{
    size_t covered = 0, start = out->size;
    for (;;) {
        const char *before = memrchr(line.data, '\r', line.size);
        size_t size = before ? (size_t)(before - line.data) : 0;
        if (add_uncovered(tl_span_after(line, before ? size + 1 : 0), &covered, out) || !before)
            break;
        line.size = size;
    }
    /* Spaces are how a program wipes out a longer drawing. */
    while (out->size > start && out->data[out->size - 1] == ' ')
        out->size--;
}
