/* builtins.c - calls of T-SQL's functions. What SQLite lacks is in functions/. */
#include <stdlib.h>
#include <strings.h>
#include <sys/param.h>

#include "collector/tsql/functions/functions.h"
#include "collector/tsql/translator.h"

/* ---- Functions of many rows: aggregates, and those that take OVER ---- */

/* The bracket that ends the arguments, then OVER if there is one. */
static const char *read_window(tsql_translator *self)
{
    tsql_expect(self, ")");
    if (!tsql_take(self, "OVER"))
        return "";
    tsql_expect(self, "(");
    tsql_texts keys = {0};
    if (tsql_take(self, "PARTITION")) {
        tsql_expect(self, "BY");
        do
            tsql_push(self, &keys, tsql_collated(self, tsql_expression(self)));
        while (tsql_take(self, ","));
    }
    const char *order = tsql_take(self, "ORDER") ? tsql_order(self, NULL) : "";
    if (tsql_is(self->at, "ROWS RANGE"))
        tsql_unsupported(self, self->at, "a window frame (ROWS or RANGE)");
    tsql_expect(self, ")");
    return tsql_print(self, " OVER (%s%s%s)", keys.count ? "PARTITION BY " : "",
                      tsql_join(self, &keys, ", "), order);
}

/* `rest` is the call without its name. */
static tsql_value add_up(tsql_translator *self, const tsql_token *name, tsql_type type,
                         const char *rest)
{
    enum { AVERAGE_SCALE = 6 };
    if (!tsql_is_number(type))
        tsql_refuse(self, name, "%s cannot take %s; use CAST", name->text, tsql_type_name(type));
    bool average = tsql_is(name, "AVG");
    const char *sql = average ? tsql_print(self, "(sum%s / count%s)", rest, rest)
                              : tsql_print(self, "sum%s", rest);
    if (type.kind != TSQL_DECIMAL)
        return (tsql_value){sql, tsql_type_of(MAX(type.kind, TSQL_INT))};
    type.size = TSQL_PRECISION_MAX;
    type.scale = MAX(type.scale, average ? AVERAGE_SCALE : 0);
    return (tsql_value){tsql_print(self, "tsql_decimal(%s, %d, %d)", sql, type.scale, average),
                        type};
}

static tsql_value read_aggregate(tsql_translator *self, const tsql_token *name)
{
    const tsql_token *loose = self->scope->loose;
    bool counts = tsql_is(name, "COUNT COUNT_BIG");
    bool distinct = !tsql_take(self, "ALL") && tsql_take(self, "DISTINCT");
    tsql_value value = counts && !distinct && tsql_take(self, "*") ? (tsql_value){"*", {TSQL_INT}}
                                                                   : tsql_expression(self);
    const char *window = read_window(self);
    if (!*window) {
        self->scope->aggregated = true;
        self->scope->loose = loose;
    }
    const char *rest = tsql_print(self, "(%s%s)%s", distinct ? "DISTINCT " : "",
                                  tsql_collated(self, value), window);
    if (counts)
        return (tsql_value){tsql_print(self, "count%s", rest),
                            tsql_type_of(tsql_is(name, "COUNT") ? TSQL_INT : TSQL_BIGINT)};
    if (tsql_is(name, "MIN MAX"))
        return (tsql_value){tsql_print(self, "%s%s", name->text, rest), value.type};
    return add_up(self, name, value.type, rest);
}

static tsql_value read_neighbour(tsql_translator *self, const tsql_token *name)
{
    tsql_value value = tsql_expression(self);
    const char *distance =
        tsql_take(self, ",") ? tsql_as(self, tsql_expression(self), TSQL_BIGINT) : "1";
    const char *otherwise =
        tsql_take(self, ",") ? tsql_convert(self, tsql_expression(self), value.type).sql : "NULL";
    return (tsql_value){tsql_print(self, "%s(%s, %s, %s)%s", name->text, value.sql, distance,
                                   otherwise, read_window(self)),
                        value.type};
}

