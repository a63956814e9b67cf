/* suspects.h - findings as they are first made, before causes are told from their consequences. */
#ifndef TL_ANSWERS_VERDICT_SUSPECTS_H
#define TL_ANSWERS_VERDICT_SUSPECTS_H

#include "collector/answers/verdict/baseline.h"
#include "collector/answers/verdict/finding.h"
#include "collector/answers/words.h"

/* Within a path, what is listed earlier here is the likelier cause. */
typedef enum {
    TL_CAUSE_LAYOUT, /* columns came, went or changed places */
    TL_CAUSE_ROWS,   /* rows are missing, extra or old, which can shift any figure of a column */
    TL_CAUSE_FORM,   /* values are written as they never were, which no choice of rows explains */
    TL_CAUSE_VALUES, /* a figure of a column has shifted */
} tl_cause;

typedef struct {
    tl_finding finding;
    tl_cause cause;
    int number; /* in the order of finding */
    double excess;
    double lost;       /* the share of the usual rows that a low count or a vanished group lacks */
    const char *other; /* a second column that it accounts for, or NULL */
} tl_suspect;

/* A path of the run that is judged, beside the same path in each run of the baseline. */
typedef struct {
    const tl_baseline *baseline;
    const tl_path_facts *now;
    const tl_path_facts *const *past; /* NULL where a run did not have it */
    tl_buffer suspects;               /* of tl_suspect; `failed` is set for any lack of memory */
    tl_arena *arena;                  /* of the findings' texts */
} tl_path_case;

/* The same for a column. */
typedef struct {
    const char *name;
    const tl_column_profile *now; /* NULL if it has gone */
    const tl_column_profile *past[TL_BASELINE_MAX];
    size_t count;
    double misfit; /* how unlike its past it is, over all of its figures */
    bool explained;
} tl_column_case;

/* How a figure is written. */
typedef tl_words tl_wording(double value);
tl_wording tl_percent_words, tl_whole_words, tl_rounded_words, tl_seconds_words, tl_day_words;

/* Returns a text that lasts as long as the findings. It is empty if memory ran out. */
const char *tl_case_text(tl_path_case *self, const char *format, ...) TL_PRINTF(2);

/* Returns a suspect with a figure's numbers and their words. The caller adds what it is about. */
tl_suspect tl_suspect_of(tl_path_case *self, double value, const tl_band *band, tl_wording *words);

/* The same for a finding that has no figure to chart. */
tl_suspect tl_suspect_in_words(const char *now, const char *usual);

/* `about 100 times` or `about 12% of`, to stand before `its usual size`. */
tl_words tl_times_words(double ratio);

void tl_case_add(tl_path_case *self, tl_suspect suspect, tl_cause cause, const char *kind,
                 const char *figure, const char *column, const char *message);

#endif
