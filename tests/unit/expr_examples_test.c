/* The examples on Microsoft's pages about SSIS expressions, each in its own form but with our names
 * and values. The pages' misprints are not followed: an open bracket, or -170 for ~170. */
#include "proto/expr/expr.h"
#include "proto/rows/builder.h"
#include "proto/value/value_text.h"
#include "tests/unit/unit.h"

typedef struct {
    tl_field field;
    const char *text;
} named;

static const named columns[] = {
    {{"Given"}, " Ingrid"},
    {{"Family"}, "Hansen "},
    {{"Middle"}, NULL},
    {{"Fruit"}, "PLUM,red,17"},
    {{"Size"}, "17"},
    {{"Crates", TL_INT}, "12"},
    {{"Spare", TL_INT}, "10"},
    {{"Lost", TL_INT}, NULL},
    {{"Price", TL_DECIMAL, 2}, "80.00"},
    {{"Cost", TL_DECIMAL, 2}, "32.00"},
    {{"Ripe", TL_BOOL}, "true"},
    {{"Picked", TL_TIMESTAMP, 3}, "2019-09-14T06:30:00"},
    {{"Sold", TL_DATE}, "2020-01-05"},
    {{"Eaten", TL_TIMESTAMP, 3}, NULL},
    {{"#Age", TL_INT}, "3"},
};

static const named variables[] = {
    {{"User::Count", TL_INT}, "6"},
    {{"Farm::Count", TL_INT}, "8"},
    {{"User::Side", TL_INT}, "8"},
    {{"User::Sales$", TL_INT}, "45"},
    {{"User::Cut%", TL_DECIMAL, 2}, "0.25"},
    {{"User::Part", TL_DOUBLE}, "2.4"},
    {{"User::Town"}, "  Bodø "},
    {{"User::Code"}, "nr8006"},
    {{"User::Code+2"}, "41"},
    {{"User::Path"}, "d:\\in\\new\\pears.csv"},
    {{"User::End", TL_DATE}, "2019-10-01"},
    {{"System::LocaleID", TL_INT}, "1044"},
};

