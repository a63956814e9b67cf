#include "collector/app/service.h"

#include <grp.h>
#include <inttypes.h>
#include <malloc.h>
#include <signal.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/lib/spool/process.h"
#include "agent/lib/spool/spool.h"
#include "agent/shipper/shipper.h"
#include "collector/app/after/queue.h"
#include "collector/app/messages.h"
#include "collector/app/notify/notifier.h"
#include "collector/ingest/collector.h"
#include "proto/base/clock.h"
#include "proto/base/file.h"
#include "proto/wire/socket.h"

#define IDLE_LIFE     (10 * TL_SECOND) /* long enough for a script's next command */
#define STOP_PATIENCE (60 * TL_SECOND)
#define POLL_INTERVAL (2 * TL_MILLISECOND)

#define ON_DEMAND_MARK " on demand"

enum { TAKEOVER_TRIES = 5, STEP_MS = 200, LARGE_ALLOCATION = 8 << 20 };
enum { FEWEST_DESCRIPTORS = 64, LEAST_MIB = 256 };

struct service {
    int lock;
    void *context;
    tl_collector *collector;
    tl_shipper *shipper;
    tl_queue *queue; /* NULL, as `collector` is, in a home that has a destination */
    tl_notifier *notifier;
    tl_destination destination;
    tl_key_pair keys;
    int64_t busy_clock;
};

static volatile sig_atomic_t asked_to_stop;

static void ask_to_stop(int signal)
{
    (void)signal;
    asked_to_stop = true;
}

/* A limit that was meant for the job that started it must not hold up every other job's records.
 * It is safe to go at any moment, and the next job or command starts a collector of its own. */
static void make_way(int signal)
{
    static const char reason[] = "tapline: the collector met the limit on the size of files "
                                 "(ulimit -f) that it inherited, and makes way for another\n";
    (void)signal, (void)!write(STDERR_FILENO, reason, sizeof reason - 1);
    _exit(TL_EXIT_TROUBLE);
}

static void prepare_process(bool on_demand)
{
    umask(077);
    struct sigaction stop = {.sa_handler = ask_to_stop, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &stop, NULL);
    sigaction(SIGTERM, &stop, NULL);
    signal(SIGXFSZ, on_demand ? make_way : SIG_IGN);
    /* Envelopes come and go all the time: keep their memory, and do not fault it in afresh. */
    mallopt(M_MMAP_THRESHOLD, LARGE_ALLOCATION);
    mallopt(M_TRIM_THRESHOLD, 2 * LARGE_ALLOCATION);
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
}

/* The lock's file has its holder's pid, the namespace of that pid, and any ON_DEMAND_MARK. */
static bool sign_lock(int lock, bool on_demand)
{
    tl_process self = tl_process_self();
    return dprintf(lock, "%" PRId64 " %" PRIu64 "%s\n", self.pid, self.pid_namespace,
                   on_demand ? ON_DEMAND_MARK : "") > 0;
}

/* Returns false if nobody holds the lock, or its holder has yet to sign. */
static bool find_holder(const tl_home *home, tl_process *holder, bool *on_demand)
{
    char text[64], *rest;
    if (tl_home_await_collector(home) <= 0 ||
        tl_read_start(tl_home_file(home, "collector.lock").text, text, sizeof text) < 0)
        return false;
    *holder = (tl_process){.pid = strtoll(text, &rest, 10)};
    holder->pid_namespace = strtoull(rest, NULL, 10);
    *on_demand = strstr(rest, ON_DEMAND_MARK);
    return holder->pid > 0;
}

static int stop_holder(const tl_home *home, const tl_process *holder, tl_error *error)
{
    tl_process self = tl_process_self();
    pid_t pid = (pid_t)holder->pid;
    if (tl_process_check(holder, &self) == TL_OUT_OF_SIGHT)
        return tl_fail(error, -ESRCH, "the collector of %s is in another container; stop it there",
                       home->path);
    if ((kill(pid, SIGCONT) < 0 || kill(pid, SIGTERM) < 0) && errno != ESRCH)
        return tl_fail_errno(error, "cannot stop the collector, process %d", pid);
    /* Its lock goes before its log and its working folder, which keep the disk busy. */
    for (int64_t deadline = tl_clock() + STOP_PATIENCE; tl_clock() < deadline;) {
        if (tl_process_check(holder, &self) == TL_DEAD)
            return 1;
        tl_sleep(POLL_INTERVAL);
    }
    return tl_fail(error, -ETIMEDOUT, "the collector of %s has not stopped after a minute",
                   home->path);
}

