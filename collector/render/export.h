/* export.h - a tap's rows as a file, in the order that they passed.
 *
 * What the user should know about the result (a sample, a cap, a loss, guarded cells) is added to
 * `notes`, a line each. */
#ifndef TL_RENDER_EXPORT_H
#define TL_RENDER_EXPORT_H

#include "collector/render/file_type.h"
#include "collector/render/screen.h"
#include "collector/rows/cursor.h"
#include "proto/base/file.h"
#include "proto/csv/writer.h"

/* All zeros is every row and column, as a CSV dump. */
typedef struct {
    char *const *columns; /* by name */
    size_t column_count;
    tl_row_query rows;      /* but for its columns */
    tl_overrides overrides; /* for the filter and the sort; the text stays as it was recorded */
    bool json;              /* an object to a line, in place of CSV */
    bool headless;          /* CSV that goes on from an earlier part */
    tl_csv_style csv;
    tl_compression compression; /* not with `sort` */
    tl_screen screen;           /* where the output is shown, if it is */
    bool one_core;              /* to spare memory */
    bool by_pass;               /* a path in a package's loop begins with the column `_pass` */
    const char *sort; /* a column, for plain CSV in its order; guarded cells are then not counted */
    bool descending;
} tl_export_options;

/* Chooses the format and the compression that a file's name asks for. */
void tl_export_as(tl_export_options *options, tl_file_type type);

/* Works on several cores, each with a connection of its own, and holds a few blocks in memory
 * however many there are. Nothing is written if the options do not fit the rows. */
int tl_export(tl_store *store, const tl_row_source *source, const tl_export_options *options,
              tl_output *output, tl_buffer *notes, tl_error *error);

/* The same for rows that are already listed, with no notes. It adds to `guarded_cells`. */
int tl_export_rowset(tl_store *store, const tl_rowset *rowset, const tl_export_options *options,
                     tl_output *output, size_t *guarded_cells, tl_error *error);

/* Writes all the rows of the tap with this id, as the name of the output asks. Fails unless it
 * matched just one path. */
int tl_export_dump(tl_store *store, int64_t tap, tl_output *output, tl_buffer *notes,
                   tl_error *error);

/* Adds the line that tells of cells which were guarded against being run, if any were. */
void tl_export_note_guarded(size_t cells, tl_buffer *notes);

#endif
