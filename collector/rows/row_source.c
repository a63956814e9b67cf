#include "collector/rows/row_source.h"

#include <stdlib.h>

#include "collector/rows/lookup.h"
#include "proto/tapline.pb-c.h"
#include <sys/param.h>

/* A tap's choice of rows, in the words of the options that make it. */
#define TAP_OPTIONS                                                                                \
    "coalesce(' --where \"' || filter || '\"', '') || coalesce(' --sample ' || sample_every, '')"  \
    " || iif(sample_share, format(' --sample %g%%', sample_share * 100), '')"                      \
    " || coalesce(':' || sample_key, '') || coalesce(' --max-rows ' || max_rows, '')"              \
    " || coalesce(' --columns ' || (SELECT group_concat(value) FROM json_each(columns)), '')"      \
    " || coalesce(' --mask ' || (SELECT group_concat(value) FROM json_each(mask)), '')"

static long long count_at(sqlite3_stmt *row, int column)
{
    return sqlite3_column_int64(row, column);
}

static bool has_last_rows(const tl_row_source *self, tl_store *store)
{
    tl_row_source last = {self->run, self->path, 0};
    return tl_store_int(store,
                        "SELECT 1 FROM blocks WHERE path IN " TL_SOURCE_PATHS " AND tap IS ?4",
                        TL_SOURCE_VALUES(&last));
}

int64_t tl_row_source_passed(const tl_row_source *self, tl_store *store)
{
    return tl_store_int(store, "SELECT sum(rows), ?4 FROM paths WHERE id IN " TL_SOURCE_PATHS,
                        TL_SOURCE_VALUES(self));
}

static void explain_no_tap(const tl_row_source *self, tl_store *store, tl_error *error)
{
    tl_error_set(error, "run %lld has no tap on %s, so its rows were not kept; ",
                 (long long)self->run, self->path.id_string);
    if (has_last_rows(self, store))
        tl_error_append(error, "--at-failure gives the last of them, or ");
    tl_error_append(error, "run it again with --tap '%s'", self->path.id_string);
}

/* Lists the taps on the path. Returns the first, or 0 if there is none or another differs. */
static int64_t list_taps(const tl_row_source *self, tl_store *store, tl_buffer *list, bool *named)
{
    enum { ID, PATH, TASK, CAPTURED, OPTIONS, KEPT, SIGNATURE, RANK };
    sqlite3_stmt *row = tl_store_select(
        store,
        "SELECT id, path, task, tap IS NOT NULL, " TAP_OPTIONS ", kept,"
        " json_array(" TAP_OPTIONS ", seen, kept, pruned,"
        " iif(sample_share AND sample_key IS NULL OR dropped OR removed, id, 0)), "
        "iif(viewer, 2, alert) AS rank, ?4" TL_TAPS_WITH_TOTALS " ORDER BY tap IS NULL, rank, id",
        TL_SOURCE_VALUES(self));
    tl_buffer signature = {0};
    int64_t first = 0;
    bool differ = false, any_captured = false;
    int best_rank = INT_MAX;
    while (tl_store_step(store, row)) {
        bool captured = sqlite3_column_int(row, CAPTURED);
        if (!captured && !tl_path_matches(&self->path, tl_sql_column_text(row, PATH),
                                          tl_sql_column_text(row, TASK)))
            continue;
        *named |= count_at(row, ID) == self->tap;
        any_captured |= captured;
        /* That someone had a look, or added a check, must not change what a script exports. */
        int rank = sqlite3_column_int(row, RANK);
        best_rank = rank < best_rank ? rank : best_rank;
        if ((!captured && any_captured) || rank > best_rank)
            continue;
        tl_buffer_printf(list, "\n  --tap %lld: %lld rows%s", count_at(row, ID),
                         count_at(row, KEPT), tl_sql_column_text(row, OPTIONS));
        if (!first) {
            first = count_at(row, ID);
            tl_buffer_add_text(&signature, tl_sql_column_text(row, SIGNATURE));
        }
        differ |= strcmp(tl_buffer_text(&signature), tl_sql_column_text(row, SIGNATURE)) != 0;
    }
    tl_store_finish(store, row);
    if (signature.failed || list->failed)
        tl_store_fail_memory(store);
    tl_buffer_free(&signature);
    return differ ? 0 : first;
}

