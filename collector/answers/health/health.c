#include "collector/answers/health/health.h"

#include <stdio.h>
#include <stdlib.h>

#include "collector/answers/health/expectations.h"
#include "collector/answers/log/events.h"
#include "collector/answers/log/pattern.h"
#include "collector/answers/runs/runs.h"
#include "collector/answers/why/cause.h"
#include "collector/answers/words.h"
#include "collector/rows/local_time.h"
#include "collector/rows/lookup.h"
#include "proto/base/clock.h"
#include "proto/base/escape.h"
#include "proto/base/hash.h"
#include "proto/base/names.h"

const char *const tl_health_words[] = {"overdue", "missed", "failed", "unusual", "ok"};

enum {
    CLOCKWORK_GAPS = 4, /* so many steady gaps between starts make a rhythm */
    EARLY_SECONDS = 10, /* a run may start so much before its time, as when hosts' clocks differ */
    CAUSE_BYTES = 300,
};

/* The columns of the statement below. */
enum { PACKAGE, LAST_START, RHYTHM, RUN, STATUS, TROUBLE, PENDING };
enum { EVERY = PENDING + 1, SCHEDULE, ZONE, GRACE, WITHIN, SINCE };

/* Both tables are in the order of their names, so SQLite merges them and need not sort. WITHIN is
 * given only for a package that is running, which spares the others a search of their runs. */
#define SELECT_PACKAGES(of_activity, of_expectations)                                              \
    "SELECT a.package, a.last_start, iif(a.steady_gaps >= ?2,"                                     \
    " (a.last_start - a.steady_since) / a.steady_gaps, 0), j.execution_id, j.status, j.trouble,"   \
    " j.verdict = 'pending', e.every, e.schedule, e.zone, e.grace,"                                \
    " iif(a.package IN (SELECT package FROM runs INDEXED BY runs_by_status"                        \
    "  WHERE status = " TL_SQL_RUNNING "), e.within, 0), e.since"                                  \
    " FROM package_activity a LEFT JOIN execution_verdicts j ON j.execution_id = a.last_ended"     \
    " LEFT JOIN expectations e ON e.package = a.package WHERE " of_activity                        \
    " UNION ALL SELECT package, 0, 0, 0, 0, NULL, 0, every, schedule, zone, grace, 0, since"       \
    " FROM expectations WHERE package NOT IN (SELECT package FROM package_activity)"               \
    " AND " of_expectations " ORDER BY 1"

typedef struct {
    const char *name;
    const tl_zone *zone;
} known_zone;

typedef struct {
    tl_store *store;
    int64_t now;
    tl_arena *arena;
    tl_buffer zones;  /* of known_zone */
    tl_buffer reason; /* of the package at hand */
    bool failed;      /* for want of memory */
} assessment;

static const char *keep(assessment *self, tl_span text)
{
    const char *copy = tl_arena_copy(self->arena, text.data, text.size);
    self->failed |= !copy;
    return copy ?: "";
}

static void add_time(int64_t time, tl_buffer *out)
{
    char text[64] = "";
    struct tm local;
    if (localtime_r(&(time_t){time / TL_SECOND}, &local))
        strftime(text, sizeof text, "%F %T", &local);
    tl_buffer_add_text(out, text);
}

/* ---- By the clock ---- */

static int find_zone(assessment *self, const char *name, const tl_zone **zone, tl_error *error)
{
    const known_zone *known = (const known_zone *)self->zones.data;
    for (size_t i = 0; i < self->zones.size / sizeof *known; i++)
        if (strcmp(known[i].name, name) == 0) {
            *zone = known[i].zone;
            return 0;
        }
    int result = tl_expectation_zone(name, self->arena, zone, error);
    tl_buffer_add(&self->zones, &(known_zone){keep(self, tl_span_of(name)), *zone}, sizeof *known);
    return result;
}

