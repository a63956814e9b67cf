/* Findings about the columns of two paths. Where both were tapped, they come from the profiles and
 * digests of the rows. Otherwise they come from the profiles that the jobs made. */
#include <math.h>
#include <stdlib.h>

#include "collector/answers/diff/comparison.h"
#include "collector/answers/diff/sides.h"
#include "collector/answers/profile/profile.h"

/* ---- Reading ---- */

/* Sums of hashes, which do not depend on the order of the rows, and one hash that does. */
typedef struct {
    tl_batch_sink sink;
    const tl_tap_pair *taps;
    int side;
    tl_table profiles;
    uint64_t *columns, rows, order;
    tl_buffer scratch;
} digest;

static int add_batch(tl_batch_sink *sink, const tl_batch *batch, tl_error *error)
{
    digest *self = (digest *)sink;
    const tl_shared_columns *shared = &self->taps->columns;
    size_t count = batch->rows;
    uint64_t *rows = (uint64_t *)tl_buffer_room(&self->scratch, 2 * count * sizeof *rows);
    if (!rows)
        return tl_fail_memory(error);
    uint64_t *hashes = rows + count;
    memset(rows, 0, count * sizeof *rows);
    for (size_t i = 0; i < shared->count; i++) {
        const tl_column *column = &batch->columns[shared->columns[self->side][i]];
        if (tl_shared_columns_hash(shared, self->side, i, column, count, hashes) < 0)
            return tl_fail_memory(error);
        uint64_t sum = 0;
        for (size_t row = 0; row < count; row++) {
            sum += hashes[row];
            rows[row] = tl_hash_mix(rows[row] + hashes[row]);
        }
        self->columns[i] += sum;
    }
    for (size_t row = 0; row < count; row++) {
        self->rows += rows[row];
        self->order = tl_hash_mix(self->order + rows[row]);
    }
    return 0;
}

static int read_side(void *context, int side, tl_store *store, tl_error *error)
{
    digest *self = (digest *)context + side;
    return tl_profile_read(store, &self->taps->kept[side], self->taps->alike ? &self->sink : NULL,
                           &self->profiles, error);
}

/* ---- One column. Each of these returns whether it found something. ---- */

typedef struct {
    tl_comparison *comparison;
    const char *name;
    const tl_value *before, *after; /* its profiles */
    bool exact;                     /* they are of all the rows, or of the same choice of them */
} column;

static double number(const tl_value *profile, size_t field)
{
    return (double)profile[field].integer;
}

static double filled(const tl_value *profile)
{
    return number(profile, TL_PROFILE_ROWS) - number(profile, TL_PROFILE_NULLS) -
           number(profile, TL_PROFILE_EMPTY) - number(profile, TL_PROFILE_STRAYS);
}

/* By how much chance alone could move a share between two sets of rows. */
static double chance(const column *self, double before, double after)
{
    double mean = (before + after) / 2;
    return 4 * sqrt(mean * (1 - mean) *
                    (1 / number(self->before, TL_PROFILE_ROWS) +
                     1 / number(self->after, TL_PROFILE_ROWS)));
}

