#include "collector/rows/sort_key.h"

#include <endian.h>
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "proto/value/value_text.h"

enum { NOTHING, NUMERAL, OTHER };

#define SIGN_BIT (UINT64_C(1) << 63)

static uint64_t rank_of_real(double real)
{
    if (isnan(real))
        return UINT64_MAX;
    real += 0.0; /* -0 is 0 */
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return bits & SIGN_BIT ? ~bits : bits | SIGN_BIT;
}

static void set_bytes(tl_sort_key *self, tl_span bytes)
{
    size_t size = MIN(bytes.size, TL_SORT_KEY_BYTES_MAX);
    memcpy(self->bytes, bytes.data, size);
    memset(self->bytes + size, 0, sizeof self->rank);
    self->size = size;
    memcpy(&self->rank, self->bytes, sizeof self->rank);
    self->rank = be64toh(self->rank);
}

static void set_text(tl_sort_key *self, tl_span text)
{
    set_bytes(self, text);
    if (text.size > TL_SORT_KEY_BYTES_MAX || !tl_text_is_number(text))
        return;
    /* Rounding never swaps two numbers, so only those that round alike need their digits. */
    self->kind = NUMERAL;
    self->rank = rank_of_real(strtod(self->bytes, NULL));
}

static void set_decimal(tl_sort_key *self, tl_int128 decimal)
{
    uint64_t halves[] = {htobe64((uint64_t)(decimal >> 64) ^ SIGN_BIT), htobe64((uint64_t)decimal)};
    set_bytes(self, (tl_span){(const char *)halves, sizeof halves});
}

void tl_sort_key_make(tl_sort_key_room *room, const tl_column *column, size_t row, uint64_t number)
{
    tl_sort_key *self = &room->key;
    tl_value value = tl_column_value(column, row);
    *self = (tl_sort_key){.row = number, .kind = value.null ? NOTHING : OTHER};
    if (value.null)
        return;
    switch (column->type) {
    case TL_TEXT:
        set_text(self, value.text);
        break;
    case TL_BYTES:
        set_bytes(self, value.text);
        break;
    case TL_GUID:
        set_bytes(self, (tl_span){(const char *)value.guid, sizeof value.guid});
        break;
    case TL_DECIMAL:
        set_decimal(self, value.decimal);
        break;
    case TL_BOOL:
        self->rank = value.boolean;
        break;
    case TL_UINT:
        self->rank = value.unsigned_integer;
        break;
    case TL_FLOAT:
    case TL_DOUBLE:
        self->rank = rank_of_real(column->type == TL_FLOAT ? value.single : value.real);
        break;
    default: /* a zoned time begins with its instant */
        self->rank = (uint64_t)(column->type == TL_DATE ? value.days : value.integer) ^ SIGN_BIT;
    }
}

int tl_sort_key_compare_bytes(const tl_sort_key *one, const tl_sort_key *other)
{
    tl_span left = {one->bytes, one->size}, right = {other->bytes, other->size};
    int order = memcmp(left.data, right.data, MIN(left.size, right.size))
                    ?: (left.size > right.size) - (left.size < right.size);
    return order && one->kind == NUMERAL ? tl_number_text_compare(left, right) : order;
}
