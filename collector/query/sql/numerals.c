#include "collector/query/sql/numerals.h"

#include "collector/query/sql/columns.h"
#include "collector/query/sql/order.h"
#include "collector/query/sql/token.h"

enum { DIGITS_OF_A_DOUBLE = 15 };

typedef struct {
    const tl_sql_tables *tables;
    const tl_sql_token *tokens;
    long count;
    tl_buffer aliases; /* each with a NUL after it */
    tl_buffer name;
    const char *copied; /* how far the query is in `out` */
    tl_buffer *out;
} rewriting;

/* `words` has a space after each. */
static bool is(const rewriting *self, long index, const char *words)
{
    if (index < 0 || index >= self->count)
        return false;
    tl_span text = self->tokens[index].text;
    for (size_t size; (size = strcspn(words, " ")); words += size + 1)
        if (size == text.size && sqlite3_strnicmp(words, text.data, (int)size) == 0)
            return true;
    return false;
}

#define COMPARISONS "= == < <= > >= <> != IS "
#define OPERATORS   "+ - * / % | & ~ << >> -> ->> "

/* The functions whose result is one of their arguments. */
#define CHOOSERS "min max coalesce ifnull nullif iif lag lead first_value last_value nth_value "

static const char *name_at(rewriting *self, long index)
{
    if (index < 0 || index >= self->count || self->tokens[index].kind != TL_SQL_NAME)
        return NULL;
    self->name.size = 0;
    tl_sql_unquote(self->tokens[index].text, &self->name);
    return tl_buffer_text(&self->name);
}

static bool is_alias(const rewriting *self, const char *name)
{
    for (size_t at = 0; at < self->aliases.size; at += strlen(self->aliases.data + at) + 1)
        if (sqlite3_stricmp(self->aliases.data + at, name) == 0)
            return true;
    return false;
}

/* The kind of the tapped columns that a token names; plain text if there are none, or they differ.
 */
static tl_sql_kind kind_at(rewriting *self, long index)
{
    const char *name = name_at(self, index);
    const tl_tapped_column *found = NULL;
    for (tl_tapped *table = NULL; name && (table = tl_sql_tables_next(self->tables, table));)
        for (size_t i = 0; i < table->width; i++) {
            const tl_tapped_column *column = &table->columns[i];
            if (sqlite3_stricmp(column->sql_name, name) != 0)
                continue;
            if (found && found->kind != column->kind &&
                (found->kind > TL_AS_NUMERAL || column->kind > TL_AS_NUMERAL))
                return TL_AS_TEXT;
            found = found && found->kind > column->kind ? found : column;
        }
    return found ? found->kind : TL_AS_TEXT;
}

static bool is_numerals(tl_sql_kind kind)
{
    return kind == TL_AS_NUMERAL || kind == TL_AS_UNSIGNED;
}

/* Where the name that ends at `index` begins, with its table's. */
static long start_of_name(const rewriting *self, long index)
{
    while (is(self, index - 1, ". "))
        index -= 2;
    return index;
}

/* Whether an operand is a column of numerals and nothing more. */
static bool is_bare_column(rewriting *self, long index)
{
    return is_numerals(kind_at(self, index)) && !is_alias(self, name_at(self, index)) &&
           !is(self, start_of_name(self, index) - 1, OPERATORS) &&
           !is(self, index + 1, OPERATORS "( ");
}

/* Where the name that begins at `index` ends. */
static long end_of_name(const rewriting *self, long index)
{
    while (is(self, index + 1, ". "))
        index += 2;
    return index;
}

/* The last token of what the literal from `first` to `last` is compared with, or -1. */
static long find_other_operand(const rewriting *self, long first, long last)
{
    long before = first - 1;
    if (is(self, before, "AND ") && is(self, before - 2, "BETWEEN "))
        before -= 2;
    else if (is(self, before, "AND ") && is(self, before - 3, "BETWEEN ") &&
             is(self, before - 2, "+ - "))
        before -= 3;
    if (is(self, before, COMPARISONS "BETWEEN "))
        return is(self, last + 1, OPERATORS) ? -1 : before - 1 - is(self, before - 1, "NOT ");
    if (!is(self, last + 1, COMPARISONS) || is(self, before, OPERATORS))
        return -1;
    return end_of_name(self, last + 2);
}

static void insert(rewriting *self, const char *place, const char *words)
{
    tl_buffer_add(self->out, self->copied, (size_t)(place - self->copied));
    tl_buffer_add_text(self->out, words);
    self->copied = place;
}

