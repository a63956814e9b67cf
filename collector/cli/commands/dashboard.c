#include <arpa/inet.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "collector/app/tap_target.h"
#include "collector/cli/options.h"
#include "collector/web/server.h"
#include "proto/base/clock.h"

enum { USUAL_SQL_SECONDS = 10 };

static const struct argp_option options[] = {
    {"port", 0, "N", 0, "Listen on this port, or on any for 0 (7470, or any if that is taken)"},
    {"no-open", 0, NULL, 0, "Do not open a browser"},
    {"keep-token", 0, NULL, 0, "Use the same tokens at every start, so that links last"},
    {"url", 0, "URL", 0, "The address at which a reverse proxy offers the pages"},
    {"bind", 0, "ADDRESS", 0, "Listen on this IPv4 address, for a proxy elsewhere (127.0.0.1)"},
    {"sql-timeout", 0, "SECONDS", 0, "Stop a query that takes longer (10)"},
    {0},
};

static const struct argp argp = {
    options, NULL, NULL,
    "Serve the web pages on this machine's loopback, until Ctrl-C. The first line is their "
    "address, with the token that lets a browser in. The second is for colleagues, and can change "
    "nothing.\v"
    "Example:\n  tapline dashboard --port 8080 --no-open"};

/* With no desktop, xdg-open would take over the terminal with a text browser. */
static void open_browser(tl_server *server)
{
    if (!getenv("DISPLAY") && !getenv("WAYLAND_DISPLAY") && !getenv("BROWSER"))
        return;
    tl_buffer address = {0};
    tl_server_invitation(server, &address);
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        posix_spawn_file_actions_addopen(&files, fd, "/dev/null", O_RDWR, 0);
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
    char *command[] = {"xdg-open", (char *)tl_buffer_text(&address), NULL};
    int failure = posix_spawnp(NULL, command[0], &files, &attributes, command, environ);
    if (failure)
        tl_say("cannot run xdg-open: %s; open the address yourself", strerror(failure));
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    tl_buffer_free(&address);
}

static int announce(const tl_server *server, tl_error *error)
{
    tl_buffer address = {0};
    tl_server_address(server, false, &address);
    tl_buffer_add_byte(&address, '\n');
    tl_server_address(server, true, &address);
    int result = puts(tl_buffer_text(&address)) < 0 || fflush(stdout) != 0
                     ? tl_fail_errno(error, "cannot print the address")
                     : 0;
    tl_buffer_free(&address);
    if (isatty(STDERR_FILENO))
        tl_say("serving the dashboard, read-only at the second address; Ctrl-C stops it");
    return result;
}

static void read_place(tl_params *params, tl_server_options *settings)
{
    const char *url = tl_param_text(params, "url"), *interface = tl_param_text(params, "bind");
    if (url && params->result == 0)
        tl_params_take(params, tl_site_parse(url, &settings->site, &params->error));
    tl_refuse_if(params, inet_pton(AF_INET, interface ?: "127.0.0.1", &settings->interface) != 1,
                 "--bind takes an IPv4 address, not '%s'", interface);
    tl_refuse_if(params, interface && !url,
                 "--bind needs --url, the address that people will open");
}

static int command_main(tl_params *params)
{
    tl_server_options settings = {
        .port = (int)tl_param_number(params, "port", TL_SERVER_USUAL_PORT, 0, UINT16_MAX),
        .sql_time_limit =
            tl_option_seconds(params, "sql-timeout", USUAL_SQL_SECONDS * TL_SECOND, 1),
        .program = "/proc/self/exe",
        .keep_tokens = tl_param_flag(params, "keep-token"),
        .read_declared_paths = tl_created_run_read_paths,
        .aim_tap = tl_tap_aim,
    };
    read_place(params, &settings);
    tl_options_end(params);

    /* The server's threads inherit the mask. A second signal ends the process without waiting. */
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &stops, NULL);

    tl_error error;
    tl_server *server = NULL;
    int result = tl_home_find(&settings.home, &error)
                     ?: tl_server_start(&settings, &server, &error) ?: announce(server, &error);
    if (result == 0 && !tl_param_flag(params, "no-open") && !*settings.site.origin)
        open_browser(server);
    if (result == 0)
        sigwait(&stops, &(int){0});
    pthread_sigmask(SIG_UNBLOCK, &stops, NULL);
    tl_server_stop(server);
    return tl_exit_status(result, &error);
}

const tl_command tl_command_dashboard = {"dashboard", "Show runs, flows and rows in a browser",
                                         TL_GROUP_ASKING, &argp, command_main};
