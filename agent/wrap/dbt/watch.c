#include "agent/wrap/dbt/watch.h"

#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/lib/spool/process.h"
#include "agent/wrap/dbt/results.h"
#include "proto/base/clock.h"
#include "proto/base/file.h"
#include "proto/base/hash.h"
#include "proto/base/thread.h"

#define RESULTS "run_results.json"
#define PROJECT "dbt_project.yml"

/* Holds the UUID of the run whose dbt an outer `exec` already watches. */
#define WATCHED_VARIABLE "TAPLINE_DBT_WATCHED"

#define FILE_TIME_LAG (10 * TL_MILLISECOND) /* the kernel dates files by a coarser clock */

/* dbt takes longer than LOOK_MS to start. */
enum { LOOK_MS = 700, TARGETS_MAX = 256, RESULTS_BYTES_MAX = 256 << 20, LIST_BYTES_MAX = 1 << 20 };

typedef struct {
    const char *folder;
    int64_t modified, size; /* of its results, when they were last read */
    bool is_backdated;      /* the times in them are from before the job */
    tl_error problem;
} target;

/* ---- Where the results are ---- */

static const char *resolve(tl_dbt *self, const char *folder, const char *path)
{
    return *path == '/' ? path : tl_arena_printf(&self->arena, "%s/%s", folder, path) ?: "/";
}

static void add_target(tl_dbt *self, const char *project, const char *path)
{
    const char *folder = resolve(self, project, path);
    target *slot = self->targets.count < TARGETS_MAX
                       ? tl_hash_table_put(&self->targets, tl_span_of(folder))
                       : NULL;
    if (slot && !slot->folder)
        slot->folder = tl_arena_text(&self->arena, folder) ?: "/";
}

/* The value of an option or a variable, in a list whose items each end with a NUL. */
static const char *value_in(const tl_buffer *list, const char *name)
{
    size_t size = strlen(name);
    for (size_t at = 0; at < list->size; at += strlen(list->data + at) + 1)
        if (strncmp(list->data + at, name, size) == 0 && at + size < list->size &&
            strchr("=", list->data[at + size]))
            return list->data + at + size + 1;
    return NULL;
}

static void read_list(int64_t pid, const char *file, tl_buffer *list)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%lld/%s", (long long)pid, file);
    if (tl_read_file(path, LIST_BYTES_MAX, list) < 0 || !*tl_buffer_text(list))
        list->size = 0;
}

static void add_target_of(tl_dbt *self, int64_t pid, const tl_buffer *words)
{
    tl_buffer variables = {0};
    read_list(pid, "environ", &variables);
    char link[64], *working;
    snprintf(link, sizeof link, "/proc/%lld/cwd", (long long)pid);
    if ((working = realpath(link, NULL))) {
        const char *project = value_in(words, "--project-dir")
                                  ?: value_in(&variables, "DBT_ENGINE_PROJECT_DIR")
                                  ?: value_in(&variables, "DBT_PROJECT_DIR")
                                  ?: tl_folder_holding(working, PROJECT, &self->arena) ?: working;
        add_target(self, resolve(self, working, project),
                   value_in(words, "--target-path")
                       ?: value_in(&variables, "DBT_ENGINE_TARGET_PATH")
                       ?: value_in(&variables, "DBT_TARGET_PATH") ?: "target");
    }
    free(working);
    tl_buffer_free(&variables);
}

/* dbt is a process's program, or the script of its interpreter. */
static bool is_dbt(const tl_buffer *words)
{
    for (size_t at = 0, operands = 0; at < words->size && operands < 2;
         at += strlen(words->data + at) + 1) {
        if (strcmp(basename(words->data + at), "dbt") == 0)
            return true;
        operands += words->data[at] != '-';
    }
    return false;
}

static void look_at_processes(tl_dbt *self)
{
    tl_buffer tree = {0}, words = {0};
    tl_process root = tl_process_self();
    tl_buffer_add(&tree, &root, sizeof root);
    tl_process_tree_grow(&tree);
    for (size_t i = 1; i < tree.size / sizeof root; i++, tl_buffer_clear(&words)) {
        const tl_process *process = (const tl_process *)tree.data + i;
        read_list(process->pid, "cmdline", &words);
        uint64_t key[] = {(uint64_t)process->pid, process->start_ticks};
        size_t known = self->seen.count;
        if (is_dbt(&words) &&
            tl_hash_table_add(&self->seen, (tl_span){(char *)key, sizeof key}) == known) {
            self->last_began = tl_wall_time(); /* its process may have been the shell's before */
            add_target_of(self, process->pid, &words);
        }
    }
    tl_buffer_free(&tree);
    tl_buffer_free(&words);
}

/* ---- Reading them ---- */

/* A file that is half written is read again when it has changed. One with old times in it may come
 * from a machine with another clock, or be an earlier night's that the job restored for dbt to
 * read. So it counts only if it is the last, and was written after the job and its last dbt began.
 */
