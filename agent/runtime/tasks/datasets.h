/* datasets.h - records the file or the tables of a step, as OpenLineage names it. */
#ifndef TL_RUNTIME_TASKS_DATASETS_H
#define TL_RUNTIME_TASKS_DATASETS_H

#include "agent/runtime/engine/component.h"

/* For a step that is open. It asks a database nothing, so it cannot disturb a load. */
void tl_step_record_dataset(const tl_step *step);

#endif
