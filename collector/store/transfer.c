#include "collector/store/transfer.h"

#include "proto/block.h"
#include "proto/id.h"
#include "proto/wire.h"

enum { PAGE_CELLS = 20000, PAGE_BYTES = 1 << 20, COLUMNS_MAX = 24 };

typedef enum { INTEGER, COUNT, REAL, TEXT, BLOB, KEY } kind;

typedef struct {
    const char *name;
    kind kind;
    const char *table; /* that a KEY is of */
} column;

#define OF_RUN(table) " IN (SELECT id FROM " table " WHERE run = ?1)"

/* What would let a run be started, or ties it to this home, is left out. */
static const struct {
    const char *name;
    bool has_run; /* a column of that name */
    const char *rows;
    column columns[COLUMNS_MAX];
} tables[TL_TRANSFER_TABLES] = {
    /* clang-format off */
    {"tasks", true, "id" OF_RUN("tasks") " ORDER BY id",
     {{"key"}, {"stream"}, {"parent", KEY, "tasks"}, {"name", TEXT}, {"package_path", TEXT},
      {"kind"}, {"guid", TEXT}, {"pass"}, {"status"}, {"start_time"}, {"start_clock"},
      {"duration", COUNT}, {"exit_code"}, {"signal"}}},
    {"events", true, "run = ?1 ORDER BY clock, id",
     {{"task", KEY, "tasks"}, {"clock"}, {"time"}, {"type"}, {"code"}, {"subcomponent", TEXT},
      {"message", TEXT}, {"help_file", TEXT}, {"help_context"}, {"percent"}, {"count"}}},
    {"task_values", true, "id" OF_RUN("task_values") " ORDER BY id",
     {{"task", KEY, "tasks"}, {"kind"}, {"name", TEXT}, {"value", TEXT}, {"sensitive"}, {"given"}}},
    {"paths", true, "id" OF_RUN("paths") " ORDER BY id",
     {{"key"}, {"task", KEY, "tasks"}, {"id_string", TEXT}, {"source", TEXT}, {"output", TEXT},
      {"destination", TEXT}, {"secondary"}, {"open_clock"}, {"rows", COUNT}, {"rows_clock"},
      {"rate", REAL}, {"last_batch", COUNT}, {"bad_position", COUNT}, {"piped"},
      {"source_done_clock"}, {"destination_done_clock"}}},
    {"schemas", true, "id" OF_RUN("schemas") " ORDER BY id",
     {{"key"}, {"path", KEY, "paths"}, {"derived"}}},
    {"fields", false, "schema" OF_RUN("schemas") " ORDER BY schema, position",
     {{"schema", KEY, "schemas"}, {"position", COUNT}, {"name", TEXT}, {"type", COUNT},
      {"scale", COUNT}, {"masked"}}},
    {"taps", true, "id" OF_RUN("taps") " ORDER BY id",
     {{"key"}, {"package", TEXT}, {"path", TEXT}, {"task", TEXT}, {"max_rows", COUNT},
      {"columns", TEXT}, {"mask", TEXT}, {"filter", TEXT}, {"sample_every", COUNT},
      {"sample_share", REAL}, {"sample_key", TEXT}, {"file", TEXT}, {"exact"}, {"viewer"},
      {"window_bytes"}, {"removed"}, {"pruned"}, {"dump_file", TEXT}, {"dump_error", TEXT}}},
    {"blocks", false,
     "id IN (SELECT id FROM blocks b WHERE path" OF_RUN("paths")
     " AND NOT EXISTS (SELECT 1 FROM taps WHERE id = b.tap AND pruned)) ORDER BY id",
     {{"path", KEY, "paths"}, {"tap", KEY, "taps"}, {"schema", KEY, "schemas"}, {"clock"},
      {"first_position", COUNT}, {"positioned", COUNT}, {"rows", COUNT}, {"data", BLOB}}},
    {"captures", false, "tap" OF_RUN("taps"),
     {{"tap", KEY, "taps"}, {"path", KEY, "paths"}, {"seen", COUNT}, {"matched", COUNT},
      {"kept", COUNT}, {"expired", COUNT}, {"dropped", COUNT}, {"error", TEXT}}},
    {"runs", false, "id = ?1",
     {{"uuid", TEXT}, {"status"}, {"package", TEXT}, {"logging"}, {"created_time"}, {"start_time"},
      {"end_time"}, {"duration", COUNT}, {"start_clock"}, {"seen_clock"}, {"exit_code"}, {"signal"},
      {"failed_tasks", COUNT}, {"lost_records", COUNT}, {"damaged_records", COUNT},
      {"loss_reason", TEXT}, {"host", TEXT}, {"user", TEXT}, {"pid"}, {"owner"},
      {"stopped_by", TEXT}, {"caller", TEXT}, {"last_rows_pruned"}}},
    /* clang-format on */
};

const char *tl_transfer_name(tl_transfer_table table)
{
    return tables[table].name;
}

