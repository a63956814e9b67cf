#include <stdio.h>
#include <stdlib.h>

#include "proto/base/hash_table.h"
#include "proto/base/names.h"
#include "proto/rows/schema.h"
#include "tests/unit/unit.h"

UNIT_TEST(keys_keep_their_numbers_and_values_as_the_table_grows)
{
    enum { KEYS = 5000 };
    tl_hash_table table = {.value_size = sizeof(uint32_t)};
    ck_assert_ptr_null(tl_hash_table_get(&table, tl_span_of("0")));
    for (uint32_t i = 0; i < 2 * KEYS; i++) {
        char key[16];
        snprintf(key, sizeof key, "%u", i % KEYS);
        uint32_t *count = tl_hash_table_put(&table, tl_span_of(key));
        ck_assert_uint_eq((*count)++, i / KEYS);
        ck_assert_uint_eq(tl_hash_table_find(&table, tl_span_of(key)), i % KEYS);
    }
    tl_span keys[] = {{"17", 2}, {"17\0", 3}, {"", 0}, {"17\0", 3}};
    const uint32_t *numbers = tl_hash_table_add_all(&table, keys, TL_COUNT(keys));
    ck_assert_mem_eq(numbers, ((uint32_t[]){17, KEYS, KEYS + 1, KEYS}), 4 * sizeof *numbers);
    size_t fresh;
    ck_assert_uint_eq(*tl_hash_table_fresh(&table, &fresh), 1);
    ck_assert_uint_eq(fresh, 2);
    numbers = tl_hash_table_find_all(&table, keys, TL_COUNT(keys));
    ck_assert_mem_eq(numbers, ((uint32_t[]){17, KEYS, TL_NO_KEY, KEYS}), 4 * sizeof *numbers);
    tl_hash_table_free(&table);
}

static const char *const names[] = {"a",       "A", " a",  "ß", "Größe",
                                    "GRÖßE\t", "b", "a b", "",  "\xff"};

static tl_schema random_schema(tl_field fields[8], unsigned *seed)
{
    tl_schema schema = {fields, (size_t)rand_r(seed) % 9};
    for (size_t i = 0; i < schema.width; i++)
        fields[i] = (tl_field){names[(size_t)rand_r(seed) % TL_COUNT(names)]};
    return schema;
}

UNIT_TEST(an_index_of_columns_agrees_with_a_search)
{
    tl_arena arena = {0};
    for (unsigned round = 0, seed = 1; round < 300; round++) {
        tl_field fields[8];
        tl_schema schema = random_schema(fields, &seed);
        tl_schema indexed = schema;
        indexed.index = tl_schema_index_new(&schema, &arena);
        if (round % 4 == 0) /* the index is then out of date */
            schema.width = indexed.width /= 2;
        for (size_t i = 0; i < TL_COUNT(names); i++) {
            ck_assert_int_eq(tl_schema_find(&indexed, names[i], NULL),
                             tl_schema_find(&schema, names[i], NULL));
            ck_assert(tl_schema_has(&indexed, names[i]) == tl_schema_has(&schema, names[i]));
        }
        tl_arena_clear(&arena);
    }
    tl_arena_free(&arena);
}

UNIT_TEST(columns_pair_in_order_and_exact_names_first)
{
    tl_arena arena = {0};
    for (unsigned round = 0, seed = 1; round < 1000; round++) {
        tl_field fields[2][8];
        tl_schema left = random_schema(fields[0], &seed), right = random_schema(fields[1], &seed);
        int expected[8];
        bool taken[8] = {0}, exact = round % 2;
        memset(expected, -1, sizeof expected);
        for (int pass = 0; pass < (exact ? 1 : 2); pass++)
            for (size_t i = 0; i < left.width; i++)
                for (size_t k = 0; expected[i] < 0 && k < right.width; k++) {
                    const char *one = fields[0][i].name, *other = fields[1][k].name;
                    if (taken[k] || !(pass ? tl_name_equal(one, other) : one == other))
                        continue;
                    taken[k] = true;
                    expected[i] = (int)k;
                }
        const int *pairs = tl_schema_pair(&left, &right, exact, &arena);
        for (size_t i = 0; i < left.width; i++)
            ck_assert_int_eq(pairs[i], expected[i]);
    }
    tl_arena_free(&arena);
}
