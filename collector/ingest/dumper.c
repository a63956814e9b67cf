#include "collector/ingest/dumper.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "collector/client/client.h"
#include "collector/render/export.h"
#include "proto/base/clock.h"
#include "proto/wire/wire.h"

#define RETRY_INTERVAL (500 * TL_MILLISECOND)

struct tl_dumper {
    const tl_home *home;
    pthread_t thread;
    sem_t nudges;
    atomic_int unfinished; /* nudges that have not yet been seen to */
    atomic_bool winding_down;
};

int tl_dumper_check_name(const char *name, tl_error *error)
{
    enum { LONGEST = NAME_MAX - 16 }; /* leaves room for a number in brackets */
    if (strchr(name, '/') || strlen(name) > LONGEST || !name[strspn(name, ".")])
        return tl_fail(error, -EINVAL,
                       "a file in the dumps folder takes a plain name of up to %d bytes, not '%s'; "
                       "`tapline export -o` writes elsewhere",
                       LONGEST, name);
    return 0;
}

static int write_dump(tl_store *store, int64_t tap, const char *name, tl_output *output,
                      tl_error *error)
{
    if (tl_dumper_check_name(name, error) < 0)
        return -EINVAL;
    tl_buffer notes = {0};
    int result = tl_output_open(output, tl_home_file(tl_store_home(store), "dumps/%s", name).text,
                                0600, error);
    if (result == 0)
        result = tl_export_dump(store, tap, output, &notes, error);
    tl_buffer_free(&notes);
    output->durable = true; /* the store is about to say that it was written */
    return result < 0 ? result : tl_output_keep_beside(output, error);
}

/* Returns the id of a tap that is owed a dump, or 0. */
static int64_t next_owed(tl_store *store, tl_buffer *name)
{
    sqlite3_stmt *row = tl_store_select(
        store,
        "SELECT t.id, t.file FROM taps t INDEXED BY taps_owing_a_dump"
        " JOIN runs r ON r.id = t.run WHERE t.file IS NOT NULL AND t.dump_file IS NULL"
        " AND t.dump_error IS NULL AND r.status > " TL_SQL_RUNNING " ORDER BY t.run, t.id LIMIT 1");
    int64_t tap = tl_store_step(store, row) ? sqlite3_column_int64(row, 0) : 0;
    tl_buffer_clear(name);
    if (tap)
        tl_buffer_add_text(name, tl_sql_column_text(row, 1));
    tl_store_finish(store, row);
    return tap;
}

/* A store that is locked or full may recover, and no later nudge need come. */
static int ask_until_done(const tl_dumper *self, tl_client *client, Tapline__Request *request)
{
    int result;
    while ((result = tl_client_ask(client, request, NULL, NULL)) < 0 && !self->winding_down)
        tl_sleep(RETRY_INTERVAL);
    return result;
}

static int dump_one(const tl_dumper *self, tl_store *store, tl_client *client, int64_t tap,
                    const char *name)
{
    /* The run's end can reach the store ahead of its other processes' rows. */
    int result = ask_until_done(self, client, &TL_REQUEST(CATCH_UP, catch_up, TL_EMPTY));
    if (result < 0)
        return result;
    int64_t run = tl_store_int(store, "SELECT run FROM taps WHERE id = ?", tl_sql_int(tap));
    (void)tl_client_catch_up_run(client, store, run, NULL);
    tl_error error;
    tl_output output = {0};
    Tapline__Dumped dumped = TAPLINE__DUMPED__INIT;
    dumped.tap = tap;
    if (write_dump(store, tap, name, &output, &error) == 0)
        dumped.file = output.path;
    else
        dumped.error = error.text;
    result = ask_until_done(self, client, &TL_REQUEST(DUMPED, dumped, &dumped));
    tl_output_close(&output);
    return result;
}

static void dump_all(tl_dumper *self)
{
    tl_store *store = NULL;
    tl_client *client = NULL;
    tl_buffer name = {0};
    int result = tl_store_open_reader(self->home, &store, NULL);
    for (int64_t tap; result == 0 && !self->winding_down && (tap = next_owed(store, &name));) {
        result = client ? 0 : tl_client_open(self->home, &client, NULL);
        if (result == 0)
            result = dump_one(self, store, client, tap, tl_buffer_text(&name));
    }
    tl_buffer_free(&name);
    tl_client_close(client);
    tl_store_close(store);
}

static void *work(void *argument)
{
    tl_dumper *self = argument;
    while (!self->winding_down) {
        if (sem_wait(&self->nudges) < 0)
            continue;
        int nudges = atomic_load(&self->unfinished);
        if (nudges)
            dump_all(self);
        atomic_fetch_sub(&self->unfinished, nudges);
    }
    atomic_store(&self->unfinished, 0);
    return NULL;
}

int tl_dumper_start(const tl_home *home, tl_dumper **dumper, tl_error *error)
{
    tl_dumper *self = calloc(1, sizeof *self);
    if (!self)
        return tl_fail_memory(error);
    self->home = home;
    sem_init(&self->nudges, 0, 0);
    tl_dumper_nudge(self);
    errno = pthread_create(&self->thread, NULL, work, self);
    if (errno) {
        int result = tl_fail_errno(error, "cannot start a thread");
        free(self);
        return result;
    }
    *dumper = self;
    return 0;
}

void tl_dumper_nudge(tl_dumper *self)
{
    if (self->winding_down)
        return;
    atomic_fetch_add(&self->unfinished, 1);
    sem_post(&self->nudges);
}

bool tl_dumper_is_idle(tl_dumper *self)
{
    return atomic_load(&self->unfinished) == 0;
}

void tl_dumper_wind_down(tl_dumper *self)
{
    self->winding_down = true;
    sem_post(&self->nudges);
}

void tl_dumper_free(tl_dumper *self)
{
    if (!self)
        return;
    tl_dumper_wind_down(self);
    pthread_join(self->thread, NULL);
    sem_destroy(&self->nudges);
    free(self);
}