/* A run is due from the last start or, if there was none, from when it was first expected. */
static int find_next_due(assessment *self, sqlite3_stmt *row, tl_package_health *package,
                         tl_error *error)
{
    int64_t from = package->last_start ?: sqlite3_column_int64(row, SINCE);
    int64_t every = sqlite3_column_int64(row, EVERY);
    const char *text = tl_sql_column_text(row, SCHEDULE);
    if (!text) {
        package->next_due = every ? from + every * TL_SECOND : 0;
        return 0;
    }
    tl_schedule schedule;
    const tl_zone *zone;
    if (tl_schedule_parse(text, &schedule, error) < 0 ||
        find_zone(self, tl_sql_column_text(row, ZONE) ?: "", &zone, error) < 0) {
        tl_error_prefix(error, "what is expected of '%s'", package->package);
        return -EINVAL;
    }
    int64_t after = from / TL_SECOND + (package->last_start ? EARLY_SECONDS : 0);
    package->next_due = tl_schedule_next(&schedule, zone, after) * TL_SECOND;
    return 0;
}

/* Whether a deadline has passed. If it has not, the state may change then. */
static bool has_passed(const assessment *self, int64_t deadline, tl_package_health *package)
{
    if (deadline > self->now && (!package->changes_at || deadline < package->changes_at))
        package->changes_at = deadline;
    return deadline <= self->now;
}

static bool is_overdue(assessment *self, int64_t within, tl_package_health *package)
{
    if (!within)
        return false;
    sqlite3_stmt *row = tl_store_select(
        self->store,
        "SELECT id, start_time FROM runs WHERE package = ? AND status = " TL_SQL_RUNNING
        " AND start_time NOT NULL AND id NOT IN imported_runs ORDER BY start_time LIMIT 1",
        tl_sql_text(package->package));
    bool overdue = tl_store_step(self->store, row) &&
                   has_passed(self, sqlite3_column_int64(row, 1) + within * TL_SECOND, package);
    if (overdue) {
        int64_t taken = self->now - sqlite3_column_int64(row, 1);
        package->run = sqlite3_column_int64(row, 0);
        tl_buffer_printf(&self->reason,
                         "run %lld has been going for %s, and should take at most %s",
                         (long long)package->run, tl_duration_words(taken / TL_MILLISECOND).text,
                         tl_period_words(within).text);
    }
    tl_store_finish(self->store, row);
    return overdue;
}

static bool is_missed(assessment *self, int64_t grace, tl_package_health *package)
{
    if (!package->next_due || !has_passed(self, package->next_due + grace * TL_SECOND, package))
        return false;
    tl_buffer_add_text(&self->reason, "a run was due at ");
    add_time(package->next_due, &self->reason);
    tl_buffer_add_text(&self->reason,
                       package->last_start ? ", but the last began at " : ", but it has never run");
    if (package->last_start)
        add_time(package->last_start, &self->reason);
    return true;
}

/* ---- By the run that ended last ---- */

static void explain_failure(assessment *self, tl_package_health *package)
{
    tl_table events = {&tl_event_schema};
    tl_span cause = tl_cause_read(self->store, package->run, &events);
    package->cause = cause.size ? keep(self, tl_utf8_first(cause, CAUSE_BYTES)) : NULL;
    package->trouble = tl_pattern_of_error(cause);
    self->failed |= events.cells.failed;
    tl_table_free(&events);

    sqlite3_stmt *row = tl_store_select(
        self->store, "SELECT exit_code, signal FROM runs WHERE id = ? AND (exit_code OR signal)",
        tl_sql_int(package->run));
    if (tl_store_step(self->store, row)) {
        const tl_value ending[] = {{.integer = sqlite3_column_int64(row, 0)},
                                   {.integer = sqlite3_column_int64(row, 1)}};
        tl_buffer_add_text(&self->reason, " (");
        tl_exit_words(ending, &self->reason);
        tl_buffer_add_text(&self->reason, ")");
    }
    tl_store_finish(self->store, row);
}

static void explain_finding(assessment *self, tl_package_health *package)
{
    sqlite3_stmt *row =
        tl_store_select(self->store,
                        "SELECT message, printf('%Q %Q %Q %Q', kind, task, path, column_name)"
                        " FROM findings WHERE run = ? ORDER BY position LIMIT 1",
                        tl_sql_int(package->run));
    if (tl_store_step(self->store, row)) {
        tl_span subject = tl_sql_column_span(row, 1);
        package->trouble = tl_hash(subject.data, subject.size);
        package->cause = keep(self, tl_sql_column_span(row, 0));
    }
    tl_store_finish(self->store, row);
}

