#include "collector/app/dumps.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/lib/spool/tap_file.h"
#include "collector/app/reading.h"
#include "collector/cli/command.h"
#include "collector/render/export.h"
#include "proto/base/escape.h"

int tl_dumps_open(tl_dump *dumps, size_t count, tl_error *error)
{
    for (tl_dump *dump = dumps; dump < dumps + count; dump++) {
        int result = dump->file ? tl_output_open(&dump->output, dump->file, 0666, error) : 0;
        if (tl_is_shortage(result)) { /* no mistake of the user's, so no reason not to run */
            tl_say("warning: %s; `tapline export` will have its rows", error->text);
            *error->text = '\0';
            dump->file = NULL;
        } else if (result < 0) {
            return result;
        }
        for (const tl_dump *other = dumps; dump->file && other < dump; other++)
            if (other->file && !other->output.direct &&
                strcmp(other->output.path, dump->output.path) == 0)
                return tl_fail(error, -EINVAL, "two taps write %s; give each its own", dump->file);
    }
    return 0;
}

int tl_dumps_place(tl_dump *dumps, size_t count, const tl_uuid *run, tl_error *error)
{
    if (count == 0)
        return 0;
    tl_home home;
    int result = tl_home_find(&home, error);
    if (result == 0)
        result = tl_home_create(&home, error);
    for (size_t i = 0; result == 0 && i < count; i++) {
        Tapline__AddTap order = TAPLINE__ADD_TAP__INIT;
        order.target_case = TAPLINE__ADD_TAP__TARGET_RUN;
        order.run = (char *)run->text;
        order.tap = &dumps[i].tap;
        order.tap->key = order.tap->key ?: tl_key_new();
        result = tl_tap_file_place(&home, &order, false, error);
    }
    return result;
}

static void add_quoted(tl_buffer *command, const char *before, const char *word)
{
    tl_buffer_add_text(command, before);
    tl_shell_quote(word, command);
}

static void add_export(tl_buffer *commands, const char *run, const char *path, const char *task,
                       const char *file)
{
    tl_buffer_printf(commands, "\n  tapline export %s", run);
    add_quoted(commands, " ", path);
    if (task && *task)
        add_quoted(commands, " --task ", task);
    add_quoted(commands, " -o ", file);
}

static void warn_of_missing(const tl_error *cause, tl_buffer *commands)
{
    if (commands->size)
        tl_say("warning: %s; to get the rows later, run:%s", cause->text, tl_buffer_text(commands));
    tl_buffer_free(commands);
}

static void write_dump(tl_dump *dump, tl_store *store, const tl_uuid *run)
{
    tl_error error;
    tl_buffer notes = {0};
    int64_t tap = tl_store_int(store,
                               "SELECT taps.id FROM taps JOIN runs ON runs.id = taps.run"
                               " WHERE runs.uuid = ? AND taps.key = ?",
                               tl_sql_text(run->text), tl_sql_int(dump->tap.key));
    int result = tl_store_check(store, &error);
    if (result == 0 && (result = tl_export_dump(store, tap, &dump->output, &notes, &error)) == 0)
        result = tl_output_keep(&dump->output, &error);
    if (result < 0 && result != -EPIPE)
        tl_say("warning: %s was not written: %s", dump->file, error.text);
    for (const char *note = tl_buffer_text(&notes), *end; *note; note = end + (*end != '\0')) {
        end = strchrnul(note, '\n');
        tl_say("%s: %.*s", dump->file, (int)(end - note), note);
    }
    tl_buffer_free(&notes);
}

static void write_dumps(tl_dump *dumps, size_t count, const tl_uuid *run)
{
    tl_reading reading = {0};
    tl_buffer commands = {0};
    tl_error error;
    int result = 0;
    for (tl_dump *dump = dumps; dump < dumps + count; dump++) {
        if (!dump->file)
            continue;
        if (result == 0 && !reading.store)
            result = tl_reading_open_caught_up(&reading, &error);
        if (result == 0)
            write_dump(dump, reading.store, run);
        else
            add_export(&commands, run->text, dump->tap.path, dump->tap.task, dump->file);
    }
    warn_of_missing(&error, &commands);
    tl_reading_close(&reading);
}

/* In a child, since ZeroMQ aborts when memory or descriptors run out, and that must not become the
 * job's status. */
void tl_dumps_write(tl_dump *dumps, size_t count, const tl_uuid *run)
{
    bool any = false;
    for (size_t i = 0; i < count; i++)
        any |= dumps[i].file != NULL;
    pid_t child = any ? fork() : -1;
    if (child == 0)
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (child <= 0)
        write_dumps(dumps, count, run);
    if (child == 0)
        _exit(0);
    int status = 0;
    if (child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) > 0 && status != 0)
        tl_say("warning: not every tap's file was written; `tapline export %s PATH` has the rows",
               run->text);
}

void tl_dumps_close(tl_dump *dumps, size_t count)
{
    for (size_t i = 0; i < count; i++)
        tl_output_close(&dumps[i].output);
}

/* A large dump commits nothing for a long while, so progress is a collector that still answers. */
static int await_written(const tl_reading *reading, int64_t run, tl_error *error)
{
    enum { PATIENCE_MS = 250 };
    for (;;) {
        bool ended =
            tl_store_int(reading->store, "SELECT status NOT IN (?, ?) FROM runs WHERE id = ?",
                         tl_sql_int(TAPLINE__STATUS__CREATED), tl_sql_int(TAPLINE__STATUS__RUNNING),
                         tl_sql_int(run));
        bool owed = tl_store_int(reading->store,
                                 "SELECT count(*) FROM taps WHERE run = ? AND file IS NOT NULL"
                                 " AND dump_file IS NULL AND dump_error IS NULL",
                                 tl_sql_int(run));
        int result = tl_store_check(reading->store, error);
        if (result < 0 || !owed)
            return result;
        if (!ended)
            return tl_fail(error, -EIO, "the end of the run was not recorded");
        (void)tl_client_await_commit(reading->client, PATIENCE_MS, NULL);
        if ((result = tl_client_catch_up(reading->client, error)) < 0)
            return result;
    }
}

void tl_dumps_await(int64_t run)
{
    tl_reading reading;
    tl_error error = {"a dump is still being written"};
    if (tl_reading_open_caught_up(&reading, &error) == 0)
        (void)await_written(&reading, run, &error);
    if (!reading.store && tl_store_open_reader(&reading.home, &reading.store, NULL) < 0) {
        tl_say("warning: %s", error.text);
        tl_reading_close(&reading);
        return;
    }

    char id[24];
    snprintf(id, sizeof id, "%" PRId64, run);
    tl_buffer commands = {0};
    sqlite3_stmt *row = tl_store_select(reading.store,
                                        "SELECT path, task, file, dump_file, dump_error FROM taps"
                                        " WHERE run = ? AND file IS NOT NULL ORDER BY id",
                                        tl_sql_int(run));
    while (tl_store_step(reading.store, row)) {
        const char *path = tl_sql_column_text(row, 0), *file = tl_sql_column_text(row, 2);
        const char *written = tl_sql_column_text(row, 3), *cause = tl_sql_column_text(row, 4);
        if (written)
            tl_say("the rows of %s are in %s", path, written);
        else if (cause)
            tl_say("warning: %s was not written: %s", file, cause);
        else
            add_export(&commands, id, path, tl_sql_column_text(row, 1), file);
    }
    tl_store_finish(reading.store, row);
    warn_of_missing(&error, &commands);
    tl_reading_close(&reading);
}
