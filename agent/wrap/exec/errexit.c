#include "agent/wrap/exec/errexit.h"

#include <fnmatch.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/wrap/exec/bash_env.h"
#include "agent/wrap/exec/command_line.h"
#include "agent/wrap/exec/script.h"
#include "proto/base/file.h"
#include "proto/wire/wire.h"

enum { SCRIPT_MAX = 1 << 20, SYNTAX_ERROR = 2 };

/* What a script may say, as regular expressions. */
#define COMMAND(name) "(^[ \t]*|[;&|({`][ \t]*|(then|do|else|builtin|command) +)" name
#define COMMAND_END   "[ \t]*($|[;&|)>#`])"
#define SETS_ERREXIT  "set[ \t][^;&|]*(-[a-zA-Z]*e|errexit)"
#define SEES_TRAPS    COMMAND("trap") "([ \t]+-[pP]|" COMMAND_END ")|BASH_XTRACEFD|trap .*DEBUG"
#define SEES_ERRTRACE                                                                              \
    "\\$\\{?-|SHELLOPTS|errtrace|trap .*ERR|\\bERR" COMMAND_END                                    \
    "|set [^;&|]*\\+[a-zA-Z]*E|" COMMAND("(set([ \t]+[-+]o)?" COMMAND_END                          \
                                         "|shopt .*-[a-z]*o|(declare|typeset)( -p)?" COMMAND_END   \
                                         "|(source|\\.|eval)[ \t])")

/* A note has these fields, each but the last ending in a line feed. */
enum { STATUS, STATUSES, FLAGS, LINE, FUNCTION, FILE_NAME, COMMAND_TEXT, FIELDS };

/* The last argument of a command becomes $_, and the subshell gives $? back without setting off
 * `set -e` again. Both, and the lack of single quotes, are for libraries that add to a trap by
 * editing its text. Bash never exports an array. */
#define SEND_NOTE                                                                                  \
    "builtin printf \"%c%%s\\n%%s\\n%%s\\n%%s\\n%%s\\n%%s\\n%%.2000s\\0%%.0s\" $((_tapline[6] = "  \
    "$?)) "                                                                                        \
    "\"${PIPESTATUS[*]}\" $- %s \"${FUNCNAME-}\" \"${BASH_SOURCE-}\" \"$BASH_COMMAND\" \"$_\" "    \
    ">>%s && builtin : \"$_\"; (builtin exit ${_tapline[6]}) && builtin :"

/* ---- Reading the job ---- */

static bool says(const char *script, const char *pattern)
{
    regex_t compiled;
    if (regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB | REG_NEWLINE) != 0)
        return true;
    bool found = regexec(&compiled, script, 0, NULL, 0) != REG_NOMATCH;
    regfree(&compiled);
    return found;
}

/* A pipe is left alone, since reading it would take the script from bash. */
static char *read_script(tl_errexit *self, const char *file, bool needs_mark)
{
    struct stat about;
    char mark[3];
    if (stat(file, &about) < 0 || !S_ISREG(about.st_mode) || strncmp(file, "/dev/", 5) == 0 ||
        tl_read_start(file, mark, sizeof mark) < 0 || (needs_mark && strcmp(mark, "#!") != 0))
        return NULL;
    tl_buffer text = {0};
    bool whole = tl_read_file(file, SCRIPT_MAX, &text) == 0;
    char *script = whole ? tl_arena_text(&self->arena, tl_buffer_text(&text)) : NULL;
    tl_buffer_free(&text);
    return script;
}

static const char *find_in_path(tl_errexit *self, const char *name)
{
    for (const char *at = strchr(name, '/') ? "" : getenv("PATH") ?: ""; *at;) {
        int size = (int)strcspn(at, ":");
        const char *file = tl_arena_printf(&self->arena, "%.*s/%s", size, at, name);
        if (file && access(file, X_OK) == 0)
            return file;
        at += size + (at[size] == ':');
    }
    return name;
}

/* With any other option, bash may skip BASH_ENV or have no script. */
#define PLAIN_OPTIONS "*( -+([euxE])| -*([euxE])o @(pipefail|errexit|nounset))"

