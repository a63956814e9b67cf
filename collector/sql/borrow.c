#include "collector/sql/borrow.h"

#include "collector/rows/cursor.h"

typedef struct {
    const int64_t *positions;
    size_t count;
    tl_value *found;
    tl_field field; /* its name is NULL until a tap has lent any */
    tl_arena arena;
} borrowing;

/* Positions rise within a block, so the two lists are walked side by side. */
static bool take_matches(borrowing *self, const tl_rows *offered)
{
    const tl_column *values = offered->batch.columns;
    for (size_t row = 0, other = 0; row < self->count; row++) {
        while (other < offered->batch.rows && offered->positions[other] < self->positions[row])
            other++;
        if (other == offered->batch.rows || offered->positions[other] != self->positions[row] ||
            !self->found[row].null)
            continue;
        tl_value value = tl_column_value(values, other);
        if (!value.null && tl_type_is_variable(values->type) &&
            !(value.text.data = tl_arena_copy(&self->arena, value.text.data, value.text.size)))
            return false;
        self->found[row] = value;
    }
    return true;
}

static int borrow_from(borrowing *self, tl_tapped *table, const tl_tapped_block *other, size_t own,
                       tl_error *error)
{
    const tl_rowset *rowset = &other->part->rowset;
    const tl_field *field = &rowset->schema.fields[own];
    if (self->field.name && (self->field.type != field->type || self->field.scale != field->scale))
        return tl_fail(error, -EBADMSG, "the taps of %s disagree on a column's type", table->name);
    self->field = *field;

    tl_cursor *cursor = NULL;
    tl_rows offered;
    tl_row_query query = {&own, 1, .positions = true, .reader = &table->reader};
    int result = tl_cursor_open(table->reader.store, rowset, &query, &cursor, error);
    if (result == 0)
        result = tl_cursor_read(cursor, other->index, &offered, error);
    if (result == 0 && !take_matches(self, &offered))
        result = tl_fail_memory(error);
    tl_cursor_close(cursor);
    return result;
}

int tl_borrow_column(tl_tapped *table, const tl_tapped_block *block, size_t column,
                     const int64_t *positions, size_t count, tl_column_builder *out,
                     tl_error *error)
{
    borrowing self = {positions, count};
    if (!(self.found = tl_arena_take(&self.arena, (count + 1) * sizeof *self.found)))
        return tl_fail_memory(error);
    for (size_t row = 0; row < count; row++)
        self.found[row] = (tl_value){.null = true};
    int result = 0;
    for (size_t i = 0; i < block->sibling_count && result == 0; i++) {
        const tl_tapped_block *other = &block->siblings[i];
        if (tl_tapped_place(other, column) >= 0 && other->part != block->part &&
            other->first_position <= block->last_position &&
            other->last_position >= block->first_position)
            result = borrow_from(&self, table, other,
                                 (size_t)tl_tapped_own_column(other->part, column), error);
    }
    tl_column_builder_reset(out, self.field.type, self.field.scale);
    for (size_t row = 0; row < count; row++)
        tl_column_builder_add(out, &self.found[row]);
    tl_arena_free(&self.arena);
    return result == 0 && tl_column_builder_failed(out) ? tl_fail_memory(error) : result;
}
