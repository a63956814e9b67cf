#include "proto/value/value_text.h"

#include "proto/value/digits.h"
#include "proto/value/real_text.h"
#include "proto/value/time_text.h"

enum { GUID_TEXT_SIZE = 36 };

static char *put_hex(char *out, const uint8_t *bytes, size_t size)
{
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i < size; i++) {
        *out++ = digits[bytes[i] >> 4];
        *out++ = digits[bytes[i] & 15];
    }
    return out;
}

static bool guid_has_dash_before(size_t byte)
{
    return byte == 4 || byte == 6 || byte == 8 || byte == 10;
}

static char *put_guid(char *out, const uint8_t guid[16])
{
    for (size_t i = 0; i < 16; i++) {
        if (guid_has_dash_before(i))
            *out++ = '-';
        out = put_hex(out, guid + i, 1);
    }
    return out;
}

static char *put_decimal(char *out, tl_int128 units, int scale)
{
    if (units < 0)
        *out++ = '-';
    tl_uint128 size = tl_magnitude(units);
    if (size <= UINT64_MAX) {
        out = tl_digits_put(out, (uint64_t)size, scale + 1);
    } else {
        tl_uint128 low_unit = (tl_uint128)tl_power_of_ten(19);
        out = tl_digits_put(out, (uint64_t)(size / low_unit), scale + 1 - 19);
        out = tl_digits_put(out, (uint64_t)(size % low_unit), 19);
    }
    if (!scale)
        return out;
    memmove(out - scale + 1, out - scale, (size_t)scale);
    out[-scale] = '.';
    return out + 1;
}

static char *put_value(char *out, tl_type type, int scale, const tl_value *value)
{
    switch (type) {
    case TL_BOOL:
        return value->boolean ? mempcpy(out, "true", 4) : mempcpy(out, "false", 5);
    case TL_INT:
        *out = '-';
        return tl_digits_put(out + (value->integer < 0), (uint64_t)tl_magnitude(value->integer), 1);
    case TL_UINT:
        return tl_digits_put(out, value->unsigned_integer, 1);
    case TL_FLOAT:
        return tl_real_put(out, value->single, true);
    case TL_DOUBLE:
        return tl_real_put(out, value->real, false);
    case TL_DECIMAL:
        return put_decimal(out, value->decimal, scale);
    case TL_GUID:
        return put_guid(out, value->guid);
    default:
        return tl_time_put(out, type, scale, value);
    }
}

size_t tl_value_format(tl_type type, int scale, const tl_value *value, char text[TL_VALUE_TEXT_MAX])
{
    return (size_t)(put_value(text, type, scale, value) - text);
}

void tl_value_print(tl_type type, int scale, const tl_value *value, tl_buffer *out)
{
    if (type == TL_TEXT) {
        tl_buffer_add(out, value->text.data, value->text.size);
    } else if (type == TL_BYTES) {
        char *room = tl_buffer_extend(out, value->text.size * 2);
        if (room)
            put_hex(room, (const uint8_t *)value->text.data, value->text.size);
    } else {
        char *room = tl_buffer_room(out, TL_VALUE_TEXT_MAX);
        if (room)
            out->size += tl_value_format(type, scale, value, room);
    }
}

static int parse_bool(tl_span text, tl_value *value)
{
    static const char *const words[] = {"false", "true", "0", "1", "no", "yes"};
    text = tl_span_trimmed(text);
    for (size_t i = 0; i < TL_COUNT(words); i++) {
        if (tl_span_is_word(text, words[i])) {
            *value = (tl_value){.boolean = i % 2};
            return 0;
        }
    }
    return -EINVAL;
}

/* The common case: a few digits, and nothing else but a minus sign. */
static bool parse_plain_integer(tl_span text, tl_int128 *units)
{
    size_t first = text.size && *text.data == '-';
    if (text.size == first || text.size > 18)
        return false;
    int64_t sum = 0;
    for (size_t i = first; i < text.size; i++) {
        if (!tl_is_digit(text.data[i]))
            return false;
        sum = sum * 10 + (text.data[i] - '0');
    }
    *units = first ? -sum : sum;
    return true;
}

static int parse_exact(tl_type type, int scale, tl_span text, tl_value *value)
{
    tl_int128 units;
    if (scale || !parse_plain_integer(text, &units)) {
        tl_numeral numeral;
        if (!tl_numeral_read(text, &numeral))
            return -EINVAL;
        if (!tl_numeral_is_exact_at(&numeral, scale) || !tl_numeral_round(&numeral, scale, &units))
            return -ERANGE;
    }
    if (type == TL_DECIMAL)
        *value = (tl_value){.decimal = units};
    else if (type == TL_INT ? units == (int64_t)units : units == (uint64_t)units)
        *value = (tl_value){.unsigned_integer = (uint64_t)units};
    else
        return -ERANGE;
    return 0;
}

static int parse_real(tl_type type, tl_span text, tl_value *value)
{
    double real;
    int result = tl_real_parse(text, type == TL_FLOAT, &real);
    if (result == 0)
        *value = type == TL_FLOAT ? (tl_value){.single = (float)real} : (tl_value){.real = real};
    return result;
}

/* With or without braces, and with all the dashes or none. */
static int parse_guid(tl_span text, tl_value *value)
{
    text = tl_span_trimmed(text);
    if (text.size > 2 && text.data[0] == '{' && text.data[text.size - 1] == '}')
        text = (tl_span){text.data + 1, text.size - 2};
    tl_value found = {0};
    if (text.size != GUID_TEXT_SIZE && text.size != 2 * sizeof found.guid)
        return -EINVAL;
    const char *at = text.data;
    for (size_t i = 0; i < sizeof found.guid; i++, at += 2) {
        if (text.size == GUID_TEXT_SIZE && guid_has_dash_before(i) && *at++ != '-')
            return -EINVAL;
        int byte = tl_hex_byte(at);
        if (byte < 0)
            return -EINVAL;
        found.guid[i] = (uint8_t)byte;
    }
    *value = found;
    return 0;
}

int tl_value_parse(tl_type type, int scale, tl_span text, tl_value *value)
{
    switch (type) {
    case TL_TEXT:
        *value = (tl_value){.text = text};
        return 0;
    case TL_BYTES:
        return -EINVAL;
    case TL_BOOL:
        return parse_bool(text, value);
    case TL_INT:
    case TL_UINT:
    case TL_DECIMAL:
        return parse_exact(type, scale, text, value);
    case TL_FLOAT:
    case TL_DOUBLE:
        return parse_real(type, text, value);
    case TL_GUID:
        return parse_guid(text, value);
    default:
        return tl_time_parse(type, scale, text, value);
    }
}

bool tl_text_is_number(tl_span text)
{
    tl_numeral numeral;
    return tl_numeral_read(text, &numeral);
}

int tl_number_text_compare(tl_span left, tl_span right)
{
    tl_numeral left_numeral = {0}, right_numeral = {0};
    tl_numeral_read(left, &left_numeral);
    tl_numeral_read(right, &right_numeral);
    return tl_numeral_compare(&left_numeral, &right_numeral);
}