/* Without a trap, `bash -c` gives its process to its last command, which then gets the job's
 * signals. It does not if that is a builtin, a pipeline or a compound command. Under sshd it may
 * skip BASH_ENV, which its children would then inherit. */
static bool can_trap_line(tl_errexit *self, const char *line)
{
    struct stat input;
    if (strtol(getenv("SHLVL") ?: "", NULL, 10) < 1 &&
        (getenv("SSH_CLIENT") || (fstat(STDIN_FILENO, &input) == 0 && S_ISSOCK(input.st_mode))))
        return false;
    const tl_pipeline *last = tl_script_read(line, &self->arena);
    while (last && last->next)
        last = last->next;
    return last && (last->count > 1 || last->stages->compound ||
                    tl_script_word_is(last->stages->text.data,
                                      "echo printf true false : test [ exit exec wait cd"));
}

static void read_command(tl_errexit *self, char *const *words)
{
    self->options = "";
    if (strcmp(basename(*words), "bash") == 0) {
        for (words++;
             *words && self->options && (**words == '-' || fnmatch("*o", self->options, 0) == 0);
             words++)
            self->options = tl_arena_printf(&self->arena, "%s %s", self->options, *words);
        if (!*words || !self->options)
            return;
        if (fnmatch(PLAIN_OPTIONS, self->options, FNM_EXTMATCH) == 0)
            self->script = read_script(self, self->file = *words, false);
        else if (fnmatch(PLAIN_OPTIONS " -*([euxE])c", self->options, FNM_EXTMATCH) == 0 &&
                 !words[1] && can_trap_line(self, *words))
            self->script = *words;
        return;
    }
    const char *script = read_script(self, self->file = find_in_path(self, *words), true);
    const char *first = script ? tl_arena_copy(&self->arena, script, strcspn(script, "\n")) : NULL;
    if (first && fnmatch("#!*([! ])?( */env|env)@(/| | /*/)bash" PLAIN_OPTIONS "*( )", first,
                         FNM_EXTMATCH) == 0) {
        self->script = script;
        self->options = strstr(first, "bash") + strlen("bash");
    }
}

static void read_job(tl_errexit *self, const char *line, char *const *command)
{
    *self = (tl_errexit){line, .options = ""};
    if (!line)
        read_command(self, command);
    const char *script = self->script;
    bool is_on =
        script && (fnmatch("*@(-*([a-zA-Z])e|errexit)*", self->options, FNM_EXTMATCH) == 0 ||
                   (strstr(script, "set") && says(script, SETS_ERREXIT)));
    /* The user's own BASH_ENV would be run by `.`, which shows in a trace and in $_. */
    bool sees_sourcing =
        is_on && getenv("BASH_ENV") && (strchr(self->options, 'x') || says(script, "\\$\\{?_\\b"));
    if (!is_on || tl_bash_env_is_unusable(script) || getenv("BASH_XTRACEFD") || sees_sourcing ||
        says(script, SEES_TRAPS))
        self->script = NULL;
}

/* ---- The traps ---- */

/* Only the script's own shell reports, and only while `set -e` is on. */
static const char *trap_code(tl_errexit *self, const char *when, const char *line,
                             const char *inbox)
{
    return tl_arena_printf(&self->arena,
                           "{ case $?$-$BASH_SUBSHELL in %s) " SEND_NOTE ";; esac; } 2>/dev/null",
                           when, TL_ERREXIT_NOTE, line, inbox)
               ?: "";
}

const char *tl_errexit_watch(tl_errexit *self, const char *line, char *const *command,
                             const char *inbox)
{
    read_job(self, line, command);
    if (!self->script)
        return NULL;
    const char *at_error = trap_code(self, "*e*[!0-9]0", "$LINENO", inbox);
    if (!getenv("SHELLOPTS") && !getenv("BASH_ENV") && !says(self->script, SEES_ERRTRACE))
        return tl_arena_printf(&self->arena, "trap '%s' ERR; set -E", at_error);
    if (!self->file) /* by the time of its EXIT trap, `bash -c` has forgotten the command */
        return tl_arena_printf(&self->arena, "trap '%s' ERR", at_error);
    return tl_arena_printf(&self->arena, "trap '%s' ERR; trap '%s' EXIT", at_error,
                           trap_code(self, "[!0]*", "0", inbox));
}

