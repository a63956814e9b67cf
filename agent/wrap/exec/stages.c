#include "agent/wrap/exec/stages.h"

#include <fnmatch.h>
#include <signal.h>
#include <stdlib.h>

#include "agent/lib/api/task.h"
#include "agent/wrap/exec/bash_env.h"
#include "agent/wrap/exec/command_line.h"
#include "proto/base/escape.h"

/* ---- Having bash report ---- */

/* The traps keep their state in one array, since bash never exports an array. */
#define NOTE_COUNT   "_tapline[0]"
#define FULL_TRAP    "_tapline[1]"
#define QUIET_TRAP   "_tapline[2]"
#define WAKE_UP      "_tapline[3]"
#define LAST_WORD    "_tapline[4]" /* $_, while a trap runs commands that change it */
#define WANTS_TRACE  "_tapline[5]" /* `set -T` is not Tapline's to turn off */
#define SAVE_WORD    LAST_WORD "=$_; "
#define RESTORE_WORD "builtin : \"${" LAST_WORD "}\"; "

/* A note is "<subshells>:<statuses>;<command>". It is sent first, while PIPESTATUS is the line's.
 * The last argument of a command becomes $_. */
#define NOTE                                                                                       \
    "builtin printf '%c%%s:%%s;%%.1000s\\0%%.0s' \"$BASH_SUBSHELL\" \"${PIPESTATUS[*]/%%/ }\" "    \
    "%s \"$_\" >>%s"

/* A note costs far more than a builtin does. So after every thousand the full trap gives way to the
 * quiet one, which only looks out for the next pipeline. A subshell sends one note. */
#define AFTER_NOTE                                                                                 \
    " && ((!BASH_SUBSHELL)); then ((++" NOTE_COUNT " % 1000)) || { " SAVE_WORD                     \
    "builtin trap -- \"${" QUIET_TRAP "}\" DEBUG; " RESTORE_WORD "}; else " SAVE_WORD              \
    "builtin trap - DEBUG; ((" WANTS_TRACE ")) || builtin set +T; " RESTORE_WORD "fi; "

/* `set -T` would hand the job's own RETURN or DEBUG trap on to its functions, so it ends when the
 * job sets one. */
#define TRACE_COMMANDS "*set\\ *|*trap\\ *"
#define TRACE_GUARD                                                                                \
    "case ${BASH_COMMAND^^} in *SET\\ *FUNCTRACE*) ((" WANTS_TRACE "=1));; "                       \
    "*SET\\ -*) [[ $BASH_COMMAND != *T* ]] || ((" WANTS_TRACE "=1));; "                            \
    "*TRAP\\ *RETURN*|*TRAP\\ *DEBUG*) ((" WANTS_TRACE ")) || builtin set +T;; esac; "

/* Even the quiet trap slows a loop of builtins, so it leaves after this many commands and says so.
 */
#define COMMANDS_MAX "100000"
#define LEAVING_NOTE "leaving"
#define AFTER_WAKING                                                                               \
    SAVE_WORD "if ((" NOTE_COUNT " < " COMMANDS_MAX ")); then builtin trap -- \"${" FULL_TRAP      \
              "}\" DEBUG; else builtin trap - DEBUG; ((" WANTS_TRACE                               \
              ")) || builtin set +T; builtin printf '%c" LEAVING_NOTE                              \
              "\\0' >>%s || builtin :; fi; "

enum { PREFIX_MAX = 24 };

static bool is_recorded(const tl_pipeline *pipeline)
{
    return pipeline->is_step && pipeline->count > 1 && pipeline->count <= TL_STAGES_MAX;
}

/* The start of a command that bash prints just as it was typed: see is_same_command. */
static tl_span verbatim_prefix(tl_span typed)
{
    size_t size = 0;
    for (const char *at = typed.data; size < typed.size && size < PREFIX_MAX; at++, size++)
        if (strchr("<>&(`\\\t\n", *at) || (unsigned char)*at > 127 || strncmp(at, "  ", 2) == 0 ||
            (*at == '$' && strchr("'\"", at[1])))
            break;
    while (size && strchr(" 0123456789", typed.data[size - 1]))
        size--;
    return (tl_span){typed.data, size};
}

