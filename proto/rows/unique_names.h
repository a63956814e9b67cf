/* unique_names.h - giving every column a name of its own. */
#ifndef TL_ROWS_UNIQUE_NAMES_H
#define TL_ROWS_UNIQUE_NAMES_H

#include "proto/base/arena.h"
#include "proto/rows/batch.h"

/* The second `a` becomes `a_2`, and a NULL name `Column N`, counting from 0. No name that was given
 * is lost to one that is made up. New names live in `arena`. Returns 0 or -ENOMEM. */
int tl_fields_make_distinct(tl_field *fields, size_t width, tl_arena *arena);

#endif
