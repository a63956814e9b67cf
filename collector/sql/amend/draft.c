#include "collector/sql/amend/draft.h"

#include <strings.h>

#include "proto/base/names.h"

void tl_draft_open(tl_draft *self, const char *query)
{
    *self = (tl_draft){query};
    for (tl_sql_token each = tl_sql_next_token(query);; each = tl_sql_token_after(each)) {
        tl_buffer_add(&self->list, &(tl_draft_token){each}, sizeof(tl_draft_token));
        if (each.kind == TL_SQL_END)
            break;
    }
    if ((self->failed = self->list.failed))
        return;
    self->tokens = (tl_draft_token *)self->list.data;
    self->count = self->list.size / sizeof *self->tokens - 1;
    /* Until it is closed, a parenthesis points at the one round it. */
    for (size_t i = 0, open = self->count; i < self->count; i++) {
        if (tl_draft_is(self, i, "(")) {
            self->tokens[i].closing = open;
            open = i;
        } else if (tl_draft_is(self, i, ")") && open < self->count) {
            size_t outer = self->tokens[open].closing;
            self->tokens[open].closing = i;
            open = outer;
        }
    }
}

void tl_draft_close(tl_draft *self)
{
    tl_buffer_free(&self->list);
    tl_buffer_free(&self->name);
    tl_arena_free(&self->arena);
}

bool tl_draft_is(const tl_draft *self, size_t index, const char *words)
{
    tl_sql_token token = tl_draft_at(self, index)->typed;
    return (token.kind == TL_SQL_NAME || token.kind == TL_SQL_SYMBOL) &&
           tl_word_is_among(token.text, words, strncasecmp);
}

const char *tl_draft_name(tl_draft *self, size_t index)
{
    self->name.size = 0;
    tl_sql_unquote(tl_draft_at(self, index)->typed.text, &self->name);
    const char *name = tl_buffer_text(&self->name);
    self->failed |= self->name.failed;
    return name;
}

tl_span tl_draft_typed(const tl_draft *self, size_t first, size_t last)
{
    tl_span from = tl_draft_at(self, first)->typed.text, to = tl_draft_at(self, last)->typed.text;
    return (tl_span){from.data, (size_t)(to.data + to.size - from.data)};
}

void tl_draft_wrap(tl_draft *self, size_t first, size_t last, const char *before, const char *after)
{
    if (self->is_trial)
        return;
    tl_draft_token *start = tl_draft_at(self, first), *end = tl_draft_at(self, last);
    start->before = tl_arena_printf(&self->arena, "%s%s", before, start->before ?: "");
    end->after = tl_arena_printf(&self->arena, "%s%s", end->after ?: "", after);
    self->failed |= !start->before || !end->after;
}

void tl_draft_write(const tl_draft *self, tl_buffer *out)
{
    const char *rest = self->query;
    for (const tl_draft_token *each = self->tokens; each < self->tokens + self->count; each++) {
        tl_span text = each->typed.text;
        tl_buffer_add(out, rest, (size_t)(text.data - rest));
        tl_buffer_add_text(out, each->before ?: "");
        tl_buffer_add(out, text.data, each->is_dropped ? 0 : text.size);
        tl_buffer_add_text(out, each->after ?: "");
        rest = text.data + text.size;
    }
    tl_buffer_add_text(out, rest);
}
