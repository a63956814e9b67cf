#include "agent/wrap/exec/watch/wait.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { ARGUMENTS = 3, POLLED_MAX = 64 };

/* One thread's call. */
typedef struct {
    tl_wait *wait;
    pid_t thread;
    long number;
    uint64_t arguments[ARGUMENTS];
} call;

static void note_kind(tl_wait *self, tl_wait_kind kind)
{
    self->kind = MAX(self->kind, kind);
}

static void add_target(tl_wait *self, tl_wait_target target)
{
    note_kind(self, target.kind);
    if (self->count < TL_WAIT_TARGETS_MAX)
        self->targets[self->count++] = target;
}

/* The function in the kernel in which it sleeps. The names vary a little between versions. */
static tl_wait_kind kind_by_channel(pid_t thread)
{
    static const struct {
        const char *part;
        tl_wait_kind kind;
    } channels[] = {{"pipe_", TL_WAIT_PIPE},         {"wait_for_partner", TL_WAIT_PIPE},
                    {"locks_lock", TL_WAIT_LOCK},    {"fcntl_setlk", TL_WAIT_LOCK},
                    {"unix_stream", TL_WAIT_SOCKET}, {"sk_wait", TL_WAIT_SOCKET},
                    {"do_wait", TL_WAIT_CHILD},      {"nanosleep", TL_WAIT_SLEEP}};
    char name[64];
    tl_process_file(thread, "wchan", name, sizeof name);
    for (size_t i = 0; i < TL_COUNT(channels); i++)
        if (strstr(name, channels[i].part))
            return channels[i].kind;
    return TL_WAIT_UNKNOWN;
}

static void add_descriptor(const call *self, uint64_t fd, bool writing)
{
    tl_wait_target target = {TL_WAIT_UNKNOWN, tl_link_of(self->thread, (int)fd), writing};
    const char *link = target.link.text;
    if (tl_link_inode(link, "socket"))
        target.kind = TL_WAIT_SOCKET;
    else if (strncmp(link, "/dev/pts/", 9) == 0 || strncmp(link, "/dev/tty", 8) == 0)
        target.kind = TL_WAIT_TERMINAL;
    else if (tl_link_inode(link, "pipe") ||
             (*link == '/' && kind_by_channel(self->thread) == TL_WAIT_PIPE))
        target.kind = TL_WAIT_PIPE;
    if (target.kind != TL_WAIT_UNKNOWN)
        add_target(self->wait, target);
}

/* Reads what an argument points to, and returns how many bytes there were. */
static size_t read_memory(const call *self, uint64_t address, void *data, size_t size)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/mem", self->thread);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    ssize_t got = pread(fd, data, size, (off_t)address);
    close(fd);
    return got < 0 ? 0 : (size_t)got;
}

static void add_polled(const call *self)
{
    struct pollfd polled[POLLED_MAX];
    size_t size = MIN(self->arguments[1], POLLED_MAX) * sizeof *polled;
    size_t count = read_memory(self, self->arguments[0], polled, size) / sizeof *polled;
    for (size_t i = 0; i < count; i++)
        if (polled[i].events & (POLLIN | POLLOUT))
            add_descriptor(self, (uint64_t)polled[i].fd, polled[i].events & POLLOUT);
    if (size == 0)
        note_kind(self->wait, TL_WAIT_SLEEP);
}

static void add_selected(const call *self)
{
    int count = MIN((int)self->arguments[0], FD_SETSIZE);
    for (int writing = 0; writing <= 1; writing++) {
        fd_set set = {0};
        read_memory(self, self->arguments[1 + writing], &set, sizeof set);
        for (int fd = 0; fd < count; fd++)
            if (FD_ISSET(fd, &set))
                add_descriptor(self, (uint64_t)fd, writing);
    }
    if (count == 0)
        note_kind(self->wait, TL_WAIT_SLEEP);
}

/* Each descriptor of an epoll has a line such as `tfd: 5 events: 19 data: 5`. */
static void add_epolled(const call *self)
{
    char name[32], text[4096];
    snprintf(name, sizeof name, "fdinfo/%d", (int)self->arguments[0]);
    tl_process_file(self->thread, name, text, sizeof text);
    for (char *at = text; (at = strstr(at, "tfd:"));) {
        uint64_t fd = strtoull(at + strlen("tfd:"), &at, 10);
        const char *events = strchr(at, ':');
        add_descriptor(self, fd, events && (strtoul(events + 1, NULL, 16) & EPOLLOUT));
    }
}

