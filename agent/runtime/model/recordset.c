#include "agent/runtime/model/recordset.h"

#include "agent/runtime/components/common/columns.h"
#include <stdio.h>
#include <stdlib.h>

enum { SIZE_MAX_MIB = 1024 };

int tl_recordset_new(tl_schema columns, tl_recordset **recordset, tl_error *error)
{
    tl_recordset *self = calloc(1, sizeof *self);
    if (!self)
        return tl_fail_memory(error);
    self->holders = 1;
    self->columns = columns;
    if (tl_schema_keep(&self->columns, &self->arena) < 0 ||
        tl_builder_reset(&self->rows, &columns) < 0) {
        tl_recordset_release(self);
        return tl_fail_memory(error);
    }
    *recordset = self;
    return 0;
}

int tl_recordset_add(tl_recordset *self, const tl_batch *batch, tl_error *error)
{
    tl_builder_append(&self->rows, batch, 0, batch->rows);
    if (tl_builder_size(&self->rows) >> 20 >= SIZE_MAX_MIB)
        return tl_fail(error, -EFBIG, "a variable holds at most %d MiB of rows; use a data flow",
                       SIZE_MAX_MIB);
    return tl_builder_view(&self->rows, &(tl_batch){0}) < 0 ? tl_fail_memory(error) : 0;
}

void tl_recordset_release(tl_recordset *self)
{
    if (!self || --self->holders)
        return;
    tl_builder_free(&self->rows);
    tl_arena_free(&self->arena);
    free(self);
}

int tl_context_assign_rows(tl_context *self, const char *name, tl_recordset *rows, tl_error *error)
{
    tl_slot *slot;
    int result = tl_scope_find_variable(&self->scope, name, &slot, error);
    if (result < 0)
        return result;
    if (slot->variable.field.type != TL_TEXT)
        return tl_fail(error, -EINVAL, "'%s' cannot hold rows; declare it with no type", name);
    char text[32];
    snprintf(text, sizeof text, "%zu row(s)", rows ? tl_builder_rows(&rows->rows) : 0);
    tl_datum datum = tl_datum_of_text(text);
    if ((result = tl_context_assign(self, name, &datum, error)) == 0 && self->execution && rows) {
        slot->rows = rows;
        rows->holders++;
    }
    return result;
}

int tl_entry_find_column(const tl_node *entry, tl_schema columns, tl_error *error)
{
    const char *name = entry->shape == TL_NODE_TEXT ? entry->text : entry->name;
    if (!*name || name[strspn(name, "0123456789")])
        return tl_schema_find(&columns, name, error);
    unsigned long position = strtoul(name, NULL, 10);
    if (position >= columns.width)
        return tl_fail(error, -EINVAL, "there is no column %s: the row has %zu, counted from 0",
                       name, columns.width);
    return (int)position;
}

int tl_context_assign_row(tl_context *self, const tl_node *map, tl_schema columns,
                          const tl_batch *batch, size_t row, tl_error *error)
{
    int result = 0;
    for (size_t i = 0; result == 0 && map && i < map->count; i++) {
        int index = batch ? tl_entry_find_column(&map->items[i], columns, error) : 0;
        tl_datum datum = {0};
        if (batch && index >= 0)
            datum = (tl_datum){columns.fields[index], tl_column_value(&batch->columns[index], row)};
        result = index < 0 ? index : tl_context_assign(self, map->items[i].name, &datum, error);
    }
    return result;
}
