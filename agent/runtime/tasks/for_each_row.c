/* The for-each-row loop: runs its tasks once for each row that a variable holds, or that it lists.
 */
#include "agent/runtime/engine/task.h"
#include "proto/value/value_text.h"

enum { TASKS, ROWS, ITEMS, SET };

static const tl_key keys[] = {
    [TASKS] = {"tasks", TL_KEY_LIST, true},
    [ROWS] = {"rows"},
    [ITEMS] = {"items", TL_KEY_ROWS},
    [SET] = {"set", TL_KEY_COLUMNS},
    {0},
};

static int add_item(tl_context *context, const tl_node *item, tl_builder *rows, tl_error *error)
{
    for (size_t i = 0; i < rows->width; i++) {
        tl_datum datum = tl_datum_of_text(NULL);
        int result = i < item->count
                         ? tl_scope_evaluate(&context->scope, &item->items[i], &datum, error)
                         : 0;
        if (result < 0)
            return result;
        tl_buffer text = {0};
        if (result == 0 && !datum.value.null)
            tl_value_print(datum.field.type, datum.field.scale, &datum.value, &text);
        tl_column_builder_add(&rows->columns[i],
                              &(tl_value){.text = tl_buffer_span(&text), .null = datum.value.null});
        rows->columns[i].values.failed |= text.failed;
        tl_buffer_free(&text);
    }
    return 0;
}

/* An item that is short of the longest ends in NULLs. */
static int list_items(tl_context *context, tl_recordset **rows, tl_error *error)
{
    const tl_node *list = context->settings[ITEMS].node;
    size_t width = 1;
    for (size_t i = 0; i < list->count; i++)
        width = list->items[i].count > width ? list->items[i].count : width;
    tl_field *fields = tl_arena_array(context->arena, width, sizeof *fields);
    for (size_t i = 0; fields && i < width; i++)
        fields[i].name = tl_arena_printf(context->arena, "%zu", i);
    int result =
        fields ? tl_recordset_new((tl_schema){fields, width}, rows, error) : tl_fail_memory(error);
    for (size_t i = 0; result == 0 && i < list->count; i++)
        result = add_item(context, &list->items[i], &(*rows)->rows, error);
    return result;
}

/* Gives rows that the caller holds, or in a check perhaps none. */
static int find_rows(tl_context *context, tl_recordset **rows, tl_error *error)
{
    const tl_setting *settings = context->settings;
    if (!settings[ROWS].node == !settings[ITEMS].node)
        return tl_fail(error, -EINVAL, "this loop needs either 'rows' or 'items'");
    if (settings[ITEMS].node)
        return list_items(context, rows, error);
    tl_slot *slot;
    int result = settings[ROWS].text
                     ? tl_scope_find_variable(&context->scope, settings[ROWS].text, &slot, error)
                     : TL_NOT_YET;
    if (result != 0 || !context->execution)
        return result;
    if (!(*rows = slot->rows))
        return tl_fail(error, -ENODATA,
                       "'%s' holds no rows; fill it with execute sql or a recordset destination",
                       slot->name);
    slot->rows->holders++;
    return 0;
}

static int check(tl_context *context, tl_error *error)
{
    const tl_element *task = &context->task->element;
    tl_recordset *rows = NULL;
    int result = find_rows(context, &rows, error);
    tl_recordset_release(rows);
    if (result >= 0)
        result =
            tl_context_assign_row(context, task->settings[SET], (tl_schema){0}, NULL, 0, error);
    context->scope.files_unknown = context->scope.values_unknown = true; /* it may make no pass */
    return result < 0 && !context->lenient ? tl_at(task->place, result, error)
                                           : tl_context_check_tasks(context, error);
}

static int run(tl_context *context, tl_error *error)
{
    const tl_element *task = &context->task->element;
    tl_recordset *rows = NULL;
    tl_batch batch = {0};
    int result = tl_at(task->place, find_rows(context, &rows, error), error);
    if (result == 0 && rows && tl_builder_view(&rows->rows, &batch) < 0)
        result = tl_fail_memory(error);
    for (size_t row = 0; result == 0 && row < batch.rows && !tl_context_has_failed(context);
         row++) {
        context->passes++;
        result =
            tl_context_assign_row(context, task->settings[SET], rows->columns, &batch, row, error);
        result = tl_at(task->place, result, error) ?: tl_context_run_tasks(context, error);
    }
    tl_recordset_release(rows);
    return result;
}

const tl_task_kind tl_for_each_row_task = {"for each row", TAPLINE_CONTAINER, keys, check, run};
