/* The shape of a data flow: its components' outputs, and the paths that may join them. */
#include "agent/runtime/engine/component.h"
#include "proto/base/names.h"

int tl_component_add_output(tl_component *self, const char *name, tl_arena *arena, tl_error *error)
{
    size_t count = self->output_count;
    if (count == TL_OUTPUTS_MAX)
        return tl_refuse(self->element.place, error, "a component has at most %d outputs",
                         TL_OUTPUTS_MAX);
    for (size_t i = 0; i < count; i++)
        if (tl_name_equal(self->outputs[i], name))
            return tl_refuse(self->element.place, error, "'%s' has two outputs named '%s'",
                             self->element.name, name);
    if ((count & (count - 1)) == 0) { /* the array is full at each power of two */
        const char **larger = tl_arena_array(arena, 2 * count + 1, sizeof *larger);
        if (!larger)
            return tl_fail_memory(error);
        for (size_t i = 0; i < count; i++)
            larger[i] = self->outputs[i];
        self->outputs = larger;
    }
    self->outputs[self->output_count++] = name;
    return (int)count;
}

int tl_component_name_outputs(tl_component *self, tl_arena *arena, tl_error *error)
{
    const tl_component_kind *kind = self->kind;
    int result = kind->name_outputs ? kind->name_outputs(self, arena, error) : 0;
    for (size_t i = 0; result >= 0 && kind->outputs && kind->outputs[i]; i++)
        result = tl_component_add_output(self, kind->outputs[i], arena, error);
    if (result >= 0 && kind->error_output)
        result = tl_component_add_output(self, kind->error_output, arena, error);
    return result < 0 ? result : 0;
}

int tl_component_find_output(const tl_component *self, const char *name, tl_error *error)
{
    size_t partial = 0, partials = 0;
    for (size_t i = 0; i < self->output_count; i++) {
        if (tl_name_equal(self->outputs[i], name))
            return (int)i;
        if (tl_name_contains(self->outputs[i], name)) {
            partial = i;
            partials++;
        }
    }
    if (self->kind->error_output && tl_name_equal(name, "errors"))
        return (int)self->output_count - 1;
    if (partials == 1)
        return (int)partial;
    tl_error_set(error, "'%s' has no output '%s'", self->element.name, name);
    for (size_t i = 0; i < self->output_count; i++)
        tl_error_append(error, "%s '%s'", i ? "," : "; it has", self->outputs[i]);
    return -ENOENT;
}

static int check_output(const tl_task *task, const tl_edge *link, tl_error *error)
{
    const tl_component *from = &task->components[link->from];
    if (link->output >= from->output_count)
        return tl_refuse(link->place, error, "'%s' is a %s, and passes on no rows",
                         from->element.name, from->kind->name);
    for (const tl_edge *other = task->flow.links; other < link; other++)
        if (other->from == link->from && other->output == link->output)
            return tl_refuse(link->place, error,
                             "the rows of '%s' already go to '%s'; a multicast can copy them",
                             from->element.name, task->components[other->to].element.name);
    return 0;
}

static int check_inputs(tl_task *task, size_t index, tl_error *error)
{
    tl_component *self = &task->components[index];
    const tl_edge *links = task->flow.links, *end = links + task->flow.link_count;
    tl_place place = self->element.place;
    size_t count = 0;
    for (const tl_edge *link = links; link < end; link++) {
        if (link->to == index) {
            place = link->place;
            count++;
        }
    }
    size_t least = self->kind->inputs;
    if (count < least || count - least > self->kind->optional_inputs)
        return tl_refuse(place, error, "a %s takes rows from %zu component(s), not %zu",
                         self->kind->name,
                         count < least ? least : least + self->kind->optional_inputs, count);
    for (size_t input = 0; input < count; input++) {
        const tl_edge *link = links;
        while (link < end && (link->to != index || link->input != input))
            link++;
        if (link == end)
            return tl_refuse(place, error, "no path leads to input %zu of '%s'", input + 1,
                             self->element.name);
    }
    self->input_count = count;
    return 0;
}

int tl_flow_check_paths(tl_task *task, tl_error *error)
{
    int result = 0;
    for (size_t i = 0; result == 0 && i < task->flow.count; i++)
        result = check_inputs(task, i, error);
    for (size_t i = 0; result == 0 && i < task->flow.link_count; i++)
        result = check_output(task, &task->flow.links[i], error);
    return result;
}
