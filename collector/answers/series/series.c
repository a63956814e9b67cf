#include "collector/answers/series/series.h"

#include "collector/answers/diff/code.h"
#include "collector/answers/notes.h"
#include "collector/answers/runs/runs.h"
#include "collector/answers/verdict/groups.h"
#include "collector/answers/verdict/verdict.h"
#include "collector/rows/table_json.h"
#include "proto/base/hash_table.h"

enum { LISTED_RUNS = 10, LISTED_MAX = 1000 };

#define OWN_RUNS(package)                                                                          \
    " FROM runs r WHERE package = " package " AND status > " TL_SQL_RUNNING                        \
    " AND start_time NOT NULL AND id NOT IN imported_runs"

enum { ID, START, STATUS, TROUBLE, CODE, FINDING, IN_SPAN };
static const tl_field run_fields[] = {
    {"execution_id", TL_INT},  {"start_time", TL_TIMESTAMPTZ, TL_MICROSECONDS},
    {"status", TL_TEXT},       {"trouble", TL_TEXT},
    {"code_version", TL_TEXT}, {"finding", TL_TEXT},
    {"runs", TL_INT},
};
static const tl_schema run_schema = {run_fields, TL_COUNT(run_fields)};
static const tl_schema point_schema = {run_fields, IN_SPAN};

/* Newest first. Each row also has the number of runs in the span. An imported run was judged by
 * another home's runs, so a span that ends at one is empty. */
static void read_runs(const tl_meter *meter, const tl_series_span *span, tl_table *runs)
{
    /* clang-format off */
    static const char sql[] =
        "WITH span AS (SELECT id, start_time, status, status <> " TL_SQL_SUCCEEDED
        "  OR failed_tasks > 0 OR verdict IS 'unusual' OR mark IS 'bad' AS doubt"
        OWN_RUNS("coalesce(?1, (SELECT package FROM runs WHERE id = ?4))")
        "  AND start_time BETWEEN ?2 AND ?3 AND id <= ?4 AND ?4 NOT IN imported_runs"
        "  ORDER BY id DESC LIMIT ?5),"
        " numbered AS (SELECT *, count(*) OVER () AS runs, sum(doubt) OVER newest AS doubts,"
        "  row_number() OVER newest - 1 AS place FROM span WINDOW newest AS (ORDER BY id DESC))"
        " SELECT r.id, r.start_time," TL_SQL_STATUS("r.status") "," TL_SQL_TROUBLE("r.id") ","
        TL_SQL_CODE_VERSION("r.id") ", (SELECT message FROM findings WHERE run = r.id"
        "  AND task IS ?7 AND path IS ?8 AND column_name IS ?9 AND figure = ?10), runs"
        " FROM numbered r WHERE place % ((runs + ?6 - 1) / ?6) = 0 OR doubt AND doubts <= ?6"
        " ORDER BY r.id DESC";
    /* clang-format on */
    const tl_figure *figure = &meter->figure;
    tl_table_read(runs, meter->store,
                  tl_store_select(meter->store, sql, tl_sql_text(span->package),
                                  tl_sql_int(span->since), tl_sql_int(span->until ?: INT64_MAX),
                                  tl_sql_int(span->last ?: INT64_MAX), tl_sql_int(span->limit),
                                  tl_sql_int(TL_SERIES_RUNS_MAX), tl_sql_text(figure->task),
                                  tl_sql_text(figure->path), tl_sql_text(figure->column),
                                  tl_sql_text(figure->name)));
}

/* A run is in the baseline of many others, and is measured once. */
static double value_in(tl_meter *meter, tl_hash_table *measured, int64_t run)
{
    size_t known = measured->count;
    double *value = tl_hash_table_put(measured, (tl_span){(const char *)&run, sizeof run});
    if (!value) {
        tl_store_fail_memory(meter->store);
        return NAN;
    }
    if (measured->count > known)
        *value = tl_meter_read(meter, run);
    return *value;
}

