#include <math.h>
#include <stdlib.h>

#include "agent/runtime/components/sort/sorter.h"
#include "tests/unit/unit.h"

enum { IN_MEMORY = 64 << 20, SPILLED = 64 << 10 };

typedef struct {
    tl_batch rows;
    tl_sort_order order;
} table;

#define ORDER(left, right) (((left) > (right)) - ((left) < (right)))

static int compare_reals(double left, double right)
{
    return isnan(left) || isnan(right) ? !isnan(right) - !isnan(left) : ORDER(left, right);
}

/* The order as the manual gives it, with none of the sorter's encoding. */
static int compare_values(tl_type type, tl_value left, tl_value right)
{
    if (left.null || right.null)
        return right.null - left.null;
    switch (type) {
    case TL_TEXT:
    case TL_BYTES: {
        size_t size = left.text.size < right.text.size ? left.text.size : right.text.size;
        int order = memcmp(left.text.data, right.text.data, size);
        return order ? order : ORDER(left.text.size, right.text.size);
    }
    case TL_BOOL:
        return ORDER(left.boolean, right.boolean);
    case TL_UINT:
        return ORDER(left.unsigned_integer, right.unsigned_integer);
    case TL_FLOAT:
        return compare_reals(left.single, right.single);
    case TL_DOUBLE:
        return compare_reals(left.real, right.real);
    case TL_DECIMAL:
        return ORDER(left.decimal, right.decimal);
    case TL_DATE:
        return ORDER(left.days, right.days);
    case TL_GUID:
        return memcmp(left.guid, right.guid, sizeof left.guid);
    default:
        return ORDER(left.integer, right.integer);
    }
}

static int compare_rows(const void *left, const void *right, void *context)
{
    const table *self = context;
    uint32_t one = *(const uint32_t *)left, other = *(const uint32_t *)right;
    for (size_t i = 0; i < self->order.key_count; i++) {
        const tl_column *column = &self->rows.columns[self->order.keys[i].column];
        int order = compare_values(column->type, tl_column_value(column, one),
                                   tl_column_value(column, other));
        if (order)
            return self->order.keys[i].descending ? -order : order;
    }
    return ORDER(one, other);
}

static bool same_cell(const tl_column *left, size_t left_row, const tl_column *right,
                      size_t right_row)
{
    tl_value one = tl_column_value(left, left_row), other = tl_column_value(right, right_row);
    return compare_values(left->type, one, other) == 0 &&
           (one.null || memcmp(one.guid, other.guid, tl_type_width(left->type)) == 0);
}

static void expect_sorted(table *self, size_t budget)
{
    uint32_t *expected = calloc(self->rows.rows + 1, sizeof *expected);
    for (uint32_t i = 0; i < self->rows.rows; i++)
        expected[i] = i;
    qsort_r(expected, self->rows.rows, sizeof *expected, compare_rows, self);

    setenv("TMPDIR", unit_folder(), 1);
    tl_sorter *sorter;
    tl_error error;
    ck_assert_int_eq(tl_sorter_new(&self->order, budget, &sorter, &error), 0);
    ck_assert_int_eq(tl_sorter_add(sorter, &self->rows, &error), 0);
    size_t seen = 0;
    for (tl_batch batch = {.rows = 1}; batch.rows; seen += batch.rows) {
        unit_expect(tl_sorter_next(sorter, &batch, &error) == 0, "%s", error.text);
        unit_expect(seen + batch.rows <= self->rows.rows, "too many rows");
        for (size_t row = 0; row < batch.rows; row++)
            for (size_t i = 0; i < batch.width; i++)
                unit_expect(
                    same_cell(&batch.columns[i], row, &self->rows.columns[i], expected[seen + row]),
                    "row %zu differs in column %zu", seen + row, i);
    }
    ck_assert_uint_eq(seen, self->rows.rows);
    tl_sorter_free(sorter);
    free(expected);
}

/* Few different bytes, so that ties, common starts and the key's own escapes are all frequent. */
static void add_random(tl_column_builder *column, uint64_t *seed)
{
    static const char bytes[] = {0, 0, 0, 1, 2, 3, 0x7f, (char)0x80, (char)0xf8, (char)0xff};
    char text[300];
    size_t size = unit_below(seed, 50) ? unit_below(seed, 5) : 248 + unit_below(seed, 12);
    memset(text, 'a', sizeof text);
    for (size_t i = size > 4 ? size - 2 : 0; i < size; i++)
        text[i] = bytes[unit_below(seed, sizeof bytes)];
    tl_value value = {.text = {text, size}, .null = unit_below(seed, 8) == 0};
    if (!tl_type_is_variable(column->type))
        for (size_t i = 0; i < sizeof value.guid; i++)
            value.guid[i] = i % 4 < 2 ? 0 : (uint8_t)bytes[unit_below(seed, sizeof bytes)];
    if (column->type == TL_BOOL)
        value.boolean = unit_below(seed, 2);
    tl_column_builder_add(column, &value);
}

