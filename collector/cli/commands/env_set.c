#include <unistd.h>

#include "collector/app/catalog/calls.h"
#include "collector/cli/options/launch.h"
#include "proto/wire/wire.h"

typedef struct {
    tl_catalog_place place;
    Tapline__SetEnvironment order;
    Tapline__SetEnvironment__Variable *variables;
} request;

static const struct argp_option options[] = {
    {"from-env", 0, "NAME=VARIABLE", 0,
     "A sensitive value, which is read from this environment variable when a run starts"},
    {"from-file", 0, "NAME=FILE", 0, "The same, from a file"},
    {"unset", 0, "NAME", 0, "Remove a variable"},
    {0},
};

static void add_variable(tl_params *params, request *self, tl_given given)
{
    char folder[PATH_MAX];
    if (given.origin == TL_FROM_FILE && *given.text != '/' && getcwd(folder, sizeof folder))
        given.text = tl_arena_printf(&params->arena, "%s/%s", folder, given.text);

    Tapline__SetEnvironment__Variable *variable = &self->variables[self->order.n_variables];
    self->order.variables[self->order.n_variables++] = variable;
    tapline__set_environment__variable__init(variable);
    variable->name = (char *)given.name;
    variable->origin = (Tapline__SetEnvironment__Variable__Origin)given.origin;
    variable->text = (char *)given.text;
    if (!given.text)
        tl_params_refuse(params, -ENOMEM, "out of memory");
}

static const struct argp argp = {
    options, NULL, "FOLDER/ENVIRONMENT [NAME=VALUE...]",
    "Make or change an environment. Each of its variables supplies the parameter of that name.\v"
    "Example:\n  tapline env set Demo/prod input=/data/in.csv --from-env password=DB_PASSWORD"};

static void read_request(tl_params *params, request *self)
{
    static const char *const origins[] = {"", "from-env", "from-file"};
    Tapline__SetEnvironment *order = &self->order;
    self->place = tl_option_place(params, 0, 2, "name the environment first, as FOLDER/NAME");
    order->removed = tl_param_list(params, "unset", &order->n_removed);
    (void)tl_option_words(params, 1, &(size_t){0});
    tl_buffer list = {0};
    tl_option_given(params, origins, &list);
    size_t count = list.size / sizeof(tl_given);
    self->variables = tl_params_array(params, count + 1, sizeof *self->variables);
    order->variables = tl_params_array(params, count + 1, sizeof *order->variables);
    for (size_t i = 0; i < count && params->result == 0; i++)
        add_variable(params, self, ((const tl_given *)list.data)[i]);
    tl_buffer_free(&list);
}

static int command_main(tl_params *params)
{
    request self = {.order = TAPLINE__SET_ENVIRONMENT__INIT};
    tl_error error;
    read_request(params, &self);
    tl_options_end(params);
    int result = tl_catalog_set_environment(self.place, self.order, &error);
    return tl_exit_status(result, &error);
}

const tl_command tl_command_env_set = {"env set",
                                       "Make or change an environment of parameter values",
                                       TL_GROUP_DEPLOYING, &argp, command_main};
