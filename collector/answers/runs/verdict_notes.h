/* verdict_notes.h - the verdict on a run, as the notes of `report` and `why`. */
#ifndef TL_ANSWERS_RUNS_VERDICT_NOTES_H
#define TL_ANSWERS_RUNS_VERDICT_NOTES_H

#include "collector/rows/table.h"

/* Each of these adds to a table of notes, given a row of tl_run_schema. The first says how the run
 * compares with the earlier ones, and the second whether a user has marked it. */
void tl_note_verdict(tl_table *notes, const tl_value *run);
void tl_note_mark(tl_table *notes, const tl_value *run);

/* Adds a note for each of the run's findings. */
void tl_note_findings(tl_table *notes, tl_store *store, int64_t run);

#endif
