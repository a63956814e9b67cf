/* Writes the flat files that layout.h describes. */
#include "proto/base/characters.h"
#include "proto/csv/layout.h"
#include "proto/value/ssis_text.h"

static void add(tl_buffer *out, tl_span text)
{
    tl_buffer_add(out, text.data, text.size);
}

static const char *find(tl_span text, tl_span mark)
{
    return mark.size ? memmem(text.data, text.size, mark.data, mark.size) : NULL;
}

static bool needs_qualifier(const tl_layout *self, tl_span text)
{
    return !text.size || find(text, self->qualifier) || find(text, self->separator) ||
           find(text, self->row_delimiter) || memchr(text.data, '\n', text.size) ||
           memchr(text.data, '\r', text.size) ||
           (text.size == self->null.size && find(text, self->null));
}

static void add_delimited(const tl_layout *self, size_t index, tl_span text, tl_buffer *out)
{
    const tl_layout_column *column = &self->columns[index];
    tl_span mark = self->qualifier;
    if (!mark.size ||
        !(column->qualified || needs_qualifier(self, text) || find(text, column->delimiter))) {
        add(out, text);
        return;
    }
    add(out, mark);
    for (const char *found; (found = find(text, mark));) {
        size_t size = (size_t)(found - text.data) + mark.size;
        tl_buffer_add(out, text.data, size);
        add(out, mark);
        text = tl_span_after(text, size);
    }
    add(out, text);
    add(out, mark);
}

static bool has_width(const tl_layout *self, size_t index)
{
    return self->format == TL_FIXED_WIDTH ||
           (self->format == TL_RAGGED_RIGHT && index + 1 < self->schema.width);
}

/* Adds a cell and what follows it. Returns false if it had to be cut. */
static bool add_cell(const tl_layout *self, size_t index, tl_span text, bool null, tl_buffer *out)
{
    const tl_layout_column *column = &self->columns[index];
    tl_span kept =
        has_width(self, index) ? tl_characters_first(text, (int64_t)column->width) : text;
    if (self->format == TL_DELIMITED && !null)
        add_delimited(self, index, text, out);
    else
        add(out, kept);
    size_t padding = has_width(self, index) ? column->width - tl_characters_count(kept) : 0;
    char *room = padding ? tl_buffer_extend(out, padding) : NULL;
    if (room)
        memset(room, ' ', padding);
    if (index + 1 == self->schema.width)
        add(out, self->row_delimiter);
    else if (self->format == TL_DELIMITED)
        add(out, column->delimiter.size ? column->delimiter : self->separator);
    return kept.size == text.size;
}

static tl_span spell(const tl_layout *self, size_t index, const tl_column *column, size_t row,
                     tl_buffer *text)
{
    const tl_layout_column *style = &self->columns[index];
    tl_spelling spelling = {style->as_ssis, style->without_zeros, self->decimal_comma};
    tl_value value = tl_column_value(column, row);
    text->size = 0;
    tl_value_spell(column->type, column->scale, &value, spelling, text);
    return tl_buffer_span(text);
}

void tl_layout_write_header(const tl_layout *self, tl_buffer *out)
{
    for (size_t i = 0; i < self->schema.width; i++)
        add_cell(self, i, tl_span_of(self->schema.fields[i].name), false, out);
}

int tl_layout_write_rows(const tl_layout *self, const tl_batch *batch, tl_buffer *out,
                         size_t *failed_row, tl_error *error)
{
    tl_buffer spelling = {0};
    int result = 0;
    for (size_t row = 0; result == 0 && row < batch->rows; row++) {
        for (size_t i = 0; result == 0 && i < batch->width; i++) {
            const tl_column *column = &batch->columns[i];
            bool null = tl_column_is_null(column, row);
            tl_span text = null                      ? self->null
                           : column->type == TL_TEXT ? tl_column_text(column, row)
                                                     : spell(self, i, column, row, &spelling);
            if (add_cell(self, i, text, null, out))
                continue;
            *failed_row = row;
            text = tl_characters_first(text, 200);
            result = tl_fail(error, -EDOM, "column '%s' is '%.*s', which is wider than %zu",
                             self->schema.fields[i].name, (int)text.size, text.data,
                             self->columns[i].width);
        }
    }
    out->failed |= spelling.failed;
    tl_buffer_free(&spelling);
    return result;
}
