/* paths.c - the records about paths: their names, columns, counts and rows. */
#include "collector/ingest/catalog.h"
#include "collector/ingest/intake.h"
#include "collector/store/sweep.h"
#include "collector/store/window.h"
#include "proto/wire/path_match.h"

static int64_t path_row(tl_intake *self, uint64_t key)
{
    return tl_catalog_row(self->store, TL_CATALOG_PATHS, self->run, key);
}

void tl_intake_path(tl_intake *self, uint64_t task_key, const Tapline__Path *path)
{
    if (path->source_done || path->destination_done) {
        tl_store_run(self->store,
                     "UPDATE paths SET source_done_clock = iif(?2, ?1, source_done_clock),"
                     " destination_done_clock = iif(?3, ?1, destination_done_clock) WHERE id = ?4",
                     tl_sql_int(self->clock), tl_sql_int(path->source_done),
                     tl_sql_int(path->destination_done), tl_sql_int(path_row(self, path->key)));
        return;
    }
    tl_store_run(self->store,
                 "UPDATE paths SET task = ?, source = ?2, output = ?3, destination = ?,"
                 " secondary = ?, open_clock = ?6, piped = piped OR ?6 IS NULL,"
                 " id_string = printf('" TL_ID_STRING_FORMAT "', ?2, ?3) WHERE id = ?",
                 tl_sql_int(tl_intake_task(self, task_key)), tl_sql_text(path->source),
                 tl_sql_text(*path->output ? path->output : "Output"),
                 tl_sql_text_or_null(path->destination), tl_sql_int(path->secondary),
                 path->waiting ? tl_sql_null() : tl_sql_int(self->clock),
                 tl_sql_int(path_row(self, path->key)));
}

void tl_intake_schema(tl_intake *self, const Tapline__Schema *schema)
{
    bool valid = schema->n_fields <= TL_COLUMNS_MAX;
    for (size_t i = 0; valid && i < schema->n_fields; i++)
        valid = tl_type_is_valid(schema->fields[i]->type, (int)schema->fields[i]->scale);
    if (!valid) {
        tl_intake_refuse(self, "a Schema had too many fields, or one with no valid type and scale");
        return;
    }
    int64_t id =
        tl_store_int(self->store,
                     "INSERT OR IGNORE INTO schemas (run, key, path, derived)"
                     " VALUES (?, ?, ?, ?) RETURNING id",
                     tl_sql_int(self->run), tl_sql_int(schema->key),
                     tl_sql_int(path_row(self, schema->path)), tl_sql_int(schema->derived));
    if (!id)
        tl_intake_refuse(self, "two Schemas had the same key");
    for (size_t i = 0; id && i < schema->n_fields; i++) {
        const Tapline__Field *field = schema->fields[i];
        tl_store_run(self->store,
                     "INSERT INTO fields (schema, position, name, type, scale, masked, redacted)"
                     " VALUES (?, ?, ?, ?, ?, ?, ?)",
                     tl_sql_int(id), tl_sql_int(i), tl_sql_text(field->name),
                     tl_sql_int(field->type), tl_sql_int(field->scale), tl_sql_int(field->masked),
                     tl_sql_int(field->redacted));
    }
}

/* The rate is a moving average over 3 s, or over the path's life if that is shorter. */
static void raise_count(tl_intake *self, int64_t path, uint64_t rows, bool timed)
{
    tl_store_run(
        self->store,
        "UPDATE paths SET (rows, rows_clock, rate) = (SELECT ?1, last + gap,"
        "  rate * max(0, 1 - gap / span) + (?1 - rows) * 1e9 / max(gap, span)"
        " FROM (SELECT last, max(0, coalesce(?2, last) - last) AS gap,"
        "  max(1e6, min(3e9, coalesce(?2, last) - coalesce(open_clock, last))) * 1.0 AS span"
        " FROM (SELECT coalesce(rows_clock, open_clock, ?2, 0) AS last)))"
        " WHERE id = ?3 AND rows < ?1",
        tl_sql_int(rows), timed ? tl_sql_int(self->clock) : tl_sql_null(), tl_sql_int(path));
}

