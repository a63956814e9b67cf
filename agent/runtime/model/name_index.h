/* name_index.h - finding one of thousands of names, without comparing it with each. */
#ifndef TL_RUNTIME_MODEL_NAME_INDEX_H
#define TL_RUNTIME_MODEL_NAME_INDEX_H

#include "proto/base/arena.h"

typedef struct {
    struct tl_named *slots;
    size_t mask;
} tl_name_index;

/* Makes room for `most` names. Returns NULL for lack of memory. */
tl_name_index *tl_name_index_new(size_t most, tl_arena *arena);

/* Both must outlive the index. A name that it has already keeps its first item. */
void tl_name_index_add(tl_name_index *self, const char *name, const void *item);

/* Each gives NULL if there is none. The second compares as tl_name_equal does. */
const void *tl_name_index_find(const tl_name_index *self, const char *name);
const void *tl_name_index_find_alike(const tl_name_index *self, const char *name);

#endif
