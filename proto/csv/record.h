/* record.h - splits one record into fields with libcsv. The faster parser must agree with it. */
#ifndef TL_CSV_RECORD_H
#define TL_CSV_RECORD_H

#include "proto/rows/builder.h"

typedef enum {
    TL_CSV_TOO_FEW_FIELDS,
    TL_CSV_TOO_MANY_FIELDS,
    TL_CSV_STRAY_QUOTE, /* inside quotes, and neither doubled nor at the field's end */
    TL_CSV_UNCLOSED_QUOTE,
} tl_csv_fault_kind;

typedef struct {
    tl_csv_fault_kind kind;
    tl_span record; /* without its line break */
    size_t field;   /* from 0: the one that is malformed, the first missing or the first too many */
    size_t offset;  /* of that field in the record */
} tl_csv_fault;

/* Makes `fields` hold one row for each field of `record`, NULL where it is empty and unquoted.
 * Returns 0, -ENOMEM, or -EINVAL with `fault` set. At most TL_COLUMNS_MAX fields are taken. */
int tl_csv_record_split(char separator, tl_span record, tl_column_builder *fields,
                        tl_csv_fault *fault);

/* As tl_csv_take_record, but a field whose quote is stray or never closed ends its record with the
 * line that it starts on. `bad_end` begins as NULL, and keeps how far such a field went, so that
 * the text is not scanned again for each line in it. */
tl_span tl_csv_take_confined_record(char separator, tl_span *text, const char **bad_end);

/* Whether a quote in this record of a TSV has run over other rows: two or more of its lines have a
 * field for each of `width` columns. That cannot be so unless there are tabs inside the quotes. */
bool tl_tsv_runs_over_rows(tl_span record, size_t width);

/* Makes `fields` hold what lies between the separators, with quotes as text. */
void tl_csv_record_cut(char separator, tl_span record, tl_column_builder *fields);

/* Takes a line off the front of `text`, with any empty ones before it, and gives it without its
 * line break. */
tl_span tl_csv_take_line(tl_span *text);

/* Describes a fault in one of the record's fields. */
tl_csv_fault tl_csv_fault_at(tl_csv_fault_kind kind, char separator, tl_span record, size_t field);

/* Says what is wrong, in which column and with which value, but not on which line. */
void tl_csv_fault_explain(const tl_csv_fault *self, const tl_schema *schema, tl_error *error);

#endif
