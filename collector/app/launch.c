#include "collector/app/launch.h"
#include "agent/lib/api/task.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "collector/answers/home/catalog.h"
#include "collector/app/reading.h"
#include "collector/cli/command.h"
#include "collector/cli/options.h"
#include "collector/cli/options/redirections.h"
#include "collector/render/screen.h"
#include "collector/rows/lookup.h"
#include "proto/base/clock.h"
#include "proto/base/file.h"
#include "proto/base/names.h"

/* ---- Before the run ---- */

enum { SECRET_SIZE_MAX = 64 << 10 };

/* The byte order mark and the line end that an editor or `echo` leaves are no part of the value. */
static int read_secret_file(tl_launch *self, const char *name, const char **value, tl_error *error)
{
    if (self->folder && *name != '/' &&
        !(name = tl_arena_printf(&self->arena, "%s/%s", self->folder, name)))
        return tl_fail_memory(error);
    tl_buffer file = {0};
    int result = tl_typed_file_read(name, name, SECRET_SIZE_MAX, &file, error);
    file.size -= file.size && file.data[file.size - 1] == '\n';
    file.size -= file.size && file.data[file.size - 1] == '\r';
    if (result == 0 && !(*value = tl_arena_text(&self->arena, tl_buffer_text(&file))))
        result = tl_fail_memory(error);
    tl_buffer_free(&file);
    return result;
}

static int read_secret(tl_launch *self, const tl_given *given, const char **value, tl_error *error)
{
    int result = 0;
    if (given->origin == TL_FROM_FILE)
        result = read_secret_file(self, given->text, value, error);
    else if (!(*value = getenv(given->text)))
        result = tl_fail(error, -ENOENT, "the environment variable %s is not set", given->text);
    if (result < 0)
        tl_error_prefix(error, "the parameter '%s'", given->name);
    return result;
}

static int make_arguments(tl_launch *self, bool about_to_run, tl_error *error)
{
    tl_argument *items = tl_arena_array(&self->arena, self->given_count, sizeof *items);
    if (!items)
        return tl_fail_memory(error);
    self->arguments = (tl_arguments){items, self->given_count, self->folder};
    tl_redirections_apply(&self->arguments);
    for (size_t i = 0; i < self->given_count; i++) {
        const tl_given *given = &self->given[i];
        bool indirect = given->origin != TL_FROM_TEXT;
        items[i] = (tl_argument){given->name, indirect ? NULL : given->text, indirect};
        int result = tl_package_identify(self->package, &items[i], error);
        if (result == 0 && indirect && about_to_run)
            result = read_secret(self, given, &items[i].value, error);
        for (size_t j = 0; result == 0 && j < i; j++)
            if (strcmp(items[j].name, items[i].name) == 0)
                result =
                    tl_fail(error, -EINVAL, "the parameter '%s' is given twice", items[i].name);
        if (result < 0)
            return result;
    }
    return 0;
}

static int fetch_from_archive(tl_launch *self, tl_error *error)
{
    tl_project_file *package;
    int result = tl_project_open_at(&self->project, self->file, &package, error);
    if (result < 0)
        return result;
    self->file = package->path;
    tl_buffer_add(&self->text, package->text.data, package->text.size);
    return self->text.failed ? tl_fail_memory(error) : 0;
}

static int fetch_text(tl_launch *self, tl_error *error)
{
    if (self->deployed_file)
        return 0;
    bool archived = tl_project_archive_end(self->file);
    if (!archived && tl_deployed_is_meant(self->file))
        return tl_deployed_resolve(self, error);
    if (self->environment)
        return tl_fail(error, -EINVAL, "--env is for a deployed package, and %s is a file",
                       self->file);
    return archived ? fetch_from_archive(self, error)
                    : tl_package_read(self->file, &self->text, error);
}

int tl_launch_load(tl_launch *self, tl_error *error)
{
    int result = self->package ? 0 : fetch_text(self, error);
    if (result < 0 || self->package)
        return result;
    return tl_package_load_from(self->project.folder ? &self->project : NULL, self->file,
                                tl_buffer_span(&self->text), &self->package, error);
}

int tl_launch_outline(tl_launch *self, tl_error *error)
{
    int result = tl_launch_load(self, error);
    return result < 0 ? result : make_arguments(self, false, error);
}

int tl_launch_list_paths(tl_launch *self, tl_arena *arena, tl_package_paths *paths, tl_error *error)
{
    int result = tl_launch_outline(self, error);
    return result < 0 ? result
                      : tl_package_list_paths(self->package, &self->arguments, arena, paths, error);
}

int tl_launch_prepare(tl_launch *self, bool about_to_run, tl_error *error)
{
    int result = tl_launch_load(self, error);
    if (result < 0 || (result = make_arguments(self, about_to_run, error)) < 0)
        return result;
    tl_buffer report = {0};
    result = tl_package_vet(self->package, about_to_run ? &self->arguments : NULL, &report, error);
    if (report.size)
        tl_say_lines(tl_buffer_text(&report));
    tl_buffer_free(&report);
    if (result < 0)
        return result;
    /* Where an SSIS package's files and servers are is said only when it starts. */
    if (!about_to_run && tl_package_is_ssis(self->package))
        return tl_launch_list_paths(self, &self->arena, &self->paths, error);
    return tl_package_check(self->package, &self->arguments, &self->arena, &self->paths, error);
}

static int check_mask(const tl_package_paths *paths, const char *name, tl_error *error)
{
    tl_nearest nearest = {.wanted = name};
    for (const tl_schema *path = paths->columns; path < paths->columns + paths->count; path++) {
        if (path->width == 0)
            return 0;
        for (size_t i = 0; i < path->width; i++) {
            if (tl_name_equal(path->fields[i].name, name))
                return 0;
            tl_nearest_offer(&nearest, path->fields[i].name);
        }
    }
    return tl_nearest_fail(&nearest, "column", error);
}

