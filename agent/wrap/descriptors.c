#include "agent/wrap/descriptors.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static tl_link link_at(int folder, const char *name)
{
    tl_link link;
    ssize_t size = readlinkat(folder, name, link.text, sizeof link.text - 1);
    link.text[size < 0 ? 0 : size] = '\0';
    return link;
}

tl_link tl_link_of(pid_t pid, int fd)
{
    char name[48];
    snprintf(name, sizeof name, "/proc/%d/fd/%d", pid, fd);
    return link_at(AT_FDCWD, name);
}

uint64_t tl_link_inode(const char *link, const char *kind)
{
    size_t size = strlen(kind);
    bool matches = strncmp(link, kind, size) == 0 && strncmp(link + size, ":[", 2) == 0;
    return matches ? strtoull(link + size + 2, NULL, 10) : 0;
}

uint64_t tl_pipe_of(pid_t pid, int fd)
{
    return tl_link_inode(tl_link_of(pid, fd).text, "pipe");
}

int tl_descriptor_find(pid_t pid, int first, mode_t access, tl_link_test *test, const void *context)
{
    char name[32];
    snprintf(name, sizeof name, "/proc/%d/fd", pid);
    DIR *folder = opendir(name);
    if (!folder)
        return -1;
    int found = -1;
    for (const struct dirent *entry; found < 0 && (entry = readdir(folder));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        struct stat link; /* its own mode says which end of a pipe it is */
        if (fd >= first && test(link_at(dirfd(folder), entry->d_name).text, context) &&
            fstatat(dirfd(folder), entry->d_name, &link, AT_SYMLINK_NOFOLLOW) == 0 &&
            (link.st_mode & access))
            found = fd;
    }
    closedir(folder);
    return found;
}