/* A canceled run has not done its work either, and a time limit may have been what stopped it. */
static tl_health_state judge_last_run(assessment *self, sqlite3_stmt *row,
                                      tl_package_health *package)
{
    static const struct {
        const char *trouble, *words;
        tl_health_state state;
        void (*explain)(assessment *, tl_package_health *);
    } outcomes[] = {
        {"", "succeeded", TL_HEALTH_OK},
        {"canceled", "was canceled", TL_HEALTH_FAILED},
        {"unusual", "was unusual", TL_HEALTH_UNUSUAL, explain_finding},
        {"marked bad", "is marked bad", TL_HEALTH_UNUSUAL},
        {"crashed", "crashed", TL_HEALTH_FAILED, explain_failure},
        {"failed task", "had a task or stage that failed", TL_HEALTH_FAILED, explain_failure},
        {"error", "reported an error", TL_HEALTH_FAILED, explain_failure},
        {"failed", "failed", TL_HEALTH_FAILED, explain_failure},
    };
    if (!package->run) {
        tl_buffer_add_text(&self->reason,
                           package->last_start ? "no run has ended yet" : "it has not run yet");
        return TL_HEALTH_OK;
    }
    bool canceled = sqlite3_column_int(row, STATUS) == TAPLINE__STATUS__CANCELED;
    const char *trouble = canceled ? "canceled" : tl_sql_column_text(row, TROUBLE) ?: "";
    size_t i = 0;
    while (i + 1 < TL_COUNT(outcomes) && strcmp(trouble, outcomes[i].trouble) != 0)
        i++;
    tl_buffer_printf(&self->reason, "run %lld %s", (long long)package->run, outcomes[i].words);
    if (outcomes[i].explain)
        outcomes[i].explain(self, package);
    package->trouble ^= tl_hash(trouble, strlen(trouble));
    return outcomes[i].state;
}

/* ---- All together ---- */

static int assess(assessment *self, sqlite3_stmt *row, tl_package_health *package, tl_error *error)
{
    *package = (tl_package_health){
        .package = keep(self, tl_sql_column_span(row, PACKAGE)),
        .run = sqlite3_column_int64(row, RUN),
        .last_start = sqlite3_column_int64(row, LAST_START),
        .undecided = sqlite3_column_int(row, PENDING),
    };
    int result = find_next_due(self, row, package, error);
    if (result < 0)
        return result;
    package->rhythm = sqlite3_column_int64(row, SINCE) ? 0 : sqlite3_column_int64(row, RHYTHM);

    tl_buffer_clear(&self->reason);
    if (is_overdue(self, sqlite3_column_int64(row, WITHIN), package))
        package->state = TL_HEALTH_OVERDUE;
    else if (is_missed(self, sqlite3_column_int64(row, GRACE), package))
        package->state = TL_HEALTH_MISSED;
    else
        package->state = judge_last_run(self, row, package);
    package->trouble = package->state == TL_HEALTH_OK
                           ? 0
                           : package->trouble * TL_HEALTH_STATES + package->state + 1;
    package->reason = keep(self, tl_buffer_span(&self->reason));
    return self->failed || self->reason.failed ? tl_fail_memory(error) : 0;
}

static int assess_all(assessment *self, const char *name, tl_buffer *found, tl_error *error)
{
    const char *sql =
        name ? SELECT_PACKAGES("a.package = ?1", "package = ?1") : SELECT_PACKAGES("true", "true");
    sqlite3_stmt *row =
        tl_store_select(self->store, sql, tl_sql_text(name), tl_sql_int(CLOCKWORK_GAPS));
    int result = 0;
    while (result == 0 && tl_store_step(self->store, row)) {
        tl_package_health *package = tl_buffer_extend(found, sizeof *package);
        result = package ? assess(self, row, package, error) : tl_fail_memory(error);
    }
    tl_store_finish(self->store, row);
    return tl_store_check(self->store, error) ?: result;
}

