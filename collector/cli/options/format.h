/* format.h - --format, for every command that lists or reports. */
#ifndef TL_CLI_OPTIONS_FORMAT_H
#define TL_CLI_OPTIONS_FORMAT_H

#include <argp.h>

#include "collector/render/listing.h"

extern const char *const tl_format_words[TL_FORMAT_HTML + 1];

/* The `children` of a parser that takes --format and --exact. On ARGP_KEY_INIT, point
 * `state->child_inputs[0]` at a tl_listing_style, which is then set up for stdout. */
extern const struct argp_child tl_format_children[];
extern const struct argp tl_format_argp; /* the same, for a command with other children after it */

/* The same, with html among the formats. */
extern const struct argp_child tl_page_format_children[];

/* Does that for a parser whose own options did not match, and takes one argument into `word`
 * unless that is NULL. */
error_t tl_format_parse_rest(int key, const char *text, struct argp_state *state,
                             tl_listing_style *style, const char **word);

/* All of the parser of a command that takes nothing else. Its input is the style. */
error_t tl_format_parse_only(int key, char *text, struct argp_state *state);

/* Writes the text of an answer, and frees it. */
int tl_format_write(const tl_listing_style *style, tl_buffer *text, tl_error *error);

/* Lists a whole table. */
int tl_format_table(const tl_listing_style *style, const tl_table *table, tl_grid grid,
                    tl_error *error);

/* Says on stderr how many cells were guarded, if any were. */
void tl_format_say_guarded(size_t cells);

/* tl_listing_close, which also says that. */
int tl_format_finish(tl_listing *listing, int result, tl_error *error);

#endif
