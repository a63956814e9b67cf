/* expression.c - values and conditions, which T-SQL never lets stand for each other. */
#include <stdlib.h>
#include <sys/param.h>

#include "collector/tsql/translator.h"
#include "proto/value/digits.h"

/* ---- Arithmetic and comparison, by the types of the two sides ---- */

/* SQLite's parser takes only so many open brackets, so `a + b + c` is kept flat. It grows in place,
 * as nothing else has `left`: a copy for each term would take the square of the memory. */
static tsql_value add_term(tsql_translator *self, tsql_value left, const char *sign,
                           const char *right, tsql_type type)
{
    int chain = *sign == '-' ? '+' : *sign;
    bool flat = left.chain == chain;
    const char *term = tsql_print(self, " %s %s)", sign, right);
    size_t end = flat ? strlen(left.sql) - 1 : strlen(left.sql) + 1, size = end + strlen(term) + 1;
    char *sql = (char *)left.sql;
    if (!flat || size > left.room) {
        left.room = flat ? 2 * size : size;
        sql = tsql_allocated(self, tl_arena_take(&self->script->arena, left.room));
        *sql = '(';
        memcpy(sql + 1, left.sql + flat, end - 1);
    }
    memcpy(sql + end, term, size - end);
    return (tsql_value){sql, type, .chain = chain, .room = left.room};
}

/* Beside a decimal, a whole literal has only the digits that were written. */
static tsql_type exact_type(tsql_value value, tsql_type common)
{
    if (!tsql_is_number(value.type))
        return common;
    if (value.literal && tsql_is_whole(value.type))
        return (tsql_type){TSQL_DECIMAL, (int)strlen(value.literal)};
    return value.type;
}

static tsql_value calculate_plainly(tsql_translator *self, tsql_value left, char sign,
                                    tsql_value right, tsql_type type)
{
    const char *second = tsql_convert(self, right, type).sql;
    if (sign == '/' || sign == '%')
        second = tsql_print(self, "tsql_divisor(%s)", second);
    return add_term(self, tsql_convert(self, left, type), (char[]){sign, '\0'}, second, type);
}

static tsql_value calculate_decimal(tsql_translator *self, tsql_value left, char sign,
                                    tsql_value right, tsql_type common)
{
    tsql_type type =
        tsql_type_of_decimal_result(exact_type(left, common), sign, exact_type(right, common));
    tsql_value result = calculate_plainly(self, left, sign, right, tsql_type_of(TSQL_FLOAT));
    return (tsql_value){
        tsql_print(self, "tsql_decimal(%s, %d, %d)", result.sql, type.scale, sign == '/'), type};
}

/* A literal that is too large for an int is a decimal. Only a quotient shows that, and elsewhere a
 * bigint has more digits than a decimal has here. */
static tsql_value as_part_of_quotient(tsql_value value)
{
    if (value.literal && value.type.kind == TSQL_BIGINT &&
        strlen(value.literal) <= TSQL_EXACT_DIGITS)
        value.type = exact_type(value, value.type);
    return value;
}

tsql_value tsql_calculate(tsql_translator *self, tsql_value left, char sign, tsql_value right)
{
    if (sign == '/') {
        left = as_part_of_quotient(left);
        right = as_part_of_quotient(right);
    }
    tsql_type type = tsql_type_common(left.type, right.type);
    if (type.kind == TSQL_NULL)
        return left;
    if (tsql_is_text(type) && sign == '+')
        return add_term(self, left, "||", right.sql, tsql_type_of(TSQL_TEXT));
    if (tsql_counts_days(type) && (sign == '+' || sign == '-')) {
        tsql_value days =
            calculate_plainly(self, tsql_convert(self, left, type), sign,
                              tsql_convert(self, right, type), tsql_type_of(TSQL_FLOAT));
        return tsql_convert(self, days, type);
    }
    if (!tsql_is_whole(type) && (!tsql_is_number(type) || strchr("%&|", sign)))
        tsql_refuse(self, self->at - 1, "the operator %c cannot take %s and %s; use %s", sign,
                    tsql_type_name(left.type), tsql_type_name(right.type),
                    tsql_is_temporal(type) ? "DATEADD or DATEDIFF" : "CAST");
    return type.kind == TSQL_DECIMAL ? calculate_decimal(self, left, sign, right, type)
                                     : calculate_plainly(self, left, sign, right, type);
}

