#include "agent/lib/spool/process.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/base/file.h"

/* Fields of /proc/PID/stat, numbered as in proc(5). */
enum { STATE_FIELD = 3, PARENT_FIELD = 4, THREADS_FIELD = 20, START_FIELD = 22 };

/* The second field is a name that may hold anything, so count from its closing bracket. */
static const char *stat_field(const char *text, int field)
{
    const char *space = strrchr(text, ')');
    for (int i = STATE_FIELD; space && i <= field; i++)
        space = strchr(space + 1, ' ');
    return space ? space + 1 : "";
}

static uint64_t stat_number(const char *text, int field)
{
    return strtoull(stat_field(text, field), NULL, 10);
}

static bool read_stat(int64_t pid, char *text, size_t size)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/stat", (int)pid);
    return tl_read_start(path, text, size) == 0 && *text;
}

bool tl_process_read(int64_t pid, tl_process_status *status)
{
    char text[1024];
    if (pid <= 0 || !read_stat(pid, text, sizeof text))
        return false;
    *status = (tl_process_status){pid, (int64_t)stat_number(text, PARENT_FIELD),
                                  stat_number(text, START_FIELD)};
    const char *name = strchr(text, '('), *end = strrchr(text, ')');
    if (name && end > name)
        snprintf(status->name, sizeof status->name, "%.*s", (int)(end - name - 1), name + 1);
    return true;
}

int64_t tl_process_parent(int64_t pid)
{
    tl_process_status status;
    return tl_process_read(pid, &status) ? status.parent : 0;
}

tl_process tl_process_self(void)
{
    tl_process self = {.pid = getpid()};
    char text[1024];
    if (tl_read_start("/proc/sys/kernel/random/boot_id", text, sizeof text) == 0 && *text)
        memcpy(&self.boot, text, sizeof self.boot);
    if (tl_read_start("/proc/self/stat", text, sizeof text) == 0)
        self.start_ticks = stat_number(text, START_FIELD);
    struct stat namespace;
    if (stat("/proc/self/ns/pid", &namespace) == 0)
        self.pid_namespace = namespace.st_ino;
    return self;
}

tl_process tl_process_of(int64_t pid)
{
    tl_process process = tl_process_self();
    tl_process_status status;
    process.pid = pid;
    process.start_ticks = tl_process_read(pid, &status) ? status.start_ticks : 0;
    return process;
}

bool tl_process_is_of_another_boot(const tl_process *process, const tl_process *observer)
{
    return process->boot && observer->boot && process->boot != observer->boot;
}

tl_liveness tl_process_check(const tl_process *process, const tl_process *observer)
{
    if (tl_process_is_of_another_boot(process, observer))
        return TL_DEAD;
    if (process->pid_namespace != observer->pid_namespace)
        return TL_OUT_OF_SIGHT;
    char text[1024];
    /* A failure to read may be ours, such as having no descriptor left. */
    if (!read_stat(process->pid, text, sizeof text))
        return kill((pid_t)process->pid, 0) < 0 && errno == ESRCH ? TL_DEAD : TL_ALIVE;
    /* Likewise, the process may not have been able to read its own start. */
    if (process->start_ticks && stat_number(text, START_FIELD) != process->start_ticks)
        return TL_DEAD;
    /* A process whose first thread has left shows as a zombie while the others work on. */
    bool zombie = strchr("ZX", *stat_field(text, STATE_FIELD));
    return zombie && stat_number(text, THREADS_FIELD) <= 1 ? TL_DEAD : TL_ALIVE;
}
