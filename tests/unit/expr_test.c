#include "proto/expr/expr.h"
#include "proto/rows/builder.h"
#include "proto/value/value_text.h"
#include "tests/unit/unit.h"

enum { ROWS = 4 };

static const struct {
    tl_field field;
    const char *cells[ROWS];
} table[] = {
    {{"amount"}, {"12.50", "9", "n/a", NULL}},
    {{"city"}, {"Oslo", "Tromsø", "", "oslo"}},
    {{"Big id"}, {"9007199254740992", "9007199254740993", " 9007199254740993.0 ", ""}},
    {{"n", TL_INT}, {"4", "0", NULL, "-2"}},
    {{"price", TL_DECIMAL, 2}, {"1.10", "-0.05", "100", NULL}},
    {{"ratio", TL_DOUBLE}, {"0.1", "NaN", "Infinity", "9007199254740992"}},
    {{"day", TL_DATE}, {"2020-02-29", "1969-12-31", NULL, "2021-01-03"}},
    {{"at", TL_TIMESTAMPTZ, 6}, {"2020-11-04T00:00:00+07:00", "2020-11-03T17:00:01Z"}},
    {{"key", TL_GUID}, {"0f8fad5b-d9cb-469f-a165-70867728950e"}},
    {{"dt_ok", TL_BOOL}, {"true", "false", NULL, "true"}},
};

static tl_variable inner = {{"User::Total", TL_INT}, {.integer = 7}};
static const tl_variable outer = {{"User::Total", TL_INT}, {.integer = 1}};
static const tl_variable input = {{"$Package::input"}, {.text = {"a.csv", 5}}};
static const tl_variable unset = {{"System::Unset"}, {.null = true}};
static const tl_variable *const variables[] = {&inner, &outer, &input, &unset};

static int compile(const char *text, tl_expr **expr, tl_error *error)
{
    tl_field fields[TL_COUNT(table)];
    for (size_t i = 0; i < TL_COUNT(table); i++)
        fields[i] = table[i].field;
    tl_expr_scope scope = {{fields, TL_COUNT(fields)}, variables, TL_COUNT(variables)};
    return tl_expr_compile(text, &scope, expr, error);
}

static tl_batch build_table(tl_builder *builder)
{
    ck_assert_int_eq(tl_builder_resize(builder, TL_COUNT(table)), 0);
    for (size_t i = 0; i < TL_COUNT(table); i++) {
        tl_field field = table[i].field;
        tl_column_builder_reset(&builder->columns[i], field.type, field.scale);
        for (size_t row = 0; row < ROWS; row++) {
            tl_value value = {.null = true};
            if (table[i].cells[row])
                tl_value_parse(field.type, field.scale, tl_span_of(table[i].cells[row]), &value);
            tl_column_builder_add(&builder->columns[i], &value);
        }
    }
    tl_batch batch;
    ck_assert_int_eq(tl_builder_view(builder, &batch), 0);
    return batch;
}

/* The values with bars between them, or "!" and the error. */
static void describe(const char *text, const tl_batch *batch, tl_buffer *out)
{
    tl_expr *expr = NULL;
    tl_error error;
    tl_column column;
    if (compile(text, &expr, &error) < 0) {
        tl_buffer_printf(out, "!%s", error.text);
    } else if (tl_expr_evaluate(expr, batch, &column, &error) < 0) {
        tl_buffer_printf(out, "!row %zu: %s", tl_expr_failed_row(expr), error.text);
    } else {
        for (size_t row = 0; row < batch->rows; row++) {
            tl_value value = tl_column_value(&column, row);
            tl_buffer_printf(out, "%s%s", row ? "|" : "", value.null ? "NULL" : "");
            if (!value.null)
                tl_value_print(column.type, column.scale, &value, out);
        }
    }
    tl_expr_free(expr);
}

/* After a "!", a part of the error is enough. */
static void check_on(const tl_batch *batch, const char *text, const char *wanted)
{
    tl_buffer out = {0};
    describe(text, batch, &out);
    const char *found = tl_buffer_text(&out);
    unit_expect(*wanted == '!' ? *found == '!' && strstr(found, wanted + 1)
                               : !strcmp(found, wanted),
                "%.200s gave %s, not %s", text, found, wanted);
    tl_buffer_free(&out);
}

