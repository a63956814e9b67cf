#include "collector/answers/why/clues.h"

#include <ctype.h>
#include <regex.h>
#include <stdlib.h>

enum { TEXT_MAX = 2048, LINE_MAX_SIZE = 1024 };

/* As awk, sqlite3, jq, PostgreSQL, Perl and most programs write it. */
#define NUMBER                                                                                     \
    "(\\<F?NR=|record number |stdin>?:|<pipe>:|\\<line[ :=#]+|(\\<row |\\<record )#?)"             \
    "([0-9]{1,3}(,[0-9]{3})+|[0-9]+)\\>"
enum { LEAD = 1, ROW_LEAD, DIGITS };

/* What stands before or after the number of a line of the script, or of the place in one value. */
#define SCRIPT_FILE "\\.(py|sh|awk|pl|rb|js|sql|php)"
#define BEFORE_SCRIPT_LINE                                                                         \
    "(" SCRIPT_FILE "|\\<(ba|da|k|z)?sh|awk|cmd\\.|source|near|-[ce]|^\\.{0,2}/[^ .]*|^psql:<)"    \
    "[\",: ]*(on |at )?$"
#define AFTER_SCRIPT_LINE "^( column [0-9]+ \\(char| (of|in) [^ ]*" SCRIPT_FILE "\\>)"

static bool find(const char *pattern, const char *text, regmatch_t found[DIGITS + 1])
{
    regex_t compiled;
    if (regcomp(&compiled, pattern, REG_EXTENDED | REG_ICASE) != 0)
        return false;
    bool matches = regexec(&compiled, text, DIGITS + 1, found, 0) == 0;
    regfree(&compiled);
    return matches;
}

static bool is_of_script(const char *line, size_t start, size_t end)
{
    regmatch_t found[DIGITS + 1];
    if (strncmp(line + start, "LINE ", strlen("LINE ")) == 0) /* of a query that psql sent */
        return true;
    if (strncmp(line, "/dev/stdin", strlen("/dev/stdin")) == 0)
        return false;
    char before[LINE_MAX_SIZE + 1] = "";
    memcpy(before, line, start);
    return find(BEFORE_SCRIPT_LINE, before, found) || find(AFTER_SCRIPT_LINE, line + end, found);
}

static void find_number(tl_clues *self, const char *line)
{
    regmatch_t found[DIGITS + 1];
    for (size_t at = 0; !self->number && find(NUMBER, line + at, found); at += found[0].rm_eo) {
        bool is_counter = line[at + found[LEAD].rm_eo - 1] == '=';
        if (!is_counter &&
            (tl_is_space(*line) || is_of_script(line, at + found[0].rm_so, at + found[0].rm_eo)))
            continue;
        self->is_line = found[ROW_LEAD].rm_so < 0;
        for (regoff_t i = found[DIGITS].rm_so; i < found[DIGITS].rm_eo; i++)
            if (line[at + i] != ',')
                self->number = self->number * 10 + (uint64_t)(line[at + i] - '0');
    }
}

void tl_clues_add(tl_clues *self, tl_span message)
{
    while (message.size && self->text.size < TEXT_MAX) {
        const char *end = memchr(message.data, '\n', message.size);
        size_t size = end ? (size_t)(end - message.data) : message.size;
        char line[LINE_MAX_SIZE + 1] = "";
        memcpy(line, message.data,
               tl_span_first((tl_span){message.data, size}, LINE_MAX_SIZE).size);
        message = tl_span_after(message, size + (end != NULL));
        find_number(self, line);
        if (!tl_is_space(*line))
            tl_buffer_printf(&self->text, "\n%s\n", line);
    }
}

/* As in `id 7`, `id=7`, `amount: -5` and PostgreSQL's `Key (id)=(7)`. */
static bool follows_name(const char *text, const char *value, const char *column)
{
    const char *end = value;
    while (end > text && strchr(" :=()'\"", end[-1]))
        end--;
    size_t size = strlen(column);
    return size && (size_t)(end - text) > size && strncasecmp(end - size, column, size) == 0 &&
           !isalnum((uint8_t) * (end - size - 1)) && strcmp(column, "line") != 0;
}

/* Whether a word or a number stops here, going in one direction. A full stop may be a decimal mark.
 */
static bool is_edge(const char *at, int direction)
{
    return !isalnum((uint8_t)*at) && *at != '_' &&
           !(strchr(".-/", *at) && isalnum((uint8_t)at[direction]));
}

/* The text begins and ends with a line break, which no match includes. */
tl_mention tl_clues_mention(const tl_clues *self, const char *column, tl_span value)
{
    if (self->text.size < value.size + 2)
        return TL_UNMENTIONED;
    const char *text = self->text.data, *end = text + self->text.size - 1;
    if (!value.size)
        return memmem(text, self->text.size, "''", 2) || memmem(text, self->text.size, "\"\"", 2)
                   ? TL_MENTIONED
                   : TL_UNMENTIONED;
    tl_mention best = TL_UNMENTIONED;
    for (const char *at = text + 1; (at = memmem(at, (size_t)(end - at), value.data, value.size));
         at++) {
        const char *after = at + value.size;
        /* Python shows the line break that was left on a last field. */
        bool closed = *after == at[-1] || (*after == '\\' && strchr("rn", after[1]));
        if (strchr("'\"`", at[-1]) && closed)
            return TL_QUOTED;
        if (!is_edge(at - 1, -1) || !is_edge(after, 1))
            continue;
        if (follows_name(text, at, column))
            return TL_QUOTED;
        best = TL_MENTIONED;
    }
    return best;
}
