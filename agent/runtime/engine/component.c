
#include "agent/runtime/engine/component.h"
#include "agent/lib/api/routing.h"
#include "proto/base/names.h"
#include <inttypes.h>

/* ---- The outputs of components, and the paths that may join them ---- */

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
    if (!(self->outputs =
              (const char **)tl_arena_grow(arena, (void *)self->outputs, count, sizeof name)))
        return tl_fail_memory(error);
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

/* ---- What a step of a running flow calls ---- */

enum { WROTE_ROWS = 0x4004300B }; /* SSIS's code */

const tl_setting *tl_step_setting(const tl_step *self, const char *key)
{
    static const tl_setting none;
    const tl_key *keys = self->component->kind->keys;
    size_t index = tl_key_index(keys, key);
    return keys[index].name ? &self->settings[index] : &none;
}

int tl_step_blame(const tl_step *step, int result)
{
    if (result < 0 && !step->context->failed_component)
        step->context->failed_component = step->component->element.name;
    return result;
}

static void view(tl_step_path *path, const tl_batch *batch)
{
    for (size_t i = 0; i < batch->width; i++) {
        const tl_column *column = &batch->columns[i];
        path->views[i] = (tapline_column){column->values, column->offsets, column->validity};
    }
}

/* Records a batch on its path only as the next step takes it, so that the last rows of a path are
 * those before a failure. */
static int deliver(tl_step_path *path, const tl_batch *batch, tl_error *error)
{
    view(path, batch);
    tapline_rows(path->recording, path->views, batch->rows);
    path->to->taking = path->link->input;
    int result = path->to->component->kind->take(path->to, batch, error);
    path->rows += batch->rows;
    return tl_step_blame(path->to, result);
}

bool tl_step_has_second_first(const tl_step *step)
{
    return step->component->kind->second_input_first && step->component->input_count == 2;
}

int tl_step_emit(tl_step *self, size_t output, const tl_batch *batch, tl_error *error)
{
    tl_step_path *path = self->outputs[output].path;
    int result = tl_context_check_canceled(self->context, error);
    if (result < 0 || !path || batch->rows == 0)
        return result;
    path->late |= path->link->input == 0 && tl_step_has_second_first(path->to) &&
                  !path->to->inputs[1]->from->drained;
    return path->late ? tl_backlog_add(&path->backlog, batch, error) : deliver(path, batch, error);
}

int tl_step_emit_built(tl_step *self, tl_builder *rows, tl_error *error)
{
    tl_batch batch;
    return tl_builder_view(rows, &batch) < 0 ? tl_fail_memory(error)
                                             : tl_step_emit(self, 0, &batch, error);
}

int tl_step_catch_up(tl_step *step, tl_error *error)
{
    tl_step_path *path = step->inputs[0];
    tl_batch batch;
    int result;
    while ((result = tl_backlog_next(&path->backlog, tl_step_input(step, 0), &batch, error)) == 0 &&
           batch.rows && (result = tl_context_check_canceled(step->context, error)) == 0 &&
           (result = deliver(path, &batch, error)) == 0)
        continue;
    return result;
}

int tl_step_emit_rows(tl_step *self, size_t output, const tl_batch *batch, const uint32_t *rows,
                      size_t count, tl_error *error)
{
    if (count == 0 || !self->outputs[output].path)
        return 0;
    if (count == batch->rows)
        return tl_step_emit(self, output, batch, error);
    tl_batch some;
    if (tl_builder_reset_like(&self->gathered, batch) < 0)
        return tl_fail_memory(error);
    tl_builder_gather(&self->gathered, batch, rows, count);
    if (tl_builder_view(&self->gathered, &some) < 0)
        return tl_fail_memory(error);
    self->picked = rows;
    int result = tl_step_emit(self, output, &some, error);
    self->picked = NULL;
    return result;
}

void tl_step_locate_input(tl_step *self, size_t row, tl_error *error)
{
    const tl_step_path *path = self->inputs[self->taking];
    const uint32_t *picked = path->from->picked;
    const tl_component *from = path->from->component;
    if (!self->context->tolerating)
        tapline_bad_row(path->recording, path->views, row);
    if (from->kind->locate && !path->late)
        from->kind->locate(path->from, picked ? picked[row] : row, error);
    else
        tl_error_prefix(error, "row %" PRIu64 " from '%s'", path->rows + row + 1,
                        from->element.name);
}

void tl_step_announce(const tl_step *step, tapline_event_type type, const char *text)
{
    tl_context_announce(
        step->context, &(tapline_event){type, text, .subcomponent = step->component->element.name});
}

void tl_step_progress(const tl_step *self, const char *doing, uint64_t rows, double before,
                      double now)
{
    if ((int)(now * 10) > (int)(before * 10))
        tl_context_announce(self->context,
                            &(tapline_event){.type = TAPLINE_PROGRESS,
                                             .description = doing,
                                             .subcomponent = self->component->element.name,
                                             .percent = (int)(now * 100),
                                             .count = rows});
}

int tl_step_announce_written(tl_step *self, tl_error *error)
{
    tapline_event event = {
        .type = TAPLINE_INFORMATION, .code = WROTE_ROWS, .subcomponent = TL_PIPELINE};
    event.description = tl_arena_printf(
        self->context->arena, "\"%s\" wrote %" PRIu64 " rows.", self->component->element.name,
        self->inputs[0]->rows - self->bad.total_redirected - self->bad.total_ignored);
    (void)error;
    if (event.description)
        tl_context_announce(self->context, &event);
    return 0;
}
