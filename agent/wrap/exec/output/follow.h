/* follow.h - reads what is added to a file that a job writes to itself, as `tail -f` does.
 *
 * It looks at the file from time to time. Being told of each write would slow the job's writes. */
#ifndef TL_EXEC_OUTPUT_FOLLOW_H
#define TL_EXEC_OUTPUT_FOLLOW_H

#include <sys/types.h>

#include "proto/base/buffer.h"

/* Some bytes of the file as they were, to tell whether it has been written over since. */
typedef struct {
    char bytes[64];
    off_t offset;
    size_t size;
} tl_file_sample;

typedef struct {
    int reader;
    int writers[2];    /* the job's descriptors for the file, which may be the same */
    off_t offset, end; /* of what is yet to be read */
    off_t old_size;    /* the bytes below it were there before the job */
    tl_file_sample first, latest;

    bool rewritten; /* the file has been truncated or written over, so lines may be missing */
    bool shared;    /* something else writes to it too, so lines may not be the job's */
    int64_t next_search;
} tl_followed_file;

/* `twin` is the job's other descriptor for the same file, or else `fd` again. The caller closes
 * `reader`. */
int tl_followed_file_open(tl_followed_file *self, int fd, int twin);

/* Finds what has been added. Returns false if that does not continue what was read before. */
bool tl_followed_file_look(tl_followed_file *self);

/* The next part of what the last look found, in `chunk`. It is empty after the last. */
tl_span tl_followed_file_read(tl_followed_file *self, char *chunk, size_t size);

#endif
