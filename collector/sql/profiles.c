#include "collector/sql/profiles.h"

#include <stdlib.h>

#include "collector/rows/lookup.h"
#include "collector/store/profiles.h"
#include "proto/profile/quantiles.h"
#include "proto/value/json_writer.h"

static const char declaration[] =
    "CREATE TABLE x (execution_id INTEGER, package_name TEXT COLLATE NOCASE, package_path TEXT,"
    " dataflow_path_id_string TEXT, source_component_name TEXT, column_name TEXT, type TEXT,"
    " masked INTEGER, rows_sent INTEGER, rows_profiled INTEGER, null_share REAL,"
    " reading TEXT, empty_share REAL, stray_share REAL, zero_share REAL, negative_share REAL,"
    " repeat_share REAL, distinct_values INTEGER, shapes TEXT, labels TEXT,"
    " min_length INTEGER, median_length INTEGER, max_length INTEGER,"
    " mean, min, p01, p05, p10, p25, median, p75, p90, p95, p99, max)";

enum {
    RUN,
    PACKAGE,
    TASK,
    PATH,
    SOURCE,
    NAME,
    TYPE,
    MASKED,
    ROWS,
    SAMPLED,
    NULLS,
    READING, /* From here on, a masked column has NULL. */
    EMPTY,
    STRAYS,
    ZEROS,
    NEGATIVES,
    REPEATS,
    DISTINCT,
    SHAPES,
    LABELS,
    LENGTHS,
    MEAN = LENGTHS + 3,
    QUANTILES,
};

typedef struct {
    sqlite3_vtab base;
    tl_store *store;
} table;

/* It holds one run's profiles at a time, and no transaction between them. */
typedef struct {
    sqlite3_vtab_cursor base;
    int64_t run, last_run; /* `run` is 0 at the end */
    char *wanted_package;  /* or NULL */
    const char *package;
    tl_profiles profiles;
    size_t path, column;
    tl_arena arena;
} cursor;

/* ---- The table ---- */

static int connect_table(sqlite3 *connection, void *store, int count, const char *const *arguments,
                         sqlite3_vtab **made, char **message)
{
    (void)count, (void)arguments, (void)message;
    int status = sqlite3_declare_vtab(connection, declaration);
    table *self = status == SQLITE_OK ? calloc(1, sizeof *self) : NULL;
    if (!self)
        return status ?: SQLITE_NOMEM;
    sqlite3_vtab_config(connection, SQLITE_VTAB_INNOCUOUS);
    self->store = store;
    *made = &self->base;
    return SQLITE_OK;
}

static int disconnect_table(sqlite3_vtab *self)
{
    free(self);
    return SQLITE_OK;
}

/* The plan has a bit for each of RUN and PACKAGE that is given. SQLite still tests both itself. */
static int plan(sqlite3_vtab *self, sqlite3_index_info *info)
{
    (void)self;
    info->estimatedCost = 1e9;
    for (int column = RUN, given = 0; column <= PACKAGE; column++)
        for (int i = 0; i < info->nConstraint; i++) {
            const struct sqlite3_index_constraint *each = &info->aConstraint[i];
            if (!each->usable || each->iColumn != column ||
                each->op != SQLITE_INDEX_CONSTRAINT_EQ ||
                sqlite3_stricmp(sqlite3_vtab_collation(info, i), "RTRIM") == 0)
                continue;
            info->aConstraintUsage[i].argvIndex = ++given;
            info->idxNum |= 1 << column;
            info->estimatedCost /= column == RUN ? 1e5 : 10;
            break;
        }
    return SQLITE_OK;
}

/* ---- Moving ---- */

static int open_cursor(sqlite3_vtab *owner, sqlite3_vtab_cursor **made)
{
    (void)owner;
    cursor *self = calloc(1, sizeof *self);
    *made = (sqlite3_vtab_cursor *)self;
    return self ? SQLITE_OK : SQLITE_NOMEM;
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
    cursor *self = (cursor *)base;
    sqlite3_free(self->wanted_package);
    tl_arena_free(&self->arena);
    free(self);
    return SQLITE_OK;
}

static int read_next_run(cursor *self)
{
    tl_store *store = ((table *)self->base.pVtab)->store;
    tl_arena_clear(&self->arena);
    sqlite3_stmt *row = tl_store_select(
        store,
        "SELECT id," TL_SQL_OWN_NAME("r") " AS name FROM runs r WHERE id > ?1 AND id <= ?2"
                                          " AND (?3 IS NULL OR name = ?3 COLLATE NOCASE)"
                                          " ORDER BY id LIMIT 1",
        tl_sql_int(self->run), tl_sql_int(self->last_run), tl_sql_text(self->wanted_package));
    self->run = tl_store_step(store, row) ? sqlite3_column_int64(row, 0) : 0;
    self->package = self->run ? tl_arena_text(&self->arena, tl_sql_column_text(row, 1)) : NULL;
    tl_store_finish(store, row);
    self->path = self->column = 0;
    tl_error error;
    if (tl_profiles_read(store, self->run, &self->arena, &self->profiles, &error) == 0)
        return SQLITE_OK;
    sqlite3_free(self->base.pVtab->zErrMsg);
    self->base.pVtab->zErrMsg = sqlite3_mprintf("%s", error.text);
    return SQLITE_ERROR;
}

/* Stays where it is if that is a column, and otherwise goes on to the next one. */
static int settle(cursor *self)
{
    int status = SQLITE_OK;
    while (status == SQLITE_OK && self->run) {
        if (self->path == self->profiles.count) {
            status = read_next_run(self);
        } else if (self->column == self->profiles.paths[self->path].profile->n_columns) {
            self->path++;
            self->column = 0;
        } else {
            break;
        }
    }
    return status;
}

