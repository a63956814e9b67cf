#include "collector/store/store.h"

#include <stdlib.h>
#include <unistd.h>

#include "collector/store/migration.h"
#include "collector/store/wal_buffer.h"
#include "proto/wire/sharing.h"

enum { KEPT_STATEMENTS = 128, READER_PATIENCE_MS = 5000 };

struct tl_store {
    tl_home home;
    tl_file_name file;
    sqlite3 *connection;
    int format;
    int failure;
    tl_error reason;
    size_t kept_count;
    struct {
        sqlite3_stmt *statement;
        bool in_use;
    } kept[KEPT_STATEMENTS];
};

/* Notes the first failure, and returns whether `status` is none. */
static bool went_well(tl_store *self, int status)
{
    if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE)
        return true;
    if (self->failure == 0) {
        int kind = status & 0xff;
        self->failure = kind == SQLITE_BUSY                               ? -EBUSY
                        : kind == SQLITE_FULL                             ? -ENOSPC
                        : kind == SQLITE_CORRUPT || kind == SQLITE_NOTADB ? -EBADMSG
                                                                          : -EIO;
        tl_error_set(&self->reason, "%s: %s", self->file.text, sqlite3_errmsg(self->connection));
        int cause = sqlite3_system_errno(self->connection);
        if ((kind == SQLITE_IOERR || kind == SQLITE_CANTOPEN) && cause)
            tl_error_append(&self->reason, " (%s)", strerror(cause));
        if (self->failure == -EBADMSG &&
            strcmp(self->file.text, tl_home_file(&self->home, "store.db").text) == 0)
            tl_error_append(&self->reason, TL_STORE_DAMAGE_ADVICE);
    }
    return false;
}

void tl_store_fail_memory(tl_store *self)
{
    if (self->failure == 0)
        self->failure = tl_fail_memory(&self->reason);
}

int tl_store_check(tl_store *self, tl_error *error)
{
    int failure = self->failure;
    self->failure = 0;
    return failure < 0 ? tl_fail(error, failure, "%s", self->reason.text) : 0;
}

/* A reader that may not write cannot begin while a collector that has just started is rebuilding
 * the index of the WAL. No busy handler is called for that. */
static bool waited_for_recovery(tl_store *self, int status, int *waited_ms)
{
    if (status != SQLITE_READONLY || ++*waited_ms > READER_PATIENCE_MS)
        return false;
    int cause = sqlite3_extended_errcode(self->connection);
    if (cause != SQLITE_READONLY_RECOVERY && cause != SQLITE_READONLY_CANTINIT)
        return false;
    sqlite3_sleep(1);
    return true;
}

static sqlite3_stmt *find_or_prepare(tl_store *self, const char *sql)
{
    for (size_t i = 0; i < self->kept_count; i++)
        if (!self->kept[i].in_use && strcmp(sqlite3_sql(self->kept[i].statement), sql) == 0) {
            self->kept[i].in_use = true;
            return self->kept[i].statement;
        }
    sqlite3_stmt *statement = NULL;
    int status, waited_ms = 0;
    do
        status = sqlite3_prepare_v2(self->connection, sql, -1, &statement, NULL);
    while (waited_for_recovery(self, status, &waited_ms));
    if (went_well(self, status) && self->kept_count < KEPT_STATEMENTS) {
        self->kept[self->kept_count].statement = statement;
        self->kept[self->kept_count++].in_use = true;
    }
    return statement;
}

static sqlite3_stmt *prepare(tl_store *self, const char *sql)
{
    if (!tl_store_is_old(self))
        return find_or_prepare(self, sql);
    tl_buffer plain = {0};
    tl_migration_drop_index_hints(sql, &plain);
    sqlite3_stmt *statement = find_or_prepare(self, tl_buffer_text(&plain));
    if (plain.failed)
        tl_store_fail_memory(self);
    tl_buffer_free(&plain);
    return statement;
}

