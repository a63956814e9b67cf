/* The merge join pairs the rows of two sorted inputs, and the merge interleaves them. In both, the
 * right input waits in a backlog while the left one passes. */
#include "agent/runtime/components/joins/resorting.h"
#include "proto/base/names.h"

enum { ON, RIGHT_ON, COLUMNS, IGNORE_CASE, LOCALE, JOIN, NULLS_EQUAL };

#define MERGE_KEYS                                                                                 \
    [ON] = {"on", TL_KEY_NAMES, true}, [RIGHT_ON] = {"right_on", TL_KEY_NAMES},                    \
    [COLUMNS] = {"columns", TL_KEY_COLUMNS}, [IGNORE_CASE] = {"ignore_case", TL_KEY_BOOL},         \
    [LOCALE] = {"locale"}

static const tl_key merge_keys[] = {MERGE_KEYS, {0}};
static const tl_key join_keys[] = {
    MERGE_KEYS, [JOIN] = {"join"}, [NULLS_EQUAL] = {"nulls_equal", TL_KEY_BOOL}, {0}};

enum { LEFT, RIGHT, EITHER, PAIRS_MAX = 4096 };
enum { INNER_JOIN, LEFT_JOIN, FULL_JOIN };

/* Where a column of the output comes from. */
typedef struct {
    int columns[2]; /* of the left and the right input; negative for none */
    bool of_keys;   /* they are parts of the key, which both sides have converted to one type */
} origin;

typedef struct {
    int join;
    tl_keys keys[2];
    tl_buffer latest[2]; /* the last key of each input */
    bool sorts;          /* its inputs, since a key is text in a locale's order */
    tl_resorting sorted[2];
    tl_row_shape shape;
    origin *origins;

    tl_backlog waiting;
    bool exhausted;
    tl_builder window, spare;
    tl_batch batches[2];       /* the left's that is passing, and the window */
    const tl_span *right_keys; /* of the window */
    size_t first, end; /* the rows in it that have the current key; a merge uses only `first` */
    bool matched;

    uint32_t pairs[2][PAIRS_MAX];
    size_t pair_count;
    tl_builder joined;
} merge_join;

/* ---- Opening ---- */

static int add_column(merge_join *self, const char *name, tl_field type, int side, size_t source,
                      tl_error *error)
{
    for (size_t i = 0; i < self->shape.width; i++)
        if (tl_name_equal(self->shape.fields[i].name, name))
            return tl_fail(error, -EINVAL,
                           "both inputs have a column '%s'; choose and name them under 'columns'",
                           name);
    self->origins[self->shape.width] = (origin){
        {side == RIGHT ? -1 : (int)source, side == LEFT ? -1 : (int)source}, side == EITHER};
    return tl_row_shape_place(&self->shape, name, type, error);
}

static int add_all(merge_join *self, int side, tl_schema columns, tl_error *error)
{
    const tl_keys *own = &self->keys[side];
    int result = 0;
    for (size_t i = 0; result >= 0 && i < columns.width; i++) {
        size_t part = 0;
        while (part < own->count && own->parts[part].column != i)
            part++;
        tl_field field = columns.fields[i];
        if (part == own->count || (side == LEFT && self->join != FULL_JOIN))
            result = add_column(self, field.name, field, side, i, error);
        else if (side == LEFT)
            result = add_column(self, field.name, own->parts[part].field, EITHER, part, error);
    }
    return result;
}

/* A name with no side is the left's if it has one. */
static int add_entry(tl_step *step, const tl_schema columns[2], const tl_node *entry,
                     tl_error *error)
{
    static const tl_key entry_keys[] = {{"left"}, {"right"}, {0}};
    const tl_node *found[TL_COUNT(entry_keys)] = {0};
    int result = tl_entry_read(step, entry, entry_keys, found, error);
    if (result < 0)
        return result;
    if (found[LEFT] && found[RIGHT])
        return tl_refuse(entry->place, error, "'%s' takes 'left' or 'right', not both",
                         entry->name);
    int side = found[RIGHT] || (entry->shape != TL_NODE_MAP &&
                                tl_column_find(columns[LEFT], found[LEFT], entry, NULL) < 0);
    int column = tl_column_find(columns[side], found[found[RIGHT] != NULL], entry, error);
    return column < 0 ? column
                      : add_column(step->state, entry->name, columns[side].fields[column], side,
                                   (size_t)column, error);
}

