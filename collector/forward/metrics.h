/* metrics.h - what Prometheus scrapes, in its text format. */
#ifndef TL_FORWARD_METRICS_H
#define TL_FORWARD_METRICS_H

#include "collector/store/store.h"

/* `store` is NULL if nothing was ever recorded. */
int tl_metrics_write(tl_store *store, int64_t spool_bytes, tl_buffer *out, tl_error *error);

#define TL_METRICS_TOKEN_VARIABLE "TAPLINE_METRICS_TOKEN"

/* Besides this user, it answers whoever has the token, or anyone if it is `open`. */
typedef struct {
    const char *address; /* `PORT`, for the loopback, or `HOST:PORT` */
    const char *token;   /* or NULL */
    bool open;
    int (*gather)(tl_buffer *out, tl_error *error);
} tl_metrics_server;

/* Answers GET /metrics from a thread, for as long as the process lives, as `self` must. Returns the
 * port. */
int tl_metrics_serve(const tl_metrics_server *self, tl_error *error);

#endif
