/* original.h - kept rows as the text in which a probe met them.
 *
 * The text is the head, the rows with each one's gap before it but the first's, and the ending.
 * Rows whose form is not known are CSV with no guard against formulas. */
#ifndef TL_RENDER_ORIGINAL_H
#define TL_RENDER_ORIGINAL_H

#include <iconv.h>

#include "collector/render/export.h"
#include "proto/form/form.h"
#include "proto/rows/builder.h"

typedef struct {
    /* These are UTF-8, and last until it is closed. */
    tl_span head;
    tl_span ending;   /* after the last row of all */
    tl_span line_end; /* in its place, if that row is left out */
    char encoding[64];
    tl_compression compression;
    tl_rowset rowset;

    tl_span gap, row; /* these last until the next row is read */
    uint64_t position;

    tl_store *store;
    tl_cursor *cursor;
    bool known; /* all the rows have a form */
    size_t next_block, next_row, next_exception;
    tl_rows rows;
    const tl_rowset_version *version;
    tl_form *form; /* of that version, as are the next three */
    int *sources;  /* the rowset's column for each of the version's, or -1 */
    tl_field *fields;
    tl_value *cells;
    tl_builder single;
    tl_buffer text, head_text;
    tl_arena arena, version_arena;
} tl_original;

/* Adds a line to `notes` for each way in which the text is not what the probe met. Of `options` it
 * reads only `rows` and `overrides`. Close it whatever the result. */
int tl_original_open(tl_original *self, tl_store *store, const tl_row_source *source,
                     const tl_export_options *options, tl_buffer *notes, tl_error *error);

/* Reads a row. Returns 1, or 0 at the end, or a negative errno. */
int tl_original_next(tl_original *self, tl_error *error);

void tl_original_close(tl_original *self);

/* Encodes and compresses that text. On a terminal it does neither, and escapes control characters.
 * Set the members above the gap, and leave the rest zero. */
typedef struct {
    tl_compressor compressor;
    const char *encoding;
    tl_screen screen;

    iconv_t converter;
    tl_buffer text, encoded;
} tl_original_writer;

int tl_original_write(tl_original_writer *self, tl_span text, tl_error *error);

/* Writes the ending, unless `result` is a failure, and frees the writer. */
int tl_original_finish(tl_original_writer *self, tl_span ending, int result, tl_error *error);

/* tl_export, in the original form. With `as_met`, it is also compressed if the probe's input was.
 */
int tl_export_original(tl_store *store, const tl_row_source *source,
                       const tl_export_options *options, bool as_met, tl_output *output,
                       tl_buffer *notes, tl_error *error);

#endif
