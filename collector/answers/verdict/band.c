#include "collector/answers/verdict/band.h"

#include <string.h>

#include "collector/answers/verdict/finding.h"

/* The band reaches this much further than the furthest that the past has strayed. Real data has
 * long tails, of which a standard deviation knows nothing. */
#define REACH 1.5

/* A spread that was estimated from n runs is trusted to `sigmas + DOUBT / n` standard deviations.
 * That is close to Student's t at these odds. */
#define DOUBT 24.0

/* The tolerance is this many of the figure's usual steps from one run to the next. */
#define STEPS 10.0

/* The odds at which a rare share is unusual, unless its rule has others. */
#define RARE 1e-5

/* The runs that have the figure, with their values on its scale. */
typedef struct {
    size_t count;
    double at[TL_BASELINE_MAX];
    tl_moment moments[TL_BASELINE_MAX];
    double noise;         /* the root mean square */
    double rows, matches; /* all the samples together, and the rows in them that a share counts */
} history;

/* What a way of predicting expects now, and how wrong it has been. */
typedef struct {
    double expected, usual_low, usual_high;
    double error;        /* the root mean square */
    double below, above; /* the worst on either side */
    size_t count;
} forecast;

static double scaled(const tl_series *series, tl_scale scale, double value)
{
    if (scale == TL_SCALE_SHARE)
        return tl_share_scaled(value);
    return scale == TL_SCALE_SIZE ? asinh(value / series->unit) : value;
}

static double unscaled(const tl_series *series, tl_scale scale, double at)
{
    if (scale == TL_SCALE_SHARE)
        return pow(sin(fmin(fmax(at, 0), M_PI_2)), 2);
    return scale == TL_SCALE_SIZE ? sinh(at) * series->unit : at;
}

static double noise_of(const tl_point *point, tl_scale scale)
{
    return scale == TL_SCALE_SHARE ? 0.5 / sqrt(fmax(point->sample, 1)) : point->noise;
}

double tl_median(double *numbers, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        double number = numbers[i];
        size_t at = i;
        for (; at > 0 && numbers[at - 1] > number; at--)
            numbers[at] = numbers[at - 1];
        numbers[at] = number;
    }
    return (numbers[(count - 1) / 2] + numbers[count / 2]) / 2;
}

size_t tl_series_range(const tl_series *self, double *least, double *greatest)
{
    size_t count = 0;
    *least = INFINITY;
    *greatest = -INFINITY;
    for (size_t i = 0; i < self->count; i++) {
        double value = self->past[i].value;
        count += !isnan(value);
        *least = value < *least ? value : *least;
        *greatest = value > *greatest ? value : *greatest;
    }
    return count;
}

static void read_history(const tl_series *series, tl_scale scale, history *past)
{
    *past = (history){0};
    for (size_t i = 0; i < series->count; i++) {
        const tl_point *point = &series->past[i];
        if (isnan(point->value))
            continue;
        if (series->moments)
            past->moments[past->count] = series->moments[i];
        past->at[past->count++] = scaled(series, scale, point->value);
        past->noise += pow(noise_of(point, scale), 2);
        past->rows += point->sample;
        past->matches += point->sample * point->value;
    }
    past->noise = sqrt(past->noise / (double)past->count);
}

static void add_error(forecast *self, double error)
{
    double count = (double)self->count++;
    self->error = sqrt((self->error * self->error * count + error * error) / (count + 1));
    self->below = fmax(self->below, -error);
    self->above = fmax(self->above, error);
}

/* Expects the median of some values, and adds their errors to the forecast. */
static void expect_median(forecast *self, double *values, size_t count)
{
    self->expected = tl_median(values, count);
    self->usual_low = values[count / 10];
    self->usual_high = values[count - 1 - count / 10];
    for (size_t i = 0; i < count; i++)
        add_error(self, values[i] - self->expected);
}

/* A figure that has had two distinct levels is expected at the one that it is nearer to. So a
 * change that was accepted does not make the band cover everything between and around them. */
static forecast forecast_two_levels(double *sorted, size_t count, double now)
{
    size_t split = 1;
    for (size_t i = 2; i < count; i++)
        if (sorted[i] - sorted[i - 1] > sorted[split] - sorted[split - 1])
            split = i;
    bool is_low = now < (sorted[split - 1] + sorted[split]) / 2;
    forecast self = {0};
    expect_median(&self, is_low ? sorted + split : sorted, is_low ? count - split : split);
    expect_median(&self, is_low ? sorted : sorted + split, is_low ? split : count - split);
    return self;
}

