/* draft.h - a query's tokens, and the words that are to be added round them. */
#ifndef TL_SQL_AMEND_DRAFT_H
#define TL_SQL_AMEND_DRAFT_H

#include "collector/sql/token.h"
#include "proto/base/arena.h"

typedef struct {
    tl_sql_token typed;
    const char *before, *after;
    bool is_dropped;
    size_t closing; /* of an opening parenthesis */
} tl_draft_token;

typedef struct {
    const char *query;
    tl_draft_token *tokens; /* then one of TL_SQL_END, which stands for any later index too */
    size_t count;
    bool is_trial;       /* nothing is added yet */
    const char *refusal; /* why no words can put it right, or NULL */
    bool failed;
    tl_buffer list, name;
    tl_arena arena;
} tl_draft;

/* Sets `failed` if memory runs out, as the others do. */
void tl_draft_open(tl_draft *self, const char *query);
void tl_draft_close(tl_draft *self);

static inline tl_draft_token *tl_draft_at(const tl_draft *self, size_t index)
{
    return &self->tokens[index < self->count ? index : self->count];
}

/* `words` are alternatives that spaces separate, and may be symbols. */
bool tl_draft_is(const tl_draft *self, size_t index, const char *words);

/* A token without its quotes. It lasts until the next call. */
const char *tl_draft_name(tl_draft *self, size_t index);

/* What was typed from one token to another. */
tl_span tl_draft_typed(const tl_draft *self, size_t first, size_t last);

/* What is added later goes outside what was added before. */
void tl_draft_wrap(tl_draft *self, size_t first, size_t last, const char *before,
                   const char *after);

void tl_draft_write(const tl_draft *self, tl_buffer *out);

#endif
