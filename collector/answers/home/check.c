#include "collector/answers/home/check.h"

#include "proto/base/hash.h"
#include "proto/rows/block.h"

enum { MOST_FINDINGS = 100 };

static const tl_field fields[TL_DAMAGE_FIELDS] = {
    {"kind", TL_TEXT}, {"execution_id", TL_INT}, {"damage", TL_TEXT}, {"remedy", TL_TEXT}};
const tl_schema tl_damage_schema = {fields, TL_DAMAGE_FIELDS};

static const char restore[] =
    "run `tapline serve --stop`, move store.db and its -wal and -shm files away, and put a backup "
    "in "
    "their place; with none, `sqlite3 OLD .recover` gets out what can be read";

static void add(tl_table *damage, const char *kind, int64_t run, const char *text,
                const char *remedy)
{
    const tl_value row[] = {tl_text_value(kind),
                            {.integer = run, .null = !run},
                            tl_text_value(text),
                            tl_text_value(remedy)};
    tl_table_add(damage, row);
}

void tl_check_add_unreadable(tl_table *damage, const char *reason)
{
    tl_error cause;
    const char *advice = strstr(reason, TL_STORE_DAMAGE_ADVICE) ?: strchr(reason, '\0');
    tl_error_set(&cause, "%.*s", (int)(advice - reason), reason);
    add(damage, "file", 0, cause.text, restore);
}

/* Adds the findings of a statement that gives a text, and perhaps a run and a remedy. */
static void add_all(tl_store *store, const char *kind, const char *sql, tl_table *damage)
{
    sqlite3_stmt *row = tl_store_select(store, sql);
    for (int found = 0; found < MOST_FINDINGS && tl_store_step(store, row); found++) {
        bool of_run = sqlite3_column_count(row) > 1;
        if (strcmp(tl_sql_column_text(row, 0) ?: "", "ok") != 0)
            add(damage, kind, of_run ? sqlite3_column_int64(row, 1) : 0, tl_sql_column_text(row, 0),
                of_run ? tl_sql_column_text(row, 2) : restore);
    }
    tl_store_finish(store, row);
}

/* What is left of a run that is being pruned is no orphan. */
static void check_references(tl_store *store, tl_table *damage)
{
    sqlite3_stmt *row = tl_store_select(
        store, "SELECT format('SELECT count(*) || '' of %s refer to %s that are missing'' FROM %s"
               " WHERE %s NOT NULL AND %s NOT IN (SELECT id FROM %s) %s HAVING count(*)',"
               " s.name, k.\"table\", s.name, k.\"from\", k.\"from\", k.\"table\","
               " iif(instr(s.sql, 'REFERENCES runs'),"
               " 'AND run NOT IN (SELECT run FROM sweepings WHERE tap IS NULL)', ''))"
               " FROM sqlite_schema s, pragma_foreign_key_list(s.name) k WHERE s.type = 'table'"
               " AND k.\"table\" IN ('runs', 'tasks', 'paths', 'schemas', 'taps')");
    while (tl_store_step(store, row))
        add_all(store, "reference", tl_sql_column_text(row, 0), damage);
    tl_store_finish(store, row);
}

static const char miscounted_taps[] =
    "SELECT format('tap %d kept %d rows of %s, but the store has %d', tap, kept, id_string, "
    "stored),"
    " run, format('export what is left, then run `tapline prune --tap %d`', tap) FROM"
    " (SELECT c.tap, kept - expired AS kept, id_string, t.run, (SELECT coalesce(sum(rows), 0) FROM "
    "blocks"
    " WHERE path = c.path AND tap = c.tap) AS stored FROM captures c"
    " JOIN taps t ON t.id = c.tap AND NOT pruned JOIN paths p ON p.id = c.path)"
    " WHERE kept <> stored";

static int check_blocks(tl_store *store, tl_table *damage, tl_error *error)
{
    enum { DATA, ROWS, WIDTH, RUN, TEXT, REMEDY };
    tl_block_codec *codec = tl_block_codec_new();
    tl_builder batch = {0};
    int result = codec ? 0 : -ENOMEM;
    sqlite3_stmt *row = tl_store_select(
        store,
        "SELECT data, b.rows, positioned + (SELECT count(*) FROM fields WHERE schema = b.schema),"
        " r.id, format('block %d, with %d rows of %s, cannot be read', b.id, b.rows, id_string),"
        " 'export the rows around it with --limit and --offset, then run `tapline prune '"
        " || iif(tap, '--tap ' || tap, r.id || ' --rows') || '`' FROM blocks b"
        " CROSS JOIN paths p ON p.id = b.path CROSS JOIN runs r ON r.id = p.run"
        " WHERE NOT EXISTS (SELECT 1 FROM taps WHERE id = tap AND pruned)");
    for (int found = 0; result != -ENOMEM && found < MOST_FINDINGS && tl_store_step(store, row);) {
        tl_span block = tl_sql_column_span(row, DATA);
        size_t rows = 0, width = 0;
        result = tl_block_inspect(block, &rows, &width) ?: tl_block_decode(codec, block, &batch);
        if (result == 0 && (int64_t)rows == sqlite3_column_int64(row, ROWS) &&
            (int64_t)width == sqlite3_column_int64(row, WIDTH))
            continue;
        add(damage, "block", sqlite3_column_int64(row, RUN), tl_sql_column_text(row, TEXT),
            tl_sql_column_text(row, REMEDY));
        found++;
    }
    tl_store_finish(store, row);
    tl_builder_free(&batch);
    tl_block_codec_free(codec);
    return result == -ENOMEM ? tl_fail_memory(error) : 0;
}

static void check_search_index(tl_store *store, tl_table *damage)
{
    sqlite3_stmt *row = tl_store_select(store, "SELECT data, checksum FROM search_index");
    bool sound = true;
    while (sound && tl_store_step(store, row)) {
        tl_span data = tl_sql_column_span(row, 0);
        sound = tl_hash(data.data, data.size) == (uint64_t)sqlite3_column_int64(row, 1);
    }
    tl_store_finish(store, row);
    if (!sound)
        add(damage, "index", 0, "the search index is damaged, so `search` may miss messages",
            "run `tapline serve --stop`, then `sqlite3 store.db 'DELETE FROM search_index'`; it is "
            "built again");
}

int tl_check_store(tl_store *store, tl_table *damage, tl_error *error)
{
    int result = 0;
    tl_store_run(store, "BEGIN");
    add_all(store, "file", "PRAGMA integrity_check", damage);
    if (damage->rows == 0) {
        check_references(store, damage);
        add_all(store, "count", miscounted_taps, damage);
        result = check_blocks(store, damage, error);
        check_search_index(store, damage);
    }
    if (result == 0)
        result = tl_table_check(damage, store, error);
    sqlite3_exec(tl_store_connection(store), "ROLLBACK", NULL, NULL, NULL);
    if (result != -EBADMSG)
        return result;
    tl_check_add_unreadable(damage, error->text);
    return 0;
}
