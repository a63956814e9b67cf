#include "collector/answers/log/pattern.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "proto/base/hash.h"
#include "proto/base/names.h"

size_t tl_drop_colours(tl_span line, char *out, size_t room)
{
    size_t size = 0;
    for (size_t at = 0; at < line.size && size < room; at++) {
        if (line.data[at] != '\033') {
            out[size++] = (char)(line.data[at] ?: ' ');
            continue;
        }
        /* A sequence ends at its first letter, as `ESC [ 1 ; 31 m` and `ESC ( B` do. */
        at += 1 + (at + 1 < line.size && line.data[at + 1] == '[');
        while (at < line.size && line.data[at] >= ' ' && line.data[at] < '@')
            at++;
    }
    return size;
}

void tl_plain_line_read(tl_plain_line *self, tl_span line)
{
    self->size = tl_drop_colours(line, self->text, TL_LINE_BYTES);
    self->text[self->size] = '\0';
}

/* ---- Words ---- */

static const char calendar_words[] =
    "jan feb mar apr may jun jul aug sep sept oct nov dec january february march april june july"
    " august september october november december mon tue wed thu fri sat sun monday tuesday"
    " wednesday thursday friday saturday sunday am pm";

/* A number after one of these names something, or says when or how long. */
static const char naming_words[] =
    "id pid ppid tid xid txid oid uid port localhost line row version build revision job run task"
    " step stage batch shard partition attempt try retry session connection backend process thread"
    " worker request transaction invocation seed no number seq sequence counter offset code status"
    " utc gmt at since until time timestamp ts epoch date year month week day hour took elapsed"
    " duration runtime uptime latency eta after waited real user sys cpu memory mem rss rate"
    " speed child parent ticket ref key token";

/* A number before one of these is a name too, as in `load 8151 begins` or `2 of 5`. */
static const char words_after_name[] =
    "of debug info warn warning begins starts starting ends finishes is has was";

static const char time_units[] = "ns us µs ms msec millis milliseconds s sec secs second seconds m"
                                 " min mins minute minutes h hour hours";

static inline bool is_letter(char byte)
{
    return (uint8_t)((byte | ' ') - 'a') < 26 || (uint8_t)byte >= 0x80;
}

static inline bool is_alphanumeric(char byte)
{
    return is_letter(byte) || tl_is_digit(byte);
}

static inline bool is_any(char byte, const char *bytes)
{
    while (*bytes && *bytes != byte)
        bytes++;
    return *bytes;
}

static inline tl_span word_at(const char *at)
{
    size_t size = 0;
    while (is_alphanumeric(at[size]))
        size++;
    return (tl_span){at, size};
}

/* The word that ends before `at`, with nothing between them but some of `between`. */
static tl_span word_before(const char *line, const char *at, const char *between)
{
    while (at > line && is_any(at[-1], between))
        at--;
    const char *start = at;
    while (start > line && is_alphanumeric(start[-1]))
        start--;
    return (tl_span){start, (size_t)(at - start)};
}

static bool is_among(tl_span word, const char *list)
{
    return tl_word_is_among(word, list, strncasecmp);
}

static inline bool ends_with(tl_span word, const char *end)
{
    return word.size > strlen(end) &&
           memcmp(word.data + word.size - strlen(end), end, strlen(end)) == 0;
}

/* ---- Values ---- */

static bool is_value(tl_span word)
{
    for (size_t i = 0; i < word.size; i++)
        if (tl_is_digit(word.data[i]))
            return true;
    return word.size > 1 && is_any(*word.data, "ADFJMNOPSTW") && is_among(word, calendar_words);
}

/* A part of a UUID may have no digit. */
static bool is_part_of_id(tl_span word)
{
    return word.size >= 4 && strspn(word.data, "abcdefABCDEF") == word.size;
}

/* The size of the value that begins here, or 0. Values that signs join are one, as a time is. */
static size_t measure_value(const char *line, const char *start)
{
    const char *at = start + (*start == '-' && tl_is_digit(start[1]) &&
                              (start == line || !is_alphanumeric(start[-1])));
    tl_span word = word_at(at);
    if (at > line && at[-1] == '/' && word.size && strncmp(at, "tmp", 3) == 0 && at[3] != '/')
        return strcspn(at, "/ '\":"); /* mktemp's names need have no digit either */
    if (!is_value(word))
        return 0;
    for (at += word.size; is_any(*at, ".,:-+/"); at += 1 + word.size) {
        word = word_at(at + 1);
        if (!is_value(word) && !(*at == '-' && is_part_of_id(word)))
            break;
    }
    return (size_t)(at - start);
}

