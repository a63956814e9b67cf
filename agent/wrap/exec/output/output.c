#include "agent/wrap/exec/output/output.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "agent/lib/api/task.h"
#include "proto/wire/wire.h"

static bool is_stream_socket(int fd)
{
    int type = 0;
    return getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type}) == 0 &&
           type == SOCK_STREAM;
}

static bool is_dev_null(const struct stat *about)
{
    return S_ISCHR(about->st_mode) && about->st_rdev == makedev(1, 3);
}

/* Returns false for a device, such as a tape or /dev/full, or a socket that takes messages. Neither
 * can be read back, and no stand-in would behave as it does. */
static bool choose_kind(int fd, tl_channel_kind *kind)
{
    struct stat about = {0};
    fstat(fd, &about);
    if (S_ISREG(about.st_mode))
        *kind = TL_CHANNEL_FILE;
    else if (S_ISFIFO(about.st_mode) || is_stream_socket(fd))
        *kind = TL_CHANNEL_PIPE;
    else if (is_dev_null(&about))
        *kind = TL_CHANNEL_SINK;
    else if (isatty(fd))
        *kind = TL_CHANNEL_TERMINAL;
    else
        return false;
    return true;
}

/* Not if a write to it would fail, which the job must find out for itself; nor if an outer `exec`
 * is going to record it. */
static bool is_worth_a_channel(const tl_job_output *self, int fd)
{
    return (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY && poll(&(struct pollfd){fd}, 1, 0) == 0 &&
           !(self->task->key && tl_stream_is_recorded(fd));
}

/* Whether anyone can see the order of stdout and stderr. */
static bool go_to_one_place(void)
{
    struct stat about;
    return fstat(STDOUT_FILENO, &about) == 0 && !is_dev_null(&about) &&
           strcmp(tl_identify_stream(STDOUT_FILENO).text, tl_identify_stream(STDERR_FILENO).text) ==
               0;
}

static void mark_as_recorded(tl_job_output *self, const tl_channel *channel)
{
    tl_stream_id id = tl_identify_stream(channel->job_end);
    self->inbox->probed.streams[channel->target - STDOUT_FILENO].id = id;
    tl_buffer list = {0};
    tl_buffer_printf(&list, "%s%s%s ", getenv(TL_RECORDED_VARIABLE) ?: "", id.text,
                     self->inbox->address);
    setenv(TL_RECORDED_VARIABLE, tl_buffer_text(&list), 1);
    tl_buffer_free(&list);
}

/* Returns what the job is to get for `fd`, or -1 if that is not recorded. */
static int add_channel(tl_job_output *self, int fd, bool merged)
{
    bool is_stdout = fd == STDOUT_FILENO;
    const char *name = is_stdout ? "stdout" : "stderr";
    tl_channel_kind kind;
    if (!is_worth_a_channel(self, fd))
        return -1;
    if (!choose_kind(fd, &kind)) {
        tapline_detail(self->task, name, "not recorded, since it goes to a device");
        return -1;
    }
    /* A file that has both streams does not say which line is whose. */
    if (kind == TL_CHANNEL_FILE && !merged && go_to_one_place())
        kind = TL_CHANNEL_PIPE;
    tl_channel *channel = &self->channels[self->count];
    *channel = (tl_channel){.kind = kind,
                            .target = fd,
                            .twin = merged ? STDERR_FILENO : fd,
                            .inbox = self->inbox,
                            .lines = {self->task, is_stdout ? TAPLINE_STDOUT : TAPLINE_STDERR,
                                      self->max_lines, &self->inbox->probed,
                                      .may_be_data = is_stdout && !go_to_one_place(),
                                      .masked = is_stdout && self->masked},
                            .last_rows = self->last_rows};
    int result = tl_channel_open(channel);
    if (result < 0) {
        tapline_warning(self->task, "%s is not recorded%s: %s", name,
                        kind == TL_CHANNEL_FILE ? ", since its file cannot be read" : "",
                        strerror(-result));
        return -1;
    }
    self->count++;
    mark_as_recorded(self, channel);
    return channel->job_end;
}

/* Only one channel can keep the order of two streams, and it cannot tell them apart. */
static void merge(tl_job_output *self, int streams[2])
{
    int job_end = add_channel(self, STDOUT_FILENO, true);
    if (job_end < 0)
        return;
    tapline_detail(self->task, "output", TL_MERGED_OUTPUT);
    if (job_end != STDOUT_FILENO)
        streams[0] = streams[1] = job_end;
}

void tl_job_output_open(tl_job_output *self, int streams[2])
{
    if (self->wanted == TL_OUTPUT_NONE) {
        tapline_detail(self->task, "output", "not recorded");
        return;
    }
    bool together = go_to_one_place();
    bool has_stdout = self->wanted == TL_OUTPUT_ALL && !(self->masked && together);
    if (has_stdout && together && !self->separate) {
        merge(self, streams);
        return;
    }
    if (!has_stdout)
        tapline_detail(self->task, "output", "stdout is not recorded");
    for (int fd = has_stdout ? STDOUT_FILENO : STDERR_FILENO; fd <= STDERR_FILENO; fd++) {
        int job_end = add_channel(self, fd, false);
        if (job_end >= 0)
            streams[fd - STDOUT_FILENO] = job_end;
    }
}
