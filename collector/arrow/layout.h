/* layout.h - the few ways in which Tapline's columns differ from Arrow's. */
#ifndef TL_ARROW_LAYOUT_H
#define TL_ARROW_LAYOUT_H

#include "proto/rows/builder.h"

typedef struct {
    char text[16];
} tl_arrow_format;

/* The format string of a column that has been through tl_arrow_conform. */
tl_arrow_format tl_arrow_format_of(const tl_field *field);

/* Makes text valid UTF-8, with `\xNN` for other bytes, and a GUID text. Times are counted in
 * microseconds or nanoseconds, and a TIMESTAMPTZ becomes the TIMESTAMP of its instant in UTC. */
int tl_arrow_conform(tl_column_builder *column, const char *name, tl_error *error);

/* Replaces a column's values with their text. A failure sticks in the column. */
void tl_column_builder_print(tl_column_builder *column);

#endif
