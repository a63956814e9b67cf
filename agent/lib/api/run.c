/* run.c - beginning a run, joining it from another process, and ending it or one of its tasks. */
#include <inttypes.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "agent/lib/api/path.h"
#include "agent/lib/recorder/config.h"
#include "proto/base/hash.h"
#include "proto/wire/provenance.h"

#define ROOT_PATH "\\Package"

/* "<run's UUID>:<task's key>:<task's package path>" */
#define TASK_VARIABLE "TAPLINE_TASK"

static tapline_task *open_outermost(const tl_uuid *run, uint64_t key, const char *package_path)
{
    tl_recorder *recorder = tl_recorder_open(run);
    tapline_task *task = recorder ? tl_task_new(recorder, key, package_path) : NULL;
    if (recorder && !task)
        tl_recorder_close(recorder);
    return task;
}

tapline_task *tapline_join(void)
{
    TL_KEEP_ERRNO;
    const char *setting = secure_getenv(TASK_VARIABLE);
    tl_uuid run = {""};
    if (!setting || strlen(setting) < sizeof run.text)
        return NULL;
    memcpy(run.text, setting, sizeof run.text - 1);
    char *end;
    uint64_t key = strtoull(setting + sizeof run.text, &end, 16);
    if (!tl_uuid_parse(run.text, &run) || *end != ':')
        return NULL;
    tapline_task *task = open_outermost(&run, key, end + 1);
    if (!task)
        return NULL;
    task->joined = true;
    TL_HOLD_LOCK(task->recorder);
    tl_recorder_load_taps(task->recorder);
    return task;
}

/* The file's masks add to the run's own, and its last rows give way to the run's. */
static void configure(tl_recorder *recorder, const tapline_run_options *options)
{
    tl_control *control = recorder->control;
    const char *mask = options->mask ?: "";
    tl_config config = {.room = sizeof control->mask - 1 - strlen(mask)};
    if (tl_config_read(&config, &recorder->config_mistake) < 0) {
        tl_error_append(&recorder->config_mistake, "; every column is masked until that is fixed");
        mask = TL_EVERY_COLUMN;
        tl_buffer_free(&config.mask);
    }
    control->no_profiles = config.no_profiles || tl_config_environment_has_no_profiles();
    control->last_rows = options->last_rows ?: config.last_rows;
    snprintf(control->mask, sizeof control->mask, "%.*s%s", (int)config.mask.size,
             tl_buffer_span(&config.mask).data, mask);
    tl_buffer_free(&config.mask);
}

static int take_ownership(tl_recorder *recorder, const tapline_run_options *options)
{
    tl_control *control = recorder->control;
    if (options->mask && strlen(options->mask) >= sizeof control->mask)
        return tl_fail(&recorder->problem, -E2BIG, "the list of columns to mask is over %zu bytes",
                       sizeof control->mask - 1);
    if (!atomic_compare_exchange_strong(&control->phase, &(uint32_t){TL_RUN_UNOWNED},
                                        TL_RUN_CLAIMED))
        return tl_fail(&recorder->problem, -EALREADY, "the run %s has already begun",
                       recorder->run.text);
    atomic_fetch_add(&control->open_tasks, 1);
    control->owner_stream = recorder->stream.name.key;
    control->logging = (int16_t)options->logging;
    configure(recorder, options);
    atomic_store(&control->phase, TL_RUN_BEGUN);
    return 0;
}

/* Not getpwuid, which can wait for a directory server, and crashes when memory runs out. */
static char *user_name(char *scratch, size_t size)
{
    uid_t uid = geteuid();
    struct passwd entry, *user = NULL;
    FILE *users = fopen("/etc/passwd", "re");
    while (users && fgetpwent_r(users, &entry, scratch, size, &user) == 0 && user->pw_uid != uid)
        ;
    if (users)
        fclose(users);
    if (user)
        return user->pw_name;
    snprintf(scratch, size, "%u", uid);
    return secure_getenv("LOGNAME") ?: scratch;
}

