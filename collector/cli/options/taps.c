#include "collector/cli/options/taps.h"

#include "collector/answers/request/filters.h"

static const struct argp_option options[] = {
    {"task", 0, "TASK", 0, "Only the path in this task: a name, a package path or a GUID"},
    {"max-rows", 0, "N", 0, "Keep the first N rows"},
    {"columns", 0, "A,B", 0, "Keep only these columns"},
    {"where", 0, "EXPRESSION", 0, "Keep only the rows for which this is true"},
    {"mask", 0, "A,B", 0, "Hide these columns' values before they leave the job"},
    {"sample", 0, "HOW", 0,
     "Keep every 100th row (100), a random share (5%), or a share chosen by a column, so that "
     "all paths keep the same keys (5%:id)"},
    {"exact", 0, NULL, 0, "Write the dump with no guard against spreadsheet formulas"},
    {0},
};

const struct argp tl_tap_options_argp = {options};

tl_tap_options tl_option_tap(tl_params *params)
{ /* Secrets are looked for first, since the message about a bad condition quotes it. */
    static const char *const conditions[] = {"where", "break-when"};
    for (size_t i = 0; i < TL_COUNT(conditions) && params->result == 0; i++)
        params->result =
            tl_tap_check_storable(tl_param_name(params, conditions[i]),
                                  tl_param_text(params, conditions[i]) ?: "", &params->error);
    return (tl_tap_options){tl_tap_read(params), &params->arena};
}

void tl_option_no_tap(tl_params *params, const char *remedy)
{ /* Whatever begins a run applies --mask to every path, tapped or not. */
    for (const struct argp_option *each = options; each->name; each++)
        tl_refuse_if(params,
                     strcmp(each->name, "mask") != 0 && tl_param_position(params, each->name),
                     "--%s is for a tap; add %s", each->name, remedy);
}

const struct argp tl_dump_options_argp = {
    (const struct argp_option[]){
        {"tap", 't', "PATH[=FILE]", 0, "Keep this path's rows, and write them to FILE as CSV"},
        {0}},
    .children =
        (const struct argp_child[]){
            {&tl_tap_options_argp, 0, "For each tap (--mask covers every path):"}, {0}},
};

tl_dump_options tl_option_dumps(tl_params *params)
{
    size_t count;
    char **texts = tl_param_list(params, "tap", &count);
    tl_dump_options self = {tl_params_array(params, count + 1, sizeof(tl_dump)), 0,
                            tl_option_tap(params)};
    if (count == 0)
        tl_option_no_tap(params, "--tap PATH");
    for (; params->result == 0 && self.count < count; self.count++) {
        char *text = texts[self.count], *sign = strchrnul(text, '=');
        tl_refuse_if(params, sign == text || (*sign && !sign[1]),
                     "--tap takes PATH or PATH=FILE, not '%s'", text);
        tl_dump *dump = &self.dumps[self.count];
        dump->file = *sign ? tl_option_output(sign + 1) : NULL;
        dump->tap = self.shared.tap;
        dump->tap.path = *sign ? tl_parse_pair(params, "--tap", text).name : text;
        dump->tap.n_mask = 0;
        tl_refuse_if(params, dump->file && strcmp(dump->tap.path, TL_EVERY_PATH) == 0,
                     "a file takes the rows of one path, and * is every path");
    }
    return self;
}
