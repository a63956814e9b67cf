#include "collector/app/notify/delivery.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collector/forward/http.h"
#include "proto/base/clock.h"
#include "proto/base/escape.h"
#include "proto/base/file.h"

#define POLL_INTERVAL (10 * TL_MILLISECOND)

enum { COMPLAINT_BYTES = 200 };

static const char *const kept_variables[] = {
    "PATH",       "HOME",        "USER",        "LOGNAME",  "LANG",     "TZ",
    "http_proxy", "https_proxy", "HTTPS_PROXY", "no_proxy", "NO_PROXY", TL_CA_VARIABLE,
};

/* ---- Webhooks ---- */

static const char *variable_of(const tl_receiver *receiver, const char *name)
{
    tl_span all = receiver->environment;
    size_t size = strlen(name);
    for (const char *at = all.data; at < all.data + all.size; at += strlen(at) + 1)
        if (strncmp(at, name, size) == 0 && at[size] == '=')
            return at + size + 1;
    return NULL;
}

static int open_webhook(const tl_receiver *receiver, const atomic_bool *stopping, tl_http **http,
                        tl_error *error)
{
    const char *proxy =
        strncasecmp(receiver->target, "https", 5) == 0
            ? variable_of(receiver, "https_proxy") ?: variable_of(receiver, "HTTPS_PROXY")
            : variable_of(receiver, "http_proxy");
    tl_http_options options = {
        .url = receiver->target,
        .ca_file = variable_of(receiver, TL_CA_VARIABLE) ?: "",
        .is_webhook = true,
        .proxy = proxy ?: "",
        .no_proxy = variable_of(receiver, "no_proxy") ?: variable_of(receiver, "NO_PROXY") ?: "",
        .milliseconds = TL_DELIVERY_SECONDS * 1000L,
        .stopping = stopping,
    };
    return tl_http_open(&options, "application/json", http, error);
}

/* ---- Commands ---- */

/* The line is the user's own. The notice reaches it on stdin alone, and never meets the shell. */
static int spawn(const tl_receiver *receiver, int input, int complaints, pid_t *pid)
{
    char *environment[TL_COUNT(kept_variables) + 1] = {0};
    const char *at = receiver->environment.data, *end = at + receiver->environment.size;
    for (size_t i = 0; at < end && i < TL_COUNT(kept_variables); at += strlen(at) + 1)
        environment[i++] = (char *)at;

    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, complaints, STDERR_FILENO);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
    posix_spawn_file_actions_addchdir_np(
        &files, access(receiver->folder, X_OK) == 0 ? receiver->folder : "/");

    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

    char *arguments[] = {"sh", "-c", (char *)receiver->target, NULL};
    int result = -posix_spawn(pid, "/bin/sh", &files, &attributes, arguments, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return result;
}

static int await_command(pid_t pid, const atomic_bool *stopping, tl_error *error)
{
    int status;
    pid_t ended;
    int64_t deadline = tl_clock() + TL_DELIVERY_SECONDS * TL_SECOND;
    while ((ended = waitpid(pid, &status, WNOHANG)) == 0) {
        if (*stopping || tl_clock() > deadline) {
            kill(-pid, SIGKILL);
            waitpid(pid, NULL, 0);
            return tl_fail(error, -ETIMEDOUT, "the command did not end within %d s",
                           TL_DELIVERY_SECONDS);
        }
        tl_sleep(POLL_INTERVAL);
    }
    if (ended < 0)
        return tl_fail_errno(error, "cannot wait for the command");
    if (WIFSIGNALED(status))
        return tl_fail(error, -EIO, "the command was killed by signal %d", WTERMSIG(status));
    return status ? tl_fail(error, -EIO, "the command exited with %d", WEXITSTATUS(status)) : 0;
}

