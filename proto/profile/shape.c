#include "proto/profile/shape.h"

#include <sys/param.h>

#include "proto/base/characters.h"

/* The kinds of character that a text has. */
enum { SMALL = 1, CAPITAL = 2, DIGIT = 4, WIDE = 8, BROKEN = 16, NO_NUMBER = 32, BACKSLASH = 64 };

typedef struct {
    char symbol;
    uint8_t kinds;
} character;

/* Punctuation, which has no symbol here, stands for itself. */
static const character ascii[128] = {
    [0 ... 8] = {'!', BROKEN | NO_NUMBER},
    ['\t' ... '\n'] = {' '},
    ['\v' ... '\f'] = {'!', BROKEN | NO_NUMBER},
    ['\r'] = {' '},
    [14 ... 31] = {'!', BROKEN | NO_NUMBER},
    ['!' ... '#'] = {0, NO_NUMBER},
    ['&'] = {0, NO_NUMBER},
    ['/'] = {0, NO_NUMBER},
    ['0' ... '9'] = {'9', DIGIT},
    [':' ... '@'] = {0, NO_NUMBER},
    ['A' ... 'Z'] = {'A', CAPITAL | NO_NUMBER},
    ['['] = {0, NO_NUMBER},
    ['\\'] = {0, BACKSLASH | NO_NUMBER},
    [']' ... '`'] = {0, NO_NUMBER},
    ['a' ... 'z'] = {'a', SMALL | NO_NUMBER},
    ['{' ... '~'] = {0, NO_NUMBER},
    [127] = {'!', BROKEN | NO_NUMBER},
};

/* Whether two characters are what Latin-1 or Windows-1252 makes of one in UTF-8, as `Ã©` is. */
static bool is_mojibake(int32_t first, int32_t second)
{
    enum { EURO = 0x20ac, TRADE_MARK = 0x2122, Y_DIAERESIS = 0x178 };
    if (first == 0xe2)
        return second == EURO;
    if (first == 0xf0) /* an emoji */
        return second == Y_DIAERESIS;
    if (first == 0xc3 && second > 0xff)
        return second <= TRADE_MARK;
    bool leads = (first >= 0xc2 && first <= 0xc5) || first == 0xd0 || first == 0xd1;
    return leads && second >= 0x80 && second <= 0xbf;
}

/* Whether a character's bytes are spelt out, as in the `\xc3\xa9` of printed Python bytes. */
static bool has_escaped_bytes(tl_span text)
{
    for (const char *at = text.data; at + 8 <= text.data + text.size; at++)
        if (memcmp(at, "\\x", 2) == 0 && at[2] >= 'c' && at[2] <= 'f' &&
            memcmp(at + 4, "\\x", 2) == 0 && at[6] >= '8' && at[6] <= 'b')
            return true;
    return false;
}

static character classify_wide(int32_t previous, int32_t code)
{
    if (code < 0xa0 || code == 0xfffd || is_mojibake(previous, code))
        return (character){'!', WIDE | BROKEN | NO_NUMBER};
    switch (utf8proc_category(code)) {
    case UTF8PROC_CATEGORY_LU:
    case UTF8PROC_CATEGORY_LT:
        return (character){'A', WIDE | CAPITAL | NO_NUMBER};
    case UTF8PROC_CATEGORY_LL:
        return (character){'a', WIDE | SMALL | NO_NUMBER};
    case UTF8PROC_CATEGORY_LM:
    case UTF8PROC_CATEGORY_LO:
    case UTF8PROC_CATEGORY_MN:
    case UTF8PROC_CATEGORY_MC:
        return (character){'a', WIDE | NO_NUMBER};
    case UTF8PROC_CATEGORY_ZS:
        return (character){' ', WIDE};
    default:
        return (character){'*', WIDE};
    }
}

