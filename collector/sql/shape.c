#include "collector/sql/shape.h"

#include "collector/sql/packed.h"

enum { TOP_ROWS_MAX = 1 << 16, GROUPED_BYTES_MAX = 512 << 20, GROUPED_ROW_OVERHEAD = 21 };

/* The results of sqlite3_vtab_distinct. */
enum { ORDER_BY, GROUP_BY, DISTINCT, DISTINCT_IN_ORDER };

/* The rows that LIMIT and OFFSET take together, or 0 if that is unknown or too many. */
static uint32_t rows_wanted(sqlite3_index_info *info)
{
    int64_t rows = 0;
    bool limited = false;
    for (int i = 0; i < info->nConstraint; i++) {
        int kind = info->aConstraint[i].op;
        if (kind != SQLITE_INDEX_CONSTRAINT_LIMIT && kind != SQLITE_INDEX_CONSTRAINT_OFFSET)
            continue;
        sqlite3_value *value = NULL;
        if (sqlite3_vtab_rhs_value(info, i, &value) != SQLITE_OK ||
            sqlite3_value_type(value) != SQLITE_INTEGER ||
            (uint64_t)sqlite3_value_int64(value) > TOP_ROWS_MAX)
            return 0;
        rows += sqlite3_value_int64(value);
        limited |= kind == SQLITE_INDEX_CONSTRAINT_LIMIT;
    }
    return limited ? (uint32_t)rows : 0;
}

/* The first block stands for the others. If it misleads, the table's own limit still holds. */
static bool fits_in_memory(tl_tapped *table, uint64_t used_columns)
{
    if (table->block_count == 0 || tl_tapped_fetch(table, table->blocks, NULL) < 0) {
        tl_stored_block_close(&table->reader);
        return false;
    }
    size_t row_size = GROUPED_ROW_OVERHEAD;
    for (; used_columns; used_columns &= used_columns - 1) {
        int place = tl_tapped_place(table->blocks, (size_t)__builtin_ctzll(used_columns));
        row_size += TL_PACKED_OVERHEAD;
        if (place >= 0)
            row_size += tl_stored_block_column(&table->reader, (size_t)place).text_size /
                        (table->reader.rows ?: 1);
    }
    tl_stored_block_close(&table->reader);
    return table->rows <= GROUPED_BYTES_MAX / row_size;
}

tl_sql_shape tl_sql_shape_choose(tl_tapped *table, sqlite3_index_info *info, bool exact)
{
    tl_sql_shape shape = {.used = info->colUsed};
    bool knows_columns = !(shape.used >> TL_SHAPE_COLUMNS_MAX);
    if (table->ignores_repeats && knows_columns)
        return (tl_sql_shape){TL_DISTINCT, .used = shape.used};
    if (info->nOrderBy == 0 || info->nOrderBy > TL_SHAPE_TERMS_MAX)
        return shape;
    for (int i = 0; i < info->nOrderBy; i++) {
        int column = info->aOrderBy[i].iColumn;
        if (column < 0 || column >= TL_SHAPE_COLUMNS_MAX)
            return shape;
        shape.terms[i].column = (uint8_t)column;
        shape.terms[i].descending = info->aOrderBy[i].desc;
    }
    shape.term_count = (uint8_t)info->nOrderBy;

    int purpose = sqlite3_vtab_distinct(info);
    shape.limit = purpose == ORDER_BY && exact ? rows_wanted(info) : 0;
    if (shape.limit)
        shape.kind = TL_TOP;
    else if (!knows_columns)
        shape.kind = TL_AS_STORED;
    else if (purpose == DISTINCT)
        shape.kind = TL_DISTINCT;
    else if (purpose != ORDER_BY && fits_in_memory(table, shape.used))
        shape.kind = TL_GROUPED;
    info->orderByConsumed = shape.kind == TL_GROUPED;
    return shape;
}
