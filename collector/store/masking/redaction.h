/* redaction.h - taking the values of masked columns out of text that is not in a row.
 *
 * Such text may have a value that was never stored, and that the filter cannot know. Each function
 * adds what is left of `text` to `out`. */
#ifndef TL_STORE_MASKING_REDACTION_H
#define TL_STORE_MASKING_REDACTION_H

#include "collector/store/masking/survey.h"

typedef void tl_redaction(const tl_survey *survey, tl_span text, tl_buffer *out);

/* Hides the stored values. */
tl_redaction tl_redact_known;

/* Also hides each word that is not known to be something else. */
tl_redaction tl_redact_words;

/* Acts as tl_redact_words if the text is like a masked value, and otherwise as tl_redact_known. */
tl_redaction tl_redact_suspect;

#endif
