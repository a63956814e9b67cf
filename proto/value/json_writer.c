#include "proto/value/json_writer.h"

#include <inttypes.h>

static bool ends_in_value(const tl_buffer *out)
{
    int last = out->size ? (uint8_t)out->data[out->size - 1] : ' ';
    return last > ' ' && last != '{' && last != '[' && last != ':' && last != ',';
}

void tl_json_key(tl_buffer *out, const char *key)
{
    if (ends_in_value(out))
        tl_buffer_add_byte(out, ',');
    if (key) {
        tl_json_string(tl_span_of(key), out);
        tl_buffer_add_byte(out, ':');
    }
}

static void add_token(tl_buffer *out, const char *key, const char *token)
{
    tl_json_key(out, key);
    tl_buffer_add_text(out, token);
}

void tl_json_begin_object(tl_buffer *out, const char *key)
{
    add_token(out, key, "{");
}

void tl_json_end_object(tl_buffer *out)
{
    tl_buffer_add_byte(out, '}');
}

void tl_json_begin_array(tl_buffer *out, const char *key)
{
    add_token(out, key, "[");
}

void tl_json_end_array(tl_buffer *out)
{
    tl_buffer_add_byte(out, ']');
}

void tl_json_end_line(tl_buffer *out)
{
    tl_buffer_add_text(out, "}\n");
}

void tl_json_null(tl_buffer *out, const char *key)
{
    add_token(out, key, "null");
}

void tl_json_bool(tl_buffer *out, const char *key, bool value)
{
    add_token(out, key, value ? "true" : "false");
}

void tl_json_int(tl_buffer *out, const char *key, int64_t value)
{
    tl_json_key(out, key);
    tl_buffer_printf(out, "%" PRId64, value);
}

void tl_json_uint(tl_buffer *out, const char *key, uint64_t value)
{
    tl_json_key(out, key);
    tl_buffer_printf(out, "%" PRIu64, value);
}

void tl_json_real(tl_buffer *out, const char *key, double value)
{
    tl_json_key(out, key);
    tl_json_scalar(TL_DOUBLE, 0, &(tl_value){.real = value}, out);
}

void tl_json_span(tl_buffer *out, const char *key, tl_span value)
{
    tl_json_key(out, key);
    tl_json_string(value, out);
}

void tl_json_text(tl_buffer *out, const char *key, const char *value)
{
    if (value)
        tl_json_span(out, key, tl_span_of(value));
    else
        tl_json_null(out, key);
}
