/* select.c - queries. The select list is read late, once FROM has said what its names mean. */
#include <stdlib.h>

#include "collector/tsql/translator.h"
#include "proto/base/names.h"

static void add_all_columns(tsql_translator *self, tsql_values *columns, const tsql_table *source)
{
    /* Only EXISTS (SELECT * does not care which columns there are. */
    if (source->is_partial &&
        !(self->at - self->batch.start >= 3 && tsql_is(self->at - 3, "EXISTS")))
        tsql_refuse(self, self->at,
                    "* is not supported for '%s', whose columns differ here; name those you need",
                    source->name);
    for (size_t i = 0; i < source->columns.count; i++)
        tsql_push(self, columns, source->columns.items[i]);
}

static bool read_star(tsql_translator *self, tsql_values *columns)
{
    const tsql_token *first = self->at;
    tsql_scope *scope = self->scope;
    size_t start = columns->count;
    if (tsql_is(first, "*") && scope->sources.count) {
        for (size_t i = 0; i < scope->sources.count; i++)
            add_all_columns(self, columns, &scope->sources.items[i]);
    } else if (tsql_is_name(first) && tsql_is(first + 1, ".") && tsql_is(first + 2, "*")) {
        const tsql_table *source = tsql_find_table(&scope->sources, first->text);
        if (!source)
            tsql_refuse(self, first, "nothing in FROM is called '%s'", first->text);
        add_all_columns(self, columns, source);
        self->at += 2;
    } else {
        return false;
    }
    for (size_t i = start; i < columns->count; i++)
        if (!tsql_is_key(scope, columns->items[i]))
            scope->loose = self->at;
    self->at++;
    return true;
}

static bool is_alias(const tsql_token *token)
{
    return (tsql_is_name(token) || token->kind == TSQL_STRING) && !tsql_is(token, "THROW");
}

static tsql_value read_item(tsql_translator *self, bool may_assign)
{
    const tsql_token *first = self->at;
    if (may_assign && first->kind == TSQL_VARIABLE && tsql_is(first + 1, "=")) {
        const tsql_variable *variable = tsql_find_variable(self);
        self->at++;
        tsql_value value = tsql_convert(self, tsql_expression(self), variable->type);
        value.target = variable;
        return value;
    }
    bool named_first = is_alias(first) && tsql_is(first + 1, "=");
    self->at += named_first ? 2 : 0;
    tsql_value value = tsql_expression(self);
    bool lone_variable = first->kind == TSQL_VARIABLE && self->at == first + 1;
    if (named_first || lone_variable)
        value.name = first->text;
    if (!named_first && (tsql_take(self, "AS") || is_alias(self->at))) {
        if (!is_alias(self->at))
            tsql_expected(self, "a name");
        value.name = self->at++->text;
    }
    return value;
}

/* SQL Server would see each assignment as it is made, in an order that it does not promise. */
static void check_assignments(tsql_translator *self, const tsql_values *columns,
                              const tsql_token *start)
{
    for (size_t i = 0; i < columns->count; i++) {
        const tsql_variable *target = columns->items[i].target;
        if (!target != !columns->items[0].target)
            tsql_refuse(self, start, "a SELECT cannot both set variables and return columns");
        if (target && target->last_read && target->last_read >= start &&
            target->last_read < self->at && (columns->count > 1 || self->scope->sources.count))
            tsql_unsupported(
                self, target->last_read,
                tsql_print(self, "reading %s in the SELECT that sets it", target->name));
    }
}

tsql_values tsql_select_list(tsql_translator *self, bool may_assign)
{
    const tsql_token *start = self->at;
    tsql_values columns = {0};
    do {
        if (!read_star(self, &columns))
            tsql_push(self, &columns, read_item(self, may_assign));
        tsql_limit(self, columns.count, TSQL_COLUMNS_MAX, "columns in one list");
    } while (tsql_take(self, ","));
    check_assignments(self, &columns, start);
    return columns;
}

/* The position, from 1, of the selected column that a key of ORDER BY names; or 0. */
static size_t read_selected(tsql_translator *self, const tsql_values *selected)
{
    const tsql_token *key = self->at;
    if (key->kind <= TSQL_GO || (key[1].kind == TSQL_SYMBOL && !tsql_is(key + 1, ", ) ;")))
        return 0;
    size_t position = 0;
    if (key->kind == TSQL_NUMBER) {
        position = strtoul(key->text, NULL, 10);
        if (!position || position > selected->count)
            tsql_refuse(self, key, "ORDER BY %s names no selected column", key->text);
    }
    for (size_t i = 0; i < selected->count && is_alias(key); i++) {
        const tsql_value *column = &selected->items[i];
        if (!column->name || !tl_name_equal(column->name, key->text))
            continue;
        if (position && strcmp(column->sql, selected->items[position - 1].sql) != 0)
            tsql_refuse(self, key, "several selected columns are called '%s'", key->text);
        position = i + 1;
    }
    self->at += position != 0;
    return position;
}

