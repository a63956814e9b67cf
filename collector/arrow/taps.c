#include "collector/arrow/taps.h"

#include <sys/param.h>

#include "collector/arrow/taps_read.h"
#include "collector/rows/row_source.h"

enum { ADDED_COLUMNS = 2, SHARED_CELLS = 16384 /* fewer are not worth a thread */ };

typedef struct {
    const tl_taps_request *request;
    tl_store *store;
    tl_taps_plan *plan;
    tl_arena *arena;
    tl_buffer *run_notes; /* one for each run */
    tl_field *fields;
    size_t width;
    bool has_strays;
    atomic_size_t next_reading;
} planner;

static void close_rowset(void *rowset)
{
    tl_rowset_close(rowset);
}

static int open_run(planner *self, size_t index, tl_error *error)
{
    const tl_row_source *source = &self->request->sources[index];
    tl_dataset *dataset = &self->plan->dataset;
    tl_rowset *rowset = tl_arena_object(self->arena, sizeof *rowset, close_rowset);
    if (!rowset)
        return tl_fail_memory(error);
    /* The notes come first: a run that ends in between must not pass for complete. */
    int result = tl_row_source_notes(source, self->store, &self->run_notes[index], error);
    result = result ?: tl_rowset_open(rowset, self->store, source, error);
    if (result < 0)
        return result;
    tl_rowset_override(rowset, &self->request->overrides);
    self->plan->runs[index] = (tl_planned_run){source->run, rowset, dataset->batch_count};
    dataset->batch_count += rowset->block_count;
    dataset->rows += (int64_t)rowset->rows;
    return 0;
}

/* ---- Names ---- */

/* Lists the columns that any run has, in the order that they first appear. */
static int join_names(planner *self, tl_schema *all, tl_error *error)
{
    tl_buffer fields = {0};
    for (size_t i = 0; i < self->plan->run_count && !fields.failed; i++) {
        const tl_schema *own = &self->plan->runs[i].rowset->schema;
        tl_schema known = {(tl_field *)fields.data, fields.size / sizeof(tl_field)};
        const int *pairs = tl_schema_pair(own, &known, false, self->arena);
        fields.failed = !pairs;
        for (size_t column = 0; pairs && column < own->width; column++)
            if (pairs[column] < 0)
                tl_buffer_add(&fields, &own->fields[column], sizeof(tl_field));
    }
    *all = (tl_schema){
        (tl_field *)tl_arena_copy(self->arena, tl_buffer_span(&fields).data, fields.size),
        fields.size / sizeof(tl_field)};
    bool failed = fields.failed || !all->fields;
    tl_buffer_free(&fields);
    return failed ? tl_fail_memory(error) : 0;
}

static void add_own_column(planner *self, int kind)
{
    for (size_t i = 0; i < self->width; i++)
        if (self->plan->runs[0].columns[i].column == kind)
            return;
    for (size_t i = 0; i < self->plan->run_count; i++)
        self->plan->runs[i].columns[self->width].column = kind;
    self->fields[self->width++] =
        kind == TL_PLAN_RUN ? (tl_field){"_run", TL_INT} : (tl_field){"_strays", TL_TEXT};
}

static int choose_columns(planner *self, const tl_schema *all, tl_error *error)
{
    const tl_taps_request *request = self->request;
    tl_planned_run *runs = self->plan->runs;
    size_t count = request->column_count ?: all->width;
    self->fields = tl_arena_array(self->arena, count + ADDED_COLUMNS, sizeof *self->fields);
    const int **pairs = tl_arena_array(self->arena, request->source_count, sizeof *pairs);
    for (size_t i = 0; i < request->source_count; i++) {
        runs[i].columns = tl_arena_array(self->arena, count + ADDED_COLUMNS, sizeof *runs->columns);
        if (!self->fields || !pairs || !runs[i].columns ||
            !(pairs[i] = tl_schema_pair(all, &runs[i].rowset->schema, false, self->arena)))
            return tl_fail_memory(error);
    }
    for (size_t chosen = 0; chosen < count; chosen++) {
        const char *name = request->column_count ? request->columns[chosen] : NULL;
        int column = name ? tl_schema_find(all, name, error) : (int)chosen;
        if (name && column < 0) {
            bool is_run = strcmp(name, "_run") == 0;
            if (!is_run && strcmp(name, "_strays") != 0)
                return column;
            add_own_column(self, is_run ? TL_PLAN_RUN : TL_PLAN_STRAYS);
            continue;
        }
        for (size_t i = 0; i < request->source_count; i++)
            runs[i].columns[self->width].column = pairs[i][column];
        self->fields[self->width++] = (tl_field){all->fields[column].name};
    }
    return 0;
}

