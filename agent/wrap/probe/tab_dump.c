#include "agent/wrap/probe/tab_dump.h"

#include "agent/wrap/probe/sniff.h"
#include "proto/csv/scan.h"
#include "proto/csv/syntax.h"

#define MARK TL_CSV_LONE_NULL
#define WORD "NULL"

static const char escapes[] = "\\tnrbfv0'", escaped[] = "\\\t\n\r\b\f\v\0'";

static const char *find_escape(const char *at, const char *end)
{
    return end - at > 1 && at[1] ? strchr(escapes, at[1]) : NULL;
}

/* One backslash that begins no escape, as in `C:\Users`, shows that the writer uses none. */
static tl_escapes judge_escapes(tl_span lines)
{
    tl_escapes found = TL_ESCAPES_UNKNOWN;
    const char *end = lines.data + lines.size;
    for (const char *at = lines.data; (at = memchr(at, '\\', (size_t)(end - at))); at += 2) {
        if (find_escape(at, end))
            found = TL_ESCAPES_USED;
        else if (end - at < 2 || at[1] != 'N' ||
                 (end - at > 2 && at[2] != '\t' && !tl_csv_is_break(at[2])))
            return TL_ESCAPES_UNUSED;
    }
    return found;
}

/* Whether quotes hold a tab or a line break in a value, or a quote is doubled inside one. */
static bool shows_quoting(tl_span lines, size_t width)
{
    while (memchr(lines.data, '"', lines.size)) {
        tl_span line = tl_take_line(&lines, '\n');
        bool opens = (line.size && *line.data == '"') || memmem(line.data, line.size, "\t\"", 2);
        tl_span rest = lines, next = tl_take_line(&rest, '\n');
        bool ragged = tl_csv_count_byte(line, '\t') + 1 != width ||
                      (rest.size < lines.size && tl_csv_count_byte(next, '\t') + 1 != width);
        if (opens && (ragged || memmem(line.data, line.size, "\"\"", 2)))
            return true;
    }
    return false;
}

void tl_tab_dump_observe(tl_tab_dump *self, tl_span lines, const tl_row_buffer *buffer)
{
    self->has_mark = self->has_mark || tl_has_tab_cell(lines, MARK);
    if (self->escapes == TL_ESCAPES_UNKNOWN)
        self->escapes = judge_escapes(lines);
    if (self->found || self->quoted)
        return;
    self->quoted = shows_quoting(lines, buffer->table.width);
    self->found = !self->quoted && (self->has_mark || tl_has_tab_cell(lines, WORD));
}

void tl_tab_dump_end(const tl_tab_dump *self, const tl_row_buffer *buffer)
{
    if (self->found || self->quoted || self->escapes != TL_ESCAPES_USED)
        return;
    tl_row_buffer_log(buffer, TAPLINE_WARNING,
                      "backslashes, as in \\t and \\n, are kept as text; give --input dump if they "
                      "are a database's escapes, and otherwise --input csv --separator tab");
}

static tl_span unescape(tl_tab_dump *self, tl_span cell)
{
    const char *at = cell.data, *end = at + cell.size;
    if (self->escapes != TL_ESCAPES_USED || !memchr(at, '\\', cell.size))
        return cell;
    for (tl_buffer_clear(&self->text); at < end; at++) {
        const char *escape = *at == '\\' ? find_escape(at, end) : NULL;
        tl_buffer_add(&self->text, escape ? &escaped[escape - escapes] : at, 1);
        at += escape != NULL;
    }
    return tl_buffer_span(&self->text);
}

static tl_span take_cell(tl_span *line)
{
    const char *tab = memchr(line->data, '\t', line->size);
    tl_span cell = {line->data, tab ? (size_t)(tab - line->data) : line->size};
    *line = tl_span_after(*line, cell.size + (tab != NULL));
    return cell;
}

static void show_row(tl_tab_dump *self, tl_span line, tl_span null, tl_row_buffer *buffer)
{
    tl_form *form = &buffer->habits.form;
    if (!tl_span_equal(tl_wire_span(form->null), null) || form->syntax != TL_SYNTAX(DUMP)) {
        tl_row_buffer_flush(buffer); /* earlier rows keep the form that they had */
        form->syntax = TL_SYNTAX(DUMP);
        form->null = tl_wire_bytes(null);
        form->suffix.len = 0;
        buffer->habits.changed = true;
    }
    for (tl_span rest = line; self->escapes == TL_ESCAPES_USED && rest.size;) {
        tl_span cell = take_cell(&rest);
        if (tl_habits_may_escape(&buffer->habits, cell) && !tl_span_equal(cell, null))
            tl_row_buffer_see_escapes(buffer, cell, unescape(self, cell));
    }
    tl_habits_see_line(&buffer->habits, line);
}

void tl_tab_dump_add_row(tl_tab_dump *self, tl_span line, tl_row_buffer *buffer)
{
    size_t count = tl_csv_count_byte(line, '\t') + 1;
    if (count != buffer->table.width) {
        tl_row_buffer_add_raw(buffer, line,
                              count < buffer->table.width ? "has too few fields"
                                                          : "has too many fields");
        buffer->secret = buffer->secret || tl_may_head_secrets(line, 1, buffer);
        return;
    }
    const tl_span null = tl_span_of(self->has_mark ? MARK : WORD);
    show_row(self, line, null, buffer);
    size_t row = tl_row_buffer_rows(buffer);
    for (size_t i = 0; i < count; i++) {
        tl_span cell = take_cell(&line);
        tl_column_builder *column = &buffer->table.columns[i];
        tl_value value = {.text = unescape(self, cell), .null = tl_span_equal(cell, null)};
        tl_column_builder_add(column, &value);
        column->values.failed |= self->text.failed;
    }
    tl_row_buffer_end_row(buffer, row);
}
