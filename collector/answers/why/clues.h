/* clues.h - what the text of an error says about the row that caused it. */
#ifndef TL_ANSWERS_WHY_CLUES_H
#define TL_ANSWERS_WHY_CLUES_H

#include "proto/base/buffer.h"

/* All zeros has none. */
typedef struct {
    tl_buffer text;  /* the error, without the indented lines in which tracebacks quote a script */
    uint64_t number; /* the first that it gives of a line or row of the input; or 0 */
    bool is_line;    /* a row's number is less sure, for it may count from 0 or count the header */
} tl_clues;

/* Adds the next lines of the error. */
void tl_clues_add(tl_clues *self, tl_span message);

typedef enum {
    TL_UNMENTIONED,
    TL_MENTIONED, /* as a word among others, which may be chance */
    TL_QUOTED,    /* in quotes, or after the name of its column */
} tl_mention;

tl_mention tl_clues_mention(const tl_clues *self, const char *column, tl_span value);

#endif