static void constant(const char *text, const char *wanted)
{
    check_on(&(tl_batch){.rows = 1}, text, wanted);
}

static void rows(const char *text, const char *wanted)
{
    tl_builder builder = {0};
    tl_batch batch = build_table(&builder);
    check_on(&batch, text, wanted);
    tl_builder_free(&builder);
}

UNIT_TEST(literals_are_those_of_ssis_and_text_in_single_quotes)
{
    constant("0x1F + 1U + 2L + 3UL", "37");
    constant("1.50 + .5 + 1.", "3.00");
    constant("1e3 + 0.5L", "1000.5");
    constant("0.1F", "0.1");
    constant("-9223372036854775808", "-9223372036854775808");
    constant("\"a\\t\\\"\\\\\\x00e9\\xD83D\\xDE00\"", "a\t\"\\é😀");
    constant("'it''s C:\\new'", "it's C:\\new");
    constant("tRuE", "true");
    constant("NULL(DT_WSTR,10) + 'a'", "NULL");
    rows("'x'", "x|x|x|x");
    rows("NULL(DT_I4)", "NULL|NULL|NULL|NULL");
}

UNIT_TEST(operators_bind_as_in_ssis_and_not_as_in_sql)
{
    constant("1 + 2 * 3 - 4 - 5", "-2");
    constant("1 | 6 ^ 3 & 2", "5");
    constant("~5", "-6");
    constant("1 < 2 == 2 < 3", "true");
    constant("TRUE || TRUE && FALSE", "true");
    constant("NOT 1 = 2 and not 2 <> 2", "true");
    constant("FALSE ? 1 : TRUE ? 2 : 3", "2");
    constant("(DT_WSTR,5)-1 + (DT_WSTR,5)2", "-12");
    constant("1 + NULL(DT_I4) IS NOT NULL", "false");
}

UNIT_TEST(columns_and_variables_are_found_by_each_form_of_name)
{
    rows("[UPPER]([Source].[CITY])", "OSLO|TROMSØ||OSLO");
    rows("#{Package\\Flow\\Read.Outputs[Out].Columns[n]}", "4|0|NULL|-2");
    rows("(dt_ok) AND (dt_ok = 'TRUE')", "true|false|NULL|true");
    constant("@Total + @[User::Total]", "14");
    constant("@[$Package::input] + REPLACENULL(@[System::Unset], '?')", "a.csv?");
    constant("@total", "!there is no variable 'total'; the nearest is 'Total'");
    constant("1 + citty", "!at character 5: there is no column 'citty'; the nearest is 'city'");
}

UNIT_TEST(text_is_compared_as_what_the_other_side_is)
{
    rows("amount > 9", "true|false|false|NULL");
    rows("9 >= amount", "false|true|false|NULL");
    rows("amount <> 12.5", "false|true|true|NULL");
    rows("amount > '9'", "false|false|true|NULL");
    rows("[Big id] = 9007199254740993", "false|true|true|false");
    rows("[Big id] = ratio", "false|false|false|false");
    rows("city = 'Oslo'", "true|false|false|false");
    rows("city = ''", "false|false|true|false");
    rows("ratio = 0.1", "true|false|false|false");
    rows("ratio < 9007199254740993", "true|false|false|true");
    rows("price > 1.095", "true|false|true|NULL");
    rows("day >= '2020/2/29'", "true|false|NULL|true");
    rows("day < '2020-02-29 00:00:01'", "true|true|NULL|false");
    rows("at = '2020-11-03T17:00:00Z'", "true|false|NULL|NULL");
    rows("key = '{0F8FAD5B-D9CB-469F-A165-70867728950E}'", "true|NULL|NULL|NULL");
    rows("day = '29/02/2020'", "!is not a date; write it as");
    rows("day > 2020-01-01", "!cannot compare date with int");
    constant("(DT_BYTES,2)'AZ!' = '415a'", "true");
}