/* Totals only ever rise, but for `kept`, which adds up. */
static void raise_capture(tl_intake *self, int64_t tap, int64_t path,
                          const Tapline__Count__Capture *totals, uint64_t kept)
{
    tl_store_run(self->store,
                 "INSERT INTO captures (tap, path, seen, matched, dropped, kept, error)"
                 " VALUES (?1, ?2, max(?3, ?6), max(?4, ?6), ?5, ?6, ?7) ON CONFLICT DO UPDATE SET"
                 " seen = max(seen, ?3, kept + ?6), matched = max(matched, ?4, kept + ?6),"
                 " dropped = max(dropped, ?5 + over_cap), kept = kept + ?6,"
                 " error = coalesce(error, ?7)",
                 tl_sql_int(tap), tl_sql_int(path), tl_sql_int(totals->seen),
                 tl_sql_int(totals->matched), tl_sql_int(totals->dropped), tl_sql_int(kept),
                 tl_sql_text_or_null(totals->error));
}

/* The keys in a shipper's own reports have no checksum, and the reports follow all that they name.
 * So a key in one that is not known is damaged. */
static bool is_credible(tl_intake *self, const char *find, uint64_t key)
{
    return self->stream || tl_store_int(self->store, find, tl_sql_int(self->run), tl_sql_int(key));
}

void tl_intake_count(tl_intake *self, const Tapline__Count *count, bool timed)
{
    if (!is_credible(self, "SELECT 1 FROM paths WHERE run = ? AND key = ?", count->path))
        return;
    int64_t path = path_row(self, count->path);
    raise_count(self, path, count->rows, timed);
    if (count->last_batch)
        tl_store_run(self->store,
                     "UPDATE paths SET last_batch = ?, bad_position = nullif(?, 0) - 1"
                     " WHERE id = ? AND rows = ?",
                     tl_sql_int(count->last_batch), tl_sql_int(count->bad_row), tl_sql_int(path),
                     tl_sql_int(count->rows));
    for (size_t i = 0; i < count->n_captures; i++)
        if (is_credible(self, "SELECT 1 FROM taps WHERE (run = ? OR run IS NULL) AND key = ?",
                        count->captures[i]->tap))
            raise_capture(self, tl_catalog_tap(self->store, self->run, count->captures[i]->tap),
                          path, count->captures[i], 0);
}

void tl_intake_hold(tl_intake *self, const Tapline__Hold *hold)
{
    tl_store_run(self->store,
                 "INSERT INTO captures (tap, path, hold, hold_position, at_breakpoint)"
                 " VALUES (?, ?, ?, ?, ?)"
                 " ON CONFLICT DO UPDATE SET hold = ?3, hold_position = ?4, at_breakpoint = ?5",
                 tl_sql_int(tl_catalog_tap(self->store, self->run, hold->tap)),
                 tl_sql_int(path_row(self, hold->path)), tl_sql_int_or_null((int64_t)hold->number),
                 tl_sql_int(hold->position), tl_sql_int(hold->at_breakpoint));
}

/* The types that the rows must have: the schema's, and then that of the positions. */
static void expect_columns(tl_intake *self, int64_t schema, bool positioned, tl_buffer *columns)
{
    sqlite3_stmt *fields = tl_store_select(
        self->store, "SELECT type, scale FROM fields WHERE schema = ? ORDER BY position",
        tl_sql_int(schema));
    while (tl_store_step(self->store, fields)) {
        tl_column column = {sqlite3_column_int(fields, 0), sqlite3_column_int(fields, 1)};
        tl_buffer_add(columns, &column, sizeof column);
    }
    tl_store_finish(self->store, fields);
    if (positioned)
        tl_buffer_add(columns, &(tl_column){TL_INT}, sizeof(tl_column));
}

static bool point_at(tl_column *column, const Tapline__Column *sent, size_t rows)
{
    column->values = tl_wire_span(sent->values).data;
    column->offsets = (const int32_t *)sent->offsets.data;
    column->validity = sent->validity.len ? sent->validity.data : NULL;
    if (column->validity && sent->validity.len < tl_bitmap_size(rows))
        return false;
    if (!tl_type_is_variable(column->type))
        return sent->values.len >= tl_column_size(column, 0, rows);
    return sent->offsets.len >= (rows + 1) * sizeof(int32_t) &&
           tl_offsets_are_valid(column->offsets, rows) &&
           (size_t)column->offsets[rows] <= sent->values.len;
}

