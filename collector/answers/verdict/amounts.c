#include "collector/answers/verdict/amounts.h"

/* A path has few such figures, so chance has fewer tries at them than at those of its columns.
 * A count may be off by 10% if it stands still, and by more if it moves: a holiday can halve it,
 * but a file that is loaded twice must show. */
static const tl_rule too_few = {TL_SCALE_SIZE, TL_FALLS, 3.5, 0.1, 0.8};
static const tl_rule too_many = {TL_SCALE_SIZE, TL_RISES, 3.5, 0.1, 0.55};
static const tl_rule repeated = {TL_SCALE_SHARE, TL_RISES, 4, 0.05, 0.15, .surprise = 1e-3};
static const tl_rule step = {TL_SCALE_SHARE, TL_EITHER_WAY, 4, 0.07, 0.15, .surprise = 1e-3};
/* From 2 to 4 times; for a duration, which depends on what else the machine does, from 3 to 4. */
static const tl_rule variable = {TL_SCALE_SIZE, TL_EITHER_WAY, 4.5, 0.7, 1.4};
static const tl_rule duration = {TL_SCALE_SIZE, TL_EITHER_WAY, 4.5, 1.1, 1.4};

/* Below about this many seconds, a duration is mostly the machine's doing. */
#define SHORT_TIME 3.0

static void add_rows(tl_path_case *path, tl_suspect suspect, const char *kind, const char *figure,
                     const char *message)
{
    tl_case_add(path, suspect, TL_CAUSE_ROWS, kind, figure, NULL, message);
}

/* Things that are counted come by chance, so a small count is a noisy one. */
static void set_counting_noise(tl_series *series)
{
    series->unit = 2;
    double latest = 0;
    for (size_t i = 0; i < series->count; i++) {
        series->past[i].noise = 1 / sqrt(fabs(series->past[i].value) + 1);
        latest = isnan(series->past[i].value) ? latest : series->past[i].noise;
    }
    /* On this scale the noise differs between what was and what is, so take one half way. */
    series->now.noise = sqrt(latest / sqrt(fabs(series->now.value) + 1));
}

static void judge_count(tl_path_case *path)
{
    tl_series series = {
        {path->now->rows}, .count = path->baseline->count, .moments = path->baseline->moments};
    size_t runs = 0;
    for (size_t i = 0; i < series.count; i++) {
        runs += path->past[i] != NULL;
        /* Once a path exists, a run that does not open it gives it no rows. */
        series.past[i].value = path->past[i] ? path->past[i]->rows : runs ? 0 : NAN;
    }
    double least, greatest, rows = series.now.value;
    tl_series_range(&series, &least, &greatest);
    series.unit = 2;
    if (rows > 0 || least < greatest)
        set_counting_noise(&series);
    tl_band band;
    if (runs < TL_VERDICT_RUNS_NEEDED || (rows == 0 && least == 0) ||
        !(tl_series_is_unusual(&series, &too_few, &band) ||
          tl_series_is_unusual(&series, &too_many, &band)))
        return;
    tl_suspect suspect = tl_suspect_of(path, rows, &band, tl_whole_words);
    suspect.lost = 1 - rows / fmax(band.expected, 1);
    const char *came = rows == 0 ? "no rows"
                                 : tl_case_text(path, "%s%s", rows < band.expected ? "only " : "",
                                                tl_rows_words((uint64_t)rows).text);
    add_rows(path, suspect, "rows", "rows",
             tl_case_text(path, "%s came, usually %s", came, suspect.finding.usual));
}

static const tl_profile *profile_of(const tl_path_facts *path)
{
    return path && path->profile && path->profile->rows ? path->profile : NULL;
}

static tl_point repeated_share(const tl_profile *profile)
{
    if (!profile || !profile->sampled)
        return TL_NO_POINT;
    return (tl_point){(double)profile->repeated / (double)profile->rows, (double)profile->sampled};
}

