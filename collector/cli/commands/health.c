#include "collector/answers/health/health.h"

#include "collector/app/notify/notifier.h"
#include "collector/app/reader.h"
#include "collector/cli/options/format.h"
#include "proto/base/clock.h"

typedef struct {
    const char *package;
    bool quiet;
    tl_listing_style style;
    bool notify;
    bool in_trouble;
} request;

static const struct argp_option options[] = {
    {"quiet", 'q', NULL, 0, "Show only the packages in trouble, and so nothing if all is well"},
    {"notify", 0, NULL, 0, "Also send the notices that are due, for every package; see `notify`"},
    {0},
};

static const struct argp argp = {
    options, NULL, "[PACKAGE]",
    "Say whether each package is ok, failed, unusual, missed or overdue, and why. The exit status "
    "is 1 if one is in trouble, and 2 if PACKAGE has neither run nor been expected.\v"
    "Examples:\n  tapline health --quiet\n  tapline health nightly && ./publish.sh",
    tl_format_children};

static tl_colour show_state(const tl_value *row, size_t field, tl_buffer *text)
{
    const char *state = row[field].text.data;
    tl_buffer_add_text(text, state);
    if (strcmp(state, tl_health_words[TL_HEALTH_OK]) == 0)
        return TL_GREEN;
    return strcmp(state, tl_health_words[TL_HEALTH_UNUSUAL]) == 0 ? TL_YELLOW : TL_RED;
}

static tl_colour show_reason(const tl_value *row, size_t field, tl_buffer *text)
{
    tl_colour colour = tl_show_text(row, field, text);
    if (!row[TL_HEALTH_CAUSE].null) {
        tl_buffer_add_text(text, ": ");
        tl_show_text(row, TL_HEALTH_CAUSE, text);
    }
    if (!row[TL_HEALTH_SUGGESTION].null)
        tl_buffer_printf(text, "; it runs like clockwork, so try `%s`",
                         row[TL_HEALTH_SUGGESTION].text.data);
    return colour;
}

static int show(request *self, const tl_health *health, tl_error *error)
{
    /* With no headings, the first line is the worst news, and that is the one that Nagios shows. */
    static const tl_grid_column columns[] = {
        {NULL, TL_HEALTH_PACKAGE, .most = 40},
        {NULL, TL_HEALTH_STATE, show_state},
        {NULL, TL_HEALTH_REASON, show_reason},
    };
    tl_table table = {&tl_health_schema};
    for (size_t i = 0; i < health->count; i++) {
        self->in_trouble |= health->packages[i].trouble != 0;
        if (health->packages[i].trouble || !self->quiet)
            tl_health_add_row(&health->packages[i], &table);
    }
    int result = table.cells.failed ? tl_fail_memory(error) : 0;
    if (result == 0 && (table.rows || !self->quiet))
        result = tl_format_table(&self->style, &table, TL_GRID(columns), error);
    tl_table_free(&table);
    return result;
}

static int check(request *self, tl_reader *reading, tl_health *health, tl_error *error)
{
    int result = tl_reader_open(reading, NULL, error);
    if (result == 0)
        result = tl_health_read(health, reading->store, self->package, tl_wall_time(), error);
    if (result == -ENOENT && !self->package)
        result = 0; /* nothing was ever recorded */
    if (result < 0)
        return result;
    if (health->count == 0 && !self->quiet)
        tl_say("no package has run or is expected in %s", reading->home.path);
    result = show(self, health, error);
    if (result == 0 && !self->in_trouble && reading->store && !reading->caught_up)
        return tl_fail(error, -ETIMEDOUT,
                       "cannot say that all is well, since the newest runs may not be stored yet");
    return result;
}

static int command_main(tl_params *params)
{
    request self = {tl_option_word(params, 0, NULL), tl_param_flag(params, "quiet"),
                    tl_option_style(params, false), tl_param_flag(params, "notify")};
    tl_options_end(params);

    tl_error error;
    tl_reader reading;
    tl_health health = {0};
    int result = check(&self, &reading, &health, &error);
    if (result == 0 && self.notify)
        result = tl_notifier_tell_now(&reading, &error);
    tl_health_free(&health);
    tl_reader_close(&reading);
    return tl_exit_status(result, &error) ?: self.in_trouble ? TL_EXIT_FAILED : TL_EXIT_DONE;
}

const tl_command tl_command_health = {"health", "Say which packages are in trouble, and why",
                                      TL_GROUP_ASKING, &argp, command_main};
