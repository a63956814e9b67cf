/* sort_key.h - a cell as a record that can be put in order, whatever its type.
 *
 * NULL comes first, then text that holds a number, by its exact value, then other text by its
 * bytes. NaN comes after every number. */
#ifndef TL_ROWS_SORT_KEY_H
#define TL_ROWS_SORT_KEY_H

#include "proto/rows/batch.h"

enum { TL_SORT_KEY_BYTES_MAX = 256 };

typedef struct {
    uint64_t rank; /* settles most comparisons */
    uint64_t row : 52;
    uint64_t size : 10;
    uint64_t kind : 2;
    char bytes[]; /* settle the rest */
} tl_sort_key;

/* Room for any one. */
typedef union {
    tl_sort_key key;
    char room[sizeof(tl_sort_key) + TL_SORT_KEY_BYTES_MAX + sizeof(uint64_t)];
} tl_sort_key_room;

/* `number` is the row's in the rowset. */
void tl_sort_key_make(tl_sort_key_room *room, const tl_column *column, size_t row, uint64_t number);

/* How much it takes in a list of them. */
static inline size_t tl_sort_key_size(const tl_sort_key *self)
{
    return sizeof *self + ((size_t)self->size + 7) / 8 * 8;
}

int tl_sort_key_compare_bytes(const tl_sort_key *one, const tl_sort_key *other);

/* Equal cells keep the order of their rows, in either direction. */
static inline int tl_sort_key_compare(const tl_sort_key *one, const tl_sort_key *other,
                                      bool descending)
{
    int order = one->kind != other->kind   ? (one->kind > other->kind ? 1 : -1)
                : one->rank != other->rank ? (one->rank > other->rank ? 1 : -1)
                                           : tl_sort_key_compare_bytes(one, other);
    if (order)
        return descending ? -order : order;
    return (one->row > other->row) - (one->row < other->row);
}

#endif
