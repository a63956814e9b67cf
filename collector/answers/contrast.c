#include "collector/answers/contrast.h"

#include <stdlib.h>
#include <sys/param.h>
#include <utf8proc.h>

#include "proto/base/escape.h"
#include "proto/value/value_text.h"

enum {
    QUOTED_BYTES = 60,
    CONTRASTED_BYTES = 32, /* so that two texts fit on a line */
    LEAD_BYTES = 16,       /* the most that is shown before the difference, in a text that is cut */
    NORMALISED_BYTES = 4096,
    END = -1,
    INVALID = -2,
};

/* ---- Characters ---- */

typedef struct {
    int32_t code; /* or END, or INVALID for a byte that is not UTF-8 */
    size_t size;
} character;

static character first_character(tl_span text)
{
    if (text.size == 0)
        return (character){END, 0};
    int32_t code;
    ssize_t size = utf8proc_iterate((const uint8_t *)text.data, (ssize_t)text.size, &code);
    return size > 0 ? (character){code, (size_t)size} : (character){INVALID, 1};
}

static bool is_visible_ascii(int32_t code)
{
    return code > ' ' && code <= '~';
}

static bool is_ascii_letter(int32_t code)
{
    return (code | 0x20) >= 'a' && (code | 0x20) <= 'z';
}

static bool is_letter(int32_t code)
{
    utf8proc_category_t category = utf8proc_category(code);
    return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO;
}

/* Control characters are left out, since whatever draws the text escapes those. */
static bool is_invisible(int32_t code)
{
    if (code < 0xa0)
        return false;
    const utf8proc_property_t *property = utf8proc_get_property(code);
    return property->ignorable || property->category == UTF8PROC_CATEGORY_CF ||
           (property->category >= UTF8PROC_CATEGORY_ZS &&
            property->category <= UTF8PROC_CATEGORY_ZP);
}

static bool is_accent(int32_t code)
{
    return code >= 0x300 && code <= 0x36f;
}

/* Names the alphabets that have letters which look like Latin ones. */
static const char *lookalike_letter(int32_t code)
{
    if (code < 0x370 || code > 0x52f || !is_letter(code))
        return NULL;
    return code < 0x400 ? "Greek letter" : "Cyrillic letter";
}

static const char *name_of(int32_t code)
{
    static const struct {
        int32_t code;
        const char *name;
    } names[] = {
        {'\t', "tab"},
        {'\n', "line feed"},
        {'\r', "carriage return"},
        {0xa0, "no-break space"},
        {0xad, "soft hyphen"},
        {0x200b, "zero-width space"},
        {0x202f, "narrow no-break space"},
        {0x2212, "minus sign"},
        {0xfeff, "byte order mark"},
        {0xfffd, "replacement character"},
    };
    for (size_t i = 0; i < TL_COUNT(names); i++)
        if (names[i].code == code)
            return names[i].name;
    if (is_invisible(code) || utf8proc_category(code) == UTF8PROC_CATEGORY_CC)
        return "invisible character";
    return is_accent(code) ? "combining accent" : lookalike_letter(code);
}

static void describe_first(tl_span text, tl_buffer *out)
{
    character first = first_character(text);
    if (first.code == END || first.code == ' ')
        tl_buffer_add_text(out, first.code == END ? "the end" : "a space");
    else if (first.code == INVALID)
        tl_buffer_printf(out, "the byte %02X, which is not UTF-8", (uint8_t)text.data[0]);
    else if (is_visible_ascii(first.code))
        tl_buffer_printf(out, "'%c'", first.code);
    else if (name_of(first.code))
        tl_buffer_printf(out, "U+%04X %s", first.code, name_of(first.code));
    else
        tl_buffer_printf(out, "U+%04X '%.*s'", first.code, (int)first.size, text.data);
}

/* ---- One value ---- */

static void add_revealed(tl_span text, tl_buffer *out)
{
    for (int32_t previous = END; text.size > 0;) {
        character here = first_character(text);
        tl_span rest = tl_span_after(text, here.size);
        bool among_latin = is_ascii_letter(previous) || is_ascii_letter(first_character(rest).code);
        if (is_invisible(here.code) || is_accent(here.code) ||
            (among_latin && lookalike_letter(here.code)))
            tl_buffer_printf(out, here.code > 0xffff ? "\\U%08X" : "\\u%04X", here.code);
        else
            tl_buffer_add(out, text.data, here.size);
        previous = here.code;
        text = rest;
    }
}

static bool needs_quotes(tl_span text, bool bare)
{
    if (text.size == 0 || memchr(text.data, ' ', text.size))
        return true;
    return bare ? text.size == 4 && memcmp(text.data, "NULL", 4) == 0 : !tl_text_is_number(text);
}

