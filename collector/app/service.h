/* service.h - a home's collector, shipper and queue, run together in this process. */
#ifndef TL_APP_SERVICE_H
#define TL_APP_SERVICE_H

#include "proto/wire/remote.h"

typedef struct {
    bool on_demand;     /* it was handed the home's lock, and ends when it has long had no work */
    tl_address *listen; /* where other hosts may ship to; NULL for nowhere */
} tl_service_options;

/* Runs until SIGINT or SIGTERM. In a home that has a destination, only the shipper runs. */
int tl_service_run(const tl_home *home, const tl_service_options *options, tl_error *error);

/* Ends the home's service and waits for it. Returns whether one was running. */
int tl_service_stop(const tl_home *home, tl_error *error);

#endif
