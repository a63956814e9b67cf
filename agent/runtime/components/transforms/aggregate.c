/* The aggregate: gives one row for each group, with counts, sums and extremes of its rows. */
#include "agent/runtime/components/transforms/measure.h"
#include "proto/base/names.h"
#include "proto/csv/header.h"

enum { BY, COLUMNS };

static const tl_key keys[] = {
    [BY] = {"by", TL_KEY_NAMES},
    [COLUMNS] = {"columns", TL_KEY_COLUMNS},
    {0},
};

/* The first ones are tl_measure_kind's. */
static const char *const functions[] = {"count", "count distinct", "sum",     "avg", "min",
                                        "max",   "group",          "average", NULL};
enum { GROUP = TL_MEASURE_MAX + 1, AVERAGE, BATCH_ROWS = 4096 };

typedef struct {
    tl_row_shape shape;
    tl_measure *measures; /* one for each column; those that are grouped by have no result */
    bool *grouped;
    tl_keys keys;
    tl_hash_table groups;
    tl_builder firsts; /* the columns that are grouped by, with a row for each group */
    tl_builder results;
} aggregate;

/* Splits `sum(Amount)` into the nodes of its long form. */
static int split_call(const tl_step *step, const tl_node *entry, tl_node parts[2], tl_error *error)
{
    const char *open = strchr(entry->text, '('), *close = strrchr(entry->text, ')');
    if (!open || !close || close < open || close[1])
        return tl_refuse(entry->place, error, "'%s' takes a function like sum(Amount) or count(*)",
                         entry->name);
    tl_span function = tl_trim_blanks((tl_span){entry->text, (size_t)(open - entry->text)});
    tl_span name = tl_trim_blanks((tl_span){open + 1, (size_t)(close - open - 1)});
    if (tl_name_take_start(&(tl_span){function.data, function.size}, tl_span_of("count")) &&
        tl_name_take_start(&name, tl_span_of("distinct ")))
        function = tl_span_of("count distinct");
    if (name.size > 2 && *name.data == '[' && name.data[name.size - 1] == ']')
        name = (tl_span){name.data + 1, name.size - 2};
    parts[0] = parts[1] = *entry;
    parts[0].text = tl_arena_copy(step->context->arena, function.data, function.size);
    parts[1].text = tl_arena_copy(step->context->arena, name.data, name.size);
    return parts[0].text && parts[1].text ? 0 : tl_fail_memory(error);
}

static int add_column(tl_step *step, const char *name, int function, const tl_node *from,
                      const tl_field *wanted, tl_error *error)
{
    aggregate *self = step->state;
    tl_schema input = tl_step_input(step, 0);
    size_t index = self->shape.width;
    bool all = function == TL_MEASURE_COUNT && strcmp(from->text, "*") == 0;
    int column = all ? -1 : tl_column_find(input, from, NULL, error);
    if (column < 0 && !all)
        return column;
    name = name ? name : input.fields[column].name;
    for (size_t i = 0; i < index; i++)
        if (tl_name_equal(self->shape.fields[i].name, name))
            return tl_refuse(from->place, error, "there is already a column '%s'", name);
    self->grouped[index] = function == GROUP;
    self->shape.sources[index] = self->keys.count;
    int result = function == GROUP ? tl_keys_add(&self->keys, input, (size_t)column, false, error)
                                   : tl_measure_open(&self->measures[index], step,
                                                     (tl_measure_kind)function, column, error);
    if (result == 0 && wanted)
        tl_measure_aim_at(&self->measures[index], *wanted);
    if (result == 0)
        result = tl_row_shape_place(
            &self->shape, name,
            function == GROUP ? input.fields[column] : self->measures[index].result, error);
    return result < 0 ? tl_at(from->place, result, error) : 0;
}

static int add_entry(tl_step *step, const tl_node *entry, tl_error *error)
{
    static const tl_key entry_keys[] = {{"function", .required = true}, {"from"}, {"type"}, {0}};
    const tl_node *found[TL_COUNT(entry_keys)] = {0};
    tl_node parts[2];
    int result = tl_entry_read(step, entry, entry_keys, found, error);
    if (result < 0 || (entry->text && (result = split_call(step, entry, parts, error)) < 0))
        return result;
    if (!entry->text) {
        parts[0] = *found[0];
        parts[1] = found[1] ? *found[1] : (tl_node){entry->place, .text = "*"};
    }
    int function = tl_node_choose(&parts[0], parts[0].text, functions, error);
    if (function < 0)
        return function;
    function = function == AVERAGE ? TL_MEASURE_AVERAGE : function;
    tl_column_type type = {0};
    if (found[2] && function != TL_MEASURE_AVERAGE)
        return tl_refuse(found[2]->place, error, "only an average takes a 'type'");
    if (found[2] && (result = tl_column_type_parse(found[2]->text, &type, error)) < 0)
        return tl_at(found[2]->place, result, error);
    return add_column(step, entry->name, function, &parts[1],
                      found[2] ? &(tl_field){NULL, type.type, type.scale} : NULL, error);
}

