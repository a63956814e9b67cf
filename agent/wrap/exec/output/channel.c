#include "agent/wrap/exec/output/channel.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/wrap/exec/job.h"
#include "agent/wrap/exec/output/terminal.h"
#include "proto/base/clock.h"
#include "proto/base/file.h"

enum {
    CHUNK_SIZE = 64 << 10,
    PAGE_SIZE_MIN = 4 << 10,
    CAPACITY = 256 << 10,  /* of a sink's pipe; a terminal holds less */
    KEYS_INTERVAL_MS = 20, /* between looks at keys that were for someone else */
    BUSY_INTERVAL_MS = 2,  /* between looks at a file; it doubles while nothing is added */
    IDLE_INTERVAL_MS = 100,
    DRAIN_WAIT = 100 * TL_MILLISECOND,
};

static _Thread_local char chunk[CHUNK_SIZE];

/* ---- Opening ---- */

/* Whoever could open `target` again, as /dev/stdout, must be able to open its stand-in. */
static void copy_permissions(int target, int stand_in)
{
    struct stat about;
    if (fstat(target, &about) < 0)
        return;
    fchmod(stand_in, about.st_mode & ACCESSPERMS);
    (void)!fchown(stand_in, about.st_uid, about.st_gid);
}

static int open_page(tl_channel *self)
{
    return pipe2(self->page, O_CLOEXEC) < 0 ? -1 : fcntl(self->page[0], F_SETPIPE_SZ, 1);
}

static int open_relay(tl_channel *self)
{
    int ends[2];
    if (self->kind == TL_CHANNEL_PIPE && open_page(self) < 0)
        return tl_errno();
    if ((self->kind == TL_CHANNEL_TERMINAL ? tl_terminal_open(self->target, ends)
                                           : pipe2(ends, O_CLOEXEC)) < 0)
        return tl_errno();
    self->source = ends[0];
    self->job_end = ends[1];
    copy_permissions(self->target, self->job_end);
    fcntl(self->source, F_SETFL, O_NONBLOCK);
    /* Elsewhere a wider pipe would let the job run further ahead of a reader that fails. */
    if (self->kind == TL_CHANNEL_SINK)
        fcntl(self->source, F_SETPIPE_SZ, CAPACITY);
    return 0;
}

static void close_own_descriptors(const tl_channel *self)
{
    close(self->job_ended);
    close(self->page[0]);
    close(self->page[1]);
}

int tl_channel_open(tl_channel *self)
{
    self->source = self->page[0] = self->page[1] = -1;
    self->job_end = self->target;
    self->source_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    self->table =
        (tl_stdout_table){&self->lines,
                          {.path = {"stdout", self->last_rows}, .implicit = true},
                          self->target == STDOUT_FILENO ? TL_TABLE_SOUGHT : TL_TABLE_ABSENT,
                          .is_log = !self->lines.may_be_data};
    self->job_ended = eventfd(0, EFD_CLOEXEC);
    if (self->job_ended < 0)
        return tl_errno();
    int result = self->kind == TL_CHANNEL_FILE
                     ? tl_followed_file_open(&self->follower, self->target, self->twin)
                     : open_relay(self);
    if (result < 0)
        close_own_descriptors(self);
    return result;
}

/* ---- Recording ---- */

/* What the job said of these bytes, it said before it wrote them. */
static void record(tl_channel *self, tl_span bytes)
{
    if (!self->inbox)
        return;
    tl_inbox_read(self->inbox);
    pthread_mutex_lock(&self->inbox->lock);
    tl_stdout_table_add(&self->table, bytes);
    pthread_mutex_unlock(&self->inbox->lock);
}

/* ---- A file ---- */

/* Returns whether there was anything. */
static bool record_additions(tl_channel *self)
{
    bool is_mid_line = self->lines.line_size || self->table.line.size;
    if (!tl_followed_file_look(&self->follower) && is_mid_line)
        record(self, tl_span_of("\n"));
    bool any = false;
    tl_span bytes;
    while (!self->hurried &&
           (bytes = tl_followed_file_read(&self->follower, chunk, sizeof chunk)).size) {
        record(self, bytes);
        any = true;
    }
    return any;
}

