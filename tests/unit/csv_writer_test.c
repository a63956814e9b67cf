#include "proto/base/escape.h"
#include "proto/csv/writer.h"
#include "tests/unit/csv_support.h"

enum { ROWS = 200 };

static size_t write_all(tl_csv_style style, const tl_schema *schema, tl_builder *rows,
                        tl_buffer *out)
{
    tl_batch batch;
    unit_expect(tl_builder_view(rows, &batch) == 0, "out of memory");
    size_t guarded = tl_csv_write_header(&style, schema, out);
    return guarded + tl_csv_write_rows(&style, &batch, out);
}

/* Writes a column of `value`, long enough to meet every way of writing. */
static void expect_value(tl_csv_style style, tl_type type, tl_value value, const char *expected,
                         bool guarded)
{
    tl_schema schema = {(tl_field[]){{"a", type}, {"b"}}, 2};
    tl_builder rows = {0};
    tl_buffer out = {0}, wanted = {0};
    char separator = style.separator ? style.separator : ',';
    unit_expect(tl_builder_reset(&rows, &schema) == 0, "out of memory");
    tl_buffer_printf(&wanted, "a%cb\n", separator);
    for (int i = 0; i < ROWS; i++) {
        tl_column_builder_add(&rows.columns[0], &value);
        tl_column_builder_add_text(&rows.columns[1], "z", 1);
        tl_buffer_printf(&wanted, "%s%cz\n", expected, separator);
    }
    size_t count = write_all(style, &schema, &rows, &out);
    unit_expect(csv_same(&out, &wanted), "%s is not %.60s", expected, tl_buffer_text(&out));
    unit_expect(count == (guarded ? ROWS : 0), "%zu of %s were guarded", count, expected);
    tl_builder_free(&rows);
    tl_buffer_free(&out);
    tl_buffer_free(&wanted);
}

static void expect_text(tl_csv_style style, const char *text, const char *expected, bool guarded)
{
    expect_value(style, TL_TEXT, (tl_value){.text = tl_span_of(text), .null = !text}, expected,
                 guarded);
}

static const tl_csv_style dump, exact = {.exact = true};

UNIT_TEST(quotes_appear_only_where_needed)
{
    expect_text(dump, "a,b", "\"a,b\"", false);
    expect_text(dump, "say \"hi\"", "\"say \"\"hi\"\"\"", false);
    expect_text(dump, "a\nb", "\"a\nb\"", false);
    expect_text(dump, "a\rb", "\"a\rb\"", false);
    expect_text(dump, " a;b ", " a;b ", false);
    expect_text((tl_csv_style){';'}, "a,b", "a,b", false);
    expect_text((tl_csv_style){';'}, "a;b", "\"a;b\"", false);
}

UNIT_TEST(null_is_told_from_every_text)
{
    tl_csv_style worded = {.null = "NULL"};
    expect_text(dump, NULL, "", false);
    expect_text(dump, "", "\"\"", false);
    expect_text(dump, "\\N", "\\N", false);
    expect_text(worded, NULL, "NULL", false);
    expect_text(worded, "NULL", "\"NULL\"", false);
    expect_text(worded, "", "\"\"", false);
    expect_value((tl_csv_style){.null = "0"}, TL_INT, (tl_value){.integer = 0}, "\"0\"", false);
}

UNIT_TEST(one_column_has_a_marker_and_excel_gets_a_mark_and_crlf)
{
    static const char *const cells[] = {NULL, "", "NULL", "\\N", " "};
    tl_schema schema = {&(tl_field){"=a,\"b\""}, 1};
    tl_builder rows = {0};
    tl_buffer out = {0};
    ck_assert_int_eq(tl_builder_reset(&rows, &schema), 0);
    for (size_t i = 0; i < TL_COUNT(cells); i++)
        tl_column_builder_add(rows.columns,
                              &(tl_value){.text = tl_span_of(cells[i]), .null = !cells[i]});
    ck_assert_uint_eq(write_all((tl_csv_style){.excel = true}, &schema, &rows, &out), 1);
    ck_assert_str_eq(tl_buffer_text(&out),
                     "\xef\xbb\xbf\"'=a,\"\"b\"\"\"\r\n\\N\r\n\"\"\r\nNULL\r\n\"\\N\"\r\n \r\n");
    tl_builder_free(&rows);
    tl_buffer_free(&out);
}

UNIT_TEST(formulas_are_guarded_and_numbers_and_phone_numbers_are_not)
{
    static const char *const formulas[] = {"=1+1",
                                           "+A1",
                                           "-2+3",
                                           "@SUM(A1)",
                                           "\t=1",
                                           "＝1",
                                           "＋A1",
                                           "－A1",
                                           "＠A",
                                           "-1-1",
                                           "+12345+cmd|' /C calc'!A0",
                                           "+12345-x1",
                                           "--"};
    static const char *const harmless[] = {
        "-",   "+",   "-12", "+1.5e-3", "-.5", "-3%", "+44 (0)20 7946-0000", "+1-555-0100x12",
        "a=b", "'=1", "ｘ1"};
    for (size_t i = 0; i < TL_COUNT(formulas); i++) {
        char guarded[64];
        snprintf(guarded, sizeof guarded, "'%s", formulas[i]);
        expect_text(dump, formulas[i], guarded, true);
        expect_text(exact, formulas[i], formulas[i], false);
    }
    for (size_t i = 0; i < TL_COUNT(harmless); i++)
        expect_text(dump, harmless[i], harmless[i], false);
    expect_text(dump, "\r=1", "\"'\r=1\"", true);
    expect_text(dump, "-1,234.50", "\"-1,234.50\"", false);
}

