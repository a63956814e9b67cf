#include "agent/runtime/load/dtsx/loader.h"

#include "agent/lib/secrets/secrets.h"
#include "agent/runtime/engine/task.h"
#include "agent/runtime/load/dtsx/configurations.h"
#include "agent/runtime/load/dtsx/tasks.h"
#include "proto/base/arena.h"
#include "proto/base/names.h"

enum { CHILD_DEPTH_MAX = 32 };

static int parse(const char *file, tl_span text, tl_arena *arena, tl_xml **root, tl_error *error)
{
    tl_allow_for_text(arena, text.size);
    return tl_xml_parse(file, text, arena, root, error);
}

/* ---- A package ---- */

static int parse_package(const char *file, tl_span text, tl_arena *arena, tl_xml **root,
                         tl_error *error)
{
    int result = parse(file, text, arena, root, error);
    if (result < 0)
        return result;
    const tl_xml *format = tl_xml_member(*root, "Property", "Name", "PackageFormatVersion");
    long version = tl_xml_number(format);
    if (strcmp((*root)->name, "Executable") != 0 || !format)
        return tl_refuse((*root)->place, error,
                         "this is not an SSIS package: it has no PackageFormatVersion");
    if (version == 2 || version == 3)
        return tl_refuse(format->place, error,
                         "this package is in the format of SSIS %d, which is not supported; open "
                         "and save it with the tools for 2012 or later",
                         version == 2 ? 2005 : 2008);
    if (version != 6 && version != 8)
        return tl_refuse(format->place, error,
                         "PackageFormatVersion is %s, and only 6 and 8 are supported",
                         format->text);
    return 0;
}

static void warn_of_log_providers(tl_dtsx *self)
{
    const tl_xml *provider = tl_xml_first(self->root, "LogProviders");
    if (provider)
        tl_dtsx_warn(self, provider,
                     "its log providers are not written to; the run's events are in the catalog");
}

static void translate(tl_dtsx_loading *loading, tl_package *package, tl_xml *root)
{
    tl_dtsx self = {loading, package, root, "\\Package"};
    package->is_ssis = package->keep_going = true;
    tl_dtsx_configure(&self);
    package->description =
        *tl_xml_get(root, "Description") ? tl_xml_get(root, "Description") : NULL;
    package->parameters = tl_dtsx_parameters(&self);
    warn_of_log_providers(&self);
    tl_task whole = {0};
    package->root.kind = NULL; /* which marks it as unfinished */
    tl_dtsx_executable(&self, root, &whole);
    package->root = whole;
}

/* ---- Its children ---- */

static tl_package *load_child(tl_dtsx *self, const tl_xml *at, tl_project_file *file)
{
    tl_dtsx_loading *loading = self->loading;
    tl_xml *root;
    tl_error error;
    if (tl_project_fetch(loading->project, file, &error) < 0 ||
        parse_package(tl_dtsx_printf(self, "%s", file->path), file->text, loading->arena, &root,
                      &error) < 0) {
        tl_dtsx_reject(self, at, "%s", error.text);
        return NULL;
    }
    tl_package *child = tl_dtsx_array(self, 1, sizeof *child);
    child->name =
        tl_dtsx_printf(self, "%.*s", (int)(strrchr(file->name, '.') - file->name), file->name);
    child->folder = self->package->folder;
    child->load = self->package->load;
    loading->packages[file - loading->project->files] = child;
    loading->depth++;
    translate(loading, child, root);
    loading->depth--;
    return child;
}

tl_package *tl_dtsx_child(tl_dtsx *self, const tl_xml *at, const char *name)
{
    tl_dtsx_loading *loading = self->loading;
    tl_project_file *file = tl_project_find(loading->project, name);
    if (!file)
        tl_dtsx_reject(self, at, "the project has no package '%s'", name);
    if (!file || self->disabled)
        return NULL;
    tl_package *child = loading->packages[file - loading->project->files];
    if (child ? !child->root.kind : loading->depth == CHILD_DEPTH_MAX) {
        tl_dtsx_reject(self, at, "%s executes itself, or packages nest over %d deep", name,
                       CHILD_DEPTH_MAX);
        return NULL;
    }
    child = child ?: load_child(self, at, file);
    for (size_t i = 0; child && i < child->paths.count; i++) {
        tl_path_name path = child->paths.names[i];
        path.package_path = tl_dtsx_printf(self, "%s%s", self->package_path,
                                           path.package_path + strlen("\\Package"));
        tl_dtsx_declare_path(self, path, child->paths.columns[i]);
    }
    return child;
}

