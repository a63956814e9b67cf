/* The query is known to be valid, so this parser checks nothing, and passes over what it has no use
 * for. A name can be used before the clause that gives it, so it goes through the query until it
 * learns no more, and then once again to amend it. */
#include "collector/sql/amend/amend.h"

#include <stdlib.h>

#include "collector/sql/amend/glossary.h"
#include "collector/sql/amend/rules.h"
#include "proto/value/value_text.h"

enum { TRIALS_MAX = 32 }; /* about one for each subquery that renames a column of another's */

typedef enum { NONE, OR, AND, NOT, EQUAL, ORDER, BITS, SUM, PRODUCT, JOIN, COLLATE, UNARY } level;

typedef struct {
    tl_draft draft;
    tl_glossary glossary;
    size_t at;
    tl_arena terms;
} parser;

static tl_term read_expression(parser *self, level least);
static tl_term read_parentheses(parser *self, bool of_tables);

static bool is_at(const parser *self, const char *words)
{
    return tl_draft_is(&self->draft, self->at, words);
}

static bool take(parser *self, const char *words)
{
    bool found = is_at(self, words);
    self->at += found;
    return found;
}

static tl_sql_token token_at(const parser *self, size_t index)
{
    return tl_draft_at(&self->draft, index)->typed;
}

/* What began at `first` and has just been read. */
static tl_term term_since(const parser *self, size_t first, unsigned holds)
{
    return (tl_term){first, self->at - 1, holds};
}

/* Makes the terms of a list those of `owner`, and frees the list. */
static void keep_items(parser *self, tl_buffer *list, tl_term *owner)
{
    owner->items = (tl_term *)tl_arena_copy(&self->terms, tl_buffer_span(list).data, list->size);
    owner->count = owner->items ? list->size / sizeof(tl_term) : 0;
    self->draft.failed |= !owner->items || list->failed;
    tl_buffer_free(list);
}

/* ---- Operands ---- */

static tl_term read_case(parser *self, size_t first)
{
    tl_term subject = is_at(self, "WHEN") ? (tl_term){0} : read_expression(self, OR), tests;
    tl_buffer list = {0};
    unsigned holds = 0;
    while (take(self, "WHEN")) {
        tl_term test = read_expression(self, OR);
        tl_buffer_add(&list, &test, sizeof test);
        take(self, "THEN");
        holds |= read_expression(self, OR).holds;
    }
    holds |= take(self, "ELSE") ? read_expression(self, OR).holds : 0;
    take(self, "END");
    keep_items(self, &list, &tests);
    tl_amend_equality(&self->draft, &subject, tests.items, tests.count);
    tl_term whole = term_since(self, first, holds);
    tl_amend_result(&self->draft, &whole);
    return whole;
}

static tl_term read_cast(parser *self, size_t first)
{
    size_t closing = tl_draft_at(&self->draft, self->at++)->closing;
    tl_term value = read_expression(self, OR), cast = {first, closing};
    self->at = closing + 1;
    tl_amend_cast(&self->draft, &cast, &value);
    return cast;
}

static tl_term read_call(parser *self, size_t first)
{
    tl_term arguments = read_parentheses(self, false);
    if (is_at(self, "FILTER") && tl_draft_is(&self->draft, self->at + 1, "(")) {
        self->at++;
        read_parentheses(self, false);
    }
    if (is_at(self, "OVER") && !tl_draft_is(&self->draft, self->at + 1, "FROM , )")) {
        self->at++;
        if (is_at(self, "("))
            read_parentheses(self, false);
        else
            self->at++;
    }
    tl_term call = term_since(self, first, 0);
    tl_amend_call(&self->draft, &call, arguments.items, arguments.count);
    return call;
}

static tl_term read_bracketed(parser *self)
{
    tl_term whole = read_parentheses(self, false);
    if (whole.count > 1)
        return whole;
    if (whole.form == TL_TERM_QUERY) {
        tl_amend_result(&self->draft, &whole);
        return whole;
    }
    tl_term inner = whole.count ? whole.items[0] : (tl_term){0};
    inner.first = whole.first;
    inner.last = whole.last;
    inner.form = inner.form == TL_TERM_NUMBER ? TL_TERM_OTHER : inner.form;
    return inner;
}

static tl_term read_signed(parser *self, size_t first)
{
    tl_term operand = read_expression(self, UNARY);
    tl_term whole = term_since(self, first, TL_HOLDS_NUMBERS);
    if (operand.form == TL_TERM_NUMBER && operand.first == operand.last &&
        !tl_draft_is(&self->draft, first, "~"))
        whole.form = TL_TERM_NUMBER;
    else if (tl_draft_is(&self->draft, first, "+"))
        whole.holds = operand.holds;
    else
        tl_amend_operand(&self->draft, &operand);
    return whole;
}

