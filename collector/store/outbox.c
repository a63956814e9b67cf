#include "collector/store/outbox.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const schema[] = {
    "CREATE TABLE receivers (id INTEGER PRIMARY KEY AUTOINCREMENT, is_command INTEGER NOT NULL,"
    " target TEXT NOT NULL, shown TEXT NOT NULL, folder TEXT NOT NULL, environment BLOB NOT NULL,"
    " added_time INTEGER NOT NULL, failures INTEGER NOT NULL DEFAULT 0, error TEXT,"
    " next_try_time INTEGER NOT NULL DEFAULT 0)",
    "CREATE TABLE told (receiver INTEGER REFERENCES receivers ON DELETE CASCADE,"
    " package TEXT COLLATE NOCASE, state INTEGER, trouble INTEGER, run INTEGER, changes INTEGER,"
    " PRIMARY KEY (receiver, package)) WITHOUT ROWID",
    "CREATE TABLE notices (id INTEGER PRIMARY KEY AUTOINCREMENT,"
    " receiver INTEGER NOT NULL REFERENCES receivers ON DELETE CASCADE, body TEXT NOT NULL)",
    "CREATE INDEX notices_by_receiver ON notices (receiver)",
    "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT)",
    "PRAGMA user_version = 1",
};

static int create_file(const tl_home *home, const char *file, tl_error *error)
{
    int result = tl_home_create(home, error);
    if (result < 0)
        return result;
    if (mkdir(tl_home_file(home, "notify").text, 0700) < 0 && errno != EEXIST)
        return tl_fail_errno(error, "cannot write in %s", home->path);
    int fd = open(file, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return errno == EEXIST ? 0 : tl_fail_errno(error, "cannot create %s", file);
    close(fd);
    return 0;
}

static int prepare(tl_store *outbox, tl_error *error)
{
    tl_store_run(outbox, "PRAGMA foreign_keys = ON");
    tl_store_run(outbox, "PRAGMA secure_delete = ON"); /* a URL that is removed is gone */
    if (tl_store_int(outbox, "PRAGMA user_version"))
        return tl_store_check(outbox, error);
    tl_outbox_begin(outbox);
    if (!tl_store_int(outbox, "PRAGMA user_version"))
        for (size_t i = 0; i < TL_COUNT(schema); i++)
            tl_store_run(outbox, schema[i]);
    return tl_outbox_end(outbox, 0, error);
}

int tl_outbox_open(const tl_home *home, bool create, tl_store **outbox, tl_error *error)
{
    tl_file_name file = tl_home_file(home, "notify/outbox.db");
    int result = create ? create_file(home, file.text, error) : 0;
    if (result < 0)
        return result;
    if (access(file.text, F_OK) < 0)
        return tl_fail_errno(error, "cannot read %s", file.text);
    tl_store *opened = NULL;
    result = tl_store_open_other(home, file.text, &opened, error) ?: prepare(opened, error);
    if (result < 0)
        tl_store_close(opened);
    else
        *outbox = opened;
    return result;
}

void tl_outbox_begin(tl_store *outbox)
{
    tl_store_run(outbox, "BEGIN IMMEDIATE");
}

int tl_outbox_end(tl_store *outbox, int result, tl_error *error)
{
    if (result == 0)
        tl_store_run(outbox, "COMMIT");
    result = tl_store_check(outbox, error) ?: result;
    if (!sqlite3_get_autocommit(tl_store_connection(outbox)))
        (void)sqlite3_exec(tl_store_connection(outbox), "ROLLBACK", NULL, NULL, NULL);
    return result;
}

static tl_span copy_column(tl_store *outbox, sqlite3_stmt *row, int column, tl_arena *arena)
{
    if (sqlite3_column_type(row, column) == SQLITE_NULL)
        return (tl_span){0};
    tl_span text = tl_sql_column_span(row, column);
    if (!(text.data = tl_arena_copy(arena, text.data, text.size)))
        tl_store_fail_memory(outbox);
    return text;
}

int tl_outbox_receivers(tl_store *outbox, tl_receivers *receivers, tl_error *error)
{
    tl_arena *arena = &receivers->arena;
    tl_buffer items = {0};
    sqlite3_stmt *row = tl_store_select(
        outbox, "SELECT id, is_command, target, shown, folder, environment, added_time,"
                " (SELECT count(*) FROM notices WHERE receiver = r.id), failures, error,"
                " next_try_time FROM receivers r ORDER BY id");
    while (tl_store_step(outbox, row)) {
        tl_receiver item = {
            .id = sqlite3_column_int64(row, 0),
            .is_command = sqlite3_column_int(row, 1),
            .target = copy_column(outbox, row, 2, arena).data,
            .shown = copy_column(outbox, row, 3, arena).data,
            .folder = copy_column(outbox, row, 4, arena).data,
            .environment = copy_column(outbox, row, 5, arena),
            .added_time = sqlite3_column_int64(row, 6),
            .waiting = sqlite3_column_int64(row, 7),
            .failures = sqlite3_column_int64(row, 8),
            .error = copy_column(outbox, row, 9, arena).data,
            .next_try_time = sqlite3_column_int64(row, 10),
        };
        tl_buffer_add(&items, &item, sizeof item);
    }
    tl_store_finish(outbox, row);
    row = tl_store_select(outbox, "SELECT value FROM settings WHERE name = 'dashboard'");
    receivers->dashboard =
        tl_store_step(outbox, row) ? copy_column(outbox, row, 0, arena).data : NULL;
    tl_store_finish(outbox, row);

    receivers->items = (void *)tl_arena_copy(arena, tl_buffer_span(&items).data, items.size);
    if (!receivers->items || items.failed)
        tl_store_fail_memory(outbox);
    int result = tl_store_check(outbox, error);
    receivers->count = result < 0 ? 0 : items.size / sizeof(tl_receiver);
    tl_buffer_free(&items);
    return result;
}

int64_t tl_outbox_add_receiver(tl_store *outbox, const tl_receiver *receiver)
{
    const tl_sql_value *values =
        TL_SQL_VALUES(tl_sql_int(receiver->is_command), tl_sql_text(receiver->target),
                      tl_sql_text(receiver->shown), tl_sql_text(receiver->folder),
                      tl_sql_blob(receiver->environment), tl_sql_int(receiver->added_time));
    int64_t id = tl_store_int_with(
        outbox,
        "UPDATE receivers SET shown = ?3, folder = ?4, environment = ?5,"
        " added_time = min(added_time, ?6) WHERE is_command = ?1 AND target = ?2 RETURNING id",
        values);
    return id
               ?: tl_store_int_with(outbox,
                                    "INSERT INTO receivers (is_command, target, shown, folder,"
                                    " environment, added_time) VALUES (?, ?, ?, ?, ?, ?)"
                                    " RETURNING id",
                                    values);
}

bool tl_outbox_remove_receiver(tl_store *outbox, int64_t receiver)
{
    return tl_store_run(outbox, "DELETE FROM receivers WHERE id = ?", tl_sql_int(receiver)) > 0;
}

void tl_outbox_set_dashboard(tl_store *outbox, const char *address)
{
    tl_store_run(outbox, "REPLACE INTO settings VALUES ('dashboard', ?)",
                 tl_sql_text_or_null(address));
}

tl_told tl_outbox_told(tl_store *outbox, int64_t receiver, const char *package)
{
    tl_told told = {0};
    sqlite3_stmt *row = tl_store_select(
        outbox, "SELECT state, trouble, run, changes FROM told WHERE receiver = ? AND package = ?",
        tl_sql_int(receiver), tl_sql_text(package));
    if (tl_store_step(outbox, row))
        told = (tl_told){sqlite3_column_int64(row, 0), (uint64_t)sqlite3_column_int64(row, 1),
                         sqlite3_column_int64(row, 2), sqlite3_column_int64(row, 3)};
    tl_store_finish(outbox, row);
    return told;
}

void tl_outbox_set_told(tl_store *outbox, int64_t receiver, const char *package, tl_told told)
{
    tl_store_run(outbox, "REPLACE INTO told VALUES (?, ?, ?, ?, ?, ?)", tl_sql_int(receiver),
                 tl_sql_text(package), tl_sql_int(told.state), tl_sql_int(told.trouble),
                 tl_sql_int(told.run), tl_sql_int(told.changes));
}

int64_t tl_outbox_queue(tl_store *outbox, int64_t receiver, tl_span body)
{
    return tl_store_int(outbox, "INSERT INTO notices (receiver, body) VALUES (?, ?) RETURNING id",
                        tl_sql_int(receiver), tl_sql_span(body));
}

int64_t tl_outbox_oldest(tl_store *outbox, int64_t receiver, tl_buffer *body)
{
    sqlite3_stmt *row = tl_store_select(
        outbox, "SELECT id, body FROM notices WHERE receiver = ? ORDER BY id LIMIT 1",
        tl_sql_int(receiver));
    int64_t id = tl_store_step(outbox, row) ? sqlite3_column_int64(row, 0) : 0;
    tl_span text = id ? tl_sql_column_span(row, 1) : tl_span_of("");
    tl_buffer_clear(body);
    tl_buffer_add(body, text.data, text.size);
    tl_store_finish(outbox, row);
    return body->failed ? 0 : id;
}

void tl_outbox_remove_notice(tl_store *outbox, int64_t notice)
{
    tl_store_run(outbox, "DELETE FROM notices WHERE id = ?", tl_sql_int(notice));
}

void tl_outbox_note_try(tl_store *outbox, int64_t receiver, const char *error,
                        int64_t next_try_time)
{
    tl_store_run(outbox,
                 "UPDATE receivers SET failures = iif(?2 IS NULL, 0, failures + 1), error = ?2,"
                 " next_try_time = ?3 WHERE id = ?1",
                 tl_sql_int(receiver), tl_sql_text(error), tl_sql_int(next_try_time));
}

bool tl_run_ended_before(tl_store *store, int64_t run, int64_t time)
{
    return tl_store_int(store, "SELECT end_time < ? FROM runs WHERE id = ?", tl_sql_int(time),
                        tl_sql_int(run));
}
