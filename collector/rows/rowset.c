#include "collector/rows/rowset.h"

enum { ONLY_NULLS = -2 }; /* the place of a column that a version has, but need not be read */

/* Gives a column a type that also holds the values of a version's field. */
static void widen(tl_field *column, const tl_field *field)
{
    if (tl_is_untyped(column->type, column->scale))
        *column = (tl_field){column->name, field->type, field->scale};
    else if (column->type == TL_TEXT && field->type == TL_TEXT &&
             column->scale + field->scale == TL_JSON_STRINGS_SCALE + TL_JSON_VALUES_SCALE)
        column->scale = TL_JSON_VALUES_SCALE; /* the cursor quotes the earlier strings */
    else if (!tl_is_untyped(field->type, field->scale) &&
             (column->type != field->type || column->scale != field->scale))
        *column = (tl_field){column->name, TL_TEXT, 0};
}

static void publish_fields(tl_rowset *self)
{
    self->schema.fields = (const tl_field *)self->field_list.data;
    self->schema.width = self->field_list.size / sizeof(tl_field);
}

/* Matches a version's fields with the rowset's columns, and adds a column for each that is new. */
static bool join_version(tl_rowset *self, int64_t id, const tl_schema *own, tl_arena *scratch)
{
    size_t most = self->schema.width + own->width + 1;
    const int *matches = tl_schema_pair(own, &self->schema, true, scratch);
    int *columns = tl_arena_take(&self->arena, most * sizeof *columns);
    if (!matches || !columns)
        return false;
    memset(columns, -1, most * sizeof *columns);
    for (size_t place = 0; place < own->width; place++) {
        tl_field field = own->fields[place];
        size_t column = matches[place] < 0 ? self->schema.width : (size_t)matches[place];
        columns[column] = tl_is_untyped(field.type, field.scale) ? ONLY_NULLS : (int)place;
        if (matches[place] >= 0) {
            widen((tl_field *)self->field_list.data + column, &field);
            continue;
        }
        if (!(field.name = tl_arena_text(&self->arena, field.name)))
            return false;
        tl_buffer_add(&self->field_list, &field, sizeof field);
        publish_fields(self);
    }
    tl_rowset_version version = {id, own->width, columns, self->schema.width};
    tl_buffer_add(&self->version_list, &version, sizeof version);
    return !self->field_list.failed && !self->version_list.failed;
}

bool tl_stored_schema_read(tl_store *store, int64_t id, tl_arena *arena, tl_schema *schema)
{
    size_t width =
        tl_store_int(store, "SELECT count(*) FROM fields WHERE schema = ?", tl_sql_int(id));
    tl_field *fields = tl_arena_array(arena, width, sizeof *fields);
    *schema = (tl_schema){fields};
    sqlite3_stmt *row = tl_store_select(
        store, "SELECT name, type, scale FROM fields WHERE schema = ? ORDER BY position",
        tl_sql_int(id));
    while (fields && schema->width < width && tl_store_step(store, row)) {
        const char *name = tl_arena_text(arena, tl_sql_column_text(row, 0));
        if (name)
            fields[schema->width++] =
                (tl_field){name, sqlite3_column_int(row, 1), sqlite3_column_int(row, 2)};
    }
    tl_store_finish(store, row);
    return schema->width == width;
}

static int add_version(tl_rowset *self, tl_store *store, int64_t schema, tl_error *error)
{
    tl_arena scratch = {0};
    tl_schema own;
    bool read = tl_stored_schema_read(store, schema, &scratch, &own), valid = true;
    for (size_t i = 0; i < own.width; i++)
        valid &= tl_type_is_valid((int)own.fields[i].type, own.fields[i].scale);
    bool joined = read && valid && join_version(self, schema, &own, &scratch);
    tl_arena_free(&scratch);
    if (!valid)
        return tl_fail(error, -EBADMSG, "the store's list of these rows' columns is damaged");
    return joined ? 0 : tl_fail_memory(error);
}

/* Returns its index. A schema belongs to one opening of the path, so a recent one is likeliest. */
static int find_version(tl_rowset *self, tl_store *store, int64_t schema, int64_t *highest,
                        tl_error *error)
{
    const tl_rowset_version *versions = (const tl_rowset_version *)self->version_list.data;
    int count = (int)(self->version_list.size / sizeof *versions);
    for (int i = count - 1; schema <= *highest && i >= 0; i--)
        if (versions[i].schema == schema)
            return i;
    *highest = schema > *highest ? schema : *highest;
    /* Files with different separators say as little about a comma as one with tabs does. */
    char separator =
        (char)tl_store_int(store, "SELECT separator FROM schemas WHERE id = ?", tl_sql_int(schema));
    if (separator && separator != self->schema.separator)
        self->schema.separator = self->schema.separator ? '\t' : separator;
    int result = add_version(self, store, schema, error);
    return result < 0 ? result : count;
}

