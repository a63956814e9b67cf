#include "collector/rows/examples.h"

#include "collector/rows/rowset.h"
#include "proto/wire/wire.h"

static bool read_columns(const Tapline__Examples *stored, tl_arena *arena, tl_schema *schema)
{
    tl_field *fields = tl_arena_array(arena, stored->n_columns, sizeof *fields);
    for (size_t i = 0; fields && i < stored->n_columns; i++)
        fields[i].name = stored->columns[i];
    *schema = (tl_schema){fields, stored->n_columns};
    return fields;
}

static bool add_row(tl_example_list *list, const Tapline__Examples__Row *row, tl_arena *arena)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->rows[i].position == row->position)
            return true;
    tl_value *cells = tl_arena_array(arena, row->n_cells, sizeof *cells);
    for (size_t i = 0; cells && i < row->n_cells; i++) {
        cells[i].null = row->cells[i]->kind_case != TAPLINE__CELL__KIND_DATA;
        if (!cells[i].null)
            cells[i].text = tl_wire_span(row->cells[i]->data);
    }
    list->rows[list->count++] = (tl_example_row){row->position, cells};
    return cells;
}

/* Any publisher may have sent them, so every number is checked. Returns false for lack of memory.
 */
static bool choose(const Tapline__Examples *stored, const char *column, size_t most,
                   tl_arena *arena, tl_example_list *list)
{
    list->rows = tl_arena_array(arena, stored->n_example_rows, sizeof *list->rows);
    if (!list->rows || !read_columns(stored, arena, &list->schema))
        return false;
    int wanted = column ? tl_schema_find(&list->schema, column, NULL) : 0;
    for (size_t i = 0; wanted >= 0 && list->count < most && i < stored->n_example_rows &&
                       i < stored->n_example_columns;
         i++) {
        uint32_t row = stored->example_rows[i];
        if (row < stored->n_rows && stored->rows[row]->n_cells == stored->n_columns &&
            (!column || stored->example_columns[i] == (uint32_t)wanted) &&
            !add_row(list, stored->rows[row], arena))
            return false;
    }
    return true;
}

/* Processes may differ in their columns, so the examples are those of the first that has any. */
int tl_examples_read(tl_store *store, int64_t run, const tl_path_name *path, const char *column,
                     size_t most, tl_arena *arena, tl_example_list *list, tl_error *error)
{
    *list = (tl_example_list){0};
    sqlite3_stmt *row = tl_store_select(
        store,
        "SELECT e.data FROM examples e JOIN paths p ON p.id = e.path"
        " WHERE p.id IN " TL_SOURCE_PATHS " ORDER BY p.open_clock, p.id",
        tl_sql_int(run), tl_sql_text(path->package_path), tl_sql_text(path->id_string));
    while (list->count == 0 && tl_store_step(store, row)) {
        const Tapline__Examples *stored =
            tl_wire_unpack(&tapline__examples__descriptor, tl_sql_column_span(row, 0), arena);
        if (stored && !choose(stored, column, most, arena, list))
            tl_store_fail_memory(store);
    }
    tl_store_finish(store, row);
    return tl_store_check(store, error);
}
