#include "collector/render/json_rows.h"
#include "proto/rows/builder.h"
#include "proto/value/json_text.h"
#include "tests/unit/unit.h"

/* The later pieces are not valid UTF-8, and send their whole column the slow way. */
static void add_random_text(tl_buffer *text, bool valid, uint64_t *seed)
{
    static const char *const pieces[] = {
        "a",  "plain text ", "\"",       "\\",   "\n",   "é", "€",    "\xc2\xa0", "\xc2\xbf",
        "\t", "\x01",        "\xc2\x9f", "\x7f", "🙂", " ", "\xc2", "\xa9",     "\xff",
    };
    size_t kinds = !valid ? TL_COUNT(pieces) : 1 + unit_below(seed, TL_COUNT(pieces) - 3);
    for (size_t left = unit_below(seed, 20); left; left--)
        tl_buffer_add_text(text, pieces[unit_below(seed, kinds)]);
}

UNIT_TEST(a_batch_is_written_as_its_values_would_be_one_by_one)
{
    tl_arena arena = {0};
    const tl_span *keys = tl_json_row_keys(&(tl_schema){&(tl_field){"a\"b", TL_TEXT}, 1}, &arena);
    tl_column_builder cells = {0};
    tl_buffer text = {0}, found = {0}, wanted = {0};
    for (uint64_t round = 0, seed = 1; round < 2000; round++) {
        tl_column_builder_reset(&cells, TL_TEXT, 0);
        found.size = wanted.size = 0;
        for (size_t left = 1 + unit_below(&seed, 30); left; left--) {
            text.size = 0;
            add_random_text(&text, round % 8 != 0, &seed);
            tl_value value = {.text = tl_buffer_span(&text), .null = unit_below(&seed, 8) == 0};
            tl_column_builder_add(&cells, &value);
            tl_buffer_add_text(&wanted, "{\"a\\\"b\":");
            tl_json_scalar(TL_TEXT, 0, &value, &wanted);
            tl_buffer_add_text(&wanted, "}\n");
        }
        tl_column column = tl_column_builder_view(&cells);
        tl_json_rows(keys, &(tl_batch){&column, 1, cells.rows}, &found);
        unit_expect(tl_span_equal(tl_buffer_span(&found), tl_buffer_span(&wanted)), "round %lu",
                    round);
    }
    tl_buffer_free(&text);
    tl_buffer_free(&found);
    tl_buffer_free(&wanted);
    tl_column_builder_free(&cells);
    tl_arena_free(&arena);
}