static int open_aggregate(tl_step *step, tl_error *error)
{
    aggregate *self = step->state;
    const tl_node *by = step->settings[BY].node, *map = step->settings[COLUMNS].node;
    size_t width = (by ? by->count : 0) + (map ? map->count : 0);
    if (width == 0)
        return tl_refuse(step->component->element.place, error,
                         "an aggregate needs 'by' or 'columns'");
    self->measures = tl_arena_array(step->context->arena, width, sizeof *self->measures);
    self->grouped = tl_arena_array(step->context->arena, width, sizeof *self->grouped);
    int result = self->measures && self->grouped ? tl_keys_open(&self->keys, step, width, error)
                                                 : tl_fail_memory(error);
    if (result == 0)
        result = tl_row_shape_open(&self->shape, step, (tl_schema){0}, width, error);
    for (size_t i = 0; result == 0 && by && i < by->count; i++)
        result = add_column(step, NULL, GROUP, &by->items[i], NULL, error);
    for (size_t i = 0; result == 0 && map && i < map->count; i++)
        result = add_entry(step, &map->items[i], error);
    step->outputs[0].columns = tl_row_shape_schema(&self->shape);
    return result;
}

static int take(tl_step *step, const tl_batch *batch, tl_error *error)
{
    aggregate *self = step->state;
    const tl_span *spans = tl_keys_pack(&self->keys, batch);
    tl_batch by = {self->keys.columns, self->keys.count, batch->rows};
    if (!spans || (!self->groups.count && tl_builder_reset_like(&self->firsts, &by) < 0))
        return tl_fail_memory(error);
    const uint32_t *groups = tl_hash_table_add_all(&self->groups, spans, batch->rows);
    if (!groups)
        return tl_fail_memory(error);
    size_t count;
    const uint32_t *fresh = tl_hash_table_fresh(&self->groups, &count);
    tl_builder_gather(&self->firsts, &by, fresh, count);
    for (size_t i = 0; i < self->shape.width; i++)
        if (!self->grouped[i] &&
            tl_measure_add(&self->measures[i], batch, groups, self->groups.count) < 0)
            return tl_fail_memory(error);
    return 0;
}

static int emit_groups(tl_step *step, const tl_batch *firsts, size_t first, size_t count,
                       tl_error *error)
{
    aggregate *self = step->state;
    if (tl_builder_reset(&self->results, &step->outputs[0].columns) < 0)
        return tl_fail_memory(error);
    for (size_t i = 0; i < self->shape.width; i++) {
        tl_column_builder *out = &self->results.columns[i];
        if (self->grouped[i])
            tl_column_builder_append(out, &firsts->columns[self->shape.sources[i]], first, count);
        for (size_t group = first; !self->grouped[i] && group < first + count; group++) {
            tl_value value;
            if (!tl_measure_result(&self->measures[i], group, &value))
                return tl_fail(
                    error, -EDOM,
                    "'%s' of group %zu is too large for its type, %s; convert '%s' to a wider one",
                    self->shape.fields[i].name, group + 1, tl_type_name(out->type),
                    self->measures[i].input.name);
            tl_column_builder_add(out, &value);
        }
    }
    return tl_step_emit_built(step, &self->results, error);
}

static int drain(tl_step *step, tl_error *error)
{
    aggregate *self = step->state;
    size_t groups = self->keys.count ? self->groups.count : 1;
    tl_batch firsts;
    int result = tl_builder_view(&self->firsts, &firsts) < 0 ? tl_fail_memory(error) : 0;
    for (size_t first = 0; result == 0 && first < groups; first += BATCH_ROWS)
        result = emit_groups(step, &firsts, first,
                             groups - first < BATCH_ROWS ? groups - first : BATCH_ROWS, error);
    return result;
}

static void close_aggregate(tl_step *step)
{
    aggregate *self = step->state;
    for (size_t i = 0; i < self->shape.width; i++)
        tl_measure_free(&self->measures[i]);
    tl_keys_free(&self->keys);
    tl_hash_table_free(&self->groups);
    tl_builder_free(&self->firsts);
    tl_builder_free(&self->results);
}

const tl_component_kind tl_aggregate = {
    .name = "aggregate",
    .keys = keys,
    .inputs = 1,
    .outputs = (const char *const[]){"Aggregate Output 1", NULL},
    .state_size = sizeof(aggregate),
    .open = open_aggregate,
    .take = take,
    .drain = drain,
    .close = close_aggregate,
};
