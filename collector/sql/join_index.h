/* join_index.h - a table's rows by a hash of some columns, so that a join reads the table once.
 * SQLite builds such an index for its own tables, but never for a virtual one.
 *
 * Unlike hash_table.h, it holds many rows for one key, keeps no copy of the keys, and is sized
 * once. To index two million distinct keys and look each one up, it takes half of that table's
 * time, and 20 bytes a row in place of 62. */
#ifndef TL_SQL_JOIN_INDEX_H
#define TL_SQL_JOIN_INDEX_H

#include "collector/sql/plan.h"
#include "collector/sql/scan.h"

typedef struct {
    uint32_t hash;
    uint32_t next; /* entries count from 1, and 0 is none */
    uint32_t block, row;
} tl_join_entry;

/* All zeros is an empty one. */
typedef struct {
    tl_buffer blocks, entries;
    uint32_t *buckets; /* once it is finished */
    size_t mask;
} tl_join_index;

/* Folds one value of a key into `hash`, which starts at 0. Values that SQL may find equal, such as
 * 7, 7.0 and '7', hash alike. */
uint64_t tl_join_hash(uint64_t hash, tl_sql_order order, const tl_sql_value *value);

/* Takes over the rows, and leaves all zeros in their place. */
int tl_join_index_add(tl_join_index *self, tl_tapped *table, tl_scan *rows, const tl_sql_key *keys,
                      size_t key_count, tl_error *error);
int tl_join_index_finish(tl_join_index *self, tl_error *error);

/* The first entry with this hash, or the next after `previous`. NULL if there is none. */
const tl_join_entry *tl_join_index_find(const tl_join_index *self, uint64_t hash,
                                        const tl_join_entry *previous);

static inline tl_scan *tl_join_index_rows(const tl_join_index *self, size_t index)
{
    return (tl_scan *)self->blocks.data + index;
}

void tl_join_index_free(tl_join_index *self, tl_tapped *table);

#endif
