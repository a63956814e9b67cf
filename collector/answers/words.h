/* words.h - numbers and cells as they are written in a sentence. */
#ifndef TL_ANSWERS_WORDS_H
#define TL_ANSWERS_WORDS_H

#include "collector/answers/contrast.h"
#include "collector/rows/table.h"

/* Lasts to the end of the statement that made it: `printf("%s", tl_count_words(n).text)`. */
typedef struct {
    char text[48];
} tl_words;

tl_words tl_count_words(uint64_t count); /* 1,234 */
tl_words tl_rows_words(uint64_t count);  /* 1 row; 1,234 rows */
tl_words tl_number_words(double number); /* 1,234.5, to 12 digits */

tl_words tl_duration_words(long long milliseconds); /* 80 ms, 2.5 s, 3m 07s, 2h 05m */
tl_words tl_period_words(long long seconds);        /* exactly, and as it is typed: 7d, 1h30m */

/* 12%, 3.5%, <0.1%, >99.9%: only nothing is 0%, and only all is 100%. */
tl_words tl_share_words(double share);

/* Adds `exit 3` or `SIGKILL`, given an exit code with the signal after it. Adds nothing for 0. */
void tl_exit_words(const tl_value *exit, tl_buffer *out);

#endif
