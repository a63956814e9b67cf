/* row_buffer.h - the rows that a probe has parsed, on their way to its path.
 *
 * A mask works by a column's name, so it cannot reach into a record that was not parsed, nor into
 * a table whose names are not to be trusted. On a masked path such rows are only counted. */
#ifndef TL_PROBE_ROW_BUFFER_H
#define TL_PROBE_ROW_BUFFER_H

#include "agent/wrap/probe/habits.h"
#include "agent/wrap/probe/options.h"
#include "proto/rows/builder.h"

typedef enum {
    TL_NAMES_SURE,
    TL_NAMES_UNSURE, /* from a first line that could be a row */
    TL_NAMES_MADE_UP,
    TL_NAMES_NONE, /* whole lines */
} tl_names;

/* Takes rows, not yet masked, in place of the path. `fields` is NULL for lack of memory. */
typedef struct tl_row_sink {
    void (*set_columns)(struct tl_row_sink *self, const tapline_field *fields, size_t width);
    void (*add)(struct tl_row_sink *self, const tapline_column *columns, size_t rows,
                uint64_t position);
} tl_row_sink;

/* Set the members above the gap, and leave the rest zero. */
typedef struct {
    tapline_task *task;
    tapline_path *path;
    const tl_probe_options *options;

    bool draft;
    tl_row_sink *sink; /* for rows that the path has had already */
    tl_names names;
    char separator;  /* between the fields of a delimited file, or 0 */
    bool fixed;      /* no more columns will come */
    bool padded;     /* the spaces round a value are no part of it */
    bool secret;     /* a column, or a key at any depth, has the name of a secret */
    bool freeform;   /* names stand beside values, so raw text is searched for those of secrets */
    bool nested;     /* some cells were masked inside, by the masks there were */
    bool count_only; /* every row is only counted */
    bool passed_on;  /* the stage that reads the rows feeds another */
    size_t masks;    /* see tl_probing_masks */

    tl_builder table; /* its columns lie in `columns` */
    tl_habits habits;
    tl_column_builder raw;
    bool has_raw;
    size_t announced;     /* how many columns the path knows of */
    uint64_t position;    /* how many rows the path has had */
    tl_buffer picks;      /* see tl_row_buffer_pick */
    uint64_t picks_start; /* the position from which they count */
    size_t picks_done;
    uint64_t unparsed, withheld, overlong;
    tl_buffer columns, fields, batch, text;
    tl_arena arena;
} tl_row_buffer;

/* Records a message about this probe, unless the rows are a draft. It must quote no value. */
void tl_row_buffer_log(const tl_row_buffer *self, tapline_event_type type, const char *format, ...)
    TL_PRINTF(3);

/* Warns of each line of a message from proto/csv, whose `settings` are --options here. */
void tl_row_buffer_warn(const tl_row_buffer *self, const char *lines);

/* Takes the columns of a table, and says what was guessed about it. */
void tl_row_buffer_adopt(tl_row_buffer *self, const tl_csv_dialect *dialect);

/* Adds a text column, NULL in the rows so far. Returns its lasting name, or NULL. */
const char *tl_row_buffer_add_column(tl_row_buffer *self, tl_span name);

/* Catches up with taps and masks. Returns how many rows from the end of the next are of any use. */
size_t tl_row_buffer_wanted(tl_row_buffer *self);

static inline size_t tl_row_buffer_rows(const tl_row_buffer *self)
{
    return self->table.width ? tl_builder_rows(&self->table) : self->raw.rows;
}

/* Ends the row with this index, which is NULL in each column that was given no value. */
void tl_row_buffer_end_row(tl_row_buffer *self, size_t row);

/* Adds a record that could not be parsed. `fault` completes "it ...". */
void tl_row_buffer_add_raw(tl_row_buffer *self, tl_span record, const char *fault);

/* Shows the habits how a JSON string or a dump's cell was written. It may flush, so it comes before
 * any cell of the row is added. */
void tl_row_buffer_see_escapes(tl_row_buffer *self, tl_span written, tl_span text);

/* Counts a record that is too long to be kept. Taps show it as dropped. */
void tl_row_buffer_drop_overlong(tl_row_buffer *self, int limit);

/* Whether the name of a secret stands anywhere in the text. */
bool tl_row_buffer_mentions_secret(tl_row_buffer *self, tl_span text);

/* Both hand over the rows so far. The second then counts some more. */
void tl_row_buffer_flush(tl_row_buffer *self);
void tl_row_buffer_skip(tl_row_buffer *self, uint64_t rows);

/* Skips rows, and returns how many of them the profile picks. `picks` has their numbers, as in
 * picking.h. The rows that are added from then until tl_row_buffer_end_picks are those. */
size_t tl_row_buffer_pick(tl_row_buffer *self, uint64_t rows);
void tl_row_buffer_end_picks(tl_row_buffer *self);

void tl_row_buffer_free(tl_row_buffer *self);

#endif
