/* scan.h - finds where records and fields end, without taking them apart.
 *
 * It agrees with libcsv on any input: a quote opens a field only as its first byte, CR and LF both
 * end a record, and empty lines are not records. A text may be given in pieces of any size. */
#ifndef TL_CSV_SCAN_H
#define TL_CSV_SCAN_H

#include "proto/base/buffer.h"

typedef enum {
    TL_CSV_BETWEEN_RECORDS,
    TL_CSV_AFTER_SEPARATOR,
    TL_CSV_IN_FIELD,
    TL_CSV_IN_QUOTES,
    TL_CSV_AFTER_QUOTE, /* which ends the field, unless the next byte says otherwise */
} tl_csv_state;

/* Set `separator` and leave the rest zero. A text that ends in a state other than
 * TL_CSV_BETWEEN_RECORDS has one more record, with no line break after it. */
typedef struct {
    char separator;
    bool portable; /* do without AVX2, even where there is some */
    tl_csv_state state;
    bool has_text, has_separator; /* of the record that has begun */
} tl_csv_scanner;

typedef struct {
    size_t records; /* how many ended in this piece */
    size_t size;    /* the bytes up to the last line break outside quotes; 0 if there is none */
    size_t stops;   /* as tl_csv_scan_stops would list; not set if `limit` was reached */

    /* Nor is this. A record may be blank: it is all separators, or has none and ends in a space, a
     * tab or a backtick. Or one has text after a closing quote, and may run on over other lines. */
    bool odd;
} tl_csv_extent;

tl_csv_extent tl_csv_scan(tl_csv_scanner *self, tl_span text);

/* The same, but if `limit` records end in the piece, it stops just after the first byte of the last
 * one's line break, and goes on from there. `limit` is at least 1. */
tl_csv_extent tl_csv_scan_some(tl_csv_scanner *self, tl_span text, size_t limit);

/* Takes the first record off the front of `text`, which starts between records, and gives it
 * without its line break. An empty result means that there is none. */
tl_span tl_csv_take_record(char separator, tl_span *text);

/* tl_csv_scan_stops may write over this many entries more than it returns. */
#define TL_CSV_STOPS_SLACK 12

/* Lists, as `base` plus an offset, each byte that ends a field and each that shows a quote to be
 * stray. Only the first kind is a separator or a line break. Returns how many there are. */
size_t tl_csv_scan_stops(tl_csv_scanner *self, tl_span text, uint32_t base, uint32_t *stops);

/* The line breaks in a text, in quotes or not. CRLF is one. */
size_t tl_csv_count_lines(tl_span text);

size_t tl_csv_count_byte(tl_span text, char byte);

#endif
