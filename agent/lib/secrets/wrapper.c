#include "agent/lib/secrets/wrapper.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { WRAPPER_PATIENCE_MS = 2000 };

static bool is_pipe_numbered(const struct stat *about, ino_t inode)
{
    return S_ISFIFO(about->st_mode) && about->st_ino == inode;
}

/* The pipe is full only until the wrapper next runs, unless that has stopped. */
static void send_note(int fd, tl_span note)
{
    while (note.size && poll(&(struct pollfd){fd, POLLOUT}, 1, WRAPPER_PATIENCE_MS) != 0) {
        ssize_t written = write(fd, note.data, note.size);
        if (written < 0 && errno != EAGAIN && errno != EINTR)
            return;
        note = tl_span_after(note, written < 0 ? 0 : (size_t)written);
    }
}

/* The wrapper may have gone, and its pid to a stranger: hence the inode. Opened for reading too,
 * the pipe can raise no SIGPIPE. */
void tl_tell_wrapper(const char *address, char kind, tl_span text)
{
    char *path = NULL;
    ino_t inode = address ? strtoull(address, &path, 10) : 0;
    struct stat about;
    if (!path || *path++ != ':' || stat(path, &about) < 0 || !is_pipe_numbered(&about, inode))
        return;
    int fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return;
    tl_buffer note = {0};
    tl_buffer_add(&note, (char[]){0, kind}, 2);
    tl_buffer_add(&note, text.data, text.size);
    tl_buffer_add_byte(&note, '\0');
    if (!note.failed && fstat(fd, &about) == 0 && is_pipe_numbered(&about, inode))
        send_note(fd, tl_buffer_span(&note));
    tl_buffer_free(&note);
    close(fd);
}
