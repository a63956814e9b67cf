#include "collector/rows/cursor.h"

#include <stdio.h>

#include "proto/csv/writer.h"
#include "proto/rows/block.h"
#include "tests/unit/unit.h"

/* A store with one tap on one path, which was opened twice. */
typedef struct {
    tl_store *store;
    tl_rowset rowset;
    tl_builder rows;
    int64_t schemas;
} fixture;

static const tl_row_source source = {1, {"\\Package", .id_string = "Paths[a.Output]"}, 1};

static void set_up(fixture *self)
{
    tl_home home;
    *self = (fixture){0};
    snprintf(home.path, sizeof home.path, "%s", unit_folder());
    ck_assert_int_eq(tl_store_open_writer(&home, &self->store, NULL), 0);
    tl_store_run(self->store, "PRAGMA synchronous = OFF");
    tl_store_run(self->store, "INSERT INTO tasks (id, run, key) VALUES (1, 1, 0)");
    tl_store_run(self->store,
                 "INSERT INTO paths (id, run, key, task, id_string)"
                 " VALUES (1, 1, 1, 1, ?1), (2, 1, 2, 1, ?1)",
                 tl_sql_text(source.path.id_string));
}

static void tear_down(fixture *self)
{
    tl_rowset_close(&self->rowset);
    tl_builder_free(&self->rows);
    tl_store_close(self->store);
}

/* For the blocks that follow. */
static void add_schema(fixture *self, const tl_field *fields, size_t width)
{
    self->schemas++;
    for (size_t i = 0; i < width; i++)
        tl_store_run(self->store,
                     "INSERT INTO fields (schema, position, name, type, scale, masked)"
                     " VALUES (?, ?, ?, ?, ?, 0)",
                     tl_sql_int(self->schemas), tl_sql_int(i), tl_sql_text(fields[i].name),
                     tl_sql_int(fields[i].type), tl_sql_int(fields[i].scale));
    ck_assert_int_eq(tl_builder_reset(&self->rows, &(tl_schema){fields, width}), 0);
}

static void add_int(fixture *self, size_t column, int64_t value)
{
    tl_column_builder_add(&self->rows.columns[column], &(tl_value){.integer = value});
}

static void add_text(fixture *self, size_t column, const char *text)
{
    tl_column_builder_add(&self->rows.columns[column],
                          &(tl_value){.text = tl_span_of(text), .null = !text});
}

static void add_block(fixture *self, int path, int64_t clock, int64_t first_position)
{
    tl_block_codec *codec = tl_block_codec_new();
    tl_buffer block = {0};
    tl_batch batch;
    ck_assert_int_eq(tl_builder_view(&self->rows, &batch), 0);
    ck_assert_int_eq(tl_block_encode(codec, &batch, &block), 0);
    tl_store_run(
        self->store,
        "INSERT INTO blocks (path, tap, schema, clock, first_position, positioned, rows, data)"
        " VALUES (?, 1, ?, ?, ?, 0, ?, ?)",
        tl_sql_int(path), tl_sql_int(self->schemas), tl_sql_int(clock), tl_sql_int(first_position),
        tl_sql_int(batch.rows), tl_sql_blob(tl_buffer_span(&block)));
    tl_builder_clear(&self->rows);
    tl_buffer_free(&block);
    tl_block_codec_free(codec);
}

/* Each row as CSV; with positions, each batch is followed by them. */
static int read_all(fixture *self, tl_row_query query, tl_buffer *out)
{
    tl_cursor *cursor = NULL;
    tl_rows rows;
    tl_error error = {""};
    tl_rowset_close(&self->rowset);
    int result = tl_rowset_open(&self->rowset, self->store, &source, &error);
    if (result == 0)
        result = tl_cursor_open(self->store, &self->rowset, &query, &cursor, &error);
    unit_expect(result == 0, "%s", error.text);
    while ((result = tl_cursor_next(cursor, &rows, NULL)) == 0 && rows.batch.rows) {
        unit_expect(sqlite3_txn_state(tl_store_connection(self->store), NULL) == SQLITE_TXN_NONE,
                    "a transaction is open between calls");
        tl_csv_write_rows(&(tl_csv_style){.exact = true}, &rows.batch, out);
        for (size_t i = 0; query.positions && i < rows.batch.rows; i++)
            tl_buffer_printf(out, "@%ld ", rows.positions[i]);
    }
    tl_cursor_close(cursor);
    return result;
}

