#include "agent/runtime/components/common/keys.h"

#include "proto/rows/quote.h"
#include "proto/value/time_text.h"
#include "proto/value/value_text.h"

enum { TEXT_KEY_SCALE = 12, TEXT_TIME_SCALE = 7 };

int tl_keys_open(tl_keys *self, const tl_step *step, size_t most, tl_error *error)
{
    self->parts = tl_arena_array(step->context->arena, most, sizeof *self->parts);
    self->order = tl_arena_array(step->context->arena, most, sizeof *self->order);
    self->columns = tl_arena_array(step->context->arena, most, sizeof *self->columns);
    if (!self->parts || !self->order || !self->columns)
        return tl_fail_memory(error);
    const tl_setting *locale = tl_step_setting(step, "locale");
    return locale->text ? tl_at(locale->node->place,
                                tl_collation_open(locale->text, &self->collation, error), error)
                        : 0;
}

static int add_part(tl_keys *self, tl_field field, size_t column, tl_field as, bool ignore_case,
                    tl_error *error)
{
    self->order[self->count].column = self->count;
    tl_key_part *part = &self->parts[self->count++];
    *part = (tl_key_part){column, {field.name, as.type, as.scale}};
    if (field.type != as.type || field.scale != as.scale) {
        tl_column_type type = tl_column_type_of(as);
        return tl_conversion_new(field, &type, NULL, &part->conversion, error);
    }
    /* Through capitals, so that both small sigmas become one. */
    tl_expr_scope scope = {{&(tl_field){"x"}, 1}};
    return ignore_case && as.type == TL_TEXT
               ? tl_expr_compile("LOWER(UPPER(x))", &scope, &part->fold, error)
               : 0;
}

int tl_keys_add(tl_keys *self, tl_schema columns, size_t column, bool ignore_case, tl_error *error)
{
    tl_field field = columns.fields[column];
    return add_part(self, field, column, field, ignore_case, error);
}

/* Text is read as the other side's type, with places enough that rounding makes no false match. */
static bool match_types(tl_field left, tl_field right, tl_field *common)
{
    if ((left.type == TL_TEXT) == (right.type == TL_TEXT))
        return tl_common_type(left, right, common);
    *common = left.type == TL_TEXT ? right : left;
    if (common->type == TL_DATE)
        common->type = TL_TIMESTAMP;
    int least = common->type == TL_DECIMAL          ? TEXT_KEY_SCALE
                : tl_type_is_temporal(common->type) ? TEXT_TIME_SCALE
                                                    : 0;
    if (common->scale < least)
        common->scale = least;
    return true;
}

int tl_keys_open_pair(tl_keys sides[2], const tl_step *step, const tl_schema columns[2],
                      const tl_node *left, const tl_node *right, bool ignore_case, tl_error *error)
{
    if (right && right->count != left->count)
        return tl_refuse(right->place, error, "'%s' names %zu column(s), but '%s' names %zu",
                         left->name, left->count, right->name, right->count);
    const tl_node *lists[] = {left, right ? right : left};
    int result = tl_keys_open(&sides[0], step, left->count, error);
    if (result == 0)
        result = tl_keys_open(&sides[1], step, left->count, error);
    for (size_t i = 0; result == 0 && i < left->count; i++) {
        int found[2];
        bool descending = false;
        for (size_t side = 0; side < 2; side++)
            if ((found[side] = tl_column_find_ordered(step, columns[side], &lists[side]->items[i],
                                                      &descending, error)) < 0)
                return found[side];
        tl_field common, fields[] = {columns[0].fields[found[0]], columns[1].fields[found[1]]};
        if (!match_types(fields[0], fields[1], &common))
            return tl_refuse(left->place, error, "'%s' is %s, and cannot match '%s', which is %s",
                             fields[0].name, tl_type_name(fields[0].type), fields[1].name,
                             tl_type_name(fields[1].type));
        for (size_t side = 0; result == 0 && side < 2; side++) {
            sides[side].order[i].descending = descending;
            result = add_part(&sides[side], fields[side], (size_t)found[side], common, ignore_case,
                              error);
        }
    }
    return result;
}

