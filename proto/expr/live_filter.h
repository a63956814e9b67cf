/* live_filter.h - a condition on rows that are still coming.
 *
 * It cannot see later rows, so it reads each text column by the values that have passed so far. */
#ifndef TL_EXPR_LIVE_FILTER_H
#define TL_EXPR_LIVE_FILTER_H

#include "proto/expr/expr.h"

typedef struct tl_live_filter tl_live_filter;

/* A capture's error that begins so is news for its viewer. The capture itself is still whole. */
#define TL_BREAKPOINT_FAILED "the breakpoint failed on row "

/* The text and the schema's fields must outlive it. Fails as tl_expr_compile_condition does. */
int tl_live_filter_new(const char *text, const tl_schema *schema, tl_live_filter **filter,
                       tl_error *error);

bool tl_live_filter_reads(const tl_live_filter *self, size_t column);

/* As tl_expr_select. Returns -EAGAIN, with the reason, while a column that the condition needs can
 * be read in two ways. A later batch may settle that. */
int tl_live_filter_select(tl_live_filter *self, const tl_batch *batch, uint32_t *rows,
                          size_t *count, tl_error *error);

void tl_live_filter_free(tl_live_filter *self);

#endif
