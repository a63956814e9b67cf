#include "agent/runtime/model/scope.h"

#include <pwd.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "proto/base/clock.h"
#include "proto/base/names.h"
#include "proto/value/time_text.h"
#include "proto/value/value_text.h"
#include <stdlib.h>

/* ---- Recordsets ---- */

enum { SIZE_MAX_MIB = 1024 };

int tl_recordset_new(tl_schema columns, tl_recordset **recordset, tl_error *error)
{
    tl_recordset *self = calloc(1, sizeof *self);
    if (!self)
        return tl_fail_memory(error);
    self->holders = 1;
    self->columns = columns;
    if (tl_schema_keep(&self->columns, &self->arena) < 0 ||
        tl_builder_reset(&self->rows, &columns) < 0) {
        tl_recordset_release(self);
        return tl_fail_memory(error);
    }
    *recordset = self;
    return 0;
}

int tl_recordset_add(tl_recordset *self, const tl_batch *batch, tl_error *error)
{
    tl_builder_append(&self->rows, batch, 0, batch->rows);
    if (tl_builder_size(&self->rows) >> 20 >= SIZE_MAX_MIB)
        return tl_fail(error, -EFBIG, "a variable holds at most %d MiB of rows; use a data flow",
                       SIZE_MAX_MIB);
    return tl_builder_view(&self->rows, &(tl_batch){0}) < 0 ? tl_fail_memory(error) : 0;
}

void tl_recordset_release(tl_recordset *self)
{
    if (!self || --self->holders)
        return;
    tl_builder_free(&self->rows);
    tl_arena_free(&self->arena);
    free(self);
}

/* ---- Slots ---- */

static int convert(const tl_field *field, const tl_datum *datum, tl_buffer *text, tl_value *value,
                   tl_error *error)
{
    const tl_field *from = &datum->field;
    *value = datum->value;
    if (value->null)
        return 0;
    if (from->type == field->type && from->scale == field->scale) {
        if (tl_type_is_variable(field->type)) {
            tl_buffer_add(text, value->text.data, value->text.size);
            value->text = tl_buffer_span(text);
        }
        return 0;
    }
    if (tl_type_is_temporal(from->type) && tl_type_is_temporal(field->type)) {
        tl_moment moment = tl_moment_of(from->type, from->scale, &datum->value);
        if (tl_moment_store(&moment, field->type, field->scale, value))
            return 0;
    }
    tl_value_print(from->type, from->scale, &datum->value, text);
    return tl_literal_parse(field, tl_buffer_text(text), value, error);
}

int tl_slot_assign(tl_slot *self, const tl_datum *datum, tl_error *error)
{
    tl_buffer text = {0};
    tl_value value;
    int result = convert(&self->declaration->field, datum, &text, &value, error);
    if (result < 0 && self->sensitive)
        tl_error_set(error, "the value given for '%s' is not of the type %s", self->name,
                     tl_type_name(self->variable.field.type));
    if (text.failed)
        result = tl_fail_memory(error);
    tl_buffer_free(result < 0 ? &text : &self->text);
    if (result < 0)
        return result;
    tl_recordset_release(self->rows);
    self->rows = NULL;
    self->text = text;
    self->variable.value = value;
    self->folder = datum->folder;
    self->unknown = false;
    return 0;
}

void tl_slot_record(const tl_slot *self, tapline_task *task)
{
    const tl_variable *variable = &self->variable;
    tl_buffer buffer = {0};
    const char *text = NULL;
    if (!variable->value.null) {
        tl_value_print(variable->field.type, variable->field.scale, &variable->value, &buffer);
        text = tl_buffer_text(&buffer);
    }
    if (self->sensitive)
        tapline_secret(task, self->name, text);
    if (self->kind == TL_SLOT_PARAMETER)
        tapline_parameter(task, self->name, text);
    else
        tapline_variable(task, variable->field.name, text);
    tl_buffer_free(&buffer);
}

/* ---- Opening and closing ---- */

static int add_slot(tl_scope *self, tl_slot_kind kind, const tl_declaration *declaration,
                    tl_error *error)
{
    const char *space = declaration->space ?: kind == TL_SLOT_PARAMETER ? "$Package" : "User";
    const char *name = tl_arena_printf(self->arena, "%s::%s", space, declaration->field.name);
    tl_slot *slot = tl_arena_take(self->arena, sizeof *slot);
    if (!name || !slot)
        return tl_fail_memory(error);
    *slot = (tl_slot){
        .variable.field = {name, declaration->field.type, declaration->field.scale},
        .kind = strcmp(space, "System") == 0 ? TL_SLOT_SYSTEM : kind,
        .name = declaration->field.name,
        .declaration = declaration,
        .scope = self,
        .sensitive = declaration->sensitive,
        .unknown = declaration->required,
    };
    self->slots[self->count] = slot;
    self->visible[self->count++] = &slot->variable;
    self->own_count++;
    return tl_literal_parse(&declaration->field,
                            declaration->expression ? NULL : declaration->initial,
                            &slot->variable.value, error);
}

