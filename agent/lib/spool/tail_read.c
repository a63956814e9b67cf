/* tail_read.c - picking a path's last rows out of the two halves of its tail. */
#include <stdlib.h>

#include "agent/lib/spool/tail.h"

struct piece {
    tl_plain_header header;
    tl_span plain;
};

static int by_position(const void *left, const void *right)
{
    uint64_t a = ((const struct piece *)left)->header.first_position;
    uint64_t b = ((const struct piece *)right)->header.first_position;
    return (a > b) - (a < b);
}

static void list_pieces(tl_frames half, tl_buffer *pieces)
{
    tl_frame_kind kind;
    struct piece piece;
    while (tl_frames_read(&half, &kind, &piece.plain) > 0)
        if (tl_plain_read_header(piece.plain, &piece.header) == 0)
            tl_buffer_add(pieces, &piece, sizeof piece);
}

/* Rewrites a piece without its first rows. */
static int trim(struct piece *piece, size_t surplus, tl_buffer *out)
{
    tl_builder builder = {0};
    tl_slice rows = {.first = surplus, .count = piece->header.rows - surplus};
    int result = tl_plain_append(piece->plain, &builder, out);
    if (result == 0)
        result = tl_builder_view(&builder, &rows.batch);
    tl_buffer_clear(out);
    if (result == 0 && tl_buffer_extend(out, tl_plain_size(&rows))) {
        piece->header.first_position += surplus;
        tl_plain_write(piece->header, &rows, out->data);
        piece->plain = tl_buffer_span(out);
    }
    tl_builder_free(&builder);
    return result == -ENOMEM || out->failed ? -ENOMEM : 0;
}

int tl_tail_read(const tl_tail *self, void (*take)(void *context, tl_span plain), void *context)
{
    /* A copy, since a writer that is still alive could change a frame after it was checked. */
    size_t half = self->halves[0].size;
    tl_buffer copy = {0}, list = {0}, trimmed = {0};
    tl_buffer_add(&copy, self->halves[0].data, 2 * half);
    for (size_t i = 0; !copy.failed && i < 2; i++)
        list_pieces((tl_frames){copy.data + i * half, half}, &list);

    struct piece *pieces = (struct piece *)list.data;
    size_t count = list.size / sizeof *pieces, first = count, rows = 0;
    int result = copy.failed || list.failed ? -ENOMEM : 0;
    if (result == 0 && count) {
        qsort(pieces, count, sizeof *pieces, by_position);
        while (first > 0 && rows < self->header->wanted_rows)
            rows += pieces[--first].header.rows;
        if (rows > self->header->wanted_rows)
            result = trim(&pieces[first], rows - self->header->wanted_rows, &trimmed);
        for (size_t i = first; result == 0 && i < count; i++)
            take(context, pieces[i].plain);
    }
    tl_buffer_free(&copy);
    tl_buffer_free(&list);
    tl_buffer_free(&trimmed);
    return result;
}
