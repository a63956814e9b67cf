/* notes.h - the warnings and remarks that an answer ends with. */
#ifndef TL_ANSWERS_NOTES_H
#define TL_ANSWERS_NOTES_H

#include "collector/rows/table.h"

/* The level is `error`, `warning` or `info`. */
enum { TL_NOTE_LEVEL, TL_NOTE_TEXT, TL_NOTE_FIELDS };
extern const tl_schema tl_note_schema;

void tl_note(tl_table *notes, const char *level, const char *format, ...) TL_PRINTF(3);

/* Frees `text`, which makes no note if it is empty. */
void tl_note_take(tl_table *notes, const char *level, tl_buffer *text);

/* A remark is a note that has no level. */
extern const tl_schema tl_remark_schema; /* one field, `message` */

/* Adds a row to a table of that schema, unless it has the same one. */
void tl_remark(tl_table *remarks, const char *format, ...) TL_PRINTF(2);

/* The same for each line of a buffer. */
void tl_remark_lines(tl_table *remarks, const tl_buffer *lines);

#endif
