#include "collector/answers/verdict/figures.h"

#include <sys/param.h>

#define DAYS 86400.0

/* Something that is a fault wherever it appears. Two rows can be enough. */
static const tl_rule fault = {TL_SCALE_SHARE, TL_RISES, 4.5, 0.02, 0.1, .surprise = 3e-3};
/* A slip that people make now and then when they type. It takes 0.3% of the rows. */
static const tl_rule slip = {TL_SCALE_SHARE, TL_RISES, 4.5, 0.055, 0.1, .surprise = 3e-3};
/* A way of writing, or of being absent, that a column may well have. */
static const tl_rule habit = {TL_SCALE_SHARE, TL_EITHER_WAY, 4.5, 0.1, 0.2, .surprise = 1e-4};
static const tl_rule mix = {TL_SCALE_SHARE, TL_EITHER_WAY, 5, 0.2, 0.4};
static const tl_rule key = {TL_SCALE_SHARE, TL_RISES, 5, 0.02, 0.2, .surprise = 1e-4};
/* From 1.3 to 3 times; for a tail, from 5 to 12 times. */
static const tl_rule size = {TL_SCALE_SIZE, TL_EITHER_WAY, 4.5, 0.26, 1.1};
static const tl_rule tail = {TL_SCALE_SIZE, TL_EITHER_WAY, 4.5, 1.6, 2.5};
static const tl_rule length = {TL_SCALE_SIZE, TL_EITHER_WAY, 5, 0.08, 0.7};
/* Dates may stand still for a month, and then move on by one. */
static const tl_rule date = {TL_SCALE_LINEAR, TL_EITHER_WAY, 5, 45 * DAYS, 400 * DAYS};
static const tl_rule period = {TL_SCALE_SIZE, TL_FALLS, 4.5, 0.7, 1.1};

typedef struct figure figure;
typedef tl_point measure(const tl_column_profile *column, const figure *which);

struct figure {
    const char *kind, *name;
    const tl_rule *rule;
    measure *measure;
    const char *phrase; /* what the sentence says of the column, or calls the figure */
    size_t field;       /* the offset of a count, or a trait */
    double rank;        /* of a quantile; negative among the negative numbers */
};

#define COUNT(name) offsetof(tl_column_profile, name)

static double count_at(const tl_column_profile *column, size_t offset)
{
    return (double)*(const uint64_t *)((const char *)column + offset);
}

static tl_point share_of_rows(const tl_column_profile *column, const figure *which)
{
    if (column->masked && which->field != COUNT(nulls))
        return TL_NO_POINT;
    return tl_share_point(column, count_at(column, which->field), (double)column->rows);
}

static tl_point share_of_strays(const tl_column_profile *column, const figure *which)
{
    if (column->read_as == TAPLINE__TYPE__TEXT)
        return TL_NO_POINT;
    return tl_share_point(column, count_at(column, which->field), tl_filled_rows(column));
}

static tl_point share_of_numbers(const tl_column_profile *column, const figure *which)
{
    if (!tl_holds_numbers(column))
        return TL_NO_POINT;
    return tl_share_point(column, count_at(column, which->field), tl_filled_rows(column));
}

static tl_point share_of_values(const tl_column_profile *column, const figure *which)
{
    return tl_share_point(column, count_at(column, which->field), tl_filled_rows(column));
}

static tl_point share_with_trait(const tl_column_profile *column, const figure *which)
{
    if (!column->n_traits)
        return TL_NO_POINT;
    return tl_share_point(column, (double)column->traits[which->field], tl_filled_rows(column));
}

static size_t quantile_above(double rank)
{
    size_t above = 1;
    while (above < TL_QUANTILES - 1 && tl_quantile_ranks[above] < rank)
        above++;
    return above;
}

static double at_rank(const double *quantiles, double rank)
{
    size_t above = quantile_above(rank);
    double part = (rank - tl_quantile_ranks[above - 1]) /
                  (tl_quantile_ranks[above] - tl_quantile_ranks[above - 1]);
    return quantiles[above - 1] * (1 - part) + quantiles[above] * part;
}

/* A quantile of the values that lie from rank `first` on and are `share` of all. Its noise is how
 * much it changes over the ranks that chance could have put in its place. */
