#include "agent/wrap/probe/printed.h"

#include <inttypes.h>

#include "proto/base/characters.h"
#include "proto/csv/scan.h"
#include "proto/csv/syntax.h"
#include "proto/value/digits.h"

/* ---- The look of lines ---- */

static bool is_made_of(tl_span line, const char *bytes)
{
    for (size_t i = 0; i < line.size; i++)
        if (!line.data[i] || !strchr(bytes, line.data[i]))
            return false;
    return line.size > 0;
}

static bool starts_with(tl_span line, char byte)
{
    return line.size && line.data[0] == byte;
}

static bool ends_with(tl_span line, char byte)
{
    return line.size && line.data[line.size - 1] == byte;
}

static bool has_pipe(tl_span line)
{
    return memchr(line.data, '|', line.size);
}

bool tl_printed_is_border(tl_span line)
{
    return line.size > 2 && starts_with(line, '+') && ends_with(line, '+') && line.data[1] == '-' &&
           is_made_of(line, "+-");
}

/* Takes the first character, and gives the columns that it fills on a terminal. */
static size_t take_width(tl_span *text)
{
    int32_t code;
    tl_character_take(text, &code);
    return code < 0x80 ? 1 : (size_t)utf8proc_charwidth(code);
}

static size_t width_of(tl_span text)
{
    return tl_form_measure(&(tl_form){.syntax = TL_SYNTAX(PRINTED)}, text);
}

tl_printed_style tl_printed_style_of(tl_span header, tl_span rule)
{
    if (tl_printed_is_border(rule))
        return starts_with(header, '|') && ends_with(header, '|') ? TL_PRINTED_BOXED
                                                                  : TL_PRINTED_NONE;
    if (rule.size > 2 && starts_with(rule, '-') && is_made_of(rule, "+-")) {
        /* With one column, only its exact padding tells the header from an underlined heading. */
        bool fits = memchr(rule.data, '+', rule.size)
                        ? has_pipe(header)
                        : ends_with(header, ' ') && width_of(header) == rule.size;
        return fits && starts_with(header, ' ') ? TL_PRINTED_ALIGNED : TL_PRINTED_NONE;
    }
    /* A row such as `-|-` may be placeholders in a file that pipes separate. */
    bool is_rule = is_made_of(rule, "|-: ") && has_pipe(rule) &&
                   memmem(rule.data, rule.size, "---", starts_with(rule, '|') ? 1 : 3);
    return is_rule && has_pipe(header) ? TL_PRINTED_MARKDOWN : TL_PRINTED_NONE;
}

bool tl_printed_is_row(tl_printed_style style, tl_span line)
{
    if (style == TL_PRINTED_MARKDOWN)
        return has_pipe(line);
    return style != TL_PRINTED_NONE && starts_with(line, style == TL_PRINTED_BOXED ? '|' : ' ');
}

/* ---- Cells ---- */

static size_t cell_count(const tl_printed *self)
{
    return self->cells.size / sizeof(tl_span);
}

static const tl_span *cells_of(const tl_printed *self)
{
    return (const tl_span *)self->cells.data;
}

static void add_cell(tl_printed *self, const char *start, const char *end)
{
    tl_buffer_add(&self->cells, &(tl_span){start, (size_t)(end - start)}, sizeof(tl_span));
}

/* Adds the padded cells of a line. With `by_rule`, a pipe counts only where the rule has a plus. */
static void split(tl_printed *self, tl_span line, bool by_rule)
{
    const bool markdown = self->style == TL_PRINTED_MARKDOWN;
    line = markdown ? tl_trim_blanks(line) : line;
    const size_t edge = self->style != TL_PRINTED_ALIGNED && starts_with(line, '|');
    const char *start = line.data + edge, *end = line.data + line.size;
    size_t column = edge;
    for (tl_span rest = tl_span_after(line, edge); rest.size;) {
        const char *at = rest.data;
        bool escaped = markdown && at > line.data && at[-1] == '\\';
        bool ruled = column < self->rule.size && self->rule.data[column] == '+';
        column += take_width(&rest);
        if (*at == '|' && !escaped && (ruled || !by_rule)) {
            add_cell(self, start, at);
            start = at + 1;
        }
    }
    if (start < end || self->style == TL_PRINTED_ALIGNED)
        add_cell(self, start, end);
}

/* Clients differ on the width of some characters, so places matter only if a value has a pipe. */
static bool split_row(tl_printed *self, tl_span line, size_t width)
{
    size_t before = cell_count(self);
    split(self, line, false);
    if (cell_count(self) > before + width && self->style != TL_PRINTED_MARKDOWN) {
        self->cells.size = before * sizeof(tl_span);
        split(self, line, true);
    }
    return cell_count(self) == before + width;
}

/* psql ends a cell with a plus if the value goes on in the next line. It pads the last column only
 * then, so there a plus that falls short of the rule's end is part of the value. */
static bool goes_on(const tl_printed *self, tl_span cell, bool is_last)
{
    if (self->style != TL_PRINTED_ALIGNED || !ends_with(cell, '+'))
        return false;
    const char *joint = memrchr(self->rule.data, '+', self->rule.size);
    size_t room = self->rule.size - (joint ? (size_t)(joint + 1 - self->rule.data) : 0);
    return !is_last || width_of(cell) >= room;
}

