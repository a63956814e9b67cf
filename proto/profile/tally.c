#include "proto/profile/tally.h"

#include "proto/rows/typed.h"

int tl_tally_count(tl_tally *self, const tl_column *column, size_t rows)
{
    size_t size = 16;
    while (size < 2 * rows)
        size *= 2;
    uint64_t *row_hashes = (uint64_t *)tl_buffer_room(
        &self->memory, 2 * rows * sizeof(uint64_t) + (2 * rows + size) * sizeof(uint32_t));
    if (!row_hashes)
        return -ENOMEM;
    uint64_t *hashes = row_hashes + rows;
    uint32_t *first_rows = (uint32_t *)(hashes + rows), *times = first_rows + rows;
    uint32_t *slots = memset(times + rows, 0, size * sizeof *slots); /* a cell's number, plus 1 */
    tl_column_hash(column, rows, 0, row_hashes);

    size_t count = 0, nulls = 0;
    for (size_t row = 0; row < rows; row++) {
        uint64_t hash = row_hashes[row];
        if (hash == TL_NULL_HASH) {
            nulls++;
            continue;
        }
        size_t at = hash & (size - 1);
        while (slots[at] && hashes[slots[at] - 1] != hash)
            at = (at + 1) & (size - 1);
        if (slots[at]) {
            times[slots[at] - 1]++;
            continue;
        }
        hashes[count] = hash;
        first_rows[count] = (uint32_t)row;
        times[count] = 1;
        slots[at] = (uint32_t)++count;
    }
    *self = (tl_tally){rows,   nulls,      row_hashes, count,        *column,
                       hashes, first_rows, times,      self->memory, self->gathered};
    if (count == rows)
        return 0;
    tl_column_builder_reset(&self->gathered, column->type, column->scale);
    tl_column_builder_gather(&self->gathered, column, first_rows, count);
    self->cells = tl_column_builder_view(&self->gathered);
    return tl_column_builder_failed(&self->gathered) ? -ENOMEM : 0;
}

void tl_tally_free(tl_tally *self)
{
    tl_buffer_free(&self->memory);
    tl_column_builder_free(&self->gathered);
}
