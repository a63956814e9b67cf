/* service.h - a home's collector, shipper and dumper, run together in this process. */
#ifndef TL_SERVICE_H
#define TL_SERVICE_H

#include "proto/home.h"

/* Runs until SIGINT or SIGTERM. One started `on_demand` was handed the home's lock, and also ends
 * when it has had nothing to do for a while. */
int tl_service_run(const tl_home *home, bool on_demand, tl_error *error);

/* Ends the one that runs, if any, and waits for it. Returns whether there was one. */
int tl_service_stop(const tl_home *home, tl_error *error);

#endif
