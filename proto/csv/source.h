/* source.h - a file or a pipe as pieces of UTF-8 that hold whole records. */
#ifndef TL_CSV_SOURCE_H
#define TL_CSV_SOURCE_H

#include "proto/csv/decoder.h"
#include "proto/csv/layout.h"

typedef struct {
    int fd;
    bool large; /* a regular file of many pieces */
    bool ended;
    tl_csv_decoder decoder;
    tl_csv_dialect dialect;
    tl_layout_reader layout; /* of no width if the file is CSV */
    uint64_t line;           /* on which `rest` starts */
    tl_buffer raw, rest;
    int failure; /* waits until the records before it have been given */
    tl_error explanation;
} tl_csv_source;

/* Reads up to the first row. Close it even if this fails. Messages do not name the file. */
int tl_csv_source_open(tl_csv_source *self, const char *path, const tl_csv_options *options,
                       tl_arena *arena, tl_error *error);

/* Makes `piece` the next records, or empty at the end. It waits only until there is one. */
int tl_csv_source_next(tl_csv_source *self, tl_buffer *piece, tl_error *error);

void tl_csv_source_close(tl_csv_source *self);

#endif
