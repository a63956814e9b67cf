#include "collector/web/cache.h"

static bool has_key(const tl_cache_entry *place, tl_span key)
{
    return !place->key.failed && place->key.size == key.size &&
           memcmp(tl_buffer_span(&place->key).data, key.data, key.size) == 0;
}

/* NULL if the borrower must wait. */
static tl_cache_entry *choose(tl_cache *self, tl_span key)
{
    tl_cache_entry *oldest = NULL;
    for (tl_cache_entry *place = self->places; place < self->places + TL_SHELF_PLACES; place++) {
        if (has_key(place, key) && (key.size > 0 || !place->lent))
            return place->lent ? NULL : place;
        if (!place->lent && (!oldest || place->used < oldest->used))
            oldest = place;
    }
    return oldest;
}

tl_cache_entry *tl_cache_borrow(tl_cache *self, tl_span key)
{
    tl_cache_entry *place;
    void *evicted = NULL;
    pthread_mutex_lock(&self->lock);
    while (!(place = choose(self, key)))
        pthread_cond_wait(&self->returned, &self->lock);
    if (!has_key(place, key)) {
        evicted = place->thing;
        place->thing = NULL;
        tl_buffer_clear(&place->key);
        tl_buffer_add(&place->key, key.data, key.size);
    }
    place->lent = true;
    place->used = ++self->loans;
    pthread_mutex_unlock(&self->lock);
    if (evicted)
        self->destroy(evicted);
    return place;
}

void tl_cache_return(tl_cache *self, tl_cache_entry *place)
{
    pthread_mutex_lock(&self->lock);
    place->lent = false;
    pthread_cond_broadcast(&self->returned);
    pthread_mutex_unlock(&self->lock);
}

void tl_cache_free(tl_cache *self)
{
    for (tl_cache_entry *place = self->places; place < self->places + TL_SHELF_PLACES; place++) {
        if (place->thing)
            self->destroy(place->thing);
        tl_buffer_free(&place->key);
    }
}
