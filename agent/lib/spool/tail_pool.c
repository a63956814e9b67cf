#include "agent/lib/spool/tail_pool.h"

#include <search.h>
#include <stdlib.h>
#include <unistd.h>

#include "proto/base/hash.h"

enum { MOST_MAPPED = 256, LARGEST_MAPPED = 256 << 10 };

struct pooled {
    uint64_t name_hash;
    tl_tail tail; /* it may have only its file's name */
};

static int by_name(const void *left, const void *right)
{
    const struct pooled *a = left, *b = right;
    return (a->name_hash > b->name_hash) - (a->name_hash < b->name_hash);
}

static void discard(tl_tail_pool *self, tl_tail *tail)
{
    tl_tail *spare = tail->mapping.data && tl_tail_retire(tail)
                         ? tl_buffer_extend(&self->spares, sizeof *spare)
                         : NULL;
    if (spare) {
        *spare = *tail;
        return;
    }
    self->mapped -= tail->mapping.data != NULL;
    unlink(tail->file);
    tl_tail_close(tail);
}

void tl_tail_pool_put(tl_tail_pool *self, tl_tail *tail)
{
    struct pooled *entry = malloc(sizeof *entry);
    if (!entry)
        return;
    *entry = (struct pooled){tl_hash(tail->header + 1, tail->header->names_size), *tail};
    struct pooled **place = tsearch(entry, &self->latest, by_name);
    if (!place) {
        free(entry);
        return;
    }
    bool empty = tl_count_get(&tail->header->rows) == 0;
    *tail = (tl_tail){0};
    if (self->mapped < MOST_MAPPED && entry->tail.mapping.size <= LARGEST_MAPPED)
        self->mapped++;
    else
        tl_mapping_close(&entry->tail.mapping);
    if (*place == entry)
        return;
    /* An empty pass must not push out the last rows there were. */
    struct pooled *spent = empty ? entry : *place;
    if (!empty)
        *place = entry;
    discard(self, &spent->tail);
    free(spent);
}

tl_tail tl_tail_pool_take_spare(tl_tail_pool *self)
{
    if (self->spares.size == 0)
        return (tl_tail){0};
    self->mapped--;
    self->spares.size -= sizeof(tl_tail);
    return *(tl_tail *)(self->spares.data + self->spares.size);
}

static void free_entry(void *entry)
{
    tl_tail_close(&((struct pooled *)entry)->tail);
    free(entry);
}

void tl_tail_pool_free(tl_tail_pool *self)
{
    tdestroy(self->latest, free_entry);
    for (size_t i = 0; i < self->spares.size / sizeof(tl_tail); i++)
        tl_tail_close((tl_tail *)self->spares.data + i);
    tl_buffer_free(&self->spares);
    *self = (tl_tail_pool){0};
}
