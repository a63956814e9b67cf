#include "agent/wrap/exec/job.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/lib/spool/process.h"
#include "proto/base/clock.h"
#include "proto/base/file.h"
#include "proto/base/hash.h"
#include "proto/wire/home.h"

enum {
    CANNOT_RUN = 126,
    NOT_FOUND = 127,
    /* A service manager or pkill signals processes one by one, and may get to the witness later. */
    WITNESS_GRACE = 20 * TL_MILLISECOND,
    WITNESS_PATIENCE_MS = 2000,
};

static sigset_t only(int number)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    return set;
}

void tl_job_open(tl_job *self)
{
    *self = (tl_job){.witness_line = -1};
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &self->callers_mask);
    /* Were it ignored, the job's status would be thrown away. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &self->callers_sigchld);
    self->signals = signalfd(-1, &all, SFD_NONBLOCK | SFD_CLOEXEC);
    /* Now, so that recording cannot use up the descriptors that starting the job needs. */
    if (pipe2(self->error_pipe, O_CLOEXEC) < 0)
        self->error_pipe[0] = -1;
}

/* ---- The witness ---- */

static _Noreturn void be_witness(const tl_job *self, int line, const char *shown)
{
    /* Whatever picks processes by name or arguments must not take this one for the wrapper. */
    prctl(PR_SET_NAME, TL_WITNESS_NAME);
    memset(program_invocation_name, ' ', (size_t)(shown - program_invocation_name));
    dup2(line, 0);
    closefrom(1);
    for (unsigned char number; read(0, &number, 1) == 1;) {
        sigset_t asked = only(number);
        bool seen = sigtimedwait(&asked, NULL, &(struct timespec){0, WITNESS_GRACE}) == number;
        send(0, &seen, 1, MSG_NOSIGNAL);
    }
    /* The wrapper has been killed, and whoever did that meant every command of the line. */
    tl_process observer = tl_process_self();
    if (self->is_shell && tl_process_check(&self->process, &observer) == TL_ALIVE) {
        kill(self->pid, SIGSTOP);
        (void)tl_process_tree_signal(&self->process, SIGKILL);
    }
    _exit(0);
}

static void start_witness(tl_job *self, const char *shown)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return;
    if ((self->witness = fork()) == 0)
        be_witness(self, ends[1], shown);
    close(ends[1]);
    self->witness_line = ends[0];
}

static void dismiss_witness(tl_job *self)
{
    if (self->witness > 0 && kill(self->witness, SIGKILL) == 0)
        waitpid(self->witness, NULL, 0);
    close(self->witness_line);
    self->witness = self->witness_line = -1;
}

static bool was_witnessed(tl_job *self, unsigned char number)
{
    bool seen = false;
    if (send(self->witness_line, &number, 1, MSG_NOSIGNAL) != 1 ||
        poll(&(struct pollfd){self->witness_line, POLLIN}, 1, WITNESS_PATIENCE_MS) != 1 ||
        read(self->witness_line, &seen, 1) != 1)
        dismiss_witness(self);
    return seen;
}

/* ---- A job that calls `tapline` gets the one that runs it ---- */

/* Where shells look when there is no PATH. */
#define USUAL_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

/* Whether the first `tapline` in these folders is `program`. */
static bool leads_to(const char *folders, const char *program)
{
    while (*folders) {
        int size = (int)strcspn(folders, ":");
        tl_file_name file, real;
        snprintf(file.text, sizeof file.text, "%.*s/tapline", size, folders);
        if (*folders == '/' && access(file.text, X_OK) == 0)
            return realpath(file.text, real.text) && strcmp(real.text, program) == 0;
        folders += size + (folders[size] == ':');
    }
    return false;
}

/* The program's own folder would bring other programs with it, so the home has a folder that holds
 * only a link to it. */
static bool make_link_folder(const char *program, tl_file_name *folder)
{
    tl_home home;
    tl_error error;
    if (tl_home_find(&home, &error) < 0 || tl_home_create(&home, &error) < 0)
        return false;
    uint64_t key = tl_hash(program, strlen(program));
    *folder = tl_home_file(&home, "bin/%016" PRIx64, key);
    (void)mkdir(tl_home_file(&home, "bin").text, 0700);
    (void)mkdir(folder->text, 0700);
    (void)!symlink(program, tl_home_file(&home, "bin/%016" PRIx64 "/tapline", key).text);
    return leads_to(folder->text, program);
}

