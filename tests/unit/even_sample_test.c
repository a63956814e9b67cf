#include "agent/lib/profile/even_sample.h"
#include "tests/unit/unit.h"

enum { MOST_ROWS = 300000 };

static int64_t numbers[MOST_ROWS];

static const tl_schema numbered = {(const tl_field[]){{"n", TL_INT}}, 1};

/* Offers the numbers from 0 up, in batches of sizes that the seed decides. Odd seeds pick. */
static void offer(tl_even_sample *sample, size_t rows, uint64_t seed, tl_arena *arena)
{
    const int *places = tl_even_sample_bind(sample, &numbered, arena);
    tl_buffer picks = {0};
    for (size_t first = 0, count; first < rows; first += count) {
        count = 1 + (first * 7919 + seed) % (UINT64_C(1) << seed % 20);
        count = count < rows - first ? count : rows - first;
        tl_column column = {TL_INT, .values = numbers};
        if (seed % 2) {
            tl_buffer_clear(&picks);
            tl_even_sample_pick(sample, count, &picks);
            size_t picked = picks.size / sizeof(uint64_t);
            for (size_t i = 0; i < picked; i++)
                numbers[i] = (int64_t)(first + ((uint64_t *)picks.data)[i]);
            tl_even_sample_add_picked(sample, &(tl_batch){&column, 1, picked}, places);
        } else if (!tl_even_sample_pass(sample, count)) {
            for (size_t i = 0; i < count; i++)
                numbers[i] = (int64_t)(first + i);
            tl_even_sample_add(sample, &(tl_batch){&column, 1, count}, places);
        }
    }
    tl_buffer_free(&picks);
}

static tl_batch sample_of(tl_even_sample *sample, size_t rows, uint64_t seed, tl_arena *arena)
{
    tl_batch batch;
    offer(sample, rows, seed, arena);
    ck_assert_int_eq(tl_even_sample_view(sample, arena, &batch), 0);
    return batch;
}

UNIT_TEST(the_same_rows_give_the_same_sample_in_any_batches)
{
    static const size_t sizes[] = {0, 1, 2048, 2049, 4097, 70001}, limits[] = {1 << 20, 3000};
    for (size_t i = 0; i < TL_COUNT(sizes) * TL_COUNT(limits); i++) {
        size_t rows = sizes[i / 2], limit = limits[i % 2];
        tl_arena arena = {0};
        tl_even_sample model = {limit};
        tl_batch expected = sample_of(&model, rows, 0, &arena);
        ck_assert_uint_le(expected.rows, TL_SAMPLE_ROWS);
        ck_assert_uint_le(tl_even_sample_bytes(&model), limit);
        if (i % 2 == 0)
            ck_assert_uint_ge(expected.rows, rows <= TL_SAMPLE_ROWS ? rows : TL_SAMPLE_ROWS / 2);
        for (uint64_t seed = 1; seed < 20; seed++) {
            tl_even_sample sample = {limit};
            tl_batch batch = sample_of(&sample, rows, seed, &arena);
            ck_assert_uint_eq(batch.rows, expected.rows);
            ck_assert_mem_eq(batch.columns->values, expected.columns->values, batch.rows * 8);
            tl_even_sample_clear(&sample);
        }
        tl_even_sample_clear(&model);
        tl_arena_free(&arena);
    }
}

UNIT_TEST(a_sample_is_even_and_does_not_follow_a_rhythm)
{
    tl_arena arena = {0};
    tl_even_sample sample = {TL_SAMPLE_BYTES};
    tl_batch batch = sample_of(&sample, MOST_ROWS, 10, &arena);
    size_t tenths[10] = {0}, phases[8] = {0};
    for (size_t row = 0; row < batch.rows; row++) {
        int64_t number = ((const int64_t *)batch.columns->values)[row];
        ck_assert_int_eq(((tl_sample_entry *)sample.entries.data)[row].position, number);
        tenths[number * 10 / MOST_ROWS]++;
        phases[number % 64 / 8]++;
    }
    for (size_t i = 0; i < TL_COUNT(tenths); i++)
        ck_assert_double_eq_tol((double)tenths[i] / (double)batch.rows, 0.1, 0.01);
    for (size_t i = 0; i < TL_COUNT(phases); i++)
        ck_assert_double_eq_tol((double)phases[i] / (double)batch.rows, 0.125, 0.06);
    tl_even_sample_clear(&sample);
    tl_arena_free(&arena);
}

static void add_cell(tl_even_sample *sample, const char *name, tl_column column, tl_arena *arena)
{
    tl_schema schema = {&(tl_field){name, column.type, column.scale}, 1};
    tl_even_sample_add(sample, &(tl_batch){&column, 1, 1},
                       tl_even_sample_bind(sample, &schema, arena));
}

UNIT_TEST(a_column_that_changes_its_type_keeps_its_values)
{
    const tl_column seven = {TL_INT, .values = &(int64_t){7}};
    const tl_column half = {TL_DOUBLE, .values = &(double){0.5}};
    const tl_column word = {TL_TEXT, .offsets = (int32_t[]){0, 3}, .values = "n/a"};
    const tl_column null = {TL_TEXT, TL_UNTYPED_SCALE, &(uint8_t){0}, (int32_t[]){0, 0}, ""};
    const tl_column *const cells[] = {&null, &seven, &half, &null, &seven, &word};
    tl_arena arena = {0};
    tl_even_sample sample = {TL_SAMPLE_BYTES};
    for (size_t i = 0; i < TL_COUNT(cells); i++)
        add_cell(&sample, i < 4 ? "a" : "b", *cells[i], &arena);

    tl_batch batch;
    ck_assert_int_eq(tl_even_sample_view(&sample, &arena, &batch), 0);
    const tl_column *a = &batch.columns[0], *b = &batch.columns[1];
    ck_assert(batch.rows == 6 && batch.width == 2 && a->type == TL_DOUBLE && b->type == TL_TEXT);
    ck_assert_int_eq(*a->validity & 0x3f, 0x06);
    ck_assert_int_eq(*b->validity & 0x3f, 0x30);
    ck_assert(tl_column_value(a, 1).real == 7 && tl_column_value(a, 2).real == 0.5);
    ck_assert(tl_span_equal(tl_column_text(b, 4), tl_span_of("7")));
    ck_assert(tl_span_equal(tl_column_text(b, 5), tl_span_of("n/a")));
    tl_even_sample_clear(&sample);
    tl_arena_free(&arena);
}
