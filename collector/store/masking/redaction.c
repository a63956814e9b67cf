#include "collector/store/masking/redaction.h"

#include <ctype.h>

#include "proto/wire/wire.h"

enum { LONGEST = 48 };

/* The words of a message that are let through when any other might be a value. Each has a space on
 * either side. */
static const char words[] =
    " a abort aborted about access account add address after again all allocate allowed already "
    "an and another any are argument as at attribute authentication available bad batch be "
    "because been before beginning between big bool broken buffer busy but by byte bytes call "
    "callable can canceled cancelled cannot character check child cleanup close closed closing "
    "code codec column columns command compute condition connect connecting connection "
    "constraint conversion convert converted core could count create cursor data database date "
    "deadlock decimal decode denied derive detected device did directory disk division do does "
    "done double dumped duplicate during each empty encode encoding end ended error errors "
    "exceeded exception execute exist exists exit exited expected expired failed failure fatal "
    "fault field fields file files find finished first float for foreign format found from "
    "function give got has have header holds host if ignored illegal import in index input "
    "insert int integer internal into invalid is it its json key kill killed large last left "
    "length limit line lines list literal load loaded lock locked longer lookup lost malformed "
    "many match memory mismatch missing module more most must name named needs network never "
    "new no nor not null number numeric object occurred of on one only open operand operation "
    "or out output over overflow parse parsed past path peer permission permitted phase pipe "
    "port position prepare probe process query quote range reached read received recent record "
    "records redirected refused relation request required reset resolve resource retry retrying "
    "returned route row rows run segmentation server should signal since size skipped space "
    "start started status stopped string succeeded such supported syntax table task text than "
    "that the there this time timed timeout timestamp to too traceback transaction truncated "
    "type unable unavailable undefined unexpected unique unknown unreachable unsupported update "
    "user using valid validation value values variable violates violation waiting warning was "
    "were when where which while with without write written wrong wrote zero ";

static bool names_exception(const char *spaced)
{
    return isupper((uint8_t)spaced[1]) && !strpbrk(spaced, "0123456789") &&
           (strstr(spaced, "Error ") || strstr(spaced, "Exception ") || strstr(spaced, "Warning "));
}

/* Whether a word is one that errors are made of, or an exception's name. Only the word that
 * `begins` a sentence may have a capital, since many a name is a word too. */
static bool is_common_word(tl_span word, bool begins)
{
    char spaced[LONGEST + 3] = " ";
    if (word.size > LONGEST)
        return false;
    *(char *)mempcpy(spaced + 1, word.data, word.size) = ' ';
    if (names_exception(spaced))
        return true;
    for (size_t i = 1; begins && i <= word.size; i++)
        spaced[i] = (char)tolower((uint8_t)spaced[i]);
    return strstr(words, spaced);
}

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
    return !quoted && is_common_word(word, !before.size || ends_with(before, ": ") ||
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
