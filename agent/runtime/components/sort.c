/* The sort: holds every row, then passes them on in order. */
#include <strings.h>
#include <unistd.h>

#include "agent/runtime/component.h"
#include "agent/runtime/sort/sorter.h"

enum { BY, MEMORY_MIB };

static const tl_key keys[] = {
    [BY] = {"by", TL_KEY_NAMES, true},
    [MEMORY_MIB] = {"memory_mib", TL_KEY_INT},
    {0},
};

enum { DEFAULT_MIB = 1024, MIB_MAX = 1 << 20 };

typedef struct {
    tl_sorter *sorter;
} sort;

/* A column's name, which may be followed by a direction. */
static int read_key(const char *text, const tl_schema *columns, tl_arena *arena, tl_sort_key *key,
                    tl_error *error)
{
    static const char *const directions[] = {" asc", " desc", " ascending", " descending"};
    int column = tl_schema_find(columns, text, error);
    const char *last_word = strrchr(text, ' ');
    for (size_t i = 0; column < 0 && last_word && i < TL_COUNT(directions); i++) {
        if (strcasecmp(last_word, directions[i]) != 0)
            continue;
        const char *name = tl_arena_copy(arena, text, (size_t)(last_word - text));
        column = name ? tl_schema_find(columns, name, error) : tl_fail_memory(error);
        key->descending = i % 2;
    }
    key->column = (size_t)column;
    return column < 0 ? column : 0;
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
    tl_sort_key *sort_keys = tl_arena_array(step->context->arena, by->count, sizeof *sort_keys);
    if (!sort_keys)
        return tl_fail_memory(error);
    tl_sort_order order = {tl_step_input(step, 0), sort_keys, by->count};
    step->outputs[0].columns = order.columns;
    for (size_t i = 0; i < by->count; i++) {
        int result =
            read_key(by->items[i].text, &order.columns, step->context->arena, &sort_keys[i], error);
        if (result < 0)
            return tl_at(by->items[i].place, result, error);
    }
    size_t budget = 0;
    int result = choose_budget(&step->settings[MEMORY_MIB], &budget, error);
    return result < 0 ? result : tl_sorter_new(&order, budget, &self->sorter, error);
}

static int take(tl_step *step, size_t input, const tl_batch *batch, tl_error *error)
{
    (void)input;
    sort *self = step->state;
    return tl_sorter_add(self->sorter, batch, error);
}

static int drain(tl_step *step, tl_error *error)
{
    sort *self = step->state;
    double total = (double)step->inputs[0]->rows;
    uint64_t sent = 0;
    tl_batch batch;
    int result;
    while ((result = tl_sorter_next(self->sorter, &batch, error)) == 0 && batch.rows) {
        if ((result = tl_step_emit(step, 0, &batch, error)) < 0)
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