/* ---- Types ---- */

/* Finding a reading takes a pass over the column, so the cores share them out. A rowset remembers
 * them, and a failure is met again by whoever asks next. */
static void *find_readings(void *argument)
{
    planner *self = argument;
    tl_store *store = NULL;
    if (tl_store_open_reader(&self->plan->home, &store, NULL) < 0)
        return NULL;
    for (size_t job; (job = self->next_reading++) < self->plan->run_count * self->width;) {
        const tl_planned_run *run = &self->plan->runs[job / self->width];
        int column = run->columns[job % self->width].column;
        if (column >= 0)
            (void)tl_rowset_reading(run->rowset, store, (size_t)column, &(tl_reading){0}, NULL);
    }
    tl_store_close(store);
    return NULL;
}

static tl_reading widest(tl_reading one, const tl_reading *other)
{
    int scale = MAX(one.scale, other->scale);
    if (one.type == other->type)
        return tl_reading_of_type(one.type, one.type == TL_TEXT ? 0 : scale);
    if (tl_type_is_number(one.type) && tl_type_is_number(other->type))
        return tl_type_is_real(one.type) || tl_type_is_real(other->type)
                   ? tl_reading_of_type(TL_DOUBLE, 0)
                   : tl_reading_of_type(TL_DECIMAL, scale);
    bool days_and_times =
        MIN(one.type, other->type) == TL_DATE && MAX(one.type, other->type) == TL_TIMESTAMP;
    return days_and_times ? tl_reading_of_type(TL_TIMESTAMP, scale) : (tl_reading){0};
}

/* A column of blanks is read as text, but says nothing against the type of other runs. */
static bool is_blank(const planner *self, const tl_planned_run *run, const tl_planned_column *own)
{
    tl_evidence evidence = {0};
    return self->plan->run_count > 1 && own->reading.type == TL_TEXT &&
           tl_rowset_evidence(run->rowset, self->store, (size_t)own->column, &evidence, NULL) ==
               0 &&
           evidence.values == 0;
}

static int choose_type(planner *self, size_t index, tl_error *error)
{
    tl_field *field = &self->fields[index];
    tl_planned_run *runs = self->plan->runs;
    tl_reading joined = {0};
    bool has_type = false;
    for (size_t i = 0; i < self->plan->run_count; i++) {
        tl_planned_column *own = &runs[i].columns[index];
        if (own->column < 0)
            continue;
        int result = tl_rowset_reading(runs[i].rowset, self->store, (size_t)own->column,
                                       &own->reading, error);
        if (result < 0)
            return result;
        if (is_blank(self, &runs[i], own))
            continue;
        joined = widest(has_type ? joined : own->reading, &own->reading);
        has_type = true;
    }
    if (has_type)
        *field = (tl_field){field->name, joined.type, joined.scale};
    return 0;
}

