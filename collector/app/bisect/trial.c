#include "collector/app/bisect/trial.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/lib/recorder/recorder.h"
#include "agent/wrap/exec.h"
#include "collector/answers/why/cause.h"
#include "proto/base/file.h"
#include "proto/csv/record.h"

enum { STDERR_READ = 1 << 20 }; /* from its end */

static sigset_t awaited, callers_mask;

void tl_trials_begin(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    signal(SIGCHLD, SIG_DFL);
    sigaddset(&awaited, SIGCHLD);
    struct sigaction action;
    for (size_t i = 0; i < TL_COUNT(numbers); i++)
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&awaited, numbers[i]);
    sigprocmask(SIG_BLOCK, &awaited, &callers_mask);
    setenv(TL_UNRECORDED_VARIABLE, "1", 1);
    setenv(TL_WARNED_VARIABLE, "1", 1);
}

/* Returns an errno, as posix_spawn does. */
static int start(char *const *command, int input, int errors, pid_t *pid)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
    posix_spawnattr_setsigmask(&attributes, &callers_mask);
    int code = posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO)
                   ?: posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
    code =
        code ?: posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    code = code ?: posix_spawnp(pid, *command, &actions, &attributes, command, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return code;
}

/* It is not reaped until its group has been killed, so the number cannot be another's by then. */
static int await(tl_trial *self, pid_t pid, int64_t deadline)
{
    int number = SIGCHLD;
    for (siginfo_t ended = {0}; number == SIGCHLD || number < 0;) {
        int64_t left = deadline - tl_clock();
        waitid(P_PID, (id_t)pid, &ended, WEXITED | WNOHANG | WNOWAIT);
        if (ended.si_pid || (self->timed_out = left <= 0))
            break;
        number =
            sigtimedwait(&awaited, NULL, &(struct timespec){left / TL_SECOND, left % TL_SECOND});
    }
    kill(-pid, SIGKILL);
    kill(pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(pid, &self->status, 0));
    return number == SIGCHLD || number < 0 ? 0 : -EINTR;
}

/* The last of the gravest lines. An indented one is a traceback's source code, or a detail. */
static void find_error(tl_trial *self, tl_span text)
{
    tl_plain_line line;
    for (int gravest = -1; text.size;) {
        tl_span next = tl_csv_take_line(&text);
        if (!tl_span_trimmed(next).size || tl_cause_is_broken_pipe(next))
            continue;
        tl_plain_line_read(&line, next);
        tl_severity severity = tl_severity_of(&line);
        int rank = tl_is_space(*next.data)       ? 0
                   : severity == TL_SAYS_WARNING ? 1
                                                 : 2 + (int)severity;
        if (rank >= gravest)
            self->error = line;
        gravest = MAX(gravest, rank);
    }
}

int tl_trial_run(tl_trial *self, char *const *command, int input, int64_t limit, tl_error *error)
{
    *self = (tl_trial){0};
    int errors = tl_scratch_open();
    if (errors < 0)
        return tl_fail_errno(error, "cannot write in %s", tl_scratch_folder());
    fcntl(errors, F_SETFL, O_APPEND); /* a script may open /dev/stderr anew */
    pid_t pid = 0;
    int result = -start(command, input, errors, &pid);
    if (result != 0)
        tl_error_set_system(error, result, "cannot run %s", *command);
    else
        result = await(self, pid, tl_clock() + limit);
    tl_buffer text = {0};
    lseek(errors, MAX(lseek(errors, 0, SEEK_END) - STDERR_READ, 0), SEEK_SET);
    (void)tl_read_all(errors, STDERR_READ, &text);
    if (!self->timed_out)
        find_error(self, tl_buffer_span(&text));
    tl_buffer_free(&text);
    close(errors);
    return result;
}

bool tl_trials_agree(const tl_trial *one, const tl_trial *other)
{
    tl_pattern first, second;
    tl_pattern_read(&first, &one->error);
    tl_pattern_read(&second, &other->error);
    return one->timed_out == other->timed_out && one->status == other->status &&
           tl_span_equal((tl_span){first.text, first.size}, (tl_span){second.text, second.size});
}

const char *tl_trial_describe(const tl_trial *self, tl_error *out)
{
    if (self->timed_out)
        tl_error_set(out, "no end within the time limit");
    else if (WIFSIGNALED(self->status))
        tl_error_set(out, "SIG%s", sigabbrev_np(WTERMSIG(self->status)) ?: "NAL");
    else
        tl_error_set(out, "exit %d", WEXITSTATUS(self->status));
    if (self->status && self->error.size)
        tl_error_append(out, ": %.200s", self->error.text);
    return out->text;
}
