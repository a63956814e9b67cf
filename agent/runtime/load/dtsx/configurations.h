/* configurations.h - package configurations: values that an SSIS package takes from an XML file or
 * from the environment. They are written into its XML before that is translated. */
#ifndef TL_RUNTIME_LOAD_DTSX_CONFIGURATIONS_H
#define TL_RUNTIME_LOAD_DTSX_CONFIGURATIONS_H

#include "agent/runtime/load/dtsx/translator.h"

/* As in SSIS, a file, variable or target that is missing is worth only a warning. */
void tl_dtsx_configure(tl_dtsx *self);

#endif
