#include "collector/answers/series/figure.h"

#include "collector/answers/flow/flow.h"
#include "collector/answers/verdict/checks.h"
#include "collector/answers/verdict/groups.h"
#include "collector/answers/verdict/verdict.h"
#include "collector/store/profiles.h"
#include "proto/value/value_text.h"

enum { LOGS_SEARCHED_MAX = 50 };

static bool is(const char *text, const char *word)
{
    return text && strcmp(text, word) == 0;
}

#define PATH_IN_RUN " JOIN tasks t ON t.id = p.task WHERE p.run = ?1 AND t.package_path = ?2"

static double select_number(tl_meter *self, const char *sql, int64_t run, const char *task,
                            const char *name, const char *more)
{
    sqlite3_stmt *row = tl_store_select(self->store, sql, tl_sql_int(run), tl_sql_text(task),
                                        tl_sql_text(name), tl_sql_text(more));
    double value = tl_store_step(self->store, row) && tl_text_is_number(tl_sql_column_span(row, 0))
                       ? sqlite3_column_double(row, 0)
                       : NAN;
    tl_store_finish(self->store, row);
    return fabs(value) < 1e100 ? value : NAN;
}

/* As in the verdict, a run that does not open a path which earlier ones had gives it no rows. */
static double rows_of(tl_meter *self, int64_t run, const char *task, const char *path)
{
    return select_number(
        self,
        "SELECT CASE WHEN max(p.uncounted) THEN NULL WHEN count(*) THEN sum(p.rows) ELSE"
        " (SELECT 0 FROM paths q JOIN tasks k ON k.id = q.task WHERE q.id_string = ?3"
        "  AND k.package_path = ?2 AND q.run IN (SELECT id FROM runs WHERE id < ?1 AND package ="
        "  (SELECT package FROM runs WHERE id = ?1) ORDER BY id DESC LIMIT 35)) END, ?4"
        " FROM paths p" PATH_IN_RUN " AND p.id_string = ?3",
        run, task, path, NULL);
}

static double read_step(tl_meter *self, int64_t run)
{
    const tl_figure *figure = &self->figure;
    double before = rows_of(self, run, figure->from_task, figure->from);
    double after = rows_of(self, run, figure->task, figure->path);
    double kept = is(figure->name, "lost rows") ? after / before : before / after;
    return isfinite(kept) ? fmax(1 - kept, 0) : NAN;
}

/* Naming a count takes a query, so it is found by name once and after that by its series. */
static double read_count(tl_meter *self, int64_t run)
{
    bool searches = !self->series && self->logs_searched++ < LOGS_SEARCHED_MAX;
    const tl_log_summary *log =
        tl_log_summary_find(self->store, run, &self->scratch, &self->logs_read);
    for (size_t i = 0; log && i < log->n_counts; i++) {
        const tl_log_count *count = log->counts[i];
        if (searches &&
            is(self->figure.name, tl_log_count_names(self->store, count, &self->scratch).figure))
            self->series = count->series;
        if (count->series == self->series)
            return count->value;
    }
    return NAN;
}

const tl_profile *tl_meter_profile(tl_meter *self, int64_t run)
{
    tl_arena_clear(&self->scratch);
    return tl_profiles_read_one(self->store, run, self->figure.task, self->figure.path,
                                &self->scratch);
}

static const tl_column_profile *column_in(tl_meter *self, int64_t run)
{
    const tl_profile *profile = tl_meter_profile(self, run);
    for (size_t i = 0; profile && i < profile->n_columns; i++)
        if (is(self->figure.column, profile->columns[i]->name))
            return profile->columns[i];
    return NULL;
}

static double read_column(tl_meter *self, int64_t run)
{
    const tl_column_profile *column = column_in(self, run);
    tl_group group;
    if (!column)
        return NAN;
    if (!tl_group_parse(self->figure.name, &group))
        return tl_figure_measure(self->figure.name, column);
    double share = tl_group_measure(&group, column);
    if (!self->label && group.label && *group.label)
        self->label = tl_arena_text(self->arena, group.label);
    return share;
}

double tl_meter_read(tl_meter *self, int64_t run)
{
    const tl_figure *figure = &self->figure;
    tl_arena_clear(&self->scratch);
    if (is(figure->kind, "count"))
        return read_count(self, run);
    if (is(figure->kind, "step"))
        return read_step(self, run);
    if (is(figure->kind, "duration"))
        return select_number(self,
                             "SELECT sum(duration) / 1e9, ?4 FROM tasks WHERE run = ?1"
                             " AND package_path = ?2",
                             run, figure->task, NULL, NULL);
    if (is(figure->kind, "variable"))
        return select_number(self,
                             "SELECT p.value, ?4 FROM task_values p" PATH_IN_RUN
                             " AND p.kind = 1 AND p.name = ?3 ORDER BY p.id DESC",
                             run, figure->task, figure->name, NULL);
    if (is(figure->kind, TL_FINDING_CHECK))
        return select_number(self,
                             "SELECT sum(c.matched) FROM taps w CROSS JOIN captures c"
                             " ON c.tap = w.id CROSS JOIN paths p ON p.id = c.path" PATH_IN_RUN
                             " AND p.id_string = ?3 AND w.run = ?1 AND w.alert AND"
                             " coalesce(w.filter, '" TL_CHECK_OF_ANY_ROW "') = ?4"
                             " GROUP BY w.id ORDER BY 1 DESC",
                             run, figure->task, figure->path, figure->name);
    if (figure->column)
        return read_column(self, run);
    if (is(figure->name, "rows"))
        return rows_of(self, run, figure->task, figure->path);
    const tl_profile *profile = tl_meter_profile(self, run);
    return profile && profile->sampled && profile->rows
               ? (double)profile->repeated / (double)profile->rows
               : NAN;
}

