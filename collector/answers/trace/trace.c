#include "collector/answers/trace/trace.h"

#include "collector/answers/notes.h"
#include "collector/answers/runs/paths.h"
#include "collector/answers/runs/runs.h"
#include "collector/answers/trace/cells.h"
#include "collector/answers/words.h"
#include "collector/rows/cells.h"
#include "collector/rows/row_source.h"
#include "collector/rows/table_json.h"
#include "proto/base/names.h"

static const tl_field summary_fields[TL_TRACE_FIELDS] = {
    {"execution_id", TL_INT}, {"package_name", TL_TEXT}, {"column", TL_TEXT},
    {"value", TL_TEXT},       {"found", TL_BOOL},
};
static const tl_schema summary_schema = {summary_fields, TL_TRACE_FIELDS};

static const tl_field step_fields[TL_STEP_FIELDS] = {
    {"step", TL_INT},  {"package_path", TL_TEXT}, {"dataflow_path_id_string", TL_TEXT},
    {"path", TL_TEXT}, {"verdict", TL_TEXT},      {"reason", TL_TEXT},
    {"rows", TL_INT},  {"after_step", TL_INT},    {"message", TL_TEXT},
};
static const tl_schema step_schema = {step_fields, TL_STEP_FIELDS};

static const tl_field cell_fields[TL_TRACE_CELL_FIELDS] = {
    {"step", TL_INT},        {"position", TL_INT},        {"column", TL_TEXT},
    {"change", TL_TEXT},     {"previous_value", TL_TEXT}, {"value", TL_TEXT},
    {"difference", TL_TEXT},
};
static const tl_schema cell_schema = {cell_fields, TL_TRACE_CELL_FIELDS};

typedef struct step {
    const tl_flow_path *path;
    tl_key_search search;
    tl_span value; /* of the key from here on, as a step may rewrite it */
    bool rewritten;

    /* The nearest step upstream that is sure to have had the key. NULL if there is none, or if the
     * key is known to have gone since. */
    const struct step *origin;
    bool direct;     /* no path that could not see it lies between */
    uint64_t inflow; /* rows with the key on all the paths into this one */
} step;

typedef struct {
    tl_store *store;
    const char *column;
    const tl_trace_request *request;
    tl_trace *trace;
    tl_flow flow;
    step *steps;
    tl_buffer text;
    tl_arena arena;
} tracer;

/* ---- Following the key ---- */

static int search_path(tracer *self, step *here, tl_error *error)
{
    tl_search_key wanted = {self->column, here->value, self->request->pass,
                            &self->request->overrides};
    return tl_key_search_run(&here->search, self->store, self->flow.run, here->path, wanted, error);
}

static void find_origin(tracer *self, step *here)
{
    const tl_flow_path *path = here->path;
    for (size_t i = 0; i < path->input_count; i++) {
        const step *input = &self->steps[path->inputs[i]];
        const step *origin = input->search.count    ? input
                             : input->search.unseen ? input->origin
                                                    : NULL;
        here->inflow += origin ? origin->search.count : 0;
        if (origin && (!here->origin || origin->search.count > here->origin->search.count)) {
            here->origin = origin;
            here->direct = origin == input;
        }
    }
}

/* Whether several paths lead into the component that this one leaves. */
static bool is_joined(const step *here)
{
    return here->path->input_count > 1;
}

/* A join has lost nothing while it gives as many rows as one of its inputs had. */
static void prefer_smaller_origin(tracer *self, step *here)
{
    for (size_t i = 0; is_joined(here) && i < here->path->input_count; i++) {
        const step *input = &self->steps[here->path->inputs[i]];
        if (here->search.count < here->origin->search.count && input->search.count &&
            input->search.count <= here->search.count) {
            here->origin = input;
            here->direct = true;
        }
    }
}

/* Where a step passed on as many rows as it took, and the row in the key's place is mostly the
 * same, the key was rewritten and not dropped. After a join, a row's place says nothing. */
