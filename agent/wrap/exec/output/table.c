#include "agent/wrap/exec/output/table.h"

#include <ctype.h>

#include "agent/lib/secrets/secret_names.h"
#include "proto/csv/syntax.h"

enum {
    TITLE_LINES = 5,      /* that may come before a table */
    LINE_HELD = 64 << 10, /* a longer line is judged by its start */
};

/* ---- Telling a table from a log ---- */

static bool contains(tl_span line, const char *text)
{
    return memmem(line.data, line.size, text, strlen(text));
}

static bool has_word(tl_span line, const char *word)
{
    const char *end = line.data + line.size;
    size_t size = strlen(word);
    for (const char *at = line.data; (at = memmem(at, (size_t)(end - at), word, size)); at += size)
        if ((at == line.data || !(isalnum((uint8_t)at[-1]) || at[-1] == '_')) &&
            (at + size == end || !(isalnum((uint8_t)at[size]) || at[size] == '_')))
            return true;
    return false;
}

static bool reads_like_log(tl_span line)
{
    static const char *const levels[] = {"DEBUG", "INFO", "NOTICE", "WARN", "WARNING", "ERROR"};
    static const char *const keys[] = {"\"level\":", "\"levelname\":", "\"severity\":",
                                       "\"msg\":",   "\"message\":",   "\"log.level\":"};
    bool found = false;
    for (size_t i = 0; i < TL_COUNT(levels); i++)
        found |= has_word(line, levels[i]);
    for (size_t i = 0; i < TL_COUNT(keys); i++)
        found |= contains(line, keys[i]);
    return found;
}

/* Whether a comma is that of "1,000 rows" or of "02:15:00,123 started". */
static bool is_in_number(tl_span line, size_t at)
{
    const uint8_t *text = (const uint8_t *)line.data;
    if (at == 0 || !isdigit(text[at - 1]))
        return false;
    while (at + 4 < line.size && text[at] == ',' && isdigit(text[at + 1]) &&
           isdigit(text[at + 2]) && isdigit(text[at + 3]))
        at += 4;
    return text[at] == ' ';
}

static size_t count_separators(tl_span line, char separator)
{
    size_t count = 0;
    bool quoted = false;
    for (size_t at = 0; at < line.size; at++) {
        quoted ^= line.data[at] == '"';
        count += line.data[at] == separator && !quoted && !is_in_number(line, at);
    }
    return count;
}

/* The mark of the table that this line could begin, or 0. */
static char find_mark(tl_span line)
{
    if (reads_like_log(line) || memchr(line.data, 0, line.size) || contains(line, "\033"))
        return 0;
    if (*line.data == '{')
        return contains(line, "\":") ? '{' : 0;
    if (contains(line, "=") || contains(line, ": ") || contains(line, "://"))
        return 0;
    char best = 0;
    size_t most = 0;
    for (const char *each = TL_CSV_SEPARATORS; *each; each++) {
        size_t count = tl_looks_like_row(line, *each) ? count_separators(line, *each) : 0;
        if (count > most) {
            best = *each;
            most = count;
        }
    }
    return best;
}

/* Whether one of several fields is a name such as `password`. */
static bool names_secret(tl_span line)
{
    enum { LONGEST_NAME = 40 };
    for (const char *each = TL_CSV_SEPARATORS; *each; each++) {
        if (!memchr(line.data, *each, line.size))
            continue;
        for (tl_span rest = line; rest.size;) {
            tl_span name = tl_span_trimmed(tl_take_line(&rest, *each));
            if (name.size <= LONGEST_NAME && tl_name_is_sensitive(name))
                return true;
        }
    }
    return false;
}

static bool has_odd_quotes(tl_span line)
{
    return memchr(line.data, '"', line.size) && tl_csv_count_byte(line, '"') % 2;
}

/* A line that goes on, in quotes or past what is held, has not shown all of its fields. */
static bool is_second_row(const tl_stdout_table *self, tl_span line)
{
    if (self->mark == '{')
        return find_mark(line) == '{';
    size_t count = count_separators(line, self->mark);
    size_t wanted = count_separators(tl_buffer_span(&self->first_row), self->mark);
    bool goes_on = has_odd_quotes(line) || line.size >= LINE_HELD;
    return count == wanted || (goes_on && count < wanted && (count || *line.data == '"'));
}

/* ---- Sorting lines ---- */

