#include "collector/render/why_text.h"

#include <ctype.h>
#include <sys/param.h>

#include "collector/answers/diff/baseline.h"
#include "collector/answers/log/events.h"
#include "collector/answers/notes.h"
#include "collector/answers/runs/findings.h"
#include "collector/answers/runs/runs.h"
#include "collector/answers/verdict/finding.h"
#include "collector/answers/why/cause.h"
#include "collector/render/diff_text.h"
#include "collector/render/layouts.h"
#include "collector/render/report_text.h"
#include "proto/wire/kept_lines.h"

enum {
    LINES = 38, /* of 40, which leaves room for the command and the next prompt */
    COLUMNS = 100,
    FEWEST_COLUMNS = 40,
    INDENT = 2,
    GAP = 2,
    WIDEST_CELL = 32,
    MOST_ITEMS = 8, /* of each list, if there is room */
};

static tl_table last_of(const tl_table *table, size_t count)
{
    count = MIN(count, table->rows);
    return tl_table_part(table, table->rows - count, count);
}

/* Breaks a line at spaces. What does not fit in `lines` is cut. */
static void put_wrapped(tl_page page, tl_colour colour, const char *lead, size_t indent,
                        tl_span text, size_t lines)
{
    size_t room = page.screen->columns - indent;
    tl_buffer_add_text(page.out, lead);
    do {
        const char *space = --lines && text.size > room ? memrchr(text.data, ' ', room + 1) : NULL;
        size_t size = space ? (size_t)(space - text.data) : text.size;
        tl_screen_add(page.screen, page.out, colour, tl_span_first(text, size), room);
        tl_page_end_line(page);
        text = tl_span_after(text, size + (space != NULL));
        tl_screen_pad(page.out, text.size ? indent : 0);
    } while (text.size > 0);
}

/* Of a traceback, the frames nearest to the cause; of other messages, the start. */
static void put_error(tl_page page, const tl_value *event, size_t most)
{
    tl_span message = event[TL_EVENT_MESSAGE].text, cause = tl_cause_in(message);
    tl_page_title(page,
                  event[TL_EVENT_STREAM].null ? "First error" : "Likely cause, from its output");
    const char *at = cause.size ? cause.data : message.data, *end = message.data + message.size;
    for (size_t lines = 1; lines < most && at > message.data; lines++) {
        const char *feed = memrchr(message.data, '\n', at - 1 - message.data);
        at = feed ? feed + 1 : message.data;
    }
    for (size_t lines = 0; lines < most && at < end; lines++) {
        const char *stop = memchr(at, '\n', end - at) ?: end;
        bool is_cause = at == cause.data;
        put_wrapped(page, is_cause ? TL_RED : TL_PLAIN, "  ", INDENT, (tl_span){at, stop - at},
                    is_cause ? 3 : 1);
        at = stop + 1;
    }
}

static bool has_event(const tl_table *events, const tl_value *event)
{
    for (size_t i = 0; i < events->rows; i++)
        if (tl_table_row(events, i)[TL_EVENT_ID].integer == event[TL_EVENT_ID].integer)
            return true;
    return false;
}

/* The error has a place of its own, and is not shown twice. It may be one that repeats a line. */
static bool is_in_error(const tl_why *why, const tl_value *event)
{
    const tl_value *error = tl_why_first(why, TL_WHY_ERROR);
    const char *text = error ? error[TL_EVENT_MESSAGE].text.data : "";
    size_t lead = strlen(TL_BAD_LINE_WARNING);
    return has_event(&why->tables[TL_WHY_ERROR], event) ||
           (strncmp(text, TL_BAD_LINE_WARNING, lead) == 0 &&
            strcmp(text + lead, event[TL_EVENT_MESSAGE].text.data) == 0);
}

static void put_new_lines(tl_page page, const tl_why *why, size_t most)
{
    const tl_table *all = &why->tables[TL_WHY_NEW_LINES];
    for (size_t i = 0, shown = 0; i < all->rows && shown < most; i++) {
        const tl_value *event = tl_table_row(all, i);
        if (is_in_error(why, event))
            continue;
        if (shown++ == 0)
            tl_page_title(page, has_event(all, tl_why_first(why, TL_WHY_ERROR) ?: &(tl_value){0})
                                    ? "Other lines that good runs never print"
                                    : "Lines that good runs never print");
        put_wrapped(page, TL_YELLOW, "  ", INDENT, tl_cause_in(event[TL_EVENT_MESSAGE].text), 1);
    }
}

