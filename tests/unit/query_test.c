#include <stdio.h>

#include "collector/answers/diff/diff.h"
#include "collector/answers/flow/graph.h"
#include "collector/answers/log/log_index.h"
#include "collector/answers/runs/report.h"
#include "collector/answers/trace/trace.h"
#include "collector/rows/lookup.h"
#include "collector/rows/row_source.h"
#include "tests/unit/unit.h"

#define SERIES(count)                                                                              \
    "WITH RECURSIVE s (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < " #count ") "
#define ADD_EVENTS "INSERT INTO events (run, task, clock, time, type, code, message) "

static tl_store *store;

static void run_sql(const char *sql)
{
    char *problem = NULL;
    ck_assert_msg(sqlite3_exec(tl_store_connection(store), sql, NULL, NULL, &problem) == SQLITE_OK,
                  "%s", problem);
}

/* With one run, which is the only one of its package to have failed, and its root task. */
static void open_store(void)
{
    tl_home home;
    snprintf(home.path, sizeof home.path, "%s", unit_folder());
    ck_assert_int_eq(tl_store_open_writer(&home, &store, NULL), 0);
    run_sql("PRAGMA synchronous = OFF;"
            "INSERT INTO runs (uuid, package, status, created_time) VALUES ('1', 'rare', 4, 9);"
            "INSERT INTO tasks (run, key) VALUES (1, 0);"
            "INSERT INTO task_values (id, run, task, kind, name, value, sensitive, given)"
            " VALUES (1, 1, 1, 0, 'day', 'first', 0, 0)");
}

/* Keeps the first field of each row, which is an id. */
typedef struct {
    tl_sink sink;
    size_t count;
    int64_t ids[10000];
} id_list;

static int add_id(tl_sink *sink, const tl_value *row, tl_error *error)
{
    id_list *self = (id_list *)sink;
    if (self->count == TL_COUNT(self->ids) || !sqlite3_get_autocommit(tl_store_connection(store)) ||
        sqlite3_txn_state(tl_store_connection(store), NULL) != SQLITE_TXN_NONE)
        return tl_fail(error, -EINVAL, "too many rows, or a transaction is open");
    self->ids[self->count++] = row[0].integer;
    return 0;
}

static id_list found = {{add_id}};

static void expect_found(const char *sql)
{
    size_t count = 0;
    sqlite3_stmt *row = tl_store_select(store, sql);
    for (; tl_store_step(store, row); count++)
        unit_expect(found.ids[count] == sqlite3_column_int64(row, 0), "row %zu differs", count);
    tl_store_finish(store, row);
    ck_assert_uint_gt(count, 0);
    ck_assert_uint_eq(found.count, count);
    found.count = 0;
}

static void read_in_pages(tl_event_filter filter, uint64_t seed)
{
    for (size_t earlier = SIZE_MAX; earlier != found.count;) {
        earlier = found.count;
        filter.limit = 1 + (int64_t)unit_below(&seed, unit_below(&seed, 4) ? 100 : 2500);
        if (found.count > 0)
            *(filter.reverse ? &filter.before : &filter.after) = found.ids[found.count - 1];
        unit_expect(tl_events_list(store, &filter, &found.sink, NULL) == 0, "at %zu", earlier);
    }
}

static void expect_page_at(tl_log_index *log, const char *terms, uint64_t offset)
{
    char sql[200];
    snprintf(sql, sizeof sql,
             "SELECT id FROM events WHERE run = 1%s ORDER BY clock, id LIMIT 70 OFFSET %d", terms,
             (int)offset);
    ck_assert_int_eq(tl_log_index_list(log, store, offset, 70, &found.sink, NULL), 0);
    expect_found(sql);
}

UNIT_TEST(an_index_keeps_up_with_events_that_arrive_late_and_with_ties)
{
    open_store();
    uint64_t seed = 25;
    for (tl_level level = TL_LEVEL_ALL; level <= TL_LEVEL_WARNING; level += 2) {
        tl_event_filter filter = {1, level};
        tl_log_index *log = NULL;
        for (int round = 0; round < 6; round++) {
            char sql[400];
            snprintf(sql, sizeof sql,
                     SERIES(1100) ADD_EVENTS
                     "SELECT 1, 1, %d + n / 100, 0, iif(n %% 3, 70, 110), 0, '' FROM s",
                     (int)unit_below(&seed, 40));
            run_sql(sql);
            ck_assert_int_eq(tl_log_index_update(&log, store, &filter, NULL), 0);
            snprintf(sql, sizeof sql, "SELECT count(*) FROM events WHERE 1%s", tl_level_sql[level]);
            uint64_t total = tl_log_index_total(log);
            ck_assert_uint_eq(total, tl_store_int(store, sql));
            expect_page_at(log, tl_level_sql[level], total - 1 - unit_below(&seed, 100));
            for (int page = 0; page < 8 * (round % 2); page++) {
                uint64_t offset = unit_below(&seed, total), earlier = 0;
                expect_page_at(log, tl_level_sql[level], offset);
                ck_assert_int_eq(
                    tl_log_index_count(log, store, found.ids[0], false, &earlier, NULL), 0);
                ck_assert_uint_eq(earlier, offset);
            }
        }
        tl_log_index_close(log);
    }
    tl_store_close(store);
}