static tl_term read_name(parser *self, size_t first)
{
    while (take(self, "."))
        self->at++;
    if (token_at(self, self->at - 1).kind == TL_SQL_SYMBOL) /* `*` */
        return term_since(self, first, TL_HOLDS_TEXT);
    return tl_glossary_find(&self->glossary, first, self->at - 1);
}

static tl_term read_operand(parser *self)
{
    size_t first = self->at;
    if (is_at(self, "("))
        return read_bracketed(self);
    if (take(self, "+ - ~"))
        return read_signed(self, first);
    if (take(self, "CASE"))
        return read_case(self, first);
    if (take(self, "NULL"))
        return term_since(self, first, 0);
    if (take(self, "NOT")) {
        read_expression(self, NOT);
        return term_since(self, first, TL_HOLDS_NUMBERS);
    }
    tl_sql_token token = token_at(self, self->at++);
    if (token.kind == TL_SQL_NUMBER)
        return (tl_term){first, first, TL_HOLDS_NUMBERS, TL_TERM_NUMBER};
    if (token.kind == TL_SQL_STRING && !is_at(self, ".")) {
        bool is_number = tl_text_is_number(tl_span_of(tl_draft_name(&self->draft, first)));
        return (tl_term){first, first, TL_HOLDS_UNKNOWN, is_number ? TL_TERM_OTHER : TL_TERM_WORD};
    }
    if (!is_at(self, "("))
        return read_name(self, first);
    return tl_draft_is(&self->draft, first, "CAST") ? read_cast(self, first)
                                                    : read_call(self, first);
}

/* ---- Operators ---- */

static level next_level(const parser *self)
{
    static const char *const operators[UNARY] = {
        [OR] = "OR",
        [AND] = "AND",
        [EQUAL] = "= == <> != IS IN BETWEEN LIKE GLOB MATCH REGEXP ISNULL NOTNULL NOT",
        [ORDER] = "< <= > >=",
        [BITS] = "& | << >>",
        [SUM] = "+ -",
        [PRODUCT] = "* / %",
        [JOIN] = "|| -> ->>",
        [COLLATE] = "COLLATE",
    };
    if (is_at(self, ", )"))
        return NONE;
    for (level each = OR; each < UNARY; each++)
        if (operators[each] && is_at(self, operators[each]))
            return each;
    return NONE;
}

static void read_between(parser *self, tl_term subject, bool is_negated)
{
    tl_term sides[3] = {subject, read_expression(self, NOT)};
    if (!take(self, "AND")) /* it is a window's frame */
        return;
    sides[2] = read_expression(self, ORDER);
    tl_term whole = term_since(self, subject.first, 0);
    if (tl_amend_order(&self->draft, sides, 3) && !is_negated) {
        tl_amend_bounds(&self->draft, &whole, &sides[1], &subject);
        tl_amend_bounds(&self->draft, &whole, &subject, &sides[2]);
    }
}

static void read_in(parser *self, const tl_term *subject)
{
    tl_term list = is_at(self, "(") ? read_parentheses(self, false) : read_operand(self);
    if (list.form == TL_TERM_ROW)
        tl_amend_equality(&self->draft, subject, list.items, list.count);
    else
        tl_amend_equality(&self->draft, subject, &list, 1);
}

static void read_equality(parser *self, const tl_term *left)
{
    bool is_negated = take(self, "NOT");
    if (take(self, "BETWEEN")) {
        read_between(self, *left, is_negated);
    } else if (take(self, "IN")) {
        read_in(self, left);
    } else if (take(self, "LIKE GLOB MATCH REGEXP")) {
        read_expression(self, ORDER);
        if (take(self, "ESCAPE"))
            read_expression(self, ORDER);
    } else if (!take(self, "NULL ISNULL NOTNULL")) {
        if (tl_draft_is(&self->draft, self->at++, "IS")) {
            take(self, "NOT");
            self->at += take(self, "DISTINCT"); /* FROM */
        }
        tl_term right = read_expression(self, ORDER);
        tl_amend_equality(&self->draft, left, &right, 1);
    }
}