/* The latest run before `end`, or the latest on that weekday; -1 if there is none. */
static int run_before(const history *past, size_t end, bool weekly, int weekday)
{
    int at = (int)end - 1;
    while (at >= 0 &&
           (!past->moments[at].runs_ago || (weekly && past->moments[at].weekday != weekday)))
        at--;
    return at;
}

/* Expects what the run before had, or the run a week before, plus the usual drift since then. */
static forecast forecast_from_earlier(const history *past, bool weekly)
{
    double changes[TL_BASELINE_MAX], gaps[TL_BASELINE_MAX], slopes[TL_BASELINE_MAX];
    size_t count = 0;
    for (size_t i = 1; i < past->count; i++) {
        int earlier = run_before(past, i, weekly, past->moments[i].weekday);
        if (earlier < 0)
            continue;
        changes[count] = past->at[i] - past->at[earlier];
        gaps[count] = past->moments[earlier].runs_ago - past->moments[i].runs_ago;
        slopes[count] = changes[count] / gaps[count];
        count++;
    }
    int last = run_before(past, past->count, weekly, 0);
    if (last < 0 || count < TL_VERDICT_RUNS_NEEDED)
        return (forecast){.error = INFINITY};

    double drift = tl_median(slopes, count);
    forecast self = {.expected = past->at[last] + drift * past->moments[last].runs_ago};
    for (size_t i = 0; i < count; i++)
        add_error(&self, changes[i] - drift * gaps[i]);
    /* A jump that was accepted may be undone. */
    self.below = self.above = fmax(self.below, self.above);
    self.usual_low = self.expected - self.error;
    self.usual_high = self.expected + self.error;
    return self;
}

/* The median will do, unless another way of predicting has been far better. */
static forecast best_forecast(const tl_series *series, const history *past, tl_scale scale)
{
    double sorted[TL_BASELINE_MAX];
    memcpy(sorted, past->at, sizeof sorted);
    forecast best = {0};
    expect_median(&best, sorted, past->count);
    double to_beat = best.error / 2;
    for (int weekly = 0; series->moments && weekly < 2; weekly++) {
        forecast other = forecast_from_earlier(past, weekly);
        if (other.error < to_beat) {
            best = other;
            to_beat = other.error;
        }
    }
    if (scale != TL_SCALE_SIZE)
        return best;
    /* Any values fit two levels better than one, so this must win by more. */
    forecast levels =
        forecast_two_levels(sorted, past->count, scaled(series, scale, series->now.value));
    return levels.error * 3 < to_beat ? levels : best;
}

/* The part of a variation that chance does not explain. */
static double beyond_chance(double variation, double noise)
{
    return sqrt(fmax(variation * variation - noise * noise, 0));
}

static double tolerance(const history *past, const tl_rule *rule)
{
    double squares = 0;
    for (size_t i = 1; i < past->count; i++)
        squares += pow(past->at[i] - past->at[i - 1], 2);
    double step = sqrt(squares / (double)(past->count - 1));
    return fmin(fmax(STEPS * step, rule->least), rule->most);
}

/* How many times as much a figure varies for being taken from fewer rows than usual. */
static double smallness(const history *past, const tl_point *now)
{
    return now->sample > 0 ? sqrt(fmax(past->rows / (double)past->count / now->sample, 1)) : 1;
}

/* The most of `sample` rows that chance explains, at these odds, if `matches` of `rows` did so far.
 * Each matching row is in the new sample by that sample's share of all rows, which gives a negative
 * binomial distribution. */
static double most_by_chance(double matches, double rows, double sample, double odds)
{
    double share = sample / (rows + sample);
    if (matches < 0.5)
        return fmin(fmax(floor(log(odds) / log(share)), 1), sample);
    double exactly = pow(1 - share, matches + 1);
    double more = 1 - exactly;
    int most = 0;
    for (; more >= odds && most < sample; more -= exactly) {
        most++;
        exactly *= share * (matches + most) / most;
    }
    return fmax(most, 1);
}

