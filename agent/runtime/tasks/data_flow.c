/* The data flow task: joins components by their paths, and takes them through SSIS's phases. */

#include <stdio.h>

#include "agent/lib/api/probing.h"
#include "agent/lib/api/routing.h"
#include "agent/lib/recorder/config.h"
#include "agent/runtime/database/connection.h"
#include "agent/runtime/engine/bad_rows.h"
#include "agent/runtime/tasks/datasets.h"

/* SSIS's codes, which its users' queries look for. */
enum {
    PREPARE_PHASE = 0x40043006,
    PRE_EXECUTE_PHASE = 0x40043007,
    POST_EXECUTE_PHASE = 0x40043008,
    CLEANUP_PHASE = 0x40043009,
    VALIDATION_PHASE = 0x4004300A,
    EXECUTE_PHASE = 0x4004300C,
};

enum { FEW_COLUMNS = 64 };

typedef struct {
    tl_context *context;
    const tl_graph *graph;
    tl_step *steps;
    tl_step_path *paths;
} flow;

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
        .paths = tl_arena_array(context->arena, graph->link_count, sizeof *self->paths),
    };
    if (!self->steps || !self->paths)
        return tl_fail_memory(error);
    for (size_t i = 0; i < graph->count; i++)
        if (build_step(&self->steps[i], &context->task->components[i], context) < 0)
            return tl_fail_memory(error);
    for (size_t i = 0; i < graph->link_count; i++) {
        const tl_edge *link = &graph->links[i];
        tl_step_path *path = &self->paths[i];
        *path = (tl_step_path){&self->steps[link->from], &self->steps[link->to], link};
        path->from->outputs[link->output].path = path->to->inputs[link->input] = path;
    }
    return 0;
}

/* Takes the steps from the sources down, and stops at a failure. */
static int each_step(const flow *self, int (*action)(tl_step *, tl_error *), tl_error *error)
{
    int result = 0;
    for (size_t i = 0; result == 0 && i < self->graph->count; i++) {
        tl_step *step = &self->steps[self->graph->order[i]];
        result = tl_step_blame(step, action(step, error));
    }
    return result;
}

static int open_step(tl_step *step, tl_error *error)
{
    const tl_component *component = step->component;
    int result = tl_scope_resolve(&step->context->scope, &component->element, component->kind->keys,
                                  step->settings, error);
    if (result != 0)
        return result;
    for (size_t i = 0; i < component->input_count; i++)
        if (!step->inputs[i]->from->opened)
            return TL_NOT_YET;
    result = tl_bad_rows_configure(step, error) ?: component->kind->open(step, error);
    step->opened = result == 0;
    /* Text that goes down a flow is still written as its file wrote it. */
    for (size_t i = 0; step->opened && component->input_count && i < component->output_count; i++)
        step->outputs[i].columns.separator = tl_step_input(step, 0).separator;
    /* The next step may look up every column by its name. It can do so without an index too. */
    for (size_t i = 0; step->opened && i < component->output_count; i++) {
        tl_schema *columns = &step->outputs[i].columns;
        if (step->outputs[i].path && columns->width > FEW_COLUMNS)
            columns->index = tl_schema_index_new(columns, step->context->arena);
    }
    return result;
}

static void close_steps(const flow *self)
{
    for (size_t i = 0; i < self->graph->count; i++) {
        tl_step *step = &self->steps[i];
        if (step->component->kind->close)
            step->component->kind->close(step);
        tl_builder_free(&step->gathered);
        tl_buffer_free(&step->row_list);
        tl_bad_rows_free(&step->bad);
    }
    for (size_t i = 0; i < self->graph->link_count; i++)
        tl_backlog_free(&self->paths[i].backlog);
}

/* ---- Checking ---- */