static int refuse_unknown(tl_health *self, tl_store *store, const char *name, tl_error *error)
{
    tl_nearest nearest = {.wanted = name};
    sqlite3_stmt *row = tl_store_select(
        store, "SELECT package FROM package_activity UNION SELECT package FROM expectations");
    while (tl_store_step(store, row))
        tl_nearest_offer(&nearest, tl_arena_text(&self->arena, tl_sql_column_text(row, 0)) ?: "");
    tl_store_finish(store, row);
    tl_error_set(error, "'%s' has neither run nor been expected in %s", name,
                 tl_store_home(store)->path);
    if (nearest.best)
        tl_error_append(error, "; the nearest package is '%s'", nearest.best);
    return tl_store_check(store, error) ?: -ENOENT;
}

static int sort_by_state(tl_health *self, const tl_buffer *found, tl_error *error)
{
    const tl_package_health *by_name = (const tl_package_health *)found->data;
    size_t count = found->size / sizeof *by_name;
    if (!(self->packages = tl_arena_take(&self->arena, found->size + 1)))
        return tl_fail_memory(error);
    for (tl_health_state state = 0; state < TL_HEALTH_STATES; state++)
        for (size_t i = 0; i < count; i++)
            if (by_name[i].state == state)
                self->packages[self->count++] = by_name[i];
    return 0;
}

int tl_health_read(tl_health *self, tl_store *store, const char *package, int64_t now,
                   tl_error *error)
{
    *self = (tl_health){0};
    if (tl_store_is_old(store))
        return tl_fail(error, -ENOTSUP,
                       "the store in %s is an older release's, and has no health until "
                       "`tapline serve` has brought it up to date",
                       tl_store_home(store)->path);
    assessment work = {store, now, &self->arena};
    tl_buffer found = {0};
    int result = package ? tl_lookup_any_package(store, package, &self->arena, &package, error) : 0;
    result = result ?: assess_all(&work, package, &found, error);
    if (result == 0)
        result = package && !found.size ? refuse_unknown(self, store, package, error)
                                        : sort_by_state(self, &found, error);
    tl_buffer_free(&found);
    tl_buffer_free(&work.zones);
    tl_buffer_free(&work.reason);
    return result;
}

void tl_health_free(tl_health *self)
{
    tl_arena_free(&self->arena);
}

/* ---- As rows ---- */

static const tl_field fields[TL_HEALTH_FIELDS] = {
    {"package_name", TL_TEXT},
    {"state", TL_TEXT},
    {"reason", TL_TEXT},
    {"cause", TL_TEXT},
    {"execution_id", TL_INT},
    {"last_start_time", TL_TIMESTAMPTZ, TL_MICROSECONDS},
    {"next_due_time", TL_TIMESTAMPTZ, TL_MICROSECONDS},
    {"suggestion", TL_TEXT},
};
const tl_schema tl_health_schema = {fields, TL_HEALTH_FIELDS};

/* Returns the roundest number of seconds that is close to a rhythm. */
static int64_t round_period(int64_t rhythm)
{
    static const int64_t units[] = {86400, 3600, 300, 60, 5, 1};
    int64_t rounded = 0;
    for (size_t i = 0; i < TL_COUNT(units); i++) {
        int64_t unit = units[i] * TL_SECOND;
        rounded = (rhythm + unit / 2) / unit * unit;
        if (llabs(rounded - rhythm) <= rhythm / 25)
            break;
    }
    return rounded / TL_SECOND;
}

static tl_value time_value(int64_t time)
{
    return time ? (tl_value){.zoned = tl_local_time(time)} : (tl_value){.null = true};
}

void tl_health_add_row(const tl_package_health *package, tl_table *table)
{
    tl_buffer command = {0};
    int64_t period = round_period(package->rhythm);
    if (period) {
        tl_buffer_add_text(&command, "tapline expect ");
        tl_shell_quote(package->package, &command);
        tl_buffer_printf(&command, " --every %s", tl_period_words(period).text);
    }
    const tl_value row[TL_HEALTH_FIELDS] = {
        tl_text_value(package->package),
        tl_text_value(tl_health_words[package->state]),
        tl_text_value(package->reason),
        tl_text_value(package->cause),
        {.integer = package->run, .null = !package->run},
        time_value(package->last_start),
        time_value(package->next_due),
        tl_text_value(period ? tl_buffer_text(&command) : NULL),
    };
    tl_table_add(table, row);
    table->cells.failed |= command.failed;
    tl_buffer_free(&command);
}
