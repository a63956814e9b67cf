#include "collector/sql/amend/rules.h"

#include "collector/sql/order.h"
#include "collector/sql/sums.h"

enum { DIGITS_OF_A_DOUBLE = 15 };

#define BY_VALUE " COLLATE " TL_SQL_VALUE_ORDER " "
#define IN_ORDER " COLLATE " TL_SQL_NUMBER_ORDER " "

static void wrap(tl_draft *draft, const tl_term *term, const char *before, const char *after)
{
    tl_draft_wrap(draft, term->first, term->last, before, after);
}

/* As a string, a long literal keeps every digit. */
static void quote_if_long(tl_draft *draft, const tl_term *term)
{
    tl_span digits = tl_draft_at(draft, term->last)->typed.text;
    if (term->form != TL_TERM_NUMBER || digits.size <= DIGITS_OF_A_DOUBLE ||
        (digits.data[1] | 0x20) == 'x' || draft->is_trial)
        return;
    tl_draft_at(draft, term->first)->is_dropped = term->first < term->last;
    tl_draft_wrap(draft, term->last, term->last,
                  tl_draft_is(draft, term->first, "-") ? " '-" : " '", "'");
}

void tl_amend_operand(tl_draft *draft, const tl_term *operand)
{
    if (tl_term_is_tapped_text(operand) || (operand->holds & TL_HOLDS_REALS))
        wrap(draft, operand, " number(", ")");
}

/* ---- Comparisons ---- */

static bool is_text_and_number(const tl_term *one, const tl_term *other)
{
    return (tl_term_is_tapped_text(one) && tl_term_is_number(other)) ||
           (tl_term_is_number(one) && tl_term_is_tapped_text(other));
}

/* One place of a row. A query's `*` has fewer items than places, and may hold anything. */
static tl_term item_of(const tl_term *row, size_t index)
{
    tl_term item = index < row->count ? row->items[index] : (tl_term){.holds = TL_HOLDS_TEXT};
    item.form = row->form == TL_TERM_ROW ? item.form : TL_TERM_QUERY;
    return item;
}

static bool is_numeric_order(const tl_term *sides, size_t count)
{
    bool numeric = false;
    for (const tl_term *side = sides; side < sides + count; side++) {
        if (side->form == TL_TERM_WORD || side->form == TL_TERM_COLLATED)
            return false;
        numeric |= tl_term_is_numerals(side) || is_text_and_number(sides, side);
    }
    return numeric;
}

static void order_rows(tl_draft *draft, const tl_term *rows, size_t count, size_t width)
{
    tl_term sides[3];
    for (size_t place = 0; place < width; place++) {
        bool of_query = false;
        for (size_t i = 0; i < count; i++) {
            sides[i] = item_of(&rows[i], place);
            of_query |= rows[i].form != TL_TERM_ROW;
        }
        if (!of_query)
            tl_amend_order(draft, sides, count);
        else if (!draft->is_trial && is_numeric_order(sides, count))
            draft->refusal = "a row of several values cannot be put in order with a subquery's, "
                             "where text holds numbers; compare one column at a time";
    }
}

bool tl_amend_order(tl_draft *draft, const tl_term *sides, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (sides[i].count > 1) {
            order_rows(draft, sides, count, sides[i].count);
            return false;
        }
    if (!is_numeric_order(sides, count))
        return false;
    for (size_t i = 0; i < count; i++) {
        quote_if_long(draft, &sides[i]);
        wrap(draft, &sides[i], " numeral(", i == 0 ? ")" BY_VALUE : ")");
    }
    return true;
}

static void add_bound(tl_draft *draft, const tl_term *whole, const char *function,
                      const tl_term *column, const tl_term *bound)
{
    bool is_short = tl_term_is_name(bound) || bound->form == TL_TERM_NUMBER;
    if (!tl_term_is_name(column) || !tl_term_is_numerals(column) || !is_short || draft->is_trial)
        return;
    tl_span name = tl_draft_typed(draft, column->first, column->last);
    tl_span value = tl_draft_typed(draft, bound->first, bound->last);
    const char *after = tl_arena_printf(&draft->arena, " AND %s(%.*s, %.*s))", function,
                                        (int)name.size, name.data, (int)value.size, value.data);
    draft->failed |= !after;
    wrap(draft, whole, " (", after ?: "");
}

