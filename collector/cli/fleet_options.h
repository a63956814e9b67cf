/* fleet_options.h - --fleet, for the commands that can ask ClickHouse in place of the store. */
#ifndef TL_FLEET_OPTIONS_H
#define TL_FLEET_OPTIONS_H

#include "collector/cli/format_options.h"
#include "collector/forward/fleet.h"

#define TL_FLEET_HELP "Ask the ClickHouse server that `forward` fills, and not this store"

/* Lists the answer if `result` is 0, frees it, and returns the exit status. */
int tl_fleet_show(tl_fleet_answer *answer, const tl_listing_style *style, bool limited, int result,
                  tl_error *error);

#endif
