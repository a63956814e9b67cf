/* following.h - watching a run until it ends. */
#ifndef TL_CLI_FOLLOWING_H
#define TL_CLI_FOLLOWING_H

#include "collector/answers/runs/report.h"
#include "collector/app/reader.h"
#include "collector/render/listing.h"

/* Reads what is new. Returns 0 to go on, 1 if it has had enough, or a negative errno. */
typedef int tl_follower(void *context, tl_error *error);

/* Calls `follower` now, after commits but no more than ten times a second, and a last time once the
 * run has ended and all that it had spooled is stored. */
int tl_follow(tl_reader *reading, tl_follower *follower, void *context, tl_error *error);

/* Puts `text` in place of what was drawn before. Lines do not wrap, and those that the terminal
 * has no room for are left out, since the cursor could not get back above them. */
int tl_redraw(const tl_listing_style *style, size_t *lines_drawn, tl_span text, tl_error *error);

/* Shows the run's tasks and row counts until it ends. On a terminal, text is redrawn in place and
 * wiped at the end. Otherwise each change adds a line. */
int tl_follow_progress(tl_reader *reading, const tl_listing_style *style, tl_error *error);

#endif