tsql_value tsql_compare(tsql_translator *self, tsql_value left, const char *sign, tsql_value right)
{
    tsql_value sides[] = {left, right};
    tsql_unify(self, sides, 2);
    return (tsql_value){
        tsql_print(self, "(%s %s %s)", tsql_collated(self, sides[0]), sign, sides[1].sql),
        {TSQL_CONDITION}};
}

/* ---- Reading expressions ---- */

typedef enum { NONE, OR, AND, NOT, COMPARISON, SUM, PRODUCT, OPERAND } precedence;

static tsql_value read_from(tsql_translator *self, precedence least);

static tsql_value condition_of(const char *sql)
{
    return (tsql_value){sql, {TSQL_CONDITION}};
}

static tsql_value need_value(tsql_translator *self, tsql_value value)
{
    if (value.type.kind == TSQL_CONDITION)
        tsql_refuse(self, self->at - 1, "a condition is not a value; use CASE WHEN or IIF");
    return value;
}

static tsql_value need_condition(tsql_translator *self, tsql_value value)
{
    if (value.type.kind != TSQL_CONDITION)
        tsql_expected(self, "a comparison");
    return value;
}

tsql_value tsql_expression(tsql_translator *self)
{
    return need_value(self, read_from(self, SUM));
}

const char *tsql_condition(tsql_translator *self)
{
    return need_condition(self, read_from(self, OR)).sql;
}

tsql_values tsql_expressions(tsql_translator *self)
{
    tsql_values values = {0};
    do
        tsql_push(self, &values, tsql_expression(self));
    while (tsql_take(self, ","));
    return values;
}

static tsql_value read_number(tsql_translator *self)
{
    const char *text = self->at++->text, *point = strchr(text, '.');
    tsql_value value = {text, tsql_type_of(TSQL_FLOAT), .literal = text};
    if (strpbrk(text, "eE"))
        return value;
    errno = 0;
    long long whole = strtoll(text, NULL, 10);
    if (!point && !errno) {
        value.type = tsql_type_of(whole > INT32_MAX ? TSQL_BIGINT : TSQL_INT);
        return value;
    }
    size_t digits = strlen(text + strspn(text, "0")) - (point != NULL);
    if (digits > TSQL_PRECISION_MAX)
        tsql_refuse(self, self->at - 1, "a number has at most %d digits", TSQL_PRECISION_MAX);
    tl_numeral numeral;
    if (tl_numeral_read(tl_span_of(text), &numeral) && numeral.count > TSQL_EXACT_DIGITS)
        tsql_refuse(self, self->at - 1,
                    "a decimal has at most %d significant digits here; add e0 to make it a float",
                    TSQL_EXACT_DIGITS);
    value.type = (tsql_type){TSQL_DECIMAL, MAX((int)digits, 1), point ? (int)strlen(point + 1) : 0};
    return value;
}

static tsql_value negated(tsql_translator *self, tsql_value value)
{
    if (!tsql_is_number(value.type) && value.type.kind != TSQL_NULL)
        tsql_refuse(self, self->at - 1, "%s has no negative", tsql_type_name(value.type));
    return (tsql_value){tsql_print(self, "(- %s)", value.sql),
                        value.type.kind < TSQL_SMALLINT ? tsql_type_of(TSQL_SMALLINT) : value.type};
}

tsql_value tsql_constant(tsql_translator *self)
{
    if (tsql_is(self->at, "+ -") && self->at[1].kind == TSQL_NUMBER)
        return *self->at++->text == '-' ? negated(self, read_number(self)) : read_number(self);
    if (self->at->kind == TSQL_NUMBER)
        return read_number(self);
    if (self->at->kind == TSQL_STRING)
        return tsql_string(self, self->at++->text);
    if (tsql_take(self, "NULL"))
        return (tsql_value){"NULL"};
    if (self->at->kind != TSQL_VARIABLE)
        tsql_expected(self, "a value");
    return tsql_read_variable(self);
}

