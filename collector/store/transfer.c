#include "collector/store/transfer.h"

#include "collector/store/migration.h"
#include "proto/base/id.h"
#include "proto/rows/block.h"
#include "proto/wire/wire.h"

enum { PAGE_CELLS = 20000, PAGE_BYTES = 1 << 20, COLUMNS_MAX = 64 };

/* The schema says which tables and columns a run has. These stay behind, since they would let the
 * run be started, or tie it to this home. So do references to rows that have no key. */
#define LOCAL_TABLES                                                                               \
    "('streams', 'changes', 'imported_runs', 'examples', 'pending_steps', 'log_summaries')"
#define LOCAL_COLUMNS                                                                              \
    "('runs.project', 'runs.project_version', 'runs.project_file', 'runs.reference',"              \
    " 'runs.folder_name', 'runs.project_name', 'runs.environment_folder_name',"                    \
    " 'runs.environment_name', 'runs.pinned', 'runs.settled', 'runs.source', 'runs.folder',"       \
    " 'runs.last_rows', 'runs.mask', 'runs.starter', 'captures.hold', 'captures.hold_position',"   \
    " 'captures.at_breakpoint', 'captures.breakpoint_error')"

/* Columns of format 1 that must hold a count. A newer column says so with a CHECK. */
#define COUNTS                                                                                     \
    "('tasks.duration', 'paths.rows', 'paths.last_batch', 'paths.bad_position', "                  \
    "'fields.position',"                                                                           \
    " 'fields.type', 'fields.scale', 'taps.max_rows', 'taps.sample_every', 'blocks.rows',"         \
    " 'blocks.first_position', 'blocks.positioned', 'captures.seen', 'captures.matched',"          \
    " 'captures.kept', 'captures.expired', 'captures.dropped', 'runs.duration',"                   \
    " 'runs.failed_tasks', 'runs.lost_records', 'runs.damaged_records')"

#define OF_RUN(table) " IN (SELECT id FROM " table " WHERE run = ?1)"

/* How to find a run's rows. Those of any other table are found by its column `run`. */
static const struct {
    const char *name, *rows;
} tables[TL_TRANSFER_TABLES] = {
    {"tasks", "id" OF_RUN("tasks") " ORDER BY id"},
    {"events", "run = ?1 ORDER BY clock, id"},
    {"task_values", "id" OF_RUN("task_values") " ORDER BY id"},
    {"paths", "id" OF_RUN("paths") " ORDER BY id"},
    {"schemas", "id" OF_RUN("schemas") " ORDER BY id"},
    {"fields", "schema" OF_RUN("schemas") " ORDER BY schema, position"},
    {"taps", "id" OF_RUN("taps") " ORDER BY id"},
    {"blocks",
     "id IN (SELECT id FROM blocks b WHERE path" OF_RUN(
         "paths") " AND NOT EXISTS (SELECT 1 FROM taps WHERE id = b.tap AND pruned)) ORDER BY id"},
    {"captures", "tap" OF_RUN("taps")},
    {"profiles", "run = ?1 ORDER BY path"},
    {"findings", "run = ?1 ORDER BY position"},
    {"runs", "id = ?1"},
};

const char *tl_transfer_name(tl_transfer_table table)
{
    return tables[table].name;
}

tl_transfer_table tl_transfer_find(const char *name)
{
    tl_transfer_table table = 0;
    while (table < TL_TRANSFER_OTHER && strcmp(tables[table].name, name) != 0)
        table++;
    return table;
}

void tl_transfer_add_from(tl_transfer_table table, tl_buffer *sql)
{
    tl_buffer_printf(sql, " FROM %s r WHERE %s", tables[table].name, tables[table].rows);
}

/* ---- What the schema says of a table ---- */

#define TRAVELLING_TABLES TL_TABLES_OF_RUNS " AND s.name NOT IN " LOCAL_TABLES

