#include "proto/profile/label.h"

#include "proto/profile/shape.h"

/* Parts of the names of columns that are about a person, and of those that sort rows into kinds. */
static const char *const personal[] = {
    "name",    "nom",       "navn",    "user",   "login",  "person",   "customer", "client",
    "patient", "member",    "owner",   "author", "employ", "contact",  "payee",    "payer",
    "holder",  "recipient", "sender",  "buyer",  "first",  "last",     "given",    "family",
    "addr",    "adres",     "street",  "zip",    "postal", "postcode", "phone",    "mobile",
    "mail",    "card",      "account", "iban",   "birth",  "dob",      "ssn",      "pass",
    "cvv",     "secret",    "token",   NULL};
static const char *const categorical[] = {
    "country",  "region",  "state",      "status", "type",     "kind",     "categor",
    "class",    "segment", "channel",    "method", "currency", "level",    "tier",
    "priority", "reason",  "department", "genre",  "brand",    "language", NULL};

static bool mentions(const char *column, const char *const *words)
{
    for (; *words; words++)
        if (strcasestr(column, *words))
            return true;
    return false;
}

/* Such as -9999, 0000-00-00 and 1900-01-01, which stand in for a missing number or date. */
static bool is_filler(tl_span value)
{
    static const char *const days[] = {"0001-01-01", "1753-01-01", "1899-12-30",
                                       "1900-01-01", "1970-01-01", "9999-12-31"};
    const char *digit = "9";
    for (size_t i = 0; i < sizeof days / sizeof *days; i++)
        if (tl_span_equal(tl_span_first(value, strlen(days[i])), tl_span_of(days[i]))) {
            value = tl_span_after(value, strlen(days[i]));
            digit = "0";
            break;
        }
    size_t at = 0;
    while (at < value.size && (value.data[at] == *digit || strchr("0-.: TZ", value.data[at])))
        at++;
    return at == value.size;
}

bool tl_may_be_label(tl_span value, uint64_t rows, const char *column)
{
    enum { MOST_DIGITS = 4, NAME_ROWS = 5 * TL_GROUP_ROWS };
    if (value.size == 0 || value.size > TL_LABEL_SIZE)
        return false;
    if (tl_is_placeholder(value) && !memchr(value.data, 0, value.size))
        return true;
    tl_shape shape = tl_shape_of(value);
    if (rows < TL_GROUP_ROWS || shape.traits & 1U << TL_TRAIT(DAMAGED))
        return false;
    if (is_filler(value))
        return true;

    size_t digits = 0, words = 0;
    bool spaced = false;
    for (tl_span rest = tl_span_trimmed(value); rest.size; rest = tl_span_after(rest, 1)) {
        digits += tl_is_digit(*rest.data);
        spaced |= *rest.data == ' ';
    }
    for (size_t i = 0; i < TL_SHAPE_SIZE; i++)
        words += shape.symbols[i] == 'A' ||
                 (shape.symbols[i] == 'a' && (i == 0 || shape.symbols[i - 1] != 'A'));
    if (digits > MOST_DIGITS || (digits && spaced) || memchr(value.data, '@', value.size))
        return false;

    /* Nothing tells `New Zealand` or `Jordan` from a name but the column that it is in. */
    bool sorts = mentions(column, categorical), is_personal = mentions(column, personal);
    if (sorts)
        return words <= 1 || !is_personal;
    return words <= 1 && !is_personal &&
           (rows >= NAME_ROWS || !memmem(shape.symbols, TL_SHAPE_SIZE, "Aa", 2));
}
