#include "collector/web/shared.h"

#include <malloc.h>
#include <stdlib.h>

#include "collector/answers/log/log_index.h"
#include "collector/rows/order.h"

enum { SQLITE_CACHES = 12 << 20, SQLITE_MEMORY = 512 << 20, MAPPED_FROM = 1 << 20 };

static void close_store(void *store)
{
    tl_store_close(store);
}

static void close_log(void *log)
{
    tl_log_index_close(log);
}

static void close_order(void *order)
{
    tl_row_order_close(order);
}

/* Left alone, each thread's heap and each connection's cache would stay at its own peak. */
static void limit_memory(void)
{
    mallopt(M_ARENA_MAX, 2);
    mallopt(M_MMAP_THRESHOLD, MAPPED_FROM);
    sqlite3_hard_heap_limit64(SQLITE_MEMORY);
    sqlite3_soft_heap_limit64(SQLITE_CACHES);
}

int tl_web_shared_open(tl_web_shared *self, const tl_server_options *options, tl_error *error)
{
    limit_memory();
    *self = (tl_web_shared){
        .options = *options,
        .read_only = tl_home_is_read_only(&options->home),
        .stores = TL_CACHE(close_store),
        .logs = TL_CACHE(close_log),
        .orders = TL_CACHE(close_order),
        .outcomes = TL_CACHE(free),
        .viewers.lock = PTHREAD_MUTEX_INITIALIZER,
    };
    tl_access_open(&self->access);
    sem_init(&self->scans, 0, TL_WEB_SCANS);
    sem_init(&self->queries, 0, TL_WEB_QUERIES);
    sem_init(&self->downloads, 0, TL_WEB_DOWNLOADS);
    int result =
        options->keep_tokens ? tl_access_keep_tokens(&self->access, &options->home, error) : 0;
    return result ?: tl_freshness_open(&options->home, &self->freshness, error);
}

void tl_web_shared_close(tl_web_shared *self)
{
    tl_viewers_sweep(&self->viewers, 0);
    tl_cache_free(&self->outcomes);
    tl_cache_free(&self->orders);
    tl_cache_free(&self->logs);
    tl_cache_free(&self->stores);
    tl_freshness_close(self->freshness);
}
