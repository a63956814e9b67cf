
#include <stdio.h>

#include "collector/rows/stored_block.h"
#include "proto/value/value_text.h"
#include "tests/unit/unit.h"

#define PICK(array, seed) (array)[unit_below(seed, TL_COUNT(array))]

/* Neighbours that a double or a key cannot tell apart, and odd spellings. */
static const char *const texts[] = {
    "0",
    "-0",
    "0.1",
    "0.10",
    "0.1000000000000000000001",
    "-1.5",
    "9",
    "010",
    " 7 ",
    "1e2",
    "1e400",
    "1e-400",
    "9007199254740992",
    "9007199254740993",
    "18446744073709551615",
    "NaN",
    "Infinity",
    "",
    "abc",
    "fifteen letters, a",
    "fifteen letters, b",
    "\xff",
    "2020-01-01",
    "2020-01-02",
    "2020-01-01 00:00:00.5",
    "2020-01-01T05:00:00+07:00",
    "12:00:00",
};

static void add_cells(tl_column_builder *column, uint64_t *seed)
{
    for (size_t rows = 1 + unit_below(seed, 3), tries = 0; column->rows < rows; tries++) {
        tl_value value = {.null = true};
        if (tries > 20 ||
            tl_value_parse(column->type, column->scale, tl_span_of(PICK(texts, seed)), &value) == 0)
            tl_column_builder_add(column, &value);
    }
}

UNIT_TEST(a_block_that_is_ruled_out_has_no_row_that_matches)
{
    static const tl_field fields[] = {
        {"v", TL_TEXT},  {"v", TL_TEXT},         {"v", TL_INT},         {"v", TL_UINT},
        {"v", TL_FLOAT}, {"v", TL_DOUBLE},       {"v", TL_DECIMAL, 22}, {"v", TL_DATE},
        {"v", TL_TIME},  {"v", TL_TIMESTAMP, 3}, {"v", TL_TIMESTAMPTZ},
    };
    static const char *const operators[] = {"<", "<=", "=", ">=", ">", "<>"};
    static const char *const forms[] = {"v %1$s %2$s", "v %1$s '%2$s'", "%2$s %1$s v",
                                        "v %1$s -%2$s"};
    tl_block_codec *codec = tl_block_codec_new();
    tl_column_builder column = {0};
    tl_buffer block = {0};
    size_t ruled_out = 0;
    for (uint64_t round = 0, seed = 1; round < 30000; round++) {
        const tl_field *field = &PICK(fields, &seed);
        const char *form = PICK(forms, &seed), *comparison = PICK(operators, &seed);
        char where[96];
        snprintf(where, sizeof where, form, comparison, PICK(texts, &seed));
        tl_expr *filter = NULL;
        if (tl_expr_compile_condition(where, &(tl_expr_scope){{field, 1}}, &filter, NULL) < 0)
            continue;
        tl_column_builder_reset(&column, field->type, field->scale);
        add_cells(&column, &seed);
        tl_column view = tl_column_builder_view(&column);
        tl_batch batch = {&view, 1, column.rows};
        tl_buffer_clear(&block);
        unit_expect(tl_block_encode(codec, &batch, &block) == 0, "round %lu", round);

        tl_block_column entry = tl_block_column_at(tl_buffer_span(&block), 0);
        tl_bound bound;
        if (tl_expr_bounds(filter, &bound, 1) && tl_bound_rules_out(&bound, &entry, batch.rows)) {
            uint32_t rows[3];
            size_t count = 0;
            tl_expr_select(filter, &batch, rows, &count, NULL);
            unit_expect(count == 0, "%s, on %s, in round %lu", where, tl_type_name(field->type),
                        round);
            ruled_out += entry.nulls < batch.rows;
        }
        tl_expr_free(filter);
    }
    ck_assert_uint_gt(ruled_out, 1000);
    tl_buffer_free(&block);
    tl_column_builder_free(&column);
    tl_block_codec_free(codec);
}
