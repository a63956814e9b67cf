#include "collector/sql/columns.h"

#include <sys/param.h>

#include "collector/sql/order.h"
#include "collector/sql/table_name.h"
#include "proto/value/value_text.h"

enum {
    WIDTH_MAX = 1998, /* SQLite's limit, less `_run` and `_row` */

    /* A text column is taken for numbers if one value in this many is one. A few odd cells then
     * cannot make `amount > 9` textual, nor a few digits reorder a column of names or dates. */
    NUMBERS_ONE_IN = 10,
    SAMPLED_BLOCKS = 3,
    SAMPLED_VALUES = 100, /* of each block */
};

static unsigned type_bit(const tl_field *field)
{
    return tl_is_untyped(field->type, field->scale) ? 0 : 1U << field->type;
}

static int add_column(tl_tapped *table, tl_tapped_column column, tl_error *error)
{
    tl_buffer_add(&table->column_list, &column, sizeof column);
    table->columns = (tl_tapped_column *)table->column_list.data;
    return table->column_list.failed || !column.name ? tl_fail_memory(error) : 0;
}

int tl_columns_join(tl_tapped *table, tl_tapped_part *part, bool add, tl_error *error)
{
    const tl_schema *schema = &part->rowset.schema;
    size_t most = table->width + schema->width + 1;
    tl_field *known = tl_arena_array(&table->arena, table->width + 1, sizeof *known);
    for (size_t i = 0; known && i < table->width; i++)
        known[i].name = table->columns[i].name;
    const int *matches =
        known ? tl_schema_pair(schema, &(tl_schema){known, table->width}, false, &table->arena)
              : NULL;
    part->columns = tl_arena_take(&table->arena, most * sizeof *part->columns);
    if (!matches || !part->columns)
        return tl_fail_memory(error);
    memset(part->columns, -1, most * sizeof *part->columns);

    for (size_t i = 0; i < schema->width; i++) {
        if (matches[i] >= 0) {
            part->columns[matches[i]] = (int)i;
            table->columns[matches[i]].types |= type_bit(&schema->fields[i]);
        }
        if (matches[i] >= 0 || !add)
            continue;
        if (table->width == WIDTH_MAX)
            return tl_fail(error, -E2BIG,
                           "%s has more than the %d columns that SQL can take; use "
                           "`tapline export`, or tap fewer with --columns",
                           table->name, WIDTH_MAX);
        tl_tapped_column column = {tl_arena_text(&table->names, schema->fields[i].name),
                                   .types = type_bit(&schema->fields[i])};
        int result = add_column(table, column, error);
        if (result < 0)
            return result;
        part->columns[table->width++] = (int)i;
    }
    part->known = table->width;
    return 0;
}

static bool is_taken(const tl_tapped *table, const char *name)
{
    for (size_t i = 0; i < table->width + 2; i++)
        if (sqlite3_stricmp(table->columns[i].sql_name, name) == 0)
            return true;
    return false;
}

/* SQL ignores case, so after `a` an `A` is `A_2`. A name that needs no change gets none. */
static int name_columns(tl_tapped *table, tl_error *error)
{
    tl_tapped_column *columns = table->columns;
    for (size_t i = 0; i < table->width; i++)
        if (!is_taken(table, columns[i].name))
            columns[i].sql_name = columns[i].name;
    for (size_t i = 0, number = 2; i < table->width; i++) {
        if (i == 0 || sqlite3_stricmp(columns[i].name, columns[i - 1].name) != 0)
            number = 2;
        while (!columns[i].sql_name) {
            const char *name = tl_arena_printf(&table->names, "%s_%zu", columns[i].name, number++);
            if (!name)
                return tl_fail_memory(error);
            columns[i].sql_name = is_taken(table, name) ? NULL : name;
        }
    }
    return 0;
}

static tl_sql_kind kind_of_types(unsigned types)
{
    enum { WHOLE = 1 << TL_BOOL | 1 << TL_INT, REAL = 1 << TL_FLOAT | 1 << TL_DOUBLE };
    static const unsigned allowed[] = {
        [TL_IN_INTEGER] = WHOLE,
        [TL_IN_REAL] = WHOLE | REAL,
        [TL_IN_UNSIGNED] = WHOLE | 1 << TL_UINT,
        [TL_IN_NUMERAL] = WHOLE | REAL | 1 << TL_UINT | 1 << TL_DECIMAL,
        [TL_IN_TEXT] = 1 << TL_DATE,
        [TL_IN_INSTANT] = 1 << TL_DATE | 1 << TL_TIMESTAMP | 1 << TL_TIMESTAMPTZ,
        [TL_IN_BLOB] = 1 << TL_BYTES,
    };
    for (size_t kind = 0; kind < TL_COUNT(allowed); kind++)
        if (!(types & ~allowed[kind]))
            return (tl_sql_kind)kind;
    return TL_IN_TEXT;
}

typedef struct {
    size_t values, numbers; /* blanks count as neither */
} sample;

static void count_numbers(const tl_column_builder *decoded, sample *found)
{
    tl_column column = tl_column_builder_view(decoded);
    size_t end = found->values + SAMPLED_VALUES;
    for (size_t row = 0; row < decoded->rows && found->values < end; row++) {
        tl_span text = tl_column_text(&column, row);
        if (tl_column_is_null(&column, row) || text.size == 0)
            continue;
        found->values++;
        found->numbers += tl_text_is_number(text);
    }
}

