#include "collector/app/reading.h"
#include "collector/cli/command.h"
#include "collector/cli/options.h"
#include "collector/forward/clickhouse.h"

enum { RETRIES_ONCE = 3 };

typedef struct {
    tl_forwarding forwarding;
    tl_http_options http;
    bool forget, create;
    const char *cluster;
} request;

enum { ONCE = 256, ROWS, RETRIES, SKIP, HEADERS, CA, FORGET, CREATE, CLUSTER };

static const struct argp_option options[] = {
    {"once", ONCE, NULL, 0, "Send what there is, and exit"},
    {"rows", ROWS, NULL, 0, "Send ClickHouse the tapped rows too"},
    {"retries", RETRIES, "N", 0, "Give up after N in a row. By default never, or 3 with --once"},
    {"skip-refused", SKIP, NULL, 0, "Go past a batch that is refused as bad or too large"},
    {"headers", HEADERS, "FILE", 0, "Lines of `Name: value`, in place of " TL_HEADERS_VARIABLE},
    {"ca", CA, "FILE", 0, "The certificates to trust, in place of " TL_CA_VARIABLE},
    {"forget", FORGET, NULL, 0, "Only remove the stored position for this target and URL"},
    {"create", CREATE, NULL, 0, "Only make the tables on this ClickHouse server"},
    {"cluster", CLUSTER, "NAME", 0, "With --create: shard them over this cluster"},
    {0},
};

static const tl_target *choose_target(struct argp_state *state, const char *text)
{
    const tl_target *targets[] = {&tl_target_clickhouse, &tl_target_otlp, &tl_target_openlineage};
    const char *names[TL_COUNT(targets)];
    for (size_t i = 0; i < TL_COUNT(targets); i++)
        names[i] = targets[i]->name;
    /* A URL in its place is not repeated, as it may hold a password. */
    return targets[tl_option_choice(state, "TARGET", strchr(text, ':') ? "URL" : text, names,
                                    TL_COUNT(names))];
}

static void check_request(request *self, struct argp_state *state)
{
    if (state->arg_num != 2)
        argp_error(state, "give a target, which is clickhouse, otlp or openlineage, and its URL");
    if (self->create && (self->forget || self->forwarding.target != &tl_target_clickhouse))
        argp_error(state, "--create is for clickhouse, and does not go with --forget");
    if (self->forwarding.rows && self->forwarding.target != &tl_target_clickhouse)
        argp_error(state, "rows go only to clickhouse");
    if (self->cluster && !self->create)
        argp_error(state, "--cluster goes with --create");
    if (self->forwarding.target == &tl_target_clickhouse && !self->create)
        self->http.if_missing = TL_CLICKHOUSE_IF_MISSING;
    if (self->forwarding.retries < 0)
        self->forwarding.retries = self->forwarding.once ? RETRIES_ONCE : INT64_MAX;
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    request *self = state->input;
    if (key == ONCE)
        self->forwarding.once = true;
    else if (key == ROWS)
        self->forwarding.rows = true;
    else if (key == RETRIES)
        self->forwarding.retries = tl_option_count(state, "--retries", text);
    else if (key == SKIP)
        self->forwarding.skip = true;
    else if (key == HEADERS)
        self->http.headers_file = text;
    else if (key == CA)
        self->http.ca_file = text;
    else if (key == FORGET)
        self->forget = true;
    else if (key == CREATE)
        self->create = true;
    else if (key == CLUSTER)
        self->cluster = text;
    else if (key == ARGP_KEY_ARG && state->arg_num == 0)
        self->forwarding.target = choose_target(state, text);
    else if (key == ARGP_KEY_ARG)
        self->http.url = text;
    else if (key == ARGP_KEY_END)
        check_request(self, state);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp argp = {
    options, parse_option, "TARGET URL",
    "Send runs and events to clickhouse, otlp or openlineage, from where it last stopped.\v"
    "Example:\n  tapline forward otlp http://localhost:4318"};

static int forward(request *self, tl_error *error)
{
    /* It may start before the first job, so the collector is asked to make the store. */
    tl_reading reading;
    int result = tl_reading_open_caught_up(&reading, error);
    self->forwarding.store = reading.store;
    self->forwarding.client = reading.client;
    result = result ?: (self->forget ? tl_forward_forget : tl_forward)(&self->forwarding, error);
    tl_reading_close(&reading);
    return result;
}

static int command_main(int argc, char **argv)
{
    request self = {.forwarding = {.retries = -1, .say = tl_say}};
    tl_parse_arguments(&argp, argc, argv, 0, &self);
    tl_error error;
    tl_http **http = &self.forwarding.http;
    int result = tl_http_open(&self.http, self.forwarding.target->content_type, http, &error);
    if (result == 0)
        result = self.create ? tl_clickhouse_create(*http, self.cluster, &error)
                             : forward(&self, &error);
    tl_http_close(*http);
    return tl_exit_status(result, &error);
}

const tl_command tl_command_forward = {"forward", "Send runs to ClickHouse, OTLP or OpenLineage",
                                       TL_GROUP_OPERATING, &argp, command_main};
