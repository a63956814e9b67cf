#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "proto/value/calendar.h"
#include "proto/value/digits.h"
#include "proto/value/value_text.h"
#include "tests/unit/unit.h"

static const char *text_of(tl_type type, int scale, tl_value value)
{
    static char text[TL_VALUE_TEXT_MAX + 1];
    text[tl_value_format(type, scale, &value, text)] = '\0';
    return text;
}

static const char *reread(tl_type type, int scale, const char *text)
{
    tl_value value;
    int result = tl_value_parse(type, scale, tl_span_of(text), &value);
    return result == 0 ? text_of(type, scale, value) : result == -ERANGE ? "range" : "invalid";
}

static const struct {
    tl_type type;
    int scale;
    const char *typed, *written; /* no `written` if it is the same */
} spellings[] = {
    {TL_BOOL, 0, " TRUE ", "true"},
    {TL_BOOL, 0, "0", "false"},
    {TL_BOOL, 0, "tru", "invalid"},
    {TL_INT, 0, "-9223372036854775808"},
    {TL_INT, 0, "9223372036854775807"},
    {TL_INT, 0, "9223372036854775808", "range"},
    {TL_INT, 0, " +00123 ", "123"},
    {TL_INT, 0, "1.20e2", "120"},
    {TL_INT, 0, "0e999999999999999999999", "0"},
    {TL_INT, 0, "1.5", "range"},
    {TL_INT, 0, "1,000", "invalid"},
    {TL_INT, 0, "-", "invalid"},
    {TL_INT, 0, "", "invalid"},
    {TL_UINT, 0, "18446744073709551615"},
    {TL_UINT, 0, "-1", "range"},
    {TL_DOUBLE, 0, "3873194.8699999987"},
    {TL_DOUBLE, 0, "0.30000000000000004"},
    {TL_DOUBLE, 0, "5.684341886080802e-14"},
    {TL_DOUBLE, 0, "1.7976931348623157e+308"},
    {TL_DOUBLE, 0, "5e-324"},
    {TL_DOUBLE, 0, "1e23", "1e+23"},
    {TL_DOUBLE, 0, "1e20", "100000000000000000000"},
    {TL_DOUBLE, 0, "1e-6", "0.000001"},
    {TL_DOUBLE, 0, ".00000015", "1.5e-7"},
    {TL_DOUBLE, 0, "-0"},
    {TL_DOUBLE, 0, "nan", "NaN"},
    {TL_DOUBLE, 0, "-inf", "-Infinity"},
    {TL_DOUBLE, 0, "1e309", "range"},
    {TL_DOUBLE, 0, "1e-999", "range"},
    {TL_DOUBLE, 0, "0x10", "invalid"},
    {TL_DOUBLE, 0, "1e", "invalid"},
    {TL_FLOAT, 0, "0.1"},
    {TL_FLOAT, 0, "16777217", "16777216"},
    {TL_FLOAT, 0, "1e39", "range"},
    {TL_DECIMAL, 9, "12345678901234567890.123456789"},
    {TL_DECIMAL, 2, "1.1", "1.10"},
    {TL_DECIMAL, 2, "-.05", "-0.05"},
    {TL_DECIMAL, 2, "1.105", "range"},
    {TL_DECIMAL, 38, "-1.70141183460469231731687303715884105728"},
    {TL_DECIMAL, 38, "1.70141183460469231731687303715884105728", "range"},
    {TL_DATE, 0, "2020/2/29", "2020-02-29"},
    {TL_DATE, 0, "20200229", "2020-02-29"},
    {TL_DATE, 0, "2020-02-29 00:00:00", "2020-02-29"},
    {TL_DATE, 0, "2020-02-29 00:00:01", "range"},
    {TL_DATE, 0, "1900-02-29", "invalid"},
    {TL_DATE, 0, "01/02/2020", "invalid"},
    {TL_DATE, 0, "-0001-12-31"},
    {TL_TIME, 3, "1:02 pm", "13:02:00"},
    {TL_TIME, 3, "12:00:00.5 AM", "00:00:00.500"},
    {TL_TIME, 0, "24:00:00", "invalid"},
    {TL_TIME, 0, "+24:00:00"},
    {TL_TIMESTAMP, 6, "2020-01-01T00:00:00.000001"},
    {TL_TIMESTAMP, 6, "1969-12-31 23:59:59.999999000000", "1969-12-31T23:59:59.999999"},
    {TL_TIMESTAMP, 3, "2020-01-01T00:00:00.000001", "range"},
    {TL_TIMESTAMP, 9, "2300-01-01", "range"},
    {TL_TIMESTAMP, 0, "2020-01-01T00:00:00Z", "invalid"},
    {TL_TIMESTAMPTZ, 6, "2020-11-04T00:00:00+07:00"},
    {TL_TIMESTAMPTZ, 0, "2020-11-04 00:00 -0330", "2020-11-04T00:00:00-03:30"},
    {TL_TIMESTAMPTZ, 0, "2020-11-04t00:00:00z", "2020-11-04T00:00:00+00:00"},
    {TL_TIMESTAMPTZ, 0, "2020-11-04T00:00:00", "invalid"},
    {TL_GUID, 0, "{0F8FAD5B-D9CB-469F-A165-70867728950E}", "0f8fad5b-d9cb-469f-a165-70867728950e"},
    {TL_GUID, 0, "0f8fad5b-d9cb-469f-a165-70867728950g", "invalid"},
};

