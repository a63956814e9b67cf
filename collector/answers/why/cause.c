#include "collector/answers/why/cause.h"

#include <ctype.h>
#include <strings.h>

#include "collector/answers/log/events.h"
#include "proto/base/hash.h"
#include "proto/wire/wire.h"

enum { STDERR_LINES = 40, LONGEST_CAUSE = 2000 };

/* `words` ends with NULL. Case is ignored. */
static bool has_any(tl_span text, const char *const *words)
{
    text = tl_span_first(text, LONGEST_CAUSE);
    for (; *words; words++)
        for (size_t at = 0, size = strlen(*words); at + size <= text.size; at++)
            if ((text.data[at] | ' ') == **words && strncasecmp(text.data + at, *words, size) == 0)
                return true;
    return false;
}

#define HAS_ANY(text, ...) has_any(text, (const char *const[]){__VA_ARGS__, NULL})

bool tl_cause_blames_memory(tl_span text)
{
    return HAS_ANY(text, "out of memory", "outofmemory", "memoryerror", "cannot allocate memory",
                   "bad_alloc", "memory exhausted", "memory allocation of");
}

bool tl_cause_is_broken_pipe(tl_span text)
{
    return HAS_ANY(text, "broken pipe", "brokenpipe", "epipe");
}

static tl_span take_line(tl_span *text)
{
    const char *end = memchr(text->data, '\n', text->size);
    tl_span line = tl_span_first(*text, end ? (size_t)(end - text->data) : text->size);
    *text = tl_span_after(*text, line.size + (end != NULL));
    return line;
}

static bool starts_with(tl_span line, const char *start)
{
    return line.size >= strlen(start) && memcmp(line.data, start, strlen(start)) == 0;
}

static bool is_indented(tl_span line)
{
    return line.size == 0 || isspace((uint8_t)line.data[0]);
}

#define PYTHON_FRAME "  File \""

tl_span tl_cause_in(tl_span message)
{
    tl_span cause = {"", 0};
    for (bool wanted = true; message.size > 0;) {
        tl_span line = take_line(&message);
        if (cause.size == 0 || (wanted && !is_indented(line))) {
            cause = line;
            wanted = false;
        }
        wanted |= starts_with(line, PYTHON_FRAME);
    }
    return tl_span_first(cause, LONGEST_CAUSE);
}

/* How well a line would do for an error. `after_frame` is for the end of a Python traceback. */
static int rank(tl_span line, bool after_frame)
{
    if (is_indented(line) || starts_with(line, "Traceback (") ||
        starts_with(line, "During handling of") || starts_with(line, "Exception ignored"))
        return line.size > 0;
    if (tl_cause_is_broken_pipe(line))
        return 2;
    bool sounds_bad = HAS_ANY(line, "error", "exception", "fatal", "panic", "cannot", "can't",
                              "no such", "not found", "denied", "invalid", "killed", "fault");
    return after_frame || sounds_bad || tl_cause_blames_memory(line) ? 4 : 3;
}

/* The last of those that rank highest. */
static void read_stand_in(tl_store *store, int64_t run, tl_table *events)
{
    bool merged = tl_store_int(store,
                               "SELECT 1 FROM task_values WHERE run = ?1 AND task = (SELECT id FROM"
                               " tasks WHERE run = ?1 AND key = 0) AND kind = 2"
                               " AND name = 'output' AND value = ?2",
                               tl_sql_int(run), tl_sql_text(TL_MERGED_OUTPUT));
    tl_table lines = {&tl_event_schema};
    tl_events_read_last(store, run, merged ? TL_LAST_OUTPUT : TL_LAST_STDERR, STDERR_LINES, &lines);
    const tl_value *best = NULL;
    int best_rank = 1;
    bool after_frame = false;
    for (size_t i = 0; i < lines.rows; i++) {
        const tl_value *event = tl_table_row(&lines, i);
        tl_span line = event[TL_EVENT_MESSAGE].text;
        int its_rank = rank(line, after_frame);
        if (its_rank >= best_rank) {
            best = event;
            best_rank = its_rank;
        }
        after_frame = starts_with(line, PYTHON_FRAME) || (after_frame && is_indented(line));
    }
    /* Where it may be stdout, a line that does not sound like an error is likely to be data. */
    if (best && !(merged && best_rank < 4))
        tl_table_add(events, best);
    events->cells.failed |= lines.cells.failed;
    tl_table_free(&lines);
}

tl_span tl_cause_read(tl_store *store, int64_t run, tl_table *events)
{
    tl_events_read_first_error(store, run, events);
    if (events->rows == 0)
        read_stand_in(store, run, events);
    return events->rows ? tl_cause_in(tl_table_row(events, 0)[TL_EVENT_MESSAGE].text)
                        : tl_span_of("");
}

enum { END = -1, ANY_VALUE = -2 };

/* The size of the number at the start: hexadecimal digits of which one is decimal, and their signs
 * and separators. */
static size_t measure_number(tl_span text, bool in_word)
{
    size_t size = 0;
    bool has_digit = false;
    for (size_t at = 0; at < text.size; at++) {
        uint8_t byte = text.data[at];
        if (isxdigit(byte) || (byte == 'x' && has_digit))
            size = at + 1;
        else if (byte != '-' && (!size || (byte != '.' && byte != ',')))
            break;
        has_digit |= isdigit(byte) != 0;
    }
    return has_digit && (!in_word || isdigit((uint8_t)text.data[0])) ? size : 0;
}

/* Takes a byte, or a whole value. `in_word` tells an apostrophe from a quote. */
static int take_token(tl_span *text, bool *in_word)
{
    if (text->size == 0)
        return END;
    uint8_t first = text->data[0];
    const char *close = !*in_word && (first == '\'' || first == '"' || first == '`')
                            ? memchr(text->data + 1, first, text->size - 1)
                            : NULL;
    size_t size = close ? (size_t)(close + 1 - text->data) : measure_number(*text, *in_word);
    *text = tl_span_after(*text, size ?: 1);
    *in_word = isalnum(first);
    return size ? ANY_VALUE : first;
}

bool tl_cause_is_same(tl_span left, tl_span right)
{
    bool left_in_word = false, right_in_word = false;
    for (int token;
         (token = take_token(&left, &left_in_word)) == take_token(&right, &right_in_word);)
        if (token == END)
            return true;
    return false;
}

uint64_t tl_cause_hash(tl_span cause)
{
    int16_t tokens[LONGEST_CAUSE];
    size_t count = 0;
    for (bool in_word = false; cause.size > 0 && count < TL_COUNT(tokens);)
        tokens[count++] = (int16_t)take_token(&cause, &in_word);
    return count ? tl_hash(tokens, count * sizeof *tokens) : 0;
}