bool tl_is_placeholder(tl_span text)
{
    static const char words[][16] = {"-",
                                     "--",
                                     "---",
                                     "?",
                                     "??",
                                     "???",
                                     ".",
                                     "na",
                                     "n/a",
                                     "n.a.",
                                     "#n/a",
                                     "<na>",
                                     "nan",
                                     "nat",
                                     "nil",
                                     "null",
                                     "none",
                                     "\\n",
                                     "tbd",
                                     "tba",
                                     "(null)",
                                     "<null>",
                                     "(none)",
                                     "(blank)",
                                     "xxx",
                                     "unk",
                                     "n/d",
                                     "#ref!",
                                     "missing",
                                     "unknown",
                                     "undefined",
                                     "#value!",
                                     "#div/0!",
                                     "not available",
                                     "not applicable",
                                     "not specified"};
    char small[sizeof *words] = {0};
    text = tl_span_trimmed(text);
    if (text.size >= sizeof small || (text.size && *text.data >= '0' && *text.data <= '9'))
        return false;
    for (size_t i = 0; i < text.size; i++)
        small[i] = (char)(text.data[i] | (text.data[i] >= 'A' && text.data[i] <= 'Z') << 5);
    for (size_t i = 0; i < TL_COUNT(words); i++)
        if (memcmp(small, words[i], sizeof small) == 0)
            return true;
    return false;
}

/* A shape as it is gathered. A run of one symbol is written once. */
typedef struct {
    char symbols[TL_SHAPE_SIZE + 2];
    uint32_t runs[TL_SHAPE_SIZE + 2]; /* the character at which each begins */
    uint32_t count, characters;
    unsigned kinds;
    char last;
} outline;

static outline outline_of(tl_span text)
{
    outline found = {0};
    for (int32_t code = 0; text.size; found.characters++) {
        int32_t previous = code;
        bool wide = (uint8_t)*text.data >= 0x80;
        tl_character_take(&text, &code);
        character each = wide ? classify_wide(previous, code) : ascii[code];
        char symbol = (char)(each.symbol ?: code);
        found.kinds |= each.kinds;
        found.symbols[found.count] = symbol;
        found.runs[found.count] = found.characters;
        found.count += (symbol != found.last) & (found.count <= TL_SHAPE_SIZE);
        found.last = symbol;
    }
    found.runs[found.count] = found.characters;
    return found;
}

/* In what may be a date, the place of the year is shown, so that two orders have two shapes. */
static void write_symbols(const outline *found, char symbols[TL_SHAPE_SIZE])
{
    char spelt[4 * sizeof found->symbols];
    size_t numbers = 0, size = 0;
    for (size_t i = 0; i < found->count; i++)
        numbers += found->symbols[i] == '9';
    for (size_t i = 0; i < found->count; i++) {
        bool year =
            numbers >= 3 && found->symbols[i] == '9' && found->runs[i + 1] - found->runs[i] == 4;
        memset(spelt + size, found->symbols[i], 4);
        size += year ? 4 : 1;
    }
    memcpy(symbols, spelt, MIN(size, (size_t)TL_SHAPE_SIZE));
    if (size > TL_SHAPE_SIZE)
        symbols[TL_SHAPE_SIZE - 1] = '~';
}

tl_shape tl_shape_of(tl_span text)
{
    outline found = outline_of(text);
    unsigned letters = found.kinds & (SMALL | CAPITAL);
    const bool traits[TL_TRAITS] = {
        [TL_TRAIT(LOWER_CASE)] = letters == SMALL,
        [TL_TRAIT(UPPER_CASE)] = letters == CAPITAL,
        [TL_TRAIT(PADDED)] = found.symbols[0] == ' ' || found.last == ' ',
        [TL_TRAIT(NON_ASCII)] = found.kinds & WIDE,
        [TL_TRAIT(DAMAGED)] =
            found.kinds & BROKEN || (found.kinds & BACKSLASH && has_escaped_bytes(text)),
        [TL_TRAIT(PLACEHOLDER)] = tl_is_placeholder(text),
        [TL_TRAIT(NUMERAL)] = (found.kinds & (DIGIT | NO_NUMBER)) == DIGIT,
    };
    tl_shape shape = {.characters = found.characters};
    write_symbols(&found, shape.symbols);
    for (int i = 0; i < TL_TRAITS; i++)
        shape.traits |= (uint32_t)traits[i] << i;
    return shape;
}