/* Of its NULL cells, its empty ones or its strays. */
static bool find_gaps(const column *self, size_t field)
{
    static const struct {
        const char *kind, *word;
    } gaps[TL_PROFILE_FIELDS] = {[TL_PROFILE_NULLS] = {"nulls", "NULL"},
                                 [TL_PROFILE_EMPTY] = {"empty", "empty"},
                                 [TL_PROFILE_STRAYS] = {"strays", "unreadable"}};
    const char *word = gaps[field].word;
    double before = number(self->before, field) / number(self->before, TL_PROFILE_ROWS);
    double after = number(self->after, field) / number(self->after, TL_PROFILE_ROWS);
    double change = after - before;
    bool as_many = self->before[TL_PROFILE_ROWS].integer == self->after[TL_PROFILE_ROWS].integer;
    bool notable = fabs(change) >= 0.01 + chance(self, before, after);
    if (change == 0 || !(notable || (self->exact && (as_many || before == 0 || after == 1))))
        return false;
    tl_finding finding = {gaps[field].kind, self->name, .size = change};
    const char *how = change > 0 ? "is more often" : "is less often";
    tl_words counts[] = {tl_count_words(self->before[field].integer),
                         tl_count_words(self->after[field].integer)};
    if (!notable && before > 0 && after < 1) {
        finding.weight = TL_WEIGHT_VALUES;
        tl_comparison_find(self->comparison, finding, "%s %s %s: %s → %s rows", self->name, how,
                           word, counts[0].text, counts[1].text);
        return true;
    }
    finding.weight = change < 0       ? TL_WEIGHT_SHIFT - TL_WEIGHT_DEGREE * change
                     : change >= 0.01 ? TL_WEIGHT_NULLS + TL_WEIGHT_DEGREE * change
                                      : TL_WEIGHT_FEW;
    tl_comparison_find(self->comparison, finding, "%s %s %s: %s → %s of the %s (%s → %s)",
                       self->name, after == 1 || before == 0 ? "turned" : how, word,
                       tl_share_words(before).text, tl_share_words(after).text,
                       self->exact ? "rows" : "rows sampled", counts[0].text, counts[1].text);
    return true;
}

static bool is_unique(const tl_value *profile)
{
    double values = number(profile, TL_PROFILE_ROWS) - number(profile, TL_PROFILE_NULLS);
    double margin = profile[TL_PROFILE_APPROXIMATE].boolean ? 0.94 : 1;
    return number(profile, TL_PROFILE_DISTINCT) >= margin * values;
}

typedef void wording(const tl_value *profile, tl_buffer *text);

static const char *in_words(const column *self, wording *write, const tl_value *profile)
{
    tl_buffer text = {0};
    write(profile, &text);
    const char *copy = tl_arena_text(&self->comparison->arena, tl_buffer_text(&text));
    tl_buffer_free(&text);
    return copy ?: "";
}

/* Says what is new, with a part of both profiles to show it. */
static bool find_shown(const column *self, tl_finding finding, const char *what, wording *write)
{
    finding.column = self->name;
    tl_comparison_find(self->comparison, finding, "%s %s: %s → %s", self->name, what,
                       in_words(self, write, self->before), in_words(self, write, self->after));
    return true;
}

/* A job's profile has no range of text. */
static void values_words(const tl_value *profile, tl_buffer *text)
{
    tl_profile_range_words(profile, text);
    if (text->size > 0)
        return;
    tl_profile_distinct_words(profile, text);
    tl_buffer_add_text(text, profile[TL_PROFILE_DISTINCT].integer == 1 ? " text" : " texts");
}

static bool find_shape(const column *self)
{
    enum { ENOUGH_ROWS = 20 };
    const tl_value *before = self->before, *after = self->after;
    if (filled(before) == 0 || filled(after) == 0)
        return false;
    if (!before[TL_PROFILE_MEAN].null && after[TL_PROFILE_MEAN].null)
        return find_shown(self, (tl_finding){"not_numeric", .weight = TL_WEIGHT_SHAPE},
                          "no longer holds only numbers", values_words);
    if (filled(before) < ENOUGH_ROWS || filled(after) < ENOUGH_ROWS)
        return false;
    if (after[TL_PROFILE_DISTINCT].integer == 1 && before[TL_PROFILE_DISTINCT].integer > 1)
        return find_shown(self, (tl_finding){"constant", .weight = TL_WEIGHT_SHAPE},
                          "has only one value", values_words);
    if (!is_unique(before) || is_unique(after))
        return false;
    tl_comparison_find(self->comparison, (tl_finding){"repeats", self->name, TL_WEIGHT_FEW},
                       "%s is no longer unique: %s distinct values in %s", self->name,
                       in_words(self, tl_profile_distinct_words, after),
                       tl_rows_words(after[TL_PROFILE_ROWS].integer).text);
    return true;
}