static int list_path(const tl_step *step, size_t output, tl_error *error)
{
    tl_arena *arena = step->context->arena;
    const char *source = step->component->element.name;
    tl_path_name name = {
        .package_path = step->context->package_path,
        .task_guid = step->context->task->guid,
        .id_string =
            tl_arena_printf(arena, TL_ID_STRING_FORMAT, source, step->component->outputs[output]),
        .source = source,
        .secondary = output > 0,
    };
    tl_schema columns = step->opened ? step->outputs[output].columns : (tl_schema){0};
    return name.id_string
               ? tl_package_paths_append(&step->context->paths, name, columns, arena, error)
               : tl_fail_memory(error);
}

static int check_step(tl_step *step, tl_error *error)
{
    const tl_component_kind *kind = step->component->kind;
    int result = open_step(step, error);
    if (result >= 0 && kind->plan)
        result = kind->plan(step, error);
    if (result == TL_NOT_YET || (step->context->lenient && result != -ENOMEM))
        result = 0;
    for (size_t i = 0; result == 0 && i < step->component->output_count; i++)
        if (step->outputs[i].path)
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

/* Where every column is masked, names that could be a row's values are not recorded either. */
static void record_unsure_names(tapline_path *path, tapline_field *fields, size_t width,
                                tl_arena *arena)
{
    bool masked = tl_probing_masks(path) && tl_probing_is_masked(path, TL_EVERY_COLUMN);
    for (size_t i = 0; masked && i < width; i++)
        fields[i].name = tl_arena_printf(arena, "Column %zu", i);
    (void)tapline_path_columns(path, fields, width);
}

static int open_path(const tl_step *step, size_t output, tl_error *error)
{
    tl_step_path *path = step->outputs[output].path;
    tl_schema columns = step->outputs[output].columns;
    tapline_field *fields = tl_arena_array(step->context->arena, columns.width, sizeof *fields);
    path->views = tl_arena_array(step->context->arena, columns.width, sizeof *path->views);
    if (!fields || !path->views)
        return tl_fail_memory(error);
    for (size_t i = 0; i < columns.width; i++) {
        const tl_field *field = &columns.fields[i];
        fields[i] = (tapline_field){field->name, (tapline_type)field->type, field->scale};
    }
    tapline_route route = {
        .source = step->component->element.name,
        .output = step->component->outputs[output],
        .destination = path->to->component->element.name,
        .secondary = output > 0,
    };
    bool unsure = step->context->unsure_names;
    path->recording =
        tapline_route_open(step->context->recording, &route, fields, unsure ? 0 : columns.width);
    if (unsure && path->recording)
        record_unsure_names(path->recording, fields, columns.width, step->context->arena);
    tl_path_note_separator(path->recording, columns.separator);
    return 0;
}

static int open_paths(tl_step *step, tl_error *error)
{
    tl_step_record_dataset(step);
    int result = 0;
    for (size_t i = 0; result == 0 && i < step->component->output_count; i++)
        if (step->outputs[i].path)
            result = open_path(step, i, error);
    return result;
}

static void note_done(const tl_step *step)
{
    for (size_t i = 0; i < step->component->input_count; i++)
        tl_path_note_done(step->inputs[i]->recording, TL_AT_DESTINATION);
    for (size_t i = 0; i < step->component->output_count; i++)
        if (step->outputs[i].path)
            tl_path_note_done(step->outputs[i].path->recording, TL_AT_SOURCE);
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
    if (result == 0 && tl_step_has_second_first(step))
        result = tl_step_catch_up(step, error);
    if (result == 0 && kind->drain)
        result = kind->drain(step, error);
    step->drained = true;
    if (result == 0)
        note_done(step);
    tl_bad_rows_announce(step);
    return tl_step_blame(step,
                         result < 0 ? result : tl_context_check_canceled(step->context, error));
}

/* Done ahead of the rest, this keeps rows from having to wait, unless both inputs share a source.
 */
static int drain_second_input(tl_step *step, tl_error *error)
{
    return tl_step_has_second_first(step) ? drain_step(step->inputs[1]->from, error) : 0;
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
                                                      .subcomponent = TL_PIPELINE});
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
