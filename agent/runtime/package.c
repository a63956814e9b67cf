#include "agent/runtime/package.h"

#include <stdio.h>
#include <stdlib.h>

#include "agent/runtime/task.h"
#include "agent/runtime/yaml_loader.h"
#include "proto/names.h"

enum { FILE_SIZE_MAX = 4 << 20 };

bool tl_package_names_file(const char *file)
{
    const char *ending = strrchr(file, '.');
    return ending && (tl_name_equal(ending, ".yaml") || tl_name_equal(ending, ".yml"));
}

int tl_package_read(const char *file, tl_buffer *text, tl_error *error)
{
    if (!tl_buffer_room(text, FILE_SIZE_MAX + 1))
        return tl_fail_memory(error);
    FILE *stream = fopen(file, "re");
    if (stream)
        text->size = fread(text->data, 1, FILE_SIZE_MAX + 1, stream);
    int result = !stream || ferror(stream) ? tl_fail_errno(error, "cannot read %s", file) : 0;
    if (stream)
        fclose(stream);
    if (text->size > FILE_SIZE_MAX)
        return tl_fail(error, -EFBIG, "%s is not a package: one has at most %d MiB", file,
                       FILE_SIZE_MAX >> 20);
    return result;
}

int tl_package_load(const char *file, tl_span text, tl_package **package, tl_error *error)
{
    tl_package *self = calloc(1, sizeof *self);
    if (!self)
        return tl_fail_memory(error);
    self->root.kind = &tl_sequence_task;
    const char *name = basename(file), *dot = strrchr(name, '.');
    self->name = tl_arena_copy(&self->arena, name, dot ? (size_t)(dot - name) : strlen(name));
    self->folder = name == file ? "." : tl_arena_copy(&self->arena, file, (name - file - 1) ?: 1);
    int result =
        self->name && self->folder ? tl_yaml_load(self, file, text, error) : tl_fail_memory(error);
    if (result < 0) {
        tl_package_free(self);
        return result;
    }
    *package = self;
    return 0;
}

void tl_package_free(tl_package *self)
{
    if (!self)
        return;
    for (tl_package *child = self->children, *next; child; child = next) {
        next = child->sibling;
        tl_package_free(child);
    }
    tl_arena_free(&self->arena);
    free(self);
}

void tl_package_adopt(const tl_package *self, tl_package *child)
{
    child->sibling = self->children;
    ((tl_package *)self)->children = child;
}

const char *tl_package_name(const tl_package *self)
{
    return self->name;
}

const char *tl_package_description(const tl_package *self)
{
    return self->description;
}

tl_declarations tl_package_parameters(const tl_package *self)
{
    return self->parameters;
}

int tl_package_check_argument(const tl_package *self, const tl_argument *argument, tl_error *error)
{
    tl_arena arena = {0};
    tl_scope scope;
    int result = tl_scope_open(&scope, self, &(tl_arguments){argument, 1}, NULL, &arena, error);
    tl_scope_close(&scope);
    tl_arena_free(&arena);
    return result;
}

int tl_package_identify(const tl_package *self, tl_argument *argument, tl_error *error)
{
    int index = tl_scope_find_parameter(self, argument->name, error);
    if (index < 0)
        return index;
    argument->name = self->parameters.items[index].field.name;
    argument->sensitive |= self->parameters.items[index].sensitive;
    return 0;
}

/* Checks it or runs it, inside a context that stands for whoever started it. */
static int open_package(const tl_package *self, const tl_arguments *arguments, tl_context *outside,
                        tl_error *error)
{
    tl_scope *scope = &outside->scope;
    outside->package_path = "\\Package";
    int result = tl_scope_open(scope, self, arguments, outside->execution, outside->arena, error);
    if (result == 0 && !outside->lenient)
        result = tl_scope_check_required(scope, error);
    if (result == 0)
        result = outside->execution ? tl_context_run_package(outside, scope, error)
                                    : tl_context_check_package(outside, scope, error);
    tl_scope_close(scope);
    return result;
}

static int check(const tl_package *self, const tl_arguments *arguments, tl_context *outside,
                 tl_package_paths *paths, tl_error *error)
{
    int result = open_package(self, arguments, outside, error);
    if (result == 0)
        *paths = outside->paths;
    return result;
}

int tl_package_check(const tl_package *self, const tl_arguments *arguments, tl_arena *arena,
                     tl_package_paths *paths, tl_error *error)
{
    return check(self, arguments, &(tl_context){.arena = arena}, paths, error);
}

int tl_package_list_paths(const tl_package *self, const tl_arguments *arguments, tl_arena *arena,
                          tl_package_paths *paths, tl_error *error)
{
    static const tl_arguments none;
    return check(self, arguments ? arguments : &none,
                 &(tl_context){.arena = arena, .lenient = true}, paths, error);
}

tapline_outcome tl_package_run(const tl_package *self, const tl_arguments *arguments,
                               const tl_execution *execution)
{
    tl_arena arena = {0};
    tl_context outside = {.arena = &arena, .execution = execution, .recording = execution->run};
    tl_error error;
    int result = open_package(self, arguments, &outside, &error);
    if (result < 0 && result != -ECANCELED)
        tl_context_announce(&outside,
                            &(tapline_event){.type = TAPLINE_ERROR, .description = error.text});
    tl_arena_free(&arena);
    if (result == -ECANCELED)
        return TAPLINE_CANCELED;
    return result < 0 || outside.errors ? TAPLINE_FAILED : TAPLINE_SUCCEEDED;
}