/* The range that a finding would call usual, given the baseline that the run has now. */
static void add_usual(tl_meter *meter, tl_hash_table *measured, int64_t run, double value,
                      tl_buffer *out)
{
    const tl_figure_style *style = &meter->style;
    tl_baseline_ids baseline = tl_verdict_baseline(meter->store, run);
    tl_series series = {
        {value}, .count = baseline.count, .moments = style->follows_time ? baseline.moments : NULL};
    for (size_t i = 0; i < baseline.count; i++)
        series.past[i].value = value_in(meter, measured, baseline.runs[i]);
    double least, greatest;
    if (tl_series_range(&series, &least, &greatest) < TL_VERDICT_RUNS_NEEDED)
        return;
    series.unit = fmax(fabs(least), fabs(greatest)) / 1000 + 1e-100;
    tl_band band;
    tl_series_band(&series, &(tl_rule){style->scale, .sigmas = 1}, &band);
    tl_json_real(out, "usual_low", least >= 0 ? fmax(band.usual_low, 0) : band.usual_low);
    tl_json_real(out, "usual_high", band.usual_high);
}

static void add_points(tl_meter *meter, const tl_table *runs, bool with_band, tl_buffer *out)
{
    tl_hash_table measured = {.value_size = sizeof(double)};
    for (size_t i = 0; i < runs->rows; i++)
        value_in(meter, &measured, tl_table_row(runs, i)[ID].integer);
    const char *code = NULL;
    tl_json_begin_array(out, "points");
    for (size_t i = runs->rows; i-- > 0;) {
        const tl_value *run = tl_table_row(runs, i);
        double value = value_in(meter, &measured, run[ID].integer);
        tl_json_begin_object(out, NULL);
        tl_json_members(&point_schema, run, out);
        tl_json_bool(out, "code_changed",
                     code && !run[CODE].null && strcmp(code, run[CODE].text.data) != 0);
        code = run[CODE].null ? code : run[CODE].text.data;
        if (!isnan(value)) {
            tl_json_real(out, "value", value);
            tl_json_text(out, "text", meter->style.words(value).text);
            if (with_band)
                add_usual(meter, &measured, run[ID].integer, value, out);
        }
        tl_json_end_object(out);
    }
    tl_json_end_array(out);
    tl_hash_table_free(&measured);
}

static void add_choice(const char *name, const char *label, tl_buffer *out)
{
    tl_json_begin_object(out, NULL);
    tl_json_text(out, "figure", name);
    tl_json_text(out, "label", label);
    tl_json_end_object(out);
}

static void add_column_choices(const tl_column_profile *column, tl_buffer *out)
{
    for (size_t i = 0; tl_figure_name(i); i++)
        if (!isnan(tl_figure_measure(tl_figure_name(i), column)))
            add_choice(tl_figure_name(i), NULL, out);
    tl_group groups[TL_GROUPS_MAX];
    for (size_t i = 0, count = tl_groups_list(column, false, groups); i < count; i++)
        if (*groups[i].label)
            add_choice(tl_group_name(&groups[i]).text, groups[i].label, out);
}

/* The path's columns and the column's figures, as the newest run that has any knows them. */
static void add_choices(tl_meter *meter, const tl_table *runs, tl_buffer *out)
{
    const tl_profile *profile = NULL;
    const tl_column_profile *chosen = NULL;
    for (size_t i = 0; meter->figure.path && i < runs->rows && !(profile && profile->rows); i++)
        profile = tl_meter_profile(meter, tl_table_row(runs, i)[ID].integer);
    tl_json_begin_array(out, "columns");
    for (size_t i = 0; profile && i < profile->n_columns; i++) {
        tl_json_text(out, NULL, profile->columns[i]->name);
        if (meter->figure.column && strcmp(meter->figure.column, profile->columns[i]->name) == 0)
            chosen = profile->columns[i];
    }
    tl_json_end_array(out);
    tl_json_begin_array(out, "figures");
    if (chosen) {
        add_column_choices(chosen, out);
    } else if (meter->figure.path && !meter->figure.column) {
        add_choice("rows", NULL, out);
        add_choice("repeated rows", NULL, out);
    }
    tl_json_end_array(out);
}

static void add_figure(const tl_figure *figure, tl_buffer *out)
{
    tl_json_text(out, "kind", figure->kind);
    tl_json_text(out, "task", figure->task);
    tl_json_text(out, "path", figure->path);
    tl_json_text(out, "column", figure->column);
    tl_json_text(out, "figure", figure->name);
    tl_json_text(out, "from_task", figure->from_task);
    tl_json_text(out, "from", figure->from);
}