static tsql_value read_case(tsql_translator *self)
{
    tsql_value subject = tsql_is(self->at, "WHEN") ? (tsql_value){0} : tsql_expression(self);
    tsql_texts arms = {0};
    tsql_values results = {0};
    tsql_expect(self, "WHEN");
    do {
        tsql_push(self, &arms,
                  subject.sql ? tsql_compare(self, subject, "=", tsql_expression(self)).sql
                              : tsql_condition(self));
        tsql_expect(self, "THEN");
        tsql_push(self, &results, tsql_expression(self));
    } while (tsql_take(self, "WHEN"));
    tsql_push(self, &results,
              tsql_take(self, "ELSE") ? tsql_expression(self) : (tsql_value){"NULL"});
    tsql_expect(self, "END");

    tsql_type type = tsql_unify(self, results.items, results.count);
    for (size_t i = 0; i < arms.count; i++)
        arms.items[i] = tsql_print(self, "WHEN %s THEN %s", arms.items[i], results.items[i].sql);
    return (tsql_value){tsql_print(self, "CASE %s ELSE %s END", tsql_join(self, &arms, " "),
                                   results.items[arms.count].sql),
                        type};
}

static bool is_at_subquery(const tsql_translator *self)
{
    return tsql_is(self->at, "(") && tsql_is(self->at + 1, "SELECT");
}

/* Returns the subquery's one column, and sets `from` to what gives it. */
static tsql_value read_one_column(tsql_translator *self, const char **from)
{
    const tsql_token *place = self->at;
    tsql_table query = tsql_subquery(self);
    if (query.columns.count != 1)
        tsql_refuse(self, place, "this subquery must have one column, and has %zu",
                    query.columns.count);
    *from = query.sql;
    return (tsql_value){"c0", query.columns.items[0].type};
}

static tsql_value read_operand(tsql_translator *self)
{
    const tsql_token *first = self->at;
    if (is_at_subquery(self)) {
        const char *from;
        tsql_type type = read_one_column(self, &from).type;
        return (tsql_value){tsql_print(self, "(SELECT tsql_only(c0) FROM (%s))", from), type};
    }
    if (tsql_take(self, "(")) {
        tsql_value inner = read_from(self, OR);
        tsql_expect(self, ")");
        return inner;
    }
    if (tsql_take(self, "NOT"))
        return condition_of(
            tsql_print(self, "(NOT %s)", need_condition(self, read_from(self, NOT)).sql));
    if (tsql_take(self, "- +")) {
        /* A sign binds no tighter than subtraction, so 100 / -10 * 2 is -5. */
        tsql_value value = need_value(self, read_from(self, PRODUCT));
        return *first->text == '-' ? negated(self, value) : value;
    }
    if (tsql_take(self, "EXISTS"))
        return condition_of(tsql_print(self, "(EXISTS (%s))", tsql_subquery(self).sql));
    if (tsql_take(self, "CASE"))
        return read_case(self);
    if (tsql_take(self, "CURRENT_TIMESTAMP"))
        return tsql_convert(self, (tsql_value){TSQL_NOW, tsql_type_of(TSQL_DATETIMEOFFSET)},
                            tsql_type_of(TSQL_DATETIME));
    if (tsql_is(first, "ALL ANY SOME CURRENT_USER SESSION_USER SYSTEM_USER ~"))
        tsql_unsupported(self, first, first->text);
    if ((first->kind == TSQL_WORD || tsql_is(first, "LEFT RIGHT")) && tsql_is(first + 1, "(")) {
        self->at += 2;
        return tsql_function(self, first);
    }
    return tsql_is_name(first) ? tsql_column(self) : tsql_constant(self);
}

static const char *read_in(tsql_translator *self, tsql_value subject)
{
    if (is_at_subquery(self)) {
        const char *from;
        tsql_value sides[] = {subject, read_one_column(self, &from)};
        tsql_unify(self, sides, 2);
        return tsql_print(self, "(%s IN (SELECT %s FROM (%s)))", tsql_collated(self, sides[0]),
                          tsql_collated(self, sides[1]), from);
    }
    tsql_expect(self, "(");
    tsql_values values = tsql_expressions(self);
    tsql_expect(self, ")");
    tsql_push(self, &values, subject);
    tsql_unify(self, values.items, values.count--);
    tsql_texts list = {0};
    for (size_t i = 0; i < values.count; i++)
        tsql_push(self, &list, values.items[i].sql);
    return tsql_print(self, "(%s IN (%s))", tsql_collated(self, values.items[values.count]),
                      tsql_join(self, &list, ", "));
}

