/* formulas.h - columns that a step computes or converts, and its bad rows when it cannot. */
#ifndef TL_RUNTIME_COMPONENTS_COMMON_FORMULAS_H
#define TL_RUNTIME_COMPONENTS_COMMON_FORMULAS_H

#include "agent/runtime/components/common/columns.h"
#include "proto/expr/conversion.h"

/* What an entry of `columns` asks for. Only `entry` must be set. */
typedef struct {
    const tl_node *entry;
    const tl_node *value; /* an expression; without one, the input's column `from` */
    size_t from;
    const tl_node *type, *on_error, *on_truncation;
    const tl_node *name; /* of the result, in place of the entry's */
    bool drops_zeros;    /* as in tl_column_type */
} tl_column_spec;

typedef struct {
    tl_column_spec spec;
    tl_expr *expr;
    tl_column_type type;
    tl_conversion *conversion;
    tl_dispositions dispositions;
    size_t column; /* of the output */
} tl_formula;

/* The component sets the codes of its conversions and the locale, before it adds a formula. */
typedef struct {
    uint32_t error_code, truncation_code;
    tl_locale locale;

    tl_row_shape shape;
    tl_formula *items;
    size_t count;
} tl_formulas;

/* Reads the step's 'locale' and 'date_order', if it has them. */
int tl_locale_read(tl_locale *self, const tl_step *step, tl_error *error);

/* Compiles an expression whose casts go by the locale, or by the task's if none was read. */
int tl_step_compile(const tl_step *self, const tl_node *node, tl_schema input,
                    const tl_locale *locale, tl_expr **expr, tl_error *error);

/* An expression's text, which may start with `=`. */
static inline tl_node tl_expression_node(const tl_node *node)
{
    return (tl_node){node->place, .text = node->text + (*node->text == '=')};
}

/* `inherited` are the first columns of the output: the input's, or none. */
int tl_formulas_open(tl_formulas *self, const tl_step *step, tl_schema inherited, size_t count,
                     tl_error *error);
int tl_formulas_add(tl_formulas *self, const tl_step *step, tl_schema input, tl_column_spec spec,
                    tl_error *error);

/* Fills the shape's columns, and notes the step's bad rows. */
int tl_formulas_compute(tl_formulas *self, tl_step *step, const tl_batch *batch, tl_error *error);

/* Begins a batch, computes it and emits its good rows. The caller then ends the bad rows. */
int tl_formulas_emit(tl_formulas *self, tl_step *step, const tl_batch *batch, tl_error *error);

void tl_formulas_free(tl_formulas *self);

#endif
