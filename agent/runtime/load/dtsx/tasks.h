/* tasks.h - the executables of an SSIS package and their variables. What all executables share is
 * in control_flow.c, and the settings of each kind are in tasks.c. */
#ifndef TL_RUNTIME_LOAD_DTSX_TASKS_H
#define TL_RUNTIME_LOAD_DTSX_TASKS_H

#include "agent/runtime/load/dtsx/translator.h"

/* ---- Parameters and variables, in declarations.c ---- */

/* The package's own, then the project's. */
tl_declarations tl_dtsx_parameters(tl_dtsx *self);

/* Those of an executable or an event handler, and the System variables that only its file knows. */
tl_declarations tl_dtsx_variables(tl_dtsx *self, const tl_xml *owner);

/* The value of the variable or parameter that has this DTSID, or NULL. */
tl_node *tl_dtsx_value_by_id(tl_dtsx *self, const tl_xml *at, const char *id);

/* ---- Tasks ---- */

/* Translates an executable, an event handler or the package itself, with all that is inside it.
 * Of the task, only `after_any` is kept. */
void tl_dtsx_executable(tl_dtsx *self, const tl_xml *xml, tl_task *task);

/* Gives a task its kind and its settings. One that is not supported becomes a script. */
void tl_dtsx_task_settings(tl_dtsx *self, const tl_xml *xml, tl_task *task);

/* Translates the package in another file of the project. Rejects the owner, and gives NULL, if it
 * cannot. */
tl_package *tl_dtsx_child(tl_dtsx *self, const tl_xml *at, const char *name);

/* A copy of the project that lasts as long as the package, to find children in as it runs. */
tl_project *tl_dtsx_keep_project(tl_dtsx *self, const tl_xml *at);

/* These kinds have files of their own. */
void tl_dtsx_execute_sql(tl_dtsx *self, const tl_xml *xml, tl_task *task);
void tl_dtsx_data_flow(tl_dtsx *self, const tl_xml *xml, tl_task *task);

#endif
