/* lexer.c - a script as tokens. Comments nest, and a backslash escapes only a string's line end. */
#include <utf8proc.h>

#include "collector/tsql/translator.h"
#include "proto/value/digits.h"

/* A statement needs no semicolon, so these are what tell its end from an alias. */
static const char keywords[] =
    "SELECT FROM WHERE AND AS DECLARE EXEC ON OR NULL SET BY ORDER JOIN ALL ALTER ANY ASC BACKUP "
    "BEGIN BETWEEN BREAK BULK CASE CHECKPOINT CLOSE COLLATE COMMIT CONTINUE CREATE CROSS "
    "CURRENT_TIMESTAMP CURRENT_USER CURSOR DBCC DEALLOCATE DEFAULT DELETE DENY DESC DISTINCT DROP "
    "ELSE END ESCAPE EXCEPT EXECUTE EXISTS FETCH FOR FULL GOTO GRANT GROUP HAVING IF IN INNER "
    "INSERT INTERSECT INTO IS KILL LEFT LIKE MERGE NOT OPEN OPTION OUTER OVER PERCENT PIVOT PRINT "
    "PROC PROCEDURE RAISERROR RECONFIGURE RESTORE RETURN REVERT REVOKE RIGHT ROLLBACK SAVE "
    "SESSION_USER SHUTDOWN SOME SYSTEM_USER TABLE TABLESAMPLE THEN TOP TRUNCATE UNION UNPIVOT "
    "UPDATE USE VALUES WAITFOR WHEN WHILE WITH";

typedef struct {
    tsql_translator *translator;
    const char *at; /* a NUL ends it */
    size_t markers;
    bool is_nested; /* in a string, where a `?` is no marker */
    TSQL_LIST(tsql_token) tokens;
} lexer;

static void advance(lexer *self)
{
    self->translator->line += *self->at == '\n' || (*self->at == '\r' && self->at[1] != '\n');
    self->at++;
}

static bool is_at(const lexer *self, const char *text)
{
    return strncmp(self->at, text, strlen(text)) == 0;
}

/* Text that was pasted from a web page has these. */
static bool is_at_hard_space(const lexer *self)
{
    return is_at(self, "\xc2\xa0");
}

static void skip_comment(lexer *self)
{
    tsql_token start = {.line = self->translator->line};
    size_t depth = 0;
    do {
        if (!*self->at)
            tsql_refuse(self->translator, &start, "this comment is never closed");
        int change = is_at(self, "/*") - is_at(self, "*/");
        depth += (size_t)change;
        self->at += change != 0;
        advance(self);
    } while (depth);
}

static void skip_blanks(lexer *self)
{
    while (*self->at) {
        if ((uint8_t)*self->at <= ' ')
            advance(self);
        else if (is_at_hard_space(self))
            self->at += 2;
        else if (is_at(self, "--"))
            self->at += strcspn(self->at, "\r\n");
        else if (is_at(self, "/*"))
            skip_comment(self);
        else
            return;
    }
}

static char *copy_from(lexer *self, const char *start)
{
    tsql_translator *translator = self->translator;
    for (const char *at = start; at < self->at;) {
        utf8proc_ssize_t size = utf8proc_iterate((const uint8_t *)at, self->at - at, &(int32_t){0});
        if (size < 0)
            tsql_refuse(translator, NULL,
                        "the byte 0x%02X is not UTF-8; name the script's encoding, as in "
                        "--encoding windows-1252",
                        (uint8_t)*at);
        at += size;
    }
    return tsql_allocated(
        translator, tl_arena_copy(&translator->script->arena, start, (size_t)(self->at - start)));
}

static void read_quoted(lexer *self, tsql_token *token)
{
    char open = *self->at++, close = open == '[' ? ']' : open;
    const char *start = self->at;
    for (; *self->at != close || self->at[1] == close; advance(self)) {
        if (!*self->at)
            tsql_refuse(self->translator, token, "this %c is never closed", open);
        self->at += *self->at == close;
    }
    char *text = copy_from(self, start), *end = text;
    for (const char *from = text; *from; from += 1 + (*from == close)) {
        size_t has_return = *from == '\\' && from[1] == '\r';
        if (open == '\'' && *from == '\\' && from[1 + has_return] == '\n')
            from += 1 + has_return;
        else
            *end++ = *from;
    }
    *end = '\0';
    self->at++;
    token->kind = open == '\'' ? TSQL_STRING : TSQL_QUOTED;
    token->text = text;
}

static bool is_in_word(const lexer *self)
{
    char letter = *self->at;
    return ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z') || tl_is_digit(letter) ||
           (letter && strchr("_@#$", letter)) || ((letter & 0x80) && !is_at_hard_space(self));
}

