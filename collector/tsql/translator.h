/* translator.h - what the parts of the translator share.
 *
 * It descends through the tokens once and writes SQLite's SQL as it goes. It resolves every name
 * and knows every expression's type, which is how `+`, `=` and `/` get T-SQL's meaning. No name of
 * the user's reaches SQLite.
 *
 * All memory is the script's arena, so a refusal simply jumps out. */
#ifndef TL_TSQL_TRANSLATOR_H
#define TL_TSQL_TRANSLATOR_H

#include <setjmp.h>

#include "collector/tsql/program.h"
#include "proto/base/hash_table.h"

typedef enum {
    TSQL_END,
    TSQL_GO,
    TSQL_KEYWORD, /* a reserved word */
    TSQL_WORD,
    TSQL_QUOTED, /* [name] or "name" */
    TSQL_VARIABLE,
    TSQL_STRING, /* also the value of a `?` */
    TSQL_NUMBER,
    TSQL_SYMBOL,
} tsql_token_kind;

typedef struct tsql_token {
    tsql_token_kind kind;
    int line;
    const char *text; /* without quotes */
} tsql_token;

/* A query, a view, a temporary table, or one of them in a FROM. */
typedef struct {
    const char *name, *sql;
    tsql_values columns;
    const tsql_variable *exists; /* of a temporary table: NULL in SQL while it does not */
    bool dropped;
    bool is_partial; /* SQL Server's table of this name has other columns too */
} tsql_table;

typedef TSQL_LIST(tsql_table) tsql_tables;

/* The names of one SELECT. */
typedef struct tsql_scope {
    struct tsql_scope *outer;
    tsql_tables sources;
    tsql_values keys; /* of GROUP BY */
    bool aggregated;
    const tsql_token *loose; /* a column that was used outside the keys and the aggregates */
} tsql_scope;

typedef TSQL_LIST(size_t) tsql_jumps;

typedef struct {
    size_t start;
    tsql_jumps breaks;
} tsql_loop;

/* The name of a view or a procedure. Only `text`, which is as it was written, has the database. */
typedef struct {
    const char *schema, *name, *text;
} tsql_object;

/* One that the script has created. */
typedef struct {
    const char *schema, *name;
    const tsql_variable *id;  /* NULL in SQL while it does not exist */
    const tsql_token *header; /* what follows the name in its latest CREATE or ALTER */
    bool called, running;
} tsql_procedure;

/* A batch, a procedure's body, or the text in an EXEC (...). */
typedef struct {
    const tsql_token *start;
    tl_hash_table *variables; /* a pointer to each, by its name; NULL until it has one */
    tsql_jumps returns;
    tsql_loop *loop;
    const tsql_variable *status; /* that RETURN sets; NULL outside a procedure */
} tsql_batch;

typedef struct {
    tl_tsql *script;
    tl_error *error;
    jmp_buf escape;

    const tsql_token *at;
    int depth;
    int aliases; /* made so far */
    tsql_tables views, temporaries;
    TSQL_LIST(tsql_procedure *) procedures;
    tsql_batch batch;
    const tsql_catch *trying, *catching; /* of the innermost TRY and CATCH, or NULL */

    /* Of the statement. */
    int line;
    bool reads_catalog;
    tsql_tables common_tables;
    tsql_scope *scope;
} tsql_translator;

/* ---- translator.c ---- */

_Noreturn void tsql_refuse(tsql_translator *self, const tsql_token *place, const char *format, ...)
    TL_PRINTF(3);
_Noreturn void tsql_unsupported(tsql_translator *self, const tsql_token *place, const char *what);
_Noreturn void tsql_expected(tsql_translator *self, const char *what);

/* Refuses the script if an allocation failed. */
void *tsql_allocated(tsql_translator *self, void *memory);
#define tsql_print(self, ...)                                                                      \
    ((const char *)tsql_allocated(self, tl_arena_printf(&(self)->script->arena, __VA_ARGS__)))

void *tsql_make_room(tsql_translator *self, void *items, size_t count, size_t size);
#define tsql_push(self, list, ...)                                                                 \
    do {                                                                                           \
        __typeof__(*(list)->items) item_ = __VA_ARGS__;                                            \
        (list)->items = tsql_make_room(self, (list)->items, (list)->count, sizeof item_);          \
        (list)->items[(list)->count++] = item_;                                                    \
    } while (0)