static void rewrite_literal(rewriting *self, long index)
{
    tl_span digits = self->tokens[index].text;
    bool is_signed = is(self, index - 1, "+ - ") && is(self, index - 2, COMPARISONS "BETWEEN AND ");
    long first = index - is_signed, other = find_other_operand(self, first, index);
    if (other < 0)
        return;
    const char *start = self->tokens[first].text.data, *end = digits.data + digits.size;
    if (!is_bare_column(self, other)) {
        insert(self, start, " CAST(");
        insert(self, end, " AS NUMERIC)");
    } else if (digits.size > DIGITS_OF_A_DOUBLE && (digits.data[1] | 0x20) != 'x') {
        insert(self, start, is_signed && *start == '-' ? " '-" : " '");
        self->copied = digits.data;
        insert(self, end, "'");
    }
}

static bool is_of_kind(const rewriting *self, long index, unsigned kind)
{
    return index >= 0 && index < self->count && self->tokens[index].kind == kind;
}

/* The order for a column in a comparison, or NULL for its own. `other` is the nearest token of
 * what it meets. The side that must be the greater ranks a stray `n/a` lowest, so that it fails. */
static const char *order_against(rewriting *self, long comparison, long other, const char *greater)
{
    if (is_of_kind(self, other, TL_SQL_STRING) || is_bare_column(self, other))
        return NULL;
    if (is(self, comparison, greater))
        return TL_SQL_VALUE_ORDER_OTHERS_FIRST;
    bool by_value = is(self, comparison, "< <= > >= BETWEEN ") || is(self, other, "+ - ") ||
                    is_of_kind(self, other, TL_SQL_NUMBER);
    return by_value ? TL_SQL_VALUE_ORDER : NULL;
}

static void rewrite_operand(rewriting *self, long index)
{
    if (kind_at(self, index) != TL_AS_NUMERAL || !is_bare_column(self, index) ||
        is(self, index + 1, ". COLLATE "))
        return;
    long before = start_of_name(self, index) - 1, after = index + 1 + is(self, index + 1, "NOT ");
    const char *order = NULL;
    if (is(self, after, COMPARISONS "BETWEEN IN ") ||
        (is(self, before, "CASE ") && is(self, after, "WHEN "))) {
        long other = after + 1 + (is(self, after, "IN ") || is(self, after + 1, "NOT "));
        order = order_against(self, after, end_of_name(self, other), "> >= ");
    } else if (is(self, before, COMPARISONS)) {
        order = order_against(self, before, before - 1, "< <= ");
    }
    if (order) {
        tl_span name = self->tokens[index].text;
        insert(self, name.data + name.size, " COLLATE ");
        tl_buffer_printf(self->out, "%s ", order);
    }
}

/* An explicit collation is passed on by the function round it. */
static void rewrite_argument(rewriting *self, long index)
{
    long start = start_of_name(self, index);
    if (!is(self, index + 1, ", ) ") || !is(self, start - 1, "( ") ||
        !is(self, start - 2, CHOOSERS))
        return;
    tl_sql_kind kind = kind_at(self, index);
    if (!is_numerals(kind) && kind != TL_AS_INSTANT)
        return;
    /* With the column's type back, a number that it meets is turned to text and collated. */
    bool typed = kind == TL_AS_NUMERAL && is(self, start - 2, "min max ") &&
                 is(self, index + 1, ") ") && !is(self, index + 2, "OVER FILTER ");
    if (typed)
        insert(self, self->tokens[start - 2].text.data, " CAST(");
    tl_span name = self->tokens[index].text;
    insert(self, name.data + name.size, " COLLATE ");
    tl_buffer_add_text(self->out, is_numerals(kind) && is(self, start - 2, "max ")
                                      ? TL_SQL_VALUE_ORDER_OTHERS_FIRST
                                      : tl_sql_kind_collation(kind));
    if (typed)
        insert(self, self->tokens[index + 1].text.data + 1, " AS TEXT)");
}

void tl_sql_keep_numeric(const tl_sql_tables *tables, const char *query, tl_buffer *out)
{
    tl_buffer tokens = {0};
    for (tl_sql_token token = tl_sql_next_token(query); token.kind != TL_SQL_END;
         token = tl_sql_token_after(token))
        tl_buffer_add(&tokens, &token, sizeof token);
    rewriting self = {tables, (const tl_sql_token *)tokens.data,
                      (long)(tokens.size / sizeof(tl_sql_token)), .copied = query, .out = out};
    for (long i = 0; i < self.count; i++)
        if (is(&self, i - 1, "AS ) END ") && is_numerals(kind_at(&self, i)) &&
            !is_alias(&self, self.name.data))
            tl_buffer_add(&self.aliases, self.name.data, self.name.size + 1);
    for (long i = 0; i < self.count; i++) {
        if (self.tokens[i].kind == TL_SQL_NUMBER)
            rewrite_literal(&self, i);
        rewrite_operand(&self, i);
        rewrite_argument(&self, i);
    }
    tl_buffer_add_text(out, self.copied);
    out->failed |= tokens.failed || self.aliases.failed || self.name.failed;
    tl_buffer_free(&tokens);
    tl_buffer_free(&self.aliases);
    tl_buffer_free(&self.name);
}