static void put_messages(tl_page page, const tl_why *why, size_t most)
{
    const tl_table *all = &why->tables[TL_WHY_MESSAGES];
    tl_table others = {all->schema};
    for (size_t i = 0; i < all->rows; i++) {
        tl_value event[TL_EVENT_FIELDS];
        memcpy(event, tl_table_row(all, i), sizeof event);
        event[TL_EVENT_MESSAGE].text = tl_cause_in(event[TL_EVENT_MESSAGE].text);
        if (!is_in_error(why, event))
            tl_table_add(&others, event);
    }
    tl_grid layout = tl_layout_events(TL_LOG_BRIEF);
    tl_grid_column columns[TL_GRID_COLUMNS_MAX];
    memcpy(columns, layout.columns, layout.count * sizeof *columns);
    tl_table last = last_of(&others, most);
    if (last.rows > 0)
        tl_page_title(page, "Last messages");
    tl_page_fitted(page, columns, layout.count, &last);
    page.out->failed |= others.cells.failed;
    tl_table_free(&others);
}

/* ---- Rows ---- */

static size_t measure_column(tl_page page, const tl_table *rows, const tl_grid_column *column)
{
    tl_grid_column both[] = {*column, {NULL, .right = true}}; /* a last column is not measured */
    tl_grid grid = TL_GRID(both);
    tl_grid_measure(&grid, page.screen, rows);
    return grid.widths[0];
}

tl_grid_column tl_why_column(const tl_table *rows, size_t field)
{
    const tl_field *about = &rows->schema->fields[field];
    bool is_number = about->type >= TL_INT && about->type <= TL_DECIMAL;
    return (tl_grid_column){about->name, field, .right = is_number, .most = WIDEST_CELL,
                            .null = "NULL"};
}

static bool has_word(const char *text, const char *word)
{
    for (const char *at = text; *word && (at = strstr(at, word)); at++)
        if ((at == text || !isalnum((uint8_t)at[-1])) && !isalnum((uint8_t)at[strlen(word)]))
            return true;
    return false;
}

/* As many as fit, and first those that the error names. Returns the new count. */
static size_t choose_columns(tl_page page, const tl_table *rows, const char *cause,
                             tl_grid_column *columns)
{
    size_t count = 1, used = INDENT + measure_column(page, rows, &columns[0]);
    for (int named = 1; named >= 0; named--)
        for (size_t field = 1; field < rows->schema->width && count < TL_GRID_COLUMNS_MAX;
             field++) {
            tl_grid_column column = tl_why_column(rows, field);
            if (has_word(cause, column.heading) != named)
                continue;
            size_t width = GAP + measure_column(page, rows, &column), place = count;
            if (used + width > page.screen->columns)
                break;
            for (; columns[place - 1].field > field; place--)
                columns[place] = columns[place - 1];
            columns[place] = column;
            used += width;
            count++;
        }
    return count;
}

static tl_colour show_bad_row(const tl_value *row, size_t field, tl_buffer *text)
{
    tl_buffer_add_text(text, "bad ▶ ");
    tl_show_count(row, field, text);
    return TL_RED;
}

void tl_why_title_rows(const tl_value *path, const tl_table *rows, size_t fields, tl_buffer *out)
{
    const char *side = path[TL_NEAR_SIDE].text.data;
    tl_buffer_printf(out, "%s %s%s %s: ", rows->rows ? "Last rows" : "Rows", side,
                     strcmp(side, "on") == 0 ? "" : " the step, on",
                     path[TL_NEAR_ID_STRING].text.data);
    tl_buffer_add_text(out, path[TL_NEAR_ROWS].null ? "an unknown number" : "");
    tl_show_count(path, TL_NEAR_ROWS, out);
    tl_buffer_add_text(out, " passed");
    if (rows->rows && fields < rows->schema->width)
        tl_buffer_printf(out, "; %zu of %zu columns", fields - 1, rows->schema->width - 1);
}

