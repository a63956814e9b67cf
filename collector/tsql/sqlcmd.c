/* sqlcmd.c - what sqlcmd does to a script before the server sees it: `:setvar` and `$(name)`.
 *
 * A variable is replaced everywhere but in a comment, even inside a string or a quoted name. */
#include <stdlib.h>
#include <unistd.h>

#include "collector/tsql/translator.h"
#include "proto/base/names.h"

static void define(tsql_translator *self, tl_hash_table *values, tl_span name, const char *value)
{
    *(const char **)tsql_allocated(self, tl_hash_table_put(values, name)) = value;
}

/* Each is NAME=VALUE, and replaces any earlier one of its name. */
static void define_all(tsql_translator *self, tl_hash_table *values, char *const *pairs,
                       size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *sign = strchr(pairs[i], '=');
        if (sign)
            define(self, values, (tl_span){pairs[i], (size_t)(sign - pairs[i])}, sign + 1);
    }
}

static const char *skip_spaces(const char *at)
{
    return at + strspn(at, " \t");
}

static bool take_word(const char **at, const char *word)
{
    size_t size = strcspn(*at, " \t\r\n");
    if (size != strlen(word) || strncasecmp(*at, word, size) != 0)
        return false;
    *at = skip_spaces(*at + size);
    return true;
}

/* Returns NULL if the line has no value, which removes the variable. */
static const char *read_value(tsql_translator *self, const char **at)
{
    const char *from = *at;
    size_t size = strcspn(from, *from == '"' ? "\r\n" : " \t\r\n");
    char *value = tsql_allocated(self, tl_arena_copy(&self->script->arena, from, size));
    if (*from != '"') {
        *at += size;
        return size ? value : NULL;
    }
    char *end = value;
    for (from++; *from != '"' || from[1] == '"'; from += 1 + (*from == '"')) {
        if (from == *at + size)
            tsql_refuse(self, NULL, "this \" is never closed");
        *end++ = *from;
    }
    *end = '\0';
    *at = from + 1;
    return value;
}

/* Returns the end of the command that begins a line, or `line` if there is none to carry out. */
static const char *read_command(tsql_translator *self, tl_hash_table *values, const char *line)
{
    const char *at = skip_spaces(line);
    /* A script always stops at its first error. */
    if (take_word(&at, ":on"))
        return take_word(&at, "error") && take_word(&at, "exit") ? at : line;
    if (!take_word(&at, ":setvar"))
        return line;
    tl_span name = {at, strcspn(at, " \t\r\n")};
    at = skip_spaces(at + name.size);
    define(self, values, name, read_value(self, &at));
    at = skip_spaces(at);
    if (!name.size || (!strchr("\r\n", *at) && strncmp(at, "--", 2) != 0))
        tsql_refuse(self, NULL,
                    "the form is :setvar NAME VALUE, with \" round a value with spaces");
    return at;
}

/* The size of the `$(name)` that begins here, or 0. */
static size_t reference_size(const char *at)
{
    size_t size = at[0] == '$' && at[1] == '(' ? strcspn(at + 2, " \t\r\n'\"$()") : 0;
    return size && at[2 + size] == ')' ? size + 3 : 0;
}

static const char *value_of(tsql_translator *self, const tl_hash_table *values, tl_span name)
{
    const char **value = tl_hash_table_get(values, name);
    if (!value || !*value)
        tsql_refuse(self, NULL,
                    "the SQLCMD variable $(%.*s) has no value; give it with --var %.*s=VALUE, or "
                    "add --no-variables if it is only text",
                    (int)name.size, name.data, (int)name.size, name.data);
    return *value;
}

/* Where in the script a character is. */
typedef struct {
    char quote; /* that will close the string or the name */
    bool in_line_comment;
    size_t comments;
} nesting;

/* Returns how many characters it has passed. */
static size_t pass(nesting *in, const char *at)
{
    if (in->in_line_comment) {
        in->in_line_comment = *at != '\n' && *at != '\r';
    } else if (in->quote) {
        if (*at == in->quote && at[1] == in->quote)
            return 2;
        in->quote = *at == in->quote ? '\0' : in->quote;
    } else if (strncmp(at, "/*", 2) == 0 || (in->comments && strncmp(at, "*/", 2) == 0)) {
        in->comments += *at == '/' ? 1 : (size_t)-1;
        return 2;
    } else if (!in->comments) {
        in->in_line_comment = strncmp(at, "--", 2) == 0;
        in->quote = *at == '[' ? ']' : *at == '\'' || *at == '"' ? *at : '\0';
    }
    return 1;
}

const char *tsql_substitute(tsql_translator *self, const char *text)
{
    const tl_tsql_host *host = self->script->host;
    tl_hash_table *values = tsql_new_names(self);
    size_t count = 0;
    while (environ[count])
        count++;
    define_all(self, values, environ, count);
    define_all(self, values, host->variables, host->variable_count);

    tsql_texts parts = {0};
    nesting in = {0};
    const char *kept = text; /* the start of what is not yet in `parts` */
    for (const char *at = text; *at;) {
        bool commented = in.in_line_comment || in.comments;
        bool begins_line = at == text || at[-1] == '\n' || at[-1] == '\r';
        size_t size = commented ? 0 : reference_size(at);
        const char *value = size ? value_of(self, values, (tl_span){at + 2, size - 3}) : "";
        if (!size && begins_line && !commented && !in.quote)
            size = (size_t)(read_command(self, values, at) - at);
        if (!size) {
            self->line += *at == '\n' || (*at == '\r' && at[1] != '\n');
            at += pass(&in, at);
            continue;
        }
        tsql_push(self, &parts,
                  tsql_allocated(self, tl_arena_copy(&self->script->arena, kept, at - kept)));
        tsql_push(self, &parts, value);
        kept = at += size;
    }
    tsql_push(self, &parts, kept);
    return parts.count == 1 ? text : tsql_join(self, &parts, "");
}
