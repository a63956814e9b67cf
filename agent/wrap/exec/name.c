#include "agent/wrap/exec/name.h"

#include <fnmatch.h>

#include "agent/wrap/exec/script.h"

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
        if (words[1] && matches(self->takes_value, *words))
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
