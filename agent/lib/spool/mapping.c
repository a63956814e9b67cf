#include "agent/lib/spool/mapping.h"

#include <fcntl.h>
#include <stdbool.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/base/error.h"

static int map(tl_mapping *self, int fd, size_t size, int flags)
{
    void *data = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, fd, 0);
    if (data == MAP_FAILED)
        return tl_errno();
    *self = (tl_mapping){data, size};
    return 0;
}

/* Writing gives the file its pages several at a time, at half the cost of faulting each one in.
 * Larger pieces, even of 64 KiB, may come from memory that a virtual machine has given back, and
 * then cost far more. */
static void write_zeros(int fd, size_t size)
{
    static char zeros[32 << 10];
    for (ssize_t written = 0; size && written >= 0; size -= (size_t)written)
        written = write(fd, zeros, size < sizeof zeros ? size : sizeof zeros);
}

static int create(tl_mapping *self, const char *path, size_t size, bool warm)
{
    /* Growing a file past the limit would kill the job with SIGXFSZ. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur)
        return -EFBIG;
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return tl_errno();
    (void)flock(fd, LOCK_SH | LOCK_NB);
    int result;
    do
        result = -posix_fallocate(fd, 0, (off_t)size);
    while (result == -EINTR);
    if (result >= 0 && warm)
        write_zeros(fd, size);
    if (result >= 0)
        result = map(self, fd, size, MAP_SHARED);
    close(fd);
    return result;
}

int tl_mapping_create(tl_mapping *self, const char *path, size_t size)
{
    return create(self, path, size, false);
}

int tl_mapping_create_warm(tl_mapping *self, const char *path, size_t size)
{
    int result = create(self, path, size, true);
    if (result == 0)
        (void)madvise(self->data, size, MADV_POPULATE_WRITE);
    return result;
}

int tl_mapping_open(tl_mapping *self, const char *path, size_t least)
{
    int fd = open(path, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return tl_errno();
    struct stat file;
    int result = fstat(fd, &file) < 0           ? tl_errno()
                 : (size_t)file.st_size < least ? -ENODATA
                                                : map(self, fd, (size_t)file.st_size, MAP_SHARED);
    close(fd);
    return result;
}

int tl_mapping_is_held(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return tl_errno();
    int result = flock(fd, LOCK_EX | LOCK_NB) == 0 ? 0 : errno == EWOULDBLOCK ? 1 : tl_errno();
    close(fd);
    return result;
}

int tl_mapping_anonymous(tl_mapping *self, size_t size)
{
    return map(self, -1, size, MAP_PRIVATE | MAP_ANONYMOUS);
}

void tl_mapping_close(tl_mapping *self)
{
    if (self->data)
        munmap(self->data, self->size);
    *self = (tl_mapping){0};
}