static int refuse_if_pruned(tl_store *store, int64_t tap, tl_error *error)
{
    if (!tl_store_int(store, "SELECT pruned FROM taps WHERE id = ?", tl_sql_int(tap)))
        return 0;
    return tl_fail(
        error, -ENOENT,
        "the rows of tap %lld were pruned; `tapline config` says how long rows are kept, "
        "and `tapline pin RUN` keeps a run's for good",
        (long long)tap);
}

int tl_row_source_choose_tap(tl_row_source *self, tl_store *store, tl_error *error)
{
    tl_buffer list = {0};
    bool named = false;
    int64_t only = list_taps(self, store, &list, &named);
    int result = -ENOENT;
    if (named || (only && !self->tap))
        result = 0;
    else if (list.size == 0)
        explain_no_tap(self, store, error);
    else if (self->tap)
        tl_error_set(error, "tap %lld is not on %s in run %lld; choose one that is:%s",
                     (long long)self->tap, self->path.id_string, (long long)self->run,
                     tl_buffer_text(&list));
    else
        tl_error_set(error, "the taps on %s kept different rows; choose one with --tap ID:%s",
                     self->path.id_string, tl_buffer_text(&list));
    tl_buffer_free(&list);
    if (result == 0 && !named)
        self->tap = only;
    if (result == 0)
        result = refuse_if_pruned(store, self->tap, error);
    int failure = tl_store_check(store, error);
    return failure < 0 ? failure : result;
}

static int choose_pass(tl_row_source *self, tl_store *store, int64_t pass, tl_error *error)
{
    self->opening = tl_store_int(store,
                                 "SELECT id, ?4 FROM paths WHERE id IN " TL_SOURCE_PATHS
                                 " ORDER BY open_clock, id LIMIT 1 OFFSET ?5",
                                 TL_SOURCE_VALUES(self), tl_sql_int(pass - 1));
    long long passes =
        tl_store_int(store, "SELECT count(*), ?4 FROM " TL_SOURCE_PATHS, TL_SOURCE_VALUES(self));
    int result = tl_store_check(store, error);
    if (result == 0 && !self->opening)
        return tl_fail(error, -ENOENT, "%s has no pass %lld: it made %lld", self->path.id_string,
                       (long long)pass, passes);
    return result;
}

static bool is_in_loop(const tl_row_source *self, tl_store *store)
{
    return tl_store_int(store,
                        "WITH RECURSIVE outward (id) AS (SELECT task FROM paths WHERE id ="
                        " (SELECT min(id) FROM " TL_SOURCE_PATHS ") UNION"
                        " SELECT parent FROM tasks JOIN outward USING (id))"
                        " SELECT max(pass), ?4 FROM outward JOIN tasks USING (id)",
                        TL_SOURCE_VALUES(self));
}

static int by_opening(const void *left, const void *right)
{
    int64_t one = *(const int64_t *)left, other = *(const int64_t *)right;
    return (one > other) - (one < other);
}

int tl_row_source_number_passes(const tl_row_source *self, tl_store *store, const tl_rowset *rowset,
                                tl_arena *arena, const int64_t **passes, tl_error *error)
{
    *passes = NULL;
    if (!is_in_loop(self, store))
        return tl_store_check(store, error);
    tl_buffer pairs = {0};
    int64_t pair[2];
    sqlite3_stmt *row = tl_store_select(store,
                                        "SELECT id, row_number() OVER (ORDER BY open_clock, id), ?4"
                                        " FROM paths WHERE id IN " TL_SOURCE_PATHS " ORDER BY id",
                                        TL_SOURCE_VALUES(self));
    while (tl_store_step(store, row))
        tl_buffer_add(&pairs, (int64_t[]){count_at(row, 0), count_at(row, 1)}, sizeof pair);
    tl_store_finish(store, row);
    int64_t *numbers = tl_arena_array(arena, rowset->block_count + 1, sizeof *numbers);
    for (size_t i = 0; numbers && pairs.data && i < rowset->block_count; i++) {
        const int64_t *found = bsearch(&rowset->blocks[i].opening, pairs.data,
                                       pairs.size / sizeof pair, sizeof pair, by_opening);
        numbers[i] = found ? found[1] : 0;
    }
    *passes = numbers;
    int result = !numbers || pairs.failed ? tl_fail_memory(error) : tl_store_check(store, error);
    tl_buffer_free(&pairs);
    return result;
}