static int take_lock(const tl_home *home, tl_error *error)
{
    int lock = tl_home_create(home, error);
    if (lock < 0)
        return lock;
    /* One that was started on demand was only standing in. */
    for (int tries = 0; (lock = tl_home_lock(home)) == -EAGAIN && tries < TAKEOVER_TRIES; tries++) {
        tl_process holder;
        bool on_demand;
        if (find_holder(home, &holder, &on_demand) && on_demand)
            (void)stop_holder(home, &holder, NULL);
    }
    if (lock == -EAGAIN)
        return tl_fail(error, lock,
                       "a collector is already running in %s; `tapline serve --stop` stops it",
                       home->path);
    if (lock < 0)
        tl_error_set_system(error, lock, "cannot lock %s", home->path);
    return lock;
}

/* Root often looks into the home of a cron job's user. Files that its collector made there would
 * lock that user's jobs out, so it works as the home's owner. */
static int become_owner(const struct service *self, bool on_demand)
{
    struct stat home;
    if (geteuid() != 0 || stat(".", &home) < 0 || home.st_uid == 0)
        return 0;
    if (fchown(self->lock, home.st_uid, home.st_gid) < 0 ||
        (on_demand && fchown(STDERR_FILENO, home.st_uid, home.st_gid) < 0))
        return -1;
    if (setgroups(0, NULL) < 0 || setgid(home.st_gid) < 0 || setuid(home.st_uid) < 0)
        return -1;
    return prctl(PR_SET_DUMPABLE, 1); /* or its owner could not reach a long home through /proc */
}

static int start_shipping(struct service *self, const tl_home *home,
                          const tl_service_options *options, tl_error *error)
{
    int result = options->listen ? tl_home_check_local(home, error) : 0;
    if (result == 0 && !options->on_demand)
        tl_say("shipping %s to %s", home->path, self->destination.address.text);
    if (result == 0)
        result = tl_shipper_start(home, self->context, &self->destination, &self->keys,
                                  &self->shipper, error);
    return result;
}

static int start_collecting(struct service *self, const tl_home *home,
                            const tl_service_options *options, tl_error *error)
{
    int result = tl_collector_open(home, self->context, &self->collector, error);
    if (result == 0 && options->listen)
        result = tl_collector_listen(self->collector, self->context, options->listen, &self->keys,
                                     error);
    if (result == 0)
        result = tl_shipper_start(home, self->context, NULL, NULL, &self->shipper, error);
    if (result == 0)
        result = tl_queue_start(home, self->context, &self->queue, error);
    if (result == 0)
        result = tl_notifier_start(home, self->context, &self->notifier, error);
    if (result == 0 && !options->on_demand)
        tl_say("collecting in %s, at %s", home->path,
               tl_socket_endpoint(home, TL_REQUEST_SOCKET, getpid()).text);
    if (result == 0 && options->listen)
        tl_say("listening on %s, with the key %s", options->listen->text,
               tl_curve_key_text(&self->keys.public_key).text);
    return result;
}

static rlim_t raise_limit(int resource)
{
    struct rlimit limit;
    getrlimit(resource, &limit);
    limit.rlim_cur = limit.rlim_max;
    (void)setrlimit(resource, &limit);
    return limit.rlim_max;
}

/* It serves every job, so it takes all that it is allowed. With too little it does not start, and
 * the next job or command starts one under its own limits. */
static int claim_resources(tl_error *error)
{
    if (raise_limit(RLIMIT_NOFILE) < FEWEST_DESCRIPTORS)
        return tl_fail(error, -EMFILE, "a collector needs %d open files; raise `ulimit -n`",
                       FEWEST_DESCRIPTORS);
    rlim_t addresses = raise_limit(RLIMIT_AS), data = raise_limit(RLIMIT_DATA);
    if (addresses >> 20 < LEAST_MIB || data >> 20 < LEAST_MIB)
        return tl_fail(error, -ENOMEM, "a collector needs room for %d MiB; raise `ulimit -%c`",
                       LEAST_MIB, addresses < data ? 'v' : 'd');
    if (addresses != RLIM_INFINITY)
        mallopt(M_ARENA_MAX, 1); /* or each thread would reserve 64 MiB of addresses */
    return 0;
}

