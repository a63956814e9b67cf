/* The conditional split: sends each row to the output of the first condition that holds. */
#include "agent/runtime/components/common/formulas.h"

#define CONDITION_IS_NULL 0xC020902C

enum { CASES, DEFAULT };

static const tl_key keys[] = {
    [CASES] = {"cases", TL_KEY_COLUMNS},
    [DEFAULT] = {"default"},
    {"locale"},
    {"date_order"},
    {"on_error"},
    {"on_truncation"},
    {0},
};

typedef struct {
    const tl_node *entry;
    tl_expr *condition;
    tl_dispositions dispositions;
    tl_buffer taken; /* a bit for each row of the batch */
} branch;

typedef struct {
    branch *branches; /* the last has no condition, and holds the rows that no other has taken */
    size_t count;
    tl_locale locale;
} split;

static int name_outputs(tl_component *component, tl_arena *arena, tl_error *error)
{
    const tl_node *cases = component->element.settings[CASES];
    const tl_node *rest = component->element.settings[DEFAULT];
    int result = 0;
    for (size_t i = 0; result >= 0 && cases && i < cases->count; i++)
        result = tl_component_add_output(component, cases->items[i].name, arena, error);
    return result < 0
               ? result
               : tl_component_add_output(component,
                                         rest ? rest->text : "Conditional Split Default Output",
                                         arena, error);
}

static int open_branch(tl_step *step, branch *self, tl_error *error)
{
    static const tl_key entry_keys[] = {
        {"when", .required = true}, {"on_error"}, {"on_truncation"}, {0}};
    const tl_node *found[TL_COUNT(entry_keys)] = {0};
    int result = tl_entry_read(step, self->entry, entry_keys, found, error);
    if (result < 0)
        return result;
    tl_node text = tl_expression_node(found[0]);
    const split *owner = step->state;
    if ((result = tl_step_compile(step, &text, tl_step_input(step, 0), &owner->locale,
                                  &self->condition, error)) < 0)
        return result;
    if (tl_expr_type(self->condition).type != TL_BOOL)
        return tl_refuse(text.place, error,
                         "the case '%s' must be true or false; compare it with something",
                         self->entry->name);
    return tl_dispositions_read(step, found[1], found[2], &self->dispositions, error);
}

static int open_split(tl_step *step, tl_error *error)
{
    split *self = step->state;
    const tl_node *cases = step->settings[CASES].node;
    size_t count = (cases ? cases->count : 0) + 1;
    if (!(self->branches = tl_arena_array(step->context->arena, count, sizeof *self->branches)))
        return tl_fail_memory(error);
    self->count = count;
    int result = tl_locale_read(&self->locale, step, error);
    for (size_t i = 0; result == 0 && cases && i < cases->count; i++) {
        self->branches[i].entry = &cases->items[i];
        result = open_branch(step, &self->branches[i], error);
    }
    for (size_t i = 0; i < count; i++)
        step->outputs[i].columns = tl_step_input(step, 0);
    return result < 0 ? result : tl_bad_rows_open(step, tl_step_input(step, 0), error);
}

static void note_undecided(tl_step *step, const branch *self, const tl_batch *batch, size_t row)
{
    uint32_t code = tl_expr_reason(self->condition, row) ? tl_expr_error_code(self->condition, row)
                                                         : CONDITION_IS_NULL;
    tl_error *why = tl_bad_rows_note(step, row, (tl_fault){self->dispositions.on_error, code});
    if (!why)
        return;
    tl_expr_explain(self->condition, batch, row, why);
    if (!tl_expr_reason(self->condition, row))
        tl_error_append(why, "; test with ISNULL, or set 'on_error: ignore' to take it as false");
    tl_error_prefix(why, "cannot decide '%s' (%s:%zu)", self->entry->name, self->entry->place.file,
                    self->entry->place.line);
}

/* Moves from `open` to the branch the rows for which its condition holds. */
static int decide(tl_step *step, branch *self, const tl_batch *batch, uint8_t *open)
{
    size_t size = tl_bitmap_size(batch->rows);
    uint8_t *taken = (uint8_t *)tl_buffer_room(&self->taken, size);
    tl_column answers;
    if (!taken || tl_expr_try(self->condition, batch, open, &answers) < 0)
        return -ENOMEM;
    for (size_t byte = 0; byte < size; byte++) {
        unsigned undecided = answers.validity ? open[byte] & ~answers.validity[byte] : 0;
        taken[byte] = open[byte] & ~undecided & ((const uint8_t *)answers.values)[byte];
        open[byte] &= ~taken[byte];
        if (self->dispositions.on_error != TL_IGNORE)
            open[byte] &= ~undecided;
        for (; undecided; undecided &= undecided - 1)
            note_undecided(step, self, batch, 8 * byte + (size_t)__builtin_ctz(undecided));
    }
    return 0;
}

static int take(tl_step *step, const tl_batch *batch, tl_error *error)
{
    split *self = step->state;
    size_t size = tl_bitmap_size(batch->rows);
    uint8_t *open = (uint8_t *)tl_buffer_room(&self->branches[self->count - 1].taken, size);
    uint32_t *rows = tl_step_row_list(step, batch->rows);
    if (!open || !rows)
        return tl_fail_memory(error);
    memset(open, 0xff, size);
    open[size - 1] >>= 8 * size - batch->rows;
    tl_bad_rows_begin(step, batch->rows);
    for (size_t i = 0; i + 1 < self->count; i++)
        if (decide(step, &self->branches[i], batch, open) < 0)
            return tl_fail_memory(error);

    int result = 0;
    for (size_t i = 0; result == 0 && i < self->count; i++) {
        const uint8_t *taken = (const uint8_t *)self->branches[i].taken.data;
        size_t count = 0, end = step->outputs[i].path ? step->bad.limit : 0;
        for (size_t row = 0; row < end; row++) {
            rows[count] = (uint32_t)row;
            count += tl_bit(taken, row);
        }
        result = tl_step_emit_rows(step, i, batch, rows, count, error);
    }
    return result < 0 ? result : tl_bad_rows_end(step, batch, error);
}

static void close_split(tl_step *step)
{
    split *self = step->state;
    for (size_t i = 0; i < self->count; i++) {
        tl_expr_free(self->branches[i].condition);
        tl_buffer_free(&self->branches[i].taken);
    }
}

const tl_component_kind tl_conditional_split = {
    .name = "conditional split",
    .keys = keys,
    .inputs = 1,
    .error_output = "Conditional Split Error Output",
    .state_size = sizeof(split),
    .name_outputs = name_outputs,
    .open = open_split,
    .take = take,
    .close = close_split,
    .locate = tl_step_locate_input,
};
