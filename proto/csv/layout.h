/* layout.h - flat files that are not CSV, as SSIS describes them: columns with delimiters or widths
 * of their own, any qualifier or none, and any end of a row. docs/data-flows.md has the rules. */
#ifndef TL_CSV_LAYOUT_H
#define TL_CSV_LAYOUT_H

#include "proto/csv/dialect.h"
#include "proto/csv/parser.h"

typedef enum { TL_DELIMITED, TL_FIXED_WIDTH, TL_RAGGED_RIGHT } tl_layout_format;

typedef struct {
    tl_span delimiter; /* empty for the layout's separator */
    size_t width;      /* in characters */
    bool qualified;    /* in reading, that it may be; in writing, that it always is */

    /* For writing. */
    bool as_ssis;       /* True, a space before the time, a GUID in braces */
    bool without_zeros; /* at the end of a fraction */
} tl_layout_column;

/* All that it points to outlives its readers and writers. */
typedef struct tl_layout {
    tl_layout_format format;
    tl_schema schema;
    tl_layout_column *columns;
    tl_span separator, qualifier; /* an empty qualifier is none */
    tl_span row_delimiter;        /* in reading, empty for any line end */
    bool by_position;             /* a header need not have the columns' names */

    /* For writing. */
    tl_span null;
    bool decimal_comma;
} tl_layout;

/* A layout as one file has it, which may be with another separator, or more columns. */
typedef struct {
    tl_layout layout;
    size_t width;
    int *targets;    /* for each field, its column or -1; NULL if they are the same */
    bool lined;      /* rows have an end, which those of a fixed width need not */
    bool stops[256]; /* the bytes that may start a delimiter */
} tl_layout_reader;

/* As tl_csv_dialect_find, for options that have a layout. */
int tl_layout_find(tl_layout_reader *self, tl_span head, bool whole, const tl_csv_options *options,
                   tl_arena *arena, tl_csv_dialect *dialect, tl_error *error);

/* The size of the whole records at the start of a text that goes on. */
size_t tl_layout_measure(const tl_layout_reader *self, tl_span text);

/* The first record of a text, without its end. */
tl_span tl_layout_record(const tl_layout_reader *self, tl_span text);

/* As tl_csv_parse. */
int tl_layout_parse(const tl_layout_reader *self, tl_csv_parser *parser, tl_span text,
                    tl_builder *rows);

void tl_layout_write_header(const tl_layout *self, tl_buffer *out);

/* Returns 0, or -EDOM with the row that has a value too wide for its column. */
int tl_layout_write_rows(const tl_layout *self, const tl_batch *batch, tl_buffer *out,
                         size_t *failed_row, tl_error *error);

#endif
