#include "agent/wrap/probe/pump.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

/* Each splice takes a whole slot of the next pipe, where small writes would share one. */
enum { BUSY_SIZE = 16 << 10 };

void tl_pump_open(tl_pump *self)
{
    int size = fcntl(STDIN_FILENO, F_GETPIPE_SZ);
    if (size > 0 && size < TL_PUMP_CHUNK)
        (void)fcntl(STDIN_FILENO, F_SETPIPE_SZ, TL_PUMP_CHUNK);
    self->busy = false;
    if (size > 0 && fcntl(STDOUT_FILENO, F_GETPIPE_SZ) > 0 && pipe2(self->mirror, O_CLOEXEC) == 0)
        (void)fcntl(self->mirror[0], F_SETPIPE_SZ, TL_PUMP_CHUNK);
    else
        self->mirror[0] = self->mirror[1] = -1;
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

/* Copies what stdin has without taking it. If that fails, a read will do. */
static ssize_t peek(tl_pump *self)
{
    ssize_t size = tee(STDIN_FILENO, self->mirror[1], sizeof self->chunk, 0);
    if (size > 0 && read(self->mirror[0], self->chunk, (size_t)size) != size) {
        tl_pump_close(self);
        return -1;
    }
    return size;
}

int tl_pump_look(tl_pump *self, tl_span *bytes)
{
    ssize_t size = self->busy && self->mirror[0] >= 0 ? peek(self) : -1;
    self->mirrored = size >= 0;
    while (size < 0) {
        size = read(STDIN_FILENO, self->chunk, sizeof self->chunk);
        if (size < 0 && !can_retry(STDIN_FILENO, POLLIN))
            return -1;
    }
    self->busy = size >= BUSY_SIZE;
    *bytes = (tl_span){self->chunk, (size_t)size};
    return 0;
}

int tl_pump_pass(const tl_pump *self, tl_span bytes)
{
    while (bytes.size) {
        ssize_t size = self->mirrored
                           ? splice(STDIN_FILENO, NULL, STDOUT_FILENO, NULL, bytes.size, 0)
                           : write(STDOUT_FILENO, bytes.data, bytes.size);
        if (size == 0)
            break; /* another reader of stdin took the rest */
        if (size > 0)
            bytes = tl_span_after(bytes, (size_t)size);
        else if (!can_retry(STDOUT_FILENO, POLLOUT))
            return -1;
    }
    return 0;
}

void tl_pump_close(tl_pump *self)
{
    for (size_t i = 0; i < TL_COUNT(self->mirror); i++) {
        if (self->mirror[i] >= 0)
            close(self->mirror[i]);
        self->mirror[i] = -1;
    }
}
