/* shape.h - what a query does with a table's rows as a whole, if the table can spare it the work.
 */
#ifndef TL_SQL_SHAPE_H
#define TL_SQL_SHAPE_H

#include "collector/sql/tapped.h"

/* SQLite has a bit for each of this many columns, and one more for all the others. */
enum { TL_SHAPE_COLUMNS_MAX = 63, TL_SHAPE_TERMS_MAX = 8 };

/* All zeros is the rows as they are stored. */
typedef struct {
    enum {
        TL_AS_STORED,
        TL_GROUPED,  /* they come in the order of the terms; see grouping.h */
        TL_DISTINCT, /* rows that repeat in all the used columns may be left out; see thinning.h */
        TL_TOP,      /* so may those that cannot be among the first `limit` by the first term */
    } kind;
    uint32_t limit;
    uint64_t used; /* a bit for each column that the query reads */
    uint8_t term_count;
    struct {
        uint8_t column;
        bool descending;
    } terms[TL_SHAPE_TERMS_MAX];
} tl_sql_shape;

/* For xBestIndex. `exact` says that SQLite will reject none of the rows that it is given. */
tl_sql_shape tl_sql_shape_choose(tl_tapped *table, sqlite3_index_info *info, bool exact);

#endif
