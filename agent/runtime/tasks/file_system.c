/* The file system task: copies, moves, makes and deletes files and folders. */
#include <ctype.h>
#include <fcntl.h>
#include <fts.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/runtime/engine/task.h"
#include "proto/base/file.h"

enum { OPERATION, SOURCE, DESTINATION, INTO, OVERWRITE };

static const tl_key keys[] = {
    [OPERATION] = {"operation", .required = true}, [SOURCE] = {"source", TL_KEY_FILE, true},
    [DESTINATION] = {"destination", TL_KEY_FILE},  [INTO] = {"into", TL_KEY_FILE},
    [OVERWRITE] = {"overwrite", TL_KEY_BOOL},      {0},
};

/* Those before DELETE have a destination. */
enum { COPY, MOVE, RENAME, COPY_FOLDER, MOVE_FOLDER, DELETE, CREATE, DELETE_FOLDER, EMPTY_FOLDER };

static const char *const operations[] = {
    "copy",   "move",          "rename",        "copy folder",  "move folder",
    "delete", "create folder", "delete folder", "empty folder", NULL,
};

typedef struct {
    tl_context *context;
    const char *source, *destination;
    bool overwrite;
} job;

static bool is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static int check_free(const job *self, const char *path, tl_error *error)
{
    if (self->overwrite || faccessat(AT_FDCWD, path, F_OK, AT_SYMLINK_NOFOLLOW) < 0)
        return 0;
    return tl_fail(error, -EEXIST, "%s exists already; set 'overwrite' to replace it", path);
}

static int copy_file(const job *self, const char *from, const char *to, tl_error *error)
{
    enum { STRIDE = 64 << 20 };
    struct stat status = {0};
    tl_output output = {0};
    int in = open(from, O_RDONLY | O_CLOEXEC);
    int result = in < 0 || fstat(in, &status) < 0 ? tl_fail_errno(error, "cannot read %s", from)
                                                  : check_free(self, to, error);
    if (result == 0)
        result = tl_output_open(&output, to, status.st_mode & ACCESSPERMS, error);
    for (ssize_t sent; result == 0 && (sent = sendfile(output.fd, in, NULL, STRIDE)) != 0;)
        result = sent < 0 ? tl_fail_errno(error, "cannot copy %s to %s", from, to)
                          : tl_context_check_canceled(self->context, error);
    if (result == 0)
        result = tl_output_keep(&output, error);
    tl_output_close(&output);
    if (in >= 0)
        close(in);
    return result;
}

static int delete_file(const char *path, tl_error *error)
{
    return unlink(path) < 0 && errno != ENOENT ? tl_fail_errno(error, "cannot delete %s", path) : 0;
}

static int move_file(const job *self, const char *from, const char *to, tl_error *error)
{
    int result = check_free(self, to, error);
    if (result < 0 || rename(from, to) == 0)
        return result;
    if (errno != EXDEV)
        return tl_fail_errno(error, "cannot move %s to %s", from, to);
    return (result = copy_file(self, from, to, error)) < 0 ? result : delete_file(from, error);
}

static int make_folders(const job *self, const char *path, tl_error *error)
{
    char *part = tl_arena_printf(self->context->arena, "%s/", path);
    if (!part)
        return tl_fail_memory(error);
    for (char *slash = part; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (!is_folder(part) && mkdir(part, ACCESSPERMS) < 0)
            return tl_fail_errno(error, "cannot make the folder %s", part);
    }
    return 0;
}

/* ---- Whole folders. Links inside one are never followed. ---- */

static int walk(const job *self, int (*visit)(const job *, const FTSENT *, tl_error *),
                tl_error *error)
{
    if (!is_folder(self->source))
        return tl_fail(error, -ENOTDIR, "there is no folder %s", self->source);
    char *roots[] = {(char *)self->source, NULL};
    FTS *tree = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
    if (!tree)
        return tl_fail_errno(error, "cannot list %s", self->source);
    int result = 0;
    for (const FTSENT *entry; result == 0 && (entry = fts_read(tree));) {
        errno = entry->fts_errno;
        result = errno ? tl_fail_errno(error, "cannot read %s", entry->fts_path)
                       : visit(self, entry, error);
    }
    fts_close(tree);
    return result;
}

static int delete_inside(const job *self, const FTSENT *entry, tl_error *error)
{
    if (entry->fts_level > 0 && entry->fts_info != FTS_D && remove(entry->fts_path) < 0)
        return tl_fail_errno(error, "cannot delete %s", entry->fts_path);
    return tl_context_check_canceled(self->context, error);
}

static int delete_folder(const job *self, tl_error *error)
{
    int result = walk(self, delete_inside, error);
    if (result == 0 && remove(self->source) < 0)
        return tl_fail_errno(error, "cannot delete %s", self->source);
    return result;
}

static int copy_entry(const job *self, const FTSENT *entry, tl_error *error)
{
    char link[PATH_MAX] = "";
    const char *from = entry->fts_path;
    const char *to = tl_arena_printf(self->context->arena, "%s/%s", self->destination,
                                     from + strnlen(from, strlen(self->source)));
    if (!to)
        return tl_fail_memory(error);
    if (entry->fts_info == FTS_D || entry->fts_info == FTS_DP)
        return make_folders(self, to, error);
    if (entry->fts_info == FTS_F)
        return copy_file(self, from, to, error);
    int result = check_free(self, to, error);
    if (result == 0 && (readlink(from, link, sizeof link - 1) < 0 || delete_file(to, NULL) < 0 ||
                        symlink(link, to) < 0))
        return tl_fail_errno(error, "cannot copy %s to %s", from, to);
    return result;
}