static int open_sides(tl_step *step, const tl_schema columns[2], size_t width, tl_error *error)
{
    merge_join *self = step->state;
    const tl_setting *settings = step->settings;
    if (!(self->origins = tl_arena_array(step->context->arena, width, sizeof *self->origins)))
        return tl_fail_memory(error);
    return tl_keys_open_pair(self->keys, step, columns, settings[ON].node, settings[RIGHT_ON].node,
                             tl_setting_is_on(&settings[IGNORE_CASE], false), error)
               ?: tl_row_shape_open(&self->shape, step, (tl_schema){0}, width, error);
}

static int open_join(tl_step *step, tl_error *error)
{
    static const char *const joins[] = {"inner", "left", "full", NULL};
    merge_join *self = step->state;
    const tl_setting *settings = step->settings;
    const tl_node *map = settings[COLUMNS].node;
    tl_schema columns[] = {tl_step_input(step, LEFT), tl_step_input(step, RIGHT)};
    size_t width = map ? map->count : columns[LEFT].width + columns[RIGHT].width;
    if ((self->join = tl_setting_choose(&settings[JOIN], joins, error)) < 0)
        return self->join;
    int result = open_sides(step, columns, width, error);
    for (size_t i = 0; result >= 0 && map && i < map->count; i++)
        result = add_entry(step, columns, &map->items[i], error);
    for (int side = LEFT; result >= 0 && !map && side <= RIGHT; side++)
        result =
            tl_at(step->component->element.place, add_all(self, side, columns[side], error), error);
    for (size_t i = 0; i < self->keys[LEFT].count; i++)
        self->sorts |= tl_keys_is_collated(&self->keys[LEFT], i);
    for (int side = LEFT; result >= 0 && self->sorts && side <= RIGHT; side++)
        result = tl_resorting_open(&self->sorted[side], step, columns[side], error);
    step->outputs[0].columns = tl_row_shape_schema(&self->shape);
    return result < 0 ? result : 0;
}

/* ---- Giving pairs ---- */

static int flush(tl_step *step, tl_error *error)
{
    merge_join *self = step->state;
    if (self->pair_count == 0)
        return 0;
    if (tl_builder_reset(&self->joined, &step->outputs[0].columns) < 0)
        return tl_fail_memory(error);
    for (size_t i = 0; i < self->shape.width; i++) {
        const origin *from = &self->origins[i];
        tl_picks picks[2] = {{NULL, self->pairs[LEFT]}, {NULL, self->pairs[RIGHT]}};
        for (int side = LEFT; side <= RIGHT; side++) {
            int column = from->columns[side];
            if (from->of_keys)
                picks[side].column = &self->keys[side].parts[column].converted.column;
            else if (column >= 0 && self->batches[side].rows)
                picks[side].column = &self->batches[side].columns[column];
        }
        int first = from->columns[LEFT] < 0 ? RIGHT : LEFT;
        tl_gather_either(&self->joined.columns[i], picks[first], picks[!first], self->pair_count);
    }
    self->pair_count = 0;
    return tl_step_emit_built(step, &self->joined, error);
}

static int add_pair(tl_step *step, size_t left, size_t right, tl_error *error)
{
    merge_join *self = step->state;
    self->pairs[LEFT][self->pair_count] = (uint32_t)left;
    self->pairs[RIGHT][self->pair_count] = (uint32_t)right;
    return ++self->pair_count == PAIRS_MAX ? flush(step, error) : 0;
}

/* ---- The right input ---- */

/* Drops the rows before the current key, and adds more than it keeps, so that one key with a great
 * many rows is not copied over and over. */
static int slide(tl_step *step, tl_error *error)
{
    merge_join *self = step->state;
    tl_schema columns = tl_step_input(step, RIGHT);
    tl_batch *window = &self->batches[RIGHT], more = {0};
    size_t kept = window->rows - self->first;
    int result = flush(step, error);
    if (result == 0 && tl_builder_reset(&self->spare, &columns) < 0)
        return tl_fail_memory(error);
    if (result == 0 && kept)
        tl_builder_append(&self->spare, window, self->first, kept);
    for (size_t added = 0; result == 0 && !self->exhausted && added <= kept; added += more.rows) {
        result = self->sorts ? tl_resorting_next(&self->sorted[RIGHT], &more, error)
                             : tl_backlog_next(&self->waiting, columns, &more, error);
        if (result == 0 && more.rows)
            tl_builder_append(&self->spare, &more, 0, more.rows);
        self->exhausted = more.rows == 0;
    }
    if (result < 0)
        return result;
    tl_builder old = self->window;
    self->window = self->spare;
    self->spare = old;
    self->end -= self->first;
    self->first = 0;
    if (tl_builder_view(&self->window, window) < 0 ||
        (window->rows && !(self->right_keys = tl_keys_pack(&self->keys[RIGHT], window))))
        return tl_fail_memory(error);
    return 0;
}

