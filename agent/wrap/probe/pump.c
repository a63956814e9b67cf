#include "agent/wrap/probe/pump.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "proto/base/file.h"

enum {
    PIPE_SIZE = 1 << 20,
    CACHED_CHUNK = 256 << 10, /* it stays in the processor's cache from the read to the write */
    LONG_STREAM = 8 << 20,
    LONG_ROW = 512,
};

static void widen(int fd)
{
    int size = fcntl(fd, F_GETPIPE_SZ);
    if (size > 0 && size < PIPE_SIZE)
        (void)fcntl(fd, F_SETPIPE_SZ, PIPE_SIZE);
}

bool tl_pump_is_idle(int milliseconds)
{
    return poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, milliseconds) == 0;
}

int tl_pump_read(tl_pump *self, uint64_t rows_so_far, tl_span *bytes)
{
    /* Each chunk's last rows are parsed. Long ones would be most of a small chunk. */
    bool long_rows = self->passed >= CACHED_CHUNK && self->passed / LONG_ROW > rows_so_far;
    /* Wider pipes save most of the switches between processes. But they let the probe run more
     * rows ahead of a reader that fails, so a short stream keeps the pipes that it has. */
    if (!self->widened && (long_rows || self->passed >= LONG_STREAM)) {
        widen(STDIN_FILENO);
        widen(STDOUT_FILENO);
        self->widened = true;
    }
    ssize_t size;
    while ((size = read(STDIN_FILENO, self->chunk, long_rows ? TL_PUMP_CHUNK : CACHED_CHUNK)) < 0)
        if (!tl_await_retry(STDIN_FILENO, POLLIN))
            return -1;
    self->passed += (size_t)size;
    *bytes = (tl_span){self->chunk, (size_t)size};
    return 0;
}
