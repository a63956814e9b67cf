/* The derived column: replaces columns and adds others. Every expression sees the input's values.
 */
#include "agent/runtime/component.h"
#include "proto/names.h"

enum { COLUMNS };

static const tl_key keys[] = {[COLUMNS] = {"columns", TL_KEY_EXPRESSIONS, true}, {0}};

typedef struct {
    tl_expr *expr;
    size_t column; /* of the output */
} formula;

typedef struct {
    formula *formulas;
    size_t count;
    tl_column *columns;
} derived_column;

/* The input's column of this name, else a new one at the end. */
static int place_column(const char *name, const tl_schema *input, size_t *width, tl_error *error)
{
    for (size_t i = 0; i < input->width; i++)
        if (tl_name_equal(input->fields[i].name, name))
            return tl_schema_find(input, name, error);
    if (*width == TL_COLUMNS_MAX)
        return tl_fail(error, -EINVAL, "a path has at most %d columns", TL_COLUMNS_MAX);
    return (int)(*width)++;
}

static int open_derived(tl_step *step, tl_error *error)
{
    derived_column *self = step->state;
    tl_arena *arena = step->context->arena;
    const tl_node *map = step->settings[COLUMNS].node;
    tl_schema input = tl_step_input(step, 0);
    tl_field *fields = tl_arena_array(arena, input.width + map->count, sizeof *fields);
    self->columns = tl_arena_array(arena, input.width + map->count, sizeof *self->columns);
    self->formulas = tl_arena_array(arena, map->count, sizeof *self->formulas);
    if (!fields || !self->columns || !self->formulas)
        return tl_fail_memory(error);
    memcpy(fields, input.fields, input.width * sizeof *fields);

    size_t width = input.width;
    for (const tl_node *node = map->items; node < map->items + map->count; node++) {
        formula *each = &self->formulas[self->count++];
        int result = tl_scope_compile(&step->context->scope, node, input, &each->expr, error);
        if (result < 0)
            return result;
        if ((result = place_column(node->name, &input, &width, error)) < 0)
            return tl_at(node->place, result, error);
        each->column = (size_t)result;
        tl_field *field = &fields[each->column], type = tl_expr_type(each->expr);
        *field = (tl_field){field->name ? field->name : tl_arena_text(arena, node->name), type.type,
                            type.scale};
        if (!field->name)
            return tl_fail_memory(error);
    }
    step->outputs[0].columns = (tl_schema){fields, width};
    return 0;
}

/* The rows before a bad one are passed on, so that a tap has all that was good. */
static int take(tl_step *step, size_t input, const tl_batch *batch, tl_error *error)
{
    (void)input;
    derived_column *self = step->state;
    memcpy(self->columns, batch->columns, batch->width * sizeof *self->columns);
    tl_batch good = *batch;
    tl_error bad_row;
    for (size_t i = 0; i < self->count && good.rows;) {
        const formula *each = &self->formulas[i];
        int result = tl_expr_evaluate(each->expr, &good, &self->columns[each->column], error);
        if (result == 0) {
            i++;
            continue;
        }
        if (result != -EDOM)
            return result;
        const tl_node *node = &step->settings[COLUMNS].node->items[i];
        good.rows = tl_expr_failed_row(each->expr);
        tl_error_set(&bad_row, "cannot derive '%s' (%s:%zu): %s", node->name, node->place.file,
                     node->place.line, error->text);
    }

    tl_batch derived = {self->columns, step->outputs[0].columns.width, good.rows};
    int result = tl_step_emit(step, 0, &derived, error);
    if (result < 0 || good.rows == batch->rows)
        return result;
    *error = bad_row;
    tl_step_locate_input(step, good.rows, error);
    return -EDOM;
}

static void close_derived(tl_step *step)
{
    derived_column *self = step->state;
    for (size_t i = 0; i < self->count; i++)
        tl_expr_free(self->formulas[i].expr);
}

const tl_component_kind tl_derived_column = {
    .name = "derived column",
    .keys = keys,
    .inputs = 1,
    .outputs = (const char *const[]){"Derived Column Output", NULL},
    .state_size = sizeof(derived_column),
    .open = open_derived,
    .take = take,
    .close = close_derived,
    .locate = tl_step_locate_input,
};