const char *tsql_order(tsql_translator *self, const tsql_values *selected)
{
    tsql_expect(self, "BY");
    tsql_texts keys = {0};
    do {
        size_t position = selected ? read_selected(self, selected) : 0;
        const char *key = position ? tsql_print(self, "%zu", position)
                                   : tsql_collated(self, tsql_expression(self));
        bool descending = !tsql_take(self, "ASC") && tsql_take(self, "DESC");
        tsql_push(self, &keys, tsql_print(self, "%s%s", key, descending ? " DESC" : ""));
        tsql_limit(self, keys.count, TSQL_COLUMNS_MAX, "columns in one list");
    } while (tsql_take(self, ","));
    return tsql_print(self, " ORDER BY %s", tsql_join(self, &keys, ", "));
}

static const char *read_top(tsql_translator *self)
{
    if (!tsql_take(self, "TOP"))
        return "";
    bool bracketed = tsql_take(self, "(");
    tsql_value count = bracketed ? tsql_expression(self) : tsql_constant(self);
    if (bracketed)
        tsql_expect(self, ")");
    if (tsql_is(self->at, "WITH"))
        tsql_unsupported(self, self->at, "TOP WITH TIES");
    if (!tsql_take(self, "PERCENT"))
        return tsql_print(self, " LIMIT tsql_top(%s)", tsql_as(self, count, TSQL_BIGINT));
    if (!count.literal || strcmp(count.literal, "100") != 0)
        tsql_unsupported(self, self->at - 1, "TOP PERCENT");
    return "";
}

static const char *read_grouping(tsql_translator *self)
{
    if (!tsql_take(self, "GROUP"))
        return "";
    tsql_expect(self, "BY");
    if (tsql_is(self->at, "GROUPING"))
        tsql_unsupported(self, self->at, "GROUPING SETS");
    const tsql_token *start = self->at;
    tsql_values keys = tsql_expressions(self);
    tsql_limit(self, keys.count, TSQL_COLUMNS_MAX, "columns in one list");
    if (tsql_is(self->at, "WITH") && tsql_is(self->at + 1, "ROLLUP CUBE"))
        tsql_unsupported(self, self->at, tsql_print(self, "WITH %s", self->at[1].text));
    tsql_texts list = {0};
    for (size_t i = 0; i < keys.count; i++) {
        if (keys.items[i].literal)
            tsql_refuse(self, start, "GROUP BY takes columns, not a constant or a position");
        tsql_push(self, &list, tsql_collated(self, keys.items[i]));
    }
    self->scope->keys = keys;
    self->scope->aggregated = true;
    return tsql_print(self, " GROUP BY %s", tsql_join(self, &list, ", "));
}

/* The first token after the select list that begins here. */
static const tsql_token *end_of_list(tsql_translator *self)
{
    static const char within[] = "AS NULL LEFT RIGHT OVER COLLATE CURRENT_TIMESTAMP";
    int cases = 0;
    const tsql_token *at = self->at;
    while (at->kind > TSQL_GO && !tsql_is(at, ") ; THROW")) {
        if (at->kind == TSQL_KEYWORD) {
            if (!cases && !tsql_is(at, "CASE") && !tsql_is(at, within))
                break;
            cases += tsql_is(at, "CASE") - tsql_is(at, "END");
        }
        at = tsql_is(at, "(") ? tsql_after_brackets(self, at) : at + 1;
    }
    return at;
}

static const char *column_list(tsql_translator *self, const tsql_values *columns)
{
    tsql_texts list = {0};
    for (size_t i = 0; i < columns->count; i++)
        tsql_push(self, &list,
                  tsql_print(self, "%s AS c%zu", tsql_collated(self, columns->items[i]), i));
    return tsql_join(self, &list, ", ");
}

/* FROM, WHERE, GROUP BY and HAVING. */
static const char *read_clauses(tsql_translator *self)
{
    const char *from = tsql_take(self, "FROM") ? tsql_from(self) : "";
    const char *where =
        tsql_take(self, "WHERE") ? tsql_print(self, " WHERE %s", tsql_condition(self)) : "";
    const char *grouping = read_grouping(self);
    self->scope->loose = NULL;
    const char *having =
        tsql_take(self, "HAVING") ? tsql_print(self, " HAVING %s", tsql_condition(self)) : "";
    return tsql_print(self, "%s%s%s%s", from, where, grouping, having);
}

