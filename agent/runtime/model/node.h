/* node.h - a setting as a package file gives it, and the keys that a map of settings may have. */
#ifndef TL_RUNTIME_MODEL_NODE_H
#define TL_RUNTIME_MODEL_NODE_H

#include "proto/base/arena.h"
#include "proto/rows/batch.h"

typedef struct {
    const char *file;
    size_t line;
} tl_place;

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
    const char *parameter; /* whose value replaces the text if the run is given one, or NULL */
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

/* Returns the index of the key with this name, or else that of the list's end. */
static inline size_t tl_key_index(const tl_key *keys, const char *name)
{
    size_t index = 0;
    while (keys[index].name && strcmp(keys[index].name, name) != 0)
        index++;
    return index;
}

#define TL_KEYS_MAX 24

#define TL_WORD_SIZE 128

/* In a type or a choice, `_` and `-` stand for spaces. This copies a word with them replaced. */
const char *tl_word_with_spaces(const char *word, char room[TL_WORD_SIZE]);

/* The index of a setting's text among `words`, which end with NULL. */
int tl_node_choose(const tl_node *self, const char *text, const char *const *words,
                   tl_error *error);

/* Reads the text of a parameter, variable or setting. A TEXT result points into `text`. */
int tl_literal_parse(const tl_field *field, const char *text, tl_value *value, tl_error *error);

/* The same for a node's text. Leaves `value` alone if there is no node. */
int tl_node_read(const tl_node *self, tl_type type, tl_value *value, tl_error *error);

/* Keys, and where each one's node goes. A key that is absent or null leaves its place alone. */
typedef struct {
    const tl_key *keys;
    const tl_node **found;
    bool computable; /* a value that starts with `=` is an expression */
} tl_key_set;

/* Refuses a key that is unknown, repeated or missing, and a value of the wrong shape. `what` says
 * what the map is: "task". */
int tl_node_match(const tl_node *map, const char *what, const tl_key_set *sets, size_t set_count,
                  tl_arena *arena, tl_error *error);

/* Refuses all but a single value, and marks one that starts with `=` as computed. */
int tl_node_take_value(tl_node *node, const char *name, tl_error *error);

/* Finds the text under a key ahead of matching, since a 'type' decides which other keys a map
 * takes. Returns NULL if there is none. */
const tl_node *tl_node_peek(const tl_node *map, const char *name);

/* Refuses a map in which two keys are the same name. */
int tl_node_check_unique(const tl_node *map, tl_error *error);

#endif