/* The slots of `declared` come first, then those of `system`, then the outer scope's. */
static int nest(tl_scope *self, const tl_scope *outer, tl_slot_kind kind, tl_declarations declared,
                const tl_declaration *system, size_t system_count, tl_arena *arena, tl_error *error)
{
    size_t count = declared.count + system_count + outer->count;
    *self = *outer;
    self->outer = kind == TL_SLOT_PARAMETER ? NULL : outer;
    self->arena = arena;
    self->count = self->own_count = 0;
    self->slots = tl_arena_array(arena, count, sizeof *self->slots);
    self->visible = tl_arena_array(arena, count, sizeof *self->visible);
    int result = self->slots && self->visible ? 0 : tl_fail_memory(error);
    for (size_t i = 0; result == 0 && i < declared.count; i++)
        result = add_slot(self, kind, &declared.items[i], error);
    for (size_t i = 0; result == 0 && i < system_count; i++)
        result = add_slot(self, kind, &system[i], error);
    for (size_t i = 0; result == 0 && i < outer->count; i++) {
        self->slots[self->count] = outer->slots[i];
        self->visible[self->count++] = outer->visible[i];
    }
    return result;
}

int tl_scope_nest(tl_scope *self, const tl_scope *outer, tl_declarations declarations,
                  tl_arena *arena, tl_error *error)
{
    return nest(self, outer, TL_SLOT_VARIABLE, declarations, NULL, 0, arena, error);
}

void tl_scope_close(tl_scope *self)
{
    for (size_t i = 0; i < self->own_count; i++) {
        tl_buffer_free(&self->slots[i]->text);
        tl_recordset_release(self->slots[i]->rows);
    }
}

tl_value tl_scope_now(void)
{
    time_t now = tl_wall_time() / TL_SECOND;
    struct tm parts;
    return (tl_value){.integer = now + (localtime_r(&now, &parts) ? parts.tm_gmtoff : 0)};
}

static int load_locale(tl_scope *self, const tl_node *name, tl_error *error)
{
    tl_locale *locale = tl_arena_take(self->arena, sizeof *locale);
    self->locale = locale;
    return locale ? tl_locale_load(locale, name->text, error) : tl_fail_memory(error);
}

int tl_scope_enter(tl_scope *self, const tl_scope *outer, const tl_task *task, tl_arena *arena,
                   tl_error *error)
{
    enum { CONTAINER_START_TIME, TASK_NAME, TASK_ID, CREATION_NAME };
    static const tl_declaration system[] = {
        [CONTAINER_START_TIME] = TL_SYSTEM_VARIABLE("ContainerStartTime", TL_TIMESTAMP),
        [TASK_NAME] = TL_SYSTEM_VARIABLE("TaskName", TL_TEXT),
        [TASK_ID] = TL_SYSTEM_VARIABLE("TaskID", TL_TEXT),
        [CREATION_NAME] = TL_SYSTEM_VARIABLE("CreationName", TL_TEXT),
    };
    int result = nest(self, outer, TL_SLOT_VARIABLE, task->variables, system, TL_COUNT(system),
                      arena, error);
    if (result < 0)
        return result;
    if (task->locale && (result = load_locale(self, task->locale, error)) < 0)
        return result;
    tl_slot **slots = self->slots + task->variables.count;
    slots[CONTAINER_START_TIME]->variable.value = tl_scope_now();
    tl_slot_show_text(slots[TASK_NAME], task->element.name ?: self->package->name);
    tl_slot_show_text(slots[TASK_ID], task->guid);
    tl_slot_show_text(slots[CREATION_NAME], task->kind->name);
    return 0;
}

/* ---- A package's own scope ---- */

enum { PACKAGE_NAME, RUN_GUID, RUN_ID, MACHINE_NAME, USER_NAME, START_TIME, INTERACTIVE_MODE };

static const tl_declaration run_variables[] = {
    [PACKAGE_NAME] = TL_SYSTEM_VARIABLE("PackageName", TL_TEXT),
    [RUN_GUID] = TL_SYSTEM_VARIABLE("ExecutionInstanceGUID", TL_TEXT),
    [RUN_ID] = TL_SYSTEM_VARIABLE("ServerExecutionID", TL_INT),
    [MACHINE_NAME] = TL_SYSTEM_VARIABLE("MachineName", TL_TEXT),
    [USER_NAME] = TL_SYSTEM_VARIABLE("UserName", TL_TEXT),
    [START_TIME] = TL_SYSTEM_VARIABLE("StartTime", TL_TIMESTAMP),
    [INTERACTIVE_MODE] = TL_SYSTEM_VARIABLE("InteractiveMode", TL_BOOL),
};

