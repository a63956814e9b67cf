/* The merge: interleaves two sorted inputs. The right one waits in a backlog. */
#include "agent/runtime/components/common/keys.h"

enum { ON, RIGHT_ON, COLUMNS, IGNORE_CASE };

static const tl_key keys[] = {
    [ON] = {"on", TL_KEY_NAMES, true},
    [RIGHT_ON] = {"right_on", TL_KEY_NAMES},
    [COLUMNS] = {"columns", TL_KEY_COLUMNS},
    [IGNORE_CASE] = {"ignore_case", TL_KEY_BOOL},
    {0},
};

enum { LEFT, RIGHT, PICKS_MAX = 4096 };

typedef struct {
    tl_keys keys[2];
    tl_row_shape shape;
    int (*parts)[2]; /* for each column, that of each input; negative for none */

    tl_backlog waiting;
    tl_batch batches[2];
    const tl_span *right_keys;
    size_t next; /* the right's row that has not been passed on */
    bool exhausted;

    uint32_t picks[2][PICKS_MAX];
    size_t pick_count;
    tl_builder merged;
} merge;

static int add_column(tl_step *step, const char *name, const tl_node *entry, tl_error *error)
{
    merge *self = step->state;
    int *parts = self->parts[self->shape.width];
    int result = tl_column_find_in_inputs(step, name, entry, parts, error);
    if (result < 0)
        return result;
    tl_field fields[2] = {0};
    for (int side = LEFT; side <= RIGHT; side++)
        if (parts[side] >= 0)
            fields[side] = tl_step_input(step, side).fields[parts[side]];
    tl_field field = fields[parts[LEFT] < 0];
    if (!field.name || (fields[RIGHT].name &&
                        (field.type != fields[RIGHT].type || field.scale != fields[RIGHT].scale)))
        return tl_refuse(step->component->element.place, error,
                         "'%s' must be in an input, and of one type if it is in both", name);
    return tl_row_shape_place(&self->shape, name, field, error);
}

static int open_merge(tl_step *step, tl_error *error)
{
    merge *self = step->state;
    const tl_setting *settings = step->settings;
    const tl_node *map = settings[COLUMNS].node;
    tl_schema columns[] = {tl_step_input(step, LEFT), tl_step_input(step, RIGHT)};
    size_t width = map ? map->count : columns[LEFT].width;
    if (!(self->parts = tl_arena_array(step->context->arena, width, sizeof *self->parts)))
        return tl_fail_memory(error);
    int result =
        tl_keys_open_pair(self->keys, step, columns, settings[ON].node, settings[RIGHT_ON].node,
                          tl_setting_is_on(&settings[IGNORE_CASE], false), error)
            ?: tl_row_shape_open(&self->shape, step, (tl_schema){0}, width, error);
    for (size_t i = 0; result >= 0 && i < width; i++)
        result = map ? add_column(step, map->items[i].name, &map->items[i], error)
                     : add_column(step, columns[LEFT].fields[i].name, NULL, error);
    step->outputs[0].columns = tl_row_shape_schema(&self->shape);
    return result < 0 ? result : 0;
}

static int flush(tl_step *step, tl_error *error)
{
    merge *self = step->state;
    if (tl_builder_reset(&self->merged, &step->outputs[0].columns) < 0)
        return tl_fail_memory(error);
    for (size_t i = 0; i < self->shape.width; i++) {
        tl_picks picks[2] = {{NULL, self->picks[LEFT]}, {NULL, self->picks[RIGHT]}};
        for (int side = LEFT; side <= RIGHT; side++)
            if (self->parts[i][side] >= 0 && self->batches[side].rows)
                picks[side].column = &self->batches[side].columns[self->parts[i][side]];
        tl_gather_either(&self->merged.columns[i], picks[LEFT], picks[RIGHT], self->pick_count);
    }
    self->pick_count = 0;
    return tl_step_emit_built(step, &self->merged, error);
}

static int pick(tl_step *step, int side, size_t row, tl_error *error)
{
    merge *self = step->state;
    self->picks[side][self->pick_count] = (uint32_t)row;
    self->picks[!side][self->pick_count] = TL_NO_ROW;
    return ++self->pick_count == PICKS_MAX ? flush(step, error) : 0;
}

static int read_right(tl_step *step, tl_error *error)
{
    merge *self = step->state;
    tl_batch *batch = &self->batches[RIGHT];
    int result = flush(step, error)
                     ?: tl_backlog_next(&self->waiting, tl_step_input(step, RIGHT), batch, error);
    self->next = 0;
    self->exhausted = result < 0 || batch->rows == 0;
    if (!self->exhausted && !(self->right_keys = tl_keys_pack(&self->keys[RIGHT], batch)))
        return tl_fail_memory(error);
    return result;
}

/* Passes on the right's rows that come before a key, or all of them if that is NULL. */
static int pick_before(tl_step *step, const tl_span *key, tl_error *error)
{
    merge *self = step->state;
    int result = 0;
    while (result == 0 && !self->exhausted) {
        if (self->next == self->batches[RIGHT].rows)
            result = read_right(step, error);
        else if (!key || tl_key_compare(self->right_keys[self->next], *key) < 0)
            result = pick(step, RIGHT, self->next++, error);
        else
            break;
    }
    return result;
}

static int take(tl_step *step, const tl_batch *batch, tl_error *error)
{
    merge *self = step->state;
    if (step->taking == RIGHT)
        return tl_backlog_add(&self->waiting, batch, error);
    const tl_span *spans = tl_keys_pack(&self->keys[LEFT], batch);
    int result = spans ? 0 : tl_fail_memory(error);
    self->batches[LEFT] = *batch;
    for (size_t row = 0; result == 0 && row < batch->rows; row++)
        result = pick_before(step, &spans[row], error) ?: pick(step, LEFT, row, error);
    return result < 0 ? result : flush(step, error);
}

static int drain(tl_step *step, tl_error *error)
{
    ((merge *)step->state)->batches[LEFT].rows = 0;
    return pick_before(step, NULL, error);
}

static void close_merge(tl_step *step)
{
    merge *self = step->state;
    tl_keys_free(&self->keys[LEFT]);
    tl_keys_free(&self->keys[RIGHT]);
    tl_backlog_free(&self->waiting);
    tl_builder_free(&self->merged);
}

const tl_component_kind tl_merge = {
    .name = "merge",
    .keys = keys,
    .inputs = 2,
    .second_input_first = true,
    .outputs = (const char *const[]){"Merge Output 1", NULL},
    .state_size = sizeof(merge),
    .open = open_merge,
    .take = take,
    .drain = drain,
    .close = close_merge,
};
