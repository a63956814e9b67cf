#include "collector/render/report_html.h"

#include <sys/param.h>

#include "collector/answers/diff/baseline.h"
#include "collector/render/diff_text.h"
#include "collector/render/layouts.h"
#include "collector/render/profile_text.h"
#include "collector/render/report_text.h"
#include "collector/render/why_text.h"
#include "proto/base/escape.h"

enum { ROW_COLUMNS_MAX = 200 };

static const char style[] = {
#include "collector/render/report.css.inc"
    , 0};

static const char *const colours[] = {
    [TL_PLAIN] = "",      [TL_BOLD] = "bold",     [TL_DIM] = "dim",   [TL_RED] = "red",
    [TL_GREEN] = "green", [TL_YELLOW] = "yellow", [TL_CYAN] = "cyan",
};

/* All that was recorded goes through here, and never into an attribute. */
static void put_text(tl_buffer *out, tl_span text)
{
    tl_buffer shown = {0};
    tl_escape(text, TL_ESCAPE_CONTROLS, &shown);
    for (size_t i = 0; i < shown.size; i++) {
        char byte = shown.data[i];
        if (byte == '<' || byte == '>' || byte == '&')
            tl_buffer_add_text(out, byte == '<' ? "&lt;" : byte == '>' ? "&gt;" : "&amp;");
        else
            tl_buffer_add_byte(out, byte);
    }
    out->failed |= shown.failed;
    tl_buffer_free(&shown);
}

static void put_element(tl_buffer *out, const char *tag, tl_colour colour, bool right, tl_span text)
{
    if (colour != TL_PLAIN || right)
        tl_buffer_printf(out, "<%s class=\"%s%s\">", tag, colours[colour], right ? " right" : "");
    else
        tl_buffer_printf(out, "<%s>", tag);
    put_text(out, text);
    tl_buffer_printf(out, "</%s>", tag);
}

/* Frees the text. */
static void put_made(tl_buffer *out, const char *tag, tl_colour colour, tl_buffer *text)
{
    put_element(out, tag, colour, false, tl_buffer_span(text));
    out->failed |= text->failed;
    tl_buffer_free(text);
}

/* ---- Tables ---- */

static bool is_empty(const tl_grid_column *column, const tl_table *table, tl_buffer *text)
{
    text->size = 0;
    for (size_t row = 0; row < table->rows && text->size == 0; row++)
        tl_grid_write_cell(column, table->schema, tl_table_row(table, row), text);
    return text->size == 0;
}

/* `bad` is the index of a row to mark, or SIZE_MAX. */
static void put_grid(tl_buffer *out, tl_grid grid, const tl_table *table, size_t bad)
{
    tl_buffer text = {0};
    bool shown[ROW_COLUMNS_MAX];
    tl_buffer_add_text(out, "<div class=\"scroll\"><table>\n<tr>");
    for (size_t i = 0; i < grid.count; i++) {
        const tl_grid_column *column = &grid.columns[i];
        shown[i] = column->null || !is_empty(column, table, &text);
        if (shown[i] && column->heading)
            put_element(out, "th", TL_PLAIN, column->right, tl_span_of(column->heading));
    }
    for (size_t row = 0; row < table->rows; row++) {
        tl_buffer_add_text(out, row == bad ? "</tr>\n<tr class=\"bad\">" : "</tr>\n<tr>");
        for (size_t i = 0; i < grid.count; i++) {
            if (!shown[i])
                continue;
            text.size = 0;
            tl_colour colour = tl_grid_write_cell(&grid.columns[i], table->schema,
                                                  tl_table_row(table, row), &text);
            if (!grid.columns[i].format)
                tl_layout_shorten(&text);
            put_element(out, "td", colour, grid.columns[i].right, tl_buffer_span(&text));
        }
    }
    tl_buffer_add_text(out, "</tr>\n</table></div>\n");
    out->failed |= text.failed;
    tl_buffer_free(&text);
}

static void put_section(tl_buffer *out, const char *tag, const char *title, tl_grid grid,
                        const tl_table *table)
{
    if (table->rows == 0)
        return;
    put_element(out, tag, TL_PLAIN, false, tl_span_of(title));
    put_grid(out, grid, table, SIZE_MAX);
}

static void put_notes(tl_buffer *out, const tl_table *notes)
{
    tl_buffer_add_text(out, "<ul>");
    for (size_t i = 0; i < notes->rows; i++)
        put_element(out, "li", tl_note_colour(tl_table_row(notes, i)), false,
                    tl_table_row(notes, i)[TL_NOTE_TEXT].text);
    tl_buffer_add_text(out, "</ul>\n");
}

/* ---- Why ---- */

static void put_rows(tl_buffer *out, const tl_table *rows, int64_t bad_row)
{
    tl_grid_column columns[ROW_COLUMNS_MAX] = {{"ROW", 0, tl_show_count, .right = true}};
    tl_grid grid = {columns, MIN(rows->schema->width, ROW_COLUMNS_MAX)};
    for (size_t i = 1; i < grid.count; i++)
        columns[i] = tl_why_column(rows, i);
    size_t bad = SIZE_MAX;
    for (size_t i = 0; i < rows->rows; i++)
        if (tl_table_row(rows, i)[0].integer == bad_row)
            bad = i;
    if (rows->rows > 0)
        put_grid(out, grid, rows, bad);
}

static void put_last_rows(tl_buffer *out, const tl_value *path, const tl_table *rows)
{
    tl_buffer title = {0};
    tl_why_title_rows(path, rows, MIN(rows->schema->width, ROW_COLUMNS_MAX), &title);
    put_made(out, "h3", TL_PLAIN, &title);
    put_rows(out, rows, path[TL_NEAR_BAD_ROW].integer);
}

