#include "agent/runtime/engine/subprocess.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/wrap/exec/command_line.h"
#include "agent/wrap/exec/output/lines.h"
#include "proto/base/clock.h"
#include "proto/base/file.h"
#include "proto/value/digits.h"

enum { OUT, ERR, STREAMS, GRACE_SECONDS = 5, LAST_LINE_MAX = 300 };

typedef struct {
    const tl_subprocess *process;
    tl_context *context;
    pid_t pid;
    int status;
    struct pollfd pipes[STREAMS];
    tl_lines lines[STREAMS];
    char last_line[LAST_LINE_MAX]; /* on stderr */
    bool timed_out;
} child;

/* Adds those that are not there yet. */
static void add_variables(tl_buffer *all, const char *const *more)
{
    for (; more && *more; more++) {
        const char *const *known = (const char *const *)all->data;
        size_t count = all->size / sizeof *known, size = strcspn(*more, "=") + 1, i = 0;
        while (i < count && strncmp(known[i], *more, size) != 0)
            i++;
        if (i == count)
            tl_buffer_add(all, (const void *)more, sizeof *more);
    }
}

/* Returns 0 or a positive errno, as posix_spawn does. */
static int spawn(child *self, const int standard[3])
{
    const tl_subprocess *process = self->process;
    tl_buffer variables = {0};
    add_variables(&variables, tapline_environment(self->context->recording));
    add_variables(&variables, process->variables);
    add_variables(&variables, (const char *const *)environ);
    tl_buffer_add(&variables, (const void *)&(char *){NULL}, sizeof(char *));

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int fd = 0; fd < 3; fd++)
        posix_spawn_file_actions_adddup2(&actions, standard[fd], fd);
    const char *folder = process->folder ?: self->context->scope.package->folder;
    posix_spawn_file_actions_addchdir_np(&actions, folder);
    posix_spawnattr_t attributes;
    sigset_t ignored;
    sigemptyset(&ignored);
    sigaddset(&ignored, SIGPIPE);
    sigaddset(&ignored, SIGXFSZ);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &ignored);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);

    int code = variables.failed
                   ? ENOMEM
                   : posix_spawnp(&self->pid, process->words[0], &actions, &attributes,
                                  (char *const *)process->words, (char *const *)variables.data);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    tl_buffer_free(&variables);
    return code;
}

static int start(child *self, tl_error *error)
{
    signal(SIGCHLD,
           SIG_DFL); /* were it ignored, as a parent can leave it, there would be no status */
    tl_span input = tl_span_of(self->process->input);
    int in = memfd_create("input", MFD_CLOEXEC), out[2] = {-1, -1}, err[2] = {-1, -1};
    bool ready = in >= 0 && tl_write_all(in, input.data, input.size) == 0 &&
                 lseek(in, 0, SEEK_SET) == 0 && pipe2(out, O_CLOEXEC) == 0 &&
                 pipe2(err, O_CLOEXEC) == 0;
    int standard[] = {in, out[1], err[1]};
    int code = ready ? spawn(self, standard) : errno;
    for (size_t i = 0; i < TL_COUNT(standard); i++)
        if (standard[i] >= 0)
            close(standard[i]);
    self->pipes[OUT] = (struct pollfd){out[0], POLLIN};
    self->pipes[ERR] = (struct pollfd){err[0], POLLIN};
    errno = code;
    return code ? tl_fail_errno(error, "cannot run %s", self->process->words[0]) : 0;
}

/* Only a whole line will do: a part of one could hold a part of a secret, which is not hidden. */
static void note_last_line(child *self, tl_span text, bool starts_line)
{
    const char *end = memrchr(text.data, '\n', text.size);
    tl_span lines = tl_span_trimmed(tl_span_first(text, end ? (size_t)(end - text.data) : 0));
    const char *before = memrchr(lines.data, '\n', lines.size);
    tl_span line = tl_span_after(lines, before ? (size_t)(before + 1 - lines.data) : 0);
    if (line.size && line.size < LAST_LINE_MAX && (before || starts_line))
        *(char *)mempcpy(self->last_line, line.data, line.size) = '\0';
}

