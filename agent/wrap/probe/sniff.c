#include "agent/wrap/probe/sniff.h"

#include "agent/wrap/probe/fixed.h"
#include "agent/wrap/probe/printed.h"
#include "proto/csv/header.h"
#include "proto/csv/scan.h"
#include "proto/csv/syntax.h"

enum {
    HEADER_LINES = 16,
    LATE_HEADER_LINES = 2, /* under a title that was taken for the header */
    TITLE_LINES = 8,       /* that may come before the rule of a printed table */
    NAME_SIZE_MAX = 80,
};

/* LF, unless there are only CRs. Returns 0 if no line is known to have ended. */
static char find_line_end(tl_span head)
{
    if (memchr(head.data, '\n', head.size))
        return '\n';
    return head.size && memchr(head.data, '\r', head.size - 1) ? '\r' : 0;
}

static bool is_one_of(char byte, const char *bytes)
{
    return byte && strchr(bytes, byte);
}

/* Whether the text starts with `opener`, and then after any spaces with one of `next`. */
static bool opens(tl_span text, char opener, const char *next)
{
    size_t at = 1;
    while (at < text.size && is_one_of(text.data[at], " \t"))
        at++;
    return at < text.size && text.data[0] == opener && is_one_of(text.data[at], next);
}

/* Its commas would pass for a table's, and its values for the names of columns. */
static bool is_other_json(tl_span text)
{
    return opens(text, '[', "{[\"\r\n") || opens(text, '{', "\r\n");
}

/* A first line that is no object may be a banner, or the end of one that was cut. */
static bool is_json_lines(tl_span text, char line_end)
{
    size_t objects = 0, lines = 0;
    for (; text.size && lines < HEADER_LINES; lines++) {
        objects += opens(text, '{', "\"}");
        if (objects > lines / 2)
            return true;
        tl_take_line(&text, line_end);
        text = tl_trim_blanks(text);
    }
    return false;
}

bool tl_may_head_secrets(tl_span head, size_t lines, tl_row_buffer *buffer)
{
    size_t start = 0, line = 0;
    bool is_name = true, spaced = false, in_table = false;
    for (size_t at = 0; at <= head.size && line < lines; at++) {
        char byte = at < head.size ? head.data[at] : '\n';
        bool separator = is_one_of(byte, TL_CSV_SEPARATORS);
        if (!separator && !tl_csv_is_break(byte)) {
            is_name &= !is_one_of(byte, ":=") && at - start < NAME_SIZE_MAX;
            spaced |= byte == ' ';
            continue;
        }
        if (is_name && (separator || in_table || !spaced) &&
            tl_row_buffer_mentions_secret(buffer, (tl_span){head.data + start, at - start}))
            return true;
        line += !separator && at > start;
        in_table = separator;
        start = at + 1;
        is_name = true;
        spaced = false;
    }
    return false;
}

static void suspect_secrets(tl_row_buffer *buffer, const char *options)
{
    buffer->count_only = true;
    tl_row_buffer_log(
        buffer, TAPLINE_WARNING,
        "rows are only counted: one of the first could be a header that names a column of "
        "secrets; say what the input is with %s",
        options);
}

static void choose_lines(tl_span head, tl_row_buffer *buffer)
{
    tl_row_buffer_add_column(buffer, tl_span_of("line"));
    buffer->names = TL_NAMES_NONE;
    if (buffer->options->input == TL_INPUT_LINES)
        return;
    buffer->freeform = is_other_json(tl_trim_blanks(head));
    if (buffer->freeform)
        tl_row_buffer_log(
            buffer, TAPLINE_WARNING,
            "the input looks like JSON, but not an object a line, so it is taken as plain "
            "lines; `jq -c '.[]'` makes rows of an array");
    if (tl_may_head_secrets(head, HEADER_LINES, buffer))
        suspect_secrets(buffer, "--input");
}

static void explain_refusal(const tl_error *error, tl_row_buffer *buffer)
{
    /* The one about a malformed header quotes it, and it may be a row. */
    bool quotes_input = strncmp(error->text, "line ", strlen("line ")) == 0;
    tl_error line;
    tl_error_set(
        &line, "the input could not be parsed as a table, and is taken as lines of raw text: %s\n",
        quotes_input ? "its first record has a stray quote or too many fields" : error->text);
    tl_row_buffer_warn(buffer, line.text);
}

static bool names_secret(void *buffer, tl_span name)
{
    return !memchr(name.data, '@', name.size) && tl_row_buffer_mentions_secret(buffer, name);
}

/* A TSV is read as a dump at once if the user says so, and otherwise when a NULL shows it. */
static void consider_dump(tl_span head, const tl_csv_dialect *dialect, tl_input input,
                          tl_input_format *format)
{
    const char *before = memrchr(head.data, '\n', dialect->size);
    tl_span rest = tl_span_after(head, before ? (size_t)(before + 1 - head.data) : 0);
    tl_span first = tl_take_line(&rest, '\n');
    if (input == TL_INPUT_DUMP)
        *format = (tl_input_format){TL_INPUT_DUMP, '\n',
                                    dialect->has_header ? head.size - rest.size : dialect->size};
    else if (input != TL_INPUT_CSV && !dialect->padded && dialect->schema.width > 1)
        format->may_be_dump = !memchr(first.data, '\r', first.size) && *first.data != '"' &&
                              tl_csv_count_byte(first, '\t') + 1 == dialect->schema.width;
}