static void expect_rows(fixture *self, tl_row_query query, const char *wanted)
{
    tl_buffer text = {0};
    int result = read_all(self, query, &text);
    unit_expect(result == 0 && strcmp(tl_buffer_text(&text), wanted) == 0,
                "where %s: %d, \"%.300s\", and not \"%.300s\"", query.where ? query.where : "true",
                result, tl_buffer_text(&text), wanted);
    tl_buffer_free(&text);
}

UNIT_TEST(versions_are_joined_by_name_and_blocks_come_in_the_order_they_passed)
{
    fixture it;
    set_up(&it);
    add_schema(&it, (tl_field[]){{"new", TL_INT}, {"id", TL_TEXT}}, 2);
    add_int(&it, 0, 5), add_text(&it, 1, "two");
    add_block(&it, 2, 20, 0);
    add_schema(&it, (tl_field[]){{"id", TL_INT}, {"a", TL_TEXT}, {"a", TL_TEXT}}, 3);
    add_int(&it, 0, 3), add_text(&it, 1, "y"), add_text(&it, 2, "z");
    add_block(&it, 1, 30, 1);
    add_int(&it, 0, 1), add_text(&it, 1, "w"), add_text(&it, 2, "x");
    add_block(&it, 1, 10, 0);

    expect_rows(&it, (tl_row_query){.positions = true}, "1,w,x,\n@0 two,,,5\n@0 3,y,z,\n@1 ");
    ck_assert_int_eq(it.rowset.schema.fields[0].type, TL_TEXT);
    ck_assert_int_eq(it.rowset.schema.fields[3].type, TL_INT);
    expect_rows(&it, (tl_row_query){(size_t[]){0}, 1, .where = "new = 5"}, "two\n");
    expect_rows(&it, (tl_row_query){(size_t[]){0}, 1, .where = "id = '3'"}, "3\n");
    tear_down(&it);
}

UNIT_TEST(sampled_rows_keep_their_positions)
{
    fixture it;
    set_up(&it);
    add_schema(&it, (tl_field[]){{"id", TL_INT}}, 1);
    ck_assert_int_eq(
        tl_builder_reset(&it.rows, &(tl_schema){(tl_field[]){{"", TL_INT}, {"", TL_INT}}, 2}), 0);
    for (int64_t id = 1; id <= 3; id++)
        add_int(&it, 0, id), add_int(&it, 1, id * 100);
    add_block(&it, 1, 1, 100);
    tl_store_run(it.store, "UPDATE blocks SET positioned = 1");
    expect_rows(&it, (tl_row_query){.where = "id <> 2", .positions = true}, "1\n3\n@100 @300 ");
    tear_down(&it);
}

/* Ids from 0 in blocks of ten, each also as text, as a tenth, and in a name. */
static void add_counting_blocks(fixture *self, int blocks)
{
    tl_field fields[] = {{"id", TL_INT}, {"text", TL_TEXT}, {"tenth", TL_DECIMAL, 1}, {"name"}};
    add_schema(self, fields, TL_COUNT(fields));
    for (int id = 0; id < blocks * 10; id++) {
        char text[32];
        snprintf(text, sizeof text, "n%03d", id);
        add_text(self, 3, text);
        snprintf(text, sizeof text, "%d", id);
        add_text(self, 1, text);
        add_int(self, 0, id);
        tl_column_builder_add(&self->rows.columns[2], &(tl_value){.decimal = id});
        if (id % 10 == 9)
            add_block(self, 1, id, id - 9);
    }
}

