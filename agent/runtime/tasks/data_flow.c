/* The data flow task: joins components by their paths, and takes them through SSIS's phases. */
#include <inttypes.h>
#include <stdio.h>

#include "agent/lib/routing.h"
#include "agent/runtime/component.h"
#include "agent/runtime/database/connection.h"

#define PIPELINE "SSIS.Pipeline"

/* SSIS's codes, which its users' queries look for. */
enum {
    PREPARE_PHASE = 0x40043006,
    PRE_EXECUTE_PHASE = 0x40043007,
    POST_EXECUTE_PHASE = 0x40043008,
    CLEANUP_PHASE = 0x40043009,
    VALIDATION_PHASE = 0x4004300A,
    WROTE_ROWS = 0x4004300B,
    EXECUTE_PHASE = 0x4004300C,
};

typedef struct {
    tl_context *context;
    const tl_graph *graph;
    tl_step *steps;
    tl_channel *channels;
} flow;

/* ---- What steps call ---- */

/* A failure passes back through every step above the one that it began in. */
static int blame(const tl_step *step, int result)
{
    if (result < 0 && !step->context->culprit)
        step->context->culprit = step->component->element.name;
    return result;
}

static void view(tl_channel *channel, const tl_batch *batch)
{
    for (size_t i = 0; i < batch->width; i++) {
        const tl_column *column = &batch->columns[i];
        channel->views[i] = (tapline_column){column->values, column->offsets, column->validity};
    }
}

/* Records a batch on its path only as the next step takes it, so that the last rows of a path are
 * those before a failure. */
static int deliver(tl_channel *channel, const tl_batch *batch, tl_error *error)
{
    view(channel, batch);
    tapline_rows(channel->recording, channel->views, batch->rows);
    channel->to->taking = channel->link->input;
    int result =
        channel->to->component->kind->take(channel->to, channel->link->input, batch, error);
    channel->rows += batch->rows;
    return blame(channel->to, result);
}

static bool has_second_first(const tl_step *step)
{
    return step->component->kind->second_input_first && step->component->input_count == 2;
}

int tl_step_emit(tl_step *self, size_t output, const tl_batch *batch, tl_error *error)
{
    tl_channel *channel = self->outputs[output].channel;
    int result = tl_context_check_canceled(self->context, error);
    if (result < 0 || !channel || batch->rows == 0)
        return result;
    channel->late |= channel->link->input == 0 && has_second_first(channel->to) &&
                     !channel->to->inputs[1]->from->drained;
    return channel->late ? tl_backlog_add(&channel->backlog, batch, error)
                         : deliver(channel, batch, error);
}

