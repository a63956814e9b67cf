#include "proto/rows/batch.h"

tl_value tl_column_value(const tl_column *self, size_t row)
{
    tl_value value = {.null = tl_column_is_null(self, row)};
    if (value.null)
        return value;
    size_t width = tl_type_width(self->type);
    const char *cell = (const char *)self->values + row * width;
    /* With a constant size, each copy is a move. */
    if (width == 8)
        memcpy(&value, cell, 8);
    else if (width == 4)
        memcpy(&value, cell, 4);
    else if (width == 16)
        memcpy(&value, cell, 16);
    else if (self->type == TL_BOOL)
        value.boolean = tl_bit(self->values, row);
    else
        value.text = tl_column_text(self, row);
    return value;
}

size_t tl_column_size(const tl_column *self, size_t first, size_t count)
{
    if (tl_type_is_variable(self->type))
        return count * sizeof(int32_t) +
               (size_t)(self->offsets[first + count] - self->offsets[first]);
    return self->type == TL_BOOL ? tl_bitmap_size(count) : count * tl_type_width(self->type);
}

bool tl_offsets_are_valid(const int32_t *offsets, size_t rows)
{
    int falls = offsets[0] < 0;
    for (size_t i = 0; i < rows; i++)
        falls |= offsets[i + 1] < offsets[i];
    return !falls;
}

tl_column tl_column_from(tl_column self, size_t row)
{
    if (self.validity)
        self.validity += row / 8;
    if (tl_type_is_variable(self.type))
        self.offsets += row;
    else
        self.values = (const char *)self.values + tl_column_size(&self, 0, row);
    return self;
}
