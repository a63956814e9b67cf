/* cell_format.h - the ways that a cell of an answer can look as text. */
#ifndef TL_RENDER_CELL_FORMAT_H
#define TL_RENDER_CELL_FORMAT_H

#include "collector/render/screen.h"
#include "proto/rows/batch.h"

/* Writes the text for a row's field, which it may make from other fields too, and picks its colour.
 */
typedef tl_colour tl_cell_format(const tl_value *row, size_t field, tl_buffer *text);

tl_cell_format tl_show_text;
tl_cell_format tl_show_count;       /* 1,234,567 */
tl_cell_format tl_show_duration;    /* from milliseconds: 80 ms, 2.5 s, 3m 07s, 2h 05m */
tl_cell_format tl_show_date_time;   /* 2026-03-31 18:00:05 */
tl_cell_format tl_show_time_of_day; /* 18:00:05.250 */
tl_cell_format tl_show_timestamp;   /* 2026-03-31 18:00:05.250 */
tl_cell_format tl_show_status;
tl_cell_format tl_show_path_rows; /* for TL_PATH_ROWS, which may be unknown */

/* `exit 3` or `SIGKILL`, from an exit code and the signal in the next field. Nothing for 0. */
tl_cell_format tl_show_exit;

/* Writes text as tl_cell_quote does, so that NULL and empty text can be seen. */
tl_cell_format tl_show_cell;

tl_colour tl_note_colour(const tl_value *note);

#endif