UNIT_TEST(arithmetic_is_exact_or_fails)
{
    constant("0.1 + 0.2", "0.3");
    constant("-7 / 2", "-3");
    constant("-7 % 2", "-1");
    constant("2.0 / 3", "0.666666666667");
    constant("9999999999999999999999999999999999999.9 / 30000000000000000000000000000000000000",
             "0.333333333333");
    constant("18446744073709551615UL - 1U", "18446744073709551614");
    constant("9223372036854775807 + 1", "!does not fit");
    constant("1U - 2U", "!does not fit");
    constant("1e308 * 10", "!does not fit");
    constant("1e0 / 0", "!division by zero");
    constant("1e0 % 2", "!% needs exact numbers");
    rows("price * price - 1", "0.2100|-0.9975|9999.0000|NULL");
    rows("ratio * 2", "0.2|NaN|Infinity|18014398509481984");
    rows("n * 4611686018427387904", "!row 0");
}

UNIT_TEST(text_that_holds_a_number_counts_as_one)
{
    rows("amount = 'n/a' ? 0 : amount * 2", "25.00|18|0|NULL");
    rows("[Big id] + 1", "9007199254740993|9007199254740994|9007199254740994.0|NULL");
    rows("amount + amount", "12.5012.50|99|n/an/a|NULL");
    constant("'7' / 2", "3.5");
    constant("'1' * 2 + '3' * 4", "14");
    constant("'5' * 2 > '9'", "true");
    rows("REPLACENULL(amount, 0) = 'n/a'", "false|false|true|false");
    rows("amount * 2", "!row 2: cannot compute amount * 2 where column 'amount' is 'n/a': the text "
                       "is not a number");
    rows("'No. ' + n", "!cast that with (DT_WSTR,50)");
}

UNIT_TEST(a_branch_not_taken_cannot_fail_and_the_first_bad_row_is_named)
{
    rows("n == 0 ? -1 : 8 / n", "2|-1|NULL|-4");
    rows("n != 0 && 8 / n > 0", "true|false|NULL|false");
    rows("n == 0 || 8 / n > 0", "true|true|NULL|false");
    rows("n > 9 ? 1 / 0 : 1.5", "1.5|1.5|NULL|1.5");
    rows("REPLACENULL(city, 1 / 0)", "Oslo|Tromsø||oslo");
    rows("n < 0 ? 1 / 0 : 1", "!row 3: cannot compute 1 / 0: division by zero");
    rows("amount * 2 + 8 / n", "!row 1: cannot compute 8 / n where column 'n' is '0'");
    constant("NULL(DT_BOOL) && FALSE", "false");
    constant("NULL(DT_BOOL) || TRUE", "true");
    constant("NULL(DT_BOOL) || FALSE", "NULL");
}

UNIT_TEST(casts_round_check_their_range_and_spell_as_ssis_does)
{
    constant("(DT_I4)2.5 + (DT_I4)'-0.5' + (DT_I4)1.4e0", "3");
    constant("(DT_I4)TRUE", "-1");
    constant("(DT_UI1)TRUE", "255");
    constant("(DT_I1)128", "!does not fit");
    constant("(DT_I4)''", "!not a number");
    constant("(DT_NUMERIC,4,2)'99.994'", "99.99");
    constant("(DT_NUMERIC,4,2)'99.995'", "!does not fit");
    constant("(DT_CY)0.1F", "0.1000");
    constant("(DT_R4)1e39", "!does not fit");
    constant("(DT_BOOL)2 && !(DT_BOOL)'False'", "true");
    constant("(DT_STR,2,1252)'øst'", "øs");
    constant("(DT_WSTR,2)123", "!longer than the cast allows");
    constant("(DT_WSTR,5)TRUE", "True");
    constant("(DT_WSTR,30)(DT_DBTIMESTAMP)'2020-01-02T03:04:05.6789'", "2020-01-02 03:04:05.678");
    constant("(DT_DBTIME2,1)'1969-12-31 23:59:59.55'", "23:59:59.5");
    constant("(DT_DBTIMESTAMPOFFSET,0)'2020-01-02'", "2020-01-02T00:00:00+00:00");
    constant("99999999999999999999999999999999999999 + 1", "!does not fit");
    constant("(DT_GUID)'x'", "!not a GUID");
    constant("(DT_WSTR,38)(DT_GUID)'0f8fad5b-d9cb-469f-a165-70867728950e'",
             "{0F8FAD5B-D9CB-469F-A165-70867728950E}");
    constant("(DT_WSTR,36)(DT_GUID)'0f8fad5b-d9cb-469f-a165-70867728950e'", "!takes 38 characters");
    rows("(DT_DBDATE)at", "2020-11-04|2020-11-03|NULL|NULL");
    rows("(DT_I4)day", "!date cannot be converted to int");
    constant("(DT_WSTR)1", "!write this type as (DT_WSTR, length)");
    constant("(DT_NUMERIC,4,5)1", "!the scale must be from 0 to 4");
    constant("(DT_WSTRR,4)1", "!the nearest is 'DT_WSTR'");
    constant("(DT_INT)1", "!there is no type 'DT_INT'");
}

