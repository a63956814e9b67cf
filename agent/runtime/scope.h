/* scope.h - the values of parameters and variables, and the settings computed from them. */
#ifndef TL_SCOPE_H
#define TL_SCOPE_H

#include "agent/runtime/model.h"
#include "proto/expr.h"

/* Not a failure, but a check's answer where it cannot see: into a pipe, or past a variable that
 * an earlier task will set. What depends on it is checked when its task begins. */
#define TL_NOT_YET 1

typedef enum { TL_SLOT_SYSTEM, TL_SLOT_PARAMETER, TL_SLOT_VARIABLE } tl_slot_kind;

typedef struct {
    tl_variable variable;
    tl_slot_kind kind;
    const char *name; /* without its namespace */
    bool sensitive;
    bool given;   /* by an argument */
    bool unknown; /* only in a check */
} tl_slot;

typedef struct {
    tl_arena *arena;
    const char *package_folder, *argument_folder;
    tl_slot *slots;
    size_t count;
    const tl_variable **visible; /* the slots, as expressions take them */
} tl_scope;

/* Finds the parameter that an argument is for. Returns its index, or -ENOENT. */
int tl_scope_find_parameter(const tl_package *package, const char *name, tl_error *error);

/* A required parameter that has no argument is left unknown. `execution` is NULL in a check. */
int tl_scope_open(tl_scope *self, const tl_package *package, const tl_arguments *arguments,
                  const tl_execution *execution, tl_arena *arena, tl_error *error);

/* Sets the System variables that describe a task. */
void tl_scope_enter(tl_scope *self, const tl_task *task);

/* Finds a variable that a task may set, with or without its `User::`. */
int tl_scope_find_variable(tl_scope *self, const char *name, tl_slot **slot, tl_error *error);

/* Records the value in a run or a task, unless it is sensitive. */
void tl_slot_record(const tl_slot *self, tapline_task *task);

int tl_scope_compile(const tl_scope *self, const tl_node *node, tl_schema columns, tl_expr **expr,
                     tl_error *error);

/* The value of one key of a task or component. All zeros if the key was not given. */
typedef struct {
    const tl_node *node;
    const char *text;
    tl_value value; /* of an INT or a BOOL */
} tl_setting;

static inline bool tl_setting_is_on(const tl_setting *self, bool by_default)
{
    return self->node ? self->value.boolean : by_default;
}

/* Works out a setting for each key. Returns 0, TL_NOT_YET or a failure. */
int tl_scope_settle(tl_scope *self, const tl_element *element, const tl_key *keys,
                    tl_setting settings[TL_KEYS_MAX], tl_error *error);

#endif
