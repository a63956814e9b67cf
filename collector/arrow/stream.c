/* A consumer may move a column out of a schema or a batch, so each owns its own memory. */
#include "collector/arrow/stream.h"

#include <stdlib.h>

enum { ARROW_FLAG_NULLABLE = 2 };

typedef struct {
    const tl_schema *schema;
    tl_dataset_scan *scan;
    bool views;
    tl_error error;
} stream;

static void release_schema(struct ArrowSchema *self)
{
    for (int64_t i = 0; i < self->n_children; i++)
        if (self->children[i]->release)
            self->children[i]->release(self->children[i]);
    free(self->private_data);
    self->release = NULL;
}

static bool export_field(const tl_field *field, bool views, struct ArrowSchema *out)
{
    struct {
        tl_arrow_format format;
        char name[];
    } *own = malloc(sizeof *own + strlen(field->name) + 1);
    if (!own)
        return false;
    own->format = tl_arrow_format_of(field, views);
    memcpy(own->name, field->name, strlen(field->name) + 1);
    *out = (struct ArrowSchema){own->format.text, own->name, .flags = ARROW_FLAG_NULLABLE,
                                .release = release_schema, .private_data = own};
    return true;
}

static int get_schema(struct ArrowArrayStream *arrow, struct ArrowSchema *out)
{
    stream *self = arrow->private_data;
    size_t width = self->schema->width;
    struct ArrowSchema *children = calloc(width + 1, sizeof *children + sizeof(void *));
    if (!children)
        return -tl_fail_memory(&self->error);
    *out = (struct ArrowSchema){"+s", "", .children = (void *)(children + width),
                                .release = release_schema, .private_data = children};
    for (size_t i = 0; i < width; i++) {
        if (!export_field(&self->schema->fields[i], self->views, &children[i])) {
            release_schema(out);
            return -tl_fail_memory(&self->error);
        }
        out->children[out->n_children++] = &children[i];
    }
    return 0;
}

typedef struct {
    tl_arrow_column column;
    const void *buffers[4];
    struct ArrowArray children[]; /* and then a pointer to each */
} array_memory;

static void release_array(struct ArrowArray *self)
{
    array_memory *own = self->private_data;
    for (int64_t i = 0; i < self->n_children; i++)
        if (self->children[i]->release)
            self->children[i]->release(self->children[i]);
    tl_arrow_column_free(&own->column);
    free(own);
    self->release = NULL;
}

static array_memory *start_array(size_t rows, size_t width, struct ArrowArray *out)
{
    array_memory *own = calloc(1, sizeof *own + width * (sizeof *out + sizeof(void *)));
    if (own)
        *out = (struct ArrowArray){(int64_t)rows,
                                   .n_buffers = 1,
                                   .buffers = own->buffers,
                                   .children = (void *)(own->children + width),
                                   .release = release_array,
                                   .private_data = own};
    return own;
}

static int64_t count_nulls(const uint8_t *validity, size_t rows)
{
    int64_t nulls = 0;
    for (size_t row = 0; validity && row < rows; row += 8) {
        unsigned bits = ~validity[row / 8] & (rows - row < 8 ? (1U << (rows - row)) - 1 : 0xff);
        nulls += bits ? __builtin_popcount(bits) : 0;
    }
    return nulls;
}

static bool move_column(tl_arrow_column *column, size_t rows, struct ArrowArray *out)
{
    array_memory *own = start_array(rows, 0, out);
    if (!own)
        return false;
    own->column = *column;
    column->memory = NULL;
    own->buffers[0] = column->column.validity;
    out->null_count = count_nulls(column->column.validity, rows);
    if (tl_type_is_variable(column->column.type))
        own->buffers[out->n_buffers++] = column->views ?: column->column.offsets;
    own->buffers[out->n_buffers++] = column->column.values;
    if (column->views)
        own->buffers[out->n_buffers++] = &own->column.size;
    return true;
}

static bool move_batch(tl_arrow_batch *rows, struct ArrowArray *out)
{
    array_memory *own = start_array(rows->rows, rows->width, out);
    for (size_t i = 0; own && i < rows->width; i++) {
        if (!move_column(&rows->columns[i], rows->rows, &own->children[i])) {
            release_array(out);
            return false;
        }
        out->children[out->n_children++] = &own->children[i];
    }
    return own;
}

static int get_next(struct ArrowArrayStream *arrow, struct ArrowArray *out)
{
    stream *self = arrow->private_data;
    tl_arrow_batch rows;
    *out = (struct ArrowArray){0};
    int result = tl_dataset_scan_next(self->scan, &rows, &self->error);
    if (rows.rows && !move_batch(&rows, out))
        result = tl_fail_memory(&self->error);
    tl_arrow_batch_free(&rows);
    return -result;
}

static const char *get_last_error(struct ArrowArrayStream *arrow)
{
    return ((stream *)arrow->private_data)->error.text;
}

static void release_stream(struct ArrowArrayStream *arrow)
{
    stream *self = arrow->private_data;
    tl_dataset_scan_close(self->scan);
    free(self);
    arrow->release = NULL;
}

int tl_arrow_stream_open(tl_dataset *dataset, bool views, struct ArrowArrayStream *out)
{
    stream *self = calloc(1, sizeof *self);
    if (!self || !(self->scan = tl_dataset_scan_open(dataset, views))) {
        free(self);
        return -ENOMEM;
    }
    self->views = views;
    self->schema = &dataset->schema;
    *out = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release_stream, self};
    return 0;
}
