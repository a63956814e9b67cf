#include "agent/wrap/probe/pump.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

void tl_pump_widen_input(void)
{
    int size = fcntl(STDIN_FILENO, F_GETPIPE_SZ);
    if (size > 0 && size < TL_PUMP_CHUNK)
        (void)fcntl(STDIN_FILENO, F_SETPIPE_SZ, TL_PUMP_CHUNK);
}

bool tl_pump_is_idle(int milliseconds)
{
    return poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, milliseconds) == 0;
}

/* After a call has failed: whether to make it again, now that the stream is ready. */
static bool can_retry(int fd, short event)
{
    if (errno != EAGAIN && errno != EINTR)
        return false;
    (void)poll(&(struct pollfd){fd, event}, 1, -1);
    return true;
}

int tl_pump_read(tl_pump *self, tl_span *bytes)
{
    ssize_t size;
    while ((size = read(STDIN_FILENO, self->chunk, sizeof self->chunk)) < 0)
        if (!can_retry(STDIN_FILENO, POLLIN))
            return -1;
    *bytes = (tl_span){self->chunk, (size_t)size};
    return 0;
}

int tl_pump_write(tl_span bytes)
{
    while (bytes.size) {
        ssize_t size = write(STDOUT_FILENO, bytes.data, bytes.size);
        if (size >= 0)
            bytes = tl_span_after(bytes, (size_t)size);
        else if (!can_retry(STDOUT_FILENO, POLLOUT))
            return -1;
    }
    return 0;
}
