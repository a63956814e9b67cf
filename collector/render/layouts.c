#include "collector/render/layouts.h"

#include "collector/answers/home/prunings.h"
#include "collector/answers/log/events.h"
#include "collector/answers/runs/live.h"
#include "collector/answers/runs/paths.h"
#include "collector/answers/runs/runs.h"
#include "collector/answers/runs/taps.h"
#include "proto/base/escape.h"

/* Begins the next of a cell's remarks. */
static void separate(tl_buffer *text)
{
    tl_buffer_add_text(text, text->size ? ", " : "");
}

static tl_colour show_run_trouble(const tl_value *run, size_t field, tl_buffer *text)
{
    long long failed = run[TL_RUN_FAILED_TASKS].integer;
    tl_show_exit(run, field, text);
    if (failed > 0) {
        separate(text);
        tl_buffer_printf(text, "%lld failed %s", failed, failed == 1 ? "task" : "tasks");
    }
    if (strcmp(run[TL_RUN_TROUBLE].text.data, "error") == 0) {
        separate(text);
        tl_buffer_add_text(text, "logged an error");
    }
    if (!run[TL_RUN_MARK].null) {
        separate(text);
        tl_buffer_printf(text, "marked %s", run[TL_RUN_MARK].text.data);
    }
    if (!run[TL_RUN_SILENT_SINCE].null) {
        separate(text);
        tl_buffer_add_text(text, "out of contact");
    }
    if (run[TL_RUN_INCOMPLETE].boolean) {
        separate(text);
        tl_buffer_add_text(text, "incomplete");
    }
    bool only_unusual = text->size == 0;
    if (tl_run_is_unusual(run)) {
        separate(text);
        tl_buffer_printf(text, "unusual: %s", run[TL_RUN_FIRST_FINDING].text.data);
    }
    if (!run[TL_RUN_MARK].null && run[TL_RUN_TROUBLE].null)
        return TL_DIM;
    return only_unusual ? TL_YELLOW : TL_RED;
}

static tl_colour show_pinned(const tl_value *run, size_t field, tl_buffer *text)
{
    tl_buffer_add_text(text, run[field].boolean ? "pinned" : "");
    return TL_CYAN;
}

tl_grid tl_layout_runs(void)
{
    static const tl_grid_column columns[] = {
        {"RUN", TL_RUN_ID, .right = true},
        {"PACKAGE", TL_RUN_FULL_NAME, .most = 40},
        {"STATUS", TL_RUN_STATUS, tl_show_status},
        {"STARTED", TL_RUN_START, tl_show_date_time},
        {"TOOK", TL_RUN_DURATION, tl_show_duration, .right = true},
        {"PINNED", TL_RUN_PINNED, show_pinned},
        {"TROUBLE", TL_RUN_EXIT_CODE, show_run_trouble, .most = 80},
    };
    return TL_GRID(columns);
}

tl_grid tl_layout_paths(void)
{
    static const tl_grid_column columns[] = {
        {"TASK", TL_PATH_PACKAGE_PATH},
        {"PATH", TL_PATH_ID_STRING},
        {"ROWS", TL_PATH_ROWS, tl_show_path_rows, .right = true},
        {"COLUMNS", TL_PATH_COLUMNS},
    };
    return TL_GRID(columns);
}

static tl_colour show_tap_run(const tl_value *tap, size_t field, tl_buffer *text)
{
    if (tap[field].null)
        tl_buffer_add_text(text, tap[TL_TAP_KEEP].null ? "next" : "always");
    else
        tl_buffer_printf(text, "%lld", (long long)tap[field].integer);
    return TL_PLAIN;
}

/* What makes a tap keep less than all, and where its rows go. */
static tl_colour show_tap_choices(const tl_value *tap, size_t field, tl_buffer *text)
{
    static const struct {
        size_t field;
        const char *label;
    } choices[] = {{TL_TAP_WHERE, "where "},
                   {TL_TAP_SAMPLE, "sample "},
                   {TL_TAP_COLUMNS, "columns "},
                   {TL_TAP_MASK, "mask "}};
    for (size_t i = 0; i < TL_COUNT(choices); i++) {
        const tl_value *choice = &tap[choices[i].field];
        if (choice->null)
            continue;
        separate(text);
        tl_buffer_add_text(text, choices[i].label);
        if (tl_tap_schema.fields[choices[i].field].scale == TL_LIST)
            tl_list_print(choice->text, text);
        else
            tl_buffer_add_text(text, choice->text.data);
    }
    if (!tap[TL_TAP_MAX_ROWS].null) {
        separate(text);
        tl_buffer_add_text(text, "at most ");
        tl_show_count(tap, TL_TAP_MAX_ROWS, text);
    }
    if (tap[TL_TAP_ALERT].boolean) {
        separate(text);
        tl_buffer_add_text(text, "alert");
    }
    if (!tap[TL_TAP_KEEP].null) {
        separate(text);
        tl_buffer_printf(text, "keep %lld", (long long)tap[TL_TAP_KEEP].integer);
    }
    const tl_value *file = tap[TL_TAP_DUMP_FILE].null ? &tap[field] : &tap[TL_TAP_DUMP_FILE];
    if (!file->null) {
        separate(text);
        tl_buffer_printf(text, "to %s", file->text.data);
    }
    return TL_PLAIN;
}

