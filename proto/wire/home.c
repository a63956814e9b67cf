#include "proto/wire/home.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/base/buffer.h"
#include "proto/base/clock.h"

/* The XDG specification has a relative path ignored. */
static const char *absolute_setting(const char *name)
{
    const char *value = secure_getenv(name);
    return value && value[0] == '/' ? value : NULL;
}

int tl_home_name(tl_home *self, const char *start, const char *end, tl_error *error)
{
    if (snprintf(self->path, sizeof self->path, "%s%s%s", start, *start ? "/" : "", end) >=
        (int)sizeof self->path)
        return tl_fail(error, -ENAMETOOLONG, "the home's path is too long; set TAPLINE_HOME");
    return 0;
}

int tl_home_find_xdg(tl_home *self, const char *variable, const char *usual, tl_error *error)
{
    const char *folder = absolute_setting(variable);
    if (folder)
        return tl_home_name(self, folder, "tapline", error);

    char scratch[PATH_MAX];
    const char *user_home = absolute_setting("HOME");
    struct passwd entry, *user = NULL;
    if (!user_home && getpwuid_r(geteuid(), &entry, scratch, sizeof scratch, &user) == 0 && user)
        user_home = user->pw_dir;
    if (!user_home)
        return tl_fail(error, -ENOENT, "this user has no home folder; set TAPLINE_HOME");
    return tl_home_name(self, user_home, usual, error);
}

tl_file_name tl_home_file(const tl_home *self, const char *format, ...)
{
    tl_file_name name;
    int used = snprintf(name.text, sizeof name.text, "%s/", self->path);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name.text + used, sizeof name.text - (size_t)used, format, arguments);
    va_end(arguments);
    return name;
}

int tl_home_has_entry(const tl_home *self, const char *folder, const char *pattern)
{
    DIR *entries = opendir(tl_home_file(self, "%s", folder).text);
    if (!entries)
        return tl_errno();
    const struct dirent *entry = readdir(entries);
    while (entry && fnmatch(pattern, entry->d_name, FNM_PERIOD) != 0)
        entry = readdir(entries);
    bool found = entry;
    closedir(entries);
    return found;
}

static int make_folders(char *path)
{
    if (mkdir(path, 0700) == 0 || errno == EEXIST)
        return 0;
    char *slash = strrchr(path, '/');
    if (errno != ENOENT || !slash || slash == path)
        return -1;
    *slash = '\0';
    int result = make_folders(path);
    *slash = '/';
    return result == 0 && (mkdir(path, 0700) == 0 || errno == EEXIST) ? 0 : -1;
}

bool tl_home_is_shared(const tl_home *self, gid_t *group)
{
    struct stat mark;
    if (stat(tl_home_file(self, TL_HOME_SHARED_MARK).text, &mark) < 0)
        return false;
    *group = mark.st_gid;
    return mark.st_mode & S_IRGRP;
}

bool tl_home_is_read_only(const tl_home *self)
{
    struct stat about;
    return geteuid() != 0 && stat(self->path, &about) == 0 && about.st_uid != geteuid() &&
           tl_home_is_shared(self, &(gid_t){0});
}

int tl_home_check_writable(const tl_home *self, tl_error *error)
{
    if (!tl_home_is_read_only(self))
        return 0;
    return tl_fail(error, -EPERM,
                   "%s is shared with you for reading only; act as its owner to change it, or set "
                   "TAPLINE_HOME to a folder of your own",
                   self->path);
}

/* Whoever can write in a home can put a spool, a socket or a destination of their own in it. Root
 * may work in anyone's. */
static int check_private(const tl_home *self, tl_error *error)
{
    struct stat about;
    if (stat(self->path, &about) < 0)
        return 0;
    bool foreign = about.st_uid != geteuid() && about.st_uid != 0 && geteuid() != 0;
    if (!foreign && !(about.st_mode & S_IWOTH))
        return 0;
    return tl_fail(error, -EACCES,
                   "%s cannot be the home, since %s; set TAPLINE_HOME to a folder of your own, or "
                   "to one that does not exist yet",
                   self->path, foreign ? "it is another user's" : "any user can write in it");
}

int tl_home_create(const tl_home *self, tl_error *error)
{
    static const char *const folders[] = {"spool", "runs", "next", "dumps"};
    int result = tl_home_check_writable(self, error) ?: check_private(self, error);
    if (result < 0)
        return result;
    /* Root may be setting up the home of a job's account, which must be able to use it. */
    struct stat owner;
    bool for_other = geteuid() == 0 && stat(self->path, &owner) == 0 && owner.st_uid != 0;
    for (size_t i = 0; i < TL_COUNT(folders); i++) {
        tl_file_name folder = tl_home_file(self, "%s", folders[i]);
        if (make_folders(folder.text) < 0)
            return tl_fail_errno(error, "cannot create the home %s", self->path);
        if (for_other)
            (void)!lchown(folder.text, owner.st_uid, (gid_t)-1);
    }
    return 0;
}

/* The lock belongs to the open file, not to a process, so it can be handed to a new collector. */
pid_t tl_home_collector(const tl_home *self)
{
    int fd = open(tl_home_file(self, "collector.lock").text, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    struct flock lock = {.l_type = F_WRLCK};
    char text[16] = "";
    pid_t pid = 0;
    if (fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK)
        pid = read(fd, text, sizeof text - 1) > 0 ? (pid_t)strtol(text, NULL, 10) : -1;
    close(fd);
    return pid;
}

pid_t tl_home_await_collector(const tl_home *self)
{
    pid_t pid;
    int64_t deadline = tl_clock() + 5 * TL_SECOND;
    while ((pid = tl_home_collector(self)) < 0 && tl_clock() < deadline)
        tl_sleep(TL_MILLISECOND);
    return pid;
}

int tl_home_lock(const tl_home *self)
{
    int fd = open(tl_home_file(self, "collector.lock").text,
                  O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (fd < 0)
        return tl_errno();
    if (fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0 && ftruncate(fd, 0) == 0)
        return fd;
    int result = tl_errno();
    close(fd);
    return result;
}
