/* The expression task: sets variables. */
#include "agent/runtime/engine/task.h"

static const tl_key keys[] = {{"set", TL_KEY_EXPRESSIONS, true}, {0}};

static int assign(tl_context *context, tl_error *error)
{
    return tl_context_assign_all(context, context->task->element.settings[0], error);
}

const tl_task_kind tl_expression_task = {"expression", TAPLINE_TASK, keys, assign, assign};
