/* builder.h - columns and batches that own their memory and grow at the end.
 *
 * As with a buffer, a failed allocation sticks: add freely, then check once. A view is valid
 * until the builder next changes. */
#ifndef TL_ROWS_BUILDER_H
#define TL_ROWS_BUILDER_H

#include "proto/rows/batch.h"

/* All zeros but for the type and scale is an empty column. Code that fills one in bulk may write
 * the buffers itself, as long as it leaves them as described here. */
typedef struct {
    tl_type type;
    int scale;
    size_t rows;
    tl_buffer validity; /* empty until the first NULL; from then on a bit for every row */
    tl_buffer offsets;  /* TEXT, BYTES: empty, or rows + 1 of them starting with 0 */
    tl_buffer values;   /* past 2 GiB of text this counts as a failed allocation */
} tl_column_builder;

void tl_column_builder_add(tl_column_builder *self, const tl_value *value);
void tl_column_builder_add_text(tl_column_builder *self, const char *data, size_t size);
void tl_column_builder_add_null(tl_column_builder *self);

/* Both copy from a column of the same type: a run of rows, or the rows listed. */
void tl_column_builder_append(tl_column_builder *self, const tl_column *source, size_t first,
                              size_t count);
void tl_column_builder_gather(tl_column_builder *self, const tl_column *source,
                              const uint32_t *rows, size_t count);

/* For filling in bulk. The first gives room for the end offsets of `count` more rows, which hold at
 * most `bytes` between them. The second makes `bitmap` cover `first + count` bits, with the new
 * ones set, and gives its start. Both give NULL on failure. */
int32_t *tl_column_builder_add_offsets(tl_column_builder *self, size_t count, size_t bytes);
uint8_t *tl_bitmap_extend(tl_buffer *bitmap, size_t first, size_t count);

bool tl_column_builder_failed(const tl_column_builder *self);
tl_column tl_column_builder_view(const tl_column_builder *self);

/* Empties it for values of the type given, keeping the memory. */
void tl_column_builder_reset(tl_column_builder *self, tl_type type, int scale);
void tl_column_builder_free(tl_column_builder *self);

/* All zeros is a batch of no columns. */
typedef struct {
    tl_column_builder *columns;
    size_t width;
    tl_column *views;
} tl_builder;

/* Empties it and gives it `width` columns, keeping what memory it can. New columns are text until
 * they are reset. Returns 0 or -ENOMEM. */
int tl_builder_resize(tl_builder *self, size_t width);

/* The same, with the types of a schema or of another batch. */
int tl_builder_reset(tl_builder *self, const tl_schema *schema);
int tl_builder_reset_like(tl_builder *self, const tl_batch *batch);

void tl_builder_append(tl_builder *self, const tl_batch *source, size_t first, size_t count);
void tl_builder_gather(tl_builder *self, const tl_batch *source, const uint32_t *rows,
                       size_t count);

static inline size_t tl_builder_rows(const tl_builder *self)
{
    return self->width ? self->columns[0].rows : 0;
}

/* The bytes in use. */
size_t tl_builder_size(const tl_builder *self);

/* Returns 0, or -ENOMEM if anything failed since the last reset. */
int tl_builder_view(tl_builder *self, tl_batch *batch);

/* Removes the rows and keeps the columns. */
void tl_builder_clear(tl_builder *self);
void tl_builder_free(tl_builder *self);

#endif
