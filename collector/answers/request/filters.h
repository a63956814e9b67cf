/* filters.h - reads the requests that both the command line and the API take.
 *
 * The readers do not look in the store, so a package is left as it was typed. They leave out the
 * limit of a list too, since each caller has its own default and maximum. */
#ifndef TL_ANSWERS_REQUEST_FILTERS_H
#define TL_ANSWERS_REQUEST_FILTERS_H

#include "collector/answers/diff/diff.h"
#include "collector/answers/log/search.h"
#include "collector/answers/request/params.h"
#include "collector/answers/runs/runs.h"
#include "collector/rows/cursor.h"
#include "proto/csv/writer.h"

tl_run_filter tl_run_filter_read(tl_params *params);
tl_event_filter tl_event_filter_read(tl_params *params);
tl_search_filter tl_search_filter_read(tl_params *params); /* all but its text and its run */

/* Returns the tap whose rows are asked for, or 0. `last_rows` gets whether the last rows are. */
int64_t tl_tap_choice_read(tl_params *params, bool *last_rows);

/* Reads every `as`, each of which is COLUMN=READING. */
tl_overrides tl_overrides_read(tl_params *params);

/* These say which rows go into a file, and in what form. */
tl_row_query tl_row_query_read(tl_params *params);
tl_csv_style tl_csv_style_read(tl_params *params);

/* Reads what a new tap is to keep. The caller adds its key and its path. */
Tapline__Tap tl_tap_read(tl_params *params);

/* Reads whether it is a standing tap or a check. Returns whether it is for runs to come. */
bool tl_tap_purpose_read(tl_params *params, Tapline__Tap *tap);

Tapline__Mark__Kind tl_mark_parse(tl_params *params, const char *word);

/* The two things that a diff compares, as they were typed. */
typedef struct {
    const char *other, *task;
    const char *names[TL_SIDES]; /* NULL for every path */
    bool of_step;                /* they are two paths of one run */
    tl_path_name paths[TL_SIDES];
} tl_diff_choice;

/* Also gives `request` its keys. `other` is the run to compare with, or NULL for the baseline. */
tl_diff_choice tl_diff_choice_read(tl_params *params, const char *other, tl_diff_request *request);

/* Gives `request` its runs and paths, which last as long as `self` and `arena`. */
int tl_diff_choice_find(tl_diff_choice *self, tl_store *store, int64_t run, tl_arena *arena,
                        tl_diff_request *request, tl_error *error);

#endif
