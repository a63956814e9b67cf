/* home.h - the folder where jobs, the collector and commands meet.
 *
 *   store.db          the store
 *   dumps/            the files that taps asked for by name
 *   spool/            each process's records, until the collector has them
 *   runs/UUID/        a live run's control block, taps and last rows
 *   next/             taps that wait for a package's next run
 *   damaged/          spool files that could not be read whole; nothing uses them
 *   bundling/         the parts of a bundle, while it is being made
 *   bin/              a link to this program, for the PATH of the jobs that `exec` starts
 *   key, allowed      this host's private key, and the public keys of those that may ship here
 *   destination       if it exists, the home has no store and ships its runs there
 *   shared            if it exists, its group may read the store; see sharing.h
 *   dashboard.tokens  the tokens of `dashboard --keep-token`
 *   collector.sock    requests; commits.sock announces commits
 *   collector.lock    held by the one collector, and has its pid
 *   start.lock        a byte for each created run, held by whoever is starting it
 *   collector.log     what a collector started on demand had to say */
#ifndef TL_WIRE_HOME_H
#define TL_WIRE_HOME_H

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

#include "proto/base/error.h"

typedef struct {
    char path[PATH_MAX - 512]; /* absolute, with room to spare for the names below it */
} tl_home;

typedef struct {
    char text[PATH_MAX];
} tl_file_name;

/* TAPLINE_HOME, else the configuration files' `home`, else `tapline` in the XDG state folder.
 * Creates nothing. */
int tl_home_find(tl_home *self, tl_error *error);

/* Sets the path to `start/end`, or to `end` if `start` is empty. */
int tl_home_name(tl_home *self, const char *start, const char *end, tl_error *error);

/* `tapline` in the folder that an XDG `variable` names, or else `usual` in the user's own. */
int tl_home_find_xdg(tl_home *self, const char *variable, const char *usual, tl_error *error);

/* Creates the home and its folders where they are missing, for this user alone. One that other
 * users could change is refused. */
int tl_home_create(const tl_home *self, tl_error *error);

/* A file says that the home is shared, since a folder made by hand can have any mode. */
#define TL_HOME_SHARED_MARK "shared"

/* Whether the home is shared. If so, `group` gets with whom. */
bool tl_home_is_shared(const tl_home *self, gid_t *group);

/* Whether this user is not the home's owner, and reads it as a member of its group. */
bool tl_home_is_read_only(const tl_home *self);

/* Fails for such a member, with -EPERM and a message that says why. */
int tl_home_check_writable(const tl_home *self, tl_error *error);

/* The path of something in the home: `open(tl_home_file(home, "dumps/%s", name).text, ...)`. */
tl_file_name tl_home_file(const tl_home *self, const char *format, ...) TL_PRINTF(2);

/* Returns 1 if a name in one of the home's folders matches, 0 if none does, or a negative errno. */
int tl_home_has_entry(const tl_home *self, const char *folder, const char *pattern);

/* The collector's pid, 0 if none runs, or -1 if one is starting. */
pid_t tl_home_collector(const tl_home *self);

/* The same, but gives one that is starting a few seconds to say who it is. */
pid_t tl_home_await_collector(const tl_home *self);

/* Takes the collector's lock. Returns the descriptor that holds it, or -EAGAIN if it is taken. */
int tl_home_lock(const tl_home *self);

/* The descriptor on which a collector started by tl_home_wake finds the lock, already taken. */
#define TL_HOME_LOCK_FD 3

/* Where a home that ships its runs elsewhere may have its key. */
#define TL_PRIVATE_KEY_VARIABLE "TAPLINE_PRIVATE_KEY"
#define TL_KEY_FILE_VARIABLE    "TAPLINE_KEY_FILE"

/* Starts a collector unless one runs, without waiting for it. It is no child of the caller's, and
 * gets nothing of the caller's but the home and those two. Returns -ENOENT if `tapline` cannot be
 * found. */
int tl_home_wake(const tl_home *self);

#endif
