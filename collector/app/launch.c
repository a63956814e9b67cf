#include "collector/app/launch.h"
#include "agent/wrap/code/version.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "agent/lib/api/task.h"
#include "agent/runtime/model/scope.h"
#include "collector/app/messages.h"
#include "collector/app/reader.h"
#include "collector/render/screen.h"
#include "collector/rows/lookup.h"
#include "collector/store/properties.h"
#include "proto/base/clock.h"
#include "proto/base/file.h"
#include "proto/base/names.h"

tl_arguments tl_launch_redirections;

/* ---- A package from the catalog ---- */

bool tl_deployed_is_meant(const char *word)
{
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", word);
    return tl_catalog_place_cut(copy, &(tl_catalog_place){0}) == 3 && access(word, F_OK) < 0;
}

static int keep_package(void *context, const char *directory, const char *name, tl_span data,
                        tl_error *error)
{
    tl_launch *launch = context;
    launch->file = tl_arena_printf(&launch->arena, "%s/%s", directory, name);
    tl_buffer_add(&launch->text, data.data, data.size);
    return !launch->file || launch->text.failed ? tl_fail_memory(error) : 0;
}

static int keep_project_file(void *context, const char *directory, const char *name, tl_span data,
                             tl_error *error)
{
    tl_project *project = context;
    if (!project->folder && !(project->folder = tl_arena_text(&project->arena, directory)))
        return tl_fail_memory(error);
    return tl_project_add(project, project->folder, name, data.size ? data : tl_span_of(""), error);
}

int tl_deployed_read(tl_launch *launch, tl_store *store, tl_error *error)
{
    launch->file = NULL;
    launch->deployed_name = tl_lookup_deployed_name(store, launch->deployed_file, &launch->arena);
    int result =
        tl_deployed_visit(store, launch->deployed_file, false, keep_package, launch, error);
    if (result < 0)
        return result;
    if (!launch->file)
        return tl_fail(error, -ESTALE,
                       "the run's version of the project has been cleared away or deleted; "
                       "`tapline create` makes a run of the newest");
    if (!tl_file_has_ending(launch->file, ".dtsx"))
        return 0;
    /* An SSIS package may use any file of its version. */
    return tl_deployed_visit(store, launch->deployed_file, true, keep_project_file,
                             &launch->project, error);
}

tapline_logging tl_logging_of_ssis(int64_t level)
{
    static const tapline_logging levels[] = {TAPLINE_LOG_NONE, TAPLINE_LOG_BASIC,
                                             TAPLINE_LOG_PERFORMANCE, TAPLINE_LOG_VERBOSE};
    return (uint64_t)level < TL_COUNT(levels) ? levels[level] : TAPLINE_LOG_BASIC;
}

int tl_deployed_find(tl_launch *launch, tl_store *store, tl_catalog_place place, tl_error *error)
{
    int64_t project;
    int result = tl_deployed_project(store, place, &project, error);
    if (result < 0 || (result = tl_deployed_package(store, project, place.package,
                                                    &launch->deployed_file, error)) < 0)
        return result;
    if (launch->options.logging == TAPLINE_LOG_DEFAULT)
        launch->options.logging =
            tl_logging_of_ssis(tl_property_number(store, "SERVER_LOGGING_LEVEL"));
    return tl_deployed_read(launch, store, error);
}

static bool is_given(const tl_launch *launch, const char *name)
{
    for (size_t i = 0; i < tl_launch_given_count(launch); i++)
        if (tl_name_equal(tl_launch_given(launch, i)->name, name))
            return true;
    return false;
}

int tl_deployed_supply(tl_launch *launch, tl_store *store, tl_error *error)
{
    int64_t environment = tl_deployed_referenced(store, launch->reference, launch->deployed_file);
    int result = tl_store_check(store, error);
    if (result == 0 && launch->reference && !environment)
        return tl_fail(error, -ENOENT,
                       "the project has no reference %" PRId64 "; `tapline env link` makes one",
                       launch->reference);
    tl_buffer values = {0};
    if (result == 0)
        result = tl_deployed_values(store, launch->deployed_file, environment, &launch->arena,
                                    &values, error);
    for (size_t i = 0; result == 0 && i < values.size / sizeof(tl_given); i++) {
        const tl_given *value = (const tl_given *)values.data + i;
        if (!is_given(launch, value->name))
            tl_buffer_add(&launch->given, value, sizeof *value);
    }
    tl_buffer_free(&values);
    return result;
}

/* --env is NAME, in the project's own folder, or FOLDER/NAME. */
static int find_reference(tl_launch *launch, tl_store *store, tl_catalog_place project,
                          tl_error *error)
{
    const char *name = launch->environment;
    tl_arena *arena = &launch->arena;
    char *text = strchr(name, '/') ? tl_arena_text(arena, name)
                                   : tl_arena_printf(arena, "%s/%s", project.folder, name);
    tl_catalog_place place;
    if (tl_catalog_place_cut(text, &place) != 2)
        return tl_fail(error, -EINVAL, "--env takes NAME or FOLDER/NAME, not '%s'", name);
    int64_t environment = 0, project_id = 0;
    int result = tl_deployed_environment(store, place, &environment, error)
                     ?: tl_deployed_project(store, project, &project_id, error);
    if (result < 0)
        return result;
    launch->reference = tl_deployed_reference(store, project_id, environment);
    if (!launch->reference)
        return tl_fail(error, -ENOENT,
                       "the project has no reference to that environment; to add one: tapline env "
                       "link %s/%s %s/%s",
                       tl_quoted(place.folder, arena), tl_quoted(place.member, arena),
                       tl_quoted(project.folder, arena), tl_quoted(project.member, arena));
    return 0;
}