static void add_unpadded(tl_printed *self, tl_span cell, bool keep_indent)
{
    tl_span text = tl_trim_blanks(cell);
    if (keep_indent && text.size && text.data > cell.data)
        text = (tl_span){cell.data + 1, (size_t)(text.data + text.size - cell.data - 1)};
    for (const char *at;
         self->style == TL_PRINTED_MARKDOWN && (at = memmem(text.data, text.size, "\\|", 2));) {
        tl_buffer_add(&self->text, text.data, (size_t)(at - text.data));
        text = tl_span_after(text, (size_t)(at + 1 - text.data));
    }
    tl_buffer_add(&self->text, text.data, text.size);
}

/* The value in a column of `cells`, which has `width` of them for each line of the row. */
static tl_span value_of(tl_printed *self, size_t column, size_t width)
{
    tl_buffer_clear(&self->text);
    for (size_t i = column; i < cell_count(self); i += width) {
        tl_span cell = cells_of(self)[i];
        bool more = goes_on(self, cell, column + 1 == width);
        add_unpadded(self, tl_span_first(cell, cell.size - more), more || i > column);
        if (!more)
            break;
        tl_buffer_add_byte(&self->text, '\n');
    }
    return tl_buffer_span(&self->text);
}

/* ---- Rows ---- */

/* The first row shows what stands round the values. */
static void show_borders(const tl_printed *self, tl_span line, tl_form *form)
{
    bool aligned = self->style == TL_PRINTED_ALIGNED;
    size_t margin = self->style != TL_PRINTED_MARKDOWN || memmem(line.data, line.size, "| ", 2);
    tl_span prefix = {"| ", starts_with(line, '|') ? 1 + margin : 0};
    tl_span suffix = tl_span_of(aligned || !ends_with(line, '|') ? "" : margin ? " |" : "|");
    form->prefix = tl_wire_bytes(aligned ? tl_span_of(" ") : prefix);
    form->separator = tl_wire_bytes(tl_span_of(margin ? " | " : "|"));
    form->suffix = tl_wire_bytes(suffix);
    form->null = tl_wire_bytes(tl_span_of(self->style == TL_PRINTED_BOXED ? "NULL" : ""));
    form->escaped = self->style == TL_PRINTED_MARKDOWN;
}

static void show_row(const tl_printed *self, tl_span line, tl_row_buffer *buffer)
{
    tl_form *form = &buffer->habits.form;
    if (!form->separator.len) {
        show_borders(self, line, form);
        buffer->habits.changed = true;
    }
    for (size_t i = 0, width = buffer->table.width; i < width; i++) {
        tl_span cell = cells_of(self)[i];
        bool margin = form->separator.len > 1;
        cell = tl_span_after(cell, margin && (i || form->prefix.len) && starts_with(cell, ' '));
        cell.size -= margin && (i + 1 < width || form->suffix.len) && ends_with(cell, ' ');
        tl_habits_see_padding(&buffer->habits, i, cell);
    }
    tl_habits_see_padded(&buffer->habits, line);
}

static void add_row(tl_printed *self, tl_span record, tl_row_buffer *buffer)
{
    size_t row = tl_row_buffer_rows(buffer), width = buffer->table.width;
    for (size_t i = 0; i < width; i++) {
        tl_span text = value_of(self, i, width);
        bool null = self->style == TL_PRINTED_BOXED
                        ? text.size == 4 && memcmp(text.data, "NULL", 4) == 0
                        : text.size == 0;
        tl_column_builder *column = &buffer->table.columns[i];
        tl_column_builder_add(column, &(tl_value){.text = text, .null = null});
        column->values.failed |= self->text.failed;
    }
    show_row(self, record, buffer);
    tl_row_buffer_end_row(buffer, row);
}

/* Ends the row whose lines are in `record`, if there is one. Its habits are learnt from `line`, the
 * latest of the input, if that is all of it. */
static void end_record(tl_printed *self, tl_span line, tl_row_buffer *buffer)
{
    tl_span record = line.size == self->record.size ? line : tl_buffer_span(&self->record);
    if (record.size == 0)
        return;
    tl_buffer_clear(&self->cells);
    bool fits = !self->record.failed;
    if (self->style == TL_PRINTED_ALIGNED)
        for (tl_span rest = record; fits && rest.size;)
            fits = split_row(self, tl_take_line(&rest, '\n'), buffer->table.width);
    else
        fits = fits && split_row(self, record, buffer->table.width) &&
               (self->style != TL_PRINTED_BOXED || ends_with(record, '|'));
    if (self->foreign)
        tl_row_buffer_add_raw(buffer, record, "is in a table with other columns than the first");
    else if (!fits)
        tl_row_buffer_add_raw(buffer, record, "does not have the columns of the header");
    else
        add_row(self, record, buffer);
    tl_buffer_clear(&self->record);
}

