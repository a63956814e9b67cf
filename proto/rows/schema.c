#include "proto/rows/schema.h"

#include "proto/base/hash_table.h"
#include "proto/base/names.h"

/* ---- Finding a column ---- */

static int search(const tl_schema *self, const char *name, tl_error *error)
{
    for (size_t i = 0; i < self->width; i++)
        if (strcmp(self->fields[i].name, name) == 0)
            return (int)i;

    int found = -1;
    for (size_t i = 0; i < self->width; i++) {
        if (!tl_name_equal(self->fields[i].name, name))
            continue;
        if (found >= 0)
            return tl_fail(error, -ENOENT, "the column '%s' could be '%s' or '%s'", name,
                           self->fields[found].name, self->fields[i].name);
        found = (int)i;
    }
    if (found >= 0)
        return found;

    tl_nearest nearest = {.wanted = name};
    for (size_t i = 0; error && i < self->width; i++)
        tl_nearest_offer(&nearest, self->fields[i].name);
    return tl_nearest_fail(&nearest, "column", error);
}

typedef struct {
    int first, count;
} matches;

struct tl_schema_index {
    tl_schema schema;
    tl_hash_table *exact, *alike; /* of matches */
};

static bool add_match(tl_hash_table *table, const char *name, size_t column)
{
    matches *found = table ? tl_hash_table_put(table, tl_span_of(name)) : NULL;
    if (found && found->count++ == 0)
        found->first = (int)column;
    return found != NULL;
}

tl_schema_index *tl_schema_index_new(const tl_schema *schema, tl_arena *arena)
{
    tl_schema_index *self = tl_arena_take(arena, sizeof *self);
    if (!self)
        return NULL;
    *self = (tl_schema_index){*schema, tl_hash_table_new(arena, sizeof(matches), false),
                              tl_hash_table_new(arena, sizeof(matches), true)};
    for (size_t i = 0; i < schema->width; i++)
        if (!add_match(self->exact, schema->fields[i].name, i) ||
            !add_match(self->alike, schema->fields[i].name, i))
            return NULL;
    return self->exact && self->alike ? self : NULL;
}

int tl_schema_index_find(const tl_schema_index *self, const char *name, tl_error *error)
{
    const matches *found = tl_hash_table_get(self->exact, tl_span_of(name));
    if (found)
        return found->first;
    found = tl_hash_table_get(self->alike, tl_span_of(name));
    if (found && found->count == 1)
        return found->first;
    return error ? search(&self->schema, name, error) : -ENOENT;
}

static bool is_indexed(const tl_schema *self)
{
    return self->index && self->index->schema.fields == self->fields &&
           self->index->schema.width == self->width;
}

int tl_schema_find(const tl_schema *self, const char *name, tl_error *error)
{
    return is_indexed(self) ? tl_schema_index_find(self->index, name, error)
                            : search(self, name, error);
}

bool tl_schema_has(const tl_schema *self, const char *name)
{
    if (is_indexed(self))
        return tl_hash_table_get(self->index->alike, tl_span_of(name));
    for (size_t i = 0; i < self->width; i++)
        if (tl_name_equal(self->fields[i].name, name))
            return true;
    return false;
}

/* ---- Pairing the columns of two schemas ---- */

enum { TAKEN = -1 };

/* Pairs the columns from `first` on that are still free. The free columns of `other` that share a
 * name form a list: the table has its head and `next` its links, which both count from 1. */
static bool pair_rest(const tl_schema *self, const tl_schema *other, size_t first, bool ignore_case,
                      int *pairs, int *next)
{
    tl_hash_table heads = {.value_size = sizeof(int), .ignore_case = ignore_case};
    for (size_t i = other->width; i-- > first;) {
        if (next[i] == TAKEN)
            continue;
        int *head = tl_hash_table_put(&heads, tl_span_of(other->fields[i].name));
        if (!head) {
            tl_hash_table_free(&heads);
            return false;
        }
        next[i] = *head;
        *head = (int)i + 1;
    }
    for (size_t i = first; i < self->width; i++) {
        int *head = tl_hash_table_get(&heads, tl_span_of(self->fields[i].name));
        if (pairs[i] >= 0 || !head || !*head)
            continue;
        pairs[i] = *head - 1;
        *head = next[pairs[i]];
        next[pairs[i]] = TAKEN;
    }
    tl_hash_table_free(&heads);
    return true;
}

int *tl_schema_pair(const tl_schema *self, const tl_schema *other, bool exact, tl_arena *arena)
{
    int *pairs = tl_arena_array(arena, self->width, sizeof *pairs);
    if (!pairs)
        return NULL;
    memset(pairs, -1, self->width * sizeof *pairs);

    /* Two schemas mostly have the same names in the same order, which needs no table. */
    size_t same = 0;
    for (; same < self->width && same < other->width &&
           strcmp(self->fields[same].name, other->fields[same].name) == 0;
         same++)
        pairs[same] = (int)same;
    if (same == self->width || same == other->width)
        return pairs;

    int *next = tl_arena_array(arena, other->width, sizeof *next);
    bool paired = next && pair_rest(self, other, same, false, pairs, next) &&
                  (exact || pair_rest(self, other, same, true, pairs, next));
    return paired ? pairs : NULL;
}

/* ---- Making names distinct ---- */

typedef struct {
    const tl_field *owner;
    size_t repeats; /* the later columns that wanted this name */
} name_use;

/* Gives a name to `field`, unless another has it. Returns NULL for lack of memory. */
static name_use *claim(tl_hash_table *taken, const char *name, const tl_field *field)
{
    name_use *use = name ? tl_hash_table_put(taken, tl_span_of(name)) : NULL;
    if (use && !use->owner)
        use->owner = field;
    return use;
}

static bool make_distinct(tl_hash_table *taken, tl_field *field, size_t index, tl_arena *arena)
{
    const char *wanted = field->name ?: tl_arena_printf(arena, "Column %zu", index), *name = wanted;
    name_use *use = claim(taken, name, field);
    while (use && use->owner != field) {
        use = tl_hash_table_get(taken, tl_span_of(wanted));
        name = tl_arena_printf(arena, "%s_%zu", wanted, ++use->repeats + 1);
        use = claim(taken, name, field);
    }
    field->name = name;
    return use != NULL;
}

int tl_fields_make_distinct(tl_field *fields, size_t width, tl_arena *arena)
{
    tl_hash_table taken = {.value_size = sizeof(name_use)};
    bool done = true;
    for (size_t i = 0; done && i < width; i++)
        done = !fields[i].name || claim(&taken, fields[i].name, &fields[i]);
    for (size_t i = 0; done && i < width; i++)
        done = make_distinct(&taken, &fields[i], i, arena);
    tl_hash_table_free(&taken);
    return done ? 0 : -ENOMEM;
}
