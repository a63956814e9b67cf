#include "collector/answers/verdict/groups.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "collector/answers/verdict/figures.h"
#include "proto/base/hash.h"
#include "proto/base/names.h"

/* Something new, where there are only a few things, or among the commonest of many. */
static const tl_rule new_of_few = {TL_SCALE_SHARE, TL_RISES, 4.5, 0.1, 0.25, .surprise = 5e-4};
static const tl_rule new_of_many = {TL_SCALE_SHARE, TL_RISES, 5, 0.25, 0.55};
static const tl_rule vanishes = {TL_SCALE_SHARE, TL_FALLS, 4.3, 0.13, 0.15};
static const tl_rule shifts = {TL_SCALE_SHARE, TL_EITHER_WAY, 5, 0.3, 0.45};
/* Where rows come in clusters, one large cluster can be a third of a run. */
static const tl_rule shifts_of_clusters = {TL_SCALE_SHARE, TL_EITHER_WAY, 5, 0.6, 0.6};

/* The commonest values or shapes of a column in one run. Shapes are told apart by a hash. */
typedef struct {
    const tl_column_profile *column; /* NULL if the run has nothing to say */
    uint32_t ids[TL_GROUPS_MAX];
    const uint64_t *counts;
    char *const *labels;
    size_t count;
    double unlisted; /* the most rows that one which is not listed can have */
} tally;

typedef struct {
    tl_path_case *path;
    const char *column;
    bool of_shapes;
    tally runs[TL_BASELINE_MAX + 1]; /* the last is the one that is judged */
    size_t past;
    double cluster; /* how many rows come together, as the lines of an invoice do */
} tallies;

static void read_groups(const tl_column_profile *column, tally *self)
{
    self->count = column->n_group_ids;
    self->counts = column->group_counts;
    self->labels = column->group_labels;
    for (size_t i = 0; i < self->count; i++)
        self->ids[i] = column->group_ids[i];
    self->unlisted = column->all_groups             ? 0
                     : self->count < TL_SOME_GROUPS ? (double)column->rows / (double)column->sampled
                                                    : (double)self->counts[self->count - 1];
}

static void read_shapes(const tl_column_profile *column, tally *self)
{
    self->count = column->n_shapes;
    self->counts = column->shape_counts;
    self->labels = column->shapes;
    for (size_t i = 0; i < self->count; i++)
        self->ids[i] = (uint32_t)tl_hash(column->shapes[i], strlen(column->shapes[i]));
    self->unlisted = self->count < TL_SHAPES_MAX ? 0 : (double)self->counts[self->count - 1];
}

/* Returns its place in the list, or the list's length. */
static size_t find(const tally *self, uint32_t id)
{
    size_t at = 0;
    while (at < self->count && self->ids[at] != id)
        at++;
    return at;
}

static tl_point share_of(const tallies *self, size_t run, double rows)
{
    const tl_column_profile *column = self->runs[run].column;
    tl_point point = column ? tl_share_point(column, rows, tl_filled_rows(column)) : TL_NO_POINT;
    point.sample = fmax(point.sample / self->cluster, 1);
    return point;
}

/* Rows that come in clusters make a share vary as if there were fewer of them. The commonest value
 * shows by how much, and that then holds for the rare ones too. */
static void measure_clusters(tallies *self)
{
    const tally *last = &self->runs[self->past - 1];
    double squares = 0, by_chance = 0;
    tl_point before = TL_NO_POINT;
    self->cluster = 1;
    for (size_t i = 0; last->count && i < self->past; i++) {
        const tally *run = &self->runs[i];
        size_t at = find(run, last->ids[0]);
        if (at == run->count)
            continue;
        tl_point point = share_of(self, i, (double)run->counts[at]);
        if (!isnan(before.value)) {
            squares += pow(tl_share_scaled(point.value) - tl_share_scaled(before.value), 2);
            by_chance += 0.25 / point.sample + 0.25 / before.sample;
        }
        before = point;
    }
    self->cluster = by_chance > 0 ? fmax(squares / by_chance / 2, 1) : 1;
}

static bool read_tallies(tallies *self, const tl_column_case *column)
{
    self->column = column->name;
    self->past = column->count;
    for (size_t i = 0; i <= column->count; i++) {
        const tl_column_profile *each = i < column->count ? column->past[i] : column->now;
        bool has_some = each && each->sampled && tl_filled_rows(each) > 0 &&
                        (!self->of_shapes || each->n_shapes);
        self->runs[i].column = has_some ? each : NULL;
        self->runs[i].count = 0;
        self->runs[i].unlisted = 0;
        if (has_some)
            (self->of_shapes ? read_shapes : read_groups)(each, &self->runs[i]);
    }
    measure_clusters(self);
    return self->runs[self->past].column;
}

