/* The input is an expression. However it is evaluated, each row must get the same answer.
 * It is tried as a schedule too. */
#include <stdlib.h>

#include "collector/answers/health/schedule.h"
#include "proto/expr/expr.h"
#include "proto/rows/builder.h"
#include "proto/value/value_text.h"
#include "tests/fuzz/fuzz.h"

enum { ROWS_MAX = 16, BOUNDS_MAX = 8 };

static const tl_variable *const variables[] = {
    &(tl_variable){{"User::i", TL_INT}, {.integer = 3}},
    &(tl_variable){{"User::s", TL_TEXT}, {.text = {"1.5", 3}}},
    &(tl_variable){{"$Package::d", TL_DATE}, {.days = 18321}},
    &(tl_variable){{"System::none", TL_DECIMAL, 4}, {.null = true}},
};

/* The answers of tl_expr_try, which the other ways are held against. */
typedef struct {
    tl_column_builder copy;
    tl_column column;
    bool failed[ROWS_MAX];
    size_t first_failed;
} answers;

static void expect_same_cell(const tl_column *column, size_t row, const tl_column *other,
                             size_t other_row)
{
    tl_buffer left = {0}, right = {0};
    fuzz_print_cell(column, row, &left);
    fuzz_print_cell(other, other_row, &right);
    fuzz_expect(fuzz_same(tl_buffer_span(&left), tl_buffer_span(&right)));
    tl_buffer_free(&left);
    tl_buffer_free(&right);
}

static void expect_text_reads_back(const tl_column *column, size_t row)
{
    tl_value value = tl_column_value(column, row), read;
    if (value.null || tl_type_is_variable(column->type))
        return;
    char text[TL_VALUE_TEXT_MAX], again[TL_VALUE_TEXT_MAX];
    tl_span first = {text, tl_value_format(column->type, column->scale, &value, text)};
    fuzz_expect(tl_value_parse(column->type, column->scale, first, &read) == 0);
    tl_span second = {again, tl_value_format(column->type, column->scale, &read, again)};
    fuzz_expect(fuzz_same(first, second));
}

static bool try_all(tl_expr *expr, const tl_batch *batch, answers *self)
{
    tl_column column;
    if (tl_expr_try(expr, batch, NULL, &column) < 0)
        return false;
    tl_field type = tl_expr_type(expr);
    fuzz_expect(column.type == type.type && column.scale == type.scale);
    fuzz_expect(tl_type_is_valid(type.type, type.scale));
    tl_column_builder_reset(&self->copy, type.type, type.scale);
    tl_column_builder_append(&self->copy, &column, 0, batch->rows);
    self->column = tl_column_builder_view(&self->copy);
    self->first_failed = batch->rows;
    for (size_t row = batch->rows; row--;) {
        self->failed[row] = tl_expr_reason(expr, row) != NULL;
        if (self->failed[row]) {
            fuzz_expect(tl_column_is_null(&column, row));
            tl_expr_explain(expr, batch, row, &(tl_error){0});
            self->first_failed = row;
        }
        expect_text_reads_back(&column, row);
    }
    return true;
}

static void check_evaluate(tl_expr *expr, const tl_batch *batch, const answers *wanted)
{
    tl_column column;
    int result = tl_expr_evaluate(expr, batch, &column, &(tl_error){0});
    fuzz_expect(result == (wanted->first_failed < batch->rows ? -EDOM : 0));
    fuzz_expect(result == 0 || tl_expr_failed_row(expr) == wanted->first_failed);
    for (size_t row = 0; result == 0 && row < batch->rows; row++)
        expect_same_cell(&column, row, &wanted->column, row);
}

/* A row's answer does not depend on the rows around it. */
static void check_alone(tl_expr *expr, const tl_batch *batch, size_t row, const answers *wanted)
{
    static tl_builder builder;
    tl_batch one;
    tl_column column;
    fuzz_expect(tl_builder_reset_like(&builder, batch) == 0);
    tl_builder_append(&builder, batch, row, 1);
    fuzz_expect(tl_builder_view(&builder, &one) == 0);
    fuzz_expect(tl_expr_evaluate(expr, &one, &column, NULL) == (wanted->failed[row] ? -EDOM : 0));
    if (!wanted->failed[row])
        expect_same_cell(&column, 0, &wanted->column, row);
}

static void check_select(tl_expr *expr, const tl_batch *batch, const answers *wanted)
{
    tl_bound bounds[BOUNDS_MAX];
    uint32_t rows[ROWS_MAX];
    size_t count, seen = 0, bound_count = tl_expr_bounds(expr, bounds, BOUNDS_MAX);
    tl_batch good = {batch->columns, batch->width, wanted->first_failed};
    fuzz_expect(tl_expr_select(expr, &good, rows, &count, NULL) == 0);
    for (size_t row = 0; row < good.rows; row++) {
        tl_value value = tl_column_value(&wanted->column, row);
        if (value.null || !value.boolean)
            continue;
        fuzz_expect(seen < count && rows[seen++] == row);
        for (size_t i = 0; i < bound_count; i++)
            fuzz_expect(!tl_column_is_null(&batch->columns[bounds[i].column], row));
    }
    fuzz_expect(seen == count);
}

static void check(tl_expr *expr, const char *text, size_t choice)
{
    /* The later rows have counts that would make a gigabyte of text, which is within the limit. */
    tl_batch batch = *fuzz_rows();
    if (strcasestr(text, "REPLICATE"))
        batch.rows = 1;
    answers wanted = {0};
    bool reads_clock = strcasestr(text, "GET");
    if (try_all(expr, &batch, &wanted) && !reads_clock) {
        check_evaluate(expr, &batch, &wanted);
        check_alone(expr, &batch, choice % batch.rows, &wanted);
        if (wanted.column.type == TL_BOOL && wanted.first_failed)
            check_select(expr, &batch, &wanted);
    }
    tl_column_builder_free(&wanted.copy);
}

static void check_schedule(const char *text)
{
    const int64_t after = 1800000001;
    tl_schedule schedule;
    tl_error error = {0};
    if (tl_schedule_parse(text, &schedule, &error) < 0) {
        fuzz_expect(*error.text);
        return;
    }
    int64_t next = tl_schedule_next(&schedule, NULL, after);
    fuzz_expect(next > after && tl_schedule_next(&schedule, NULL, next - 1) == next);
}

static void take(tl_span input)
{
    char *text = strndup(input.data, input.size);
    fuzz_expect(text);
    check_schedule(text);
    tl_expr_scope scope = {fuzz_schema, variables, TL_COUNT(variables)};
    tl_expr *expr = NULL;
    tl_error error = {0};
    int result = tl_expr_compile(text, &scope, &expr, &error);
    fuzz_expect(result == 0 ? tl_expr_check(text, NULL) == 0 : result == -EINVAL && *error.text);
    if (result == 0)
        check(expr, text, input.size);
    tl_expr_free(expr);
    free(text);
}

const fuzz_target fuzz_chosen = {"expr", .take = take};
