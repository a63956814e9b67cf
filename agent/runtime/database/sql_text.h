/* sql_text.h - the tokens of a package's SQL, and the batches that it runs in. */
#ifndef TL_RUNTIME_DATABASE_SQL_TEXT_H
#define TL_RUNTIME_DATABASE_SQL_TEXT_H

#include "proto/base/buffer.h"

typedef enum {
    TL_DB_END,
    TL_DB_WORD, /* a keyword, a bare name or an `@name` */
    TL_DB_NAME, /* in brackets, double quotes or backticks */
    TL_DB_STRING,
    TL_DB_NUMBER,
    TL_DB_SYMBOL, /* one character */
    TL_DB_GO,     /* alone on its line, but for a comment */
} tl_db_token_kind;

typedef struct {
    tl_db_token_kind kind;
    tl_span gap; /* the blanks and comments before it */
    tl_span text;
} tl_db_token;

/* Any text has tokens, whether it was written for SQL Server, SQLite or PostgreSQL. */
tl_db_token tl_db_first_token(const char *sql);
tl_db_token tl_db_next_token(tl_db_token before);

#define TL_DB_EACH_TOKEN(token, sql)                                                               \
    for (tl_db_token(token) = tl_db_first_token(sql); (token).kind;                                \
         (token) = tl_db_next_token(token))

size_t tl_db_count_markers(const char *sql);

/* Cuts the next batch off a script, and writes over the GO that ends it. Passes over a batch that
 * has only comments. Returns NULL once there is none. */
char *tl_db_take_batch(char **script);

#endif
