#include "agent/runtime/load/yaml/loader.h"

#include "agent/runtime/engine/component.h"
#include "agent/runtime/engine/task.h"
#include "agent/runtime/load/yaml/tree.h"
#include "proto/base/names.h"

enum { ELEMENTS_MAX = 1000 };

/* ---- The kinds that a 'type' can name ---- */

static const tl_task_kind *const task_kinds[] = {
    &tl_data_flow_task,       &tl_log_task,
    &tl_sequence_task,        &tl_for_loop_task,
    &tl_for_each_file_task,   &tl_expression_task,
    &tl_execute_package_task, &tl_execute_process_task,
    &tl_script_task,          &tl_file_system_task,
    &tl_execute_sql_task,     &tl_for_each_row_task,
};

static const tl_component_kind *const component_kinds[] = {
    &tl_database_source,
    &tl_database_destination,
    &tl_database_command,
    &tl_changing_dimension,
    &tl_flat_file_source,
    &tl_derived_column,
    &tl_data_conversion,
    &tl_conditional_split,
    &tl_lookup,
    &tl_multicast,
    &tl_union_all,
    &tl_merge,
    &tl_merge_join,
    &tl_unpivot,
    &tl_recordset_destination,
    &tl_aggregate,
    &tl_data_reader_destination,
    &tl_row_count,
    &tl_sort,
    &tl_flat_file_destination,
};

static bool is_kind(const char *kind, tl_nearest *nearest)
{
    char room[TL_WORD_SIZE];
    tl_nearest_offer(nearest, kind);
    return tl_name_equal(kind, tl_word_with_spaces(nearest->wanted, room));
}

static int find_task_kind(const char *name, const tl_task_kind **kind, tl_error *error)
{
    tl_nearest nearest = {.wanted = name};
    for (size_t i = 0; i < TL_COUNT(task_kinds); i++) {
        if (is_kind(task_kinds[i]->name, &nearest)) {
            *kind = task_kinds[i];
            return 0;
        }
    }
    return tl_nearest_fail(&nearest, "type of task", error);
}

static int find_component_kind(const char *name, const tl_component_kind **kind, tl_error *error)
{
    tl_nearest nearest = {.wanted = name};
    for (size_t i = 0; i < TL_COUNT(component_kinds); i++) {
        if (is_kind(component_kinds[i]->name, &nearest)) {
            *kind = component_kinds[i];
            return 0;
        }
    }
    return tl_nearest_fail(&nearest, "type of component", error);
}

/* ---- Names ---- */

static int check_name(tl_place place, const char *name, const char *banned, tl_error *error)
{
    const char *bad = strpbrk(name, banned);
    if (bad)
        return tl_refuse(place, error, "the name '%s' cannot have '%c' in it", name, *bad);
    return *name ? 0 : tl_refuse(place, error, "a name cannot be empty");
}

/* ---- Parameters and variables ---- */

enum { INITIAL, VALUE_TYPE, SCALE, ABOUT, SENSITIVE, REQUIRED, DECLARATION_KEYS };

static const tl_key parameter_keys[] = {
    {"default"}, {"type"}, {"scale"}, {"description"}, {"sensitive"}, {"required"}, {0},
};
static const tl_key variable_keys[] = {{"value"}, {"type"}, {"scale"}, {"description"}, {0}};

static int read_type(const tl_node *node, tl_type *type, tl_error *error)
{
    if (!node)
        return 0;
    tl_nearest nearest = {.wanted = node->text};
    for (*type = 0; *type < TL_TYPE_COUNT; ++*type) {
        if (*type == TL_BYTES)
            continue;
        if (tl_name_equal(tl_type_name(*type), node->text))
            return 0;
        tl_nearest_offer(&nearest, tl_type_name(*type));
    }
    tl_nearest_explain(&nearest, "type", error);
    tl_error_append(error, ", and the usual ones are text, int, decimal, bool and date");
    return tl_at(node->place, -EINVAL, error);
}