static int look_for_new_key(tracer *self, step *here, tl_error *error)
{
    const tl_key_search *earlier = &here->origin->search;
    tl_key_search *search = &here->search;
    if (search->key < 0 || !tl_kept_is_whole(&search->kept) || !tl_kept_is_whole(&earlier->kept) ||
        search->kept.rowset.rows != earlier->kept.rowset.rows)
        return 0;
    tl_cell_changes changes = {0};
    int result = tl_key_search_take(search, self->store, earlier->first, error);
    if (result == 0)
        result = tl_trace_cells(self->store, earlier, search, 0, NULL, &changes, error);
    if (result < 0 || changes.same == 0 || changes.same < 2 * (changes.changed - 1)) {
        search->count = search->rows.rows = 0;
        return result;
    }
    tl_value key = tl_cell_text(&search->rows.columns[search->key], 0, &self->text);
    here->rewritten = true;
    if (key.null)
        return 0;
    here->value =
        (tl_span){tl_arena_copy(&self->arena, key.text.data, key.text.size), key.text.size};
    if (!here->value.data)
        return tl_fail_memory(error);
    tl_key_search_free(search);
    return search_path(self, here, error);
}

static int follow(tracer *self, step *here, tl_span value, tl_error *error)
{
    find_origin(self, here);
    here->value = here->origin ? here->origin->value : value;
    int result = search_path(self, here, error);
    if (result == 0 && here->origin)
        prefer_smaller_origin(self, here);
    if (result == 0 && here->search.count == 0 && here->origin && !is_joined(here))
        result = look_for_new_key(self, here, error);
    return result;
}

/* ---- Saying what happened. Each of these writes the message and returns the verdict. ---- */

static const char *explain_unseen(tracer *self, const tl_key_search *search)
{
    const tl_kept *kept = &search->kept;
    tl_buffer *text = &self->text;
    switch (search->unseen) {
    case TL_UNSEEN_NO_TAP:
        if (kept->rowset.rows)
            tl_buffer_printf(text, "%s the last %s, with no tap for the others",
                             search->count ? "among" : "not among",
                             tl_rows_words(kept->rowset.rows).text);
        else
            tl_buffer_add_text(text, kept->pruned ? "the tap's rows were pruned" : "no tap");
        break;
    case TL_UNSEEN_NO_COLUMN:
        tl_buffer_printf(text, "the path has no column %s", self->column);
        break;
    case TL_UNSEEN_COLUMN_NOT_KEPT:
        tl_buffer_printf(text, "the tap left out the column %s", self->column);
        break;
    case TL_UNSEEN_MASKED:
        tl_buffer_printf(text, "%s is masked", self->column);
        break;
    default:
        tl_buffer_add_text(text, search->count                        ? "perhaps more"
                                 : search->unseen == TL_UNSEEN_SAMPLE ? "outside the sample"
                                 : search->unseen == TL_UNSEEN_FILTER ? "outside the tap's filter"
                                 : search->unseen == TL_UNSEEN_CAP    ? "perhaps past the cap"
                                                                      : "perhaps missed");
        tl_buffer_add_text(text, ": the tap is ");
        tl_kept_describe(kept, text);
    }
    return "not_captured";
}

static const char *explain_absence(tracer *self, const step *here)
{
    const step *origin = here->origin, *unseen = NULL;
    if (!origin)
        return "absent";
    for (const tl_flow_path *path = here->path->first_output; path; path = path->next_output) {
        const step *other = &self->steps[path - self->flow.paths];
        if (other == here)
            continue;
        if (other->search.count) {
            tl_buffer_printf(&self->text, "it took %s", other->path->label);
            return "absent";
        }
        unseen = other->search.unseen ? other : unseen;
    }
    tl_buffer_printf(&self->text,
                     here->direct ? "it left %s and did not come out here"
                                  : "here, or on an unseen path since %s",
                     origin->path->label);
    if (unseen)
        tl_buffer_printf(&self->text, "; it may have taken %s", unseen->path->label);
    else if (here->path->rows >= 0 && here->path->rows == origin->path->rows && !is_joined(here))
        tl_buffer_add_text(&self->text, "; as many rows did, so the key may have been rewritten");
    return "dropped";
}

static void list_passes(const tl_key_search *search, tl_buffer *text)
{
    enum { LISTED = 4 };
    for (size_t i = 0; i < search->pass_count && i < LISTED; i++) {
        if (search->pass_count > 1)
            tl_buffer_printf(text, "%s %s", i ? "," : ":",
                             tl_count_words(search->passes[i].rows).text);
        tl_buffer_printf(text, " in pass %lld", (long long)search->passes[i].pass);
    }
    if (search->pass_count > LISTED)
        tl_buffer_printf(text, ", the rest in %zu more", search->pass_count - LISTED);
}

/* What one pass of a loop gains must not hide what another loses. Returns whether one does lose. A
 * join may give fewer rows than its larger input had, so there only none is a loss. */