static tl_colour show_dropped(const tl_value *tap, size_t field, tl_buffer *text)
{
    tl_show_count(tap, field, text);
    return tap[field].integer ? TL_RED : TL_PLAIN;
}

tl_grid tl_layout_taps(bool of_one_run)
{
    static const tl_grid_column of_one[] = {
        {"TAP", TL_TAP_ID, .right = true},
        {"PATH", TL_TAP_PATH},
        {"STATUS", TL_TAP_STATUS, tl_show_status},
        {"SEEN", TL_TAP_SEEN, tl_show_count, .right = true},
        {"KEPT", TL_TAP_KEPT, tl_show_count, .right = true},
        {"DROPPED", TL_TAP_DROPPED, show_dropped, .right = true},
        {"OPTIONS", TL_TAP_FILE, show_tap_choices},
    };
    static const tl_grid_column of_many[] = {
        {"TAP", TL_TAP_ID, .right = true},
        {"RUN", TL_TAP_RUN, show_tap_run, .right = true},
        {"PACKAGE", TL_TAP_PACKAGE, .most = 40},
        {"PATH", TL_TAP_PATH},
        {"STATUS", TL_TAP_STATUS, tl_show_status},
        {"KEPT", TL_TAP_KEPT, tl_show_count, .right = true},
        {"OPTIONS", TL_TAP_FILE, show_tap_choices},
    };
    return of_one_run ? TL_GRID(of_one) : TL_GRID(of_many);
}

typedef struct {
    Tapline__Event__Type type;
    tl_colour colour;
    const char *word;
} event_kind;

static const event_kind *kind_of(const tl_value *event)
{
    static const event_kind kinds[] = {
        {TAPLINE__EVENT__TYPE__INFORMATION, TL_PLAIN, "info"},
        {TAPLINE__EVENT__TYPE__STDOUT, TL_PLAIN, "stdout"},
        {TAPLINE__EVENT__TYPE__STDERR, TL_PLAIN, "stderr"},
        {TAPLINE__EVENT__TYPE__WARNING, TL_YELLOW, "warning"},
        {TAPLINE__EVENT__TYPE__ERROR, TL_RED, "error"},
        {TAPLINE__EVENT__TYPE__TASK_FAILED, TL_RED, "failed"},
        {TAPLINE__EVENT__TYPE__PRE_EXECUTE, TL_DIM, "start"},
        {TAPLINE__EVENT__TYPE__POST_EXECUTE, TL_DIM, "end"},
        {TAPLINE__EVENT__TYPE__PROGRESS, TL_DIM, "progress"},
        {TAPLINE__EVENT__TYPE__VARIABLE_CHANGED, TL_DIM, "variable"},
        {TAPLINE__EVENT__TYPE__DIAGNOSTIC, TL_DIM, "debug"},
    };
    for (size_t i = 0; i < TL_COUNT(kinds); i++)
        if (kinds[i].type == event[TL_EVENT_TYPE].integer)
            return &kinds[i];
    return &kinds[0];
}

static tl_colour show_event_kind(const tl_value *event, size_t field, tl_buffer *text)
{
    (void)field;
    tl_buffer_add_text(text, kind_of(event)->word);
    return kind_of(event)->colour;
}

static tl_colour show_event_task(const tl_value *event, size_t field, tl_buffer *text)
{
    tl_buffer_add_text(text, event[field].text.data);
    if (!event[TL_EVENT_PASS].null)
        tl_buffer_printf(text, "[%lld]", (long long)event[TL_EVENT_PASS].integer);
    return TL_CYAN;
}

static tl_colour show_message(const tl_value *event, size_t field, tl_buffer *text)
{
    const tl_value *subcomponent = &event[TL_EVENT_SUBCOMPONENT];
    long long code = event[TL_EVENT_CODE].integer;
    if (subcomponent->text.size > 0 && code)
        tl_buffer_printf(text, "[%s %lld] ", subcomponent->text.data, code);
    else if (subcomponent->text.size > 0)
        tl_buffer_printf(text, "[%s] ", subcomponent->text.data);
    else if (code)
        tl_buffer_printf(text, "[%lld] ", code);
    if (!event[TL_EVENT_PERCENT].null)
        tl_buffer_printf(text, "%lld%% ", (long long)event[TL_EVENT_PERCENT].integer);
    tl_buffer_add(text, event[field].text.data, event[field].text.size);
    return kind_of(event)->colour;
}

void tl_layout_shorten(tl_buffer *text)
{
    enum { LONGEST = 2000 };
    size_t whole = text->size;
    if (whole <= LONGEST)
        return;
    text->size = tl_utf8_first(tl_buffer_span(text), LONGEST).size;
    tl_buffer_printf(text, "… (%zu more bytes)", whole - text->size);
}

static tl_colour show_brief_message(const tl_value *event, size_t field, tl_buffer *text)
{
    tl_colour colour = show_message(event, field, text);
    tl_layout_shorten(text);
    return colour;
}

