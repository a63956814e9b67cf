/* row_notes.c - why the rows of a source are not all those of its path, or not as they passed. */
#include <sys/param.h>

#include "collector/rows/row_source.h"
#include "proto/tapline.pb-c.h"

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

static long long count_at(sqlite3_stmt *row, int column)
{
    return sqlite3_column_int64(row, column);
}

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
        " (SELECT sum(matched) FROM captures WHERE tap = ?4) > max_rows,"
        " (SELECT " SHORTFALL_IN_ALL " FROM captures WHERE tap = ?4),"
        " (SELECT sum(expired) FROM captures WHERE tap = ?4), pruned" TL_TAPS_WITH_TOTALS
        " AND id = ?4",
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
