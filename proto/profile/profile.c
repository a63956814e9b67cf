#include "proto/profile/profile.h"

#include <math.h>

#include "proto/rows/schema.h"

/* Far more than any path has, and so few that the counts of many profiles can be added. */
#define ROWS_MAX (UINT64_C(1) << 48)

static bool has_all_or_none(size_t count, size_t all)
{
    return count == 0 || count == all;
}

static bool are_at_most(const uint64_t *counts, size_t count, uint64_t most)
{
    for (size_t i = 0; i < count; i++)
        if (counts[i] > most)
            return false;
    return true;
}

static bool are_no_longer(char *const *texts, size_t count, size_t most)
{
    for (size_t i = 0; i < count; i++)
        if (strlen(texts[i]) > most)
            return false;
    return true;
}

static bool has_sound_lists(const tl_column_profile *self)
{
    return has_all_or_none(self->n_quantiles, TL_QUANTILES) &&
           has_all_or_none(self->n_lengths, TL_QUANTILES) &&
           has_all_or_none(self->n_traits, TL_TRAITS) &&
           has_all_or_none(self->sketch.len, TL_SKETCH_SIZE) && self->n_shapes <= TL_SHAPES_MAX &&
           self->n_shape_counts == self->n_shapes && self->n_group_ids <= TL_GROUPS_MAX &&
           self->n_group_counts == self->n_group_ids && self->n_group_labels == self->n_group_ids &&
           are_no_longer(self->shapes, self->n_shapes, TL_SHAPE_SIZE) &&
           are_no_longer(self->group_labels, self->n_group_labels, TL_LABEL_SIZE) &&
           strlen(self->reading) <= TL_READING_NAME_SIZE;
}

static bool has_sound_counts(const tl_column_profile *self)
{
    const uint64_t counts[] = {self->sampled, self->nulls,     self->empty,    self->strays,
                               self->zeros,   self->negatives, self->distinct, self->repeats};
    return are_at_most(counts, TL_COUNT(counts), self->rows) &&
           self->nulls + self->empty + self->strays <= self->rows &&
           (self->sampled > 0 || self->rows == 0) &&
           are_at_most(self->traits, self->n_traits, self->rows) &&
           are_at_most(self->shape_counts, self->n_shape_counts, self->rows) &&
           are_at_most(self->group_counts, self->n_group_counts, self->rows);
}

static bool has_sound_quantiles(const tl_column_profile *self)
{
    for (size_t i = 0; i < self->n_quantiles; i++)
        if (!isfinite(self->quantiles[i]) || (i && self->quantiles[i] < self->quantiles[i - 1]))
            return false;
    for (size_t i = 1; i < self->n_lengths; i++)
        if (self->lengths[i] < self->lengths[i - 1])
            return false;
    return isfinite(self->mean);
}

static const char *fault_of(const tl_column_profile *self, uint64_t rows)
{
    if ((unsigned)self->type >= TL_TYPE_COUNT || (unsigned)self->read_as >= TL_TYPE_COUNT)
        return "no valid type";
    if (!has_sound_lists(self))
        return "a list or a text of the wrong length";
    if (self->rows > rows || !has_sound_counts(self))
        return "counts that do not fit its rows";
    return has_sound_quantiles(self) ? NULL : "quantiles that are not finite and in order";
}

int tl_profile_check(const tl_profile *self, tl_error *error)
{
    const uint64_t counts[] = {self->sampled, self->repeated, self->fingerprinted};
    if (self->rows > ROWS_MAX || !are_at_most(counts, TL_COUNT(counts), self->rows))
        return tl_fail(error, -EBADMSG, "a Profile had counts that do not fit its rows");
    if (self->n_columns > TL_COLUMNS_MAX)
        return tl_fail(error, -EBADMSG, "a Profile had too many columns");
    for (size_t i = 0; i < self->n_columns; i++) {
        const char *fault = fault_of(self->columns[i], self->rows);
        if (fault)
            return tl_fail(error, -EBADMSG, "column %zu of a Profile had %s", i + 1, fault);
    }
    return 0;
}

void tl_column_profile_mask(tl_column_profile *self)
{
    tl_column_profile masked = TAPLINE__COLUMN_PROFILE__INIT;
    masked.name = self->name;
    masked.masked = true;
    masked.rows = self->rows;
    masked.sampled = self->sampled;
    masked.nulls = self->nulls;
    *self = masked;
}