/* How far chance may take the figure from what is expected, in the direction that it went. */
static double chance(const tl_series *series, const tl_rule *rule, const history *past, bool rose)
{
    enum { ENOUGH_ROWS = 20 };
    const tl_point *now = &series->now;
    if (rule->scale != TL_SCALE_SHARE)
        return rule->sigmas * fmax(now->noise, past->noise * smallness(past, now));

    /* The scale overstates the noise of something that most samples have no row of. */
    double matches = fmax(rose ? past->matches : past->rows - past->matches, 0);
    /* And it understates how often a sample has no row at all of something that is common. */
    if (matches * now->sample >= past->rows)
        return rule->sigmas * noise_of(now, rule->scale) * (now->value == rose ? M_SQRT2 : 1);
    bool is_new = matches < 0.5 && rule->surprise > 0;
    double most = most_by_chance(matches, past->rows, now->sample, is_new ? rule->surprise : RARE);
    /* A path of one row has no more to show than that the one has changed. */
    if (is_new && past->rows >= ENOUGH_ROWS * now->sample)
        most = fmin(most, now->sample - 1);
    return tl_share_scaled((most + 0.5) / now->sample);
}

/* The distance from the centre to one edge. A figure that has never varied has only to pass both
 * chance and the tolerance. */
static double width(double spread, double by_chance, double tolerated, double furthest)
{
    if (furthest == 0 && spread == 0)
        return fmax(by_chance, tolerated);
    return fmax(hypot(spread, hypot(by_chance, tolerated)), REACH * furthest);
}

void tl_series_band(const tl_series *self, const tl_rule *rule, tl_band *band)
{
    double least, greatest, value = self->now.value;
    tl_series_range(self, &least, &greatest);
    history past;
    read_history(self, rule->scale, &past);
    forecast usual = best_forecast(self, &past, rule->scale);
    double distance = scaled(self, rule->scale, value) - usual.expected;
    double spread = beyond_chance(usual.error, past.noise) * smallness(&past, &self->now) *
                    (rule->sigmas + DOUBT / (double)usual.count);
    double tolerated = tolerance(&past, rule);
    double below = width(spread, chance(self, rule, &past, false), tolerated, usual.below);
    double above = width(spread, chance(self, rule, &past, true), tolerated, usual.above);
    *band = (tl_band){
        .low = unscaled(self, rule->scale, usual.expected - below),
        .high = unscaled(self, rule->scale, usual.expected + above),
        .expected = unscaled(self, rule->scale, usual.expected),
        .usual_low = unscaled(self, rule->scale, usual.usual_low),
        .usual_high = unscaled(self, rule->scale, usual.usual_high),
        .excess = distance > 0 ? distance / above : -distance / below,
        .unprecedented = rule->scale == TL_SCALE_SHARE && (greatest == 0 || least == 1),
    };
}

/* A job that runs all day may jump at the same time each day. Its recent runs know nothing of it.
 */
static bool is_like_distant_run(const tl_series *self, const tl_rule *rule, const tl_band *band)
{
    double expected = scaled(self, rule->scale, band->expected);
    double now = scaled(self, rule->scale, self->now.value);
    for (size_t i = 0; self->moments && i < self->count && !self->moments[i].runs_ago; i++) {
        double then = scaled(self, rule->scale, self->past[i].value);
        if (fabs(then - now) < fmin(rule->most, fabs(then - expected) / 3))
            return true;
    }
    return false;
}

bool tl_series_is_unusual(const tl_series *self, const tl_rule *rule, tl_band *band)
{
    double least, greatest, value = self->now.value;
    if (isnan(value) || tl_series_range(self, &least, &greatest) < TL_VERDICT_RUNS_NEEDED)
        return false;
    /* Nearly every figure ends here, which is what makes a verdict quick. */
    if (!self->moments && (value <= greatest || rule->direction == TL_FALLS) &&
        (value >= least || rule->direction == TL_RISES))
        return false;

    tl_series_band(self, rule, band);
    return band->excess > 1 && rule->direction != (value > band->expected ? TL_FALLS : TL_RISES) &&
           !is_like_distant_run(self, rule, band);
}

double tl_series_misfit(const tl_series *self, tl_scale scale)
{
    const double least_spread = 0.01;
    double least, greatest, value = self->now.value;
    if (isnan(value) || tl_series_range(self, &least, &greatest) < TL_VERDICT_RUNS_NEEDED ||
        (value >= least && value <= greatest))
        return 0;
    history past;
    read_history(self, scale, &past);
    forecast usual = {0};
    expect_median(&usual, past.at, past.count);
    double spread = fmax(usual.error, scale == TL_SCALE_SHARE ? past.noise : least_spread);
    double nearest = scaled(self, scale, value < least ? least : greatest);
    return fabs(scaled(self, scale, value) - nearest) / (spread * smallness(&past, &self->now));
}