void tl_amend_bounds(tl_draft *draft, const tl_term *whole, const tl_term *lesser,
                     const tl_term *greater)
{
    add_bound(draft, whole, TL_SQL_MAY_BE_AT_MOST, lesser, greater);
    add_bound(draft, whole, TL_SQL_MAY_BE_AT_LEAST, greater, lesser);
}

/* SQLite gives the others the subject's affinity and collation. `place` is SIZE_MAX unless the
 * others are rows. */
static void equate(tl_draft *draft, const tl_term *subject, const tl_term *others, size_t count,
                   size_t place)
{
    bool by_value = false, is_column = subject->form == TL_TERM_COLUMN;
    for (size_t i = 0; i < count; i++) {
        tl_term other = place == SIZE_MAX ? others[i] : item_of(&others[i], place);
        if (other.form == TL_TERM_COLLATED)
            return;
        by_value |= is_text_and_number(subject, &other);
    }
    if (!by_value || subject->form == TL_TERM_COLLATED || (is_column && tl_term_is_number(subject)))
        return;
    for (size_t i = 0; i < count; i++) {
        tl_term other = place == SIZE_MAX ? others[i] : item_of(&others[i], place);
        quote_if_long(draft, &other);
    }
    quote_if_long(draft, subject);
    wrap(draft, subject, is_column ? "" : " CAST(", is_column ? BY_VALUE : " AS TEXT)" BY_VALUE);
}

void tl_amend_equality(tl_draft *draft, const tl_term *subject, const tl_term *others, size_t count)
{
    if (subject->count < 2)
        equate(draft, subject, others, count, SIZE_MAX);
    for (size_t place = 0; subject->form == TL_TERM_ROW && place < subject->count; place++)
        equate(draft, &subject->items[place], others, count, place);
}

void tl_amend_descent(tl_draft *draft, const tl_term *key, const tl_term *sorted)
{
    if (tl_term_is_numerals(sorted) && sorted->form != TL_TERM_COLLATED)
        wrap(draft, key, "", " COLLATE " TL_SQL_NUMBER_ORDER_OTHERS_FIRST " ");
}

/* ---- Functions ---- */

void tl_amend_result(tl_draft *draft, const tl_term *result)
{
    /* SQLite's own numbers would sort before every numeral. */
    bool is_mixed = (result->holds & TL_HOLDS_NUMERALS) && result->holds != TL_HOLDS_NUMERALS;
    if (tl_term_is_numerals(result))
        wrap(draft, result, is_mixed ? " digits(" : "", is_mixed ? ")" IN_ORDER : IN_ORDER);
    else if ((result->holds & TL_HOLDS_INSTANTS) && !tl_term_is_tapped_text(result))
        wrap(draft, result, "", " COLLATE " TL_SQL_INSTANT_ORDER " ");
}

void tl_amend_part(tl_draft *draft, const tl_term *part, const tl_term *column)
{
    if (!(part->holds & (TL_HOLDS_NUMBERS | TL_HOLDS_REALS)) || !tl_term_is_numerals(column) ||
        !(column->holds & TL_HOLDS_NUMERALS) || draft->is_trial)
        return;
    tl_span name = tl_draft_at(draft, part->last)->typed.text;
    const char *after =
        tl_term_is_name(part) && !part->name && part->is_selected
            ? tl_arena_printf(&draft->arena, ")" IN_ORDER "AS %.*s ", (int)name.size, name.data)
            : ")" IN_ORDER;
    draft->failed |= !after;
    wrap(draft, part, " digits(", after ?: "");
}

unsigned tl_amend_derived(unsigned holds)
{
    return tl_term_is_tapped_text(&(tl_term){.holds = holds}) ? TL_HOLDS_TEXT : TL_HOLDS_UNKNOWN;
}

