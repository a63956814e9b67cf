#include "collector/cli/options/launch.h"

#include <stdlib.h>

#include "agent/runtime/model/path_map.h"

static const struct argp_option options[] = {
    {"param", 'p', "NAME=VALUE", 0, "Set a parameter"},
    {"param-env", 0, "NAME=VARIABLE", 0,
     "Set a parameter from an environment variable, and keep its value out of the record"},
    {"param-file", 0, "NAME=FILE", 0, "The same, from a file"},
    {"env", 0, "NAME", 0, "Take a deployed package's other parameters from this environment"},
    {"last-rows", 0, "N", 0, "Keep each path's last N rows in case of a failure (20)"},
    {"logging", 0, "LEVEL", 0, "none, basic (the default), performance or verbose"},
    {0},
};

const struct argp tl_launch_argp = {options, NULL, "PACKAGE"};

void tl_option_given(tl_params *params, const char *const names[TL_ORIGIN_COUNT], tl_buffer *list)
{
    size_t count;
    const tl_param *all = tl_params_all(params, &count);
    for (size_t i = 0, words = 0; i < count; i++) {
        if (!*all[i].name && words++ == 0)
            continue;
        for (tl_origin origin = 0; origin < TL_ORIGIN_COUNT; origin++) {
            if (strcmp(all[i].name, names[origin]) != 0)
                continue;
            const char *what = *all[i].name ? tl_param_name(params, all[i].name) : "an environment";
            tl_param pair = tl_parse_pair(params, what, all[i].value);
            tl_buffer_add(list, &(tl_given){pair.name, origin, pair.value}, sizeof(tl_given));
        }
    }
    if (list->failed)
        tl_params_refuse(params, -ENOMEM, "out of memory");
}

tl_launch tl_option_launch(tl_params *params, const char *missing)
{
    static const char *const origins[] = {"param", "param-env", "param-file"};
    static const char *const levels[] = {
        [TAPLINE_LOG_NONE] = "none",
        [TAPLINE_LOG_BASIC] = "basic",
        [TAPLINE_LOG_PERFORMANCE] = "performance",
        [TAPLINE_LOG_VERBOSE] = "verbose",
    };
    tl_launch launch = {
        .file = tl_option_word(params, 0, missing),
        .environment = tl_param_text(params, "env"),
        .options.last_rows = tl_option_last_rows(params),
        .options.logging = tl_param_choice(params, "logging", levels, TL_COUNT(levels)),
        .uuid = tl_uuid_new(),
    };
    tl_option_given(params, origins, &launch.given);
    size_t count;
    char **others = tl_option_words(params, 1, &count);
    tl_refuse_if(params, others, "'%s' is a second package; a parameter goes after --param",
                 *others);
    return launch;
}

/* ---- Redirections ---- */

static const struct argp_option redirections[] = {
    {"map-path", 0, "THEIRS=OURS", 0, "Look for the author's folder or file here"},
    {"connection", 0, "NAME=ODBC-STRING", 0, "Send a connection to this database. NAME may be *"},
    {"connection-env", 0, "NAME=VARIABLE", 0,
     "The same, with the string in an environment variable, as suits a password"},
    {"script-task", 0, "NAME=COMMAND", 0, "Run a shell command in place of a script task"},
    {"sql", 0, "NAME=SQL", 0, "Run this in place of the SQL of a task, source, lookup or command"},
    {0},
};

const struct argp tl_redirections_argp = {redirections};

/* `option` gives the items, and `by_variable`, unless it is NULL, those that are in the
 * environment. */
static tl_redirections read_redirections(tl_params *params, const char *option,
                                         const char *by_variable, const char *form)
{
    size_t count, found = 0;
    const tl_param *all = tl_params_all(params, &count);
    tl_redirection *items = tl_params_array(params, count + 1, sizeof *items);
    for (size_t i = 0; items && i < count; i++) {
        bool indirect = by_variable && strcmp(all[i].name, by_variable) == 0;
        if (!indirect && strcmp(all[i].name, option) != 0)
            continue;
        /* The text is not quoted back, since it may have a password in it. */
        const char *sign = strchrnul(all[i].value, '=');
        tl_refuse_if(params, sign == all[i].value || !*sign || !sign[1], "the form is --%s %s",
                     all[i].name, indirect ? "NAME=VARIABLE" : form);
        tl_param pair = tl_parse_pair(params, option, all[i].value);
        const char *to = indirect ? getenv(pair.value) : pair.value;
        tl_refuse_if(params, !to, "--%s: the environment variable %s is not set", all[i].name,
                     pair.value);
        items[found++] = (tl_redirection){pair.name, to};
    }
    return (tl_redirections){items, found};
}

void tl_option_redirections(tl_params *params)
{
    tl_launch_redirections = (tl_arguments){
        .paths = read_redirections(params, "map-path", NULL, "'D:\\Data=./data'"),
        .connections =
            read_redirections(params, "connection", "connection-env", "NAME=ODBC-STRING"),
        .scripts = read_redirections(params, "script-task", NULL, "NAME=COMMAND"),
        .sql = read_redirections(params, "sql", NULL, "NAME=SQL"),
    };
    tl_configuration_paths = tl_launch_redirections.paths;
}
