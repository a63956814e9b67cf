/* scope.h - the columns and variables that the names in an expression can refer to. */
#ifndef TL_EXPR_SCOPE_H
#define TL_EXPR_SCOPE_H

#include "proto/rows/batch.h"
#include "proto/value/locale.h"
#include "proto/value/reading.h"

/* The expression keeps the pointer, and reads the value each time it is evaluated. */
typedef struct {
    tl_field field; /* its name is the full one: "User::Total", "$Package::input" */
    tl_value value;
} tl_variable;

typedef struct {
    tl_schema schema;                    /* needed only while compiling */
    const tl_variable *const *variables; /* the innermost scope first */
    size_t variable_count;
    const tl_locale *locale; /* for casts to and from text, or NULL; it outlives the expression */

    /* For a filter: gives the reading of a text column. Without it, as in a package, text is text.
     * Either way, the expression is given its columns as they were recorded. */
    int (*reading_of)(void *context, size_t column, tl_reading *reading, tl_error *error);
    void *context;
} tl_expr_scope;

#endif
