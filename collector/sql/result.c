#include "collector/sql/result.h"

#include <math.h>

#include "collector/rows/table_json.h"
#include "collector/sql/order.h"
#include "proto/rows/schema.h"
#include "proto/value/digits.h"
#include "proto/value/value_text.h"

tl_scalar tl_sql_shown(const tl_sql_sink *sink, const tl_sql_value *row, size_t column)
{
    enum { DIGITS = 15 }; /* that a real is sure to hold */
    tl_scalar value = tl_sql_scalar(&row[column]);
    int places = sink->places ? sink->places[column] : 0;
    if (value.type != TL_DOUBLE || places == 0 || places > DIGITS)
        return value;
    double power = (double)tl_powers_of_ten[places], units = rint(value.value.real * power);
    if (fabs(units) >= (double)tl_powers_of_ten[DIGITS] || units / power != value.value.real)
        return value;
    return (tl_scalar){TL_DECIMAL, places, {.decimal = (int64_t)units}};
}

/* A listing's columns have one type each, so JSON is written straight to its output. */
static int add_json(tl_sql_sink *sink, const tl_sql_value *row, tl_error *error)
{
    enum { PAGE_BYTES = 64 << 10 };
    tl_sql_result *self = (tl_sql_result *)sink;
    tl_buffer *out = &self->listing.out;
    tl_json_begin_object(out, NULL);
    for (size_t i = 0; i < self->schema.width; i++) {
        tl_scalar shown = tl_sql_shown(sink, row, i);
        tl_json_key(out, self->schema.fields[i].name);
        /* It is a real, so it stays a number in JSON. */
        if (shown.type == TL_DECIMAL)
            tl_value_print(shown.type, shown.scale, &shown.value, out);
        else
            tl_json_value(shown.type, 0, &shown.value, out);
    }
    tl_json_end_line(out);
    return out->size >= PAGE_BYTES || out->failed ? tl_listing_flush(&self->listing, error) : 0;
}

static int add_as_text(tl_sql_sink *sink, const tl_sql_value *row, tl_error *error)
{
    tl_sql_result *self = (tl_sql_result *)sink;
    self->text.size = 0;
    for (size_t i = 0; i < self->schema.width; i++) {
        tl_value *value = &self->row[i];
        tl_scalar shown = tl_sql_shown(sink, row, i);
        tl_type type = shown.type;
        *value = shown.value;
        if (type != TL_TEXT) {
            size_t before = self->text.size;
            tl_value_print(type, shown.scale, value, &self->text);
            value->text = (tl_span){NULL, self->text.size - before};
        }
        if (self->listing.rows == 0)
            self->columns[i].right = tl_type_is_number(type) || (!value->null && type == TL_TEXT &&
                                                                 tl_text_is_number(value->text));
    }
    if (self->text.failed)
        return tl_fail_memory(error);
    /* Only now has the buffer stopped moving. */
    const char *printed = tl_buffer_span(&self->text).data;
    for (tl_value *value = self->row; value < self->row + self->schema.width; value++)
        if (!value->null && !value->text.data) {
            value->text.data = printed;
            printed += value->text.size;
        }
    return self->listing.sink.add(&self->listing.sink, self->row, error);
}

/* A reader of JSON would keep only one of two equal keys, so the second `id` is `id_2`. */
static bool name_fields(tl_sql_result *self, tl_field *fields, const char *const *names,
                        size_t width)
{
    for (size_t i = 0; i < width; i++)
        if (!(fields[i].name = tl_arena_text(&self->arena, names[i])))
            return false;
    return tl_fields_make_distinct(fields, width, &self->arena) == 0;
}

static int begin(tl_sql_sink *sink, const char *const *names, size_t width, tl_error *error)
{
    tl_sql_result *self = (tl_sql_result *)sink;
    tl_field *fields = tl_arena_array(&self->arena, width, sizeof *fields);
    size_t *widths = tl_arena_array(&self->arena, width, sizeof *widths);
    self->columns = tl_arena_array(&self->arena, width, sizeof *self->columns);
    self->row = tl_arena_array(&self->arena, width, sizeof *self->row);
    if (!fields || !widths || !self->columns || !self->row ||
        !name_fields(self, fields, names, width))
        return tl_fail_memory(error);
    for (size_t i = 0; i < width; i++)
        self->columns[i] = (tl_grid_column){fields[i].name, i};
    self->schema = (tl_schema){fields, width};
    /* A column that was asked for is shown even if it is empty. */
    for (size_t i = 0; i < width; i++)
        widths[i] = 1;
    self->listing.grid = (tl_grid){self->columns, width, .own_widths = widths};
    return 0;
}

static bool is_pressed(void *sql)
{
    return tl_sql_is_reading_store(sql);
}

void tl_sql_result_open(tl_sql_result *self, tl_sql *sql, const tl_listing_style *style)
{
    *self =
        (tl_sql_result){.sink = {begin, style->format == TL_FORMAT_JSON ? add_json : add_as_text}};
    tl_listing_open(&self->listing, style, &self->schema, (tl_grid){0});
    self->backlog = (tl_output_buffer){is_pressed, sql};
    self->listing.backlog = &self->backlog;
}

int tl_sql_result_close(tl_sql_result *self, int result, tl_error *error)
{
    if (self->schema.width)
        result = tl_listing_close(&self->listing, result, error);
    result = tl_output_buffer_close(&self->backlog, self->listing.style.fd, result, error);
    tl_buffer_free(&self->text);
    tl_arena_free(&self->arena);
    return result;
}
