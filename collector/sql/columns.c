#include "collector/sql/columns.h"

#include "proto/base/hash_table.h"

enum { WIDTH_MAX = 2000 - TL_ADDED_COLUMNS }; /* SQLite's limit */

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

/* Takes a name, unless it is taken or memory runs out. SQL ignores the case of ASCII letters. */
static bool take_name(tl_hash_table *taken, const char *name, tl_buffer *key)
{
    key->size = 0;
    for (; *name; name++)
        tl_buffer_add_byte(key, *name >= 'A' && *name <= 'Z' ? (char)(*name | ' ') : *name);
    size_t count = taken->count;
    uint32_t number = tl_hash_table_add(taken, tl_buffer_span(key));
    key->failed |= number == TL_NO_KEY;
    return number == count;
}

/* After `a`, an `A` is `A_2`. A name that needs no change gets none. */
static int name_columns(tl_tapped *table, tl_error *error)
{
    tl_tapped_column *columns = table->columns;
    tl_hash_table taken = {0};
    tl_buffer key = {0};
    for (size_t i = 0; i < TL_ADDED_COLUMNS; i++)
        take_name(&taken, columns[table->width + i].name, &key);
    for (size_t i = 0; i < table->width; i++)
        if (take_name(&taken, columns[i].name, &key))
            columns[i].sql_name = columns[i].name;
    for (size_t i = 0, number = 2; i < table->width; i++) {
        if (i == 0 || sqlite3_stricmp(columns[i].name, columns[i - 1].name) != 0)
            number = 2;
        while (!columns[i].sql_name && !key.failed) {
            const char *name = tl_arena_printf(&table->names, "%s_%zu", columns[i].name, number++);
            key.failed |= !name;
            columns[i].sql_name = name && take_name(&taken, name, &key) ? name : NULL;
        }
    }
    int result = key.failed ? tl_fail_memory(error) : 0;
    tl_hash_table_free(&taken);
    tl_buffer_free(&key);
    return result;
}

int tl_columns_settle(tl_tapped *table, tl_error *error)
{
    static const tl_tapped_column added[TL_ADDED_COLUMNS] = {
        {"_run", "_run"}, {"_row", "_row"}, {"_strays", "_strays", 1 << TL_TEXT}};
    int result = 0;
    for (size_t i = 0; i < TL_ADDED_COLUMNS && result == 0; i++)
        result = add_column(table, added[i], error);
    return result < 0 ? result : name_columns(table, error);
}
