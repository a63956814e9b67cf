/* model.h - a package as a loader leaves it, whatever its file's format was.
 *
 * A loader knows no kind of task or component. Each kind lists the keys that it takes, and the
 * loader files a node under each. Everything lives in the package's arena. */
#ifndef TL_RUNTIME_MODEL_H
#define TL_RUNTIME_MODEL_H

#include "agent/runtime/model/node.h"
#include "agent/runtime/model/project.h"
#include "proto/wire/path_match.h"
#include "tapline.h"
#include <stdatomic.h>

typedef struct tl_package tl_package;

#define TL_PROJECT_SPACE "$Project"

/* A parameter or a variable. */
typedef struct {
    tl_place place;
    tl_field field;
    const char *initial; /* as text; NULL for NULL */
    const char *description;
    bool required;
    bool sensitive;
    bool of_manager;           /* it is a property of an SSIS connection manager */
    bool ignored;              /* a value is taken, and has no effect */
    const char *space;         /* "$Project", say; NULL for "$Package" or "User" */
    const tl_node *expression; /* of a variable, which has its value whenever it is read */
    const char *type_name;     /* as .NET has it, if the package says */
} tl_declaration;

typedef struct {
    tl_declaration *items;
    size_t count;
} tl_declarations;

static inline bool tl_parameter_is_projects(const tl_declaration *self)
{
    return self->space && strcmp(self->space, TL_PROJECT_SPACE) == 0;
}

/* A value for a parameter. */
typedef struct {
    const char *name;
    const char *value; /* NULL if it will be known only when the run starts */
    bool sensitive;
    bool of_project; /* set by tl_package_identify */
} tl_argument;

/* A path, connection or script of the package's author, and what replaces it on this machine. */
typedef struct {
    const char *from, *to;
} tl_redirection;

typedef struct {
    const tl_redirection *items;
    size_t count;
} tl_redirections;

/* All zeros leaves every parameter at its default. */
typedef struct {
    const tl_argument *items;
    size_t count;
    const char *folder; /* that their file names are relative to; NULL for the working folder */

    tl_redirections paths;       /* the start of a file's name, to a folder or file */
    tl_redirections connections; /* a connection's name or `*`, to an ODBC string */
    tl_redirections scripts;     /* a script task's name or `*`, to a shell command */
    tl_redirections sql;         /* a task's or a component's name, to the SQL that it runs */
} tl_arguments;

/* A package's paths, in the order that a run opens them. `names` is ready for tl_path_choose. */
typedef struct {
    tl_path_name *names;
    tl_schema *columns; /* of each; no fields where they cannot be known yet */
    size_t count;
} tl_package_paths;

/* The run that a package reports into, and whoever watches it. */
typedef struct {
    tapline_task *run;
    int64_t id;                  /* 0 if it has none yet */
    const atomic_bool *canceled; /* set from anywhere, to stop at the next batch */

    /* Is told, on the calling thread, the events that are worth a person's notice. */
    void (*show)(const char *task, const tapline_event *event);
} tl_execution;

/* What a task and a component have in common. */
typedef struct {
    tl_place place;
    const char *name;
    const tl_node *settings[TL_KEYS_MAX]; /* one for each key of its kind; NULL if not given */
    const char *description;              /* or NULL */
} tl_element;

typedef struct {
    tl_element element;
    const struct tl_component_kind *kind;
    const char **outputs; /* their names, which a loader may change; an error output is the last */
    size_t output_count, input_count;
} tl_component;

typedef enum { TL_AFTER_SUCCESS, TL_AFTER_FAILURE, TL_AFTER_COMPLETION } tl_after;

/* A path between two components of a flow, or a constraint between two tasks, by their indexes. */
typedef struct {
    tl_place place;
    size_t from, to;
    size_t output, input; /* of a path */

    /* Of a constraint. One that has only an expression waits for completion. */
    tl_after outcome;
    const tl_node *condition; /* or NULL */
    bool either;              /* the outcome or the condition is enough */
} tl_edge;

typedef struct {
    tl_edge *links;
    size_t link_count;
    size_t count;  /* of the things that are linked */
    size_t *order; /* their indexes: each after all that lead to it, and else as they were listed */
} tl_graph;

typedef enum {
    TL_ON_ERROR,
    TL_ON_WARNING,
    TL_ON_INFORMATION,
    TL_ON_TASK_FAILED,
    TL_ON_PRE_EXECUTE,
    TL_ON_POST_EXECUTE,
    TL_HANDLER_COUNT,
} tl_handler_kind;

extern const char *const tl_handler_names[TL_HANDLER_COUNT]; /* "OnError" and so on */