UNIT_TEST(text_functions_count_characters_and_keep_stray_bytes)
{
    constant("UPPER('straße ıÿ\xff') + LOWER('ÀȺ\xc3')", "STRAßE IŸ\xffàⱥ\xc3");
    constant("LEN('aø😀\xff')", "4");
    constant("SUBSTRING('Tromsø!', 6, 9) + SUBSTRING('a', 3, 1)", "ø!");
    constant("SUBSTRING('a', 0, 1)", "!positions count from 1");
    constant("LEFT('øst', 1) + RIGHT('blå', 2) + RIGHT('x', 5)", "ølåx");
    constant("LEFT('a', -1)", "!negative");
    constant("LEFT('abc', 1.5)", "!too many places");
    constant("'<' + TRIM(' \ta ') + LTRIM(' b ') + RTRIM(' c ') + '>'", "<\tab  c>");
    constant("FINDSTRING('øaaa', 'aa', 2)", "3");
    constant("FINDSTRING('abc', 'c', 2) + FINDSTRING('abc', '', 1)", "0");
    constant("REPLACE('a--b--', '--', '+')", "a+b+");
    constant("REPLACE('a', '', 'b')", "!empty");
    constant("TOKEN(' ;a;;b·c', '·; ', 3) + TOKEN('a', ';', 2)", "c");
    constant("TOKENCOUNT(' ;a;;b·c ', '·; ')", "3");
    constant("TOKENCOUNT('a', REPLICATE(';', 1025))", "!delimiters");
    constant("TOKEN('a', REPLICATE(';', 1025), 1)", "!delimiters");
    constant("FINDSTRING(REPLICATE('a', 400000), REPLICATE('a', 200000), 200000)", "!overlap");
    constant("REVERSE('aø😀') + REPLICATE('ab', 3) + REPLICATE('', 999999999999)", "😀øaababab");
    constant("CODEPOINT('øa')", "248");
    constant("HEX(400) + LEFT(1234, 2)", "19012");
}

UNIT_TEST(mathematical_functions_keep_exact_types)
{
    rows("ROUND(price, 1)", "1.10|-0.10|100.00|NULL");
    rows("CEILING(price) + FLOOR(price) + ABS(price)", "4.10|-0.95|300.00|NULL");
    rows("SIGN(n)", "1|0|NULL|-1");
    constant("ROUND(2.675e0, 2)", "2.68");
    constant("ROUND('10' / 3, 2)", "3.33");
    constant("FLOOR(-1.5e0)", "-2");
    constant("POWER(2, 10) + SQUARE(3) + SQRT('16') + LOG(1000) + LN(EXP(0))", "1040");
    constant("SQRT(-1)", "!not a real number");
    constant("LN(0)", "!above zero");
}