static tl_term read_operation(parser *self, tl_term left, level kind)
{
    if (kind == EQUAL) {
        read_equality(self, &left);
        return term_since(self, left.first, TL_HOLDS_NUMBERS);
    }
    size_t sign = self->at++;
    if (kind == COLLATE)
        return (tl_term){left.first, self->at++, left.holds, TL_TERM_COLLATED};
    tl_term sides[] = {left, read_expression(self, kind + 1)};
    tl_term whole = term_since(self, left.first, TL_HOLDS_NUMBERS);
    if (kind == JOIN) {
        whole.holds = tl_amend_derived(left.holds | sides[1].holds);
    } else if (kind > ORDER) {
        tl_amend_operand(&self->draft, &sides[0]);
        tl_amend_operand(&self->draft, &sides[1]);
    } else if (kind == ORDER && tl_amend_order(&self->draft, sides, 2)) {
        bool falls = tl_draft_is(&self->draft, sign, "> >=");
        tl_amend_bounds(&self->draft, &whole, &sides[falls], &sides[!falls]);
    }
    return whole;
}

static tl_term read_expression(parser *self, level least)
{
    tl_term term = read_operand(self);
    for (level next; (next = next_level(self)) >= least;)
        term = read_operation(self, term, next);
    return term;
}

/* ---- Clauses ---- */

#define CLAUSES "FROM WHERE GROUP HAVING ORDER LIMIT UNION EXCEPT INTERSECT"

/* Whether a name follows for what has just been read, after any AS. */
static bool is_at_alias(parser *self)
{
    unsigned kind = token_at(self, self->at).kind;
    return take(self, "AS") ||
           ((kind == TL_SQL_NAME || kind == TL_SQL_STRING) &&
            !is_at(self, CLAUSES " WINDOW ON USING JOIN NATURAL INNER LEFT RIGHT FULL CROSS "
                                 "INDEXED NOT"));
}

static void read_source(parser *self)
{
    while (tl_draft_is(&self->draft, self->at + 1, "."))
        self->at += 2;
    size_t table = self->at;
    bool is_named = !is_at(self, "(");
    self->at += is_named;
    if (is_at(self, "("))
        read_parentheses(self, !is_named);
    tl_glossary_add_source(&self->glossary, table, is_at_alias(self) ? self->at++ : table);
}

static void read_common_tables(parser *self)
{
    take(self, "RECURSIVE");
    do {
        size_t list = ++self->at, end = list;
        if (is_at(self, "("))
            end = self->at = tl_draft_at(&self->draft, list)->closing;
        while (!is_at(self, "(") && self->at < self->draft.count)
            self->at++;
        tl_term query = read_parentheses(self, false);
        bool is_known = query.count == (end - list) / 2;
        for (size_t i = 0; list + 2 * i + 1 < end; i++)
            tl_glossary_add_alias(&self->glossary, list + 2 * i + 1,
                                  is_known ? query.items[i].holds : TL_HOLDS_TEXT);
    } while (take(self, ","));
}

/* After SELECT. */
static tl_term read_columns(parser *self)
{
    tl_buffer list = {0};
    tl_term row;
    take(self, "DISTINCT ALL");
    do {
        tl_term column = is_at(self, "*") ? read_operand(self) : read_expression(self, OR);
        column.is_selected = true;
        if (is_at_alias(self))
            column.name = self->at++;
        tl_buffer_add(&list, &column, sizeof column);
    } while (take(self, ","));
    keep_items(self, &list, &row);
    return row;
}

typedef struct {
    tl_term whole;
    tl_buffer parts; /* of a query: a row for each SELECT of a UNION, and each of VALUES */
    tl_buffer list;  /* of the expressions before any clause */
    bool in_clause, of_tables;
    bool wants_term; /* so that a word such as `offset` is a column's name */
} clauses;

/* The columns of a UNION have the names of its first part's, and hold what any part's do. */
static void add_part(parser *self, clauses *state, tl_term part)
{
    tl_term *query = &state->whole;
    tl_buffer_add(&state->parts, &part, sizeof part);
    if (query->form != TL_TERM_QUERY) {
        tl_buffer columns = {0};
        tl_buffer_add(&columns, part.items, part.count * sizeof *part.items);
        *query = (tl_term){.form = TL_TERM_QUERY};
        keep_items(self, &columns, query);
    }
    for (size_t i = 0; i < query->count && i < part.count; i++) {
        tl_term *column = &query->items[i];
        if (!column->name && tl_term_is_name(column) && (part.items[i].holds & ~column->holds))
            column->name = column->last;
        column->holds |= part.items[i].holds;
    }
}

static void amend_parts(parser *self, const clauses *state)
{
    const tl_term *parts = (const tl_term *)state->parts.data, *query = &state->whole;
    self->draft.failed |= state->parts.failed;
    size_t count = state->parts.size / sizeof *parts;
    for (size_t n = 0; count > 1 && n < count; n++)
        for (size_t i = 0; i < query->count && parts[n].count == query->count; i++)
            tl_amend_part(&self->draft, &parts[n].items[i], &query->items[i]);
}

