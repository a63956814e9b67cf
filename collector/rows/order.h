/* order.h - which rows of a rowset meet a filter, and in what order a sort puts them.
 *
 * Any page of them can then be listed quickly. Memory does not grow with the rows: a sort deals
 * its keys into ranges on disk, and puts a range in order only when a page falls in it. */
#ifndef TL_ROWS_ORDER_H
#define TL_ROWS_ORDER_H

#include "collector/rows/rowset.h"

typedef struct tl_row_order tl_row_order;

typedef struct {
    const char *where; /* may be NULL */
    bool sorted;
    size_t column;
    bool descending;
} tl_row_ordering;

/* Makes it if it is NULL, and brings it up to date with a newer rowset of the same source. The
 * ordering says the same each time. Close it even after a failure. */
int tl_row_order_update(tl_row_order **order, tl_store *store, const tl_rowset *rowset,
                        const tl_row_ordering *ordering, tl_error *error);

uint64_t tl_row_order_total(const tl_row_order *self);

/* Gives the numbers of `count` rows, which it must have. The rowset is that of the last update. */
int tl_row_order_list(const tl_row_order *self, tl_store *store, const tl_rowset *rowset,
                      const tl_row_ordering *ordering, uint64_t offset, size_t count,
                      uint64_t *numbers, tl_error *error);

/* Accepts NULL. */
void tl_row_order_close(tl_row_order *self);

#endif
