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

tl_colour tl_note_colour(const tl_value *note)
{
    const char *level = note[TL_NOTE_LEVEL].text.data;
    return strcmp(level, "error") == 0     ? TL_RED
           : strcmp(level, "warning") == 0 ? TL_YELLOW
                                           : TL_PLAIN;
}
