#include <sys/param.h>

#include "collector/answers/home/names.h"
#include "collector/answers/home/prunings.h"
#include "collector/answers/runs/state.h"
#include "collector/app/reader.h"
#include "collector/cli/options/format.h"
#include "collector/render/layouts.h"
#include "collector/rows/lookup.h"
#include "collector/store/properties.h"
#include "collector/store/snapshot.h"
#include "proto/base/clock.h"
#include "proto/wire/wire.h"

enum { ASKED_AT_ONCE = 200 };

#define POLL_INTERVAL (30 * TL_MILLISECOND)

typedef struct {
    const char *run, *package;
    tl_prune_choice choice;
    bool dry_run, held_up;
    tl_listing_style style;
    tl_reader reading;
    tl_arena *arena;
} request;

static const struct argp_option options[] = {
    {"dry-run", 0, NULL, 0, "Only list what would go"},
    {"tap", 0, "ID", 0, "The rows of this tap"},
    {"older-than", 0, "TIME", 0, "Runs that ended before then: 90d, 2026-03-31"},
    {"package", 0, "PACKAGE", 0, "With --older-than: only this package's runs"},
    {"rows", 0, NULL, 0, "With RUN or --older-than: only tapped rows and last rows"},
    {0},
};

static const struct argp argp = {options, NULL, "[RUN]",
                                 "Remove a run, a tap's rows, or all that `tapline config` says is "
                                 "due, and give the space back. "
                                 "A run that is running or pinned is never touched.\v"
                                 "Example:\n  tapline prune --older-than 90d --dry-run",
                                 tl_format_children};

/* Naming a run again is no mistake: the first prune may have been cut short. */
static int choose_run(request *self, tl_error *error)
{
    tl_store *store = self->reading.store;
    int result = tl_lookup_run(store, self->run, &self->choice.run, error);
    if (result == -ENOENT && (self->choice.run = tl_lookup_pruned_run(store, self->run)))
        return 0;
    return result < 0 ? result : tl_retention_allows(store, self->choice.run, error);
}

static int choose_tap(request *self, tl_error *error)
{
    tl_store *store = self->reading.store;
    long long tap = self->choice.tap;
    int64_t run = tl_tap_run(store, tap, false);
    if (tl_run_state_of(store, run).status <= TAPLINE__STATUS__CREATED)
        return tl_fail(error, -ENOENT,
                       "no tap %lld has kept rows in %s; `tapline tap list RUN` shows a run's taps",
                       tap, self->reading.home.path);
    return tl_retention_allows(store, run, error);
}

static int choose(request *self, tl_error *error)
{
    if (self->package)
        return tl_lookup_package(self->reading.store, self->package, self->arena,
                                 &self->choice.package, error);
    return self->run ? choose_run(self, error) : self->choice.tap ? choose_tap(self, error) : 0;
}

/* Asks again until the collector has finished, and gives the space back. */
static int carry_out(request *self, const tl_pruning *plan, size_t count, tl_error *error)
{
    Tapline__Prune__Item items[ASKED_AT_ONCE], *pointers[ASKED_AT_ONCE];
    Tapline__Prune prune = TAPLINE__PRUNE__INIT;
    prune.items = pointers;
    for (size_t done = 0;; done += prune.n_items) {
        prune.n_items = MIN(count - done, ASKED_AT_ONCE);
        for (size_t i = 0; i < prune.n_items; i++) {
            tapline__prune__item__init(pointers[i] = &items[i]);
            items[i].run = plan[done + i].run;
            items[i].tap = plan[done + i].tap;
            items[i].last_rows = plan[done + i].kind == TL_PRUNE_LAST_ROWS;
        }
        int64_t progress = TAPLINE__PRUNE__PROGRESS__DONE;
        int result =
            tl_reader_ask(&self->reading, &TL_REQUEST(PRUNE, prune, &prune), &progress, error);
        self->held_up = progress == TAPLINE__PRUNE__PROGRESS__HELD_UP;
        if (result < 0 || progress != TAPLINE__PRUNE__PROGRESS__WORKING)
            return result;
        if (done == count)
            tl_sleep(POLL_INTERVAL);
    }
}

static void tell_if_unsent(tl_store *store, const tl_pruning *pruning)
{
    if (pruning->kind == TL_PRUNE_LAST_ROWS)
        return;
    tl_table names = {&tl_name_schema};
    tl_names_of_unsent(store, pruning->run, pruning->tap, &names);
    for (size_t i = 0; i < names.rows; i++)
        tl_say(
            "`forward %s` has not sent all of run %lld; if it is no longer used, give it --forget",
            tl_table_row(&names, i)->text.data, (long long)pruning->run);
    tl_table_free(&names);
}