static tsql_table read_select(tsql_translator *self, const tsql_token **into, bool may_order)
{
    if (tsql_is(self->at, "("))
        return tsql_subquery(self);
    tsql_expect(self, "SELECT");
    bool distinct = !tsql_take(self, "ALL") && tsql_take(self, "DISTINCT");
    const char *limit = read_top(self);
    tsql_scope scope = {self->scope};
    self->scope = &scope;

    const tsql_token *list = self->at, *list_end = end_of_list(self);
    self->at = list_end;
    if (into && tsql_take(self, "INTO")) {
        *into = self->at;
        tsql_name(self);
    }
    const char *clauses = read_clauses(self);
    const tsql_token *rest = self->at;
    self->at = list;
    tsql_table query = {.columns = tsql_select_list(self, into)};
    if (self->at != list_end)
        tsql_expected(self, "a comma or FROM");
    self->at = rest;
    const char *order =
        may_order && tsql_take(self, "ORDER") ? tsql_order(self, &query.columns) : "";

    /* SQLite would take its value from any one row. */
    if (scope.aggregated && scope.loose)
        tsql_refuse(self, scope.loose, "'%s' must be in GROUP BY or in an aggregate",
                    scope.loose->text);
    self->scope = scope.outer;
    query.sql = tsql_print(self, "SELECT %s%s%s%s%s", distinct ? "DISTINCT " : "",
                           column_list(self, &query.columns), clauses, order, limit);
    return query;
}

/* Gives the arms of a UNION, EXCEPT or INTERSECT the same types. An arm's name is its operator. */
static tsql_table combine(tsql_translator *self, const tsql_tables *arms)
{
    tsql_table whole = {0};
    add_all_columns(self, &whole.columns, &arms->items[0]);
    tsql_value *columns = whole.columns.items;
    for (size_t i = 0; i < whole.columns.count; i++)
        for (size_t arm = 1; arm < arms->count; arm++)
            columns[i].type =
                tsql_type_common(columns[i].type, arms->items[arm].columns.items[i].type);
    tsql_texts parts = {0};
    for (const tsql_table *arm = arms->items; arm < arms->items + arms->count; arm++) {
        for (size_t i = 0; i < whole.columns.count; i++) {
            tsql_value own = {tsql_print(self, "c%zu", i), arm->columns.items[i].type};
            arm->columns.items[i] = tsql_convert(self, own, columns[i].type);
        }
        tsql_push(self, &parts,
                  tsql_print(self, "%s SELECT %s FROM (%s)", arm->name ? arm->name : "",
                             column_list(self, &arm->columns), arm->sql));
    }
    tsql_push(self, &parts, tsql_take(self, "ORDER") ? tsql_order(self, &whole.columns) : "");
    whole.sql = tsql_join(self, &parts, " ");
    return whole;
}

tsql_table tsql_query(tsql_translator *self, const tsql_token **into)
{
    tsql_descend(self);
    tsql_tables arms = {0};
    tsql_push(self, &arms, read_select(self, into, true));
    for (bool only_intersections = true; tsql_is(self->at, "UNION EXCEPT INTERSECT");) {
        const tsql_token *sign = self->at++;
        /* It binds tighter in T-SQL, and not in SQLite. */
        if (tsql_is(sign, "INTERSECT") && !only_intersections)
            tsql_unsupported(self, sign, "INTERSECT after UNION or EXCEPT, without brackets,");
        only_intersections = tsql_is(sign, "INTERSECT");
        const char *name =
            tsql_take(self, "ALL") ? tsql_print(self, "%s ALL", sign->text) : sign->text;
        tsql_table arm = read_select(self, NULL, false);
        if (arm.columns.count != arms.items[0].columns.count)
            tsql_refuse(self, sign, "the two sides of %s differ in their number of columns", name);
        arm.name = name;
        tsql_push(self, &arms, arm);
    }
    tsql_table query = arms.count > 1 ? combine(self, &arms) : arms.items[0];
    if (tsql_is(self->at, "FOR OFFSET"))
        tsql_unsupported(self, self->at,
                         tsql_print(self, "%s %s", self->at->text, self->at[1].text));
    tsql_ascend(self);
    return query;
}

tsql_table tsql_subquery(tsql_translator *self)
{
    tsql_expect(self, "(");
    tsql_table query = tsql_query(self, NULL);
    tsql_expect(self, ")");
    return query;
}
