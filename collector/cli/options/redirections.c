#include "collector/cli/options/redirections.h"

#include <stdlib.h>

#include "collector/app/launch.h"
#include "collector/cli/command.h"

enum { MAP_PATH = 0x7c00, CONNECTION, CONNECTION_ENV, SCRIPT };

static const struct argp_option options[] = {
    {"map-path", MAP_PATH, "THEIRS=OURS", 0, "Look for the author's folder or file here"},
    {"connection", CONNECTION, "NAME=ODBC-STRING", 0,
     "Send a connection to this database. NAME may be *"},
    {"connection-env", CONNECTION_ENV, "NAME=VARIABLE", 0,
     "The same, with the string in an environment variable, as suits a password"},
    {"script-task", SCRIPT, "NAME=COMMAND", 0, "Run a shell command in place of a script task"},
    {0},
};

static tl_arena names;
static tl_buffer paths, connections, scripts; /* of tl_redirection */

static tl_redirection *add(struct argp_state *state, tl_buffer *list, const char *usage,
                           const char *text)
{
    const char *sign = strchrnul(text, '=');
    /* The text is not quoted back, since it may have a password in it. */
    if (sign == text || !*sign || !sign[1])
        argp_error(state, "the form is %s", usage);
    tl_redirection item = {tl_arena_copy(&names, text, (size_t)(sign - text)), sign + 1};
    tl_buffer_add(list, &item, sizeof item);
    if (!item.from || list->failed)
        argp_failure(state, TL_EXIT_TROUBLE, ENOMEM, "%s", usage);
    return (tl_redirection *)(list->data + list->size) - 1;
}

static void read_variable(struct argp_state *state, tl_redirection *item)
{
    const char *variable = item->to;
    if (!(item->to = getenv(variable)))
        argp_error(state, "--connection-env: the environment variable %s is not set", variable);
}

static tl_redirections listed(const tl_buffer *list)
{
    return (tl_redirections){(const tl_redirection *)list->data,
                             list->size / sizeof(tl_redirection)};
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    if (key == MAP_PATH)
        add(state, &paths, "--map-path 'D:\\Data=./data'", text);
    else if (key == CONNECTION)
        add(state, &connections, "--connection NAME=ODBC-STRING", text);
    else if (key == CONNECTION_ENV)
        read_variable(state, add(state, &connections, "--connection-env NAME=VARIABLE", text));
    else if (key == SCRIPT)
        add(state, &scripts, "--script-task NAME=COMMAND", text);
    else if (key == ARGP_KEY_SUCCESS)
        tl_launch_redirections = (tl_arguments){.paths = listed(&paths),
                                                .connections = listed(&connections),
                                                .scripts = listed(&scripts)};
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

const struct argp tl_redirections_argp = {options, parse_option};
