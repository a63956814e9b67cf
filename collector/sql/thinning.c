#include "collector/sql/thinning.h"

#include <math.h>

#include "collector/sql/packed.h"

enum { SEEN_BYTES_MAX = 4 << 20 };

int tl_thinning_skip_repeats(tl_thinning *self, tl_tapped *table, const tl_sql_shape *shape,
                             tl_scan *rows, size_t *row, tl_error *error)
{
    /* Among this many different rows there is little to gain. */
    if (self->seen.keys.size > SEEN_BYTES_MAX)
        return 0;
    for (size_t known = self->seen.count; *row < rows->count; ++*row) {
        self->key.size = 0;
        int result = tl_pack_row(rows, table, shape->used, *row, &self->key, error);
        if (result < 0 || tl_hash_table_add(&self->seen, tl_buffer_span(&self->key)) >= known)
            return result;
    }
    return 0;
}

/* A value that SQLite puts earlier never has a greater rank. All text ties, so it is not thinned.
 */
static double rank_of(const tl_sql_value *value, bool descending)
{
    double rank = value->type == SQLITE_INTEGER ? (double)value->integer
                  : value->type == SQLITE_FLOAT ? value->real
                  : value->type == SQLITE_NULL  ? -INFINITY
                                                : INFINITY;
    return descending ? -rank : rank;
}

/* Puts a rank in place of the greatest in a heap that has the greatest first. */
static void replace_worst(double *heap, size_t count, double rank)
{
    size_t at = 0;
    for (size_t child = 1; child < count; child = 2 * at + 1) {
        child += child + 1 < count && heap[child + 1] > heap[child];
        if (heap[child] <= rank)
            break;
        heap[at] = heap[child];
        at = child;
    }
    heap[at] = rank;
}

int tl_thinning_keep_top(tl_thinning *self, tl_tapped *table, const tl_sql_shape *shape,
                         tl_scan *rows, tl_error *error)
{
    while (self->best.size < shape->limit * sizeof(double) && !self->best.failed)
        tl_buffer_add(&self->best, &(double){INFINITY}, sizeof(double));
    double *best = (double *)self->best.data;
    double *ranks = (double *)tl_buffer_room(&self->ranks, rows->count * sizeof *ranks);
    uint32_t *kept = tl_scan_selection(rows);
    if (self->best.failed || !ranks || !kept)
        return tl_fail_memory(error);
    int result = tl_scan_fetch(rows, table, shape->terms[0].column, error);
    if (result < 0)
        return result;

    for (size_t row = 0; row < rows->count; row++) {
        tl_sql_value value;
        result = tl_scan_value(rows, table, shape->terms[0].column, row, &value, error);
        if (result < 0)
            return result;
        ranks[row] = rank_of(&value, shape->terms[0].descending);
        if (ranks[row] < *best)
            replace_worst(best, shape->limit, ranks[row]);
    }
    size_t count = 0;
    for (size_t row = 0; row < rows->count; row++)
        if (ranks[row] <= *best)
            kept[count++] = tl_scan_place(rows, row);
    tl_scan_keep(rows, table, count);
    return 0;
}

void tl_thinning_free(tl_thinning *self)
{
    tl_hash_table_free(&self->seen);
    tl_buffer_free(&self->key);
    tl_buffer_free(&self->best);
    tl_buffer_free(&self->ranks);
    *self = (tl_thinning){0};
}
