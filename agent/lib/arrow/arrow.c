/* arrow.c - Arrow batches as a path's rows. Only the rows that are wanted are read, a piece at a
 * time, and a column that is already in our layout is not converted. */
#include <sys/param.h>

#include "agent/lib/api/path.h"
#include "agent/lib/api/picking.h"
#include "agent/lib/arrow/node.h"

enum { FIRST_PIECE_ROWS = 256, MOST_PIECE_ROWS = 1 << 15, PIECE_BYTES = 1 << 20 };

typedef struct {
    const tl_arrow_node *batch; /* NULL for a lone array */
    const tl_arrow_node *columns;
    size_t width;
    tapline_field *fields;
    tl_builder converted;
    tl_arrow_scratch scratch;
    tl_buffer picks;
} reader;

static bool is_in_our_layout(const tl_arrow_node *node)
{
    switch (node->layout) {
    case TL_ARROW_BITS:
        return true;
    case TL_ARROW_BYTES:
        return node->width == sizeof(int32_t) && node->array->buffers[2];
    case TL_ARROW_SIGNED:
    case TL_ARROW_UNSIGNED:
    case TL_ARROW_VERBATIM:
        return node->width == tl_type_width(node->type);
    default:
        return false;
    }
}

/* Points `column` into the array, if that can be done. Only a bitmap that does not start on a byte
 * is copied, into `spare`. */
static bool borrow(const tl_arrow_node *node, size_t row, size_t count, tl_column *column,
                   tl_column_builder *spare)
{
    if (!is_in_our_layout(node) || (uintptr_t)node->array->buffers[1] % sizeof(int64_t))
        return false;
    size_t first = (size_t)node->array->offset + row;
    const void *const *buffers = node->array->buffers;
    *column = (tl_column){node->type, node->scale};
    if (node->layout == TL_ARROW_BYTES) {
        column->offsets = (const int32_t *)buffers[1] + first;
        column->values = buffers[2];
        if (!tl_offsets_are_valid(column->offsets, count))
            return false;
    } else if (node->layout == TL_ARROW_BITS) {
        column->values = (const char *)buffers[1] + first / 8;
        if (first % 8)
            return false;
    } else {
        column->values = (const char *)buffers[1] + first * node->width;
    }
    if (node->validity && first % 8) {
        tl_column_builder_reset(spare, TL_BOOL, 0);
        tl_column_builder_append(spare, &(tl_column){TL_BOOL, .values = node->validity}, first,
                                 count);
        column->validity = tl_column_builder_view(spare).values;
    } else if (node->validity) {
        column->validity = node->validity + first / 8;
    }
    return true;
}

static int read_piece(reader *self, size_t first, size_t count, tl_column *columns)
{
    size_t shift = self->batch ? (size_t)self->batch->array->offset : 0;
    bool null_rows = self->batch && self->batch->validity;
    for (size_t i = 0; i < self->width; i++) {
        const tl_arrow_node *node = &self->columns[i];
        tl_column_builder *out = &self->converted.columns[i];
        tl_column_builder_reset(out, node->type, node->scale);
        if (null_rows || !borrow(node, shift + first, count, &columns[i], out)) {
            for (size_t row = first; row < first + count; row++) {
                tl_value value = null_rows && tl_arrow_is_null(self->batch, row)
                                     ? (tl_value){.null = true}
                                     : tl_arrow_cell(node, shift + row, &self->scratch);
                tl_column_builder_add(out, &value);
            }
            columns[i] = tl_column_builder_view(out);
        }
        if (tl_column_builder_failed(out))
            return -ENOMEM;
    }
    return 0;
}

static int list_fields(reader *self, tl_arena *arena)
{
    self->fields = tl_arena_array(arena, self->width, sizeof *self->fields);
    if (!self->fields)
        return -ENOMEM;
    for (size_t i = 0; i < self->width; i++) {
        const tl_arrow_node *node = &self->columns[i];
        self->fields[i] = (tapline_field){self->batch || *node->name ? node->name : "value",
                                          (tapline_type)node->type, node->scale};
    }
    return tl_builder_resize(&self->converted, self->width);
}

/* Counts rows from `first` on, and reads only the runs of them that the profile picks. */
static void skip_rows(reader *self, tapline_path *path, size_t first, size_t rows, int fault)
{
    tl_buffer_clear(&self->picks);
    tl_path_skip(path, rows, fault ? NULL : &self->picks);
    const uint64_t *picks = (uint64_t *)self->picks.data;
    size_t count = self->picks.size / sizeof *picks;
    if (count == 0)
        return;
    path->picking = true;
    for (size_t at = 0, run; at < count; at += run) {
        run = tl_picking_run(picks + at, MIN(count - at, (size_t)FIRST_PIECE_ROWS));
        (void)tl_path_take(path, run, read_piece(self, first + picks[at], run, path->columns));
    }
    path->picking = false;
}

/* Between pieces another thread may change the columns, and a tap may come or have its fill. With
 * a `fault`, the rows are only counted. */
static int take_rows(reader *self, tapline_path *path, size_t rows, int fault)
{
    size_t first = 0, most = FIRST_PIECE_ROWS;
    do {
        tl_recorder_lock(path->shape.recorder);
        fault = fault ?: tl_path_set_columns(path, self->fields, self->width);
        size_t wanted = tl_path_wanted(path);
        size_t left = fault ? 0 : MIN(rows - first, wanted), count = MIN(left, most);
        skip_rows(self, path, first, rows - left - first, fault);
        first = rows - left;
        if (count) {
            fault = tl_path_take(path, count, read_piece(self, first, count, path->columns));
            first += count;
            size_t row_bytes = tl_builder_size(&self->converted) / count + 1;
            most = MIN(PIECE_BYTES / row_bytes / 8 * 8 + 8, MOST_PIECE_ROWS);
        }
        tl_path_unlock_and_hold(path, first == rows);
    } while (first < rows);
    return fault;
}

int tapline_arrow(tapline_path *path, const struct ArrowSchema *schema,
                  const struct ArrowArray *array)
{
    TL_KEEP_ERRNO;
    if (!path)
        return 0;
    if (!schema || !array || !schema->release || !array->release || array->length < 0)
        return -EINVAL;
    tl_arena arena = {0};
    tl_arrow_node root;
    int result = tl_arrow_node_read(&root, schema, array, &arena);
    reader self = root.layout == TL_ARROW_STRUCT ? (reader){&root, root.children, root.child_count}
                                                 : (reader){NULL, &root, 1};
    self.scratch.secrets = &path->shape.recorder->secrets;
    result = take_rows(&self, path, (size_t)array->length, result ?: list_fields(&self, &arena));

    tl_buffer_free(&self.scratch.text);
    tl_buffer_free(&self.scratch.json);
    tl_buffer_free(&self.scratch.hidden);
    tl_buffer_free(&self.picks);
    tl_builder_free(&self.converted);
    tl_arena_free(&arena);
    return result;
}
