#include "collector/cli/options/rows.h"

#include "collector/answers/request/filters.h"

static const struct argp_option options[] = {
    {"at-failure", 0, NULL, 0, "The last rows of a run that failed, tapped or not"},
    {"tap", 0, "ID", 0, "This tap's, where the path has several"},
    {"task", 0, "TASK", 0, "The path in this task: a name, a package path or a GUID"},
    {"pass", 0, "N", 0, "Only those of the path's Nth pass through its loops, from 1"},
    {0},
};

const struct argp tl_row_options_argp = {options};

tl_row_options tl_option_rows(tl_params *params)
{
    tl_row_options self = {.arena = &params->arena};
    self.run = tl_option_word(params, 0, TL_NAME_A_PATH);
    self.choice.path = tl_option_word(params, 1, TL_NAME_A_PATH);
    self.choice.task = tl_param_text(params, "task");
    self.choice.tap = tl_tap_choice_read(params, &self.choice.at_failure);
    self.choice.pass = tl_param_id(params, "pass");
    return self;
}

int tl_row_options_open(const tl_row_options *self, tl_reader *reading, tl_row_source *source,
                        tl_error *error)
{
    int result = tl_reader_open(reading, self->run, error);
    if (result < 0)
        return result;
    return tl_row_source_find(source, reading->store, reading->run, &self->choice, self->arena,
                              error);
}
