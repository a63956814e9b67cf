/* settings.h - working out expressions over a scope, and the settings of tasks and components. */
#ifndef TL_RUNTIME_MODEL_SETTINGS_H
#define TL_RUNTIME_MODEL_SETTINGS_H

#include "agent/runtime/model/scope.h"

/* Brings a variable that is an expression up to date. Compiling does so for all that are read. */
int tl_slot_refresh(tl_slot *self, tl_error *error);

/* Records the parameters and variables that this scope itself declares. */
void tl_scope_record(const tl_scope *self, tapline_task *task);

int tl_scope_compile(const tl_scope *self, const tl_node *node, tl_schema columns, tl_expr **expr,
                     tl_error *error);

/* A file's name is relative to the folder of whoever wrote its start. This looks for a variable
 * that `path` starts with and that `expr`, if given, reads. It returns that one's folder, or NULL.
 */
const char *tl_scope_base_folder(const tl_scope *self, const tl_expr *expr, tl_span path);

/* These return 0, TL_NOT_YET or a failure. The value of a node that is not computed is its text.
 * Text lasts as long as the scope's arena. */
int tl_scope_evaluate(const tl_scope *self, const tl_node *node, tl_datum *datum, tl_error *error);
int tl_scope_evaluate_text(const tl_scope *self, const tl_node *node, const char **text,
                           tl_error *error);
int tl_scope_test(const tl_scope *self, const tl_node *condition, bool *holds, tl_error *error);

/* The value of one key of a task or component. All zeros if the key was not given. */
typedef struct {
    const tl_node *node;
    const char *text;
    tl_value value;           /* of an INT or a BOOL */
    const char *windows_path; /* that a FILE was redirected from, or NULL */
} tl_setting;

static inline bool tl_setting_is_on(const tl_setting *self, bool by_default)
{
    return self->node ? self->value.boolean : by_default;
}

/* The same as tl_node_choose, and the first word for a setting that has no value. */
static inline int tl_setting_choose(const tl_setting *self, const char *const *words,
                                    tl_error *error)
{
    return self->text ? tl_node_choose(self->node, self->text, words, error) : 0;
}

/* Works out a setting for each key. Returns 0, TL_NOT_YET or a failure. */
int tl_scope_resolve(const tl_scope *self, const tl_element *element, const tl_key *keys,
                     tl_setting settings[TL_KEYS_MAX], tl_error *error);

#endif