void tl_errexit_observe(tl_errexit *self, const char *note)
{
    self->note = self->note ?: tl_arena_text(&self->arena, note);
}

/* ---- Recording ---- */

static const char *line_start(const char *script, long number)
{
    for (; number > 1 && *script; number--)
        script = strchrnul(script, '\n'), script += *script != '\0';
    return script;
}

/* The number of the only line on which a command could begin, or 0. Bash respells redirections. */
static long find_line(const char *script, const char *command)
{
    tl_span start = tl_span_trimmed((tl_span){command, strcspn(command, "<>\n")});
    long found = 0;
    for (long number = 1; *script && start.size; number++, script = line_start(script, 2)) {
        const char *text = script + strspn(script, " \t");
        if (*text == '#' || !memmem(text, strcspn(text, "\n"), start.data, start.size))
            continue;
        if (found)
            return 0;
        found = number;
    }
    return found;
}

/* Of a pipeline, bash gives only one stage, which may not be the one that failed. */
static tl_span find_pipeline(tl_errexit *self, const char *script, long line, const char *command)
{
    const char *from = line_start(script, line), *to = line_start(from, 2);
    size_t size = (size_t)(tl_script_word_end(command) - command);
    for (const tl_pipeline *each = tl_script_read(script, &self->arena); each; each = each->next) {
        const tl_stage *last = each->stages;
        bool has_command = strncmp(last->text.data, command, size) == 0;
        for (; last->next; last = last->next)
            has_command |= strncmp(last->next->text.data, command, size) == 0;
        const char *begin = each->stages->text.data, *end = last->text.data + last->text.size;
        if (each->count > 1 && has_command && begin < to && end > from)
            return (tl_span){begin, (size_t)(end - begin)};
    }
    return tl_span_of(command);
}

/* An EXIT trap also runs after `exit`, and after a syntax error with the command before that. */
static bool is_errexit(char *const *fields)
{
    if (strcmp(fields[LINE], "0") != 0)
        return true;
    return strchr(fields[FLAGS], 'e') && !tl_script_word_is(fields[COMMAND_TEXT], "exit exec") &&
           (*fields[FUNCTION] || strtol(fields[STATUS], NULL, 10) != SYNTAX_ERROR);
}

static void record(tl_errexit *self, tapline_task *task)
{
    char *fields[FIELDS], *rest = self->note;
    for (size_t i = 0; i < FIELDS; i++)
        if (!(fields[i] = i < COMMAND_TEXT ? strsep(&rest, "\n") : rest))
            return;
    if (!is_errexit(fields))
        return;
    const char *file = fields[FILE_NAME], *command = fields[COMMAND_TEXT];
    bool is_own = self->file ? strcmp(basename(file), basename(self->file)) == 0
                             : tl_script_word_is(file, "main environment") || !*file;
    const char *script = is_own ? self->script : "";
    long line = strtol(fields[LINE], NULL, 10) ?: find_line(script, command);
    tl_span text = strchr(fields[STATUSES], ' ') ? find_pipeline(self, script, line, command)
                                                 : tl_span_of(command);
    tl_buffer place = {0};
    if (line)
        tl_buffer_printf(&place, "at line %ld", line);
    if (!is_own || self->file)
        tl_buffer_printf(&place, "%s %s", line ? " of" : "in", basename(file));
    char *shown = tl_arena_copy(&self->arena, text.data, text.size);
    if (shown && strstr(shown, "<<")) /* a here-document may hold rows, or a bare password */
        *strchrnul(strstr(shown, "<<"), '\n') = '\0';
    tl_buffer_printf(&place, "%s `%s`", place.size ? ":" : "at",
                     tl_hide_in_text(task, shown ?: "", &self->arena) ?: "");
    if (strchr(fields[STATUSES], ' '))
        tl_buffer_printf(&place, ", whose stages exited with %s", fields[STATUSES]);
    tapline_detail(task, TL_ERREXIT_DETAIL, tl_buffer_text(&place));
    tl_buffer_free(&place);
}

void tl_errexit_close(tl_errexit *self, tapline_task *task, bool failed)
{
    if (self->script && self->note && failed)
        record(self, task);
    tl_arena_free(&self->arena);
}
