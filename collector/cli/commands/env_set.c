#include <unistd.h>

#include "collector/answers/home/catalog.h"
#include "collector/app/created_run.h"
#include "collector/app/reading.h"
#include "collector/cli/command.h"
#include "proto/wire/wire.h"

typedef struct {
    tl_catalog_place place;
    Tapline__SetEnvironment order;
    Tapline__SetEnvironment__Variable *variables;
    tl_arena arena;
} request;

enum { FROM_ENV = 256, FROM_FILE, UNSET };

static const struct argp_option options[] = {
    {"from-env", FROM_ENV, "NAME=VARIABLE", 0,
     "A sensitive value, which is read from this environment variable when a run starts"},
    {"from-file", FROM_FILE, "NAME=FILE", 0, "The same, from a file"},
    {"unset", UNSET, "NAME", 0, "Remove a variable"},
    {0},
};

static error_t add_variable(struct argp_state *state, tl_origin origin, const char *text)
{
    request *self = state->input;
    tl_given given = tl_given_parse(state, origin, text, &self->arena);
    char folder[PATH_MAX];
    if (origin == TL_FROM_FILE && *given.text != '/' && getcwd(folder, sizeof folder))
        given.text = tl_arena_printf(&self->arena, "%s/%s", folder, given.text);

    Tapline__SetEnvironment__Variable *variable = &self->variables[self->order.n_variables];
    self->order.variables[self->order.n_variables++] = variable;
    tapline__set_environment__variable__init(variable);
    variable->name = (char *)given.name;
    variable->origin = (Tapline__SetEnvironment__Variable__Origin)origin;
    variable->text = (char *)given.text;
    return given.text ? 0 : ENOMEM;
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    request *self = state->input;
    Tapline__SetEnvironment *order = &self->order;
    switch (key) {
    case ARGP_KEY_INIT:
        self->variables =
            tl_arena_array(&self->arena, (size_t)state->argc, sizeof *self->variables);
        order->variables =
            tl_arena_array(&self->arena, (size_t)state->argc, sizeof *order->variables);
        order->removed = tl_arena_array(&self->arena, (size_t)state->argc, sizeof *order->removed);
        return self->variables && order->variables && order->removed ? 0 : ENOMEM;
    case FROM_ENV:
        return add_variable(state, TL_FROM_VARIABLE, text);
    case FROM_FILE:
        return add_variable(state, TL_FROM_FILE, text);
    case UNSET:
        order->removed[order->n_removed++] = text;
        return 0;
    case ARGP_KEY_ARG:
        if (state->arg_num > 0)
            return add_variable(state, TL_FROM_TEXT, text);
        if (tl_catalog_place_cut(text, &self->place) == 2)
            return 0;
        __attribute__((fallthrough));
    case ARGP_KEY_NO_ARGS:
        argp_error(state, "name the environment first, as FOLDER/NAME");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp argp = {
    options, parse_option, "FOLDER/ENVIRONMENT [NAME=VALUE...]",
    "Make or change an environment. Each of its variables supplies the parameter of that name.\v"
    "Example:\n  tapline env set Demo/prod input=/data/in.csv --from-env password=DB_PASSWORD"};

/* `store` is NULL in an empty home. */
static int refuse_secrets(request *self, tl_store *store, tl_error *error)
{
    for (size_t i = 0; i < self->order.n_variables; i++) {
        if (self->variables[i].origin != TAPLINE__SET_ENVIRONMENT__VARIABLE__ORIGIN__TEXT)
            continue;
        tl_argument argument = {self->variables[i].name, self->variables[i].text};
        argument.sensitive = store && tl_deployed_is_sensitive(store, argument.name);
        if (tl_argument_is_secret(&argument))
            return tl_fail(error, -EINVAL,
                           "'%s' is sensitive, so its value cannot be stored; use --from-env "
                           "%s=VARIABLE or --from-file %s=FILE, which are read when a run starts",
                           argument.name, argument.name, argument.name);
    }
    return store ? tl_store_check(store, error) : 0;
}

static int set(request *self, tl_error *error)
{
    tl_reading reading;
    int result = tl_reading_open(&reading, NULL, error);
    if (result == 0 || result == -ENOENT)
        result = refuse_secrets(self, reading.store, error);
    Tapline__CreateFolder folder = tl_folder_order(self->place.folder);
    Tapline__SetEnvironment order = self->order;
    order.folder = &folder;
    order.name = (char *)self->place.member;
    if (result == 0)
        result = tl_reading_ask(&reading, &TL_REQUEST(SET_ENVIRONMENT, set_environment, &order),
                                NULL, error);
    tl_reading_close(&reading);
    return result;
}

static int command_main(int argc, char **argv)
{
    request self = {.order = TAPLINE__SET_ENVIRONMENT__INIT};
    tl_error error;
    tl_parse_arguments(&argp, argc, argv, 0, &self);
    int result = set(&self, &error);
    tl_arena_free(&self.arena);
    return tl_exit_status(result, &error);
}

const tl_command tl_command_env_set = {"env set",
                                       "Make or change an environment of parameter values",
                                       TL_GROUP_DEPLOYING, &argp, command_main};