static void record_begin(tapline_task *self, const char *package)
{
    static const Tapline__Logging levels[] = {
        [TAPLINE_LOG_NONE] = TAPLINE__LOGGING__NONE,
        [TAPLINE_LOG_PERFORMANCE] = TAPLINE__LOGGING__PERFORMANCE,
        [TAPLINE_LOG_VERBOSE] = TAPLINE__LOGGING__VERBOSE,
    };
    tl_recorder *recorder = self->recorder;
    char host[HOST_NAME_MAX + 1] = "", scratch[4096];
    gethostname(host, sizeof host - 1);

    Tapline__RunBegin begin = TAPLINE__RUN_BEGIN__INIT;
    begin.package = tl_recorder_clean_name(recorder, package, &self->arena);
    if ((size_t)recorder->control->logging < TL_COUNT(levels))
        begin.logging = levels[recorder->control->logging];
    begin.host = host;
    begin.user = user_name(scratch, sizeof scratch);
    begin.pid = (uint32_t)getpid();
    (void)tl_recorder_write(recorder, TL_PRIORITY_STRUCTURE, 0,
                            &TL_RECORD(RUN_BEGIN, run_begin, &begin));
}

static void claim_taps(tl_recorder *recorder, const char *package)
{
    int fault = tl_tap_file_claim(&recorder->home, package, recorder->run.text);
    if (fault < 0) { /* one that was missed may have a mask */
        tl_recorder_note_loss(recorder, fault, 1);
        snprintf(recorder->control->mask, sizeof recorder->control->mask, TL_EVERY_COLUMN);
    }
}

static void record_orchestrator_ids(tapline_task *self)
{
    static const char *const names[] = {TL_ORCHESTRATOR_ID_NAMES};
    for (size_t i = 0; i < TL_COUNT(names); i++) {
        const char *value = secure_getenv(names[i]);
        if (value && *value)
            tapline_parameter(self, names[i], value);
    }
}

static tapline_task *begin_run(const char *package, const tapline_run_options *options)
{
    tl_uuid run = tl_uuid_new();
    bool named_well = !options->uuid || tl_uuid_parse(options->uuid, &run);
    tapline_task *self = open_outermost(&run, 0, ROOT_PATH);
    if (!self || self->recorder->off)
        return self;
    tl_recorder *recorder = self->recorder;
    tl_recorder_lock(recorder);
    int result = named_well
                     ? take_ownership(recorder, options)
                     : tl_fail(&recorder->problem, -EINVAL, "'%s' is no UUID", options->uuid);
    if (result == 0) {
        record_begin(self, package);
        claim_taps(recorder, package);
        tl_recorder_load_taps(recorder);
    } else {
        tl_recorder_turn_off(recorder);
    }
    tl_recorder_unlock(recorder);
    record_orchestrator_ids(self);
    if (recorder->config_mistake.text[0])
        tapline_warning(self, "%s", recorder->config_mistake.text);
    return self;
}

tapline_task *tapline_run(const char *package, const tapline_run_options *options)
{
    TL_KEEP_ERRNO;
    options = options ?: &(tapline_run_options){0};
    package = package && *package ? package : program_invocation_short_name;
    tapline_task *nested = options->uuid ? NULL : tapline_join();
    if (!nested)
        return begin_run(package, options);
    TL_HOLD_LOCK(nested->recorder);
    nested->recorder->own_mask =
        options->mask ? tl_arena_text(&nested->arena, options->mask) ?: TL_EVERY_COLUMN : NULL;
    nested->recorder->own_last_rows = options->last_rows;
    (void)tl_task_descend(nested, package, NULL, false);
    return nested;
}

static int end_tree(tapline_task *self, tapline_outcome outcome)
{
    for (tapline_task *child = LIST_FIRST(&self->children), *next; child; child = next) {
        next = LIST_NEXT(child, siblings);
        end_tree(child, outcome);
    }
    tl_path_close_all(self);
    if (!self->parent)
        tl_profiling_finish_all(self->recorder);
    return tl_task_end(self, outcome);
}

