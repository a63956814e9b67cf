#include "agent/wrap/exec/command_line.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "agent/lib/api/hiding.h"
#include "agent/lib/secrets/secrets.h"
#include "agent/wrap/exec/script.h"
#include "proto/base/escape.h"

/* ---- Credentials ---- */

typedef struct {
    tapline_task *task;
    tl_arena *arena;
    tl_buffer out;
} hider;

static void hide(hider *self, const char *value)
{
    tl_buffer decoded = {0};
    tl_credential_decode(tl_span_of(value), &decoded);
    tl_hiding_guess(self->task, value);
    tl_hiding_guess(self->task, tl_buffer_text(&decoded));
    tl_buffer_free(&decoded);
    tl_buffer_add_text(&self->out, TL_HIDDEN);
}

static void hide_in_text(hider *self, const char *text, bool is_shell)
{
    tl_credential_scan scan = {tl_span_of(text), is_shell};
    for (tl_span found; (found = tl_credential_next(&scan)).size; text = found.data + found.size) {
        tl_buffer_add(&self->out, text, (size_t)(found.data - text));
        tl_hiding_guess(self->task, tl_arena_copy(self->arena, found.data, found.size));
        hide(self, tl_script_unquote(found, self->arena));
    }
    tl_buffer_add_text(&self->out, text);
}

static char *finish(tl_buffer *text, tl_arena *arena)
{
    char *result = tl_arena_text(arena, tl_buffer_text(text));
    tl_buffer_free(text);
    return result;
}

char *tl_hide_in_text(tapline_task *task, const char *text, tl_arena *arena)
{
    hider self = {task, arena};
    hide_in_text(&self, text, true);
    return finish(&self.out, arena);
}

static tl_span login_in_word(hider *self, const tl_login *login, const char *before,
                             const char *word)
{
    const char *value = tl_login_password(login, word);
    const char *both = tl_arena_printf(self->arena, "%s %s", before, word);
    const char *later = value || !both ? NULL : tl_login_password(login, both);
    if (later && later > both + strlen(before))
        value = word + (later - both - strlen(before) - 1);
    return value ? tl_login_trim(login, tl_span_of(value)) : (tl_span){0};
}

/* The shell has been at these already, so a value is all the rest of its word, whatever is in it.
 */
static void hide_in_word(hider *self, const tl_login *login, const char *before, const char *word)
{
    tl_span password = login ? login_in_word(self, login, before, word) : (tl_span){0};
    size_t size = strspn(word, TL_NAME_LETTERS);
    bool after_option = *before == '-' && !before[strspn(before, TL_NAME_LETTERS)] &&
                        tl_name_suggests_secret(before);
    if (word[size] == '=' && word[size + 1] && tl_name_is_sensitive((tl_span){word, size})) {
        tl_buffer_add(&self->out, word, size + 1);
        (void)tl_hiding_text(self->task, word, self->arena); /* it may be a connection string */
        hide(self, word + size + 1);
    } else if (after_option && strncmp(word, "--", 2) != 0 && !getenv(word)) {
        hide(self, word);
    } else if (password.size) {
        tl_buffer_add(&self->out, word, (size_t)(password.data - word));
        hide(self, tl_arena_copy(self->arena, password.data, password.size) ?: "");
        tl_buffer_add_text(&self->out, password.data + password.size);
    } else {
        bool is_script = *before == '-' && before[strlen(before) - 1] == 'c'; /* as in `sh -ec` */
        hide_in_text(self, word, is_script);
    }
}

char *tl_hide_in_words(tapline_task *task, char *const *words, tl_arena *arena)
{
    hider self = {task, arena};
    tl_buffer line = {0};
    const tl_login *login = NULL;
    for (size_t i = 0; words[i]; i++) {
        tl_buffer_clear(&self.out);
        hide_in_word(&self, login, i ? words[i - 1] : "", words[i]);
        login = tl_login_of(tl_span_of(basename(words[i]))) ?: login;
        tl_buffer_add_text(&line, i ? " " : "");
        tl_shell_quote(tl_buffer_text(&self.out), &line);
    }
    tl_buffer_free(&self.out);
    return finish(&line, arena);
}

/* ---- The name of a job ---- */

