/* The unpivot: makes a row of each group of a row's columns. */
#include "agent/runtime/components/common/columns.h"
#include "proto/expr/conversion.h"

enum { KEY, KEY_TYPE, CASES, COLUMNS };

static const tl_key keys[] = {
    [KEY] = {"key", .required = true},
    [KEY_TYPE] = {"key_type"},
    [CASES] = {"cases", TL_KEY_MAP, true},
    [COLUMNS] = {"columns", TL_KEY_COLUMNS},
    {0},
};

enum { ROWS_MAX = 4096 };

typedef struct {
    tl_value key;
    int *sources; /* for the first of the values' columns, the input's; negative for none */
    size_t source_count;
} group;

typedef struct {
    tl_row_shape kept, values;
    group *groups;
    size_t group_count;
    tl_builder rows;
} unpivot;

static int add_value(tl_step *step, group *each, const tl_node *item, tl_error *error)
{
    tl_row_shape *values = &((unpivot *)step->state)->values;
    tl_schema input = tl_step_input(step, 0);
    int source = tl_column_find(input, item->shape == TL_NODE_TEXT ? item : NULL, item, error);
    int column = tl_schema_find(&(tl_schema){values->fields, values->width}, item->name, NULL);
    if (source < 0 || (column < 0 && (column = tl_row_shape_place(
                                          values, item->name, input.fields[source], error)) < 0))
        return source < 0 ? source : column;
    each->sources[column] = source;
    if (input.fields[source].type != values->fields[column].type ||
        input.fields[source].scale != values->fields[column].scale)
        return tl_refuse(item->place, error, "the columns that fill '%s' must have one type",
                         item->name);
    return 0;
}

static int add_groups(tl_step *step, const tl_field *key, tl_error *error)
{
    unpivot *self = step->state;
    const tl_node *cases = step->settings[CASES].node;
    size_t most = 0;
    for (size_t i = 0; i < cases->count; i++) {
        if (cases->items[i].shape != TL_NODE_MAP)
            return tl_refuse(cases->items[i].place, error,
                             "a case maps new columns to the input's, as in 'Jan: {Sum: JanSum}'");
        most += cases->items[i].count;
    }
    self->groups = tl_arena_array(step->context->arena, cases->count, sizeof *self->groups);
    int result = self->groups ? tl_row_shape_open(&self->values, step, (tl_schema){0}, most, error)
                              : tl_fail_memory(error);
    for (const tl_node *map = cases->items; result == 0 && self->group_count < cases->count;
         map++) {
        group *each = &self->groups[self->group_count++];
        size_t room = self->values.width + map->count;
        if (!(each->sources = tl_arena_array(step->context->arena, room + 1, sizeof(int))))
            return tl_fail_memory(error);
        memset(each->sources, -1, room * sizeof(int));
        each->source_count = room;
        result = tl_at(map->place, tl_literal_parse(key, map->name, &each->key, error), error);
        for (size_t i = 0; result == 0 && i < map->count; i++)
            result = add_value(step, each, &map->items[i], error);
    }
    return result;
}

static int open_unpivot(tl_step *step, tl_error *error)
{
    unpivot *self = step->state;
    const tl_setting *settings = step->settings;
    tl_column_type type = {TL_TEXT};
    int result = settings[KEY_TYPE].text
                     ? tl_at(settings[KEY_TYPE].node->place,
                             tl_column_type_parse(settings[KEY_TYPE].text, &type, error), error)
                     : 0;
    tl_field key = {settings[KEY].text, type.type, type.scale};
    if (result < 0 || (result = add_groups(step, &key, error)) < 0 ||
        (result = tl_row_shape_choose(&self->kept, step, settings[COLUMNS].node ?: &(tl_node){0},
                                      tl_step_input(step, 0), error)) < 0)
        return result;
    size_t kept = self->kept.width, width = kept + 1 + self->values.width;
    tl_field *fields = tl_arena_array(step->context->arena, width, sizeof *fields);
    if (!fields)
        return tl_fail_memory(error);
    memcpy(fields, self->kept.fields, kept * sizeof *fields);
    fields[kept] = key;
    memcpy(fields + kept + 1, self->values.fields, self->values.width * sizeof *fields);
    step->outputs[0].columns = (tl_schema){fields, width};
    return tl_builder_reset(&self->rows, &step->outputs[0].columns) < 0 ? tl_fail_memory(error) : 0;
}

static tl_value value_of(const group *each, size_t column, const tl_batch *batch, size_t row)
{
    return column < each->source_count && each->sources[column] >= 0
               ? tl_column_value(&batch->columns[each->sources[column]], row)
               : (tl_value){.null = true};
}

static void add_row(unpivot *self, const group *each, const tl_batch *batch, size_t row)
{
    size_t nulls = 0;
    while (nulls < self->values.width && value_of(each, nulls, batch, row).null)
        nulls++;
    if (nulls == self->values.width)
        return;
    tl_column_builder *column = self->rows.columns;
    for (size_t i = 0; i < self->kept.width; i++)
        tl_column_builder_append(column++, &batch->columns[self->kept.sources[i]], row, 1);
    tl_column_builder_add(column++, &each->key);
    for (size_t i = 0; i < self->values.width; i++) {
        tl_value value = value_of(each, i, batch, row);
        tl_column_builder_add(column++, &value);
    }
}

static int take(tl_step *step, const tl_batch *batch, tl_error *error)
{
    unpivot *self = step->state;
    int result = 0;
    for (size_t row = 0; result == 0 && row < batch->rows; row++) {
        for (size_t i = 0; i < self->group_count; i++)
            add_row(self, &self->groups[i], batch, row);
        if (row + 1 < batch->rows && tl_builder_rows(&self->rows) < ROWS_MAX)
            continue;
        result = tl_step_emit_built(step, &self->rows, error);
        tl_builder_clear(&self->rows);
    }
    return result;
}

static void close_unpivot(tl_step *step)
{
    tl_builder_free(&((unpivot *)step->state)->rows);
}

const tl_component_kind tl_unpivot = {
    .name = "unpivot",
    .keys = keys,
    .inputs = 1,
    .outputs = (const char *const[]){"Unpivot Output", NULL},
    .state_size = sizeof(unpivot),
    .open = open_unpivot,
    .take = take,
    .close = close_unpivot,
};