typedef TSQL_LIST(const char *) tsql_texts;
const char *tsql_join(tsql_translator *self, const tsql_texts *texts, const char *separator);

/* `words` are alternatives that spaces separate, and may be symbols. */
bool tsql_is(const tsql_token *token, const char *words);
bool tsql_take(tsql_translator *self, const char *words);
void tsql_expect(tsql_translator *self, const char *word);

static inline bool tsql_is_name(const tsql_token *token)
{
    return token->kind == TSQL_WORD || token->kind == TSQL_QUOTED;
}

const char *tsql_name(tsql_translator *self);

/* A table of pointers, by names in any case. */
tl_hash_table *tsql_new_names(tsql_translator *self);

/* The token after the bracket that closes this one. */
const tsql_token *tsql_after_brackets(tsql_translator *self, const tsql_token *open);

/* For what costs the square of its number, here or in SQLite. */
enum {
    TSQL_TERMS_MAX = 1000,
    TSQL_SOURCES_MAX = 200,
    TSQL_TABLES_MAX = 1000,
    TSQL_COLUMNS_MAX = 2000
};
void tsql_limit(tsql_translator *self, size_t count, size_t most, const char *what);

/* Each call that may recurse is between these two. */
void tsql_descend(tsql_translator *self);
static inline void tsql_ascend(tsql_translator *self)
{
    self->depth--;
}

/* Adds a step, once SQLite has compiled it. Returns its index. */
size_t tsql_emit(tsql_translator *self, tsql_step step);

/* Emits a step whose one row is these columns. */
size_t tsql_emit_row(tsql_translator *self, tsql_action action, const char *row);

/* Emits a step that raises an error if the condition, in SQL, holds. */
void tsql_emit_error(tsql_translator *self, int number, const char *message, const char *condition);

/* ---- objects.c ---- */

tsql_object tsql_read_object(tsql_translator *self);
bool tsql_is_of_catalog(tsql_object object);
bool tsql_is_view(tsql_object object);
_Noreturn void tsql_refuse_view(tsql_translator *self, tsql_object object);

/* Returns the first of that name, or NULL. */
const tl_tsql_procedure *tsql_catalog_procedure(tsql_translator *self, const char *name);

/* Refuses a script that uses a part of SSISDB which Tapline lacks. This comes before all else,
 * since mending any smaller obstacle would be of no use. */
void tsql_check_objects(tsql_translator *self);

/* ---- variables.c ---- */

/* Reads the name of a declared variable. */
tsql_variable *tsql_find_variable(tsql_translator *self);

/* The same as a value. */
tsql_value tsql_read_variable(tsql_translator *self);

/* A variable of the translator's own, which has no name. */
tsql_variable *tsql_new_variable(tsql_translator *self, tsql_type type);
tsql_value tsql_value_of(tsql_translator *self, const tsql_variable *variable);

/* Emits a step that converts the value to the variable's type, and sets it. */
void tsql_assign(tsql_translator *self, const tsql_variable *variable, tsql_value value);

/* After DECLARE. */
void tsql_declare(tsql_translator *self);

/* Reads one name and its type. */
const tsql_variable *tsql_declare_variable(tsql_translator *self);

/* What ERROR_MESSAGE() or another TSQL_ERROR_ part gives. */
tsql_value tsql_caught(tsql_translator *self, int part);

/* ---- sqlcmd.c and lexer.c ---- */

const char *tsql_substitute(tsql_translator *self, const char *text);
const tsql_token *tsql_tokens(tsql_translator *translator, tl_span text);

/* The tokens of the text in a string. */
const tsql_token *tsql_tokens_within(tsql_translator *translator, const tsql_token *string);

/* ---- conversion.c ---- */

/* `length` is that of a text type that states none. */
tsql_type tsql_read_type(tsql_translator *self, int length);

tsql_value tsql_string(tsql_translator *self, const char *text);

/* CONVERT. With `or_null`, TRY_CONVERT. */
tsql_value tsql_convert_as(tsql_translator *self, tsql_value value, tsql_type type, int style,
                           bool or_null);
