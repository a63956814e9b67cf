/* profile_text.h - column profiles for people to read. */
#ifndef TL_RENDER_PROFILE_TEXT_H
#define TL_RENDER_PROFILE_TEXT_H

#include "collector/answers/profile/profile.h"
#include "collector/render/page.h"

/* A section for each path in a table of profiles. */
void tl_profiles_draw(tl_page page, const tl_table *table);

/* Says what ~ and ≥ mean, if they stand in what the page has gained since it had `from` bytes. */
void tl_profiles_explain(tl_page page, size_t from);

/* Only the grid, for a caller that may have put something else in the place of the types. */
void tl_profiles_grid(tl_page page, const char *type_heading, const tl_table *table);

tl_cell_format tl_show_distinct, tl_show_range, tl_show_commonest;

#endif
