/* cell.c - one value of an Arrow array, whatever its layout. Arrow does not pass the sizes of
 * buffers, so they are trusted; a place in another array is checked, as its length is known. */
#include <math.h>
#include <stdlib.h>

#include "agent/lib/arrow/node.h"
#include "proto/value/calendar.h"
#include "proto/value/digits.h"
#include "proto/value/json_text.h"
#include "proto/value/value_text.h"

static const tl_value no_value = {.null = true};

static const char *slot(const tl_arrow_node *self, int buffer, size_t row)
{
    return (const char *)self->array->buffers[buffer] +
           ((size_t)self->array->offset + row) * self->width;
}

#define LOAD(type, bytes) (*(type *)memcpy(&(type){0}, bytes, sizeof(type)))

static int64_t load_signed(const char *bytes, size_t width)
{
    switch (width) {
    case 1:
        return LOAD(int8_t, bytes);
    case 2:
        return LOAD(int16_t, bytes);
    case 4:
        return LOAD(int32_t, bytes);
    default:
        return LOAD(int64_t, bytes);
    }
}

static int64_t integer_at(const tl_arrow_node *self, size_t row)
{
    int64_t integer = load_signed(slot(self, 1, row), self->width);
    if (self->layout == TL_ARROW_UNSIGNED && self->width < sizeof integer)
        integer &= (INT64_C(1) << 8 * self->width) - 1;
    return integer;
}

static tl_value number_at(const tl_arrow_node *self, size_t row)
{
    if (self->width > sizeof(int64_t))
        return (tl_value){.decimal = LOAD(tl_int128, slot(self, 1, row))};
    int64_t integer = integer_at(self, row);
    if (self->type == TL_DECIMAL)
        return (tl_value){.decimal = integer};
    if (self->type == TL_DATE)
        return (tl_value){.days = (int32_t)integer};
    if (!self->zone)
        return (tl_value){.zoned = {integer, self->offset_minutes}};
    int64_t seconds = (int64_t)tl_floor_divide(integer, (int64_t)tl_powers_of_ten[self->scale]);
    return (tl_value){.zoned = {integer, tl_zone_offset(self->zone, seconds) / 60}};
}

static float widen_half(uint16_t half)
{
    int exponent = half >> 10 & 31, fraction = half & 1023;
    float size = exponent == 31  ? (fraction ? NAN : INFINITY)
                 : exponent == 0 ? ldexpf((float)fraction, -24)
                                 : ldexpf((float)(fraction + 1024), exponent - 25);
    return half >> 15 ? -size : size;
}

/* Divides by ten, and gives the remainder. */
static int take_digit(uint32_t *limbs, size_t count, bool *more)
{
    uint64_t rest = 0;
    *more = false;
    while (count--) {
        rest = rest << 32 | limbs[count];
        limbs[count] = (uint32_t)(rest / 10);
        rest %= 10;
        *more |= limbs[count] != 0;
    }
    return (int)rest;
}

static void add_wide(const tl_arrow_node *self, const char *bytes, tl_buffer *out)
{
    uint32_t limbs[8];
    size_t count = self->width / sizeof *limbs;
    memcpy(limbs, bytes, self->width);
    if (self->layout == TL_ARROW_WIDE && bytes[self->width - 1] & 0x80) {
        tl_buffer_add_byte(out, '-');
        for (size_t i = 0, carry = 1; i < count; i++) {
            limbs[i] = ~limbs[i] + (uint32_t)carry;
            carry &= limbs[i] == 0;
        }
    }
    char digits[80]; /* lowest first */
    int size = 0;
    for (bool more = true; more;)
        digits[size++] = (char)('0' + take_digit(limbs, count, &more));
    int places = size == 1 && *digits == '0' && self->places < 0 ? 0 : self->places;
    for (int i = size > places ? size - 1 : places; i >= (places < 0 ? places : 0); i--) {
        tl_buffer_add_byte(out, i >= 0 && i < size ? digits[i] : '0');
        tl_buffer_add(out, ".", i == places && places > 0);
    }
}

/* As ISO 8601 writes a period. The three kinds differ in width. */
static void add_interval(const tl_arrow_node *self, const char *bytes, tl_buffer *out)
{
    int first = LOAD(int32_t, bytes);
    if (self->width != 8)
        tl_buffer_printf(out, "P%dM", first);
    if (self->width == 4)
        return;
    int second = LOAD(int32_t, bytes + 4);
    bool fine = self->width == 16;
    tl_buffer_printf(out, fine ? "%dDT" : "P%dDT", fine ? second : first);
    tl_value seconds = {.decimal = fine ? LOAD(int64_t, bytes + 8) : second};
    tl_value_print(TL_DECIMAL, fine ? 9 : 3, &seconds, out);
    tl_buffer_add_byte(out, 'S');
}