static size_t read_stream(child *self, int stream)
{
    char data[1 << 16];
    ssize_t got = read(self->pipes[stream].fd, data, sizeof data);
    if (got == 0 || (got < 0 && errno != EINTR)) {
        close(self->pipes[stream].fd);
        self->pipes[stream].fd = -1;
    }
    tl_span text = {data, got > 0 ? (size_t)got : 0};
    tl_buffer *capture = self->process->captures[stream];
    if (!capture && stream == ERR)
        note_last_line(self, text, self->lines[ERR].line_size == 0);
    if (!capture)
        tl_lines_add(&self->lines[stream], text);
    else if (capture->size <= TL_CAPTURE_MAX)
        tl_buffer_add(capture, text.data, text.size);
    return text.size;
}

/* What it left running may hold the pipes for ever, so only what is in them now is read. */
static void finish_stream(child *self, int stream)
{
    int left = 0;
    if (self->pipes[stream].fd >= 0)
        ioctl(self->pipes[stream].fd, FIONREAD, &left);
    while (left > 0 && self->pipes[stream].fd >= 0)
        left -= (int)read_stream(self, stream);
    if (self->pipes[stream].fd >= 0)
        close(self->pipes[stream].fd);
    tl_lines_finish(&self->lines[stream]);
}

/* The caller refuses output over the limit, so there is no use in reading more. */
static bool capture_is_full(const child *self)
{
    for (int stream = 0; stream < STREAMS; stream++)
        if (self->process->captures[stream] &&
            self->process->captures[stream]->size > TL_CAPTURE_MAX)
            return true;
    return false;
}

static void watch(child *self)
{
    int64_t began = tl_clock(), told_to_end = 0;
    int wait_ms = 1;
    while (waitpid(self->pid, &self->status, WNOHANG) == 0) {
        int64_t now = tl_clock(), timeout = self->process->timeout;
        self->timed_out = timeout > 0 && (now - began) / TL_SECOND >= timeout;
        if (told_to_end && now - told_to_end > GRACE_SECONDS * TL_SECOND) {
            kill(-self->pid, SIGKILL);
        } else if (!told_to_end && (self->timed_out || capture_is_full(self) ||
                                    tl_context_check_canceled(self->context, NULL) < 0)) {
            kill(-self->pid, SIGTERM);
            told_to_end = now;
        }
        /* The child is likeliest to end just after it has written or closed a pipe. */
        bool readable = poll(self->pipes, STREAMS, wait_ms) > 0;
        wait_ms = readable ? 1 : wait_ms < 64 ? 2 * wait_ms : wait_ms;
        for (int stream = 0; readable && stream < STREAMS; stream++)
            if (self->pipes[stream].revents)
                read_stream(self, stream);
    }
}

static int judge(const child *self, tl_error *error)
{
    const tl_subprocess *process = self->process;
    int signal = WIFSIGNALED(self->status) ? WTERMSIG(self->status) : 0;
    int code = signal ? 128 + signal : WEXITSTATUS(self->status);
    tapline_exit_status(self->context->recording, code, signal);
    if (capture_is_full(self))
        return 0;
    if (self->timed_out)
        tl_error_set(error, "the command was ended after %" PRId64 " s", process->timeout);
    else if (signal)
        tl_error_set(error, "the command was killed by signal %d", signal);
    else if (process->success >= 0 && code != process->success)
        tl_error_set(error, "the command exited with status %d", code);
    else
        return tl_context_check_canceled(self->context, error);
    if (*self->last_line)
        tl_error_append(error, ": %s", self->last_line);
    return -ECHILD;
}

int tl_subprocess_run(const tl_subprocess *self, tl_context *context, tl_error *error)
{
    tapline_task *task = context->recording;
    child running = {
        self,
        context,
        .lines = {{task, TAPLINE_STDOUT, TL_LINES_MAX}, {task, TAPLINE_STDERR, TL_LINES_MAX}},
    };
    tapline_detail(task, "command",
                   tl_hide_in_words(task, (char *const *)self->words, context->arena));
    int result = start(&running, error);
    if (result == 0)
        watch(&running);
    for (int stream = 0; stream < STREAMS; stream++)
        finish_stream(&running, stream);
    if (result == 0)
        result = judge(&running, error);
    return tl_at(context->task->element.place, result, error);
}
