#include "collector/render/json.h"

#include "collector/answers/table.h"

static void add_list(tl_span list, tl_buffer *out)
{
    tl_buffer_add_byte(out, '[');
    for (tl_span item; tl_list_next(&list, &item);) {
        tl_json_string(item, out);
        tl_buffer_add(out, ",", list.size > 0);
    }
    tl_buffer_add_byte(out, ']');
}

void tl_json_value(tl_type type, int scale, const tl_value *value, tl_buffer *out)
{
    if (!value->null && type == TL_TEXT && scale == TL_LIST)
        add_list(value->text, out);
    else
        tl_json_scalar(type, scale, value, out);
}

void tl_json_members(const tl_schema *schema, const tl_value *row, tl_buffer *out)
{
    for (size_t i = 0; i < schema->width; i++) {
        const tl_field *field = &schema->fields[i];
        tl_buffer_add(out, ",", i > 0);
        tl_json_string(tl_span_of(field->name), out);
        tl_buffer_add_byte(out, ':');
        tl_json_value(field->type, field->scale, &row[i], out);
    }
}

static int add_object(tl_sink *sink, const tl_value *row, tl_error *error)
{
    tl_json_array *self = (tl_json_array *)sink;
    tl_buffer_add_text(self->out, self->count++ ? ",{" : "{");
    tl_json_members(self->schema, row, self->out);
    tl_buffer_add_byte(self->out, '}');
    return self->out->failed ? tl_fail_memory(error) : 0;
}

tl_json_array tl_json_array_of(const tl_schema *schema, tl_buffer *out)
{
    return (tl_json_array){{add_object}, schema, out};
}

void tl_json_table_after(char before, const char *name, const tl_table *table, tl_buffer *out)
{
    tl_json_array array = tl_json_array_of(table->schema, out);
    tl_buffer_printf(out, "%c\"%s\":[", before, name);
    (void)tl_table_pour(table, &array.sink, NULL); /* a failure sticks in `out` */
    tl_buffer_add_byte(out, ']');
}

void tl_json_table(const char *name, const tl_table *table, tl_buffer *out)
{
    tl_json_table_after(',', name, table, out);
}