/* What is left of a real path that is this folder or lies inside it; or NULL. */
static const char *below(const char *folder, const char *path)
{
    size_t size = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    return strncmp(path, folder, size) == 0 && strchr("/", path[size]) ? path + size : NULL;
}

static int copy_folder(const job *self, tl_error *error)
{
    char from[PATH_MAX], to[PATH_MAX], again[2 * PATH_MAX];
    if (!realpath(self->source, from))
        return tl_fail_errno(error, "cannot read %s", self->source);
    int result = make_folders(self, self->destination, error);
    if (result < 0)
        return result;
    if (!realpath(self->destination, to))
        return tl_fail_errno(error, "cannot read %s", self->destination);
    /* From a/b to a, the files of a/b/b would land in a/b, which a move then deletes. */
    snprintf(again, sizeof again, "%s%s", from, below(to, from) ?: "");
    if (below(from, to) || (below(to, from) && is_folder(again)))
        return tl_fail(error, -EINVAL, "cannot put %s inside itself", self->source);
    return walk(self, copy_entry, error);
}

static int move_folder(const job *self, tl_error *error)
{
    if (is_folder(self->source) &&
        renameat2(AT_FDCWD, self->source, AT_FDCWD, self->destination, RENAME_NOREPLACE) == 0)
        return 0;
    int result = copy_folder(self, error);
    return result < 0 ? result : delete_folder(self, error);
}

/* ---- The task ---- */

static int choose_operation(const tl_context *context, tl_error *error)
{
    const tl_setting *settings = context->settings;
    int operation = tl_setting_choose(&settings[OPERATION], operations, error);
    bool into = settings[INTO].node;
    if (settings[OPERATION].text && operation >= 0 && operation < DELETE &&
        (into ? operation > MOVE || settings[DESTINATION].node : !settings[DESTINATION].node))
        return tl_refuse(context->task->element.place, error, "to %s, this task needs %s",
                         operations[operation],
                         operation <= MOVE ? "either 'destination' or 'into'" : "'destination'");
    return operation;
}

static int check(tl_context *context, tl_error *error)
{
    context->changes_files = true;
    int operation = choose_operation(context, error);
    return operation < 0 ? operation : 0;
}

/* SSIS moves a file into a folder, but takes a whole name too. Only an extension tells that from a
 * folder that is missing, whose name each file of a loop would take in turn. */
static bool wants_folder(const job *self, int operation)
{
    if (self->context->settings[INTO].node)
        return true;
    if (operation != MOVE || !self->context->scope.package->is_ssis)
        return false;
    for (const char *dot = basename(self->destination); (dot = strchr(dot, '.')); dot++)
        if (isalpha((unsigned char)dot[1]))
            return false;
    return true;
}

static int operate(job *self, int operation, tl_error *error)
{
    if (operation <= MOVE && wants_folder(self, operation) && !is_folder(self->destination))
        return tl_fail(error, -ENOTDIR, "there is no folder %s to %s the file into",
                       self->destination, operations[operation]);
    if (operation <= MOVE && is_folder(self->destination) &&
        !(self->destination = tl_arena_printf(self->context->arena, "%s/%s", self->destination,
                                              basename(self->source))))
        return tl_fail_memory(error);
    switch (operation) {
    case COPY:
        return copy_file(self, self->source, self->destination, error);
    case MOVE:
    case RENAME:
        return move_file(self, self->source, self->destination, error);
    case COPY_FOLDER:
        return copy_folder(self, error);
    case MOVE_FOLDER:
        return move_folder(self, error);
    case DELETE:
        return delete_file(self->source, error);
    case CREATE:
        if (!self->overwrite && is_folder(self->source))
            return tl_fail(error, -EEXIST, "the folder %s exists already", self->source);
        return make_folders(self, self->source, error);
    case DELETE_FOLDER:
        return delete_folder(self, error);
    default:
        return walk(self, delete_inside, error);
    }
}

/* A name that was joined from an empty variable must not cost the user everything. */
static int check_deletable(const tl_context *context, const char *folder, tl_error *error)
{
    char real[PATH_MAX], own[PATH_MAX];
    if (!realpath(folder, real) || !realpath(context->scope.package->folder, own))
        return 0;
    if (below(real, own))
        return tl_fail(error, -EPERM, "%s holds the package itself, and is not deleted", real);
    return 0;
}

static int run(tl_context *context, tl_error *error)
{
    const tl_setting *settings = context->settings;
    int operation = choose_operation(context, error);
    if (operation < 0)
        return operation;
    job self = {context, settings[SOURCE].text, settings[INTO].text ?: settings[DESTINATION].text,
                tl_setting_is_on(&settings[OVERWRITE], operation == CREATE)};
    int result = operation >= DELETE_FOLDER ? check_deletable(context, self.source, error) : 0;
    if (result == 0)
        result = operate(&self, operation, error);
    return tl_at(context->task->element.place, result, error);
}

const tl_task_kind tl_file_system_task = {"file system", TAPLINE_TASK, keys, check, run};
