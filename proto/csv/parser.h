/* parser.h - parses whole records in memory into text columns. */
#ifndef TL_CSV_PARSER_H
#define TL_CSV_PARSER_H

#include "proto/csv/record.h"

/* A record that is about to become a row. */
typedef struct {
    tl_span record;       /* without its line break */
    size_t spare;         /* the separators at its end that lie past the last column */
    bool quotes_are_text; /* see tsv_quotes_as_text */
} tl_csv_row;

/* Set the members above the gap, and leave the rest zero. */
typedef struct {
    char separator;
    bool keep_empty_rows; /* a row of nothing but separators is a row of NULLs, and not skipped */
    bool only_libcsv;     /* take no short cut */
    bool confine_quotes;  /* a bad quote spoils its own line, and not those that follow */
    /* Many writers of TSV never quote. With this, a quote that is stray, is never closed or runs
     * over other rows is text, if its line then has the right fields. Without, it is a fault. */
    bool tsv_quotes_as_text;
    /* Told of each bad record, after the rows before it were added. It may add a row of its own,
     * and returns whether to go on. Without one, the first fault stops the parse. */
    bool (*on_fault)(void *context, const tl_csv_fault *fault);
    void (*on_row)(void *context, const tl_csv_row *row); /* may be NULL */
    void *context;
    tl_buffer *starts; /* if set, gets a uint32_t for each row: its offset in the text */

    tl_csv_fault fault;  /* the latest */
    uint64_t empty_rows; /* how many were skipped, not counting empty lines */
    tl_span uneven;      /* of a layout: the first row that was too short or too long */
    tl_span run_over;    /* of a TSV: the first lines that could also have been one record */
    tl_buffer stops;
    tl_column_builder fields;
} tl_csv_parser;

/* Adds the records of `text` to `rows`, whose text columns say how many fields a record has. The
 * text starts between records, ends where one does, and is under 2 GiB. Returns 0, -ENOMEM, or
 * -EINVAL if a fault stopped it; the rows before that were added. */
int tl_csv_parse(tl_csv_parser *self, tl_span text, tl_builder *rows);

/* What to warn of if `run_over` is set. */
#define TL_TSV_RUN_OVER_WARNING                                                                    \
    "a value starts with a quote, and one in a later row ends with one; both quotes are taken as " \
    "text, since the lines have the columns of rows"

/* Takes the spaces off the values in `rows`, for a dialect that is padded. Returns 0 or -ENOMEM. */
int tl_csv_trim_values(tl_builder *rows);

void tl_csv_parser_free(tl_csv_parser *self);

#endif