UNIT_TEST(what_people_type_is_written_back_in_one_form_or_refused)
{
    for (size_t i = 0; i < TL_COUNT(spellings); i++) {
        const char *typed = spellings[i].typed;
        const char *wanted = spellings[i].written ? spellings[i].written : typed;
        const char *found = reread(spellings[i].type, spellings[i].scale, typed);
        unit_expect(strcmp(found, wanted) == 0, "'%s' gave %s, not %s", typed, found, wanted);
    }
}

UNIT_TEST(an_offset_names_the_same_instant_as_utc)
{
    tl_value value = {.zoned = {1604422800, 7 * 60}};
    ck_assert_str_eq(text_of(TL_TIMESTAMPTZ, 0, value), "2020-11-04T00:00:00+07:00");
    value.zoned.offset_minutes = INT64_MIN;
    ck_assert_str_eq(text_of(TL_TIMESTAMPTZ, 0, value), "2020-11-03T17:00:00+00:00");
}

UNIT_TEST(bytes_are_printed_in_hexadecimal_and_text_as_it_is)
{
    tl_buffer out = {0};
    tl_value value = {.text = {"\xff\x01z", 3}};
    tl_value_print(TL_BYTES, 0, &value, &out);
    tl_value_print(TL_TEXT, 0, &value, &out);
    tl_value_print(TL_INT, 0, &(tl_value){.integer = -7}, &out);
    ck_assert_str_eq(tl_buffer_text(&out), "ff017a\xff\x01z-7");
    tl_buffer_free(&out);
}

/* Of every size, and often at the ends of the range. */
static int64_t random_bits(uint64_t *seed)
{
    if (unit_below(seed, 16) == 0)
        return unit_below(seed, 2) ? INT64_MIN : INT64_MAX;
    return (int64_t)unit_random(seed) >> unit_below(seed, 64);
}

UNIT_TEST(every_value_reads_back_bit_for_bit)
{
    uint64_t seed = 1;
    for (int i = 0; i < 200000; i++) {
        tl_type type = TL_INT + (tl_type)unit_below(&seed, TL_TYPE_COUNT - TL_INT);
        int scale = (int)unit_below(&seed, type == TL_DECIMAL ? 39 : 10);
        scale = tl_type_is_valid((int)type, scale) ? scale : 0;
        tl_value value = {.zoned = {random_bits(&seed), random_bits(&seed)}}, back;
        if (type == TL_TIMESTAMPTZ)
            value.zoned.offset_minutes %= 1440;
        if ((type == TL_FLOAT && isnan(value.single)) || (type == TL_DOUBLE && isnan(value.real)))
            continue;
        const char *text = text_of(type, scale, value);
        unit_expect(tl_value_parse(type, scale, tl_span_of(text), &back) == 0 &&
                        memcmp(value.guid, back.guid, tl_type_width(type)) == 0,
                    "%s of scale %d: %s", tl_type_name(type), scale, text);
    }
}

static double libc_value(const char *text, bool single)
{
    return single ? strtof(text, NULL) : strtod(text, NULL);
}

