#include "collector/answers/runs/paths.h"

#include "collector/rows/rowset.h"
#include <stdlib.h>

static const tl_field fields[TL_PATH_FIELDS] = {
    {"package_path", TL_TEXT},
    {"dataflow_path_id_string", TL_TEXT},
    {"source_component_name", TL_TEXT},
    {"destination_component_name", TL_TEXT},
    {"rows_sent", TL_INT},
    {"columns", TL_TEXT, TL_LIST},
    {"column_types", TL_TEXT, TL_LIST},
    {"masked_columns", TL_TEXT, TL_LIST},
    {"last_rows", TL_INT},
};
const tl_schema tl_path_schema = {fields, TL_PATH_FIELDS};

/* Of the openings that are selected, the id of the newest schema that is the path's own. */
#define OWN_SCHEMA "max((SELECT max(id) FROM schemas WHERE path = p.id AND NOT derived))"

/* Its fields are in `arena`. Returns false if there is no memory for them. */
static bool read_schema(tl_store *store, int64_t id, tl_arena *arena, tl_schema *schema)
{
    bool whole = tl_stored_schema_read(store, id, arena, schema);
    for (size_t i = 0; i < schema->width; i++) {
        tl_field *field = (tl_field *)&schema->fields[i];
        if (tl_is_untyped(field->type, field->scale))
            field->scale = 0;
        if (!tl_type_is_valid((int)field->type, field->scale))
            *field = (tl_field){field->name, TL_BYTES};
    }
    return whole;
}

static tl_value list_value(tl_table *table, tl_buffer *list)
{
    const char *copy = tl_arena_copy(&table->text, list->data, list->size);
    table->cells.failed |= !copy || list->failed;
    tl_value value =
        copy && list->size ? (tl_value){.text = {copy, list->size}} : tl_text_value(NULL);
    tl_buffer_free(list);
    return value;
}

static void set_columns(tl_table *table, tl_value *row, const tl_schema *columns)
{
    tl_buffer names = {0}, types = {0};
    for (size_t i = 0; i < columns->width; i++) {
        tl_buffer_printf(&names, "%s%c", columns->fields[i].name, 0);
        tl_buffer_printf(&types, "%s%c", tl_type_name(columns->fields[i].type), 0);
    }
    row[TL_PATH_COLUMNS] = list_value(table, &names);
    row[TL_PATH_TYPES] = list_value(table, &types);
}

void tl_paths_read(tl_store *store, int64_t run, int64_t limit, tl_table *table)
{
    /* The id of a path's schema waits in the place of its columns, as text. */
    size_t first = table->rows;
    tl_table_read(
        table, store,
        tl_store_select(
            store,
            "SELECT package_path, id_string, source, destination, rows, own, NULL,"
            " coalesce((SELECT group_concat(name || char(0), '') FROM (SELECT DISTINCT f.name"
            "  FROM json_each(openings) o JOIN schemas s ON s.path = o.value"
            "  JOIN fields f ON f.schema = s.id WHERE f.masked)), ''),"
            " (SELECT coalesce(sum(b.rows), 0) FROM json_each(openings) o"
            "  JOIN blocks b ON b.path = o.value AND b.tap IS NULL)"
            " FROM (SELECT t.package_path, p.id_string, p.source, p.destination,"
            "  iif(max(p.uncounted), -1, sum(p.rows)) AS rows,"
            " " OWN_SCHEMA " AS own, json_group_array(p.id) AS openings,"
            "  min(p.open_clock) AS opened, min(p.id) AS first"
            "  FROM paths p JOIN tasks t ON t.id = p.task WHERE p.run = ?1 AND p.id_string <> ''"
            "  GROUP BY t.package_path, p.id_string ORDER BY opened NULLS LAST, first LIMIT ?2)"
            " ORDER BY opened NULLS LAST, first",
            tl_sql_int(run), tl_sql_int(limit)));

    tl_arena arena = {0};
    for (size_t i = first; i < table->rows; i++, tl_arena_clear(&arena)) {
        tl_value *row = tl_table_row(table, i);
        row[TL_PATH_ROWS] = tl_count_value(row[TL_PATH_ROWS].integer);
        tl_schema columns;
        int64_t schema = strtoll(row[TL_PATH_COLUMNS].text.data, NULL, 10);
        table->cells.failed |= !read_schema(store, schema, &arena, &columns);
        set_columns(table, row, &columns);
    }
    tl_arena_free(&arena);
}

void tl_paths_add(tl_table *table, const tl_path_name *name, const tl_schema *columns)
{
    tl_value row[TL_PATH_FIELDS];
    for (size_t i = 0; i < TL_PATH_FIELDS; i++)
        row[i] = (tl_value){.null = true};
    row[TL_PATH_PACKAGE_PATH] = tl_text_value(name->package_path);
    row[TL_PATH_ID_STRING] = tl_text_value(name->id_string);
    row[TL_PATH_SOURCE] = tl_text_value(name->source);
    set_columns(table, row, columns);
    tl_table_add(table, row);
}

int tl_path_columns(tl_store *store, int64_t run, const tl_path_name *path, tl_arena *arena,
                    tl_schema *columns, tl_error *error)
{
    int64_t schema = tl_store_int(
        store, "SELECT " OWN_SCHEMA " FROM paths p WHERE p.id IN " TL_SOURCE_PATHS, tl_sql_int(run),
        tl_sql_text(path->package_path), tl_sql_text(path->id_string));
    bool whole = read_schema(store, schema, arena, columns);
    int result = tl_store_check(store, error);
    return result == 0 && !whole ? tl_fail_memory(error) : result;
}
