/* letter_case.h - UPPER and LOWER, for the table in text.c. The variant is true for UPPER. */
#ifndef TL_EXPR_LETTER_CASE_H
#define TL_EXPR_LETTER_CASE_H

#include "proto/expr/function.h"

const char *tl_letter_case_row(tl_expr_call *call);
bool tl_letter_case_column(tl_expr_call *call);

#endif
