#include "agent/lib/spool/process.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/base/file.h"

/* Fields of /proc/PID/stat, numbered as in proc(5). */
enum {
    STATE_FIELD = 3,
    PARENT_FIELD = 4,
    FLAGS_FIELD = 9,
    FAULTS_FIELD = 10,
    FIRST_TIME_FIELD = 14,
    LAST_TIME_FIELD = 17,
    THREADS_FIELD = 20,
    START_FIELD = 22,
};

enum { FORKED_FLAG = 0x40, WORDS_SIZE = 64 << 10 };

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

void tl_process_file(int64_t pid, const char *name, char *text, size_t size)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", (int)pid, name);
    if (tl_read_start(path, text, size) < 0)
        *text = '\0';
}

static bool read_stat(int64_t pid, char *text, size_t size)
{
    tl_process_file(pid, "stat", text, size);
    return *text;
}

bool tl_process_read(int64_t pid, tl_process_status *status)
{
    char text[1024];
    if (pid <= 0 || !read_stat(pid, text, sizeof text))
        return false;
    *status = (tl_process_status){pid, (int64_t)stat_number(text, PARENT_FIELD),
                                  stat_number(text, START_FIELD)};
    status->state = *stat_field(text, STATE_FIELD);
    status->busy = status->state == 'R' || status->state == 'D';
    status->forked = stat_number(text, FLAGS_FIELD) & FORKED_FLAG;
    status->faults = stat_number(text, FAULTS_FIELD);
    status->threads = stat_number(text, THREADS_FIELD);
    for (int field = FIRST_TIME_FIELD; field <= LAST_TIME_FIELD; field++)
        status->cpu_ticks += stat_number(text, field);
    const char *name = strchr(text, '('), *end = strrchr(text, ')');
    if (name && end > name)
        snprintf(status->name, sizeof status->name, "%.*s", (int)(end - name - 1), name + 1);
    return true;
}

void tl_process_words(int64_t pid, tl_buffer *words)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/cmdline", (int)pid);
    (void)tl_read_file(path, WORDS_SIZE, words);
    const char *last = memrchr(tl_buffer_span(words).data, '\0', words->size);
    words->size = last ? (size_t)(last + 1 - words->data) : 0;
}

static void list_ids(const char *folder, size_t most, tl_buffer *ids)
{
    DIR *listing = opendir(folder);
    for (struct dirent *entry; listing && most && (entry = readdir(listing));) {
        pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);
        if (id > 0 && most--)
            tl_buffer_add(ids, &id, sizeof id);
    }
    if (listing)
        closedir(listing);
}

void tl_process_list(tl_buffer *pids)
{
    list_ids("/proc", SIZE_MAX, pids);
}

size_t tl_process_threads(const tl_process_status *process, pid_t threads[TL_THREADS_MAX])
{
    threads[0] = (pid_t)process->pid;
    if (process->threads <= 1)
        return 1;
    char folder[32];
    snprintf(folder, sizeof folder, "/proc/%d/task", (int)process->pid);
    tl_buffer ids = {0};
    list_ids(folder, TL_THREADS_MAX, &ids);
    size_t count = ids.size / sizeof *threads;
    memcpy(threads, tl_buffer_span(&ids).data, ids.size);
    tl_buffer_free(&ids);
    return count;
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

/* ---- Descendants ---- */

enum { ROUNDS_MAX = 16 }; /* another user's process cannot be suspended, and may fork for ever */

static size_t count_of(const tl_buffer *tree)
{
    return tree->size / sizeof(tl_process);
}

static const tl_process *member(const tl_buffer *tree, size_t index)
{
    return (const tl_process *)tree->data + index;
}

static bool has(const tl_buffer *tree, const tl_process *process)
{
    for (size_t i = 0; i < count_of(tree); i++)
        if (member(tree, i)->pid == process->pid &&
            member(tree, i)->start_ticks == process->start_ticks)
            return true;
    return false;
}

/* It knows the collector by the arguments that tl_home_wake gives it. */
static bool is_collector(int64_t pid)
{
    static const char arguments[] = "serve\0--on-demand";
    char text[PATH_MAX + sizeof arguments] = "";
    tl_process_file(pid, "cmdline", text, PATH_MAX);
    return memcmp(text + strlen(text) + 1, arguments, sizeof arguments) == 0;
}

static void list_processes(tl_buffer *all)
{
    tl_buffer pids = {0};
    tl_process_list(&pids);
    for (size_t i = 0; i < pids.size / sizeof(pid_t); i++) {
        tl_process_status status;
        if (tl_process_read(((const pid_t *)pids.data)[i], &status) && status.pid != getpid())
            tl_buffer_add(all, &status, sizeof status);
    }
    tl_buffer_free(&pids);
}

bool tl_process_tree_grow(tl_buffer *tree)
{
    tl_buffer list = {0};
    list_processes(&list);
    const tl_process_status *all = (const tl_process_status *)list.data;
    tl_process observer = tl_process_self();
    size_t before = tree->size;
    for (size_t i = 0; i < count_of(tree); i++) {
        tl_process parent = *member(tree, i), child = observer;
        if (tl_process_check(&parent, &observer) != TL_ALIVE)
            continue;
        for (size_t k = 0; k < list.size / sizeof *all; k++) {
            child.pid = all[k].pid;
            child.start_ticks = all[k].start_ticks;
            if (all[k].parent == parent.pid && !has(tree, &child) && !is_collector(child.pid))
                tl_buffer_add(tree, &child, sizeof child);
        }
    }
    tl_buffer_free(&list);
    return tree->size > before;
}

/* Children go first, so that a parent which is continued never finds a child still suspended. */
static void signal_from(const tl_buffer *tree, size_t first, int number)
{
    for (size_t i = count_of(tree); i > first; i--)
        kill((pid_t)member(tree, i - 1)->pid, number);
}

/* The descendants are suspended until all have the signal. Otherwise one could fork a child that
 * misses it, or a script could see its command die and start the next. The root is not suspended,
 * because the shell that started it would take that for Ctrl-Z. */
int tl_process_tree_signal(const tl_process *root, int number)
{
    if (kill((pid_t)root->pid, 0) < 0)
        return tl_errno();
    tl_buffer tree = {0};
    tl_buffer_add(&tree, root, sizeof *root);
    for (size_t round = 0, known = 1; round < ROUNDS_MAX && tl_process_tree_grow(&tree); round++)
        for (; known < count_of(&tree); known++)
            kill((pid_t)member(&tree, known)->pid, SIGSTOP);
    signal_from(&tree, 1, number);
    kill((pid_t)root->pid, number);
    signal_from(&tree, 1, SIGCONT);
    tl_buffer_free(&tree);
    return 0;
}