static bool read_function_of_rows(tsql_translator *self, const tsql_token *name, tsql_value *value)
{
    if (tsql_is(name, "COUNT COUNT_BIG SUM AVG MIN MAX"))
        *value = read_aggregate(self, name);
    else if (tsql_is(name, "LAG LEAD"))
        *value = read_neighbour(self, name);
    else if (tsql_is(name, "ROW_NUMBER RANK DENSE_RANK"))
        *value = (tsql_value){tsql_print(self, "%s()%s", name->text, read_window(self)),
                              tsql_type_of(TSQL_BIGINT)};
    else
        return false;
    return true;
}

/* ---- Functions of one row ---- */

/* Those whose types are fixed. In `sql`, $1 is the first argument. */
static const struct {
    const char *names;
    tsql_kind result, arguments[4];
    const char *sql;
} plain[] = {
    {"LEN", TSQL_INT, {TSQL_TEXT}, "tsql_length($1)"},
    {"UPPER", TSQL_TEXT, {TSQL_TEXT}, "tsql_case($1, 1)"},
    {"LOWER", TSQL_TEXT, {TSQL_TEXT}, "tsql_case($1, 0)"},
    {"LTRIM", TSQL_TEXT, {TSQL_TEXT}, "ltrim($1)"},
    {"RTRIM", TSQL_TEXT, {TSQL_TEXT}, "rtrim($1)"},
    {"TRIM", TSQL_TEXT, {TSQL_TEXT}, "trim($1)"},
    {"REVERSE", TSQL_TEXT, {TSQL_TEXT}, "tsql_reverse($1)"},
    {"LEFT", TSQL_TEXT, {TSQL_TEXT, TSQL_BIGINT}, "tsql_substring($1, 1, $2)"},
    {"RIGHT", TSQL_TEXT, {TSQL_TEXT, TSQL_BIGINT}, "tsql_right($1, $2)"},
    {"SUBSTRING", TSQL_TEXT, {TSQL_TEXT, TSQL_BIGINT, TSQL_BIGINT}, "tsql_substring($1, $2, $3)"},
    {"CHARINDEX", TSQL_INT, {TSQL_TEXT, TSQL_TEXT}, "tsql_find($1, $2, 1)"},
    {"CHARINDEX", TSQL_INT, {TSQL_TEXT, TSQL_TEXT, TSQL_BIGINT}, "tsql_find($1, $2, $3)"},
    {"REPLACE", TSQL_TEXT, {TSQL_TEXT, TSQL_TEXT, TSQL_TEXT}, "tsql_replace($1, $2, $3)"},
    {"CHAR NCHAR", TSQL_TEXT, {TSQL_INT}, "iif($1 >= 0, char($1), NULL)"},
};

/* The server's zone is UTC, as the views' is. */
static const struct {
    const char *names;
    tsql_kind kind;
} clocks[] = {
    {"GETDATE GETUTCDATE", TSQL_DATETIME},
    {"SYSDATETIME SYSUTCDATETIME", TSQL_DATETIME2},
    {"SYSDATETIMEOFFSET", TSQL_DATETIMEOFFSET},
};

static tsql_value next_argument(tsql_translator *self)
{
    tsql_expect(self, ",");
    return tsql_expression(self);
}

static tsql_value read_cast(tsql_translator *self, const tsql_token *name)
{
    enum { LENGTH = 30 };
    bool or_null = tsql_is(name, "TRY_CAST TRY_CONVERT");
    if (tsql_is(name, "CAST TRY_CAST")) {
        tsql_value value = tsql_expression(self);
        tsql_expect(self, "AS");
        return tsql_convert_as(self, value, tsql_read_type(self, LENGTH), TSQL_NO_STYLE, or_null);
    }
    tsql_type type = tsql_read_type(self, LENGTH);
    tsql_value value = next_argument(self);
    int style = TSQL_NO_STYLE;
    if (tsql_take(self, ",")) {
        if (self->at->kind != TSQL_NUMBER || strlen(self->at->text) > 3)
            tsql_expected(self, "a style's number");
        style = (int)strtol(self->at++->text, NULL, 10);
    }
    return tsql_convert_as(self, value, type, style, or_null);
}

