/* metrics.h - what Prometheus scrapes, in its text format. */
#ifndef TL_METRICS_H
#define TL_METRICS_H

#include "collector/store/store.h"

/* `store` is NULL if nothing was ever recorded. */
int tl_metrics_write(tl_store *store, int64_t spool_bytes, tl_buffer *out, tl_error *error);

typedef int tl_metrics_source(tl_buffer *out, tl_error *error);

/* Answers GET /metrics from a thread, for as long as the process lives. `address` is `PORT`, for
 * the loopback, or `HOST:PORT`. Returns the port. */
int tl_metrics_serve(const char *address, tl_metrics_source *source, tl_error *error);

#endif
