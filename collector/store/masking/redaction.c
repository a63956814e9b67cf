#include "collector/store/masking/redaction.h"

#include <ctype.h>

#include "collector/store/masking/vocabulary.h"
#include "proto/wire/wire.h"

/* Signs between letters are part of it, so that an address is one word and not several common ones.
 */
static tl_span word_at(tl_span text)
{
    size_t size = 0;
    for (size_t at = 0; at < text.size && (size || at == 0); at++) {
        uint8_t byte = (uint8_t)text.data[at];
        if (isalnum(byte) || byte == '_' || byte >= 0x80)
            size = at + 1;
        else if (isspace(byte))
            break;
    }
    return tl_span_first(text, size);
}

static bool ends_with(tl_span text, const char *end)
{
    return text.size >= strlen(end) &&
           !memcmp(text.data + text.size - strlen(end), end, strlen(end));
}

/* A traceback's files and a position say where something failed, and are no row's value. */
static bool is_harmless(const tl_survey *survey, tl_span before, tl_span word)
{
    bool is_number = strspn(word.data, "0123456789") == word.size && word.size < 8;
    if (ends_with(before, "  File \"") || ends_with(before, "  File \"/") ||
        tl_survey_has_column(survey, word) ||
        (is_number && (ends_with(before, "line ") || ends_with(before, "row ") ||
                       ends_with(before, "status ") || ends_with(before, "signal "))))
        return true;
    bool quoted = ends_with(before, "'") || ends_with(before, "\"");
    return !quoted &&
           tl_vocabulary_has(word, !before.size || ends_with(before, ": ") ||
                                       ends_with(before, ". ") || ends_with(before, "\n"));
}

void tl_redact_known(const tl_survey *survey, tl_span text, tl_buffer *out)
{
    tl_value_filter_hide(tl_survey_values(survey), text, false, out);
}

void tl_redact_words(const tl_survey *survey, tl_span text, tl_buffer *out)
{
    tl_buffer filtered = {0};
    tl_redact_known(survey, text, &filtered);
    text.data = tl_buffer_text(&filtered);
    text.size = filtered.failed ? 0 : filtered.size;
    for (size_t at = 0; at < text.size;) {
        tl_span word = word_at(tl_span_after(text, at));
        if (word.size && !is_harmless(survey, tl_span_first(text, at), word))
            tl_buffer_add_text(out, TL_HIDDEN);
        else
            tl_buffer_add(out, word.data, word.size ?: 1);
        at += word.size ?: 1;
    }
    out->failed |= filtered.failed;
    tl_buffer_free(&filtered);
}

void tl_redact_suspect(const tl_survey *survey, tl_span text, tl_buffer *out)
{
    (tl_survey_suspects(survey, text) ? tl_redact_words : tl_redact_known)(survey, text, out);
}
