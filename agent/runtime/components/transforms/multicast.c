/* The multicast: gives every row to each of its outputs. */
#include "agent/runtime/engine/component.h"

static int open_multicast(tl_step *step, tl_error *error)
{
    (void)error;
    for (size_t i = 0; i < step->component->output_count; i++)
        step->outputs[i].columns = tl_step_input(step, 0);
    return 0;
}

static int take(tl_step *step, const tl_batch *batch, tl_error *error)
{
    int result = 0;
    for (size_t i = 0; result == 0 && i < step->component->output_count; i++)
        result = tl_step_emit(step, i, batch, error);
    return result;
}

const tl_component_kind tl_multicast = {
    .name = "multicast",
    .keys = (const tl_key[]){{0}},
    .inputs = 1,
    .copies = "Multicast Output",
    .open = open_multicast,
    .take = take,
    .locate = tl_step_locate_input,
};
