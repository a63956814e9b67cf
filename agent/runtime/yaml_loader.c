#include "agent/runtime/yaml_loader.h"

#include "agent/runtime/component.h"
#include "agent/runtime/task.h"
#include "agent/runtime/yaml_keys.h"
#include "agent/runtime/yaml_tree.h"
#include "proto/names.h"

enum { ELEMENTS_MAX = 1000 };

static int check_name(tl_place place, const char *name, const char *banned, tl_error *error)
{
    const char *bad = strpbrk(name, banned);
    if (bad)
        return tl_refuse(place, error, "the name '%s' cannot have '%c' in it", name, *bad);
    return *name ? 0 : tl_refuse(place, error, "a name cannot be empty");
}

/* Leaves `value` alone if there is no node. */
static int read_literal(const tl_node *node, tl_type type, tl_value *value, tl_error *error)
{
    if (!node)
        return 0;
    tl_field field = {node->name, type};
    return tl_at(node->place, tl_literal_parse(&field, node->text, value, error), error);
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

static int load_declaration(tl_declaration *self, const tl_node *node, const tl_key *keys,
                            tl_arena *arena, tl_error *error)
{
    const tl_node *found[DECLARATION_KEYS] = {[INITIAL] =
                                                  node->shape == TL_NODE_TEXT ? node : NULL};
    int result = check_name(node->place, node->name, "[]:=", error);
    if (result == 0 && !node->text)
        result = tl_yaml_match(node, "declaration", &(tl_key_set){keys, found}, 1, arena, error);

    tl_type type = TL_TEXT;
    tl_value scale = {0}, sensitive = {0}, required = {.boolean = !found[INITIAL]}, initial;
    if (result < 0 || (result = read_type(found[VALUE_TYPE], &type, error)) < 0 ||
        (result = read_literal(found[SCALE], TL_INT, &scale, error)) < 0 ||
        (result = read_literal(found[SENSITIVE], TL_BOOL, &sensitive, error)) < 0 ||
        (result = read_literal(found[REQUIRED], TL_BOOL, &required, error)) < 0)
        return result;
    if (scale.integer != (int)scale.integer || !tl_type_is_valid(type, (int)scale.integer))
        return tl_refuse(node->place, error,
                         "a scale is 0 to 38 for a decimal and 0 to 9 for a time, and no other "
                         "type has one");

    *self = (tl_declaration){
        .place = node->place,
        .field = {node->name, type, (int)scale.integer},
        .initial = found[INITIAL] ? found[INITIAL]->text : NULL,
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
    int result = self->items ? tl_yaml_check_unique(map, error) : tl_fail_memory(error);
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
} family;

static int find_member(const family *self, const tl_node *name, size_t *index, tl_error *error)
{
    for (*index = 0; *index < self->count; ++*index)
        if (tl_name_equal(self->elements[*index]->name, name->text))
            return 0;
    tl_nearest nearest = {.wanted = name->text};
    for (size_t i = 0; i < self->count; i++)
        tl_nearest_offer(&nearest, self->elements[i]->name);
    return tl_at(name->place, tl_nearest_fail(&nearest, self->what, error), error);
}

static int find_type(const family *self, const tl_node *node, const tl_node **type, tl_error *error)
{
    *type = tl_yaml_peek(node, "type");
    return *type ? 0 : tl_refuse(node->place, error, "this %s needs 'type'", self->what);
}

static int add_member(family *self, tl_element *element, const tl_node *node, const tl_key *keys,
                      tl_error *error)
{
    const tl_node *found[ELEMENT_KEYS] = {0};
    tl_key_set sets[] = {{self->keys, found}, {keys, element->settings, true}};
    int result = tl_yaml_match(node, self->what, sets, TL_COUNT(sets), self->arena, error);
    if (result < 0 || (result = check_name(node->place, found[NAME]->text, "\\[]=", error)) < 0)
        return result;
    element->place = node->place;
    element->name = found[NAME]->text;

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

/* Makes the links that were asked for by name, and leaves room for one more to each member. */
static int link_members(family *self, tl_error *error)
{
    tl_graph *graph = self->graph;
    graph->count = self->count;
    graph->links = tl_arena_array(self->arena, self->named_links + graph->count, sizeof(tl_link));
    if (!graph->links)
        return tl_fail_memory(error);
    for (size_t to = 0; to < graph->count; to++) {
        for (size_t i = 0; self->before[to] && i < self->before[to]->count; i++) {
            const tl_node *name = &self->before[to]->items[i];
            tl_link *link = &graph->links[graph->link_count++];
            *link = (tl_link){.place = name->place, .to = to, .input = i};
            int result = find_member(self, name, &link->from, error);
            if (result < 0)
                return result;
        }
    }
    return 0;
}

/* ---- Data flows ---- */

/* Leads a link from the output that was named, or else from the first, or from a new copy. */
static int choose_output(tl_component *from, const char *name, tl_link *link, tl_arena *arena,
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
static int link_named(const family *members, tl_task *task, const tl_node *from, tl_link *link,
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
static int link_inputs(const family *members, tl_task *task, size_t to, tl_error *error)
{
    const tl_component *component = &task->components[to];
    const tl_node *from = members->before[to];
    int result = 0;
    for (size_t i = 0; result == 0 && from && i < from->count; i++) {
        tl_link *link = &task->flow.links[task->flow.link_count++];
        *link = (tl_link){.place = from->items[i].place, .to = to, .input = i};
        result = link_named(members, task, &from->items[i], link, error);
    }
    if (from || component->kind->inputs == 0)
        return result;
    if (to == 0)
        return tl_refuse(component->element.place, error,
                         "'%s' has no input; put a source above it, or name one with 'from'",
                         component->element.name);
    tl_link *link = &task->flow.links[task->flow.link_count++];
    *link = (tl_link){.place = component->element.place, .from = to - 1, .to = to};
    return choose_output(&task->components[to - 1], NULL, link, members->arena, error);
}

static int link_flow(const family *members, tl_task *task, tl_error *error)
{
    task->flow.count = members->count;
    task->flow.links =
        tl_arena_array(members->arena, members->named_links + members->count, sizeof(tl_link));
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
    family members = {"component", keys, &task->flow, arena};
    task->components = tl_arena_array(arena, list->count, sizeof *task->components);
    int result = task->components ? 0 : tl_fail_memory(error);
    for (size_t i = 0; result == 0 && i < list->count; i++) {
        tl_component *component = &task->components[i];
        const tl_node *type, *node = &list->items[i];
        if ((result = find_type(&members, node, &type, error)) < 0)
            return result;
        if ((result = tl_component_kind_find(type->text, &component->kind, error)) < 0)
            return tl_at(type->place, result, error);
        result = add_member(&members, &component->element, node, component->kind->keys, error);
        if (result == 0)
            result = tl_component_name_outputs(component, arena, error);
    }
    return result < 0 ? result : link_flow(&members, task, error);
}

/* ---- The package ---- */

static int load_tasks(tl_package *package, const tl_node *list, tl_error *error)
{
    static const tl_key keys[] = {
        {"name", .required = true}, {"type"}, {"description"}, {"after", TL_KEY_NAMES}, {0},
    };
    family members = {"task", keys, &package->root.precedence, &package->arena};
    package->root.tasks = tl_arena_array(&package->arena, list->count, sizeof *package->root.tasks);
    int result = package->root.tasks ? 0 : tl_fail_memory(error);
    for (size_t i = 0; result == 0 && i < list->count; i++) {
        tl_task *task = &package->root.tasks[i];
        const tl_node *type, *node = &list->items[i];
        if ((result = find_type(&members, node, &type, error)) < 0)
            return result;
        if ((result = tl_task_kind_find(type->text, &task->kind, error)) < 0)
            return tl_at(type->place, result, error);
        result = add_member(&members, &task->element, node, task->kind->keys, error);
        if (result == 0 && task->kind == &tl_data_flow_task)
            result = load_flow(task, task->element.settings[0], &package->arena, error);
    }
    if (result < 0 || (result = link_members(&members, error)) < 0)
        return result;
    return tl_graph_order(&package->root.precedence, members.elements, &package->arena, error);
}

int tl_yaml_load(tl_package *package, const char *file, tl_span text, tl_error *error)
{
    enum { TASKS, PACKAGE_NAME, PARAMETERS, VARIABLES, PURPOSE };
    static const tl_key keys[] = {
        {"tasks", TL_KEY_LIST, true}, {"name"},        {"parameters", TL_KEY_MAP},
        {"variables", TL_KEY_MAP},    {"description"}, {0},
    };
    const tl_node *found[TL_COUNT(keys)] = {0};
    tl_arena *arena = &package->arena;
    tl_node root;
    tl_key_set set = {keys, found};
    int result = tl_yaml_tree_read(file, text, arena, &root, error);
    if (result == 0)
        result = tl_yaml_match(&root, "package", &set, 1, arena, error);
    package->root.element.place = root.place;
    package->description = found[PURPOSE] ? found[PURPOSE]->text : NULL;
    if (result == 0 && found[PACKAGE_NAME]) {
        package->name = found[PACKAGE_NAME]->text;
        result = check_name(found[PACKAGE_NAME]->place, package->name, "\\/", error);
    }
    if (result == 0)
        result = load_declarations(&package->parameters, found[PARAMETERS], parameter_keys, arena,
                                   error);
    if (result == 0)
        result = load_declarations(&package->root.variables, found[VARIABLES], variable_keys, arena,
                                   error);
    return result == 0 ? load_tasks(package, found[TASKS], error) : result;
}