static tl_point quantile(const tl_column_profile *column, const double *quantiles, double rank,
                         double first, double share)
{
    const double drift = 0.04; /* even a large sample's ranks move, since rows come in clusters */
    double values = (double)tl_column_profile_values(column);
    tl_point point = tl_share_point(column, 0, values * fabs(share));
    if (isnan(point.value))
        return point;
    double reach = fmin(0.15, fmin(rank, 1 - rank) * 0.6);
    double rise = at_rank(quantiles, first + share * (rank + reach)) -
                  at_rank(quantiles, first + share * (rank - reach));
    point.value = at_rank(quantiles, first + share * rank);
    point.noise = fabs(rise) / (2 * reach) * sqrt(rank * (1 - rank) / point.sample + drift * drift);
    return point;
}

static tl_point as_size(tl_point point)
{
    point.noise = point.value != 0 ? fmin(point.noise / fabs(point.value), 1) : 0;
    return point;
}

/* Positive and negative numbers are sized apart. Then neither returns nor zeros move a median, and
 * none lies near 0, where every change is a large factor. */
static tl_point size_at(const tl_column_profile *column, double rank)
{
    const double least_share = 0.25; /* with less, too few of the quantiles fall among them */
    double values = (double)tl_column_profile_values(column);
    if (!column->n_quantiles || !tl_holds_numbers(column) || values <= 0)
        return TL_NO_POINT;
    double negative = (double)column->negatives / values;
    double positive = 1 - negative - (double)column->zeros / values;
    double first = rank < 0 ? negative : 1 - positive, share = rank < 0 ? -negative : positive;
    const double *above = &column->quantiles[quantile_above(first + share * fabs(rank))];
    if (fabs(share) < least_share || above[0] * rank <= 0 || above[-1] * rank <= 0)
        return TL_NO_POINT;
    return as_size(quantile(column, column->quantiles, fabs(rank), first, share));
}

static tl_point size_of(const tl_column_profile *column, const figure *which)
{
    return size_at(column, which->rank);
}

static tl_point date_of(const tl_column_profile *column, const figure *which)
{
    if (!column->n_quantiles || !tl_holds_dates(column))
        return TL_NO_POINT;
    return quantile(column, column->quantiles, which->rank, 0, 1);
}

static tl_point period_of(const tl_column_profile *column, const figure *which)
{
    tl_point point = date_of(column, which);
    if (isnan(point.value) || column->read_as == TAPLINE__TYPE__DATE)
        return TL_NO_POINT;
    return (tl_point){at_rank(column->quantiles, 1 - which->rank) - point.value,
                      .noise = 1 / sqrt(point.sample)};
}

static tl_point length_of(const tl_column_profile *column, const figure *which)
{
    if (!column->n_lengths)
        return TL_NO_POINT;
    double lengths[TL_QUANTILES];
    for (size_t i = 0; i < TL_QUANTILES; i++)
        lengths[i] = column->lengths[i];
    return as_size(quantile(column, lengths, which->rank, 0, 1));
}

/* One fault moves several of a column's figures. The first here is the one that says most. */
static const figure figures[] = {
    {"encoding", "damaged", &fault, share_with_trait, "has a broken encoding", TL_TRAIT(DAMAGED)},
    {"padding", "padded", &slip, share_with_trait, "begins or ends with a blank", TL_TRAIT(PADDED)},
    {"placeholder", "placeholders", &slip, share_with_trait, "has a placeholder such as n/a",
     TL_TRAIT(PLACEHOLDER)},
    {"strays", "strays", &fault, share_of_strays, "does not fit its type", COUNT(strays)},
    {"nulls", "nulls", &habit, share_of_rows, "is NULL", COUNT(nulls)},
    {"nulls", "empty", &habit, share_of_rows, "is empty", COUNT(empty)},
    {"case", "lower case", &habit, share_with_trait, "is in lower case", TL_TRAIT(LOWER_CASE)},
    {"case", "upper case", &habit, share_with_trait, "is in capitals", TL_TRAIT(UPPER_CASE)},
    {"encoding", "non-ASCII", &habit, share_with_trait, "has characters beyond ASCII",
     TL_TRAIT(NON_ASCII)},
    {"zeros", "zeros", &habit, share_of_numbers, "is 0", COUNT(zeros)},
    {"scale", "median", &size, size_of, "median", .rank = 0.5},
    {"scale", "negative median", &size, size_of, "median", .rank = -0.5},
    {"scale", "90th percentile", &tail, size_of, "90th percentile", .rank = 0.9},
    {"scale", "negative 90th percentile", &tail, size_of, "90th percentile", .rank = -0.9},
    {"scale", "10th percentile", &tail, size_of, "10th percentile", .rank = 0.1},
    {"sign", "negatives", &mix, share_of_numbers, "is negative", COUNT(negatives)},
    {"dates", "median date", &date, date_of, "median", .rank = 0.5},
    {"dates", "early date", &date, date_of, "5th percentile", .rank = 0.05},
    {"dates", "late date", &date, date_of, "95th percentile", .rank = 0.95},
    {"dates", "period", &period, period_of, "covers", .rank = 0.05},
    {"length", "median length", &length, length_of, "median", .rank = 0.5},
    {"length", "short length", &length, length_of, "5th percentile", .rank = 0.05},
    {"length", "long length", &length, length_of, "95th percentile", .rank = 0.95},
    {"repeats", "repeats", &key, share_of_values, "repeats an earlier value", COUNT(repeats)},
};

