#include "proto/value/reading.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "proto/rows/typed.h"
#include "proto/value/scalar.h"
#include "proto/value/value_text.h"
#include "tests/unit/unit.h"

static tl_span take_cell(const char **cells)
{
    tl_span cell = {*cells, strcspn(*cells, "|")};
    *cells = cell.data[cell.size] ? *cells + cell.size + 1 : NULL;
    return cell;
}

/* Describes what becomes of cells that are joined by bars. A stray is shown as `!`. */
static void expect_read(const char *cells, char separator, tl_as as, const char *expected)
{
    tl_evidence halves[2] = {0};
    size_t count = 0, strays = 0;
    for (const char *rest = cells; rest;)
        tl_evidence_add(&halves[count++ % 2], take_cell(&rest));
    tl_evidence_merge(&halves[0], &halves[1]);
    tl_reading reading = tl_reading_as(&halves[0], separator, as);

    static const char *const doubts[] = {"",       " codes",    " units",   " mark",
                                         " order", " grouping", " versions"};
    tl_buffer found = {0};
    tl_buffer_printf(&found, "%s%s", tl_type_name(reading.type), doubts[reading.doubt]);
    for (const char *rest = cells; rest && reading.type != TL_TEXT;) {
        tl_value value;
        bool fits = tl_reading_read(&reading, take_cell(&rest), &value);
        strays += !fits;
        tl_buffer_add_text(&found, fits ? " " : " !");
        if (!value.null)
            tl_value_print(reading.type, reading.scale, &value, &found);
    }
    unit_expect(strcmp(tl_buffer_text(&found), expected) == 0, "%s gave %s", cells, found.data);
    unit_expect(strays == reading.strays, "%s has %zu strays", cells, strays);
    tl_buffer_free(&found);
}

UNIT_TEST(columns_get_their_readings)
{
    static const struct {
        const char *cells, *expected;
        char separator;
    } cases[] = {
        {"9| 10 ||-3", "int 9 10  -3"},
        {"12,426|768", "int 12426 768", ','},
        {"12,426|768", "int grouping 12426 768"},
        {"12,426|768", "decimal 12.426 768.000", ';'},
        {"12,426|768", "text mark", '\t'},
        {"1.234|5", "text mark", ';'},
        {"1.234|0.125", "decimal 1.234 0.125", ';'},
        {"12,50|1.234|9,99 €", "decimal 12.50 1234.00 9.99"},
        {"$1,234.50|($5)|-$2|12,34,567", "decimal 1234.50 -5.00 -2.00 1234567.00"},
        {"1 234|1'234|45%", "int 1234 1234 45"},
        {"$5|€5", "text units"},
        {"007|7", "text codes"},
        {"+4712345678|4712345678", "text codes"},
        {"+5|-3", "int 5 -3"},
        {"1E3|1000|10E2", "text codes"},
        {"9223372036854775807|-9223372036854775808",
         "int 9223372036854775807 -9223372036854775808"},
        {"9223372036854775808", "text codes"},
        {"0.1|0.30000000000000004", "double 0.1 0.30000000000000004"},
        {"2.5e-1|1.5|1e999", "double 0.25 1.5 !"},
        {"3.1|3.10", "decimal versions 3.10 3.10"},
        {"3.0|2.25", "decimal 3.00 2.25"},
        {"9|tbd|tbd|n/a|later", "int 9 ! ! ! !"},
        {"apple|pear|7", "text"},
        {"192.168.100.200|192.168.100.201", "text"},
        {"t|f|NULL", "bool true false !"},
        {"f|f|m", "text"},
        {"03/04/2026|01/02/2026", "text order"},
        {"03/04/2026|14/03/2026", "date 2026-04-03 2026-03-14"},
        {"03/04/2026|3/14/2026|2026-02-30", "date 2026-03-04 2026-03-14 !"},
        {"03.04.2026|14-MAR-26|March 4, 2026", "date 2026-04-03 2026-03-14 2026-03-04"},
        {"2026-03-04|2026-03-04 10:00", "timestamp 2026-03-04T00:00:00 2026-03-04T10:00:00"},
    };
    for (size_t i = 0; i < TL_COUNT(cases); i++)
        expect_read(cases[i].cells, cases[i].separator, TL_AS_FOUND, cases[i].expected);
    expect_read("007|1.0", 0, TL_AS_INTEGER, "int 7 1");
    expect_read("1.234", ';', TL_AS_DECIMAL_COMMA, "int 1234");
    expect_read("03/04/2026|14/03/2026", 0, TL_AS_MONTH_FIRST, "date 2026-03-04 !");
}