static int load_declaration(tl_declaration *self, tl_node *node, const tl_key *keys,
                            tl_arena *arena, tl_error *error)
{
    const tl_node *found[DECLARATION_KEYS] = {[INITIAL] =
                                                  node->shape == TL_NODE_TEXT ? node : NULL};
    int result = check_name(node->place, node->name, "[]:=", error);
    tl_key_set set = {keys, found, keys == variable_keys};
    if (result == 0 && !node->text)
        result = tl_node_match(node, "declaration", &set, 1, arena, error);
    else if (result == 0 && set.computable && found[INITIAL])
        result = tl_node_take_value(node, node->name, error);

    tl_type type = TL_TEXT;
    tl_value scale = {0}, sensitive = {0}, required = {.boolean = !found[INITIAL]}, initial;
    if (result < 0 || (result = read_type(found[VALUE_TYPE], &type, error)) < 0 ||
        (result = tl_node_read(found[SCALE], TL_INT, &scale, error)) < 0 ||
        (result = tl_node_read(found[SENSITIVE], TL_BOOL, &sensitive, error)) < 0 ||
        (result = tl_node_read(found[REQUIRED], TL_BOOL, &required, error)) < 0)
        return result;
    if (scale.integer != (int)scale.integer || !tl_type_is_valid(type, (int)scale.integer))
        return tl_refuse(node->place, error,
                         "a scale is 0 to 38 for a decimal and 0 to 9 for a time, and no other "
                         "type has one");

    bool computed = found[INITIAL] && found[INITIAL]->computed;
    *self = (tl_declaration){
        .place = node->place,
        .field = {node->name, type, (int)scale.integer},
        .initial = found[INITIAL] && !computed ? found[INITIAL]->text : NULL,
        .expression = computed ? found[INITIAL] : NULL,
        .description = found[ABOUT] ? found[ABOUT]->text : NULL,
        .required = keys == parameter_keys && required.boolean,
        .sensitive = sensitive.boolean,
    };
    return tl_at(node->place, tl_literal_parse(&self->field, self->initial, &initial, error),
                 error);
}

static int load_declarations(tl_declarations *self, const tl_node *map, const tl_key *keys,
                             tl_arena *arena, tl_error *error)
{
    if (!map)
        return 0;
    self->count = map->count;
    self->items = tl_arena_array(arena, map->count, sizeof *self->items);
    int result = self->items ? tl_node_check_unique(map, error) : tl_fail_memory(error);
    for (size_t i = 0; result == 0 && i < map->count; i++)
        result = load_declaration(&self->items[i], &map->items[i], keys, arena, error);
    return result;
}

/* ---- What tasks and components share ---- */

enum { NAME, TYPE, DESCRIPTION, LINKS, ELEMENT_KEYS };

/* The tasks of a package or the components of a flow, while they are being linked. */
typedef struct {
    const char *what;
    const tl_key *keys; /* that all of them take */
    tl_graph *graph;
    tl_arena *arena;
    const tl_element *elements[ELEMENTS_MAX];
    const tl_node *before[ELEMENTS_MAX]; /* the names of those that lead to each */
    size_t count, named_links;
} siblings;

static int find_member(const siblings *self, const tl_node *name, size_t *index, tl_error *error)
{
    for (*index = 0; *index < self->count; ++*index)
        if (tl_name_equal(self->elements[*index]->name, name->text))
            return 0;
    tl_nearest nearest = {.wanted = name->text};
    for (size_t i = 0; i < self->count; i++)
        tl_nearest_offer(&nearest, self->elements[i]->name);
    return tl_at(name->place, tl_nearest_fail(&nearest, self->what, error), error);
}

static int find_type(const siblings *self, const tl_node *node, const tl_node **type,
                     tl_error *error)
{
    *type = tl_node_peek(node, "type");
    return *type ? 0 : tl_refuse(node->place, error, "this %s needs 'type'", self->what);
}

/* `more` is two further sets of keys, or NULL. */
static int add_member(siblings *self, tl_element *element, const tl_node *node, const tl_key *keys,
                      const tl_key_set *more, tl_error *error)
{
    const tl_node *found[ELEMENT_KEYS] = {0};
    tl_key_set sets[4] = {{self->keys, found}, {keys, element->settings, true}};
    if (more)
        memcpy(sets + 2, more, 2 * sizeof *more);
    int result = tl_node_match(node, self->what, sets, more ? 4 : 2, self->arena, error);
    if (result < 0 || (result = check_name(node->place, found[NAME]->text, "\\[]=", error)) < 0)
        return result;
    element->place = node->place;
    element->name = found[NAME]->text;
    element->description = found[DESCRIPTION] ? found[DESCRIPTION]->text : NULL;

    size_t count = self->count;
    if (count == ELEMENTS_MAX)
        return tl_refuse(node->place, error, "a list has at most %d %ss", ELEMENTS_MAX, self->what);
    for (size_t i = 0; i < count; i++)
        if (tl_name_equal(self->elements[i]->name, element->name))
            return tl_refuse(node->place, error, "there is already a %s '%s', on line %zu",
                             self->what, element->name, self->elements[i]->place.line);
    self->elements[count] = element;
    self->before[count] = found[LINKS];
    self->named_links += found[LINKS] ? found[LINKS]->count : 0;
    self->count++;
    return 0;
}

