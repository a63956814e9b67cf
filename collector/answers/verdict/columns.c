#include "collector/answers/verdict/columns.h"

#include "collector/answers/verdict/figures.h"
#include "collector/answers/verdict/groups.h"
#include "proto/base/hash_table.h"

/* Standard deviations, over all of its figures, by which a swapped column is unlike its past. */
enum { LEAST_MISFIT = 4 };

/* The columns of the run that is judged, in order, and after them those that have gone. */
typedef struct {
    tl_path_case *path;
    tl_column_case *columns;
    size_t count, present;
    const tl_profile *last; /* the latest earlier profile that has columns */
    size_t runs;            /* how many have */
    size_t changes;         /* how many of them have other columns than the one before */
} layout;

static const tl_profile *past_profile(const tl_path_case *path, size_t run)
{
    const tl_profile *profile = path->past[run] ? path->past[run]->profile : NULL;
    return profile && profile->n_columns && profile->rows ? profile : NULL;
}

static bool have_same_columns(const tl_profile *one, const tl_profile *other)
{
    for (size_t i = 0; one->n_columns == other->n_columns; i++)
        if (i == one->n_columns || strcmp(one->columns[i]->name, other->columns[i]->name) != 0)
            return i == one->n_columns;
    return false;
}

static void line_up(layout *self, tl_hash_table *table)
{
    const tl_profile *now = self->path->now->profile;
    size_t runs = self->path->baseline->count;
    for (size_t i = 0; i < now->n_columns; i++) {
        tl_column_case *column = tl_hash_table_put(table, tl_span_of(now->columns[i]->name));
        if (column && !column->now)
            *column = (tl_column_case){now->columns[i]->name, now->columns[i], .count = runs};
    }
    self->present = table->count;
    const tl_profile *later = NULL;
    for (size_t run = runs; run-- > 0;) {
        const tl_profile *profile = past_profile(self->path, run);
        if (!profile)
            continue;
        self->runs++;
        self->changes += later && !have_same_columns(profile, later);
        self->last = self->last ?: profile;
        later = profile;
        for (size_t i = 0; i < profile->n_columns; i++) {
            tl_span name = tl_span_of(profile->columns[i]->name);
            tl_column_case *column = profile == self->last ? tl_hash_table_put(table, name)
                                                           : tl_hash_table_get(table, name);
            if (column && !column->name)
                *column = (tl_column_case){name.data, .count = runs};
            if (column && !column->past[run])
                column->past[run] = profile->columns[i];
        }
    }
    self->columns = (tl_column_case *)table->values.data;
    self->count = table->count;
    self->path->suspects.failed |= table->keys.failed || table->values.failed;
}

static size_t runs_with(const tl_column_case *column)
{
    size_t runs = 0;
    for (size_t i = 0; i < column->count; i++)
        runs += column->past[i] != NULL;
    return runs;
}

/* Returns the new column that stands where one that has gone used to, or NULL. */
static tl_column_case *successor(const layout *self, const char *name)
{
    for (size_t i = 0; i < self->last->n_columns && i < self->present; i++)
        if (strcmp(self->last->columns[i]->name, name) == 0)
            return runs_with(&self->columns[i]) ? NULL : &self->columns[i];
    return NULL;
}

static void add_layout(const layout *self, const char *kind, const char *column, const char *now,
                       const char *usual, const char *other, const char *message)
{
    tl_path_case *path = self->path;
    tl_suspect suspect =
        tl_suspect_in_words(tl_case_text(path, "%s", now), tl_case_text(path, "%s", usual));
    suspect.other = other;
    tl_case_add(path, suspect, TL_CAUSE_LAYOUT, kind, kind, column, message);
}