static bool explain_lost_pass(tracer *self, const step *here)
{
    const tl_key_search *found = &here->search, *earlier = &here->origin->search;
    if (here->rewritten || found->unseen || !found->pass_count || found->count < earlier->count ||
        strcmp(here->path->name.package_path, here->origin->path->name.package_path) != 0)
        return false;
    const tl_pass_count *next = found->passes, *end = next + found->pass_count;
    for (size_t i = 0; i < earlier->pass_count; i++) {
        tl_pass_count before = earlier->passes[i];
        while (next < end && next->pass < before.pass)
            next++;
        uint64_t after = next < end && next->pass == before.pass ? next->rows : 0;
        if (after < (is_joined(here) ? 1 : before.rows)) {
            tl_buffer_printf(&self->text, "%s → %s in pass %lld, but %s in all",
                             tl_rows_words(before.rows).text, tl_rows_words(after).text,
                             (long long)before.pass, tl_rows_words(found->count).text);
            return true;
        }
    }
    return false;
}

static const char *explain_found(tracer *self, const step *here, const tl_cell_changes *changes)
{
    if (here->origin && explain_lost_pass(self, here))
        return "reduced";
    const step *origin = here->origin;
    uint64_t count = here->search.count, earlier = origin ? origin->search.count : count;
    const char *verdict = changes->changed || changes->reshaped ? "changed" : "seen";
    bool more = origin && count > earlier && count != here->inflow && !origin->search.unseen;
    if (here->rewritten) {
        tl_buffer_printf(&self->text, "%s, with the key rewritten", tl_rows_words(count).text);
    } else if (more || (count < earlier && !here->search.unseen)) {
        tl_buffer_printf(&self->text, "%s → %s", tl_rows_words(earlier).text,
                         tl_rows_words(count).text);
        if (origin && !here->direct)
            tl_buffer_printf(&self->text, " since %s", origin->path->label);
        verdict = more ? "multiplied" : "reduced";
    } else {
        tl_buffer_printf(&self->text, "%s%s", tl_rows_words(count).text,
                         count > 1 && !origin && !here->search.pass_count ? ": the key repeats"
                                                                          : "");
    }
    list_passes(&here->search, &self->text);
    if (here->search.unseen) {
        tl_buffer_add_text(&self->text, ", ");
        explain_unseen(self, &here->search);
    }
    return verdict;
}

static int add_step(tracer *self, const step *here, tl_error *error)
{
    static const char *const reasons[] = {NULL,        "no_tap", "no_column", "column_not_kept",
                                          "masked",    "sample", "filter",    "cap",
                                          "incomplete"};
    const tl_key_search *search = &here->search;
    int64_t number = here - self->steps + 1;
    tl_cell_changes changes = {0};
    /* Of more rows than are held, the first may be other ones on each path. */
    const tl_key_search *earlier =
        here->origin && here->origin->search.count <= TL_SEARCH_ROWS ? &here->origin->search : NULL;
    int result = search->count ? tl_trace_cells(self->store, earlier, search, number,
                                                &self->trace->cells, &changes, error)
                               : 0;
    self->text.size = 0;
    const char *verdict = search->count    ? explain_found(self, here, &changes)
                          : search->unseen ? explain_unseen(self, search)
                                           : explain_absence(self, here);
    tl_value row[TL_STEP_FIELDS] = {
        {.integer = number},
        tl_text_value(here->path->name.package_path),
        tl_text_value(here->path->name.id_string),
        tl_text_value(here->path->label),
        tl_text_value(verdict),
        tl_text_value(reasons[search->unseen]),
        {.unsigned_integer = search->count, .null = !search->count && search->unseen},
        {.integer = here->origin ? here->origin - self->steps + 1 : 0, .null = !here->origin},
        {.text = tl_buffer_span(&self->text)},
    };
    tl_table_add(&self->trace->steps, row);
    return result == 0 && self->text.failed ? tl_fail_memory(error) : result;
}

/* ---- The whole run ---- */

static int check_column(const tracer *self, tl_error *error)
{
    tl_nearest nearest = {.wanted = self->column};
    if (self->flow.count == 0)
        return tl_fail(error, -ENOENT, "run %lld has no paths, so there are no rows to follow",
                       (long long)self->flow.run);
    for (size_t i = 0; i < self->flow.count; i++) {
        if (self->steps[i].search.key >= 0)
            return 0;
        tl_span columns = tl_table_row(&self->flow.listed, i)[TL_PATH_COLUMNS].text, name;
        while (tl_list_next(&columns, &name)) {
            if (tl_name_equal(name.data, self->column))
                return 0;
            tl_nearest_offer(&nearest, name.data);
        }
    }
    return tl_nearest_fail(&nearest, "column", error);
}

