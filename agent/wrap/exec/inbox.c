#include "agent/wrap/exec/inbox.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/lib/api/hiding.h"
#include "agent/lib/secrets/secrets.h"

int tl_inbox_open(tl_inbox *self, tapline_task *task, tl_stages *stages)
{
    *self = (tl_inbox){-1, .task = task, .stages = stages, .lock = PTHREAD_MUTEX_INITIALIZER};
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return tl_errno();
    /* One descriptor that is both ends never reads as ended. */
    snprintf(self->path, sizeof self->path, "/proc/self/fd/%d", ends[0]);
    self->fd = open(self->path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    struct stat about;
    int result = self->fd < 0 || fstat(self->fd, &about) < 0 ? tl_errno() : 0;
    close(ends[0]);
    close(ends[1]);
    if (result < 0)
        return result;
    snprintf(self->path, sizeof self->path, "/proc/%d/fd/%d", getpid(), self->fd);
    snprintf(self->address, sizeof self->address, "%llu:%s", (unsigned long long)about.st_ino,
             self->path);
    return 0;
}

static void act_on_whole_notes(tl_inbox *self)
{
    tl_span rest = tl_buffer_span(&self->unread);
    while (memchr(rest.data, '\0', rest.size)) {
        if (*rest.data == TL_SECRET_NOTE)
            tapline_secret(self->task, NULL, rest.data + 1);
        else if (*rest.data == TL_GUESS_NOTE)
            tl_hiding_guess(self->task, rest.data + 1);
        else if (*rest.data == TL_STAGES_NOTE)
            tl_stages_observe(self->stages, rest.data + 1);
        else if (*rest.data == TL_ERREXIT_NOTE)
            tl_errexit_observe(&self->errexit, rest.data + 1);
        else if (*rest.data == TL_PROBED_NOTE)
            tl_probed_observe(&self->probed, rest.data + 1);
        rest = tl_span_after(rest, strlen(rest.data) + 1);
    }
    tl_buffer_drop(&self->unread, self->unread.size - rest.size);
}

void tl_inbox_read(tl_inbox *self)
{
    char chunk[4096];
    pthread_mutex_lock(&self->lock);
    for (ssize_t size; (size = read(self->fd, chunk, sizeof chunk)) > 0;) {
        tl_buffer_add(&self->unread, chunk, (size_t)size);
        act_on_whole_notes(self);
    }
    pthread_mutex_unlock(&self->lock);
}

void tl_inbox_close(tl_inbox *self)
{
    close(self->fd);
    tl_buffer_free(&self->unread);
    tl_hash_table_free(&self->probed.hashes);
}