UNIT_TEST(every_spelling_of_an_instant_is_the_same_instant)
{
    static const char *const spellings[] = {
        "2026-03-04T09:30:00Z",
        "2026-03-04 09:30:00",
        "2026-03-04 10:30:00+01",
        "2026-03-04 15:00:00.000000+05:30",
        "2026-03-04 15:23:28+05:53:28",
        "2026-03-04 10:30:00.0000000 +01:00",
        "Mar  4 2026  9:30AM",
        "Mar  4 2026  9:30:00:000AM",
        "2026-03-04 04:30:00-0500",
        "2026-03-04T10:30+01:00[Europe/Paris]",
        "Wed Mar 04 10:30:00 CET 2026",
        "Wed Mar 4 10:30:00 2026 +0100",
        "Wed, 04 Mar 2026 04:30:00 EST",
        "Wed, 4 Mar 2026 10:30:00 +0100 (CET)",
        "Wed Mar 04 2026 10:30:00 GMT+0100 (Central European Standard Time)",
        "2026-03-04 10:30:00 +0100 CET",
        "2026-03-04 09:30:00 UTC",
        "04/Mar/2026:10:30:00 +0100",
        "04-MAR-26 09.30.00.000000 AM",
        "20260304T093000Z",
    };
    tl_scalar wanted = {TL_TIMESTAMP, 0, {.integer = 1772616600}};
    for (size_t i = 0; i < TL_COUNT(spellings); i++) {
        tl_evidence evidence = {0};
        tl_evidence_add(&evidence, tl_span_of(spellings[i]));
        tl_reading reading = tl_reading_of(&evidence, 0);
        tl_scalar found = {reading.type, reading.scale};
        unit_expect(tl_reading_read(&reading, tl_span_of(spellings[i]), &found.value) &&
                        tl_scalar_compare(&found, &wanted) == 0 &&
                        tl_scalar_hash(&found, 1) == tl_scalar_hash(&wanted, 1),
                    "%s", spellings[i]);
    }
}

UNIT_TEST(a_reading_counts_just_the_strays_that_it_cannot_read)
{
    static const char *const pieces[] = {"1", "23", "456", "2026", "0",   ",", ".", "-", "/",
                                         " ", "e",  "$",   "%",    "Mar", ":", "(", ")", "12"};
    uint64_t seed = 16;
    for (int round = 0; round < 30000; round++) {
        char cells[3][40] = {0};
        tl_evidence evidence = {0};
        for (size_t i = 0; i < 3; i++) {
            for (char *end = cells[i]; end < cells[i] + 30 && unit_below(&seed, 4);)
                end = stpcpy(end, pieces[unit_below(&seed, TL_COUNT(pieces))]);
            tl_evidence_add(&evidence, tl_span_of(cells[i]));
        }
        tl_reading reading = tl_reading_of(&evidence, ",;\t"[round % 4]);
        uint64_t strays = 0;
        for (size_t i = 0; i < 3; i++)
            strays += !tl_reading_read(&reading, tl_span_of(cells[i]), &(tl_value){0});
        unit_expect(strays == reading.strays, "%s|%s|%s", cells[0], cells[1], cells[2]);
    }
}

UNIT_TEST(numbers_of_all_types_have_one_order_and_hash)
{
    static const struct {
        int rank;
        tl_type type;
        int scale;
        const char *text;
    } numbers[] = {
        {0, TL_DOUBLE, 0, "-inf"},
        {1, TL_DOUBLE, 0, "-0"},
        {1, TL_BOOL, 0, "false"},
        {2, TL_FLOAT, 0, "0.1"},
        {2, TL_DOUBLE, 0, "0.1"},
        {2, TL_DECIMAL, 30, "0.1"},
        {3, TL_DECIMAL, 30, "0.100000000000000000001"},
        {4, TL_DOUBLE, 0, "0.30000000000000004"},
        {4, TL_DECIMAL, 17, "0.30000000000000004"},
        {5, TL_INT, 0, "9007199254740992"},
        {5, TL_DOUBLE, 0, "9007199254740992"},
        {6, TL_UINT, 0, "9007199254740993"},
        {6, TL_DECIMAL, 2, "9007199254740993"},
        {7, TL_DOUBLE, 0, "nan"},
    };
    tl_scalar values[TL_COUNT(numbers)];
    for (size_t i = 0; i < TL_COUNT(numbers); i++) {
        values[i] = (tl_scalar){numbers[i].type, numbers[i].scale};
        ck_assert_int_eq(tl_value_parse(numbers[i].type, numbers[i].scale,
                                        tl_span_of(numbers[i].text), &values[i].value),
                         0);
        for (size_t j = 0; j < i; j++) {
            bool equal = numbers[i].rank == numbers[j].rank;
            unit_expect(tl_scalar_compare(&values[i], &values[j]) == !equal &&
                            tl_scalar_compare(&values[j], &values[i]) == -!equal &&
                            (tl_scalar_hash(&values[i], 7) == tl_scalar_hash(&values[j], 7)) ==
                                equal,
                        "numbers %zu and %zu", j, i);
        }
    }
}

