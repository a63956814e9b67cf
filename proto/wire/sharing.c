#include "proto/wire/sharing.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/base/buffer.h"

/* SQLite gives its two side files the store's mode, and the home's setgid bit gives them the group.
 * A reader that cannot write needs both to exist, so the collector leaves them when it goes. */
static const char *const readable[] = {"store.db",       "store.db-wal", "store.db-shm",
                                       "collector.lock", "spool",        TL_HOME_SHARED_MARK};

/* No link is followed, since root may be working in another user's home. */
static int open_to_group(const tl_home *home, gid_t group, tl_error *error)
{
    for (size_t i = 0; i < TL_COUNT(readable); i++) {
        tl_file_name file = tl_home_file(home, "%s", readable[i]);
        struct stat about;
        if (lstat(file.text, &about) < 0)
            continue;
        mode_t mode = S_ISDIR(about.st_mode) ? 0750 : 0640;
        if (lchown(file.text, (uid_t)-1, group) < 0 ||
            fchmodat(AT_FDCWD, file.text, mode, AT_SYMLINK_NOFOLLOW) < 0)
            return tl_fail_errno(error, "cannot share %s", file.text);
    }
    return 0;
}

void tl_home_keep_shared(const tl_home *home)
{
    gid_t group;
    if (tl_home_is_shared(home, &group))
        (void)open_to_group(home, group, NULL);
}

/* Something put there by hand, such as a key, may have relied on the home's own mode. */
static int close_entries(const tl_home *home, tl_error *error)
{
    DIR *entries = opendir(home->path);
    if (!entries)
        return tl_fail_errno(error, "cannot read %s", home->path);
    int result = 0;
    for (const struct dirent *entry; result == 0 && (entry = readdir(entries));) {
        const char *name = entry->d_name;
        struct stat about;
        if (strcmp(name, "..") == 0 ||
            fstatat(dirfd(entries), name, &about, AT_SYMLINK_NOFOLLOW) < 0 ||
            S_ISLNK(about.st_mode) || !(about.st_mode & 077))
            continue;
        if (fchmodat(dirfd(entries), name, about.st_mode & 0700, AT_SYMLINK_NOFOLLOW) < 0)
            result = tl_fail_errno(error, "cannot make %s/%s private", home->path, name);
    }
    closedir(entries);
    return result;
}

int tl_home_unshare(const tl_home *home, tl_error *error)
{
    int result = close_entries(home, error); /* "." is one of them */
    if (result == 0 && unlink(tl_home_file(home, TL_HOME_SHARED_MARK).text) < 0 && errno != ENOENT)
        return tl_fail_errno(error, "cannot stop sharing %s", home->path);
    return result;
}

static int make_mark(const tl_home *home)
{
    struct stat about;
    int fd = open(tl_home_file(home, TL_HOME_SHARED_MARK).text,
                  O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return -1;
    int result = stat(home->path, &about) ?: fchown(fd, about.st_uid, (gid_t)-1);
    close(fd);
    return result;
}

/* The home is closed while its contents change hands, so a failure leaves it closed. */
int tl_home_share(const tl_home *home, gid_t group, tl_error *error)
{
    int result = tl_home_unshare(home, error);
    if (result < 0)
        return result;
    if (chown(home->path, (uid_t)-1, group) < 0 || make_mark(home) < 0)
        return tl_fail_errno(error, "cannot share %s", home->path);
    result = open_to_group(home, group, error);
    if (result == 0 && chmod(home->path, S_ISGID | 0710) < 0)
        return tl_fail_errno(error, "cannot share %s", home->path);
    return result;
}