/* It wakes the full trap in a subshell, after a pipeline, and at what may be a stage. */
static void write_quiet_trap(tl_stages *self, bool traced, tl_buffer *out)
{
    tl_buffer_add_text(out, "case $((++" NOTE_COUNT " < " COMMANDS_MAX " ? BASH_SUBSHELL : 1))"
                            "${PIPESTATUS[1]+|}$BASH_COMMAND in [!0]*|0\\|*");
    for (const tl_pipeline *each = self->pipelines; each; each = each->next)
        for (const tl_stage *stage = each->stages; stage; stage = stage->next) {
            if (stage->compound)
                continue;
            tl_span prefix = verbatim_prefix(stage->text);
            tl_buffer_add_text(out, "|0");
            tl_shell_quote(tl_arena_copy(&self->arena, prefix.data, prefix.size) ?: "", out);
            tl_buffer_add_byte(out, '*');
        }
    tl_buffer_printf(out, "%s) builtin eval \"${" WAKE_UP "}\"; " RESTORE_WORD "esac; ",
                     traced ? "|" TRACE_COMMANDS : "");
}

/* Stderr is dropped for the sake of `set -x`. */
static void add_code(tl_stages *self, const char *before, const char *code, tl_buffer *out)
{
    tl_buffer_add_text(out, before);
    tl_shell_quote(tl_arena_printf(&self->arena, "{ %s} 2>/dev/null", code ?: ":; ") ?: "", out);
}

static void add_debug_traps(tl_stages *self, const char *inbox, bool traced, tl_buffer *out)
{
    tl_arena *arena = &self->arena;
    const char *full =
        tl_arena_printf(arena, "if " NOTE "%s%s", TL_STAGES_NOTE, "\"$BASH_COMMAND\"", inbox,
                        AFTER_NOTE, traced ? TRACE_GUARD : "");
    tl_buffer quiet = {0};
    write_quiet_trap(self, traced, &quiet);
    add_code(self, FULL_TRAP "=", full, out);
    add_code(self, "\n" QUIET_TRAP "=", tl_buffer_text(&quiet), out);
    add_code(self, "\n" WAKE_UP "=",
             tl_arena_printf(arena, "%s" AFTER_WAKING, full ?: "", TL_STAGES_NOTE, inbox), out);
    tl_buffer_add_text(out, "\ntrap -- \"${" FULL_TRAP "}\" DEBUG\n");
    tl_buffer_free(&quiet);
}

static const char *write_traps(tl_stages *self, const char *line, const char *inbox)
{
    tl_buffer text = {0};
    tl_buffer_add_text(&text, NOTE_COUNT "=0 " WANTS_TRACE "=1\n");
    /* Bash does not announce a subshell, whose status then takes the place of the stages'. With
     * -T the subshell inherits the trap, and sends them before its first command. */
    const tl_pipeline *traced = self->pipelines;
    while (traced && !traced->then_in_subshell.size)
        traced = traced->next;
    if (traced)
        tl_buffer_printf(&text, "[[ $- == *T*%s ]] || { " WANTS_TRACE "=0; set -T; }\n",
                         getenv("BASH_ENV") ? " || $(trap -p RETURN)" : "");
    /* A DEBUG trap of the line's own would fire for the commands of the EXIT trap. */
    if (fnmatch("*trap * DEBUG?([ ;\n]*)", line, FNM_EXTMATCH) != 0) {
        add_code(self, "trap ",
                 tl_arena_printf(&self->arena, NOTE " || builtin :; ", TL_STAGES_NOTE, "''", inbox),
                 &text);
        tl_buffer_add_text(&text, " EXIT\n");
    }
    add_debug_traps(self, inbox, traced, &text);
    const char *code = text.failed ? NULL : tl_arena_text(&self->arena, tl_buffer_text(&text));
    tl_buffer_free(&text);
    return code;
}

