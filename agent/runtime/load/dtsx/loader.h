/* loader.h - an SSIS package, translated into the model. docs/ssis-packages.md says how far. */
#ifndef TL_RUNTIME_LOAD_DTSX_LOADER_H
#define TL_RUNTIME_LOAD_DTSX_LOADER_H

#include "agent/runtime/model/model.h"

/* Fails only if the file cannot be read as a package. One that cannot be run gets diagnostics.
 * Nothing of `project` or `text` is kept. */
int tl_dtsx_load(tl_package *package, const char *file, tl_span text, tl_project *project,
                 tl_error *error);

/* Refuses a package, a .conmgr or a Project.params that has a password in the clear. */
int tl_dtsx_check_storable(const tl_project_file *file, tl_error *error);

#endif