static const char *read_like(tsql_translator *self, tsql_value subject)
{
    const char *pattern = tsql_as(self, tsql_expression(self), TSQL_TEXT);
    if (subject.type.is_package)
        pattern = tsql_print(self, "tsql_replace(%s, '.dtsx', '')", pattern);
    const char *escape =
        tsql_take(self, "ESCAPE") ? tsql_as(self, tsql_expression(self), TSQL_TEXT) : "''";
    return tsql_print(self, "tsql_like(%s, %s, %s)", tsql_as(self, subject, TSQL_TEXT), pattern,
                      escape);
}

static const char *read_between(tsql_translator *self, tsql_value subject)
{
    tsql_expect(self, "BETWEEN");
    tsql_value low = tsql_compare(self, subject, ">=", tsql_expression(self));
    tsql_expect(self, "AND");
    return tsql_print(self, "(%s AND %s)", low.sql,
                      tsql_compare(self, subject, "<=", tsql_expression(self)).sql);
}

static tsql_value read_comparison(tsql_translator *self, tsql_value left)
{
    if (self->at->kind == TSQL_SYMBOL) {
        const tsql_token *sign = self->at++;
        return tsql_compare(self, left,
                            tsql_is(sign, "!<")   ? ">="
                            : tsql_is(sign, "!>") ? "<="
                                                  : sign->text,
                            tsql_expression(self));
    }
    bool is = tsql_take(self, "IS"), opposite = tsql_take(self, "NOT");
    if (is)
        tsql_expect(self, "NULL");
    const char *sql = is                        ? tsql_print(self, "(%s IS NULL)", left.sql)
                      : tsql_take(self, "IN")   ? read_in(self, left)
                      : tsql_take(self, "LIKE") ? read_like(self, left)
                                                : read_between(self, left);
    return condition_of(opposite ? tsql_print(self, "(NOT %s)", sql) : sql);
}

static precedence next_precedence(tsql_translator *self)
{
    static const char *const operators[OPERAND] = {
        [OR] = "OR",
        [AND] = "AND",
        [COMPARISON] = "= <> != < > <= >= !< !> IS NOT IN LIKE BETWEEN",
        [SUM] = "+ - & |",
        [PRODUCT] = "* / %",
    };
    if (tsql_is(self->at, "COLLATE ^"))
        tsql_unsupported(self, self->at, self->at->text);
    if (tsql_is(self->at, "AT") && tsql_is(self->at + 1, "TIME"))
        tsql_unsupported(self, self->at, "AT TIME ZONE");
    for (precedence level = OR; level < OPERAND; level++)
        if (operators[level] && tsql_is(self->at, operators[level]))
            return level;
    return NONE;
}

static tsql_value read_operation(tsql_translator *self, tsql_value left, precedence level)
{
    if (level == COMPARISON)
        return read_comparison(self, need_value(self, left));
    left = level < COMPARISON ? need_condition(self, left) : need_value(self, left);
    char sign = *self->at++->text;
    tsql_value right = read_from(self, level + 1);
    if (level > COMPARISON)
        return tsql_calculate(self, left, sign, need_value(self, right));
    return add_term(self, left, level == OR ? "OR" : "AND", need_condition(self, right).sql,
                    left.type);
}

bool tsql_is_key(const tsql_scope *scope, tsql_value value)
{
    for (size_t i = 0; i < scope->keys.count; i++)
        if (strcmp(scope->keys.items[i].sql, value.sql) == 0)
            return true;
    return false;
}

static tsql_value read_from(tsql_translator *self, precedence least)
{
    tsql_descend(self);
    const tsql_token *loose = self->scope->loose;
    tsql_value value = read_operand(self);
    for (size_t terms = 1;; terms++) {
        tsql_limit(self, terms, TSQL_TERMS_MAX, "terms in one chain of operators");
        if (tsql_is_key(self->scope, value))
            self->scope->loose = loose;
        precedence level = next_precedence(self);
        if (level < least)
            break;
        value = read_operation(self, value, level);
    }
    tsql_ascend(self);
    return value;
}