bool tl_row_source_is_tapped(const tl_row_source *self, tl_store *store)
{
    tl_buffer list = {0};
    bool named = false;
    list_taps(self, store, &list, &named);
    bool any = list.size > 0;
    tl_buffer_free(&list);
    return self->tap ? named : any;
}

int tl_row_source_of_tap(tl_row_source *self, tl_store *store, int64_t tap, tl_arena *arena,
                         tl_error *error)
{
    int64_t run = tl_store_int(store, "SELECT run FROM taps WHERE id = ?", tl_sql_int(tap));
    tl_path_name *paths = NULL;
    size_t count = 0, met = 0;
    int result = refuse_if_pruned(store, tap, error)
                     ?: tl_lookup_paths(store, run, arena, &paths, &count, error);
    if (result < 0)
        return result;
    for (size_t i = 0; i < count; i++) {
        tl_row_source source = {run, paths[i], tap};
        if (tl_row_source_is_tapped(&source, store) && met++ == 0)
            *self = source;
    }
    result = tl_store_check(store, error);
    if (result < 0 || met == 1)
        return result;
    if (met == 0)
        return tl_fail(error, -ENOENT,
                       "tap %lld never matched a path; `tapline paths %lld` lists those there were",
                       (long long)tap, (long long)run);
    return tl_fail(error, -EINVAL,
                   "tap %lld matched %zu paths, and a file holds the rows of one; write each with "
                   "`tapline export %lld PATH -o FILE`",
                   (long long)tap, met, (long long)run);
}

int tl_row_source_check_last_rows(const tl_row_source *self, tl_store *store, tl_error *error)
{
    int64_t status =
        tl_store_int(store, "SELECT status FROM runs WHERE id = ?", tl_sql_int(self->run));
    bool failed = status == TAPLINE__STATUS__FAILED || status == TAPLINE__STATUS__CRASHED;
    bool usable = has_last_rows(self, store) || (failed && tl_row_source_passed(self, store) == 0);
    bool pruned = tl_store_int(store, "SELECT last_rows_pruned FROM runs WHERE id = ?",
                               tl_sql_int(self->run));
    int result = tl_store_check(store, error);
    if (result < 0 || usable)
        return result;
    if (pruned)
        return tl_fail(
            error, -ENOENT,
            "the last rows of run %lld were pruned; `tapline config` says how long they are kept",
            (long long)self->run);
    return tl_fail(error, -ENOENT, "run %lld has no last rows on %s: %s", (long long)self->run,
                   self->path.id_string,
                   failed ? "it was told to keep none, or they were lost; run it again with a tap"
                          : "they are stored only after a failure; leave out --at-failure to "
                            "read a tap");
}

/* ---- Why these are not all the rows of the path ---- */

#define SHORTFALL_IN_ALL TL_TAP_SHORTFALL("sum(matched)", "sum(kept)")

/* The columns of the statement in tl_row_source_note_gaps. */
enum {
    SEEN,
    MATCHED,
    KEPT,
    DROPPED,
    FAILURE,
    FILTER,
    EVERY,
    SHARE,
    KEY,
    MAX_ROWS,
    REMOVED,
    OVER_CAP,
    SHORTFALL,
    EXPIRED,
    PRUNED
};

