/* survey.h - what a run's rows tell of the columns to be masked: their values, what those look
 * like, and which other columns may hold them. */
#ifndef TL_STORE_MASKING_SURVEY_H
#define TL_STORE_MASKING_SURVEY_H

#include "collector/store/masking/value_filter.h"
#include "collector/store/store.h"
#include "proto/base/names.h"
#include "proto/rows/batch.h"

typedef struct {
    char **names;
    size_t count;
} tl_bundle_names;

static inline bool tl_bundle_names_have(tl_bundle_names self, const char *name)
{
    for (size_t i = 0; i < self.count; i++)
        if (tl_name_equal(self.names[i], name))
            return true;
    return false;
}

typedef struct {
    tl_bundle_names hidden; /* columns */
    tl_bundle_names kept;   /* columns and parameters that the user knows to hold none of theirs */
} tl_bundle_masks;

typedef struct tl_survey tl_survey;

/* Reads the run's rows twice. A name that the run does not have is -ENOENT. */
int tl_survey_make(tl_store *store, int64_t run, tl_bundle_masks masks, tl_survey **survey,
                   tl_error *error);
/* Accepts NULL. */
void tl_survey_free(tl_survey *self);

/* The stored values of the masked columns. */
const tl_value_filter *tl_survey_values(const tl_survey *self);

/* Whether a text is like enough to those values to hold one that was never stored. */
bool tl_survey_suspects(const tl_survey *self, tl_span text);

bool tl_survey_has_column(const tl_survey *self, tl_span name);

/* Whether all of a column is to go: it is masked, or it may hold what the filter cannot take out.
 */
bool tl_survey_hides(const tl_survey *self, const char *column);

/* Adds the names of the second kind, with commas between them. */
void tl_survey_list_withheld(const tl_survey *self, tl_buffer *out);

/* Decodes a stored block, and says of each column whether all of it is to go. Both last until the
 * next call. */
int tl_survey_read(tl_survey *self, int64_t schema, tl_span block, tl_batch *batch,
                   const bool **hidden, tl_error *error);

#endif
