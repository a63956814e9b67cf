#include "proto/base/file.h"

#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/base/escape.h"
#include "proto/base/id.h"

enum { LARGE_PIECE = 256 << 10 };

bool tl_await_retry(int fd, short event)
{
    if (errno != EAGAIN && errno != EINTR)
        return false;
    (void)poll(&(struct pollfd){fd, event}, 1, -1);
    return true;
}

int tl_write_all(int fd, const void *data, size_t size)
{
    for (const char *next = data; size;) {
        ssize_t written;
        while ((written = write(fd, next, size)) < 0)
            if (!tl_await_retry(fd, POLLOUT))
                return tl_errno();
        next += written;
        size -= (size_t)written;
    }
    return 0;
}

int tl_read_all(int fd, size_t most, tl_buffer *out)
{
    while (out->size <= most) {
        char *room = tl_buffer_room(out, 4096);
        if (!room)
            return -ENOMEM;
        ssize_t size = read(fd, room, out->capacity - out->size - 1);
        if (size < 0 && tl_await_retry(fd, POLLIN))
            continue;
        if (size <= 0)
            return size ? tl_errno() : 0;
        out->size += (size_t)size;
    }
    return -EFBIG;
}

int tl_read_file(const char *path, size_t most, tl_buffer *out)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return tl_errno();
    int result = tl_read_all(fd, most, out);
    close(fd);
    return result;
}

int tl_typed_file_read(const char *path, const char *shown, size_t most, tl_buffer *text,
                       tl_error *error)
{
    int result = tl_read_file(path, most, text);
    if (result == -EFBIG)
        return tl_fail(error, result, "%s is over %zu KiB", shown, most >> 10);
    if (result < 0) {
        tl_error_set_system(error, result, "cannot read %s", shown);
        return result;
    }
    if (memchr(tl_buffer_text(text), '\0', text->size))
        return tl_fail(error, -EINVAL, "%s holds a NUL byte; save it as UTF-8", shown);
    tl_buffer_drop(text, tl_utf8_mark_size(tl_buffer_text(text)));
    return text->failed ? tl_fail_memory(error) : 0;
}

int tl_read_start(const char *path, char *text, size_t size)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t used = fd < 0 ? -1 : read(fd, text, size - 1);
    int result = used < 0 ? tl_errno() : 0;
    text[used < 0 ? 0 : used] = '\0';
    if (fd >= 0)
        close(fd);
    return result;
}

bool tl_is_shortage(int code)
{
    return code == -ENOMEM || code == -EMFILE || code == -ENFILE || code == -ENOSPC ||
           code == -EDQUOT;
}

int tl_sync_name(const char *path)
{
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    int fd = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return tl_errno();
    int result = fsync(fd) < 0 ? tl_errno() : 0;
    close(fd);
    return result;
}

static int name_temporary(tl_output *self)
{
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", self->path);
    if (asprintf(&self->temporary, "%s/.tapline-%016llx", dirname(copy),
                 (unsigned long long)tl_key_new()) >= 0)
        return 0;
    self->temporary = NULL;
    return -1;
}