/* Gives the rows as a block, which may lie in `encoded`, or says what is wrong with them. */
static const char *as_block(tl_intake *self, const Tapline__Rows *rows, const tl_buffer *expected,
                            tl_buffer *encoded, tl_span *block)
{
    tl_column *columns = (tl_column *)expected->data;
    tl_batch batch = {columns, expected->size / sizeof *columns, rows->count};
    if (batch.width <= (size_t)rows->positioned)
        return "Rows came before their Schema, or it had no fields";
    if (rows->block.len) {
        size_t count, width;
        *block = tl_wire_span(rows->block);
        bool fits = tl_block_inspect(*block, &count, &width) == 0 && count == batch.rows &&
                    width == batch.width;
        return fits ? NULL : "a block did not fit its Rows and Schema";
    }
    if (rows->n_columns != batch.width)
        return "Rows had more or fewer columns than their Schema";
    for (size_t i = 0; i < batch.width; i++)
        if (batch.rows > INT32_MAX || !point_at(&columns[i], rows->columns[i], batch.rows))
            return "a Column was too short for its count of rows, or its offsets went backwards";
    int result = tl_block_encode(self->codec, &batch, encoded);
    encoded->failed |= result == -ENOMEM;
    if (result < 0)
        return "there were too many Rows in one record";
    *block = tl_buffer_span(encoded);
    return NULL;
}

static void drop_over_cap(tl_intake *self, int64_t tap, int64_t path, uint64_t rows)
{
    tl_store_run(
        self->store,
        "INSERT INTO captures (tap, path, seen, matched, dropped, over_cap, error)"
        " VALUES (?1, ?2, ?3, ?3, ?3, ?3, ?4) ON CONFLICT DO UPDATE SET"
        " seen = max(seen, kept + over_cap + ?3), matched = max(matched, kept + over_cap + ?3),"
        " dropped = dropped + ?3, over_cap = over_cap + ?3, error = coalesce(error, ?4)",
        tl_sql_int(tap), tl_sql_int(path), tl_sql_int(rows),
        tl_sql_text("it was cut short to keep the store under MAX_STORE_SIZE"));
}

static void insert_block(tl_intake *self, const Tapline__Rows *rows, int64_t schema, tl_span block)
{
    static const Tapline__Count__Capture no_totals = TAPLINE__COUNT__CAPTURE__INIT;
    int64_t path = path_row(self, rows->path);
    int64_t tap = rows->tap ? tl_catalog_tap(self->store, self->run, rows->tap) : 0;
    if (tap && !tl_sweep_make_room(self->store, tap, block.size)) {
        drop_over_cap(self, tap, path, rows->count);
        raise_count(self, path, rows->first_position + rows->count, true);
        return;
    }
    if (tap)
        raise_capture(self, tap, path, &no_totals, rows->count);
    else if (self->last_rows_path != path)
        tl_store_run(self->store, "DELETE FROM blocks WHERE path = ? AND tap IS NULL",
                     tl_sql_int(self->last_rows_path = path));
    raise_count(self, path, rows->first_position + rows->count, tap);
    /* Last rows take their path's clock, which puts the passes of a loop in order. */
    tl_store_run(self->store,
                 "INSERT INTO blocks (path, tap, schema, clock, first_position, positioned, rows,"
                 " data) VALUES (?1, ?2, ?3, iif(?2, ?4,"
                 " coalesce((SELECT open_clock FROM paths WHERE id = ?1), 0)), ?5, ?6, ?7, ?8)",
                 tl_sql_int(path), tl_sql_int_or_null(tap), tl_sql_int(schema),
                 tl_sql_int(self->clock), tl_sql_int(rows->first_position),
                 tl_sql_int(rows->positioned), tl_sql_int(rows->count), tl_sql_blob(block));
    if (tap)
        tl_window_slide(self->store, tap, block.size);
}

void tl_intake_rows(tl_intake *self, const Tapline__Rows *rows)
{
    if (rows->count == 0)
        return;
    int64_t schema = tl_store_int(self->store, "SELECT id FROM schemas WHERE run = ? AND key = ?",
                                  tl_sql_int(self->run), tl_sql_int(rows->schema));
    tl_buffer expected = {0}, encoded = {0};
    tl_span block;
    expect_columns(self, schema, rows->positioned, &expected);
    const char *fault = as_block(self, rows, &expected, &encoded, &block);
    if (expected.failed || encoded.failed)
        tl_store_fail_memory(self->store);
    else if (fault)
        tl_intake_refuse(self, fault);
    else
        insert_block(self, rows, schema, block);
    tl_buffer_free(&expected);
    tl_buffer_free(&encoded);
}