UNIT_TEST(date_functions_follow_the_calendar)
{
    rows("YEAR(day) * 10000 + MONTH(day) * 100 + DAY(day)", "20200229|19691231|NULL|20210103");
    rows("DATEPART('dw', day)", "7|4|NULL|1");
    rows("DATEPART('Week', day)", "9|53|NULL|2");
    rows("DATEPART('dy', day) * 10 + DATEPART('q', day)", "601|3654|NULL|31");
    rows("DATEPART('hh', at)", "0|17|NULL|NULL");
    rows("DATEADD('year', 1, day)",
         "2021-02-28T00:00:00|1970-12-31T00:00:00|NULL|2022-01-03T00:00:00");
    rows("DATEADD('mi', n, at)", "2020-11-04T00:04:00+07:00|2020-11-03T17:00:01+00:00|NULL|NULL");
    constant("DATEPART('ms', '1969-12-31 23:59:59.25')", "250");
    constant("DATEDIFF('yy', '2020-12-31', '2021-01-01')", "1");
    constant("DATEDIFF('wk', '2021-01-03', '2021-01-02')", "-1");
    constant("DATEDIFF('hh', '2020-01-01 00:59', '2020-01-01 01:00')", "1");
    constant("DATEADD('yy', 9223372036854775807, '2020-01-01')", "!does not fit");
    constant("DATEADD('wk', 9223372036854775807, '2020-01-01')", "!does not fit");
    constant("YEAR('12:00')", "!no date");
    constant("DATEPART('mnth', GETDATE())", "!the nearest is 'month'");
    constant("GETUTCDATE() > '2020-01-01' && ABS(DATEDIFF('d', GETDATE(), GETUTCDATE())) < 2",
             "true");
}

UNIT_TEST(a_mistake_is_named_with_its_place)
{
    constant("", "!at character 1: expected a value, but the expression ends");
    constant("'ø' + (1", "!at character 9: expected ')'");
    constant("Big id > 1", "!found 'id'; write a name with spaces as [Any name]");
    constant("'abc", "!has no closing '");
    constant("\"C:\\data\"", "!write \\\\ for a backslash");
    constant("12abc", "!is not a number");
    constant("UPER('a')", "!there is no function 'UPER'; the nearest is 'UPPER'");
    constant("LEFT('a')", "!LEFT takes 2 arguments, not 1");
    constant("n = NULL", "!write x IS NULL");
    constant("n && TRUE", "!n is of type int, but true or false is needed");
    constant("TRUE ? day : 1", "!cast one of them");

    tl_error error;
    tl_expr *expr;
    ck_assert_int_eq(tl_expr_check("UPPER(unknown) = @unknown", &error), 0);
    ck_assert_int_eq(tl_expr_check("UPER(unknown)", &error), -EINVAL);
    ck_assert_int_eq(tl_expr_compile_condition("1", &(tl_expr_scope){0}, &expr, &error), -EINVAL);
}

static void repeated(const char *before, size_t count, const char *after, const char *wanted)
{
    tl_buffer text = {0};
    for (size_t i = 0; i <= 2 * count; i++)
        tl_buffer_add_text(&text, i < count ? before : i == count ? "1" : after);
    constant(tl_buffer_text(&text), wanted);
    tl_buffer_free(&text);
}

UNIT_TEST(limits_are_met_and_refused_past)
{
    repeated("(", 256, ")", "1");
    repeated("(", 257, ")", "!nested more than 256 deep");
    repeated("-", 30000, "", "!nested more than 256 deep");
    repeated("1+", 1024, "", "1025");
    repeated("1+", 1025, "", "!more than 1024 operations");
    repeated(" ", 65536, "", "!longer than 65536 bytes");
    constant("REPLICATE('ab', 33554433)", "!past the limit");
    constant("REPLICATE('abcd', 9223372036854775807)", "!past the limit");
}

UNIT_TEST(a_variable_is_read_anew_and_only_named_columns_are)
{
    tl_builder builder = {0};
    tl_batch batch = build_table(&builder);
    tl_expr *expr;
    ck_assert_int_eq(compile("n < @Total", &expr, NULL), 0);
    ck_assert(tl_expr_reads(expr, 3) && !tl_expr_reads(expr, 0));
    uint32_t chosen[ROWS];
    size_t count;
    inner.value.integer = 0;
    ck_assert_int_eq(tl_expr_select(expr, &batch, chosen, &count, NULL), 0);
    ck_assert(count == 1 && chosen[0] == 3);
    inner.value.integer = 7;
    ck_assert_int_eq(tl_expr_select(expr, &batch, chosen, &count, NULL), 0);
    ck_assert_int_eq(count, 3);
    batch.rows = 0;
    ck_assert_int_eq(tl_expr_select(expr, &batch, chosen, &count, NULL), 0);
    ck_assert_int_eq(count, 0);
    check_on(&batch, "1 / 0", "");
    tl_expr_free(expr);
    tl_builder_free(&builder);
}
