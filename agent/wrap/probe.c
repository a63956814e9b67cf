#include "agent/wrap/probe.h"
#include "agent/lib/tap/hold.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "agent/wrap/probe/probed.h"
#include "agent/wrap/probe/pump.h"
#include "agent/wrap/probe/records.h"
#include "proto/base/file.h"
#include "proto/base/signals.h"

enum { PAUSE_MILLISECONDS = 1000 }; /* after which a guess at the kind of input may stand */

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

/* Each chunk is recorded before it goes on, so a kill loses nothing that the reader has seen. */
static int copy(tl_pump *pump, tl_records *records, tl_probed_sender *sender, tl_error *error)
{
    for (;;) {
        if (records && tl_records_can_settle(records) && tl_pump_is_idle(PAUSE_MILLISECONDS))
            tl_records_settle(records);
        tl_span bytes;
        if (tl_pump_read(pump, records ? records->buffer.position : UINT64_MAX, &bytes) < 0)
            return tl_fail_errno(error, "cannot read standard input");
        if (bytes.size == 0)
            return 0;
        if (records) {
            tl_records_add(records, bytes);
            tl_probed_announce(sender, records, bytes);
        }
        if (tl_write_all(STDOUT_FILENO, bytes.data, bytes.size) < 0)
            return tl_fail_errno(error, "cannot write to standard output");
    }
}

static void explain(tl_row_buffer *buffer, int result, const tl_probe_end *end)
{
    if (end->signal == SIGPIPE || result == -EPIPE)
        tl_row_buffer_say(
            buffer, TAPLINE_WARNING,
            "its reader closed the pipe before the input ended, and may not have read "
            "the last rows that are counted");
    else if (end->signal)
        tl_row_buffer_say(buffer, TAPLINE_WARNING, "stopped by SIG%s", sigabbrev_np(end->signal));
    else if (result < 0)
        tl_row_buffer_say(buffer, TAPLINE_ERROR, "%s", end->error.text);
}

tl_probe_end tl_probe(tapline_task *task, const tl_probe_options *options)
{
    catch_signals();
    tapline_path *path = tl_probing_open(task, &options->path);
    tl_records records = {.buffer = {task, path, options}};
    if (path && tl_probing_has_twin(path))
        tl_row_buffer_say(
            &records.buffer, TAPLINE_WARNING,
            "another probe of this name is running, and the two are one path; to count "
            "their rows apart, give each its own name");

    tl_probe_end end = {0};
    static tl_pump pump;
    tl_probed_sender sender = {0};
    int result = copy(&pump, path ? &records : NULL, &sender, &end.error);
    end.signal = stop_signal;
    if (end.signal == SIGINT || end.signal == SIGTERM)
        tl_hold_no_more(task);
    if (path) {
        tl_records_end(&records, result == 0);
        tl_probed_announce(&sender, &records,
                           tl_span_of("")); /* its columns may be known only now */
        explain(&records.buffer, result, &end);
    }
    tl_records_free(&records);
    tapline_path_close(path);
    return end;
}
