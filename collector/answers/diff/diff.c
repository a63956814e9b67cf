#include "collector/answers/diff/diff.h"

#include "collector/answers/diff/baseline.h"
#include "collector/answers/diff/comparison.h"
#include "collector/answers/notes.h"
#include "collector/answers/profile/profile.h"
#include "collector/answers/runs/paths.h"
#include "collector/answers/runs/runs.h"
#include "collector/rows/table_json.h"

static const tl_field summary_fields[TL_DIFF_FIELDS] = {
    {"execution_id", TL_INT},
    {"baseline_execution_id", TL_INT},
    {"differs", TL_BOOL},
    {"first_package_path", TL_TEXT},
    {"first_dataflow_path_id_string", TL_TEXT},
    {"first_path", TL_TEXT},
    {"from_path", TL_TEXT},
    {"to_path", TL_TEXT},
    {"key", TL_TEXT, TL_LIST},
    {"rows_removed", TL_INT},
    {"rows_added", TL_INT},
    {"rows_changed", TL_INT},
    {"rows_same", TL_INT},
    {"complete", TL_BOOL},
    {"conclusion", TL_TEXT},
};
static const tl_schema summary_schema = {summary_fields, TL_DIFF_FIELDS};

static const tl_field finding_fields[TL_FINDING_FIELDS] = {
    {"kind", TL_TEXT},    {"package_path", TL_TEXT}, {"dataflow_path_id_string", TL_TEXT},
    {"path", TL_TEXT},    {"column", TL_TEXT},       {"message", TL_TEXT},
    {"follows", TL_TEXT}, {"differs", TL_BOOL},      {"weight", TL_INT},
};
static const tl_schema finding_schema = {finding_fields, TL_FINDING_FIELDS};

static const tl_field path_fields[TL_COMPARED_FIELDS] = {
    {"package_path", TL_TEXT}, {"dataflow_path_id_string", TL_TEXT},
    {"path", TL_TEXT},         {"baseline_rows_sent", TL_INT},
    {"rows_sent", TL_INT},     {"compared_by", TL_TEXT},
    {"differs", TL_BOOL},      {"tapped", TL_BOOL},
};
static const tl_schema path_schema = {path_fields, TL_COMPARED_FIELDS};

static const tl_field column_fields[TL_CHANGED_FIELDS] = {{"column", TL_TEXT},
                                                          {"rows_changed", TL_INT}};
static const tl_schema column_schema = {column_fields, TL_CHANGED_FIELDS};

enum { MOST_PARAMETERS = 1000 };

static tl_value rows_of(const tl_flow_path *path)
{
    return path ? tl_count_value(path->rows) : (tl_value){.null = true};
}

static bool is_uncounted(const tl_flow_path *path)
{
    return path && path->rows == TL_UNKNOWN_COUNT;
}

static void record_pair(tl_comparison *self, const tl_path_pair *pair, const tl_flow_path *path)
{
    tl_value row[TL_COMPARED_FIELDS] = {
        tl_text_value(path->name.package_path),
        tl_text_value(path->name.id_string),
        tl_text_value(path->label),
        rows_of(pair->sides[TL_BEFORE]),
        rows_of(pair->sides[TL_AFTER]),
        tl_text_value(pair->compared_by),
        {.boolean = pair->differs},
        {.boolean = pair->tapped},
    };
    tl_table_add(&self->diff->sections[TL_DIFF_PATHS], row);
    if (pair->differs && self->summary[TL_DIFF_FIRST_PATH].null)
        memcpy(&self->summary[TL_DIFF_FIRST_TASK], row, (TL_COMPARED_LABEL + 1) * sizeof *row);
}

static int compare_pair(tl_comparison *self, const tl_flow_path *before, const tl_flow_path *after,
                        tl_error *error)
{
    tl_path_pair pair = {{before, after}, "counts"};
    const tl_flow_path *path = after ?: before;
    if (!path)
        return tl_fail(error, -ENOENT, "neither run has that path");
    self->pair = &pair;
    size_t first_finding = tl_comparison_count(self);
    int result = 0;
    if (before && after) {
        tl_compare_counts(self);
        result = tl_compare_schemas(self, error);
        if (result == 0)
            result = tl_compare_rows(self, error);
    } else {
        tl_comparison_find(
            self, (tl_finding){"path", .weight = TL_WEIGHT_PATH},
            after ? "this path is new, and carried %s" : "this path is missing; it had carried %s",
            is_uncounted(path) ? "an unknown number of rows" : tl_rows_words(path->rows).text);
    }
    if (is_uncounted(before) || is_uncounted(after))
        pair.compared_by = "columns";
    if (after) {
        tl_path_step *step = &self->steps[after - self->flows[TL_AFTER].paths];
        step->first_finding = first_finding;
        step->end_finding = tl_comparison_count(self);
    }
    record_pair(self, &pair, path);
    self->pair = NULL;
    return result;
}