static void put_path(tl_page page, const tl_why *why, size_t index, size_t most)
{
    const tl_value *path = tl_table_row(&why->tables[TL_WHY_PATHS], index);
    tl_table rows = last_of(&why->rows[index].table, most);
    bool ends_badly =
        rows.rows && path[TL_NEAR_BAD_ROW].integer == tl_table_row(&rows, rows.rows - 1)[0].integer;
    tl_grid_column columns[TL_GRID_COLUMNS_MAX] = {
        {"ROW", 0, ends_badly ? show_bad_row : tl_show_count, .right = true}};
    const char *cause = tl_why_first(why, TL_WHY_VERDICT)[TL_VERDICT_CAUSE].text.data;
    tl_table last = last_of(&why->tables[TL_WHY_MESSAGES], 1);
    if (!*cause && last.rows)
        cause = tl_table_row(&last, 0)[TL_EVENT_MESSAGE].text.data;
    tl_grid grid = {columns, rows.rows ? choose_columns(page, &rows, cause, columns) : 0, INDENT};

    tl_buffer title = {0};
    tl_why_title_rows(path, &rows, grid.count, &title);
    tl_buffer_add(page.out, "\n", index == 0 || why->rows[index - 1].table.rows > 0);
    put_wrapped(page, TL_BOLD, "", 0, tl_buffer_span(&title), 1);
    tl_buffer_free(&title);
    if (rows.rows == 0)
        return;

    tl_grid_measure(&grid, page.screen, &rows);
    tl_table good = tl_table_part(&rows, 0, rows.rows - ends_badly),
             bad = last_of(&rows, ends_badly);
    columns[0].format = tl_show_count;
    tl_grid_draw(&grid, page.screen, &good, page.out);
    columns[0].format = show_bad_row;
    tl_grid_draw(&grid, page.screen, &bad, page.out);
}

void tl_why_title_likely(const tl_value *likely, tl_buffer *out)
{
    tl_buffer_add_text(out, "Likely row: row ");
    tl_show_count(likely, TL_LIKELY_ROW, out);
    tl_buffer_printf(out, " of %s", likely[TL_LIKELY_ID_STRING].text.data);
    tl_buffer_add_text(out, likely[TL_LIKELY_LINE].null ? "" : ", on line ");
    tl_show_count(likely, TL_LIKELY_LINE, out);
}

static void put_likely_row(tl_page page, const tl_why *why)
{
    const tl_value *likely = tl_why_first(why, TL_WHY_LIKELY);
    if (!likely)
        return;
    tl_buffer title = {0};
    tl_why_title_likely(likely, &title);
    put_wrapped(page, TL_BOLD, "\n", 0, tl_buffer_span(&title), 1);
    tl_buffer_free(&title);
    tl_grid_column columns[TL_GRID_COLUMNS_MAX] = {{"ROW", 0, tl_show_count, .right = true}};
    const tl_table *row = &why->likely.table;
    size_t count = choose_columns(page, row, likely[TL_LIKELY_COLUMN].text.data, columns);
    tl_page_grid(page, (tl_grid){columns, count}, row);
    put_wrapped(page, TL_YELLOW, "  Evidence: ", strlen("  Evidence: "),
                likely[TL_LIKELY_REASON].text, 3);
}

/* ---- An unusual run ---- */

static bool is_count(const tl_value *finding)
{
    return strcmp(finding[TL_UNUSUAL_KIND].text.data, "count") == 0;
}

/* A duration, a variable or a count in the log has no path. */
static tl_colour show_place(const tl_value *finding, size_t field, tl_buffer *text)
{
    if (finding[field].null && strcmp(finding[TL_UNUSUAL_TASK].text.data, "\\Package") == 0)
        tl_buffer_add_text(text, is_count(finding) ? "the log" : "the run");
    else
        tl_show_text(finding, finding[field].null ? TL_UNUSUAL_TASK : field, text);
    return TL_CYAN;
}

/* The figure of a count has `*` for the line's other values, which mean nothing to a reader. */
static tl_colour show_figure(const tl_value *finding, size_t field, tl_buffer *text)
{
    for (const char *at = finding[field].text.data; *at; at++)
        if (is_count(finding) && strncmp(at, "* ", 2) == 0)
            at++;
        else
            tl_buffer_add_byte(text, *at);
    return TL_PLAIN;
}

static void put_findings(tl_page page, const tl_why *why, size_t most)
{
    const tl_table *all = &why->tables[TL_WHY_FINDINGS];
    if (all->rows == 0)
        return;
    tl_buffer title = {0};
    long long compared = tl_why_first(why, TL_WHY_RUN)[TL_RUN_BASELINE_RUNS].integer;
    tl_buffer_add_text(&title, "What is unusual");
    if (compared >= TL_VERDICT_RUNS_NEEDED)
        tl_buffer_printf(&title, ", compared with %lld earlier runs", compared);
    if (all->rows > most)
        tl_buffer_printf(&title, " (`tapline report` has %zu more)", all->rows - most);
    tl_page_title(page, tl_buffer_text(&title));
    tl_buffer_free(&title);
    size_t fifth = page.screen->columns / 5;
    tl_grid_column columns[] = {
        {"WHERE", TL_UNUSUAL_PATH, show_place, .most = fifth + fifth / 4},
        {"COLUMN", TL_UNUSUAL_COLUMN, .most = fifth - fifth / 4},
        {"WHAT", TL_UNUSUAL_FIGURE, show_figure, .most = fifth + fifth / 4},
        {"NOW", TL_UNUSUAL_NOW, .most = fifth - fifth / 4},
        {"USUALLY", TL_UNUSUAL_USUAL},
    };
    tl_table first = tl_table_part(all, 0, MIN(most, all->rows));
    tl_page_fitted(page, columns, TL_COUNT(columns), &first);
}

