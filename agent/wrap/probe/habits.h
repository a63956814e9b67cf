/* habits.h - learns how a probe's input is written, as a Form of tapline.proto.
 *
 * Each parsed row is shown to it before the row is ended. A habit is learnt from the first row that
 * shows it, so it cannot be wrong for earlier ones. A row that departs from a habit is listed as an
 * exception, and what not even an exception can describe makes the form inexact. */
#ifndef TL_PROBE_HABITS_H
#define TL_PROBE_HABITS_H

#include "agent/include/tapline.h"
#include "proto/csv/parser.h"
#include "proto/form/form.h"

/* All zeros has met no input. */
typedef struct {
    /* The owner keeps these up to date. */
    uint64_t position; /* of the next row */
    bool tapped;       /* every row is wanted */
    bool paused;       /* the rows are picked for the profile, and kept nowhere else */
    bool skipped;      /* rows have passed unseen since the latest */

    const tl_builder *table;
    tl_form form;
    bool changed; /* since the path was told */
    tl_span title;
    uint64_t rows; /* that were seen */
    bool knows_gap, knows_suffix, knows_prefix, knows_colon, knows_separator;
    bool quotes_freely; /* some column has had quotes that it did not need */
    bool settled;       /* the rows of this batch are checked against the habits, and teach none */

    tl_span text;     /* what follows the latest row, in the text that is being parsed */
    bool has_quote;   /* that text has one */
    tl_buffer gap;    /* what followed that row in earlier texts */
    size_t spent;     /* of the allowance for exceptions */
    tl_buffer listed; /* uint32_t: this row's columns, as an exception would have them */
    tl_buffer columns, order, exceptions, cells, scratch;
    tl_arena arena, batch_arena;
} tl_habits;

/* Begins with the syntax and encoding in `form`. `above` is all that comes before the first row, of
 * which the header starts at `header`. */
void tl_habits_begin(tl_habits *self, const tl_builder *table, const tl_form *form, tl_span above,
                     size_t header);

/* These go round the parsing of a text, in which the rows that are shown must lie. */
void tl_habits_enter(tl_habits *self, tl_span text);
void tl_habits_leave(tl_habits *self);

/* Shows a row that is written just as it is kept. */
void tl_habits_see_line(tl_habits *self, tl_span line);

void tl_habits_see_delimited(tl_habits *self, const tl_csv_row *row);

typedef struct {
    tl_span key, value; /* as written, with their quotes */
    size_t column;
} tl_json_member;

void tl_habits_see_json(tl_habits *self, tl_span line, const tl_json_member *members, size_t count);

/* Whether a JSON line, or a string or a dump's cell, could have an escape or lack one. */
bool tl_habits_may_escape(const tl_habits *self, tl_span written);

/* Returns the classes of escape that it takes to write the text in this way. */
unsigned tl_habits_find_escapes(tl_habits *self, tl_span written, tl_span text);

/* For a FIXED or PRINTED row, show each cell with its padding, and then the row once it has all its
 * values. */
void tl_habits_see_padding(tl_habits *self, size_t index, tl_span cell);
void tl_habits_see_padded(tl_habits *self, tl_span line);

/* Says that some row will not come back as it was written. */
void tl_habits_give_up(tl_habits *self);

/* Gives the path the form of the rows that it is about to get, and returns whether that is new. */
bool tl_habits_tell(tl_habits *self, tapline_path *path);

/* For before rows that have passed are read again. */
void tl_habits_rewind(tl_habits *self, uint64_t position);

/* For after the last row of an input that came to its own end. */
void tl_habits_end(tl_habits *self, tapline_path *path);

void tl_habits_free(tl_habits *self);

#endif
