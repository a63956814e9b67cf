#include "collector/rows/kept.h"

#include "collector/rows/row_source.h"
#include "proto/base/names.h"

/* The sum reads all of a tap's paths, so it is left out unless there is a cap. */
#define IS_FULL                                                                                    \
    "iif(t.max_rows IS NULL, 0, t.max_rows <= (SELECT total(kept) FROM captures WHERE tap = "      \
    "t.id))"

static bool read_tap(tl_kept *self, tl_store *store, size_t rank)
{
    enum { TAP, FILTER, EVERY, SHARE, KEY, CAPPED, GAPS, NARROWED, PRUNED };
    sqlite3_stmt *row = tl_store_select(
        store,
        "SELECT id, filter, iif(sample_every > 1, sample_every, 0),"
        " iif(sample_share < 1, sample_share, 0), sample_key, short AND full,"
        " broken OR (short AND NOT full) OR (seen < passed AND kept < passed),"
        " columns IS NOT NULL, pruned"
        " FROM (SELECT t.*, sum(c.kept) AS kept, sum(c.seen) AS seen,"
        "  sum(c.dropped) OR sum(c.expired) OR count(c.error)"
        "  OR " TL_RUN_LOST_RECORDS(
            "?1") " AS broken,"
                  "  sum(c.kept - c.expired) AS stored,"
                  "  " IS_FULL " AS full,"
                  "  sum(c.kept) < iif(" IS_FULL ", sum(c.seen), sum(c.matched)) AS short,"
                  "  (SELECT sum(rows) FROM paths WHERE id IN " TL_SOURCE_PATHS ") AS passed"
                  "  FROM taps t JOIN captures c ON c.tap = t.id"
                  "  WHERE t.run = ?1 AND c.path IN " TL_SOURCE_PATHS
                  " AND t.id = coalesce(?4, t.id) GROUP BY t.id)"
                  " ORDER BY pruned, stored DESC, columns IS NOT NULL, mask IS NOT NULL, id "
                  "LIMIT 1 OFFSET ?5",
        TL_SOURCE_VALUES(&self->source), tl_sql_int(rank));
    bool whole = true;
    if (tl_store_step(store, row)) {
        const char *filter = tl_sql_column_text(row, FILTER), *key = tl_sql_column_text(row, KEY);
        self->source.tap = sqlite3_column_int64(row, TAP);
        self->filter = tl_arena_text(&self->arena, filter);
        self->every = sqlite3_column_int64(row, EVERY);
        self->share = sqlite3_column_double(row, SHARE);
        self->sample_key = tl_arena_text(&self->arena, key);
        self->capped = sqlite3_column_int(row, CAPPED);
        self->gaps = sqlite3_column_int(row, GAPS);
        self->narrowed = sqlite3_column_int(row, NARROWED);
        self->pruned = sqlite3_column_int(row, PRUNED);
        whole = (self->filter || !filter) && (self->sample_key || !key);
    }
    tl_store_finish(store, row);
    return whole;
}

static bool read_masks(tl_kept *self, tl_store *store)
{
    const tl_rowset *rowset = &self->rowset;
    bool *masked = tl_arena_array(&self->arena, rowset->schema.width + 1, sizeof *masked);
    for (size_t i = 0; masked && i < rowset->version_list.size / sizeof *rowset->versions; i++) {
        const tl_rowset_version *version = &rowset->versions[i];
        sqlite3_stmt *row =
            tl_store_select(store, "SELECT position FROM fields WHERE schema = ? AND masked",
                            tl_sql_int(version->schema));
        while (tl_store_step(store, row))
            for (size_t column = 0; column < version->known; column++)
                masked[column] |= version->columns[column] == sqlite3_column_int(row, 0);
        tl_store_finish(store, row);
    }
    self->masked = masked;
    return masked;
}

static int open_rows(tl_kept *self, tl_store *store, bool any, tl_error *error)
{
    int result = any ? tl_rowset_open(&self->rowset, store, &self->source, error) : 0;
    if (result == 0 && !read_masks(self, store))
        result = tl_fail_memory(error);
    return result < 0 ? result : tl_store_check(store, error);
}

int tl_kept_open(tl_kept *self, tl_store *store, int64_t run, const tl_path_name *path, size_t rank,
                 tl_error *error)
{
    *self = (tl_kept){.source = {run, *path}};
    if (!read_tap(self, store, rank))
        return tl_fail_memory(error);
    if (self->pruned)
        *self = (tl_kept){.source = {run, *path}, .pruned = true, .arena = self->arena};
    return open_rows(self, store, self->source.tap, error);
}

int tl_kept_open_source(tl_kept *self, tl_store *store, const tl_row_source *source,
                        tl_error *error)
{
    *self = (tl_kept){.source = *source};
    return !source->tap || read_tap(self, store, 0) ? open_rows(self, store, true, error)
                                                    : tl_fail_memory(error);
}

int64_t tl_kept_best_tap(tl_store *store, const tl_row_source *source)
{
    tl_kept kept = {.source = {source->run, source->path}};
    (void)read_tap(&kept, store, 0);
    tl_arena_free(&kept.arena);
    return kept.source.tap;
}

void tl_kept_close(tl_kept *self)
{
    tl_rowset_close(&self->rowset);
    tl_arena_free(&self->arena);
    *self = (tl_kept){0};
}

bool tl_kept_share_filter(const tl_kept *one, const tl_kept *other)
{
    return strcmp(one->filter ?: "", other->filter ?: "") == 0;
}

bool tl_kept_are_alike(const tl_kept *one, const tl_kept *other, bool in_same_order)
{
    if (one->gaps || other->gaps || !tl_kept_share_filter(one, other) ||
        one->every != other->every || one->share != other->share)
        return false;
    if (one->share > 0 && !(one->sample_key && other->sample_key &&
                            tl_name_equal(one->sample_key, other->sample_key)))
        return false;
    if (one->capped || other->capped)
        return in_same_order && one->rowset.rows == other->rowset.rows;
    return in_same_order || !one->every;
}

void tl_kept_describe(const tl_kept *self, tl_buffer *out)
{
    size_t start = out->size;
    if (self->filter)
        tl_buffer_printf(out, "filtered (%s), ", self->filter);
    if (self->every)
        tl_buffer_printf(out, "sampled (one row in %lld), ", (long long)self->every);
    if (self->share > 0)
        tl_buffer_printf(out, "sampled (%g%% %s%s), ", self->share * 100,
                         self->sample_key ? "by " : "at random", self->sample_key ?: "");
    if (self->capped)
        tl_buffer_add_text(out, "capped, ");
    if (self->gaps)
        tl_buffer_add_text(out, "incomplete, ");
    if (out->size > start)
        out->size -= strlen(", ");
}
