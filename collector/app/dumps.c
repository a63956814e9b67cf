#include "collector/app/dumps.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/lib/spool/tap_file.h"
#include "collector/answers/runs/state.h"
#include "collector/answers/runs/taps.h"
#include "collector/app/messages.h"
#include "collector/app/reader.h"
#include "collector/render/export.h"
#include "proto/base/escape.h"

int tl_dumps_open(tl_dump *dumps, size_t count, tl_error *error)
{
    for (tl_dump *dump = dumps; dump < dumps + count; dump++) {
        int result = tl_file_type_check(dump->file, "last", dump->tap.path, error);
        if (result == 0 && dump->file)
            result = tl_output_open(&dump->output, dump->file, 0666, error);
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
    int64_t tap = tl_tap_with_key(store, run, dump->tap.key);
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
    tl_reader reading = {0};
    tl_buffer commands = {0};
    tl_error error;
    int result = 0;
    for (tl_dump *dump = dumps; dump < dumps + count; dump++) {
        if (!dump->file)
            continue;
        if (result == 0 && !reading.store)
            result = tl_reader_open_caught_up(&reading, &error);
        if (result == 0)
            write_dump(dump, reading.store, run);
        else
            add_export(&commands, run->text, dump->tap.path, dump->tap.task, dump->file);
    }
    warn_of_missing(&error, &commands);
    tl_reader_close(&reading);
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

static bool is_owed(const tl_value *tap)
{
    return !tap[TL_TAP_FILE].null && tap[TL_TAP_DUMP_FILE].null && tap[TL_TAP_DUMP_ERROR].null;
}

/* A large dump commits nothing for a long while, so progress is a collector that still answers. */
static int await_written(const tl_reader *reading, int64_t run, tl_error *error)
{
    enum { PATIENCE_MS = 250 };
    for (;;) {
        bool ended = !tl_run_is_live(reading->store, run), owed = false;
        tl_table taps = {&tl_tap_schema};
        tl_taps_read(reading->store, run, &taps);
        for (size_t i = 0; i < taps.rows; i++)
            owed |= is_owed(tl_table_row(&taps, i));
        int result = tl_table_check(&taps, reading->store, error);
        tl_table_free(&taps);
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
    tl_reader reading;
    tl_error error = {"a dump is still being written"};
    if (tl_reader_open_caught_up(&reading, &error) == 0)
        (void)await_written(&reading, run, &error);
    if (!reading.store && tl_store_open_reader(&reading.home, &reading.store, NULL) < 0) {
        tl_say("warning: %s", error.text);
        tl_reader_close(&reading);
        return;
    }

    char id[24];
    snprintf(id, sizeof id, "%" PRId64, run);
    tl_buffer commands = {0};
    tl_table taps = {&tl_tap_schema};
    tl_taps_read(reading.store, run, &taps);
    for (size_t i = 0; i < taps.rows; i++) {
        const tl_value *tap = tl_table_row(&taps, i);
        const char *path = tap[TL_TAP_PATH].text.data, *file = tap[TL_TAP_FILE].text.data;
        if (is_owed(tap))
            add_export(&commands, id, path, tap[TL_TAP_TASK].text.data, file);
        else if (!tap[TL_TAP_DUMP_FILE].null)
            tl_say("the rows of %s are in %s", path, tap[TL_TAP_DUMP_FILE].text.data);
        else if (!tap[TL_TAP_DUMP_ERROR].null)
            tl_say("warning: %s was not written: %s", file, tap[TL_TAP_DUMP_ERROR].text.data);
    }
    tl_table_free(&taps);
    warn_of_missing(&error, &commands);
    tl_reader_close(&reading);
}