static tl_value bytes_at(const char *data, int64_t start, int64_t size)
{
    if (size == 0)
        return (tl_value){.text = {"", 0}};
    return data && start >= 0 && size > 0 ? (tl_value){.text = {data + start, (size_t)size}}
                                          : no_value;
}

static tl_value view_at(const tl_arrow_node *self, size_t row)
{
    enum { MOST_INLINE = 12, OTHER_BUFFERS = 3 };
    const char *view = slot(self, 1, row);
    int32_t size = LOAD(int32_t, view), buffer = LOAD(int32_t, view + 8);
    if (size <= MOST_INLINE)
        return bytes_at(view, sizeof size, size);
    if (buffer < 0 || buffer >= self->array->n_buffers - OTHER_BUFFERS)
        return no_value;
    return bytes_at(self->array->buffers[2 + buffer], LOAD(int32_t, view + 12), size);
}

static tl_value scalar_at(const tl_arrow_node *self, size_t row, tl_buffer *text)
{
    tl_value value = {0};
    tl_buffer_clear(text);
    switch (self->layout) {
    case TL_ARROW_BITS:
        value.boolean = tl_bit(self->array->buffers[1], (size_t)self->array->offset + row);
        return value;
    case TL_ARROW_SIGNED:
    case TL_ARROW_UNSIGNED:
        return number_at(self, row);
    case TL_ARROW_HALF:
        return (tl_value){.single = widen_half(LOAD(uint16_t, slot(self, 1, row)))};
    case TL_ARROW_VERBATIM:
        memcpy(&value, slot(self, 1, row), self->width);
        return value;
    case TL_ARROW_MILLISECOND_DATE:
        value.days = (int32_t)tl_floor_divide(integer_at(self, row), TL_DAY_SECONDS * 1000);
        return value;
    case TL_ARROW_FIXED_BYTES:
        return bytes_at(slot(self, 1, row), 0, (int64_t)self->width);
    case TL_ARROW_BYTES:
        return bytes_at(self->array->buffers[2], integer_at(self, row),
                        integer_at(self, row + 1) - integer_at(self, row));
    case TL_ARROW_VIEWS:
        return view_at(self, row);
    case TL_ARROW_WIDE:
    case TL_ARROW_WIDE_UNSIGNED:
        add_wide(self, slot(self, 1, row), text);
        break;
    case TL_ARROW_INTERVAL:
        add_interval(self, slot(self, 1, row), text);
        break;
    default:
        tl_buffer_printf(text, "[not shown: Arrow format '%.40s']", self->format);
    }
    return (tl_value){.text = tl_buffer_span(text)};
}

