/* expr.h - the expression language of derived columns, splits, filters and breakpoints.
 *
 * An expression is compiled against a schema, then evaluated a column at a time. It owns its
 * working memory, so one thread uses it at a time. docs/expressions.md has the grammar. */
#ifndef TL_EXPR_H
#define TL_EXPR_H

#include "proto/expr/scope.h"

typedef struct tl_expr tl_expr;

/* Checks the grammar and the function names alone, for when the columns are not yet known. */
int tl_expr_check(const char *text, tl_error *error);

/* Returns 0, -ENOMEM, or -EINVAL with the position and, for an unknown name, the nearest one. */
int tl_expr_compile(const char *text, const tl_expr_scope *scope, tl_expr **expr, tl_error *error);

/* The same, and refuses an expression that is neither true nor false. Returns -EAGAIN if it needs
 * the values of a column that can be read in two ways. */
int tl_expr_compile_condition(const char *text, const tl_expr_scope *scope, tl_expr **expr,
                              tl_error *error);

/* The type and scale of the result. */
tl_field tl_expr_type(const tl_expr *self);

/* Whether it reads the column at this index. Columns that it does not read may be left unset. */
bool tl_expr_reads(const tl_expr *self, size_t column);

/* If it uses a column of text only through one reading, that reading; otherwise NULL. The column
 * may then be given as the values that the reading would make. */
const tl_reading *tl_expr_reading(const tl_expr *self, size_t column);

/* Whether the answer depends on that column's reading, and not only on its recorded text. */
bool tl_expr_measures(const tl_expr *self, size_t column);

/* Whether a column that it measures had strays in the latest batch. */
bool tl_expr_met_strays(const tl_expr *self);

bool tl_expr_reads_variable(const tl_expr *self, const tl_variable *variable);

/* Computes a value for each row. The result lasts until the next call, and may point into the
 * batch. Returns 0, -ENOMEM, or -EDOM for a row that has no answer, such as a division by zero:
 * the message then has the column and the value, and tl_expr_failed_row gives the first such row.
 */
int tl_expr_evaluate(tl_expr *self, const tl_batch *batch, tl_column *result, tl_error *error);
size_t tl_expr_failed_row(const tl_expr *self);

/* The same, but it goes on past the rows that have no answer, and makes them NULL. Only the rows
 * with a bit in `wanted` are computed, or all if it is NULL. Returns 1 if any failed, 0 or -ENOMEM.
 */
int tl_expr_try(tl_expr *self, const tl_batch *batch, const uint8_t *wanted, tl_column *result);

/* Why a row failed in that call, or NULL if it did not. */
const char *tl_expr_reason(const tl_expr *self, size_t row);

/* SSIS's ErrorCode for a row that failed there. */
uint32_t tl_expr_error_code(const tl_expr *self, size_t row);

/* Writes the message for a row that failed there, or whose answer was NULL. */
void tl_expr_explain(const tl_expr *self, const tl_batch *batch, size_t row, tl_error *error);

/* Lists the rows for which a condition is true, not false or NULL. `rows` has room for all. */
int tl_expr_select(tl_expr *self, const tl_batch *batch, uint32_t *rows, size_t *count,
                   tl_error *error);

/* Says that a column is not NULL, and is equal to a constant or on one side of it. */
typedef struct {
    size_t column;
    tl_span text;      /* of the constant */
    bool numeric;      /* it was written as a number */
    bool below, above; /* where else the column may lie */
} tl_bound;

/* Lists some of the bounds that every row meets for which a condition is true, and returns how
 * many. They last as long as the expression. */
size_t tl_expr_bounds(tl_expr *self, tl_bound *bounds, size_t most);

void tl_expr_free(tl_expr *self);

#endif
