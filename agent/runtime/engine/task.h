/* task.h - the context in which a task is checked or run. The kinds are in tasks/. */
#ifndef TL_RUNTIME_ENGINE_TASK_H
#define TL_RUNTIME_ENGINE_TASK_H

#include "agent/runtime/model/settings.h"

/* A file that an earlier task will have written, by the time that a later one reads it. */
typedef struct tl_planned_file {
    struct tl_planned_file *next;
    const tl_task *writer;
    const char *path;  /* with links resolved */
    tl_schema columns; /* its header; none if it has none, or if that is not known yet */
} tl_planned_file;

/* A task that is being checked or run. */
typedef struct tl_context {
    struct tl_context *parent; /* its container's, its owner's or its calling task's */
    const tl_task *task;
    const char *package_path; /* `\Package\Each\Load` */
    int depth;
    tl_scope scope;
    tl_arena *arena; /* in a run, it ends with the task */
    tl_setting settings[TL_KEYS_MAX];

    /* What a check has found so far. */
    bool lenient; /* it only wants the paths, and passes over what is wrong */
    tl_package_paths paths;
    tl_planned_file *planned;
    bool changes_files; /* in ways that `planned` does not tell */

    const tl_execution *execution; /* NULL in a check */
    tapline_task *recording;
    const char *failed_component; /* its name, or NULL */
    bool tolerating;              /* the row that is being located does not make it fail */
    size_t errors;                /* its own, and those of the tasks inside it */
    uint32_t passes;              /* that a loop has begun */
    bool in_handler;              /* where events raise no handlers */
    bool unsure_names; /* a source of this flow has named its columns by what could be a row */
    tl_buffer *events; /* that wait for their handlers */
    struct tl_db *databases; /* that it has open */
} tl_context;

extern const tl_task_kind tl_data_flow_task; /* its first key holds its components */
extern const tl_task_kind tl_log_task, tl_expression_task, tl_execute_sql_task,
    tl_execute_package_task, tl_execute_process_task, tl_script_task, tl_file_system_task;

/* The containers. The first key of each is 'tasks', which only the YAML loader reads. */
extern const tl_task_kind tl_sequence_task, tl_for_loop_task, tl_for_each_file_task,
    tl_for_each_row_task;

/* For containers. The second returns 0 even if a task has failed, since that one has said why. */
int tl_context_check_tasks(tl_context *self, tl_error *error);
int tl_context_run_tasks(tl_context *self, tl_error *error);
bool tl_context_has_failed(const tl_context *self);

/* Checks or runs the package that `scope` was opened for, inside `self`. A run returns 0 unless it
 * is canceled: its errors count in `self`. */
int tl_context_check_package(tl_context *self, const tl_scope *scope, tl_error *error);
int tl_context_run_package(tl_context *self, const tl_scope *scope, tl_error *error);

/* Sets a variable and records it; in a check, notes that it will be set. */
int tl_context_assign(tl_context *self, const char *name, const tl_datum *datum, tl_error *error);

/* The same for the variable that a setting names, if it names one. */
int tl_context_assign_to(tl_context *self, const tl_setting *name, tl_datum datum, tl_error *error);

/* The same for each of a map of variables and expressions, which may be NULL. */
int tl_context_assign_all(tl_context *self, const tl_node *assignments, tl_error *error);

/* Makes a text variable a holder too, whose own value then says how many rows there are. A check
 * needs no rows. */
int tl_context_assign_rows(tl_context *self, const char *name, tl_recordset *rows, tl_error *error);

/* The column that an entry of a map of variables asks for: by name, or by position from 0. */
int tl_entry_find_column(const tl_node *entry, tl_schema columns, tl_error *error);

/* Sets each variable of such a map, which may be NULL. A check has no batch. */
int tl_context_assign_row(tl_context *self, const tl_node *map, tl_schema columns,
                          const tl_batch *batch, size_t row, tl_error *error);

/* Records an event in the current task, and shows it to whoever watches. */
void tl_context_announce(const tl_context *self, const tapline_event *event);

static inline bool tl_context_is_root(const tl_context *self)
{
    return self->task == &self->scope.package->root;
}

static inline int tl_context_check_canceled(const tl_context *self, tl_error *error)
{
    return atomic_load(self->execution->canceled) ? tl_fail(error, -ECANCELED, "canceled") : 0;
}

/* ---- Entering a task, which a check and a run do alike ---- */

#define TL_DEPTH_MAX 32

/* Gives the task its path, and a scope inside `outer`. Close the scope even if it fails. */
int tl_context_enter(tl_context *self, tl_context *parent, const tl_scope *outer,
                     const tl_task *task, tl_arena *arena, tl_error *error);

/* Both return 0, TL_NOT_YET or a failure. */
int tl_context_resolve(tl_context *self, tl_error *error);
int tl_context_is_disabled(const tl_context *self, bool *disabled, tl_error *error);

/* Opens the scope that a handler's is inside: its owner's, and the event's System variables. A
 * check gives no source and no event. */
int tl_context_open_event(const tl_context *owner, const tl_context *source,
                          const tapline_event *event, tl_arena *arena, tl_scope *scope,
                          tl_error *error);

#endif