static tl_colour show_hit_kind(const tl_value *hit, size_t field, tl_buffer *text)
{
    if (hit[TL_HIT_PARAMETER].null)
        return show_event_kind(hit, field, text);
    tl_buffer_add_text(text, "param");
    return TL_CYAN;
}

tl_grid tl_layout_hits(bool brief)
{
#define HIT_COLUMNS(message)                                                                       \
    {                                                                                              \
        {"RUN", TL_EVENT_RUN, .right = true}, {"PACKAGE", TL_HIT_PACKAGE, .most = 24},             \
            {"TIME", TL_EVENT_TIME, tl_show_date_time}, {"KIND", TL_EVENT_TYPE, show_hit_kind},    \
            {"MESSAGE", TL_EVENT_MESSAGE, message},                                                \
    }
    static const tl_grid_column columns[][5] = {HIT_COLUMNS(show_message),
                                                HIT_COLUMNS(show_brief_message)};
    return TL_GRID(columns[brief]);
}

tl_grid tl_layout_events(tl_log_layout layout)
{
#define EVENT_COLUMNS(time, message)                                                               \
    {                                                                                              \
        {NULL, TL_EVENT_TIME, time}, {NULL, TL_EVENT_TYPE, show_event_kind},                       \
            {NULL, TL_EVENT_TASK, show_event_task, .most = 24}, {NULL, TL_EVENT_MESSAGE, message}, \
    }
    static const tl_grid_column columns[][4] = {
        [TL_LOG_DATED] = EVENT_COLUMNS(tl_show_timestamp, show_message),
        [TL_LOG_TIMED] = EVENT_COLUMNS(tl_show_time_of_day, show_message),
        [TL_LOG_BRIEF] = EVENT_COLUMNS(tl_show_time_of_day, show_brief_message),
    };
    tl_grid grid = TL_GRID(columns[layout]);
    if (layout != TL_LOG_BRIEF)
        grid.widths[1] = strlen("progress"); /* so that later pages line up with the first */
    return grid;
}

tl_grid tl_layout_live(void)
{
    static const tl_grid_column columns[] = {
        {"RUN", TL_LIVE_RUN, .right = true},
        {"PACKAGE", TL_LIVE_PACKAGE, .most = 30},
        {"STATE", TL_LIVE_STATE, tl_show_status},
        {"ROWS", TL_LIVE_ROWS, tl_show_count, .right = true},
        {"ROWS/S", TL_LIVE_RATE, tl_show_count, .right = true},
        {"LAST ROW", TL_LIVE_SINCE_ROW, tl_show_duration, .right = true},
        {"ELAPSED", TL_LIVE_ELAPSED, tl_show_duration, .right = true},
        {"USUAL", TL_LIVE_USUAL, tl_show_duration, .right = true},
        {"LEFT", TL_LIVE_LEFT, tl_show_duration, .right = true},
        {"TASK", TL_LIVE_TASK, .most = 30},
    };
    return TL_GRID(columns);
}

tl_grid tl_layout_prunings(void)
{
    static const tl_grid_column columns[] = {
        {"RUN", TL_PRUNING_RUN, .right = true},
        {"PACKAGE", TL_PRUNING_PACKAGE, .most = 40},
        {"ENDED", TL_PRUNING_END, tl_show_date_time},
        {"WHAT", TL_PRUNING_WHAT},
        {"TAP", TL_PRUNING_TAP, .right = true},
        {"BYTES", TL_PRUNING_BYTES, tl_show_count, .right = true},
        {"WHY", TL_PRUNING_REASON},
    };
    return TL_GRID(columns);
}

tl_grid tl_layout_catalog(const tl_catalog_list *list)
{
    static const tl_grid_column packages[] = {
        {"FOLDER", 0},
        {"PROJECT", 1},
        {"PACKAGE", 2},
        {"VERSION", 3, .right = true},
        {"DEPLOYED", 4, tl_show_date_time},
        {"DESCRIPTION", 5},
    };
    static const tl_grid_column versions[] = {
        {"FOLDER", 0},
        {"PROJECT", 1},
        {"VERSION", 2, .right = true},
        {"DEPLOYED", 3, tl_show_date_time},
        {"BY", 4},
        {"FROM", 5},
    };
    static const tl_grid_column parameters[] = {
        {"FOLDER", 0}, {"PROJECT", 1},  {"PACKAGE", 2},   {"PARAMETER", 3},
        {"TYPE", 4},   {"REQUIRED", 5}, {"SENSITIVE", 6}, {"DEFAULT", 7},
    };
    static const tl_grid_column variables[] = {
        {"FOLDER", 0},        {"ENVIRONMENT", 1}, {"VARIABLE", 2}, {"VALUE", 3, .most = 40},
        {"FROM VARIABLE", 4}, {"FROM FILE", 5},   {"USED BY", 6},
    };
    if (list == &tl_list_of_packages)
        return TL_GRID(packages);
    if (list == &tl_list_of_versions)
        return TL_GRID(versions);
    return list == &tl_list_of_parameters ? TL_GRID(parameters) : TL_GRID(variables);
}
