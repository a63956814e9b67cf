/* table.h - takes the rows out of a job's stdout, if that is a table, and records them as a path.
 *
 * A table begins among the first few lines, with two that have the same number of fields and do not
 * read like a log, or with a database client's header and rule. Lines that cannot be its rows, such
 * as a closing message, stay lines.
 *
 * Further down, or in a stream that has the job's errors too, lines are worth more than rows. There
 * a table begins only with a header that names a secret, whose values must not be stored. */
#ifndef TL_EXEC_OUTPUT_TABLE_H
#define TL_EXEC_OUTPUT_TABLE_H

#include "agent/lib/secrets/prefilter.h"
#include "agent/wrap/exec/output/lines.h"

/* Set the first four fields, and leave the rest zero. */
typedef struct {
    tl_lines *lines; /* gets all that is not a row */
    tl_probe_options options;
    enum { TL_TABLE_SOUGHT, TL_TABLE_FOUND, TL_TABLE_ABSENT } state;
    bool is_log; /* so only a table with a secret is sought */

    tl_prefilter prefilter;
    size_t lines_seen;
    tl_buffer first_row; /* a line that waits for the next to tell what it is */
    char mark;           /* as for tl_looks_like_row */

    tl_buffer heading; /* lines that may be the top of a printed table, until its rule comes */
    tl_printed_style printed; /* of the table, if it is such a one and has not ended */
    bool after_border;
    bool in_later_secrets; /* a table after that one has a column of secrets */

    tl_buffer line; /* the start of one whose end has not come */
    enum { TL_LINE_UNSORTED, TL_LINE_IS_ROW, TL_LINE_IS_TEXT } long_line;
    bool in_quotes; /* or in a value of a boxed table that has a line break */
    tl_buffer rows; /* that are yet to be added to `records` */
    tl_records records;
} tl_stdout_table;

void tl_stdout_table_add(tl_stdout_table *self, tl_span bytes);

/* Closes the path, and frees the table. */
void tl_stdout_table_finish(tl_stdout_table *self);

#endif
