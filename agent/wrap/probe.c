#include "agent/wrap/probe.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "agent/lib/api/task.h"
#include "agent/wrap/probe/keeper.h"
#include "agent/wrap/probe/pipeline.h"
#include "agent/wrap/probe/probed.h"
#include "agent/wrap/probe/unpack.h"
#include "proto/base/file.h"
#include "proto/base/signals.h"

enum {
    PAUSE_MILLISECONDS = 1000, /* after which a guess at the kind of input may stand */
    PIPE_SIZE = 1 << 20,
    CACHED_CHUNK = 256 << 10, /* it stays in the processor's cache from the read to the write */
    LONG_STREAM = 8 << 20,
    LONG_ROW = 512,
};

static volatile sig_atomic_t stop_signal;
static int dead_end = -1;

/* With both streams gone, not even a call that was just about to begin can block. */
static void stop(int number)
{
    int saved = errno;
    stop_signal = number;
    dup2(dead_end, STDIN_FILENO);
    dup2(dead_end, STDOUT_FILENO);
    errno = saved;
}

/* Puts off each signal that would end `cat`, until what has passed is recorded. */
static void catch_signals(void)
{
    static const int numbers[] = {SIGPIPE, SIGINT, SIGTERM, SIGHUP};
    dead_end = open("/", O_PATH | O_CLOEXEC);
    if (dead_end >= 0)
        tl_signals_catch(numbers, TL_COUNT(numbers), stop, SA_RESETHAND);
    signal(SIGXFSZ, SIG_IGN); /* a limit on the size of files must not kill it for its spool */
}

static void widen(int fd)
{
    int size = fcntl(fd, F_GETPIPE_SZ);
    if (size > 0 && size < PIPE_SIZE)
        (void)fcntl(fd, F_SETPIPE_SZ, PIPE_SIZE);
}

/* Text that needs no decoding is read straight into the window. Returns NULL for any other. */
static char *room_in_window(const tl_unpacker *unpacker, size_t *size)
{
    const tl_records *records = unpacker->records;
    bool plain = records && records->window && records->format.input && !unpacker->outer.format &&
                 tl_csv_decoder_is_idle(&records->decoder);
    return plain ? tl_window_room(records->window, size) : NULL;
}

/* Each chunk is recorded before it goes on, so a kill loses nothing that the reader has seen.
 *
 * The bytes are copied, and not spliced: a writer that lent its pages with vmsplice may fill them
 * again once its own pipe is empty, while the next pipe would still refer to them. */
static int copy(tl_unpacker *unpacker, tl_probed_sender *sender, tl_error *error)
{
    tl_records *records = unpacker->records;
    static _Alignas(64) char chunk[PIPE_SIZE];
    bool widened = false;
    for (uint64_t passed = 0;;) {
        if (records && tl_records_can_settle(records) &&
            poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, PAUSE_MILLISECONDS) == 0)
            tl_records_settle(records);
        /* Each chunk's last rows are parsed. Long ones would be most of a small chunk. */
        bool long_rows =
            records && passed >= CACHED_CHUNK && passed / LONG_ROW > records->buffer.position;
        /* Wider pipes save most of the switches between processes. But they let the probe run more
         * rows ahead of a reader that fails, so a short stream keeps the pipes that it has. */
        if (!widened && (long_rows || passed >= LONG_STREAM)) {
            widen(STDIN_FILENO);
            widen(STDOUT_FILENO);
            widened = true;
        }
        size_t most = long_rows ? sizeof chunk : CACHED_CHUNK;
        char *room = room_in_window(unpacker, &most) ?: chunk;
        ssize_t size;
        while ((size = read(STDIN_FILENO, room, most)) < 0)
            if (!tl_await_retry(STDIN_FILENO, POLLIN))
                return tl_fail_errno(error, "cannot read standard input");
        if (passed == 0 && records && !records->buffer.options->alone)
            records->buffer.passed_on = tl_pipeline_note(records->buffer.path);
        if (size == 0)
            return 0;
        tl_span bytes = {room, (size_t)size};
        passed += bytes.size;
        if (records) {
            tl_unpacker_add(unpacker, bytes);
            tl_probed_announce(sender, records, bytes);
        }
        if (tl_write_all(STDOUT_FILENO, bytes.data, bytes.size) < 0)
            return tl_fail_errno(error, "cannot write to standard output");
    }
}

static void explain(tl_row_buffer *buffer, int result, const tl_probe_end *end)
{
    if (end->signal == SIGPIPE || result == -EPIPE)
        tl_row_buffer_log(
            buffer, TAPLINE_WARNING,
            "its reader closed the pipe before the input ended, and may not have read "
            "the last rows that are counted");
    else if (end->signal)
        tl_row_buffer_log(buffer, TAPLINE_WARNING, "stopped by SIG%s", sigabbrev_np(end->signal));
    else if (result < 0)
        tl_row_buffer_log(buffer, TAPLINE_ERROR, "%s", end->error.text);
}

tl_probe_end tl_probe(tapline_task *task, const tl_probe_options *options)
{
    catch_signals();
    tapline_path *path = tl_probing_open(task, &options->path);
    tl_records records = {.buffer = {task, path, options}};
    if (path && tl_probing_has_twin(path))
        tl_row_buffer_log(
            &records.buffer, TAPLINE_WARNING,
            "another probe of this name is running, and the two are one path; to count "
            "their rows apart, give each its own name");

    static tl_keeper keeper;
    if (path)
        tl_keeper_open(&keeper, &records);

    tl_probe_end end = {0};
    tl_probed_sender sender = {0};
    tl_unpacker unpacker = {path ? &records : NULL};
    int result = copy(&unpacker, &sender, &end.error);
    end.signal = stop_signal;
    if (end.signal == SIGINT || end.signal == SIGTERM)
        tl_task_end_holds(task);
    if (path) {
        tl_unpacker_end(&unpacker, result == 0);
        /* Its columns may be known only now. */
        tl_probed_announce(&sender, &records, tl_span_of(""));
        explain(&records.buffer, result, &end);
        if (!end.signal || end.signal == SIGPIPE)
            tl_keeper_start(&keeper, &records);
    }
    tl_window_close(&keeper.window);
    tl_records_free(&records);
    tapline_path_close(path);
    return end;
}