typedef enum { INTEGER, COUNT, REAL, TEXT, BLOB, KEY } kind;

typedef struct {
    kind kind;
    const char *table;   /* that a KEY is of */
    const char *initial; /* the default, as SQL */
} column;

typedef struct {
    const char *name;
    tl_transfer_table table;
    const char *own; /* the column that holds the run's id, if it has one */
    size_t width;
    char *names[COLUMNS_MAX];
    column columns[COLUMNS_MAX];
    tl_arena arena;
} layout;

static kind kind_of(const char *type, bool is_count)
{
    if (strcmp(type, "INTEGER") == 0)
        return is_count ? COUNT : INTEGER;
    if (strcmp(type, "REAL") == 0)
        return REAL;
    return strcmp(type, "BLOB") == 0 ? BLOB : TEXT;
}

/* A failure is left in the store. The caller frees its arena. */
static void read_layout(layout *self, tl_store *store, const char *name)
{
    *self = (layout){name, tl_transfer_find(name)};
    self->own = self->table == TL_TRANSFER_RUN ? "id" : NULL;
    sqlite3_stmt *row = tl_store_select(
        store,
        "SELECT c.name, c.type, coalesce(k.\"table\", ''), coalesce(c.dflt_value, 'NULL'),"
        " ?1 || '.' || c.name IN " COUNTS " FROM pragma_table_info(?1, 'main') c"
        " LEFT JOIN pragma_foreign_key_list(?1, 'main') k ON k.\"from\" = c.name"
        " WHERE c.name <> 'id' AND ?1 || '.' || c.name NOT IN " LOCAL_COLUMNS
        " AND (k.id IS NULL OR c.name = 'run'"
        "  OR EXISTS (SELECT 1 FROM pragma_table_info(k.\"table\", 'main') WHERE name = 'key'))",
        tl_sql_text(name));
    while (self->width < COLUMNS_MAX && tl_store_step(store, row)) {
        char *texts[4];
        bool whole = true;
        for (int i = 0; i < (int)TL_COUNT(texts); i++) {
            const char *text = tl_sql_column_text(row, i);
            texts[i] = text ? tl_arena_text(&self->arena, text) : NULL;
            whole &= texts[i] != NULL;
        }
        if (!whole) {
            tl_store_fail_memory(store);
        } else if (strcmp(texts[0], "run") == 0) {
            self->own = "run";
        } else {
            kind type = *texts[2] ? KEY : kind_of(texts[1], sqlite3_column_int(row, 4));
            self->names[self->width] = texts[0];
            self->columns[self->width++] = (column){type, texts[2], texts[3]};
        }
    }
    tl_store_finish(store, row);
}

/* Returns the width if there is no such column. */
static size_t find_column(const layout *self, const char *name)
{
    size_t index = 0;
    while (index < self->width && strcmp(self->names[index], name) != 0)
        index++;
    return index;
}

/* ---- Out ---- */

static bool read_cell(sqlite3_stmt *row, int index, tl_arena *arena, Tapline__Cell *cell)
{
    *cell = (Tapline__Cell)TAPLINE__CELL__INIT;
    int type = sqlite3_column_type(row, index);
    if (type == SQLITE_INTEGER) {
        cell->kind_case = TAPLINE__CELL__KIND_INTEGER;
        cell->integer = sqlite3_column_int64(row, index);
    } else if (type == SQLITE_FLOAT) {
        cell->kind_case = TAPLINE__CELL__KIND_REAL;
        cell->real = sqlite3_column_double(row, index);
    } else if (type != SQLITE_NULL) {
        tl_span bytes = tl_sql_column_span(row, index);
        cell->kind_case = TAPLINE__CELL__KIND_DATA;
        cell->data =
            tl_wire_bytes((tl_span){tl_arena_copy(arena, bytes.data, bytes.size), bytes.size});
        return cell->data.data;
    }
    return true;
}

