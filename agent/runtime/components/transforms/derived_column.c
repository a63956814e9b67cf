/* The derived column: replaces columns and adds others, each from an expression over the input. */
#include "agent/runtime/components/common/formulas.h"

enum { COLUMNS, LOCALE, DATE_ORDER, ON_ERROR, ON_TRUNCATION };

static const tl_key keys[] = {
    [COLUMNS] = {"columns", TL_KEY_COLUMNS, true},
    [LOCALE] = {"locale"},
    [DATE_ORDER] = {"date_order"},
    [ON_ERROR] = {"on_error"},
    [ON_TRUNCATION] = {"on_truncation"},
    {0},
};

static int read_recipe(const tl_step *step, const tl_node *entry, tl_recipe *recipe,
                       tl_error *error)
{
    static const tl_key entry_keys[] = {
        {"value", .required = true}, {"type"}, {"on_error"}, {"on_truncation"}, {0},
    };
    const tl_node *found[TL_COUNT(entry_keys)] = {0};
    int result = tl_entry_read(step, entry, entry_keys, found, error);
    *recipe = (tl_recipe){entry, found[0], 0, found[1], found[2], found[3]};
    return result;
}

static int open_derived(tl_step *step, tl_error *error)
{
    tl_formulas *self = step->state;
    const tl_node *map = step->settings[COLUMNS].node;
    tl_schema input = tl_step_input(step, 0);
    self->error_code = TL_EXPRESSION_FAILED;
    self->truncation_code = TL_EXPRESSION_TRUNCATED;
    int result =
        tl_dispositions_read(step, step->settings[ON_ERROR].node,
                             step->settings[ON_TRUNCATION].node, NULL, &self->dispositions, error);
    if (result == 0)
        result = tl_locale_read(&self->locale, &step->settings[LOCALE], &step->settings[DATE_ORDER],
                                error);
    if (result == 0)
        result = tl_formulas_open(self, step, input, map->count, error);
    for (size_t i = 0; result == 0 && i < map->count; i++) {
        tl_recipe recipe;
        if ((result = read_recipe(step, &map->items[i], &recipe, error)) == 0)
            result = tl_formulas_add(self, step, input, recipe, error);
    }
    step->outputs[0].columns = tl_row_shape_schema(&self->shape);
    return result < 0 ? result : tl_bad_rows_open(step, input, error);
}

/* The grammar can be checked before the columns are known. */
static int foresee(tl_step *step, tl_error *error)
{
    const tl_node *map = step->component->element.settings[COLUMNS];
    int result = 0;
    for (size_t i = 0; result == 0 && !step->opened && i < map->count; i++) {
        tl_recipe recipe;
        if ((result = read_recipe(step, &map->items[i], &recipe, error)) == 0)
            result = tl_at(recipe.value->place,
                           tl_expr_check(tl_expression_node(recipe.value).text, error), error);
    }
    return result;
}

const tl_component_kind tl_derived_column = {
    .name = "derived column",
    .keys = keys,
    .inputs = 1,
    .outputs = (const char *const[]){"Derived Column Output", NULL},
    .error_output = "Derived Column Error Output",
    .state_size = sizeof(tl_formulas),
    .open = open_derived,
    .foresee = foresee,
    .take = tl_formulas_take,
    .close = tl_formulas_close,
    .locate = tl_step_locate_input,
};