void tl_store_finish(tl_store *self, sqlite3_stmt *statement)
{
    for (size_t i = 0; i < self->kept_count; i++)
        if (self->kept[i].statement == statement) {
            sqlite3_reset(statement);
            self->kept[i].in_use = false;
            return;
        }
    sqlite3_finalize(statement);
}

static int bind(sqlite3_stmt *statement, int index, const tl_sql_value *value)
{
    /* SQLite takes a NULL pointer for NULL, whatever the size. */
    const char *bytes = value->bytes.data ? value->bytes.data : "";
    switch (value->type) {
    case SQLITE_INTEGER:
        return sqlite3_bind_int64(statement, index, value->integer);
    case SQLITE_FLOAT:
        return sqlite3_bind_double(statement, index, value->real);
    case SQLITE_TEXT:
        return sqlite3_bind_text64(statement, index, bytes, value->bytes.size, SQLITE_STATIC,
                                   SQLITE_UTF8);
    case SQLITE_BLOB:
        return sqlite3_bind_blob64(statement, index, bytes, value->bytes.size, SQLITE_STATIC);
    default:
        return sqlite3_bind_null(statement, index);
    }
}

sqlite3_stmt *tl_store_select_with(tl_store *self, const char *sql, const tl_sql_value *values)
{
    sqlite3_stmt *statement = self->failure ? NULL : prepare(self, sql);
    for (int i = 0; statement && values[i].type; i++)
        went_well(self, bind(statement, i + 1, &values[i]));
    return statement;
}

bool tl_store_step(tl_store *self, sqlite3_stmt *statement)
{
    if (!statement || self->failure)
        return false;
    int status, waited_ms = 0;
    do
        status = sqlite3_step(statement);
    while (waited_for_recovery(self, status, &waited_ms));
    return went_well(self, status) && status == SQLITE_ROW;
}

int64_t tl_store_run_with(tl_store *self, const char *sql, const tl_sql_value *values)
{
    sqlite3_stmt *statement = tl_store_select_with(self, sql, values);
    while (tl_store_step(self, statement))
        ;
    tl_store_finish(self, statement);
    return self->failure ? 0 : sqlite3_changes64(self->connection);
}

int64_t tl_store_int_with(tl_store *self, const char *sql, const tl_sql_value *values)
{
    sqlite3_stmt *statement = tl_store_select_with(self, sql, values);
    int64_t value = tl_store_step(self, statement) ? sqlite3_column_int64(statement, 0) : 0;
    tl_store_finish(self, statement);
    return value;
}

const char *tl_sql_column_text(sqlite3_stmt *statement, int column)
{
    return (const char *)sqlite3_column_text(statement, column);
}

tl_span tl_sql_column_span(sqlite3_stmt *statement, int column)
{
    const char *data = sqlite3_column_blob(statement, column);
    return (tl_span){data ? data : "", (size_t)sqlite3_column_bytes(statement, column)};
}

tl_sql_value tl_sql_value_of(sqlite3_value *value)
{
    int type = sqlite3_value_type(value);
    if (type == SQLITE_INTEGER)
        return tl_sql_int(sqlite3_value_int64(value));
    if (type == SQLITE_FLOAT)
        return tl_sql_real(sqlite3_value_double(value));
    const char *data = sqlite3_value_blob(value);
    return (tl_sql_value){type, .bytes = {data ? data : "", (size_t)sqlite3_value_bytes(value)}};
}

static void run_script(tl_store *self, const char *sql)
{
    if (self->failure == 0)
        went_well(self, sqlite3_exec(self->connection, sql, NULL, NULL, NULL));
}

/* Returns the store's format, which is 0 in an empty file. */
static int read_format(tl_store *self, tl_error *error)
{
    /* In one transaction, since a collector may be creating the store at this moment. */
    tl_store_run(self, "BEGIN");
    int64_t version = tl_store_int(self, "PRAGMA user_version");
    bool foreign = tl_store_int(self, "PRAGMA application_id") != TL_STORE_APPLICATION_ID &&
                   tl_store_int(self, "SELECT 1 FROM sqlite_schema");
    tl_store_run(self, "COMMIT");
    int result = tl_store_check(self, error);
    if (result < 0)
        return result;
    if (foreign)
        return tl_fail(error, -ENOTSUP, "%s is not a Tapline store; move it away", self->file.text);
    if (version > TL_STORE_FORMAT)
        return tl_fail(error, -ENOTSUP,
                       "%s was written by a newer Tapline (format %lld; this one reads up to %d): "
                       "upgrade, or set TAPLINE_HOME to another folder",
                       self->file.text, (long long)version, TL_STORE_FORMAT);
    return (int)version;
}

