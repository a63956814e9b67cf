/* A sort takes each row from another block, and a block is decoded whole. So the rows are first
 * written as they passed, and then fetched from that text one by one. The scratch file begins with
 * an extent for each row of the rowset, and has holes where the filter left blocks out. */
#include "collector/render/sorted_csv.h"

#include <sys/param.h>
#include <unistd.h>

#include "collector/rows/order.h"
#include "proto/csv/scan.h"

enum { LISTED_AT_ONCE = 1 << 16, WRITTEN_AT_ONCE = 64 << 10 };

typedef struct {
    uint64_t offset;
    uint32_t size, guarded_cells;
} extent;

typedef struct {
    const tl_sorted_csv *wanted;
    tl_store *store;
    const tl_rowset *rowset;
    int fd;
    uint64_t end; /* of the file */
    tl_buffer text, items;
    size_t guarded_cells; /* of those written */
} sorter;

static int fail_scratch(int code, tl_error *error)
{
    tl_error_set_system(error, code, "cannot sort the rows in %s", tl_scratch_folder());
    tl_error_append(error, "; set TMPDIR to a folder with room");
    return code;
}

static int put(const sorter *self, const tl_buffer *bytes, uint64_t offset)
{
    return lseek(self->fd, (off_t)offset, SEEK_SET) < 0
               ? tl_errno()
               : tl_write_all(self->fd, bytes->data, bytes->size);
}

static uint32_t count_formulas(const tl_batch *batch, size_t row)
{
    uint32_t count = 0;
    for (const tl_column *column = batch->columns; column < batch->columns + batch->width;
         column++) {
        tl_value cell = tl_column_value(column, row);
        count += column->type == TL_TEXT && !cell.null && tl_csv_is_formula(cell.text);
    }
    return count;
}

static int set_aside(sorter *self, const tl_rowset_block *block, const tl_rows *rows,
                     tl_error *error)
{
    const tl_csv_style *style = &self->wanted->style;
    tl_buffer_clear(&self->text);
    tl_buffer_clear(&self->items);
    bool guarded = tl_csv_write_rows(style, &rows->batch, &self->text) > 0;
    extent *extents = tl_buffer_extend(&self->items, block->rows * sizeof *extents);
    if (!extents || self->text.failed)
        return tl_fail_memory(error);
    memset(extents, 0, self->items.size);
    tl_span rest = tl_buffer_span(&self->text);
    for (size_t row = 0; row < rows->batch.rows; row++) {
        tl_span record = tl_csv_take_record(style->separator ?: ',', &rest);
        extents[rows->places[row]] = (extent){self->end + (record.data - self->text.data),
                                              record.size + strlen(style->excel ? "\r\n" : "\n"),
                                              guarded ? count_formulas(&rows->batch, row) : 0};
    }
    int result = put(self, &self->items, block->rows_before * sizeof *extents)
                     ?: put(self, &self->text, self->end);
    self->end += self->text.size;
    return result < 0 ? fail_scratch(result, error) : 0;
}

/* Leaves the header in `text`. */
static int set_all_aside(sorter *self, tl_error *error)
{
    const tl_row_query *asked = &self->wanted->rows;
    tl_row_query query = {asked->columns, asked->column_count, asked->where};
    tl_cursor *cursor = NULL;
    int result = tl_cursor_open(self->store, self->rowset, &query, &cursor, error);
    for (size_t block = 0; result == 0 && block < self->rowset->block_count; block++) {
        tl_rows rows;
        if ((result = tl_cursor_read(cursor, block, &rows, error)) == 0 && rows.batch.rows)
            result = set_aside(self, &self->rowset->blocks[block], &rows, error);
    }
    tl_buffer_clear(&self->text);
    if (result == 0)
        self->guarded_cells =
            tl_csv_write_header(&self->wanted->style, tl_cursor_schema(cursor), &self->text);
    tl_cursor_close(cursor);
    return result;
}

static int get(const sorter *self, void *bytes, extent place, tl_error *error)
{
    ssize_t size = pread(self->fd, bytes, place.size, (off_t)place.offset);
    return size == (ssize_t)place.size ? 0 : fail_scratch(size < 0 ? tl_errno() : -EIO, error);
}

static int flush(sorter *self, tl_output *output, tl_error *error)
{
    int result = self->text.failed
                     ? tl_fail_memory(error)
                     : tl_output_write(output, self->text.data, self->text.size, error);
    tl_buffer_clear(&self->text);
    return result;
}

static int write_row(sorter *self, uint64_t number, tl_output *output, tl_error *error)
{
    extent place;
    int result = get(self, &place, (extent){number * sizeof place, sizeof place}, error);
    if (result < 0)
        return result;
    self->guarded_cells += place.guarded_cells;
    char *room = tl_buffer_extend(&self->text, place.size);
    result = room ? get(self, room, place, error) : tl_fail_memory(error);
    return result < 0 || self->text.size < WRITTEN_AT_ONCE ? result : flush(self, output, error);
}

static int write_in_order(sorter *self, tl_output *output, tl_error *error)
{
    const tl_row_query *asked = &self->wanted->rows;
    tl_row_ordering ordering = {asked->where, true, self->wanted->column, self->wanted->descending};
    tl_row_order *order = NULL;
    uint64_t *numbers = (uint64_t *)tl_buffer_room(&self->items, LISTED_AT_ONCE * sizeof *numbers);
    int result = numbers ? tl_row_order_update(&order, self->store, self->rowset, &ordering, error)
                         : tl_fail_memory(error);
    uint64_t total = result == 0 ? tl_row_order_total(order) : 0, next = MIN(asked->offset, total);
    uint64_t end = asked->limited ? next + MIN(asked->limit, total - next) : total;
    for (size_t count; result == 0 && (count = MIN(end - next, LISTED_AT_ONCE)); next += count) {
        result = tl_row_order_list(order, self->store, self->rowset, &ordering, next, count,
                                   numbers, error);
        for (size_t i = 0; result == 0 && i < count; i++)
            result = write_row(self, numbers[i], output, error);
    }
    tl_row_order_close(order);
    return result ?: flush(self, output, error);
}

int tl_sorted_csv_write(const tl_sorted_csv *wanted, tl_store *store, const tl_rowset *rowset,
                        tl_output *output, size_t *guarded_cells, tl_error *error)
{
    sorter self = {wanted, store, rowset, tl_scratch_open(), rowset->rows * sizeof(extent)};
    if (self.fd < 0)
        return fail_scratch(tl_errno(), error);
    int result = set_all_aside(&self, error) ?: write_in_order(&self, output, error);
    *guarded_cells += self.guarded_cells;
    close(self.fd);
    tl_buffer_free(&self.text);
    tl_buffer_free(&self.items);
    return result;
}
