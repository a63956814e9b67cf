#include "agent/runtime/database/values.h"

#include <stdlib.h>

#include "proto/base/names.h"

typedef struct tl_db_value {
    size_t source;
    tl_conversion *conversion; /* or NULL */
    tl_converted converted;
} item;

int tl_db_values_open(tl_db_values *self, const tl_step *step, size_t most, tl_error *error)
{
    self->items = tl_arena_array(step->context->arena, most, sizeof *self->items);
    self->columns = tl_arena_array(step->context->arena, most, sizeof *self->columns);
    return self->items && self->columns ? 0 : tl_fail_memory(error);
}

/* A cast would make -1 of true, where a database makes 1. Bytes have no text to convert. */
static bool is_left_to_database(tl_type from, tl_type to)
{
    return from == TL_BOOL || (from == TL_BYTES) != (to == TL_BYTES);
}

int tl_db_values_add(tl_db_values *self, const tl_step *step, size_t source,
                     const tl_column_type *type, tl_error *error)
{
    item *each = &self->items[self->count++];
    each->source = source;
    tl_schema input = tl_step_input(step, 0);
    tl_field from = input.fields[source];
    const tl_node *types = tl_step_setting(step, "types")->node;
    tl_column_type declared;
    for (size_t i = 0; !type && types && i < types->count; i++) {
        const tl_node *entry = &types->items[i];
        if (!tl_name_equal(entry->name, from.name))
            continue;
        int result = tl_column_type_parse(entry->text ?: "", &declared, error);
        if (result < 0)
            return tl_at(entry->place, result, error);
        type = &declared;
    }
    if (!type || is_left_to_database(from.type, type->type))
        return 0;
    /* A database may know a conversion that no cast does, such as from a number to a date. */
    int result = tl_conversion_new(from, type, &self->locale, &each->conversion, error);
    return result == -EINVAL ? 0 : result;
}

int tl_db_values_convert(tl_db_values *self, const tl_batch *batch, tl_error *error)
{
    for (size_t i = 0; i < self->count; i++) {
        item *each = &self->items[i];
        const tl_column *column = &batch->columns[each->source];
        if (each->conversion &&
            tl_conversion_run(each->conversion, column, batch->rows, &each->converted) < 0)
            return tl_fail_memory(error);
        self->columns[i] = each->conversion ? each->converted.column : *column;
    }
    return 0;
}

static int by_row(const void *row, const void *failure)
{
    size_t left = *(const size_t *)row, right = ((const tl_conversion_failure *)failure)->row;
    return (left > right) - (left < right);
}

int tl_db_values_check(const tl_db_values *self, size_t row, tl_error *error)
{
    for (const item *each = self->items; each < self->items + self->count; each++) {
        size_t count = each->converted.failure_count;
        const tl_conversion_failure *failure =
            count ? bsearch(&row, each->converted.failures, count, sizeof *failure, by_row) : NULL;
        if (failure) {
            tl_conversion_explain(each->conversion, failure, error);
            return -EDOM;
        }
    }
    return 0;
}

void tl_db_values_free(tl_db_values *self)
{
    for (size_t i = 0; i < self->count; i++)
        tl_conversion_free(self->items[i].conversion);
}
