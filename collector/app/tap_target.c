#include "collector/app/tap_target.h"

#include <assert.h>

#include "agent/lib/secrets/secrets.h"
#include "collector/answers/runs/runs.h"
#include "collector/app/messages.h"
#include "collector/rows/lookup.h"
#include "proto/base/id.h"
#include "proto/base/names.h"
#include "proto/expr/expr.h"

int tl_tap_check_storable(const char *option, const char *condition, tl_error *error)
{
    if (!condition || !*condition || !tl_secrets_of_environment_are_in(condition))
        return 0;
    return tl_fail(error, -EINVAL,
                   "%s holds a secret, which would be stored with the tap; leave it out", option);
}

static int check_names(const char *option, char *const *names, size_t count,
                       const tl_schema *schema, tl_error *error)
{
    for (size_t i = 0; i < count; i++) {
        int found = tl_schema_find(schema, names[i], error);
        if (found < 0) {
            tl_error_prefix(error, "%s", option);
            return found;
        }
    }
    return 0;
}

static int check_condition(const char *option, const char *text, const tl_schema *schema,
                           tl_error *error)
{
    tl_expr *condition = NULL;
    int result =
        *text ? tl_expr_compile_condition(text, &(tl_expr_scope){*schema}, &condition, error) : 0;
    if (result < 0)
        tl_error_prefix(error, "%s", option);
    tl_expr_free(condition);
    return result;
}

int tl_tap_options_check(const tl_tap_options *self, const tl_schema *schema, tl_error *error)
{
    const Tapline__Tap *tap = &self->tap;
    int result = check_names("--columns", tap->columns, tap->n_columns, schema, error);
    if (result == 0)
        result = check_names("--mask", tap->mask, tap->n_mask, schema, error);
    if (result == 0 && *tap->sample_key)
        result = check_names("--sample", &tap->sample_key, 1, schema, error);
    if (result == 0)
        result = check_condition("--where", tap->where, schema, error);
    return result < 0 ? result : check_condition("--break-when", tap->break_when, schema, error);
}

TL_PRINTF(2) static void note(const tl_tap_options *self, const char *format, ...)
{
    tl_buffer own = {0}, *lines = self->notes ?: &own;
    va_list arguments;
    va_start(arguments, format);
    tl_buffer_vprintf(lines, format, arguments);
    va_end(arguments);
    tl_buffer_add_byte(lines, '\n');
    if (!self->notes)
        tl_say_lines(tl_buffer_text(&own));
    tl_buffer_free(&own);
}

/* Whether some path has the tap's text in its name, so that a failure to choose one is no miss. */
static bool fits_any(const tl_package_paths *paths, const Tapline__Tap *tap)
{
    for (size_t i = 0; i < paths->count; i++)
        if (tl_path_matches(&paths->names[i], TL_EVERY_PATH, tap->task) &&
            tl_name_contains(paths->names[i].id_string, tap->path))
            return true;
    return false;
}

/* `path` is left NULL for every path, and for one that is yet to appear. */
static int choose(tl_tap_options *self, const tl_package_paths *paths, bool complete,
                  const tl_path_name **path, tl_error *error)
{
    Tapline__Tap *tap = &self->tap;
    if (strcmp(tap->path, TL_EVERY_PATH) == 0)
        return 0;
    if (!complete && !fits_any(paths, tap)) {
        note(self, "no path '%s' is known yet; the tap waits for one of that name", tap->path);
        return 0;
    }
    int index = tl_path_choose(paths->names, paths->count, tap->path, tap->task, error);
    if (index < 0)
        return index;
    assert((size_t)index < paths->count);
    *path = &paths->names[index];
    if (!tl_path_matches(*path, tap->path, NULL))
        note(self, "'%s' is taken to mean %s", tap->path, (*path)->id_string);
    tap->path = (char *)(*path)->id_string;
    return 0;
}

int tl_tap_aim_at_run(tl_tap_options *self, const tl_reader *reading, tl_schema *columns,
                      tl_error *error)
{
    tl_package_paths paths;
    const tl_path_name *path = NULL;
    bool complete = false;
    int result =
        tl_known_paths(reading->store, reading->run, self->arena, &paths, &complete, error);
    if (result == 0)
        result = choose(self, &paths, complete, &path, error);
    if (!path)
        return result;
    self->tap.task = (char *)path->package_path;
    const tl_schema *known = &paths.columns[path - paths.names];
    if (columns)
        *columns = *known;
    return known->width ? tl_tap_options_check(self, known, error) : 0;
}

