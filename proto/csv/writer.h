/* writer.h - batches as CSV text. It holds no state, so threads can share out the batches. */
#ifndef TL_CSV_WRITER_H
#define TL_CSV_WRITER_H

#include "proto/rows/batch.h"

/* All zeros is a dump: commas, LF, and safe to open in a spreadsheet. docs/csv.md has the rules. */
typedef struct {
    char separator;
    const char *null; /* NULL's text; by default nothing, or `\N` in a file of one column */
    bool exact;       /* no guard against formulas, and bytes that are not UTF-8 stay raw */
    bool excel;       /* a byte order mark before the header, and CRLF */
} tl_csv_style;

/* Each adds to `out`, and returns how many cells were given an apostrophe. */
size_t tl_csv_write_header(const tl_csv_style *style, const tl_schema *schema, tl_buffer *out);
size_t tl_csv_write_rows(const tl_csv_style *style, const tl_batch *batch, tl_buffer *out);

/* The bytes that a formula can start with: a quick way to rule most cells out. */
extern const bool tl_csv_formula_starts[256];

/* Whether a spreadsheet would run this cell. Numbers, a lone sign and phone numbers are safe. */
bool tl_csv_is_formula(tl_span text);

/* Holds for each of those bytes, for all that are not ASCII, and for a few more. It takes a signed
 * char, or a vector of them. */
#define TL_CSV_IS_SUSPECT(bytes) (((bytes) < '.') | ((bytes) == '=') | ((bytes) == '@'))

#endif
