/* server.h - the dashboard's HTTP server. docs/api.md says what it answers.
 *
 * Each connection has a thread, so a slow question holds up nobody else. */
#ifndef TL_WEB_SERVER_H
#define TL_WEB_SERVER_H

#include "collector/web/shared.h"

typedef struct tl_server tl_server;

enum { TL_SERVER_USUAL_PORT = -1 };

/* Starts listening. It also sets the process's limits on memory. */
int tl_server_start(const tl_server_options *options, tl_server **server, tl_error *error);

/* Lets go of the jobs that viewers hold, and waits for the answers in hand. Accepts NULL. */
void tl_server_stop(tl_server *self);

/* The address with one of the two tokens. */
void tl_server_address(const tl_server *self, bool read_only, tl_buffer *out);

/* One that leads there once, and so can be on a command line, which other users can read. */
void tl_server_invitation(tl_server *self, tl_buffer *out);

#endif
