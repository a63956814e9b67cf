#include "collector/forward/metrics.h"

#include <stdlib.h>
#include <unistd.h>

#include "agent/lib/spool/spool.h"
#include "collector/app/reader.h"
#include "collector/cli/options.h"
#include "proto/wire/remote.h"

static const struct argp_option options[] = {
    {"listen", 0, "[HOST:]PORT", 0,
     "Serve them at /metrics; by default on the loopback, and with * on every IPv4 address"},
    {"open", 0, NULL, 0,
     "Answer anyone, and not only this user and who has " TL_METRICS_TOKEN_VARIABLE},
    {0},
};

static const struct argp argp = {options, NULL, NULL,
                                 "Print or serve outcomes, backlog and drops for Prometheus.\v"
                                 "Example:\n  tapline metrics --listen 9470"};

static int gather(tl_buffer *out, tl_error *error)
{
    tl_reader reading;
    int result = tl_reader_open(&reading, NULL, error);
    /* A home that ships has no store, but its spool is where an outage shows. */
    bool ships = result < 0 && tl_destination_read(&reading.home, &(tl_destination){0}, NULL) == 0;
    if (result == 0 || result == -ENOENT || ships) {
        int64_t spool_bytes = tl_spool_list(&reading.home, NULL, NULL);
        result = spool_bytes < 0
                     ? tl_fail_errno(error, "cannot read the spool in %s", reading.home.path)
                     : tl_metrics_write(reading.store, spool_bytes, out, error);
    }
    tl_reader_close(&reading);
    return result;
}

static int serve(tl_metrics_server *self, tl_error *error)
{
    const char *token = getenv(TL_METRICS_TOKEN_VARIABLE);
    self->token = token && *token ? token : NULL;
    int port = tl_metrics_serve(self, error);
    if (port < 0)
        return port;
    tl_say("serving /metrics on port %d", port);
    if (!self->open && !self->token)
        tl_say("only this user can ask; for others, set " TL_METRICS_TOKEN_VARIABLE
               " or give --open");
    for (;;)
        pause();
}

static int command_main(tl_params *params)
{
    tl_metrics_server server = {.address = tl_param_text(params, "listen"),
                                .open = tl_param_flag(params, "open"),
                                .gather = gather};
    tl_refuse_if(params, server.open && !server.address, "--open goes with --listen");
    tl_options_end(params);
    tl_error error;
    tl_buffer text = {0};
    int result = server.address ? serve(&server, &error) : gather(&text, &error);
    if (result == 0)
        fputs(tl_buffer_text(&text), stdout);
    tl_buffer_free(&text);
    return tl_exit_status(result, &error);
}

const tl_command tl_command_metrics = {"metrics", "Print or serve figures for Prometheus",
                                       TL_GROUP_OPERATING, &argp, command_main};
