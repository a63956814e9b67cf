#include "agent/wrap/code/version.h"

#include <inttypes.h>
#include <stdio.h>

#include "proto/base/clock.h"
#include "proto/base/hash.h"
#include "proto/wire/provenance.h"

/* Git usually answers before the job starts. If not, it has until the job ends, and at least this
 * long. */
#define START_PATIENCE (25 * TL_MILLISECOND)
#define END_PATIENCE   TL_SECOND

static void record_file(tl_code *self, const char *name, const char *value)
{
    tapline_detail(self->task, tl_arena_printf(&self->sources.arena, TL_CODE_FILE "%s", name),
                   value);
}

static bool is_output(const tl_hash_table *outputs, const tl_source *file, tl_buffer *family)
{
    tl_buffer_clear(family);
    for (const char *at = file->name; *at; at++)
        tl_buffer_add(family, at, !tl_is_digit(*at));
    return tl_hash_table_find(outputs, tl_buffer_span(family)) != TL_NO_KEY;
}

/* `outputs` has names without their digits, so that the dumps of earlier nights are known too. */
static void record_files(tl_code *self, const tl_sources *sources, const tl_hash_table *outputs)
{
    tl_buffer family = {0};
    uint64_t version = 0;
    char hash[17];
    for (size_t i = 0; i < sources->files.count; i++) {
        const tl_source *file = tl_sources_file(sources, i);
        bool is_script = i == 0 && sources->has_script;
        if (!is_script && is_output(outputs, file, &family)) {
            record_file(self, file->name, TL_CODE_WRITTEN);
            continue;
        }
        snprintf(hash, sizeof hash, "%016" PRIx64, file->hash);
        if (is_script)
            tapline_detail(self->task, "script",
                           tl_arena_printf(&self->sources.arena, "%s, hash %s", file->path, hash));
        record_file(self, file->name, hash);
        uint64_t both[] = {file->hash, tl_hash(file->name, strlen(file->name))};
        version += tl_hash(both, sizeof both);
    }
    snprintf(hash, sizeof hash, "%016" PRIx64, version);
    if (sources->files.count)
        tapline_detail(self->task, TL_CODE_VERSION, hash);
    if (sources->incomplete)
        tapline_detail(self->task, "code", "there is too much of it to record every file");
    tl_buffer_free(&family);
}

/* The repository is the script's, or else that of the next file, or else the working folder's. */
static void ask_git(tl_code *self, tl_git *git)
{
    tl_sources *sources = &self->sources;
    const char *top = NULL, *script = NULL;
    for (size_t i = 0; !top && i < sources->files.count && i < 2; i++) {
        const char *path = tl_sources_file(sources, i)->path;
        top = tl_folder_holding(path, ".git", &sources->arena);
        script = top ? path + strlen(top) + 1 : NULL;
    }
    if (!top && sources->folders.count)
        top = tl_folder_holding(tl_sources_folder(sources, 0)->path, ".git", &sources->arena);
    if (top)
        tl_git_ask(git, top, script);
}

static void record_commit(tl_code *self, tl_git *git, int64_t patience)
{
    if (tl_git_await(git, patience))
        tapline_detail(self->task, TL_CODE_COMMIT,
                       tl_arena_printf(&self->sources.arena, "%s%s", git->commit,
                                       git->changed ? TL_CODE_UNCOMMITTED : ""));
}

void tl_code_begin(tl_code *self, tapline_task *task, char *const *command)
{
    *self = (tl_code){task, command};
    tl_sources_find(&self->sources, command);
    ask_git(self, &self->git);
    record_files(self, &self->sources, &(tl_hash_table){0});
    record_commit(self, &self->git, START_PATIENCE);
}

/* Adds the files of one search that the other lacks, or has in another state. */
static void find_outputs(const tl_sources *one, const tl_sources *other, tl_hash_table *outputs)
{
    tl_buffer family = {0};
    for (size_t i = 0; i < one->files.count; i++) {
        const tl_source *file = tl_sources_file(one, i);
        const tl_source *twin = tl_hash_table_get(&other->files, tl_span_of(file->path));
        if ((!twin || twin->hash != file->hash || twin->modified != file->modified) &&
            !is_output(outputs, file, &family))
            tl_hash_table_add(outputs, tl_buffer_span(&family));
    }
    tl_buffer_free(&family);
}

/* A job that begins with `git pull` rewrites its files too, and then runs them. */
static bool has_pulled(tl_code *self)
{
    tl_git now = {0};
    if (*self->git.commit)
        ask_git(self, &now);
    bool moved = tl_git_await(&now, END_PATIENCE) && strcmp(now.commit, self->git.commit) != 0;
    if (moved)
        record_commit(self, &now, 0);
    tl_git_close(&now);
    return moved;
}

void tl_code_end(tl_code *self)
{
    if (!self->task)
        return;
    if (self->git.group)
        record_commit(self, &self->git, END_PATIENCE);
    tl_sources after = {.earlier = &self->sources.files};
    tl_hash_table outputs = {0};
    tl_sources_find(&after, self->command);
    find_outputs(&self->sources, &after, &outputs);
    find_outputs(&after, &self->sources, &outputs);
    if (outputs.count && has_pulled(self)) {
        record_files(self, &after, &(tl_hash_table){0});
    } else if (outputs.count) {
        record_files(self, &after, &outputs);
        record_files(self, &self->sources, &outputs);
    }
    tl_hash_table_free(&outputs);
    tl_sources_free(&after);
    tl_sources_free(&self->sources);
    tl_git_close(&self->git);
}
