#include "agent/runtime/components/common/formulas.h"

int tl_locale_read(tl_locale *self, const tl_step *step, tl_error *error)
{
    static const char *const orders[] = {"dmy", "mdy", "ymd", NULL};
    const tl_setting *name = tl_step_setting(step, "locale");
    const tl_setting *date_order = tl_step_setting(step, "date_order");
    int result =
        name->text ? tl_at(name->node->place, tl_locale_load(self, name->text, error), error) : 0;
    if (result < 0 || !date_order->text ||
        (result = tl_setting_choose(date_order, orders, error)) < 0)
        return result;
    memcpy(self->order, orders[result], sizeof self->order);
    return 0;
}

int tl_step_compile(const tl_step *self, const tl_node *node, tl_schema input,
                    const tl_locale *locale, tl_expr **expr, tl_error *error)
{
    tl_scope scope = self->context->scope;
    scope.locale = locale->decimal || *locale->order ? locale : scope.locale;
    return tl_scope_compile(&scope, node, input, expr, error);
}

int tl_formulas_open(tl_formulas *self, const tl_step *step, tl_schema inherited, size_t count,
                     tl_error *error)
{
    self->items = tl_arena_array(step->context->arena, count, sizeof *self->items);
    return self->items ? tl_row_shape_open(&self->shape, step, inherited, count, error)
                       : tl_fail_memory(error);
}

/* Makes `field` what it is converted to. */
static int add_conversion(tl_formulas *self, tl_formula *formula, tl_field *field, tl_error *error)
{
    const tl_node *type = formula->spec.type;
    int result = tl_column_type_parse(type->text, &formula->type, error);
    formula->type.drops_zeros = formula->spec.drops_zeros;
    if (result == 0)
        result =
            tl_conversion_new(*field, &formula->type, &self->locale, &formula->conversion, error);
    *field = (tl_field){field->name, formula->type.type, formula->type.scale};
    return tl_at(type->place, result, error);
}

int tl_formulas_add(tl_formulas *self, const tl_step *step, tl_schema input, tl_column_spec spec,
                    tl_error *error)
{
    tl_formula *formula = &self->items[self->count++];
    formula->spec = spec;
    int result = tl_dispositions_read(step, spec.on_error, spec.on_truncation,
                                      &formula->dispositions, error);
    if (result == 0 && spec.value) {
        tl_node text = tl_expression_node(spec.value);
        result = tl_step_compile(step, &text, input, &self->locale, &formula->expr, error);
    }
    if (result < 0)
        return result;
    tl_field field = formula->expr ? tl_expr_type(formula->expr) : input.fields[spec.from];
    if (formula->expr)
        field.name = spec.entry->name;
    if (spec.type && (result = add_conversion(self, formula, &field, error)) < 0)
        return result;
    const char *name = spec.name ? spec.name->text : spec.entry->name;
    if ((result = tl_row_shape_place(&self->shape, name, field, error)) < 0)
        return tl_at(spec.entry->place, result, error);
    formula->column = (size_t)result;
    return 0;
}

static int evaluate(const tl_formula *formula, tl_step *step, const tl_batch *batch,
                    tl_column *column)
{
    int failures = tl_expr_try(formula->expr, batch, NULL, column);
    for (size_t row = 0; failures > 0 && row < batch->rows; row++) {
        if (!tl_expr_reason(formula->expr, row))
            continue;
        tl_fault fault = {formula->dispositions.on_error, tl_expr_error_code(formula->expr, row),
                          formula->column + 1};
        tl_error *why = tl_bad_rows_note(step, row, fault);
        if (!why)
            continue;
        const tl_node *entry = formula->spec.entry;
        tl_expr_explain(formula->expr, batch, row, why);
        tl_error_prefix(why, "cannot derive '%s' (%s:%zu)", entry->name, entry->place.file,
                        entry->place.line);
    }
    return failures < 0 ? failures : 0;
}

static int convert(const tl_formulas *self, const tl_formula *formula, tl_step *step, size_t rows,
                   tl_column *column)
{
    tl_converted result;
    if (tl_conversion_run(formula->conversion, column, rows, &result) < 0)
        return -ENOMEM;
    *column = result.column;
    const tl_fault faults[] = {
        {formula->dispositions.on_error, self->error_code, formula->column + 1},
        {formula->dispositions.on_truncation, self->truncation_code, formula->column + 1},
    };
    for (size_t i = 0; i < result.failure_count; i++) {
        const tl_conversion_failure *failure = &result.failures[i];
        tl_error *why = tl_bad_rows_note(step, failure->row, faults[failure->truncated]);
        if (why)
            tl_conversion_explain(formula->conversion, failure, why);
    }
    return 0;
}

int tl_formulas_compute(tl_formulas *self, tl_step *step, const tl_batch *batch, tl_error *error)
{
    memcpy(self->shape.columns, batch->columns, self->shape.inherited * sizeof(tl_column));
    for (const tl_formula *formula = self->items; formula < self->items + self->count; formula++) {
        tl_column *column = &self->shape.columns[formula->column];
        if (!formula->expr)
            *column = batch->columns[formula->spec.from];
        if ((formula->expr && evaluate(formula, step, batch, column) < 0) ||
            (formula->conversion && convert(self, formula, step, batch->rows, column) < 0))
            return tl_fail_memory(error);
    }
    return 0;
}

int tl_formulas_emit(tl_formulas *self, tl_step *step, const tl_batch *batch, tl_error *error)
{
    tl_batch computed = tl_row_shape_batch(&self->shape, batch->rows);
    tl_bad_rows_begin(step, batch->rows);
    return tl_formulas_compute(self, step, batch, error)
               ?: tl_bad_rows_emit_good(step, 0, &computed, error);
}

void tl_formulas_free(tl_formulas *self)
{
    for (size_t i = 0; i < self->count; i++) {
        tl_expr_free(self->items[i].expr);
        tl_conversion_free(self->items[i].conversion);
    }
}
