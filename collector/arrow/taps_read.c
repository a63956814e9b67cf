#include "collector/arrow/taps_read.h"

#include "collector/rows/cursor.h"
#include "proto/value/json_text.h"
#include "proto/value/json_writer.h"

/* A column of the block in hand that has strays. */
typedef struct {
    const char *name;
    const uint8_t *strays;
    tl_column recorded;
} stray_column;

typedef struct {
    const tl_planned_run *run;
    tl_stored_block block;
    tl_cursor *cursor;
    size_t index; /* of the block in its run */
    const uint32_t *chosen;
    size_t count;
    tl_column_builder built;
    tl_typed_column text, widened;
    tl_buffer stray_columns, json;
} block_reader;

static void close_reader(void *data)
{
    block_reader *self = data;
    tl_cursor_close(self->cursor);
    tl_stored_block_free(&self->block);
    tl_store_close(self->block.store);
    tl_column_builder_free(&self->built);
    tl_typed_column_free(&self->text);
    tl_typed_column_free(&self->widened);
    tl_buffer_free(&self->stray_columns);
    tl_buffer_free(&self->json);
}

/* Finds the rows of a batch that match. A thread's batches come in rising order. */
static int find_rows(block_reader *self, const tl_taps_plan *plan, size_t batch, tl_error *error)
{
    int result =
        self->block.store ? 0 : tl_store_open_reader(&plan->home, &self->block.store, error);
    const tl_planned_run *run = self->run ?: plan->runs;
    while (batch >= run->first_batch + run->rowset->block_count)
        run++;
    if (run != self->run) {
        tl_cursor_close(self->cursor);
        self->cursor = NULL;
        self->run = run;
    }
    tl_row_query query = {&(size_t){0}, 0, plan->where, .recorded = true, .reader = &self->block};
    if (result == 0 && !self->cursor)
        result = tl_cursor_open(self->block.store, run->rowset, &query, &self->cursor, error);
    self->index = batch - run->first_batch;
    tl_rows rows = {.batch.rows = run->rowset->blocks[self->index].rows};
    if (result == 0 && plan->where)
        result = tl_cursor_read(self->cursor, self->index, &rows, error);
    self->chosen = rows.places;
    self->count = rows.batch.rows;
    return result;
}

/* The way that suits any column. */
static int convert_column(block_reader *self, const tl_planned_column *planned, const char *name,
                          tl_column *out, tl_error *error)
{
    tl_cursor_cells cells;
    int result = tl_cursor_column(self->cursor, (size_t)planned->column, &cells, error);
    if (result < 0)
        return result;
    if (cells.strays && planned->reading.type != TL_TEXT)
        tl_buffer_add(&self->stray_columns, &(stray_column){name, cells.strays, cells.recorded},
                      sizeof(stray_column));
    if (cells.typed.type == planned->reading.type && cells.typed.scale == planned->reading.scale) {
        *out = cells.typed;
        return 0;
    }
    if (tl_typed_column_read(&self->text, &cells.recorded, self->count, &(tl_reading){0}) < 0 ||
        tl_typed_column_read(&self->widened, &self->text.column, self->count, &planned->reading) <
            0)
        return tl_fail_memory(error);
    for (size_t row = 0; self->widened.strays && row < self->count; row++)
        if (tl_bit(self->widened.strays, row) && !(cells.strays && tl_bit(cells.strays, row)))
            return tl_fail(error, -ERANGE,
                           "%s has a value in run %lld that does not fit the type of the other "
                           "runs; read it as text",
                           name, (long long)self->run->run);
    *out = self->widened.column;
    return 0;
}

/* Decodes a column into `built` if it needs no detour through text. Returns 1 if it did. */
static int decode_column(block_reader *self, const tl_planned_column *planned, size_t place,
                         tl_error *error)
{
    tl_block_column stored = tl_stored_block_column(&self->block, place);
    const tl_field *field = &self->run->rowset->schema.fields[planned->column];
    const tl_reading *reading = &planned->reading;
    if (stored.type != field->type || stored.scale != field->scale)
        return 0;
    if (stored.type == reading->type && (stored.type == TL_TEXT || stored.scale == reading->scale))
        return tl_stored_block_read(&self->block, place, self->chosen, self->count, &self->built,
                                    error)
                   ?: 1;
    return tl_stored_block_read_as(&self->block, place, reading, self->chosen, self->count,
                                   &self->built, error);
}

static void add_strays(block_reader *self, tl_column_builder *out)
{
    const stray_column *columns = (const stray_column *)self->stray_columns.data;
    size_t count = self->stray_columns.size / sizeof *columns;
    tl_buffer *json = &self->json;
    for (size_t row = 0; row < self->count; row++) {
        json->size = 0;
        for (size_t i = 0; i < count; i++) {
            if (!tl_bit(columns[i].strays, row))
                continue;
            tl_buffer_add(json, "{", json->size == 0);
            tl_json_key(json, columns[i].name);
            tl_json_string(tl_column_text(&columns[i].recorded, row), json);
        }
        tl_buffer_add(json, "}", json->size > 0);
        tl_column_builder_add(out, &(tl_value){.text = tl_buffer_span(json), .null = !json->size});
    }
    out->values.failed |= json->failed || self->stray_columns.failed;
}

static int read_column(block_reader *self, const tl_planned_column *planned, const tl_field *field,
                       tl_column *out, tl_error *error)
{
    int column = planned->column;
    int place = column < 0 ? -1 : tl_rowset_place(self->run->rowset, self->index, (size_t)column);
    tl_column_builder_reset(&self->built, field->type, field->scale);
    if (place >= 0) {
        int decoded = decode_column(self, planned, (size_t)place, error);
        if (decoded <= 0)
            return decoded ?: convert_column(self, planned, field->name, out, error);
    } else if (column == TL_PLAN_STRAYS) {
        add_strays(self, &self->built);
    } else {
        tl_value value = {.integer = self->run->run, .null = column != TL_PLAN_RUN};
        for (size_t row = 0; row < self->count; row++)
            tl_column_builder_add(&self->built, &value);
    }
    *out = tl_column_builder_view(&self->built);
    return tl_column_builder_failed(&self->built) ? tl_fail_memory(error) : 0;
}

int tl_taps_plan_read(const tl_dataset *dataset, size_t batch, tl_dataset_worker *worker,
                      tl_arrow_batch *out, tl_error *error)
{
    if (!worker->state)
        worker->state = tl_arena_object(&worker->arena, sizeof(block_reader), close_reader);
    block_reader *self = worker->state;
    if (!self)
        return tl_fail_memory(error);
    int result = find_rows(self, (const tl_taps_plan *)dataset, batch, error);
    if (result != 0 || self->count == 0)
        return result;

    out->rows = self->count;
    tl_buffer_clear(&self->stray_columns);
    tl_cursor_hold(self->cursor, self->index, self->chosen, self->count);
    result = tl_stored_block_open(&self->block, self->run->rowset, self->index, error);
    /* `_strays` waits for a second round, when the other columns have shown theirs. */
    for (size_t step = 0; result == 0 && step < 2 * out->width; step++) {
        size_t i = step < out->width ? step : step - out->width;
        const tl_field *field = &dataset->schema.fields[i];
        if ((self->run->columns[i].column == TL_PLAN_STRAYS) != (step >= out->width))
            continue;
        tl_column column = {0};
        result = read_column(self, &self->run->columns[i], field, &column, error);
        if (result == 0)
            result = tl_arrow_write(&worker->writer, field->name, column, out->rows,
                                    &out->columns[i], error);
    }
    tl_cursor_pause(self->cursor);
    return result;
}
