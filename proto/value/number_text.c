#include "proto/value/number_text.h"

#include "proto/value/real_text.h"

#define SPAN(text)                                                                                 \
    {                                                                                              \
        text, sizeof(text) - 1                                                                     \
    }

static const tl_span units[] = {SPAN("$"), SPAN("%"),   SPAN("€"), SPAN("£"), SPAN("¥"), SPAN("₹"),
                                SPAN("₩"), SPAN("₽"), SPAN("₺"), SPAN("₪"), SPAN("R$")};
static const tl_span minus_signs[] = {SPAN("-"), SPAN("\u2212")};

/* The first three are spaces, which may also stand between a number and its unit. */
static const tl_span group_marks[] = {SPAN(" "), SPAN("\u00a0"), SPAN("\u202f"), SPAN("'"),
                                      SPAN("\u2019")};
enum { SPACES = 3 };

/* Takes one of the choices from the front of the text, and returns it or NULL. */
static const tl_span *take_any(tl_span *text, const tl_span *choices, size_t count)
{
    for (const tl_span *choice = choices; text->size && choice < choices + count; choice++) {
        if (*text->data == *choice->data &&
            tl_span_equal(tl_span_first(*text, choice->size), *choice)) {
            *text = tl_span_after(*text, choice->size);
            return choice;
        }
    }
    return NULL;
}

static bool take_byte(tl_span *text, char wanted)
{
    if (!text->size || *text->data != wanted)
        return false;
    *text = tl_span_after(*text, 1);
    return true;
}

static bool at_digit(tl_span text)
{
    return text.size && tl_is_digit(*text.data);
}

static int copy_digits(tl_span *text, tl_written_number *number)
{
    size_t count = 0, size = number->size;
    for (; count < text->size && tl_is_digit(text->data[count]); count++)
        number->plain[size + count] = text->data[count];
    number->size = size + count;
    *text = tl_span_after(*text, count);
    return (int)count;
}

static void take_sign(tl_span *text, tl_written_number *number)
{
    if (number->traits & (TL_NUMBER_NEGATIVE | TL_NUMBER_PLUS))
        return;
    if (take_any(text, minus_signs, TL_COUNT(minus_signs)))
        number->traits |= TL_NUMBER_NEGATIVE;
    else if (take_byte(text, '+'))
        number->traits |= TL_NUMBER_PLUS;
}

/* Accountants put a negative amount in brackets. */
static void take_front(tl_span *text, tl_written_number *number)
{
    if (text->data[text->size - 1] == ')' && take_byte(text, '(')) {
        text->size--;
        number->traits |= TL_NUMBER_NEGATIVE;
    }
    take_sign(text, number);
    const tl_span *unit = take_any(text, units, TL_COUNT(units));
    if (!unit)
        return;
    number->unit = *unit;
    while (take_any(text, group_marks, SPACES))
        continue;
    take_sign(text, number);
}

static bool take_back(tl_span text, tl_written_number *number)
{
    if (!text.size || number->unit.size)
        return !text.size;
    take_any(&text, group_marks, SPACES);
    const tl_span *unit = take_any(&text, units, TL_COUNT(units));
    if (unit)
        number->unit = *unit;
    return unit && !text.size;
}

/* Groups have three digits and one kind of mark. In India, commas set off pairs before the last. */
static bool take_groups(tl_span *text, char mark, tl_written_number *number)
{
    const tl_span other = {mark == '.' ? "," : ".", 1}, *used = NULL;
    int last = 3;
    for (;;) {
        tl_span rest = *text;
        const tl_span *found = take_any(&rest, &other, 1);
        found = found ? found : take_any(&rest, group_marks, TL_COUNT(group_marks));
        if (!found || !at_digit(rest))
            return last == 3;
        if (used ? found != used : number->whole_digits > 3 || number->plain[1] == '0')
            return false;
        used = found;
        *text = rest;
        last = copy_digits(text, number);
        if (last != 3 && (last != 2 || *used->data != ','))
            return false;
        number->whole_digits += last;
        number->traits |= TL_NUMBER_GROUPED;
    }
}

static bool take_exponent(tl_span *text, tl_written_number *number)
{
    if (!take_byte(text, 'e') && !take_byte(text, 'E'))
        return true;
    number->plain[number->size++] = 'e';
    bool negative = take_byte(text, '-'), is_signed = negative || take_byte(text, '+');
    if (negative)
        number->plain[number->size++] = '-';
    number->traits |= is_signed || (number->traits & TL_NUMBER_MARKED) ? TL_NUMBER_EXPONENT
                                                                       : TL_NUMBER_BARE_EXPONENT;
    int count = copy_digits(text, number);
    double real;
    return count &&
           (count < 3 || tl_real_parse((tl_span){number->plain, number->size}, false, &real) == 0);
}

/* Looks at the digits that have been copied, which follow one byte for the sign. */
static void measure(tl_written_number *number)
{
    const char *first = number->plain + 1, *point = first + number->whole_digits;
    const char *end = number->plain + number->size;
    if (number->whole_digits > 1 && *first == '0')
        number->traits |= TL_NUMBER_LEADING_ZERO;
    number->padded = number->places && end[-1] == '0';
    while (end > point && (end[-1] == '0' || end[-1] == '.'))
        end--;
    while (first < end && (*first == '0' || *first == '.'))
        first++;
    number->digits = (int)(end - first) - (first < point && point < end);
    if (end > point)
        number->traits |= TL_NUMBER_FRACTION;
    if (point - first > 15 && !number->places)
        number->traits |= TL_NUMBER_LONG;
    const char *limit = *number->plain == '-' ? "9223372036854775808" : "9223372036854775807";
    if (point - first > 19 || (point - first == 19 && memcmp(first, limit, 19) > 0))
        number->traits |= TL_NUMBER_HUGE;
}

bool tl_written_number_read(tl_span text, char mark, tl_written_number *number)
{
    if (text.size - 1 >= TL_NUMBER_TEXT_MAX)
        return false;
    number->traits = 0;
    number->unit = (tl_span){0};
    if (!at_digit(text))
        take_front(&text, number);
    number->plain[0] = number->traits & TL_NUMBER_NEGATIVE ? '-' : '+';
    number->size = 1;
    number->places = 0;
    number->whole_digits = copy_digits(&text, number);
    if (number->whole_digits && text.size && *text.data != mark &&
        !take_groups(&text, mark, number))
        return false;
    if (take_byte(&text, mark)) {
        number->traits |= TL_NUMBER_MARKED;
        number->plain[number->size++] = '.';
        number->places = copy_digits(&text, number);
    }
    if (!number->whole_digits && !number->places)
        return false;
    measure(number);
    return take_exponent(&text, number) && take_back(text, number);
}