/* ---- Data flows ---- */

/* Leads a link from the output that was named, or else from the first, or from a new copy. */
static int choose_output(tl_component *from, const char *name, tl_edge *link, tl_arena *arena,
                         tl_error *error)
{
    int output = 0;
    if (from->kind->copies) {
        if (!name)
            name = tl_arena_printf(arena, "%s %zu", from->kind->copies, from->output_count + 1);
        output = name ? tl_component_add_output(from, name, arena, error) : tl_fail_memory(error);
    } else if (name) {
        output = tl_at(link->place, tl_component_find_output(from, name, error), error);
    }
    link->output = (size_t)output;
    return output < 0 ? output : 0;
}

/* `Name` or `Name.Output`, in which both may have dots of their own. */
static int link_named(const siblings *members, tl_task *task, const tl_node *from, tl_edge *link,
                      tl_error *error)
{
    char *name = tl_arena_text(members->arena, from->text);
    if (!name)
        return tl_fail_memory(error);
    const char *output = NULL;
    int result;
    while ((result = find_member(members, &(tl_node){from->place, .text = name}, &link->from,
                                 error)) < 0) {
        char *dot = strrchr(name, '.');
        if (!dot)
            return result;
        *dot = '\0';
        output = from->text + (dot + 1 - name);
    }
    return choose_output(&task->components[link->from], output, link, members->arena, error);
}

/* A component that names no input takes the rows of the one above it. */
static int link_inputs(const siblings *members, tl_task *task, size_t to, tl_error *error)
{
    const tl_component *component = &task->components[to];
    const tl_node *from = members->before[to];
    int result = 0;
    for (size_t i = 0; result == 0 && from && i < from->count; i++) {
        tl_edge *link = &task->flow.links[task->flow.link_count++];
        *link = (tl_edge){.place = from->items[i].place, .to = to, .input = i};
        result = link_named(members, task, &from->items[i], link, error);
    }
    if (from || component->kind->inputs == 0)
        return result;
    if (to == 0)
        return tl_refuse(component->element.place, error,
                         "'%s' has no input; put a source above it, or name one with 'from'",
                         component->element.name);
    tl_edge *link = &task->flow.links[task->flow.link_count++];
    *link = (tl_edge){.place = component->element.place, .from = to - 1, .to = to};
    return choose_output(&task->components[to - 1], NULL, link, members->arena, error);
}

static int link_flow(const siblings *members, tl_task *task, tl_error *error)
{
    task->flow.count = members->count;
    task->flow.links =
        tl_arena_array(members->arena, members->named_links + members->count, sizeof(tl_edge));
    int result = task->flow.links ? 0 : tl_fail_memory(error);
    for (size_t i = 0; result == 0 && i < members->count; i++)
        result = link_inputs(members, task, i, error);
    if (result == 0)
        result = tl_graph_order(&task->flow, members->elements, members->arena, error);
    return result < 0 ? result : tl_flow_check_paths(task, error);
}

static int load_flow(tl_task *task, const tl_node *list, tl_arena *arena, tl_error *error)
{
    static const tl_key keys[] = {
        {"name", .required = true}, {"type"}, {"description"}, {"from", TL_KEY_NAMES}, {0},
    };
    siblings members = {"component", keys, &task->flow, arena};
    task->components = tl_arena_array(arena, list->count, sizeof *task->components);
    int result = task->components ? 0 : tl_fail_memory(error);
    for (size_t i = 0; result == 0 && i < list->count; i++) {
        tl_component *component = &task->components[i];
        const tl_node *type, *node = &list->items[i];
        if ((result = find_type(&members, node, &type, error)) < 0)
            return result;
        if ((result = find_component_kind(type->text, &component->kind, error)) < 0)
            return tl_at(type->place, result, error);
        result =
            add_member(&members, &component->element, node, component->kind->keys, NULL, error);
        if (result == 0)
            result = tl_component_name_outputs(component, arena, error);
    }
    return result < 0 ? result : link_flow(&members, task, error);
}

