/* model.h - a package as a loader leaves it, whatever its file's format was.
 *
 * A loader knows no kind of task or component. Each kind lists the keys that it takes, and the
 * loader files a node under each. Everything lives in the package's arena. */
#ifndef TL_RUNTIME_MODEL_H
#define TL_RUNTIME_MODEL_H

#include "agent/runtime/package.h"

/* Puts "file:line: " in front of a failure's message, and passes any result through. */
static inline int tl_at(tl_place place, int result, tl_error *error)
{
    if (result < 0)
        tl_error_prefix(error, "%s:%zu", place.file, place.line);
    return result;
}

#define tl_refuse(place, error, ...) tl_at(place, tl_fail(error, -EINVAL, __VA_ARGS__), error)

typedef enum { TL_NODE_NULL, TL_NODE_TEXT, TL_NODE_LIST, TL_NODE_MAP } tl_node_shape;

typedef struct tl_node {
    tl_place place;
    tl_node_shape shape;
    const char *name; /* in a map */
    const char *text;
    bool computed; /* the text is an expression over variables, which gives the value */
    struct tl_node *items;
    size_t count;
} tl_node;

typedef enum {
    TL_KEY_TEXT,
    TL_KEY_FILE, /* text, made into a path that can be opened */
    TL_KEY_INT,
    TL_KEY_BOOL,
    TL_KEY_NAMES,       /* a list of texts */
    TL_KEY_EXPRESSIONS, /* a map of names to expressions */
    TL_KEY_EXPRESSION,  /* one, which the kind works out when it needs to */
    TL_KEY_VALUES,      /* a list of texts, any of which may be computed */
    TL_KEY_ROWS,        /* a list of those, or of lists of them */
    TL_KEY_COLUMNS,     /* a map of names to entries: texts, maps of further keys, or lists */
    TL_KEY_LIST,
    TL_KEY_MAP,
} tl_key_type;

/* A list of these ends with one that has no name. */
typedef struct {
    const char *name;
    tl_key_type type;
    bool required;
} tl_key;

static inline bool tl_key_is_single(const tl_key *self)
{
    return self->type < TL_KEY_NAMES;
}

#define TL_KEYS_MAX 24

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

/* Zero is the default of everything after `kind`. docs/control-flow.md has the meanings. */
typedef struct tl_task {
    tl_element element;
    const struct tl_task_kind *kind;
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

    /* Of an execute package, in place of its 'file': a package that is the loader's to free, or the
     * computed name of one in a project. */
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

/* Something in an SSIS package that cannot be done as its author meant. */
typedef struct {
    const char *text;   /* with its place */
    const char *script; /* the script task that a command would clear it for, or NULL */
    bool named;         /* that is another kind of task, so `*` does not stand for it */
    bool minor;         /* the package runs in spite of it */
} tl_obstacle;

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

    /* An SSIS package states its paths' columns. Its tasks are not whole if it has obstacles. */
    bool is_ssis;
    tl_project project; /* a copy, if a task computes the name of its child */
    tl_package_paths paths;
    const tl_obstacle *obstacles; /* its children's too */
    size_t obstacle_count;
};

/* Makes a child package last as long as its parent. */
void tl_package_adopt(const tl_package *self, tl_package *child);

/* Each finds a kind by its name, in which `_` and `-` may stand for spaces. */
int tl_task_kind_find(const char *name, const struct tl_task_kind **kind, tl_error *error);
int tl_component_kind_find(const char *name, const struct tl_component_kind **kind,
                           tl_error *error);

#define TL_OUTPUTS_MAX 1000

/* Gives a component the outputs of its kind, in the order of docs/data-flows.md. A loader calls it
 * once the settings are in place. A multicast has none, and is given one for each of its paths. */
int tl_component_name_outputs(tl_component *self, tl_arena *arena, tl_error *error);

/* Both return the output's index. The second takes any part of a name that only one has. */
int tl_component_add_output(tl_component *self, const char *name, tl_arena *arena, tl_error *error);
int tl_component_find_output(const tl_component *self, const char *name, tl_error *error);

/* Counts each component's inputs, and refuses paths that do not fit. A loader calls it last. */
int tl_flow_check_paths(tl_task *task, tl_error *error);

/* The index of a setting's text among `words`, which end with NULL. */
int tl_node_choose(const tl_node *self, const char *text, const char *const *words,
                   tl_error *error);

/* Fills in the order, or refuses a cycle and names what is on it. */
int tl_graph_order(tl_graph *self, const tl_element *const *elements, tl_arena *arena,
                   tl_error *error);

/* Reads the text of a parameter, variable or setting. A TEXT result points into `text`. */
int tl_literal_parse(const tl_field *field, const char *text, tl_value *value, tl_error *error);

/* The same for a node's text. Leaves `value` alone if there is no node. */
int tl_node_read(const tl_node *self, tl_type type, tl_value *value, tl_error *error);

#endif