#define TL_NO_ERROR_LIMIT SIZE_MAX

struct tl_context;

/* A kind of task. Each is defined in tasks/, and engine/task.h has its context. */
typedef struct tl_task_kind {
    const char *name;
    tapline_task_kind recorded_as;
    const tl_key *keys;
    int (*check)(struct tl_context *context, tl_error *error);
    int (*run)(struct tl_context *context, tl_error *error);
} tl_task_kind;

/* Zero is the default of everything after `kind`. docs/control-flow.md has the meanings. */
typedef struct tl_task {
    tl_element element;
    const tl_task_kind *kind;
    const char *guid;
    const tl_node *locale; /* of the casts in its expressions, and in those inside it */
    bool is_handler;
    tl_declarations variables;
    const tl_node *disabled;  /* true or false, and may be computed */
    const tl_node *condition; /* that must hold, besides its constraints */
    bool after_any;           /* one of the constraints that lead to it is enough */
    bool check_late;          /* SSIS's DelayValidation */
    bool keeps_errors;        /* they do not count in its containers: SSIS's Propagate is false */
    size_t max_errors;        /* 0 stands for 1 */
    struct tl_task *handlers[TL_HANDLER_COUNT]; /* sequences, with those names */

    tl_component *components; /* of a data flow */
    tl_graph flow;

    struct tl_task *tasks; /* of a container */
    tl_graph precedence;

    /* An execute package task may have one of these in place of its 'file': a package that the
     * loader owns, or an expression that names a package in `project`. */
    tl_package *child;
    const tl_node *child_name;
    tl_project *project;
} tl_task;

/* A database that tasks and components name in their 'connection'. */
typedef struct {
    tl_place place;
    const char *name;
    const tl_node *string; /* for ODBC, and may be computed; NULL if the user must give one */
} tl_connection;

/* A part of an SSIS package that cannot be run as its author meant. */
typedef struct {
    const char *text;   /* with its place */
    const char *script; /* the task whose --script-task command would clear it, or NULL */
    bool named;         /* that task is no script task, so `*` does not stand for it */
    bool minor;         /* the package runs in spite of it */
} tl_diagnostic;

struct tl_package {
    tl_arena arena;
    const char *name, *description;
    const char *folder;         /* that the file names in it are relative to */
    tl_declarations parameters; /* its project's too */
    tl_connection *connections;
    size_t connection_count;
    tl_task root;    /* a sequence, with the package's tasks, variables and handlers */
    bool keep_going; /* as in SSIS, a failure stops only the tasks that wait for its success */
    struct tl_package *children, *sibling;

    /* The loader depends on the kinds of task, so a task that runs another package loads it through
     * this. It takes the arguments of tl_package_load_from. */
    int (*load)(tl_project *project, const char *file, tl_span text, tl_package **package,
                tl_error *error);

    /* An SSIS package states its paths' columns. Its tasks may be incomplete if any was rejected.
     */
    bool is_ssis;
    tl_project project; /* a copy, if a task computes the name of its child */
    tl_package_paths paths;
    const tl_diagnostic *diagnostics; /* its children's too */
    size_t diagnostic_count;
};

void tl_package_free(tl_package *self); /* takes NULL */

/* Refuses a package that has parts which are not supported. With a `report`, each gets a line in
 * it, and so does each that is only worth a warning. With no `arguments`, script tasks pass. */
int tl_package_vet(const tl_package *self, const tl_arguments *arguments, tl_buffer *report,
                   tl_error *error);

/* Returns what the user put in place of `name`, else of `*` if `or_any` is set, else NULL. */
const char *tl_redirection_find(tl_redirections all, const char *name, bool or_any);

static inline bool tl_key_holds_sql(const tl_key *self)
{
    return strcmp(self->name, "sql") == 0 || strcmp(self->name, "query") == 0;
}

/* Copies a path into a list, which may outlive the path's package. */
int tl_package_paths_append(tl_package_paths *self, tl_path_name name, tl_schema columns,
                            tl_arena *arena, tl_error *error);

/* Copies the text of a buffer into `arena`, and frees the buffer. Returns NULL if either has lacked
 * memory. */
char *tl_arena_keep(tl_arena *arena, tl_buffer *text);

/* Copies the columns and their names into `arena`. Returns 0 or -ENOMEM. */
int tl_schema_keep(tl_schema *self, tl_arena *arena);

/* Makes a child package last as long as its parent. */
void tl_package_adopt(const tl_package *self, tl_package *child);

/* Fills in the order, or refuses a cycle and names what is on it. */
int tl_graph_order(tl_graph *self, const tl_element *const *elements, tl_arena *arena,
                   tl_error *error);

#endif
