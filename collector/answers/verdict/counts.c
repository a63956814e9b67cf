#include "collector/answers/verdict/counts.h"

#include <stdlib.h>

#include "collector/answers/verdict/amounts.h"

/* As for the rows of a path, but a log has more figures, so one that stands still may move more. */
static const tl_rule too_few = {TL_SCALE_SIZE, TL_FALLS, 3.5, 0.2, 0.8};
static const tl_rule too_many = {TL_SCALE_SIZE, TL_RISES, 3.5, 0.2, 0.5};
static const tl_rule proportion = {TL_SCALE_SIZE, TL_EITHER_WAY, 4, 0.3, 0.4};

enum {
    SOURCES = 16, /* the counts before one that it may follow */
    FEW = 20,     /* below which a proportion is mostly chance */
};

/* A count of the run that is judged, with its value in each run of the baseline. */
typedef struct {
    const tl_count_facts *now;
    tl_series series;
    bool unusual;
} history;

/* Runs print their counts in the same order, so the search begins at the same place. */
static double value_in(const tl_run_facts *run, uint64_t series, size_t place)
{
    for (size_t i = 0; i < run->count_count; i++) {
        const tl_count_facts *count = &run->counts[(place + i) % run->count_count];
        if (count->series == series)
            return count->value;
    }
    return NAN;
}

static bool is_always_printed(const tl_series *series)
{
    for (size_t i = series->count - TL_VERDICT_RUNS_NEEDED; i < series->count; i++)
        if (isnan(series->past[i].value))
            return false;
    return true;
}

/* A counter rises in every run, by steps of any size. It is in doubt only if it nearly doubles. */
static bool counts_on(const tl_series *series)
{
    double last = -INFINITY;
    for (size_t i = 0; i < series->count; i++) {
        if (series->past[i].value <= last)
            return false;
        last = fmax(last, series->past[i].value);
    }
    return series->now.value > last && series->now.value < 1.75 * last;
}

static void add_finding(tl_path_case *task, const tl_count_facts *count, const tl_band *band)
{
    bool is_whole = count->value == round(count->value) && band->usual_low >= FEW;
    tl_suspect suspect =
        tl_suspect_of(task, count->value, band, is_whole ? tl_whole_words : tl_rounded_words);
    suspect.finding.now = tl_case_text(task, "%s", tl_number_words(count->value).text);
    double ratio = count->value / band->expected;
    const char *size = ratio >= 1.5 && band->usual_low > 0
                           ? tl_case_text(task, "%s the usual", tl_times_words(ratio).text)
                           : "usually";
    tl_case_add(task, suspect, TL_CAUSE_VALUES, "count", tl_case_text(task, "%s", count->figure),
                NULL,
                tl_case_text(task, "the line %s says %s, %s %s", count->line, suspect.finding.now,
                             size, suspect.finding.usual));
}

/* The band is wide while the past is short. But rows that were loaded twice must show even then, if
 * the count has so far kept to a narrow range. */
static bool has_doubled(const tl_series *series, tl_band *band)
{
    double least, greatest, now = series->now.value;
    tl_series_range(series, &least, &greatest);
    if (least < 5 * FEW || greatest > 1.6 * least || now < 1.4 * greatest)
        return false;
    tl_series_band(series, &too_many, band);
    band->high = fmax(1.4 * greatest, 1.7 * band->expected);
    return now > band->high;
}

static bool is_unusual_alone(const history *self, tl_band *band)
{
    tl_series series = self->series;
    /* A count that falls to nothing is no counter that begins again. */
    return (tl_scale_variable(&series) || series.now.value == 0) && !counts_on(&series) &&
           (tl_series_is_unusual(&series, &too_few, band) ||
            tl_series_is_unusual(&series, &too_many, band) || has_doubled(&series, band));
}

/* The variance of the logarithm of a count, or of its ratio to another. */
static double variance(const tl_series *count, const tl_series *source)
{
    tl_spread spread = {0};
    for (size_t i = 0; i < count->count; i++) {
        double value = count->past[i].value, base = source ? source->past[i].value : 1;
        if (value <= 0 || (source && base < FEW))
            return INFINITY;
        double at = log(value / base);
        tl_spread_add(&spread, at);
    }
    return tl_spread_variance(&spread);
}

/* Returns the earlier count that foretells this one far better than its own past does, or NULL. */
static const history *source_of(const history *self, const history *first)
{
    const history *best = NULL;
    double least = variance(&self->series, NULL) / 10;
    for (const history *each = self; each-- > first && self - each <= SOURCES && least > 1e-9;) {
        double its = variance(&self->series, &each->series);
        if (its < least && each->now->value >= FEW) {
            best = each;
            least = its;
        }
    }
    return best;
}

/* The days' sizes may differ more than twofold, and still a join that doubles its rows shows. */
static bool is_unusual_beside(const history *self, const history *source, tl_band *band)
{
    tl_series scaled = {self->series.now, .count = self->series.count};
    for (size_t i = 0; i < scaled.count; i++)
        scaled.past[i].value =
            self->series.past[i].value / source->series.past[i].value * source->now->value;
    tl_scale_variable(&scaled);
    scaled.now.noise =
        scaled.now.value == round(scaled.now.value) ? 1 / sqrt(fabs(scaled.now.value) + 1) : 0;
    return tl_series_is_unusual(&scaled, &proportion, band);
}

void tl_judge_counts(tl_path_case *task, const tl_run_facts *run)
{
    const tl_baseline *baseline = task->baseline;
    history *all = calloc(run->count_count + 1, sizeof *all);
    task->suspects.failed |= !all;
    for (size_t i = 0; all && i < run->count_count; i++) {
        history *self = &all[i];
        *self = (history){&run->counts[i],
                          {{run->counts[i].value}, .count = baseline->count, baseline->moments}};
        for (size_t j = 0; j < baseline->count; j++)
            self->series.past[j].value = value_in(baseline->runs[j], self->now->series, i);
        if (!is_always_printed(&self->series))
            continue;
        /* A count that keeps in step with a usual source is usual too. */
        const history *source = source_of(self, all);
        tl_band band;
        if (source && !source->unusual ? is_unusual_beside(self, source, &band)
                                       : is_unusual_alone(self, &band)) {
            self->unusual = true;
            add_finding(task, self->now, &band);
        }
    }
    free(all);
}
