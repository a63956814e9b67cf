/* mapping.h - a file as shared memory. No descriptor stays open, for a job might close it. */
#ifndef TL_SPOOL_MAPPING_H
#define TL_SPOOL_MAPPING_H

#include <stddef.h>

typedef struct {
    void *data;
    size_t size;
} tl_mapping;

/* Makes the file at least `size` bytes, creating it if need be; what is new is zero. Its blocks are
 * reserved first, since a store that found the disk full would raise SIGBUS in the job. */
int tl_mapping_create(tl_mapping *self, const char *path, size_t size);

/* The same for a new file that will be written from end to end: its pages are made ready now. */
int tl_mapping_create_warm(tl_mapping *self, const char *path, size_t size);

/* Maps all of a file that exists. Returns -ENODATA if it has fewer than `least` bytes. */
int tl_mapping_open(tl_mapping *self, const char *path, size_t least);

/* A mapping that was created keeps its file open, and with it a lock, until it is closed or its
 * process dies; but not on every file system. Returns 1 if there is such a lock, 0 if there is
 * none, or a negative errno. */
int tl_mapping_is_held(const char *path);

/* Zeroed memory with no file behind it, for carrying on when there can be none. */
int tl_mapping_anonymous(tl_mapping *self, size_t size);

/* Accepts all zeros, and leaves it so. */
void tl_mapping_close(tl_mapping *self);

#endif
