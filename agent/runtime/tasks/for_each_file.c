/* The for-each-file loop: runs its tasks once for each file of a folder. */
#include <fts.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "agent/runtime/engine/task.h"
#include "proto/base/names.h"

enum { TASKS, FOLDER, FILES, RECURSE, VARIABLE, GIVE };

static const tl_key keys[] = {
    [TASKS] = {"tasks", TL_KEY_LIST, true},
    [FOLDER] = {"folder", TL_KEY_FILE, true},
    [FILES] = {"files"},
    [RECURSE] = {"recurse", TL_KEY_BOOL},
    [VARIABLE] = {"variable"},
    [GIVE] = {"give"},
    {0},
};

enum { PATH, NAME, STEM };

static const char *const forms[] = {[PATH] = "path", [NAME] = "name", [STEM] = "stem", NULL};

/* As on Windows: any case, brackets are plain letters, and `*.*` needs no dot. */
static bool matches(const char *wanted, const char *file)
{
    tl_span pattern = tl_span_of(wanted), name = tl_span_of(file), after_star = {0}, retry = {0};
    if (!wanted || strcmp(wanted, "*.*") == 0)
        return true;
    while (name.size) {
        int32_t letter = pattern.size ? tl_name_take_folded(&pattern) : 0;
        if (letter == '*') {
            after_star = pattern;
            retry = name;
        } else if (tl_name_take_folded(&name) != letter && letter != '?') {
            if (!after_star.data)
                return false;
            (void)tl_name_take_folded(&retry);
            pattern = after_star;
            name = retry;
        }
    }
    return strspn(pattern.data, "*") == pattern.size;
}

static int by_name(const FTSENT **left, const FTSENT **right)
{
    return strcasecmp((*left)->fts_name, (*right)->fts_name)
               ?: strcmp((*left)->fts_name, (*right)->fts_name);
}

/* A package that names a Windows folder takes its files' paths apart at backslashes. */
static void add_path(const tl_setting *folder, const char *root, const char *path, tl_buffer *out)
{
    const char *written = folder->windows_path;
    if (!written) {
        tl_buffer_add_text(out, path);
        return;
    }
    tl_buffer_add(out, written,
                  strlen(written) - (strchr("\\/", written[strlen(written) - 1]) != NULL));
    for (const char *at = path + strlen(root); *at; at++)
        tl_buffer_add(out, *at == '/' ? "\\" : at, 1);
}

static void add_file(const tl_setting *folder, const char *root, const FTSENT *file, int form,
                     tl_buffer *out)
{
    const char *name = file->fts_name, *dot = form == STEM ? strrchr(name, '.') : NULL;
    if (form == PATH)
        add_path(folder, root, file->fts_path, out);
    else
        tl_buffer_add(out, name, dot ? (size_t)(dot - name) : strlen(name));
    tl_buffer_add_byte(out, '\0');
}

/* Adds what the variable is given for each, and a NUL. A link to a file counts as one, and a link
 * to a folder is not entered. */
static int list_files(const tl_setting *settings, tl_buffer *paths, tl_error *error)
{
    int form = tl_setting_choose(&settings[GIVE], forms, error);
    if (form < 0 || !settings[FOLDER].text)
        return form < 0 ? form : 0;
    char *roots[] = {realpath(settings[FOLDER].text, NULL), NULL};
    FTS *walk = roots[0] ? fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR, by_name) : NULL;
    int result = walk ? 0 : tl_fail_errno(error, "cannot list %s", settings[FOLDER].text);
    for (FTSENT *entry; result == 0 && (entry = fts_read(walk));) {
        struct stat status;
        if (entry->fts_info == FTS_D && entry->fts_level > 0 &&
            !tl_setting_is_on(&settings[RECURSE], false)) {
            fts_set(walk, entry, FTS_SKIP);
        } else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR ||
                   (entry->fts_level == 0 && entry->fts_info == FTS_F)) {
            errno = entry->fts_errno ?: ENOTDIR;
            result = tl_fail_errno(error, "cannot list %s", entry->fts_path);
        } else if (matches(settings[FILES].text, entry->fts_name) &&
                   stat(entry->fts_path, &status) == 0 && S_ISREG(status.st_mode)) {
            add_file(&settings[FOLDER], roots[0], entry, form, paths);
        }
    }
    if (walk)
        fts_close(walk);
    free(roots[0]);
    return paths->failed ? tl_fail_memory(error)
                         : tl_at(settings[FOLDER].node->place, result, error);
}

static int check(tl_context *context, tl_error *error)
{
    context->scope.files_unknown = context->scope.values_unknown = true; /* it may make no pass */
    int result = tl_context_check_tasks(context, error);
    if (result == 0)
        result = tl_context_assign_to(context, &context->settings[VARIABLE], tl_datum_of_text(""),
                                      error);
    tl_buffer paths = {0};
    if (result == 0 && !context->lenient)
        result = list_files(context->settings, &paths, error);
    tl_buffer_free(&paths);
    return result;
}

static int run(tl_context *context, tl_error *error)
{
    tl_buffer paths = {0};
    int result = list_files(context->settings, &paths, error);
    if (result == 0 && paths.size == 0) {
        tl_error_set(error, "no file in %s matches %s", context->settings[FOLDER].text,
                     context->settings[FILES].text ?: "*");
        tl_context_announce(context, &(tapline_event){TAPLINE_WARNING, error->text});
    }
    for (size_t at = 0; result == 0 && at < paths.size && !tl_context_has_failed(context);
         at += strlen(paths.data + at) + 1) {
        context->passes++;
        tl_datum file = tl_datum_of_text(paths.data + at);
        result = tl_context_assign_to(context, &context->settings[VARIABLE], file, error)
                     ?: tl_context_run_tasks(context, error);
    }
    tl_buffer_free(&paths);
    return result;
}

const tl_task_kind tl_for_each_file_task = {"for each file", TAPLINE_CONTAINER, keys, check, run};