static void note_choices(sqlite3_stmt *row, long long tap, tl_buffer *notes)
{
    if (tl_sql_column_text(row, FILTER))
        tl_buffer_printf(notes, "tap %lld is filtered: it kept only rows where %s\n", tap,
                         tl_sql_column_text(row, FILTER));
    if (count_at(row, EVERY) > 1)
        tl_buffer_printf(notes, "tap %lld is sampled: it kept one row in every %lld\n", tap,
                         count_at(row, EVERY));
    const char *key = tl_sql_column_text(row, KEY);
    if (sqlite3_column_double(row, SHARE) > 0)
        tl_buffer_printf(notes, "tap %lld is sampled: it kept %g%% of the rows, chosen %s%s\n", tap,
                         sqlite3_column_double(row, SHARE) * 100, key ? "by " : "at random",
                         key ? key : "");
}

static void note_losses(sqlite3_stmt *row, long long tap, long long passed, bool running,
                        tl_buffer *notes)
{
    /* The cap is shared by all the tap's paths, and so is any shortfall under it. */
    long long missing = count_at(row, MATCHED) - count_at(row, KEPT);
    long long lost =
        MAX(count_at(row, DROPPED), running ? 0 : MIN(missing, count_at(row, SHORTFALL)));
    if (count_at(row, OVER_CAP) && missing > lost)
        tl_buffer_printf(notes, "tap %lld is capped: --max-rows %lld left later rows out\n", tap,
                         count_at(row, MAX_ROWS));
    if (count_at(row, EXPIRED))
        tl_buffer_printf(notes,
                         "tap %lld was a viewer's: its oldest %lld rows made room for newer ones\n",
                         tap, count_at(row, EXPIRED));
    if (lost)
        tl_buffer_printf(notes, "tap %lld is incomplete: %lld of its rows were lost\n", tap, lost);
    if (tl_sql_column_text(row, FAILURE))
        tl_buffer_printf(notes, "tap %lld is incomplete: %s\n", tap,
                         tl_sql_column_text(row, FAILURE));
    else if (!running && count_at(row, SEEN) < passed && count_at(row, KEPT) < passed)
        tl_buffer_printf(notes, "tap %lld is incomplete: it was in place for %lld of %lld rows\n",
                         tap, count_at(row, SEEN), passed);
    if (running && !count_at(row, REMOVED))
        tl_buffer_printf(notes, "the run is still going: these are the rows of tap %lld so far\n",
                         tap);
}

int tl_row_source_note_gaps(const tl_row_source *self, tl_store *store, tl_buffer *notes,
                            tl_error *error)
{
    int64_t status =
        tl_store_int(store, "SELECT status FROM runs WHERE id = ?", tl_sql_int(self->run));
    sqlite3_stmt *row = tl_store_select(
        store,
        "SELECT seen, matched, kept, dropped, error, filter, sample_every, sample_share,"
        " sample_key, max_rows, removed,"
        /* These sums read all of the tap's paths, so each is left out unless it matters. */
        " iif(matched > kept, (SELECT sum(matched) FROM captures WHERE tap = ?4) > max_rows, 0),"
        " iif(matched > kept, (SELECT " SHORTFALL_IN_ALL " FROM captures WHERE tap = ?4), 0),"
        " iif(viewer, (SELECT sum(expired) FROM captures WHERE tap = ?4), 0), "
        "pruned" TL_TAPS_WITH_TOTALS " AND id = ?4",
        TL_SOURCE_VALUES(self));
    bool found = tl_store_step(store, row);
    if (found && count_at(row, PRUNED)) {
        tl_buffer_printf(notes, "the rows of tap %lld, of run %lld, were pruned\n",
                         (long long)self->tap, (long long)self->run);
    } else if (found) {
        note_choices(row, self->tap, notes);
        size_t before = notes->size;
        note_losses(row, self->tap, tl_row_source_passed(self, store),
                    status == TAPLINE__STATUS__RUNNING, notes);
        /* The counts that would show a loss can be among what was lost. */
        if (notes->size == before &&
            tl_store_int(store, "SELECT lost_records OR damaged_records FROM runs WHERE id = ?",
                         tl_sql_int(self->run)))
            tl_buffer_printf(notes, "tap %lld may be incomplete: its run lost records\n",
                             (long long)self->tap);
    }
    tl_store_finish(store, row);
    return notes->failed ? tl_fail_memory(error) : tl_store_check(store, error);
}