UNIT_TEST(pages_of_any_size_make_up_the_log_whatever_the_ties)
{
    open_store();
    run_sql(SERIES(7000) ADD_EVENTS "SELECT 1 + (n % 5 = 0), 1, iif(n % 2, 40, n * 7919 % 83), 0,"
                                    " iif(n % 3, 70, 120), 0, '' FROM s");
    read_in_pages((tl_event_filter){1}, 1);
    expect_found("SELECT id FROM events WHERE run = 1 ORDER BY clock, id");
    read_in_pages((tl_event_filter){1, .reverse = true}, 2);
    expect_found("SELECT id FROM events WHERE run = 1 ORDER BY clock DESC, id DESC");
    read_in_pages((tl_event_filter){1, TL_LEVEL_ERROR, .after = 3, .before = 6003}, 3);
    expect_found("SELECT id FROM events WHERE run = 1 AND type = 120 AND clock = 40"
                 " AND id BETWEEN 4 AND 6002 ORDER BY id");
    tl_store_close(store);
}

UNIT_TEST(a_feed_gives_an_event_that_arrives_late)
{
    open_store();
    tl_event_feed feed = {{1, .limit = INT64_MAX}};
    run_sql(SERIES(3) ADD_EVENTS "SELECT 1, 1, 100000 - n, 0, 70, 0, '' FROM s");
    ck_assert_int_eq(tl_event_feed_read(&feed, store, &found.sink, NULL), 0);
    expect_found("VALUES (3), (2), (1)");
    run_sql(SERIES(9000) ADD_EVENTS "SELECT 1 + (n % 9 = 0), 1, n / 50, 0, 70, 0, '' FROM s");
    for (int twice = 0; twice < 2; twice++)
        ck_assert_int_eq(tl_event_feed_read(&feed, store, &found.sink, NULL), 0);
    expect_found("SELECT id FROM events WHERE run = 1 AND id > 3 ORDER BY id");
    tl_store_close(store);
}

static void add_other_runs(void)
{
    run_sql(
        SERIES(3000) "INSERT INTO runs (uuid, package, status, created_time)"
                     " SELECT -n, 'common', 7, 5 FROM s;"
                     "INSERT INTO tasks (run, key) SELECT id, 0 FROM runs WHERE id > 1;"
                     "INSERT INTO task_values (id, run, task, kind, name, value, sensitive, given)"
                     " SELECT id, id, id, 0, 'day', 'any', 0, 0 FROM runs"
                     " WHERE id > 1;"
                     "INSERT INTO paths (run, key, task) SELECT id, 1, id FROM runs WHERE id > 1;"
                     "INSERT INTO taps (run, key) SELECT id, 1 FROM runs WHERE id > 1;" ADD_EVENTS
                     "SELECT id, id, 0, 0, 110, 0, '' FROM runs WHERE id > 1");
}

UNIT_TEST(runs_are_listed_across_pages)
{
    open_store();
    add_other_runs();
    bool more = false;
    tl_run_filter filter = {.parameters = &(tl_run_parameter){"DAY", "any"}, 1, .since = 5};
    for (filter.limit = 2999; filter.limit <= 3000; filter.limit++) {
        found.count = 0;
        ck_assert_int_eq(tl_runs_list(store, &filter, &found.sink, &more, NULL), 0);
        ck_assert(more == (filter.limit == 2999));
    }
    expect_found("SELECT id FROM runs WHERE id > 1 ORDER BY id DESC");
    tl_store_close(store);
}