/* Leaves the page empty at the end of the rows. */
static bool read_page(tl_store *store, sqlite3_stmt *row, bool *more, tl_arena *arena,
                      Tapline__StoredRows *page)
{
    Tapline__Cell *cells = tl_arena_take(arena, PAGE_CELLS * sizeof *cells);
    page->cells = tl_arena_take(arena, PAGE_CELLS * sizeof(Tapline__Cell *));
    page->n_cells = 0;
    bool whole = cells && page->cells;
    for (size_t bytes = 0; whole && bytes < PAGE_BYTES &&
                           page->n_cells + COLUMNS_MAX <= PAGE_CELLS &&
                           (*more = tl_store_step(store, row));)
        for (int i = 0; i < sqlite3_column_count(row); i++) {
            Tapline__Cell *cell = page->cells[page->n_cells++] = cells++;
            whole &= read_cell(row, i, arena, cell);
            bytes += cell->kind_case == TAPLINE__CELL__KIND_DATA ? cell->data.len : 0;
        }
    return whole;
}

static sqlite3_stmt *select_rows(tl_store *store, const layout *table, int64_t run)
{
    tl_buffer sql = {0};
    for (size_t i = 0; i < table->width; i++) {
        tl_buffer_add_text(&sql, i ? ", " : "SELECT ");
        if (table->columns[i].kind == KEY)
            tl_buffer_printf(&sql, "(SELECT key FROM %s WHERE id = r.\"%s\")",
                             table->columns[i].table, table->names[i]);
        else
            tl_buffer_printf(&sql, "r.\"%s\"", table->names[i]);
    }
    if (table->table == TL_TRANSFER_OTHER)
        tl_buffer_printf(&sql, " FROM %s r WHERE run = ?1", table->name);
    else
        tl_transfer_add_from(table->table, &sql);
    sqlite3_stmt *row = tl_store_select(store, tl_buffer_text(&sql), tl_sql_int(run));
    tl_buffer_free(&sql);
    return row;
}

sqlite3_stmt *tl_transfer_select_row_sets(tl_store *store, int64_t run)
{
    return tl_store_select(
        store,
        "SELECT p.source, t.package_path, p.id_string, k.tap, sum(k.rows), NULL FROM ("
        " SELECT b.path, b.tap, b.rows FROM paths p JOIN blocks b ON b.path = p.id WHERE p.run = ?1"
        " UNION ALL SELECT c.path, c.tap, 0 FROM taps t JOIN captures c ON c.tap = t.id"
        "  WHERE t.run = ?1 AND EXISTS (SELECT 1 FROM schemas WHERE path = c.path)"
        ") k JOIN paths p ON p.id = k.path JOIN tasks t ON t.id = p.task"
        " WHERE NOT EXISTS (SELECT 1 FROM taps WHERE id = k.tap AND pruned)"
        " GROUP BY 2, 3, 4 ORDER BY min(p.open_clock), min(p.id), k.tap",
        tl_sql_int(run));
}

typedef struct {
    tl_store *store;
    int64_t run;
    tl_page_taker *take;
    void *context;
} reader;

static int read_table(const reader *self, const char *name, tl_error *error)
{
    layout table;
    read_layout(&table, self->store, name);
    Tapline__StoredRows page = TAPLINE__STORED_ROWS__INIT;
    page.table = (char *)name;
    page.columns = table.names;
    page.n_columns = table.width;
    int result = 0;
    tl_arena arena = {0};
    sqlite3_stmt *row = select_rows(self->store, &table, self->run);
    for (bool more = true; more && result == 0; tl_arena_free(&arena))
        if (!read_page(self->store, row, &more, &arena, &page))
            result = tl_fail_memory(error);
        else if (page.n_cells > 0)
            result = self->take(self->context, &page, error);
    tl_store_finish(self->store, row);
    tl_arena_free(&table.arena);
    return result ?: tl_store_check(self->store, error);
}

