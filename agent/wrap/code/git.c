#include "agent/wrap/code/git.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/wrap/code/sources.h"
#include "proto/base/clock.h"

enum { LIFE_SECONDS = 10, WORDS_MAX = 64, STATUS_MAX = 4096 };

/* Only files of code are asked about. The job may rewrite tracked data, and git would pass that
 * through its filters. */
static _Noreturn void become_git(const char *top, const char *script, int output)
{
    const char *words[WORDS_MAX] = {"git",
                                    "--no-optional-locks",
                                    "-C",
                                    top,
                                    "-c",
                                    "core.fsmonitor=",
                                    "-c",
                                    "core.hooksPath=/dev/null",
                                    "status",
                                    "--porcelain=v2",
                                    "--branch",
                                    "--no-ahead-behind",
                                    "--no-renames",
                                    "--untracked-files=no",
                                    "--ignore-submodules",
                                    "--"};
    const char **next = words;
    while (*next)
        next++;
    tl_arena arena = {0};
    char extensions[] = TL_CODE_EXTENSIONS, *rest = extensions;
    while (rest)
        *next++ = tl_arena_printf(&arena, "*.%s", strsep(&rest, "|"));
    *next = script ? tl_arena_printf(&arena, ":(literal)%s", script) : NULL;

    /* A caller's GIT_DIR and the like are about some other repository. */
    char *settings[] = {tl_arena_printf(&arena, "HOME=%s", getenv("HOME") ?: "/"),
                        tl_arena_printf(&arena, "PATH=%s", getenv("PATH") ?: "/usr/bin:/bin"),
                        "GIT_NO_LAZY_FETCH=1", NULL};
    dup2(output, STDOUT_FILENO);
    int nothing = open("/dev/null", O_RDWR);
    dup2(nothing, STDIN_FILENO);
    dup2(nothing, STDERR_FILENO);
    closefrom(STDERR_FILENO + 1);
    signal(SIGALRM, SIG_DFL);
    sigprocmask(SIG_SETMASK, &(sigset_t){0}, NULL);
    alarm(LIFE_SECONDS); /* in case nobody is left to kill it */
    execvpe("git", (char *const *)words, settings);
    _exit(EXIT_FAILURE);
}

/* Git is a grandchild in a session of its own, so that nothing takes it for part of the job. */
void tl_git_ask(tl_git *self, const char *top, const char *script)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return;
    pid_t child = fork();
    if (child == 0) {
        if (setsid() > 0 && fork() == 0)
            become_git(top, script, ends[1]);
        _exit(EXIT_SUCCESS);
    }
    close(ends[1]);
    if (child < 0) {
        close(ends[0]);
        return;
    }
    waitpid(child, NULL, 0);
    *self = (tl_git){.group = child, .answer = ends[0], .asked = tl_clock()};
}

/* Lines that begin with `#` are about the branch, and each of the others is a changed file. */
static void read_status(tl_git *self)
{
    const char *status = tl_buffer_text(&self->status);
    if (sscanf(status, "# branch.oid %64[0-9a-f]", self->commit) != 1)
        *self->commit = '\0';
    self->changed = strstr(status, "\n1 ") || strstr(status, "\nu ");
}

bool tl_git_await(tl_git *self, int64_t patience)
{
    while (self->group) {
        int64_t left = MAX(self->asked + patience - tl_clock(), 0);
        if (poll(&(struct pollfd){self->answer, POLLIN}, 1, (int)(left / TL_MILLISECOND)) != 1)
            break;
        char text[STATUS_MAX];
        ssize_t size = read(self->answer, text, sizeof text);
        tl_buffer_add(&self->status, text, (size_t)MAX(size, 0));
        if (size > 0 && self->status.size < STATUS_MAX)
            continue;
        read_status(self);
        close(self->answer);
        self->group = 0;
    }
    return *self->commit;
}

void tl_git_close(tl_git *self)
{
    if (self->group) {
        kill(-self->group, SIGKILL);
        close(self->answer);
    }
    tl_buffer_free(&self->status);
    *self = (tl_git){0};
}