static double commonest_share(const tl_value *profile)
{
    return strtod(profile[TL_PROFILE_COUNTS].text.data, NULL) / number(profile, TL_PROFILE_ROWS);
}

static void commonest_words(const tl_value *profile, tl_buffer *text)
{
    tl_span all = profile[TL_PROFILE_COMMONEST].text;
    tl_profile_commonest_words(profile, tl_span_first(all, strlen(all.data) + 1), text);
    tl_buffer_add_text(text, text->size ? "" : "none");
}

static void mean_words(const tl_value *profile, tl_buffer *text)
{
    double mean = profile[TL_PROFILE_MEAN].real;
    tl_buffer_add_text(text, tl_profile_is_of_tap(profile) ? "" : "~");
    tl_buffer_add_text(text, tl_number_words(fabs(mean) < 1 ? mean : round(mean * 100) / 100).text);
}

/* The change from one number to another, from -1 to 1 where they have the same sign. */
static double shift(double before, double after)
{
    return (after - before) / fmax(fabs(before), fabs(after));
}

static double median_of(const tl_value *profile)
{
    tl_span quartiles = profile[TL_PROFILE_QUARTILES].text, item = tl_span_of("0");
    for (int i = 0; i < 2; i++)
        tl_list_next(&quartiles, &item);
    return strtod(item.data, NULL);
}

/* One outlier can move the mean of a sample, so there the median must have moved with it. */
static bool find_mean(const column *self)
{
    const tl_value *before = self->before, *after = self->after;
    if (before[TL_PROFILE_MEAN].null || after[TL_PROFILE_MEAN].null)
        return false;
    double from = before[TL_PROFILE_MEAN].real, to = after[TL_PROFILE_MEAN].real;
    double change = shift(from, to);
    if (!(fabs(change) >= 0.2) ||
        !(self->exact || copysign(1, change) * shift(median_of(before), median_of(after)) >= 0.1))
        return false;
    return find_shown(self, (tl_finding){"mean", NULL, tl_weight_of_change(from, to), change},
                      "has another mean", mean_words);
}

static bool find_mix(const column *self)
{
    double before = commonest_share(self->before), after = commonest_share(self->after);
    double change = after - before;
    if (fabs(change) < 0.1 + chance(self, before, after))
        return false;
    tl_finding finding = {"commonest", NULL, TL_WEIGHT_SHIFT + TL_WEIGHT_DEGREE * fabs(change),
                          change};
    return find_shown(self, finding, "has another mix; commonest", commonest_words);
}

static bool find_distinct(const column *self)
{
    const tl_value *before = self->before, *after = self->after;
    double spread =
        is_unique(before) && is_unique(after)
            ? 0
            : shift(number(before, TL_PROFILE_DISTINCT), number(after, TL_PROFILE_DISTINCT));
    double rows = shift(number(before, TL_PROFILE_ROWS), number(after, TL_PROFILE_ROWS));
    if (fabs(spread) < 0.2 + fabs(rows) || isnan(spread))
        return false;
    tl_finding finding = {"distinct", NULL, TL_WEIGHT_SHIFT + TL_WEIGHT_DEGREE * fabs(spread) / 2,
                          spread};
    return find_shown(self, finding,
                      spread < 0 ? "has fewer distinct values" : "has more distinct values",
                      tl_profile_distinct_words);
}

static bool find_change(const column *self)
{
    return find_shape(self) || find_mean(self) || find_gaps(self, TL_PROFILE_STRAYS);
}

static void total_words(const tl_value *profile, tl_buffer *text)
{
    tl_buffer_add_text(text, tl_number_words(profile[TL_PROFILE_SUM].real).text);
}

