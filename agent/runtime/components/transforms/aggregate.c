/* The aggregate: gives one row for each group, with counts, sums and extremes of its rows. */
#include "agent/runtime/components/common/keys.h"
#include "proto/base/hash_table.h"
#include "proto/base/names.h"
#include "proto/csv/header.h"
#include "proto/value/digits.h"
#include <sys/param.h>

/* ---- A measure is one column of the result: a count, sum or extreme for every group. ---- */

typedef enum {
    MEASURE_COUNT,
    MEASURE_COUNT_DISTINCT,
    MEASURE_SUM,
    MEASURE_AVERAGE,
    MEASURE_MIN,
    MEASURE_MAX,
} measure_kind;

typedef struct {
    measure_kind kind;
    int column; /* of the input; negative to count rows */
    tl_field input, result;
    tl_buffer states; /* one for each group */
    tl_keys keys;     /* to compare values by */
    tl_hash_table seen;
} measure;

enum { AVERAGE_PLACES = 6, AVERAGE_PLACES_MAX = 18 }; /* more than the input has */

typedef struct {
    union {
        tl_int128 exact;
        double real[2]; /* the sum, and what its rounding has lost */
    };
    int64_t count;
    bool overflowed;
} total;

typedef struct {
    tl_buffer bytes; /* the value's key, then its text if it has any; empty until there is one */
    size_t key_size;
    tl_value value;
} extreme;

static bool is_extreme(const measure *self)
{
    return self->kind == MEASURE_MIN || self->kind == MEASURE_MAX;
}

static int measure_open(measure *self, const tl_step *step, measure_kind kind, int column,
                        tl_error *error)
{
    tl_schema columns = tl_step_input(step, 0);
    *self = (measure){kind, column, .result.type = TL_INT};
    if (column < 0)
        return 0;
    tl_field input = self->input = columns.fields[column];
    if (kind == MEASURE_SUM || kind == MEASURE_AVERAGE) {
        if (!tl_type_is_number(input.type))
            return tl_fail(error, -EINVAL,
                           "column '%s' is %s, and cannot be added up; give it a type such as "
                           "decimal(12,2) in its source, or with a data conversion",
                           input.name, tl_type_name(input.type));
        int scale = input.scale + AVERAGE_PLACES;
        self->result = tl_type_is_real(self->input.type) ? (tl_field){.type = TL_DOUBLE}
                       : kind == MEASURE_SUM
                           ? input
                           : (tl_field){NULL, TL_DECIMAL,
                                        scale < TL_DECIMAL_DIGITS ? scale : TL_DECIMAL_DIGITS};
        return 0;
    }
    if (is_extreme(self))
        self->result = input;
    int result = tl_keys_open(&self->keys, step, 1, error);
    if (result < 0)
        return result;
    self->keys.order->descending = kind == MEASURE_MAX;
    return tl_keys_add(&self->keys, columns, (size_t)column, false, error);
}

/* Makes an average of exact numbers a double, or gives it the places of a decimal, as near as it
 * can. */
static void measure_set_type(measure *self, tl_field wanted)
{
    int least = self->input.scale;
    if (tl_type_is_real(wanted.type))
        self->result = (tl_field){.type = TL_DOUBLE};
    else if (wanted.type == TL_DECIMAL && !tl_type_is_real(self->input.type))
        self->result.scale = MAX(least, MIN(wanted.scale, least + AVERAGE_PLACES_MAX));
}

/* Neumaier's sum, so that the order of the rows hardly matters. */
static inline void add_real(double sum[2], double value)
{
    double next = sum[0] + value;
    if (__builtin_isfinite(next))
        sum[1] += __builtin_fabs(sum[0]) >= __builtin_fabs(value) ? (sum[0] - next) + value
                                                                  : (value - next) + sum[0];
    sum[0] = next;
}