/* The PATH to give the job, which the caller frees; or NULL if the present one will do. */
static char *path_for_job(void)
{
    const char *given = getenv("PATH");
    tl_file_name program, folder;
    if (!realpath("/proc/self/exe", program.text) || (given && leads_to(given, program.text)))
        return NULL;
    /* With no usable home the job must still run. Put last, the program's folder hides nothing. */
    char *path;
    int size = make_link_folder(program.text, &folder)
                   ? asprintf(&path, "%s:%s", folder.text, given ?: USUAL_PATH)
                   : asprintf(&path, "%s:%s", given ?: USUAL_PATH, dirname(program.text));
    return size < 0 ? NULL : path;
}

/* ---- Starting ---- */

/* Returns only if the command cannot be run. */
static void become(const tl_job *self, char *const *command, const int streams[2], pid_t wrapper)
{
    /* SIGKILL cannot be forwarded, but whoever sends it means the job. A shell is left to the
     * witness, which can find its commands only while it lives. */
    if (!self->is_shell)
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != wrapper)
        raise(SIGKILL);
    dup2(streams[0], STDOUT_FILENO);
    dup2(streams[1], STDERR_FILENO);
    char *path = path_for_job();
    if (path)
        setenv("PATH", path, 1);
    free(path);
    sigaction(SIGCHLD, &self->callers_sigchld, NULL);
    sigprocmask(SIG_SETMASK, &self->callers_mask, NULL);
    execvp(command[0], command);
}

/* Returns 0, or the errno that kept the command from running. */
static int spawn(tl_job *self, char *const *command, const int streams[2], const char *shown)
{
    const int *error_pipe = self->error_pipe;
    if (self->signals < 0 || error_pipe[0] < 0)
        return EMFILE;
    /* The job's orphans become this process's children, so that `stop` can find them. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t wrapper = getpid();
    if ((self->pid = fork()) == 0) {
        become(self, command, streams, wrapper);
        (void)!write(error_pipe[1], &errno, sizeof errno);
        _exit(CANNOT_RUN);
    }
    int code = self->pid < 0 ? errno : 0;
    close(error_pipe[1]);
    self->process = tl_process_of(self->pid);
    /* Second, so that it cannot have seen a signal that the job was too late for. */
    start_witness(self, shown);
    if (read(error_pipe[0], &code, sizeof code) > 0)
        waitpid(self->pid, NULL, 0);
    close(error_pipe[0]);
    return code;
}

void tl_job_let_go_of(int fd)
{
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    dup3(nothing, fd, O_CLOEXEC);
    close(nothing);
}

void tl_job_let_go_of_inherited(void)
{
    tl_job_let_go_of(STDIN_FILENO);
    DIR *listing = opendir("/proc/self/fd");
    for (struct dirent *entry; listing && (entry = readdir(listing));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (fd > STDERR_FILENO && fcntl(fd, F_GETFD) == 0)
            close(fd);
    }
    if (listing)
        closedir(listing);
}

int tl_job_start(tl_job *self, char *const *command, const int streams[2], const char *shown,
                 tl_error *error)
{
    int code = spawn(self, command, streams, shown);
    if (code == 0) {
        tl_job_let_go_of_inherited();
        return 0;
    }
    self->ended = true;
    self->status = code == ENOENT ? NOT_FOUND : CANNOT_RUN;
    if (code == ENOENT && !strchr(command[0], '/'))
        return tl_fail(error, -code, "%s: command not found in the PATH, which is %s", command[0],
                       getenv("PATH") ?: "not set");
    if (code == ENOENT && access(command[0], F_OK) == 0)
        return tl_fail(error, -code,
                       "cannot run %s: its interpreter was not found; check its #! line, and that "
                       "its lines do not end in CR LF",
                       command[0]);
    tl_error_set_system(error, -code, "cannot run %s", command[0]);
    return -code;
}

/* ---- Running ---- */

static void reap_orphans(const tl_job *self)
{
    siginfo_t child = {0};
    while (waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0 && child.si_pid &&
           child.si_pid != self->pid && child.si_pid != self->witness &&
           waitpid(child.si_pid, NULL, 0) > 0)
        child.si_pid = 0;
}

