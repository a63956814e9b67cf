#include "proto/rows/unique_names.h"

#include <search.h>

/* The entry of a name, whose data is the first column that has it. NULL is for no memory. */
static ENTRY *claim(struct hsearch_data *taken, const char *name, tl_field *field)
{
    ENTRY *entry = NULL;
    if (name)
        hsearch_r((ENTRY){(char *)name, field}, ENTER, &entry, taken);
    return entry;
}

/* `repeats` counts, for each column, the later ones that wanted its name. */
static int make_unique(struct hsearch_data *taken, tl_field *fields, size_t index, size_t *repeats,
                       tl_arena *arena)
{
    tl_field *field = &fields[index];
    const char *wanted = field->name ?: tl_arena_printf(arena, "Column %zu", index);
    ENTRY *entry = claim(taken, wanted, field);
    size_t *count = entry ? &repeats[(tl_field *)entry->data - fields] : NULL;
    while (entry && entry->data != field)
        entry = claim(taken, tl_arena_printf(arena, "%s_%zu", wanted, ++*count + 1), field);
    if (!entry)
        return -ENOMEM;
    field->name = entry->key;
    return 0;
}

int tl_fields_make_distinct(tl_field *fields, size_t width, tl_arena *arena)
{
    size_t *repeats = tl_arena_array(arena, width + 1, sizeof *repeats);
    struct hsearch_data taken = {0};
    if (!repeats || !hcreate_r(2 * width + 1, &taken))
        return -ENOMEM;
    for (size_t i = 0; i < width; i++)
        claim(&taken, fields[i].name, &fields[i]);
    int result = 0;
    for (size_t i = 0; result == 0 && i < width; i++)
        result = make_unique(&taken, fields, i, repeats, arena);
    hdestroy_r(&taken);
    return result;
}
