#include "collector/render/report_data.h"

#include "collector/answers/profile/profile.h"
#include "collector/rows/table_json.h"

static const tl_field line_fields[TL_LINE_FIELDS] = {
    {"section", TL_TEXT},
    {"task", TL_TEXT},
    {"name", TL_TEXT},
    {"status", TL_TEXT},
    {"time", TL_TIMESTAMPTZ, TL_MICROSECONDS},
    {"execution_duration", TL_INT},
    {"rows", TL_INT},
    {"value", TL_TEXT},
};
const tl_schema tl_report_line_schema = {line_fields, TL_LINE_FIELDS};

enum { NONE = -1 };

typedef struct {
    const char *name;
    int sources[TL_LINE_FIELDS - 1]; /* the section's field for each of a line's after the first */
} section;

static const section run_section = {
    "run", {NONE, TL_RUN_PACKAGE, TL_RUN_STATUS, TL_RUN_START, TL_RUN_DURATION, NONE, TL_RUN_UUID}};

#define VALUE_SOURCES                                                                              \
    {                                                                                              \
        TL_VALUE_TASK, TL_VALUE_NAME, NONE, NONE, NONE, NONE, TL_VALUE_TEXT                        \
    }

static const section sections[TL_REPORT_SECTIONS] = {
    {"tasks",
     {TL_TASK_EXECUTION_PATH, TL_TASK_NAME, TL_TASK_STATUS, TL_TASK_START, TL_TASK_DURATION, NONE,
      NONE}},
    {"paths", {TL_PATH_PACKAGE_PATH, TL_PATH_ID_STRING, NONE, NONE, NONE, TL_PATH_ROWS, NONE}},
    {"taps", {TL_TAP_TASK, TL_TAP_PATH, TL_TAP_STATUS, NONE, NONE, TL_TAP_KEPT, TL_TAP_DUMP_FILE}},
    {"parameters", VALUE_SOURCES},
    {"variables", VALUE_SOURCES},
    {"details", VALUE_SOURCES},
    {"messages",
     {TL_EVENT_PACKAGE_PATH, TL_EVENT_SUBCOMPONENT, TL_EVENT_NAME, TL_EVENT_TIME, NONE, NONE,
      TL_EVENT_MESSAGE}},
    {"profiles",
     {TL_PROFILE_PATH, TL_PROFILE_COLUMN, NONE, NONE, NONE, TL_PROFILE_ROWS, TL_PROFILE_TYPE}},
    {"notes", {NONE, NONE, TL_NOTE_LEVEL, NONE, NONE, NONE, TL_NOTE_TEXT}},
};

void tl_report_json(const tl_report *self, tl_buffer *out)
{
    tl_json_begin_row(NULL, &self->run, 0, out);
    for (size_t i = 0; i < TL_REPORT_SECTIONS; i++)
        tl_json_table(sections[i].name, &self->sections[i], out);
    tl_json_end_line(out);
}

static int give_line(const section *from, const tl_value *row, tl_sink *sink, tl_error *error)
{
    tl_value line[TL_LINE_FIELDS] = {tl_text_value(from->name)};
    for (size_t i = 0; i < TL_COUNT(from->sources); i++)
        line[i + 1] = from->sources[i] == NONE ? (tl_value){.null = true} : row[from->sources[i]];
    return sink->add(sink, line, error);
}

int tl_report_lines(const tl_report *self, tl_sink *sink, tl_error *error)
{
    int result = give_line(&run_section, tl_table_row(&self->run, 0), sink, error);
    for (size_t i = 0; i < TL_REPORT_SECTIONS; i++)
        for (size_t row = 0; row < self->sections[i].rows && result == 0; row++)
            result = give_line(&sections[i], tl_table_row(&self->sections[i], row), sink, error);
    return result;
}

static bool same_text(const tl_value *left, const tl_value *right, size_t field)
{
    return strcmp(left[field].text.data, right[field].text.data) == 0;
}

static bool same_task(const tl_value *left, const tl_value *right)
{
    return left[TL_TASK_ID].integer == right[TL_TASK_ID].integer &&
           same_text(left, right, TL_TASK_STATUS);
}

static bool same_path(const tl_value *left, const tl_value *right)
{
    return left[TL_PATH_ROWS].integer == right[TL_PATH_ROWS].integer &&
           same_text(left, right, TL_PATH_ID_STRING) &&
           same_text(left, right, TL_PATH_PACKAGE_PATH);
}

typedef struct {
    const tl_report *now, *earlier;
    tl_sink *sink;
    tl_error *error;
    int result;
} comparison;

static void give_if_changed(comparison *self, tl_report_section which, size_t index)
{
    const tl_value *row = tl_table_row(&self->now->sections[which], index);
    const tl_table *earlier = &self->earlier->sections[which];
    for (size_t i = 0; i < earlier->rows; i++)
        if ((which == TL_REPORT_TASKS ? same_task : same_path)(row, tl_table_row(earlier, i)))
            return;
    if (self->result == 0)
        self->result = give_line(&sections[which], row, self->sink, self->error);
}

int tl_report_changes(const tl_report *self, const tl_report *earlier, tl_sink *sink,
                      tl_error *error)
{
    comparison state = {self, earlier, sink, error};
    for (size_t i = 0; i < self->sections[TL_REPORT_TASKS].rows; i++)
        give_if_changed(&state, TL_REPORT_TASKS, i);
    for (size_t i = 0; i < self->sections[TL_REPORT_PATHS].rows; i++)
        give_if_changed(&state, TL_REPORT_PATHS, i);
    return state.result;
}