static int read_other_tables(const reader *self, tl_error *error)
{
    int result = 0;
    sqlite3_stmt *row = tl_store_select(self->store, TRAVELLING_TABLES);
    while (result == 0 && tl_store_step(self->store, row)) {
        const char *name = tl_sql_column_text(row, 0);
        if (!name)
            result = tl_fail_memory(error);
        else if (tl_transfer_find(name) == TL_TRANSFER_OTHER)
            result = read_table(self, name, error);
    }
    tl_store_finish(self->store, row);
    return result;
}

int tl_transfer_read(tl_store *store, int64_t run, tl_page_taker *take, void *context,
                     tl_error *error)
{
    const reader self = {store, run, take, context};
    int result = 0;
    tl_store_run(store, "BEGIN");
    for (tl_transfer_table table = 0; table < TL_TRANSFER_RUN && result == 0; table++)
        result = read_table(&self, tables[table].name, error);
    result = result ?: read_other_tables(&self, error);
    result = result ?: read_table(&self, tables[TL_TRANSFER_RUN].name, error);
    tl_store_run(store, "ROLLBACK");
    return result;
}

/* ---- In ---- */

typedef struct {
    tl_store *store;
    const char *uuid;
    int64_t run;
    layout layout;
    const Tapline__StoredRows *page;
    size_t places[COLUMNS_MAX]; /* of the page's columns in the layout */
    bool given[COLUMNS_MAX];    /* the others have their defaults */
    tl_buffer sql;
    tl_sql_value row[COLUMNS_MAX + 2];
    tl_sql_value keys[COLUMNS_MAX]; /* those that the ids in `row` were found by */
} loader;

static tl_sql_value *cell_named(loader *self, const char *name)
{
    return &self->row[find_column(&self->layout, name)];
}

static bool find_key(loader *self, size_t index, int64_t key)
{
    if (self->keys[index].type && self->keys[index].integer == key)
        return true;
    char sql[128];
    sqlite3_snprintf(sizeof sql, sql, "SELECT id FROM %s WHERE run = ? AND key = ?",
                     self->layout.columns[index].table);
    self->keys[index] = tl_sql_int(key);
    self->row[index] =
        tl_sql_int(tl_store_int(self->store, sql, tl_sql_int(self->run), tl_sql_int(key)));
    return self->row[index].integer != 0;
}

/* Counts stay far enough from the largest integer to be added up. */
static bool take_cell(loader *self, size_t index, const Tapline__Cell *cell)
{
    kind wanted = self->layout.columns[index].kind;
    tl_sql_value *value = &self->row[index];
    switch (cell->kind_case) {
    case TAPLINE__CELL__KIND_INTEGER:
        if (wanted == KEY)
            return find_key(self, index, cell->integer);
        *value = tl_sql_int(cell->integer);
        return wanted == INTEGER || (wanted == COUNT && (uint64_t)cell->integer >> 56 == 0);
    case TAPLINE__CELL__KIND_REAL:
        *value = tl_sql_real(cell->real);
        return wanted == REAL;
    case TAPLINE__CELL__KIND_DATA:
        *value = tl_sql_span(tl_wire_span(cell->data));
        value->type = wanted == BLOB ? SQLITE_BLOB : SQLITE_TEXT;
        return wanted == TEXT || wanted == BLOB;
    default:
        *value = tl_sql_null();
        self->keys[index].type = 0;
        return true;
    }
}

static bool is_sound_field(loader *self)
{
    int64_t position = cell_named(self, "position")->integer;
    int64_t type = cell_named(self, "type")->integer, scale = cell_named(self, "scale")->integer;
    return position < TL_COLUMNS_MAX && (type | scale) <= UINT8_MAX &&
           tl_type_is_valid((int)type, (int)scale) &&
           position == tl_store_int(self->store,
                                    "SELECT max(position) + 1 FROM fields WHERE schema = ?",
                                    *cell_named(self, "schema"));
}