static void judge_gone_and_new(const layout *self)
{
    tl_path_case *path = self->path;
    for (size_t i = self->present; i < self->count; i++) {
        const char *name = self->columns[i].name;
        /* One that has come and gone before may do so again. */
        if (runs_with(&self->columns[i]) < self->runs && self->changes > 1)
            continue;
        tl_column_case *renamed = successor(self, name);
        if (renamed) {
            renamed->explained = true;
            add_layout(self, "renamed", name, renamed->name, name, renamed->name,
                       tl_case_text(path, "%s is now called %s", name, renamed->name));
        } else {
            add_layout(self, "removed", name, "absent", "present", NULL,
                       tl_case_text(path, "%s is missing, though the last %zu good runs had it",
                                    name, runs_with(&self->columns[i])));
        }
    }
    for (size_t i = 0; i < self->present && self->changes <= 1; i++) {
        const tl_column_case *column = &self->columns[i];
        if (!column->explained && !runs_with(column))
            add_layout(self, "added", column->name, "present", "absent", NULL,
                       tl_case_text(path,
                                    "%s is a new column, which none of the last %zu good runs had",
                                    column->name, self->runs));
    }
}

/* A load that goes by position takes such columns for each other. */
static void judge_order(const layout *self)
{
    if (self->changes || self->count != self->present || self->count != self->last->n_columns)
        return;
    for (size_t i = 0; i < self->count; i++) {
        const char *name = self->columns[i].name, *usual = self->last->columns[i]->name;
        if (strcmp(name, usual) == 0)
            continue;
        add_layout(self, "order", name, name, usual, NULL,
                   tl_case_text(self->path,
                                "the columns are in another order: column %zu is %s, "
                                "usually %s",
                                i + 1, name, usual));
        return;
    }
}

/* Whether values are numbers, dates or neither, as a column's last were. */
static bool is_of_its_sort(const tl_column_case *column, const tl_column_profile *values)
{
    const tl_column_profile *last = column->past[column->count - 1];
    return last && tl_holds_numbers(last) == tl_holds_numbers(values) &&
           tl_holds_dates(last) == tl_holds_dates(values);
}

static bool are_swapped(const tl_column_case *one, const tl_column_case *other)
{
    enum { TIMES_BETTER = 6 };
    if (one->explained || other->explained || !is_of_its_sort(one, other->now) ||
        !is_of_its_sort(other, one->now))
        return false;
    double crossed = fmax(tl_column_misfit(one, other->now), tl_column_misfit(other, one->now));
    return crossed < LEAST_MISFIT * 2 && crossed * 2 < fmin(one->misfit, other->misfit) &&
           crossed * TIMES_BETTER < one->misfit + other->misfit;
}

/* Two columns are swapped if each is unlike its own past and like the other's. That is far less
 * likely to be chance than either alone, so it shows even between columns that are much alike. */
static void judge_swaps(const layout *self)
{
    enum { MISFITS_MAX = 32 };
    tl_column_case *misfits[MISFITS_MAX];
    size_t count = 0;
    for (size_t i = 0; i < self->present && count < MISFITS_MAX; i++) {
        tl_column_case *column = &self->columns[i];
        column->misfit = tl_column_misfit(column, column->now);
        if (column->misfit >= LEAST_MISFIT)
            misfits[count++] = column;
    }
    for (size_t i = 0; i < count; i++) {
        for (size_t j = i + 1; j < count; j++) {
            tl_column_case *one = misfits[i], *other = misfits[j];
            if (!are_swapped(one, other))
                continue;
            one->explained = other->explained = true;
            add_layout(self, "swapped", one->name, tl_case_text(self->path, "like %s", other->name),
                       tl_case_text(self->path, "like %s", one->name), other->name,
                       tl_case_text(self->path,
                                    "%s and %s seem to be swapped: each has what the other had in "
                                    "the last %zu good runs",
                                    one->name, other->name, runs_with(one)));
        }
    }
}

void tl_judge_columns(tl_path_case *path)
{
    if (!path->now->profile || !path->now->profile->rows || !path->now->profile->n_columns)
        return;
    tl_hash_table table = {.value_size = sizeof(tl_column_case)};
    layout self = {path};
    line_up(&self, &table);
    if (self.runs >= TL_VERDICT_RUNS_NEEDED && !path->suspects.failed) {
        judge_gone_and_new(&self);
        judge_order(&self);
        judge_swaps(&self);
        for (size_t i = 0; i < self.present; i++) {
            const tl_column_case *column = &self.columns[i];
            if (!column->explained && !tl_judge_figures(path, column, self.columns, self.present) &&
                !tl_judge_shapes(path, column))
                tl_judge_groups(path, column);
        }
    }
    tl_hash_table_free(&table);
}