static int compare_paths(tl_comparison *self, tl_error *error)
{
    const tl_path_name *const *chosen = self->request->paths;
    const tl_flow *before = &self->flows[TL_BEFORE], *after = &self->flows[TL_AFTER];
    if (!(self->steps = tl_arena_array(&self->arena, after->count + 1, sizeof *self->steps)))
        return tl_fail_memory(error);
    for (size_t i = 0; i < after->count; i++)
        self->steps[i].earlier = tl_flow_find(before, &after->paths[i].name);
    if (chosen[TL_AFTER]) {
        const tl_flow_path *from = tl_flow_find(before, chosen[TL_BEFORE]);
        const tl_flow_path *to = tl_flow_find(after, chosen[TL_AFTER]);
        if (from && to && tl_comparison_is_of_step(self)) {
            self->summary[TL_DIFF_FROM] = tl_text_value(from->label);
            self->summary[TL_DIFF_TO] = tl_text_value(to->label);
        }
        if (tl_diff_needs_rows(self->request) && !(from && to))
            return tl_fail(error, -ENOENT, "run %lld has no %s, so there are no rows to match",
                           (long long)self->request->runs[from != NULL],
                           chosen[from != NULL]->id_string);
        return compare_pair(self, from, to, error);
    }
    int result = 0;
    for (size_t i = 0; i < after->count && result == 0; i++)
        result = compare_pair(self, self->steps[i].earlier, &after->paths[i], error);
    for (size_t i = 0; i < before->count && result == 0; i++)
        if (!tl_flow_find(after, &before->paths[i].name))
            result = compare_pair(self, &before->paths[i], NULL, error);
    return result;
}

static void note_runs(tl_comparison *self)
{
    const tl_table *runs = &self->diff->sections[TL_DIFF_RUNS];
    tl_table *notes = &self->diff->sections[TL_DIFF_NOTES];
    for (int side = 0; side < TL_SIDES; side++) {
        const tl_value *run = tl_table_row(runs, side);
        long long id = run[TL_RUN_ID].integer;
        if (!tl_run_has_ended(run))
            tl_remark(notes, "run %lld has not ended: this is what it has done so far", id);
        if (run[TL_RUN_LOST].integer || run[TL_RUN_DAMAGED].integer)
            tl_remark(notes, "run %lld lost some of its records, so its counts may be short", id);
    }
}

static size_t count_paths(const tl_comparison *self, const char *compared_by)
{
    const tl_table *paths = &self->diff->sections[TL_DIFF_PATHS];
    size_t count = 0;
    for (size_t i = 0; i < paths->rows; i++)
        count += strcmp(tl_table_row(paths, i)[TL_COMPARED_BY].text.data, compared_by) == 0;
    return count;
}

/* Says what is the same, and how far the values were compared. */
static void describe_sameness(const tl_comparison *self, tl_buffer *text)
{
    static const struct {
        const char *compared_by, *words;
    } extents[] = {
        {"rows", "The rows are the same"},
        {"samples", "Only a sample of the rows was compared"},
        {"profiles", "Only summaries of the values were compared"},
        {"counts", "The values were not compared"},
        {"columns", "The number of rows is unknown"},
    };
    size_t paths = self->diff->sections[TL_DIFF_PATHS].rows;
    if (paths == 0)
        tl_buffer_add_text(
            text, "The outcome is the same. No data was compared: neither run has a path.");
    else
        tl_buffer_printf(text, "The %s%srow counts and columns are the same.",
                         self->request->paths[TL_AFTER] ? "" : "outcome, ",
                         count_paths(self, "columns") ? "known " : "");
    for (size_t i = 0; i < TL_COUNT(extents); i++) {
        size_t count = count_paths(self, extents[i].compared_by);
        if (count == 0)
            continue;
        tl_buffer_printf(text, " %s", extents[i].words);
        if (count < paths)
            tl_buffer_printf(text, " on %zu of %zu paths", count, paths);
        tl_buffer_add_text(text, i == 0 && self->some_columns
                                     ? " in the columns that were kept and not masked."
                                     : ".");
    }
}

