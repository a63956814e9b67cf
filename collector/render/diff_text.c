#include "collector/render/diff_text.h"

#include <math.h>
#include <sys/param.h>

#include "collector/answers/diff/baseline.h"
#include "collector/answers/profile/profile.h"
#include "collector/answers/runs/runs.h"
#include "collector/answers/words.h"
#include "collector/render/profile_text.h"

enum { MOST_FINDINGS = 12, MOST_FOLLOWERS = 5, MOST_PROFILES = 6, STRONG_WEIGHT = 60 };

#define MOST_OFFERED ((size_t)100) /* findings that are looked through for a next step */

static const char *text_of(const tl_value *row, size_t field)
{
    return row[field].text.data;
}

static tl_colour show_run(const tl_value *run, size_t field, tl_buffer *text)
{
    tl_buffer_printf(text, "run %lld", (long long)run[field].integer);
    return TL_PLAIN;
}

static void put_head(tl_page page, const tl_diff *diff, const tl_value *summary)
{
    static const tl_grid_column columns[] = {
        {NULL, TL_RUN_ID, show_run},
        {NULL, TL_RUN_STATUS, tl_show_status},
        {NULL, TL_RUN_START, tl_show_date_time},
        {NULL, TL_RUN_DURATION, tl_show_duration, .right = true},
    };
    const tl_table *runs = &diff->sections[TL_DIFF_RUNS];
    tl_page_put(page, TL_BOLD, text_of(tl_table_row(runs, TL_AFTER), TL_RUN_PACKAGE));
    if (summary[TL_DIFF_FROM].null) {
        tl_page_field(page, "  ", show_run, summary, TL_DIFF_BASELINE);
        tl_page_field(page, " → ", show_run, summary, TL_DIFF_RUN);
        tl_page_end_line(page);
        tl_page_grid(page, TL_GRID(columns), runs);
    } else {
        tl_page_field(page, "  ", show_run, summary, TL_DIFF_RUN);
        tl_page_field(page, "  ", tl_show_text, summary, TL_DIFF_FROM);
        tl_page_field(page, " → ", tl_show_text, summary, TL_DIFF_TO);
        tl_page_end_line(page);
    }
}

static void put_verdict(tl_page page, const tl_diff *diff, const tl_value *summary)
{
    bool differs = summary[TL_DIFF_DIFFERS].boolean;
    if (differs && (diff->sections[TL_DIFF_PATHS].rows < 2 || summary[TL_DIFF_FIRST_PATH].null))
        return;
    tl_page_end_line(page);
    if (differs) {
        tl_page_put(page, TL_PLAIN, "The runs first differ at ");
        tl_page_put(page, TL_BOLD, text_of(summary, TL_DIFF_FIRST_LABEL));
        tl_page_put(page, TL_PLAIN, ".");
    } else {
        tl_page_put(page, summary[TL_DIFF_COMPLETE].boolean ? TL_GREEN : TL_YELLOW,
                    text_of(summary, TL_DIFF_CONCLUSION));
    }
    tl_page_end_line(page);
}

/* ---- Findings ---- */

static tl_colour show_mark(const tl_value *finding, size_t field, tl_buffer *text)
{
    bool strong = finding[field].integer >= STRONG_WEIGHT;
    bool slight = !finding[TL_FINDING_DIFFERS].boolean || !finding[TL_FINDING_FOLLOWS].null;
    tl_buffer_add_text(text, strong ? "major" : slight ? "aside" : "minor");
    return strong ? TL_RED : slight ? TL_DIM : TL_YELLOW;
}

static tl_colour show_place(const tl_value *finding, size_t field, tl_buffer *text)
{
    tl_show_text(finding, field, text);
    return finding[TL_FINDING_FOLLOWS].null ? TL_CYAN : TL_DIM;
}

