#include "agent/runtime/engine/task.h"

#include "agent/lib/api/routing.h"
#include <stdio.h>
#include <stdlib.h>

int tl_context_enter(tl_context *self, tl_context *parent, const tl_scope *outer,
                     const tl_task *task, tl_arena *arena, tl_error *error)
{
    bool is_root = task == &outer->package->root;
    *self = (tl_context){
        .parent = parent,
        .task = task,
        .package_path =
            is_root ? tl_arena_text(arena, parent->package_path)
                    : tl_arena_printf(arena, task->is_handler ? TL_HANDLER_PATH_FORMAT : "%s\\%s",
                                      parent->package_path, task->element.name),
        .depth = parent->depth + !is_root,
        .arena = arena,
        .lenient = parent->lenient,
        .paths = parent->paths,
        .planned = parent->planned,
        .execution = parent->execution,
        .recording = parent->recording,
        .in_handler = parent->in_handler,
    };
    if (!self->package_path)
        return tl_fail_memory(error);
    int result = tl_scope_enter(&self->scope, outer, task, arena, error);
    if (result == 0 && self->depth > TL_DEPTH_MAX)
        result = tl_fail(error, -ELOOP, "tasks nest at most %d deep; does a package run itself?",
                         TL_DEPTH_MAX);
    return tl_at(task->element.place, result, error);
}

int tl_context_resolve(tl_context *self, tl_error *error)
{
    return tl_scope_resolve(&self->scope, &self->task->element, self->task->kind->keys,
                            self->settings, error);
}

int tl_context_is_disabled(const tl_context *self, bool *disabled, tl_error *error)
{
    static const tl_key keys[] = {{"disabled", TL_KEY_BOOL}, {0}};
    tl_setting settings[TL_KEYS_MAX];
    tl_element element = {.settings = {self->task->disabled}};
    int result = tl_scope_resolve(&self->scope, &element, keys, settings, error);
    *disabled = result == 0 && tl_setting_is_on(settings, false);
    return result;
}

int tl_context_open_event(const tl_context *owner, const tl_context *source,
                          const tapline_event *event, tl_arena *arena, tl_scope *scope,
                          tl_error *error)
{
    enum {
        SOURCE_NAME,
        SOURCE_ID,
        DESCRIPTION,
        PARENT_ID,
        ERROR_CODE,
        ERROR_DESCRIPTION,
        START_TIME
    };
    static tl_declaration variables[] = {
        [SOURCE_NAME] = TL_SYSTEM_VARIABLE("SourceName", TL_TEXT),
        [SOURCE_ID] = TL_SYSTEM_VARIABLE("SourceID", TL_TEXT),
        [DESCRIPTION] = TL_SYSTEM_VARIABLE("SourceDescription", TL_TEXT),
        [PARENT_ID] = TL_SYSTEM_VARIABLE("SourceParentGUID", TL_TEXT),
        [ERROR_CODE] = TL_SYSTEM_VARIABLE("ErrorCode", TL_INT),
        [ERROR_DESCRIPTION] = TL_SYSTEM_VARIABLE("ErrorDescription", TL_TEXT),
        [START_TIME] = TL_SYSTEM_VARIABLE("EventHandlerStartTime", TL_TIMESTAMP),
    };
    int result = tl_scope_nest(scope, &owner->scope,
                               (tl_declarations){variables, TL_COUNT(variables)}, arena, error);
    if (result < 0 || !source)
        return result;
    const char *name =
        tl_context_is_root(source) ? source->scope.package->name : source->task->element.name;
    tl_slot **slots = scope->slots;
    const tl_task *container = source->parent->task;
    tl_slot_show_text(slots[SOURCE_NAME], name);
    tl_slot_show_text(slots[SOURCE_ID], source->task->guid);
    tl_slot_show_text(slots[DESCRIPTION], source->task->element.description);
    tl_slot_show_text(slots[PARENT_ID], container ? container->guid : NULL);
    slots[START_TIME]->variable.value = tl_scope_now();
    slots[ERROR_CODE]->variable.value = (tl_value){.integer = event->code};
    tl_slot_show_text(slots[ERROR_DESCRIPTION], event->description);
    return 0;
}

int tl_context_assign(tl_context *self, const char *name, const tl_datum *datum, tl_error *error)
{
    tl_slot *slot;
    int result = tl_scope_find_variable(&self->scope, name, &slot, error);
    if (result < 0)
        return result;
    if (!self->execution)
        slot->unknown = true;
    else if ((result = tl_slot_assign(slot, datum, error)) == 0)
        tl_slot_record(slot, self->recording);
    return result;
}

int tl_context_assign_to(tl_context *self, const tl_setting *name, tl_datum datum, tl_error *error)
{
    return name->text
               ? tl_at(name->node->place, tl_context_assign(self, name->text, &datum, error), error)
               : 0;
}

int tl_context_assign_all(tl_context *self, const tl_node *assignments, tl_error *error)
{
    /* A loop assigns on every pass, and must not grow. */
    tl_arena arena = {0};
    tl_scope scope = self->scope;
    scope.arena = &arena;
    int result = 0;
    for (size_t i = 0; result >= 0 && assignments && i < assignments->count; i++) {
        const tl_node *item = &assignments->items[i];
        tl_datum datum;
        if ((result = tl_scope_evaluate(&scope, item, &datum, error)) >= 0 && item->name)
            result = tl_at(item->place, tl_context_assign(self, item->name, &datum, error), error);
    }
    tl_arena_free(&arena);
    return result < 0 ? result : 0;
}

int tl_context_assign_rows(tl_context *self, const char *name, tl_recordset *rows, tl_error *error)
{
    tl_slot *slot;
    int result = tl_scope_find_variable(&self->scope, name, &slot, error);
    if (result < 0)
        return result;
    if (slot->variable.field.type != TL_TEXT)
        return tl_fail(error, -EINVAL, "'%s' cannot hold rows; declare it with no type", name);
    char text[32];
    snprintf(text, sizeof text, "%zu row(s)", rows ? tl_builder_rows(&rows->rows) : 0);
    tl_datum datum = tl_datum_of_text(text);
    if ((result = tl_context_assign(self, name, &datum, error)) == 0 && self->execution && rows) {
        slot->rows = rows;
        rows->holders++;
    }
    return result;
}

int tl_entry_find_column(const tl_node *entry, tl_schema columns, tl_error *error)
{
    const char *name = entry->shape == TL_NODE_TEXT ? entry->text : entry->name;
    if (!*name || name[strspn(name, "0123456789")])
        return tl_schema_find(&columns, name, error);
    unsigned long position = strtoul(name, NULL, 10);
    if (position >= columns.width)
        return tl_fail(error, -EINVAL, "there is no column %s: the row has %zu, counted from 0",
                       name, columns.width);
    return (int)position;
}

int tl_context_assign_row(tl_context *self, const tl_node *map, tl_schema columns,
                          const tl_batch *batch, size_t row, tl_error *error)
{
    int result = 0;
    for (size_t i = 0; result == 0 && map && i < map->count; i++) {
        int index = batch ? tl_entry_find_column(&map->items[i], columns, error) : 0;
        tl_datum datum = {0};
        if (batch && index >= 0)
            datum = (tl_datum){columns.fields[index], tl_column_value(&batch->columns[index], row)};
        result = index < 0 ? index : tl_context_assign(self, map->items[i].name, &datum, error);
    }
    return result;
}