static void add_up(const tl_column *column, const uint32_t *groups, size_t rows, total *totals)
{
    const void *values = column->values;
    tl_type type = column->type;
    for (size_t row = 0; row < rows; row++) {
        if (tl_column_is_null(column, row))
            continue;
        total *sum = &totals[groups[row]];
        sum->count++;
        if (type == TL_DECIMAL)
            sum->overflowed |=
                __builtin_add_overflow(sum->exact, ((const tl_int128 *)values)[row], &sum->exact);
        else if (type == TL_INT)
            sum->exact += ((const int64_t *)values)[row];
        else if (type == TL_UINT)
            sum->exact += ((const uint64_t *)values)[row];
        else
            add_real(sum->real, type == TL_FLOAT ? ((const float *)values)[row]
                                                 : ((const double *)values)[row]);
    }
}

static int count_distinct(measure *self, const tl_batch *batch, const uint32_t *groups)
{
    tl_span *keys = tl_keys_pack(&self->keys, batch);
    if (!keys)
        return -ENOMEM;
    /* Each key follows its record's header, whose last bytes can now hold the group. */
    for (size_t row = 0; row < batch->rows; row++) {
        keys[row] = (tl_span){keys[row].data - sizeof *groups, keys[row].size + sizeof *groups};
        memcpy((char *)keys[row].data, &groups[row], sizeof *groups);
    }
    if (!tl_hash_table_add_all(&self->seen, keys, batch->rows))
        return -ENOMEM;
    size_t count;
    const uint32_t *fresh = tl_hash_table_fresh(&self->seen, &count);
    for (size_t i = 0; i < count; i++)
        ((total *)self->states.data)[groups[fresh[i]]].count +=
            !tl_column_is_null(&batch->columns[self->column], fresh[i]);
    return 0;
}

static int find_extremes(measure *self, const tl_batch *batch, const uint32_t *groups)
{
    const tl_column *column = &batch->columns[self->column];
    const tl_span *keys = tl_keys_pack(&self->keys, batch);
    if (!keys)
        return -ENOMEM;
    for (size_t row = 0; row < batch->rows; row++) {
        extreme *best = (extreme *)self->states.data + groups[row];
        if (tl_column_is_null(column, row) ||
            (best->key_size &&
             tl_key_compare(keys[row], (tl_span){best->bytes.data, best->key_size}) >= 0))
            continue;
        best->value = tl_column_value(column, row);
        best->key_size = keys[row].size;
        best->bytes.size = 0;
        tl_buffer_add(&best->bytes, keys[row].data, keys[row].size);
        if (tl_type_is_variable(column->type))
            tl_buffer_add(&best->bytes, best->value.text.data, best->value.text.size);
        if (best->bytes.failed)
            return -ENOMEM;
    }
    return 0;
}

/* `groups` has each row's group, which is below `group_count`. Returns 0 or -ENOMEM. */
static int measure_add(measure *self, const tl_batch *batch, const uint32_t *groups,
                       size_t group_count)
{
    size_t lacking =
        group_count * (is_extreme(self) ? sizeof(extreme) : sizeof(total)) - self->states.size;
    void *fresh = tl_buffer_extend(&self->states, lacking);
    if (!fresh)
        return -ENOMEM;
    memset(fresh, 0, lacking);
    total *totals = (total *)self->states.data;
    if (is_extreme(self))
        return find_extremes(self, batch, groups);
    if (self->kind == MEASURE_COUNT_DISTINCT)
        return count_distinct(self, batch, groups);
    if (self->kind != MEASURE_COUNT) {
        add_up(&batch->columns[self->column], groups, batch->rows, totals);
        return 0;
    }
    for (size_t row = 0; row < batch->rows; row++)
        totals[groups[row]].count +=
            self->column < 0 || !tl_column_is_null(&batch->columns[self->column], row);
    return 0;
}

