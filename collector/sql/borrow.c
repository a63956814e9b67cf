#include "collector/sql/borrow.h"

typedef struct {
    tl_column_builder wanted;            /* positions */
    tl_column_builder positions, values; /* of one other block */
    tl_value *found;
    tl_type type;
    int scale;
    tl_arena arena;
} borrowing;

/* Positions rise within a block, so the two lists are walked side by side. */
static bool take_matches(borrowing *self)
{
    tl_column values = tl_column_builder_view(&self->values);
    const int64_t *wanted = tl_column_builder_view(&self->wanted).values;
    const int64_t *offered = tl_column_builder_view(&self->positions).values;
    for (size_t row = 0, other = 0; row < self->wanted.rows; row++) {
        while (other < self->positions.rows && offered[other] < wanted[row])
            other++;
        if (other == self->positions.rows || offered[other] != wanted[row] ||
            !self->found[row].null)
            continue;
        tl_value value = tl_column_value(&values, other);
        if (!value.null && tl_type_is_variable(values.type) &&
            !(value.text.data = tl_arena_copy(&self->arena, value.text.data, value.text.size)))
            return false;
        self->found[row] = value;
    }
    return true;
}

static int borrow_from(borrowing *self, tl_tapped *table, const tl_tapped_block *other,
                       size_t place, tl_error *error)
{
    tl_stored_block *reader = &table->reader;
    int result = tl_tapped_fetch(table, other, error);
    if (result == 0)
        result = tl_stored_block_positions(reader, NULL, reader->rows, &self->positions, error);
    if (result == 0)
        result = tl_stored_block_read(reader, place, NULL, reader->rows, &self->values, error);
    tl_stored_block_close(reader);
    if (result < 0)
        return result;
    /* The rows of one block passed under one version of the path's columns. */
    if (self->scale >= 0 && (self->type != self->values.type || self->scale != self->values.scale))
        return tl_fail(error, -EBADMSG, "the taps of %s disagree on a column's type", table->name);
    self->type = self->values.type;
    self->scale = self->values.scale;
    return take_matches(self) ? 0 : tl_fail_memory(error);
}

int tl_borrow_column(tl_tapped *table, const tl_tapped_block *block, size_t column,
                     const uint32_t *chosen, size_t count, tl_column_builder *out, tl_error *error)
{
    borrowing self = {.scale = -1};
    if (!(self.found = tl_arena_take(&self.arena, (count + 1) * sizeof *self.found)))
        return tl_fail_memory(error);
    for (size_t row = 0; row < count; row++)
        self.found[row] = (tl_value){.null = true};
    int result = tl_tapped_fetch(table, block, error);
    if (result == 0)
        result = tl_stored_block_positions(&table->reader, chosen, count, &self.wanted, error);
    tl_stored_block_close(&table->reader);

    for (size_t i = 0; i < block->sibling_count && result == 0; i++) {
        const tl_tapped_block *other = &block->siblings[i];
        int place = tl_tapped_place(other, column);
        if (place >= 0 && other->part != block->part &&
            other->first_position <= block->last_position &&
            other->last_position >= block->first_position)
            result = borrow_from(&self, table, other, (size_t)place, error);
    }
    tl_column_builder_reset(out, self.type, self.scale < 0 ? 0 : self.scale);
    for (size_t row = 0; row < count; row++)
        tl_column_builder_add(out, &self.found[row]);
    tl_column_builder_free(&self.wanted);
    tl_column_builder_free(&self.positions);
    tl_column_builder_free(&self.values);
    tl_arena_free(&self.arena);
    return result == 0 && tl_column_builder_failed(out) ? tl_fail_memory(error) : result;
}