static tl_colour show_message(const tl_value *finding, size_t field, tl_buffer *text)
{
    tl_show_text(finding, field, text);
    if (finding[TL_FINDING_FOLLOWS].null)
        return TL_PLAIN;
    tl_buffer_printf(text, "; follows from %s", text_of(finding, TL_FINDING_FOLLOWS));
    return TL_DIM;
}

/* Returns how many it showed. */
static size_t put_findings(tl_page page, const tl_table *findings, bool all)
{
    static const tl_grid_column columns[] = {
        {NULL, TL_FINDING_WEIGHT, show_mark},
        {NULL, TL_FINDING_LABEL, show_place, .most = 40},
        {NULL, TL_FINDING_MESSAGE, show_message},
    };
    size_t count = 0;
    for (size_t followers = 0; count < findings->rows; count++) {
        followers += !tl_table_row(findings, count)[TL_FINDING_FOLLOWS].null;
        if (!all && (count == MOST_FINDINGS || followers > MOST_FOLLOWERS))
            break;
    }
    tl_table shown = tl_table_part(findings, 0, count);
    tl_page_section(page, "Findings", TL_GRID(columns), &shown);
    if (count < findings->rows)
        tl_buffer_printf(page.out, "         and %zu less telling; --all shows them\n",
                         findings->rows - count);
    return count;
}

/* ---- Paths and parameters ---- */

static tl_colour show_rows(const tl_value *path, size_t field, tl_buffer *text)
{
    bool uncounted = strcmp(text_of(path, TL_COMPARED_BY), "columns") == 0;
    if (path[field].null)
        tl_buffer_add_text(text, uncounted ? "unknown" : "absent");
    return tl_show_count(path, field, text);
}

static tl_colour show_change(const tl_value *path, size_t field, tl_buffer *text)
{
    double before = (double)path[field].integer, after = (double)path[field + 1].integer;
    if (before != after && before > 0 && strcmp(text_of(path, TL_COMPARED_BY), "columns") != 0)
        tl_buffer_printf(text, "%s%s", after < before ? "-" : "+",
                         tl_share_words(fabs(after / before - 1)).text);
    return TL_YELLOW;
}

static tl_colour show_compared(const tl_value *path, size_t field, tl_buffer *text)
{
    bool differs = path[TL_COMPARED_DIFFERS].boolean;
    const char *by = text_of(path, field);
    if (strcmp(by, "rows") == 0)
        tl_buffer_add_text(text, differs ? "differs" : "same");
    else if (differs)
        tl_buffer_printf(text, "differs (only %s compared)", by);
    else
        tl_buffer_printf(text, "only %s compared", by);
    return differs ? TL_PLAIN : TL_DIM;
}

static void put_paths(tl_page page, const tl_table *paths)
{
    static const tl_grid_column columns[] = {
        {"PATH", TL_COMPARED_LABEL, .most = 40},
        {"BEFORE", TL_COMPARED_BASELINE_ROWS, show_rows, .right = true},
        {"AFTER", TL_COMPARED_ROWS, show_rows, .right = true},
        {"CHANGE", TL_COMPARED_BASELINE_ROWS, show_change, .right = true},
        {"", TL_COMPARED_BY, show_compared},
    };
    tl_page_section(page, "Rows", TL_GRID(columns), paths);
}

tl_colour tl_show_parameter_change(const tl_value *parameter, size_t field, tl_buffer *text)
{
    const tl_value *before = &parameter[field], *after = before + 1;
    const char *change = text_of(parameter, TL_PARAMETER_CHANGE);
    if (strcmp(change, "changed") == 0) {
        tl_contrast_quote(before, after, true, text);
        tl_contrast_append(&parameter[TL_PARAMETER_DIFFERENCE], text);
        return TL_PLAIN;
    }
    bool added = strcmp(change, "added") == 0;
    tl_buffer_add_text(text, added ? "(not set) → " : "");
    if (parameter[TL_PARAMETER_SENSITIVE].boolean)
        tl_buffer_add_text(text, "(hidden)");
    else
        (parameter[field + added].text.size ? tl_show_text : tl_show_cell)(parameter, field + added,
                                                                           text);
    tl_buffer_add_text(text, added ? "" : " → (not set)");
    return TL_PLAIN;
}