static tsql_value read_isnull(tsql_translator *self, const tsql_token *name)
{
    (void)name;
    tsql_value value = tsql_expression(self), otherwise = next_argument(self);
    tsql_type type = value.type.kind == TSQL_NULL ? otherwise.type : value.type;
    return (tsql_value){
        tsql_print(self, "ifnull(%s, %s)", value.sql, tsql_convert(self, otherwise, type).sql),
        type};
}

static tsql_value read_nullif(tsql_translator *self, const tsql_token *name)
{
    (void)name;
    tsql_value value = tsql_expression(self);
    const char *equal = tsql_compare(self, value, "=", next_argument(self)).sql;
    return (tsql_value){tsql_print(self, "iif(%s, NULL, %s)", equal, value.sql), value.type};
}

static tsql_value read_coalesce(tsql_translator *self, const tsql_token *name)
{
    (void)name;
    tsql_values values = tsql_expressions(self);
    tsql_type type = tsql_unify(self, values.items, values.count);
    tsql_texts list = {0};
    for (size_t i = 0; i < values.count; i++)
        tsql_push(self, &list, values.items[i].sql);
    return (tsql_value){tsql_print(self, "coalesce(%s)", tsql_join(self, &list, ", ")), type};
}

static tsql_value read_iif(tsql_translator *self, const tsql_token *name)
{
    (void)name;
    const char *condition = tsql_condition(self);
    tsql_value arms[2];
    arms[0] = next_argument(self);
    arms[1] = next_argument(self);
    tsql_type type = tsql_unify(self, arms, 2);
    return (tsql_value){tsql_print(self, "iif(%s, %s, %s)", condition, arms[0].sql, arms[1].sql),
                        type};
}

static tsql_value read_concat(tsql_translator *self, const tsql_token *name)
{
    (void)name;
    tsql_texts parts = {0};
    do
        tsql_push(
            self, &parts,
            tsql_print(self, "ifnull(%s, '')", tsql_as(self, tsql_expression(self), TSQL_TEXT)));
    while (tsql_take(self, ","));
    return (tsql_value){tsql_print(self, "(%s)", tsql_join(self, &parts, " || ")), {TSQL_TEXT}};
}

static tsql_value read_rounding(tsql_translator *self, const tsql_token *name)
{
    tsql_value value = tsql_expression(self);
    if (!tsql_is_number(value.type))
        value = tsql_convert(self, value, tsql_type_of(TSQL_FLOAT));
    tsql_type type = value.type;
    if (!tsql_is(name, "ROUND")) {
        type.scale = tsql_is(name, "ABS") ? type.scale : 0;
        return (tsql_value){tsql_print(self, "%s(%s)", name->text, value.sql), type};
    }
    const char *places = tsql_as(self, next_argument(self), TSQL_INT);
    const char *cut = tsql_take(self, ",") ? tsql_as(self, tsql_expression(self), TSQL_INT) : "0";
    return (tsql_value){tsql_print(self, "tsql_round(%s, %s, %s)", value.sql, places, cut), type};
}

/* A number stands for a datetime, and a string for a `kind`. */
static tsql_value as_time(tsql_translator *self, tsql_value value, tsql_kind kind)
{
    if (tsql_is_temporal(value.type))
        return value;
    return tsql_convert(self, value,
                        tsql_type_of(tsql_is_number(value.type) ? TSQL_DATETIME : kind));
}