static void describe_run(tl_scope *self, const tl_execution *execution)
{
    tl_slot **slots = self->slots + self->package->parameters.count;
    struct utsname machine = {0};
    uname(&machine);
    const struct passwd *user = getpwuid(geteuid());
    tl_slot_show_text(slots[PACKAGE_NAME], self->package->name);
    tl_slot_show_text(slots[RUN_GUID], execution ? tapline_uuid(execution->run) : NULL);
    tl_slot_show_text(slots[MACHINE_NAME], tl_arena_text(self->arena, machine.nodename));
    tl_slot_show_text(slots[USER_NAME], tl_arena_text(self->arena, user ? user->pw_name : NULL));
    slots[RUN_ID]->variable.value = (tl_value){.integer = execution ? execution->id : 0};
    slots[START_TIME]->variable.value = tl_scope_now();
    slots[INTERACTIVE_MODE]->variable.value = (tl_value){.boolean = false};
    slots[RUN_GUID]->unknown = slots[RUN_ID]->unknown = !execution;
}

int tl_scope_find_parameter(const tl_package *package, const char *name, tl_error *error)
{
    tl_nearest nearest = {.wanted = name};
    const char *colons = strstr(name, "::");
    for (size_t i = 0; i < package->parameters.count; i++) {
        const tl_declaration *each = &package->parameters.items[i];
        bool in_space =
            !colons || strncasecmp(name, each->space ?: "$Package", (size_t)(colons - name)) == 0;
        if (in_space && tl_name_equal(each->field.name, colons ? colons + 2 : name))
            return (int)i;
        tl_nearest_offer(&nearest, each->field.name);
    }
    tl_nearest_explain(&nearest, "parameter", error);
    tl_error_prefix(error, "%s", package->root.element.place.file);
    return -ENOENT;
}

static int bind_argument(tl_scope *self, const tl_argument *argument, tl_error *error)
{
    int index = tl_scope_find_parameter(self->package, argument->name, error);
    if (index < 0)
        return index;
    tl_slot *slot = self->slots[index];
    tl_datum datum = tl_datum_of_text(argument->value);
    datum.folder = self->arguments->folder ?: TL_WORKING_FOLDER;
    slot->given = true;
    slot->sensitive |= argument->sensitive;
    int result = tl_slot_assign(slot, &datum, error);
    slot->unknown = !argument->value;
    return tl_at(slot->declaration->place, result, error);
}

int tl_scope_open(tl_scope *self, const tl_package *package, const tl_arguments *arguments,
                  const tl_execution *execution, tl_arena *arena, tl_error *error)
{
    tl_scope none = {.package = package, .arguments = arguments};
    int result = nest(self, &none, TL_SLOT_PARAMETER, package->parameters, run_variables,
                      TL_COUNT(run_variables), arena, error);
    for (size_t i = 0; result == 0 && i < arguments->count; i++)
        result = bind_argument(self, &arguments->items[i], error);
    if (result == 0)
        describe_run(self, execution);
    return result;
}

int tl_scope_check_required(const tl_scope *self, tl_error *error)
{
    for (size_t i = 0; i < self->own_count; i++) {
        const tl_slot *slot = self->slots[i];
        if (slot->declaration->required && !slot->given)
            return tl_refuse(slot->declaration->place, error,
                             "the parameter '%s' needs a value; give it with --param%s %s=%s",
                             slot->name, slot->sensitive ? "-env" : "", slot->name,
                             slot->sensitive ? "VARIABLE" : "VALUE");
    }
    return 0;
}

/* ---- Finding ---- */

/* SSIS tells names apart by case, so an exact match comes first. */
static int find(const tl_scope *self, const char *name, bool variable, tl_slot **slot,
                tl_error *error)
{
    tl_nearest nearest = {.wanted = name};
    *slot = NULL;
    for (size_t i = 0; i < self->count; i++) {
        tl_slot *each = self->slots[i];
        if (variable && each->kind != TL_SLOT_VARIABLE)
            continue;
        const char *own = strstr(name, "::") ? each->variable.field.name : each->name;
        if (strcmp(own, name) == 0) {
            *slot = each;
            break;
        }
        if (!*slot && tl_name_equal(own, name))
            *slot = each;
        tl_nearest_offer(&nearest, own);
    }
    return *slot ? 0 : tl_nearest_fail(&nearest, "variable", error);
}

int tl_scope_find(const tl_scope *self, const char *name, tl_slot **slot, tl_error *error)
{
    return find(self, name, false, slot, error);
}

int tl_scope_find_variable(const tl_scope *self, const char *name, tl_slot **slot, tl_error *error)
{
    int result = find(self, name, true, slot, error);
    if (result == 0 && (*slot)->declaration->expression)
        return tl_fail(error, -EINVAL, "the variable '%s' is an expression, and cannot be set",
                       name);
    return result;
}