static int open_unseen(tl_output *self, mode_t mode)
{
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", self->path);
    int fd = open(dirname(copy), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
    if (fd < 0 && errno == EOPNOTSUPP && name_temporary(self) == 0)
        fd = open(self->temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
    return fd;
}

/* The standard stream that is redirected to this file, or -1. */
static int stream_to(const struct stat *file)
{
    struct stat stream;
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        if (fstat(fd, &stream) == 0 && stream.st_dev == file->st_dev &&
            stream.st_ino == file->st_ino)
            return fd;
    return -1;
}

int tl_output_open(tl_output *self, const char *path, mode_t mode, tl_error *error)
{
    struct stat old;
    bool exists = stat(path, &old) == 0;
    /* Replacing what /dev/stdout leads to would lose what `>>` was meant to keep. */
    int stream = exists && S_ISREG(old.st_mode) ? stream_to(&old) : -1;
    *self = (tl_output){.fd = -1, .direct = stream >= 0 || (exists && !S_ISREG(old.st_mode))};
    self->path = exists && !self->direct ? realpath(path, NULL) : strdup(path);
    if (self->path && stream >= 0)
        self->fd = fcntl(stream, F_DUPFD_CLOEXEC, 0);
    else if (self->path)
        self->fd = self->direct ? open(path, O_WRONLY | O_CLOEXEC) : open_unseen(self, mode);
    if (self->fd < 0)
        return tl_fail_errno(error, "cannot write %s", path);
    if (exists && !self->direct) { /* whoever could use the old file can use the new one */
        if (fchown(self->fd, old.st_uid, old.st_gid) < 0)
            (void)!fchown(self->fd, (uid_t)-1, old.st_gid);
        (void)fchmod(self->fd, old.st_mode & ACCESSPERMS);
    }
    return 0;
}

int tl_output_write(tl_output *self, const void *data, size_t size, tl_error *error)
{
    /* A file system finds room for a large piece sooner at once than a page at a time. */
    if (!self->direct && size >= LARGE_PIECE)
        (void)fallocate(self->fd, FALLOC_FL_KEEP_SIZE, lseek(self->fd, 0, SEEK_CUR), (off_t)size);
    if (tl_write_all(self->fd, data, size) < 0)
        return tl_fail_errno(error, "cannot write %s", self->path);
    return 0;
}

/* Gives the file a name, and fails with EEXIST if something has it. */
static int link_as(const tl_output *self, const char *path, bool has_name)
{
    if (has_name)
        return link(self->temporary, path);
    char descriptor[32];
    snprintf(descriptor, sizeof descriptor, "/proc/self/fd/%d", self->fd);
    return linkat(AT_FDCWD, descriptor, AT_FDCWD, path, AT_SYMLINK_FOLLOW);
}

static int sync_contents(const tl_output *self)
{
    return self->durable ? fsync(self->fd) : 0;
}

/* As in SQLite, a failure is let pass: not every file system can sync a folder. */
static int sync_name(const tl_output *self)
{
    if (self->durable)
        (void)tl_sync_name(self->path);
    return 0;
}

int tl_output_keep(tl_output *self, tl_error *error)
{
    if (self->direct)
        return 0;
    bool named = sync_contents(self) == 0 &&
                 (self->temporary ||
                  (name_temporary(self) == 0 && link_as(self, self->temporary, false) == 0));
    if (!named || rename(self->temporary, self->path) < 0)
        return tl_fail_errno(error, "cannot write %s", self->path);
    free(self->temporary);
    self->temporary = NULL;
    return sync_name(self);
}

int tl_output_keep_new(tl_output *self, tl_error *error)
{
    if (sync_contents(self) < 0 || link_as(self, self->path, self->temporary) < 0)
        return tl_fail_errno(error, "cannot write %s", self->path);
    return sync_name(self);
}

int tl_output_keep_beside(tl_output *self, tl_error *error)
{
    if (sync_contents(self) < 0)
        return tl_fail_errno(error, "cannot write %s", self->path);
    const char *slash = strrchr(self->path, '/');
    const char *dot = strrchr(slash ? slash : self->path, '.');
    int stem = (int)(dot ? (size_t)(dot - self->path) : strlen(self->path));
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", self->path);
    for (unsigned taken = 1; link_as(self, path, self->temporary) < 0; taken++) {
        if (errno != EEXIST)
            return tl_fail_errno(error, "cannot write %s", path);
        snprintf(path, sizeof path, "%.*s[%u]%s", stem, self->path, taken, self->path + stem);
    }
    char *kept = strdup(path);
    if (!kept)
        return tl_fail_memory(error);
    free(self->path);
    self->path = kept;
    return sync_name(self);
}

void tl_output_close(tl_output *self)
{
    if (self->path && self->fd >= 0)
        close(self->fd);
    if (self->temporary)
        unlink(self->temporary);
    free(self->temporary);
    free(self->path);
    *self = (tl_output){0};
}

const char *tl_scratch_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/var/tmp";
}

int tl_scratch_open(void)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/tapline-XXXXXX", tl_scratch_folder());
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0)
        unlink(path);
    return fd;
}
