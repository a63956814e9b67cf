#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>

#include "collector/store/store.h"
#include "tests/unit/unit.h"

#define ADD    "INSERT INTO search_index VALUES (NULL, 0, 0, ?)"
#define NEWEST "SELECT data = ? FROM search_index ORDER BY last_event DESC"

static tl_home home;
static tl_store *writer;

static void open_writer(const char *setting)
{
    snprintf(home.path, sizeof home.path, "%s", unit_folder());
    ck_assert_int_eq(tl_store_open_writer(&home, &writer, NULL), 0);
    tl_store_run(writer, setting);
}

static void check_commits(const char *setting)
{
    static uint64_t words[40000];
    open_writer(setting);
    tl_store_run(writer, "PRAGMA wal_autocheckpoint = 100");
    tl_store *reader;
    ck_assert(tl_store_open_reader(&home, &reader, NULL) == 0);
    signal(SIGXFSZ, SIG_IGN);
    uint64_t seed = 1;
    int64_t kept = 0, failed = 0;
    for (int round = 0; round < 60; round++) {
        size_t count = 1 + unit_below(&seed, TL_COUNT(words));
        for (size_t i = 0; i < count; i++)
            words[i] = unit_random(&seed);
        tl_sql_value blob = tl_sql_blob(((tl_span){(char *)words, count * sizeof *words}));
        rlim_t room = round % 3 ? RLIM_INFINITY : unit_below(&seed, 2 << 20);
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){room, RLIM_INFINITY});
        tl_store_run(writer, ADD, blob);
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY});
        bool committed = tl_store_check(writer, NULL) == 0;
        *(committed ? &kept : &failed) += 1;
        unit_expect(tl_store_int(reader, NEWEST, blob) == committed, "round %d differs", round);
    }
    ck_assert_int_gt(failed, 3);
    ck_assert_int_eq(tl_store_int(reader, "SELECT count(*) FROM search_index"), kept);
    ck_assert(tl_store_int(reader, "SELECT quick_check = 'ok' FROM pragma_quick_check"));
    tl_store_close(reader);
    tl_store_close(writer);
}

UNIT_TEST(a_reader_sees_every_commit_whole_and_nothing_of_one_that_failed)
{
    check_commits("PRAGMA synchronous = FULL");
}

UNIT_TEST(so_it_does_when_no_commit_is_synced)
{
    check_commits("PRAGMA synchronous = OFF");
}

UNIT_TEST(so_it_does_when_pages_spill_from_the_cache_before_the_commit)
{
    check_commits("PRAGMA cache_size = 2");
}

UNIT_TEST(the_writer_cannot_grow_the_store_to_2560_gib)
{
    open_writer("PRAGMA synchronous = OFF");
    int64_t pages = tl_store_int(writer, "PRAGMA max_page_count");
    ck_assert_int_eq((pages + 1) * tl_store_int(writer, "PRAGMA page_size"), INT64_C(2560) << 30);
    tl_store_close(writer);
}

static bool store_file_holds(const char *text)
{
    static char bytes[8 << 20];
    FILE *file = fopen(tl_home_file(&home, "store.db").text, "r");
    size_t size = fread(bytes, 1, sizeof bytes, file);
    ck_assert(feof(file) && fclose(file) == 0);
    return memmem(bytes, size, text, strlen(text));
}

/* Deleting one run's events moves those of the others between pages. */
UNIT_TEST(deleted_rows_leave_no_copies_in_the_pages_that_stay)
{
    static const char *const words[] = {"hush-hush", "deleted", "public"};
    uint64_t seed = 1;
    for (int round = 0; round < 8; round++) {
        open_writer("PRAGMA synchronous = OFF");
        tl_store_run(writer, "BEGIN");
        tl_store_run(writer, "DELETE FROM events");
        for (size_t i = 0, run = 0; i < 5000; i++) {
            run = i % 100 ? run : unit_below(&seed, TL_COUNT(words));
            tl_store_run(writer,
                         "INSERT INTO events (run, task, clock, time, type, code, message)"
                         " VALUES (?, 0, 0, 0, 0, 0, replace(printf('%*s', ?, ''), ' ', ?))",
                         tl_sql_int(run), tl_sql_int(1 + unit_below(&seed, 30)),
                         tl_sql_text(words[run]));
        }
        tl_store_run(writer, "COMMIT");
        tl_store_run(writer, "DELETE FROM events WHERE run = 1");
        tl_store_run(writer, "DELETE FROM events WHERE run = 0");
        tl_store_run(writer, "PRAGMA incremental_vacuum");
        tl_store_run(writer, "PRAGMA wal_checkpoint(TRUNCATE)");
        sqlite3_db_release_memory(tl_store_connection(writer));
        ck_assert(
            tl_store_int(writer, "SELECT integrity_check = 'ok' FROM pragma_integrity_check"));
        tl_store_close(writer);
        unit_expect(store_file_holds("public") && !store_file_holds("hush-hush"), "round %d",
                    round);
    }
}
