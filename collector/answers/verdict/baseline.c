#include "collector/answers/verdict/baseline.h"

#include <assert.h>
#include <string.h>

#define DAY 86400e9

typedef struct {
    const tl_run_facts *runs;
    size_t count;
    int weekdays[TL_CANDIDATE_RUNS];
    bool teaches[TL_CANDIDATE_RUNS];
} candidates;

bool tl_is_about_amount(const char *kind)
{
    return !strcmp(kind, "rows") || !strcmp(kind, "group") || !strcmp(kind, "variable") ||
           !strcmp(kind, "duration") || !strcmp(kind, "count");
}

/* Days are counted back from the run that is judged, so time zones and midnight do not matter. Runs
 * that follow each other within hours may be a backfill of one day each, and are counted as days.
 * If they are not, no rhythm will show. */
static void set_weekdays(candidates *self, int64_t time)
{
    double gaps[TL_CANDIDATE_RUNS];
    for (size_t i = 0; i < self->count; i++)
        gaps[i] = (double)(i + 1 < self->count ? self->runs[i + 1].time : time) -
                  (double)self->runs[i].time;
    bool by_clock = self->count && tl_median(gaps, self->count) > DAY / 2;
    for (size_t i = 0; i < self->count; i++) {
        double days = by_clock ? round(fabs((double)time - (double)self->runs[i].time) / DAY)
                               : (double)(self->count - i);
        self->weekdays[i] = (int)fmod(days, TL_WEEK);
    }
}

static bool has_finding(const tl_run_facts *run, uint64_t finding)
{
    for (size_t i = 0; run->unusual && i < run->finding_count; i++)
        if (run->findings[i] == finding)
            return true;
    return false;
}

/* Lets a run and those after it teach, if enough in a row have one of its findings. */
static void accept_lasting(candidates *self, size_t first, uint64_t finding, bool weekly)
{
    size_t streak[TL_LASTING_RUNS], length = 0;
    size_t needed = weekly ? TL_LASTING_WEEKS : TL_LASTING_RUNS;
    for (size_t i = first; i < self->count && length < needed; i++) {
        if (weekly && self->weekdays[i] != self->weekdays[first])
            continue;
        if (!has_finding(&self->runs[i], finding))
            return;
        streak[length++] = i;
    }
    for (size_t i = 0; length == needed && i < length; i++)
        self->teaches[streak[i]] = true;
}

/* A job's first Sunday is unusual if it is quiet, but it is all that is known of Sundays. */
static void accept_first_of_weekday(candidates *self)
{
    size_t first = self->count;
    for (size_t i = self->count; i-- > 0;) {
        if (self->weekdays[i] != 0)
            continue;
        if (self->teaches[i])
            return;
        first = i;
    }
    if (first < self->count)
        self->teaches[first] = self->runs[first].unusual_in_amount;
}

static void decide_who_teaches(candidates *self)
{
    for (size_t i = 0; i < self->count; i++) {
        const tl_run_facts *run = &self->runs[i];
        self->teaches[i] |= !run->unusual;
        for (size_t j = 0; run->unusual && j < run->finding_count; j++) {
            accept_lasting(self, i, run->findings[j], false);
            accept_lasting(self, i, run->findings[j], true);
        }
    }
    accept_first_of_weekday(self);
}

void tl_baseline_choose_runs(tl_baseline *self, tl_run_facts *earlier, size_t count, int64_t time)
{
    *self = (tl_baseline){0};
    for (; count && earlier->distant; earlier++, count--)
        if (self->count < TL_BASELINE_MAX - TL_RECENT_RUNS)
            self->runs[self->count++] = earlier;

    assert(count <= TL_CANDIDATE_RUNS);
    candidates recent = {earlier, count};
    set_weekdays(&recent, time);
    decide_who_teaches(&recent);
    size_t first = count;
    for (size_t taken = 0; first > 0 && taken < TL_RECENT_RUNS;)
        taken += recent.teaches[--first];
    for (size_t i = first; i < count; i++) {
        if (!recent.teaches[i])
            continue;
        self->moments[self->count] = (tl_moment){(int)(count - i), recent.weekdays[i]};
        self->runs[self->count++] = &earlier[i];
    }
}