#define BLOCKS_OF(paths)                                                                           \
    "SELECT id, clock, rows, schema, path FROM blocks WHERE path IN " paths " AND tap IS ?4"       \
    " AND NOT EXISTS (SELECT 1 FROM taps WHERE id = ?4 AND pruned) AND rows > 0 ORDER BY clock, "  \
    "id"

static int list_blocks(tl_rowset *self, tl_store *store, const tl_row_source *source,
                       tl_error *error)
{
    sqlite3_stmt *row =
        source->opening
            ? tl_store_select(store, BLOCKS_OF("(?5)"), TL_SOURCE_VALUES(source),
                              tl_sql_int(source->opening))
            : tl_store_select(store, BLOCKS_OF(TL_SOURCE_PATHS), TL_SOURCE_VALUES(source));
    int64_t highest = 0;
    int version = 0;
    while (version >= 0 && tl_store_step(store, row)) {
        version = find_version(self, store, sqlite3_column_int64(row, 3), &highest, error);
        tl_rowset_block block = {sqlite3_column_int64(row, 0),
                                 sqlite3_column_int64(row, 1),
                                 self->rows,
                                 (uint32_t)sqlite3_column_int(row, 2),
                                 (uint32_t)version,
                                 sqlite3_column_int64(row, 4)};
        tl_buffer_add(&self->block_list, &block, sizeof block);
        self->rows += block.rows;
    }
    tl_store_finish(store, row);
    if (self->block_list.failed)
        return tl_fail_memory(error);
    return version < 0 ? version : 0;
}

/* The path's own columns, or those of them that the tap asked for. */
static int describe_without_rows(tl_rowset *self, tl_store *store, const tl_row_source *source,
                                 tl_error *error)
{
    int64_t schema = tl_store_int(store,
                                  "SELECT max(id), ?4 FROM schemas"
                                  " WHERE path IN " TL_SOURCE_PATHS " AND NOT derived",
                                  TL_SOURCE_VALUES(source));
    int result = add_version(self, store, schema, error);
    if (result < 0)
        return result;

    tl_buffer chosen = {0};
    sqlite3_stmt *row =
        tl_store_select(store, "SELECT value FROM taps, json_each(columns) WHERE taps.id = ?",
                        tl_sql_int(source->tap));
    while (tl_store_step(store, row)) {
        const char *name = tl_sql_column_text(row, 0);
        int column = name ? tl_schema_find(&self->schema, name, NULL) : -1;
        if (column >= 0)
            tl_buffer_add(&chosen, &self->schema.fields[column], sizeof(tl_field));
    }
    tl_store_finish(store, row);
    if (chosen.size) {
        tl_buffer_free(&self->field_list);
        self->field_list = chosen;
    }
    return chosen.failed ? tl_fail_memory(error) : 0;
}

int tl_rowset_open(tl_rowset *self, tl_store *store, const tl_row_source *source, tl_error *error)
{
    *self = (tl_rowset){0};
    int result = list_blocks(self, store, source, error);
    if (result == 0 && self->rows == 0)
        result = describe_without_rows(self, store, source, error);
    int failure = tl_store_check(store, error);
    publish_fields(self);
    self->blocks = (const tl_rowset_block *)self->block_list.data;
    self->block_count = self->block_list.size / sizeof(tl_rowset_block);
    self->versions = (const tl_rowset_version *)self->version_list.data;
    if (failure < 0 || result < 0)
        return failure < 0 ? failure : result;
    self->readings = tl_arena_array(
        &self->arena, 1, sizeof *self->readings + self->schema.width * sizeof(tl_rowset_column));
    if (!self->readings)
        return tl_fail_memory(error);
    *self->readings =
        (tl_rowset_readings){PTHREAD_MUTEX_INITIALIZER, self->blocks, self->block_count};
    return 0;
}

size_t tl_rowset_block_of(const tl_rowset *self, uint64_t row)
{
    size_t low = 0, high = self->block_count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (self->blocks[middle].rows_before <= row)
            low = middle;
        else
            high = middle;
    }
    return low;
}

void tl_rowset_close(tl_rowset *self)
{
    tl_buffer_free(&self->field_list);
    tl_buffer_free(&self->block_list);
    tl_buffer_free(&self->version_list);
    tl_arena_free(&self->arena);
    *self = (tl_rowset){0};
}