/* Returns its text in quotes, from whichever run was allowed to keep it; NULL if none was. */
static const char *label_of(const tallies *self, uint32_t id)
{
    for (size_t i = self->past + 1; i-- > 0;) {
        const tally *run = &self->runs[i];
        size_t at = find(run, id);
        if (at < run->count && *run->labels[at])
            return tl_case_text(self->path, "'%s'", run->labels[at]);
    }
    return NULL;
}

/* Whether a run lists something that none before it does. All would be new to the first runs, so
 * those are compared with each other. */
static bool is_new(const tallies *self, size_t run, uint32_t id)
{
    size_t first_runs = self->past / 4 + 1;
    for (size_t i = run > first_runs ? run : first_runs; i-- > 0;)
        if (i != run && find(&self->runs[i], id) < self->runs[i].count)
            return false;
    return true;
}

/* Among few things, all that are new count. Among many, something is new in every run, and only
 * the largest says anything. Sets `largest` to its place. */
static tl_point new_share(const tallies *self, size_t run, bool of_few, size_t *largest)
{
    const tally *own = &self->runs[run];
    double rows = 0;
    *largest = own->count;
    for (size_t i = 0; i < own->count && (of_few || rows == 0); i++) {
        if (!is_new(self, run, own->ids[i]))
            continue;
        *largest = rows == 0 ? i : *largest;
        rows += (double)own->counts[i];
    }
    return share_of(self, run, of_few || !own->column ? rows : fmax(rows, own->unlisted));
}

static void add_new(const tallies *self, uint32_t id, double share, const tl_band *band)
{
    tl_path_case *path = self->path;
    tl_suspect suspect = tl_suspect_of(path, share, band, tl_percent_words);
    const char *label = label_of(self, id), *what;
    const tally *last = &self->runs[self->past - 1];
    if (self->of_shapes && last->count)
        what = tl_case_text(path, "is written in a new way, as %s and not as '%s',", label,
                            last->labels[0]);
    else if (self->of_shapes)
        what = tl_case_text(path, "is written in a new way, as %s,", label);
    else
        what = label ? tl_case_text(path, "has a new value, %s,", label) : "has a new value";
    tl_case_add(path, suspect, band->unprecedented ? TL_CAUSE_FORM : TL_CAUSE_VALUES,
                self->of_shapes ? "format" : "value", self->of_shapes ? "new shapes" : "new values",
                self->column,
                tl_case_text(path, "%s %s in %s of its values, usually %s", self->column, what,
                             suspect.finding.now, suspect.finding.usual));
}

static bool judge_new(const tallies *self)
{
    const tally *now = &self->runs[self->past];
    /* A number or a date that was not seen before is only the next along. */
    bool of_few = self->of_shapes || !now->column->n_quantiles;
    for (size_t i = 0; i < self->past; i++)
        of_few &= !self->runs[i].column || self->runs[i].unlisted == 0;

    size_t largest, other;
    tl_series series = {.now = new_share(self, self->past, of_few, &largest), .count = self->past};
    if (largest == now->count)
        return false;
    for (size_t i = 0; i < self->past; i++)
        series.past[i] = new_share(self, i, of_few, &other);
    tl_band band;
    if (!tl_series_is_unusual(&series, of_few ? &new_of_few : &new_of_many, &band))
        return false;
    add_new(self, now->ids[largest], series.now.value, &band);
    return true;
}

/* Returns the label of the latest earlier run that is nearly this one, or NULL. */
static const char *usual_spelling(const tallies *self, const char *label)
{
    enum { LETTERS_PER_CHANGE = 4 };
    const tally *last = &self->runs[self->past - 1];
    tl_nearest nearest = {label};
    if (strlen(label) < LETTERS_PER_CHANGE || strpbrk(label, "0123456789"))
        return NULL;
    for (size_t i = 0; i < last->count; i++)
        if (*last->labels[i])
            tl_nearest_offer(&nearest, last->labels[i]);
    return nearest.distance * LETTERS_PER_CHANGE <= strlen(label) ? nearest.best : NULL;
}

