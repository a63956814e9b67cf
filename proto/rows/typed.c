#include "proto/rows/typed.h"

#include "proto/base/escape.h"
#include "proto/base/simd.h"
#include "proto/value/digits.h"
#include "proto/value/number_text.h"
#include "proto/value/value_text.h"

enum { DATE_SIZE = sizeof "2026-01-31" - 1, DATE_SLOT_BITS = 9 };

/* Such as 2026-01-31, in the years from 1901 to 2099, of which every fourth is a leap year. It
 * leaves 29 February to the slow way. */
static inline bool read_plain_date(tl_span text, int32_t *days)
{
    static const uint16_t starts[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    if (text.size != DATE_SIZE || text.data[4] != '-' || text.data[7] != '-')
        return false;
    const uint64_t each = UINT64_C(0x0101010101010101);
    char digits[8];
    memcpy(digits, text.data, 4);
    memcpy(digits + 4, text.data + 5, 2);
    memcpy(digits + 6, text.data + 8, 2);
    uint64_t word;
    memcpy(&word, digits, sizeof word);
    word = le64toh(word) ^ each * '0';
    bool all_digits = !((word | (word + each * (0x80 - 10))) & each * 0x80);
    uint64_t pairs = word * 10 + (word >> 8); /* Every other byte has the value of two digits. */
    unsigned year = (uint8_t)pairs * 100U + (uint8_t)(pairs >> 16) - 1901;
    unsigned month = (uint8_t)(pairs >> 32) - 1U, day = (uint8_t)(pairs >> 48) - 1U;
    if (!all_digits || year > 2099 - 1901 || month >= 12 ||
        starts[month] + (uint64_t)day >= starts[month + 1])
        return false;
    enum { DAYS_FROM_1901_TO_1970 = 25202 };
    *days = (int32_t)(year * 365 + (year + (month >= 2)) / 4 + starts[month] + day) -
            DAYS_FROM_1901_TO_1970;
    return true;
}

/* Such as 2026-01-31 23:59:59, or the same with a T. */
static inline bool read_plain_timestamp(tl_span text, int64_t *seconds)
{
    int32_t days;
    uint64_t word;
    if (text.size != DATE_SIZE + 1 + sizeof word ||
        (text.data[DATE_SIZE] != ' ' && text.data[DATE_SIZE] != 'T') ||
        !read_plain_date((tl_span){text.data, DATE_SIZE}, &days))
        return false;
    memcpy(&word, text.data + DATE_SIZE + 1, sizeof word);
    word = le64toh(word) ^ UINT64_C(0x30303a30303a3030); /* 00:00:00 */
    /* Adding this sets the top bit of a byte that is above its place's limit in 29:59:59. */
    bool in_range =
        !((word | (word + UINT64_C(0x767a7f767a7f767d))) & UINT64_C(0x8080808080808080));
    uint64_t pairs = word * 10 + (word >> 8);
    int hours = (uint8_t)pairs, minutes = (uint8_t)(pairs >> 24);
    *seconds = ((days * INT64_C(24) + hours) * 60 + minutes) * 60 + (uint8_t)(pairs >> 48);
    return in_range && hours < 24;
}

tl_type tl_column_plain_moments(const tl_column *self, size_t rows)
{
    bool dates = tl_column_text(self, 0).size == DATE_SIZE;
    for (size_t row = 0; row < rows; row++)
        if (dates ? !read_plain_date(tl_column_text(self, row), &(int32_t){0})
                  : !read_plain_timestamp(tl_column_text(self, row), &(int64_t){0}))
            return TL_TEXT;
    return dates ? TL_DATE : TL_TIMESTAMP;
}

static bool is_ascii(tl_span text)
{
    for (; text.size >= TL_SIMD_WIDTH; text = tl_span_after(text, TL_SIMD_WIDTH))
        if (tl_simd_bits((tl_simd_flags)tl_simd_load(text.data) < 0))
            return false;
    while (text.size && !(*text.data & 0x80))
        text = tl_span_after(text, 1);
    return text.size == 0;
}

bool tl_column_is_utf8(const tl_column *self, size_t rows)
{
    const char *values = self->values;
    tl_span all = {values + self->offsets[0], (size_t)(self->offsets[rows] - self->offsets[0])};
    if (is_ascii(all))
        return true;
    /* Bytes that are valid together may be the halves of a character, in two cells. */
    bool split = false;
    for (size_t row = 1; row < rows && self->offsets[row] < self->offsets[rows]; row++)
        split |= tl_utf8_continues(values[self->offsets[row]]);
    return !split && tl_utf8_is_valid(all);
}

/* Other dates are slow to read, so recent ones are remembered, each in the slot of its hash. */
typedef struct {
    const char *text; /* NULL in an empty slot */
    union {
        uint32_t count;
        int32_t days;
    };
} recent_date;

static inline recent_date *slot_of(recent_date *slots, tl_span text)
{
    uint64_t word;
    memcpy(&word, text.data + DATE_SIZE - sizeof word, sizeof word);
    return &slots[tl_hash_mix(word + (uint8_t)text.data[1]) >> (64 - DATE_SLOT_BITS)];
}

static inline bool holds(const recent_date *slot, tl_span text)
{
    return slot->text && memcmp(slot->text, text.data, DATE_SIZE) == 0;
}

static void add_recent(tl_evidence *self, const recent_date *slot)
{
    if (slot->text)
        tl_evidence_add_repeated(self, (tl_span){slot->text, DATE_SIZE}, slot->count);
}

void tl_evidence_add_column(tl_evidence *self, const tl_column *column, size_t rows)
{
    self->quoted |= column->scale == TL_JSON_STRINGS_SCALE;
    recent_date slots[1 << DATE_SLOT_BITS];
    bool remembers = rows > TL_COUNT(slots);
    if (remembers)
        memset(slots, 0, sizeof slots);
    /* As evidence, one plain date is like any other, and so is one plain timestamp. */
    recent_date plain = {0};
    tl_span timestamp = {"", 0};
    uint64_t timestamps = 0;
    for (size_t row = 0; row < rows; row++) {
        if (tl_column_is_null(column, row))
            continue;
        tl_span text = tl_column_text(column, row);
        if (read_plain_date(text, &(int32_t){0})) {
            plain = (recent_date){text.data, .count = plain.count + 1};
            continue;
        }
        if (read_plain_timestamp(text, &(int64_t){0})) {
            timestamp = text;
            timestamps++;
            continue;
        }
        if (!remembers || text.size != DATE_SIZE) {
            tl_evidence_add(self, text);
            continue;
        }
        recent_date *slot = slot_of(slots, text);
        if (!holds(slot, text)) {
            add_recent(self, slot);
            *slot = (recent_date){text.data};
        }
        slot->count++;
    }
    add_recent(self, &plain);
    tl_evidence_add_repeated(self, timestamp, timestamps);
    for (size_t i = 0; remembers && i < TL_COUNT(slots); i++)
        add_recent(self, &slots[i]);
}

static void print_rows(tl_column_builder *out, const tl_column *recorded, size_t rows)
{
    tl_buffer text = {0};
    for (size_t row = 0; row < rows; row++) {
        tl_value value = tl_column_value(recorded, row);
        text.size = 0;
        if (!value.null)
            tl_value_print(recorded->type, recorded->scale, &value, &text);
        value.text = tl_buffer_span(&text);
        tl_column_builder_add(out, &value);
    }
    out->values.failed |= text.failed;
    tl_buffer_free(&text);
}

/* Reads the usual integers and decimals, without the cost of all the other ways to write one. */
static inline bool read_quickly(const tl_reading *reading, tl_span text, tl_value *value)
{
    int64_t units;
    int scale;
    if ((reading->type != TL_INT && reading->type != TL_DECIMAL) ||
        !tl_short_number_read(text, reading->decimal_comma ? ',' : '.', &units, &scale) ||
        (unsigned)(reading->scale - scale) >= TL_COUNT(tl_powers_of_ten))
        return false;
    /* An integer is the low half of this. */
    *value = (tl_value){.decimal = (tl_int128)units * tl_powers_of_ten[reading->scale - scale]};
    return true;
}

static bool read_date(recent_date *slots, const tl_reading *reading, tl_span text, tl_value *value)
{
    recent_date *slot = slot_of(slots, text);
    if (holds(slot, text)) {
        *value = (tl_value){.days = slot->days};
        return true;
    }
    bool fits = tl_reading_read(reading, text, value);
    if (!value->null)
        *slot = (recent_date){text.data, .days = value->days};
    return fits;
}

/* Flips a row's bit in a bitmap that is made, full of the byte `usual`, when it is first needed. */
static void mark(tl_buffer *bits, int usual, size_t row, size_t rows)
{
    if (!bits->size && tl_buffer_extend(bits, tl_bitmap_size(rows)))
        memset(bits->data, usual, bits->size);
    if (bits->size)
        ((uint8_t *)bits->data)[row / 8] ^= (uint8_t)(1U << row % 8);
}

/* Reads rows from `row` on while they have the commonest spellings, and returns where it ended. */
static inline size_t read_plain_as(tl_type type, tl_reading reading, tl_column recorded, size_t row,
                                   size_t rows, char *values)
{
    size_t width = tl_type_width(type);
    for (; row < rows && !tl_column_is_null(&recorded, row); row++) {
        tl_span text = tl_column_text(&recorded, row);
        int64_t units;
        int32_t days;
        int scale;
        if (type == TL_DATE && read_plain_date(text, &days))
            memcpy(values + row * width, &days, sizeof days);
        else if (type == TL_TIMESTAMP && read_plain_timestamp(text, &units))
            ((int64_t *)values)[row] = units * (int64_t)tl_powers_of_ten[reading.scale];
        else if (tl_type_is_number(type) && text.size - 1 < 8 && recorded.offsets[row + 1] >= 8 &&
                 tl_eight_digits_read(text, reading.decimal_comma ? ',' : '.', &units, &scale) &&
                 scale == (type == TL_INT ? 0 : reading.scale))
            memcpy(values + row * width, &(tl_int128){units}, width);
        else
            break;
    }
    return row;
}

/* Each type gets a loop of its own. */
__attribute__((flatten)) static size_t read_plain(const tl_reading *reading,
                                                  const tl_column *recorded, size_t row,
                                                  size_t rows, char *values)
{
    if (reading->type == TL_DATE)
        return read_plain_as(TL_DATE, *reading, *recorded, row, rows, values);
    if (reading->type == TL_TIMESTAMP)
        return read_plain_as(TL_TIMESTAMP, *reading, *recorded, row, rows, values);
    if (reading->type == TL_INT)
        return read_plain_as(TL_INT, *reading, *recorded, row, rows, values);
    if (reading->type == TL_DECIMAL)
        return read_plain_as(TL_DECIMAL, *reading, *recorded, row, rows, values);
    return row;
}

static void read_rows(tl_typed_column *self, const tl_column *recorded, size_t rows,
                      const tl_reading *reading)
{
    tl_column_builder *out = &self->values;
    size_t width = tl_type_width(reading->type);
    char *values = tl_buffer_room(&out->values, rows * width + sizeof(tl_value));
    if (!values)
        return;
    recent_date slots[1 << DATE_SLOT_BITS];
    bool remembers = reading->type == TL_DATE && rows > TL_COUNT(slots);
    if (remembers)
        memset(slots, 0, sizeof slots);
    for (size_t row = 0; (row = read_plain(reading, recorded, row, rows, values)) < rows; row++) {
        tl_value value = {.null = true};
        if (!tl_column_is_null(recorded, row)) {
            tl_span text = tl_column_text(recorded, row);
            bool fits =
                remembers && text.size == DATE_SIZE
                    ? read_date(slots, reading, text, &value)
                    : read_quickly(reading, text, &value) || tl_reading_read(reading, text, &value);
            if (!fits)
                mark(&self->stray_bits, 0, row, rows);
        }
        if (!width) {
            tl_column_builder_add(out, &value);
            continue;
        }
        memcpy(values + row * width, &value, sizeof value.decimal);
        if (value.null)
            mark(&out->validity, 0xff, row, rows);
    }
    out->values.size += rows * width;
    out->rows = rows;
}

int tl_typed_column_read(tl_typed_column *self, const tl_column *recorded, size_t rows,
                         const tl_reading *reading)
{
    self->column = *recorded;
    self->strays = NULL;
    if ((recorded->type == TL_TEXT) == (reading->type == TL_TEXT))
        return 0;
    tl_column_builder_reset(&self->values, reading->type, reading->scale);
    tl_buffer_clear(&self->stray_bits);
    if (reading->type == TL_TEXT)
        print_rows(&self->values, recorded, rows);
    else
        read_rows(self, recorded, rows, reading);
    if (tl_column_builder_failed(&self->values) || self->stray_bits.failed)
        return -ENOMEM;
    self->column = tl_column_builder_view(&self->values);
    self->strays = self->stray_bits.size ? (const uint8_t *)self->stray_bits.data : NULL;
    return 0;
}

void tl_typed_column_free(tl_typed_column *self)
{
    tl_column_builder_free(&self->values);
    tl_buffer_free(&self->stray_bits);
}

/* tl_column_scalar, with no call for the commonest types. */
static inline void load(const tl_column *self, size_t row, tl_scalar *scalar)
{
    scalar->value.null = tl_column_is_null(self, row);
    if (self->type == TL_TEXT)
        scalar->value.text = tl_column_text(self, row);
    else if (self->type == TL_INT || self->type == TL_DOUBLE)
        memcpy(&scalar->value, (const int64_t *)self->values + row, sizeof(int64_t));
    else if (self->type == TL_DECIMAL)
        scalar->value.decimal = ((const tl_int128 *)self->values)[row];
    else if (self->type == TL_DATE)
        scalar->value.days = ((const int32_t *)self->values)[row];
    else
        scalar->value = tl_column_value(self, row);
}

void tl_column_hash(const tl_column *self, size_t rows, uint64_t seed, uint64_t *hashes)
{
    tl_scalar_hash_all(self->type, self->scale, self->values, self->offsets, rows, seed, hashes);
    for (size_t row = 0; self->validity && row < rows; row++)
        if (!tl_bit(self->validity, row))
            hashes[row] = TL_NULL_HASH;
}

void tl_column_reals(const tl_column *self, size_t rows, double *reals)
{
    tl_scalar scalar = {self->type, self->scale};
    for (size_t row = 0; row < rows; row++) {
        load(self, row, &scalar);
        reals[row] = tl_scalar_real(&scalar);
    }
}