static int connect(const char *file, const tl_home *home, int flags, tl_store **store,
                   tl_error *error)
{
    tl_store *self = calloc(1, sizeof *self);
    if (!self)
        return tl_fail_memory(error);
    self->home = *home;
    sqlite3_snprintf(sizeof self->file.text, self->file.text, "%s", file);
    const char *vfs = flags & SQLITE_OPEN_READWRITE ? tl_wal_buffer_vfs() : NULL;
    went_well(self, sqlite3_open_v2(file, &self->connection, flags | SQLITE_OPEN_NOMUTEX, vfs));
    if (self->connection)
        sqlite3_busy_timeout(self->connection, READER_PATIENCE_MS);
    int format = read_format(self, error);
    if (format < 0) {
        tl_store_close(self);
        return format;
    }
    self->format = format;
    *store = self;
    return 0;
}

/* Gives the store to the caller, or closes it if something has failed. */
static int hand_over(tl_store *self, tl_store **store, tl_error *error)
{
    int result = tl_store_check(self, error);
    if (result < 0)
        tl_store_close(self);
    else
        *store = self;
    return result;
}

static int open_reader(const char *file, const tl_home *home, tl_store **store, tl_error *error)
{
    tl_store *self = NULL;
    bool exists = access(file, F_OK) == 0 || errno != ENOENT;
    int result = exists ? connect(file, home, SQLITE_OPEN_READONLY, &self, error) : 0;
    if (result < 0)
        return result;
    if (!self || self->format == 0) {
        tl_store_close(self);
        return tl_fail(error, -ENOENT, "nothing has been recorded in %s", home->path);
    }
    if (tl_store_is_old(self))
        went_well(self, tl_migration_emulate(self->connection));
    return hand_over(self, store, error);
}

int tl_store_open_file(const char *file, tl_store **store, tl_error *error)
{
    tl_home folder;
    sqlite3_snprintf(sizeof folder.path, folder.path, "%.*s", (int)(strrchr(file, '/') - file),
                     file);
    return open_reader(file, &folder, store, error);
}

int tl_store_open_reader(const tl_home *home, tl_store **store, tl_error *error)
{
    return open_reader(tl_home_file(home, "store.db").text, home, store, error);
}

bool tl_store_is_old(const tl_store *self)
{
    return self->format < TL_STORE_FORMAT;
}

static void migrate(tl_store *self)
{
    if (self->failure || !tl_store_is_old(self))
        return;
    if (!went_well(self, tl_migrate(self->connection, self->format)) && self->format > 0)
        tl_error_prefix(&self->reason, "cannot upgrade the store, which stays as it was");
    self->format = TL_STORE_FORMAT;
}

/* SQLite quietly makes do with reading a file that it cannot open for writing. */
static void check_writable(tl_store *self)
{
    sqlite3_busy_timeout(self->connection, 0);
    int status = sqlite3_exec(self->connection, "BEGIN IMMEDIATE; ROLLBACK", NULL, NULL, NULL);
    if (status != SQLITE_BUSY && went_well(self, status) && self->failure == 0 &&
        sqlite3_db_readonly(self->connection, "main"))
        self->failure =
            tl_fail(&self->reason, -EACCES, "%s cannot be opened for writing", self->file.text);
    sqlite3_busy_timeout(self->connection, READER_PATIENCE_MS);
}

