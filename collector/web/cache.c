#include "collector/web/cache.h"

static bool has_key(const tl_shelf_place *place, tl_span key)
{
    return !place->key.failed && place->key.size == key.size &&
           memcmp(tl_buffer_span(&place->key).data, key.data, key.size) == 0;
}

/* NULL if the borrower must wait. */
static tl_shelf_place *choose(tl_shelf *self, tl_span key)
{
    tl_shelf_place *oldest = NULL;
    for (tl_shelf_place *place = self->places; place < self->places + TL_SHELF_PLACES; place++) {
        if (has_key(place, key) && (key.size > 0 || !place->lent))
            return place->lent ? NULL : place;
        if (!place->lent && (!oldest || place->used < oldest->used))
            oldest = place;
    }
    return oldest;
}

tl_shelf_place *tl_shelf_borrow(tl_shelf *self, tl_span key)
{
    tl_shelf_place *place;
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

void tl_shelf_return(tl_shelf *self, tl_shelf_place *place)
{
    pthread_mutex_lock(&self->lock);
    place->lent = false;
    pthread_cond_broadcast(&self->returned);
    pthread_mutex_unlock(&self->lock);
}

void tl_shelf_free(tl_shelf *self)
{
    for (tl_shelf_place *place = self->places; place < self->places + TL_SHELF_PLACES; place++) {
        if (place->thing)
            self->destroy(place->thing);
        tl_buffer_free(&place->key);
    }
}
