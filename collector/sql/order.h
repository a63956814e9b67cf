/* order.h - how text is ordered in SQL.
 *
 * SQLite has no type for a timestamp, or for a whole number beyond 63 bits. Both are text there,
 * and a collation orders them by what they stand for. */
#ifndef TL_SQL_ORDER_H
#define TL_SQL_ORDER_H

#include "collector/store/store.h"
#include "proto/value/scalar.h"

typedef enum { TL_BY_BYTES, TL_BY_NUMBER, TL_BY_INSTANT, TL_SQL_ORDERS } tl_sql_order;

/* The name of each one's collation. */
extern const char *const tl_sql_order_names[TL_SQL_ORDERS];

int tl_sql_order_compare(tl_sql_order order, tl_span left, tl_span right);

/* SQLite's order of values: NULL, then numbers, then text in its collation, and then blobs. */
int tl_sql_compare(tl_sql_order order, const tl_sql_value *left, const tl_sql_value *right);

/* Adds the collations. Returns SQLite's status. */
int tl_sql_add_orders(sqlite3 *connection);

/* Whether text is a date or a timestamp that begins with its year, and then which. */
bool tl_sql_read_instant(tl_span text, tl_scalar *instant);

/* The value itself if it is a number, or the number in its text, or else NULL. */
tl_sql_value tl_sql_number_in(const tl_sql_value *value);

/* One of SQLite's values as one of Tapline's. */
tl_scalar tl_sql_scalar(const tl_sql_value *value);

#endif
