/* shared.h - what all requests share, and how they divide the server's memory among them. */
#ifndef TL_WEB_SHARED_H
#define TL_WEB_SHARED_H

#include <netinet/in.h>
#include <semaphore.h>

#include "collector/rows/table.h"
#include "collector/web/access.h"
#include "collector/web/cache.h"
#include "collector/web/freshness.h"
#include "collector/web/viewers.h"

/* A request that reads a whole tap may hold this much, and a page of an answer a quarter of it. */
#define TL_WEB_WORK_MEMORY ((size_t)16 << 20)

/* How many requests of each kind go on at once. More wait their turn, but a download is refused. */
enum { TL_WEB_SCANS = 2, TL_WEB_QUERIES = 2, TL_WEB_DOWNLOADS = 4 };

/* A tap as the user asked for it. */
typedef struct {
    int64_t run;
    bool next; /* for the next run of that one's package */

    Tapline__AddTap order; /* with its tap */
} tl_tap_request;

typedef struct {
    tl_home home;
    int port; /* 0 for any that is free */
    struct in_addr interface;
    tl_site site;
    bool keep_tokens;
    int64_t sql_time_limit;
    const char *program; /* `tapline`, which is run to download a query's result */

    /* These two may load a package, which the collector's side cannot. Any thread calls them. */
    int (*read_declared_paths)(tl_store *store, int64_t run, tl_table *paths, tl_error *error);
    int (*aim_tap)(tl_store *store, tl_tap_request *request, tl_arena *arena, tl_buffer *notes,
                   tl_error *error);
} tl_server_options;

typedef struct {
    tl_server_options options;
    tl_access access;
    bool read_only; /* whatever the token, since the home is another user's */
    tl_freshness *freshness;
    tl_cache stores, logs, orders;
    tl_cache outcomes; /* of downloads, as JSON, by ticket */
    tl_viewers viewers;
    sem_t scans, queries, downloads;
} tl_web_shared;

int tl_web_shared_open(tl_web_shared *self, const tl_server_options *options, tl_error *error);
void tl_web_shared_close(tl_web_shared *self);

#endif
