/* figures.h - the figures that every column has: its shares, sizes, dates and lengths. */
#ifndef TL_ANSWERS_VERDICT_FIGURES_H
#define TL_ANSWERS_VERDICT_FIGURES_H

#include "collector/answers/verdict/suspects.h"

/* Adds the one finding that best explains a column, if it has any, and returns whether it did.
 * `columns` are all those of its path. */
bool tl_judge_figures(tl_path_case *path, const tl_column_case *column,
                      const tl_column_case *columns, size_t count);

/* How unlike a column's past these values are, in standard deviations summed over the figures. */
double tl_column_misfit(const tl_column_case *column, const tl_column_profile *values);

/* How a figure's band is found, and how its values are written. */
typedef struct {
    tl_scale scale;
    tl_wording *words;
    bool follows_time; /* its band follows a trend or a weekly rhythm */
} tl_figure_style;

/* These serve a figure's history. An index past the last gives NULL, and an unknown name gives
 * false or NAN. So does a column that lacks the figure. */
const char *tl_figure_name(size_t index);
bool tl_figure_style_of(const char *name, tl_figure_style *style);
double tl_figure_measure(const char *name, const tl_column_profile *column);

/* `count` out of `among` of a column's rows. */
static inline tl_point tl_share_point(const tl_column_profile *column, double count, double among)
{
    if (among <= 0 || !column->sampled)
        return TL_NO_POINT;
    return (tl_point){fmin(count / among, 1),
                      fmax(among * (double)column->sampled / (double)column->rows, 1)};
}

/* The rows that are neither NULL nor empty. */
static inline double tl_filled_rows(const tl_column_profile *column)
{
    return column->masked ? 0 : (double)(column->rows - column->nulls - column->empty);
}

static inline bool tl_holds_dates(const tl_column_profile *column)
{
    return column->read_as == TAPLINE__TYPE__DATE || column->read_as == TAPLINE__TYPE__TIMESTAMP ||
           column->read_as == TAPLINE__TYPE__TIMESTAMPTZ;
}

static inline bool tl_holds_numbers(const tl_column_profile *column)
{
    return column->read_as >= TAPLINE__TYPE__INT && column->read_as <= TAPLINE__TYPE__DECIMAL;
}

#endif