/* Its values are known to differ. Shows that with whatever does. */
static void find_values(const column *self)
{
    static const struct {
        const char *what;
        wording *write;
        size_t field;
    } signs[] = {
        {"has other values; total", total_words, TL_PROFILE_SUM},
        {"has other values; range", tl_profile_range_words, TL_PROFILE_LEAST},
        {"has other values; commonest", commonest_words, TL_PROFILE_COMMONEST},
    };
    tl_finding finding = {"values", self->name, TL_WEIGHT_VALUES, .vague = true};
    for (size_t i = 0; i < TL_COUNT(signs); i++) {
        size_t field = signs[i].field;
        if (!self->before[field].null && !self->after[field].null &&
            strcmp(in_words(self, signs[i].write, self->before),
                   in_words(self, signs[i].write, self->after)) != 0) {
            find_shown(self, finding, signs[i].what, signs[i].write);
            return;
        }
    }
    tl_comparison_find(self->comparison, finding, "%s has other values", self->name);
}

/* ---- Two taps ---- */

/* Makes the most telling finding about each column, and no other. */
static void compare_columns(tl_comparison *self, const tl_tap_pair *taps, const digest *digests)
{
    const tl_shared_columns *shared = &taps->columns;
    const digest *before = &digests[TL_BEFORE], *after = &digests[TL_AFTER];
    bool as_many = taps->kept[TL_BEFORE].rowset.rows == taps->kept[TL_AFTER].rowset.rows;
    for (size_t i = 0; i < shared->count; i++) {
        column each = {self, shared->fields[TL_AFTER][i].name,
                       tl_table_row(&before->profiles, shared->columns[TL_BEFORE][i]),
                       tl_table_row(&after->profiles, shared->columns[TL_AFTER][i]), taps->alike};
        if (taps->alike && before->columns[i] == after->columns[i])
            continue;
        if (find_gaps(&each, TL_PROFILE_NULLS) || shared->masked[i] ||
            find_gaps(&each, TL_PROFILE_EMPTY) || !taps->alike)
            continue;
        if (!find_change(&each) && !find_mix(&each) && !find_distinct(&each) && as_many)
            find_values(&each);
    }
}

static void compare_digests(tl_comparison *self, const tl_tap_pair *taps, const digest *digests)
{
    const tl_kept *kept = taps->kept;
    const tl_flow_path *const *paths = self->pair->sides;
    uint64_t before = kept[TL_BEFORE].rowset.rows, after = kept[TL_AFTER].rowset.rows;
    size_t earlier = self->findings.size;
    if (before && after && tl_kept_share_filter(&kept[TL_BEFORE], &kept[TL_AFTER]))
        compare_columns(self, taps, digests);
    if (!taps->alike || self->findings.size > earlier ||
        paths[TL_BEFORE]->rows != paths[TL_AFTER]->rows)
        return;
    tl_finding finding = {"content", .weight = TL_WEIGHT_FEW, .vague = true};
    if (before != after)
        tl_comparison_find(self, finding, "the tap chose other rows: %s → %s",
                           tl_count_words(before).text, tl_count_words(after).text);
    else if (digests[TL_BEFORE].rows != digests[TL_AFTER].rows)
        tl_comparison_find(self, finding, "each column has the same values, but in other rows");
    else if (digests[TL_BEFORE].order != digests[TL_AFTER].order)
        tl_comparison_find(self, (tl_finding){"order", NULL, TL_WEIGHT_ORDER, .harmless = true},
                           "the same rows came in another order");
}

int tl_compare_profiles(tl_comparison *self, const tl_tap_pair *taps, tl_error *error)
{
    digest digests[TL_SIDES];
    uint64_t rows = 0;
    int result = 0;
    for (int side = 0; side < TL_SIDES; side++) {
        uint64_t *sums = tl_arena_array(&self->arena, taps->columns.count + 1, sizeof *sums);
        digests[side] = (digest){{add_batch}, taps, side, {&tl_profile_schema}, sums};
        rows += taps->kept[side].rowset.rows;
        result = sums ? result : tl_fail_memory(error);
    }
    if (result == 0)
        result = tl_on_both_sides(self->store, rows, read_side, digests, error);
    if (result == 0)
        compare_digests(self, taps, digests);
    for (digest *each = digests; each < digests + TL_SIDES; each++) {
        for (size_t i = 0; i < each->profiles.rows; i++)
            tl_table_add(&self->diff->sections[TL_DIFF_PROFILES], tl_table_row(&each->profiles, i));
        tl_table_free(&each->profiles);
        tl_buffer_free(&each->scratch);
    }
    return result;
}

