#include <stdio.h>

#include "collector/store/sweep.h"
#include "collector/store/transfer.h"
#include "tests/unit/unit.h"

#define UUID "00000000-0000-4000-8000-000000000001"

static int keep_first(void *context, const Tapline__StoredRows *page, tl_error *error)
{
    tl_store *store = context;
    Tapline__Import import = TAPLINE__IMPORT__INIT;
    import.run = UUID;
    import.importer = 7;
    import.number = 1;
    import.page = (Tapline__StoredRows *)page;
    int64_t run;
    return tl_transfer_import(store, &import, &run, error);
}

static tl_store *open_store(const char *name)
{
    tl_home home;
    tl_store *store;
    snprintf(home.path, sizeof home.path, "%s/%s", unit_folder(), name);
    ck_assert(tl_home_create(&home, NULL) == 0 && tl_store_open_writer(&home, &store, NULL) == 0);
    return store;
}

/* Every page is sent as the first, so all but the first are repeats. */
UNIT_TEST(an_import_that_falls_silent_is_never_seen_and_is_swept_away)
{
    tl_store *from = open_store("from"), *to = open_store("to");
    tl_store_run(from, "INSERT INTO runs (uuid, created_time, status) VALUES ('" UUID "', 1, 7)");
    tl_store_run(from, "INSERT INTO tasks (run, key) VALUES (1, 0)");
    ck_assert_int_eq(tl_transfer_read(from, 1, keep_first, to, NULL), 0);
    ck_assert(!tl_sweep_some(to));
    ck_assert_int_eq(tl_store_int(to, "SELECT count(*) FROM tasks"), 1);
    ck_assert_int_eq(tl_store_int(to, "SELECT count(*) FROM runs"), 0);

    tl_store_run(to, "UPDATE sweepings SET heard = heard - 3600");
    while (tl_sweep_some(to))
        continue;
    ck_assert_int_eq(tl_store_int(to, "SELECT count(*) FROM tasks"), 0);
    ck_assert_int_eq(tl_store_check(to, NULL), 0);
    tl_store_close(from);
    tl_store_close(to);
}

static int load(void *context, const Tapline__StoredRows *page, tl_error *error)
{
    static uint64_t pages;
    Tapline__Import import = TAPLINE__IMPORT__INIT;
    import.run = UUID;
    import.importer = 7;
    import.number = pages = strcmp(page->table, "tasks") == 0 ? 1 : pages + 1;
    import.page = (Tapline__StoredRows *)page;
    return tl_transfer_import(context, &import, &(int64_t){0}, error);
}

UNIT_TEST(a_new_column_and_a_new_table_travel_and_are_swept_with_no_further_code)
{
    tl_store *from = open_store("from"), *to = open_store("to"), *both[] = {from, to};
    for (size_t i = 0; i < TL_COUNT(both); i++) {
        tl_store_run(both[i], "ALTER TABLE tasks ADD COLUMN weight REAL");
        tl_store_run(both[i], "CREATE TABLE remarks (run INTEGER NOT NULL REFERENCES runs,"
                              " task INTEGER REFERENCES tasks, \"order\" TEXT)");
    }
    tl_store_run(to, "ALTER TABLE remarks ADD COLUMN newer INTEGER NOT NULL DEFAULT 3");
    tl_store_run(from, "INSERT INTO runs (id, uuid, created_time, status) VALUES (5, ?, 1, 7)",
                 tl_sql_text(UUID));
    tl_store_run(from, "INSERT INTO tasks (id, run, key, weight) VALUES (8, 5, 0, 1.5)");
    tl_store_run(from, "INSERT INTO remarks VALUES (5, 8, 'first'), (6, NULL, 'of another run')");
    ck_assert_int_eq(tl_transfer_read(from, 5, load, to, NULL), 0);
    ck_assert(tl_store_int(to, "SELECT min((run, task, \"order\", newer) = (1, 1, 'first', 3))"
                               " FROM remarks"));
    ck_assert(tl_store_int(to, "SELECT weight = 1.5 FROM tasks"));

    tl_sweep_begin(to, &(tl_pruning){TL_PRUNE_RUN, 1});
    while (tl_sweep_some(to))
        continue;
    ck_assert_int_eq(tl_store_int(to, "SELECT count(*) FROM remarks"), 0);
    ck_assert_int_eq(tl_store_check(to, NULL), 0);
    tl_store_close(from);
    tl_store_close(to);
}

static int list_columns(void *context, const Tapline__StoredRows *page, tl_error *error)
{
    (void)error;
    for (size_t i = 0; i < page->n_columns; i++)
        tl_buffer_printf(context, " %s.%s ", page->table, page->columns[i]);
    return 0;
}

/* Every table gets a row of the run 1, so that it has a page. */
static void fill_every_table(tl_store *store)
{
    sqlite3_stmt *row = tl_store_select(
        store,
        "SELECT printf('INSERT OR IGNORE INTO %s VALUES (%s)', s.name,"
        " group_concat(c.name <> 'pruned')) FROM sqlite_schema s, pragma_table_info(s.name) c"
        " WHERE s.type = 'table' AND s.name NOT LIKE 'sqlite%' GROUP BY s.name");
    tl_store_run(store, "PRAGMA ignore_check_constraints = ON");
    while (tl_store_step(store, row))
        tl_store_run(store, tl_sql_column_text(row, 0));
    tl_store_finish(store, row);
}

UNIT_TEST(every_column_of_the_schema_travels_or_is_known_to_stay)
{
    static const char staying[] =
        " hosts streams properties deployed_folders deployed_projects project_versions"
        " project_files project_parameters folder_environments environment_values"
        " project_references age_clock sweepings pruned_runs search_index changes imported_runs"
        " examples log_summaries pending_steps expectations package_activity parameter_defaults"
        " forward_positions sqlite_sequence runs.origin runs.project runs.project_version"
        " runs.project_file runs.reference runs.folder_name runs.project_name"
        " runs.environment_folder_name runs.environment_name runs.pinned runs.settled runs.source"
        " runs.folder runs.last_rows runs.mask runs.starter taps.origin captures.hold"
        " captures.hold_position captures.at_breakpoint captures.breakpoint_error ";
    tl_store *store = open_store("from");
    fill_every_table(store);
    tl_buffer carried = {0};
    ck_assert_int_eq(tl_transfer_read(store, 1, list_columns, &carried, NULL), 0);
    sqlite3_stmt *row = tl_store_select(
        store,
        "SELECT coalesce(group_concat(name), '') FROM (SELECT s.name AS owner,"
        " s.name || '.' || c.name AS name FROM sqlite_schema s, pragma_table_info(s.name) c"
        " WHERE s.type = 'table' AND c.name NOT IN ('id', 'run'))"
        " WHERE (instr(?1, ' ' || name || ' ') > 0)"
        " = (instr(?2, ' ' || name || ' ') OR instr(?2, ' ' || owner || ' '))",
        tl_sql_text(tl_buffer_text(&carried)), tl_sql_text(staying));
    ck_assert(tl_store_step(store, row));
    ck_assert_str_eq(tl_sql_column_text(row, 0), "");
    tl_store_finish(store, row);
    tl_buffer_free(&carried);
    tl_store_close(store);
}
