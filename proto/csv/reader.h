/* reader.h - a delimited file as batches of text columns.
 *
 * Text stays as it was read. An unquoted empty field is NULL and `""` is the empty string.
 * docs/csv.md says how files that are not clean CSV are read. */
#ifndef TL_CSV_READER_H
#define TL_CSV_READER_H

#include "proto/csv/dialect.h"
#include "proto/csv/record.h"
#include "proto/rows/builder.h"

typedef struct tl_csv_reader tl_csv_reader;

/* Opens the file and reads its header. Every message names the file. */
int tl_csv_reader_open(const char *path, const tl_csv_options *options, tl_csv_reader **reader,
                       tl_error *error);

/* Both are valid as long as the reader. */
tl_schema tl_csv_reader_schema(const tl_csv_reader *self);
const tl_csv_dialect *tl_csv_reader_dialect(const tl_csv_reader *self);

/* Gives the next rows, valid until the next call; none means the end. The good rows before a bad
 * one are given first, and the call after that returns -EINVAL with its line, column and value. */
int tl_csv_reader_next(tl_csv_reader *self, tl_batch *batch, tl_error *error);

/* The line, from 1, on which a row of the latest batch starts. Meant for messages: may be slow. */
uint64_t tl_csv_reader_line(tl_csv_reader *self, size_t row);

/* The record that a row of the latest batch was made from, without its end. */
tl_span tl_csv_reader_record(const tl_csv_reader *self, size_t row);

typedef struct {
    size_t row;
    tl_csv_fault fault;
} tl_csv_bad_record;

/* Those of the latest batch, with `keep_bad_records`. */
const tl_csv_bad_record *tl_csv_reader_bad_records(const tl_csv_reader *self, size_t *count);

/* Why the latest batch may not be what its author meant, with the line and the setting; or "".
 * Each cause is given once for a file, on a line of its own. */
const char *tl_csv_reader_warnings(const tl_csv_reader *self);

/* How many rows of nothing but separators have been skipped, up to the end of the latest batch. */
uint64_t tl_csv_reader_empty_rows(const tl_csv_reader *self);

/* Accepts NULL. */
void tl_csv_reader_close(tl_csv_reader *self);

#endif
