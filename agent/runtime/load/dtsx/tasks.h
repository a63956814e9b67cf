/* tasks.h - the executables of an SSIS package: control_flow.c has what all of them share, and
 * tasks.c the settings of each kind. */
#ifndef TL_RUNTIME_LOAD_DTSX_TASKS_H
#define TL_RUNTIME_LOAD_DTSX_TASKS_H

#include "agent/runtime/load/dtsx/translator.h"

/* Translates an executable, an event handler or the package itself, with all that is inside it.
 * Of the task, only `after_any` is kept. */
void tl_dtsx_executable(tl_dtsx *self, const tl_xml *xml, tl_task *task);

/* Gives a task its kind and its settings. One that is not supported becomes a script. */
void tl_dtsx_task_settings(tl_dtsx *self, const tl_xml *xml, tl_task *task);

/* Translates the package in another file of the project. Objects, and gives NULL, if it cannot. */
tl_package *tl_dtsx_child(tl_dtsx *self, const tl_xml *at, const char *name);

/* A copy of the project that lasts as long as the package, to find children in as it runs. */
tl_project *tl_dtsx_keep_project(tl_dtsx *self, const tl_xml *at);

/* These kinds have files of their own. */
void tl_dtsx_execute_sql(tl_dtsx *self, const tl_xml *xml, tl_task *task);
void tl_dtsx_data_flow(tl_dtsx *self, const tl_xml *xml, tl_task *task);

#endif