static void read_results(tl_dbt *self, target *each, bool is_last)
{
    char path[PATH_MAX];
    struct stat about;
    snprintf(path, sizeof path, "%s/" RESULTS, each->folder);
    if (stat(path, &about) < 0 || !S_ISREG(about.st_mode))
        return;
    int64_t modified = about.st_mtim.tv_sec * TL_SECOND + about.st_mtim.tv_nsec;
    if (modified == each->modified && about.st_size == each->size &&
        !(is_last && each->is_backdated))
        return;
    *each = (target){each->folder, modified, about.st_size};
    tl_buffer text = {0};
    int result = tl_read_file(path, RESULTS_BYTES_MAX, &text);
    uint64_t hash = tl_hash(tl_buffer_text(&text), text.size);
    tl_span key = {(char *)&hash, sizeof hash}, results = tl_buffer_span(&text);
    if (result < 0)
        tl_error_set_system(&each->problem, result, "cannot read it");
    else if (tl_hash_table_find(&self->seen, key) == TL_NO_KEY)
        result = tl_dbt_record_results(self->task, results, self->since, 0, &each->problem);
    if (!(each->is_backdated = result == -ESTALE))
        tl_hash_table_add(&self->seen, key);
    else if (is_last && modified + FILE_TIME_LAG >= self->last_began)
        (void)tl_dbt_record_results(self->task, results, 0, modified, &each->problem);
    tl_buffer_free(&text);
}

/* A target that does not exist yet is watched for in the folder above it. */
static void read_targets(tl_dbt *self)
{
    for (size_t i = 0; i < self->targets.count; i++) {
        target *each = (target *)self->targets.values.data + i;
        char above[PATH_MAX];
        snprintf(above, sizeof above, "%.*s", (int)(strrchr(each->folder, '/') - each->folder),
                 each->folder);
        inotify_add_watch(self->changes, above, IN_CREATE | IN_MASK_ADD);
        inotify_add_watch(self->changes, each->folder, IN_CLOSE_WRITE | IN_MOVED_TO | IN_MASK_ADD);
        read_results(self, each, false);
    }
}

static bool has_news(int changes)
{
    _Alignas(struct inotify_event) char events[8192];
    ssize_t size = read(changes, events, sizeof events);
    for (ssize_t at = 0; at < size;) {
        const struct inotify_event *event = (const struct inotify_event *)(events + at);
        if (event->mask & IN_ISDIR || (event->len && strcmp(event->name, RESULTS) == 0))
            return true;
        at += (ssize_t)(sizeof *event + event->len);
    }
    return false;
}

static void *watch(void *argument)
{
    tl_dbt *self = argument;
    struct pollfd waits[] = {{self->stop, POLLIN}, {self->changes, POLLIN}};
    int64_t looked = tl_clock();
    read_targets(self);
    while (poll(waits, TL_COUNT(waits), LOOK_MS) >= 0 && !waits[0].revents) {
        bool is_due = tl_clock() - looked >= LOOK_MS * TL_MILLISECOND;
        if (is_due) {
            looked = tl_clock();
            look_at_processes(self);
        }
        if (has_news(self->changes) || is_due)
            read_targets(self);
    }
    return NULL;
}

/* ---- The whole ---- */

static void add_named_targets(tl_dbt *self, const tl_sources *sources)
{
    const tl_buffer *named = &sources->dbt_targets;
    const char *usual = getenv("DBT_ENGINE_TARGET_PATH") ?: getenv("DBT_TARGET_PATH") ?: "target";
    for (size_t i = 0; i < sources->folders.count; i++) {
        const char *folder = tl_sources_folder(sources, i)->path;
        const char *project = tl_folder_holding(folder, PROJECT, &self->arena) ?: folder;
        add_target(self, project, usual);
        for (size_t at = 0; at < named->size; at += strlen(named->data + at) + 1)
            add_target(self, project, named->data + at);
    }
}

/* What is there before the job is stale. */
static void note_old_results(tl_dbt *self)
{
    for (size_t i = 0; i < self->targets.count; i++) {
        target *each = (target *)self->targets.values.data + i;
        struct stat about;
        if (stat(resolve(self, each->folder, RESULTS), &about) == 0)
            *each = (target){each->folder, about.st_mtim.tv_sec * TL_SECOND + about.st_mtim.tv_nsec,
                             about.st_size};
    }
}

void tl_dbt_open(tl_dbt *self, tapline_task *task, const tl_sources *sources)
{
    if ((!sources->mentions_dbt && access(PROJECT, F_OK) < 0) ||
        strcmp(getenv(WATCHED_VARIABLE) ?: "", tapline_uuid(task)) == 0)
        return;
    setenv(WATCHED_VARIABLE, tapline_uuid(task), 1);
    int64_t now = tl_wall_time();
    *self = (tl_dbt){task, now, now, {sizeof(target)}, .changes = -1, .stop = -1};
    if (sources->mentions_dbt)
        add_named_targets(self, sources);
    note_old_results(self);
}

void tl_dbt_start(tl_dbt *self)
{
    if (!self->task)
        return;
    self->changes = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    self->stop = eventfd(0, EFD_CLOEXEC);
    self->has_thread = self->stop >= 0 && tl_thread_start(&self->thread, watch, self) == 0;
}

void tl_dbt_close(tl_dbt *self)
{
    if (!self->task)
        return;
    if (self->has_thread && eventfd_write(self->stop, 1) == 0)
        pthread_join(self->thread, NULL);
    for (size_t i = 0; i < self->targets.count; i++) {
        target *each = (target *)self->targets.values.data + i;
        read_results(self, each, true);
        if (*each->problem.text)
            tapline_warning(self->task, "dbt's results in %s/" RESULTS " are not recorded: %s",
                            each->folder, each->problem.text);
    }
    close(self->changes);
    close(self->stop);
    tl_hash_table_free(&self->targets);
    tl_hash_table_free(&self->seen);
    tl_arena_free(&self->arena);
}