UNIT_TEST(any_keys_of_any_types_sort_stably_in_memory_and_on_disk)
{
    uint64_t seed = 1;
    tl_field fields[TL_TYPE_COUNT];
    for (int type = 0; type < TL_TYPE_COUNT; type++)
        fields[type] = (tl_field){"", type};
    tl_builder builder = {0};
    for (size_t round = 0; round < 4 * TL_TYPE_COUNT; round++) {
        tl_sort_column keys[3];
        for (size_t i = 0; i < TL_COUNT(keys); i++)
            keys[i] = (tl_sort_column){i ? unit_below(&seed, TL_TYPE_COUNT) : round % TL_TYPE_COUNT,
                                       unit_below(&seed, 2)};
        table self = {.order = {{fields, TL_TYPE_COUNT}, keys, 1 + unit_below(&seed, 3)}};
        ck_assert_int_eq(tl_builder_reset(&builder, &self.order.columns), 0);
        for (size_t row = round < 3 ? round : unit_below(&seed, 1500); row > 0; row--)
            for (size_t i = 0; i < TL_TYPE_COUNT; i++)
                add_random(&builder.columns[i], &seed);
        ck_assert_int_eq(tl_builder_view(&builder, &self.rows), 0);
        expect_sorted(&self, IN_MEMORY);
        expect_sorted(&self, SPILLED);
    }
    tl_builder_free(&builder);
}

static void sort_texts(size_t count, size_t budget, void (*write)(tl_buffer *, size_t, uint64_t *))
{
    static const tl_field fields[] = {{"key", TL_TEXT}, {"position", TL_INT}};
    static const tl_sort_column key = {0};
    table self = {.order = {{fields, 2}, &key, 1}};
    tl_builder builder = {0};
    tl_buffer text = {0};
    uint64_t seed = 2;
    ck_assert_int_eq(tl_builder_reset(&builder, &self.order.columns), 0);
    for (size_t row = 0; row < count; row++) {
        tl_buffer_clear(&text);
        write(&text, row, &seed);
        tl_column_builder_add_text(&builder.columns[0], text.data, text.size);
        tl_column_builder_add(&builder.columns[1], &(tl_value){.integer = (int64_t)row});
    }
    ck_assert_int_eq(tl_builder_view(&builder, &self.rows), 0);
    expect_sorted(&self, budget);
    tl_buffer_free(&text);
    tl_builder_free(&builder);
}

static void write_address(tl_buffer *text, size_t row, uint64_t *seed)
{
    tl_buffer_printf(text, "%s/customers/by/number/%d", row % 100 ? "archive" : "current",
                     (int)unit_below(seed, 9000));
}

static void write_same(tl_buffer *text, size_t row, uint64_t *seed)
{
    (void)row, (void)seed;
    tl_buffer_add_text(text, "every row has this key");
}

static void write_staircase(tl_buffer *text, size_t row, uint64_t *seed)
{
    (void)seed;
    tl_buffer_printf(text, "%*s", (int)(row * 7 % 1500), "x");
}

static void write_huge(tl_buffer *text, size_t row, uint64_t *seed)
{
    tl_buffer_printf(text, "%*d", row % 3 ? 1 : 300000, (int)unit_below(seed, 5));
}

UNIT_TEST(enough_rows_for_two_threads_keep_their_order_among_equals)
{
    sort_texts(40000, IN_MEMORY, write_address);
    sort_texts(40000, IN_MEMORY, write_same);
}

UNIT_TEST(too_many_runs_for_one_merge_keep_their_order_among_equals)
{
    sort_texts(40000, SPILLED, write_address);
}

UNIT_TEST(keys_that_differ_one_at_a_time_do_not_deepen_the_stack)
{
    sort_texts(1500, IN_MEMORY, write_staircase);
}

UNIT_TEST(a_row_larger_than_the_budget_is_still_sorted)
{
    sort_texts(20, SPILLED, write_huge);
}
