/* descriptors.h - what a process's descriptors lead to, as /proc shows it.
 *
 * Only the links are read. The files are never touched, since one may be on a server that hangs. */
#ifndef TL_WRAP_DESCRIPTORS_H
#define TL_WRAP_DESCRIPTORS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* A file's path, `pipe:[INODE]` or `socket:[INODE]`. It is empty if the link cannot be read. */
typedef struct {
    char text[256];
} tl_link;

tl_link tl_link_of(pid_t pid, int fd);

/* The inode in a link whose kind is `pipe` or `socket`, or 0 if it is of another kind. */
uint64_t tl_link_inode(const char *link, const char *kind);

/* The inode of an unnamed pipe, or 0. */
uint64_t tl_pipe_of(pid_t pid, int fd);

typedef bool tl_link_test(const char *link, const void *context);

/* The first of a process's descriptors from `first` on whose link passes the test, or -1. `access`
 * is S_IRUSR or S_IWUSR for one end of a pipe, or both to accept either. */
int tl_descriptor_find(pid_t pid, int first, mode_t access, tl_link_test *test,
                       const void *context);

#endif
