#include "agent/wrap/exec/files/snapshot.h"

#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <unistd.h>

enum { COPIED_MAX = 64 << 20, HELD_MAX = 512 };

tl_snapshot tl_snapshot_list(const char *pattern, tl_arena *arena)
{
    glob_t found = {0};
    tl_snapshot self = {0};
    if (glob(pattern, GLOB_NOCHECK | GLOB_BRACE | GLOB_TILDE, NULL, &found) == 0)
        self.files = tl_arena_array(arena, found.gl_pathc, sizeof *self.files);
    for (size_t i = 0; self.files && i < found.gl_pathc; i++) {
        tl_seen_file file = {tl_arena_text(arena, found.gl_pathv[i]), .fd = -1};
        file.error = stat(found.gl_pathv[i], &file.about) < 0 ? errno : 0;
        if (file.name)
            self.files[self.count++] = file;
    }
    globfree(&found);
    return self;
}

/* The time of the last change of status is no part of a version, since a move sets it too. */
static int compare_versions(const struct stat *one, const struct stat *other)
{
#define COMPARE(field) ((one->field > other->field) - (one->field < other->field))
    return COMPARE(st_dev)
               ?: COMPARE(st_ino)
               ?: COMPARE(st_size) ?: COMPARE(st_mtim.tv_sec) ?: COMPARE(st_mtim.tv_nsec);
#undef COMPARE
}

static int compare_files(const void *one, const void *other)
{
    return compare_versions(&((const tl_seen_file *)one)->about,
                            &((const tl_seen_file *)other)->about);
}

void tl_snapshot_subtract(tl_snapshot *self, tl_snapshot *before)
{
    if (!before->count)
        return;
    qsort(before->files, before->count, sizeof *before->files, compare_files);
    size_t count = 0;
    for (size_t i = 0; i < self->count; i++)
        if (!bsearch(&self->files[i], before->files, before->count, sizeof *before->files,
                     compare_files))
            self->files[count++] = self->files[i];
    self->count = count;
}

/* Even to open a FIFO would wake its writer, so the name is looked at again first. */
static int open_file(tl_seen_file *self)
{
    struct stat now;
    if (stat(self->name, &now) < 0 || compare_versions(&now, &self->about) != 0)
        return -ESTALE;
    self->fd = open(self->name, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (self->fd < 0)
        return -errno;
    (void)fcntl(self->fd, F_SETFL, O_NOATIME); /* only the file's owner may */
    return 0;
}

/* A write sets the file's time before it changes any byte, so a look afterwards is enough. */
int tl_seen_file_read(tl_seen_file *self, off_t offset, char *bytes, size_t size)
{
    if (self->copy) {
        memcpy(bytes, self->copy + offset, size);
        return 0;
    }
    int result = self->fd < 0 ? open_file(self) : 0;
    if (result < 0)
        return result;
    ssize_t got = pread(self->fd, bytes, size, offset);
    struct stat now;
    if (got < 0 || fstat(self->fd, &now) < 0)
        return -errno;
    return (size_t)got == size && compare_versions(&now, &self->about) == 0 ? 0 : -ESTALE;
}

void tl_seen_file_close(tl_seen_file *self)
{
    if (self->fd >= 0)
        close(self->fd);
    self->fd = -1;
}

void tl_snapshot_keep(tl_snapshot *self, tl_snapshot_cost *cost, tl_arena *arena)
{
    for (tl_seen_file *file = self->files; file < self->files + self->count; file++) {
        size_t size = (size_t)file->about.st_size;
        if (!S_ISREG(file->about.st_mode) || size == 0)
            continue;
        char *copy = size <= COPIED_MAX - cost->copied ? tl_arena_take(arena, size) : NULL;
        if (copy) {
            cost->copied += size;
            file->copy = tl_seen_file_read(file, 0, copy, size) == 0 ? copy : NULL;
            tl_seen_file_close(file);
        } else if (cost->held < HELD_MAX) {
            cost->held += open_file(file) == 0;
        }
    }
}
