#include "collector/app/launch.h"
#include "collector/cli/command.h"
#include "collector/cli/options.h"

enum { PARAM = 'p', PARAM_ENV = 0x7b00, PARAM_FILE, ENVIRONMENT, LAST_ROWS, LOGGING };

static const struct argp_option options[] = {
    {"param", PARAM, "NAME=VALUE", 0, "Set a parameter"},
    {"param-env", PARAM_ENV, "NAME=VARIABLE", 0,
     "Set a parameter from an environment variable, and keep its value out of the record"},
    {"param-file", PARAM_FILE, "NAME=FILE", 0, "The same, from a file"},
    {"env", ENVIRONMENT, "NAME", 0,
     "Take a deployed package's other parameters from this environment"},
    {"last-rows", LAST_ROWS, "N", 0, "Keep each path's last N rows in case of a failure (20)"},
    {"logging", LOGGING, "LEVEL", 0, "none, basic (the default), performance or verbose"},
    {0},
};

tl_given tl_given_parse(struct argp_state *state, tl_origin origin, const char *text,
                        tl_arena *arena)
{
    const char *sign = strchrnul(text, '=');
    if (!*sign || sign == text)
        argp_error(state, "a parameter is given as NAME=VALUE, not '%s'", text);
    const char *name = tl_arena_copy(arena, text, (size_t)(sign - text));
    if (!name)
        argp_failure(state, TL_EXIT_TROUBLE, ENOMEM, "--param");
    return (tl_given){name, origin, sign + 1};
}

static void add_given(struct argp_state *state, tl_origin origin, const char *text)
{
    tl_launch *self = state->input;
    tl_given given = tl_given_parse(state, origin, text, &self->arena);
    tl_buffer_add(&self->given, &given, sizeof given);
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    static const char *const levels[] = {
        [TAPLINE_LOG_NONE] = "none",
        [TAPLINE_LOG_BASIC] = "basic",
        [TAPLINE_LOG_PERFORMANCE] = "performance",
        [TAPLINE_LOG_VERBOSE] = "verbose",
    };
    tl_launch *self = state->input;
    switch (key) {
    case PARAM:
        add_given(state, TL_FROM_TEXT, text);
        return 0;
    case PARAM_ENV:
        add_given(state, TL_FROM_VARIABLE, text);
        return 0;
    case PARAM_FILE:
        add_given(state, TL_FROM_FILE, text);
        return 0;
    case ENVIRONMENT:
        self->environment = text;
        return 0;
    case LAST_ROWS:
        self->options.last_rows = tl_option_last_rows(state, text);
        return 0;
    case LOGGING:
        self->options.logging =
            tl_option_choice(state, "--logging", text, levels, TL_COUNT(levels));
        return 0;
    case ARGP_KEY_ARG:
        if (self->file)
            argp_error(state, "'%s' is a second package; a parameter goes after --param", text);
        self->file = text;
        return 0;
    case ARGP_KEY_NO_ARGS:
        argp_error(state, "name the package's file, or FOLDER/PROJECT/PACKAGE");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

const struct argp tl_launch_argp = {options, parse_option, "PACKAGE"};