static bool is_sound_block(loader *self)
{
    size_t rows, width, positioned = cell_named(self, "positioned")->integer;
    return cell_named(self, "data")->type == SQLITE_BLOB &&
           tl_block_inspect(cell_named(self, "data")->bytes, &rows, &width) == 0 &&
           positioned <= 1 && (int64_t)rows == cell_named(self, "rows")->integer &&
           width > positioned &&
           (int64_t)(width - positioned) ==
               tl_store_int(self->store, "SELECT count(*) FROM fields WHERE schema = ?",
                            *cell_named(self, "schema"));
}

static bool is_list_of_names(loader *self, const char *name)
{
    return tl_store_int(self->store,
                        "SELECT CASE WHEN ?1 IS NULL THEN 1 WHEN json_valid(?1) THEN NOT EXISTS"
                        " (SELECT 1 FROM json_each(?1) WHERE type <> 'text') END",
                        *cell_named(self, name));
}

/* A tap that still owed its dump would have this home write one. */
static bool settle_tap(loader *self)
{
    if (cell_named(self, "file")->type != SQLITE_NULL &&
        cell_named(self, "dump_file")->type == SQLITE_NULL &&
        cell_named(self, "dump_error")->type == SQLITE_NULL)
        *cell_named(self, "dump_error") = tl_sql_text("the run was bundled first");
    return is_list_of_names(self, "columns") && is_list_of_names(self, "mask");
}

static bool is_sound_run(loader *self)
{
    return tl_store_int(self->store,
                        "SELECT ?1 = ?2 AND ?3 IN (" TL_SQL_CANCELED ", " TL_SQL_FAILED
                        ", " TL_SQL_CRASHED ", " TL_SQL_SUCCEEDED
                        ") FROM tasks WHERE run = ?4 AND key = 0",
                        *cell_named(self, "uuid"), tl_sql_text(self->uuid),
                        *cell_named(self, "status"), tl_sql_int(self->run));
}

/* With OR IGNORE, a row that breaks a constraint costs the collector's transaction nothing. */
static void write_insert(loader *self)
{
    const layout *table = &self->layout;
    tl_buffer_printf(&self->sql, "INSERT OR IGNORE INTO %s (", table->name);
    for (size_t i = 0; i < table->width; i++)
        tl_buffer_printf(&self->sql, "%s\"%s\"", i ? ", " : "", table->names[i]);
    tl_buffer_printf(&self->sql, "%s%s) VALUES (", table->own ? ", " : "", table->own ?: "");
    for (size_t i = 0; i < table->width; i++) {
        tl_buffer_add_text(&self->sql, i ? ", " : "");
        if (self->given[i])
            tl_buffer_add_text(&self->sql, "?");
        else
            tl_buffer_printf(&self->sql, "coalesce(?, %s)", table->columns[i].initial);
    }
    tl_buffer_add_text(&self->sql, table->own ? ", ?)" : ")");
    if (table->own)
        self->row[table->width] = tl_sql_int(self->run);
}

static bool is_sound_row(loader *self)
{
    switch (self->layout.table) {
    case TL_TRANSFER_FIELDS:
        return is_sound_field(self);
    case TL_TRANSFER_BLOCKS:
        return is_sound_block(self);
    case TL_TRANSFER_TAPS:
        return settle_tap(self);
    case TL_TRANSFER_RUN:
        return is_sound_run(self);
    default:
        return true;
    }
}

static bool load_row(loader *self, Tapline__Cell *const *cells)
{
    for (size_t i = 0; i < self->layout.width; i++)
        if (!self->given[i])
            self->row[i] = tl_sql_null();
    for (size_t i = 0; i < self->page->n_columns; i++)
        if (!take_cell(self, self->places[i], cells[i]))
            return false;
    return is_sound_row(self) &&
           tl_store_run_with(self->store, tl_buffer_text(&self->sql), self->row) == 1;
}

