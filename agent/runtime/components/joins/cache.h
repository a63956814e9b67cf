/* cache.h - the rows that SSIS's cache transform keeps for the lookups of later flows.
 *
 * A cache is a variable of its package, named for its connection manager. Each package of a project
 * declares the project's caches, and all use those of the outermost one. */
#ifndef TL_RUNTIME_COMPONENTS_JOINS_CACHE_H
#define TL_RUNTIME_COMPONENTS_JOINS_CACHE_H

#include "agent/runtime/engine/component.h"

#define TL_CACHE_SPACE         "Cache"
#define TL_PROJECT_CACHE_SPACE "ProjectCache"

extern const tl_component_kind tl_cache_transform;

/* Finds the rows in the variable that a setting names. Returns TL_NOT_YET in a check. */
int tl_cache_find(const tl_step *step, const tl_setting *name, tl_recordset **rows,
                  tl_error *error);

#endif