/* How many columns the rule has. */
static size_t ruled_width(const tl_printed *self)
{
    size_t joints = tl_csv_count_byte(tl_buffer_span(&self->rule), '+');
    return self->style == TL_PRINTED_BOXED ? joints - 1 : joints + 1;
}

/* Whether the row goes on after this line, which is the last of `record`. MySQL prints a line break
 * in a value as it is. */
static bool is_unfinished(tl_printed *self, tl_span line)
{
    if (self->style == TL_PRINTED_MARKDOWN || self->record.size > TL_CSV_RECORD_MAX)
        return false;
    size_t width = ruled_width(self);
    if (self->style == TL_PRINTED_BOXED)
        return !ends_with(line, '|');
    tl_buffer_clear(&self->cells);
    if (!memchr(line.data, '+', line.size) || !split_row(self, line, width))
        return false;
    for (size_t i = 0; i < width; i++)
        if (goes_on(self, cells_of(self)[i], i + 1 == width))
            return true;
    return false;
}

static void add_line(tl_printed *self, tl_span line, tl_row_buffer *buffer)
{
    tl_buffer_add(&self->record, "\n", self->record.size > 0);
    tl_buffer_add(&self->record, line.data, line.size);
    if (!is_unfinished(self, line))
        end_record(self, line, buffer);
}

/* ---- Tables ---- */

static void adopt(const tl_column_builder *names, tl_row_buffer *buffer)
{
    tl_column view = tl_column_builder_view(names);
    tl_csv_dialect dialect = {.has_header = true};
    buffer->count_only |=
        tl_column_builder_failed(names) || names->rows > TL_COLUMNS_MAX ||
        tl_csv_header_schema(&view, names->rows, &buffer->arena, &dialect.schema) < 0;
    if (!buffer->count_only)
        tl_row_buffer_adopt(buffer, &dialect);
}

static void begin_table(tl_printed *self, tl_span header, tl_span rule, tl_row_buffer *buffer)
{
    self->other_lines--; /* the header was taken for one */
    tl_buffer_clear(&self->rule);
    tl_buffer_add(&self->rule, rule.data, rule.size);
    tl_buffer_clear(&self->cells);
    split_row(self, header, ruled_width(self));
    tl_column_builder names = {0};
    tl_buffer joined = {0};
    for (size_t i = 0, width = cell_count(self); i < width; i++) {
        tl_span name = value_of(self, i, width);
        tl_column_builder_add_text(&names, name.data, name.size);
        tl_buffer_add(&joined, name.data, name.size);
        tl_buffer_add_byte(&joined, '\n');
    }
    if (self->names.size == 0) {
        tl_buffer_add(&self->names, joined.data, joined.size);
        adopt(&names, buffer);
    }
    self->foreign = !tl_span_equal(tl_buffer_span(&joined), tl_buffer_span(&self->names));
    /* Its rows will be raw text, which no mask reaches into. */
    buffer->secret |= self->foreign && tl_row_buffer_mentions_secret(buffer, header);
    tl_buffer_free(&joined);
    tl_column_builder_free(&names);
}

static void seek_table(tl_printed *self, tl_span line, tl_row_buffer *buffer)
{
    tl_span previous = tl_buffer_span(&self->previous);
    self->style = tl_printed_style_of(previous, line);
    if (self->style)
        begin_table(self, previous, line, buffer);
    else if (tl_trim_blanks(line).size && !tl_printed_is_border(line) && !tl_is_row_count(line) &&
             !tl_csv_is_fence(line))
        self->other_lines++;
    tl_buffer_clear(&self->previous);
    tl_buffer_add(&self->previous, line.data, self->style ? 0 : line.size);
}

void tl_printed_add(tl_printed *self, tl_span line, tl_row_buffer *buffer)
{
    bool boxed = self->style == TL_PRINTED_BOXED, is_border = boxed && tl_printed_is_border(line);
    /* Some programs draw a border under every row, so it takes a second to begin another table. */
    bool ends = is_border ? self->after_border
                : boxed
                    ? self->after_border || self->record.size == 0
                    : self->style != TL_PRINTED_ALIGNED || line.size == 0 || tl_is_row_count(line);
    self->after_border = is_border;
    if (tl_printed_is_row(self->style, line) || (boxed && self->record.size && !is_border)) {
        add_line(self, line, buffer);
        return;
    }
    end_record(self, tl_span_of(""), buffer);
    if (ends)
        seek_table(self, line, buffer);
    else
        self->other_lines += !is_border; /* such as a notice that came between psql's rows */
}

void tl_printed_end(tl_printed *self, tl_row_buffer *buffer)
{
    end_record(self, tl_span_of(""), buffer);
    if (self->other_lines)
        tl_row_buffer_log(buffer, TAPLINE_INFORMATION,
                          "lines outside the table are not rows: %" PRIu64, self->other_lines);
}

void tl_printed_free(tl_printed *self)
{
    tl_buffer *buffers[] = {&self->rule,   &self->previous, &self->names,
                            &self->record, &self->cells,    &self->text};
    for (size_t i = 0; i < TL_COUNT(buffers); i++)
        tl_buffer_free(buffers[i]);
}
