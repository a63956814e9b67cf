/* order.h - text that is compared as what it stands for: the collations `number` and `instant`. */
#ifndef TL_SQL_ORDER_H
#define TL_SQL_ORDER_H

#include "collector/store/store.h"
#include "proto/batch.h"

/* Adds both, and the function number(x), which is NULL where x is none. Returns SQLite's status. */
int tl_sql_add_orders(sqlite3 *connection);

/* The order of SQLite's own text. */
int tl_sql_compare_bytes(tl_span left, tl_span right);

/* Whether a value is a number or text that holds one, and then the nearest double. */
bool tl_sql_read_number(const tl_sql_value *value, double *number);

/* Whether text is a date or a time, and then its nanoseconds since 1970. No zone counts as UTC. */
bool tl_sql_read_instant(tl_span text, tl_int128 *instant);

#endif