static int tl_deployed_resolve(tl_launch *launch, tl_error *error)
{
    const char *typed = launch->file;
    tl_catalog_place place;
    if (!tl_catalog_place_cut(tl_arena_text(&launch->arena, typed), &place) || !place.package)
        return tl_fail_memory(error);
    tl_reader reading;
    int result = tl_reader_open(&reading, NULL, error);
    if (result == 0)
        result = tl_deployed_find(launch, reading.store, place, error);
    if (result == -ENOENT)
        tl_error_prefix(error, "%s is neither a file nor a deployed package", typed);
    if (result == 0 && launch->environment)
        result = find_reference(launch, reading.store, place, error);
    if (result == 0)
        result = tl_deployed_supply(launch, reading.store, error);
    tl_reader_close(&reading);
    return result;
}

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

static bool is_ignored(const tl_package *package, const char *parameter)
{
    return package->parameters.items[tl_scope_find_parameter(package, parameter, NULL)].ignored;
}

static int make_arguments(tl_launch *self, bool about_to_run, tl_error *error)
{
    tl_argument *items = tl_arena_array(&self->arena, tl_launch_given_count(self), sizeof *items);
    if (!items || self->given.failed)
        return tl_fail_memory(error);
    self->arguments = (tl_arguments){items, tl_launch_given_count(self), self->folder};
    self->arguments.paths = tl_launch_redirections.paths;
    self->arguments.connections = tl_launch_redirections.connections;
    self->arguments.scripts = tl_launch_redirections.scripts;
    self->arguments.sql = tl_launch_redirections.sql;
    for (size_t i = 0; i < tl_launch_given_count(self); i++) {
        const tl_given *given = tl_launch_given(self, i);
        bool indirect = given->origin != TL_FROM_TEXT;
        items[i] = (tl_argument){given->name, indirect ? NULL : given->text, indirect};
        int result = tl_package_identify(self->package, &items[i], error);
        if (result == 0 && about_to_run && is_ignored(self->package, items[i].name))
            tl_say("warning: %s has no effect, since --connection or an expression in the package "
                   "says where that connection goes",
                   items[i].name);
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
    if (!about_to_run && self->package->is_ssis)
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

int tl_mask_join(char *const *names, size_t count, tl_arena *arena, const char **mask,
                 tl_error *error)
{
    for (size_t i = 0; i < count; i++) {
        if (strchr(names[i], ','))
            return tl_fail(error, -EINVAL,
                           "--mask: a name with a comma can be masked only by `tap add`");
        if (!(*mask = i ? tl_arena_printf(arena, "%s,%s", *mask, names[i]) : names[i]))
            return tl_fail_memory(error);
    }
    return 0;
}

int tl_launch_mask(tl_launch *self, char *const *names, size_t count, tl_error *error)
{
    int result = tl_mask_join(names, count, &self->arena, &self->options.mask, error);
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
    cancelable = self->run = tapline_run(tl_launch_full_name(self), &self->options);
}

/* The collector numbers a run when it hears of it. Only a package that may see the number waits:
 * one that names it, or an SSIS package that executes others. */
static void learn_id(tl_launch *self)
{
    const char *text = tl_buffer_text(&self->text);
    if (self->id || !(strcasestr(text, "ServerExecutionID") || strstr(text, "ExecutePackageTask")))
        return;
    tl_reader reading = {0};
    if (tl_home_find(&reading.home, NULL) == 0 &&
        tl_client_open(&reading.home, &reading.client, NULL) == 0) {
        tl_client_hurry(reading.client);
        if (tl_client_catch_up(reading.client, NULL) == 0 &&
            tl_store_open_reader(&reading.home, &reading.store, NULL) == 0)
            (void)tl_lookup_run(reading.store, self->uuid.text, &self->id, NULL);
    }
    tl_reader_close(&reading);
    if (!self->id)
        tl_say("warning: the collector has not numbered the run, so ServerExecutionID is 0");
}

int tl_launch_finish(tl_launch *self)
{
    learn_id(self);
    /* A deployed package has its project's version. */
    char *command[] = {self->deployed_file ? NULL : realpath(self->file, NULL), NULL};
    tl_code code = {0};
    if (*command)
        tl_code_begin(&code, self->run, command);
    int64_t began = tl_clock();
    tl_execution execution = {self->run, self->id, &canceled, show};
    tapline_outcome outcome = tl_package_run(self->package, &self->arguments, &execution);
    int status = outcome == TAPLINE_SUCCEEDED ? TL_EXIT_DONE : TL_EXIT_FAILED;

    handle_cancel_signals(SIG_IGN);
    cancelable = NULL;
    alarm(0);
    tl_code_end(&code);
    free(*command);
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
    tl_say("%s %s %.2f s%s%s", self->package->name, verdict,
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
    tl_buffer_free(&self->given);
    tl_project_close(&self->project);
    tl_arena_free(&self->arena);
}