/* libc must read it back, find nothing shorter, and find nothing nearer of the same length. */
static void check_shortest(double real, bool single)
{
    tl_type type = single ? TL_FLOAT : TL_DOUBLE;
    tl_value value = single ? (tl_value){.single = (float)real} : (tl_value){.real = real};
    real = single ? value.single : real;
    const char *text = text_of(type, 0, value);
    tl_numeral numeral;
    unit_expect(tl_numeral_read(tl_span_of(text), &numeral) && libc_value(text, single) == real,
                "%a gave %s", real, text);
    char other[40];
    snprintf(other, sizeof other, "%.*e", (int)numeral.count - 2, real);
    unit_expect(numeral.count < 2 || libc_value(other, single) != real, "%s: %s", text, other);
    snprintf(other, sizeof other, "%.*e", (int)numeral.count - 1, real);
    unit_expect(libc_value(other, single) != real ||
                    tl_number_text_compare(tl_span_of(text), tl_span_of(other)) == 0,
                "%s: %s", text, other);
    unit_expect(strcmp(reread(type, 0, other), text) == 0 || libc_value(other, single) != real,
                "%s", other);
}

UNIT_TEST(floats_and_doubles_have_the_fewest_and_nearest_digits)
{
    uint64_t seed = 2;
    for (int exponent = -1074; exponent <= 1023; exponent++)
        check_shortest(ldexp(1, exponent), false);
    for (int exponent = -149; exponent <= 127; exponent++)
        check_shortest(ldexp(1, exponent), true);
    for (int i = 0; i < 40000; i++) {
        double digits = (double)(unit_random(&seed) >> unit_below(&seed, 64));
        check_shortest(ldexp(digits, 20 - (int)unit_below(&seed, 140)), i % 2);
        check_shortest(digits / pow(10, (double)unit_below(&seed, 20)), i % 2);
    }
}

UNIT_TEST(a_digit_far_down_decides_a_tie)
{
    char text[2048];
    snprintf(text, sizeof text, "9007199254740993.%01500d", 0);
    ck_assert_str_eq(reread(TL_DOUBLE, 0, text), "9007199254740992");
    snprintf(text, sizeof text, "9007199254740993.%01500d", 1);
    ck_assert_str_eq(reread(TL_DOUBLE, 0, text), "9007199254740994");
}

UNIT_TEST(the_calendar_agrees_with_libc)
{
    for (int64_t days = -800000; days<800000; days += days> 0 && days < 150000 ? 1 : 97) {
        struct tm wanted;
        gmtime_r(&(time_t){days * TL_DAY_SECONDS}, &wanted);
        tl_date date = tl_date_of_days(days);
        unit_expect(date.year == wanted.tm_year + 1900 && date.month == wanted.tm_mon + 1 &&
                        date.day == wanted.tm_mday && tl_days_of_date(date) == days,
                    "day %lld", (long long)days);
    }
}

UNIT_TEST(numbers_in_text_are_ordered_exactly)
{
    static const char *const rising[] = {
        "-1e400",
        "-10",
        "-9.5",
        "-.001",
        "0",
        "1e-400",
        "0.09",
        "0.1",
        "1",
        "1.01",
        " 9 ",
        "10",
        "9007199254740992",
        "9007199254740993",
        "123456789012345678901234567890123456789012345",
    };
    for (int i = 0; i < (int)TL_COUNT(rising); i++)
        for (int j = 0; j < (int)TL_COUNT(rising); j++)
            unit_expect(tl_number_text_compare(tl_span_of(rising[i]), tl_span_of(rising[j])) ==
                            (i > j) - (i < j),
                        "%s and %s", rising[i], rising[j]);
    ck_assert_int_eq(tl_number_text_compare(tl_span_of("-0.0"), tl_span_of("0e5")), 0);
    ck_assert_int_eq(tl_number_text_compare(tl_span_of("012.50"), tl_span_of("125e-1")), 0);
    ck_assert(tl_text_is_number(tl_span_of(" -1.e+3 ")));
    ck_assert(!tl_text_is_number(tl_span_of(".")));
    ck_assert(!tl_text_is_number(tl_span_of("1 2")));
    ck_assert(!tl_text_is_number(tl_span_of("NaN")));
}
