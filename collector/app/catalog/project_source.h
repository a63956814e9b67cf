/* project_source.h - reading what `deploy` is given into the files of a Deploy request.
 *
 * The collector and the store know only files, and the packages and parameters that these declare.
 * So another format of package needs only the runtime, and another kind of source only this. */
#ifndef TL_APP_CATALOG_PROJECT_SOURCE_H
#define TL_APP_CATALOG_PROJECT_SOURCE_H

#include "proto/wire/wire.h"

/* Sets the order's files and directory, and its project unless it has one. They live in `arena`.
 * Refuses the whole source if one package does not load. */
int tl_project_source_read(const char *source, Tapline__Deploy *order, tl_arena *arena,
                           tl_error *error);

#endif
