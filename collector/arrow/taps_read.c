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
    tl_typed_column text, widened;
    tl_buffer stray_columns, json;
} block_reader;

static void close_reader(void *data)
{
    block_reader *self = data;
    tl_cursor_close(self->cursor);
    tl_stored_block_free(&self->block);
    tl_store_close(self->block.store);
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
    tl_row_query query = {&(size_t){0}, 0, plan->where, .reader = &self->block};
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

/* The way that suits any column, through the cursor's memory. */
static int convert_column(block_reader *self, const tl_planned_column *planned, const char *name,
                          tl_column_builder *out, tl_error *error)
{
    tl_cursor_cells cells;
    int result = tl_cursor_column(self->cursor, (size_t)planned->column, &cells, error);
    if (result < 0)
        return result;
    if (cells.strays && out->type != TL_TEXT)
        tl_buffer_add(&self->stray_columns, &(stray_column){name, cells.strays, cells.recorded},
                      sizeof(stray_column));
    if (cells.typed.type == out->type && cells.typed.scale == out->scale) {
        tl_column_builder_append(out, &cells.typed, 0, self->count);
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
    tl_column_builder_append(out, &self->widened.column, 0, self->count);
    return 0;
}

static int read_column(block_reader *self, const tl_planned_column *planned, const char *name,
                       tl_column_builder *out, tl_error *error)
{
    const tl_rowset *rowset = self->run->rowset;
    int place =
        planned->column < 0 ? -1 : tl_rowset_place(rowset, self->index, (size_t)planned->column);
    if (place < 0) {
        tl_value value = {.integer = self->run->run, .null = planned->column != TL_PLAN_RUN};
        for (size_t row = 0; row < self->count; row++)
            tl_column_builder_add(out, &value);
        return 0;
    }
    tl_block_column stored = tl_stored_block_column(&self->block, (size_t)place);
    const tl_field *field = &rowset->schema.fields[planned->column];
    if (stored.type != field->type || stored.scale != field->scale)
        return convert_column(self, planned, name, out, error);
    if (stored.type == out->type && (stored.type == TL_TEXT || stored.scale == out->scale))
        return tl_stored_block_read(&self->block, (size_t)place, self->chosen, self->count, out,
                                    error);
    return convert_column(self, planned, name, out, error);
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

int tl_taps_plan_read(const tl_dataset *dataset, size_t batch, tl_dataset_worker *worker,
                      tl_builder *out, tl_error *error)
{
    if (!worker->state)
        worker->state = tl_arena_object(&worker->arena, sizeof(block_reader), close_reader);
    block_reader *self = worker->state;
    if (!self)
        return tl_fail_memory(error);
    int result = find_rows(self, (const tl_taps_plan *)dataset, batch, error);
    if (result < 0 || self->count == 0)
        return result;

    const tl_planned_column *planned = self->run->columns;
    tl_buffer_clear(&self->stray_columns);
    tl_cursor_hold(self->cursor, self->index, self->chosen, self->count);
    result = tl_stored_block_open(&self->block, self->run->rowset, self->index, error);
    for (size_t i = 0; result == 0 && i < out->width; i++)
        if (planned[i].column != TL_PLAN_STRAYS)
            result = read_column(self, &planned[i], dataset->schema.fields[i].name,
                                 &out->columns[i], error);
    tl_cursor_pause(self->cursor);
    for (size_t i = 0; result == 0 && i < out->width; i++)
        if (planned[i].column == TL_PLAN_STRAYS)
            add_strays(self, &out->columns[i]);
    return result;
}