static int begin(sqlite3_vtab_cursor *base, int given, const char *text, int count,
                 sqlite3_value **values)
{
    (void)text;
    cursor *self = (cursor *)base;
    sqlite3_free(self->wanted_package);
    *self = (cursor){*base, .last_run = INT64_MAX, .arena = self->arena};
    if (given & 1 << RUN && sqlite3_value_numeric_type(values[0]) == SQLITE_INTEGER) {
        self->last_run = sqlite3_value_int64(values[0]);
        self->run = self->last_run > 0 ? self->last_run - 1 : 0;
    }
    if (given & 1 << PACKAGE && sqlite3_value_type(values[count - 1]) == SQLITE_TEXT)
        self->wanted_package = sqlite3_mprintf("%s", sqlite3_value_text(values[count - 1]));
    return read_next_run(self) ?: settle(self);
}

static int next(sqlite3_vtab_cursor *base)
{
    cursor *self = (cursor *)base;
    self->column++;
    return settle(self);
}

static int is_at_end(sqlite3_vtab_cursor *base)
{
    return ((cursor *)base)->run == 0;
}

static int give_row_id(sqlite3_vtab_cursor *base, sqlite3_int64 *id)
{
    const cursor *self = (cursor *)base;
    *id = (int64_t)((uint64_t)self->profiles.paths[self->path].path << 20 | self->column);
    return SQLITE_OK;
}

/* ---- Cells ---- */

static void give_text(sqlite3_context *context, const char *text)
{
    sqlite3_result_text(context, text, -1, SQLITE_TRANSIENT);
}

static void give_buffer(sqlite3_context *context, tl_buffer *text)
{
    give_text(context, tl_buffer_text(text));
    if (text->failed)
        sqlite3_result_error_nomem(context);
    tl_buffer_free(text);
}

static void give_quantile(sqlite3_context *context, tl_type type, double quantile)
{
    tl_buffer text = {0};
    if (!tl_type_is_temporal(type)) {
        sqlite3_result_double(context, quantile);
        return;
    }
    tl_quantile_print(type, quantile, &text);
    give_buffer(context, &text);
}

/* Gives a JSON object with the share of each text. */
static void give_shares(sqlite3_context *context, char *const *texts, const uint64_t *counts,
                        size_t count, uint64_t rows)
{
    tl_buffer json = {0};
    tl_json_begin_object(&json, NULL);
    for (size_t i = 0; i < count; i++)
        if (*texts[i])
            tl_json_real(&json, texts[i], (double)counts[i] / (double)rows);
    tl_json_end_object(&json);
    give_buffer(context, &json);
}

static void give_figure(sqlite3_context *context, const tl_column_profile *column, int field)
{
    tl_type type = (tl_type)column->read_as;
    const uint64_t counts[] = {
        [NULLS] = column->nulls, [EMPTY] = column->empty,         [STRAYS] = column->strays,
        [ZEROS] = column->zeros, [NEGATIVES] = column->negatives, [REPEATS] = column->repeats};
    if (field == READING)
        give_text(context, *column->reading ? column->reading : tl_type_name(type));
    else if (field <= REPEATS)
        sqlite3_result_double(context, (double)counts[field] / (double)column->rows);
    else if (field == DISTINCT)
        sqlite3_result_int64(context, (int64_t)column->distinct);
    else if (field == SHAPES)
        give_shares(context, column->shapes, column->shape_counts, column->n_shapes, column->rows);
    else if (field == LABELS)
        give_shares(context, column->group_labels, column->group_counts, column->n_group_ids,
                    column->rows);
    else if (field < MEAN && column->n_lengths)
        sqlite3_result_int64(context, column->lengths[(size_t)(field - LENGTHS) * TL_MEDIAN]);
    else if (field >= MEAN && column->n_quantiles)
        give_quantile(context, type,
                      field == MEAN ? column->mean : column->quantiles[field - QUANTILES]);
}

static int give_cell(sqlite3_vtab_cursor *base, sqlite3_context *context, int field)
{
    const cursor *self = (cursor *)base;
    const tl_path_profile *path = &self->profiles.paths[self->path];
    const tl_column_profile *column = path->profile->columns[self->column];
    const char *const texts[] = {
        [PACKAGE] = self->package, [TASK] = path->package_path,
        [PATH] = path->id_string,  [SOURCE] = path->source,
        [NAME] = column->name,     [TYPE] = tl_type_name((tl_type)column->type)};
    const uint64_t numbers[] = {[RUN] = (uint64_t)self->run,
                                [MASKED] = column->masked != 0,
                                [ROWS] = column->rows,
                                [SAMPLED] = column->sampled};
    if (field >= PACKAGE && field <= TYPE)
        give_text(context, texts[field]);
    else if (field <= SAMPLED)
        sqlite3_result_int64(context, (int64_t)numbers[field]);
    else if (field == NULLS || !column->masked)
        give_figure(context, column, field);
    return SQLITE_OK;
}

int tl_sql_add_profiles(sqlite3 *connection, tl_store *store)
{
    static const sqlite3_module module = {
        .xConnect = connect_table,
        .xBestIndex = plan,
        .xDisconnect = disconnect_table,
        .xOpen = open_cursor,
        .xClose = close_cursor,
        .xFilter = begin,
        .xNext = next,
        .xEof = is_at_end,
        .xColumn = give_cell,
        .xRowid = give_row_id,
    };
    return sqlite3_create_module(connection, "column_profiles", &module, store);
}