static size_t find_run(const tl_arrow_node *ends, size_t position)
{
    size_t low = 0, high = (size_t)ends->array->length;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if ((size_t)integer_at(ends, middle) > position)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* Goes through dictionaries and runs to the node and row that have the value. NULL if none has. */
static const tl_arrow_node *follow(const tl_arrow_node *self, size_t *row)
{
    for (; self->array; self = &self->children[1]) {
        if (self->layout == TL_ARROW_NULL || *row >= (size_t)self->array->length ||
            tl_arrow_is_null(self, *row))
            return NULL;
        if (self->layout == TL_ARROW_DICTIONARY)
            *row = (size_t)integer_at(self->children, *row);
        else if (self->layout == TL_ARROW_RUNS)
            *row = find_run(self->children, (size_t)self->array->offset + *row);
        else
            break;
    }
    return self;
}

static void add_json(const tl_arrow_node *self, size_t row, tl_arrow_scratch *scratch);

/* A member with a secret's name is masked, as such a column would be. */
static void add_member(const char *name, const tl_arrow_node *value, size_t row,
                       tl_arrow_scratch *scratch)
{
    tl_json_string(tl_span_of(name), &scratch->json);
    tl_buffer_add_byte(&scratch->json, ':');
    if (tl_secrets_cover_name(scratch->secrets, name))
        tl_json_string(tl_span_of(TL_HIDDEN), &scratch->json);
    else
        add_json(value, row, scratch);
}

/* Secrets are hidden first, since hexadecimal or an escape would disguise them. */
static tl_value plain_scalar_at(const tl_arrow_node *self, size_t row, tl_arrow_scratch *scratch)
{
    tl_value value = scalar_at(self, row, &scratch->text);
    if (!value.null && tl_type_is_variable(self->type) &&
        tl_secrets_may_be_in(scratch->secrets, value.text)) {
        tl_buffer_clear(&scratch->hidden);
        tl_secrets_hide(scratch->secrets, value.text, &scratch->hidden);
        value.text = tl_buffer_span(&scratch->hidden);
    }
    return value;
}

static void add_entry(const tl_arrow_node *entries, size_t row, tl_arrow_scratch *scratch)
{
    row += (size_t)entries->array->offset;
    size_t key_row = row;
    const tl_arrow_node *key = follow(&entries->children[0], &key_row);
    tl_value value = key ? plain_scalar_at(key, key_row, scratch) : no_value;
    tl_buffer name = {0};
    if (key && !value.null)
        tl_value_print(key->type, key->scale, &value, &name);
    add_member(tl_buffer_text(&name), &entries->children[1], row, scratch);
    tl_buffer_free(&name);
}

static void add_items(const tl_arrow_node *self, size_t row, tl_arrow_scratch *scratch)
{
    bool fixed = self->layout == TL_ARROW_FIXED_LIST, map = self->layout == TL_ARROW_MAP;
    size_t first =
        fixed ? ((size_t)self->array->offset + row) * self->width : (size_t)integer_at(self, row);
    size_t end = fixed ? first + self->width
                 : self->layout == TL_ARROW_LIST_VIEW
                     ? first + (size_t)load_signed(slot(self, 2, row), self->width)
                     : (size_t)integer_at(self, row + 1);
    const struct ArrowArray *items = self->children->array;
    tl_buffer_add_byte(&scratch->json, map ? '{' : '[');
    for (size_t i = first; i < end && (!items || i < (size_t)items->length); i++) {
        tl_buffer_add(&scratch->json, ",", i > first);
        (map ? add_entry : add_json)(self->children, i, scratch);
    }
    tl_buffer_add_byte(&scratch->json, map ? '}' : ']');
}

static void add_struct(const tl_arrow_node *self, size_t row, tl_arrow_scratch *scratch)
{
    tl_buffer_add_byte(&scratch->json, '{');
    for (size_t i = 0; i < self->child_count; i++) {
        tl_buffer_add(&scratch->json, ",", i > 0);
        add_member(self->children[i].name, &self->children[i], (size_t)self->array->offset + row,
                   scratch);
    }
    tl_buffer_add_byte(&scratch->json, '}');
}

/* The format lists the type id of each child. */
static void add_union(const tl_arrow_node *self, size_t row, tl_arrow_scratch *scratch)
{
    size_t place = (size_t)self->array->offset + row;
    long wanted = ((const uint8_t *)self->array->buffers[0])[place];
    if (self->layout == TL_ARROW_DENSE_UNION)
        place = (size_t)integer_at(self, row);
    char *ids = strchr(self->format, ':');
    for (size_t i = 0; i < self->child_count && *ids; i++) {
        if (strtol(ids + 1, &ids, 10) == wanted) {
            add_json(&self->children[i], place, scratch);
            return;
        }
    }
    tl_json_scalar(TL_TEXT, 0, &no_value, &scratch->json);
}

static void add_json(const tl_arrow_node *self, size_t row, tl_arrow_scratch *scratch)
{
    self = follow(self, &row);
    if (!self) {
        tl_json_scalar(TL_TEXT, 0, &no_value, &scratch->json);
    } else if (self->layout < TL_ARROW_STRUCT) {
        tl_value value = plain_scalar_at(self, row, scratch);
        tl_json_scalar(self->type, self->scale, &value, &scratch->json);
    } else if (self->layout == TL_ARROW_STRUCT) {
        add_struct(self, row, scratch);
    } else if (self->layout <= TL_ARROW_MAP) {
        add_items(self, row, scratch);
    } else {
        add_union(self, row, scratch);
    }
}

tl_value tl_arrow_cell(const tl_arrow_node *self, size_t row, tl_arrow_scratch *scratch)
{
    self = follow(self, &row);
    if (!self)
        return no_value;
    if (self->layout < TL_ARROW_STRUCT)
        return scalar_at(self, row, &scratch->text);
    tl_buffer_clear(&scratch->json);
    add_json(self, row, scratch);
    return (tl_value){.text = scratch->json.failed ? tl_span_of("[not shown: out of memory]")
                                                   : tl_buffer_span(&scratch->json)};
}