static void give_up(tl_stdout_table *self)
{
    self->is_log = true;
    self->mark = 0;
    self->printed = TL_PRINTED_NONE;
    tl_lines_add(self->lines, tl_buffer_span(&self->first_row));
    tl_buffer_clear(&self->first_row);
}

static void open_path(tl_stdout_table *self)
{
    tapline_task *task = self->lines->task;
    tapline_path *path = tl_probing_open(task, &self->options.path);
    if (!path) {
        give_up(self);
        self->state = TL_TABLE_ABSENT;
        return;
    }
    self->state = TL_TABLE_FOUND;
    self->records.buffer = (tl_row_buffer){task, path, &self->options};
    tl_buffer_add(&self->rows, self->first_row.data, self->first_row.size);
    tapline_detail(task, "stdout's rows", "counted as the path stdout, and not kept as lines");
}

static bool may_be_header(const tl_stdout_table *self, tl_span line)
{
    return line.data[line.size - 1] == '\n' &&
           (!self->is_log || (*line.data != '{' && names_secret(line)));
}

/* Returns whether the line is held as what may be the first row. */
static bool seek_table(tl_stdout_table *self, tl_span line, bool is_probed)
{
    self->lines_seen++;
    if (self->mark)
        open_path(self);
    else if (!is_probed && may_be_header(self, line) && (self->mark = find_mark(line)))
        tl_buffer_add(&self->first_row, line.data, line.size);
    return self->state == TL_TABLE_SOUGHT && self->mark;
}

static tl_span without_break(tl_span line)
{
    return tl_take_line(&line, '\n');
}

static void release_heading(tl_stdout_table *self)
{
    tl_lines_add(self->lines, tl_buffer_span(&self->heading));
    tl_buffer_clear(&self->heading);
}

/* Returns whether the line is held, as a border, header or rule of a printed table. */
static bool seek_printed_table(tl_stdout_table *self, tl_span line, bool is_probed)
{
    tl_span bare = without_break(line), held = tl_buffer_span(&self->heading);
    tl_span rest = held, header = tl_take_line(&rest, '\n');
    bool under_border = tl_printed_is_border(header) && rest.size == 0;
    header = rest.size ? without_break(rest) : header;
    if (!is_probed && (self->printed = tl_printed_style_of(header, bare))) {
        tl_buffer_add(&self->first_row, held.data, held.size);
        tl_buffer_add(&self->first_row, line.data, line.size);
        tl_buffer_clear(&self->heading);
        open_path(self);
        return true;
    }
    bool is_header = bare.size > 2 && (*bare.data == '|' || *bare.data == ' ') &&
                     bare.data[bare.size - 1] == *bare.data;
    if (!under_border || !is_header)
        release_heading(self);
    self->is_log |= self->lines_seen > TITLE_LINES && self->heading.size == 0;
    if (is_probed || !(is_header || tl_printed_is_border(bare)) || !may_be_header(self, line))
        return false;
    self->lines_seen += self->heading.size == 0;
    tl_buffer_add(&self->heading, line.data, line.size);
    return true;
}

/* What follows the end of the table stays lines, even if it is another query's table. */
static bool is_printed_row(tl_stdout_table *self, tl_span line)
{
    bool boxed = self->printed == TL_PRINTED_BOXED, is_border = boxed && tl_printed_is_border(line);
    bool is_row = tl_printed_is_row(self->printed, line) || (self->in_quotes && !is_border);
    bool ends = boxed ? self->after_border : line.size == 0 || tl_is_row_count(line);
    if (!is_row && ends)
        self->printed = TL_PRINTED_NONE;
    self->after_border = is_border;
    self->in_quotes = boxed && is_row && (line.size == 0 || line.data[line.size - 1] != '|');
    return is_row || (is_border && !ends);
}

/* Whether a line is a row of a later query's table, whose header names a secret. Such rows have no
 * path to go to, and must not be stored as lines. */
static bool is_later_secret_row(tl_stdout_table *self, tl_span line)
{
    bool has_bars = memchr(line.data, '|', line.size);
    if (self->in_later_secrets && has_bars)
        return true;
    bool is_rule = line.size && (*line.data == '-' || *line.data == '+');
    if (!is_rule)
        self->in_later_secrets = has_bars && !reads_like_log(line) && names_secret(line);
    return false;
}

static void pass_on(tl_stdout_table *self, tl_span text, bool is_row)
{
    if (!is_row) {
        tl_lines_add(self->lines, text);
        return;
    }
    tl_buffer_add(&self->rows, text.data, text.size);
    if (self->mark == ',' || self->mark == ';')
        self->in_quotes ^= has_odd_quotes(text);
}