int tapline_end(tapline_task *task, tapline_outcome outcome)
{
    TL_KEEP_ERRNO;
    if (!task)
        return 0;
    /* So that `tapline_end(run, 0)` or `(run, 1)`, which could mean either, is not taken for good.
     */
    if (outcome != TAPLINE_SUCCEEDED && outcome != TAPLINE_CANCELED)
        outcome = TAPLINE_FAILED;
    tl_recorder *recorder = task->recorder;
    bool outermost = !task->parent;
    tl_recorder_lock(recorder);
    int result = end_tree(task, outcome);
    tl_recorder_unlock(recorder);
    if (outermost)
        tl_recorder_close(recorder);
    return result;
}

const char *tapline_uuid(const tapline_task *task)
{
    return task ? task->recorder->run.text : NULL;
}

const char *tapline_problem(const tapline_task *task)
{
    TL_KEEP_ERRNO;
    if (!task)
        return "recording is off: out of memory";
    tl_recorder *recorder = task->recorder;
    TL_HOLD_LOCK(recorder);
    if (!recorder->problem.text[0] && tl_stream_is_deleted(&recorder->stream))
        tl_error_set(&recorder->problem, "the recording is incomplete: the spool in %s was deleted",
                     recorder->home.path);
    int cause = atomic_load(&recorder->control->loss_cause);
    if (cause && !recorder->problem.text[0])
        tl_error_set(&recorder->problem, "the recording is incomplete: %s", tl_loss_reason(cause));
    const tl_error *worst =
        recorder->problem.text[0] ? &recorder->problem : &recorder->config_mistake;
    return worst->text[0] ? worst->text : NULL;
}

/* It stays the same, since setenv never frees a setting, and tells nothing of the value. */
static uint64_t name_of(const tl_recorder *recorder, const tl_secret *secret)
{
    return tl_hash((uint64_t[]){recorder->stream.name.key, (uintptr_t)secret},
                   2 * sizeof(uint64_t));
}

static const char **list_settings(tapline_task *self)
{
    const tl_recorder *recorder = self->recorder;
    tl_arena *arena = &self->environment;
    tl_arena_clear(arena);
    size_t count = 0, most = 4; /* the three below, and the NULL */
    for (const tl_secret *secret = recorder->secrets.first; secret; secret = secret->next)
        most++;
    const char **settings = tl_arena_array(arena, most, sizeof *settings);
    if (!settings)
        return NULL;
    for (const tl_secret *secret = recorder->secrets.first; secret; secret = secret->next)
        if (secret->origin != TL_SECRET_IMPLIED)
            settings[count++] = tl_arena_printf(arena, TL_SECRET_VARIABLE "%016" PRIX64 "=%s",
                                                name_of(recorder, secret), secret->value.data);
    if (recorder->own_mask)
        settings[count++] = tl_arena_printf(arena, TL_MASK_VARIABLE "=%s,%s", recorder->own_mask,
                                            secure_getenv(TL_MASK_VARIABLE) ?: "");
    if (recorder->home.path[0])
        settings[count++] = tl_arena_printf(arena, "TAPLINE_HOME=%s", recorder->home.path);
    settings[count] = tl_arena_printf(arena, TASK_VARIABLE "=%s:%" PRIx64 ":%s",
                                      recorder->off ? TL_UNRECORDED_RUN : recorder->run.text,
                                      self->key, self->package_path);
    for (size_t i = 0; i <= count; i++)
        if (!settings[i])
            return NULL;
    return settings;
}

const char *const *tapline_environment(tapline_task *task)
{
    TL_KEEP_ERRNO;
    static const char *const none[] = {NULL};
    if (!task)
        return none;
    TL_HOLD_LOCK(task->recorder);
    const char **settings = list_settings(task);
    if (!settings)
        tl_recorder_note_loss(task->recorder, -ENOMEM, 1);
    return settings ?: none;
}
