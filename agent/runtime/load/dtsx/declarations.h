/* declarations.h - an SSIS package's parameters and variables, and its project's parameters. */
#ifndef TL_RUNTIME_LOAD_DTSX_DECLARATIONS_H
#define TL_RUNTIME_LOAD_DTSX_DECLARATIONS_H

#include "agent/runtime/load/dtsx/translator.h"

/* The package's own, then the project's. */
tl_declarations tl_dtsx_parameters(tl_dtsx *self);

/* Those of an executable or an event handler, and the System variables that only its file knows. */
tl_declarations tl_dtsx_variables(tl_dtsx *self, const tl_xml *owner);

/* The value of the variable or parameter that has this DTSID, or NULL. */
tl_node *tl_dtsx_value_by_id(tl_dtsx *self, const tl_xml *at, const char *id);

#endif