/* Whether the function's result may be that argument, or for a numeral much the same. */
static bool passes_on(const tl_draft *draft, size_t function, const tl_term *argument, size_t index)
{
    if (tl_draft_is(draft, function, "trim ltrim rtrim replace"))
        return index == 0 && tl_term_is_numerals(argument);
    return tl_draft_is(draft, function, "min max coalesce ifnull") ||
           (index == 0 &&
            tl_draft_is(draft, function, "nullif first_value last_value nth_value")) ||
           (index != 0 && tl_draft_is(draft, function, "iif")) ||
           (index != 1 && tl_draft_is(draft, function, "lag lead"));
}

/* These compare their arguments by the first one's collation, but give them no affinity. */
static void amend_choice(tl_draft *draft, const tl_term *call, const tl_term *arguments,
                         size_t count)
{
    if (count == 2 && tl_draft_is(draft, call->first, "nullif") &&
        tl_term_is_number(&arguments[1]) && tl_term_is_tapped_text(arguments)) {
        wrap(draft, &arguments[0], " digits(", ")" BY_VALUE);
        quote_if_long(draft, &arguments[1]);
        wrap(draft, &arguments[1], " digits(", ")");
    }
    if (!tl_draft_is(draft, call->first, "min max") || !tl_term_is_numerals(call) ||
        !(call->holds & TL_HOLDS_NUMERALS))
        return;
    for (size_t i = 0; i < count; i++) {
        quote_if_long(draft, &arguments[i]);
        wrap(draft, &arguments[i], " numeral(", ")" IN_ORDER);
    }
}

void tl_amend_call(tl_draft *draft, tl_term *call, const tl_term *arguments, size_t count)
{
    bool calculates = tl_draft_is(draft, call->first, "sum total avg abs round");
    bool passes = false;
    unsigned all = 0;
    for (size_t i = 0; i < count; i++) {
        if (calculates)
            tl_amend_operand(draft, &arguments[i]);
        if (passes_on(draft, call->first, &arguments[i], i)) {
            passes = true;
            call->holds |= arguments[i].holds;
        }
        all |= arguments[i].holds;
    }
    if (count == 1 && tl_draft_is(draft, call->first, "sum total avg") &&
        tl_term_is_numerals(arguments))
        tl_draft_wrap(draft, call->first, call->first, " " TL_SQL_EXACT_PREFIX, "");
    if (passes) {
        amend_choice(draft, call, arguments, count);
        tl_amend_result(draft, call);
    } else if (calculates ||
               tl_draft_is(draft, call->first,
                           "number count length instr julianday unixepoch row_number rank "
                           "dense_rank ceil ceiling floor trunc sign sqrt pow power exp ln log")) {
        call->holds = TL_HOLDS_NUMBERS;
    } else {
        call->holds = tl_amend_derived(all);
    }
}

/* Whether the type after AS has this in its name, which is how SQLite finds its affinity. */
static bool has_type(tl_draft *draft, const tl_term *cast, const tl_term *value, const char *part)
{
    for (size_t i = value->last + 2; i < cast->last; i++)
        if (strcasestr(tl_draft_name(draft, i), part))
            return true;
    return false;
}

void tl_amend_cast(tl_draft *draft, tl_term *cast, const tl_term *value)
{
    if (has_type(draft, cast, value, "CHAR") || has_type(draft, cast, value, "CLOB") ||
        has_type(draft, cast, value, "TEXT")) {
        cast->holds = value->holds & ~(TL_HOLDS_NUMBERS | TL_HOLDS_REALS) ?: TL_HOLDS_UNKNOWN;
    } else if (has_type(draft, cast, value, "BLOB")) {
        cast->holds = TL_HOLDS_UNKNOWN;
    } else {
        cast->holds = TL_HOLDS_NUMBERS;
        /* Of other text, a cast is the way to take the 12 from `12 kg`. */
        if (tl_term_is_numerals(value) || value->holds == TL_HOLDS_REALS)
            tl_amend_operand(draft, value);
    }
}