/* For code that is in the command line, or comes on stdin. */
#define NAMELESS "inline"

#define SHELLS "@(sh|bash|dash|zsh|ksh|ash)"

/* A program that runs another. All the fields but the last are patterns. */
typedef struct {
    const char *program;
    const char *takes_value; /* options whose value is the next word */
    const char *takes_code;  /* options that make a script needless */
    int operands;            /* before the command */
} runner;

static const runner runners[] = {
    {SHELLS, "[-+]*([a-z])[oO]", "-*([a-z])[cs]*([a-z])"},
    {"@(python|pypy)*([0-9.])", "-[WX]", "-*([a-zA-Z])c"},
    {"@(perl|ruby|node|nodejs|php|lua|julia|Rscript|pwsh)*([0-9.])", "-I", "-*([a-z])[eE]"},
    {"java", "@(-cp|-classpath|--class-path)", ""},
    {"env", "-[uC]", ""},
    {"@(nohup|time|exec|command|setsid|stdbuf|chronic|npx|uvx)", "-[fo]", ""},
    {"@(nice|ionice)", "-[nc]", ""},
    {"@(sudo|doas)", "-[ug]", ""},
    {"timeout", "-[sk]", "", 1},
    {"flock", "-[wE]", "", 1},
    {"@(uv|poetry|pipenv|pdm|conda|mamba|micromamba|bundle|deno)", "@(-[np]|--with|--name)", "", 1},
};

static bool matches(const char *pattern, const char *word)
{
    return fnmatch(pattern, word, FNM_EXTMATCH) == 0;
}

static char **split(tl_span command, tl_arena *arena)
{
    char **words = tl_arena_array(arena, command.size + 1, sizeof *words);
    size_t count = 0;
    bool redirected = false;
    for (const char *at = command.data; words && at < command.data + command.size;) {
        const char *end = tl_script_word_end(at);
        if (end > at && !redirected)
            words[count++] = tl_script_unquote((tl_span){at, (size_t)(end - at)}, arena);
        redirected = end == at && (redirected || *at == '<' || *at == '>');
        at = end + (end == at);
    }
    return words;
}

/* The first command that does more than prepare for the next. */
static const char *name_of_line(const char *line, tl_arena *arena)
{
    const char *first = NAMELESS, *first_at = line + strlen(line);
    for (const tl_pipeline *each = tl_script_read(line, arena); each; each = each->next)
        for (const tl_stage *stage = each->stages; stage; stage = stage->next) {
            if (stage->compound || stage->text.data > first_at)
                continue;
            char **words = split(stage->text, arena);
            bool is_loop_head = words && words[0] && words[1] && strcmp(words[1], "in") == 0;
            const char *name = words && !is_loop_head ? tl_name_of_command(words, arena) : NAMELESS;
            if (!matches("@(" NAMELESS "|cd|set|export|source|.|umask|ulimit|trap|tapline)",
                         name)) {
                first = name;
                first_at = stage->text.data;
            }
        }
    return first;
}

static const char *name_behind(const runner *self, char *const *words, tl_arena *arena)
{
    for (int operands = self->operands; *words; words++) {
        if (strcmp(*words, "-") == 0 && *self->takes_code)
            return NAMELESS;
        if (words[1] && matches(self->takes_code, *words))
            return self == runners && strchr(*words, 'c') ? name_of_line(words[1], arena)
                                                          : NAMELESS;
        bool runs_script =
            words[1] && matches("-*([a-zA-Z])m", *words) && matches("tapline", words[1]);
        if (runs_script || (words[1] && matches(self->takes_value, *words)))
            words++;
        else if (**words != '-' && operands-- == 0)
            break;
    }
    return tl_name_of_command(words, arena);
}

const char *tl_name_of_command(char *const *words, tl_arena *arena)
{
    while (*words && matches("+([a-zA-Z0-9_])=*", *words))
        words++;
    if (!*words)
        return NAMELESS;
    const char *name = basename(*words);
    for (size_t i = 0; i < TL_COUNT(runners); i++)
        if (matches(runners[i].program, name) && (words[1] || *runners[i].takes_code))
            return name_behind(&runners[i], words + 1, arena);
    return *name ? name : NAMELESS;
}