/* ---- Its project ---- */

tl_project *tl_dtsx_keep_project(tl_dtsx *self, const tl_xml *at)
{
    tl_error error;
    if (!self->loading->kept->count &&
        tl_project_copy(self->loading->kept, self->loading->project, &error) < 0)
        tl_dtsx_reject(self, at, "%s", error.text);
    return self->loading->kept;
}

static int read_project(tl_dtsx_loading *self, const char *file, tl_package *package,
                        tl_error *error)
{
    tl_project *project = self->project;
    self->packages = tl_arena_array(self->arena, project->count, sizeof *self->packages);
    if (!self->packages)
        return tl_fail_memory(error);
    for (size_t i = 0; i < project->count; i++) {
        tl_project_file *each = &project->files[i];
        if (strcmp(each->name, basename(file)) == 0)
            self->packages[i] = package;
        if (tl_package_names_file(each->name))
            continue;
        const char *path = tl_arena_text(self->arena, each->path);
        tl_xml *root;
        int result = path ? tl_project_fetch(project, each, error) : tl_fail_memory(error);
        if (result < 0 || (result = parse(path, each->text, self->arena, &root, error)) < 0)
            return result;
        if (tl_name_equal(each->name, TL_PROJECT_PARAMETERS)) {
            self->parameters = root;
        } else {
            root->next = self->managers;
            self->managers = root;
        }
    }
    return 0;
}

static int try_translating(tl_dtsx_loading *self, tl_package *package, tl_xml *root,
                           tl_error *error)
{
    if (setjmp(self->out_of_memory))
        return tl_fail(error, -ENOMEM, "%s needs more memory than there is, or over %zu MiB",
                       root->place.file, self->arena->limit >> 20);
    translate(self, package, root);
    package->diagnostics = self->diagnostics;
    package->diagnostic_count = self->diagnostic_count;
    return 0;
}

int tl_dtsx_load(tl_package *package, const char *file, tl_span text, tl_project *project,
                 tl_error *error)
{
    tl_dtsx_loading self = {&package->arena, project, &package->project};
    tl_xml *root;
    const char *path = tl_arena_text(self.arena, file);
    int result = path ? parse_package(path, text, self.arena, &root, error) : tl_fail_memory(error);
    if (result == 0 && (result = read_project(&self, file, package, error)) == 0)
        result = try_translating(&self, package, root, error);
    tl_buffer_free(&self.scratch);
    return result;
}

/* ---- Passwords ---- */

static bool shows_password(const tl_xml *at)
{
    if (strcmp(at->name, "Password") == 0)
        return *at->text && !tl_xml_attribute(at, "Encrypted") && !tl_xml_attribute(at, "Salt");
    if (strcmp(at->name, "VariableValue") == 0)
        return tl_has_credential(at->text) ||
               tl_secrets_would_guess(tl_xml_get(at->parent, "ObjectName"), at->text);
    return tl_has_credential(tl_xml_get(at, "ConnectionString")) ||
           tl_has_credential(tl_xml_get(at, "Arguments"));
}

int tl_dtsx_check_storable(const tl_project_file *file, tl_error *error)
{
    tl_arena arena = {0};
    tl_xml *root = NULL;
    int result = parse(file->path, file->text, &arena, &root, error);
    for (const tl_xml *at = root; result == 0 && at; at = tl_xml_following(at, root))
        if (shows_password(at))
            result = tl_refuse(at->place, error,
                               "a password is written here, so the file cannot be stored; take it "
                               "out, and give the connection with --connection-env");
    tl_arena_free(&arena);
    return result;
}
