/* token.h - SQL text in pieces, as SQLite would cut it. */
#ifndef TL_SQL_TOKEN_H
#define TL_SQL_TOKEN_H

#include "proto/base/buffer.h"

typedef struct {
    enum { TL_SQL_END, TL_SQL_NAME, TL_SQL_NUMBER, TL_SQL_STRING, TL_SQL_SYMBOL } kind;
    tl_span text; /* with its quotes */
} tl_sql_token;

/* Passes over spaces and comments. The text ends with a NUL. */
tl_sql_token tl_sql_next_token(const char *text);

static inline tl_sql_token tl_sql_token_after(tl_sql_token self)
{
    return tl_sql_next_token(self.text.data + self.text.size);
}

/* Adds a name or a string without its quotes, if it has any. */
void tl_sql_unquote(tl_span text, tl_buffer *out);

#endif
