#include "proto/value/reading.h"

#include "proto/value/digits.h"
#include "proto/value/number_text.h"
#include "proto/value/time_text.h"
#include "proto/value/value_text.h"

enum {
    DOUBLE_DIGITS = 15,   /* that a double always holds */
    PRINTED_DIGITS = 17,  /* that it may take to write one */
    FAR_SECOND_PLACES = 7 /* with more, 64 bits do not reach the year 9999 */
};

static tl_reading text_because(tl_doubt doubt)
{
    return (tl_reading){.doubt = doubt};
}

/* ---- Numbers ---- */

/* Returns the decimal mark, or 0 if both fit. Only 1.234 and 12,426 can be read in two ways. */
static char choose_mark(const tl_evidence *evidence, char separator, tl_doubt *doubt)
{
    const tl_number_evidence *point = &evidence->marks[0], *comma = &evidence->marks[1];
    if (point->fits < evidence->numbers || comma->fits < evidence->numbers)
        return comma->fits - evidence->addresses > point->fits ? ',' : '.';
    bool has_point = point->traits & TL_NUMBER_MARKED, has_comma = comma->traits & TL_NUMBER_MARKED;
    if (!has_comma)
        return has_point && separator == ';' ? 0 : '.';
    if (has_point)
        return 0;
    if (!separator)
        *doubt = TL_DOUBT_GROUPING;
    return separator == ';' ? ',' : separator == ',' || !separator ? '.' : 0;
}

static bool has_mixed_places(const tl_number_evidence *numbers)
{
    return numbers->places & (numbers->places - 1);
}

static bool has_exponents(const tl_number_evidence *numbers)
{
    return numbers->traits & (TL_NUMBER_EXPONENT | TL_NUMBER_BARE_EXPONENT);
}

static tl_type number_type(const tl_number_evidence *numbers)
{
    if (has_exponents(numbers) || numbers->whole_digits + numbers->most_places > TL_DECIMAL_DIGITS)
        return TL_DOUBLE;
    if (!numbers->most_places)
        return numbers->traits & TL_NUMBER_HUGE ? TL_DECIMAL : TL_INT;
    /* Such as 0.1 and 0.30000000000000004, which a program printed from doubles. */
    bool printed = has_mixed_places(numbers) && numbers->most_places > 9 &&
                   numbers->digits > DOUBLE_DIGITS && numbers->digits <= PRINTED_DIGITS &&
                   numbers->whole_digits <= DOUBLE_DIGITS;
    return printed ? TL_DOUBLE : TL_DECIMAL;
}

/* A plus beside a minus is a sign, and 1E3 beside 1.5 is a real. */
static bool are_codes(const tl_number_evidence *numbers, tl_type type)
{
    unsigned traits = numbers->traits;
    if ((traits & TL_NUMBER_LEADING_ZERO) ||
        ((traits & TL_NUMBER_PLUS) && !(traits & TL_NUMBER_NEGATIVE)) ||
        ((traits & TL_NUMBER_BARE_EXPONENT) && !(traits & (TL_NUMBER_MARKED | TL_NUMBER_EXPONENT))))
        return true;
    if (type == TL_DOUBLE)
        return (traits & TL_NUMBER_LONG) ||
               (!has_exponents(numbers) && numbers->digits > PRINTED_DIGITS);
    return type == TL_DECIMAL && !numbers->most_places;
}

/* As numbers, 3.10 equals 3.1. Such a pair is possible if a zero ends a fraction that is longer
 * than another. */
static bool may_be_versions(const tl_reading *self, const tl_number_evidence *numbers)
{
    return self->type == TL_DECIMAL && !self->decimal_comma && !self->grouped && !*self->unit &&
           !(numbers->traits & TL_NUMBER_NEGATIVE) &&
           __builtin_ctz(numbers->places) < numbers->padded_places;
}

static tl_reading read_as_numbers(const tl_evidence *evidence, char separator, tl_as as)
{
    tl_doubt doubt = TL_DOUBT_NONE;
    char mark = as == TL_AS_DECIMAL_POINT   ? '.'
                : as == TL_AS_DECIMAL_COMMA ? ','
                                            : choose_mark(evidence, separator, &doubt);
    const tl_number_evidence *numbers = &evidence->marks[mark == ','];
    tl_type type = number_type(numbers);
    if (!as && (evidence->quoted || are_codes(numbers, type)))
        return text_because(TL_DOUBT_CODES);
    if (!as && evidence->mixed_units)
        return text_because(TL_DOUBT_UNITS);
    if (!mark)
        return text_because(TL_DOUBT_MARK);
    if (as == TL_AS_REAL)
        type = TL_DOUBLE;
    else if (as == TL_AS_INTEGER && !has_exponents(numbers) &&
             !(numbers->traits & (TL_NUMBER_FRACTION | TL_NUMBER_HUGE)))
        type = TL_INT;
    tl_reading self = {
        .type = type,
        .scale = type == TL_DECIMAL ? numbers->most_places : 0,
        .decimal_comma = mark == ',',
        .grouped = numbers->traits & TL_NUMBER_GROUPED,
        .mixed_places = has_mixed_places(numbers),
        .digits = numbers->digits,
        .doubt = doubt,
        .strays = evidence->values - numbers->fits,
    };
    memcpy(self.unit, evidence->unit, sizeof self.unit);
    if (!as && may_be_versions(&self, numbers))
        self.doubt = TL_DOUBT_VERSIONS;
    return self;
}