int tl_store_open_writer(const tl_home *home, tl_store **store, tl_error *error)
{
    /* A look that cannot write comes first: closing a writer would checkpoint a newer store. */
    tl_store *self = NULL;
    int result = tl_store_open_reader(home, &self, error);
    tl_store_close(self);
    if (result == -ENOTSUP)
        return result;

    result = connect(tl_home_file(home, "store.db").text, home,
                     SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, &self, error);
    if (result < 0)
        return result;
    char sizes[96];
    sqlite3_snprintf(sizeof sizes, sizes, "PRAGMA page_size = %d; PRAGMA max_page_count = %d",
                     TL_PAGE_SIZE, TL_PAGES_MAX);
    run_script(self, sizes);
    if (self->format == 0) /* like the size of pages, it takes effect only before there is a WAL */
        run_script(self, "PRAGMA auto_vacuum = INCREMENTAL");
    run_script(self, "PRAGMA journal_mode = WAL"); /* a restored backup is not in that mode */
    /* Without its two side files, it could not be read on a disk that is full or read-only. */
    sqlite3_file_control(self->connection, "main", SQLITE_FCNTL_PERSIST_WAL, &(int){true});
    /* FULL, because an ack lets the shipper delete the only other copy. */
    run_script(self, "PRAGMA synchronous = FULL; PRAGMA cache_size = -16384;"
                     "PRAGMA wal_autocheckpoint = 2048; PRAGMA journal_size_limit = 67108864;"
                     "PRAGMA temp_store = MEMORY");
    migrate(self);
    check_writable(self);
    tl_home_keep_shared(home);
    return hand_over(self, store, error);
}

int tl_store_open_other(const tl_home *home, const char *file, tl_store **store, tl_error *error)
{
    tl_store *self = calloc(1, sizeof *self);
    if (!self)
        return tl_fail_memory(error);
    self->home = *home;
    self->format = TL_STORE_FORMAT; /* so that its statements are prepared as they are */
    sqlite3_snprintf(sizeof self->file.text, self->file.text, "%s", file);
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX;
    if (went_well(self, sqlite3_open_v2(file, &self->connection, flags, NULL)))
        sqlite3_busy_timeout(self->connection, READER_PATIENCE_MS);
    return hand_over(self, store, error);
}

void tl_store_close(tl_store *self)
{
    if (!self)
        return;
    for (size_t i = 0; i < self->kept_count; i++)
        sqlite3_finalize(self->kept[i].statement);
    sqlite3_close(self->connection);
    free(self);
}

void tl_store_show_catalog(tl_store *self)
{
    went_well(self, sqlite3_db_config(self->connection, SQLITE_DBCONFIG_MAINDBNAME, "catalog"));
}

const tl_home *tl_store_home(const tl_store *self)
{
    return &self->home;
}

sqlite3 *tl_store_connection(const tl_store *self)
{
    return self->connection;
}

int64_t tl_store_version(tl_store *self)
{
    return tl_store_int(self, "PRAGMA data_version");
}

void tl_store_begin_snapshot(tl_store *self)
{
    tl_store_run(self, "SAVEPOINT snapshot");
}

void tl_store_end_snapshot(tl_store *self)
{
    tl_store_run(self, "RELEASE snapshot");
}

int64_t tl_store_run_id(tl_store *self, const tl_uuid *uuid)
{
    return tl_store_int(self, "SELECT id FROM runs WHERE uuid = ?", tl_sql_text(uuid->text));
}

bool tl_store_run_uuid(tl_store *self, int64_t run, tl_uuid *uuid)
{
    sqlite3_stmt *row =
        tl_store_select(self, "SELECT uuid FROM runs WHERE id = ?", tl_sql_int(run));
    bool found = tl_store_step(self, row) && tl_uuid_parse(tl_sql_column_text(row, 0), uuid);
    tl_store_finish(self, row);
    return found;
}

bool tl_store_run_host_is_in_contact(tl_store *self, int64_t run)
{
    return tl_store_int(self,
                        "SELECT 1 FROM runs r JOIN hosts h ON h.id = r.origin"
                        " WHERE r.id = ? AND silent_since IS NULL",
                        tl_sql_int(run));
}
