/* trial.h - runs a command once, unrecorded and with a time limit, and says how it ended. */
#ifndef TL_BISECT_TRIAL_H
#define TL_BISECT_TRIAL_H

#include "collector/answers/log/pattern.h"

typedef struct {
    bool timed_out;
    int status;          /* as waitpid gives it */
    tl_plain_line error; /* the line of its stderr that best says why it failed */
} tl_trial;

/* From here on a signal that would end this process waits, and ends the next trial instead. */
void tl_trials_begin(void);

/* The command reads `input`, and its stdout is discarded. Nothing of its process group outlives the
 * call. Returns -EINTR after such a signal. */
int tl_trial_run(tl_trial *self, char *const *command, int input, int64_t limit, tl_error *error);

static inline bool tl_trial_failed(const tl_trial *self)
{
    return self->timed_out || self->status;
}

/* Whether two ended with the same status, and with the same error but for its numbers. */
bool tl_trials_agree(const tl_trial *one, const tl_trial *other);

/* Such as `exit 1: no such table`. The text is in `out`. */
const char *tl_trial_describe(const tl_trial *self, tl_error *out);

#endif