static int sum_up(tracer *self, const char *value, tl_error *error)
{
    tl_table run = {&tl_run_schema}, *notes = &self->trace->notes;
    tl_buffer hidden = {0};
    bool found = false, untapped = false;
    for (const step *each = self->steps; each < self->steps + self->flow.count; each++) {
        found |= each->search.count > 0;
        untapped |= each->search.unseen == TL_UNSEEN_NO_TAP;
        if (each->search.kept.source.tap)
            tl_row_source_note_hidden(&each->search.kept.source, self->store, TL_ALL_COLUMNS,
                                      &hidden);
        tl_reading_note(&each->search.reading, self->column, TL_USE_MATCH, &hidden);
        if (each->search.pass_count > 1)
            tl_remark(notes, "the key is in several passes of a loop; --pass N follows it in one");
        if (each->search.count > TL_SEARCH_ROWS)
            tl_remark(notes, "where over %d rows have the key, they are counted but not compared",
                      TL_SEARCH_ROWS);
    }
    tl_remark_lines(notes, &hidden);
    tl_buffer_free(&hidden);
    int result = tl_run_read(self->store, self->flow.run, &run, error);
    if (result == 0) {
        const tl_value *row = tl_table_row(&run, 0);
        if (!tl_run_is(row, TAPLINE__STATUS__SUCCEEDED))
            tl_remark(notes, "the run %s, so a row that looks dropped may %s",
                      tl_run_has_ended(row) ? "did not succeed" : "has not ended",
                      tl_run_has_ended(row) ? "never have got that far" : "be on its way");
        tl_table_add(&self->trace->summary, (tl_value[]){row[TL_RUN_ID],
                                                         row[TL_RUN_PACKAGE],
                                                         tl_text_value(self->column),
                                                         tl_text_value(value),
                                                         {.boolean = found}});
    }
    if (untapped)
        tl_remark(notes, "some paths have no tap; to see them all, run it again with --tap '*'");
    tl_table_free(&run);
    return result;
}

int tl_trace_read(tl_trace *self, tl_store *store, const tl_trace_request *request, tl_error *error)
{
    *self = (tl_trace){{&summary_schema}, {&step_schema}, {&cell_schema}, {&tl_remark_schema}};
    tracer state = {store, request->column, request, self};
    int result = tl_flow_read(&state.flow, store, request->run, error)
                     ?: tl_flows_check_overrides(&state.flow, 1, &request->overrides, error);
    size_t count = state.flow.count;
    if (!(state.steps = tl_arena_array(&state.arena, count + 1, sizeof *state.steps)))
        result = tl_fail_memory(error);
    for (size_t i = 0; i < count && result == 0; i++) {
        state.steps[i].path = &state.flow.paths[i];
        result = follow(&state, &state.steps[i], tl_span_of(request->value), error);
    }
    if (result == 0)
        result = check_column(&state, error);
    for (size_t i = 0; i < count && result == 0; i++)
        result = add_step(&state, &state.steps[i], error);
    if (result == 0)
        result = sum_up(&state, request->value, error);
    const tl_table *const tables[] = {&self->summary, &self->steps, &self->cells, &self->notes};
    for (size_t i = 0; i < TL_COUNT(tables) && result == 0; i++)
        result = tl_table_check(tables[i], store, error);
    for (size_t i = 0; state.steps && i < count; i++)
        tl_key_search_free(&state.steps[i].search);
    tl_flow_free(&state.flow);
    tl_buffer_free(&state.text);
    tl_arena_free(&state.arena);
    return result;
}

void tl_trace_json(const tl_trace *self, tl_buffer *out)
{
    tl_json_begin_row(NULL, &self->summary, 0, out);
    tl_json_table("steps", &self->steps, out);
    tl_json_table("cells", &self->cells, out);
    tl_json_table("notes", &self->notes, out);
    tl_json_end_line(out);
}

void tl_trace_free(tl_trace *self)
{
    tl_table_free(&self->summary);
    tl_table_free(&self->steps);
    tl_table_free(&self->cells);
    tl_table_free(&self->notes);
}
