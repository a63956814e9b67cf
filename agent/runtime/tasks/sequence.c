/* The sequence: a container that runs its tasks once. Packages and event handlers are ones too. */
#include "agent/runtime/engine/task.h"

static const tl_key keys[] = {{"tasks", TL_KEY_LIST, true}, {0}};

const tl_task_kind tl_sequence_task = {"sequence", TAPLINE_CONTAINER, keys, tl_context_check_tasks,
                                       tl_context_run_tasks};