/* Moves to the next key. At the end, `first` is `end`. */
static int advance(tl_step *step, tl_error *error)
{
    merge_join *self = step->state;
    int result = 0;
    for (; result == 0 && self->join == FULL_JOIN && !self->matched && self->first < self->end;
         self->first++)
        result = add_pair(step, TL_NO_ROW, self->first, error);
    self->first = self->end;
    self->matched = false;
    while (result == 0) {
        while (self->end < self->batches[RIGHT].rows &&
               tl_key_compare(self->right_keys[self->first], self->right_keys[self->end]) == 0)
            self->end++;
        if (self->end < self->batches[RIGHT].rows || self->exhausted)
            break;
        result = slide(step, error);
    }
    return result;
}

/* ---- Joining ---- */

static int check_order(tl_step *step, size_t side, const tl_batch *batch, const tl_span *spans,
                       tl_error *error)
{
    merge_join *self = step->state;
    tl_buffer *latest = &self->latest[side];
    tl_span before = tl_buffer_span(latest);
    for (size_t row = 0; row < batch->rows; before = spans[row++]) {
        if (spans[row].size && (self->sorts || tl_key_compare(before, spans[row]) <= 0))
            continue;
        tl_error_set(error, "the %s input %s where ", side == LEFT ? "left" : "right",
                     spans[row].size ? "is out of order" : "has no value of the other's type");
        tl_keys_describe(&self->keys[side], batch, row, error);
        tl_error_append(error, "; give the keys of both inputs one type, and sort by them");
        tl_step_locate_input(step, row, error);
        return -EDOM;
    }
    latest->size = 0;
    tl_buffer_add(latest, before.data, before.size);
    return latest->failed ? tl_fail_memory(error) : 0;
}

static int join_row(tl_step *step, size_t row, tl_span key, tl_error *error)
{
    merge_join *self = step->state;
    int result = 0, order = 0;
    while (result == 0 && self->first < self->end &&
           (order = tl_key_compare(self->right_keys[self->first], key)) < 0)
        result = advance(step, error);
    bool matches = self->first < self->end && order == 0;
    for (size_t i = 0; matches && i < self->keys[LEFT].count; i++)
        matches = !tl_column_is_null(&self->keys[LEFT].columns[i], row) ||
                  tl_setting_is_on(&step->settings[NULLS_EQUAL], false);
    self->matched |= matches;
    for (size_t right = self->first; result == 0 && matches && right < self->end; right++)
        result = add_pair(step, row, right, error);
    return result == 0 && !matches && self->join != INNER_JOIN
               ? add_pair(step, row, TL_NO_ROW, error)
               : result;
}

static int join_batch(tl_step *step, const tl_batch *batch, const tl_span *spans, tl_error *error)
{
    merge_join *self = step->state;
    self->batches[LEFT] = *batch;
    int result = self->first == self->end ? advance(step, error) : 0;
    for (size_t row = 0; result == 0 && row < batch->rows; row++)
        result = join_row(step, row, spans[row], error);
    return result < 0 ? result : flush(step, error);
}

static int take(tl_step *step, const tl_batch *batch, tl_error *error)
{
    merge_join *self = step->state;
    size_t input = step->taking;
    const tl_span *spans = tl_keys_pack(&self->keys[input], batch);
    int result = spans ? check_order(step, input, batch, spans, error) : tl_fail_memory(error);
    if (result < 0)
        return result;
    if (self->sorts)
        return tl_resorting_add(&self->sorted[input], batch, spans, error);
    return input == RIGHT ? tl_backlog_add(&self->waiting, batch, error)
                          : join_batch(step, batch, spans, error);
}

static int join_sorted(tl_step *step, tl_error *error)
{
    merge_join *self = step->state;
    tl_batch batch;
    int result;
    while ((result = tl_resorting_next(&self->sorted[LEFT], &batch, error)) == 0 && batch.rows) {
        const tl_span *spans = tl_keys_pack(&self->keys[LEFT], &batch);
        if ((result = spans ? join_batch(step, &batch, spans, error) : tl_fail_memory(error)) < 0)
            break;
    }
    return result;
}

