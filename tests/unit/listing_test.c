#include "collector/render/listing.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "collector/rows/table_json.h"
#include "proto/base/escape.h"
#include "proto/base/file.h"
#include "tests/unit/unit.h"

#define SPAN(literal) ((tl_span){literal, sizeof(literal) - 1})

static void expect_json(tl_type type, int scale, tl_value value, const char *expected)
{
    tl_buffer out = {0};
    tl_json_value(type, scale, &value, &out);
    ck_assert_str_eq(tl_buffer_text(&out), expected);
    tl_buffer_free(&out);
}

UNIT_TEST(what_a_double_would_spoil_is_a_json_string)
{
    expect_json(TL_INT, 0, (tl_value){.integer = 9007199254740992}, "9007199254740992");
    expect_json(TL_INT, 0, (tl_value){.integer = 9007199254740993}, "\"9007199254740993\"");
    expect_json(TL_INT, 0, (tl_value){.integer = INT64_MIN}, "\"-9223372036854775808\"");
    expect_json(TL_UINT, 0, (tl_value){.integer = -1}, "\"18446744073709551615\"");
    expect_json(TL_DECIMAL, 2, (tl_value){.decimal = 110}, "\"1.10\"");
    expect_json(TL_DOUBLE, 0, (tl_value){.real = 1.5}, "1.5");
    expect_json(TL_DOUBLE, 0, (tl_value){.real = NAN}, "\"NaN\"");
    expect_json(TL_DOUBLE, 0, (tl_value){.null = true}, "null");
    expect_json(TL_BOOL, 0, (tl_value){.boolean = true}, "true");
    expect_json(TL_TEXT, TL_LIST, (tl_value){.text = SPAN("a,b\0\0")}, "[\"a,b\",\"\"]");
}