tsql_value tsql_convert(tsql_translator *self, tsql_value value, tsql_type type);
const char *tsql_as(tsql_translator *self, tsql_value value, tsql_kind kind);

/* Converts them all to their common type, and returns it. */
tsql_type tsql_unify(tsql_translator *self, tsql_value *values, size_t count);

/* Its SQL, for wherever it is compared, sorted or grouped. */
const char *tsql_collated(tsql_translator *self, tsql_value value);

/* ---- expression.c ---- */

tsql_value tsql_expression(tsql_translator *self);
const char *tsql_condition(tsql_translator *self);
tsql_values tsql_expressions(tsql_translator *self);

bool tsql_is_key(const tsql_scope *scope, tsql_value value);

/* A literal or a variable, with any sign. */
tsql_value tsql_constant(tsql_translator *self);

tsql_value tsql_calculate(tsql_translator *self, tsql_value left, char sign, tsql_value right);
tsql_value tsql_compare(tsql_translator *self, tsql_value left, const char *sign, tsql_value right);

/* ---- builtins.c ---- */

/* Reads a call, from after its name and bracket. */
tsql_value tsql_function(tsql_translator *self, const tsql_token *name);

/* ---- select.c ---- */

/* Its columns are c0, c1 and so on. `into` is NULL where INTO and assignments cannot stand. */
tsql_table tsql_query(tsql_translator *self, const tsql_token **into);

/* The same in brackets. */
tsql_table tsql_subquery(tsql_translator *self);

/* A select list, in the scope that there is. */
tsql_values tsql_select_list(tsql_translator *self, bool may_assign);

/* The list after ORDER BY. It may name the `selected` columns. */
const char *tsql_order(tsql_translator *self, const tsql_values *selected);

/* ---- from.c ---- */

/* Adds the sources to the scope. */
const char *tsql_from(tsql_translator *self);

/* Reads the tables after WITH, and returns the clause. */
const char *tsql_common_tables(tsql_translator *self);

tsql_value tsql_column(tsql_translator *self);
tsql_table *tsql_find_table(const tsql_tables *tables, const char *name);

/* ---- exec.c ---- */

typedef struct {
    const tsql_token *place;
    const char *name; /* NULL if it is positional */
    tsql_value value; /* with no SQL for DEFAULT, and a target for OUTPUT */
} tsql_argument;

typedef struct {
    const tsql_token *place;
    TSQL_LIST(tsql_argument) arguments;
} tsql_exec_call;

void tsql_exec(tsql_translator *self);

/* A constant, a variable or a bare word. */
tsql_value tsql_argument_value(tsql_translator *self);

/* Puts each argument at its parameter's position. Returns why they do not fit, or NULL. */
const char *tsql_match(tsql_translator *self, const tl_tsql_parameter *parameters,
                       const tsql_exec_call *call, const tsql_argument **matched);

/* ---- procedure.c ---- */

/* After CREATE or ALTER, and after DROP PROCEDURE. */
void tsql_create_procedure(tsql_translator *self);
void tsql_drop_procedure(tsql_translator *self);

/* Returns its status. */
tsql_value tsql_call_procedure(tsql_translator *self, tsql_object name, const tsql_exec_call *call);

/* What OBJECT_ID gives. */
tsql_value tsql_procedure_id(tsql_translator *self, tsql_object name);

/* Makes sys.objects or one of its kin, in which a script looks for its own procedures. Returns
 * false for any other name. */
bool tsql_system_view(tsql_translator *self, tsql_object name, tsql_table *view);

/* Checks the procedures that nothing has called, and warns that they will not last. */
void tsql_check_uncalled(tsql_translator *self);

/* ---- statement.c ---- */

/* What a batch inside another has put aside. */
typedef struct {
    tsql_batch batch;
    const tsql_token *at;
    int line;
    size_t clearing, temporaries;
} tsql_frame;

/* The variables and temporary tables that are made between these two last for one call. */
tsql_frame tsql_enter_batch(tsql_translator *self, const tsql_token *start);
void tsql_leave_batch(tsql_translator *self, const tsql_frame *frame);

/* Reads to the end of the batch. */
void tsql_statements(tsql_translator *self);
void tsql_batches(tsql_translator *self);

#endif