/* ---- Dates and booleans ---- */

static tl_reading read_as_moments(const tl_evidence *evidence, tl_as as)
{
    uint64_t day_first = evidence->day_first_only, month_first = evidence->month_first_only;
    tl_reading self = {.type = TL_DATE, .year_last = evidence->year_last};
    if (as == TL_AS_DAY_FIRST || as == TL_AS_MONTH_FIRST) {
        self.month_first = as == TL_AS_MONTH_FIRST;
    } else {
        /* A few slips may speak against an order, but a column that mixes both has none. */
        self.month_first = month_first > day_first;
        bool settled =
            self.month_first ? month_first > 10 * day_first : day_first > 10 * month_first;
        if (!settled && (day_first || month_first || evidence->either_order))
            return text_because(TL_DOUBT_DATE_ORDER);
    }
    self.strays =
        evidence->values - evidence->moments + (self.month_first ? day_first : month_first);
    if (as == TL_AS_DATE || (!evidence->has_clock && as != TL_AS_TIMESTAMP))
        return self;
    self.type = evidence->has_zone ? TL_TIMESTAMPTZ : TL_TIMESTAMP;
    self.scale = evidence->second_places;
    self.strays += self.scale > FAR_SECOND_PLACES ? evidence->far_moments : 0;
    return self;
}

static tl_reading read_as_booleans(const tl_evidence *evidence)
{
    return (tl_reading){.type = TL_BOOL, .strays = evidence->values - evidence->booleans};
}

/* Whether a column is of a kind of which it has `fits` values. The marks for a missing value do
 * not count against it, and neither do one or two words that repeat. */
static bool prevails(const tl_evidence *evidence, uint64_t fits)
{
    uint64_t misfits = evidence->values - evidence->missing - fits, distinct = 0;
    if (!fits || fits > misfits)
        return fits;
    while (distinct < TL_COUNT(evidence->word_hashes) && evidence->word_hashes[distinct])
        distinct++;
    return misfits == evidence->words && distinct <= 2 && (misfits > distinct || fits == misfits);
}

tl_reading tl_reading_of(const tl_evidence *evidence, char separator)
{
    if (prevails(evidence, evidence->numbers - evidence->addresses))
        return read_as_numbers(evidence, separator, TL_AS_FOUND);
    if (prevails(evidence, evidence->moments))
        return read_as_moments(evidence, TL_AS_FOUND);
    /* An f may also stand beside m, or alone where the m's were filtered out. */
    if (evidence->booleans == evidence->values - evidence->missing &&
        evidence->booleans > evidence->lone_fs && !evidence->quoted)
        return read_as_booleans(evidence);
    return (tl_reading){0};
}

tl_reading tl_reading_as(const tl_evidence *evidence, char separator, tl_as as)
{
    switch (as) {
    case TL_AS_FOUND:
        return tl_reading_of(evidence, separator);
    case TL_AS_TEXT:
        return (tl_reading){0};
    case TL_AS_DATE:
    case TL_AS_TIMESTAMP:
    case TL_AS_DAY_FIRST:
    case TL_AS_MONTH_FIRST:
        return read_as_moments(evidence, as);
    case TL_AS_BOOLEAN:
        return read_as_booleans(evidence);
    default:
        return read_as_numbers(evidence, separator, as);
    }
}

/* ---- Values ---- */

static bool read_number(const tl_reading *self, tl_span text, tl_value *value)
{
    tl_written_number number;
    return tl_written_number_read(text, self->decimal_comma ? ',' : '.', &number) &&
           tl_value_parse(self->type, self->scale, (tl_span){number.plain, number.size}, value) ==
               0;
}