/* ---- Hidden cells ---- */

static bool is_read(tl_columns_read read, const char *name)
{
    for (size_t i = 0; i < read.count; i++)
        if (strcmp(read.names[i], name) == 0)
            return true;
    return !read.names;
}

/* Adds the names of the masked columns, or else of those with a secret in them, and counts them. */
static size_t list_hidden(const tl_row_source *self, tl_store *store, tl_columns_read read,
                          bool masked, tl_buffer *out)
{
    sqlite3_stmt *row = tl_store_select(
        store,
        "SELECT name FROM fields WHERE iif(?5, masked, redacted) AND schema IN"
        " (SELECT schema FROM blocks WHERE path IN " TL_SOURCE_PATHS " AND tap IS ?4 AND rows > 0)"
        " GROUP BY name ORDER BY min(position)",
        TL_SOURCE_VALUES(self), tl_sql_int(masked));
    size_t count = 0;
    while (tl_store_step(store, row)) {
        const char *name = tl_sql_column_text(row, 0) ?: "";
        if (is_read(read, name))
            tl_buffer_printf(out, "%s%s", count++ ? ", " : "", name);
    }
    tl_store_finish(store, row);
    return count;
}

/* A command may read many taps with the same columns. */
static void add_once(tl_buffer *notes, tl_buffer *line)
{
    const char *all = tl_buffer_text(notes), *found = all;
    while ((found = strstr(found, tl_buffer_text(line))) && found > all && found[-1] != '\n')
        found++;
    if (!found)
        tl_buffer_add(notes, line->data, line->size);
    notes->failed |= line->failed;
}

void tl_row_source_note_secrets(const tl_row_source *self, tl_store *store, tl_columns_read read,
                                tl_buffer *notes)
{
    tl_buffer line = {0};
    tl_buffer_add_text(&line, "a secret was replaced by *** in some cells of ");
    if (list_hidden(self, store, read, false, &line)) {
        tl_buffer_add_byte(&line, '\n');
        add_once(notes, &line);
    }
    tl_buffer_free(&line);
}

void tl_row_source_note_hidden(const tl_row_source *self, tl_store *store, tl_columns_read read,
                               tl_buffer *notes)
{
    tl_buffer line = {0};
    size_t count = list_hidden(self, store, read, true, &line);
    if (count) {
        tl_buffer_printf(&line, " %s masked: each value was stored as ***\n",
                         count == 1 ? "is" : "are");
        add_once(notes, &line);
    }
    tl_buffer_free(&line);
    tl_row_source_note_secrets(self, store, read, notes);
}

int tl_row_source_notes(const tl_row_source *self, tl_store *store, tl_buffer *notes,
                        tl_error *error)
{
    tl_row_source_note_hidden(self, store, TL_ALL_COLUMNS, notes);
    return tl_row_source_note_gaps(self, store, notes, error);
}

int tl_row_source_find(tl_row_source *self, tl_store *store, int64_t run,
                       const tl_row_choice *choice, tl_arena *arena, tl_error *error)
{
    *self = (tl_row_source){.run = run, .tap = choice->tap};
    int result = tl_lookup_path(store, run, choice->path, choice->task, arena, &self->path, error);
    if (result == 0 && choice->pass)
        result = choose_pass(self, store, choice->pass, error);
    if (result < 0)
        return result;
    bool falls_back = choice->or_last_rows && !choice->tap &&
                      !tl_row_source_is_tapped(self, store) &&
                      tl_row_source_check_last_rows(self, store, NULL) == 0;
    return choice->at_failure || falls_back ? tl_row_source_check_last_rows(self, store, error)
                                            : tl_row_source_choose_tap(self, store, error);
}