/* Returns 0, -EAGAIN, or another negative errno if the input is no table. */
static int find_table(tl_span head, bool whole, tl_row_buffer *buffer, tl_input_format *format)
{
    const tl_probe_options *options = buffer->options;
    tl_csv_options csv = options->csv;
    if ((options->input == TL_INPUT_TSV || options->input == TL_INPUT_DUMP) && !csv.separator)
        csv.separator = '\t';
    tl_span rest = head, first = tl_take_line(&rest, '\n');
    csv.no_header |= !csv.header && !csv.skip_lines && memchr(first.data, '\t', first.size) &&
                     tl_has_tab_cell(first, TL_CSV_LONE_NULL); /* no column is named NULL */
    bool promised = options->input || csv.separator || csv.no_header || csv.header;
    csv.is_known_name = names_secret;
    csv.context = buffer;

    tl_arena arena = {0};
    tl_csv_dialect dialect;
    tl_error error;
    int result = tl_csv_dialect_find(head, whole, &csv, &arena, &dialect, &error);
    if (result < 0 && result != -EAGAIN && tl_trim_blanks(head).size)
        explain_refusal(&error, buffer);
    if (result == 0 &&
        (dialect.schema.width < (promised ? 1U : 2U) || (!promised && dialect.prose)))
        result = -ENOENT;
    if (result == 0) {
        tl_row_buffer_adopt(buffer, &dialect);
        if (buffer->names != TL_NAMES_SURE && !buffer->secret &&
            tl_may_head_secrets(tl_span_after(head, dialect.size), LATE_HEADER_LINES, buffer))
            suspect_secrets(buffer, "--header or --skip-lines");
        *format = (tl_input_format){TL_INPUT_CSV, dialect.separator, dialect.size};
        if (dialect.separator == '\t')
            consider_dump(head, &dialect, options->input, format);
        format->header = dialect.title_size;
    }
    tl_arena_free(&arena);
    return result;
}

static bool find_fixed_table(tl_span head, bool whole, tl_row_buffer *buffer,
                             tl_input_format *format)
{
    const tl_probe_options *options = buffer->options;
    const char line_end = format->separator;
    tl_span rest = head, first = {head.data};
    for (size_t i = 0; i < options->csv.skip_lines && rest.size; i++)
        tl_take_line(&rest, line_end);
    tl_span table = rest;
    while (rest.size && !tl_trim_blanks(first).size)
        first = tl_take_line(&rest, line_end);
    /* The line after the first may be the real header, and name a secret. */
    if (!whole && !memchr(rest.data, line_end, rest.size))
        return false;
    tl_span below = rest;
    bool has_header = tl_fixed_add_columns(buffer, first, tl_take_line(&below, line_end));
    table = has_header ? rest : table;
    *format = (tl_input_format){TL_INPUT_FIXED, line_end, head.size - table.size};
    format->header = has_header ? (size_t)(first.data - head.data) : format->start;
    for (size_t i = 0; i < LATE_HEADER_LINES && !options->csv.header && !buffer->secret; i++)
        if (!buffer->count_only &&
            tl_row_buffer_mentions_secret(buffer, tl_take_line(&table, line_end)))
            suspect_secrets(buffer, "--header or --skip-lines");
    return true;
}

/* A rule counts only under a short title. Below a row it may be part of a quoted value. */
static bool find_printed_table(tl_span head, bool whole, const tl_csv_options *options,
                               tl_input_format *format)
{
    const char line_end = format->separator;
    tl_span rest = head;
    for (size_t i = 0; i < options->skip_lines && rest.size; i++)
        tl_take_line(&rest, line_end);
    size_t title = head.size - rest.size;
    tl_span header = tl_take_line(&rest, line_end), above = header;
    for (size_t i = 0; i < TITLE_LINES && rest.size; i++) {
        if (!whole && !memchr(rest.data, line_end, rest.size))
            return false;
        tl_span rule = tl_take_line(&rest, line_end);
        if (tl_printed_style_of(header, rule)) {
            *format = (tl_input_format){TL_INPUT_PRINTED, line_end, head.size - rest.size, title};
            format->header =
                (size_t)((tl_printed_is_border(above) ? above : header).data - head.data);
            return true;
        }
        for (const char *mark = TL_CSV_SEPARATORS "{"; *mark; mark++)
            if (tl_looks_like_row(header, *mark))
                return false;
        above = header;
        header = rule;
    }
    return false;
}

bool tl_sniff(tl_span head, bool whole, tl_row_buffer *buffer, tl_input_format *format)
{
    tl_input input = buffer->options->input;
    char line_end = find_line_end(head);
    if (!line_end && !whole)
        return false;
    *format = (tl_input_format){TL_INPUT_LINES, line_end ?: '\n'};
    if (input == TL_INPUT_FIXED)
        return find_fixed_table(head, whole, buffer, format);
    const tl_csv_options *csv = &buffer->options->csv;
    if (!input && !csv->separator && !csv->no_header &&
        find_printed_table(head, whole, csv, format))
        return true;
    if (!input && is_other_json(tl_trim_blanks(head)))
        input = TL_INPUT_LINES;
    if (input == TL_INPUT_JSONL ||
        (!input && is_json_lines(tl_trim_blanks(head), format->separator))) {
        format->input = TL_INPUT_JSONL;
        buffer->freeform = true;
        return true;
    }
    int result = input == TL_INPUT_LINES ? -ENOENT : find_table(head, whole, buffer, format);
    if (result < 0 && result != -EAGAIN)
        choose_lines(head, buffer);
    return result != -EAGAIN;
}
