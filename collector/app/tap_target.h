/* tap_target.h - from the path that a user typed to the one that a new tap names in full.
 *
 * A path that is not known, where more may yet appear, is left as it was typed. */
#ifndef TL_APP_TAP_TARGET_H
#define TL_APP_TAP_TARGET_H

#include "collector/app/known_paths.h"
#include "collector/web/server.h"

typedef struct {
    Tapline__Tap tap; /* copy it for each tap, and add `key`, `path` and `file` */
    tl_arena *arena;
    tl_buffer *notes; /* takes the lines that would be said on stderr; may be NULL */
} tl_tap_options;

/* Refuses a condition that quotes a secret of the environment's. */
int tl_tap_check_storable(const char *option, const char *condition, tl_error *error);

/* Refuses a column that a path with this schema lacks, and a filter that does not fit it. */
int tl_tap_options_check(const tl_tap_options *self, const tl_schema *schema, tl_error *error);

/* Also checks the options against the path's columns, if they are known. `columns`, which may be
 * NULL, then gets them. */
int tl_tap_aim_at_run(tl_tap_options *self, const tl_reading *reading, tl_schema *columns,
                      tl_error *error);

/* `complete` says that the run can have no other paths than these. */
int tl_tap_aim_at_next_run(tl_tap_options *self, const tl_package_paths *paths, bool complete,
                           tl_error *error);

/* Both aim the tap and set the order's target. The first refuses a run that has ended. The second
 * is for the next run of a package with this name; `store` is NULL if nothing was ever recorded. */
int tl_tap_order_for_run(tl_tap_options *self, const tl_reading *reading, Tapline__AddTap *order,
                         tl_error *error);
int tl_tap_order_for_package(tl_tap_options *self, tl_store *store, const char *name,
                             Tapline__AddTap *order, tl_error *error);

/* Whichever of the two the dashboard was asked for. */
int tl_tap_aim(tl_store *store, tl_tap_request *request, tl_arena *arena, tl_buffer *notes,
               tl_error *error);

#endif
