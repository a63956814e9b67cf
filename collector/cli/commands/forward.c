#include "collector/app/reader.h"
#include "collector/cli/options.h"
#include "collector/forward/clickhouse.h"

enum { RETRIES_ONCE = 3 };

typedef struct {
    tl_forwarding forwarding;
    tl_http_options http;
    bool forget, create;
    const char *cluster;
} request;

static const struct argp_option options[] = {
    {"once", 0, NULL, 0, "Send what there is, and exit"},
    {"rows", 0, NULL, 0, "Send ClickHouse the tapped rows too"},
    {"retries", 0, "N", 0, "Give up after N in a row. By default never, or 3 with --once"},
    {"skip-refused", 0, NULL, 0, "Go past a batch that is refused as bad or too large"},
    {"headers", 0, "FILE", 0, "Lines of `Name: value`, in place of " TL_HEADERS_VARIABLE},
    {"ca", 0, "FILE", 0, "The certificates to trust, in place of " TL_CA_VARIABLE},
    {"forget", 0, NULL, 0, "Only remove the stored position for this target and URL"},
    {"create", 0, NULL, 0, "Only make the tables on this ClickHouse server"},
    {"cluster", 0, "NAME", 0, "With --create: shard them over this cluster"},
    {0},
};

static const tl_target *choose_target(tl_params *params, const char *text)
{
    const tl_target *targets[] = {&tl_target_clickhouse, &tl_target_otlp, &tl_target_openlineage};
    const char *names[TL_COUNT(targets)];
    for (size_t i = 0; i < TL_COUNT(targets); i++)
        names[i] = targets[i]->name;
    /* A URL in its place is not repeated, as it may hold a password. */
    return targets[tl_parse_choice(params, "TARGET", strchr(text, ':') ? "URL" : text, names,
                                   TL_COUNT(names))];
}

static const struct argp argp = {
    options, NULL, "TARGET URL\notlp",
    "Send runs and events to clickhouse, otlp or openlineage, from where it last stopped. "
    "otlp also reads the standard OTEL_EXPORTER_OTLP_* variables, which can give its URL.\v"
    "Example:\n  tapline forward otlp http://localhost:4318"};

static int forward(request *self, tl_error *error)
{
    /* It may start before the first job, so the collector is asked to make the store. */
    tl_reader reading;
    int result = tl_reader_open_caught_up(&reading, error);
    self->forwarding.store = reading.store;
    self->forwarding.client = reading.client;
    result = result ?: (self->forget ? tl_forward_forget : tl_forward)(&self->forwarding, error);
    tl_reader_close(&reading);
    return result;
}

static void read_request(tl_params *params, request *self)
{
    const char *missing = "give a target, which is clickhouse, otlp or openlineage, and its URL";
    tl_forwarding *forwarding = &self->forwarding;
    forwarding->target = choose_target(params, tl_option_word(params, 0, missing) ?: "");
    forwarding->once = tl_param_flag(params, "once");
    forwarding->rows = tl_param_flag(params, "rows");
    forwarding->skip = tl_param_flag(params, "skip-refused");
    forwarding->retries =
        tl_param_count(params, "retries", forwarding->once ? RETRIES_ONCE : INT64_MAX);
    self->http.url =
        tl_option_word(params, 1, forwarding->target == &tl_target_otlp ? NULL : missing);
    self->http.headers_file = tl_param_text(params, "headers");
    self->http.ca_file = tl_param_text(params, "ca");
    self->forget = tl_param_flag(params, "forget");
    self->create = tl_param_flag(params, "create");
    self->cluster = tl_param_text(params, "cluster");

    /* A word too many is not repeated, as it may hold a password. */
    tl_refuse_if(params, tl_option_words(params, 2, &(size_t){0}), "%s", missing);
    bool clickhouse = forwarding->target == &tl_target_clickhouse;
    tl_refuse_if(params, self->create && (self->forget || !clickhouse),
                 "--create is for clickhouse, and does not go with --forget");
    tl_refuse_if(params, forwarding->rows && !clickhouse, "rows go only to clickhouse");
    tl_refuse_if(params, self->cluster && !self->create, "--cluster goes with --create");
    if (clickhouse && !self->create)
        self->http.if_missing = TL_CLICKHOUSE_IF_MISSING;
}

static int open_target(request *self, tl_arena *arena, tl_error *error)
{
    tl_forwarding *forwarding = &self->forwarding;
    if (forwarding->target == &tl_target_otlp)
        return tl_otlp_open(forwarding, &self->http, arena, error);
    int result =
        tl_http_open(&self->http, forwarding->target->content_type, &forwarding->http, error);
    forwarding->url = result == 0 ? tl_http_url(forwarding->http) : NULL;
    return result;
}

static int command_main(tl_params *params)
{
    request self = {.forwarding = {.say = tl_say}};
    read_request(params, &self);
    tl_options_end(params);
    tl_error error;
    int result = open_target(&self, &params->arena, &error);
    if (result == 0)
        result = self.create ? tl_clickhouse_create(self.forwarding.http, self.cluster, &error)
                             : forward(&self, &error);
    tl_http_close(self.forwarding.http);
    for (size_t i = 0; i < TL_OTLP_SIGNALS; i++)
        tl_http_close(self.forwarding.signals[i]);
    return tl_exit_status(result, &error);
}

const tl_command tl_command_forward = {"forward", "Send runs to ClickHouse, OTLP or OpenLineage",
                                       TL_GROUP_OPERATING, &argp, command_main};
