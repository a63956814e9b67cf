#include "collector/answers/notes.h"

static const tl_field fields[TL_NOTE_FIELDS] = {{"level", TL_TEXT}, {"message", TL_TEXT}};
const tl_schema tl_note_schema = {fields, TL_NOTE_FIELDS};

void tl_note_take(tl_table *notes, const char *level, tl_buffer *text)
{
    if (text->size > 0)
        tl_table_add(notes, (tl_value[]){tl_text_value(level), {.text = tl_buffer_span(text)}});
    notes->cells.failed |= text->failed;
    tl_buffer_free(text);
}

void tl_note(tl_table *notes, const char *level, const char *format, ...)
{
    tl_buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    tl_buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    tl_note_take(notes, level, &text);
}

static const tl_field remark_field = {"message", TL_TEXT};
const tl_schema tl_remark_schema = {&remark_field, 1};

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
