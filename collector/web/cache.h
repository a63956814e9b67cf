/* cache.h - things that are dear to make and are kept between requests, each under a key.
 *
 * One thread has a thing at a time. When the shelf is full, the one used longest ago goes. */
#ifndef TL_WEB_CACHE_H
#define TL_WEB_CACHE_H

#include <pthread.h>

#include "proto/base/buffer.h"

enum { TL_SHELF_PLACES = 16 };

typedef struct {
    void *thing; /* NULL until a borrower makes it */
    tl_buffer key;
    uint64_t used;
    bool lent;
} tl_cache_entry;

typedef struct {
    void (*destroy)(void *thing);
    pthread_mutex_t lock;
    pthread_cond_t returned;
    uint64_t loans;
    tl_cache_entry places[TL_SHELF_PLACES];
} tl_cache;

#define TL_SHELF(destroy) ((tl_cache){destroy, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER})

/* Waits while another has this key's place. With an empty key, any place that is not lent will do.
 */
tl_cache_entry *tl_cache_borrow(tl_cache *self, tl_span key);
void tl_cache_return(tl_cache *self, tl_cache_entry *place);

void tl_cache_free(tl_cache *self);

#endif
