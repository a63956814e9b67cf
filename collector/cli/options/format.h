/* format.h - --format, for every command that lists or reports. */
#ifndef TL_CLI_OPTIONS_FORMAT_H
#define TL_CLI_OPTIONS_FORMAT_H

#include "collector/cli/options.h"
#include "collector/forward/fleet.h"
#include "collector/render/listing.h"

extern const char *const tl_format_words[TL_FORMAT_HTML + 1];

/* The `children` of a command that takes --format and --exact. */
extern const struct argp_child tl_format_children[];
extern const struct argp tl_format_argp; /* the same, for a command with other children after it */

/* The same, with html among the formats. */
extern const struct argp_child tl_page_format_children[];

/* Reads both options, for output to stdout. */
tl_listing_style tl_option_style(tl_params *params, bool html);

/* Writes the text of an answer, and frees it. */
int tl_format_write(const tl_listing_style *style, tl_buffer *text, tl_error *error);

/* Lists a whole table. */
int tl_format_table(const tl_listing_style *style, const tl_table *table, tl_grid grid,
                    tl_error *error);

/* Says on stderr how many cells were guarded, if any were. */
void tl_format_say_guarded(size_t cells);

/* Closes a listing, and says how many of its cells were guarded. */
int tl_format_finish(tl_listing *listing, int result, tl_error *error);

/* For the commands that can ask ClickHouse in place of the store. */
#define TL_FLEET_OPTION                                                                            \
    {                                                                                              \
        "fleet", 0, "URL", 0, "Ask the ClickHouse server that `forward` fills, and not this store" \
    }

/* Lists the answer if `result` is 0, frees it, and returns the exit status. */
int tl_fleet_show(tl_fleet_answer *answer, const tl_listing_style *style, bool limited, int result,
                  tl_error *error);

#endif
