#include "collector/rows/table_json.h"

void tl_json_value(tl_type type, int scale, const tl_value *value, tl_buffer *out)
{
    if (!value->null && type == TL_TEXT && scale == TL_JSON) {
        tl_buffer_add(out, value->text.data, value->text.size);
        return;
    }
    if (value->null || type != TL_TEXT || scale != TL_LIST) {
        tl_json_scalar(type, scale, value, out);
        return;
    }
    tl_json_begin_array(out, NULL);
    for (tl_span list = value->text, item; tl_list_next(&list, &item);)
        tl_json_span(out, NULL, item);
    tl_json_end_array(out);
}

void tl_json_members(const tl_schema *schema, const tl_value *row, tl_buffer *out)
{
    for (size_t i = 0; i < schema->width; i++) {
        const tl_field *field = &schema->fields[i];
        tl_json_key(out, field->name);
        tl_json_value(field->type, field->scale, &row[i], out);
    }
}

void tl_json_begin_row(const char *key, const tl_table *table, size_t row, tl_buffer *out)
{
    tl_json_begin_object(out, key);
    tl_json_members(table->schema, tl_table_row(table, row), out);
}

static int add_object(tl_sink *sink, const tl_value *row, tl_error *error)
{
    tl_json_array *self = (tl_json_array *)sink;
    tl_json_begin_object(self->out, NULL);
    tl_json_members(self->schema, row, self->out);
    tl_json_end_object(self->out);
    return self->out->failed ? tl_fail_memory(error) : 0;
}

tl_json_array tl_json_array_of(const tl_schema *schema, tl_buffer *out)
{
    return (tl_json_array){{add_object}, schema, out};
}

void tl_json_table(const char *name, const tl_table *table, tl_buffer *out)
{
    tl_json_array array = tl_json_array_of(table->schema, out);
    tl_json_begin_array(out, name);
    (void)tl_table_pour(table, &array.sink, NULL); /* a failure sticks in `out` */
    tl_json_end_array(out);
}