/* New categories may come every day, but not ones that are spelt nearly like an old one. */
static bool judge_spelling(const tallies *self)
{
    const tally *now = &self->runs[self->past];
    for (size_t i = 0; i < self->past; i++)
        if (self->runs[i].unlisted > 0)
            return false;
    for (size_t i = 0; i < now->count; i++) {
        const char *label = now->labels[i], *usual;
        if (!is_new(self, self->past, now->ids[i]) || !(usual = usual_spelling(self, label)))
            continue;
        tl_path_case *path = self->path;
        double share = share_of(self, self->past, (double)now->counts[i]).value;
        tl_suspect suspect = tl_suspect_of(path, share, &(tl_band){.excess = 1}, tl_percent_words);
        tl_case_add(path, suspect, TL_CAUSE_FORM, "spelling", "new spelling", self->column,
                    tl_case_text(path,
                                 "%s is '%s' in %s of its values, which looks like a new "
                                 "spelling of '%s'",
                                 self->column, label, suspect.finding.now, usual));
        return true;
    }
    return false;
}

static void add_shift(const tallies *self, uint32_t id, double share, const tl_band *band)
{
    tl_path_case *path = self->path;
    tl_suspect suspect = tl_suspect_of(path, share, band, tl_percent_words);
    const char *label = label_of(self, id), *column = self->column, *usual = suspect.finding.usual;
    const char *figure =
        tl_case_text(path, "%s", tl_group_name(&(tl_group){self->of_shapes, id}).text);
    if (share == 0 && !self->of_shapes) {
        suspect.lost = band->expected;
        tl_case_add(path, suspect, TL_CAUSE_ROWS, "group", figure, column,
                    tl_case_text(path, "%s is gone from %s, where it is usually %s of the values",
                                 label ?: "a common value", column, usual));
        return;
    }
    tl_case_add(path, suspect, TL_CAUSE_VALUES, self->of_shapes ? "format" : "share", figure,
                column,
                tl_case_text(path, "%s is %s%s in %s of its values, usually %s", column,
                             self->of_shapes ? "written as " : "", label ?: "one particular value",
                             suspect.finding.now, usual));
}

/* Returns how much the share of one value or shape has changed, if that is unusual, or else 0. One
 * that has vanished outweighs the others, which grew because it did. */
static double weigh_shift(const tallies *self, uint32_t id, double *share, tl_band *band)
{
    tl_series series;
    series.count = self->past;
    series.moments = NULL;
    const tally *now = &self->runs[self->past];
    bool is_gone = find(now, id) == now->count, vanished = is_gone && !self->of_shapes;
    for (size_t i = 0; i <= self->past; i++) {
        const tally *run = &self->runs[i];
        size_t at = find(run, id);
        double rows = at < run->count ? (double)run->counts[at] : is_gone ? 0 : run->unlisted;
        *(i < self->past ? &series.past[i] : &series.now) = share_of(self, i, rows);
    }
    /* The rows that went with it are missing from the sample, but they count as evidence. */
    const tl_point *last = &series.past[self->past - 1];
    if (vanished && last->value < 1 && last->sample > series.now.sample)
        series.now.sample = fmin(series.now.sample / (1 - last->value), last->sample);
    *share = series.now.value;
    const tl_rule *rule = self->cluster > 3 ? &shifts_of_clusters : &shifts;
    if (!tl_series_is_unusual(&series, vanished ? &vanishes : rule, band))
        return 0;
    return fabs(*share - band->expected) + vanished;
}

static bool judge_shifts(const tallies *self)
{
    const tally *now = &self->runs[self->past], *last = &self->runs[self->past - 1];
    double heaviest = 0, share = 0, its_share;
    uint32_t id = 0;
    tl_band band, its_band;
    for (size_t i = 0; i < now->count + last->count; i++) {
        uint32_t each = i < now->count ? now->ids[i] : last->ids[i - now->count];
        /* Where the list is cut short, one that is not in it may still be there. */
        if (i >= now->count && (now->unlisted > 0 || find(now, each) < now->count))
            continue;
        if (is_new(self, self->past, each))
            continue;
        double weight = weigh_shift(self, each, &its_share, &its_band);
        if (weight <= heaviest)
            continue;
        heaviest = weight;
        share = its_share;
        id = each;
        band = its_band;
    }
    if (heaviest > 0)
        add_shift(self, id, share, &band);
    return heaviest > 0;
}

/* These two name what shapes cannot show, or give NULL where a run does not tell. */