/* Reads `-1,234.5`. Gives NAN for anything else, and for what is written as a date or a code. */
static double read_number(tl_span value)
{
    char digits[20] = "";
    size_t size = 0, whole = strspn(value.data, "0123456789");
    for (size_t i = 0; i < value.size; i++) {
        if (value.data[i] == ',' && strspn(value.data + i + 1, "0123456789") == 3)
            continue;
        if (size + 1 == sizeof digits || !is_any(value.data[i], "-.0123456789"))
            return NAN;
        digits[size++] = value.data[i];
    }
    bool is_date = (whole == 8 || whole == 12 || whole == 14) && strncmp(digits, "20", 2) == 0;
    bool is_unix_time = whole >= 10 && whole % 3 == 1 && *digits == '1';
    char *end;
    double number = strtod(digits, &end);
    return *end || is_date || is_unix_time || (whole > 1 && *digits == '0') ? NAN : number;
}

/* Whether a number stands alone, and is no part of a name, a path or `load.sql:12:`. */
static bool stands_alone(const char *line, const char *start, const char *end)
{
    char before = start > line ? start[-1] : ' ';
    if (is_any(*end, "%/_") || (is_any(*end, ".-") && is_letter(end[1])))
        return false;
    if (before == ':') {
        const char *name = word_before(line, start, ":").data;
        return *end != ':' && (name == line || !is_any(name[-1], "./@"));
    }
    return is_any(before, " \t=([{|\"'$") && !(before == '[' && *end == ']');
}

double tl_count_of(const tl_plain_line *plain, tl_span value)
{
    const char *line = plain->text;
    const char *end = value.data + value.size;
    double number = read_number(value);
    if (isnan(number) || !stands_alone(line, value.data, end))
        return NAN;
    tl_span before = word_before(line, value.data, " \t:=\"'([");
    tl_span after = word_at(end + (*end == ' '));
    const char *rest = after.data + after.size;
    /* In `run: 500 rows` and `loaded=500 run=7`, the nearer word says what the number is. */
    bool has_noun = is_among(after, "rows records lines files bytes") && !is_any(*rest, ":=");
    bool is_name = is_among(before, naming_words) || is_among(before, time_units) ||
                   is_among(before, calendar_words) || ends_with(before, "Id") ||
                   ends_with(before, "Ms") || is_among(after, words_after_name) ||
                   tl_span_is_word(word_before(line, value.data, " "), "in");
    bool is_time = (is_among(after, time_units) || is_among(after, calendar_words)) && *rest != '=';
    bool is_rate = *rest == '/' || strncmp(rest, " per ", 5) == 0;
    return (is_name && !has_noun) || is_time || is_rate ? NAN : number;
}

/* The size of the quotation that begins here, if it holds data and not a name or a message. */
static size_t measure_quoted_data(const char *line, const char *at)
{
    static const char things[] = "column relation table view schema model test function"
                                 " constraint database role user named attribute";
    if (!is_any(*at, "'\"`") || *line == '{' ||
        (at > line && (is_alphanumeric(at[-1]) || at[-1] == '=')) ||
        is_among(word_before(line, at, " "), things))
        return 0;
    const char *close = strchr(at + 1, *at);
    return close ? (size_t)(close + 1 - at) : 0;
}

/* Padding comes out the same however wide it is, since its width follows that of the values. */
static void add_sign(tl_pattern *self, char sign)
{
    sign = tl_is_space(sign) ? ' ' : sign;
    if (self->size ? self->text[self->size - 1] != sign : sign != ' ')
        self->text[self->size++] = sign;
}

static void reduce(tl_pattern *self, const char *line, bool is_error)
{
    self->size = self->value_count = 0;
    for (const char *at = line; *at;) {
        size_t size = is_error ? measure_quoted_data(line, at) : 0;
        if ((size = size ?: measure_value(line, at))) {
            if (self->value_count < TL_LINE_VALUES) {
                self->values[self->value_count].at = self->size;
                self->values[self->value_count++].text = (tl_span){at, size};
            }
            self->text[self->size++] = '*';
        } else if ((size = word_at(at).size)) {
            memcpy(self->text + self->size, at, size);
            self->size += size;
        } else {
            add_sign(self, *at);
        }
        at += size ?: 1;
    }
    self->size -= self->size && self->text[self->size - 1] == ' ';
}

void tl_pattern_read(tl_pattern *self, const tl_plain_line *line)
{
    reduce(self, line->text, false);
}

uint64_t tl_pattern_of_error(tl_span error)
{
    tl_plain_line line;
    tl_pattern pattern;
    tl_plain_line_read(&line, error);
    reduce(&pattern, line.text, true);
    return pattern.size ? tl_hash(pattern.text, pattern.size) : 0;
}

/* ---- Errors and warnings ---- */