int tl_launch_mask(tl_launch *self, char *const *names, size_t count, tl_error *error)
{
    int result = tl_option_run_mask(names, count, &self->arena, &self->options.mask, error);
    for (size_t i = 0; result == 0 && i < count; i++)
        if ((result = check_mask(&self->paths, names[i], error)) < 0)
            tl_error_prefix(error, "--mask");
    return result;
}

/* ---- Canceling ---- */

enum { CANCEL_SECONDS_MAX = 30 };

static const int cancel_signals[] = {SIGINT, SIGTERM, SIGALRM};
static atomic_bool canceled;
static tapline_task *_Atomic cancelable;
static volatile sig_atomic_t seconds_canceled;

/* The signal cuts short a wait for input, and the alarm one that was just about to begin. A run
 * that still cannot stop, as when nobody reads its output, is killed. */
static void cancel(int number)
{
    atomic_store(&canceled, true);
    tl_task_end_holds(cancelable);
    if (number == SIGALRM && ++seconds_canceled == CANCEL_SECONDS_MAX)
        raise(SIGKILL);
    alarm(1);
}

static void handle_cancel_signals(void (*handler)(int))
{
    for (size_t i = 0; i < TL_COUNT(cancel_signals); i++)
        sigaction(cancel_signals[i], &(struct sigaction){.sa_handler = handler}, NULL);
}

/* ---- The run ---- */

/* On a terminal, one line at the bottom says how far the flow has got. */
static void show_progress(const tapline_event *event)
{
    tl_screen screen = tl_screen_of(STDERR_FILENO);
    if (!screen.redraws)
        return;
    tl_buffer text = {0}, line = {0};
    if (event)
        tl_buffer_printf(&text, "%3d%%  %s: %" PRIu64 " rows", event->percent, event->subcomponent,
                         event->count);
    tl_screen_add(&screen, &line, TL_DIM, tl_buffer_span(&text),
                  screen.columns ? screen.columns - 1 : 0);
    fprintf(stderr, "\r\033[K%s\r", tl_buffer_text(&line));
    tl_buffer_free(&text);
    tl_buffer_free(&line);
}

static void show(const char *task, const tapline_event *event)
{
    show_progress(event->type == TAPLINE_PROGRESS ? event : NULL);
    if (event->type == TAPLINE_PROGRESS || event->type == TAPLINE_DIAGNOSTIC)
        return;
    const char *level = event->type == TAPLINE_ERROR     ? "error: "
                        : event->type == TAPLINE_WARNING ? "warning: "
                                                         : "";
    tl_say("%s%s%s%s", task ? task : "", task ? ": " : "", level, event->description);
}

void tl_launch_begin(tl_launch *self)
{
    /* A reader of stderr that leaves must not stop the job. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    atomic_store(&canceled, false);
    seconds_canceled = 0;
    handle_cancel_signals(cancel);
    self->options.uuid = self->uuid.text;
    cancelable = self->run = tapline_run(tl_package_name(self->package), &self->options);
}

/* The collector numbers a run when it hears of it. Only a package that may see the number waits:
 * one that names it, or an SSIS package that executes others. */
static void learn_id(tl_launch *self)
{
    const char *text = tl_buffer_text(&self->text);
    if (self->id || !(strcasestr(text, "ServerExecutionID") || strstr(text, "ExecutePackageTask")))
        return;
    tl_reading reading = {0};
    if (tl_home_find(&reading.home, NULL) == 0 &&
        tl_client_open(&reading.home, &reading.client, NULL) == 0) {
        tl_client_hurry(reading.client);
        if (tl_client_catch_up(reading.client, NULL) == 0 &&
            tl_store_open_reader(&reading.home, &reading.store, NULL) == 0)
            (void)tl_lookup_run(reading.store, self->uuid.text, &self->id, NULL);
    }
    tl_reading_close(&reading);
    if (!self->id)
        tl_say("warning: the collector has not numbered the run, so ServerExecutionID is 0");
}

int tl_launch_finish(tl_launch *self)
{
    learn_id(self);
    int64_t began = tl_clock();
    tl_execution execution = {self->run, self->id, &canceled, show};
    tapline_outcome outcome = tl_package_run(self->package, &self->arguments, &execution);
    int status = outcome == TAPLINE_SUCCEEDED ? TL_EXIT_DONE : TL_EXIT_FAILED;

    handle_cancel_signals(SIG_IGN);
    cancelable = NULL;
    alarm(0);
    const char *problem = tapline_problem(self->run);
    if (problem)
        tl_error_set(&self->problem, "%s", problem);
    tapline_exit_status(self->run, status, 0);
    tapline_end(self->run, outcome);
    self->run = NULL;
    handle_cancel_signals(SIG_DFL);

    show_progress(NULL);
    const char *verdict = outcome == TAPLINE_SUCCEEDED ? "succeeded in"
                          : outcome == TAPLINE_FAILED  ? "failed after"
                                                       : "was canceled after";
    bool recorded = !*self->problem.text;
    tl_say("%s %s %.2f s%s%s", tl_package_name(self->package), verdict,
           (double)(tl_clock() - began) / TL_SECOND, recorded ? "; see: tapline report " : "",
           recorded ? self->uuid.text : "");
    if (!recorded)
        tl_say("warning: %s", self->problem.text);
    return status;
}

void tl_launch_free(tl_launch *self)
{
    tl_package_free(self->package);
    tl_buffer_free(&self->text);
    tl_project_close(&self->project);
    tl_arena_free(&self->arena);
}