static void judge_repeated(tl_path_case *path, bool is_sampled)
{
    const double most = 0.2; /* beyond it, the share says more of how many rows there are */
    tl_series series = {repeated_share(profile_of(path->now)), .count = path->baseline->count};
    for (size_t i = 0; i < series.count; i++)
        series.past[i] = repeated_share(profile_of(path->past[i]));
    tl_band band;
    if (!tl_series_is_unusual(&series, &repeated, &band) || band.usual_high > most)
        return;
    tl_suspect suspect = tl_suspect_of(path, series.now.value, &band, tl_percent_words);
    add_rows(path, suspect, "doubled", "repeated rows",
             tl_case_text(path, "%s%s of the rows repeat an earlier row, usually %s",
                          is_sampled ? "at least " : "", suspect.finding.now,
                          suspect.finding.usual));
}

/* Returns the latest of the first `end` runs that had this content, or `end`. */
static size_t same_content(const tl_path_case *path, const tl_profile *profile, size_t end)
{
    for (size_t i = end; profile && profile->fingerprinted && i-- > 0;) {
        const tl_profile *other = profile_of(path->past[i]);
        if (other && other->rows == profile->rows && other->fingerprint == profile->fingerprint &&
            other->fingerprinted == profile->fingerprinted)
            return i;
    }
    return end;
}

static void judge_freshness(tl_path_case *path)
{
    enum { LEAST_CELLS = 6 }; /* fewer can be the same by chance */
    const tl_profile *now = profile_of(path->now);
    size_t end = path->baseline->count, same = same_content(path, now, end), fresh = 0, stale = 0;
    if (same == end || now->rows * now->n_columns < LEAST_CELLS)
        return;
    for (size_t i = 0; i < end; i++) {
        const tl_profile *each = profile_of(path->past[i]);
        if (each && each->fingerprinted)
            *(same_content(path, each, i) < i ? &stale : &fresh) += 1;
    }
    /* One repeat in a long past is a run that was done twice and marked good. */
    if (fresh < TL_VERDICT_RUNS_NEEDED || stale * 20 > fresh)
        return;
    const char *same_as =
        tl_case_text(path, "the same as in run %lld", (long long)path->baseline->runs[same]->id);
    const char *what =
        now->fingerprinted == now->rows
            ? tl_case_text(path, "the %s are", tl_rows_words(now->rows).text)
            : tl_case_text(path, "the number of rows and the %s that were sampled are",
                           tl_count_words(now->fingerprinted).text);
    add_rows(path, tl_suspect_in_words(same_as, "new"), "stale", "content",
             tl_case_text(path, "%s %s, though they usually change", what, same_as));
}

void tl_judge_rows(tl_path_case *path)
{
    judge_freshness(path);
    /* A sample seldom has both of two equal rows, so the count then says more than the repeats. */
    const tl_profile *profile = profile_of(path->now);
    bool is_sampled = profile && profile->sampled < profile->rows;
    if (is_sampled)
        judge_count(path);
    judge_repeated(path, is_sampled);
    if (!is_sampled)
        judge_count(path);
}

static double rows_of(const tl_path_facts *path)
{
    return path ? path->rows : NAN;
}

/* The variance of the logarithm of a path's rows, or of their ratio to another path's. */
static double variance(const tl_path_case *path, const tl_path_case *input)
{
    tl_spread spread = {0};
    for (size_t i = 0; i < path->baseline->count; i++) {
        double at = log1p(rows_of(path->past[i])) - (input ? log1p(rows_of(input->past[i])) : 0);
        tl_spread_add(&spread, at);
    }
    return tl_spread_variance(&spread);
}

/* Returns the input whose rows foretell the path's best: the orders of a join, and not its
 * customers. After a total or a top ten there is none. */
static const tl_path_case *main_input(const tl_path_case *path, const tl_path_case *paths)
{
    const double rounding = 1e-9;
    const tl_path_case *best = NULL;
    double least = variance(path, NULL) / 2, nearest = INFINITY;
    for (size_t i = 0; i < path->now->input_count && isfinite(least); i++) {
        const tl_path_case *input = &paths[path->now->inputs[i]];
        size_t last = path->baseline->count - 1;
        double its = variance(path, input);
        double gap = fabs(rows_of(input->past[last]) - rows_of(path->past[last]));
        if (its < least - rounding || (its < least + rounding && gap <= nearest)) {
            best = input;
            least = its;
            nearest = gap;
        }
    }
    return best;
}

/* The share of the rows on one side of a step that the other side lacks. */
static tl_point surplus(const tl_path_facts *side, const tl_path_facts *other)
{
    if (isnan(rows_of(side) + rows_of(other)) || side->rows == 0)
        return TL_NO_POINT;
    return (tl_point){fmax(1 - other->rows / side->rows, 0), side->rows};
}

