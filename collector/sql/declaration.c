#include "collector/sql/declaration.h"

#include "collector/sql/parts.h"
#include "collector/sql/table_name.h"
#include "collector/sql/token.h"
#include "proto/base/names.h"
#include "proto/value/value_text.h"

enum {
    WHOLE = 1 << TL_BOOL | 1 << TL_INT,
    REAL = 1 << TL_FLOAT | 1 << TL_DOUBLE,
    WIDE = 1 << TL_UINT | 1 << TL_DECIMAL, /* may be too great for an integer */
    CLOCKED = 1 << TL_TIMESTAMP | 1 << TL_TIMESTAMPTZ,
    WRITTEN = CLOCKED | 1 << TL_DATE | 1 << TL_TIME | 1 << TL_GUID,

    VALUES_SAMPLED = 64,
};

/* ---- What a query can use ---- */

static bool is_token(tl_sql_token token, const char *text)
{
    return token.text.size == strlen(text) &&
           sqlite3_strnicmp(token.text.data, text, (int)token.text.size) == 0;
}

static bool may_use_every_column(const char *query)
{
    if (!query)
        return true;
    tl_sql_token token = tl_sql_next_token(query);
    for (tl_sql_token next; token.kind != TL_SQL_END; token = next) {
        next = tl_sql_token_after(token);
        if (is_token(token, "natural") || is_token(token, "pragma") ||
            (is_token(token, "*") && (is_token(next, ",") || is_token(next, "from"))))
            return true;
    }
    return false;
}

static bool may_name(const char *query, const char *name)
{
    return strcasestr(query, name) || strpbrk(name, "\"'`");
}

static bool is_among(tl_sql_token token, const char *const *words)
{
    while (*words && !is_token(token, *words))
        words++;
    return *words;
}

/* Whether the name stands before a number in quotes, as in `id NOT IN ('7')`. */
static bool precedes_quoted_number(const char *query, const char *name)
{
    static const char *const between[] = {"not", "in", "is", "between", "when", NULL};
    tl_buffer text = {0};
    bool named = false, found = false;
    for (tl_sql_token token = tl_sql_next_token(query); token.kind != TL_SQL_END && !found;
         token = tl_sql_token_after(token)) {
        if (token.kind == TL_SQL_SYMBOL || is_among(token, between))
            continue;
        text.size = 0;
        tl_sql_unquote(token.text, &text);
        found = named && token.kind == TL_SQL_STRING && tl_text_is_number(tl_buffer_span(&text));
        named = token.kind == TL_SQL_NAME && sqlite3_stricmp(tl_buffer_text(&text), name) == 0;
    }
    tl_buffer_free(&text);
    return found;
}

/* Whether it is one SELECT of count(DISTINCT ...), with no other call and no subquery. SQLite tells
 * a table of a SELECT DISTINCT, but not of this. */
static bool only_counts_distinct(const char *query)
{
    int selects = 0, counts = 0;
    tl_sql_token last = {0}, token = tl_sql_next_token(query);
    for (tl_sql_token next; token.kind != TL_SQL_END; last = token, token = next) {
        next = tl_sql_token_after(token);
        selects += is_token(token, "select");
        if (is_token(token, "(") && !(is_token(last, "count") && is_token(next, "distinct")))
            return false;
        counts += is_token(token, "(");
    }
    return selects == 1 && counts > 0;
}

/* ---- Timestamps ---- */

/* The directory shows that most columns have none: they hold numbers, words or dates. */
static bool may_hold_timestamps(const tl_block_column *stored, size_t rows)
{
    return stored->type == TL_TEXT && !(stored->ranges & TL_RANGE_NUMBERS) &&
           stored->text_size != (rows - stored->nulls) * strlen("2026-01-31") &&
           !((stored->ranges & TL_RANGE_KEYS) &&
             stored->least_key >= tl_block_text_key(tl_span_of(":")));
}

static bool begins_with_timestamps(const tl_column_builder *decoded)
{
    tl_column column = tl_column_builder_view(decoded);
    tl_evidence evidence = {0};
    for (size_t row = 0; row < decoded->rows && evidence.values < VALUES_SAMPLED; row++)
        if (!tl_column_is_null(&column, row))
            tl_evidence_add(&evidence, tl_column_text(&column, row));
    return evidence.has_clock;
}

static bool is_read_as_text(const tl_tapped *table, const tl_tapped_column *column)
{
    for (size_t i = table->overrides.count; i-- > 0;)
        if (tl_name_equal(table->overrides.items[i].column, column->name))
            return table->overrides.items[i].as == TL_AS_TEXT;
    return false;
}

/* A collation is declared once for all runs. Readings of them all would take too long, so the start
 * of each run decides. `instant` orders other text as `binary` does. */
static int find_timestamps(tl_tapped *table, const tl_tapped_block *block, const char *query,
                           tl_error *error)
{
    tl_stored_block *reader = &table->reader;
    tl_column_builder decoded = {0};
    int result = 0;
    for (size_t i = 0; i < table->width && result == 0; i++) {
        tl_tapped_column *column = &table->columns[i];
        int place = tl_tapped_place(block, i);
        if (place < 0 || column->order != TL_BY_BYTES || !(column->types & 1 << TL_TEXT) ||
            (query && !may_name(query, column->sql_name)) || is_read_as_text(table, column))
            continue;
        if (!reader->row && (result = tl_tapped_fetch(table, block, error)) < 0)
            break;
        tl_block_column stored = tl_stored_block_column(reader, (size_t)place);
        if (!may_hold_timestamps(&stored, reader->rows))
            continue;
        result = tl_stored_block_read(reader, (size_t)place, NULL, reader->rows, &decoded, error);
        if (result == 0 && begins_with_timestamps(&decoded))
            column->order = TL_BY_INSTANT;
    }
    tl_stored_block_close(reader);
    tl_column_builder_free(&decoded);
    /* Damage is reported by a query that needs those rows, and stops no other. */
    return result == -EBADMSG ? 0 : result;
}