static void put_likely_row(tl_buffer *out, const tl_value *likely, const tl_table *row)
{
    tl_buffer title = {0};
    tl_why_title_likely(likely, &title);
    put_made(out, "h3", TL_PLAIN, &title);
    put_rows(out, row, likely[TL_LIKELY_ROW].integer);
    put_element(out, "p", TL_PLAIN, false, likely[TL_LIKELY_REASON].text);
}

static void put_why(tl_buffer *out, const tl_why *why)
{
    static const tl_grid_column parameters[] = {
        {NULL, TL_PARAMETER_NAME}, {NULL, TL_PARAMETER_BASELINE, tl_show_parameter_change}};
    const tl_value *error = tl_why_first(why, TL_WHY_ERROR);
    tl_buffer_add_text(out, "<section>");
    put_element(out, "h2", TL_PLAIN, false,
                tl_why_first(why, TL_WHY_VERDICT)[TL_VERDICT_SUMMARY].text);
    if (error)
        put_element(out, "pre", TL_RED, false, error[TL_EVENT_MESSAGE].text);
    if (tl_why_first(why, TL_WHY_LIKELY))
        put_likely_row(out, tl_why_first(why, TL_WHY_LIKELY), &why->likely.table);
    put_notes(out, &why->tables[TL_WHY_NOTES]);
    put_section(out, "h3", "Parameters that differ from the last good run", TL_GRID(parameters),
                &why->tables[TL_WHY_PARAMETERS]);
    for (size_t i = 0; i < why->tables[TL_WHY_PATHS].rows; i++)
        put_last_rows(out, tl_table_row(&why->tables[TL_WHY_PATHS], i), &why->rows[i].table);
    tl_buffer_add_text(out, "</section>\n");
}

/* ---- The report ---- */

static void put_head(tl_buffer *out, const tl_value *run)
{
    tl_buffer_add_text(out, "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
                            "<meta http-equiv=\"Content-Security-Policy\""
                            " content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
                            "<meta name=\"viewport\" content=\"width=device-width\">\n");
    tl_buffer text = {0};
    tl_buffer_printf(&text, "%s %s", run[TL_RUN_PACKAGE].text.data, run[TL_RUN_STATUS].text.data);
    put_made(out, "title", TL_PLAIN, &text);
    tl_buffer_printf(out, "\n<style>\n%s</style></head><body>\n<h1>", style);
    put_text(out, run[TL_RUN_PACKAGE].text);
    tl_buffer_add_byte(out, ' ');
    put_made(out, "span", tl_show_status(run, TL_RUN_STATUS, &text), &text);
    tl_buffer_add_text(out, "</h1>\n");
    tl_report_draw_head((tl_page){&(tl_screen){0}, &text}, run);
    tl_buffer_add_text(&text, run[TL_RUN_UUID].text.data);
    put_made(out, "pre", TL_DIM, &text);
}

static void put_progress(tl_buffer *out, const tl_table *sections)
{
    static const tl_grid_column paths[] = {
        {"TASK", TL_PATH_PACKAGE_PATH},
        {"PATH", TL_PATH_ID_STRING},
        {"ROWS", TL_PATH_ROWS, tl_show_path_rows, .right = true},
        {"", TL_PATH_MASKED, tl_show_path_remarks},
    };
    tl_table tree = {&tl_task_schema};
    tl_grid tasks = tl_report_task_tree(&sections[TL_REPORT_TASKS], &tree);
    put_section(out, "h2", "Tasks", tasks, &tree);
    out->failed |= tree.cells.failed;
    tl_table_free(&tree);
    put_section(out, "h2", "Rows", TL_GRID(paths), &sections[TL_REPORT_PATHS]);
    put_section(out, "h2", "Taps", tl_layout_taps(true), &sections[TL_REPORT_TAPS]);
}

void tl_report_html(const tl_report *report, const tl_why *why, tl_buffer *out)
{
    static const char *const titles[] = {"Parameters", "Variables", "Details"};
    static const tl_grid_column values[] = {
        {"TASK", TL_VALUE_TASK}, {"NAME", TL_VALUE_NAME}, {"VALUE", TL_VALUE_TEXT, tl_show_value}};
    static const tl_grid_column profiles[] = {
        {"PATH", TL_PROFILE_PATH},
        {"COLUMN", TL_PROFILE_COLUMN},
        {"READ AS", TL_PROFILE_READING},
        {"ROWS READ", TL_PROFILE_ROWS, tl_show_count, .right = true},
        {"NULL", TL_PROFILE_NULLS, tl_show_count, .right = true},
        {"DISTINCT", TL_PROFILE_DISTINCT, tl_show_distinct, .right = true},
        {"RANGE", TL_PROFILE_LEAST, tl_show_range},
        {"COMMONEST", TL_PROFILE_COMMONEST, tl_show_commonest},
    };
    const tl_table *sections = report->sections;
    put_head(out, tl_table_row(&report->run, 0));
    put_notes(out, &sections[TL_REPORT_NOTES]);
    if (tl_run_went_wrong(tl_why_first(why, TL_WHY_RUN)))
        put_why(out, why);
    put_progress(out, sections);
    put_section(out, "h2", "Messages", tl_layout_events(TL_LOG_BRIEF),
                &sections[TL_REPORT_MESSAGES]);
    for (size_t i = 0; i < TL_COUNT(titles); i++)
        put_section(out, "h2", titles[i], TL_GRID(values), &sections[TL_REPORT_PARAMETERS + i]);
    put_section(out, "h2", "Columns", TL_GRID(profiles), &sections[TL_REPORT_PROFILES]);
    tl_buffer_add_text(out, "</body></html>\n");
}
