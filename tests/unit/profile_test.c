#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "collector/store/profiles.h"
#include "proto/profile/label.h"
#include "proto/profile/quantiles.h"
#include "proto/profile/sample.h"
#include "proto/profile/shape.h"
#include "proto/rows/builder.h"
#include "tests/unit/unit.h"

static void add(tl_column_builder *cells, const char *text, size_t times)
{
    while (times--)
        tl_column_builder_add(cells, &(tl_value){.text = tl_span_of(text), .null = !text});
}

static void add_number(tl_column_builder *cells, const char *format, double number)
{
    char text[64];
    snprintf(text, sizeof text, format, number);
    add(cells, text, 1);
}

/* The profile of a path that has one column and `times` as many rows. It frees the cells. */
static tl_profile *profile_of(tl_column_builder *cells, uint64_t times, tl_arena *arena,
                              tl_examples *examples)
{
    tl_column column = tl_column_builder_view(cells);
    const tl_schema schema = {&(tl_field){"x", cells->type}, 1};
    tl_sampled_rows sample = {&schema, NULL, ',', {&column, 1, cells->rows}, cells->rows * times};
    tl_profile *profile = tl_profile_of_sample(&sample, arena, examples);
    ck_assert(profile && tl_profile_check(profile, NULL) == 0);
    tl_column_builder_free(cells);
    *cells = (tl_column_builder){0};
    return profile;
}

static int compare_doubles(const void *one, const void *other)
{
    double left = *(const double *)one, right = *(const double *)other;
    return (left > right) - (left < right);
}

UNIT_TEST(quantiles_are_exact_and_then_close)
{
    enum { MOST = 2048, NUMBERS = 100000 };
    static double numbers[NUMBERS];
    uint64_t seed = 1;
    for (size_t count = 1; count <= NUMBERS; count += count / 2 + 1) {
        tl_quantiles quantiles = {MOST};
        uint64_t kinds = 1 + unit_below(&seed, 2 * count);
        for (size_t i = 0; i < count; i++) {
            /* A period of 2 would fool a sample of every second number. */
            numbers[i] = (double)unit_below(&seed, kinds) * (i % 2 ? 1 : -1);
            tl_quantiles_add(&quantiles, numbers[i], 1);
        }
        double found[TL_QUANTILES];
        tl_quantiles_get(&quantiles, found);
        qsort(numbers, count, sizeof *numbers, compare_doubles);
        for (size_t i = 0; i < TL_QUANTILES; i++) {
            double slack = count <= MOST || i == 0 || i == TL_QUANTILES - 1 ? 0 : 0.05;
            double low = ceil((tl_quantile_ranks[i] - slack) * (double)count - 1e-9);
            double high = ceil((tl_quantile_ranks[i] + slack) * (double)count - 1e-9);
            ck_assert_double_ge(found[i], numbers[(size_t)fmax(low, 1) - 1]);
            ck_assert_double_le(found[i], numbers[(size_t)fmin(fmax(high, 1), (double)count) - 1]);
        }
        tl_buffer_free(&quantiles.sample);
    }
}