/* Opening a named pipe waits for someone to open the other end. */
static void add_opened(const call *self)
{
    tl_wait_target target = {TL_WAIT_PIPE, .writing = self->arguments[2] & O_WRONLY};
    if (kind_by_channel(self->thread) == TL_WAIT_PIPE &&
        read_memory(self, self->arguments[1], target.link.text, sizeof target.link.text - 1))
        add_target(self->wait, target);
}

static void interpret(const call *self)
{
    uint64_t fd = self->arguments[0];
    /* clang-format off */
    switch (self->number) {
    case SYS_read: case SYS_readv: case SYS_recvfrom: case SYS_recvmsg:
    case SYS_accept: case SYS_accept4:
        return add_descriptor(self, fd, false);
    case SYS_write: case SYS_writev: case SYS_sendto: case SYS_sendmsg:
    case SYS_connect: case SYS_sendfile:
        return add_descriptor(self, fd, true);
    case SYS_flock: case SYS_fcntl:
        return add_target(self->wait, (tl_wait_target){TL_WAIT_LOCK, tl_link_of(self->thread, (int)fd)});
    case SYS_wait4: case SYS_waitid:
        return note_kind(self->wait, TL_WAIT_CHILD);
    case SYS_nanosleep: case SYS_clock_nanosleep:
        return note_kind(self->wait, TL_WAIT_SLEEP);
    case SYS_openat:
        return add_opened(self);
#ifdef SYS_poll /* newer processors have only the later forms */
    case SYS_poll:
        return add_polled(self);
    case SYS_select:
        return add_selected(self);
    case SYS_epoll_wait:
#endif
    case SYS_epoll_pwait:
        return add_epolled(self);
    case SYS_ppoll:
        return add_polled(self);
    case SYS_pselect6:
        return add_selected(self);
    default:
        return note_kind(self->wait, kind_by_channel(self->thread));
    }
    /* clang-format on */
}

/* Returns false if the thread is running. */
static bool read_thread(tl_wait *self, pid_t thread)
{
    char text[256], *at;
    tl_process_file(thread, "syscall", text, sizeof text);
    if (strncmp(text, "running", strlen("running")) == 0)
        return false;
    call found = {self, thread, strtol(text, &at, 10)};
    if (at == text)
        found.number = -1;
    for (size_t i = 0; i < ARGUMENTS; i++)
        found.arguments[i] = strtoull(at, &at, 16);
    interpret(&found);
    note_kind(self, self->kind ?: TL_WAIT_UNKNOWN);
    return true;
}

void tl_wait_read(tl_wait *self, const tl_process_status *process)
{
    self->count = 0;
    self->kind = process->state == 'D'                            ? TL_WAIT_DEVICE
                 : process->state == 'T' || process->state == 't' ? TL_WAIT_SUSPENDED
                                                                  : TL_WAIT_NONE;
    if (process->state != 'S' || !read_thread(self, (pid_t)process->pid) ||
        self->kind != TL_WAIT_UNKNOWN)
        return;
    /* The first thread waits for the others, so what counts is what they wait for. */
    pid_t threads[TL_THREADS_MAX];
    size_t count = tl_process_threads(process, threads);
    for (size_t i = 1; i < count && self->kind; i++)
        if (!read_thread(self, threads[i]))
            self->kind = TL_WAIT_NONE;
}

bool tl_wait_is_same(const tl_wait *self, const tl_wait *other)
{
    bool same = self->kind == other->kind && self->count == other->count;
    for (size_t i = 0; same && i < self->count; i++)
        same = strcmp(self->targets[i].link.text, other->targets[i].link.text) == 0;
    return same;
}

bool tl_wait_is_for_pipe(const tl_wait *self, uint64_t pipe)
{
    for (size_t i = 0; pipe && i < self->count; i++)
        if (tl_link_inode(self->targets[i].link.text, "pipe") == pipe)
            return true;
    return false;
}