/* Most columns are told by the directory alone. */
static int sample_column(tl_stored_block *reader, size_t place, tl_column_builder *scratch,
                         sample *found, tl_error *error)
{
    tl_block_column stored = tl_stored_block_column(reader, place);
    size_t weight = MIN(reader->rows - stored.nulls, SAMPLED_VALUES);
    bool numbers =
        (stored.ranges & TL_RANGE_NUMBERS) || kind_of_types(1U << stored.type) < TL_IN_TEXT;
    if (weight == 0 || (stored.type == TL_TEXT && stored.text_size == 0))
        return 0;
    if (numbers || stored.type != TL_TEXT ||
        ((stored.ranges & TL_RANGE_KEYS) &&
         stored.least_key >= tl_block_text_key(tl_span_of(":")))) {
        found->values += weight;
        found->numbers += numbers ? weight : 0;
        return 0;
    }
    int result = tl_stored_block_read(reader, place, NULL, reader->rows, scratch, error);
    if (result == 0)
        count_numbers(scratch, found);
    return result;
}

/* Looks at every text column, or else only at those in which no value has been seen yet. */
static int sample_block(tl_tapped *table, const tl_tapped_block *block, bool every, sample *samples,
                        tl_error *error)
{
    tl_column_builder scratch = {0};
    int result = 0;
    for (size_t i = 0; i < table->width && result == 0; i++) {
        const tl_tapped_column *column = &table->columns[i];
        int place = tl_tapped_place(block, i);
        if (place < 0 || !(column->types & 1U << TL_TEXT) || (!every && samples[i].values))
            continue;
        result = table->reader.row ? 0 : tl_tapped_fetch(table, block, error);
        if (result == 0)
            result = sample_column(&table->reader, (size_t)place, &scratch, &samples[i], error);
    }
    tl_stored_block_close(&table->reader);
    tl_column_builder_free(&scratch);
    /* Damage is reported by a query that needs those rows, and stops no other. */
    return result == -EBADMSG ? 0 : result;
}

static int choose_kinds(tl_tapped *table, tl_error *error)
{
    sample *samples = tl_arena_array(&table->arena, table->width + 1, sizeof *samples);
    int result = samples ? 0 : tl_fail_memory(error);
    size_t count = table->block_count, stride = MAX(count / (SAMPLED_BLOCKS - 1), 1);
    for (size_t i = 0; i < count && result == 0; i++)
        result = sample_block(table, &table->blocks[i], i % stride == 0 || i + 1 == count, samples,
                              error);
    /* A column may be only in blocks whose rows another tap stands for. */
    for (const tl_tapped_block *block = table->blocks; block < table->blocks + count; block++)
        if (block == table->blocks || block->siblings != block[-1].siblings)
            for (size_t i = 0; i < block->sibling_count && result == 0; i++)
                result = sample_block(table, &block->siblings[i], false, samples, error);
    for (size_t i = 0; i < table->width && result == 0; i++) {
        bool numbers =
            samples[i].numbers && samples[i].numbers * NUMBERS_ONE_IN >= samples[i].values;
        table->columns[i].kind = numbers ? TL_IN_NUMERAL : kind_of_types(table->columns[i].types);
    }
    return result;
}

int tl_columns_settle(tl_tapped *table, tl_error *error)
{
    int result = add_column(table, (tl_tapped_column){"_run", "_run"}, error);
    if (result == 0)
        result = add_column(table, (tl_tapped_column){"_row", "_row"}, error);
    if (result == 0)
        result = name_columns(table, error);
    return result < 0 ? result : choose_kinds(table, error);
}

const char *tl_sql_kind_collation(tl_sql_kind kind)
{
    if (kind == TL_IN_NUMERAL || kind == TL_IN_UNSIGNED)
        return TL_SQL_NUMBER_ORDER;
    return kind == TL_IN_INSTANT ? TL_SQL_INSTANT_ORDER : "binary";
}

void tl_columns_declare(const tl_tapped *table, tl_buffer *out)
{
    static const char *const types[] = {
        [TL_IN_INTEGER] = "INTEGER", [TL_IN_REAL] = "NUMERIC", [TL_IN_UNSIGNED] = "TEXT",
        [TL_IN_NUMERAL] = "TEXT",    [TL_IN_TEXT] = "TEXT",    [TL_IN_INSTANT] = "TEXT",
        [TL_IN_BLOB] = "BLOB"};
    tl_buffer_add_text(out, "CREATE TABLE x(");
    for (size_t i = 0; i < table->width + 2; i++) {
        const tl_tapped_column *column = &table->columns[i];
        bool hidden = i >= table->width && table->width && tl_table_name_tap(table->name);
        char *text =
            sqlite3_mprintf("\"%w\" %s%s COLLATE %s%c", column->sql_name, types[column->kind],
                            hidden ? " HIDDEN" : "", tl_sql_kind_collation(column->kind),
                            i == tl_tapped_row_column(table) ? ')' : ',');
        tl_buffer_add_text(out, text ? text : "");
        out->failed |= !text;
        sqlite3_free(text);
    }
}