static int drain(tl_step *step, tl_error *error)
{
    merge_join *self = step->state;
    int result = self->sorts ? join_sorted(step, error) : 0;
    self->batches[LEFT].rows = 0;
    while (result == 0 && self->join == FULL_JOIN && (self->first < self->end || !self->exhausted))
        result = advance(step, error);
    return result < 0 ? result : flush(step, error);
}

static void close_join(tl_step *step)
{
    merge_join *self = step->state;
    for (int side = LEFT; side <= RIGHT; side++) {
        tl_keys_free(&self->keys[side]);
        tl_buffer_free(&self->latest[side]);
        tl_resorting_free(&self->sorted[side]);
    }
    tl_backlog_free(&self->waiting);
    tl_builder_free(&self->window);
    tl_builder_free(&self->spare);
    tl_builder_free(&self->joined);
}

const tl_component_kind tl_merge_join = {
    .name = "merge join",
    .keys = join_keys,
    .inputs = 2,
    .second_input_first = true,
    .outputs = (const char *const[]){"Merge Join Output", NULL},
    .state_size = sizeof(merge_join),
    .open = open_join,
    .take = take,
    .drain = drain,
    .close = close_join,
};

/* ---- The merge, whose every pair has a row of only one side ---- */

static int add_merged(tl_step *step, const char *name, const tl_node *entry, tl_error *error)
{
    merge_join *self = step->state;
    int *parts = self->origins[self->shape.width].columns;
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
    const tl_node *map = step->settings[COLUMNS].node;
    tl_schema columns[] = {tl_step_input(step, LEFT), tl_step_input(step, RIGHT)};
    size_t width = map ? map->count : columns[LEFT].width;
    int result = open_sides(step, columns, width, error);
    for (size_t i = 0; result >= 0 && i < width; i++)
        result = map ? add_merged(step, map->items[i].name, &map->items[i], error)
                     : add_merged(step, columns[LEFT].fields[i].name, NULL, error);
    step->outputs[0].columns = tl_row_shape_schema(&((merge_join *)step->state)->shape);
    return result < 0 ? result : 0;
}

static int read_right(tl_step *step, tl_error *error)
{
    merge_join *self = step->state;
    tl_batch *batch = &self->batches[RIGHT];
    int result = flush(step, error)
                     ?: tl_backlog_next(&self->waiting, tl_step_input(step, RIGHT), batch, error);
    self->first = 0;
    self->exhausted = result < 0 || batch->rows == 0;
    if (!self->exhausted && !(self->right_keys = tl_keys_pack(&self->keys[RIGHT], batch)))
        return tl_fail_memory(error);
    return result;
}

/* Passes on the right's rows that come before a key, or all of them if that is NULL. */
static int pick_before(tl_step *step, const tl_span *key, tl_error *error)
{
    merge_join *self = step->state;
    int result = 0;
    while (result == 0 && !self->exhausted) {
        if (self->first == self->batches[RIGHT].rows)
            result = read_right(step, error);
        else if (!key || tl_key_compare(self->right_keys[self->first], *key) < 0)
            result = add_pair(step, TL_NO_ROW, self->first++, error);
        else
            break;
    }
    return result;
}

static int take_merged(tl_step *step, const tl_batch *batch, tl_error *error)
{
    merge_join *self = step->state;
    if (step->taking == RIGHT)
        return tl_backlog_add(&self->waiting, batch, error);
    const tl_span *spans = tl_keys_pack(&self->keys[LEFT], batch);
    int result = spans ? 0 : tl_fail_memory(error);
    self->batches[LEFT] = *batch;
    for (size_t row = 0; result == 0 && row < batch->rows; row++)
        result = pick_before(step, &spans[row], error) ?: add_pair(step, row, TL_NO_ROW, error);
    return result ?: flush(step, error);
}

static int drain_merged(tl_step *step, tl_error *error)
{
    ((merge_join *)step->state)->batches[LEFT].rows = 0;
    return pick_before(step, NULL, error);
}

const tl_component_kind tl_merge = {
    .name = "merge",
    .keys = merge_keys,
    .inputs = 2,
    .second_input_first = true,
    .outputs = (const char *const[]){"Merge Output 1", NULL},
    .state_size = sizeof(merge_join),
    .open = open_merge,
    .take = take_merged,
    .drain = drain_merged,
    .close = close_join,
};
