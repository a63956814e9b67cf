/* tsql.h - running the T-SQL that SSIS users write.
 *
 * The whole script is first translated into steps of SQLite's SQL, and SQLite compiles each. Only
 * then does any run, so a script that is refused has changed nothing. docs/tsql.md has the
 * language. */
#ifndef TL_TSQL_H
#define TL_TSQL_H

#include "collector/sql/connection.h"
#include "collector/tsql/types.h"

enum { TL_TSQL_BYTES_MAX = 16 << 20, TL_TSQL_PARAMETERS_MAX = 8 };

typedef struct {
    const char *name;
    tsql_kind kind;
    const char *initial; /* its default, as SQL; NULL if it is required */
    bool output;
} tl_tsql_parameter;

typedef struct {
    const char *text; /* NULL for NULL */
    int64_t number;   /* 0 for NULL */
} tl_tsql_argument;

typedef struct {
    tl_tsql_argument arguments[TL_TSQL_PARAMETERS_MAX]; /* in the order of the parameters */
    int64_t output;
} tl_tsql_call;

/* Several may have one name. A call takes the first that its arguments fit. */
typedef struct {
    const char *name;
    /* Returns 0, a negative errno, or 1 for a failure after which the script goes on. */
    int (*run)(tl_tsql_call *call, tl_error *error);
    tl_tsql_parameter parameters[TL_TSQL_PARAMETERS_MAX + 1];
} tl_tsql_procedure;

/* What a script can reach. */
typedef struct tl_tsql_host {
    tl_sql *sql;                         /* which allows temporary tables */
    const tl_tsql_procedure *procedures; /* ends with one that has no name */
    char *const *values;                 /* for the `?` markers */
    size_t value_count;

    tl_sql_sink *sink; /* is begun for each result */
    int (*end_result)(struct tl_tsql_host *self, int result, tl_error *error);
    void (*print)(const char *text);
    void (*catch_up)(struct tl_tsql_host *self); /* before a step reads the catalog */

    /* SQLCMD's variables, as NAME=VALUE. They win over the environment's, and `:setvar` over them.
     */
    char *const *variables;
    size_t variable_count;
    bool no_variables; /* `$(name)` is only text */
} tl_tsql_host;

typedef struct tl_tsql tl_tsql;

/* The text is UTF-8. A refusal begins with its line. */
int tl_tsql_translate(tl_tsql_host *host, tl_span text, tl_tsql **script, tl_error *error);

/* Stops at the first error. Returns 1 if it reached the end, but a procedure returned 1. */
int tl_tsql_run(tl_tsql *script, tl_error *error);

void tl_tsql_free(tl_tsql *self);

#endif