static void *follow(void *context)
{
    tl_channel *self = context;
    int interval = BUSY_INTERVAL_MS;
    for (bool ended = false; !ended;) {
        ended = poll(&(struct pollfd){self->job_ended, POLLIN}, 1, interval) == 1;
        interval = record_additions(self) ? BUSY_INTERVAL_MS : MIN(2 * interval, IDLE_INTERVAL_MS);
    }
    return NULL;
}

static void finish_following(tl_channel *self)
{
    const tl_followed_file *file = &self->follower;
    tapline_task *task = self->lines.task;
    const char *name = tl_lines_name(&self->lines);
    if (file->rewritten)
        tapline_warning(task,
                        "the file of %s was truncated or written over while the job ran, so lines "
                        "may be missing",
                        name);
    if (self->hurried && file->offset < file->end)
        tapline_warning(task, "the end of %s is not recorded, since the job was told to end", name);
    if (file->shared) {
        tapline_detail(task, self->target == STDOUT_FILENO ? "stdout's file" : "stderr's file",
                       "other processes write to it too, so the lines may not all be this job's");
        tapline_info(task,
                     "other processes write to the file of %s too, so the lines may not all be "
                     "this job's",
                     name);
    }
    close(file->reader);
}

/* ---- A relay ---- */

/* What one read gave, in pieces that no write of up to PIPE_BUF bytes lies across. */
typedef struct {
    char *data;
    size_t ends[CHUNK_SIZE / PAGE_SIZE_MIN];
    size_t count;
} pieces;

/* A pipe keeps each such write within one page, and `splice` moves whole pages. So a pipe of one
 * page shows where they end, which a plain read does not. */
static ssize_t read_pages(tl_channel *self, pieces *out)
{
    const size_t page_size = (size_t)getpagesize();
    size_t size = 0;
    bool was_full = false;
    while (out->count < TL_COUNT(out->ends) && (size == 0 || size + page_size <= CHUNK_SIZE)) {
        ssize_t got =
            splice(self->source, NULL, self->page[1], NULL, CHUNK_SIZE - size, SPLICE_F_NONBLOCK);
        if (got > 0)
            got = read(self->page[0], out->data + size, (size_t)got);
        if (got <= 0)
            return size ? (ssize_t)size : got;
        /* Full pages can go in one write, since a pipe splits that only between them. */
        bool whole_page = (size_t)got == page_size;
        out->count += !(whole_page && was_full);
        out->ends[out->count - 1] = size += (size_t)got;
        was_full = whole_page;
    }
    return (ssize_t)size;
}

/* Then each of its pages is full, and there is no need to take them one by one. */
static bool is_full(int pipe)
{
    int size = 0;
    return ioctl(pipe, FIONREAD, &size) == 0 && size == fcntl(pipe, F_GETPIPE_SZ);
}

static ssize_t read_pieces(tl_channel *self, pieces *out)
{
    if (self->kind == TL_CHANNEL_PIPE && !is_full(self->source))
        return read_pages(self, out);
    ssize_t size = self->kind == TL_CHANNEL_TERMINAL
                       ? tl_terminal_read(self->source, self->target, &out->data, CHUNK_SIZE)
                       : read(self->source, out->data, CHUNK_SIZE);
    out->ends[out->count++] = (size_t)size;
    return size;
}

static int write_pieces(int fd, const pieces *all)
{
    int result = 0;
    for (size_t i = 0, start = 0; i < all->count && result == 0; start = all->ends[i++])
        result = tl_write_all(fd, all->data + start, all->ends[i] - start);
    return result;
}

/* The job's next write now fails, as it would have on `target`. */
static void hang_up(tl_channel *self)
{
    pthread_mutex_lock(&self->source_lock);
    close(self->source);
    self->source = -1;
    pthread_mutex_unlock(&self->source_lock);
}

/* Moves what one read gives, and returns its size. */
static size_t move(tl_channel *self)
{
    pieces got = {chunk};
    ssize_t size = read_pieces(self, &got);
    if (size <= 0) {
        if (size == 0 || (errno != EAGAIN && errno != EINTR))
            hang_up(self);
        return 0;
    }
    /* Recording comes first, so that whoever has seen a line finds it in the log. */
    record(self, (tl_span){got.data, (size_t)size});
    atomic_store(&self->delivering, true);
    int failure = -write_pieces(self->target, &got);
    if (!atomic_exchange(&self->delivering, false))
        pause(); /* it was given up on; with every signal blocked, this lasts until the exit */
    if (failure) {
        bool reader_left =
            failure == EPIPE || failure == ECONNRESET || self->kind == TL_CHANNEL_TERMINAL;
        self->failure = reader_left ? 0 : failure;
        hang_up(self);
    }
    return (size_t)size;
}