/* Takes a line with its LF, or the start of a long one. Returns whether it is a row. */
static bool sort_line(tl_stdout_table *self, tl_span line)
{
    tl_span bare = tl_span_first(line, line.size - (line.data[line.size - 1] == '\n'));
    bool is_probed = tl_lines_is_probed(self->lines, bare);
    if (self->state == TL_TABLE_SOUGHT && self->mark && (is_probed || !is_second_row(self, line)))
        give_up(self);
    if (self->state == TL_TABLE_SOUGHT && !self->mark && seek_printed_table(self, line, is_probed))
        return true;
    if (self->state == TL_TABLE_SOUGHT && seek_table(self, line, is_probed))
        return true;
    bool is_row = self->state == TL_TABLE_FOUND && !is_probed;
    if (is_row && !self->mark)
        is_row = is_printed_row(self, without_break(line));
    else if (is_row) /* With a space after each separator, only their number shows a row. */
        is_row = self->in_quotes ||
                 (tl_looks_like_row(bare, self->mark) && !(self->is_log && reads_like_log(bare))) ||
                 (self->mark != '{' && is_second_row(self, line));
    if (self->state == TL_TABLE_FOUND && !is_row && is_later_secret_row(self, bare)) {
        self->lines->rows++;
        self->lines->bytes += line.size;
        return false;
    }
    pass_on(self, line, is_row);
    return is_row;
}

static void take_part(tl_stdout_table *self, tl_span part, bool ends_line)
{
    if (self->long_line) {
        pass_on(self, part, self->long_line == TL_LINE_IS_ROW);
    } else if (ends_line && self->line.size == 0) {
        sort_line(self, part);
    } else {
        tl_buffer_add(&self->line, part.data, part.size);
        if (self->line.size == 0 || (!ends_line && self->line.size < LINE_HELD))
            return;
        bool is_row = sort_line(self, tl_buffer_span(&self->line));
        self->long_line = is_row ? TL_LINE_IS_ROW : TL_LINE_IS_TEXT;
        tl_buffer_clear(&self->line);
    }
    if (ends_line)
        self->long_line = TL_LINE_UNSORTED;
}

static void record_rows(tl_stdout_table *self)
{
    if (self->rows.size)
        tl_records_add(&self->records, tl_buffer_span(&self->rows));
    tl_buffer_clear(&self->rows);
}

/* Passes on the whole lines of a log at once, if none can name a secret. Returns the rest. */
static tl_span skip_plain_lines(tl_stdout_table *self, tl_span bytes)
{
    if (self->state != TL_TABLE_SOUGHT || !self->is_log || self->mark || self->heading.size ||
        self->line.size || self->long_line)
        return bytes;
    const char *end = memrchr(bytes.data, '\n', bytes.size);
    tl_span lines = tl_span_first(bytes, end ? (size_t)(end + 1 - bytes.data) : 0);
    if (tl_prefilter_matches(&self->prefilter, lines))
        return bytes;
    tl_lines_add(self->lines, lines);
    return tl_span_after(bytes, lines.size);
}

void tl_stdout_table_add(tl_stdout_table *self, tl_span bytes)
{
    bool is_first_line = true;
    while (bytes.size && self->state != TL_TABLE_ABSENT) {
        const char *end = memchr(bytes.data, '\n', bytes.size);
        tl_span part = {bytes.data, end ? (size_t)(end + 1 - bytes.data) : bytes.size};
        take_part(self, part, end != NULL);
        bytes = tl_span_after(bytes, part.size);
        if (is_first_line) /* which may have ended one that was held */
            bytes = skip_plain_lines(self, bytes);
        is_first_line = false;
    }
    tl_lines_add(self->lines, bytes);
    record_rows(self);
}

void tl_stdout_table_finish(tl_stdout_table *self)
{
    if (self->line.size)
        sort_line(self, tl_buffer_span(&self->line));
    release_heading(self);
    if (self->state == TL_TABLE_SOUGHT)
        give_up(self);
    if (self->state == TL_TABLE_FOUND) {
        record_rows(self);
        tl_records_end(&self->records, true);
        tl_records_free(&self->records);
        tapline_path_close(self->records.buffer.path);
    }
    tl_buffer_free(&self->first_row);
    tl_buffer_free(&self->heading);
    tl_buffer_free(&self->line);
    tl_buffer_free(&self->rows);
}
