#include "collector/sql/advice.h"

#include "collector/rows/cursor.h"
#include "collector/rows/row_source.h"
#include "collector/sql/parts.h"
#include "collector/sql/table_name.h"
#include "collector/sql/token.h"
#include "proto/base/escape.h"
#include "proto/base/names.h"
#include <strings.h>
#include <utf8proc.h>

enum { TAPS_NOTED = 5 };

static void offer_rows(tl_nearest *nearest, sqlite3 *connection, const char *query, tl_arena *arena)
{
    sqlite3_stmt *row = NULL;
    sqlite3_prepare_v2(connection, query, -1, &row, NULL);
    while (row && sqlite3_step(row) == SQLITE_ROW) {
        const char *name = tl_arena_text(arena, tl_sql_column_text(row, 0));
        if (name)
            tl_nearest_offer(nearest, name);
    }
    sqlite3_finalize(row);
}

void tl_sql_suggest_table(const tl_sql_tables *tables, sqlite3 *connection, const char *name,
                          tl_error *error)
{
    tl_arena arena = {0};
    tl_nearest nearest = {.wanted = name};
    offer_rows(&nearest, tl_store_connection(tables->store), TL_TAPPED_TABLES, &arena);
    offer_rows(&nearest, connection,
               "SELECT iif(schema = 'catalog', 'catalog.', '') || name FROM pragma_table_list"
               " ORDER BY length(name)",
               &arena);
    if (nearest.best)
        tl_error_append(error, "; the nearest is '%s'", nearest.best);
    tl_error_append(error, "; `tapline sql --tables` lists them");
    tl_arena_free(&arena);
}

void tl_sql_suggest_column(const tl_sql_tables *tables, const char *name, tl_error *error)
{
    const char *dot = strrchr(name, '.');
    tl_nearest nearest = {.wanted = dot ? dot + 1 : name};
    for (tl_tapped *table = NULL; (table = tl_sql_tables_next(tables, table));)
        for (size_t i = 0; i < table->width + TL_ADDED_COLUMNS; i++)
            tl_nearest_offer(&nearest, table->columns[i].sql_name);
    if (nearest.best && strcmp(nearest.best, nearest.wanted) != 0)
        tl_error_append(error, "; the nearest is '%s'", nearest.best);
}

static const char *kind_of(const tl_reading *reading)
{
    if (reading->type == TL_BOOL || tl_type_is_number(reading->type))
        return "numbers";
    return tl_type_is_temporal(reading->type) ? "dates" : "text";
}

/* Each thing is said once, of the newest run that it holds for. */
static int note_readings(tl_tapped *table, size_t index, tl_buffer *notes, tl_error *error)
{
    const tl_tapped_column *column = &table->columns[index];
    const char *name = column->sql_name, *kind = NULL;
    long long newest = 0, counted = 0;
    bool strays = false, differs = false;
    for (const tl_tapped_part *part = table->parts + table->part_count; part-- > table->parts;) {
        if (!part->was_read || tl_tapped_own_column(part, index) < 0 || part->source.run == counted)
            continue;
        counted = part->source.run;
        tl_reading reading;
        int result = tl_tapped_reading(table, part, index, &reading, error);
        if (result < 0)
            return result;
        strays |= reading.strays > 0;
        reading.strays = 0;
        tl_reading_note(&reading, column->name, TL_USE_MATCH | TL_USE_MEASURE, notes);
        if (!kind) {
            kind = kind_of(&reading);
            newest = counted;
        } else if (!differs && (differs = strcmp(kind, kind_of(&reading)) != 0)) {
            tl_buffer_printf(notes,
                             "%s is %s in run %lld and %s in run %lld; to read it alike in all "
                             "runs, use --as %s=READING\n",
                             name, kind, newest, kind_of(&reading), counted, column->name);
        }
    }
    if (strays)
        tl_buffer_printf(notes,
                         "%s has values that do not fit its reading; they are NULL, with their "
                         "text in _strays; to read all of it as recorded, use --as %s=text\n",
                         name, column->name);
    if (column->was_rounded)
        tl_buffer_printf(notes,
                         "%s has more digits than SQLite's reals hold, so it is rounded; for every "
                         "digit, use --as %s=text\n",
                         name, column->name);
    return 0;
}

static bool is_total(const tl_column *column)
{
    static const char *const labels[] = {"total", "totals", "total:", "grand total"};
    if (column->type != TL_TEXT || tl_column_is_null(column, 0))
        return false;
    for (size_t i = 0; i < TL_COUNT(labels); i++)
        if (tl_span_is_word(tl_span_trimmed(tl_column_text(column, 0)), labels[i]))
            return true;
    return false;
}

/* A report's last row often adds up the others, and would then be counted twice. It did pass, so it
 * stays a row. Only the newest run that was read is looked at. */