static const char *const examples[][2] = {
    /* Literals and names */
    {"312 + 5u + 7L + 9ul + 0xFF + 0X010U", "604"},
    {"2E3l + 25e-2f + 1.5E1f + .5E-1l + 1.E+1F", "2025.3"},
    {".5 + 2.25 + 3. + 4.0", "9.75"},
    {"\"a\\x0042\\t\\\"\\\\\"", "aB\t\"\\"},
    {"TRUE && True", "true"},
    {"[Fruit st and].Crates + Stand.[#Age] + [Stand?].[#Age]", "18"},
    {"@[Farm::Count] > @[User::Count]", "true"},
    {"@Count > @Count", "false"},
    {"NULL(DT_STR,12,1252)", "NULL"},
    {"ISNULL(NULL(DT_DATE)) && ISNULL(NULL(DT_BOOL))", "true"},
    {"Ripe ? NULL(DT_WSTR,4) : \"x\"", "NULL"},
    {"Ripe ? (DT_STR,4,1252)NULL(DT_STR,4,1252) : \"x\"", "NULL"},

    /* Casts */
    {"(DT_I4) 6.61", "7"},
    {"(DT_STR,1,1252)8", "8"},
    {"(DT_WSTR,3)\"Fig\"", "Fig"},
    {"(DT_DECIMAl,2)300", "300.00"},
    {"(DT_NUMERIC,7,3)2500", "2500.000"},
    {"(DT_STR,50,1252)Given", " Ingrid"},
    {"(DT_WSTR,20)Sold", "2020-01-05"},
    {"(DT_BOOL)\"True\"", "true"},
    {"(DT_DBDATE) \"2001-03-09\"", "2001-03-09"},
    {"(DT_DBTIME2, 5) \"08:15:42.54321\"", "08:15:42.54321"},
    {"(DT_DBTIMESTAMP2, 4) \"2001-03-09 08:15:42.4321\"", "2001-03-09T08:15:42.4321"},
    {"(DT_DBTIMESTAMPOFFSET, 7) \"2001-03-09 08:15:42.7654321 + 5:45\"",
     "2001-03-09T08:15:42.7654321+05:45"},
    {"(DT_DBTIMESTAMPOFFSET,3) \"2001-03-09 21:30:00.000 -2:30\" == (DT_DBDATE)\"2001-03-10\"",
     "true"},
    {"(DT_DBTIMESTAMPOFFSET,3) \"2001-03-09 21:35:00.125 -2:30\" != (DT_DBDATE)\"2001-03-10\"",
     "true"},
    {"(DT_DATE)2.25", "1900-01-01T06:00:00"},
    {"(DT_DATE)-1.25", "1899-12-29T06:00:00"},
    {"(DT_DBDATE)45352", "2024-03-01"},
    {"(DT_DBTIMESTAMP)0", "1899-12-30T00:00:00"},
    {"(DT_DATE)20240301", "fails"},

    /* Arithmetic */
    {"2 + 3.07 + 4.0", "9.07"},
    {"Crates + Spare", "22"},
    {"Cost + (Cost * @[Cut%])", "40.0000"},
    {"2 - 3.07", "-1.07"},
    {"Price - Cost", "48.00"},
    {"Price - (Price * @[Cut%])", "60.0000"},
    {"-@Side + 30", "22"},
    {"3 * 4.07", "12.21"},
    {"Price * .10", "8.0000"},
    {"36 / 4", "9"},
    {"Price / Cost", "2.500000000000"},
    {"47 % 11", "3"},
    {"Crates % 5", "2"},
    {"@[Sales$] % @Side", "5"},
    {"@Side % 2 == 0? \"even\":\"odd\"", "even"},
    {"(2 + 3) * (4 + 5)", "45"},
    {"2 + 3 * 4 + 5", "19"},
    {"Given + ' ' + Family", " Ingrid Hansen "},
    {"@Code + \"-\" + @[Code+2]", "nr8006-41"},

    /* Bits */
    {"Crates & Spare", "8"},
    {"6 & 3", "2"},
    {"Crates | Spare", "14"},
    {"@Side | @[User::Count]", "14"},
    {"6 | 3", "7"},
    {"Crates ^ Spare", "6"},
    {"@Side ^ @[Sales$]", "37"},
    {"6 ^ 3", "5"},
    {"~ 90", "-91"},
    {"~(DT_UI1)170", "85"},
    {"~(DT_UI2)1", "65534"},
    {"~1U", "4294967294"},
    {"~1UL", "18446744073709551614"},
    {"HEX(500)", "1F4"},
    {"HEX(Crates) + HEX(@LocaleID)", "C414"},
    {"HEX((DT_I4)-28)", "FFFFFFE4"},
    {"HEX(-28)", "FFFFFFE4"},
    {"HEX((DT_I1)-2) + \" \" + HEX((DT_I2)-2)", "FE FFFE"},
    {"HEX(-28L)", "FFFFFFFFFFFFFFE4"},
    {"HEX(-65536 * 65536)", "FFFFFFFF00000000"},

    /* Comparisons and logic */
    {"\"6/5/2001\" == GETDATE()", "false"},
    {"\"6/5/2001\" != GETDATE()", "true"},
    {"\"6/5/2001\" > GETDATE() || \"6/5/2001\" >= GETDATE()", "false"},
    {"\"6/5/2001\" < GETDATE() && \"6/5/2001\" <= GETDATE()", "true"},
    {"\"1/5/2020\" == Sold", "true"},
    {"Price == 80 && Price >= 80 && Price <= 80", "true"},
    {"Price != 80 || Price > 80 || Price < 80", "false"},
    {"@Side == 8 && @Side >= 8 && @Side <= 8", "true"},
    {"@Side != 8 || @Side > 8 || @Side < 8", "false"},
    {"Cost < 40 && Price > 90", "false"},
    {"Cost < @[Sales$] && Price > @Side", "true"},
    {"Cost < 40 || Price > 90", "true"},
    {"Cost < @Side || Price < @Side", "false"},
    {"Crates > 1&&Spare < 20", "true"},
    {"!(Size == \"17\")", "false"},
    {"!(@Side != MONTH(Picked) - 1)", "true"},
    {"@Code == \"nr8006\"? \"north\": \"unknown\"", "north"},
    {"Price < 90.00 ? Price * .2 : Price * .1", "16.000"},
    {"ISNULL(Eaten)", "true"},
    {"ISNULL(Middle)? \"none\":Middle", "none"},
    {"ISNULL(Lost + @Side)", "true"},
    {"REPLACENULL(Eaten, \"1950-01-01\")", "1950-01-01T00:00:00"},
    {"(DT_DBTIMESTAMP) (ISNULL(Eaten) ? \"1950-01-01\" : Eaten)", "1950-01-01T00:00:00"},

    /* Mathematical functions */
    {"ABS(-4.56) + ABS(4.56)", "9.12"},
    {"ABS(@Side - @[Sales$])", "37"},
    {"CEILING(51.62)", "52.00"},
    {"CEILING(-52.31)", "-52.00"},
    {"CEILING(0.00) + FLOOR(0.00)", "0.00"},
    {"FLOOR(51.62)", "51.00"},
    {"FLOOR(-51.62)", "-52.00"},
    {"ROUND(EXP(50) / 1e21, 6)", "5.184706"},
    {"ROUND(EXP(-20) * 1e9, 6)", "2.061154"},
    {"EXP(0)", "1"},
    {"ROUND(LN(30), 6)", "3.401197"},
    {"ROUND(LN(Price) + LN(@Part), 6)", "5.257495"},
    {"ROUND(LOG(55.5), 6)", "1.744293"},
    {"ROUND(LOG(Price) + LOG(@Part), 6)", "2.283301"},
    {"POWER(5,3)", "125"},
    {"POWER(Spare, @[User::Count])", "1000000"},
    {"ROUND(26.4324,3)", "26.4320"},
    {"ROUND(26.4325,3)", "26.4330"},
    {"SIGN(-6.5)", "-1"},
    {"SIGN(Price - Cost)", "1"},
    {"SQRT(169) + SQRT(Price - Cost + 1)", "20"},
    {"SQUARE(11) + SQUARE(Crates - Spare)", "125"},
    {"SQRT(SQUARE(@[User::Count]) + SQUARE(@Side))", "10"},

    /* Text functions */
    {"CODEPOINT(\"Pear\")", "80"},
    {"CODEPOINT(@Code)", "110"},
    {"FINDSTRING(\"Os, OS, OS\", \"OS\", 1)", "5"},
    {"FINDSTRING(\"Os, OS, OS\", \"OS\", 3)", "0"},
    {"FINDSTRING(Family, \"n\", 2)", "6"},
    {"FINDSTRING(Fruit,Size,1)", "10"},
    {"LEFT(\"Green Pear\", 5) + RIGHT(\"Green Pear\", 4)", "GreenPear"},
    {"RIGHT(Fruit, @[User::Count])", "red,17"},
    {"RIGHT(Fruit, (DT_I2)@Part)", "17"},
    {"LEN(\"Green Pear\")", "10"},
    {"LEN(Fruit) - LEN(Family) + LEN(@Town)", "11"},
    {"LOWER(\"Mo I Rana\") + LOWER(@Town)", "mo i rana  bodø "},
    {"LOWER(SUBSTRING(Fruit, 2, 15))", "lum,red,17"},
    {"UPPER(\"fig\") + UPPER(@Code)", "FIGNR8006"},
    {"UPPER(SUBSTRING(Given, 3, 1))", "N"},
    {"LTRIM(\"   Fig\") + LTRIM(Given) + LTRIM(@Town)", "FigIngridBodø "},
    {"RTRIM(\"Fig  \") + RTRIM(Given + \" \" + Family) + RTRIM(@Town)", "Fig Ingrid Hansen  Bodø"},
    {"TRIM(\"  Mo i Rana  \") + TRIM(Given + \" \"+ Family)", "Mo i RanaIngrid Hansen"},
    {"REPLACE(\"Green Pear\", \"Green\",\"Very Ripe\")", "Very Ripe Pear"},
    {"REPLACE(Fruit, \"red\",\"\")", "PLUM,,17"},
    {"REPLACE((DT_WSTR,8)Crates,\"2\",\"9\")", "19"},
    {"REPLICATE(\"Fig \", 2) + REPLICATE(Size, @[User::Count])", "Fig Fig 171717171717"},
    {"REPLICATE(@Code, (DT_I4)(@Part))", "nr8006nr8006"},
    {"REVERSE(\"Green Pear\") + REVERSE(@Code)", "raeP neerG6008rn"},
    {"SUBSTRING(\"apricot\",3,2)", "ri"},
    {"SUBSTRING (\"apricot\",3,40)", "ricot"},
    {"SUBSTRING(Middle,1,1)", "NULL"},
    {"SUBSTRING(Fruit,@[User::Count],@Side) + SUBSTRING (@Code,3,4)", "red,178006"},
    {"SUBSTRING (\"apricot\",3,0)", ""},
    {"TOKEN(\"one ripe red plum\",\" \",1)", "one"},
    {"TOKEN(\"one:ripe|red plum\",\"| ,.:\",4)", "plum"},
    {"TOKEN(\"one ripe red plum\",\" \",50)", ""},
    {"TOKEN(\"one ripe red plum\",\"|\",1)", "one ripe red plum"},
    {"TOKEN(\"     one ripe red plum\", \" \", 1)", "one"},
    {"TOKEN(\"2015/06/07\", \"/\", 1)", "2015"},
    {"TOKEN(@[User::Path], \"\\\\\", TOKENCOUNT(@[User::Path], \"\\\\\"))", "pears.csv"},
    {"TOKENCOUNT(\"07/06/2015\", \"/\")", "3"},
    {"TOKENCOUNT(\"one ripe red plum\",\" \")", "4"},
    {"TOKENCOUNT(\"one ripe red plum\",\"|\")", "1"},
    {"TOKENCOUNT(\"one:ripe|red plum\",\"| ,.:\")", "4"},
    {"TOKENCOUNT(\"     one ripe red plum\", \" \")", "4"},

    /* Dates */
    {"DATEADD(\"Month\", 1,GETDATE()) > GETDATE()", "true"},
    {"DATEADD(\"Month\",3,GETUTCDATE()) > GETUTCDATE()", "true"},
    {"DATEADD(\"day\", 20, Picked)", "2019-10-04T06:30:00"},
    {"DATEADD(\"yyyy\", 3, (DT_DBTIMESTAMP)\"7/9/2005\")", "2008-07-09T00:00:00"},
    {"DATEDIFF(\"dd\", (DT_DBTIMESTAMP)\"7/2/2005\", (DT_DBTIMESTAMP)\"7/11/2005\")", "9"},
    {"DATEDIFF(\"mm\", (DT_DBTIMESTAMP)\"7/2/2005\",GETDATE()) > 100", "true"},
    {"DATEDIFF(\"Week\", Picked,@End)", "3"},
    {"DATEDIFF(\"dd\",Picked,GETDATE()) > 0 && DATEDIFF(\"dd\",Picked,GETUTCDATE()) > 0", "true"},
    {"DATEPART(\"month\", (DT_DBTIMESTAMP)\"10/03/2006\")", "10"},
    {"DATEPART(\"dd\", Picked)", "14"},
    {"DATEPART(\"yy\",GETDATE()) > 2019 && DATEPART(\"year\",GETUTCDATE()) > 2019", "true"},
    {"DAY((DT_DBTIMESTAMP)\"10/27/2006\")", "27"},
    {"MONTH((DT_DBTIMESTAMP)\"10/27/2006\")", "10"},
    {"YEAR((DT_DBTIMESTAMP)\"10/27/2006\")", "2006"},
    {"YEAR(Picked) * 10000 + MONTH(Picked) * 100 + DAY(Picked)", "20190914"},
    {"YEAR(GETDATE()) > 2019 && MONTH(GETDATE()) <= 12 && DAY(GETDATE()) <= 31", "true"},

    /* The advanced examples, and those of property expressions */
    {"DATEPART(\"mm\",Picked) > 6", "true"},
    {"ROUND(Price / Cost,2) > 1.50", "true"},
    {"Ripe ==  TRUE && Ripe == TRUE && Size != @Side", "true"},
    {"Ripe ==  TRUE && Size != (DT_WSTR,10)@Side", "true"},
    {"(Size == @Code || Fruit == @Town) && Price > Cost", "false"},
    {"SUBSTRING(UPPER(Family),1,1) != \"H\" || UPPER(SUBSTRING(Family,1,1)) != \"H\"", "false"},
    {"TRIM(Given) + \" \" + (!ISNULL(Middle) ? SUBSTRING(Middle,1,1) + \" \" : \"\") + "
     "TRIM(Family)",
     "Ingrid Hansen"},
    {"(Size == \"15\" || Size == \"17\") ? Size : \"\"", "17"},
    {"UPPER(SUBSTRING(Fruit,1,1)) + LOWER(SUBSTRING(Fruit,2,3))", "Plum"},
    {"!(ISNULL(Picked)) && !(ISNULL(Sold)) ? (DT_WSTR,2)DATEDIFF(\"mm\",Picked,Sold) : \"?\"", "4"},
    {"ROUND(Price / Cost,2) * 100 == 250", "true"},
    {"DAY((DT_DBTIMESTAMP)Picked)==1||DAY((DT_DBTIMESTAMP)Picked)==14?1:2", "1"},
    {"\"Took \" + (DT_WSTR,10) (DATEDIFF( \"ss\", Picked , @End  )) + \" s\"", "Took 1445400 s"},
    {"\"Rows:\" + \"\\n\" + (dt_wstr,9)@[Side]", "Rows:\n8"},
    {"DATEPART(\"weekday\", Picked) ==7?\"rest\":\"work\"", "rest"},
};