/* Takes all that is there now, but does not chase a writer who goes on. */
static void move_backlog(tl_channel *self)
{
    ssize_t left = self->kind == TL_CHANNEL_TERMINAL ? CAPACITY : fcntl(self->source, F_GETPIPE_SZ);
    for (size_t size = 1; size && left >= 0 && self->source >= 0; left -= (ssize_t)size)
        size = move(self);
}

static void *carry(void *context)
{
    tl_channel *self = context;
    const bool is_terminal = self->kind == TL_CHANNEL_TERMINAL;
    bool wants_keys = is_terminal;
    while (self->source >= 0) {
        struct pollfd waits[] = {{self->source, POLLIN},
                                 {self->job_ended, POLLIN},
                                 {self->target, wants_keys ? POLLIN : 0}};
        poll(waits, TL_COUNT(waits), wants_keys == is_terminal ? -1 : KEYS_INTERVAL_MS);
        if (waits[1].revents) {
            move_backlog(self);
            break;
        }
        wants_keys = is_terminal && (waits[2].revents != POLLIN ||
                                     tl_terminal_pass_keys(self->source, self->target));
        if (waits[0].revents)
            move(self);
        else if (waits[2].revents & ~POLLIN)
            hang_up(self);
    }
    /* A job that closes its stdout early means its reader to see the end. */
    if (self->source < 0 && self->target == STDOUT_FILENO)
        tl_job_let_go_of(STDOUT_FILENO);
    return NULL;
}

/* Leaves the channel to a process that holds nothing else and records nothing. */
static void hand_over(tl_channel *self)
{
    if (fork() == 0) {
        self->source = dup2(self->source, STDIN_FILENO);
        close(self->target == STDOUT_FILENO ? STDERR_FILENO : STDOUT_FILENO);
        closefrom(STDERR_FILENO + 1);
        (void)!chdir("/");
        if (self->kind == TL_CHANNEL_PIPE && open_page(self) < 0)
            _exit(1);
        self->job_ended = -1;
        self->inbox = NULL;
        carry(self);
        _exit(0);
    }
    hang_up(self);
}

/* ---- Both ---- */

void tl_channel_start(tl_channel *self)
{
    if (self->kind == TL_CHANNEL_FILE) {
        self->threaded = pthread_create(&self->thread, NULL, follow, self) == 0;
        return;
    }
    close(self->job_end);
    self->threaded = pthread_create(&self->thread, NULL, carry, self) == 0;
    if (!self->threaded) {
        tapline_warning(self->lines.task, "output is not recorded: no thread could be started");
        hand_over(self);
    }
}

bool tl_channel_resize(tl_channel *self)
{
    pthread_mutex_lock(&self->source_lock);
    bool changed =
        self->kind == TL_CHANNEL_TERMINAL && tl_terminal_resize(self->source, self->target);
    pthread_mutex_unlock(&self->source_lock);
    return changed;
}

bool tl_channel_drain(tl_channel *self, bool give_up)
{
    if (!self->threaded && self->kind == TL_CHANNEL_FILE)
        record_additions(self);
    if (!self->threaded)
        return true;
    self->hurried = give_up;
    eventfd_write(self->job_ended, 1);
    if (give_up && atomic_exchange(&self->delivering, false))
        return true;
    int64_t until = tl_wall_time() + DRAIN_WAIT;
    struct timespec deadline = {until / TL_SECOND, until % TL_SECOND};
    self->threaded = pthread_timedjoin_np(self->thread, NULL, &deadline) != 0;
    return !self->threaded;
}

void tl_channel_close(tl_channel *self)
{
    if (self->source >= 0)
        hand_over(self);
    close_own_descriptors(self);
    tl_stdout_table_finish(&self->table);
    tl_lines_finish(&self->lines);
    if (self->kind == TL_CHANNEL_FILE)
        finish_following(self);
}