static bool match_columns(loader *self)
{
    const Tapline__StoredRows *page = self->page;
    for (size_t i = 0; i < page->n_columns; i++) {
        size_t place = find_column(&self->layout, page->columns[i]);
        if (place == self->layout.width || self->given[place])
            return false;
        self->places[i] = place;
        self->given[place] = true;
    }
    return page->n_columns > 0;
}

static int load_page(loader *self, const Tapline__StoredRows *page, tl_error *error)
{
    if (tl_transfer_find(page->table) == TL_TRANSFER_OTHER &&
        !tl_store_int(self->store, "SELECT ? IN (" TRAVELLING_TABLES ")", tl_sql_text(page->table)))
        return tl_fail(error, -EBADMSG, "it has an unknown table");
    self->page = page;
    read_layout(&self->layout, self->store, page->table);
    bool sound = match_columns(self) &&
                 (self->layout.table == TL_TRANSFER_RUN ? page->n_cells == page->n_columns
                                                        : page->n_cells % page->n_columns == 0);
    write_insert(self);
    for (size_t first = 0; sound && first < page->n_cells; first += page->n_columns)
        sound = load_row(self, page->cells + first);
    tl_buffer_free(&self->sql);
    tl_arena_free(&self->layout.arena);
    return sound ? 0 : tl_fail(error, -EBADMSG, "one of its %s makes no sense", page->table);
}

/* Takes an id that no other run will get. */
static void begin_import(tl_store *store, const char *uuid, tl_sql_value importer)
{
    tl_sql_value run = tl_sql_int(
        tl_store_int(store, "INSERT INTO runs (uuid, created_time) VALUES (?, 0) RETURNING id",
                     tl_sql_text(uuid)));
    tl_store_run(store, "DELETE FROM runs WHERE id = ?", run);
    tl_store_run(
        store, "INSERT INTO sweepings (run, importer, pages, heard) VALUES (?, ?, 0, unixepoch())",
        run, importer);
}

static int take_page(tl_store *store, const Tapline__Import *import, const char *uuid, int64_t *run,
                     tl_error *error)
{
    static const char find[] = "SELECT run FROM sweepings WHERE importer = ?";
    const tl_sql_value importer = tl_sql_int(import->importer);
    if (import->number == 1 && !tl_store_int(store, find, importer))
        begin_import(store, uuid, importer);
    loader state = {store, uuid, tl_store_int(store, find, importer)};
    uint64_t pages =
        tl_store_int(store, "SELECT pages FROM sweepings WHERE importer = ?", importer);
    if (!state.run || import->number > pages + 1)
        return tl_fail(error, -ETIMEDOUT, "the import was given up after a long pause; try again");
    if (import->number <= pages)
        return 0;
    int result = load_page(&state, import->page, error);
    tl_store_run(store,
                 "UPDATE sweepings SET pages = pages + 1, heard = unixepoch() WHERE importer = ?",
                 importer);
    if (result == 0 && state.layout.table == TL_TRANSFER_RUN) {
        tl_store_run(store, "DELETE FROM sweepings WHERE importer = ?", importer);
        *run = state.run;
    }
    return result;
}

int tl_transfer_import(tl_store *store, const Tapline__Import *import, int64_t *run,
                       tl_error *error)
{
    tl_uuid uuid;
    if (!tl_uuid_parse(import->run, &uuid))
        return tl_fail(error, -EINVAL, "its run has no UUID");
    *run = tl_store_run_id(store, &uuid);
    int result = *run || !import->page ? 0 : take_page(store, import, uuid.text, run, error);
    if (result < 0 || *run || !import->page)
        tl_store_run(store, "UPDATE sweepings SET importer = NULL WHERE importer = ?",
                     tl_sql_int(import->importer));
    return result;
}
