/* conversion.h - converts a column to another type, and lists the rows that fail.
 *
 * It is the expression language's cast, but for three things: text is read by a locale, a fraction
 * in text is no integer, and text that is too long is reported. */
#ifndef TL_EXPR_CONVERSION_H
#define TL_EXPR_CONVERSION_H

#include "proto/rows/batch.h"
#include "proto/value/locale.h"

typedef struct {
    tl_type type;
    int scale;
    size_t length;    /* of TEXT in characters, of BYTES in bytes; 0 for any */
    char cast[48];    /* as an expression has it: DT_NUMERIC,12,2 */
    bool drops_zeros; /* a decimal that becomes TEXT loses those at the end of its fraction */
} tl_column_type;

/* Reads `decimal(12,2)` or `DT_NUMERIC,12,2`. docs/data-flows.md lists the types. */
int tl_column_type_parse(const char *text, tl_column_type *self, tl_error *error);

/* The widest of a field's type and scale. */
tl_column_type tl_column_type_of(tl_field field);

/* Finds a type that holds the values of both: text, if either is. False if there is none. */
bool tl_common_type(tl_field left, tl_field right, tl_field *common);

typedef struct tl_conversion tl_conversion;

typedef struct {
    size_t row;
    bool truncated; /* the result has the start of the value; otherwise it is NULL */
    const char *reason;
} tl_conversion_failure;

typedef struct {
    tl_column column;
    const tl_conversion_failure *failures; /* in order */
    size_t failure_count;
} tl_converted;

/* The field's name and the locale, which may be NULL, must outlive it. */
int tl_conversion_new(tl_field from, const tl_column_type *to, const tl_locale *locale,
                      tl_conversion **conversion, tl_error *error);

/* The result lasts until the next call, and may point into `column`. Returns 0 or -ENOMEM. */
int tl_conversion_run(tl_conversion *self, const tl_column *column, size_t rows,
                      tl_converted *result);

/* Names the column, the value and the cause, while the column that was converted lasts. */
void tl_conversion_explain(const tl_conversion *self, const tl_conversion_failure *failure,
                           tl_error *error);

void tl_conversion_free(tl_conversion *self); /* takes NULL */

#endif