static int choose_orders(tl_tapped *table, const char *query, tl_error *error)
{
    for (tl_tapped_column *column = table->columns; column < table->columns + table->width;
         column++) {
        if (is_read_as_text(table, column))
            column->types = 1 << TL_TEXT;
        else if (column->types & CLOCKED)
            column->order = TL_BY_INSTANT;
        else if ((column->types & WIDE) && !(column->types & 1 << TL_TEXT))
            column->order = TL_BY_NUMBER;
    }
    int result = 0;
    for (size_t i = 0; i < table->part_count && result == 0; i++)
        if (table->parts[i].rowset.block_count > 0)
            result = find_timestamps(table, &(tl_tapped_block){&table->parts[i]}, query, error);
    return result;
}

/* ---- Strays ---- */

/* SQLite has no NaN, so it is a stray here. A block that has one has no range of numbers. */
static int find_nan(tl_tapped *table, tl_tapped_part *part, const bool *reals, bool *found,
                    tl_error *error)
{
    int result = 0;
    for (size_t block = 0; block < part->rowset.block_count && result == 0 && !*found; block++) {
        result = tl_stored_block_open(&table->reader, &part->rowset, block, error);
        for (size_t i = 0; i < part->rowset.schema.width && result == 0; i++) {
            int place = reals[i] ? tl_rowset_place(&part->rowset, block, i) : -1;
            if (place < 0)
                continue;
            tl_block_column stored = tl_stored_block_column(&table->reader, (size_t)place);
            *found |= !(stored.ranges & TL_RANGE_NUMBERS) && stored.nulls < table->reader.rows;
        }
        tl_stored_block_close(&table->reader);
    }
    return result;
}

static int find_strays(tl_tapped *table, tl_tapped_part *part, bool *found, tl_error *error)
{
    bool *reals = tl_arena_array(&table->arena, part->rowset.schema.width + 1, sizeof *reals);
    bool any_real = false;
    if (!reals)
        return tl_fail_memory(error);
    for (size_t i = 0; i < table->width && !*found; i++) {
        tl_reading reading;
        int result = tl_tapped_reading(table, part, i, &reading, error);
        if (result < 0)
            return result;
        int own = tl_tapped_own_column(part, i);
        *found = reading.strays > 0;
        if (own >= 0 && tl_type_is_real(reading.type))
            any_real = reals[own] = true;
    }
    return any_real ? find_nan(table, part, reals, found, error) : 0;
}

/* ---- The statement ---- */

/* A column that may hold both text and numbers has no affinity, which SQLite spells BLOB.
 * condition.h says why. */
static const char *declared_type(unsigned types)
{
    if (!(types & ~WHOLE))
        return "INTEGER";
    if (!(types & ~(WHOLE | REAL)))
        return "NUMERIC";
    return types & ~WRITTEN ? "BLOB" : "TEXT";
}

/* The table sees only the plain comparisons of WHERE and ON. For a quoted number elsewhere to count
 * as a number, its column needs the affinity of what it is read as. */
static unsigned types_of(tl_tapped *table, size_t column, const char *query)
{
    unsigned recorded = table->columns[column].types, read = 0;
    if (!query || column >= table->width ||
        !precedes_quoted_number(query, table->columns[column].sql_name))
        return recorded;
    for (size_t i = 0; i < table->part_count; i++) {
        tl_reading reading;
        if (tl_tapped_own_column(&table->parts[i], column) < 0)
            continue;
        if (tl_tapped_reading(table, &table->parts[i], column, &reading, NULL) < 0)
            return recorded;
        read |= 1U << (reading.type == TL_DECIMAL && reading.scale ? TL_DOUBLE : reading.type);
    }
    return read;
}

static void add_column(const tl_tapped_column *column, unsigned types, bool hidden, tl_buffer *out)
{
    char *text = sqlite3_mprintf("\"%w\" %s%s COLLATE %s", column->sql_name, declared_type(types),
                                 hidden ? " HIDDEN" : "", tl_sql_order_names[column->order]);
    tl_buffer_add_text(out, text ? text : "");
    out->failed |= !text;
    sqlite3_free(text);
}

int tl_tapped_declare(tl_tapped *table, const char *only_query, tl_buffer *out, tl_error *error)
{
    bool every = may_use_every_column(only_query), has_strays = false;
    table->ignores_repeats = only_query && only_counts_distinct(only_query);
    int result = choose_orders(table, every ? NULL : only_query, error);
    for (size_t i = table->part_count; every && !has_strays && result == 0 && i-- > 0;)
        result = find_strays(table, &table->parts[i], &has_strays, error);
    if (result < 0 && result != -EBADMSG)
        return result;

    bool of_one_tap = table->width && tl_table_name_tap(table->name);
    for (size_t i = 0; i < table->width + TL_ADDED_COLUMNS; i++) {
        bool hidden =
            i == table->width + TL_STRAYS_COLUMN ? !has_strays : i >= table->width && of_one_tap;
        tl_buffer_add_text(out, i ? "," : "CREATE TABLE x(");
        add_column(&table->columns[i], types_of(table, i, only_query), hidden, out);
    }
    tl_buffer_add_byte(out, ')');
    return out->failed ? tl_fail_memory(error) : 0;
}
