/* cast.h - SSIS's types, and conversions between types. */
#ifndef TL_EXPR_CAST_H
#define TL_EXPR_CAST_H

#include "proto/expr/evaluate.h"
#include "proto/value/time_text.h"
#include "proto/value/value_text.h"

typedef struct {
    const char *name; /* as written: (DT_NUMERIC, 10, 2) */
    int64_t numbers[2];
    size_t count;

    const tl_cast_type *target; /* what that means */
    tl_type type;
    int scale;
    int64_t size; /* the length or the precision; 0 for any */
} tl_cast;

bool tl_cast_type_exists(const char *name);

/* Fills the second half from the first, or fails the tree. */
bool tl_cast_resolve(tl_cast *self, tl_tree *tree, const char *at);

/* Converts its argument to the type of its node. A cast that was written rounds; one that was not
 * loses no digit of an integer, and takes blank text as NULL. */
extern const tl_function tl_cast_function;

/* The bits of the type that SSIS gives an integer. Columns and variables have 64. */
int tl_integer_width(const tl_expr_node *node);

/* An argument that is a date, a time, or text. Returns NULL, or why it is not valid. */
const char *tl_expr_call_moment(const tl_expr_call *self, size_t index, tl_moment *moment);

#endif
