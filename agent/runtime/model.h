/* model.h - a package as a loader leaves it, whatever its file's format was.
 *
 * A loader knows no kind of task or component. Each kind lists the keys that it takes, and the
 * loader files a node under each. Everything lives in the package's arena. */
#ifndef TL_MODEL_H
#define TL_MODEL_H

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

#define TL_KEYS_MAX 8

/* What a task and a component have in common. */
typedef struct {
    tl_place place;
    const char *name;
    const tl_node *settings[TL_KEYS_MAX]; /* one for each key of its kind; NULL if not given */
} tl_element;

typedef struct {
    tl_element element;
    const struct tl_component_kind *kind;
} tl_component;

/* A path between two components of a flow, or a constraint between two tasks, by their indexes. */
typedef struct {
    tl_place place;
    size_t from, to;
    size_t output, input; /* of a path */
} tl_link;

typedef struct {
    tl_link *links;
    size_t link_count;
    size_t count;  /* of the things that are linked */
    size_t *order; /* their indexes: each after all that lead to it, and else as they were listed */
} tl_graph;

typedef struct {
    tl_element element;
    const struct tl_task_kind *kind;
    tl_component *components; /* of a data flow */
    tl_graph flow;
} tl_task;

struct tl_package {
    tl_arena arena;
    const char *name, *description;
    const char *folder; /* that the file names in it are relative to */
    tl_declarations parameters, variables;
    tl_task *tasks;
    tl_graph precedence;
};

/* Each finds a kind by its name, in which `_` and `-` may stand for spaces. */
int tl_task_kind_find(const char *name, const struct tl_task_kind **kind, tl_error *error);
int tl_component_kind_find(const char *name, const struct tl_component_kind **kind,
                           tl_error *error);

/* Fills in the order, or refuses a cycle and names what is on it. */
int tl_graph_order(tl_graph *self, const tl_element *const *elements, tl_arena *arena,
                   tl_error *error);

/* Reads the text of a parameter, variable or setting. A TEXT result points into `text`. */
int tl_literal_parse(const tl_field *field, const char *text, tl_value *value, tl_error *error);

#endif
