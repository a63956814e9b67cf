#include "collector/cli/options/taps.h"

#include <stdlib.h>

#include "agent/lib/secrets/secrets.h"
#include "collector/cli/command.h"
#include "collector/cli/options.h"
#include "proto/expr/expr.h"

enum { TASK = 0x7a00, MAX_ROWS, COLUMNS, WHERE, MASK, SAMPLE, EXACT };

static const struct argp_option options[] = {
    {"task", TASK, "TASK", 0, "Only the path in this task: a name, a package path or a GUID"},
    {"max-rows", MAX_ROWS, "N", 0, "Keep the first N rows"},
    {"columns", COLUMNS, "A,B", 0, "Keep only these columns"},
    {"where", WHERE, "EXPRESSION", 0, "Keep only the rows for which this is true"},
    {"mask", MASK, "A,B", 0, "Hide these columns' values before they leave the job"},
    {"sample", SAMPLE, "HOW", 0,
     "Keep every 100th row (100), a random share (5%), or a share chosen by a column, so that "
     "all paths keep the same keys (5%:id)"},
    {"exact", EXACT, NULL, 0, "Write the dump with no guard against spreadsheet formulas"},
    {0},
};

char *tl_tap_option_condition(struct argp_state *state, const char *option, const char *before,
                              char *text)
{
    tl_error error;
    if (tl_tap_check_storable(option, text, &error) < 0)
        argp_failure(state, TL_EXIT_TROUBLE, 0, "%s", error.text);
    return tl_option_condition(state, option, before, text);
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    tl_tap_options *self = state->input;
    Tapline__Tap *tap = &self->tap;
    tl_error error;
    switch (key) {
    case ARGP_KEY_INIT:
        tapline__tap__init(tap);
        return 0;
    case MASK: /* Whatever begins a run applies it to every path, tapped or not. */
        tl_option_names(state, "--mask", text, &self->arena, &tap->mask, &tap->n_mask);
        return 0;
    case TASK:
        tap->task = text;
        break;
    case MAX_ROWS:
        tap->limited_case = TAPLINE__TAP__LIMITED_MAX_ROWS;
        tap->max_rows = (uint64_t)tl_option_count(state, "--max-rows", text);
        break;
    case COLUMNS:
        tl_option_names(state, "--columns", text, &self->arena, &tap->columns, &tap->n_columns);
        break;
    case WHERE:
        tap->where = tl_tap_option_condition(state, "--where", tap->where, text);
        break;
    case SAMPLE:
        if (tl_tap_read_sample(tap, text, &error) < 0)
            argp_error(state, "%s", error.text);
        break;
    case EXACT:
        tap->exact = true;
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    self->given = options[key - TASK].name;
    return 0;
}

const struct argp tl_tap_options_argp = {options, parse_option};