UNIT_TEST(any_page_of_any_simple_filter_has_the_right_rows)
{
    static const char *const operators[] = {"<", "<=", "=", ">=", ">", "<>"};
    static const char *const forms[] = {
        "id %s %d",         "text %s %d", "tenth * 10 %s %d",       "name %s 'n%03d'",
        "NOT NOT id %s %d", "id %s %d.0", "id >= 0 AND text %s %d", "id < 0 OR id %s %d",
    };
    fixture it;
    set_up(&it);
    add_counting_blocks(&it, 12);
    for (uint64_t round = 0, seed = 1; round < 1000; round++) {
        size_t comparison = unit_below(&seed, TL_COUNT(operators));
        int mark = (int)unit_below(&seed, 125);
        char where[64];
        snprintf(where, sizeof where, forms[unit_below(&seed, TL_COUNT(forms))],
                 operators[comparison], mark);
        tl_row_query query = {(size_t[]){0},
                              1,
                              round % 5 ? where : NULL,
                              .offset = round % 2 ? unit_below(&seed, 130) : 0,
                              .limit = unit_below(&seed, 40),
                              .limited = round % 3 == 0};
        tl_buffer wanted = {0};
        for (int id = 0, matches = 0; id < 120; id++) {
            bool holds[] = {id<mark, id <= mark, id == mark, id >= mark, id> mark, id != mark};
            if (query.where && !holds[comparison])
                continue;
            uint64_t match = (uint64_t)matches++;
            if (match >= query.offset && (!query.limited || match < query.offset + query.limit))
                tl_buffer_printf(&wanted, "%d\n", id);
        }
        expect_rows(&it, query, tl_buffer_text(&wanted));
        tl_buffer_free(&wanted);
    }
    tear_down(&it);
}

/* Spoils the bytes of a block's columns from `column` on, and leaves its directory sound. */
static void spoil(fixture *self, int block, size_t column)
{
    sqlite3_blob *blob = NULL;
    sqlite3_blob_open(tl_store_connection(self->store), "main", "blocks", "data", block, 1, &blob);
    char front[1024];
    size_t size = tl_block_directory_size(self->rows.width);
    ck_assert_int_eq(sqlite3_blob_read(blob, front, (int)size, 0), SQLITE_OK);
    for (; column < self->rows.width; column++)
        sqlite3_blob_write(blob, "????", 4,
                           (int)tl_block_column_at((tl_span){front, size}, column).offset);
    sqlite3_blob_close(blob);
}

UNIT_TEST(what_is_not_needed_is_not_read)
{
    fixture it;
    set_up(&it);
    add_counting_blocks(&it, 3);
    spoil(&it, 1, 0);
    spoil(&it, 3, 1);
    tl_buffer text = {0};
    ck_assert_int_eq(read_all(&it, (tl_row_query){0}, &text), -EBADMSG);
    ck_assert_int_eq(read_all(&it, (tl_row_query){.offset = 29}, &text), -EBADMSG);

    const size_t id[] = {0};
    expect_rows(&it, (tl_row_query){id, 1, .offset = 28}, "28\n29\n");
    expect_rows(&it, (tl_row_query){.offset = 19, .limit = 1, .limited = true}, "19,19,1.9,n019\n");
    expect_rows(&it, (tl_row_query){id, 1, "id > 27"}, "28\n29\n");
    expect_rows(&it, (tl_row_query){id, 1, "27 < id"}, "28\n29\n");
    expect_rows(&it, (tl_row_query){id, 1, "id < -1"}, "");
    expect_rows(&it, (tl_row_query){id, 1, "text = 15"}, "15\n");
    expect_rows(&it, (tl_row_query){id, 1, "tenth > 1.7 AND name < 'n019'"}, "18\n");
    tl_buffer_free(&text);
    tear_down(&it);
}

UNIT_TEST(a_block_that_takes_the_id_of_a_removed_one_is_not_mistaken_for_it)
{
    fixture it;
    set_up(&it);
    add_counting_blocks(&it, 1);
    tl_cursor *cursor = NULL;
    tl_rows rows;
    ck_assert_int_eq(tl_rowset_open(&it.rowset, it.store, &source, NULL), 0);
    ck_assert_int_eq(tl_cursor_open(it.store, &it.rowset, &(tl_row_query){0}, &cursor, NULL), 0);
    tl_store_run(it.store, "DELETE FROM blocks");
    add_counting_blocks(&it, 1);
    ck_assert_int_eq(tl_cursor_next(cursor, &rows, NULL), -ENOENT);
    tl_cursor_close(cursor);
    tear_down(&it);
}