static tsql_value read_date_function(tsql_translator *self, const tsql_token *name)
{
    bool is_unit = tsql_is(name, "YEAR MONTH DAY");
    const char *word = is_unit ? name->text : tsql_name(self);
    int unit = tsql_unit_named(word);
    if (unit < 0)
        tsql_unsupported(self, name, tsql_print(self, "the date part %s", word));
    tsql_value first = is_unit ? tsql_expression(self) : next_argument(self);
    if (tsql_is(name, "DATEADD")) {
        tsql_value time = as_time(self, next_argument(self), TSQL_DATETIME);
        if (time.type.kind == (tsql_unit_is_of_dates(unit) ? TSQL_TIME : TSQL_DATE))
            tsql_refuse(self, name, "DATEADD cannot add the date part %s to a %s; use CAST", word,
                        tsql_type_name(time.type));
        return (tsql_value){tsql_print(self, "tsql_dateadd(%s, %s, %d, %d)", time.sql,
                                       tsql_as(self, first, TSQL_BIGINT), unit,
                                       tsql_type_pack(time.type)),
                            time.type};
    }
    first = as_time(self, first, TSQL_DATETIMEOFFSET);
    if (tsql_is(name, "DATEDIFF DATEDIFF_BIG")) {
        tsql_value second = as_time(self, next_argument(self), TSQL_DATETIMEOFFSET);
        return (tsql_value){
            tsql_print(self, "tsql_datediff(%s, %s, %d)", first.sql, second.sql, unit),
            tsql_type_of(tsql_is(name, "DATEDIFF") ? TSQL_INT : TSQL_BIGINT)};
    }
    bool named = tsql_is(name, "DATENAME");
    return (tsql_value){tsql_print(self, "tsql_datepart(%s, %d, %d)", first.sql, unit, named),
                        tsql_type_of(named ? TSQL_TEXT : TSQL_INT)};
}

static tsql_value read_format(tsql_translator *self, const tsql_token *name)
{
    tsql_value value = tsql_expression(self), pattern = next_argument(self);
    if (tsql_take(self, ",")) {
        const char *culture = tsql_expression(self).literal;
        if (!culture || strcasecmp(culture, "en-US") != 0)
            tsql_unsupported(self, name, "FORMAT with a culture other than 'en-US'");
    }
    bool number = tsql_is_number(value.type);
    if (!number && (!tsql_is_temporal(value.type) || value.type.kind == TSQL_TIME))
        tsql_unsupported(self, name, tsql_print(self, "FORMAT of %s", tsql_type_name(value.type)));
    if (pattern.literal && !tsql_knows_pattern(pattern.literal, value.type))
        tsql_unsupported(self, name,
                         tsql_print(self, "FORMAT's pattern '%s' for %s", pattern.literal,
                                    tsql_type_name(value.type)));
    return (tsql_value){
        tsql_print(self, "tsql_format(%s, %s)", value.sql, tsql_as(self, pattern, TSQL_TEXT)),
        {TSQL_TEXT}};
}

/* Scripts use it to ask whether a temporary table or a procedure is there to drop. */
static tsql_value read_object_id(tsql_translator *self, const tsql_token *name)
{
    tsql_values given = tsql_expressions(self);
    const char *text = given.items[0].literal,
               *kind = given.count > 1 ? given.items[1].literal : "P";
    if (!text || !kind)
        tsql_unsupported(self, name, "OBJECT_ID of anything but a string");
    const tsql_token *rest = self->at;
    self->at = tsql_tokens_within(self, &(tsql_token){TSQL_STRING, name->line, text});
    tsql_object object = tsql_read_object(self);
    self->at = rest;
    if (tsql_is_of_catalog(object) || tsql_is_among(object.schema, "sys"))
        tsql_unsupported(self, name, tsql_print(self, "OBJECT_ID of %s", object.text));
    const tsql_table *table = tsql_find_table(&self->temporaries, object.name);
    if (table)
        return tsql_value_of(self, table->exists);
    return tsql_is_among(kind, "P") ? tsql_procedure_id(self, object)
                                    : (tsql_value){"NULL", tsql_type_of(TSQL_INT)};
}

