/* listing.h - a sink that writes rows as text, JSON lines or CSV, a page at a time. */
#ifndef TL_RENDER_LISTING_H
#define TL_RENDER_LISTING_H

#include <stdio.h>

#include "collector/render/grid.h"
#include "proto/csv/writer.h"

/* Writes straight to the reader, however long that takes. */
int tl_write_output(int fd, tl_span bytes, tl_error *error);

/* This is for a writer that holds a read transaction, and so must not wait for long. Bytes go
 * straight to the reader while it keeps up. Once it has stalled, as a pager does, the rest go to a
 * temporary file until the writer is done. Set the first two members in one of all zeros. */
typedef struct {
    bool (*is_pressed)(void *context); /* whether waiting does harm now */
    void *context;
    FILE *file;
    uint64_t size;
} tl_output_buffer;

/* Writes finished text, and empties it. */
int tl_output_buffer_write(tl_output_buffer *self, int fd, tl_buffer *text, tl_error *error);

/* Frees it, after writing what was set aside if `result` is 0. Returns that, or the writing's. */
int tl_output_buffer_close(tl_output_buffer *self, int fd, int result, tl_error *error);

typedef enum {
    TL_FORMAT_TEXT,
    TL_FORMAT_JSON,
    TL_FORMAT_CSV,
    TL_FORMAT_HTML /* reports alone */
} tl_format;

typedef struct {
    tl_format format;
    tl_csv_style csv;
    tl_screen screen;
    int fd;
} tl_listing_style;

typedef struct {
    tl_sink sink;
    size_t rows;    /* taken so far */
    size_t guarded; /* CSV cells that were given an apostrophe */

    tl_output_buffer *backlog; /* may be set, for a writer that must not wait */
    tl_listing_style style;
    tl_grid grid;
    tl_table page;
    tl_buffer out;
    bool begun;
} tl_listing;

/* `grid` chooses what text shows. JSON and CSV have every field. */
void tl_listing_open(tl_listing *self, const tl_listing_style *style, const tl_schema *schema,
                     tl_grid grid);

/* Writes the rows taken so far. Returns -EPIPE if the reader has gone. */
int tl_listing_flush(tl_listing *self, tl_error *error);

/* Frees it, after writing the rest if `result` is 0. Returns `result`, or that of the writing. */
int tl_listing_close(tl_listing *self, int result, tl_error *error);

/* Writes finished text to the style's file, and empties it. */
int tl_listing_write(const tl_listing_style *style, tl_buffer *text, tl_error *error);

#endif
