#include "collector/tsql/translator.h"

#include <stdio.h>
#include <stdlib.h>

#include "collector/tsql/functions/functions.h"
#include "proto/base/arena.h"

enum { DEPTH_MAX = 200 };

void tsql_refuse(tsql_translator *self, const tsql_token *place, const char *format, ...)
{
    tl_error cause;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause.text, sizeof cause.text, format, arguments);
    va_end(arguments);
    tl_error_set(self->error, "line %d: %s", place ? place->line : self->line, cause.text);
    longjmp(self->escape, 1);
}

void tsql_unsupported(tsql_translator *self, const tsql_token *place, const char *what)
{
    tsql_refuse(self, place, "%s is not supported; docs/tsql.md lists what is", what);
}

void tsql_expected(tsql_translator *self, const char *what)
{
    if (self->at->kind == TSQL_END)
        tsql_refuse(self, self->at - 1, "expected %s, but the script ends", what);
    tsql_refuse(self, self->at, "expected %s, but found '%.60s'", what, self->at->text);
}

void *tsql_allocated(tsql_translator *self, void *memory)
{
    if (!memory)
        tsql_refuse(self, self->at,
                    "the script is too large to translate; split it, or put a value that is "
                    "nested in NULLIF, CASE or APPLY in a variable");
    return memory;
}

void *tsql_make_room(tsql_translator *self, void *items, size_t count, size_t size)
{
    return tsql_allocated(self, tl_arena_grow(&self->script->arena, items, count, size));
}

const char *tsql_join(tsql_translator *self, const tsql_texts *texts, const char *separator)
{
    size_t size = 1;
    for (size_t i = 0; i < texts->count; i++)
        size += strlen(texts->items[i]) + strlen(separator);
    char *joined = tsql_allocated(self, tl_arena_array(&self->script->arena, size, 1));
    char *end = joined;
    for (size_t i = 0; i < texts->count; i++)
        end = stpcpy(stpcpy(end, i ? separator : ""), texts->items[i]);
    return joined;
}

bool tsql_is(const tsql_token *token, const char *words)
{
    return (token->kind == TSQL_KEYWORD || token->kind == TSQL_WORD ||
            token->kind == TSQL_SYMBOL) &&
           tsql_is_among(token->text, words);
}

bool tsql_take(tsql_translator *self, const char *words)
{
    bool found = tsql_is(self->at, words);
    self->at += found;
    return found;
}

void tsql_expect(tsql_translator *self, const char *word)
{
    if (!tsql_take(self, word))
        tsql_expected(self, tsql_print(self, "'%s'", word));
}

const char *tsql_name(tsql_translator *self)
{
    if (!tsql_is_name(self->at))
        tsql_expected(self, "a name");
    return self->at++->text;
}

tl_hash_table *tsql_new_names(tsql_translator *self)
{
    return tsql_allocated(self, tl_hash_table_new(&self->script->arena, sizeof(void *), true));
}

const tsql_token *tsql_after_brackets(tsql_translator *self, const tsql_token *open)
{
    int depth = 0;
    for (const tsql_token *at = open; at->kind > TSQL_GO; at++)
        if (at->kind == TSQL_SYMBOL && (depth += (*at->text == '(') - (*at->text == ')')) == 0)
            return at + 1;
    tsql_refuse(self, open, "this '(' is never closed");
}

void tsql_limit(tsql_translator *self, size_t count, size_t most, const char *what)
{
    if (count > most)
        tsql_refuse(self, self->at - 1, "there are more than %zu %s", most, what);
}

void tsql_descend(tsql_translator *self)
{
    if (++self->depth > DEPTH_MAX)
        tsql_refuse(self, self->at, "the script is nested more than %d deep", DEPTH_MAX);
}

size_t tsql_emit(tsql_translator *self, tsql_step step)
{
    step.line = self->line;
    step.handler = self->trying;
    step.reads_catalog = self->reads_catalog;
    sqlite3_stmt *statement = NULL;
    tl_error cause;
    /* The rest of the message would show SQL that the user did not write. */
    if (step.sql && tl_sql_prepare(self->script->host->sql, step.sql, &statement, &cause) < 0)
        tsql_refuse(self, NULL, "SQLite cannot run this statement: %.*s",
                    (int)strcspn(cause.text, "\n"), cause.text);
    sqlite3_finalize(statement);
    tsql_push(self, &self->script->steps, step);
    return self->script->steps.count - 1;
}

size_t tsql_emit_row(tsql_translator *self, tsql_action action, const char *row)
{
    return tsql_emit(self, (tsql_step){action, .sql = tsql_print(self, "SELECT %s", row)});
}

void tsql_emit_error(tsql_translator *self, int number, const char *message, const char *condition)
{
    tsql_emit_row(self, TSQL_RAISE,
                  tsql_print(self, "%s, 16, %d, 1 WHERE %s", tsql_string(self, message).sql, number,
                             condition));
}

static int translate(tsql_translator *self, tl_span text)
{
    if (setjmp(self->escape))
        return -EINVAL;
    self->at = tsql_tokens(self, text);
    if (self->at->kind == TSQL_END)
        return tl_fail(self->error, -EINVAL, "the script has no statements");
    tsql_check_objects(self);
    tsql_batches(self);
    return 0;
}

int tl_tsql_translate(tl_tsql_host *host, tl_span text, tl_tsql **script, tl_error *error)
{
    tl_tsql *self = malloc(sizeof *self);
    if (!self)
        return tl_fail_memory(error);
    *self = (tl_tsql){.host = host, .variable_count = 1};
    tl_allow_for_text(&self->arena, text.size);
    tsql_translator translator = {.script = self, .error = error};
    int result = tsql_add_functions(tl_sql_connection(host->sql)) ? translate(&translator, text)
                                                                  : tl_fail_memory(error);
    if (result < 0)
        tl_tsql_free(self);
    else
        *script = self;
    return result;
}

void tl_tsql_free(tl_tsql *self)
{
    if (self)
        tl_arena_free(&self->arena);
    free(self);
}
