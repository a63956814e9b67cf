#include "collector/arrow/answers.h"

#include <sys/param.h>

#include "collector/sql/order.h"
#include "proto/rows/block.h"
#include "proto/value/value_text.h"

typedef struct {
    tl_dataset dataset;
    tl_builder *rows;
} held_rows;

typedef struct {
    union {
        tl_sink runs;
        tl_sql_sink query;
    };
    held_rows *held;
    tl_buffer text;
} gathering;

static int read_batch(const tl_dataset *dataset, size_t batch, tl_dataset_worker *worker,
                      tl_arrow_batch *out, tl_error *error)
{
    const tl_builder *rows = ((const held_rows *)dataset)->rows;
    size_t first = batch * TL_BLOCK_ROWS;
    tl_column_builder part = {0};
    int result = 0;
    out->rows = MIN(tl_builder_rows(rows) - first, TL_BLOCK_ROWS);
    for (size_t i = 0; result == 0 && i < out->width; i++) {
        tl_column_builder_reset(&part, rows->views[i].type, rows->views[i].scale);
        tl_column_builder_append(&part, &rows->views[i], first, out->rows);
        result =
            tl_column_builder_failed(&part)
                ? tl_fail_memory(error)
                : tl_arrow_write(&worker->writer, dataset->schema.fields[i].name,
                                 tl_column_builder_view(&part), out->rows, &out->columns[i], error);
    }
    tl_column_builder_free(&part);
    return result;
}

static void free_rows(void *rows)
{
    tl_builder_free(rows);
}

static int start(gathering *self, tl_dataset **dataset, tl_error *error)
{
    if (!(self->held = tl_dataset_new(sizeof *self->held)))
        return tl_fail_memory(error);
    *dataset = &self->held->dataset;
    (*dataset)->read = read_batch;
    self->held->rows = tl_arena_object(&(*dataset)->arena, sizeof(tl_builder), free_rows);
    return self->held->rows ? 0 : tl_fail_memory(error);
}

static int finish(gathering *self, tl_error *error)
{
    tl_dataset *dataset = &self->held->dataset;
    tl_batch batch;
    if (self->text.failed || tl_builder_view(self->held->rows, &batch) < 0)
        return tl_fail_memory(error);
    dataset->rows = (int64_t)batch.rows;
    dataset->batch_count = howmany(batch.rows, TL_BLOCK_ROWS);
    return 0;
}

static int add_run(tl_sink *sink, const tl_value *row, tl_error *error)
{
    (void)error;
    tl_builder *rows = ((gathering *)sink)->held->rows;
    for (size_t i = 0; i < rows->width; i++)
        tl_column_builder_add(&rows->columns[i], &row[i]);
    return 0;
}

int tl_dataset_of_runs(tl_store *store, const tl_run_filter *filter, tl_dataset **dataset,
                       tl_error *error)
{
    gathering self = {.runs = {add_run}};
    int result = start(&self, dataset, error);
    if (result < 0)
        return result;
    (*dataset)->schema = tl_run_schema;
    if (tl_builder_reset(self.held->rows, &tl_run_schema) < 0)
        return tl_fail_memory(error);
    result = store ? tl_runs_list(store, filter, &self.runs, &(bool){0}, error) : 0;
    return result ?: finish(&self, error);
}

static int begin_result(tl_sql_sink *sink, const char *const *names, size_t width, tl_error *error)
{
    held_rows *held = ((gathering *)sink)->held;
    tl_field *fields = tl_arena_array(&held->dataset.arena, width, sizeof *fields);
    for (size_t i = 0; fields && i < width; i++)
        fields[i] = (tl_field){names[i], TL_TEXT, TL_UNTYPED_SCALE};
    if (!fields || tl_builder_reset(held->rows, &(tl_schema){fields, width}) < 0)
        return tl_fail_memory(error);
    return tl_dataset_set_fields(&held->dataset, fields, width, error);
}

static bool fits_real(int64_t integer)
{
    return integer >= -(INT64_C(1) << 53) && integer <= INT64_C(1) << 53;
}

static bool make_real(tl_column_builder *column)
{
    int64_t *integers = (int64_t *)column->values.data;
    size_t count = column->values.size / sizeof *integers;
    for (size_t row = 0; row < count; row++)
        if (!fits_real(integers[row]))
            return false;
    for (size_t row = 0; row < count; row++)
        memcpy(&integers[row], &(double){(double)integers[row]}, sizeof(double));
    column->type = TL_DOUBLE;
    return true;
}

static void make_text(tl_column_builder *column)
{
    tl_column view = tl_column_builder_view(column);
    tl_typed_column text = {0};
    bool failed = tl_typed_column_read(&text, &view, column->rows, &(tl_reading){0}) < 0;
    tl_column_builder_free(column);
    *column = text.values;
    column->values.failed |= failed;
}

/* Brings a column and its next value to one type. */
static void reconcile(tl_column_builder *column, tl_scalar *next, tl_buffer *text)
{
    if (tl_is_untyped(column->type, column->scale)) {
        size_t nulls = column->rows;
        tl_column_builder_reset(column, next->type, 0);
        while (nulls--)
            tl_column_builder_add_null(column);
    }
    if (column->type == next->type ||
        (column->type == TL_INT && next->type == TL_DOUBLE && make_real(column)))
        return;
    if (column->type == TL_DOUBLE && next->type == TL_INT && fits_real(next->value.integer)) {
        next->value.real = (double)next->value.integer;
        return;
    }
    if (column->type != TL_TEXT && !tl_column_builder_failed(column))
        make_text(column);
    text->size = 0;
    tl_value_print(next->type, 0, &next->value, text);
    next->value.text = tl_buffer_span(text);
}

static int add_result(tl_sql_sink *sink, const tl_sql_value *row, tl_error *error)
{
    gathering *self = (gathering *)sink;
    for (size_t i = 0; i < self->held->rows->width; i++) {
        tl_column_builder *column = &self->held->rows->columns[i];
        tl_scalar next = tl_sql_scalar(&row[i]);
        if (!next.value.null)
            reconcile(column, &next, &self->text);
        tl_column_builder_add(column, &next.value);
        if (tl_column_builder_failed(column))
            return tl_fail(error, -ENOMEM, "the result does not fit in memory; narrow the query");
    }
    return 0;
}

int tl_dataset_of_query(tl_sql *sql, const char *query, tl_dataset **dataset, tl_error *error)
{
    gathering self = {.query = {begin_result, add_result}};
    int result = start(&self, dataset, error);
    result = result ?: tl_sql_query(sql, query, &self.query, error);
    result = result ?: finish(&self, error);
    for (size_t i = 0; result == 0 && i < (*dataset)->schema.width; i++) {
        tl_field *field = (tl_field *)&(*dataset)->schema.fields[i];
        *field = (tl_field){field->name, self.held->rows->columns[i].type};
    }
    tl_buffer_free(&self.text);
    return result;
}
