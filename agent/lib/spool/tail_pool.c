#include "agent/lib/spool/tail_pool.h"

#include <unistd.h>

enum { MOST_MAPPED = 256, LARGEST_MAPPED = 256 << 10 };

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
    uint64_t name = tl_tail_name(tail);
    self->latest.value_size = sizeof *tail;
    tl_tail *latest = tl_hash_table_put(&self->latest, (tl_span){(char *)&name, sizeof name});
    if (!latest)
        return;
    /* An empty pass must not push out the last rows there were. */
    bool replaces = !latest->file || tl_count_get(&tail->header->rows) > 0;
    if (self->mapped < MOST_MAPPED && tail->mapping.size <= LARGEST_MAPPED)
        self->mapped++;
    else
        tl_mapping_close(&tail->mapping);
    if (latest->file)
        discard(self, replaces ? latest : tail);
    if (replaces)
        *latest = *tail;
    *tail = (tl_tail){0};
}

tl_tail tl_tail_pool_take_spare(tl_tail_pool *self)
{
    if (self->spares.size == 0)
        return (tl_tail){0};
    self->mapped--;
    self->spares.size -= sizeof(tl_tail);
    return *(tl_tail *)(self->spares.data + self->spares.size);
}

void tl_tail_pool_free(tl_tail_pool *self)
{
    for (size_t i = 0; i < self->latest.count; i++)
        tl_tail_close((tl_tail *)self->latest.values.data + i);
    tl_hash_table_free(&self->latest);
    for (size_t i = 0; i < self->spares.size / sizeof(tl_tail); i++)
        tl_tail_close((tl_tail *)self->spares.data + i);
    tl_buffer_free(&self->spares);
    *self = (tl_tail_pool){0};
}