/* ---- The profiles that two jobs made ---- */

static uint64_t shape_count(const tl_column_profile *profile, const char *shape)
{
    for (size_t i = 0; i < profile->n_shapes; i++)
        if (strcmp(profile->shapes[i], shape) == 0)
            return profile->shape_counts[i];
    return 0;
}

static uint64_t group_count(const tl_column_profile *profile, uint32_t id)
{
    for (size_t i = 0; i < profile->n_group_ids; i++)
        if (profile->group_ids[i] == id)
            return profile->group_counts[i];
    return 0;
}

/* The share of the rows that has moved most, of those that were offered. */
typedef struct {
    const char *name;
    double before, after;
} moved_share;

static void offer(moved_share *most, const tl_column_profile *const *sides, const char *name,
                  uint64_t before, uint64_t after)
{
    moved_share each = {name, (double)before / (double)sides[TL_BEFORE]->rows,
                        (double)after / (double)sides[TL_AFTER]->rows};
    if (fabs(each.after - each.before) > fabs(most->after - most->before))
        *most = each;
}

static bool find_moved(const column *self, tl_finding finding, const char *what, moved_share most)
{
    finding.size = most.after - most.before;
    if (fabs(finding.size) < 0.1 + chance(self, most.before, most.after))
        return false;
    finding.column = self->name;
    finding.weight += TL_WEIGHT_DEGREE * fabs(finding.size) / 3;
    const char *quote = *most.name ? "\"" : "";
    tl_comparison_find(self->comparison, finding, "%s %s %s%s%s: %s → %s of the %s", self->name,
                       what, quote, *most.name ? most.name : "one value", quote,
                       tl_share_words(most.before).text, tl_share_words(most.after).text,
                       self->exact ? "rows" : "rows sampled");
    return true;
}

static bool find_other_shapes(const column *self, const tl_column_profile *const *sides)
{
    moved_share most = {""};
    for (size_t i = 0; sides[TL_BEFORE]->n_shapes && i < sides[TL_AFTER]->n_shapes; i++) {
        const char *shape = sides[TL_AFTER]->shapes[i];
        uint64_t before = shape_count(sides[TL_BEFORE], shape),
                 after = sides[TL_AFTER]->shape_counts[i];
        if ((double)after * (double)sides[TL_BEFORE]->rows >
            (double)before * (double)sides[TL_AFTER]->rows)
            offer(&most, sides, shape, before, after);
    }
    return find_moved(self, (tl_finding){"shape", .weight = TL_WEIGHT_SHAPE},
                      "is more often written like", most);
}

static bool find_other_groups(const column *self, const tl_column_profile *const *sides)
{
    /* Each run has its own dates, which are no categories. */
    if (tl_type_is_temporal((tl_type)sides[TL_AFTER]->read_as))
        return false;
    moved_share most = {""};
    for (int side = 0; side < TL_SIDES; side++)
        for (size_t i = 0; i < sides[side]->n_group_ids; i++) {
            uint32_t id = sides[side]->group_ids[i];
            offer(&most, sides, sides[side]->group_labels[i], group_count(sides[TL_BEFORE], id),
                  group_count(sides[TL_AFTER], id));
        }
    return find_moved(self, (tl_finding){"commonest", .weight = TL_WEIGHT_SHIFT},
                      "has another share of", most);
}

