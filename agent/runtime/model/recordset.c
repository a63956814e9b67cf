#include "agent/runtime/model/recordset.h"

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