static bool judge_surplus(tl_path_case *path, const tl_path_case *input, bool of_input)
{
    const tl_path_case *side = of_input ? input : path, *other = of_input ? path : input;
    tl_series series = {surplus(side->now, other->now), .count = path->baseline->count};
    for (size_t i = 0; i < series.count; i++)
        series.past[i] = surplus(side->past[i], other->past[i]);
    tl_band band;
    if (rows_of(other->now) > rows_of(side->now) || !tl_series_is_unusual(&series, &step, &band))
        return false;
    tl_suspect suspect = tl_suspect_of(path, series.now.value, &band, tl_percent_words);
    add_rows(path, suspect, "step", of_input ? "lost rows" : "extra rows",
             tl_case_text(path, "%s came from the %s of %s: %s %s, usually %s",
                          tl_rows_words((uint64_t)path->now->rows).text,
                          tl_count_words((uint64_t)input->now->rows).text, input->now->label,
                          suspect.finding.now, of_input ? "were lost" : "are extra",
                          suspect.finding.usual));
    return true;
}

void tl_judge_step(tl_path_case *path, const tl_path_case *paths)
{
    const tl_path_case *input = main_input(path, paths);
    if (input && !judge_surplus(path, input, true))
        judge_surplus(path, input, false);
}

bool tl_scale_variable(tl_series *series)
{
    double sizes[TL_BASELINE_MAX] = {0}, least, greatest, last = -INFINITY, now = series->now.value;
    size_t known = 0;
    bool is_whole = now == round(now), only_rose = true;
    for (size_t i = 0; i < series->count; i++) {
        double value = series->past[i].value;
        if (isnan(value))
            continue;
        is_whole &= value == round(value);
        only_rose &= value >= last;
        last = value;
        if (value != 0)
            sizes[known++] = fabs(value);
    }
    tl_series_range(series, &least, &greatest);
    if (is_whole)
        set_counting_noise(series);
    /* Where it can be 0 or of either sign, a factor between small values means nothing. */
    double usual = known ? tl_median(sizes, known) : 1;
    series->unit = fmax(least <= 0 && greatest >= 0 ? usual : sizes[0] / 10, series->unit);
    return !(is_whole && only_rose && (now == 0 || now == 1) && greatest <= 366 &&
             (least < greatest || greatest == 12));
}

void tl_judge_number(tl_path_case *task, const tl_number_facts *now,
                     const tl_number_facts *const *past)
{
    tl_series series = {{now->value},
                        .count = task->baseline->count,
                        .moments = task->baseline->moments,
                        .unit = *now->name ? 0 : SHORT_TIME};
    for (size_t i = 0; i < series.count; i++)
        series.past[i].value = past[i] ? past[i]->value : NAN;
    tl_band band;
    if ((*now->name && !tl_scale_variable(&series)) ||
        !tl_series_is_unusual(&series, *now->name ? &variable : &duration, &band))
        return;
    tl_suspect suspect =
        tl_suspect_of(task, now->value, &band, *now->name ? tl_rounded_words : tl_seconds_words);
    if (*now->name)
        suspect.finding.now = tl_case_text(task, "%s", tl_number_words(now->value).text);
    const char *is = suspect.finding.now, *usual = suspect.finding.usual;
    const char *name = strrchr(now->task, '\\');
    if (*now->name)
        tl_case_add(task, suspect, TL_CAUSE_VALUES, "variable", tl_case_text(task, "%s", now->name),
                    NULL, tl_case_text(task, "%s is %s, usually %s", now->name, is, usual));
    else
        tl_case_add(task, suspect, TL_CAUSE_VALUES, "duration", "duration", NULL,
                    tl_case_text(task, "%s took %s, usually %s",
                                 name && name != now->task ? name + 1 : "the run", is, usual));
}

void tl_spread_add(tl_spread *self, double value)
{
    if (isnan(value))
        return;
    self->runs++;
    self->sum += value;
    self->squares += value * value;
}

double tl_spread_variance(const tl_spread *self)
{
    if (self->runs < TL_VERDICT_RUNS_NEEDED)
        return INFINITY;
    return self->squares / self->runs - pow(self->sum / self->runs, 2);
}