const char *tl_stages_watch(tl_stages *self, tapline_task *task, const char *line,
                            const char *inbox)
{
    self->task = task;
    tl_pipeline **link = &self->pipelines;
    for (tl_pipeline *each = tl_script_read(line, &self->arena); each; each = each->next)
        if (is_recorded(each)) {
            *link = each;
            link = &each->next;
        }
    *link = NULL;
    if (!self->pipelines)
        return NULL;
    if (!tl_bash_env_is_unusable(line))
        return write_traps(self, line, inbox);
    tapline_warning(task, "stages are not recorded, since bash is in verbose or POSIX mode");
    return NULL;
}

/* ---- Telling which pipeline bash is at ---- */

static const char *past_blanks(const char *text, const char *end)
{
    while (text < end && (strchr(" \t\n", *text) || strncmp(text, "\\\n", 2) == 0))
        text++;
    return text;
}

/* Bash prints a command in its own way: with other spacing, with redirections respelled and last,
 * and with substitutions reformatted. So they are compared up to the first of those. */
static bool is_same_command(tl_span typed, const char *printed)
{
    const char *at = typed.data, *end = at + typed.size, *printed_end = printed + strlen(printed);
    for (;; at++, printed++) {
        at = past_blanks(at, end);
        printed = past_blanks(printed, printed_end);
        if (at == end)
            return !*printed || strcmp(printed, "2>&1") == 0;
        const char *sign = at + strspn(at, "0123456789&");
        if (*sign == '<' || *sign == '>' || strncmp(at, "$(", 2) == 0 || strncmp(at, "$'", 2) == 0)
            return true;
        if (*at != *printed)
            return !*printed && at - typed.data > 900; /* the note was cut */
    }
}

/* Bash respells the head of a compound command freely, so only its keyword is compared. */
static bool opens_next_subshell(const tl_pipeline *pipeline, const char *printed)
{
    tl_span typed = pipeline->then_in_subshell;
    if (!typed.size)
        return false;
    if (tl_script_word_is(typed.data, "for") &&
        *past_blanks(typed.data + strlen("for"), typed.data + typed.size) == '(')
        typed = tl_span_of("((");
    else if (*typed.data == '(')
        typed.size = strlen("((");
    else if (tl_script_word_is(typed.data, "for select case [["))
        typed.size = (size_t)(tl_script_word_end(typed.data) - typed.data);
    else
        return is_same_command(typed, printed);
    /* The same words from inside a stage would come with the statuses of an earlier pipeline. */
    for (const tl_stage *stage = pipeline->stages; stage; stage = stage->next)
        if (memmem(stage->text.data, stage->text.size, printed, strlen(printed)))
            return false;
    return strncmp(printed, typed.data, typed.size) == 0;
}

static const tl_stage *next_simple(const tl_stage *stage)
{
    while (stage && stage->compound)
        stage = stage->next;
    return stage;
}

typedef enum { DIFFERENT, ITS_START, WHOLE } match_kind;

static match_kind compare(const tl_pipeline *pipeline, tl_span commands)
{
    const tl_stage *stage = next_simple(pipeline->stages);
    for (; commands.size; stage = next_simple(stage->next)) {
        if (!stage || !is_same_command(stage->text, commands.data))
            return DIFFERENT;
        commands = tl_span_after(commands, strlen(commands.data) + 1);
    }
    return stage ? ITS_START : WHOLE;
}

static void begin(tl_stages *self, const tl_pipeline *pipeline)
{
    self->latest = pipeline;
    tl_buffer_clear(&self->commands);
    tl_arena scratch = {0};
    for (const tl_stage *stage = pipeline->stages; stage; stage = stage->next) {
        const char *text = tl_arena_copy(&scratch, stage->text.data, stage->text.size);
        tapline_task *task =
            tapline_task_begin(self->task, tl_hide_in_text(self->task, text ?: "", &scratch),
                               &(tapline_task_options){TAPLINE_STAGE});
        self->running[self->running_count++] = (tl_stage_slot){stage, task};
    }
    tl_watch_begin_stages(self->watch, self->running, self->running_count);
    tl_arena_free(&scratch);
}

/* Looks from the one after the latest, and round, since two may begin alike. `count` is the number
 * of stages, or 0 for any. Returns whether the commands so far belong to a pipeline. */
