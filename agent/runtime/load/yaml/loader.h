/* loader.h - the model of a package that was written in YAML. */
#ifndef TL_RUNTIME_LOAD_YAML_LOADER_H
#define TL_RUNTIME_LOAD_YAML_LOADER_H

#include "agent/runtime/model/model.h"

/* Leaves the package's name as it is, unless the file gives one. */
int tl_yaml_load(tl_package *package, const char *file, tl_span text, tl_error *error);

#endif
