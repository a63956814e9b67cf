/* parts.h - lists the blocks behind an SQL table. Each tap of each run is one part of it. */
#ifndef TL_SQL_PARTS_H
#define TL_SQL_PARTS_H

#include "collector/sql/tapped.h"

/* `name` is one of table_name.h. */
int tl_tapped_open(tl_tapped *self, const char *name, tl_error *error);

/* Lists the blocks again if the store has changed. The columns stay as they are. */
int tl_tapped_refresh(tl_tapped *self, tl_error *error);

/* The reading of one of the table's own columns in a part's run, which all its taps share. */
int tl_tapped_reading(tl_tapped *self, const tl_tapped_part *part, size_t column,
                      tl_reading *reading, tl_error *error);

/* Accepts one that failed to open. */
void tl_tapped_close(tl_tapped *self);

#endif