UNIT_TEST(a_report_tells_of_all_that_was_lost)
{
    static const char *const expected[] = {
        ("the log is incomplete: the job had to drop 3 of its records, and 2 of those spooled "
         "never arrived whole (the spool was full)"),
        "tap 1 is incomplete: 4 of its rows were lost",
        "tap 2 is incomplete: 7 of its rows were lost",
        "the dump of tap 2 was not written: no room",
        "the last rows were not kept",
    };
    open_store();
    run_sql(
        "UPDATE runs SET lost_records = 3, damaged_records = 2,"
        " loss_reason = 'the spool was full';"
        "INSERT INTO paths (run, key, task, id_string, rows) VALUES (1, 1, 1, 'Paths[a.b]', 10);"
        "INSERT INTO taps (run, key, dump_error) VALUES (1, 1, NULL), (1, 2, 'no room');"
        "INSERT INTO captures (tap, path, seen, matched, kept, dropped, error)"
        " VALUES (1, 1, 10, 10, 6, 4, NULL), (2, 1, 10, 10, 3, 0, NULL)");
    tl_report report;
    ck_assert_int_eq(tl_report_read(&report, store, 1, TL_REPORT_BRIEF, NULL), 0);
    const tl_table *notes = &report.sections[TL_REPORT_NOTES];
    ck_assert(tl_table_row(&report.run, 0)[TL_RUN_INCOMPLETE].boolean);
    ck_assert_uint_eq(notes->rows, TL_COUNT(expected));
    for (size_t i = 0; i < notes->rows; i++)
        ck_assert_str_eq(tl_table_row(notes, i)[TL_NOTE_TEXT].text.data, expected[i]);
    tl_report_free(&report);
    tl_store_close(store);
}

static int count_step(void *steps)
{
    ++*(int64_t *)steps;
    return 0;
}

/* In instructions of SQLite's virtual machine, which are the same on every run. */
static int64_t cost_of_asking(void)
{
    const tl_run_filter filters[] = {
        {.limit = 1},
        {"rare", .limit = 9},
        {.status = TAPLINE__STATUS__FAILED, .limit = 9},
        {"common", TAPLINE__STATUS__FAILED, .limit = 9},
        {.trouble = true, .limit = 9},
        {.since = 7, .limit = 9},
        {.parameters = &(tl_run_parameter){"day", "first"}, 1, .limit = 9},
        {.parameters = &(tl_run_parameter){"day", "any"}, 1, .limit = 1},
    };
    int64_t steps = 0, run = 0;
    sqlite3_progress_handler(tl_store_connection(store), 1, count_step, &steps);
    for (size_t i = 0; i < TL_COUNT(filters); i++)
        ck_assert_int_eq(tl_runs_list(store, &filters[i], &found.sink, &(bool){0}, NULL), 0);
    ck_assert_int_eq(tl_lookup_run(store, "rarr", &run, NULL), -ENOENT);
    ck_assert_int_eq(tl_lookup_run(store, "rare", &run, NULL), 0);
    tl_event_filter page = {run, .task = "rare", .limit = 9};
    ck_assert_int_eq(tl_events_list(store, &page, &found.sink, NULL), 0);
    tl_report report;
    ck_assert_int_eq(tl_report_read(&report, store, run, TL_REPORT_BRIEF, NULL), 0);
    tl_taps_read(store, 0, &report.sections[TL_REPORT_TAPS]);
    tl_report_free(&report);
    sqlite3_progress_handler(tl_store_connection(store), 0, NULL, NULL);
    return steps;
}

UNIT_TEST(asking_costs_no_more_in_a_large_store)
{
    open_store();
    int64_t alone = cost_of_asking();
    add_other_runs();
    ck_assert_int_lt(cost_of_asking(), 2 * alone);
    tl_store_close(store);
}

/* Gives the run so many tapped paths. The other three are SQL, in terms of a path's number `n`. */
static void add_paths(int count, const char *task, const char *task_name, const char *name)
{
    char *sql = sqlite3_mprintf(
        "DELETE FROM task_values; DELETE FROM captures;"
        "DELETE FROM taps; DELETE FROM paths; DELETE FROM tasks WHERE key;"
        "CREATE TEMP TABLE named AS " SERIES(
            % d) "SELECT n, %s + 1 AS task, %s AS place,"
                 " %s AS name FROM s;"
                 "INSERT OR IGNORE INTO tasks (id, run, key, package_path)"
                 " SELECT task, 1, task, place FROM named;"
                 "INSERT INTO paths (id, run, key, task, id_string, source, rows)"
                 " SELECT n, 1, n, task, 'Paths[' || name || '.Output]', name, 0 FROM named;"
                 "INSERT INTO task_values (run, task, kind, name, sensitive)"
                 " SELECT 1, task, 1, n, 0 FROM named;"
                 "INSERT INTO taps (id, run, key, path) VALUES (1, 1, 1, '*');"
                 "INSERT INTO captures (tap, path) SELECT 1, n FROM named; DROP TABLE named",
        count, task, task_name, name);
    run_sql(sql);
    sqlite3_free(sql);
}