static int collate(tl_collation *collation, tl_column_builder *keys, tl_column *column, size_t rows)
{
    tl_column_builder_reset(keys, TL_TEXT, 0);
    for (size_t row = 0; row < rows; row++) {
        tl_value key = {.null = tl_column_is_null(column, row)};
        if (!key.null &&
            !(key.text = tl_collation_key(collation, tl_column_text(column, row))).data)
            return -ENOMEM;
        tl_column_builder_add(keys, &key);
    }
    *column = tl_column_builder_view(keys);
    return tl_column_builder_failed(keys) ? -ENOMEM : 0;
}

int tl_keys_prepare(tl_keys *self, const tl_batch *batch)
{
    for (size_t i = 0; i < self->count; i++) {
        tl_key_part *part = &self->parts[i];
        const tl_column *column = &batch->columns[part->column];
        part->converted.column = *column;
        if (part->conversion &&
            tl_conversion_run(part->conversion, column, batch->rows, &part->converted) < 0)
            return -ENOMEM;
        self->columns[i] = part->converted.column;
        if (part->fold && tl_expr_evaluate(part->fold, &(tl_batch){column, 1, batch->rows},
                                           &self->columns[i], NULL) < 0)
            return -ENOMEM;
        if (tl_keys_is_collated(self, i) &&
            collate(self->collation, &part->collated, &self->columns[i], batch->rows) < 0)
            return -ENOMEM;
    }
    return 0;
}

tl_span *tl_keys_pack(tl_keys *self, const tl_batch *batch)
{
    if (tl_keys_prepare(self, batch) < 0)
        return NULL;
    tl_sort_order order = {.keys = self->order, .key_count = self->count};
    tl_batch only_keys = {self->columns, 0, batch->rows};
    uint8_t *record = (uint8_t *)tl_buffer_room(
        &self->records, tl_records_bound(&order, &only_keys, 0, batch->rows));
    tl_span *spans = (tl_span *)tl_buffer_room(&self->spans, batch->rows * sizeof *spans);
    if (!record || !spans)
        return NULL;
    tl_records_pack(&order, &only_keys, 0, batch->rows, record);
    for (size_t row = 0; row < batch->rows; row++, record += tl_record_size(record))
        spans[row] = (tl_span){(char *)record + TL_RECORD_HEADER, tl_record_key_size(record)};
    for (const tl_key_part *part = self->parts; part < self->parts + self->count; part++)
        for (size_t i = 0; i < part->converted.failure_count; i++)
            spans[part->converted.failures[i].row].size = 0;
    return spans;
}

void tl_keys_describe(const tl_keys *self, const tl_batch *batch, size_t row, tl_error *error)
{
    tl_buffer text = {0};
    for (size_t i = 0; i < self->count; i++) {
        const tl_column *column = &batch->columns[self->parts[i].column];
        tl_value value = tl_column_value(column, row);
        tl_error_append(error, "%s'%s' is ", i ? " and " : "", self->parts[i].field.name);
        tl_buffer_clear(&text);
        if (value.null) {
            tl_error_append(error, "NULL");
            continue;
        }
        tl_value_print(column->type, column->scale, &value, &text);
        tl_quote_cell(self->parts[i].field.name, tl_buffer_span(&text), error);
    }
    tl_buffer_free(&text);
}

void tl_keys_free(tl_keys *self)
{
    for (size_t i = 0; i < self->count; i++) {
        tl_conversion_free(self->parts[i].conversion);
        tl_expr_free(self->parts[i].fold);
        tl_column_builder_free(&self->parts[i].collated);
    }
    tl_collation_close(self->collation);
    tl_buffer_free(&self->records);
    tl_buffer_free(&self->spans);
}