void tl_series_json(tl_meter *meter, const tl_series_span *span, tl_buffer *out)
{
    tl_table runs = {&run_schema}, notes = {&tl_note_schema};
    read_runs(meter, span, &runs);
    int64_t all = runs.rows ? tl_table_row(&runs, 0)[IN_SPAN].integer : 0;
    bool is_whole = all <= TL_SERIES_RUNS_MAX;
    if (!is_whole)
        tl_note(&notes, "info",
                "the span has %s runs, so the chart has %zu of them, evenly spaced or in trouble, "
                "and no usual band; a shorter span shows every run",
                tl_count_words((uint64_t)all).text, runs.rows);
    tl_json_begin_object(out, "of");
    add_figure(&meter->figure, out);
    tl_json_end_object(out);
    add_points(meter, &runs, is_whole, out);
    tl_json_text(out, "label", meter->label);
    add_choices(meter, &runs, out);
    tl_json_table("notes", &notes, out);
    out->failed |= runs.cells.failed || notes.cells.failed;
    tl_table_free(&runs);
    tl_table_free(&notes);
}

/* ---- What there is to chart ---- */

static void list_counts(tl_store *store, const char *package, tl_buffer *out)
{
    tl_arena arena = {0};
    int64_t run = tl_store_int(store,
                               "SELECT id" OWN_RUNS("?1") " AND status = " TL_SQL_SUCCEEDED
                                                          " ORDER BY id DESC LIMIT 1",
                               tl_sql_text(package));
    const tl_log_summary *log = run ? tl_log_summary_find(store, run, &arena, &(int){0}) : NULL;
    for (size_t i = 0; log && i < log->n_counts; i++) {
        const char *name = tl_log_count_names(store, log->counts[i], &arena).figure;
        tl_json_begin_object(out, NULL);
        add_figure(&(tl_figure){"count", "\\Package", .name = name}, out);
        tl_json_end_object(out);
    }
    tl_arena_free(&arena);
}

void tl_series_list_json(tl_store *store, const char *package, tl_buffer *out)
{
    sqlite3_stmt *row = tl_store_select(
        store,
        "WITH latest AS (SELECT id" OWN_RUNS(
            "?1") " ORDER BY id DESC LIMIT ?2)"
                  " SELECT * FROM (SELECT 'rows', t.package_path, p.id_string, 'rows' FROM paths p"
                  "  JOIN tasks t ON t.id = p.task WHERE p.run IN latest AND p.id_string <> ''"
                  "  GROUP BY 2, 3 ORDER BY min(p.open_clock), min(p.id) LIMIT ?3)"
                  " UNION ALL SELECT * FROM (SELECT 'duration', package_path, NULL, 'duration' "
                  "FROM tasks"
                  "  WHERE run IN latest AND duration NOT NULL AND kind <> " TL_SQL_COMMAND
                  "  GROUP BY 2 ORDER BY 2 LIMIT ?3)"
                  " UNION ALL SELECT * FROM (SELECT 'variable', t.package_path, NULL, v.name"
                  "  FROM task_values v CROSS JOIN tasks t ON t.id = v.task WHERE v.run IN latest"
                  "  AND v.kind = 1 AND v.name <> '' AND v.value GLOB '*[0-9]*'"
                  "  AND v.value NOT GLOB '*[^0-9.eE+-]*' AND v.value NOT GLOB '*[0-9]-*'"
                  "  GROUP BY 2, 4 LIMIT ?3)",
        tl_sql_text(package), tl_sql_int(LISTED_RUNS), tl_sql_int(LISTED_MAX));
    tl_json_begin_array(out, "figures");
    while (tl_store_step(store, row)) {
        tl_json_begin_object(out, NULL);
        add_figure(&(tl_figure){tl_sql_column_text(row, 0), tl_sql_column_text(row, 1),
                                tl_sql_column_text(row, 2), .name = tl_sql_column_text(row, 3)},
                   out);
        tl_json_end_object(out);
    }
    tl_store_finish(store, row);
    list_counts(store, package, out);
    tl_json_end_array(out);
}