UNIT_TEST(a_shape_has_no_letter_or_digit_of_its_text)
{
    static const struct {
        const char *text, *symbols;
        unsigned traits;
    } cases[] = {
        {"Mary O'Neil", "Aa A'Aa", 0},
        {"mary@example.org", "a@a.a", 1 << TL_TRAIT(LOWER_CASE)},
        {" JFK", " A", 1 << TL_TRAIT(UPPER_CASE) | 1 << TL_TRAIT(PADDED)},
        {"2026-01-02", "9999-9-9", 1 << TL_TRAIT(NUMERAL)},
        {"02/01/2026", "9/9/9999", 0},
        {"-1234.50", "-9.9", 1 << TL_TRAIT(NUMERAL)},
        {"N/A", "A/A", 1 << TL_TRAIT(UPPER_CASE) | 1 << TL_TRAIT(PLACEHOLDER)},
        {"SÃO", "A", 1 << TL_TRAIT(UPPER_CASE) | 1 << TL_TRAIT(NON_ASCII)},
        {"東京", "a", 1 << TL_TRAIT(NON_ASCII)},
        {"JosÃ©", "AaA!", 1 << TL_TRAIT(NON_ASCII) | 1 << TL_TRAIT(DAMAGED)},
        {"Jos\xe9", "Aa!", 1 << TL_TRAIT(NON_ASCII) | 1 << TL_TRAIT(DAMAGED)},
        {"Jos\\xc3\\xa9", "Aa\\a9\\a9", 1 << TL_TRAIT(DAMAGED)},
        {"C:\\xcom\\xml", "A:\\a\\a", 0},
        {"Hi ðŸ˜Š", "Aa a!*A", 1 << TL_TRAIT(NON_ASCII) | 1 << TL_TRAIT(DAMAGED)},
        {"It was a long day at the old mill", "Aa a a a a a a ~", 0},
    };
    for (size_t i = 0; i < TL_COUNT(cases); i++) {
        tl_shape shape = tl_shape_of(tl_span_of(cases[i].text));
        char symbols[TL_SHAPE_SIZE + 1] = "";
        memcpy(symbols, shape.symbols, TL_SHAPE_SIZE);
        ck_assert_str_eq(symbols, cases[i].symbols);
        ck_assert_msg(shape.traits == cases[i].traits, "%s: %x", cases[i].text, shape.traits);
    }
}

UNIT_TEST(a_label_is_a_category_and_never_a_person)
{
    static const struct {
        const char *column, *value;
        uint64_t rows;
        bool kept;
    } cases[] = {
        {"origin", "JFK", 10, true},          {"origin", "JFK", 9, false},
        {"country", "New Zealand", 50, true}, {"card_type", "Visa", 50, true},
        {"amount", "-99999", 50, true},       {"shipped", "1900-01-01 00:00:00", 50, true},
        {"amount", "n/a", 1, true},           {"who", "Mary Smith", 5000, false},
        {"who", "MARY SMITH", 5000, false},   {"who", "mary.smith", 5000, false},
        {"Surname", "Okonkwo", 5000, false},  {"who", "Okonkwo", 49, false},
        {"x", "12 Elm", 5000, false},         {"state", "12 Elm Street", 5000, false},
        {"x", "555-0142", 5000, false},       {"x", "4111111111111111", 5000, false},
        {"x", "1984-03-07", 5000, false},     {"type", "m@x", 5000, false},
        {"card_last4", "4242", 5000, false},
    };
    for (size_t i = 0; i < TL_COUNT(cases); i++)
        ck_assert_msg(tl_may_be_label(tl_span_of(cases[i].value), cases[i].rows, cases[i].column) ==
                          cases[i].kept,
                      "%s in %s", cases[i].value, cases[i].column);
}

UNIT_TEST(a_sample_is_scaled_up_and_shows_its_odd_rows)
{
    tl_arena arena = {0};
    tl_column_builder cells = {0};
    for (int i = 1; i <= 90; i++)
        add_number(&cells, "%.2f", i * 111.11);
    add(&cells, "n/a", 2);
    add(&cells, NULL, 4);
    add(&cells, "", 1);
    add(&cells, "0.00", 3);
    tl_examples examples;
    const tl_profile *profile = profile_of(&cells, 10, &arena, &examples);
    const tl_column_profile *column = profile->columns[0];
    ck_assert(profile->rows == 1000 && profile->sampled == 100 && profile->fingerprinted == 100);
    ck_assert_uint_eq(profile->repeated, 60);
    ck_assert(column->strays == 20 && column->nulls == 40 && column->empty == 10);
    ck_assert(column->zeros == 30 && column->distinct == 92 && column->repeats == 30);
    ck_assert_int_eq(column->read_as, TL_DECIMAL);
    ck_assert_double_eq(column->quantiles[TL_MEDIAN], 4890);
    ck_assert_double_eq(column->quantiles[TL_QUANTILES - 1], 10000);
    ck_assert(!column->all_groups && column->n_group_ids == 2);
    ck_assert_str_eq(column->group_labels[1], "n/a");
    static const uint32_t odd_rows[] = {90, 92, 96, 97};
    ck_assert_uint_eq(examples.count, TL_COUNT(odd_rows));
    for (size_t i = 0; i < examples.count; i++)
        ck_assert_uint_eq(examples.list[i].row, odd_rows[i]);
    tl_arena_free(&arena);
}