UNIT_TEST(another_parser_reads_any_bytes_back_from_json)
{
    static const char alphabet[] = "a\"\\\n\r\t\x01\x7f\xc2\x9b\xa9\xe2\x82\xac\xff";
    uint64_t seed = 1;
    for (int round = 0; round < 5000; round++) {
        char bytes[12];
        tl_span text = {bytes, unit_below(&seed, sizeof bytes)};
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = alphabet[unit_below(&seed, sizeof alphabet)];
        tl_buffer json = {0}, expected = {0};
        tl_json_string(text, &json);
        tl_escape(text, TL_ESCAPE_INVALID, &expected);
        json_t *read = json_loadb(json.data, json.size, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
        unit_expect(read && json_string_length(read) == expected.size &&
                        memcmp(json_string_value(read), tl_buffer_text(&expected), expected.size) ==
                            0,
                    "%s", tl_buffer_text(&json));
        json_decref(read);
        tl_buffer_free(&json);
        tl_buffer_free(&expected);
    }
}

static void expect_shown(bool terminal, tl_span text, size_t most, const char *shown, size_t width)
{
    tl_buffer out = {0};
    ck_assert_uint_eq(tl_screen_add(&(tl_screen){terminal}, &out, TL_RED, text, most), width);
    ck_assert_str_eq(tl_buffer_text(&out), shown);
    tl_buffer_free(&out);
}

UNIT_TEST(text_is_measured_escaped_and_cut_by_what_is_seen)
{
    expect_shown(true, SPAN("東京e\u0301"), 0, "東京e\u0301", 5);
    expect_shown(true, SPAN("東京都"), 6, "東京都", 6);
    expect_shown(true, SPAN("東京都"), 4, "東…", 3);
    expect_shown(true, SPAN("\033[m\t\xff"), 0, "\\x1B[m\\t\\xFF", 12);
    expect_shown(false, SPAN("\033\0\n"), 0, "\033\\x00\\n", 6);
}

static void expect_look(tl_cell_format *look, tl_value value, const char *expected)
{
    tl_buffer text = {0};
    look(&value, 0, &text);
    ck_assert_str_eq(tl_buffer_text(&text), expected);
    tl_buffer_free(&text);
}

UNIT_TEST(times_and_durations_keep_their_shape)
{
    expect_look(tl_show_timestamp, (tl_value){.zoned = {0, 90}}, "1970-01-01 01:30:00.000");
    expect_look(tl_show_time_of_day, (tl_value){.zoned = {59250999, -60}}, "23:00:59.250");
    expect_look(tl_show_date_time, (tl_value){.zoned = {59999999, 0}}, "1970-01-01 00:00:59");
    expect_look(tl_show_duration, (tl_value){.integer = 999}, "999 ms");
    expect_look(tl_show_duration, (tl_value){.integer = 59999}, "59.9 s");
    expect_look(tl_show_duration, (tl_value){.integer = 3599999}, "59m 59s");
    expect_look(tl_show_duration, (tl_value){.integer = 7500000}, "2h 05m");
}

static const tl_field fields[] = {
    {"name", TL_TEXT}, {"rows", TL_INT}, {"none", TL_INT}, {"text", TL_TEXT}};
static const tl_schema schema = {fields, TL_COUNT(fields)};
static const tl_grid_column columns[] = {
    {"NAME", 0}, {"ROWS", 1, tl_show_count, .right = true}, {"NONE", 2}, {"TEXT", 3}};

static void list(tl_format format, size_t pairs, tl_buffer *written)
{
    const tl_value rows[][4] = {
        {tl_text_value("東京都"), {.integer = 1234567}, {.null = true}, tl_text_value("a\nb\n")},
        {tl_text_value("=x"), {.integer = 5}, {.null = true}, tl_text_value("")},
    };
    tl_listing_style style = {format, .fd = memfd_create("listing", 0)};
    tl_listing listing;
    tl_listing_open(&listing, &style, &schema, TL_GRID(columns));
    for (size_t i = 0; i < 2 * pairs; i++) {
        unit_expect(listing.sink.add(&listing.sink, rows[i % 2], NULL) == 0, "row %zu", i);
        unit_expect(listing.page.rows < TL_PAGE_ROWS, "it holds %zu rows", listing.page.rows);
    }
    ck_assert_int_eq(tl_listing_close(&listing, 0, NULL), 0);
    tl_buffer_clear(written);
    lseek(style.fd, 0, SEEK_SET);
    ck_assert_int_eq(tl_read_all(style.fd, SIZE_MAX, written), 0);
    close(style.fd);
}

UNIT_TEST(the_same_rows_in_each_format)
{
    tl_buffer out = {0};
    list(TL_FORMAT_TEXT, 1, &out);
    ck_assert_str_eq(tl_buffer_text(&out), "NAME         ROWS  TEXT\n"
                                           "東京都  1,234,567  a\n"
                                           "                   b\n"
                                           "=x              5\n");
    list(TL_FORMAT_CSV, 1, &out);
    ck_assert_str_eq(tl_buffer_text(&out),
                     "name,rows,none,text\n東京都,1234567,,\"a\nb\n\"\n'=x,5,,\"\"\n");
    list(TL_FORMAT_JSON, 1, &out);
    ck_assert_str_eq(tl_buffer_text(&out),
                     "{\"name\":\"東京都\",\"rows\":1234567,\"none\":null,\"text\":\"a\\nb\\n\"}\n"
                     "{\"name\":\"=x\",\"rows\":5,\"none\":null,\"text\":\"\"}\n");
    list(TL_FORMAT_CSV, 0, &out);
    ck_assert_str_eq(tl_buffer_text(&out), "name,rows,none,text\n");
    tl_buffer_free(&out);
}

UNIT_TEST(a_long_listing_has_one_heading)
{
    tl_buffer out = {0};
    for (tl_format format = TL_FORMAT_TEXT; format <= TL_FORMAT_CSV; format += TL_FORMAT_CSV) {
        list(format, 2 * TL_PAGE_ROWS, &out);
        ck_assert_ptr_eq(strcasestr(tl_buffer_text(&out), "name"), out.data);
        ck_assert_ptr_null(strcasestr(out.data + 1, "name"));
    }
    tl_buffer_free(&out);
}
