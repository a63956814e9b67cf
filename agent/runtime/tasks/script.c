/* The script task: a shell command that is given the variables, and may set them. It also stands in
 * for an SSIS script task, whose .NET cannot run here. */
#include <ctype.h>
#include <sys/mman.h>
#include <unistd.h>

#include "agent/runtime/engine/subprocess.h"
#include "agent/runtime/model/path_map.h"
#include "proto/base/file.h"
#include "proto/value/value_text.h"

enum { COMMAND, READS, WRITES };

static const tl_key keys[] = {
    [COMMAND] = {"command"},
    [READS] = {"reads", TL_KEY_NAMES},
    [WRITES] = {"writes", TL_KEY_NAMES},
    {0},
};

static const char *bound_command(const tl_context *context)
{
    return tl_redirection_find(context->scope.arguments->scripts, context->task->element.name,
                               !context->settings[COMMAND].node);
}

static bool is_listed(const tl_context *context, int key, const tl_slot *slot)
{
    const tl_node *names = context->settings[key].node;
    tl_slot *named;
    for (size_t i = 0; names && i < names->count; i++)
        if (tl_scope_find(&context->scope, names->items[i].text, &named, NULL) == 0 &&
            named == slot)
            return true;
    return false;
}

static bool may_write(const tl_context *context, const tl_slot *slot)
{
    return !context->settings[WRITES].node || is_listed(context, WRITES, slot);
}

static int check(tl_context *context, tl_error *error)
{
    context->changes_files = true;
    for (size_t i = 0; i < context->scope.count; i++) {
        tl_slot *slot = context->scope.slots[i];
        slot->unknown |= slot->kind == TL_SLOT_VARIABLE && may_write(context, slot);
    }
    const tl_element *task = &context->task->element;
    if (!task->settings[COMMAND] && !bound_command(context))
        return tl_refuse(task->place, error,
                         "the script task '%s' has no command, and .NET cannot run here; bind one "
                         "with --script-task '%s=COMMAND'",
                         task->name, task->name);
    for (int key = READS; key <= WRITES; key++) {
        const tl_node *names = task->settings[key];
        for (size_t i = 0; names && i < names->count; i++) {
            tl_slot *slot;
            int result = tl_scope_find(&context->scope, names->items[i].text, &slot, error);
            if (result < 0)
                return tl_at(names->items[i].place, result, error);
        }
    }
    return 0;
}

static const char *as_variable(const tl_context *context, const tl_slot *slot)
{
    tl_arena *arena = context->arena;
    const tl_variable *variable = &slot->variable;
    tl_buffer text = {0};
    tl_buffer_add_text(&text, "VAR_");
    for (const char *at = slot->name; *at; at++)
        tl_buffer_add(&text, isalnum((uint8_t)*at) || (uint8_t)*at > 127 ? at : "_", 1);
    tl_buffer_add_byte(&text, '=');
    size_t start = text.size;
    if (!variable->value.null)
        tl_value_print(variable->field.type, variable->field.scale, &variable->value, &text);
    const char *whole = tl_arena_keep(arena, &text);
    return whole ? tl_arena_printf(arena, "%.*s%s", (int)start, whole,
                                   tl_path_as_argument(&context->scope, arena, whole + start))
                 : NULL;
}

static int list_variables(tl_context *context, int answers, tl_subprocess *process, tl_error *error)
{
    const tl_scope *scope = &context->scope;
    const char **next = tl_arena_array(context->arena, scope->count + 2, sizeof *next);
    process->variables = next;
    if (!next || !(*next++ = tl_arena_printf(context->arena, "TAPLINE_SET=/proc/%d/fd/%d", getpid(),
                                             answers)))
        return tl_fail_memory(error);
    for (size_t i = 0; i < scope->count; i++) {
        tl_slot *slot = scope->slots[i];
        if (context->settings[READS].node && !is_listed(context, READS, slot) &&
            !is_listed(context, WRITES, slot))
            continue;
        int result = tl_slot_refresh(slot, error);
        if (result < 0)
            return result;
        if (!(*next++ = as_variable(context, slot)))
            return tl_fail_memory(error);
    }
    return 0;
}

static int take_answer(tl_context *context, char *line, tl_error *error)
{
    const char *name = strsep(&line, "=");
    if (!line)
        return tl_fail(error, -EINVAL, "a line in $TAPLINE_SET is not of the form Name=value");
    tl_slot *slot;
    int result = tl_scope_find_variable(&context->scope, name, &slot, error);
    if (result < 0)
        return result;
    if (!may_write(context, slot))
        return tl_fail(error, -EINVAL, "the script set '%s', which is not in its 'writes'", name);
    tl_datum datum = tl_datum_of_text(line);
    return tl_context_assign(context, name, &datum, error);
}

static int take_answers(tl_context *context, int answers, tl_error *error)
{
    if (lseek(answers, 0, SEEK_END) > TL_CAPTURE_MAX)
        return tl_fail(error, -EFBIG, "$TAPLINE_SET takes at most %d MiB", TL_CAPTURE_MAX >> 20);
    tl_buffer text = {0};
    int result = lseek(answers, 0, SEEK_SET) < 0 || tl_read_all(answers, TL_CAPTURE_MAX, &text) < 0
                     ? tl_fail_errno(error, "cannot read $TAPLINE_SET")
                     : 0;
    char *rest = tl_arena_keep(context->arena, &text);
    while (result == 0 && rest) {
        char *line = strsep(&rest, "\r\n");
        result = *line ? take_answer(context, line, error) : 0;
    }
    return result;
}

static int run(tl_context *context, tl_error *error)
{
    const char *command = bound_command(context) ?: context->settings[COMMAND].text;
    if (!command)
        return check(context, error);
    int answers = memfd_create("answers", MFD_CLOEXEC);
    if (answers < 0)
        return tl_fail_errno(error, "cannot make $TAPLINE_SET");

    /* Whoever wrote the command decides which folder it runs in. */
    tl_subprocess process = {
        .words = (const char *[]){"/bin/sh", "-c", command, NULL},
        .folder = bound_command(context) ? context->scope.arguments->folder ?: "." : NULL,
    };
    int result = list_variables(context, answers, &process, error);
    if (result == 0 && (result = tl_subprocess_run(&process, context, error)) == 0)
        result = tl_at(context->task->element.place, take_answers(context, answers, error), error);
    close(answers);
    return result;
}

const tl_task_kind tl_script_task = {"script", TAPLINE_TASK, keys, check, run};
