#include "collector/rows/forms.h"

tl_form *tl_stored_form(tl_store *store, int64_t schema, tl_arena *arena)
{
    sqlite3_stmt *row = tl_store_select(
        store, "SELECT form FROM schemas WHERE id = ? AND form IS NOT NULL", tl_sql_int(schema));
    tl_form *form = tl_store_step(store, row) ? tl_wire_unpack(&tapline__form__descriptor,
                                                               tl_sql_column_span(row, 0), arena)
                                              : NULL;
    tl_store_finish(store, row);
    return form;
}

bool tl_stored_title(tl_store *store, int64_t schema, tl_buffer *out)
{
    sqlite3_stmt *row =
        tl_store_select(store, "SELECT title FROM schemas WHERE id = ?", tl_sql_int(schema));
    tl_span title = tl_store_step(store, row) ? tl_sql_column_span(row, 0) : tl_span_of("");
    tl_buffer_add(out, title.data, title.size);
    tl_store_finish(store, row);
    return title.size > 0;
}

int64_t tl_last_schema_beside(tl_store *store, int64_t schema)
{
    return tl_store_int(store,
                        "SELECT max(id) FROM schemas WHERE form IS NOT NULL"
                        " AND path = (SELECT path FROM schemas WHERE id = ?)",
                        tl_sql_int(schema));
}
