/* fleet.h - --fleet, for the commands that can ask ClickHouse in place of the store. */
#ifndef TL_CLI_OPTIONS_FLEET_H
#define TL_CLI_OPTIONS_FLEET_H

#include "collector/cli/options/format.h"
#include "collector/forward/fleet.h"

enum { TL_FLEET_KEY = 0x7c00 };

#define TL_FLEET_OPTION                                                                            \
    {                                                                                              \
        "fleet", TL_FLEET_KEY, "URL", 0,                                                           \
            "Ask the ClickHouse server that `forward` fills, and not this store"                   \
    }

/* tl_format_parse_rest, which also takes that option into `url`. */
error_t tl_fleet_parse_rest(int key, const char *text, struct argp_state *state,
                            tl_listing_style *style, const char **word, const char **url);

/* Lists the answer if `result` is 0, frees it, and returns the exit status. */
int tl_fleet_show(tl_fleet_answer *answer, const tl_listing_style *style, bool limited, int result,
                  tl_error *error);

#endif