bool tl_reading_read(const tl_reading *self, tl_span text, tl_value *value)
{
    *value = (tl_value){.text = text};
    if (self->type == TL_TEXT)
        return true;
    text = tl_trim_blanks(text);
    tl_written_moment written;
    bool fits;
    if (self->type == TL_BOOL)
        fits = tl_truth_read(text, &value->boolean);
    else if (tl_type_is_number(self->type))
        fits = read_number(self, text, value);
    else if (tl_type_is_temporal(self->type) && self->type != TL_TIME)
        fits = tl_written_moment_read(text, self->month_first, &written) &&
               tl_moment_store(&written.moment, self->type, self->scale, value);
    else
        fits = tl_value_parse(self->type, self->scale, text, value) == 0;
    if (!fits)
        *value = (tl_value){.null = true};
    return fits || !text.size;
}

/* ---- Names ---- */

static const char *const names[] = {
    [TL_AS_TEXT] = "text",
    [TL_AS_NUMBER] = "number",
    [TL_AS_INTEGER] = "integer",
    [TL_AS_DECIMAL] = "decimal",
    [TL_AS_REAL] = "real",
    [TL_AS_DECIMAL_POINT] = "decimal-point",
    [TL_AS_DECIMAL_COMMA] = "decimal-comma",
    [TL_AS_DATE] = "date",
    [TL_AS_TIMESTAMP] = "timestamp",
    [TL_AS_DAY_FIRST] = "day-first",
    [TL_AS_MONTH_FIRST] = "month-first",
    [TL_AS_BOOLEAN] = "boolean",
};

int tl_as_parse(const char *name, tl_as *as, tl_error *error)
{
    for (size_t i = TL_AS_TEXT; i < TL_COUNT(names); i++) {
        if (tl_span_is_word(tl_span_trimmed(tl_span_of(name)), names[i])) {
            *as = (tl_as)i;
            return 0;
        }
    }
    tl_error_set(error, "'%s' is no reading; use one of %s", name, names[TL_AS_TEXT]);
    for (size_t i = TL_AS_TEXT + 1; i < TL_COUNT(names); i++)
        tl_error_append(error, ", %s", names[i]);
    return -EINVAL;
}

const char *tl_reading_name(const tl_reading *self)
{
    if (self->decimal_comma)
        return names[TL_AS_DECIMAL_COMMA];
    if (self->year_last)
        return names[self->month_first ? TL_AS_MONTH_FIRST : TL_AS_DAY_FIRST];
    if (tl_type_is_number(self->type))
        return names[self->type == TL_DECIMAL      ? TL_AS_DECIMAL
                     : tl_type_is_real(self->type) ? TL_AS_REAL
                                                   : TL_AS_INTEGER];
    if (self->type == TL_TIMESTAMP || self->type == TL_TIMESTAMPTZ)
        return names[TL_AS_TIMESTAMP];
    return names[self->type == TL_DATE   ? TL_AS_DATE
                 : self->type == TL_BOOL ? TL_AS_BOOLEAN
                                         : TL_AS_TEXT];
}

void tl_reading_explain(const tl_reading *self, const char *column, tl_error *out)
{
    static const struct {
        const char *why;
        tl_as choices[2];
    } doubts[] = {
        [TL_DOUBT_CODES] =
            {"is read as text, because it has codes, such as numbers with a 0 or a + "
             "in front; to read them as numbers",
             {TL_AS_NUMBER}},
        [TL_DOUBT_UNITS] = {"is read as text, because its numbers have different currency or "
                            "percent signs; to ignore the signs",
                            {TL_AS_NUMBER}},
        [TL_DOUBT_MARK] = {"is read as text, because its numbers fit both a decimal point and a "
                           "decimal comma; to choose",
                           {TL_AS_DECIMAL_POINT, TL_AS_DECIMAL_COMMA}},
        [TL_DOUBT_DATE_ORDER] = {"is read as text, because its dates fit both day/month/year and "
                                 "month/day/year; to choose",
                                 {TL_AS_DAY_FIRST, TL_AS_MONTH_FIRST}},
        [TL_DOUBT_GROUPING] = {"is read with commas between thousands; if they are decimal commas",
                               {TL_AS_DECIMAL_COMMA}},
        [TL_DOUBT_VERSIONS] = {"is read as numbers, so that 3.10 would equal 3.1; if it holds "
                               "versions",
                               {TL_AS_TEXT}},
    };
    if (!self->doubt) {
        tl_error_set(out, "%s is read as %s", column, tl_reading_name(self));
        return;
    }
    const tl_as *choices = doubts[self->doubt].choices;
    const char *quote = strpbrk(column, " \t()[]$&*;<>|#") ? "'" : "";
    tl_error_set(out, "%s %s, use", column, doubts[self->doubt].why);
    for (size_t i = 0; i < 2 && choices[i]; i++)
        tl_error_append(out, "%s --as %s%s=%s%s", i ? " or" : "", quote, column, names[choices[i]],
                        quote);
}
