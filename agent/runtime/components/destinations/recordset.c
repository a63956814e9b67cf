/* The recordset destination: leaves its rows in a variable, for a loop to go through. */
#include "agent/runtime/components/common/columns.h"

enum { VARIABLE, COLUMNS };

static const tl_key keys[] = {
    [VARIABLE] = {"variable", .required = true},
    [COLUMNS] = {"columns", TL_KEY_COLUMNS},
    {0},
};

typedef struct {
    tl_row_shape shape;
    tl_recordset *rows;
} collector;

static int open_collector(tl_step *step, tl_error *error)
{
    collector *self = step->state;
    int result = tl_row_shape_choose(&self->shape, step, step->settings[COLUMNS].node,
                                     tl_step_input(step, 0), error);
    return result < 0 ? result
                      : tl_recordset_new(tl_row_shape_schema(&self->shape), &self->rows, error);
}

static int take(tl_step *step, const tl_batch *batch, tl_error *error)
{
    collector *self = step->state;
    tl_batch chosen = tl_row_shape_pick(&self->shape, batch);
    return tl_recordset_add(self->rows, &chosen, error);
}

static int assign(tl_step *step, tl_error *error)
{
    const tl_setting *variable = &step->settings[VARIABLE];
    if (!variable->text)
        return 0;
    return tl_at(variable->node->place,
                 tl_context_assign_rows(step->context, variable->text,
                                        ((collector *)step->state)->rows, error),
                 error);
}

static int commit(tl_step *step, tl_error *error)
{
    return tl_step_announce_written(step, error) ?: assign(step, error);
}

static void close_collector(tl_step *step)
{
    tl_recordset_release(((collector *)step->state)->rows);
}

const tl_component_kind tl_recordset_destination = {
    .name = "recordset destination",
    .keys = keys,
    .inputs = 1,
    .state_size = sizeof(collector),
    .open = open_collector,
    .plan = assign,
    .take = take,
    .commit = commit,
    .close = close_collector,
};
