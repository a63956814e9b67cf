/* The sort: holds every row, then passes them on in order. */
#include <unistd.h>

#include "agent/runtime/components/common/keys.h"
#include "agent/runtime/components/sort/sorter.h"

enum { BY, IGNORE_CASE, UNIQUE, COLUMNS, MEMORY_MIB };

static const tl_key keys[] = {
    [BY] = {"by", TL_KEY_NAMES, true},
    [IGNORE_CASE] = {"ignore_case", TL_KEY_NAMES},
    [UNIQUE] = {"unique", TL_KEY_BOOL},
    [COLUMNS] = {"columns", TL_KEY_COLUMNS},
    [MEMORY_MIB] = {"memory_mib", TL_KEY_INT},
    {"locale"},
    {0},
};

enum { DEFAULT_MIB = 256, MIB_MAX = 1 << 20 };

typedef struct {
    tl_sorter *sorter;
    tl_sort_column *order;
    tl_keys keys;
    tl_row_shape held; /* the input's columns, then each key that is folded or collated */
    tl_row_shape output;
    tl_buffer latest; /* the last key that was given */
} sort;

static int add_key(tl_step *step, const tl_node *name, tl_error *error)
{
    sort *self = step->state;
    const tl_node *caseless = step->settings[IGNORE_CASE].node;
    tl_schema input = tl_step_input(step, 0);
    tl_sort_column *key = &self->order[self->keys.count];
    int column = tl_column_find_ordered(step, input, name, &key->descending, error);
    bool ignore_case = false;
    for (size_t i = 0; column >= 0 && caseless && i < caseless->count; i++) {
        int listed = tl_column_find(input, &caseless->items[i], NULL, error);
        if (listed < 0)
            return listed;
        ignore_case |= listed == column && input.fields[column].type == TL_TEXT;
    }
    if (column < 0)
        return column;
    bool copied = ignore_case || (self->keys.collation && input.fields[column].type == TL_TEXT);
    key->column = copied ? self->held.width : (size_t)column;
    if (copied)
        self->held.fields[self->held.width++] = input.fields[column];
    return tl_keys_add(&self->keys, input, (size_t)column, ignore_case, error);
}

static int choose_budget(const tl_setting *setting, size_t *budget, tl_error *error)
{
    int64_t mib = setting->node ? setting->value.integer : DEFAULT_MIB;
    if (setting->node && (mib < 1 || mib > MIB_MAX))
        return tl_refuse(setting->node->place, error, "'memory_mib' is from 1 to %d", MIB_MAX);
    size_t quarter = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE) / 4;
    *budget = (size_t)mib << 20;
    if (!setting->node && quarter < *budget)
        *budget = quarter;
    return 0;
}

static int open_sort(tl_step *step, tl_error *error)
{
    sort *self = step->state;
    const tl_node *by = step->settings[BY].node;
    tl_schema input = tl_step_input(step, 0);
    self->order = tl_arena_array(step->context->arena, by->count, sizeof *self->order);
    int result =
        self->order ? tl_keys_open(&self->keys, step, by->count, error) : tl_fail_memory(error);
    if (result == 0)
        result = tl_row_shape_open(&self->held, step, input, by->count, error);
    for (size_t i = 0; result == 0 && i < by->count; i++)
        result = add_key(step, &by->items[i], error);
    size_t budget = 0;
    if (result < 0 ||
        (result = tl_row_shape_choose(&self->output, step, step->settings[COLUMNS].node, input,
                                      error)) < 0 ||
        (result = choose_budget(&step->settings[MEMORY_MIB], &budget, error)) < 0)
        return result;
    step->outputs[0].columns = tl_row_shape_schema(&self->output);
    tl_sort_order order = {tl_row_shape_schema(&self->held), self->order, by->count};
    return tl_sorter_new(&order, budget, &self->sorter, error);
}

static int take(tl_step *step, const tl_batch *batch, tl_error *error)
{
    sort *self = step->state;
    if (tl_keys_prepare(&self->keys, batch) < 0)
        return tl_fail_memory(error);
    memcpy(self->held.columns, batch->columns, batch->width * sizeof *batch->columns);
    for (size_t i = 0; i < self->keys.count; i++)
        self->held.columns[self->order[i].column] = self->keys.columns[i];
    return tl_sorter_add(self->sorter,
                         &(tl_batch){self->held.columns, self->held.width, batch->rows}, error);
}

static int emit(tl_step *step, const tl_batch *batch, tl_error *error)
{
    sort *self = step->state;
    tl_batch chosen = tl_row_shape_pick(&self->output, batch);
    if (!tl_setting_is_on(&step->settings[UNIQUE], false))
        return tl_step_emit(step, 0, &chosen, error);
    const tl_span *spans = tl_keys_pack(&self->keys, batch);
    uint32_t *rows = tl_step_row_list(step, batch->rows);
    if (!spans || !rows)
        return tl_fail_memory(error);
    size_t count = 0;
    tl_span before = tl_buffer_span(&self->latest);
    for (size_t row = 0; row < batch->rows; before = spans[row++])
        if (!before.size || tl_key_compare(before, spans[row]) != 0)
            rows[count++] = (uint32_t)row;
    self->latest.size = 0;
    tl_buffer_add(&self->latest, before.data, before.size);
    return self->latest.failed ? tl_fail_memory(error)
                               : tl_step_emit_rows(step, 0, &chosen, rows, count, error);
}

static int drain(tl_step *step, tl_error *error)
{
    sort *self = step->state;
    double total = (double)step->inputs[0]->rows;
    uint64_t sent = 0;
    tl_batch batch;
    int result;
    while ((result = tl_sorter_next(self->sorter, &batch, error)) == 0 && batch.rows) {
        if ((result = emit(step, &batch, error)) < 0)
            break;
        double before = (double)sent / total;
        sent += batch.rows;
        tl_step_progress(step, "Sorting", sent, before, (double)sent / total);
    }
    return result;
}

static void close_sort(tl_step *step)
{
    sort *self = step->state;
    tl_sorter_free(self->sorter);
    tl_keys_free(&self->keys);
    tl_buffer_free(&self->latest);
}

const tl_component_kind tl_sort = {
    .name = "sort",
    .keys = keys,
    .inputs = 1,
    .outputs = (const char *const[]){"Sort Output", NULL},
    .state_size = sizeof(sort),
    .open = open_sort,
    .take = take,
    .drain = drain,
    .close = close_sort,
};
