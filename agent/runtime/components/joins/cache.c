#include "agent/runtime/components/joins/cache.h"

#include "agent/runtime/components/common/columns.h"

enum { VARIABLE, COLUMNS };

static const tl_key keys[] = {
    [VARIABLE] = {"variable", .required = true},
    [COLUMNS] = {"columns", TL_KEY_COLUMNS, true},
    {0},
};

typedef struct {
    tl_row_shape shape;
    tl_recordset *rows;
} cache;

static tl_context *owner_of(const tl_step *step, const char *name)
{
    tl_context *owner = step->context;
    bool shared = strncmp(name, TL_PROJECT_CACHE_SPACE, strlen(TL_PROJECT_CACHE_SPACE)) == 0;
    tl_slot *slot;
    for (tl_context *each = owner; shared && each->task; each = each->parent)
        if (tl_context_is_root(each) && tl_scope_find(&each->scope, name, &slot, NULL) == 0)
            owner = each;
    return owner;
}

int tl_cache_find(const tl_step *step, const tl_setting *name, tl_recordset **rows, tl_error *error)
{
    if (tl_step_is_checking(step))
        return TL_NOT_YET;
    tl_slot *slot;
    int result = tl_scope_find(&owner_of(step, name->text)->scope, name->text, &slot, error);
    if (result == 0 && !(*rows = slot->rows))
        result =
            tl_fail(error, -ENODATA, "no earlier task of this run has filled '%s'", slot->name);
    return tl_at(name->node->place, result, error);
}

static int open_cache(tl_step *step, tl_error *error)
{
    cache *self = step->state;
    tl_schema input = step->outputs[0].columns = tl_step_input(step, 0);
    int result =
        tl_row_shape_choose(&self->shape, step, step->settings[COLUMNS].node, input, error);
    return result < 0 ? result
                      : tl_recordset_new(tl_row_shape_schema(&self->shape), &self->rows, error);
}

static int take(tl_step *step, const tl_batch *batch, tl_error *error)
{
    cache *self = step->state;
    tl_batch chosen = tl_row_shape_pick(&self->shape, batch);
    return tl_recordset_add(self->rows, &chosen, error) ?: tl_step_emit(step, 0, batch, error);
}

static int commit(tl_step *step, tl_error *error)
{
    const char *name = step->settings[VARIABLE].text;
    return tl_context_assign_rows(owner_of(step, name), name, ((cache *)step->state)->rows, error);
}

static void close_cache(tl_step *step)
{
    tl_recordset_release(((cache *)step->state)->rows);
}

const tl_component_kind tl_cache_transform = {
    .name = "cache transform",
    .keys = keys,
    .inputs = 1,
    .outputs = (const char *const[]){"Cache Output", NULL},
    .state_size = sizeof(cache),
    .open = open_cache,
    .take = take,
    .commit = commit,
    .close = close_cache,
    .locate = tl_step_locate_input,
};