/* ---- Control flow ---- */

/* A package takes these too. The handlers come first, in the order of tl_handler_kind. */
enum { VARIABLES = TL_HANDLER_COUNT, MAX_ERRORS, OWNER_KEYS };

static const tl_key owner_keys[] = {
    {"on_error", TL_KEY_LIST},
    {"on_warning", TL_KEY_LIST},
    {"on_information", TL_KEY_LIST},
    {"on_task_failed", TL_KEY_LIST},
    {"on_pre_execute", TL_KEY_LIST},
    {"on_post_execute", TL_KEY_LIST},
    {"variables", TL_KEY_MAP},
    {"max_errors"},
    {0},
};

/* The constraints come first, in the order of tl_after. */
enum { AFTER_ANY = TL_AFTER_COMPLETION + 1, WHEN, DISABLED, CHECK_LATE, PROPAGATE, ORDER_KEYS };

static const tl_key order_keys[] = {
    {"after", TL_KEY_NAMES},
    {"after_failure", TL_KEY_NAMES},
    {"after_completion", TL_KEY_NAMES},
    {"after_any"},
    {"when", TL_KEY_EXPRESSION},
    {"disabled"},
    {"check_late"},
    {"propagate"},
    {0},
};

typedef struct {
    const tl_node *found[ORDER_KEYS];
} order_nodes;

static int load_tasks(tl_task *container, const tl_node *list, tl_arena *arena, tl_error *error);

static int load_owner(tl_task *task, const tl_node *const *found, tl_arena *arena, tl_error *error)
{
    tl_value limit = {.unsigned_integer = 1};
    int result = tl_node_read(found[MAX_ERRORS], TL_UINT, &limit, error);
    task->max_errors = limit.unsigned_integer ?: TL_NO_ERROR_LIMIT;
    if (result == 0)
        result = load_declarations(&task->variables, found[VARIABLES], variable_keys, arena, error);
    for (size_t i = 0; result == 0 && i < TL_HANDLER_COUNT; i++) {
        if (!found[i])
            continue;
        tl_task *handler = task->handlers[i] = tl_arena_take(arena, sizeof *handler);
        if (!handler)
            return tl_fail_memory(error);
        *handler = (tl_task){
            {found[i]->place, tl_handler_names[i]}, &tl_sequence_task, .is_handler = true};
        result = load_tasks(handler, found[i], arena, error);
    }
    return result;
}

static int load_order(tl_task *task, const tl_node *const *found, tl_error *error)
{
    tl_value any = {0}, late = {0}, propagate = {.boolean = true};
    int result = tl_node_read(found[AFTER_ANY], TL_BOOL, &any, error)
                     ?: tl_node_read(found[CHECK_LATE], TL_BOOL, &late, error)
                     ?: tl_node_read(found[PROPAGATE], TL_BOOL, &propagate, error);
    task->after_any = any.boolean;
    task->check_late = late.boolean;
    task->keeps_errors = !propagate.boolean;
    task->condition = found[WHEN];
    task->disabled = found[DISABLED];
    return result;
}

static int load_task(siblings *members, tl_task *task, const tl_node *node, order_nodes *order,
                     tl_error *error)
{
    const tl_node *type, *owned[OWNER_KEYS] = {0};
    tl_key_set more[] = {{order_keys, order->found, true}, {owner_keys, owned}};
    int result = find_type(members, node, &type, error);
    if (result < 0)
        return result;
    if ((result = find_task_kind(type->text, &task->kind, error)) < 0)
        return tl_at(type->place, result, error);
    if ((result = add_member(members, &task->element, node, task->kind->keys, more, error)) < 0 ||
        (result = load_order(task, order->found, error)) < 0 ||
        (result = load_owner(task, owned, members->arena, error)) < 0)
        return result;
    for (tl_after outcome = 0; outcome <= TL_AFTER_COMPLETION; outcome++)
        members->named_links += order->found[outcome] ? order->found[outcome]->count : 0;
    if (task->kind == &tl_data_flow_task)
        return load_flow(task, task->element.settings[0], members->arena, error);
    if (task->kind->recorded_as == TAPLINE_CONTAINER)
        return load_tasks(task, task->element.settings[0], members->arena, error);
    return 0;
}

