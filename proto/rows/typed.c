#include "proto/rows/typed.h"

#include "proto/value/digits.h"
#include "proto/value/number_text.h"
#include "proto/value/value_text.h"

/* Dates repeat and are slow to read, so recent ones are remembered, each in the slot of its hash.
 */
enum { DATE_SIZE = sizeof "2026-01-31" - 1, DATE_SLOT_BITS = 9 };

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
    for (size_t row = 0; row < rows; row++) {
        if (tl_column_is_null(column, row))
            continue;
        tl_span text = tl_column_text(column, row);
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

static void mark_stray(tl_typed_column *self, size_t row, size_t rows)
{
    if (!self->stray_bits.size && tl_buffer_extend(&self->stray_bits, tl_bitmap_size(rows)))
        memset(self->stray_bits.data, 0, self->stray_bits.size);
    if (self->stray_bits.size)
        ((uint8_t *)self->stray_bits.data)[row / 8] |= (uint8_t)(1U << row % 8);
}

static void read_rows(tl_typed_column *self, const tl_column *recorded, size_t rows,
                      const tl_reading *reading)
{
    tl_column_builder *out = &self->values;
    size_t width = tl_type_width(reading->type);
    if (!tl_buffer_room(&out->values, rows * width + sizeof(tl_value)))
        return;
    recent_date slots[1 << DATE_SLOT_BITS];
    bool remembers = reading->type == TL_DATE && rows > TL_COUNT(slots);
    if (remembers)
        memset(slots, 0, sizeof slots);
    for (size_t row = 0; row < rows; row++) {
        tl_value value = {.null = true};
        if (!tl_column_is_null(recorded, row)) {
            tl_span text = tl_column_text(recorded, row);
            bool fits =
                remembers && text.size == DATE_SIZE
                    ? read_date(slots, reading, text, &value)
                    : read_quickly(reading, text, &value) || tl_reading_read(reading, text, &value);
            if (!fits)
                mark_stray(self, row, rows);
        }
        if (value.null || !width || out->validity.size) {
            tl_column_builder_add(out, &value);
            continue;
        }
        memcpy(out->values.data + out->values.size, &value, sizeof value.decimal);
        out->values.size += width;
        out->rows++;
    }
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