UNIT_TEST(sums_are_exact)
{
    tl_sum sum = {0}, other = {0};
    ck_assert(tl_sum_total(&sum).value.null && isnan(tl_sum_mean(&sum)));
    tl_sum_add(&sum, &(tl_scalar){TL_DECIMAL, 2, {.decimal = 10010}});
    tl_sum_add(&other, &(tl_scalar){TL_DOUBLE, 0, {.real = 200.2}});
    tl_sum_add(&other, &(tl_scalar){TL_DOUBLE, 0, {.real = -300.3}});
    tl_sum_merge(&sum, &other);
    ck_assert(sum.count == 3 && tl_sum_total(&sum).type == TL_DECIMAL && tl_sum_mean(&sum) == 0);
    for (int i = -1; i <= 1; i++)
        tl_sum_add(&sum, &(tl_scalar){TL_DOUBLE, 0, {.real = i ? i * 1e100 : M_PI}});
    ck_assert(tl_sum_total(&sum).value.real == M_PI);
}

/* Whole columns have quicker ways for plain spellings, which end at the first NULL or stray. So
 * each text gets a column of its own, after a plain one. */
static void expect_same_in_column(const tl_reading *reading, const char *plain, const char *text)
{
    char both[64];
    int32_t offsets[] = {0, (int32_t)strlen(plain),
                         snprintf(both, sizeof both, "%s%s", plain, text)};
    tl_column recorded = {TL_TEXT, .offsets = offsets, .values = both};
    tl_typed_column typed = {0};
    tl_scalar alone = {reading->type, reading->scale};
    bool fits = tl_reading_read(reading, tl_span_of(text), &alone.value);
    unit_expect(tl_typed_column_read(&typed, &recorded, 2, reading) == 0, "%s", text);
    tl_scalar found = tl_column_scalar(&typed.column, 1);
    unit_expect(tl_scalar_compare(&found, &alone) == 0 && fits == !typed.strays, "%s", text);
    tl_typed_column_free(&typed);

    tl_evidence whole = {0}, apart = {0};
    tl_evidence_add_column(&whole, &recorded, 2);
    tl_evidence_add(&apart, tl_span_of(plain));
    tl_evidence_add(&apart, tl_span_of(text));
    unit_expect(whole.values == apart.values && whole.moments == apart.moments &&
                    whole.far_moments == apart.far_moments,
                "evidence of %s", text);
}

UNIT_TEST(a_column_is_read_as_its_cells_are)
{
    char text[32];
    for (int year = 1899; year <= 2101; year++)
        for (int day = 0; day < 14 * 33; day++) {
            (void)snprintf(text, sizeof text, "%d-%02d-%02d", year, day / 33, day % 33);
            expect_same_in_column(&(tl_reading){TL_DATE}, "2026-01-31", text);
        }
    unsigned short seed[3] = {1};
    for (int i = 0; i < 60000; i++) {
        static const char bytes[] = "012345678901234567890123456789..,,-/: \xb5";
        char date[] = "2026-01-31";
        date[i % 10] = bytes[nrand48(seed) % (long)strlen(bytes)];
        expect_same_in_column(&(tl_reading){TL_DATE}, "2026-01-31", date);
        char moment[] = "2026-01-31 23:50:09";
        moment[10 + i % 9] = bytes[nrand48(seed) % (long)strlen(bytes)];
        expect_same_in_column(&(tl_reading){TL_TIMESTAMP, i % 4}, "1969-12-31T23:59:59", moment);

        memset(text, 0, sizeof text);
        for (long size = nrand48(seed) % 10; size-- > 0;)
            text[size] = bytes[nrand48(seed) % (long)strlen(bytes)];
        int scale = i % 8;
        tl_reading reading = {scale ? TL_DECIMAL : TL_INT, scale, .decimal_comma = i / 8 % 2};
        expect_same_in_column(&reading, "12345678", text);
    }
}