/* ---- The profiles of the columns that the findings name ---- */

static bool is_on_path(const tl_value *finding, const tl_value *profile)
{
    return strcmp(text_of(finding, TL_FINDING_PATH), text_of(profile, TL_PROFILE_PATH)) == 0 &&
           strcmp(text_of(finding, TL_FINDING_TASK), text_of(profile, TL_PROFILE_TASK)) == 0;
}

static bool is_about(const tl_value *finding, const tl_value *profile, bool of_step)
{
    return strcmp(text_of(finding, TL_FINDING_COLUMN), text_of(profile, TL_PROFILE_COLUMN)) == 0 &&
           (of_step || is_on_path(finding, profile));
}

/* Adds a column's two profiles, each with its side in the place of its path. */
static void add_profiles(tl_table *lines, const tl_table *profiles, const tl_value *finding,
                         bool of_step)
{
    const tl_value *found[TL_SIDES];
    size_t count = 0;
    for (size_t i = 0; i < profiles->rows && count < TL_SIDES; i++)
        if (is_about(finding, tl_table_row(profiles, i), of_step))
            found[count++] = tl_table_row(profiles, i);
    tl_buffer name = {0};
    tl_buffer_printf(&name, "%s at %s", text_of(finding, TL_FINDING_COLUMN),
                     text_of(finding, TL_FINDING_LABEL));
    for (size_t i = 0; i < lines->rows; i++)
        if (strcmp(text_of(tl_table_row(lines, i), TL_PROFILE_COLUMN), tl_buffer_text(&name)) == 0)
            count = 0;
    for (size_t side = 0; count == TL_SIDES && side < TL_SIDES; side++) {
        tl_value line[TL_PROFILE_FIELDS];
        memcpy(line, found[side], sizeof line);
        line[TL_PROFILE_COLUMN] = tl_text_value(side == TL_BEFORE ? tl_buffer_text(&name) : "");
        line[TL_PROFILE_READING] = tl_text_value(side == TL_BEFORE ? "before" : "after");
        tl_table_add(lines, line);
    }
    tl_buffer_free(&name);
}

static void put_profiles(tl_page page, const tl_diff *diff, size_t findings, bool of_step)
{
    tl_table lines = {&tl_profile_schema};
    for (size_t i = 0, most = findings > MOST_FINDINGS ? SIZE_MAX : MOST_PROFILES;
         i < findings && lines.rows / TL_SIDES < most; i++) {
        const tl_value *finding = tl_table_row(&diff->sections[TL_DIFF_FINDINGS], i);
        if (!finding[TL_FINDING_COLUMN].null && finding[TL_FINDING_FOLLOWS].null)
            add_profiles(&lines, &diff->sections[TL_DIFF_PROFILES], finding, of_step);
    }
    if (lines.rows > 0) {
        tl_page_title(page, "Columns");
        size_t from = page.out->size;
        tl_profiles_grid(page, "", &lines);
        tl_profiles_explain(page, from);
    }
    page.out->failed |= lines.cells.failed;
    tl_table_free(&lines);
}

/* ---- Rows matched by a key ---- */

static tl_colour show_sign(const tl_value *cell, size_t field, tl_buffer *text)
{
    bool added = cell[TL_CELL_BASELINE_ROW].null, removed = cell[TL_CELL_ROW].null;
    tl_buffer_add_text(text, added ? "+ " : removed ? "- " : "~ ");
    tl_show_text(cell, field, text);
    return added ? TL_GREEN : removed ? TL_RED : TL_YELLOW;
}