static void read_word(lexer *self, tsql_token *token)
{
    const char *start = self->at;
    while (is_in_word(self))
        self->at++;
    token->text = copy_from(self, start);
    if (strstr(token->text, "‘") || strstr(token->text, "’"))
        tsql_refuse(self->translator, token, "%s has a curly quote; a string is in straight ones",
                    token->text);
    bool begins_line =
        !self->tokens.count || self->tokens.items[self->tokens.count - 1].line < token->line;
    token->kind = *start == '@'                                     ? TSQL_VARIABLE
                  : begins_line && tsql_is_among(token->text, "GO") ? TSQL_GO
                  : tsql_is_among(token->text, keywords)            ? TSQL_KEYWORD
                                                                    : TSQL_WORD;
}

static void read_number(lexer *self, tsql_token *token)
{
    static const char digits[] = "0123456789";
    const char *start = self->at;
    if (is_at(self, "0x") || is_at(self, "0X"))
        tsql_unsupported(self->translator, token, "a binary literal (0x)");
    self->at += strspn(self->at, digits);
    if (*self->at == '.')
        self->at += 1 + strspn(self->at + 1, digits);
    if ((*self->at | 0x20) == 'e') {
        self->at += 1 + (self->at[1] == '+' || self->at[1] == '-');
        self->at += strspn(self->at, digits);
    }
    token->kind = TSQL_NUMBER;
    token->text = copy_from(self, start);
    /* T-SQL lets an exponent have no digits, and SQLite does not. */
    if (strchr("eE+-", self->at[-1]))
        token->text = tsql_print(self->translator, "%s0", token->text);
}

static void read_marker(lexer *self, tsql_token *token)
{
    const tl_tsql_host *host = self->translator->script->host;
    if (self->markers == host->value_count)
        tsql_refuse(self->translator, token,
                    "marker ? number %zu has no value; give the values after the file's name",
                    self->markers + 1);
    self->at++;
    token->kind = TSQL_STRING;
    token->text = host->values[self->markers++];
}

static void read_symbol(lexer *self, tsql_token *token)
{
    const char *start = self->at, pair[] = {start[0], start[1], '\0'};
    self->at += start[1] && tsql_is_among(pair, "<> <= >= != !< !> += -= *= /=") ? 2 : 1;
    token->kind = TSQL_SYMBOL;
    token->text = copy_from(self, start);
}

static tsql_token read_token(lexer *self)
{
    skip_blanks(self);
    tsql_token token = {TSQL_END, self->translator->line, ""};
    self->at += is_at(self, "N'") || is_at(self, "n'");
    if (!*self->at)
        return token;
    if (strchr("'\"[", *self->at))
        read_quoted(self, &token);
    else if (tl_is_digit(*self->at) || (*self->at == '.' && tl_is_digit(self->at[1])))
        read_number(self, &token);
    else if (is_in_word(self))
        read_word(self, &token);
    else if (*self->at == '?' && !self->is_nested)
        read_marker(self, &token);
    else
        read_symbol(self, &token);
    return token;
}

static const tsql_token *read_tokens(lexer *self)
{
    enum { LOOKAHEAD = 4 };
    for (int ends = 0; ends < LOOKAHEAD;) {
        tsql_token token = read_token(self);
        ends += token.kind == TSQL_END;
        tsql_push(self->translator, &self->tokens, token);
    }
    return self->tokens.items;
}

const tsql_token *tsql_tokens_within(tsql_translator *translator, const tsql_token *string)
{
    int line = translator->line;
    translator->line = string->line;
    /* A refusal at the end looks at the token before it, so there must be one. */
    lexer self = {translator, string->text, .is_nested = true};
    tsql_push(translator, &self.tokens, *string);
    const tsql_token *tokens = read_tokens(&self) + 1;
    translator->line = line;
    return tokens;
}

const tsql_token *tsql_tokens(tsql_translator *translator, tl_span text)
{
    translator->line = 1;
    if (memchr(text.data, '\0', text.size))
        tsql_refuse(translator, NULL,
                    "the script has NUL bytes; if it is UTF-16 with no byte order mark, add "
                    "--encoding UTF-16LE");
    char *copy = tl_arena_copy(&translator->script->arena, text.data, text.size);
    lexer self = {translator, tsql_allocated(translator, copy)};
    if (!translator->script->host->no_variables)
        self.at = tsql_substitute(translator, self.at);
    translator->line = 1;
    read_tokens(&self);
    if (self.markers < translator->script->host->value_count)
        tsql_refuse(translator, NULL, "the script ends with no ? marker for the value '%s'",
                    translator->script->host->values[self.markers]);
    return self.tokens.items;
}
