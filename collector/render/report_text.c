#include "collector/render/report_text.h"

#include "collector/answers/profile/profile.h"
#include "collector/render/layouts.h"
#include "collector/render/page.h"
#include "collector/render/profile_text.h"

enum { NEWEST_MESSAGES = 5 };

void tl_report_draw_head(tl_page self, const tl_value *run)
{
    tl_page_put(self, TL_BOLD, run[TL_RUN_PACKAGE].text.data);
    tl_buffer_printf(self.out, "  run %lld", (long long)run[TL_RUN_ID].integer);
    tl_page_field(self, "  ", tl_show_status, run, TL_RUN_STATUS);
    tl_page_field(self,
                  tl_run_is(run, TAPLINE__STATUS__SUCCEEDED) ? " in "
                  : tl_run_has_ended(run)                    ? " after "
                                                             : " for ",
                  tl_show_duration, run, TL_RUN_DURATION);
    tl_page_field(self, ", ", tl_show_exit, run, TL_RUN_EXIT_CODE);
    tl_page_end_line(self);

    bool started = !run[TL_RUN_START].null;
    tl_page_field(self, started ? "started " : "created ", tl_show_date_time, run,
                  started ? TL_RUN_START : TL_RUN_CREATED);
    tl_page_field(self, " by ", tl_show_text, run, TL_RUN_USER);
    tl_page_field(self, " on ", tl_show_text, run, TL_RUN_HOST);
    if (run[TL_RUN_PID].integer)
        tl_buffer_printf(self.out, ", pid %lld", (long long)run[TL_RUN_PID].integer);
    tl_page_end_line(self);
}

/* Whether the task at `index` is followed by another inside the same parent. */
static bool has_next_sibling(const tl_table *tasks, size_t index)
{
    int64_t depth = tl_table_row(tasks, index)[TL_TASK_DEPTH].integer;
    while (++index < tasks->rows)
        if (tl_table_row(tasks, index)[TL_TASK_DEPTH].integer <= depth)
            return tl_table_row(tasks, index)[TL_TASK_DEPTH].integer == depth;
    return false;
}

/* Adds a task's line to `lines`, with its name on its branch of the tree, and before it a line for
 * any that were left out. `open` says at which depths the tree goes on below. */
static void add_branch(tl_table *lines, const tl_value *task, const bool *open)
{
    int64_t depth = task[TL_TASK_DEPTH].integer;
    tl_buffer label = {0};
    for (int64_t level = 1; level < depth; level++)
        tl_buffer_add_text(&label, open[level] ? "│  " : "   ");
    size_t trunk = label.size;

    tl_value line[TL_TASK_FIELDS];
    if (task[TL_TASK_LEFT_OUT_BEFORE].integer) {
        for (size_t i = 0; i < TL_TASK_FIELDS; i++)
            line[i] = (tl_value){.null = true};
        tl_buffer_add_text(&label, "┊  ");
        tl_show_count(task, TL_TASK_LEFT_OUT_BEFORE, &label);
        tl_buffer_add_text(&label, " more");
        line[TL_TASK_NAME] = (tl_value){.text = tl_buffer_span(&label)};
        tl_table_add(lines, line);
        label.size = trunk;
    }
    tl_buffer_add_text(&label, depth == 0 ? "" : open[depth] ? "├─ " : "└─ ");
    tl_buffer_add_text(&label, task[TL_TASK_NAME].text.data);
    if (!task[TL_TASK_PASS].null)
        tl_buffer_printf(&label, "[%lld]", (long long)task[TL_TASK_PASS].integer);
    memcpy(line, task, sizeof line);
    line[TL_TASK_NAME].text = tl_buffer_span(&label);
    tl_table_add(lines, line);
    lines->cells.failed |= label.failed;
    tl_buffer_free(&label);
}

/* The run's own figures are among its details. */
static tl_colour show_usage(const tl_value *task, size_t field, tl_buffer *text)
{
    if (task[TL_TASK_DEPTH].integer == 0 || task[field].null)
        return TL_DIM;
    if (field == TL_TASK_CPU)
        tl_buffer_printf(text, "cpu %.2f s", (double)task[field].integer / 1000);
    else
        tl_buffer_printf(text, "%.1f MiB", (double)task[field].integer / (1 << 20));
    return TL_DIM;
}

tl_grid tl_report_task_tree(const tl_table *tasks, tl_table *lines)
{
    static const tl_grid_column columns[] = {
        {NULL, TL_TASK_NAME, .most = 60},
        {NULL, TL_TASK_STATUS, tl_show_status},
        {NULL, TL_TASK_START, tl_show_time_of_day},
        {NULL, TL_TASK_DURATION, tl_show_duration, .right = true},
        {NULL, TL_TASK_EXIT_CODE, tl_show_exit},
        {NULL, TL_TASK_CPU, show_usage, .right = true},
        {NULL, TL_TASK_MEMORY, show_usage, .right = true},
    };
    bool open[TL_TASK_DEPTH_MAX + 1] = {0};
    for (size_t i = 0; i < tasks->rows; i++) {
        const tl_value *task = tl_table_row(tasks, i);
        open[task[TL_TASK_DEPTH].integer] = has_next_sibling(tasks, i);
        add_branch(lines, task, open);
    }
    return TL_GRID(columns);
}

