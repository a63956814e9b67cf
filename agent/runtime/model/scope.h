/* scope.h - the parameters and variables that a task can see, and their values. */
#ifndef TL_RUNTIME_MODEL_SCOPE_H
#define TL_RUNTIME_MODEL_SCOPE_H

#include "agent/runtime/model/model.h"
#include "proto/expr/expr.h"
#include "proto/rows/builder.h"

/* A check returns this when it cannot know something yet, such as the columns in a pipe or a
 * variable that an earlier task will set. It is no failure: the task is checked when it begins. */
#define TL_NOT_YET 1

#define TL_WORKING_FOLDER ""

/* Rows that a variable holds. They are counted by reference, so that a loop goes on with its rows
 * even if a task inside it gives the variable others. */
typedef struct {
    size_t holders;
    tl_schema columns;
    tl_builder rows;
    tl_arena arena;
} tl_recordset;

/* Copies the columns. The caller is its one holder. */
int tl_recordset_new(tl_schema columns, tl_recordset **recordset, tl_error *error);
int tl_recordset_add(tl_recordset *self, const tl_batch *batch, tl_error *error);
void tl_recordset_release(tl_recordset *self); /* takes NULL */

typedef enum { TL_SLOT_SYSTEM, TL_SLOT_PARAMETER, TL_SLOT_VARIABLE } tl_slot_kind;

typedef struct {
    tl_variable variable;
    tl_slot_kind kind;
    const char *name; /* without its namespace */
    const tl_declaration *declaration;
    const struct tl_scope *scope; /* that declares it */
    tl_buffer text;               /* holds a text that was assigned */
    tl_recordset *rows;           /* if the variable holds rows; else NULL */
    const char *folder; /* that it is relative to as a file's name; NULL for the package's */
    bool sensitive;
    bool given;       /* by an argument */
    bool unknown;     /* only in a check */
    bool computing;   /* its expression is being worked out */
    uint64_t reading; /* the number of the last evaluation that worked it out */
} tl_slot;

#define TL_SYSTEM_VARIABLE(name, type)                                                             \
    {                                                                                              \
        .field = {name, type}, .space = "System"                                                   \
    }

/* What a task can see. It must stay where it is until it is closed. */
typedef struct tl_scope {
    const struct tl_scope *outer;
    tl_arena *arena;
    const tl_package *package;
    const tl_arguments *arguments;
    tl_slot **slots; /* the innermost first */
    size_t count, own_count;
    const tl_variable **visible; /* the slots, as expressions take them */
    const tl_locale *locale;     /* for their casts, or NULL */

    /* In a check, these say that files or variables may change before the task begins. */
    bool files_unknown, values_unknown;
} tl_scope;

/* Finds the parameter that an argument is for. Returns its index, or -ENOENT. */
int tl_scope_find_parameter(const tl_package *package, const char *name, tl_error *error);

/* Opens a package's outermost scope, whose slots start with its parameters, in their order. A
 * required one that has no argument is left unknown. `execution` is NULL in a check. */
int tl_scope_open(tl_scope *self, const tl_package *package, const tl_arguments *arguments,
                  const tl_execution *execution, tl_arena *arena, tl_error *error);

/* Refuses a required parameter that has been given no value. */
int tl_scope_check_required(const tl_scope *self, tl_error *error);

/* Opens a scope inside another: for some declarations, or for a task's and the System variables
 * that describe it. */
int tl_scope_nest(tl_scope *self, const tl_scope *outer, tl_declarations declarations,
                  tl_arena *arena, tl_error *error);
int tl_scope_enter(tl_scope *self, const tl_scope *outer, const tl_task *task, tl_arena *arena,
                   tl_error *error);

/* A timestamp. SSIS's are the local clock's, with no zone. */
tl_value tl_scope_now(void);

/* Takes all zeros, and one that failed to open. */
void tl_scope_close(tl_scope *self);

/* Each takes a name with or without its namespace. The second finds only what a task may set. */
int tl_scope_find(const tl_scope *self, const char *name, tl_slot **slot, tl_error *error);
int tl_scope_find_variable(const tl_scope *self, const char *name, tl_slot **slot, tl_error *error);

/* Records the value in a run or a task, unless it is sensitive. */
void tl_slot_record(const tl_slot *self, tapline_task *task);

/* A value with its type. */
typedef struct {
    tl_field field;
    tl_value value;
    const char *folder; /* as a slot's */
} tl_datum;

static inline tl_datum tl_datum_of_text(const char *text)
{
    return (tl_datum){.value = {.text = tl_span_of(text), .null = !text}};
}

/* Copies the value in. Refuses one that the slot's type cannot hold, but cuts a time short. */
int tl_slot_assign(tl_slot *self, const tl_datum *datum, tl_error *error);

/* Gives a System variable a text that outlasts it. NULL is empty. */
static inline void tl_slot_show_text(tl_slot *self, const char *text)
{
    self->variable.value = (tl_value){.text = tl_span_of(text)};
}

#endif
