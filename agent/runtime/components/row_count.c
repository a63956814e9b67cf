/* The row count: passes rows on, and leaves their number in a variable when the flow is done. */
#include "agent/runtime/component.h"

enum { VARIABLE };

static const tl_key keys[] = {[VARIABLE] = {"variable"}, {0}};

typedef struct {
    tl_slot *total; /* NULL if only the paths' counts are wanted */
} row_count;

static int find_total(tl_step *step, tl_error *error)
{
    row_count *self = step->state;
    const tl_setting *name = &step->settings[VARIABLE];
    if (!name->text)
        return 0;
    int result = tl_scope_find_variable(&step->context->scope, name->text, &self->total, error);
    if (result < 0)
        tl_error_append(error, "; declare it under 'variables'");
    else if (self->total->variable.field.type != TL_INT &&
             self->total->variable.field.type != TL_UINT)
        result = tl_fail(error, -EINVAL, "'%s' cannot hold a count; declare it with 'type: int'",
                         name->text);
    return tl_at(name->node->place, result, error);
}

static int open_count(tl_step *step, tl_error *error)
{
    step->outputs[0].columns = tl_step_input(step, 0);
    return find_total(step, error);
}

static int foresee(tl_step *step, tl_error *error)
{
    row_count *self = step->state;
    int result = find_total(step, error);
    if (self->total)
        self->total->unknown = true;
    return result;
}

static int take(tl_step *step, size_t input, const tl_batch *batch, tl_error *error)
{
    (void)input;
    return tl_step_emit(step, 0, batch, error);
}

static int commit(tl_step *step, tl_error *error)
{
    (void)error;
    row_count *self = step->state;
    if (self->total) {
        self->total->variable.value = (tl_value){.integer = (int64_t)step->inputs[0]->rows};
        tl_slot_record(self->total, step->context->execution->run);
    }
    return 0;
}

const tl_component_kind tl_row_count = {
    .name = "row count",
    .keys = keys,
    .inputs = 1,
    .outputs = (const char *const[]){"Row Count Output 1", NULL},
    .state_size = sizeof(row_count),
    .open = open_count,
    .foresee = foresee,
    .take = take,
    .commit = commit,
    .locate = tl_step_locate_input,
};
