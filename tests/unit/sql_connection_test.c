#include <stdio.h>

#include "collector/sql/connection.h"
#include "collector/sql/scan.h"
#include "tests/unit/unit.h"

#define FOREVER "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "

typedef struct {
    tl_sql_sink sink;
    tl_store *writer;
    tl_sql *sql;
    int64_t last;
    tl_error error;
} fixture;

static int begin(tl_sql_sink *sink, const char *const *names, size_t width, tl_error *error)
{
    (void)sink, (void)names, (void)width, (void)error;
    return 0;
}

static int keep_last(tl_sql_sink *sink, const tl_sql_value *row, tl_error *error)
{
    (void)error;
    ((fixture *)sink)->last = row[0].integer;
    return 0;
}

static void open_fixture(fixture *self, tl_sql_options options)
{
    tl_home home;
    *self = (fixture){{begin, keep_last}};
    snprintf(home.path, sizeof home.path, "%s", unit_folder());
    ck_assert_int_eq(tl_store_open_writer(&home, &self->writer, NULL), 0);
    tl_store_run(self->writer, "INSERT INTO runs (uuid, created_time) VALUES ('u', 0)");
    ck_assert_int_eq(tl_sql_open(&home, &options, &self->sql, NULL), 0);
}

static void close_fixture(fixture *self)
{
    tl_sql_close(self->sql);
    tl_store_close(self->writer);
}

static int query(fixture *self, const char *text)
{
    return tl_sql_query(self->sql, text, &self->sink, &self->error);
}

UNIT_TEST(temporary_tables_are_all_that_can_be_written)
{
    fixture f;
    open_fixture(&f, (tl_sql_options){.temporary_tables = true});
    ck_assert_int_eq(query(&f, "CREATE TEMP TABLE t (a UNIQUE)"), 0);
    ck_assert_int_eq(query(&f, "INSERT INTO t SELECT execution_id + 6 FROM catalog.executions"), 0);
    ck_assert_int_eq(query(&f, "SELECT a FROM t"), 0);
    ck_assert_int_eq(f.last, 7);
    ck_assert_int_eq(query(&f, "DROP TABLE t"), 0);
    ck_assert_int_eq(query(&f, "DELETE FROM runs"), -EPERM);
    ck_assert_int_eq(query(&f, "CREATE TABLE t (a)"), -EPERM);
    ck_assert_int_eq(query(&f, "ATTACH ':memory:' AS other"), -EPERM);
    char vacuum[PATH_MAX];
    snprintf(vacuum, sizeof vacuum, "VACUUM INTO '%s/copy.db'", unit_folder());
    ck_assert_int_eq(query(&f, vacuum), -EPERM);
    close_fixture(&f);
}

static int grow_log(tl_sql_sink *sink, const tl_sql_value *row, tl_error *error)
{
    tl_store *writer = ((fixture *)sink)->writer;
    tl_store_run(writer, "UPDATE runs SET host = randomblob(2 << 20)");
    return keep_last(sink, row, error);
}

UNIT_TEST(only_a_query_that_pins_the_log_is_stopped_by_its_growth)
{
    fixture f;
    open_fixture(&f, (tl_sql_options){.log_growth_limit = 1 << 20});
    f.sink.add = grow_log;
    ck_assert_int_eq(query(&f, FOREVER "SELECT i FROM n WHERE i IN (1, 50000) LIMIT 2"), 0);
    ck_assert_int_eq(query(&f, FOREVER "SELECT i FROM n CROSS JOIN runs WHERE i = 1"), -ETIMEDOUT);
    ck_assert(!tl_sql_is_reading_store(f.sql));
    close_fixture(&f);
}

UNIT_TEST(a_short_query_whose_parts_multiply_is_refused)
{
    fixture f;
    open_fixture(&f, (tl_sql_options){0});
    tl_buffer text = {0};
    tl_buffer_add_text(&text, "WITH t0 AS (SELECT 1 a)");
    for (int i = 0; i < 30; i++)
        tl_buffer_printf(&text, ", t%d AS (SELECT x.a FROM t%d x, t%d y)", i + 1, i, i);
    tl_buffer_add_text(&text, " SELECT * FROM t30");
    ck_assert_int_eq(query(&f, tl_buffer_text(&text)), -EINVAL);
    ck_assert_ptr_nonnull(strstr(f.error.text, "takes over 128 MiB"));
    ck_assert_int_eq(sqlite3_hard_heap_limit64(-1), 0);
    ck_assert_int_eq(query(&f, "SELECT 7"), 0);
    tl_buffer_free(&text);
    close_fixture(&f);
}

UNIT_TEST(a_table_may_hold_4_gib_in_memory)
{
    tl_tapped table = {.name = "tap_1"};
    tl_error error;
    ck_assert_int_eq(tl_scan_reserve(&table, (size_t)4 << 30, &error), 0);
    ck_assert_int_eq(tl_scan_reserve(&table, 1, &error), -E2BIG);
    ck_assert_ptr_nonnull(strstr(error.text, "more than 4096 MiB of tap_1"));
}