static int64_t cost_of_following_paths(void)
{
    int64_t steps = 0;
    tl_error error = {0};
    tl_arena arena = {0};
    sqlite3_progress_handler(tl_store_connection(store), 1, count_step, &steps);
    tl_diff diff;
    ck_assert_int_eq(tl_diff_read(&diff, store, &(tl_diff_request){{1, 1}}, &error), 0);
    tl_diff_free(&diff);
    tl_flow_graph graph;
    ck_assert_int_eq(tl_flow_graph_read(&graph, store, 1, &(tl_table){0}, &error), 0);
    tl_flow_graph_free(&graph);
    run_sql("SELECT * FROM execution_data_statistics; SELECT * FROM placed_tasks");
    /* These two are refused, but only after they have looked at every path. */
    tl_trace trace;
    ck_assert_int_eq(tl_trace_read(&trace, store, &(tl_trace_request){1, "id", "3"}, &error),
                     -ENOENT);
    tl_trace_free(&trace);
    ck_assert_int_eq(tl_row_source_of_tap(&(tl_row_source){0}, store, 1, &arena, &error), -EINVAL);
    tl_arena_free(&arena);
    sqlite3_progress_handler(tl_store_connection(store), 0, NULL, NULL);
    return steps;
}

UNIT_TEST(ten_times_the_paths_cost_no_more_than_ten_times_as_much)
{
    static const char *const shapes[][3] = {
        {"n", "'load' || n", "'rows'"},       /* many tasks with a path of one name */
        {"1", "'load'", "'step' || n"},       /* many paths in one task */
        {"n", "'load'", "'step' || (n % 2)"}, /* many passes */
        {"n", "'load'", "'file' || n"},       /* many passes, each with a path of its own */
    };
    open_store();
    for (size_t i = 0; i < TL_COUNT(shapes); i++) {
        add_paths(30, shapes[i][0], shapes[i][1], shapes[i][2]);
        int64_t few = cost_of_following_paths();
        add_paths(300, shapes[i][0], shapes[i][1], shapes[i][2]);
        int64_t many = cost_of_following_paths();
        unit_expect(many < 11 * few, "shape %zu: from %d steps to %d", i, (int)few, (int)many);
    }
    tl_store_close(store);
}

UNIT_TEST(a_page_among_many_ties_does_not_pass_over_them)
{
    open_store();
    run_sql(SERIES(20000) ADD_EVENTS "SELECT 1, 1, 5, 0, 70, 0, '' FROM s");
    int64_t steps = 0;
    sqlite3_progress_handler(tl_store_connection(store), 1, count_step, &steps);
    tl_event_filter onward = {1, .after = 10000, .limit = 10};
    tl_event_filter back = {1, .before = 10000, .reverse = true, .limit = 10};
    ck_assert_int_eq(tl_events_list(store, &onward, &found.sink, NULL), 0);
    ck_assert_int_eq(tl_events_list(store, &back, &found.sink, NULL), 0);
    ck_assert_uint_eq(found.count, 20);
    ck_assert_int_lt(steps, 5000);
    tl_store_close(store);
}

UNIT_TEST(a_tree_of_any_shape_is_cut_to_size_with_parents_first)
{
    static const char *const parents[] = {"1", "n", "1 + n / 20", "1 + n * 7919 % 10007 % n"};
    open_store();
    for (size_t shape = 0; shape < TL_COUNT(parents); shape++) {
        char sql[512];
        snprintf(sql, sizeof sql,
                 "DELETE FROM tasks WHERE id > 1;" SERIES(
                     2000) "INSERT INTO tasks (id, run, key,"
                           " parent, status) SELECT n + 1, 1, n, %s, iif(n %% 97, 7, 4) FROM s",
                 parents[shape]);
        run_sql(sql);
        tl_table tasks = {&tl_task_schema};
        size_t left_out = tl_tasks_read(store, 1, 100, &tasks);
        ck_assert_int_eq(tl_table_check(&tasks, store, NULL), 0);
        ck_assert(tasks.rows > 10 && tasks.rows <= 101 && tasks.rows + left_out == 2001);
        int64_t above[TL_TASK_DEPTH_MAX + 2] = {0};
        for (size_t i = 0; i < tasks.rows; i++) {
            const tl_value *task = tl_table_row(&tasks, i);
            int64_t depth = task[TL_TASK_DEPTH].integer;
            unit_expect(task[TL_TASK_PARENT].integer == above[depth], "shape %zu, row %zu", shape,
                        i);
            above[depth + 1] = task[TL_TASK_ID].integer;
        }
        tl_table_free(&tasks);
    }
    tl_store_close(store);
}