/* A line that has a URL may be the command repeating its own secret. */
static void add_complaint(int complaints, tl_error *error)
{
    char text[COMPLAINT_BYTES + 1] = "";
    if (pread(complaints, text, COMPLAINT_BYTES, 0) <= 0)
        return;
    text[strcspn(text, "\n")] = '\0';
    tl_buffer line = {0};
    tl_escape(tl_span_of(text), TL_ESCAPE_ONE_LINE, &line);
    if (line.size && !strstr(text, "://"))
        tl_error_append(error, ": %s", tl_buffer_text(&line));
    tl_buffer_free(&line);
}

static int run_command(const tl_receiver *receiver, tl_span body, const atomic_bool *stopping,
                       tl_error *error)
{
    int input = memfd_create("notice", MFD_CLOEXEC);
    int complaints = memfd_create("stderr", MFD_CLOEXEC);
    pid_t pid = 0;
    int result = input < 0 || complaints < 0 || pwrite(input, body.data, body.size, 0) < 0
                     ? tl_errno()
                     : spawn(receiver, input, complaints, &pid);
    if (result < 0)
        tl_error_set_system(error, result, "cannot start the command");
    else if ((result = await_command(pid, stopping, error)) < 0)
        add_complaint(complaints, error);
    if (input >= 0)
        close(input);
    if (complaints >= 0)
        close(complaints);
    return result;
}

/* ---- Both ---- */

int tl_deliver(const tl_receiver *receiver, tl_span body, const atomic_bool *stopping,
               int64_t *retry_after, tl_error *error)
{
    *retry_after = 0;
    if (receiver->is_command)
        return run_command(receiver, body, stopping, error);
    tl_http *http;
    int result = open_webhook(receiver, stopping, &http, error);
    if (result < 0)
        return result;
    result = tl_http_post(http, "", body, error);
    *retry_after = tl_http_retry_after(http);
    tl_http_close(http);
    return result;
}

static tl_span keep_variables(tl_arena *arena)
{
    tl_buffer all = {0};
    for (size_t i = 0; i < TL_COUNT(kept_variables); i++) {
        const char *name = kept_variables[i], *value = getenv(name);
        /* The collector works in another folder. */
        char *file = value && strcmp(name, TL_CA_VARIABLE) == 0 ? realpath(value, NULL) : NULL;
        if (value)
            tl_buffer_printf(&all, "%s=%s%c", name, file ?: value, '\0');
        free(file);
    }
    tl_span kept = {all.failed ? NULL : tl_arena_copy(arena, tl_buffer_text(&all), all.size),
                    all.size};
    tl_buffer_free(&all);
    return kept;
}

int tl_receiver_make(const char *target, bool is_command, tl_arena *arena, tl_receiver *receiver,
                     tl_error *error)
{
    char folder[PATH_MAX];
    tl_span trimmed = tl_trim_blanks(tl_span_of(target));
    tl_receiver made = {
        .is_command = is_command,
        .target = tl_arena_copy(arena, trimmed.data, trimmed.size),
        .folder = tl_arena_text(arena, getcwd(folder, sizeof folder) ?: "/"),
        .environment = keep_variables(arena),
        .added_time = tl_wall_time(),
    };
    if (!made.target || !made.folder || !made.environment.data)
        return tl_fail_memory(error);
    if (is_command && trimmed.size == 0)
        return tl_fail(error, -EINVAL, "the command is empty");
    if (is_command) {
        /* Its arguments and variables may be secrets. */
        int size = (int)strcspn(made.target, " \t\n=");
        made.shown =
            tl_arena_printf(arena, "%.*s%s", size, made.target, made.target[size] ? " …" : "");
    } else {
        tl_http *http;
        int result = open_webhook(&made, NULL, &http, error);
        if (result < 0)
            return result;
        made.shown = tl_arena_text(arena, tl_http_url(http));
        tl_http_close(http);
    }
    *receiver = made;
    return made.shown ? 0 : tl_fail_memory(error);
}
