/* place.h - showing where in a query a mistake is. */
#ifndef TL_SQL_PLACE_H
#define TL_SQL_PLACE_H

#include <stddef.h>

#include "proto/error.h"

/* Adds the line and column of the byte at `offset`, then that line with a mark under it. */
void tl_sql_show_place(const char *text, size_t offset, tl_error *error);

#endif
