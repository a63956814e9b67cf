/* The derived column and the data conversion. Both replace columns and add others: the first by
 * expressions over the input, and the second by giving columns other types. */
#include "agent/runtime/components/common/formulas.h"

#define CONVERSION_FAILED    0xC020907F
#define CONVERSION_TRUNCATED 0xC0209080
#define RESULT_NOT_CONVERTED 0xC0049062
#define RESULT_TRUNCATED     0xC020902A

enum { COLUMNS };

static const tl_key keys[] = {
    [COLUMNS] = {"columns", TL_KEY_COLUMNS, true},
    {"locale"},
    {"date_order"},
    {"on_error"},
    {"on_truncation"},
    {0},
};

static int read_spec(const tl_step *step, const tl_node *entry, tl_column_spec *spec,
                     tl_error *error)
{
    static const tl_key entry_keys[] = {
        {"value", .required = true}, {"type"}, {"on_error"}, {"on_truncation"}, {0},
    };
    const tl_node *found[TL_COUNT(entry_keys)] = {0};
    int result = tl_entry_read(step, entry, entry_keys, found, error);
    *spec = (tl_column_spec){entry, found[0], 0, found[1], found[2], found[3]};
    return result;
}

static int add_derived(tl_step *step, const tl_node *entry, tl_error *error)
{
    tl_column_spec spec;
    return read_spec(step, entry, &spec, error)
               ?: tl_formulas_add(step->state, step, tl_step_input(step, 0), spec, error);
}

static int add_converted(tl_step *step, const tl_node *entry, tl_error *error)
{
    static const tl_key entry_keys[] = {
        {"type", .required = true}, {"from"}, {"on_error"}, {"on_truncation"}, {"drop_zeros"}, {0},
    };
    const tl_node *found[TL_COUNT(entry_keys)] = {0};
    tl_schema input = tl_step_input(step, 0);
    int result = tl_entry_read(step, entry, entry_keys, found, error);
    tl_value drops = {0};
    if (result < 0 || (result = tl_node_read(found[4], TL_BOOL, &drops, error)) < 0 ||
        (result = tl_column_find(input, found[1], entry, error)) < 0)
        return result;
    tl_column_spec spec = {entry,    NULL,     (size_t)result, found[0],
                           found[2], found[3], NULL,           drops.boolean};
    return tl_formulas_add(step->state, step, input, spec, error);
}

/* SSIS replaces a column in place, so a redirected row has the new value, or NULL if that failed.
 */
static bool redirects_results(const tl_step *step)
{
    return step->context->scope.package->is_ssis;
}

static int open_columns(tl_step *step, tl_error *error)
{
    tl_formulas *self = step->state;
    const tl_node *map = step->settings[COLUMNS].node;
    tl_schema input = tl_step_input(step, 0);
    bool derives = step->component->kind == &tl_derived_column;
    self->error_code = derives ? RESULT_NOT_CONVERTED : CONVERSION_FAILED;
    self->truncation_code = derives ? RESULT_TRUNCATED : CONVERSION_TRUNCATED;
    int result = tl_locale_read(&self->locale, step, error)
                     ?: tl_formulas_open(self, step, input, map->count, error);
    for (size_t i = 0; result == 0 && i < map->count; i++)
        result = (derives ? add_derived : add_converted)(step, &map->items[i], error);
    step->outputs[0].columns = tl_row_shape_schema(&self->shape);
    if (redirects_results(step))
        input.fields = self->shape.fields;
    return result ?: tl_bad_rows_open(step, input, error);
}

/* The grammar can be checked before the columns are known. */
static int plan(tl_step *step, tl_error *error)
{
    const tl_node *map = step->component->element.settings[COLUMNS];
    int result = 0;
    for (size_t i = 0; result == 0 && !step->opened && i < map->count; i++) {
        tl_column_spec spec;
        if ((result = read_spec(step, &map->items[i], &spec, error)) == 0)
            result = tl_at(spec.value->place,
                           tl_expr_check(tl_expression_node(spec.value).text, error), error);
    }
    return result;
}

static int take(tl_step *step, const tl_batch *batch, tl_error *error)
{
    tl_formulas *self = step->state;
    tl_batch replaced = {self->shape.columns, batch->width, batch->rows};
    return tl_formulas_emit(self, step, batch, error)
               ?: tl_bad_rows_end(step, redirects_results(step) ? &replaced : batch, error);
}

static void close_columns(tl_step *step)
{
    tl_formulas_free(step->state);
}

const tl_component_kind tl_derived_column = {
    .name = "derived column",
    .keys = keys,
    .inputs = 1,
    .outputs = (const char *const[]){"Derived Column Output", NULL},
    .error_output = "Derived Column Error Output",
    .state_size = sizeof(tl_formulas),
    .open = open_columns,
    .plan = plan,
    .take = take,
    .close = close_columns,
    .locate = tl_step_locate_input,
};

const tl_component_kind tl_data_conversion = {
    .name = "data conversion",
    .keys = keys,
    .inputs = 1,
    .outputs = (const char *const[]){"Data Conversion Output", NULL},
    .error_output = "Data Conversion Error Output",
    .state_size = sizeof(tl_formulas),
    .open = open_columns,
    .take = take,
    .close = close_columns,
    .locate = tl_step_locate_input,
};