static tl_colour show_values(const tl_value *cell, size_t field, tl_buffer *text)
{
    if (cell[TL_CELL_BASELINE_ROW].null || cell[TL_CELL_ROW].null)
        tl_show_cell(cell, field + cell[TL_CELL_BASELINE_ROW].null, text);
    else
        tl_contrast_quote(&cell[field], &cell[field + 1], false, text);
    tl_contrast_append(&cell[TL_CELL_DIFFERENCE], text);
    return TL_PLAIN;
}

tl_grid tl_layout_cells(void)
{
    static const tl_grid_column columns[] = {
        {NULL, TL_CELL_KEY, show_sign},
        {NULL, TL_CELL_COLUMN},
        {NULL, TL_CELL_BASELINE_VALUE, show_values},
    };
    return TL_GRID(columns);
}

static bool is_key(const tl_value *summary, const char *column)
{
    tl_span keys = summary[TL_DIFF_KEY].text, key;
    while (tl_list_next(&keys, &key))
        if (strcmp(key.data, column) == 0)
            return true;
    return false;
}

/* Adds a line for the row whose cells begin at `first`, with them all in the place of a column.
 * Returns where the next row's begin. */
static size_t add_row(tl_table *lines, const tl_table *cells, size_t first, const tl_value *summary)
{
    tl_value line[TL_CELL_FIELDS];
    memcpy(line, tl_table_row(cells, first), sizeof line);
    tl_buffer text = {0};
    for (; first < cells->rows; first++) {
        const tl_value *cell = tl_table_row(cells, first);
        if (cell[TL_CELL_ROW].integer != line[TL_CELL_ROW].integer ||
            cell[TL_CELL_BASELINE_ROW].integer != line[TL_CELL_BASELINE_ROW].integer)
            break;
        if (is_key(summary, text_of(cell, TL_CELL_COLUMN)))
            continue;
        tl_buffer_printf(&text, "%s%s ", text.size ? ", " : "", text_of(cell, TL_CELL_COLUMN));
        show_values(cell, TL_CELL_BASELINE_VALUE, &text);
    }
    line[TL_CELL_COLUMN].text = tl_buffer_span(&text);
    tl_table_add(lines, line);
    lines->cells.failed |= text.failed;
    tl_buffer_free(&text);
    return first;
}

static void put_cells(tl_page page, const tl_table *cells, const tl_value *summary)
{
    static const tl_grid_column columns[] = {{NULL, TL_CELL_KEY, show_sign},
                                             {NULL, TL_CELL_COLUMN}};
    tl_table lines = {cells->schema};
    for (size_t first = 0; first < cells->rows;)
        first = add_row(&lines, cells, first, summary);
    uint64_t total = summary[TL_DIFF_REMOVED].integer + summary[TL_DIFF_ADDED].integer +
                     summary[TL_DIFF_CHANGED].integer;
    if (lines.rows > 0)
        tl_page_end_line(page);
    tl_page_grid(page, TL_GRID(columns), &lines); /* a cut could hide the difference */
    if (lines.rows < total)
        tl_buffer_printf(page.out, "  and %s more; --rows lists them all\n",
                         tl_count_words(total - lines.rows).text);
    page.out->failed |= lines.cells.failed;
    tl_table_free(&lines);
}

