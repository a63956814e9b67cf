/* printed.h - tables that were printed for people to read, by database clients or as Markdown.
 *
 *    id | name        +----+------+        | id | name |
 *   ----+------       | id | name |        |---:|------|
 *     1 | Ada         +----+------+        |  1 | Ada  |
 *   (1 row)           |  1 | Ada  |
 *                     +----+------+
 *
 * Each is known by the rule under its header. A later table with the same header goes on with the
 * rows, and the lines round the tables are no rows. */
#ifndef TL_PROBE_PRINTED_H
#define TL_PROBE_PRINTED_H

#include "agent/wrap/probe/line.h"
#include "agent/wrap/probe/row_buffer.h"

typedef enum {
    TL_PRINTED_NONE,
    TL_PRINTED_ALIGNED, /* psql's */
    TL_PRINTED_BOXED,   /* MySQL's, and SQLite's `-table` */
    TL_PRINTED_MARKDOWN,
} tl_printed_style;

/* The style of the table that these two lines head, if they do. */
tl_printed_style tl_printed_style_of(tl_span header, tl_span rule);

/* Whether a line is such as `+----+------+`. */
bool tl_printed_is_border(tl_span line);

/* Whether a line under a table's rule has the look of its rows. */
bool tl_printed_is_row(tl_printed_style style, tl_span line);

/* All zeros has met no table. */
typedef struct {
    tl_printed_style style; /* of the table that the lines are in; NONE between tables */
    bool foreign;           /* that table has other columns than the first */
    bool after_border;
    tl_buffer rule, previous, names;
    tl_buffer record; /* the lines so far of a row that has several */
    tl_buffer cells, text;
    uint64_t other_lines;
} tl_printed;

/* Takes the next line, without its line break. The first table gives the buffer its columns. */
void tl_printed_add(tl_printed *self, tl_span line, tl_row_buffer *buffer);

/* For the end of the input. */
void tl_printed_end(tl_printed *self, tl_row_buffer *buffer);

void tl_printed_free(tl_printed *self);

#endif