static void look_at_job(tl_job *self)
{
    reap_orphans(self);
    int status;
    while (!self->ended &&
           wait4(self->pid, &status, WNOHANG | WUNTRACED | WCONTINUED, &self->usage) > 0) {
        self->stopped_by = WIFSTOPPED(status) ? WSTOPSIG(status) : 0;
        self->ended = WIFEXITED(status) || WIFSIGNALED(status);
        self->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
        self->status = self->signal ? 128 + self->signal : WEXITSTATUS(status);
    }
}

static void forward(tl_job *self, int number)
{
    bool to_group = was_witnessed(self, (unsigned char)number);
    bool missed = !self->ended && (!to_group || getpgid(self->pid) != getpgrp());
    /* A shell that is told to end leaves its commands running. */
    if (missed && self->is_shell && number == SIGTERM)
        (void)tl_process_tree_signal(&self->process, number);
    else if (missed)
        kill(self->pid, number);
    self->interrupted |= number == SIGINT;
    self->told_to_end |=
        number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT;
    if (number == SIGTSTP || number == SIGTTIN || number == SIGTTOU || number == SIGCONT)
        self->told_to_stop = number != SIGCONT;
}

int tl_job_take_signal(tl_job *self)
{
    struct signalfd_siginfo about;
    if (read(self->signals, &about, sizeof about) != sizeof about)
        return 0;
    int number = (int)about.ssi_signo;
    if (number == SIGCHLD)
        look_at_job(self);
    else if ((pid_t)about.ssi_pid != getpid())
        forward(self, number);
    return number;
}

void tl_job_follow_stop(tl_job *self)
{
    /* A job that was stopped by its own pid will be continued by it, and this process would not. */
    bool suspended_itself = self->stopped_by == SIGTSTP && tcgetpgrp(STDERR_FILENO) == getpgrp();
    if (!self->stopped_by || !(self->told_to_stop || suspended_itself))
        return;
    sigset_t stop = only(self->stopped_by);
    raise(self->stopped_by);
    pthread_sigmask(SIG_UNBLOCK, &stop, NULL);
    pthread_sigmask(SIG_BLOCK, &stop, NULL);
    self->told_to_stop = false;
    self->stopped_by = 0;
}

void tl_job_close(tl_job *self)
{
    while (tl_job_take_signal(self))
        continue;
    dismiss_witness(self);
    close(self->signals);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    sigprocmask(SIG_SETMASK, &self->callers_mask, NULL);
}

void tl_job_share_fate(const tl_job *self)
{
    if (!self->signal)
        return;
    prctl(PR_SET_DUMPABLE, 0); /* a core of this process could overwrite the job's */
    sigset_t fatal = only(self->signal);
    signal(self->signal, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &fatal, NULL);
    raise(self->signal);
}

/* ---- Kills for want of memory ---- */

/* What follows `mark` in the first line of a small file that has it, or NULL. A line is taken to
 * begin with a LF. */
static const char *find_line(const char *path, const char *mark, char *text, size_t size)
{
    *text = '\n';
    (void)tl_read_start(path, text + 1, size - 1);
    char *found = strstr(text, mark);
    if (!found)
        return NULL;
    found += strlen(mark);
    *strchrnul(found, '\n') = '\0';
    return found;
}

int64_t tl_oom_kills(const char *root)
{
    static const struct {
        const char *mark, *mount, *file;
    } versions[] = {{":memory:", "/memory", "memory.oom_control"}, {"\n0::", "", "memory.events"}};
    for (size_t i = 0; i < TL_COUNT(versions); i++) {
        char path[PATH_MAX], text[16 * PATH_MAX]; /* each controller has a line with a path */
        snprintf(path, sizeof path, "%s/proc/self/cgroup", root);
        const char *group = find_line(path, versions[i].mark, text, sizeof text);
        if (!group)
            continue;
        snprintf(path, sizeof path, "%s/sys/fs/cgroup%s%s/%s", root, versions[i].mount, group,
                 versions[i].file);
        const char *count = find_line(path, "\noom_kill ", text, sizeof text);
        if (count)
            return strtoll(count, NULL, 10);
    }
    return -1;
}