bool tl_meter_open(tl_meter *self)
{
    static const tl_figure_style rows = {TL_SCALE_SIZE, tl_whole_words, .follows_time = true},
                                 share = {TL_SCALE_SHARE, tl_percent_words};
    const tl_figure *figure = &self->figure;
    self->style = rows;
    if (is(figure->kind, "duration"))
        self->style.words = tl_seconds_words;
    else if (is(figure->kind, "variable") || is(figure->kind, "count"))
        self->style.words = tl_number_words;
    else if (!figure->path)
        return false;
    else if (figure->column && !tl_group_parse(figure->name, &(tl_group){0}))
        return tl_figure_style_of(figure->name, &self->style);
    else if (figure->column || is(figure->kind, "step") || is(figure->name, "repeated rows"))
        self->style = share;
    else
        return is(figure->kind, TL_FINDING_CHECK) || is(figure->name, "rows");
    return true;
}

void tl_meter_close(tl_meter *self)
{
    tl_arena_free(&self->scratch);
}

/* ---- The figure behind a finding ---- */

static const char *keep(tl_meter *self, const char *text)
{
    const char *copy = text ? tl_arena_text(self->arena, text) : NULL;
    if (text && !copy)
        tl_store_fail_memory(self->store);
    return copy;
}

/* A finding does not store which input it compared the path with, but its value tells. */
static bool find_input(tl_meter *self, int64_t run, double value)
{
    tl_figure *figure = &self->figure;
    tl_flow flow = {0};
    tl_path_name name = {.package_path = figure->task, .id_string = figure->path};
    const tl_flow_path *path =
        tl_flow_read(&flow, self->store, run, NULL) == 0 ? tl_flow_find(&flow, &name) : NULL;
    bool found = false;
    for (size_t i = 0; path && i < path->input_count && !found; i++) {
        figure->from_task = keep(self, flow.paths[path->inputs[i]].name.package_path);
        figure->from = keep(self, flow.paths[path->inputs[i]].name.id_string);
        found = fabs(read_step(self, run) - value) < 1e-9;
    }
    tl_flow_free(&flow);
    return found;
}

/* Names the commonest value or shape that the run has, and that its baseline does not. */
static bool find_new_group(tl_meter *self, int64_t run, bool is_shape)
{
    tl_group groups[TL_GROUPS_MAX];
    const tl_column_profile *column = column_in(self, run);
    size_t count = column ? tl_groups_list(column, is_shape, groups) : 0;
    tl_baseline_ids baseline = tl_verdict_baseline(self->store, run);
    for (size_t i = 0; i < baseline.count; i++) {
        size_t left = 0;
        column = column_in(self, baseline.runs[i]);
        for (size_t j = 0; j < count; j++)
            if (!column || !(tl_group_measure(&groups[j], column) > 0))
                groups[left++] = groups[j];
        count = left;
    }
    if (count)
        self->figure.name = keep(self, tl_group_name(groups).text);
    return count > 0;
}

bool tl_meter_aim_at_finding(tl_meter *self, int64_t run, int64_t position)
{
    tl_figure *figure = &self->figure;
    sqlite3_stmt *row = tl_store_select(self->store,
                                        "SELECT kind, task, path, column_name, figure, value"
                                        " FROM findings WHERE run = ? AND position = ?",
                                        tl_sql_int(run), tl_sql_int(position));
    bool exists = tl_store_step(self->store, row);
    const char **texts[] = {&figure->kind, &figure->task, &figure->path, &figure->column,
                            &figure->name};
    for (int i = 0; exists && i < (int)TL_COUNT(texts); i++)
        *texts[i] = keep(self, tl_sql_column_text(row, i));
    double value = exists ? sqlite3_column_double(row, TL_COUNT(texts)) : NAN;
    tl_store_finish(self->store, row);

    figure->name = figure->name ?: "";
    bool is_new = figure->column && strncmp(figure->name, "new ", strlen("new ")) == 0;
    bool has_number = is(figure->kind, "step") ? find_input(self, run, value)
                      : is_new ? find_new_group(self, run, is(figure->name, "new shapes"))
                               : tl_meter_open(self);
    if (!has_number)
        *figure = figure->path ? (tl_figure){"rows", figure->task, figure->path, .name = "rows"}
                               : (tl_figure){"duration", "\\Package", .name = "duration"};
    return exists;
}
