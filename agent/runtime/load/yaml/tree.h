/* tree.h - a YAML file as nodes that know their lines. */
#ifndef TL_RUNTIME_LOAD_YAML_TREE_H
#define TL_RUNTIME_LOAD_YAML_TREE_H

#include "agent/runtime/model/model.h"

/* Every scalar but a null is text, so `no` and `007` stay as they were typed. */
int tl_yaml_tree_read(const char *file, tl_span text, tl_arena *arena, tl_node *root,
                      tl_error *error);

/* Fails if a secret is written in the file, which could then not be stored. */
int tl_yaml_check_storable(const char *file, tl_span text, tl_error *error);

#endif