/* Shows at most `most` bytes, from the byte `first` on. */
static void quote_part(const tl_value *value, size_t first, size_t most, bool bare, tl_buffer *out)
{
    if (value->null) {
        tl_buffer_add_text(out, "NULL");
        return;
    }
    tl_span shown = tl_utf8_first(tl_span_after(value->text, first), most);
    const char *quote = needs_quotes(value->text, bare) ? "'" : "";
    tl_buffer_printf(out, "%s%s", quote, first ? "…" : "");
    add_revealed(shown, out);
    tl_buffer_printf(out, "%s%s", first + shown.size < value->text.size ? "…" : "", quote);
}

void tl_cell_quote(const tl_value *text, tl_buffer *out)
{
    quote_part(text, 0, QUOTED_BYTES, false, out);
}

/* ---- Two values ---- */

/* The size of the whole characters that both texts begin with. */
static size_t shared_start(tl_span one, tl_span other)
{
    size_t size = 0;
    while (size < MIN(one.size, other.size) && one.data[size] == other.data[size])
        size++;
    return MIN(tl_utf8_first(one, size).size, tl_utf8_first(other, size).size);
}

/* Where to begin showing a text, so as to lead up to the byte `at`: at a word, if one is near. */
static size_t lead_up_to(tl_span text, size_t at)
{
    if (at <= LEAD_BYTES)
        return 0;
    for (size_t i = at - LEAD_BYTES; i < at; i++)
        if (text.data[i] == '/' || text.data[i] == ' ')
            return i;
    return tl_utf8_first(text, at - LEAD_BYTES).size;
}

void tl_contrast_quote(const tl_value *before, const tl_value *after, bool bare, tl_buffer *out)
{
    size_t first = 0;
    if (!before->null && !after->null &&
        MAX(before->text.size, after->text.size) > CONTRASTED_BYTES)
        first = lead_up_to(before->text, shared_start(before->text, after->text));
    quote_part(before, first, CONTRASTED_BYTES, bare, out);
    tl_buffer_add_text(out, " → ");
    quote_part(after, first, QUOTED_BYTES, bare, out);
}

static bool are_both_among(const char *set, int32_t one, int32_t other)
{
    return one > 0 && other > 0 && strchr(set, one) && strchr(set, other);
}

/* Whether nobody would take one character for the other. */
static bool look_different(int32_t one, int32_t other)
{
    if ((one == END || is_visible_ascii(one)) && (other == END || is_visible_ascii(other)))
        return !are_both_among("O0", one, other) && !are_both_among("Il1", one, other);
    if (one < 0x80 || other < 0x80 || !is_letter(one) || !is_letter(other))
        return false;
    /* Two letters of one alphabet lie near each other, unless they are ideographs. */
    return one >> 7 == other >> 7 || (utf8proc_charwidth(one) > 1 && utf8proc_charwidth(other) > 1);
}

static bool are_forms_of_one_text(tl_span one, tl_span other)
{
    if (MAX(one.size, other.size) > NORMALISED_BYTES)
        return false;
    tl_span texts[] = {one, other};
    uint8_t *composed[2] = {0};
    ssize_t sizes[2];
    for (int i = 0; i < 2; i++)
        sizes[i] = utf8proc_map((const uint8_t *)texts[i].data, (ssize_t)texts[i].size,
                                &composed[i], UTF8PROC_STABLE | UTF8PROC_COMPOSE);
    bool same =
        sizes[0] > 0 && sizes[0] == sizes[1] && memcmp(composed[0], composed[1], sizes[0]) == 0;
    free(composed[0]);
    free(composed[1]);
    return same;
}

tl_value tl_contrast_explain(const tl_value *before, const tl_value *after, tl_buffer *scratch)
{
    if (before->null || after->null)
        return (tl_value){.null = true};
    size_t shared = shared_start(before->text, after->text), place = 1;
    tl_span was = tl_span_after(before->text, shared), now = tl_span_after(after->text, shared);
    if (was.size + now.size == 0)
        return (tl_value){.null = true};
    int32_t one = first_character(was).code, other = first_character(now).code;
    bool other_form = MAX(one, other) >= 0x80 && are_forms_of_one_text(before->text, after->text);
    if (!other_form && shared < CONTRASTED_BYTES && look_different(one, other))
        return (tl_value){.null = true};

    for (size_t i = 0; i < shared; i++)
        place += !tl_utf8_continues(before->text.data[i]);
    scratch->size = 0;
    tl_buffer_printf(scratch, "%scharacter %zu: ", other_form ? "another Unicode form; " : "",
                     place);
    describe_first(was, scratch);
    tl_buffer_add_text(scratch, " → ");
    describe_first(now, scratch);
    return (tl_value){.text = tl_buffer_span(scratch)};
}

void tl_contrast_append(const tl_value *explanation, tl_buffer *out)
{
    if (!explanation->null)
        tl_buffer_printf(out, " (%.*s)", (int)explanation->text.size, explanation->text.data);
}