static void read_values(parser *self, clauses *state)
{
    do
        add_part(self, state, read_parentheses(self, false));
    while (take(self, ","));
}

/* A key of ORDER BY may be the position of one of the query's columns. */
static void amend_key(parser *self, const tl_term *key, const tl_term *query)
{
    size_t position =
        key->form == TL_TERM_NUMBER ? strtoul(token_at(self, key->last).text.data, NULL, 10) : 0;
    for (size_t i = 0; position <= query->count && i < position; i++)
        if (tl_draft_is(&self->draft, query->items[i].last, "*"))
            return;
    tl_amend_descent(&self->draft, key,
                     position && position <= query->count ? &query->items[position - 1] : key);
}

static void read_next_part(parser *self, clauses *state)
{
    bool wants_term = state->wants_term && !is_at(self, CLAUSES " DISTINCT ALL");
    state->wants_term = false;
    if (take(self, "SELECT")) {
        add_part(self, state, read_columns(self));
    } else if (take(self, "VALUES")) {
        read_values(self, state);
    } else if (take(self, "FROM JOIN") || (state->of_tables && take(self, ","))) {
        state->of_tables = true;
        read_source(self);
    } else if (wants_term) {
        tl_term term = read_expression(self, OR);
        if (is_at(self, "DESC"))
            amend_key(self, &term, &state->whole);
        tl_buffer_add(&state->list, &term, state->in_clause ? 0 : sizeof term);
    } else if (is_at(self, "(")) {
        read_parentheses(self, false);
    } else {
        if (is_at(self, CLAUSES " WINDOW")) {
            state->in_clause = true;
            state->of_tables = false;
        }
        state->wants_term = is_at(self, ", DISTINCT ALL ON WHERE BY HAVING LIMIT OFFSET");
        self->at++;
    }
}

/* Reads up to `end`: a query, a list of expressions, a window, or with `of_tables` a join. */
static tl_term read_clauses(parser *self, size_t end, bool of_tables)
{
    clauses state = {{.form = TL_TERM_ROW}, .of_tables = of_tables, .wants_term = !of_tables};
    if (of_tables && !is_at(self, "SELECT VALUES WITH"))
        read_source(self);
    if (take(self, "WITH"))
        read_common_tables(self);
    while (self->at < end)
        read_next_part(self, &state);
    amend_parts(self, &state);
    tl_buffer_free(&state.parts);
    tl_term whole = state.whole;
    if (whole.form == TL_TERM_ROW)
        keep_items(self, &state.list, &whole);
    tl_buffer_free(&state.list);
    for (size_t i = 0; whole.form == TL_TERM_QUERY && i < whole.count; i++)
        if (whole.items[i].name)
            tl_glossary_add_alias(&self->glossary, whole.items[i].name, whole.items[i].holds);
    whole.holds = whole.count == 1 ? whole.items[0].holds : 0;
    return whole;
}

static tl_term read_parentheses(parser *self, bool of_tables)
{
    size_t first = self->at++, last = tl_draft_at(&self->draft, first)->closing;
    last = last > first ? last : first;
    tl_term whole = read_clauses(self, last, of_tables);
    whole.first = first;
    whole.last = last;
    self->at = last + 1;
    return whole;
}

static void read_query(parser *self, bool is_trial)
{
    self->at = 0;
    self->glossary.has_grown = false;
    self->draft.is_trial = is_trial;
    tl_arena_clear(&self->terms);
    while (take(self, "; EXPLAIN QUERY PLAN"))
        ;
    read_clauses(self, self->draft.count, false);
}

int tl_sql_amend(const tl_sql_tables *tables, const char *query, tl_buffer *out, tl_error *error)
{
    parser self = {.glossary = {tables, &self.draft, .has_grown = true}};
    tl_draft *draft = &self.draft;
    tl_draft_open(draft, query);
    for (int trial = 0; trial < TRIALS_MAX && self.glossary.has_grown && !draft->failed; trial++)
        read_query(&self, true);
    if (!draft->failed)
        read_query(&self, false);
    if (!draft->failed)
        tl_draft_write(draft, out);
    int result = draft->failed || out->failed ? tl_fail_memory(error)
                 : draft->refusal             ? tl_fail(error, -EINVAL, "%s", draft->refusal)
                                              : 0;
    tl_glossary_free(&self.glossary);
    tl_draft_close(draft);
    tl_arena_free(&self.terms);
    return result;
}
