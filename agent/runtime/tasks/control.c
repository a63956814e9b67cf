/* The simplest tasks: the sequence, the expression task and the for loop. */
#include "agent/runtime/engine/task.h"

/* ---- The sequence runs its tasks once. Packages and event handlers are sequences too. ---- */

static const tl_key sequence_keys[] = {{"tasks", TL_KEY_LIST, true}, {0}};

const tl_task_kind tl_sequence_task = {"sequence", TAPLINE_CONTAINER, sequence_keys,
                                       tl_context_check_tasks, tl_context_run_tasks};

/* ---- The expression task sets variables. ---- */

static const tl_key expression_keys[] = {{"set", TL_KEY_EXPRESSIONS, true}, {0}};

static int assign(tl_context *context, tl_error *error)
{
    return tl_context_assign_all(context, context->task->element.settings[0], error);
}

const tl_task_kind tl_expression_task = {"expression", TAPLINE_TASK, expression_keys, assign,
                                         assign};

/* ---- The for loop runs its tasks for as long as a condition holds. ---- */

enum { TASKS, START, WHILE, NEXT };

static const tl_key keys[] = {
    [TASKS] = {"tasks", TL_KEY_LIST, true},
    [START] = {"start", TL_KEY_EXPRESSIONS},
    [WHILE] = {"while", TL_KEY_EXPRESSION, true},
    [NEXT] = {"next", TL_KEY_EXPRESSIONS},
    {0},
};

static int check(tl_context *context, tl_error *error)
{
    const tl_node *const *nodes = context->task->element.settings;
    context->scope.files_unknown = context->scope.values_unknown = true; /* it may make no pass */
    bool holds;
    int result = tl_context_check_tasks(context, error);
    if (result < 0 || (result = tl_context_assign_all(context, nodes[START], error)) < 0 ||
        (result = tl_context_assign_all(context, nodes[NEXT], error)) < 0)
        return result;
    return tl_scope_test(&context->scope, nodes[WHILE], &holds, error);
}

static int run(tl_context *context, tl_error *error)
{
    const tl_setting *settings = context->settings;
    bool holds;
    int result = tl_context_assign_all(context, settings[START].node, error);
    while (result == 0 &&
           (result = tl_scope_test(&context->scope, settings[WHILE].node, &holds, error)) == 0 &&
           holds) {
        context->passes++;
        if ((result = tl_context_run_tasks(context, error)) < 0 || tl_context_has_failed(context))
            break;
        result = tl_context_assign_all(context, settings[NEXT].node, error);
    }
    return result;
}

const tl_task_kind tl_for_loop_task = {"for loop", TAPLINE_CONTAINER, keys, check, run};
