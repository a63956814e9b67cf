#include "collector/answers/words.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "proto/base/escape.h"
#include "proto/value/value_text.h"

enum { QUOTED_BYTES = 60 };

static const tl_field remark_field = {"message", TL_TEXT};
const tl_schema tl_remark_schema = {&remark_field, 1};

static tl_words join_words(const char *before, uint64_t count, const char *after)
{
    tl_words words;
    tl_buffer digits = {0};
    tl_show_count(&(tl_value){.unsigned_integer = count}, 0, &digits);
    snprintf(words.text, sizeof words.text, "%s%s%s", before, tl_buffer_text(&digits), after);
    tl_buffer_free(&digits);
    return words;
}

tl_words tl_count_words(uint64_t count)
{
    return join_words("", count, "");
}

tl_words tl_rows_words(uint64_t count)
{
    return join_words("", count, count == 1 ? " row" : " rows");
}

tl_words tl_number_words(double number)
{
    tl_words words;
    snprintf(words.text, sizeof words.text, "%.12g", number);
    if (strpbrk(words.text, "en"))
        return words;
    double whole = trunc(fabs(strtod(words.text, NULL)));
    return join_words(number < 0 ? "-" : "", (uint64_t)whole, strchr(words.text, '.') ?: "");
}

tl_words tl_share_words(double share)
{
    if (share > 0 && share < 0.001)
        return (tl_words){"<0.1%"};
    if (share > 0.999 && share < 1)
        return (tl_words){">99.9%"};
    tl_words words;
    snprintf(words.text, sizeof words.text, "%.10g%%", round(share * 1000) / 10);
    return words;
}

void tl_cell_quote(const tl_value *text, tl_buffer *out)
{
    if (text->null) {
        tl_buffer_add_text(out, "NULL");
        return;
    }
    tl_span shown = tl_utf8_first(text->text, QUOTED_BYTES);
    size_t quotes = !tl_text_is_number(shown) || memchr(shown.data, ' ', shown.size);
    tl_buffer_add(out, "'", quotes);
    tl_buffer_add(out, shown.data, shown.size);
    tl_buffer_add_text(out, shown.size < text->text.size ? "…" : "");
    tl_buffer_add(out, "'", quotes);
}

tl_colour tl_show_cell(const tl_value *row, size_t field, tl_buffer *text)
{
    tl_cell_quote(&row[field], text);
    return row[field].null ? TL_DIM : TL_PLAIN;
}

void tl_remark(tl_table *remarks, const char *format, ...)
{
    tl_buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    tl_buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    bool known = false;
    for (size_t i = 0; i < remarks->rows; i++)
        known |= strcmp(tl_table_row(remarks, i)->text.data, tl_buffer_text(&text)) == 0;
    if (!known)
        tl_table_add(remarks, &(tl_value){.text = tl_buffer_span(&text)});
    remarks->cells.failed |= text.failed;
    tl_buffer_free(&text);
}

void tl_remark_lines(tl_table *remarks, const tl_buffer *lines)
{
    for (const char *line = tl_buffer_span(lines).data, *last = line + lines->size, *end;
         (end = memchr(line, '\n', (size_t)(last - line))); line = end + 1)
        tl_remark(remarks, "%.*s", (int)(end - line), line);
    remarks->cells.failed |= lines->failed;
}

static tl_colour look_remark(const tl_value *row, size_t field, tl_buffer *text)
{
    tl_buffer_add_text(text, "• ");
    return tl_show_text(row, field, text);
}

void tl_remarks_draw(tl_page page, const tl_table *remarks)
{
    static const tl_grid_column columns[] = {{NULL, 0, look_remark}};
    tl_page_section(page, "Notes", TL_GRID(columns), remarks);
}
