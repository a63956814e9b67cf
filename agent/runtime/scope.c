#include "agent/runtime/scope.h"

#include <pwd.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "agent/runtime/task.h"
#include "proto/clock.h"
#include "proto/names.h"
#include "proto/value_text.h"

enum {
    PACKAGE_NAME,
    EXECUTION_GUID,
    EXECUTION_ID,
    MACHINE_NAME,
    USER_NAME,
    START_TIME,
    INTERACTIVE_MODE,
    CONTAINER_START_TIME,
    TASK_NAME,
    CREATION_NAME,
    SYSTEM_COUNT,
};

static const tl_field system_fields[SYSTEM_COUNT] = {
    [PACKAGE_NAME] = {"PackageName"},
    [EXECUTION_GUID] = {"ExecutionInstanceGUID"},
    [EXECUTION_ID] = {"ServerExecutionID", TL_INT},
    [MACHINE_NAME] = {"MachineName"},
    [USER_NAME] = {"UserName"},
    [START_TIME] = {"StartTime", TL_TIMESTAMP},
    [INTERACTIVE_MODE] = {"InteractiveMode", TL_BOOL},
    [CONTAINER_START_TIME] = {"ContainerStartTime", TL_TIMESTAMP},
    [TASK_NAME] = {"TaskName"},
    [CREATION_NAME] = {"CreationName"},
};

static int add_slot(tl_scope *self, tl_slot_kind kind, const tl_declaration *declaration,
                    tl_error *error)
{
    static const char *const namespaces[] = {"System", "$Package", "User"};
    tl_slot *slot = &self->slots[self->count];
    *slot = (tl_slot){
        .variable.field = declaration->field,
        .kind = kind,
        .name = declaration->field.name,
        .sensitive = declaration->sensitive,
        .unknown = declaration->required,
    };
    self->visible[self->count++] = &slot->variable;
    slot->variable.field.name =
        tl_arena_printf(self->arena, "%s::%s", namespaces[kind], slot->name);
    if (!slot->variable.field.name)
        return tl_fail_memory(error);
    return tl_literal_parse(&declaration->field, declaration->initial, &slot->variable.value,
                            error);
}

static void set_text(tl_scope *self, size_t index, const char *text)
{
    self->slots[index].variable.value = (tl_value){.text = tl_span_of(text)};
}

/* SSIS's times are the local clock's, with no zone. */
static tl_value local_time(void)
{
    time_t now = tl_wall_time() / TL_SECOND;
    struct tm parts;
    return (tl_value){.integer = now + (localtime_r(&now, &parts) ? parts.tm_gmtoff : 0)};
}

static void describe_run(tl_scope *self, const tl_package *package, const tl_execution *execution)
{
    struct utsname machine = {0};
    uname(&machine);
    const struct passwd *user = getpwuid(geteuid());
    set_text(self, PACKAGE_NAME, package->name);
    set_text(self, EXECUTION_GUID, execution ? tapline_uuid(execution->run) : NULL);
    set_text(self, MACHINE_NAME, tl_arena_text(self->arena, machine.nodename));
    set_text(self, USER_NAME, tl_arena_text(self->arena, user ? user->pw_name : NULL));
    self->slots[EXECUTION_ID].variable.value = (tl_value){.integer = execution ? execution->id : 0};
    self->slots[START_TIME].variable.value = local_time();
    self->slots[INTERACTIVE_MODE].variable.value = (tl_value){.boolean = false};
    self->slots[EXECUTION_GUID].unknown = self->slots[EXECUTION_ID].unknown = !execution;
}

void tl_scope_enter(tl_scope *self, const tl_task *task)
{
    set_text(self, TASK_NAME, task->element.name);
    set_text(self, CREATION_NAME, task->kind->name);
    self->slots[CONTAINER_START_TIME].variable.value = local_time();
}

int tl_scope_find_parameter(const tl_package *package, const char *name, tl_error *error)
{
    tl_nearest nearest = {.wanted = name};
    for (size_t i = 0; i < package->parameters.count; i++) {
        if (tl_name_equal(package->parameters.items[i].field.name, name))
            return (int)i;
        tl_nearest_offer(&nearest, package->parameters.items[i].field.name);
    }
    tl_nearest_explain(&nearest, "parameter", error);
    tl_error_prefix(error, "%s", package->root.element.place.file);
    return -ENOENT;
}

static int bind_argument(tl_scope *self, const tl_package *package, const tl_argument *argument,
                         tl_error *error)
{
    int index = tl_scope_find_parameter(package, argument->name, error);
    if (index < 0)
        return index;
    const tl_declaration *parameter = &package->parameters.items[index];
    tl_slot *slot = &self->slots[SYSTEM_COUNT + index];
    slot->given = true;
    slot->unknown = !argument->value;
    slot->sensitive |= argument->sensitive;
    int result = tl_literal_parse(&parameter->field, argument->value, &slot->variable.value, error);
    if (result < 0 && slot->sensitive)
        tl_error_set(error, "the value given for '%s' is not of the type %s", slot->name,
                     tl_type_name(parameter->field.type));
    return tl_at(parameter->place, result, error);
}

