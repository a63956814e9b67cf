/* pattern.h - what a line of a log says, apart from what changes each time that it is printed. */
#ifndef TL_ANSWERS_LOG_PATTERN_H
#define TL_ANSWERS_LOG_PATTERN_H

#include "proto/base/buffer.h"

enum {
    TL_LINE_BYTES = 2000, /* of a line that are read */
    TL_LINE_VALUES = 32,  /* of a line that may be counts */
};

/* Copies at most `room` bytes, without colour codes and with a space for NUL. Returns how many. */
size_t tl_drop_colours(tl_span line, char *out, size_t room);

/* The start of a line without its colour codes. The text ends with a NUL, and has no other. */
typedef struct {
    size_t size;
    char text[TL_LINE_BYTES + 1];
} tl_plain_line;

void tl_plain_line_read(tl_plain_line *self, tl_span line);

/* A line with `*` for each value: a number, a time, a date or an id. */
typedef struct {
    size_t size;
    char text[TL_LINE_BYTES];
    size_t value_count;
    struct {
        size_t at;    /* where its `*` is */
        tl_span text; /* in the line */
    } values[TL_LINE_VALUES];
} tl_pattern;

void tl_pattern_read(tl_pattern *self, const tl_plain_line *line);

/* Returns NAN unless the value is a number that says how much of something there was. */
double tl_count_of(const tl_plain_line *plain, tl_span value);

/* The hash of an error's pattern, which also leaves out the data that it quotes. 0 if it is empty.
 */
uint64_t tl_pattern_of_error(tl_span error);

/* What a line says of itself, from the least grave to the most. */
typedef enum {
    TL_SAYS_NOTHING,
    TL_SAYS_WARNING,
    TL_SAYS_TALLY,   /* `2 errors` */
    TL_SAYS_FAILURE, /* `the load failed` */
    TL_SAYS_ERROR,   /* `ERROR: no such table` */
    TL_SAYS_FATAL,
} tl_severity;

tl_severity tl_severity_of(const tl_plain_line *line);

#endif