static tsql_value read_error_function(tsql_translator *self, const tsql_token *name)
{
    static const char *const names[TSQL_ERROR_PARTS] = {
        "ERROR_MESSAGE", "ERROR_SEVERITY", "ERROR_NUMBER", "ERROR_STATE", "ERROR_LINE"};
    int part = 0;
    while (!tsql_is(name, names[part]))
        part++;
    return tsql_caught(self, part);
}

static const struct {
    const char *names;
    tsql_value (*read)(tsql_translator *self, const tsql_token *name);
} special[] = {
    {"CAST CONVERT TRY_CAST TRY_CONVERT", read_cast},
    {"ISNULL", read_isnull},
    {"NULLIF", read_nullif},
    {"COALESCE", read_coalesce},
    {"IIF", read_iif},
    {"CONCAT", read_concat},
    {"ABS CEILING FLOOR ROUND", read_rounding},
    {"DATEADD DATEDIFF DATEDIFF_BIG DATEPART DATENAME YEAR MONTH DAY", read_date_function},
    {"FORMAT", read_format},
    {"OBJECT_ID", read_object_id},
    {"ERROR_MESSAGE ERROR_SEVERITY ERROR_NUMBER ERROR_STATE ERROR_LINE", read_error_function},
};

/* Queries cut the ending off a package's name by counting or searching, so they must see it. */
static tsql_value with_ending(tsql_translator *self, tsql_value value)
{
    if (!value.type.is_package)
        return value;
    return (tsql_value){tsql_print(self, "(tsql_replace(%s, '.dtsx', '') || '.dtsx')", value.sql),
                        tsql_type_of(TSQL_TEXT)};
}

static tsql_value fill_in(tsql_translator *self, size_t which, const tsql_value *arguments)
{
    tsql_texts parts = {0};
    const char *rest = plain[which].sql;
    bool counts = tsql_is_among(plain[which].names, "LEN LEFT RIGHT SUBSTRING CHARINDEX REVERSE");
    for (const char *mark; (mark = strchr(rest, '$')); rest = mark + 2) {
        int i = mark[1] - '1';
        tsql_push(self, &parts, tsql_print(self, "%.*s", (int)(mark - rest), rest));
        tsql_value value = counts ? with_ending(self, arguments[i]) : arguments[i];
        tsql_push(self, &parts, tsql_as(self, value, plain[which].arguments[i]));
    }
    tsql_push(self, &parts, rest);
    return (tsql_value){tsql_join(self, &parts, ""), tsql_type_of(plain[which].result)};
}

static tsql_value read_arguments(tsql_translator *self, const tsql_token *name)
{
    for (size_t i = 0; i < TL_COUNT(special); i++)
        if (tsql_is(name, special[i].names))
            return special[i].read(self, name);
    for (size_t i = 0; i < TL_COUNT(clocks); i++)
        if (tsql_is(name, clocks[i].names))
            return tsql_convert(self, (tsql_value){TSQL_NOW, tsql_type_of(TSQL_DATETIMEOFFSET)},
                                tsql_type_of(clocks[i].kind));
    tsql_values given = {0};
    for (size_t i = 0; i < TL_COUNT(plain); i++) {
        if (!tsql_is(name, plain[i].names))
            continue;
        if (!given.count)
            given = tsql_expressions(self);
        size_t wanted = 0;
        while (plain[i].arguments[wanted])
            wanted++;
        if (given.count == wanted)
            return fill_in(self, i, given.items);
    }
    tsql_unsupported(self, name,
                     given.count
                         ? tsql_print(self, "%s with %zu arguments", name->text, given.count)
                         : tsql_print(self, "the function %s", name->text));
}

tsql_value tsql_function(tsql_translator *self, const tsql_token *name)
{
    tsql_value value;
    if (read_function_of_rows(self, name, &value))
        return value;
    value = read_arguments(self, name);
    tsql_expect(self, ")");
    return value;
}