UNIT_TEST(merged_parts_are_close_to_the_whole)
{
    enum { PARTS = 40 };
    tl_arena arena = {0};
    tl_column_builder all = {0}, some = {0};
    tl_profile *parts[PARTS];
    uint64_t seed = 2;
    for (size_t i = 0; i < PARTS; i++) {
        for (uint64_t rows = 3 + unit_below(&seed, 400); rows--;) {
            double number = exp((double)unit_below(&seed, 5000) / 1000) * (1 + (double)i / 10);
            add_number(&all, "%.2f", number);
            add_number(&some, "%.2f", number);
        }
        add(&all, NULL, i);
        add(&some, NULL, i);
        parts[i] = profile_of(&some, 1, &arena, NULL);
    }
    const tl_profile *whole = profile_of(&all, 1, &arena, NULL);
    const tl_profile *merged = tl_profile_merge(parts, PARTS, &arena);
    ck_assert(tl_profile_check(merged, NULL) == 0 && merged->fingerprint == whole->fingerprint);
    const tl_column_profile *found = merged->columns[0], *wanted = whole->columns[0];
    ck_assert(found->rows == wanted->rows && found->nulls == wanted->nulls);
    ck_assert(found->distinct_estimated);
    ck_assert_double_eq_tol((double)found->distinct / (double)wanted->distinct, 1, 0.3);
    ck_assert_double_eq_tol(found->mean / wanted->mean, 1, 0.01);
    for (size_t i = 0; i < TL_QUANTILES; i++)
        ck_assert_double_eq_tol(found->quantiles[i] / wanted->quantiles[i], 1, 0.15);
    tl_arena_free(&arena);
}

UNIT_TEST(a_part_with_another_reading_has_strays)
{
    tl_arena arena = {0};
    tl_column_builder cells = {0};
    add(&cells, "7", 30);
    tl_profile *numbers = profile_of(&cells, 1, &arena, NULL);
    add(&cells, "seven", 12);
    tl_profile *words = profile_of(&cells, 1, &arena, NULL);
    const tl_column_profile *column =
        tl_profile_merge((tl_profile *[]){words, numbers}, 2, &arena)->columns[0];
    ck_assert(column->read_as == TAPLINE__TYPE__INT && column->strays == 12 && column->mean == 7);
    ck_assert(column->all_groups && column->distinct == 2 && !column->distinct_estimated);
    ck_assert_str_eq(column->group_labels[1], "seven");
    tl_arena_free(&arena);
}

/* Each kind of column is here at its largest: most shapes, most labels, all digits in use. */
UNIT_TEST(a_year_of_200_columns_takes_under_50_mb)
{
    enum { COLUMNS = 200, ROWS = 1000 };
    tl_arena arena = {0};
    tl_column_profile *columns[COLUMNS];
    uint64_t seed = 3;
    for (size_t i = 0; i < COLUMNS; i++) {
        tl_column_builder cells = {0};
        for (size_t row = 0; row < ROWS; row++) {
            uint64_t word = i % 3 == 0 ? i * ROWS + unit_below(&seed, TL_GROUPS_MAX) : seed + row;
            const char *letters = i % 3 == 0 ? "etaoinshrdlu" : "aA9 -.,eE1/_";
            char text[11] = "";
            for (size_t at = 0; at < sizeof text - 1; at++)
                text[at] = letters[unit_below(&word, strlen(letters))];
            if (i % 3 == 1)
                add_number(&cells, "%.3f", (double)unit_below(&seed, 1000000) / 1000);
            else
                add(&cells, text, 1);
        }
        columns[i] = profile_of(&cells, 997, &arena, NULL)->columns[0];
        columns[i]->name = tl_arena_printf(&arena, "column_%llx", (long long)unit_random(&seed));
    }
    tl_profile profile = TAPLINE__PROFILE__INIT;
    profile.columns = columns;
    profile.n_columns = COLUMNS;
    tl_buffer data = {0};
    tl_profile_pack(&profile, &data);
    ck_assert_uint_lt(data.size * 366, 40000000);
    tl_buffer_free(&data);
    tl_arena_free(&arena);
}
