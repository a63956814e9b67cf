#include "agent/wrap/exec/script.h"

#include "proto/base/names.h"

enum { DEPTH_MAX = 64 };

/* ---- Words ---- */

static const char *part_end(const char *text, bool in_quotes, int depth);

static const char *closed_by(char closer, const char *text, int depth)
{
    while (*text && *text != closer)
        text = closer == ')' && *text == '(' && depth < DEPTH_MAX
                   ? closed_by(')', text + 1, depth + 1)
                   : part_end(text, closer == '"' || closer == '`', depth + 1);
    return text + (*text != '\0');
}

/* Steps over one character, or all of the quotation or substitution that it opens. */
static const char *part_end(const char *text, bool in_quotes, int depth)
{
    if (depth >= DEPTH_MAX)
        return text + strlen(text);
    if (text[0] == '\\' && text[1])
        return text + 2;
    if (text[0] == '$' && (text[1] == '(' || text[1] == '{'))
        return closed_by(text[1] == '(' ? ')' : '}', text + 2, depth);
    if (text[0] == '`' || (text[0] == '"' && !in_quotes))
        return closed_by(text[0], text + 1, depth);
    bool escapes = text[0] == '$' && text[1] == '\'';
    if (in_quotes || (text[0] != '\'' && !escapes))
        return text + 1;
    for (text += 1 + escapes; *text && *text != '\''; text++)
        text += escapes && text[0] == '\\' && text[1];
    return text + (*text != '\0');
}

const char *tl_script_word_end(const char *text)
{
    while (!strchr(" \t\n;&|()<>", *text))
        text = part_end(text, false, 0);
    return text;
}

bool tl_script_word_is(const char *text, const char *words)
{
    tl_span word = {text, (size_t)(tl_script_word_end(text) - text)};
    return tl_word_is_among(word, words, strncmp);
}

char *tl_script_unquote(tl_span word, tl_arena *arena)
{
    char *plain = tl_arena_copy(arena, word.data, word.size), *out = plain, quote = 0;
    for (size_t i = 0; plain && i < word.size; i++) {
        char letter = word.data[i];
        if (quote ? letter == quote : letter == '\'' || letter == '"')
            quote = quote ? 0 : letter;
        else if (letter == '\\' && i + 1 < word.size &&
                 (!quote || (quote == '"' && strchr("\"\\$`", word.data[i + 1]))))
            *out++ = word.data[++i];
        else
            *out++ = letter;
    }
    if (plain)
        *out = '\0';
    return plain;
}

/* ---- Pipelines ---- */

typedef struct {
    const char *at;
    const char *here_end; /* the line that ends a here-document which begins after this line */
    tl_pipeline **last;
    tl_arena *arena;
} reader;

static void skip_blanks(reader *self)
{
    while (*self->at == ' ' || *self->at == '\t' || strncmp(self->at, "\\\n", 2) == 0)
        self->at += *self->at == '\\' ? 2 : 1;
    if (*self->at == '#')
        self->at = strchrnul(self->at, '\n');
}

static void skip_here_document(reader *self)
{
    while (self->here_end && *self->at) {
        const char *line = self->at + strspn(self->at, "\t"), *end = strchrnul(line, '\n');
        if (tl_span_equal((tl_span){line, (size_t)(end - line)}, tl_span_of(self->here_end)))
            self->here_end = NULL;
        self->at = end + (*end != '\0');
    }
}

static void skip_lines(reader *self)
{
    for (skip_blanks(self); *self->at == '\n'; skip_blanks(self)) {
        self->at++;
        skip_here_document(self);
    }
}

static void skip_redirection(reader *self)
{
    size_t size = strspn(self->at, "&<>");
    bool here = size == 2 && strncmp(self->at, "<<", 2) == 0;
    self->at += size;
    self->at += here ? *self->at == '-' : self->at[-1] == '>' && *self->at == '|';
    if (!here)
        return;
    skip_blanks(self);
    tl_span word = {self->at, (size_t)(tl_script_word_end(self->at) - self->at)};
    self->here_end = tl_script_unquote(word, self->arena);
}

