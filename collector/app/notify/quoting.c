#include "collector/app/notify/quoting.h"

#include <ctype.h>

#include "proto/base/error.h"
#include "proto/base/escape.h"

enum { QUOTED_BYTES = 300, LONG_NUMBER = 6 };

#define ELLIPSIS         "…"
#define ZERO_WIDTH_SPACE "\u200b"

/* Returns the end of the quotation that begins at `at`. A quote before a letter does not end it, as
 * in 'O'Brien', and nor does one that is escaped or doubled. */
static const char *end_of_quotation(const char *at)
{
    char quote = *at == '`' && !strchr(at + 1, '`') ? '\'' : *at;
    for (at++; *at; at++)
        if ((*at == '\\' && at[1]) || (*at == quote && at[1] == quote))
            at++;
        else if (*at == quote && !isalnum((uint8_t)at[1]))
            return at + 1;
    return at;
}

/* The same for the quotes that translated messages have. Returns NULL if none begins at `at`. */
static const char *end_of_typeset_quotation(const char *at)
{
    static const char *const pairs[][2] = {
        {"‘", "’"}, {"“", "”"}, {"„", "“"}, {"«", "»"}, {"»", "«"}};
    for (size_t i = 0; i < TL_COUNT(pairs); i++)
        if (strncmp(at, pairs[i][0], strlen(pairs[i][0])) == 0) {
            const char *close = strstr(at, pairs[i][1]);
            return close ? close + strlen(pairs[i][1]) : at + strlen(at);
        }
    return NULL;
}

static bool is_file_name(const char *text)
{
    return text[0] == '/' || strncmp(text, "./", 2) == 0;
}

static const char *end_of_brackets(const char *at)
{
    for (int depth = 0; *at; at++)
        if ((depth += !!strchr("([{", *at) - !!strchr(")]}", *at)) == 0)
            return at + 1;
    return at;
}

/* Brackets hold values in `(id)=(7)`, `(7, Ada)` and `{id: 7}`, but not in `[Errno 2]`. */
static bool holds_values(const char *at, const char *end, char before)
{
    return before == '=' || *at == '{' || memchr(at, ',', (size_t)(end - at));
}

/* Whether the text up to the next space has a separator between two fields. 12,000 has none. */
static bool begins_record(const char *word)
{
    size_t size = strcspn(word, " ([{'\"");
    size_t field = strcspn(word, ",;|\t");
    bool is_number = field <= 3 && size == field + 4 && strspn(word, "0123456789,") == size;
    return !is_number && field < size && word[field + 1] && word[field + 1] != ' ';
}

static bool is_personal(const char *word, size_t size)
{
    size_t digits = 0;
    for (size_t i = 0; i < size; i++)
        digits += tl_is_digit(word[i]);
    return !is_file_name(word) && (memchr(word, '@', size) || digits >= LONG_NUMBER);
}

/* Adds the next piece of the text, or what stands for it, and returns the rest. */
static const char *add_piece(const char *at, char before, bool from_job, tl_buffer *out)
{
    const char *end = at + 1;
    bool hidden = false;
    /* Python writes b'…', but a quote after a longer word is an apostrophe. */
    bool opens =
        strchr("\"`", *at) || (*at == '\'' && (!isalnum((uint8_t)before) || before == 'b'));
    const char *typeset = end_of_typeset_quotation(at);
    if (typeset) {
        end = typeset;
        hidden = true;
    } else if (opens) {
        end = end_of_quotation(at);
        hidden = !from_job || !is_file_name(at + 1);
    } else if (from_job && strchr("([{", *at)) {
        hidden = holds_values(at, end_of_brackets(at), before);
        end = hidden ? end_of_brackets(at) : end;
    } else if (from_job && *at != ' ' && strchr(" ([=", before)) {
        hidden = begins_record(at);
        size_t size = hidden ? strlen(at) : strcspn(at, " ([{'\"");
        hidden |= is_personal(at, size);
        end = hidden ? at + size : end;
    }
    if (hidden)
        tl_buffer_add_text(out, ELLIPSIS);
    else
        tl_buffer_add(out, at, (size_t)(end - at));
    return end;
}

void tl_quote_without_values(const char *cause, bool from_job, tl_buffer *out)
{
    tl_buffer whole = {0};
    for (const char *at = cause; *at && whole.size <= QUOTED_BYTES;)
        at = add_piece(at, (char)(at == cause ? ' ' : at[-1]), from_job, &whole);
    tl_escape(tl_utf8_first(tl_buffer_span(&whole), QUOTED_BYTES), TL_ESCAPE_ONE_LINE, out);
    if (whole.size > QUOTED_BYTES)
        tl_buffer_add_text(out, ELLIPSIS);
    out->failed |= whole.failed;
    tl_buffer_free(&whole);
}

/* Both turn <!here> into a mention even in code, and Slack links addresses there. Slack's way out
 * is &lt;, which Mattermost would show as it is. So such characters are replaced or set apart. */
static const char *harmless_form(const char *at)
{
    switch (*at) {
    case '`':
        return "'";
    case '<':
        return "‹";
    case '>':
        return "›";
    case '@':
        return "@" ZERO_WIDTH_SPACE;
    case '&':
        return "&" ZERO_WIDTH_SPACE;
    case ':':
        return at[1] == '/' ? ":" ZERO_WIDTH_SPACE : NULL;
    default:
        return NULL;
    }
}

void tl_quote_for_chat(const char *text, tl_buffer *out)
{
    tl_buffer line = {0};
    tl_escape(tl_utf8_first(tl_span_of(text), 2 * (size_t)QUOTED_BYTES), TL_ESCAPE_ONE_LINE, &line);
    tl_buffer_add_text(out, line.size ? "`" : "` ");
    for (const char *at = tl_buffer_text(&line); *at; at++) {
        const char *form = harmless_form(at);
        tl_buffer_add(out, form ?: at, form ? strlen(form) : 1);
    }
    tl_buffer_add_byte(out, '`');
    out->failed |= line.failed;
    tl_buffer_free(&line);
}
