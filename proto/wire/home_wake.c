/* Starts a collector from inside a user's program, without disturbing that program. */
#include <dlfcn.h>
#include <fcntl.h>
#include <libgen.h>
#include <link.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "proto/base/buffer.h"
#include "proto/wire/home.h"

enum { LAUNCHER_STACK_SIZE = 256 << 10 };

static bool found_in(const char *folder, size_t size, const char *name, tl_file_name *program)
{
    snprintf(program->text, sizeof program->text, "%.*s/%s", (int)size, folder, name);
    return folder[0] == '/' && access(program->text, X_OK) == 0;
}

/* The program that belongs with this code comes before whichever is on the PATH. */
static bool find_program(tl_file_name *program)
{
    tl_file_name own;
    if (realpath("/proc/self/exe", own.text) && strcmp(strrchr(own.text, '/'), "/tapline") == 0) {
        *program = own;
        return true;
    }
    Dl_info symbol;
    struct link_map *object;
    if (dladdr1((void *)find_program, &symbol, (void **)&object, RTLD_DL_LINKMAP) &&
        object->l_name[0] && realpath(object->l_name, own.text)) {
        const char *folder = dirname(own.text);
        if (found_in(folder, strlen(folder), "tapline", program) ||
            found_in(folder, strlen(folder), "../bin/tapline", program))
            return true;
    }
    const char *folders = secure_getenv("PATH");
    while (folders && *folders) {
        size_t size = strcspn(folders, ":");
        if (found_in(folders, size, "tapline", program))
            return true;
        folders += size + (folders[size] == ':');
    }
    return false;
}

struct launch {
    tl_file_name program;
    char *environment[4];
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    int result;
};

static int plan_files(posix_spawn_file_actions_t *files, const char *log, int lock)
{
    bool failed = posix_spawn_file_actions_adddup2(files, lock, TL_HOME_LOCK_FD) ||
                  posix_spawn_file_actions_addclosefrom_np(files, TL_HOME_LOCK_FD + 1) ||
                  posix_spawn_file_actions_addopen(files, 0, "/dev/null", O_RDWR, 0) ||
                  posix_spawn_file_actions_adddup2(files, 0, 1) ||
                  posix_spawn_file_actions_addopen(
                      files, 2, log, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW, 0600) ||
                  posix_spawn_file_actions_addchdir_np(files, "/");
    return failed ? -ENOMEM : 0;
}

static void plan_signals(posix_spawnattr_t *attributes)
{
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_setsigmask(attributes, &none);
    posix_spawnattr_setsigdefault(attributes, &all);
    posix_spawnattr_setflags(attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
}

/* The collector works in another folder, so the key's file is given by its whole path. */
static void pass_on_key(char **settings, tl_buffer *file_setting)
{
    static const char key[] = TL_PRIVATE_KEY_VARIABLE "=";
    char **entry = environ;
    while (entry && *entry && strncmp(*entry, key, sizeof key - 1) != 0)
        entry++;
    if (entry && *entry)
        *settings++ = *entry;
    const char *file = secure_getenv(TL_KEY_FILE_VARIABLE);
    if (!file || !*file)
        return;
    char *whole = realpath(file, NULL);
    tl_buffer_printf(file_setting, TL_KEY_FILE_VARIABLE "=%s", whole ?: file);
    free(whole);
    if (*tl_buffer_text(file_setting))
        *settings = file_setting->data;
}

static int launcher(void *argument)
{
    struct launch *launch = argument;
    char *arguments[] = {launch->program.text, "serve", "--on-demand", NULL};
    pid_t collector;
    launch->result = -posix_spawn(&collector, launch->program.text, &launch->files,
                                  &launch->attributes, arguments, launch->environment);
    return 0;
}

/* The collector's parent is a launcher that exits at once. That shares the caller's memory, so no
 * pages are copied and no fork handler runs; and it has no exit signal, so the job gets no SIGCHLD
 * and its own wait() never meets a stranger. */
static int run_launcher(struct launch *launch)
{
    char *stack = malloc(LAUNCHER_STACK_SIZE);
    if (!stack)
        return -ENOMEM;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pid_t pid = clone(launcher, stack + LAUNCHER_STACK_SIZE, CLONE_VM | CLONE_VFORK, launch);
    if (pid < 0)
        launch->result = tl_errno();
    else
        waitpid(pid, NULL, __WCLONE);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    free(stack);
    return launch->result;
}

int tl_home_wake(const tl_home *self)
{
    /* Whoever gets the lock starts the collector, so 200 jobs that begin together start one. */
    int lock = tl_home_lock(self);
    if (lock < 0)
        return lock == -EAGAIN ? 0 : lock;

    char setting[sizeof self->path + 16];
    snprintf(setting, sizeof setting, "TAPLINE_HOME=%s", self->path);
    struct launch launch = {.environment = {setting}};
    tl_buffer key_file = {0};
    pass_on_key(launch.environment + 1, &key_file);
    posix_spawn_file_actions_init(&launch.files);
    posix_spawnattr_init(&launch.attributes);
    plan_signals(&launch.attributes);

    int result = find_program(&launch.program) ? 0 : -ENOENT;
    if (result == 0)
        result = plan_files(&launch.files, tl_home_file(self, "collector.log").text, lock);
    if (result == 0)
        result = run_launcher(&launch);
    posix_spawnattr_destroy(&launch.attributes);
    posix_spawn_file_actions_destroy(&launch.files);
    tl_buffer_free(&key_file);
    close(lock);
    return result;
}
