/* The layouts of frames and pages are those of https://sqlite.org/fileformat2.html. */
#include "collector/store/wal_buffer.h"

#include <pthread.h>
#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h>

enum { PIECE = 32 << 10 }; /* larger ones get memory that a virtual machine has given back */
enum { FRAME_HEADER_SIZE = 24, LEAF_HEADER_SIZE = 8, INDEX_LEAF = 0x0a, TABLE_LEAF = 0x0d };

typedef struct {
    sqlite3_file base;
    bool committing;      /* the latest frame ends a transaction */
    sqlite3_int64 offset; /* of what is held back */
    int size;
    char *bytes;
    sqlite3_file real[]; /* the default VFS's file, which is as large as that says */
} wal_file;

/* Calls a method of the real file, once that has everything that was held back. */
#define FLUSH_AND(method, file, ...)                                                               \
    (flush((wal_file *)(file)) ?: CALL(method, file __VA_OPT__(, ) __VA_ARGS__))
#define CALL(method, file, ...)                                                                    \
    ((wal_file *)(file))                                                                           \
        ->real->pMethods->method(((wal_file *)(file))->real __VA_OPT__(, ) __VA_ARGS__)

static int flush(wal_file *self)
{
    int size = self->size;
    self->size = 0; /* if this fails, so does the transaction */
    return size ? CALL(xWrite, self, self->bytes, size, self->offset) : SQLITE_OK;
}

/* Other connections read a transaction's frames only after its last, so that is never held back. */
static int write_wal(sqlite3_file *file, const void *data, int size, sqlite3_int64 offset)
{
    wal_file *self = (wal_file *)file;
    if (size == FRAME_HEADER_SIZE)
        self->committing = memcmp((const char *)data + 4, "\0\0\0", 4) != 0;
    int status = offset == self->offset + self->size ? SQLITE_OK : flush(self);
    for (int done = 0; status == SQLITE_OK && done < size;) {
        if (self->size == 0)
            self->offset = offset + done;
        int room = PIECE - (int)((offset + done) % PIECE), part = MIN(size - done, room);
        memcpy(self->bytes + self->size, (const char *)data + done, (size_t)part);
        self->size += part;
        done += part;
        if (part == room)
            status = flush(self);
    }
    return status == SQLITE_OK && self->committing ? flush(self) : status;
}

/* The unused space lies between the pointers to the cells and the cells themselves. */
static void clear_unused_space(uint8_t *page)
{
    if (page[0] != TABLE_LEAF && page[0] != INDEX_LEAF)
        return;
    int start = LEAF_HEADER_SIZE + 2 * (page[3] << 8 | page[4]), end = page[5] << 8 | page[6];
    if (start < end && end <= TL_PAGE_SIZE)
        memset(page + start, 0, (size_t)(end - start));
}

/* A read that verifies a frame's checksum takes its header too, so it gets the bytes as they are.
 */
static int read_wal(sqlite3_file *file, void *data, int size, sqlite3_int64 offset)
{
    int status = FLUSH_AND(xRead, file, data, size, offset);
    if (status == SQLITE_OK && size == TL_PAGE_SIZE)
        clear_unused_space(data);
    return status;
}

static int close_wal(sqlite3_file *file)
{
    sqlite3_free(((wal_file *)file)->bytes); /* what it holds was never committed */
    return CALL(xClose, file);
}

static int truncate_wal(sqlite3_file *file, sqlite3_int64 size)
{
    return FLUSH_AND(xTruncate, file, size);
}

static int sync_wal(sqlite3_file *file, int flags)
{
    return FLUSH_AND(xSync, file, flags);
}

static int measure_wal(sqlite3_file *file, sqlite3_int64 *size)
{
    return FLUSH_AND(xFileSize, file, size);
}

static int lock_wal(sqlite3_file *file, int level)
{
    return CALL(xLock, file, level);
}

static int unlock_wal(sqlite3_file *file, int level)
{
    return CALL(xUnlock, file, level);
}

static int check_lock(sqlite3_file *file, int *reserved)
{
    return CALL(xCheckReservedLock, file, reserved);
}

static int control_wal(sqlite3_file *file, int operation, void *argument)
{
    return FLUSH_AND(xFileControl, file, operation, argument);
}

static int sector_size(sqlite3_file *file)
{
    return CALL(xSectorSize, file);
}

static int describe_device(sqlite3_file *file)
{
    return CALL(xDeviceCharacteristics, file);
}

static const sqlite3_io_methods methods = {
    .iVersion = 1,
    .xClose = close_wal,
    .xRead = read_wal,
    .xWrite = write_wal,
    .xTruncate = truncate_wal,
    .xSync = sync_wal,
    .xFileSize = measure_wal,
    .xLock = lock_wal,
    .xUnlock = unlock_wal,
    .xCheckReservedLock = check_lock,
    .xFileControl = control_wal,
    .xSectorSize = sector_size,
    .xDeviceCharacteristics = describe_device,
};

static sqlite3_vfs *real_vfs, shim;

static int open_file(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags, int *opened)
{
    (void)vfs;
    if (!(flags & SQLITE_OPEN_WAL))
        return real_vfs->xOpen(real_vfs, name, file, flags, opened);
    wal_file *self = (wal_file *)file;
    *self = (wal_file){.bytes = sqlite3_malloc(PIECE)};
    if (!self->bytes)
        return SQLITE_NOMEM;
    int status = real_vfs->xOpen(real_vfs, name, self->real, flags, opened);
    /* SQLite closes any file that has methods, even if it could not be opened. */
    if (self->real->pMethods)
        file->pMethods = &methods;
    else
        sqlite3_free(self->bytes);
    return status;
}

static void register_shim(void)
{
    if (!(real_vfs = sqlite3_vfs_find(NULL)))
        return;
    shim = *real_vfs;
    shim.zName = "wal_buffer";
    shim.szOsFile += (int)sizeof(wal_file);
    shim.xOpen = open_file;
    sqlite3_vfs_register(&shim, false);
}

const char *tl_wal_buffer_vfs(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_shim);
    return shim.zName;
}