static tl_value value_of(const named *self)
{
    tl_value value = {.null = true};
    if (self->text)
        ck_assert_int_eq(
            tl_value_parse(self->field.type, self->field.scale, tl_span_of(self->text), &value), 0);
    return value;
}

static void check(const tl_expr_scope *scope, const tl_batch *batch, const char *const example[2])
{
    tl_expr *expr = NULL;
    tl_error error = {""};
    tl_column column;
    tl_buffer found = {0};
    if (tl_expr_compile(example[0], scope, &expr, &error) < 0 ||
        tl_expr_evaluate(expr, batch, &column, &error) < 0) {
        tl_buffer_add_text(&found, "fails");
    } else if (tl_column_is_null(&column, 0)) {
        tl_buffer_add_text(&found, "NULL");
    } else {
        tl_value value = tl_column_value(&column, 0);
        tl_value_print(column.type, column.scale, &value, &found);
    }
    unit_expect(strcmp(tl_buffer_text(&found), example[1]) == 0, "%s gave %s, not %s. %s",
                example[0], tl_buffer_text(&found), example[1], error.text);
    tl_buffer_free(&found);
    tl_expr_free(expr);
}

UNIT_TEST(each_documented_example_gives_its_result)
{
    tl_field fields[TL_COUNT(columns)];
    tl_builder row = {0};
    ck_assert_int_eq(tl_builder_resize(&row, TL_COUNT(columns)), 0);
    for (size_t i = 0; i < TL_COUNT(columns); i++) {
        tl_value value = value_of(&columns[i]);
        fields[i] = columns[i].field;
        tl_column_builder_reset(&row.columns[i], fields[i].type, fields[i].scale);
        tl_column_builder_add(&row.columns[i], &value);
    }
    tl_variable values[TL_COUNT(variables)];
    const tl_variable *visible[TL_COUNT(variables)];
    for (size_t i = 0; i < TL_COUNT(variables); i++) {
        values[i] = (tl_variable){variables[i].field, value_of(&variables[i])};
        visible[i] = &values[i];
    }
    tl_locale english;
    tl_batch batch;
    ck_assert_int_eq(tl_locale_load(&english, "1033", NULL), 0);
    ck_assert_int_eq(tl_builder_view(&row, &batch), 0);
    tl_expr_scope scope = {{fields, TL_COUNT(fields)}, visible, TL_COUNT(visible), &english};
    for (size_t i = 0; i < TL_COUNT(examples); i++)
        check(&scope, &batch, examples[i]);
    tl_builder_free(&row);
}