static void put_examples(tl_page page, const tl_why *why, size_t most)
{
    const tl_value *source = tl_why_first(why, TL_WHY_EXAMPLES);
    if (!source)
        return;
    const tl_table *all = &why->examples.table;
    bool are_last = source[TL_EXAMPLES_ARE_LAST].boolean;
    tl_table rows = are_last ? last_of(all, most) : tl_table_part(all, 0, MIN(most, all->rows));
    tl_grid_column columns[TL_GRID_COLUMNS_MAX] = {{"ROW", 0, tl_show_count, .right = true}};
    const tl_value *check = &source[TL_EXAMPLES_CHECK];
    const char *message = check->null
                              ? tl_why_first(why, TL_WHY_FINDINGS)[TL_UNUSUAL_MESSAGE].text.data
                              : check->text.data;
    tl_grid grid = {columns, choose_columns(page, &rows, message, columns)};

    tl_buffer title = {0};
    if (check->null)
        tl_buffer_printf(&title, "%s rows", are_last ? "Last" : "Example");
    else
        tl_buffer_printf(&title, "Rows that `%s` caught", check->text.data);
    tl_buffer_printf(&title, " on %s", source[TL_EXAMPLES_ID_STRING].text.data);
    if (grid.count < rows.schema->width)
        tl_buffer_printf(&title, ": %zu of %zu columns", grid.count - 1, rows.schema->width - 1);
    put_wrapped(page, TL_BOLD, "\n", 0, tl_buffer_span(&title), 1);
    tl_buffer_free(&title);
    tl_page_grid(page, grid, &rows);
}

enum { CHANGE_WHAT, CHANGE_HOW };

static void add_changes(tl_table *lines, const char *kind, const tl_table *changes, size_t most)
{
    tl_buffer what = {0}, how = {0};
    for (size_t i = 0; i < MIN(most, changes->rows); i++, what.size = how.size = 0) {
        const tl_value *change = tl_table_row(changes, i);
        tl_buffer_printf(&what, "%s%s", kind, change[TL_PARAMETER_NAME].text.data);
        /* Two files differ in name, size and hash, which is too much for one line. */
        if (strncmp(tl_buffer_text(&what), "input ", strlen("input ")) == 0) {
            tl_buffer_printf(&how, "was %s", change[TL_PARAMETER_BASELINE].text.data);
            tl_table_add(lines, (tl_value[]){{.text = tl_buffer_span(&what)},
                                             {.text = tl_buffer_span(&how)}});
            what.size = how.size = 0;
            tl_buffer_printf(&how, "now %s", change[TL_PARAMETER_VALUE].text.data);
        } else {
            tl_show_parameter_change(change, TL_PARAMETER_BASELINE, &how);
        }
        tl_table_add(lines,
                     (tl_value[]){{.text = tl_buffer_span(&what)}, {.text = tl_buffer_span(&how)}});
    }
    lines->cells.failed |= what.failed || how.failed;
    tl_buffer_free(&what);
    tl_buffer_free(&how);
}

/* Each kind of change has some of the room, so that many of one kind hide no other. */
static void put_changes(tl_page page, const tl_why *why, size_t most)
{
    static const tl_field fields[] = {{"what", TL_TEXT}, {"how", TL_TEXT}};
    const tl_value *baseline = &tl_why_first(why, TL_WHY_VERDICT)[TL_VERDICT_BASELINE];
    const tl_table *tables = why->tables;
    tl_table lines = {&(tl_schema){fields, TL_COUNT(fields)}};
    add_changes(&lines, "parameter ", &tables[TL_WHY_PARAMETERS], most);
    add_changes(&lines, "variable ", &tables[TL_WHY_VARIABLES], most);
    add_changes(&lines, "", &tables[TL_WHY_SURROUNDINGS], most);
    bool has_more = tables[TL_WHY_PARAMETERS].rows > most || tables[TL_WHY_VARIABLES].rows > most ||
                    tables[TL_WHY_SURROUNDINGS].rows > most;

    tl_buffer title = {0};
    tl_buffer_printf(&title, "What else changed since run %lld, the last good one%s",
                     (long long)baseline->integer, has_more ? " (there is more)" : "");
    if (lines.rows > 0)
        tl_page_title(page, tl_buffer_text(&title));
    tl_buffer_free(&title);
    tl_grid_column columns[] = {{NULL, CHANGE_WHAT, .most = 32}, {NULL, CHANGE_HOW}};
    tl_page_fitted(page, columns, TL_COUNT(columns), &lines);
    page.out->failed |= lines.cells.failed;
    tl_table_free(&lines);
}

