/* program.h - a script once it is translated: a list of steps, each one statement of SQLite's.
 *
 * The variable numbered 7 is the parameter `@7` of a step's SQL. */
#ifndef TL_TSQL_PROGRAM_H
#define TL_TSQL_PROGRAM_H

#include "collector/tsql/tsql.h"
#include "proto/base/arena.h"

/* A list in the script's arena. All zeros is empty. */
#define TSQL_LIST(type)                                                                            \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
    }

typedef struct {
    const char *name;
    tsql_type type;
    size_t number;
    const struct tsql_token *last_read;
} tsql_variable;

/* An expression, or a column. */
typedef struct {
    const char *sql;
    tsql_type type;
    const char *name;            /* NULL if it has none */
    const char *literal;         /* its text, if it is nothing but a string or a number */
    const tsql_variable *target; /* that a SELECT puts it in, or NULL */
    int chain;                   /* the precedence of its operator, if `sql` is `(a operator b)` */
    size_t room;                 /* the bytes that such a `sql` may grow to */
} tsql_value;

typedef TSQL_LIST(tsql_value) tsql_values;

/* Variable 0 is the time at which the step began. */
#define TSQL_NOW "@0"

typedef enum {
    TSQL_SHOW,   /* hands its rows to the host */
    TSQL_ASSIGN, /* puts each row in the columns' targets */
    TSQL_CHANGE, /* a temporary table */
    TSQL_BRANCH, /* goes to `next`, unless it has SQL and that gives a row */
    TSQL_CALL,   /* its row is the procedure's arguments */
    TSQL_PRINT,
    TSQL_RAISE, /* its row, if any, is a message, a severity, an error number and a state */
    TSQL_WAIT,
    TSQL_CLEAR, /* sets the variables from `output` up to `next` to NULL */
} tsql_action;

/* A CATCH has a variable for each of these, in this order. */
enum {
    TSQL_ERROR_MESSAGE,
    TSQL_ERROR_SEVERITY,
    TSQL_ERROR_NUMBER,
    TSQL_ERROR_STATE,
    TSQL_ERROR_LINE,
    TSQL_ERROR_PARTS,
};

typedef struct {
    size_t step, first_variable;
} tsql_catch;

typedef struct {
    tsql_action action;
    int line;
    const char *sql;
    bool reads_catalog;
    tsql_values columns;
    size_t next;
    const tl_tsql_procedure *procedure;
    size_t output;             /* the variable that a call sets, to a bigint */
    const tsql_catch *handler; /* of the innermost TRY that it is in, or NULL */
} tsql_step;

struct tl_tsql {
    tl_tsql_host *host;
    tl_arena arena;
    TSQL_LIST(tsql_step) steps;
    size_t variable_count;
};

#endif
