/* place.h - showing where in a query a mistake is. */
#ifndef TL_SQL_PLACE_H
#define TL_SQL_PLACE_H

#include <stddef.h>

#include "proto/base/error.h"

/* The offset at which a name, which may have others and dots before it, first stands; or -1. */
int tl_sql_find_name(const char *text, const char *name);

/* Adds the line and column of the byte at `offset`, then that line with a mark under it. */
void tl_sql_show_place(const char *text, size_t offset, tl_error *error);

#endif