UNIT_TEST(the_quick_look_misses_no_byte_that_needs_a_closer_one)
{
    for (int byte = 0; byte <= UINT8_MAX; byte++)
        if (tl_csv_formula_starts[byte] || byte >= 0x80)
            unit_expect(TL_CSV_IS_SUSPECT((signed char)byte), "byte %d", byte);
}

UNIT_TEST(bytes_that_are_not_utf8_are_escaped_unless_exact)
{
    expect_text(dump, "é\xff\xfez", "é\\xFF\\xFEz", false);
    expect_text(exact, "é\xff\xfez", "é\xff\xfez", false);
    /* End to end these cells are valid, though none is. */
    expect_text(dump, "\xa9\xc3", "\\xA9\\xC3", false);
}

UNIT_TEST(typed_values_keep_every_digit)
{
    expect_value(dump, TL_INT, (tl_value){.integer = INT64_MIN}, "-9223372036854775808", false);
    expect_value(dump, TL_UINT, (tl_value){.unsigned_integer = UINT64_MAX}, "18446744073709551615",
                 false);
    expect_value(dump, TL_INT, (tl_value){.null = true}, "", false);
    expect_value(dump, TL_BYTES, (tl_value){.text = {"", 0}}, "\"\"", false);
    expect_value((tl_csv_style){'-'}, TL_DATE, (tl_value){.days = 0}, "\"1970-01-01\"", false);
}

static void add_random_cell(uint64_t *seed, size_t kinds, tl_column_builder *column)
{
    static const tl_span parts[] = {
        {"a", 1},   {"0123456789", 10}, {"é", 2}, {",", 1}, {"\"", 1}, {"\n", 1},   {"\r", 1},
        {"\\N", 2}, {" ", 1},           {";", 1}, {"=", 1}, {"\0", 1}, {"\xc3", 1}, {"\xa9", 1}};
    tl_buffer text = {0};
    for (size_t left = unit_below(seed, unit_below(seed, 10) ? 4 : 40); left; left--) {
        tl_span part = parts[unit_below(seed, 1 + kinds % TL_COUNT(parts))];
        tl_buffer_add(&text, part.data, part.size);
    }
    tl_column_builder_add(
        column, &(tl_value){.text = tl_buffer_span(&text), .null = unit_below(seed, 8) == 0});
    tl_buffer_free(&text);
}

static void fill_randomly(uint64_t *seed, const tl_schema *schema, tl_builder *rows)
{
    unit_expect(tl_builder_reset(rows, schema) == 0, "out of memory");
    size_t count = unit_below(seed, 300);
    for (size_t i = 0; i < schema->width; i++)
        for (size_t row = 0, kinds = unit_random(seed); row < count; row++)
            add_random_cell(seed, kinds, &rows->columns[i]);
}

static const tl_field letters[] = {{"a"}, {"b"}, {"c"}, {"d"}};

UNIT_TEST(what_is_written_reads_back_the_same)
{
    uint64_t seed = 1;
    tl_builder rows = {0};
    for (int round = 0; round < 600; round++) {
        tl_schema schema = {letters, 1 + unit_below(&seed, TL_COUNT(letters))};
        tl_csv_style style = {schema.width > 1 ? ",;\t|"[round % 4] : ',', .exact = true,
                              .excel = round % 3 == 0};
        tl_buffer file = {0}, expected = {0}, found = {0};
        tl_batch batch;
        fill_randomly(&seed, &schema, &rows);
        write_all(style, &schema, &rows, &file);
        tl_builder_view(&rows, &batch);
        tl_buffer_printf(&expected, "%.*s\n", 3 * (int)schema.width, "<a><b><c><d>");
        csv_show(&batch, &expected);
        csv_show_file(csv_save(tl_buffer_span(&file)),
                      (tl_csv_options){.header = true, .keep_empty_rows = true}, &found);
        unit_expect(csv_same(&found, &expected), "round %d: %.300s", round, tl_buffer_text(&found));
        tl_buffer_free(&file);
        tl_buffer_free(&expected);
        tl_buffer_free(&found);
    }
    tl_builder_free(&rows);
}

/* A batch of one row is written cell by cell, with no search. */
UNIT_TEST(a_dump_is_the_same_however_it_is_cut_into_batches)
{
    uint64_t seed = 2;
    tl_builder rows = {0}, one = {0};
    for (int round = 0; round < 400; round++) {
        tl_schema schema = {letters, 1 + unit_below(&seed, TL_COUNT(letters))};
        tl_csv_style style = {.null = round % 3 ? NULL : "a"};
        tl_buffer whole = {0}, pieces = {0};
        tl_batch batch, row;
        fill_randomly(&seed, &schema, &rows);
        tl_builder_view(&rows, &batch);
        size_t guarded = tl_csv_write_rows(&style, &batch, &whole);
        for (size_t i = 0; i < batch.rows; i++) {
            tl_builder_reset(&one, &schema);
            tl_builder_append(&one, &batch, i, 1);
            tl_builder_view(&one, &row);
            guarded -= tl_csv_write_rows(&style, &row, &pieces);
        }
        unit_expect(guarded == 0 && csv_same(&whole, &pieces) &&
                        tl_utf8_is_valid(tl_buffer_span(&whole)),
                    "round %d", round);
        tl_buffer_free(&whole);
        tl_buffer_free(&pieces);
    }
    tl_builder_free(&rows);
    tl_builder_free(&one);
}