int tl_scope_open(tl_scope *self, const tl_package *package, const tl_arguments *arguments,
                  const tl_execution *execution, tl_arena *arena, tl_error *error)
{
    size_t count = SYSTEM_COUNT + package->parameters.count + package->root.variables.count;
    *self = (tl_scope){
        .arena = arena,
        .package_folder = package->folder,
        .argument_folder = arguments->folder,
        .slots = tl_arena_array(arena, count, sizeof *self->slots),
        .visible = tl_arena_array(arena, count, sizeof *self->visible),
    };
    int result = self->slots && self->visible ? 0 : tl_fail_memory(error);
    for (size_t i = 0; result == 0 && i < SYSTEM_COUNT; i++)
        result =
            add_slot(self, TL_SLOT_SYSTEM, &(tl_declaration){.field = system_fields[i]}, error);
    for (size_t i = 0; result == 0 && i < package->parameters.count; i++)
        result = add_slot(self, TL_SLOT_PARAMETER, &package->parameters.items[i], error);
    for (size_t i = 0; result == 0 && i < package->root.variables.count; i++)
        result = add_slot(self, TL_SLOT_VARIABLE, &package->root.variables.items[i], error);
    for (size_t i = 0; result == 0 && i < arguments->count; i++)
        result = bind_argument(self, package, &arguments->items[i], error);
    if (result == 0)
        describe_run(self, package, execution);
    return result;
}

int tl_scope_find_variable(tl_scope *self, const char *name, tl_slot **slot, tl_error *error)
{
    tl_nearest nearest = {.wanted = name};
    for (tl_slot *each = self->slots; each < self->slots + self->count; each++) {
        if (each->kind != TL_SLOT_VARIABLE)
            continue;
        if (tl_name_equal(each->name, name) || tl_name_equal(each->variable.field.name, name)) {
            *slot = each;
            return 0;
        }
        tl_nearest_offer(&nearest, each->name);
    }
    return tl_nearest_fail(&nearest, "variable", error);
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

int tl_scope_compile(const tl_scope *self, const tl_node *node, tl_schema columns, tl_expr **expr,
                     tl_error *error)
{
    tl_expr_scope names = {columns, self->visible, self->count};
    return tl_at(node->place, tl_expr_compile(node->text, &names, expr, error), error);
}

/* An expression reads a slot if it does not compile without it. */
static bool reads(tl_scope *self, const tl_node *node, size_t index)
{
    const tl_variable *slot = self->visible[index];
    self->visible[index] = &(tl_variable){.field.name = "::"};
    tl_expr *expr = NULL;
    int result = tl_scope_compile(self, node, (tl_schema){0}, &expr, NULL);
    self->visible[index] = slot;
    tl_expr_free(expr);
    return result < 0;
}

static int evaluate_text(tl_scope *self, tl_expr *expr, const char **text, tl_error *error)
{
    tl_column column;
    int result = tl_expr_evaluate(expr, &(tl_batch){.rows = 1}, &column, error);
    if (result < 0)
        return result;
    tl_value value = tl_column_value(&column, 0);
    if (value.null)
        return tl_fail(error, -EINVAL, "the expression gives NULL, and a value is needed");
    tl_buffer buffer = {0};
    tl_value_print(column.type, column.scale, &value, &buffer);
    *text = tl_arena_text(self->arena, tl_buffer_text(&buffer));
    result = buffer.failed || !*text ? tl_fail_memory(error) : 0;
    tl_buffer_free(&buffer);
    return result;
}

static int compute(tl_scope *self, const tl_node *node, const char **text, tl_error *error)
{
    tl_expr *expr = NULL;
    int result = tl_scope_compile(self, node, (tl_schema){0}, &expr, error);
    for (size_t i = 0; result == 0 && i < self->count; i++)
        if (self->slots[i].unknown && reads(self, node, i))
            result = TL_NOT_YET;
    if (result == 0)
        result = tl_at(node->place, evaluate_text(self, expr, text, error), error);
    tl_expr_free(expr);
    return result;
}

/* Whoever wrote the start of a file name decides which folder it is relative to. */
static const char *base_folder(tl_scope *self, const tl_node *node, const char *path)
{
    for (size_t i = 0; node->computed && i < self->count; i++) {
        const tl_slot *slot = &self->slots[i];
        const tl_value *value = &slot->variable.value;
        if (slot->given && slot->variable.field.type == TL_TEXT && value->text.size &&
            strncmp(path, value->text.data, value->text.size) == 0 && reads(self, node, i))
            return self->argument_folder;
    }
    return self->package_folder;
}

static int resolve_file(tl_scope *self, tl_setting *setting, tl_error *error)
{
    if (!*setting->text)
        return tl_refuse(setting->node->place, error, "the file name is empty");
    const char *base =
        *setting->text == '/' ? NULL : base_folder(self, setting->node, setting->text);
    if (base && !(setting->text = tl_arena_printf(self->arena, "%s/%s", base, setting->text)))
        return tl_fail_memory(error);
    return 0;
}

static int settle(tl_scope *self, const tl_key *key, tl_setting *setting, tl_error *error)
{
    const tl_node *node = setting->node;
    setting->text = node->computed ? NULL : node->text;
    int result = node->computed ? compute(self, node, &setting->text, error) : 0;
    if (result != 0 || key->type == TL_KEY_TEXT)
        return result;
    if (key->type == TL_KEY_FILE)
        return resolve_file(self, setting, error);
    tl_field field = {key->name, key->type == TL_KEY_INT ? TL_INT : TL_BOOL};
    return tl_at(node->place, tl_literal_parse(&field, setting->text, &setting->value, error),
                 error);
}

int tl_scope_settle(tl_scope *self, const tl_element *element, const tl_key *keys,
                    tl_setting settings[TL_KEYS_MAX], tl_error *error)
{
    int outcome = 0;
    for (size_t i = 0; keys[i].name; i++) {
        settings[i] = (tl_setting){.node = element->settings[i]};
        if (!settings[i].node || !tl_key_is_single(&keys[i]))
            continue;
        int result = settle(self, &keys[i], &settings[i], error);
        if (result < 0)
            return result;
        outcome |= result;
    }
    return outcome;
}