static void read_series(const tl_column_case *column, const tl_column_profile *now,
                        const figure *which, tl_series *series)
{
    series->now = which->measure(now, which);
    series->count = isnan(series->now.value) ? 0 : column->count;
    series->moments = NULL;
    /* Values that join a tail make it steep, which must not excuse them. Its past has the noise. */
    if (which->rule == &tail)
        series->now.noise = 0;
    series->unit = which->rule == &period ? 60 : fabs(series->now.value) / 1000 + 1e-300;
    for (size_t i = 0; i < series->count; i++)
        series->past[i] = column->past[i] ? which->measure(column->past[i], which) : TL_NO_POINT;
}

/* A straight line that predicts one share from another, on their scale. */
typedef struct {
    double slope, mean, other_mean, correlation;
    double spread; /* of the share that it predicts */
} line;

static line fit_line(const tl_series *series, const tl_series *other)
{
    double n = 0, x = 0, y = 0, xx = 0, yy = 0, xy = 0;
    for (size_t i = 0; i < other->count; i++) {
        if (isnan(series->past[i].value) || isnan(other->past[i].value))
            continue;
        double a = tl_share_scaled(other->past[i].value),
               b = tl_share_scaled(series->past[i].value);
        n++;
        x += a;
        y += b;
        xx += a * a;
        yy += b * b;
        xy += a * b;
    }
    double across = xx - x * x / n, along = yy - y * y / n, together = xy - x * y / n;
    if (n < TL_VERDICT_RUNS_NEEDED || across < 1e-9 || along < 1e-9)
        return (line){0};
    return (line){together / across, y / n, x / n, together / sqrt(across * along),
                  sqrt(along / n)};
}

/* Some columns are NULL together, in one kind of row: orders that were cancelled, say. Finds the
 * nearby column whose share follows this one's best. Without one, the line has no slope. */
static line find_companion(const tl_series *series, const figure *which,
                           const tl_column_case *column, const tl_column_case *columns,
                           size_t count, tl_series *companion)
{
    enum { NEARBY = 100 };
    size_t own = (size_t)(column - columns), end = MIN(own + NEARBY, count);
    line best = {.correlation = 0.8};
    for (size_t i = own - MIN(own, NEARBY); i < end; i++) {
        tl_series other;
        read_series(&columns[i], columns[i].now, which, &other);
        line fit = fit_line(series, &other);
        if (i != own && fit.correlation > best.correlation) {
            best = fit;
            *companion = other;
        }
    }
    return best;
}

/* How far a share is above what its companion predicts. A long way out, the line is less sure. */
static tl_point departure(const line *fit, tl_point own, tl_point companion)
{
    if (isnan(own.value + companion.value))
        return TL_NO_POINT;
    double swing = fit->slope * (tl_share_scaled(companion.value) - fit->other_mean);
    return (tl_point){tl_share_scaled(own.value) - fit->mean - swing,
                      .noise = hypot(0.5 / sqrt(own.sample), swing / 10)};
}

/* A share of NULLs that has a companion may not rise alone. If the two have swung by more than
 * chance explains, they may go twice as far together as one column could. */