/* Steps over words and redirections, and returns the end of the last. */
static const char *skip_words(reader *self)
{
    for (const char *end = self->at;; end = self->at) {
        skip_blanks(self);
        if (*self->at == '<' || *self->at == '>' || strncmp(self->at, "&>", 2) == 0)
            skip_redirection(self);
        else if (*self->at == '(')
            self->at = closed_by(')', self->at + 1, 0);
        else if (!strchr("\n;&|)", *self->at))
            self->at = tl_script_word_end(self->at);
        else
            return end;
    }
}

static void read_list(reader *self, int depth);

/* Steps over a compound command, if one begins here. */
static bool read_compound(reader *self, int depth)
{
    const char *start = self->at;
    if (*start == '(') { /* what runs in a subshell is never reported */
        self->at = closed_by(')', start + 1, 0);
    } else if (tl_script_word_is(start, "{ if while until for select") && depth < DEPTH_MAX) {
        self->at = tl_script_word_is(start, "if while until") ? start : tl_script_word_end(start);
        read_list(self, depth + 1);
    } else if (tl_script_word_is(start, "case [[")) {
        const char *closer = *start == '[' ? "]]" : "esac";
        while (*self->at && !tl_script_word_is(self->at, closer))
            self->at = tl_script_word_end(self->at) + (tl_script_word_end(self->at) == self->at);
    }
    return self->at != start;
}

static void read_pipeline(reader *self, bool is_condition, int depth)
{
    tl_pipeline *pipeline = tl_arena_array(self->arena, 1, sizeof *pipeline);
    for (tl_stage **link = pipeline ? &pipeline->stages : NULL;; skip_lines(self)) {
        tl_stage *stage = link ? tl_arena_array(self->arena, 1, sizeof *stage) : NULL;
        if (!stage) {
            self->at += strlen(self->at);
            return;
        }
        const char *start = self->at;
        stage->compound = read_compound(self, depth);
        stage->text = (tl_span){start, (size_t)(skip_words(self) - start)};
        *link = stage;
        link = &stage->next;
        pipeline->count++;
        if (self->at[0] != '|' || self->at[1] == '|')
            break;
        self->at += self->at[1] == '&' ? 2 : 1;
    }
    pipeline->is_step = !is_condition && (self->at[0] != '&' || self->at[1] == '&');
    *self->last = pipeline;
    self->last = &pipeline->next;
}

/* Reads up to the end of the line, or the word that closes the compound command. */
static void read_list(reader *self, int depth)
{
    bool is_condition = depth > 0 && tl_script_word_is(self->at, "if while until"), negated = false;
    if (is_condition)
        self->at = tl_script_word_end(self->at);
    for (skip_lines(self); *self->at; skip_lines(self)) {
        if (depth > 0 && tl_script_word_is(self->at, "} fi done"))
            return;
        if (strchr(";&|)", *self->at)) {
            self->at++;
        } else if (tl_script_word_is(self->at, "then do else elif ! time")) {
            negated = *self->at == '!';
            if (!tl_script_word_is(self->at, "! time"))
                is_condition = tl_script_word_is(self->at, "elif");
            self->at = tl_script_word_end(self->at);
        } else {
            read_pipeline(self, is_condition || negated, depth);
            negated = false;
        }
    }
}

/* Bash announces nothing of a subshell, a group or a condition but the commands inside. */
static tl_span first_in_subshell(const tl_stage *stage, tl_arena *arena)
{
    if (*stage->text.data != '(')
        return (tl_span){0};
    reader self = {stage->text.data + 1, .arena = arena};
    for (skip_lines(&self); *self.at; skip_lines(&self)) {
        if (*self.at == '(' && self.at[1] != '(')
            self.at++;
        else if (tl_script_word_is(self.at, "{ if while until ! time"))
            self.at = tl_script_word_end(self.at);
        else
            break;
    }
    const char *start = self.at;
    return (tl_span){start, (size_t)(skip_words(&self) - start)};
}

tl_pipeline *tl_script_read(const char *line, tl_arena *arena)
{
    tl_pipeline *first = NULL;
    read_list(&(reader){line, .last = &first, .arena = arena}, 0);
    for (tl_pipeline *each = first; each && each->next; each = each->next)
        each->then_in_subshell = first_in_subshell(each->next->stages, arena);
    return first;
}