static int start(struct service *self, const tl_home *home, const tl_service_options *options,
                 tl_error *error)
{
    /* Without this, nobody could stop it. */
    if (!sign_lock(self->lock, options->on_demand))
        return errno == EBADF ? tl_fail(error, -EBADF, "--on-demand is for Tapline's own use")
                              : tl_fail_errno(error, "cannot write in %s", home->path);
    int result = claim_resources(error);
    if (result < 0)
        return result;
    result = tl_destination_read(home, &self->destination, error);
    bool ships = result == 0;
    if (result < 0 && result != -ENOENT)
        return result;
    if ((ships || options->listen) && (result = tl_key_pair_load(home, &self->keys, error)) < 0)
        return result;
    if (chdir(home->path) < 0 || become_owner(self, options->on_demand) < 0 ||
        !(self->context = zmq_ctx_new()))
        return tl_fail_errno(error, "cannot work in %s", home->path);
    return (ships ? start_shipping : start_collecting)(self, home, options, error);
}

static bool home_is_gone(const struct service *self)
{
    struct stat lock;
    return fstat(self->lock, &lock) == 0 && lock.st_nlink == 0;
}

static bool is_idle(struct service *self)
{
    if (self->collector)
        self->busy_clock = tl_collector_last_busy(self->collector);
    else if (!tl_shipper_is_idle(self->shipper))
        self->busy_clock = tl_clock();
    return tl_clock() > self->busy_clock + IDLE_LIFE && tl_shipper_is_idle(self->shipper) &&
           (!self->queue || (tl_queue_is_idle(self->queue) && tl_notifier_is_idle(self->notifier)));
}

static void serve(struct service *self, bool on_demand)
{
    while (!asked_to_stop && !home_is_gone(self) && !(on_demand && is_idle(self)))
        if (!self->collector)
            tl_sleep(STEP_MS * TL_MILLISECOND);
        else if (tl_collector_step(self->collector, STEP_MS))
            tl_queue_nudge(self->queue);
    if (!self->queue)
        return;
    tl_queue_wind_down(self->queue);
    while (!tl_queue_is_idle(self->queue))
        tl_collector_step(self->collector, 1);
}

static void finish(struct service *self)
{
    tl_notifier_stop(self->notifier);
    tl_queue_free(self->queue);
    tl_shipper_stop(self->shipper);
    tl_collector_close(self->collector);
    if (self->context)
        (void)TEMP_FAILURE_RETRY(zmq_ctx_term(self->context));
    close(self->lock);
}

int tl_service_run(const tl_home *home, const tl_service_options *options, tl_error *error)
{
    prepare_process(options->on_demand);
    struct service self = {options->on_demand ? TL_HOME_LOCK_FD : take_lock(home, error),
                           .busy_clock = tl_clock()};
    if (self.lock < 0)
        return self.lock;
    /* The other threads inherit the mask, so that a signal always cuts this one's wait short. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    int result = start(&self, home, options, error);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (result == 0)
        serve(&self, options->on_demand);
    bool went_idle = result == 0 && !asked_to_stop && !home_is_gone(&self);
    finish(&self);

    /* A job that began just now saw the lock held, and counts on us. */
    if (went_idle && tl_spool_has_stream_since(home, self.busy_clock - STEP_MS * TL_MILLISECOND))
        (void)tl_home_wake(home);
    return result;
}

int tl_service_stop(const tl_home *home, tl_error *error)
{
    if (access(tl_home_file(home, "collector.lock").text, R_OK) < 0 && errno == EACCES)
        return tl_fail_errno(error, "cannot stop a collector in %s", home->path);
    for (int64_t deadline = tl_clock() + STOP_PATIENCE; tl_clock() < deadline;) {
        tl_process holder;
        if (find_holder(home, &holder, &(bool){0}))
            return stop_holder(home, &holder, error);
        if (tl_home_collector(home) == 0)
            return 0;
        tl_sleep(POLL_INTERVAL);
    }
    return tl_fail(error, -ETIMEDOUT, "the collector of %s has been starting for a minute",
                   home->path);
}