static bool are_nulls_unusual(const tl_series *series, const figure *which,
                              const tl_column_case *column, const tl_column_case *columns,
                              size_t count, tl_band *band)
{
    static const tl_rule alone = {TL_SCALE_LINEAR, TL_RISES, 4.5, 0.1, 0.1};
    bool is_outside = tl_series_is_unusual(series, which->rule, band);
    double least, greatest, now = tl_share_scaled(series->now.value);
    if (tl_series_range(series, &least, &greatest) < TL_VERDICT_RUNS_NEEDED || least == greatest ||
        now - tl_share_scaled(least) < alone.least)
        return is_outside;
    tl_series_band(series, which->rule, band);
    if (band->excess > 2 || now - tl_share_scaled(band->expected) < alone.least)
        return is_outside;
    tl_series other = {0};
    line fit = find_companion(series, which, column, columns, count, &other);
    if (fit.slope == 0 || (is_outside && fit.spread < 0.75 / sqrt(series->now.sample)))
        return is_outside;

    other.now = departure(&fit, series->now, other.now);
    for (size_t i = 0; i < other.count; i++)
        other.past[i] = departure(&fit, series->past[i], other.past[i]);
    tl_band apart;
    if (!tl_series_is_unusual(&other, &alone, &apart))
        return false;
    band->high = pow(sin(fmax(now - (other.now.value - apart.high), 0)), 2);
    band->excess = apart.excess;
    return true;
}

/* A median also jumps when it lies between two common values. With a new unit, the quartile behind
 * it has moved as well. */
static bool has_bulk_moved(const tl_column_case *column, const figure *which, bool grew)
{
    figure quartile = *which;
    quartile.rank = copysign(grew ? 0.25 : 0.75, which->rank);
    tl_series series;
    read_series(column, column->now, &quartile, &series);
    double least, greatest;
    tl_series_range(&series, &least, &greatest);
    return grew == (which->rank > 0) ? !(series.now.value <= greatest)
                                     : !(series.now.value >= least);
}

/* Such a column holds the run's month, day or hour, and so is 0 or doubles at times. */
static bool is_calendar(const tl_column_case *column)
{
    double greatest = 0;
    if (column->now->rows <= 2)
        return false;
    for (size_t i = 0; i <= column->count; i++) {
        const tl_column_profile *each = i < column->count ? column->past[i] : column->now;
        if (!each || !each->n_quantiles)
            continue;
        if (each->distinct > 2 || each->negatives || each->read_as > TAPLINE__TYPE__UINT)
            return false;
        greatest = fmax(greatest, each->quantiles[TL_QUANTILES - 1]);
    }
    return greatest > 1 && greatest <= 366;
}

/* A quantile needs a few values on either side, unless the path is always a row or two of totals.
 */
static bool is_thin(const tl_series *series, double rank)
{
    double most = 0;
    for (size_t i = 0; i < series->count; i++)
        most = fmax(most, series->past[i].sample);
    return series->now.sample * fmin(rank, 1 - rank) < 2 && series->now.sample < most;
}

static bool was_seen(const tl_column_case *column, uint32_t group)
{
    for (size_t i = 0; i < column->count; i++)
        for (size_t j = 0; column->past[i] && j < column->past[i]->n_group_ids; j++)
            if (column->past[i]->group_ids[j] == group)
                return true;
    return false;
}

/* The share of a column's values that are not among the categories of earlier runs. */
static double unfamiliar_share(const tl_column_case *column)
{
    const tl_column_profile *now = column->now;
    double familiar = 0;
    for (size_t i = 0; now->all_groups && i < now->n_group_ids; i++)
        familiar += was_seen(column, now->group_ids[i]) ? (double)now->group_counts[i] : 0;
    return 1 - familiar / tl_filled_rows(now);
}

/* Some figures mean something only for some columns. */
static bool matters(const tl_column_case *column, const figure *which, const tl_series *series,
                    const tl_band *band)
{
    const double repeats_of_a_key = 0.02;
    const tl_column_profile *last = column->past[column->count - 1];
    double least, greatest;
    tl_series_range(series, &least, &greatest);
    if (which->rule == &key)
        return greatest < repeats_of_a_key;
    /* A busy day for `USA` is no change of case. Whether it is too busy is for its share to say. */
    if (which->rule == &habit && which->measure == share_with_trait)
        return unfamiliar_share(column) > fabs(series->now.value - band->expected) / 2;
    /* Few rows may be a quiet day. Few rows from a part of the day are a file that was cut. */
    if (which->rule == &period)
        return last && column->now->rows < last->rows / 2;
    if (which->rank != 0 && is_thin(series, fabs(which->rank)))
        return false;
    /* The lengths of numbers only say how large they are, and those of a few labels which of them
     * is commonest. */
    if (which->rule == &length)
        return last && last->n_lengths && !last->n_quantiles &&
               (!last->all_groups || last->repeats < last->rows / 2);
    if ((which->measure == size_of || which->measure == share_of_numbers) && is_calendar(column))
        return false;
    return which->rule != &size ||
           has_bulk_moved(column, which, fabs(series->now.value) > fabs(band->expected));
}