/* A log may have millions of words, and this rules out nearly all of them by a few letters. */
static bool may_tell_level(tl_span word)
{
    static const char starts[][4] = {"err", "exc", "fai", "fat", "pan", "tra",
                                     "cri", "war", "inf", "deb", "not"};
    if (word.size < 3 || tl_is_digit(*word.data))
        return false;
    const char start[4] = {(char)(word.data[0] | ' '), (char)(word.data[1] | ' '),
                           (char)(word.data[2] | ' ')};
    bool found =
        ends_with(word, "Error") || ends_with(word, "Exception") || ends_with(word, "Warning");
    for (size_t i = 0; i < TL_COUNT(starts); i++)
        found |= memcmp(start, starts[i], sizeof start) == 0;
    return found;
}

static tl_severity severity_of_word(tl_span word)
{
    if (ends_with(word, "Error") || ends_with(word, "Exception"))
        return TL_SAYS_FAILURE;
    if (ends_with(word, "Warning"))
        return TL_SAYS_WARNING;
    if (is_among(word, "error errors err exception exceptions fail failed failure failures fatal"
                       " panic panicked traceback") ||
        tl_span_equal(word, tl_span_of("CRITICAL")))
        return TL_SAYS_FAILURE;
    return is_among(word, "warn warning warnings") ? TL_SAYS_WARNING : TL_SAYS_NOTHING;
}

/* As in `errors.csv`, `error_log` and `--on-error`. */
static bool is_in_name(const char *line, tl_span word)
{
    const char *end = word.data + word.size;
    return (word.data > line && is_any(word.data[-1], "/_-")) || is_any(*end, "/_") ||
           (is_any(*end, ".-") && islower((uint8_t)end[1]));
}

static bool is_in_capitals(tl_span word)
{
    return isupper((uint8_t)word.data[word.size - 1]);
}

enum { NO_TALLY = -1 };

/* How many the line says there were: 0 in `no errors`, `ERROR=0` and `"error": null`. */
static double read_tally(const char *line, tl_span word)
{
    const char *end = word.data + word.size, *next = end + strspn(end, "\"' :=");
    bool is_plural = (end[-1] | ' ') == 's' || (end[-1] | ' ') == 'd';
    bool assigns = memchr(end, '=', (size_t)(next - end)) || is_any(*end, "\"'");
    tl_span after = {next, measure_value(line, next)};
    if (assigns || memchr(end, ':', (size_t)(next - end))) {
        bool is_whole = assigns || is_plural || next[after.size] == ',';
        if (after.size && is_whole && !isnan(read_number(after)))
            return read_number(after);
        if ((assigns || is_plural) &&
            (is_among(word_at(next), "none null nil false") || strncmp(next, "[]", 2) == 0))
            return 0;
    }
    tl_span before = word_before(line, word.data, " ");
    if (is_among(before, "no without zero") || strncmp(end, " count: 0", 9) == 0)
        return 0;
    /* The number in `0 rows failed` is a tally, but not that in `worker 0 failed`. */
    if (is_plural && before.size && (before.data[before.size - 1] | ' ') == 's')
        before = word_before(line, before.data, " ");
    if (!before.size || isnan(read_number(before)) || (is_in_capitals(word) && !is_plural) ||
        (before.data > line && !is_any(before.data[-1], " \t([,")) || (*end == ':' && !is_plural) ||
        is_among(word_before(line, before.data, " "), naming_words))
        return NO_TALLY;
    return read_number(before);
}

/* Whether the word stands as a line's level does: `ERROR`, `error:`, `[error]` or `level=error`. */
static bool is_label(const char *line, tl_span word)
{
    return is_in_capitals(word) || is_any(word.data[word.size], ":]") ||
           is_among(word_before(line, word.data, "\":= "), "level levelname severity");
}

/* A line's first label decides. Without one, its gravest word does. */
tl_severity tl_severity_of(const tl_plain_line *line)
{
    tl_severity gravest = TL_SAYS_NOTHING;
    bool is_information = false;
    for (const char *at = line->text; *at;) {
        tl_span word = word_at(at);
        at += word.size ?: 1;
        if (!may_tell_level(word))
            continue;
        if (is_among(word, "info debug notice")) {
            is_information |= is_label(line->text, word);
            continue;
        }
        tl_severity says = severity_of_word(word);
        /* A program may pass on another's `ERROR:` as information of its own. */
        if (!says || is_in_name(line->text, word) || (is_information && !is_in_capitals(word)))
            continue;
        double tally = read_tally(line->text, word);
        if (tally == 0)
            continue;
        if (tally == NO_TALLY && is_label(line->text, word) && !is_among(word, "failed fail"))
            return says == TL_SAYS_WARNING                  ? says
                   : is_among(word, "fatal panic critical") ? TL_SAYS_FATAL
                                                            : TL_SAYS_ERROR;
        if (tally != NO_TALLY && says == TL_SAYS_FAILURE)
            says = TL_SAYS_TALLY;
        gravest = says > gravest ? says : gravest;
    }
    return gravest;
}
