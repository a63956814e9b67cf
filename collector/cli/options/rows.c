#include "collector/cli/options/rows.h"

#include "collector/answers/request/filters.h"
#include "collector/rows/lookup.h"
#include "collector/rows/row_source.h"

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
    self.path = tl_option_word(params, 1, TL_NAME_A_PATH);
    self.task = tl_param_text(params, "task");
    self.tap = tl_tap_choice_read(params, &self.at_failure);
    self.pass = tl_param_id(params, "pass");
    return self;
}

int tl_row_options_open(const tl_row_options *self, tl_reader *reading, tl_row_source *source,
                        tl_error *error)
{
    int result = tl_reader_open(reading, self->run, error);
    if (result < 0)
        return result;
    tl_store *store = reading->store;
    *source = (tl_row_source){.run = reading->run, .tap = self->tap};
    result = tl_lookup_path(store, reading->run, self->path, self->task, self->arena, &source->path,
                            error);
    if (result == 0 && self->pass)
        result = tl_row_source_choose_pass(source, store, self->pass, error);
    if (result < 0)
        return result;
    bool falls_back = self->or_last_rows && !self->tap && !tl_row_source_is_tapped(source, store) &&
                      tl_row_source_check_last_rows(source, store, NULL) == 0;
    return self->at_failure || falls_back ? tl_row_source_check_last_rows(source, store, error)
                                          : tl_row_source_choose_tap(source, store, error);
}
