/* formula.h - which cells a spreadsheet would run. */
#ifndef TL_CSV_FORMULA_H
#define TL_CSV_FORMULA_H

#include "proto/base/buffer.h"

/* The bytes that a formula can start with: a quick way to rule most cells out. */
extern const bool tl_csv_formula_starts[256];

/* Numbers, a lone sign and phone numbers do not count. */
bool tl_csv_is_formula(tl_span text);

/* Holds for each of those bytes, for all that are not ASCII, and for a few more. It takes a signed
 * char, or a vector of them. */
#define TL_CSV_IS_SUSPECT(bytes) (((bytes) < '.') | ((bytes) == '=') | ((bytes) == '@'))

#endif
