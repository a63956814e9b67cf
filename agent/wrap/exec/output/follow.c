#include "agent/wrap/exec/output/follow.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/lib/spool/process.h"
#include "proto/base/clock.h"

/* A search of all processes is slow on a busy host, so it gets a hundredth of the time. */
enum { SEARCH_SHARE = 100 };

/* ---- Other writers ---- */

static bool descends_from(int64_t pid, int64_t ancestor)
{
    while (pid > 1 && pid != ancestor)
        pid = tl_process_parent(pid);
    return pid == ancestor;
}

/* It compares names, since a `stat` of a stranger's file could hang on a dead server. */
static bool has_open_for_writing(long pid, tl_span file)
{
    char name[PATH_MAX];
    snprintf(name, sizeof name, "/proc/%ld/fd", pid);
    DIR *listing = opendir(name);
    if (!listing)
        return false;
    bool found = false;
    for (struct dirent *entry; !found && (entry = readdir(listing));) {
        struct stat link;
        found =
            readlinkat(dirfd(listing), entry->d_name, name, sizeof name) == (ssize_t)file.size &&
            memcmp(name, file.data, file.size) == 0 &&
            fstatat(dirfd(listing), entry->d_name, &link, AT_SYMLINK_NOFOLLOW) == 0 &&
            link.st_mode & S_IWUSR;
    }
    closedir(listing);
    return found;
}

/* The job's own processes do not count, nor do those that started it and are waiting for it. */
static bool has_other_writer(int fd)
{
    char link[32], file[PATH_MAX];
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    ssize_t size = readlink(link, file, sizeof file);
    DIR *listing = size > 0 ? opendir("/proc") : NULL;
    if (!listing)
        return false;
    bool found = false;
    for (struct dirent *entry; !found && (entry = readdir(listing));) {
        long pid = strtol(entry->d_name, NULL, 10);
        found = pid > 0 && has_open_for_writing(pid, (tl_span){file, (size_t)size}) &&
                !descends_from(pid, getpid()) && !descends_from(getpid(), pid) &&
                tl_process_parent(pid) > 0;
    }
    closedir(listing);
    return found;
}

static void search_for_writers(tl_followed_file *self)
{
    int64_t start = tl_clock();
    if (self->shared || start < self->next_search)
        return;
    self->shared = has_other_writer(self->reader);
    self->next_search = start + MAX(TL_SECOND, SEARCH_SHARE * (tl_clock() - start));
}

/* ---- What was added ---- */

static tl_file_sample sample_before(const tl_followed_file *self, off_t end)
{
    tl_file_sample sample = {.offset = MAX(0, end - (off_t)sizeof sample.bytes)};
    ssize_t size = pread(self->reader, sample.bytes, (size_t)(end - sample.offset), sample.offset);
    sample.size = (size_t)MAX(size, 0);
    return sample;
}

static bool is_unchanged(const tl_followed_file *self, const tl_file_sample *sample)
{
    char now[sizeof sample->bytes];
    return pread(self->reader, now, sample->size, sample->offset) == (ssize_t)sample->size &&
           memcmp(now, sample->bytes, sample->size) == 0;
}

static void move_to(tl_followed_file *self, off_t offset)
{
    self->offset = offset;
    self->latest = sample_before(self, offset);
    self->first = sample_before(self, MIN(offset, (off_t)sizeof self->first.bytes));
}

/* The samples are of the very bytes that were read, since the file may have changed already. */
static void advance(tl_followed_file *self, tl_span bytes)
{
    tl_file_sample *first = &self->first, *latest = &self->latest;
    tl_span start = tl_span_first(bytes, sizeof first->bytes - first->size);
    memcpy(first->bytes + first->size, start.data, start.size);
    first->size += start.size;
    self->offset += (off_t)bytes.size;
    latest->size = MIN(bytes.size, sizeof latest->bytes);
    latest->offset = self->offset - (off_t)latest->size;
    memcpy(latest->bytes, bytes.data + bytes.size - latest->size, latest->size);
}

static off_t file_size(const tl_followed_file *self)
{
    struct stat about;
    return fstat(self->reader, &about) == 0 ? about.st_size : self->offset;
}

/* Where the job's latest write ended: its descriptors share their positions with ours. */
static off_t job_position(const tl_followed_file *self)
{
    off_t one = lseek(self->writers[0], 0, SEEK_CUR), other = lseek(self->writers[1], 0, SEEK_CUR);
    return MAX(one, other);
}

int tl_followed_file_open(tl_followed_file *self, int fd, int twin)
{
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    int flags = fcntl(fd, F_GETFL);
    *self = (tl_followed_file){.writers = {fd, twin}};
    self->reader = (flags & (O_ACCMODE | O_DIRECT)) == O_RDWR
                       ? fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)
                       : open(link, O_RDONLY | O_CLOEXEC);
    if (self->reader < 0)
        return tl_errno();
    self->old_size = file_size(self);
    off_t position = job_position(self);
    move_to(self, flags & O_APPEND ? self->old_size : MIN(position, self->old_size));
    self->end = self->offset;
    return 0;
}

bool tl_followed_file_look(tl_followed_file *self)
{
    off_t size = file_size(self), position = job_position(self);
    bool continues = is_unchanged(self, &self->latest);
    if (!continues) {
        self->rewritten = true;
        self->old_size = 0;
        move_to(self, is_unchanged(self, &self->first) ? MIN(size, self->offset) : 0);
    }
    /* A job that writes over an old file has written only as far as its position. */
    self->end = size <= self->old_size ? MIN(size, position) : size;
    if (self->end > self->offset) {
        self->shared |= size > position && size > self->old_size && !self->rewritten;
        search_for_writers(self);
    }
    return continues;
}

tl_span tl_followed_file_read(tl_followed_file *self, char *chunk, size_t size)
{
    while (self->offset < self->end) {
        ssize_t got = pread(self->reader, chunk, (size_t)MIN((off_t)size, self->end - self->offset),
                            self->offset);
        if (got <= 0)
            break;
        tl_span bytes = {chunk, (size_t)got};
        advance(self, bytes);
        /* A write past the end of a truncated file leaves zeros before it, which nobody wrote. */
        while (self->rewritten && bytes.size && !*bytes.data)
            bytes = tl_span_after(bytes, 1);
        if (bytes.size)
            return bytes;
    }
    return (tl_span){chunk, 0};
}