/* What a sentence says between the column's name and what is usual. */
static const char *claim(tl_path_case *path, const tl_column_profile *column, const figure *which,
                         const tl_finding *finding, double expected)
{
    const char *phrase = which->phrase, *now = finding->now;
    bool rose = finding->value > expected;
    if (which->rule == &key && column->sampled < column->rows)
        now = tl_case_text(path, "at least %s", now);
    if (which->rule->scale == TL_SCALE_SHARE)
        return tl_case_text(path, "%s in %s of %s", phrase, now,
                            which->measure == share_of_rows ? "the rows" : "its values");
    if (which->rule == &period)
        return tl_case_text(path, "%s only %s", phrase, now);
    if (which->rule == &date)
        return tl_case_text(path, "is %s than usual: %s %s", rose ? "later" : "earlier", phrase,
                            now);
    if (which->rule == &length)
        return tl_case_text(path, "is %s than usual: %s %s characters", rose ? "longer" : "shorter",
                            phrase, now);

    tl_words times = tl_times_words(finding->value / expected);
    if (column->negatives || column->zeros)
        phrase = tl_case_text(path, "%s of its %s values", phrase,
                              which->rank < 0 ? "negative" : "positive");
    if (which->rule == &tail)
        return tl_case_text(path, "has values that are %s their usual size: %s %s", times.text,
                            phrase, now);
    return tl_case_text(path, "is %s its usual size: %s %s", times.text, phrase, now);
}

static tl_wording *wording_of(const tl_rule *rule)
{
    if (rule->scale == TL_SCALE_SHARE)
        return tl_percent_words;
    if (rule == &date)
        return tl_day_words;
    if (rule == &period)
        return tl_seconds_words;
    return rule == &length ? tl_whole_words : tl_rounded_words;
}

static void add_finding(tl_path_case *path, const tl_column_profile *column, const figure *which,
                        double value, const tl_band *band)
{
    const double new_unit = 30; /* times: more than a choice of rows does to a median */
    tl_suspect suspect = tl_suspect_of(path, value, band, wording_of(which->rule));
    bool is_form = which->rule == &size
                       ? fabs(log(value / band->expected)) > log(new_unit)
                       : band->unprecedented && which->rule != &key && value > band->expected;
    tl_case_add(path, suspect, is_form ? TL_CAUSE_FORM : TL_CAUSE_VALUES, which->kind, which->name,
                column->name,
                tl_case_text(path, "%s %s, usually %s", column->name,
                             claim(path, column, which, &suspect.finding, band->expected),
                             suspect.finding.usual));
}

bool tl_judge_figures(tl_path_case *path, const tl_column_case *column,
                      const tl_column_case *columns, size_t count)
{
    for (const figure *which = figures; which < figures + TL_COUNT(figures); which++) {
        tl_series series;
        tl_band band;
        read_series(column, column->now, which, &series);
        if (which->rule == &date)
            series.moments = path->baseline->moments;
        bool is_unusual = which->measure == share_of_rows
                              ? are_nulls_unusual(&series, which, column, columns, count, &band)
                              : tl_series_is_unusual(&series, which->rule, &band);
        if (is_unusual && matters(column, which, &series, &band)) {
            add_finding(path, column->now, which, series.now.value, &band);
            return true;
        }
    }
    return false;
}

double tl_column_misfit(const tl_column_case *column, const tl_column_profile *values)
{
    const double most = 10; /* so that no one figure decides */
    double sum = 0;
    for (const figure *which = figures; which < figures + TL_COUNT(figures); which++) {
        tl_series series;
        if (which->rule == &length && values->n_quantiles)
            continue;
        read_series(column, values, which, &series);
        sum += fmin(tl_series_misfit(&series, which->rule->scale), most);
    }
    return sum;
}

const char *tl_figure_name(size_t index)
{
    return index < TL_COUNT(figures) ? figures[index].name : NULL;
}

static const figure *figure_named(const char *name)
{
    for (const figure *which = figures; which < figures + TL_COUNT(figures); which++)
        if (strcmp(which->name, name) == 0)
            return which;
    return NULL;
}

bool tl_figure_style_of(const char *name, tl_figure_style *style)
{
    const figure *which = figure_named(name);
    if (which)
        *style =
            (tl_figure_style){which->rule->scale, wording_of(which->rule), which->rule == &date};
    return which != NULL;
}

double tl_figure_measure(const char *name, const tl_column_profile *column)
{
    const figure *which = figure_named(name);
    return which ? which->measure(column, which).value : NAN;
}
