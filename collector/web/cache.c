#include "collector/web/cache.h"

static bool has_key(const tl_cache_entry *entry, tl_span key)
{
    return !entry->key.failed && tl_span_equal(tl_buffer_span(&entry->key), key);
}

/* NULL if the borrower must wait. */
static tl_cache_entry *choose(tl_cache *self, tl_span key)
{
    tl_cache_entry *oldest = NULL;
    for (tl_cache_entry *entry = self->entries; entry < self->entries + TL_CACHE_ENTRIES; entry++) {
        if (has_key(entry, key) && (key.size > 0 || !entry->lent))
            return entry->lent ? NULL : entry;
        if (!entry->lent && (!oldest || entry->used < oldest->used))
            oldest = entry;
    }
    return oldest;
}

tl_cache_entry *tl_cache_borrow(tl_cache *self, tl_span key)
{
    tl_cache_entry *entry;
    void *evicted = NULL;
    pthread_mutex_lock(&self->lock);
    while (!(entry = choose(self, key)))
        pthread_cond_wait(&self->returned, &self->lock);
    if (!has_key(entry, key)) {
        evicted = entry->thing;
        entry->thing = NULL;
        tl_buffer_clear(&entry->key);
        tl_buffer_add(&entry->key, key.data, key.size);
    }
    entry->lent = true;
    entry->used = ++self->loans;
    pthread_mutex_unlock(&self->lock);
    if (evicted)
        self->destroy(evicted);
    return entry;
}

void tl_cache_return(tl_cache *self, tl_cache_entry *entry)
{
    pthread_mutex_lock(&self->lock);
    entry->lent = false;
    pthread_cond_broadcast(&self->returned);
    pthread_mutex_unlock(&self->lock);
}

void tl_cache_free(tl_cache *self)
{
    for (tl_cache_entry *entry = self->entries; entry < self->entries + TL_CACHE_ENTRIES; entry++) {
        if (entry->thing)
            self->destroy(entry->thing);
        tl_buffer_free(&entry->key);
    }
}
