/* words.h - numbers as they are written in a sentence, and the notes that an answer ends with.
 */
#ifndef TL_ANSWERS_WORDS_H
#define TL_ANSWERS_WORDS_H

#include "collector/render/page.h"

/* Lasts to the end of the statement that made it: `printf("%s", tl_count_words(n).text)`. */
typedef struct {
    char text[48];
} tl_words;

tl_words tl_count_words(uint64_t count); /* 1,234 */
tl_words tl_rows_words(uint64_t count);  /* 1 row; 1,234 rows */
tl_words tl_number_words(double number); /* 1,234.5, to 12 digits */

/* 12%, 3.5%, <0.1%, >99.9%: only nothing is 0%, and only all is 100%. */
tl_words tl_share_words(double share);

/* A cell for a sentence: NULL, or its text, in quotes unless it is a number, and cut if long. */
void tl_cell_quote(const tl_value *text, tl_buffer *out);

/* Writes a table's cell as the look does, but so that NULL and empty text can be seen. */
tl_cell_format tl_show_cell;

extern const tl_schema tl_remark_schema; /* one field, `message` */

/* Adds a row to a table of that schema, unless it has the same one. */
void tl_remark(tl_table *remarks, const char *format, ...) TL_PRINTF(2);

/* The same for each line of a buffer. */
void tl_remark_lines(tl_table *remarks, const tl_buffer *lines);

void tl_remarks_draw(tl_page page, const tl_table *remarks);

#endif
