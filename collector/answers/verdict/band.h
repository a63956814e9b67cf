/* band.h - the one rule of the verdict: a figure is unusual if it leaves the band of its past.
 *
 * A figure is first put on a scale on which it varies about as much at any level. The band is
 * centred on the value that is expected, and is as wide as three things together: how far the past
 * strayed from what was expected of it, how far a sample of this size strays by chance, and a
 * tolerance below which a change is of no interest. */
#ifndef TL_ANSWERS_VERDICT_BAND_H
#define TL_ANSWERS_VERDICT_BAND_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

enum { TL_BASELINE_MAX = 40, TL_WEEK = 7 };

typedef struct {
    double value;  /* NAN if the run does not have the figure */
    double sample; /* how many rows it was taken from; 0 if it is not from rows */
    double noise;  /* its standard error on its scale; that of a share follows from `sample` */
} tl_point;

#define TL_NO_POINT ((tl_point){.value = NAN})

/* Where an earlier run stands in relation to the one that is judged. */
typedef struct {
    int runs_ago; /* 0 if it is from long before the others */
    int weekday;  /* 0 for the same day of the week, up to 6 */
} tl_moment;

typedef struct {
    tl_point now;
    tl_point past[TL_BASELINE_MAX]; /* oldest first */
    size_t count;
    const tl_moment *moments; /* with them, the band follows a trend or a weekly rhythm */
    double unit;              /* of a size: well above this, its scale is logarithmic */
} tl_series;

typedef enum {
    TL_SCALE_SHARE, /* the arcsine of the square root */
    TL_SCALE_SIZE,  /* the inverse hyperbolic sine, which is a logarithm that allows 0 and below */
    TL_SCALE_LINEAR,
} tl_scale;

typedef struct {
    tl_scale scale;
    enum { TL_EITHER_WAY, TL_RISES, TL_FALLS } direction; /* in which a change matters */
    double sigmas; /* standard deviations from the centre to the edge, given a long past */

    /* The tolerance on the scale is `least` for a figure that stands still from run to run, and
     * grows to `most` for one that moves. */
    double least, most;

    /* A share that has always been 0 is unusual once chance is less likely than this to explain it.
     * Without it, such a share is treated like any other rare one. */
    double surprise;
} tl_rule;

typedef struct {
    double low, high;             /* its edges */
    double expected;              /* its centre */
    double usual_low, usual_high; /* what to call usual in a sentence */
    double excess;                /* the figure's distance from the centre; an edge is at 1 */
    bool unprecedented;           /* it is a share that had always been 0, or always 1 */
} tl_band;

/* Whether the figure is outside its band. Only then is `band` sure to be set. A figure that too few
 * runs have is never outside. */
bool tl_series_is_unusual(const tl_series *self, const tl_rule *rule, tl_band *band);

/* The figure must have a value now, and in at least two earlier runs. */
void tl_series_band(const tl_series *self, const tl_rule *rule, tl_band *band);

/* By how many standard deviations the figure lies beyond all of its past; 0 if it does not. */
double tl_series_misfit(const tl_series *self, tl_scale scale);

/* Gives the least and the greatest value of the past, and returns how many runs have one. */
size_t tl_series_range(const tl_series *self, double *least, double *greatest);

/* Sorts the numbers, of which there must be some. */
double tl_median(double *numbers, size_t count);

static inline double tl_share_scaled(double share)
{
    return asin(sqrt(fmin(fmax(share, 0), 1)));
}

#endif