int tl_step_emit_rows(tl_step *self, size_t output, const tl_batch *batch, const uint32_t *rows,
                      size_t count, tl_error *error)
{
    if (count == 0 || !self->outputs[output].channel)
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
    const tl_channel *channel = self->inputs[self->taking];
    const uint32_t *picked = channel->from->picked;
    const tl_component *from = channel->from->component;
    if (!self->context->forgiving)
        tapline_bad_row(channel->recording, channel->views, row);
    if (from->kind->locate && !channel->late)
        from->kind->locate(channel->from, picked ? picked[row] : row, error);
    else
        tl_error_prefix(error, "row %" PRIu64 " from '%s'", channel->rows + row + 1,
                        from->element.name);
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

void tl_step_announce_written(const tl_step *self)
{
    tapline_event event = {
        .type = TAPLINE_INFORMATION, .code = WROTE_ROWS, .subcomponent = PIPELINE};
    event.description = tl_arena_printf(
        self->context->arena, "\"%s\" wrote %" PRIu64 " rows.", self->component->element.name,
        self->inputs[0]->rows - self->bad.total_redirected - self->bad.total_ignored);
    if (event.description)
        tl_context_announce(self->context, &event);
}

/* ---- Building ---- */

static int build_step(tl_step *step, const tl_component *component, tl_context *context)
{
    const tl_component_kind *kind = component->kind;
    *step = (tl_step){
        .component = component,
        .context = context,
        .inputs = tl_arena_array(context->arena, component->input_count, sizeof *step->inputs),
        .outputs = tl_arena_array(context->arena, component->output_count, sizeof *step->outputs),
        .state = tl_arena_array(context->arena, 1, kind->state_size),
    };
    return step->inputs && step->outputs && step->state ? 0 : -ENOMEM;
}

static int build(flow *self, tl_context *context, tl_error *error)
{
    const tl_graph *graph = &context->task->flow;
    *self = (flow){
        .context = context,
        .graph = graph,
        .steps = tl_arena_array(context->arena, graph->count, sizeof *self->steps),
        .channels = tl_arena_array(context->arena, graph->link_count, sizeof *self->channels),
    };
    if (!self->steps || !self->channels)
        return tl_fail_memory(error);
    for (size_t i = 0; i < graph->count; i++)
        if (build_step(&self->steps[i], &context->task->components[i], context) < 0)
            return tl_fail_memory(error);
    for (size_t i = 0; i < graph->link_count; i++) {
        const tl_link *link = &graph->links[i];
        tl_channel *channel = &self->channels[i];
        *channel = (tl_channel){&self->steps[link->from], &self->steps[link->to], link};
        channel->from->outputs[link->output].channel = channel->to->inputs[link->input] = channel;
    }
    return 0;
}

/* Takes the steps from the sources down, and stops at a failure. */
static int each_step(const flow *self, int (*action)(tl_step *, tl_error *), tl_error *error)
{
    int result = 0;
    for (size_t i = 0; result == 0 && i < self->graph->count; i++) {
        tl_step *step = &self->steps[self->graph->order[i]];
        result = blame(step, action(step, error));
    }
    return result;
}

static int open_step(tl_step *step, tl_error *error)
{
    const tl_component *component = step->component;
    int result = tl_scope_settle(&step->context->scope, &component->element, component->kind->keys,
                                 step->settings, error);
    if (result != 0)
        return result;
    for (size_t i = 0; i < component->input_count; i++)
        if (!step->inputs[i]->from->opened)
            return TL_NOT_YET;
    result = component->kind->open(step, error);
    step->opened = result == 0;
    return result;
}

static void close_steps(const flow *self)
{
    for (size_t i = 0; i < self->graph->count; i++) {
        tl_step *step = &self->steps[i];
        if (step->component->kind->close)
            step->component->kind->close(step);
        tl_builder_free(&step->gathered);
        tl_bad_rows_free(&step->bad);
    }
    for (size_t i = 0; i < self->graph->link_count; i++)
        tl_backlog_free(&self->channels[i].backlog);
}

/* ---- Checking ---- */

static int list_path(const tl_step *step, size_t output, tl_error *error)
{
    tl_arena *arena = step->context->arena;
    tl_package_paths *paths = &step->context->paths;
    const char *source = step->component->element.name;
    tl_path_name name = {
        .package_path = step->context->package_path,
        .task_guid = tl_arena_text(arena, step->context->task->guid),
        .id_string =
            tl_arena_printf(arena, TL_ID_STRING_FORMAT, source, step->component->outputs[output]),
        .source = tl_arena_text(arena, source),
        .secondary = output > 0,
    };
    if (!name.package_path || !name.id_string || !name.source)
        return tl_fail_memory(error);
    /* The list outlives the package, which has the names of the columns that it declares. */
    tl_schema columns = step->opened ? step->outputs[output].columns : (tl_schema){0};
    tl_field *fields = tl_arena_array(arena, columns.width, sizeof *fields);
    for (size_t i = 0; fields && i < columns.width; i++) {
        fields[i] = columns.fields[i];
        if (!(fields[i].name = tl_arena_text(arena, fields[i].name)))
            fields = NULL;
    }
    if (!fields)
        return tl_fail_memory(error);
    paths->names[paths->count] = name;
    paths->columns[paths->count++] = (tl_schema){fields, columns.width};
    return 0;
}

static int check_step(tl_step *step, tl_error *error)
{
    const tl_component_kind *kind = step->component->kind;
    int result = open_step(step, error);
    if (result >= 0 && kind->foresee)
        result = kind->foresee(step, error);
    if (result == TL_NOT_YET || (step->context->lenient && result != -ENOMEM))
        result = 0;
    for (size_t i = 0; result == 0 && i < step->component->output_count; i++)
        if (step->outputs[i].channel)
            result = list_path(step, i, error);
    return result;
}

static int check(tl_context *context, tl_error *error)
{
    flow self;
    int result = build(&self, context, error);
    if (result < 0)
        return result;
    result = each_step(&self, check_step, error);
    close_steps(&self);
    return result;
}

/* ---- Running ---- */

static int open_path(const tl_step *step, size_t output, tl_error *error)
{
    tl_channel *channel = step->outputs[output].channel;
    tl_schema columns = step->outputs[output].columns;
    tapline_field *fields = tl_arena_array(step->context->arena, columns.width, sizeof *fields);
    channel->views = tl_arena_array(step->context->arena, columns.width, sizeof *channel->views);
    if (!fields || !channel->views)
        return tl_fail_memory(error);
    for (size_t i = 0; i < columns.width; i++) {
        const tl_field *field = &columns.fields[i];
        fields[i] = (tapline_field){field->name, (tapline_type)field->type, field->scale};
    }
    tapline_route route = {
        .source = step->component->element.name,
        .output = step->component->outputs[output],
        .destination = channel->to->component->element.name,
        .secondary = output > 0,
    };
    channel->recording =
        tapline_route_open(step->context->recording, &route, fields, columns.width);
    return 0;
}

static int open_paths(tl_step *step, tl_error *error)
{
    int result = 0;
    for (size_t i = 0; result == 0 && i < step->component->output_count; i++)
        if (step->outputs[i].channel)
            result = open_path(step, i, error);
    return result;
}

static int catch_up(tl_step *step, tl_error *error)
{
    tl_channel *channel = step->inputs[0];
    tl_batch batch;
    int result;
    while ((result = tl_backlog_next(&channel->backlog, tl_step_input(step, 0), &batch, error)) ==
               0 &&
           batch.rows && (result = tl_context_check_canceled(step->context, error)) == 0 &&
           (result = deliver(channel, &batch, error)) == 0)
        continue;
    return result;
}

static void note_done(const tl_step *step)
{
    for (size_t i = 0; i < step->component->input_count; i++)
        tl_path_note_done(step->inputs[i]->recording, TL_AT_DESTINATION);
    for (size_t i = 0; i < step->component->output_count; i++)
        if (step->outputs[i].channel)
            tl_path_note_done(step->outputs[i].channel->recording, TL_AT_SOURCE);
}

/* Drains the steps above it first. */
static int drain_step(tl_step *step, tl_error *error)
{
    const tl_component_kind *kind = step->component->kind;
    if (step->drained)
        return 0;
    int result = 0;
    for (size_t i = 0; result == 0 && i < step->component->input_count; i++)
        result = drain_step(step->inputs[i]->from, error);
    if (result == 0 && has_second_first(step))
        result = catch_up(step, error);
    if (result == 0 && kind->drain)
        result = kind->drain(step, error);
    step->drained = true;
    if (result == 0)
        note_done(step);
    tl_bad_rows_announce(step);
    return blame(step, result < 0 ? result : tl_context_check_canceled(step->context, error));
}

/* Done ahead of the rest, this keeps rows from having to wait, unless both inputs share a source.
 */
static int drain_second_input(tl_step *step, tl_error *error)
{
    return has_second_first(step) ? drain_step(step->inputs[1]->from, error) : 0;
}

/* The databases go first: a commit can still be refused there, and then no file must have changed.
 */
static int commit_step(tl_step *step, tl_error *error)
{
    int result = tl_db_commit_all(step->context, error);
    if (result < 0)
        return result;
    return step->component->kind->commit ? step->component->kind->commit(step, error) : 0;
}

static void begin_phase(const tl_context *context, int32_t code, const char *name)
{
    char text[64];
    snprintf(text, sizeof text, "%s phase is beginning.", name);
    tapline_fire(context->recording, &(tapline_event){.type = TAPLINE_INFORMATION,
                                                      .description = text,
                                                      .code = code,
                                                      .subcomponent = PIPELINE});
}

static int run(tl_context *context, tl_error *error)
{
    static const struct {
        int32_t code;
        const char *name;
        int (*action)(tl_step *, tl_error *);
    } phases[] = {
        {VALIDATION_PHASE, "Validation", open_step},
        {PREPARE_PHASE, "Prepare for Execute", open_paths},
        {PRE_EXECUTE_PHASE, "Pre-Execute", NULL},
        {EXECUTE_PHASE, "Execute", drain_second_input},
        {0, NULL, drain_step},
        {POST_EXECUTE_PHASE, "Post Execute", commit_step},
    };
    flow self;
    int result = build(&self, context, error);
    if (result < 0)
        return result;
    for (size_t i = 0; result == 0 && i < TL_COUNT(phases); i++) {
        if (phases[i].name)
            begin_phase(context, phases[i].code, phases[i].name);
        if (phases[i].action)
            result = each_step(&self, phases[i].action, error);
    }
    begin_phase(context, CLEANUP_PHASE, "Cleanup");
    close_steps(&self);
    return result;
}

static const tl_key keys[] = {{"components", TL_KEY_LIST, true}, {0}};

const tl_task_kind tl_data_flow_task = {"data flow", TAPLINE_DATA_FLOW, keys, check, run};
