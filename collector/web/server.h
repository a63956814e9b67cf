/* server.h - the dashboard's HTTP server. docs/api.md says what it answers.
 *
 * Each connection has a thread, so a slow question holds up nobody else. */
#ifndef TL_WEB_SERVER_H
#define TL_WEB_SERVER_H

#include "collector/rows/table.h"
#include "proto/tapline.pb-c.h"

typedef struct tl_server tl_server;

/* A tap as the user asked for it. */
typedef struct {
    int64_t run;
    bool next; /* for the next run of that one's package */
    char *sample;
    Tapline__AddTap order; /* with its tap */
} tl_tap_wish;

enum { TL_SERVER_USUAL_PORT = -1 };

typedef struct {
    tl_home home;
    int port; /* 0 for any that is free */
    int64_t sql_time_limit;

    /* These two may load a package, which the collector's side cannot. Any thread calls them. */
    int (*read_declared_paths)(tl_store *store, int64_t run, tl_table *paths, tl_error *error);
    int (*aim_tap)(tl_store *store, tl_tap_wish *wish, tl_arena *arena, tl_buffer *notes,
                   tl_error *error);
} tl_server_options;

/* Listens on loopback. It also sets the process's limits on memory. */
int tl_server_start(const tl_server_options *options, tl_server **server, tl_error *error);

/* Lets go of the jobs that viewers hold, and waits for the answers in hand. Accepts NULL. */
void tl_server_stop(tl_server *self);

/* The address with the token. */
void tl_server_address(const tl_server *self, tl_buffer *out);

/* One that leads there once, and so can be on a command line, which other users can read. */
void tl_server_invitation(tl_server *self, tl_buffer *out);

#endif
