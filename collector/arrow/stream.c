/* A consumer may move a column out of a schema or a batch, so each owns its own memory. */
#include "collector/arrow/stream.h"

#include <stdlib.h>

#include "collector/arrow/layout.h"

enum { ARROW_FLAG_NULLABLE = 2 };

typedef struct {
    const tl_schema *schema;
    tl_dataset_scan *scan;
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

static bool export_field(const tl_field *field, struct ArrowSchema *out)
{
    struct {
        tl_arrow_format format;
        char name[];
    } *own = malloc(sizeof *own + strlen(field->name) + 1);
    if (!own)
        return false;
    own->format = tl_arrow_format_of(field);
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
        if (!export_field(&self->schema->fields[i], &children[i])) {
            release_schema(out);
            return -tl_fail_memory(&self->error);
        }
        out->children[out->n_children++] = &children[i];
    }
    return 0;
}

typedef struct {
    tl_column_builder column;
    const void *buffers[3];
    struct ArrowArray children[]; /* and then a pointer to each */
} array_memory;

static void release_array(struct ArrowArray *self)
{
    array_memory *own = self->private_data;
    for (int64_t i = 0; i < self->n_children; i++)
        if (self->children[i]->release)
            self->children[i]->release(self->children[i]);
    tl_column_builder_free(&own->column);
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

static bool move_column(tl_column_builder *column, struct ArrowArray *out)
{
    array_memory *own = start_array(column->rows, 0, out);
    if (!own)
        return false;
    own->column = *column;
    *column = (tl_column_builder){0};
    tl_column view = tl_column_builder_view(&own->column);
    own->buffers[0] = view.validity;
    if (tl_type_is_variable(view.type))
        own->buffers[out->n_buffers++] = view.offsets;
    own->buffers[out->n_buffers++] = view.values;
    for (size_t row = 0; view.validity && row < own->column.rows; row += 8) {
        size_t left = own->column.rows - row;
        unsigned mask = left < 8 ? (1U << left) - 1 : 0xff, nulls = ~view.validity[row / 8] & mask;
        out->null_count += nulls ? __builtin_popcount(nulls) : 0;
    }
    return true;
}

static bool move_batch(tl_builder *rows, struct ArrowArray *out)
{
    array_memory *own = start_array(tl_builder_rows(rows), rows->width, out);
    for (size_t i = 0; own && i < rows->width; i++) {
        if (!move_column(&rows->columns[i], &own->children[i])) {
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
    tl_builder rows;
    *out = (struct ArrowArray){0};
    int result = tl_dataset_scan_next(self->scan, &rows, &self->error);
    if (tl_builder_rows(&rows) && !move_batch(&rows, out))
        result = tl_fail_memory(&self->error);
    tl_builder_free(&rows);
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

int tl_arrow_stream_open(tl_dataset *dataset, struct ArrowArrayStream *out)
{
    stream *self = calloc(1, sizeof *self);
    if (!self || !(self->scan = tl_dataset_scan_open(dataset))) {
        free(self);
        return -ENOMEM;
    }
    self->schema = &dataset->schema;
    *out = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release_stream, self};
    return 0;
}
