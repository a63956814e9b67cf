/* records.h - turns a stream of bytes into the rows of a path. It counts all of them, and parses
 * those that a tap, the last rows or the profile want. Any bytes will do, in pieces of any size. */
#ifndef TL_PROBE_RECORDS_H
#define TL_PROBE_RECORDS_H

#include "agent/wrap/probe/json.h"
#include "agent/wrap/probe/printed.h"
#include "agent/wrap/probe/sniff.h"
#include "agent/wrap/probe/tab_dump.h"
#include "agent/wrap/probe/window.h"
#include "proto/csv/decoder.h"
#include "proto/csv/parser.h"
#include "proto/csv/scan.h"

/* Begin `buffer` as row_buffer.h says, and leave the rest zero. */
typedef struct {
    tl_row_buffer buffer;
    tl_window *window; /* gets the text of the rows; may be NULL */
    bool whole;        /* the input has come to its own end */

    tl_input_format format; /* its input is ANY until it is known */
    tl_buffer head;         /* all the text until then */
    bool drafted;           /* the head has rows, and does not look like the lines above a table */

    Tapline__Form__Compression compression; /* that the bytes came in */
    tl_csv_decoder decoder;
    bool encoding_judged;
    tl_buffer decoded;
    tl_buffer unfinished; /* the start of a record */
    tl_buffer picked;     /* the records that the profile wants of a piece */
    bool overlong;        /* the rest of this line is to be let by */

    uint64_t checked; /* how many bytes were parsed though nobody wanted their rows */
    bool sampled;     /* some rows were not parsed */
    tl_csv_scanner scanner;
    tl_csv_parser parser, line_parser; /* the second is for a record whose bad quote ran on */
    tl_json_lines json;
    tl_printed printed;
    tl_tab_dump dump;
} tl_records;

void tl_records_add(tl_records *self, tl_span bytes);

/* A few lines may leave the kind of input in doubt, and then taps wait for more. If the input
 * pauses, the second ends the wait, provided that the first says so. */
static inline bool tl_records_can_settle(const tl_records *self)
{
    return !self->format.input && self->drafted;
}
void tl_records_settle(tl_records *self);

/* Unless the input came to its own end, a last record with no line break is left out. */
void tl_records_end(tl_records *self, bool whole);

/* After the end, reads the window again from a mark, and gives its rows to `sink`. Returns whether
 * they were as many as before. */
bool tl_records_replay(tl_records *self, const tl_window_mark *first, tl_row_sink *sink);

void tl_records_free(tl_records *self);

#endif
