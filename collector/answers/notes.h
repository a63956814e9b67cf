/* notes.h - the things in an answer that its reader should not miss. */
#ifndef TL_ANSWERS_NOTES_H
#define TL_ANSWERS_NOTES_H

#include "collector/render/screen.h"
#include "collector/rows/table.h"

/* The level is `error`, `warning` or `info`. */
enum { TL_NOTE_LEVEL, TL_NOTE_TEXT, TL_NOTE_FIELDS };
extern const tl_schema tl_note_schema;

void tl_note(tl_table *notes, const char *level, const char *format, ...) TL_PRINTF(3);

/* Frees `text`, which makes no note if it is empty. */
void tl_note_take(tl_table *notes, const char *level, tl_buffer *text);

tl_colour tl_note_colour(const tl_value *note);

#endif