static void put_tasks(tl_page self, const tl_table *tasks)
{
    tl_table lines = {tasks->schema};
    tl_page_section(self, "Tasks", tl_report_task_tree(tasks, &lines), &lines);
    self.out->failed |= lines.cells.failed;
    tl_table_free(&lines);
}

tl_colour tl_show_path_remarks(const tl_value *path, size_t field, tl_buffer *text)
{
    if (path[field].text.size > 0) {
        tl_buffer_add_text(text, "masked: ");
        tl_list_print(path[field].text, text);
    }
    if (path[TL_PATH_LAST_ROWS].integer > 0)
        tl_buffer_printf(text, "%slast %lld kept", text->size ? "; " : "",
                         (long long)path[TL_PATH_LAST_ROWS].integer);
    return TL_DIM;
}

static void put_progress(tl_page self, const tl_table *sections)
{
    static const tl_grid_column columns[] = {
        {NULL, TL_PATH_ID_STRING},
        {NULL, TL_PATH_ROWS, tl_show_path_rows, .right = true},
        {NULL, TL_PATH_MASKED, tl_show_path_remarks},
    };
    put_tasks(self, &sections[TL_REPORT_TASKS]);
    tl_page_groups(self, "Rows", TL_GRID(columns), &sections[TL_REPORT_PATHS], TL_PATH_PACKAGE_PATH,
                   "\\Package");
    tl_page_section(self, "Taps", tl_layout_taps(true), &sections[TL_REPORT_TAPS]);
}

tl_colour tl_show_value(const tl_value *value, size_t field, tl_buffer *text)
{
    if (value[TL_VALUE_SENSITIVE].boolean || value[field].text.size == 0) {
        tl_buffer_add_text(text, value[TL_VALUE_SENSITIVE].boolean ? "(hidden)"
                                 : value[field].null               ? "(null)"
                                                                   : "(empty)");
        return TL_DIM;
    }
    tl_show_text(value, field, text);
    tl_layout_shorten(text);
    return TL_PLAIN;
}

static void put_values(tl_page self, const tl_table *sections)
{
    static const char *const titles[] = {"Parameters", "Variables", "Details"};
    static const tl_grid_column columns[] = {{NULL, TL_VALUE_NAME},
                                             {NULL, TL_VALUE_TEXT, tl_show_value}};
    const tl_table *tasks = &sections[TL_REPORT_TASKS];
    const char *root = tasks->rows ? tl_table_row(tasks, 0)[TL_TASK_EXECUTION_PATH].text.data : "";
    for (size_t i = 0; i < TL_COUNT(titles); i++)
        tl_page_groups(self, titles[i], TL_GRID(columns), &sections[TL_REPORT_PARAMETERS + i],
                       TL_VALUE_TASK, root);
}

static tl_colour show_note(const tl_value *note, size_t field, tl_buffer *text)
{
    tl_buffer_add_text(text, "• ");
    tl_show_text(note, field, text);
    return tl_note_colour(note);
}

void tl_report_draw(const tl_report *self, const tl_screen *screen, tl_buffer *out)
{
    static const tl_grid_column notes[] = {{NULL, TL_NOTE_TEXT, show_note}};
    tl_page page = {screen, out};
    const tl_value *run = tl_table_row(&self->run, 0);
    tl_report_draw_head(page, run);
    tl_page_put(page, TL_DIM, run[TL_RUN_UUID].text.data);
    tl_page_end_line(page);

    /* What is looked for first comes last, where a terminal leaves it in sight. */
    tl_profiles_draw(page, &self->sections[TL_REPORT_PROFILES]);
    put_values(page, self->sections);
    tl_page_section(page, "Messages", tl_layout_events(TL_LOG_BRIEF),
                    &self->sections[TL_REPORT_MESSAGES]);
    put_progress(page, self->sections);
    tl_page_section(page, "Notes", TL_GRID(notes), &self->sections[TL_REPORT_NOTES]);
}

void tl_report_draw_progress(const tl_report *self, const tl_screen *screen, tl_buffer *out)
{
    tl_page page = {screen, out};
    tl_report_draw_head(page, tl_table_row(&self->run, 0));
    put_progress(page, self->sections);

    const tl_table *messages = &self->sections[TL_REPORT_MESSAGES];
    size_t count = messages->rows < NEWEST_MESSAGES ? messages->rows : NEWEST_MESSAGES;
    tl_table newest = tl_table_part(messages, messages->rows - count, count);
    tl_page_section(page, "Newest messages", tl_layout_events(TL_LOG_BRIEF), &newest);
}