void tl_transfer_add_from(tl_transfer_table table, tl_buffer *sql)
{
    tl_buffer_printf(sql, " FROM %s r WHERE %s", tables[table].name, tables[table].rows);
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

static sqlite3_stmt *select_rows(tl_store *store, tl_transfer_table table, int64_t run)
{
    tl_buffer sql = {0};
    for (const column *each = tables[table].columns; each->name; each++) {
        tl_buffer_add_text(&sql, sql.size ? ", " : "SELECT ");
        if (each->kind == KEY)
            tl_buffer_printf(&sql, "(SELECT key FROM %s WHERE id = r.%s)", each->table, each->name);
        else
            tl_buffer_printf(&sql, "r.%s", each->name);
    }
    tl_transfer_add_from(table, &sql);
    sqlite3_stmt *row = tl_store_select(store, tl_buffer_text(&sql), tl_sql_int(run));
    tl_buffer_free(&sql);
    return row;
}

int tl_transfer_read(tl_store *store, int64_t run, tl_page_taker *take, void *context,
                     tl_error *error)
{
    int result = 0;
    tl_arena arena = {0};
    tl_store_run(store, "BEGIN");
    for (tl_transfer_table table = 0; table < TL_TRANSFER_TABLES && result == 0; table++) {
        sqlite3_stmt *row = select_rows(store, table, run);
        Tapline__StoredRows page = TAPLINE__STORED_ROWS__INIT;
        page.table = table;
        for (bool more = true; more && result == 0; tl_arena_free(&arena))
            if (!read_page(store, row, &more, &arena, &page))
                result = tl_fail_memory(error);
            else if (page.n_cells > 0)
                result = take(context, &page, error);
        tl_store_finish(store, row);
        result = result ?: tl_store_check(store, error);
    }
    tl_store_run(store, "ROLLBACK");
    return result;
}

/* ---- In ---- */

typedef struct {
    tl_store *store;
    const char *uuid;
    int64_t run;
    tl_transfer_table table;
    size_t width;
    tl_buffer sql;
    tl_sql_value row[COLUMNS_MAX + 1];
    tl_sql_value keys[COLUMNS_MAX]; /* those that the ids in `row` were found by */
} loader;

static tl_sql_value *cell_named(loader *self, const char *name)
{
    size_t i = 0;
    while (strcmp(tables[self->table].columns[i].name, name) != 0)
        i++;
    return &self->row[i];
}

static bool find_key(loader *self, size_t index, int64_t key)
{
    if (self->keys[index].type && self->keys[index].integer == key)
        return true;
    char sql[64];
    sqlite3_snprintf(sizeof sql, sql, "SELECT id FROM %s WHERE run = ? AND key = ?",
                     tables[self->table].columns[index].table);
    self->keys[index] = tl_sql_int(key);
    self->row[index] =
        tl_sql_int(tl_store_int(self->store, sql, tl_sql_int(self->run), tl_sql_int(key)));
    return self->row[index].integer != 0;
}

/* Counts stay far enough from the largest integer to be added up. */
static bool take_cell(loader *self, size_t index, const Tapline__Cell *cell)
{
    kind wanted = tables[self->table].columns[index].kind;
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
    return tl_store_int(
        self->store, "SELECT ?1 = ?2 AND ?3 IN (3, 4, 6, 7) FROM tasks WHERE run = ?4 AND key = 0",
        *cell_named(self, "uuid"), tl_sql_text(self->uuid), *cell_named(self, "status"),
        tl_sql_int(self->run));
}

/* With OR IGNORE, a row that breaks a constraint costs the collector's transaction nothing. */
static void write_insert(loader *self)
{
    const char *own = self->table == TL_TRANSFER_RUN ? "id"
                      : tables[self->table].has_run  ? "run"
                                                     : NULL;
    tl_buffer_printf(&self->sql, "INSERT OR IGNORE INTO %s (", tables[self->table].name);
    for (const column *each = tables[self->table].columns; each->name; each++)
        tl_buffer_printf(&self->sql, "%s%s", self->width++ ? ", " : "", each->name);
    tl_buffer_printf(&self->sql, "%s%s) VALUES (?", own ? ", " : "", own ?: "");
    for (size_t i = 1; i < self->width + (own != NULL); i++)
        tl_buffer_add_text(&self->sql, ", ?");
    tl_buffer_add_byte(&self->sql, ')');
    if (own)
        self->row[self->width] = tl_sql_int(self->run);
}

static bool load_row(loader *self, Tapline__Cell *const *cells)
{
    for (size_t i = 0; i < self->width; i++)
        if (!take_cell(self, i, cells[i]))
            return false;
    bool sound = self->table == TL_TRANSFER_FIELDS   ? is_sound_field(self)
                 : self->table == TL_TRANSFER_BLOCKS ? is_sound_block(self)
                 : self->table == TL_TRANSFER_TAPS   ? settle_tap(self)
                 : self->table == TL_TRANSFER_RUN    ? is_sound_run(self)
                                                     : true;
    return sound && tl_store_run_with(self->store, tl_buffer_text(&self->sql), self->row) == 1;
}

static int load_page(loader *self, const Tapline__StoredRows *page, tl_error *error)
{
    if (page->table >= TL_TRANSFER_TABLES)
        return tl_fail(error, -EBADMSG, "it has an unknown table");
    self->table = page->table;
    write_insert(self);
    bool sound = self->table == TL_TRANSFER_RUN ? page->n_cells == self->width
                                                : page->n_cells % self->width == 0;
    for (size_t first = 0; sound && first < page->n_cells; first += self->width)
        sound = load_row(self, page->cells + first);
    tl_buffer_free(&self->sql);
    return sound
               ? 0
               : tl_fail(error, -EBADMSG, "one of its %s makes no sense", tables[self->table].name);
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
    if (result == 0 && state.table == TL_TRANSFER_RUN) {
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
    *run = tl_store_int(store, "SELECT id FROM runs WHERE uuid = ?", tl_sql_text(uuid.text));
    int result = *run || !import->page ? 0 : take_page(store, import, uuid.text, run, error);
    if (result < 0 || *run || !import->page)
        tl_store_run(store, "UPDATE sweepings SET importer = NULL WHERE importer = ?",
                     tl_sql_int(import->importer));
    return result;
}