/* The next run may have other columns than any that are known now. A program's may have other tasks
 * too, such as one named for the day. */
int tl_tap_aim_at_next_run(tl_tap_options *self, const tl_package_paths *paths, bool complete,
                           tl_error *error)
{
    const tl_path_name *path = NULL;
    int result = choose(self, paths, complete, &path, error);
    if (path && complete)
        self->tap.task = (char *)path->package_path;
    return result;
}

int tl_tap_order_for_run(tl_tap_options *self, const tl_reader *reading, Tapline__AddTap *order,
                         tl_error *error)
{
    tl_table table = {&tl_run_schema};
    int result = tl_run_read(reading->store, reading->run, &table, error);
    if (result == 0) {
        const tl_value *run = tl_table_row(&table, 0);
        order->target_case = TAPLINE__ADD_TAP__TARGET_RUN;
        order->run = tl_arena_text(self->arena, run[TL_RUN_UUID].text.data);
        if (!order->run)
            result = tl_fail_memory(error);
        else if (tl_run_has_ended(run))
            result = tl_fail(
                error, -EINVAL,
                "run %lld has ended; to tap the next one: tapline tap add --next %s %s",
                (long long)reading->run, tl_quoted(run[TL_RUN_FULL_NAME].text.data, self->arena),
                tl_quoted(self->tap.path, self->arena));
    }
    tl_table_free(&table);
    return result < 0 ? result : tl_tap_aim_at_run(self, reading, NULL, error);
}

static int check_against_run(const tl_tap_options *asked, const tl_reader *reading, tl_error *error)
{
    tl_buffer unwanted = {0};
    tl_tap_options trial = *asked;
    trial.notes = &unwanted;
    int result = tl_tap_aim_at_run(&trial, reading, NULL, error);
    tl_buffer_free(&unwanted);
    return result;
}

/* The package's newest run says what its paths are likely to be. */
int tl_tap_order_for_package(tl_tap_options *self, tl_store *store, const char *name,
                             Tapline__AddTap *order, tl_error *error)
{
    const char *package = name;
    int result = store ? tl_lookup_any_package(store, name, self->arena, &package, error)
                             ?: tl_lookup_package(store, package, self->arena, &package, error)
                       : -ENOENT;
    order->target_case = TAPLINE__ADD_TAP__TARGET_PACKAGE;
    if (!(order->package = tl_arena_text(self->arena, package)))
        return tl_fail_memory(error);
    if (result == -ENOENT) {
        note(self, "%s; the tap waits for a first run of '%s'", error->text, package);
        return 0;
    }
    tl_package_paths paths = {0};
    if (result < 0)
        return result;
    tl_reader newest = {.store = store, .run = tl_lookup_newest_run(store, package)};
    result = tl_lookup_paths(store, newest.run, self->arena, &paths.names, &paths.count, error)
                 ?: tl_tap_aim_at_next_run(self, &paths, false, error);
    tl_error doubt;
    if (result == 0 && newest.run && check_against_run(self, &newest, &doubt) < 0)
        note(self, "the tap would have failed in the newest run: %s", doubt.text);
    return result;
}

/* The user is looking at this run's columns, so a name that is not among them is a slip, which
 * would otherwise show only when the next run has passed. */
static int aim_at_next_run(tl_tap_options *asked, const tl_reader *reading, Tapline__AddTap *order,
                           tl_error *error)
{
    tl_table run = {&tl_run_schema};
    int result = check_against_run(asked, reading, error) ?: tl_run_read(reading->store, reading->run, &run, error)
                     ?: tl_tap_order_for_package(asked, reading->store,
                                                 tl_table_row(&run, 0)[TL_RUN_FULL_NAME].text.data,
                                                 order, error);
    tl_table_free(&run);
    return result;
}

int tl_tap_aim(tl_store *store, tl_tap_request *request, tl_arena *arena, tl_buffer *notes,
               tl_error *error)
{
    tl_tap_options asked = {.tap = *request->order.tap, .arena = arena, .notes = notes};
    tl_reader reading = {.store = store, .run = request->run};
    asked.tap.key = tl_key_new();
    int result = tl_tap_check_storable("the filter", asked.tap.where, error)
                     ?: tl_tap_check_storable("the breakpoint", asked.tap.break_when, error);

    if (result == 0)
        result = (request->next ? aim_at_next_run : tl_tap_order_for_run)(&asked, &reading,
                                                                          &request->order, error);
    *request->order.tap = asked.tap;

    return result;
}