/* ---- The rest ---- */

static void put_parameters(tl_page page, const tl_why *why, size_t most)
{
    const tl_table *all = &why->tables[TL_WHY_PARAMETERS];
    if (all->rows == 0)
        return;
    tl_buffer title = {0};
    tl_buffer_printf(&title, "Parameters that differ from run %lld, the last good one%s",
                     (long long)tl_why_first(why, TL_WHY_VERDICT)[TL_VERDICT_BASELINE].integer,
                     all->rows > most ? " (there are more)" : "");
    tl_page_title(page, tl_buffer_text(&title));
    tl_buffer_free(&title);
    tl_grid_column columns[] = {{NULL, TL_PARAMETER_NAME, .most = 24},
                                {NULL, TL_PARAMETER_BASELINE, tl_show_parameter_change}};
    tl_table first = tl_table_part(all, 0, MIN(most, all->rows));
    tl_page_fitted(page, columns, TL_COUNT(columns), &first);
}

static void put_advice(tl_page page, const tl_why *why)
{
    const tl_table *notes = &why->tables[TL_WHY_NOTES], *commands = &why->tables[TL_WHY_COMMANDS];
    tl_buffer_add(page.out, "\n", notes->rows > 0);
    for (size_t i = 0; i < notes->rows; i++) {
        const tl_value *note = tl_table_row(notes, i);
        put_wrapped(page, tl_note_colour(note), "• ", INDENT, note[TL_NOTE_TEXT].text, 2);
    }
    /* A command is never cut, and a shell takes what follows it for a comment. */
    tl_page_title(page, "Next");
    for (size_t i = 0; i < commands->rows; i++) {
        const tl_value *command = tl_table_row(commands, i);
        tl_span purpose = command[TL_COMMAND_PURPOSE].text;
        tl_screen_pad(page.out, INDENT);
        size_t width =
            tl_screen_add(page.screen, page.out, TL_CYAN, command[TL_COMMAND_TEXT].text, 0);
        if (INDENT + width + strlen("  # ") + purpose.size <= page.screen->columns) {
            tl_page_put(page, TL_DIM, "  # ");
            tl_page_put(page, TL_DIM, purpose.data);
        }
        tl_page_end_line(page);
    }
}

static void draw(tl_page page, const tl_why *why, size_t most)
{
    size_t half = (most + 1) / 2;
    tl_report_draw_head(page, tl_why_first(why, TL_WHY_RUN));
    bool only_unusual = tl_why_is_only_unusual(why);
    tl_colour colour = tl_run_went_wrong(tl_why_first(why, TL_WHY_RUN)) ? TL_RED : TL_PLAIN;
    put_wrapped(page, only_unusual ? TL_YELLOW : colour, "\n", 0,
                tl_why_first(why, TL_WHY_VERDICT)[TL_VERDICT_SUMMARY].text, 5);
    if (tl_why_first(why, TL_WHY_ERROR))
        put_error(page, tl_why_first(why, TL_WHY_ERROR), most);
    put_new_lines(page, why, half);
    put_likely_row(page, why);
    if (!only_unusual)
        put_messages(page, why, most);
    for (size_t i = 0; i < why->tables[TL_WHY_PATHS].rows; i++)
        put_path(page, why, i, i == 0 ? most : half);
    put_findings(page, why, most);
    put_examples(page, why, half);
    if (tl_why_first(why, TL_WHY_FINDINGS))
        put_changes(page, why, half);
    else
        put_parameters(page, why, most);
    put_advice(page, why);
}

void tl_why_draw(const tl_why *self, const tl_screen *screen, tl_buffer *out)
{
    tl_screen bounded = *screen;
    bounded.terminal = true; /* so that cells are cut, in a mail from cron too */
    bounded.columns = screen->columns < FEWEST_COLUMNS ? COLUMNS : screen->columns;
    size_t start = out->size, lines = SIZE_MAX;
    for (size_t most = MOST_ITEMS; most > 0 && lines > LINES; most--) {
        out->size = start;
        draw((tl_page){&bounded, out}, self, most);
        lines = 0;
        for (size_t i = start; i < out->size; i++)
            lines += out->data[i] == '\n';
    }
}