static void note_total_row(const tl_tapped *table, tl_buffer *notes)
{
    const tl_tapped_part *part = table->parts + table->part_count;
    while (part > table->parts && !part[-1].was_read)
        part--;
    if (part-- == table->parts || part->rowset.rows < 3 || part->rowset.schema.width < 2)
        return;
    tl_row_query query = {&(size_t){0}, 1, .offset = part->rowset.rows - 1};
    tl_cursor *cursor = NULL;
    tl_rows last;
    if (tl_cursor_open(table->reader.store, &part->rowset, &query, &cursor, NULL) == 0 &&
        tl_cursor_next(cursor, &last, NULL) == 0 && last.batch.rows && is_total(last.batch.columns))
        tl_buffer_printf(notes,
                         "the last row of %s in run %lld looks like a total, and counts as any "
                         "other row does; leave it out by its _row\n",
                         table->name, (long long)part->source.run);
    tl_cursor_close(cursor);
}

static void note_hidden(const tl_tapped *table, tl_buffer *notes)
{
    tl_buffer names = {0};
    for (size_t i = 0; i < table->width; i++)
        if (table->columns[i].was_read)
            tl_buffer_add(&names, (const void *)&table->columns[i].name, sizeof(char *));
    tl_columns_read read = {(const char *const *)names.data, names.size / sizeof(char *)};
    for (size_t i = 0; read.count && i < table->part_count; i++)
        if (table->parts[i].was_read)
            tl_row_source_note_hidden(&table->parts[i].source, table->reader.store, read, notes);
    notes->failed |= names.failed;
    tl_buffer_free(&names);
}

/* The newest first, since there may be years of them. */
static int note_taps(const tl_tapped *table, tl_buffer *notes, tl_error *error)
{
    size_t noted = 0, shown = notes->size;
    int result = 0;
    for (size_t i = table->part_count; i-- > 0 && result == 0;) {
        const tl_tapped_part *part = &table->parts[i];
        size_t before = notes->size;
        if (part->was_read || part->rowset.rows == 0)
            result = tl_row_source_note_gaps(&part->source, table->reader.store, notes, error);
        if (notes->size > before && ++noted <= TAPS_NOTED)
            shown = notes->size;
        notes->size = shown;
    }
    if (noted > TAPS_NOTED)
        tl_buffer_printf(notes, "%zu more taps of %s kept only some of its rows\n",
                         noted - TAPS_NOTED, table->name);
    return result;
}

int tl_sql_add_notes(const tl_sql_tables *tables, tl_buffer *notes, tl_error *error)
{
    int result = 0;
    for (tl_tapped *table = NULL; result == 0 && (table = tl_sql_tables_next(tables, table));) {
        for (size_t i = 0; i < table->width && result == 0; i++)
            if (table->columns[i].was_read)
                result = note_readings(table, i, notes, error);
        note_total_row(table, notes);
        note_hidden(table, notes);
        if (result == 0)
            result = note_taps(table, notes, error);
    }
    return result;
}

/* ---- Where in a query a mistake is ---- */

enum { CONTEXT = 60 }; /* bytes on each side of the place */

int tl_sql_find_name(const char *text, const char *name)
{
    tl_buffer found = {0};
    tl_sql_token token = tl_sql_next_token(text);
    for (const char *dot = strrchr(name, '.'); token.kind != TL_SQL_END;
         token = tl_sql_token_after(token)) {
        found.size = 0;
        tl_sql_unquote(token.text, &found);
        if (strcasecmp(tl_buffer_text(&found), name) == 0 ||
            (dot && strcasecmp(tl_buffer_text(&found), dot + 1) == 0))
            break;
    }
    tl_buffer_free(&found);
    return token.kind == TL_SQL_END ? -1 : (int)(token.text.data - text);
}

/* Adds the characters that begin before `end`, and returns their width. */
static int add_text(const char *at, const char *end, tl_buffer *out)
{
    int width = 0;
    while (at < end) {
        utf8proc_int32_t code;
        utf8proc_ssize_t size = utf8proc_iterate((const utf8proc_uint8_t *)at, -1, &code);
        bool printable = size > 0 && utf8proc_category(code) != UTF8PROC_CATEGORY_CC;
        tl_buffer_add(out, printable ? at : " ", printable ? (size_t)size : 1);
        width += printable ? utf8proc_charwidth(code) : 1;
        at += size > 0 ? size : 1;
    }
    return width;
}

void tl_sql_show_place(const char *text, size_t offset, tl_error *error)
{
    const char *place = text + strnlen(text, offset), *start = text;
    size_t line = 1, column = 1;
    for (const char *at = text; at < place; at++) {
        column += !tl_utf8_continues(*at);
        if (*at == '\n') {
            line++;
            column = 1;
            start = at + 1;
        }
    }
    if (place - start > CONTEXT)
        start = place - CONTEXT;
    while (start < place && tl_utf8_continues(*start))
        start++;
    size_t after = strcspn(place, "\r\n");

    tl_buffer shown = {0};
    int width = add_text(start, place, &shown);
    add_text(place, place + (after < CONTEXT ? after : CONTEXT), &shown);
    tl_error_append(error, "\n  line %zu, column %zu:\n  %s\n  %*s^", line, column,
                    tl_buffer_text(&shown), width, "");
    tl_buffer_free(&shown);
}
