/* row_source.h - which kept rows a user means, and what they should know about them. */
#ifndef TL_ROWS_ROW_SOURCE_H
#define TL_ROWS_ROW_SOURCE_H

#include "collector/rows/rowset.h"

/* For a statement with TL_SOURCE_VALUES: each tap of the run, with what it did on the source's
 * path. */
#define TL_TAPS_WITH_TOTALS                                                                        \
    " FROM taps LEFT JOIN (SELECT tap, sum(seen) AS seen, sum(matched) AS matched,"                \
    " sum(kept) AS kept, sum(dropped) AS dropped, max(error) AS error FROM captures"               \
    " WHERE tap IN (SELECT id FROM taps WHERE run = ?1) AND path IN " TL_SOURCE_PATHS              \
    " GROUP BY tap) ON tap = id WHERE run = ?1"

/* Given a source's run and path, fills in the tap there. If `tap` is already set, checks it. Taps
 * that kept the same rows count as one. Otherwise it is -ENOENT, with the next step. */
int tl_row_source_choose_tap(tl_row_source *self, tl_store *store, tl_error *error);

/* Whether the source's tap, or any if it has none, has been or was to be on its path. */
bool tl_row_source_is_tapped(const tl_row_source *self, tl_store *store);

/* The rows of a run that a user has asked for. */
typedef struct {
    const char *path, *task;
    int64_t tap;
    int64_t pass; /* one of the times that the path was opened, counted from 1; 0 for all */
    bool at_failure;
    bool or_last_rows; /* make do with those where there is no tap */
} tl_row_choice;

/* The source's names are in `arena`. */
int tl_row_source_find(tl_row_source *self, tl_store *store, int64_t run,
                       const tl_row_choice *choice, tl_arena *arena, tl_error *error);

/* If the path is inside a package's loop, gives that number for each block of the source's rowset,
 * in `arena`. Otherwise it gives NULL. */
int tl_row_source_number_passes(const tl_row_source *self, tl_store *store, const tl_rowset *rowset,
                                tl_arena *arena, const int64_t **passes, tl_error *error);

/* The source of a tap that met just one path. Its names are in `arena`. */
int tl_row_source_of_tap(tl_row_source *self, tl_store *store, int64_t tap, tl_arena *arena,
                         tl_error *error);

/* Fails, and says why, unless the path's last rows were stored or none passed. */
int tl_row_source_check_last_rows(const tl_row_source *self, tl_store *store, tl_error *error);

/* How many rows went along the path, kept or not. */
int64_t tl_row_source_passed(const tl_row_source *self, tl_store *store);

/* Adds a line for each reason why these are not all the rows of the path. */
int tl_row_source_note_gaps(const tl_row_source *self, tl_store *store, tl_buffer *notes,
                            tl_error *error);

/* The columns that an answer depends on, by their recorded names. */
typedef struct {
    const char *const *names;
    size_t count;
} tl_columns_read;

#define TL_ALL_COLUMNS ((tl_columns_read){0})

/* Adds a line that names the columns in which a secret was replaced, unless `notes` has it. */
void tl_row_source_note_secrets(const tl_row_source *self, tl_store *store, tl_columns_read read,
                                tl_buffer *notes);

/* The same, after a line that names the masked columns. */
void tl_row_source_note_hidden(const tl_row_source *self, tl_store *store, tl_columns_read read,
                               tl_buffer *notes);

/* All of these, for every column. */
int tl_row_source_notes(const tl_row_source *self, tl_store *store, tl_buffer *notes,
                        tl_error *error);

/* SQL for the rows that a tap chose within its cap, and that are not in the store. Once its run has
 * ended they were lost, whether or not anyone counted them as dropped. */
#define TL_TAP_SHORTFALL(matched, kept) "min(" matched ", coalesce(max_rows, " matched ")) - " kept

/* SQL for whether a run lost records. Its taps' own counts may be among them, as when a process
 * could not record at all, so none of its taps is known to be whole. */
#define TL_RUN_LOST_RECORDS(run)                                                                   \
    "(SELECT lost_records OR damaged_records FROM runs WHERE id = " run ")"

#endif
