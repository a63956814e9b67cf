/* One INSERT of many rows is several times as fast as ODBC's arrays of parameters, which drivers
 * send as a statement for each row. One that is refused is halved until the bad rows stand alone.
 */
#include "agent/runtime/database/writer.h"

#include <float.h>

#include "proto/base/names.h"
#include "proto/value/digits.h"
#include "proto/value/value_text.h"

enum { MARKERS_MAX = 2000 }; /* SQL Server takes 2,100 */
enum { STOPPED = 1 };

/* Whether SQLite turns a long number into a double here, though the column is not called one. By
 * its rules of affinity, that is any type but these, such as STRING or DATE. */
static bool rounds_quietly(const tl_db_writer *self, size_t column)
{
    static const char *const words[] = {"char", "clob", "text", "blob", "real", "floa", "doub"};
    const char *type = self->columns.type_names[column];
    bool plain = !*type;
    for (size_t i = 0; i < TL_COUNT(words); i++)
        plain |= tl_name_contains(type, words[i]);
    return self->db->dialect == TL_DB_SQLITE && (!plain || tl_name_contains(type, "int"));
}

static int check_digits(const tl_column *column, const tl_value *value, tl_error *error)
{
    char room[TL_VALUE_TEXT_MAX];
    tl_span text = {room, 0};
    if (column->type == TL_TEXT)
        text = value->text;
    else if (column->type == TL_DECIMAL || column->type == TL_UINT)
        text.size = tl_value_format(column->type, column->scale, value, room);
    tl_numeral numeral;
    if (text.size <= DBL_DIG || !tl_numeral_read(text, &numeral) || numeral.count <= DBL_DIG ||
        (numeral.scale == 0 && tl_value_parse(TL_INT, 0, text, &(tl_value){0}) == 0))
        return 0;
    return tl_fail(error, -EDOM,
                   "SQLite would round '%.*s' to %d digits; declare the column as TEXT or REAL",
                   (int)text.size, text.data, DBL_DIG);
}

/* The SQL that stands in place of a cell's marker, or NULL. */
static const char *default_of(const tl_db_writer *self, size_t fill, size_t row)
{
    return self->defaults && tl_column_is_null(&self->values.columns[fill], row)
               ? self->defaults[self->fills[fill].target]
               : NULL;
}

static bool takes_defaults(const tl_db_writer *self, size_t first, size_t rows)
{
    for (size_t i = 0; self->defaults && i < self->fill_count; i++)
        for (size_t row = first; self->defaults[self->fills[i].target] && row < first + rows; row++)
            if (default_of(self, i, row))
                return true;
    return false;
}

static int prepare(tl_db_writer *self, tl_db_statement *insert, size_t first, size_t rows,
                   tl_error *error)
{
    tl_buffer sql = {0};
    tl_buffer_printf(&sql, "INSERT INTO %s (", self->table);
    for (size_t i = 0; i < self->fill_count; i++) {
        tl_buffer_add_text(&sql, i ? ", " : "");
        tl_db_quote(self->db, tl_span_of(self->columns.fields[self->fills[i].target].name), &sql);
    }
    size_t markers = 0;
    for (size_t row = first; row < first + rows; row++) {
        for (size_t i = 0; i < self->fill_count; i++) {
            const char *value = default_of(self, i, row);
            tl_buffer_add_text(&sql, i ? "," : row == first ? ") VALUES (" : "),(");
            tl_buffer_add_text(&sql, value ?: "?");
            markers += !value;
        }
    }
    tl_buffer_add_byte(&sql, ')');
    insert->db = self->db;
    int result = sql.failed ? tl_fail_memory(error)
                            : tl_db_statement_prepare(insert, tl_buffer_text(&sql), markers, error);
    tl_buffer_free(&sql);
    return result;
}

static int set_row(const tl_db_writer *self, tl_db_statement *insert, size_t *marker, size_t row,
                   tl_error *error)
{
    for (size_t i = 0; i < self->fill_count; i++) {
        if (default_of(self, i, row))
            continue;
        const tl_db_fill *fill = &self->fills[i];
        const tl_column *column = &self->values.columns[i];
        tl_value value = tl_column_value(column, row);
        int result = fill->rounds && !value.null ? check_digits(column, &value, error) : 0;
        if (result == 0)
            result = tl_db_statement_set(insert, (*marker)++, column->type, column->scale, &value,
                                         error);
        if (result < 0) {
            tl_error_prefix(error, "column '%s'", self->columns.fields[fill->target].name);
            return result;
        }
    }
    return 0;
}

/* Inserts 2^`size` rows. Returns 0, STOPPED or a failure. */
static int insert_rows(tl_db_writer *self, size_t first, int size, tl_error *error)
{
    size_t rows = (size_t)1 << size, marker = 0;
    int result = 0;
    for (size_t row = first; result == 0 && row < first + rows; row++)
        result = tl_db_values_check(&self->values, row, error);
    tl_db_statement once = {0};
    tl_db_statement *insert = takes_defaults(self, first, rows) ? &once : &self->inserts[size];
    if (result == 0 && !insert->handle)
        result = prepare(self, insert, first, rows, error);
    for (size_t row = first; result == 0 && row < first + rows; row++)
        result = set_row(self, insert, &marker, row, error);
    if (result == 0)
        result = tl_db_statement_load(insert, error);
    tl_db_statement_free(&once);
    if (size == 0 && (result == -EDOM || result == -ECONNABORTED))
        return self->refused(self->owner, first, result == -EDOM, error) ? 0 : STOPPED;
    if (result != -EDOM)
        return result;
    return insert_rows(self, first, size - 1, error)
               ?: insert_rows(self, first + rows / 2, size - 1, error);
}

int tl_db_writer_add(tl_db_writer *self, const tl_batch *batch, tl_error *error)
{
    for (size_t i = 0; i < self->fill_count; i++)
        self->fills[i].rounds = rounds_quietly(self, self->fills[i].target);
    int result =
        tl_db_values_convert(&self->values, batch, error) ?: tl_db_begin_writing(self->db, error);

    /* Not every database takes several rows after VALUES. */
    int size = self->db->dialect == TL_DB_OTHER ? 0 : TL_DB_INSERT_SIZES - 1;
    for (size_t row = 0; result == 0 && row < batch->rows; row += (size_t)1 << size) {
        while (size && ((batch->rows - row) >> size == 0 || self->fill_count << size > MARKERS_MAX))
            size--;
        result = insert_rows(self, row, size, error);
    }
    return result == STOPPED ? 0 : result;
}

void tl_db_writer_close(tl_db_writer *self)
{
    for (size_t i = 0; i < TL_DB_INSERT_SIZES; i++)
        tl_db_statement_free(&self->inserts[i]);
    tl_db_values_free(&self->values);
    tl_db_close(self->db);
}
