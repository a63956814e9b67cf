/* cache.h - keeps what is costly to make, such as an open store, from one request to the next.
 *
 * One thread borrows an entry at a time. A full cache evicts the least recently used entry. */
#ifndef TL_WEB_CACHE_H
#define TL_WEB_CACHE_H

#include <pthread.h>

#include "proto/base/buffer.h"

enum { TL_CACHE_ENTRIES = 16 };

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
    tl_cache_entry entries[TL_CACHE_ENTRIES];
} tl_cache;

#define TL_CACHE(destroy) ((tl_cache){destroy, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER})

/* Waits while another thread has the key's entry. An empty key takes any entry that is free. */
tl_cache_entry *tl_cache_borrow(tl_cache *self, tl_span key);
void tl_cache_return(tl_cache *self, tl_cache_entry *entry);

void tl_cache_free(tl_cache *self);

#endif
