/* transfer.h - takes a run out of one store and puts it into another, a page at a time.
 *
 * A page has some rows of one table, and names their columns, so a newer store takes an older one's
 * pages. Ids mean nothing in another store, so a row refers to another by its key. The row of
 * `runs` comes last. Until then the run is among the pending deletes of sweep.h, as a pruned one
 * is: no reader sees it, and it is cleared away if the rest never comes. */
#ifndef TL_STORE_TRANSFER_H
#define TL_STORE_TRANSFER_H

#include "collector/store/store.h"
#include "proto/tapline.pb-c.h"

/* The tables that need more than copying, in the order in which they travel. */
typedef enum {
    TL_TRANSFER_TASKS,
    TL_TRANSFER_EVENTS,
    TL_TRANSFER_VALUES,
    TL_TRANSFER_PATHS,
    TL_TRANSFER_SCHEMAS,
    TL_TRANSFER_FIELDS,
    TL_TRANSFER_TAPS,
    TL_TRANSFER_BLOCKS,
    TL_TRANSFER_CAPTURES,
    TL_TRANSFER_PROFILES,
    TL_TRANSFER_FINDINGS,
    TL_TRANSFER_RUN,
    TL_TRANSFER_TABLES,
    TL_TRANSFER_OTHER = TL_TRANSFER_TABLES /* any other comes just before `runs` */
} tl_transfer_table;

const char *tl_transfer_name(tl_transfer_table table);
tl_transfer_table tl_transfer_find(const char *name);

/* What follows `SELECT ...` to give the table's rows of the run ?1 as `r`, in order. */
void tl_transfer_add_from(tl_transfer_table table, tl_buffer *sql);

/* Selects each set of rows that a run has stored: the path's source, its task and its id string,
 * the tap (NULL for last rows), the number of rows, and a NULL for the caller to fill. */
sqlite3_stmt *tl_transfer_select_row_sets(tl_store *store, int64_t run);

typedef int tl_page_taker(void *context, const Tapline__StoredRows *page, tl_error *error);

/* Gives all the pages of a run. */
int tl_transfer_read(tl_store *store, int64_t run, tl_page_taker *take, void *context,
                     tl_error *error);

/* For the collector, which trusts nothing in the page. `run` gets the run's id once it is whole, or
 * if the store has it already. A refusal gives the import up. */
int tl_transfer_import(tl_store *store, const Tapline__Import *import, int64_t *run,
                       tl_error *error);

#endif
