/* order.h - text that is compared as what it stands for: the collations `number` and `instant`. */
#ifndef TL_SQL_ORDER_H
#define TL_SQL_ORDER_H

#include "collector/store/store.h"
#include "proto/rows/batch.h"

/* A column's own order is by value, but keeps 00123 and 123 apart, as they may be two postcodes.
 * The second is for comparing with a number, and does not. What is no number comes last, as among
 * SQLite's own values, except in the third. Each name begins with the first. */
#define TL_SQL_NUMBER_ORDER              "number"
#define TL_SQL_VALUE_ORDER               TL_SQL_NUMBER_ORDER "_value"
#define TL_SQL_NUMBER_ORDER_OTHERS_FIRST TL_SQL_NUMBER_ORDER "_others_first"
#define TL_SQL_INSTANT_ORDER             "instant"

/* Functions of a column and a bound. They are always true, but a table of tapped rows takes them as
 * leave to pass over the numbers that are beyond the bound. */
#define TL_SQL_MAY_BE_AT_LEAST "may_be_at_least"
#define TL_SQL_MAY_BE_AT_MOST  "may_be_at_most"
void tl_sql_give_true(sqlite3_context *context, int count, sqlite3_value **arguments);

/* Adds them all, and three functions. Returns SQLite's status.
 *
 *   number(x)   an integer or a real; NULL for what is no number
 *   digits(x)   a number as text, with every digit; anything else as it is
 *   numeral(x)  the same, but NULL for what is no number */
int tl_sql_add_orders(sqlite3 *connection);

/* The order of SQLite's own text. */
int tl_sql_compare_bytes(tl_span left, tl_span right);

/* Whether a value is a number or text that holds one, and then the nearest double. */
bool tl_sql_read_number(const tl_sql_value *value, double *number);

/* Whether text is a date or a time, and then its nanoseconds since 1970. No zone counts as UTC. */
bool tl_sql_read_instant(tl_span text, tl_int128 *instant);

#endif