static void put_keyed(tl_page page, const tl_diff *diff, const tl_value *summary)
{
    static const char *const words[] = {"removed", "added", "changed", "the same"};
    static const tl_colour colours[] = {TL_RED, TL_GREEN, TL_YELLOW, TL_PLAIN};
    static const tl_grid_column columns[] = {{"CHANGED COLUMN", TL_CHANGED_COLUMN},
                                             {"ROWS", TL_CHANGED_ROWS, tl_show_count, true}};
    tl_buffer text = {0};
    tl_buffer_printf(&text, "Rows of %s by ",
                     text_of(tl_table_row(&diff->sections[TL_DIFF_PATHS], 0), TL_COMPARED_LABEL));
    tl_list_print(summary[TL_DIFF_KEY].text, &text);
    tl_page_title(page, tl_buffer_text(&text));
    for (size_t i = 0; i < TL_COUNT(words); i++) {
        uint64_t count = summary[TL_DIFF_REMOVED + i].integer;
        text.size = 0;
        tl_buffer_printf(&text, "%s %s", tl_count_words(count).text, words[i]);
        tl_page_put(page, TL_PLAIN, i ? ", " : "  ");
        tl_page_put(page, count ? colours[i] : TL_DIM, tl_buffer_text(&text));
    }
    tl_buffer_free(&text);
    tl_page_end_line(page);
    if (diff->sections[TL_DIFF_COLUMNS].rows > 0)
        tl_page_end_line(page);
    tl_page_grid(page, TL_GRID(columns), &diff->sections[TL_DIFF_COLUMNS]);
    put_cells(page, &diff->sections[TL_DIFF_CELLS], summary);
}

static bool is_tapped(const tl_table *paths, const tl_value *finding)
{
    for (size_t i = 0; i < paths->rows; i++) {
        const tl_value *path = tl_table_row(paths, i);
        if (strcmp(text_of(path, TL_COMPARED_LABEL), text_of(finding, TL_FINDING_LABEL)) == 0)
            return strcmp(text_of(path, TL_COMPARED_BY), "counts") != 0;
    }
    return false;
}

static bool is_from_jobs_profiles(const tl_table *profiles, const tl_value *finding)
{
    for (size_t i = 0; i < profiles->rows; i++) {
        const tl_value *profile = tl_table_row(profiles, i);
        if (is_on_path(finding, profile) && !tl_profile_is_of_tap(profile))
            return true;
    }
    return false;
}

/* Offers a key for the most telling finding that one could say more about. */
static void put_next_step(tl_page page, const tl_diff *diff)
{
    const tl_table *paths = &diff->sections[TL_DIFF_PATHS];
    for (size_t i = 0; i < MIN(diff->sections[TL_DIFF_FINDINGS].rows, MOST_OFFERED); i++) {
        const tl_value *finding = tl_table_row(&diff->sections[TL_DIFF_FINDINGS], i);
        if (!finding[TL_FINDING_DIFFERS].boolean || !is_tapped(paths, finding) ||
            is_from_jobs_profiles(&diff->sections[TL_DIFF_PROFILES], finding))
            continue;
        tl_page_end_line(page);
        tl_page_put(page, TL_DIM, "To see which rows differ, add ");
        if (paths->rows > 1) {
            tl_page_put(page, TL_PLAIN, "--path '");
            tl_page_put(page, TL_PLAIN, text_of(finding, TL_FINDING_PATH));
            tl_page_put(page, TL_PLAIN, "' ");
        }
        tl_page_put(page, TL_PLAIN, "--key COLUMN");
        tl_page_end_line(page);
        return;
    }
}

void tl_diff_draw(const tl_diff *self, bool all, tl_page page)
{
    static const tl_grid_column parameters[] = {
        {NULL, TL_PARAMETER_NAME}, {NULL, TL_PARAMETER_BASELINE, tl_show_parameter_change}};
    const tl_value *summary = tl_table_row(&self->summary, 0);
    bool keyed = !summary[TL_DIFF_KEY].null;
    put_head(page, self, summary);
    put_verdict(page, self, summary);
    size_t shown = put_findings(page, &self->sections[TL_DIFF_FINDINGS], all);
    if (keyed)
        put_keyed(page, self, summary);
    else
        put_paths(page, &self->sections[TL_DIFF_PATHS]);
    put_profiles(page, self, shown, !summary[TL_DIFF_FROM].null);
    tl_page_groups(page, "Parameters", TL_GRID(parameters), &self->sections[TL_DIFF_PARAMETERS],
                   TL_PARAMETER_TASK, "\\Package");
    tl_remarks_draw(page, &self->sections[TL_DIFF_NOTES]);
    if (!keyed)
        put_next_step(page, self);
}