static const char *type_of(const tl_column_profile *column)
{
    /* Whole numbers become floating point with their first NULL, in pandas. */
    bool is_number = column->type == column->read_as && tl_holds_numbers(column);
    return is_number ? "number" : tl_type_name((tl_type)column->type);
}

static const char *date_order_of(const tl_column_profile *column)
{
    return strstr(column->reading, "-first") ? column->reading : NULL;
}

static bool judge_habit(tl_path_case *path, const tl_column_case *column, const char *kind,
                        const char *figure, const char *(*name_of)(const tl_column_profile *))
{
    const char *now = tl_filled_rows(column->now) > 0 ? name_of(column->now) : NULL, *usual = NULL;
    size_t runs = 0;
    for (size_t i = 0; now && i < column->count; i++) {
        const tl_column_profile *each = column->past[i];
        if (!each || tl_filled_rows(each) == 0 || !name_of(each))
            continue;
        usual = name_of(each);
        if (strcmp(usual, now) == 0)
            return false;
        runs++;
    }
    if (runs < TL_VERDICT_RUNS_NEEDED)
        return false;
    tl_suspect suspect =
        tl_suspect_in_words(tl_case_text(path, "%s", now), tl_case_text(path, "%s", usual));
    tl_case_add(
        path, suspect, TL_CAUSE_FORM, kind, figure, column->name,
        tl_case_text(path, "the %s of %s is %s, usually %s", figure, column->name, now, usual));
    return true;
}

bool tl_judge_shapes(tl_path_case *path, const tl_column_case *column)
{
    tallies shapes;
    shapes.path = path;
    shapes.of_shapes = true;
    return judge_habit(path, column, "type", "type", type_of) ||
           judge_habit(path, column, "format", "date order", date_order_of) ||
           (read_tallies(&shapes, column) && (judge_new(&shapes) || judge_shifts(&shapes)));
}

static bool names_month(const char *label)
{
    static const char months[] = "janfebmaraprmayjunjulaugsepoctnovdec";
    for (const char *month = months; *month; month += 3)
        if (strncasecmp(label, month, 3) == 0)
            return true;
    return false;
}

/* A column that stamps the rows with their month, batch or version moves on sooner or later. */
static bool is_stamp(const tl_column_case *column)
{
    const tl_column_profile *last = column->past[column->count - 1], *now = column->now;
    if (!last || last->distinct > 2 || now->distinct > 2 || now->read_as == TAPLINE__TYPE__BOOL)
        return false;
    return now->n_quantiles || (now->n_shapes && strchr(now->shapes[0], '9')) ||
           (now->n_group_labels && names_month(now->group_labels[0]));
}

bool tl_judge_groups(tl_path_case *path, const tl_column_case *column)
{
    tallies groups;
    groups.path = path;
    groups.of_shapes = false;
    /* Old dates drop out of a window as new ones come, so only a new one can be unusual. */
    return !is_stamp(column) && read_tallies(&groups, column) &&
           (judge_spelling(&groups) || judge_new(&groups) ||
            (!tl_holds_dates(column->now) && judge_shifts(&groups)));
}

/* ---- One value or shape, for its history ---- */

tl_words tl_group_name(const tl_group *self)
{
    tl_words name;
    snprintf(name.text, sizeof name.text, "%s %04x", self->is_shape ? "shape" : "group", self->id);
    return name;
}

bool tl_group_parse(const char *name, tl_group *group)
{
    *group = (tl_group){*name == 's', (uint32_t)strtoul(strchrnul(name, ' '), NULL, 16)};
    return strcmp(tl_group_name(group).text, name) == 0;
}

size_t tl_groups_list(const tl_column_profile *column, bool shapes, tl_group *groups)
{
    tally all = {0};
    if (column->sampled && tl_filled_rows(column) > 0)
        (shapes ? read_shapes : read_groups)(column, &all);
    for (size_t i = 0; i < all.count; i++)
        groups[i] = (tl_group){shapes, all.ids[i], all.labels[i]};
    return all.count;
}

double tl_group_measure(tl_group *self, const tl_column_profile *column)
{
    tally all;
    if (!column->sampled || tl_filled_rows(column) <= 0 || (self->is_shape && !column->n_shapes))
        return NAN;
    (self->is_shape ? read_shapes : read_groups)(column, &all);
    size_t at = find(&all, self->id);
    if (at == all.count)
        return all.unlisted > 0 ? NAN : 0;
    self->label = all.labels[at];
    return tl_share_point(column, (double)all.counts[at], tl_filled_rows(column)).value;
}