static int link_task(const siblings *members, size_t to, const order_nodes *order, tl_error *error)
{
    tl_graph *graph = members->graph;
    int result = 0;
    for (tl_after outcome = 0; outcome <= TL_AFTER_COMPLETION; outcome++) {
        const tl_node *names = order->found[outcome];
        for (size_t i = 0; result == 0 && names && i < names->count; i++) {
            tl_edge *link = &graph->links[graph->link_count++];
            *link = (tl_edge){.place = names->items[i].place, .to = to, .outcome = outcome};
            result = find_member(members, &names->items[i], &link->from, error);
        }
    }
    return result;
}

static int load_tasks(tl_task *container, const tl_node *list, tl_arena *arena, tl_error *error)
{
    static const tl_key keys[] = {{"name", .required = true}, {"type"}, {"description"}, {0}};
    tl_graph *graph = &container->precedence;
    siblings members = {"task", keys, graph, arena};
    size_t room = list->count > ELEMENTS_MAX ? ELEMENTS_MAX + 1 : list->count;
    order_nodes *orders = tl_arena_array(arena, room, sizeof *orders);
    container->tasks = tl_arena_array(arena, room, sizeof *container->tasks);
    int result = orders && container->tasks ? 0 : tl_fail_memory(error);
    for (size_t i = 0; result == 0 && i < list->count; i++)
        result = load_task(&members, &container->tasks[i], &list->items[i], &orders[i], error);
    graph->count = members.count;
    graph->links = tl_arena_array(arena, members.named_links, sizeof *graph->links);
    if (!graph->links)
        return tl_fail_memory(error);
    for (size_t i = 0; result == 0 && i < graph->count; i++)
        result = link_task(&members, i, &orders[i], error);
    return result < 0 ? result : tl_graph_order(graph, members.elements, arena, error);
}

/* ---- The package ---- */

static int load_connections(tl_package *package, const tl_node *map, tl_error *error)
{
    if (!map)
        return 0;
    package->connection_count = map->count;
    package->connections = tl_arena_array(&package->arena, map->count, sizeof(tl_connection));
    int result = package->connections ? tl_node_check_unique(map, error) : tl_fail_memory(error);
    for (size_t i = 0; result == 0 && i < map->count; i++) {
        tl_node *item = &map->items[i];
        package->connections[i] =
            (tl_connection){item->place, item->name, item->shape == TL_NODE_NULL ? NULL : item};
        if (item->shape != TL_NODE_NULL)
            result = tl_node_take_value(item, item->name, error);
    }
    return result;
}

int tl_yaml_load(tl_package *package, const char *file, tl_span text, tl_error *error)
{
    enum { TASKS, PACKAGE_NAME, PARAMETERS, CONNECTIONS, PURPOSE };
    static const tl_key keys[] = {
        {"tasks", TL_KEY_LIST, true}, {"name"},        {"parameters", TL_KEY_MAP},
        {"connections", TL_KEY_MAP},  {"description"}, {0},
    };
    const tl_node *found[TL_COUNT(keys)] = {0}, *owned[OWNER_KEYS] = {0};
    tl_arena *arena = &package->arena;
    tl_node root;
    tl_key_set sets[] = {{keys, found}, {owner_keys, owned}};
    int result = tl_yaml_tree_read(file, text, arena, &root, error);
    if (result < 0 ||
        (result = tl_node_match(&root, "package", sets, TL_COUNT(sets), arena, error)) < 0)
        return result;
    package->root.element.place = root.place;
    package->description = found[PURPOSE] ? found[PURPOSE]->text : NULL;
    if (found[PACKAGE_NAME]) {
        package->name = found[PACKAGE_NAME]->text;
        result = check_name(found[PACKAGE_NAME]->place, package->name, "\\/", error);
    }
    if (result < 0 ||
        (result = load_declarations(&package->parameters, found[PARAMETERS], parameter_keys, arena,
                                    error)) < 0 ||
        (result = load_connections(package, found[CONNECTIONS], error)) < 0 ||
        (result = load_owner(&package->root, owned, arena, error)) < 0)
        return result;
    return load_tasks(&package->root, found[TASKS], arena, error);
}
