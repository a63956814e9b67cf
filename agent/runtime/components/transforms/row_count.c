/* The row count: passes rows on, and leaves their number in a variable when the flow is done. */
#include "agent/runtime/engine/component.h"

enum { VARIABLE };

static const tl_key keys[] = {[VARIABLE] = {"variable"}, {0}};

static int open_count(tl_step *step, tl_error *error)
{
    step->outputs[0].columns = tl_step_input(step, 0);
    const tl_setting *name = &step->settings[VARIABLE];
    if (!name->text)
        return 0;
    tl_slot *total;
    int result = tl_scope_find_variable(&step->context->scope, name->text, &total, error);
    if (result < 0)
        tl_error_append(error, "; declare it under 'variables'");
    else if (!tl_type_is_number(total->variable.field.type))
        result = tl_fail(error, -EINVAL, "'%s' cannot hold a count; declare it with 'type: int'",
                         name->text);
    return tl_at(name->node->place, result, error);
}

static int take(tl_step *step, const tl_batch *batch, tl_error *error)
{
    return tl_step_emit(step, 0, batch, error);
}

static int assign(tl_step *step, tl_error *error)
{
    tl_datum count = {{.type = TL_UINT}, {.unsigned_integer = step->inputs[0]->rows}};
    return tl_context_assign_to(step->context, &step->settings[VARIABLE], count, error);
}

const tl_component_kind tl_row_count = {
    .name = "row count",
    .keys = keys,
    .inputs = 1,
    .outputs = (const char *const[]){"Row Count Output 1", NULL},
    .open = open_count,
    .plan = assign,
    .take = take,
    .commit = assign,
    .locate = tl_step_locate_input,
};