/* Plans, describes the plan in `table`, and carries it out. Returns whether there was anything. */
static int prune_once(request *self, bool by_properties, tl_table *table, tl_error *error)
{
    tl_store *store = self->reading.store;
    tl_buffer plan = {0};
    tl_store_begin_snapshot(store);
    if (by_properties) {
        tl_retention_plan_by_age(store, INT64_MAX, &plan);
        tl_retention_plan_by_size(store, INT64_MAX, 0, &plan);
    } else {
        tl_retention_plan_chosen(store, &self->choice, &plan);
    }
    const tl_pruning *prunings = (const tl_pruning *)tl_buffer_span(&plan).data;
    size_t count = plan.size / sizeof(tl_pruning);
    for (size_t i = 0; i < count; i++)
        tl_pruning_read(&prunings[i], store, table);
    int result = tl_snapshot_end(store, 0, error);
    for (size_t i = 0; i < count; i++)
        tell_if_unsent(store, &prunings[i]);
    if (result == 0)
        result = plan.failed ? tl_fail_memory(error) : tl_table_check(table, store, error);
    if (result == 0 && !self->dry_run)
        result = carry_out(self, prunings, count, error);
    tl_buffer_free(&plan);
    return result < 0 ? result : count > 0;
}

static void sum_up(const request *self, const tl_table *table, int64_t size_before)
{
    long long bytes = 0, dumps = 0;
    for (size_t i = 0; i < table->rows; i++) {
        bytes += tl_table_row(table, i)[TL_PRUNING_BYTES].integer;
        dumps += tl_table_row(table, i)[TL_PRUNING_DUMPS].integer;
    }
    int64_t size = tl_retention_store_size(self->reading.store);
    int64_t cap = tl_property_number(self->reading.store, "MAX_STORE_SIZE");
    if (table->rows == 0)
        tl_say("there is nothing to prune in %s", self->reading.home.path);
    else if (self->dry_run)
        tl_say("nothing was removed; this would free about %.2f MB", (double)bytes / 1e6);
    else
        tl_say("the store went from %.1f MB to %.1f MB", (double)size_before / 1e6,
               (double)size / 1e6);
    if (dumps > 0)
        tl_say("dump files are yours to remove: %lld written by these taps are left in %s", dumps,
               tl_home_file(&self->reading.home, "dumps").text);
    if (self->held_up)
        tl_say("a reader is in the middle of a query; what was pruned leaves the store's files "
               "when that ends");
    if (!self->dry_run && cap && size > cap)
        tl_say("the store is still over MAX_STORE_SIZE, which spares running and pinned runs, and "
               "the newest");
}

static int prune(request *self, tl_error *error)
{
    bool by_properties = !self->run && !self->choice.tap && !self->choice.ended_before;
    int64_t size_before = tl_retention_store_size(self->reading.store);
    tl_table table = {&tl_pruning_schema};

    /* Sizes can be judged only with nothing left to sweep, and are estimates, so it looks again. */
    int result = self->dry_run ? 0 : carry_out(self, NULL, 0, error);
    if (result == 0)
        result = choose(self, error);
    if (result == 0)
        do
            result = prune_once(self, by_properties, &table, error);
        while (result > 0 && by_properties && !self->dry_run);
    if (result >= 0)
        result = tl_format_table(&self->style, &table, tl_layout_prunings(), error);
    if (result == 0)
        sum_up(self, &table, size_before);
    tl_table_free(&table);
    return result;
}

static void read_request(tl_params *params, request *self)
{
    tl_prune_choice *choice = &self->choice;
    self->arena = &params->arena;
    self->run = tl_option_word(params, 0, NULL);
    self->package = tl_param_text(params, "package");
    self->dry_run = tl_param_flag(params, "dry-run");
    self->style = tl_option_style(params, false);
    choice->tap = tl_param_id(params, "tap");
    choice->ended_before = tl_param_time(params, "older-than");
    choice->only_rows = tl_param_flag(params, "rows");
    tl_refuse_if(params, !!self->run + !!choice->tap + !!choice->ended_before > 1,
                 "give only one of RUN, --tap and --older-than");
    tl_refuse_if(params, self->package && !choice->ended_before,
                 "--package goes with --older-than; `--older-than 0s` takes all its runs");
    tl_refuse_if(params, choice->only_rows && !self->run && !choice->ended_before,
                 "--rows goes with RUN or --older-than");
}

static int command_main(tl_params *params)
{
    request self = {0};
    read_request(params, &self);
    tl_options_end(params);
    tl_error error;
    int result = tl_reader_open(&self.reading, NULL, &error);
    if (result == 0) {
        result = prune(&self, &error);
    } else if (result == -ENOENT && !self.run && !self.choice.tap) {
        tl_say("%s", error.text);
        result = 0;
    }
    tl_reader_close(&self.reading);
    return tl_exit_status(result, &error);
}

const tl_command tl_command_prune = {"prune", "Remove old runs or rows, and give the space back",
                                     TL_GROUP_OPERATING, &argp, command_main};
