/* tap_target.h - checks a new tap, and turns the path that a user typed into its full name.
 *
 * If the run may still open more paths, a name that matches none yet is left as it was typed. */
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

/* Aims a tap at a path of a run. If the columns of the path are known, it checks the options
 * against them, and gives them to `columns` unless that is NULL. */
int tl_tap_aim_at_run(tl_tap_options *self, const tl_reader *reading, tl_schema *columns,
                      tl_error *error);

/* Aims a tap at one of these paths. `complete` says that the next run can have no others. */
int tl_tap_aim_at_next_run(tl_tap_options *self, const tl_package_paths *paths, bool complete,
                           tl_error *error);

/* Both aim the tap and set the order's target. The first refuses a run that has ended. The second
 * is for the next run of a package with this name; `store` is NULL if nothing was ever recorded. */
int tl_tap_order_for_run(tl_tap_options *self, const tl_reader *reading, Tapline__AddTap *order,
                         tl_error *error);
int tl_tap_order_for_package(tl_tap_options *self, tl_store *store, const char *name,
                             Tapline__AddTap *order, tl_error *error);

/* Does whichever of those two the dashboard was asked for. */
int tl_tap_aim(tl_store *store, tl_tap_request *request, tl_arena *arena, tl_buffer *notes,
               tl_error *error);

#endif