/* Rounds half away from zero. */
static bool divide(const total *sum, int places, tl_int128 *quotient)
{
    tl_int128 unit = tl_power_of_ten(places), rest = sum->exact % sum->count * unit;
    tl_int128 fraction = (2 * rest + (rest < 0 ? -sum->count : sum->count)) / sum->count / 2;
    return !__builtin_mul_overflow(sum->exact / sum->count, unit, quotient) &&
           !__builtin_add_overflow(*quotient, fraction, quotient);
}

static bool give_total(const measure *self, const total *sum, tl_value *value)
{
    bool average = self->kind == MEASURE_AVERAGE;
    tl_int128 exact = sum->exact, limit = tl_power_of_ten(TL_DECIMAL_DIGITS);
    if (tl_type_is_real(self->input.type)) {
        value->real = (sum->real[0] + sum->real[1]) / (average ? (double)sum->count : 1);
        return true;
    }
    if (self->result.type == TL_DOUBLE) {
        value->real =
            (double)((long double)exact / (long double)tl_power_of_ten(self->input.scale) /
                     (long double)sum->count);
        return !sum->overflowed;
    }
    if (sum->overflowed ||
        (average && !divide(sum, self->result.scale - self->input.scale, &exact)))
        return false;
    if (self->result.type == TL_INT)
        return !__builtin_add_overflow(exact, 0, &value->integer);
    if (self->result.type == TL_UINT)
        return !__builtin_add_overflow(exact, 0, &value->unsigned_integer);
    value->decimal = exact;
    return -limit < exact && exact < limit;
}

/* False if the result does not fit its type. Text lasts as long as the measure. */
static bool measure_result(const measure *self, size_t group, tl_value *value)
{
    bool counts = self->kind == MEASURE_COUNT || self->kind == MEASURE_COUNT_DISTINCT;
    *value = (tl_value){.null = !counts};
    if (!self->states.size) /* the one group of an input with no rows */
        return true;
    if (is_extreme(self)) {
        const extreme *best = (const extreme *)self->states.data + group;
        if (best->key_size)
            *value = best->value;
        if (best->key_size && tl_type_is_variable(self->result.type))
            value->text.data = best->bytes.data + best->key_size;
        return true;
    }
    const total *sum = (const total *)self->states.data + group;
    *value = (tl_value){.integer = sum->count, .null = !counts && !sum->count};
    return counts || sum->count == 0 || give_total(self, sum, value);
}

static void measure_free(measure *self)
{
    for (size_t i = 0; is_extreme(self) && i < self->states.size / sizeof(extreme); i++)
        tl_buffer_free(&((extreme *)self->states.data)[i].bytes);
    tl_buffer_free(&self->states);
    tl_keys_free(&self->keys);
    tl_hash_table_free(&self->seen);
}

/* ---- The component ---- */

enum { BY, COLUMNS };

static const tl_key keys[] = {
    [BY] = {"by", TL_KEY_NAMES},
    [COLUMNS] = {"columns", TL_KEY_COLUMNS},
    {0},
};

/* The first ones are measure_kind's. */
static const char *const functions[] = {"count", "count distinct", "sum",     "avg", "min",
                                        "max",   "group",          "average", NULL};
enum { GROUP = MEASURE_MAX + 1, AVERAGE, BATCH_ROWS = 4096 };

typedef struct {
    tl_row_shape shape;
    measure *measures; /* one for each column; those that are grouped by have no result */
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
    bool all = function == MEASURE_COUNT && strcmp(from->text, "*") == 0;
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
                                   : measure_open(&self->measures[index], step,
                                                  (measure_kind)function, column, error);
    if (result == 0 && wanted)
        measure_set_type(&self->measures[index], *wanted);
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
    function = function == AVERAGE ? MEASURE_AVERAGE : function;
    tl_column_type type = {0};
    if (found[2] && function != MEASURE_AVERAGE)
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
            measure_add(&self->measures[i], batch, groups, self->groups.count) < 0)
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
            if (!measure_result(&self->measures[i], group, &value))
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
        measure_free(&self->measures[i]);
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