static void compare_stored_column(const column *self, const tl_column_profile *const *sides)
{
    if (!sides[TL_BEFORE]->sampled || !sides[TL_AFTER]->sampled ||
        find_gaps(self, TL_PROFILE_NULLS))
        return;
    if (sides[TL_BEFORE]->masked || sides[TL_AFTER]->masked)
        return;
    if (!find_gaps(self, TL_PROFILE_EMPTY) && !find_change(self) &&
        !find_other_shapes(self, sides) && !find_other_groups(self, sides) && self->exact)
        find_distinct(self);
}

/* Whether the fingerprints cover all of as many rows, with the same columns, and yet differ. */
static bool have_other_content(const tl_profile *before, const tl_profile *after)
{
    bool alike = before->rows == after->rows && before->fingerprinted == before->rows &&
                 after->fingerprinted == after->rows && before->n_columns == after->n_columns;
    for (size_t i = 0; alike && i < before->n_columns; i++) {
        const tl_column_profile *one = before->columns[i], *other = after->columns[i];
        alike = strcmp(one->name, other->name) == 0 && one->type == other->type &&
                one->masked == other->masked;
    }
    return alike && before->fingerprint != after->fingerprint;
}

static int compare_stored(tl_comparison *self, tl_path_profile *const *paths, tl_error *error)
{
    tl_table *table = &self->diff->sections[TL_DIFF_PROFILES];
    const tl_profile *before = paths[TL_BEFORE]->profile, *after = paths[TL_AFTER]->profile;
    size_t firsts[TL_SIDES], earlier = self->findings.size;
    tl_schema schemas[TL_SIDES];
    for (int side = 0; side < TL_SIDES; side++) {
        const tl_profile *profile = paths[side]->profile;
        tl_field *fields = tl_arena_array(&self->arena, profile->n_columns + 1, sizeof *fields);
        if (!fields)
            return tl_fail_memory(error);
        for (size_t i = 0; i < profile->n_columns; i++)
            fields[i].name = profile->columns[i]->name;
        schemas[side] = (tl_schema){fields, profile->n_columns};
        firsts[side] = table->rows;
        tl_profile_list(self->request->runs[side], paths[side], SIZE_MAX, table);
    }
    const int *matches =
        tl_schema_pair(&schemas[TL_AFTER], &schemas[TL_BEFORE], false, &self->arena);
    if (!matches || table->cells.failed)
        return tl_fail_memory(error);
    bool whole = before->sampled == before->rows && after->sampled == after->rows;
    for (size_t i = 0; i < after->n_columns; i++) {
        if (matches[i] < 0)
            continue;
        const tl_column_profile *sides[] = {before->columns[matches[i]], after->columns[i]};
        column each = {self, after->columns[i]->name,
                       tl_table_row(table, firsts[TL_BEFORE] + matches[i]),
                       tl_table_row(table, firsts[TL_AFTER] + i), whole};
        compare_stored_column(&each, sides);
    }
    if (self->findings.size == earlier && have_other_content(before, after))
        tl_comparison_find(self, (tl_finding){"content", .weight = TL_WEIGHT_VALUES, .vague = true},
                           "some rows have other values; a tap on both sides would show which");
    return 0;
}

int tl_compare_stored_profiles(tl_comparison *self, tl_error *error)
{
    for (; self->sides_profiled < TL_SIDES; self->sides_profiled++) {
        int side = self->sides_profiled;
        int result = tl_profiles_read(self->store, self->request->runs[side], &self->arena,
                                      &self->profiles[side], error);
        if (result < 0)
            return result;
    }
    tl_path_profile *paths[TL_SIDES];
    for (int side = 0; side < TL_SIDES; side++) {
        const tl_path_name *name = &self->pair->sides[side]->name;
        paths[side] =
            tl_profiles_find_path(&self->profiles[side], name->package_path, name->id_string);
        if (!paths[side] || !paths[side]->profile->sampled)
            return 0;
    }
    self->pair->compared_by = "profiles";
    return compare_stored(self, paths, error);
}