static bool recognise(tl_stages *self, size_t count)
{
    const tl_pipeline *first =
        self->latest && self->latest->next ? self->latest->next : self->pipelines;
    const tl_pipeline *each = first;
    do {
        match_kind found = compare(each, tl_buffer_span(&self->commands));
        if (found == WHOLE && (!count || each->count == count)) {
            begin(self, each);
            return true;
        }
        if (found == ITS_START && !count)
            return true;
    } while ((each = each->next ?: self->pipelines) != first);
    return false;
}

/* ---- Recording ---- */

static void end_running(tl_stages *self, const int *statuses, size_t count)
{
    if (self->running_count)
        tl_watch_end_stages(self->watch);
    for (size_t i = 0; i < self->running_count; i++) {
        const tl_stage_slot *slot = &self->running[i];
        tapline_outcome outcome = TAPLINE_CANCELED;
        if (count == self->running_count) {
            int signal = statuses[i] > 128 && statuses[i] < 128 + NSIG ? statuses[i] - 128 : 0;
            bool reader_had_enough = signal == SIGPIPE && i + 1 < count;
            outcome = !statuses[i] || reader_had_enough ? TAPLINE_SUCCEEDED : TAPLINE_FAILED;
            tapline_exit_status(slot->task, statuses[i], signal);
        }
        if (slot->ended)
            tl_task_end_at(slot->task, outcome, slot->ended);
        else
            tapline_end(slot->task, outcome);
    }
    self->running_count = 0;
}

static size_t read_statuses(const char *note, int statuses[TL_STAGES_MAX])
{
    size_t count = 0;
    for (char *end; count < TL_STAGES_MAX; note = end) {
        note += strcspn(note, "0123456789;");
        statuses[count] = (int)strtol(note, &end, 10);
        if (end == note)
            break;
        count++;
    }
    return count;
}

void tl_stages_observe(tl_stages *self, const char *note)
{
    const char *command = strchr(note, ';'), *last = tl_buffer_text(&self->last_note);
    if (strcmp(note, LEAVING_NOTE) == 0) {
        end_running(self, NULL, 0);
        tapline_warning(self->task, "later stages are not recorded, and any of them may have "
                                    "failed: the line has run " COMMANDS_MAX
                                    " commands. Move its loop into a function or a script");
    }
    if (!command || !self->pipelines)
        return;
    int statuses[TL_STAGES_MAX];
    size_t count = read_statuses(note + strcspn(note, ":;"), statuses);
    if (strncmp(note, "0:", 2) != 0) {
        if (count && count == self->running_count && opens_next_subshell(self->latest, command + 1))
            end_running(self, statuses, count);
        return;
    }

    /* Nothing announces a pipeline with no simple command, but new statuses show that one ran. */
    bool are_new = strncmp(note, last, (size_t)(command + 1 - note)) != 0;
    if (!self->running_count && are_new && count > 1) {
        tl_buffer_clear(&self->commands);
        recognise(self, count);
    }
    /* The commands of an EXIT or ERR trap are announced with the text of the one before. */
    bool failed = self->was_echo;
    for (size_t i = 0; i < count; i++)
        failed |= statuses[i] != 0;
    bool in_trap = (self->latest && !self->latest->next) || (failed && self->has_err_trap);
    bool is_echo = in_trap && !self->commands.size && strcmp(command, strchrnul(last, ';')) == 0;
    end_running(self, statuses, count);
    tl_buffer_clear(&self->last_note);
    tl_buffer_add_text(&self->last_note, note);
    self->was_echo = is_echo;
    if (is_echo || !*++command)
        return;

    tl_buffer_add(&self->commands, command, strlen(command) + 1);
    while (self->commands.size && !recognise(self, 0))
        tl_buffer_drop(&self->commands, strlen(self->commands.data) + 1);
}

void tl_stages_close(tl_stages *self)
{
    end_running(self, NULL, 0);
    tl_buffer_free(&self->commands);
    tl_buffer_free(&self->last_note);
    tl_arena_free(&self->arena);
}
