#include "proto/rows/batch.h"

#include "proto/base/names.h"

bool tl_type_is_valid(int type, int scale)
{
    if (type < 0 || type >= TL_TYPE_COUNT || scale < 0)
        return false;
    if (type == TL_DECIMAL)
        return scale <= 38;
    if (type == TL_TIME || type == TL_TIMESTAMP || type == TL_TIMESTAMPTZ)
        return scale <= 9;
    return scale == 0 || tl_is_untyped(type, scale);
}

const char *tl_type_name(tl_type type)
{
    static const char *const names[TL_TYPE_COUNT] = {
        "text",    "bytes", "bool", "int",       "uint",        "float", "double",
        "decimal", "date",  "time", "timestamp", "timestamptz", "guid",
    };
    return names[type];
}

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

int tl_schema_find(const tl_schema *self, const char *name, tl_error *error)
{
    for (size_t i = 0; i < self->width; i++)
        if (strcmp(self->fields[i].name, name) == 0)
            return (int)i;

    int found = -1;
    for (size_t i = 0; i < self->width; i++) {
        if (!tl_name_equal(self->fields[i].name, name))
            continue;
        if (found >= 0)
            return tl_fail(error, -ENOENT, "the column '%s' could be '%s' or '%s'", name,
                           self->fields[found].name, self->fields[i].name);
        found = (int)i;
    }
    if (found >= 0)
        return found;

    tl_nearest nearest = {.wanted = name};
    for (size_t i = 0; i < self->width; i++)
        tl_nearest_offer(&nearest, self->fields[i].name);
    return tl_nearest_fail(&nearest, "column", error);
}
