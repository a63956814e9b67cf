#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collector/app/reader.h"
#include "collector/cli/options.h"
#include "collector/store/snapshot.h"
#include "proto/base/file.h"
#include "proto/base/id.h"

static const struct argp argp = {
    NULL, NULL, "FILE",
    "Copy the store as it is at one moment, while jobs go on. Only you can read the copy, and it "
    "appears whole or not at all.\v"
    "Example:\n  tapline backup /mnt/safe/tapline.db"};

/* SQLite writes only to a file that has a name. So a process of its own removes that once we have
 * gone, however we went: it waits for the returned descriptor to be closed. */
static int start_sweeper(const char *unfinished)
{
    tl_file_name journal;
    snprintf(journal.text, sizeof journal.text, "%s-journal", unfinished);
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return -1;
    pid_t sweeper = fork();
    if (sweeper == 0) {
        sigset_t all;
        sigfillset(&all);
        sigprocmask(SIG_SETMASK, &all, NULL);
        setsid();
        close(ends[1]);
        (void)!read(ends[0], &(char){0}, 1);
        unlink(unfinished);
        unlink(journal.text);
        _exit(0);
    }
    close(ends[0]);
    if (sweeper > 0)
        return ends[1];
    close(ends[1]);
    return -1;
}

static int check_target(const tl_home *home, const char *file, tl_error *error)
{
    static const char *const own[] = {"store.db", "store.db-wal", "store.db-shm", "collector.lock"};
    struct stat target, other;
    if (stat(file, &target) < 0)
        return 0;
    if (!S_ISREG(target.st_mode))
        return tl_fail(error, -EINVAL, "%s is not a plain file; name the file to write", file);
    for (size_t i = 0; i < TL_COUNT(own); i++)
        if (stat(tl_home_file(home, "%s", own[i]).text, &other) == 0 &&
            other.st_dev == target.st_dev && other.st_ino == target.st_ino)
            return tl_fail(error, -EINVAL, "%s is part of the store itself; name another file",
                           file);
    return 0;
}

static int copy(tl_store *store, const char *file, tl_error *error)
{
    /* The "./" keeps SQLite from taking a name for a URI. */
    tl_file_name unfinished;
    snprintf(unfinished.text, sizeof unfinished.text, "%s%s.part-%" PRIx64,
             *file == '/' ? "" : "./", file, tl_key_new());
    int sweeper = start_sweeper(unfinished.text);
    if (sweeper < 0)
        return tl_fail_errno(error, "cannot start a process");
    int fd = open(unfinished.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    int result = fd < 0 ? tl_fail_errno(error, "cannot write %s", file) : 0;
    if (result == 0) {
        result = tl_snapshot_save(store, unfinished.text, error);
        if (result < 0)
            tl_error_prefix(error, "cannot copy the store to %s", file);
        else if (fsync(fd) < 0 || rename(unfinished.text, file) < 0)
            result = tl_fail_errno(error, "cannot write %s", file);
        else
            (void)tl_sync_name(file);
        close(fd);
    }
    close(sweeper);
    wait(NULL);
    return result;
}

static int command_main(tl_params *params)
{
    const char *file = tl_option_word(params, 0, "name the file to write");
    tl_options_end(params);
    tl_error error;
    tl_reader reading;
    tl_file_name resolved;
    signal(SIGXFSZ, SIG_IGN);
    int result = tl_reader_open(&reading, NULL, &error);
    if (result == 0)
        result = check_target(&reading.home, file, &error);
    if (result == 0)
        result = copy(reading.store, realpath(file, resolved.text) ?: file, &error);
    tl_reader_close(&reading);
    return tl_exit_status(result, &error);
}

const tl_command tl_command_backup = {"backup", "Write a consistent copy of the store",
                                      TL_GROUP_OPERATING, &argp, command_main};