static void conclude(tl_comparison *self)
{
    size_t paths = self->diff->sections[TL_DIFF_PATHS].rows;
    bool complete = paths > 0 && count_paths(self, "rows") == paths && !self->some_columns;
    self->summary[TL_DIFF_COMPLETE] = (tl_value){.boolean = complete};
    if (self->summary[TL_DIFF_DIFFERS].boolean)
        return;
    tl_buffer text = {0};
    if (complete && tl_comparison_count(self) == 0)
        tl_buffer_add_text(&text, "No differences.");
    else
        describe_sameness(self, &text);
    const char *copy = tl_arena_text(&self->arena, tl_buffer_text(&text));
    self->summary[TL_DIFF_CONCLUSION] = tl_text_value(copy);
    self->findings.failed |= text.failed || !copy;
    tl_buffer_free(&text);
}

static void note_untapped(tl_comparison *self)
{
    size_t untapped = count_paths(self, "counts");
    if (untapped)
        tl_remark(&self->diff->sections[TL_DIFF_NOTES],
                  "the values on %zu %s were not compared: that takes a tap on both sides, such as "
                  "--tap '*'",
                  untapped, untapped == 1 ? "path" : "paths");
}

static int compare(tl_comparison *self, tl_error *error)
{
    const int64_t *runs = self->request->runs;
    tl_table *sections = self->diff->sections;
    int result = 0;
    for (int side = 0; side < TL_SIDES && result == 0; side++) {
        result = tl_run_read(self->store, runs[side], &sections[TL_DIFF_RUNS], error);
        if (result == 0)
            result = tl_flow_read(&self->flows[side], self->store, runs[side], error);
    }
    if (result < 0)
        return result;
    result = tl_flows_check_overrides(self->flows, TL_SIDES, &self->request->overrides, error);
    if (result < 0)
        return result;
    note_runs(self);
    if (!self->request->paths[TL_AFTER]) {
        tl_compare_outcomes(self);
        tl_compare_code(self);
        tl_compare_variables(self);
        tl_compare_files(self);
        tl_compare_durations(self);
    }
    tl_parameter_changes_read(self->store, runs[TL_BEFORE], runs[TL_AFTER], MOST_PARAMETERS,
                              &sections[TL_DIFF_PARAMETERS]);
    result = compare_paths(self, error);
    if (!self->request->paths[TL_AFTER])
        tl_compare_logs(self);
    note_untapped(self);
    conclude(self);
    tl_comparison_rank(self);
    return result;
}

int tl_diff_read(tl_diff *self, tl_store *store, const tl_diff_request *request, tl_error *error)
{
    *self = (tl_diff){
        .summary = {&summary_schema},
        .sections = {{&tl_run_schema},
                     {&finding_schema},
                     {&path_schema},
                     {&tl_parameter_change_schema},
                     {&tl_profile_schema},
                     {&column_schema},
                     {&tl_cell_schema},
                     {&tl_remark_schema}},
    };
    tl_comparison state = {
        store,
        request,
        self,
        {{.integer = request->runs[TL_AFTER]}, {.integer = request->runs[TL_BEFORE]}},
    };
    for (size_t i = TL_DIFF_FIRST_TASK; i < TL_DIFF_FIELDS; i++)
        state.summary[i].null = true;
    int result = compare(&state, error);
    tl_table_add(&self->summary, state.summary);
    if (result == 0)
        result = tl_table_check(&self->summary, store, error);
    for (size_t i = 0; i < TL_DIFF_SECTIONS && result == 0; i++)
        result = tl_table_check(&self->sections[i], store, error);
    tl_flow_free(&state.flows[TL_BEFORE]);
    tl_flow_free(&state.flows[TL_AFTER]);
    tl_buffer_free(&state.findings);
    tl_arena_free(&state.arena);
    return result;
}

void tl_diff_json(const tl_diff *self, tl_buffer *out)
{
    static const char *const names[TL_DIFF_SECTIONS] = {
        "runs", "findings", "paths", "parameters", "profiles", "changed_columns", "cells", "notes"};
    tl_json_begin_row(NULL, &self->summary, 0, out);
    for (size_t i = 0; i < TL_DIFF_SECTIONS; i++)
        tl_json_table(names[i], &self->sections[i], out);
    tl_json_end_line(out);
}

void tl_diff_free(tl_diff *self)
{
    tl_table_free(&self->summary);
    for (size_t i = 0; i < TL_DIFF_SECTIONS; i++)
        tl_table_free(&self->sections[i]);
}
