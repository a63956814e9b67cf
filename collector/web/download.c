#include "collector/web/download.h"

#include <ctype.h>
#include <fcntl.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "proto/base/thread.h"

struct tl_download {
    tl_web_shared *shared;
    tl_download_work *work;
    void *job;
    int pipe[2];
    pthread_t thread;
    atomic_int result; /* set, with `error`, before the pipe is closed */
    tl_error error;
    char disposition[160];
};

static void *produce(void *argument)
{
    tl_download *self = argument;
    self->result = self->work(self->job, self->pipe[1], &self->error);
    close(self->pipe[1]);
    return NULL;
}

/* The name comes from a job, so nothing in it may mean anything to a header or a file system. */
static void set_name(tl_download *self, const char *name)
{
    char safe[100] = "";
    for (size_t i = 0; name[i] && i < sizeof safe - 1; i++)
        safe[i] = (char)(isascii(name[i]) && isalnum(name[i]) ? name[i] : '-');
    snprintf(self->disposition, sizeof self->disposition, "attachment; filename=\"%s.csv\"", safe);
}

static int begin(tl_download *self, tl_error *error)
{
    if (pipe2(self->pipe, O_CLOEXEC) < 0)
        return tl_fail_errno(error, "cannot make a pipe");
    int result = tl_thread_start(&self->thread, produce, self);
    if (result < 0) {
        tl_error_set_system(error, result, "cannot start a thread");
        close(self->pipe[0]);
        close(self->pipe[1]);
    }
    return result;
}

void tl_download_start(tl_api_call *call, const char *name, tl_download_work *work, void *job)
{
    tl_download *self = tl_arena_array(&call->arena, 1, sizeof *self);
    if (!self || !name)
        tl_api_call_refuse(call, -ENOMEM, "out of memory");
    else if (call->result == 0 && sem_trywait(&call->shared->downloads) < 0)
        tl_api_call_refuse(call, -EUSERS, "%d downloads are under way; let one end, or cancel it",
                           TL_WEB_DOWNLOADS);
    if (!self || !name || call->result < 0)
        return;
    *self = (tl_download){call->shared, work, job};
    set_name(self, name);
    if (!tl_api_call_take(call, begin(self, &call->error))) {
        sem_post(&call->shared->downloads);
        return;
    }
    call->download = self;
    (void)TEMP_FAILURE_RETRY(poll(&(struct pollfd){self->pipe[0], POLLIN}, 1, -1));
    if (self->result < 0)
        tl_api_call_refuse(call, self->result, "%s", self->error.text);
}

const char *tl_download_disposition(const tl_download *self)
{
    return self->disposition;
}

ssize_t tl_download_read(tl_download *self, char *bytes, size_t size)
{
    ssize_t count = TEMP_FAILURE_RETRY(read(self->pipe[0], bytes, size));
    return count < 0 ? tl_errno() : count ?: self->result;
}

void tl_download_close(tl_download *self)
{
    if (!self)
        return;
    close(self->pipe[0]);
    pthread_join(self->thread, NULL);
    sem_post(&self->shared->downloads);
}
