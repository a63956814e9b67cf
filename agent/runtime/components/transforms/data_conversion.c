/* The data conversion: gives columns other types, in place or as copies. */
#include "agent/runtime/components/common/formulas.h"

#define CONVERSION_FAILED    0xC020907F
#define CONVERSION_TRUNCATED 0xC0209080

enum { COLUMNS, LOCALE, DATE_ORDER, ON_ERROR, ON_TRUNCATION };

static const tl_key keys[] = {
    [COLUMNS] = {"columns", TL_KEY_COLUMNS, true},
    [LOCALE] = {"locale"},
    [DATE_ORDER] = {"date_order"},
    [ON_ERROR] = {"on_error"},
    [ON_TRUNCATION] = {"on_truncation"},
    {0},
};

static int add_column(tl_step *step, const tl_node *entry, tl_error *error)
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
    tl_recipe recipe = {entry,    NULL,     (size_t)result, found[0],
                        found[2], found[3], NULL,           drops.boolean};
    return tl_formulas_add(step->state, step, input, recipe, error);
}

static int open_conversion(tl_step *step, tl_error *error)
{
    tl_formulas *self = step->state;
    const tl_setting *settings = step->settings;
    const tl_node *map = settings[COLUMNS].node;
    self->error_code = CONVERSION_FAILED;
    self->truncation_code = CONVERSION_TRUNCATED;
    int result = tl_dispositions_read(step, settings[ON_ERROR].node, settings[ON_TRUNCATION].node,
                                      NULL, &self->dispositions, error);
    if (result == 0)
        result = tl_locale_read(&self->locale, &settings[LOCALE], &settings[DATE_ORDER], error);
    if (result == 0)
        result = tl_formulas_open(self, step, tl_step_input(step, 0), map->count, error);
    for (size_t i = 0; result == 0 && i < map->count; i++)
        result = add_column(step, &map->items[i], error);
    step->outputs[0].columns = tl_row_shape_schema(&self->shape);
    return result < 0 ? result : tl_bad_rows_open(step, tl_step_input(step, 0), error);
}

const tl_component_kind tl_data_conversion = {
    .name = "data conversion",
    .keys = keys,
    .inputs = 1,
    .outputs = (const char *const[]){"Data Conversion Output", NULL},
    .error_output = "Data Conversion Error Output",
    .state_size = sizeof(tl_formulas),
    .open = open_conversion,
    .take = tl_formulas_take,
    .close = tl_formulas_close,
    .locate = tl_step_locate_input,
};
