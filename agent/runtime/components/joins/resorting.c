#include "agent/runtime/components/joins/resorting.h"

enum { BUDGET = 64 << 20 };

int tl_resorting_open(tl_resorting *self, const tl_step *step, tl_schema input, tl_error *error)
{
    int result = tl_row_shape_open(&self->held, step, input, 1, error);
    if (result < 0)
        return result;
    self->order.column = input.width;
    self->held.fields[self->held.width++] = (tl_field){"", TL_BYTES};
    tl_sort_order order = {tl_row_shape_schema(&self->held), &self->order, 1};
    return tl_sorter_new(&order, BUDGET, &self->sorter, error);
}

int tl_resorting_add(tl_resorting *self, const tl_batch *batch, const tl_span *keys,
                     tl_error *error)
{
    tl_column_builder_reset(&self->keys, TL_BYTES, 0);
    for (size_t row = 0; row < batch->rows; row++)
        tl_column_builder_add_text(&self->keys, keys[row].data, keys[row].size);
    if (tl_column_builder_failed(&self->keys))
        return tl_fail_memory(error);
    memcpy(self->held.columns, batch->columns, batch->width * sizeof *batch->columns);
    self->held.columns[batch->width] = tl_column_builder_view(&self->keys);
    tl_batch keyed = tl_row_shape_batch(&self->held, batch->rows);
    return tl_sorter_add(self->sorter, &keyed, error);
}

int tl_resorting_next(tl_resorting *self, tl_batch *batch, tl_error *error)
{
    int result = tl_sorter_next(self->sorter, batch, error);
    batch->width = self->order.column;
    return result;
}

void tl_resorting_free(tl_resorting *self)
{
    tl_sorter_free(self->sorter);
    tl_column_builder_free(&self->keys);
}
