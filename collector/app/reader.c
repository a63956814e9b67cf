#include "collector/app/reader.h"

#include <pwd.h>
#include <stdio.h>
#include <unistd.h>

#include "collector/answers/runs/state.h"
#include "collector/app/messages.h"
#include "collector/rows/lookup.h"
#include "collector/store/pending_steps.h"
#include "proto/wire/remote.h"

/* A question is no reason to make a home, or to start a collector in an empty one. */
static bool may_hold_runs(const tl_home *home)
{
    return access(tl_home_file(home, "store.db").text, F_OK) == 0 ||
           tl_home_has_entry(home, "spool", "*") > 0 || tl_home_collector(home) != 0;
}

/* A run's segments, and after them its folder, go only once all that they held is stored. */
static bool is_all_stored(const tl_reader *self)
{
    return self->store && !tl_store_is_old(self->store) &&
           tl_home_has_entry(&self->home, "spool", "*.seg") == 0 &&
           tl_home_has_entry(&self->home, "runs", "*") == 0 &&
           !tl_any_run_is_running(self->store) &&
           !tl_pending_steps_newest(self->store, TL_STEP_VERDICT, 0) &&
           tl_store_check(self->store, NULL) == 0;
}

static bool catch_up_with_host(tl_reader *self)
{
    tl_error error;
    int result =
        self->run ? tl_client_catch_up_run(self->client, self->store, self->run, &error) : 0;
    if (result < 0)
        tl_say("%s; the newest records may be missing", error.text);
    return result == 0;
}

/* Waits for the rest of the run's records, and for the verdicts on all runs that have ended. */
static void await_outcome(tl_reader *self)
{
    if (!self->caught_up || !self->store)
        return;
    bool host_answers = catch_up_with_host(self);
    tl_error error;
    int waited = tl_client_await_verdicts(self->client, self->store, &error);
    if (waited < 0)
        tl_say("%s; the newest runs may lack their verdicts", error.text);

    /* Example rows wait in the spool until the verdict has them stored or thrown away. */
    bool wanted = self->run && tl_run_is_in_trouble(self->store, self->run);
    if ((waited > 0 || wanted) && tl_home_has_entry(&self->home, "runs", "*") > 0)
        (void)tl_client_catch_up(self->client, NULL);
    if (wanted && host_answers)
        (void)catch_up_with_host(self);
}

static void catch_up_with_spool(tl_reader *self)
{
    tl_error error;
    self->caught_up = (self->client || tl_client_open(&self->home, &self->client, &error) == 0) &&
                      tl_client_catch_up(self->client, &error) == 0;
    if (!self->caught_up)
        tl_say("%s; the newest records may be missing", error.text);
}

void tl_reader_catch_up(tl_reader *self)
{
    catch_up_with_spool(self);
    await_outcome(self);
}

/* A collector creates or migrates the store before it answers, unless it is an older release's. */
static int reopen_store(tl_reader *self, tl_error *error)
{
    tl_store_close(self->store);
    self->store = NULL;
    int result = tl_store_open_reader(&self->home, &self->store, error);
    if (result == 0 && self->caught_up && tl_store_is_old(self->store))
        tl_say("the collector of %s is an older release's; `tapline serve --stop` makes way for "
               "this one's",
               self->home.path);
    return result;
}

/* SQLite's own words for these two would not say what to do. */
static void advise_other_user(const tl_home *home, tl_error *error)
{
    if (eaccess(home->path, X_OK) < 0 && errno == EACCES)
        tl_error_set(error, "cannot read %s: %s; its owner can let a group in with `tapline share`",
                     home->path, strerror(EACCES));
    else if (tl_home_is_read_only(home))
        tl_error_append(error, "; if another program has opened or replaced the store, `tapline "
                               "share GROUP` by its owner shares it again");
}

int tl_reader_open(tl_reader *self, const char *run, tl_error *error)
{
    *self = (tl_reader){0};
    int result = tl_home_find(&self->home, error);
    if (result == 0)
        result = tl_home_check_local(&self->home, error);
    if (result < 0)
        return result;

    /* A store that the collector cannot use is refused here, without the wait for an answer. One
     * that it is still creating is complete by the time that it answers. */
    result = tl_store_open_reader(&self->home, &self->store, error);
    if (result == -EIO)
        advise_other_user(&self->home, error);
    if (result == -ENOTSUP || !may_hold_runs(&self->home) ||
        (result < 0 && tl_home_is_read_only(&self->home)))
        return result;

    /* The collector has its maintenance to do even then, but nobody need wait for it to start. */
    self->caught_up = is_all_stored(self) &&
                      tl_client_open(&self->home, &self->client, NULL) == 0 &&
                      tl_home_wake(&self->home) == 0;
    if (!self->caught_up)
        catch_up_with_spool(self);
    if (!self->store || tl_store_is_old(self->store))
        result = reopen_store(self, error);
    if (result == 0 && run)
        result = tl_lookup_run(self->store, run, &self->run, error);
    if (result == 0)
        await_outcome(self);
    return result;
}

int tl_reader_open_caught_up(tl_reader *self, tl_error *error)
{
    *self = (tl_reader){0};
    int result = tl_home_find(&self->home, error);
    result = result ?: tl_home_check_writable(&self->home, error);
    result = result ?: tl_client_open(&self->home, &self->client, error);
    result = result ?: tl_client_catch_up(self->client, error);
    self->caught_up = result == 0;
    return result ?: reopen_store(self, error);
}

int tl_reader_need_collector(const tl_reader *self, tl_error *error)
{
    int result = tl_home_check_writable(&self->home, error);
    return result < 0 || self->caught_up
               ? result
               : tl_fail(error, -ETIMEDOUT,
                         "only the collector can change a run or the catalog; try "
                         "again, or use `tapline run FILE`, which needs none");
}

int tl_find_run(const char *text, int64_t *run, tl_error *error)
{
    tl_reader reading;
    int result = tl_reader_open(&reading, text, error);
    if (result == 0)
        result = tl_reader_need_collector(&reading, error);
    *run = reading.run;
    tl_reader_close(&reading);
    return result;
}

int tl_reader_ask(tl_reader *self, Tapline__Request *request, int64_t *number, tl_error *error)
{
    int result = self->client ? 0 : tl_client_open(&self->home, &self->client, error);
    return result < 0 ? result : tl_client_ask(self->client, request, number, error);
}

int tl_ask(Tapline__Request *request, int64_t *number, tl_error *error)
{
    tl_reader reading = {0};
    int result = tl_home_find(&reading.home, error);
    if (result == 0)
        result = tl_reader_ask(&reading, request, number, error);
    tl_reader_close(&reading);
    return result;
}

void tl_reader_close(tl_reader *self)
{
    tl_store_close(self->store);
    if (self->client)
        tl_client_close(self->client);
    self->store = NULL;
    self->client = NULL;
}

char *tl_user_name(void)
{
    static char number[16];
    const struct passwd *user = getpwuid(geteuid());
    snprintf(number, sizeof number, "%u", geteuid());
    return user ? user->pw_name : number;
}

Tapline__CreateFolder tl_folder_order(const char *name)
{
    Tapline__CreateFolder order = TAPLINE__CREATE_FOLDER__INIT;
    order.name = (char *)name;
    order.user = tl_user_name();
    return order;
}
