/* node.h - matching a YAML map against the keys that it may have. */
#ifndef TL_RUNTIME_MODEL_NODE_H
#define TL_RUNTIME_MODEL_NODE_H

#include "agent/runtime/model/model.h"

/* Keys, and where each one's node goes. A key that is absent or null leaves its place alone. */
typedef struct {
    const tl_key *keys;
    const tl_node **found;
    bool computable; /* a value that starts with `=` is an expression */
} tl_key_set;

/* Refuses a key that is unknown, repeated or missing, and a value of the wrong shape. `what` says
 * what the map is: "task". */
int tl_yaml_match(const tl_node *map, const char *what, const tl_key_set *sets, size_t set_count,
                  tl_arena *arena, tl_error *error);

/* Refuses all but a single value, and marks one that starts with `=` as computed. */
int tl_yaml_take_value(tl_node *node, const char *name, tl_error *error);

/* The text under a key, for when that decides which other keys there are. NULL if there is none. */
const tl_node *tl_yaml_peek(const tl_node *map, const char *name);

/* Refuses a map in which two keys are the same name. */
int tl_yaml_check_unique(const tl_node *map, tl_error *error);

#endif