/* Has each run give the column in the dataset's type, and notes what that does to its values. */
static void apply_type(planner *self, size_t index)
{
    const tl_field *field = &self->fields[index];
    for (size_t i = 0; i < self->plan->run_count; i++) {
        tl_reading *reading = &self->plan->runs[i].columns[index].reading;
        tl_buffer *notes = &self->run_notes[i];
        bool typed = reading->type != TL_TEXT;
        if (typed && reading->type != field->type && field->type != TL_DECIMAL)
            tl_buffer_printf(
                notes, "%s is read as %s, but is given as %s to match the other runs\n",
                field->name, tl_reading_name(reading), tl_reading_name(&(tl_reading){field->type}));
        if (typed == (field->type != TL_TEXT) && reading->doubt != TL_DOUBT_CODES) {
            tl_reading_note(reading, field->name, TL_USE_MATCH | TL_USE_MEASURE, notes);
            self->has_strays |= reading->strays > 0;
        }
        reading->type = field->type;
        reading->scale = field->scale;
    }
}

static int choose_types(planner *self, tl_error *error)
{
    if ((uint64_t)self->plan->dataset.rows * self->width >= SHARED_CELLS)
        tl_share_work(find_readings, self, self->plan->run_count * self->width);
    for (size_t i = 0; i < self->width; i++) {
        int result = choose_type(self, i, error);
        if (result < 0)
            return result;
        apply_type(self, i);
    }
    return 0;
}

/* ---- The plan ---- */

static int check_filter(planner *self, size_t index, tl_error *error)
{
    const tl_planned_run *run = &self->plan->runs[index];
    tl_expr *filter = NULL;
    int result = tl_rowset_filter(run->rowset, self->store, self->plan->where, &filter, error);
    tl_expr_free(filter);
    if (result < 0 && self->request->by_run)
        tl_error_prefix(error, "run %lld", (long long)run->run);
    tl_rowset_note_filter(run->rowset, self->store, self->plan->where, &self->run_notes[index]);
    return result;
}

static int make_plan(planner *self, tl_error *error)
{
    const tl_taps_request *request = self->request;
    int result = 0;
    for (size_t i = 0; result == 0 && i < request->source_count; i++)
        result = open_run(self, i, error);
    tl_schema all;
    result = result ?: join_names(self, &all, error);
    result = result ?: tl_overrides_check(&request->overrides, &all, 1, error);
    result = result ?: choose_columns(self, &all, error);
    if (result == 0 && !request->text)
        result = choose_types(self, error);
    for (size_t i = 0; result == 0 && request->where && i < request->source_count; i++)
        result = check_filter(self, i, error);
    if (result != 0)
        return result;
    if (request->by_run)
        add_own_column(self, TL_PLAN_RUN);
    if (self->has_strays && !request->column_count)
        add_own_column(self, TL_PLAN_STRAYS);
    if (request->where)
        self->plan->dataset.rows = -1;
    return tl_dataset_set_fields(&self->plan->dataset, self->fields, self->width, error);
}

int tl_dataset_of_taps(tl_store *store, const tl_taps_request *request, tl_dataset **dataset,
                       tl_buffer *notes, tl_error *error)
{
    size_t count = request->source_count;
    tl_taps_plan *plan = tl_dataset_new(sizeof *plan);
    if (!plan)
        return tl_fail_memory(error);
    *dataset = &plan->dataset;
    planner self = {request, store, plan, &plan->dataset.arena};
    plan->dataset.read = tl_taps_plan_read;
    plan->home = *tl_store_home(store);
    plan->where = tl_arena_text(self.arena, request->where);
    plan->runs = tl_arena_array(self.arena, count, sizeof *plan->runs);
    plan->run_count = count;
    self.run_notes = tl_arena_array(self.arena, count, sizeof *self.run_notes);
    if (!plan->runs || !self.run_notes || (request->where && !plan->where))
        return tl_fail_memory(error);

    int result = make_plan(&self, error);
    for (size_t i = 0; i < count; i++) {
        const char *line = tl_buffer_text(&self.run_notes[i]);
        for (const char *end; (end = strchr(line, '\n')); line = end + 1) {
            if (request->by_run)
                tl_buffer_printf(notes, "run %lld: ", (long long)request->sources[i].run);
            tl_buffer_add(notes, line, (size_t)(end + 1 - line));
        }
        tl_buffer_free(&self.run_notes[i]);
    }
    return result;
}
