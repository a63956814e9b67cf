/* The union all: passes on the rows of all its inputs, under one set of columns. */
#include "agent/runtime/components/common/columns.h"
#include "proto/expr/conversion.h"

enum { COLUMNS };

static const tl_key keys[] = {[COLUMNS] = {"columns", TL_KEY_COLUMNS}, {0}};

/* What one input gives to one column. */
typedef struct {
    int column; /* negative for none */
    tl_conversion *conversion;
} part;

typedef struct {
    tl_row_shape shape;
    part *parts; /* for each column, one for each input */
    size_t part_count;
    tl_builder nulls;
} union_all;

static int name_columns(tl_step *step, tl_error *error)
{
    tl_row_shape *shape = &((union_all *)step->state)->shape;
    const tl_node *map = step->settings[COLUMNS].node;
    size_t inputs = step->component->input_count, most = map ? map->count : 0;
    for (size_t input = 0; !map && input < inputs; input++)
        most += tl_step_input(step, input).width;
    int result = tl_row_shape_open(shape, step, (tl_schema){0}, most, error);
    for (size_t i = 0; result >= 0 && map && i < map->count; i++)
        result = tl_row_shape_place(shape, map->items[i].name, (tl_field){0}, error);
    for (size_t input = 0; !map && input < inputs; input++) {
        tl_schema columns = tl_step_input(step, input), known = tl_row_shape_schema(shape);
        const tl_schema_index *by_name = tl_schema_index_new(&known, step->context->arena);
        if (!by_name)
            return tl_fail_memory(error);
        for (size_t i = 0; result >= 0 && i < columns.width; i++)
            if (tl_schema_index_find(by_name, columns.fields[i].name, NULL) < 0)
                result = tl_row_shape_place(shape, columns.fields[i].name, (tl_field){0}, error);
    }
    return result < 0 ? result : 0;
}

static int choose_type(const tl_step *step, tl_field *field, part *parts, tl_error *error)
{
    size_t inputs = step->component->input_count, found = 0;
    for (size_t input = 0; input < inputs; input++) {
        if (parts[input].column < 0)
            continue;
        tl_field given = tl_step_input(step, input).fields[parts[input].column];
        if (found++ == 0)
            *field = (tl_field){field->name, given.type, given.scale};
        else if (!tl_common_type(*field, given, field))
            return tl_fail(error, -EINVAL, "'%s' is %s in one input and %s in another; convert one",
                           field->name, tl_type_name(field->type), tl_type_name(given.type));
    }
    int result = found ? 0 : tl_fail(error, -EINVAL, "no input has a column '%s'", field->name);
    tl_column_type type = tl_column_type_of(*field);
    for (size_t input = 0; result == 0 && input < inputs; input++) {
        if (parts[input].column < 0)
            continue;
        tl_field given = tl_step_input(step, input).fields[parts[input].column];
        if (given.type != field->type || given.scale != field->scale)
            result = tl_conversion_new(given, &type, NULL, &parts[input].conversion, error);
    }
    return result;
}

static int open_union(tl_step *step, tl_error *error)
{
    union_all *self = step->state;
    const tl_node *map = step->settings[COLUMNS].node;
    size_t inputs = step->component->input_count;
    int result = name_columns(step, error);
    if (result < 0)
        return result;
    if (!(self->parts =
              tl_arena_array(step->context->arena, self->shape.width * inputs, sizeof(part))))
        return tl_fail_memory(error);
    self->part_count = self->shape.width * inputs;
    for (size_t i = 0; result == 0 && i < self->shape.width; i++) {
        tl_field *field = &self->shape.fields[i];
        part *parts = &self->parts[i * inputs];
        int columns[TL_OUTPUTS_MAX];
        result = tl_column_find_in_inputs(step, field->name, map ? &map->items[i] : NULL, columns,
                                          error);
        for (size_t input = 0; result == 0 && input < inputs; input++)
            parts[input].column = columns[input];
        if (result == 0)
            result = tl_at(step->component->element.place, choose_type(step, field, parts, error),
                           error);
    }
    step->outputs[0].columns = tl_row_shape_schema(&self->shape);
    if (result == 0 && tl_builder_reset(&self->nulls, &step->outputs[0].columns) < 0)
        return tl_fail_memory(error);
    return result;
}

static int give_nulls(tl_column_builder *nulls, size_t rows, tl_column *column, tl_error *error)
{
    while (nulls->rows < rows && !tl_column_builder_failed(nulls))
        tl_column_builder_add_null(nulls);
    *column = tl_column_builder_view(nulls);
    return tl_column_builder_failed(nulls) ? tl_fail_memory(error) : 0;
}

static int take(tl_step *step, const tl_batch *batch, tl_error *error)
{
    union_all *self = step->state;
    int result = 0;
    for (size_t i = 0; result == 0 && i < self->shape.width; i++) {
        const part *each = &self->parts[i * step->component->input_count + step->taking];
        if (each->column < 0) {
            result =
                give_nulls(&self->nulls.columns[i], batch->rows, &self->shape.columns[i], error);
            continue;
        }
        const tl_column *column = &batch->columns[each->column];
        tl_converted converted = {*column};
        if (each->conversion &&
            tl_conversion_run(each->conversion, column, batch->rows, &converted) < 0)
            return tl_fail_memory(error);
        if (converted.failure_count) {
            tl_conversion_explain(each->conversion, converted.failures, error);
            tl_step_locate_input(step, converted.failures->row, error);
            return -EDOM;
        }
        self->shape.columns[i] = converted.column;
    }
    tl_batch united = tl_row_shape_batch(&self->shape, batch->rows);
    return result < 0 ? result : tl_step_emit(step, 0, &united, error);
}

static void close_union(tl_step *step)
{
    union_all *self = step->state;
    for (size_t i = 0; i < self->part_count; i++)
        tl_conversion_free(self->parts[i].conversion);
    tl_builder_free(&self->nulls);
}

const tl_component_kind tl_union_all = {
    .name = "union all",
    .keys = keys,
    .inputs = 1,
    .optional_inputs = TL_OUTPUTS_MAX - 1,
    .outputs = (const char *const[]){"Union All Output 1", NULL},
    .state_size = sizeof(union_all),
    .open = open_union,
    .take = take,
    .close = close_union,
    .locate = tl_step_locate_input,
};
