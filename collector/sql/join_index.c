#include "collector/sql/join_index.h"

#include <math.h>
#include <stdlib.h>

#include "collector/sql/order.h"
#include "proto/value/value_text.h"

enum { BYTES_FOR_A_ROW = sizeof(tl_join_entry) + 2 * sizeof(uint32_t) };

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

static uint64_t bits_of_real(double real)
{
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return fabs(real) < 0x1p63 && real == trunc(real) ? (uint64_t)(int64_t)real : bits;
}

static uint64_t bits_of_text(tl_sql_order order, const tl_sql_value *value)
{
    tl_span text = value->bytes;
    tl_scalar instant;
    tl_value whole;
    if (order == TL_BY_INSTANT && tl_sql_read_instant(text, &instant))
        return tl_scalar_hash(&instant, 0);
    tl_sql_value number = tl_sql_number_in(value);
    if (number.type == SQLITE_INTEGER)
        return (uint64_t)number.integer;
    /* Whole numbers keep every digit, or long ids that lie close together would all collide. */
    if (number.type == SQLITE_FLOAT)
        return fabs(number.real) >= 0x1p63 && tl_value_parse(TL_DECIMAL, 0, text, &whole) == 0
                   ? (uint64_t)whole.decimal
                   : bits_of_real(number.real);
    uint64_t hash = 0;
    for (size_t i = 0; i < text.size; i++) /* without case, for COLLATE NOCASE */
        hash = mix(hash, (uint8_t)(text.data[i] >= 'A' && text.data[i] <= 'Z' ? text.data[i] | 0x20
                                                                              : text.data[i]));
    return hash;
}

uint64_t tl_join_hash(uint64_t hash, tl_sql_order order, const tl_sql_value *value)
{
    uint64_t bits = UINT64_C(0x8000000000000001);
    if (value->type == SQLITE_INTEGER)
        bits = (uint64_t)value->integer;
    else if (value->type == SQLITE_FLOAT)
        bits = bits_of_real(value->real);
    else if (value->type != SQLITE_NULL)
        bits = bits_of_text(order, value);
    return mix(mix(hash, bits), 1);
}

int tl_join_index_add(tl_join_index *self, tl_tapped *table, tl_scan *rows, const tl_sql_key *keys,
                      size_t key_count, tl_error *error)
{
    uint32_t number = (uint32_t)(self->blocks.size / sizeof *rows);
    tl_scan *own = tl_buffer_extend(&self->blocks, sizeof *own);
    if (!own)
        return tl_fail_memory(error);
    *own = *rows;
    *rows = (tl_scan){0};
    tl_join_entry *entries = tl_buffer_extend(&self->entries, own->count * sizeof *entries);
    if (!entries)
        return tl_fail_memory(error);

    int result = tl_scan_reserve(table, own->count * BYTES_FOR_A_ROW, error);
    for (uint32_t row = 0; row < own->count && result == 0; row++) {
        uint64_t hash = 0;
        for (size_t i = 0; i < key_count && result == 0; i++) {
            tl_sql_value value;
            result = tl_scan_value(own, table, keys[i].column, row, &value, error);
            hash = tl_join_hash(hash, keys[i].order, &value);
        }
        entries[row] = (tl_join_entry){(uint32_t)hash, 0, number, row};
    }
    return result;
}

int tl_join_index_finish(tl_join_index *self, tl_error *error)
{
    tl_join_entry *entries = (tl_join_entry *)self->entries.data;
    size_t count = self->entries.size / sizeof *entries;
    while (self->mask < count)
        self->mask = self->mask * 2 + 1;
    if (!(self->buckets = calloc(self->mask + 1, sizeof *self->buckets)))
        return tl_fail_memory(error);
    /* Backwards, so that matches come in the order of their rows. */
    for (size_t number = count; number > 0; number--) {
        uint32_t *bucket = &self->buckets[entries[number - 1].hash & self->mask];
        entries[number - 1].next = *bucket;
        *bucket = (uint32_t)number;
    }
    return 0;
}

const tl_join_entry *tl_join_index_find(const tl_join_index *self, uint64_t hash,
                                        const tl_join_entry *previous)
{
    const tl_join_entry *entries = (const tl_join_entry *)self->entries.data;
    uint32_t number = previous ? previous->next : self->buckets[(uint32_t)hash & self->mask];
    while (number && entries[number - 1].hash != (uint32_t)hash)
        number = entries[number - 1].next;
    return number ? &entries[number - 1] : NULL;
}

void tl_join_index_free(tl_join_index *self, tl_tapped *table)
{
    for (size_t i = 0; i < self->blocks.size / sizeof(tl_scan); i++)
        tl_scan_free(tl_join_index_rows(self, i), table);
    table->memory -= self->entries.size / sizeof(tl_join_entry) * BYTES_FOR_A_ROW;
    tl_buffer_free(&self->blocks);
    tl_buffer_free(&self->entries);
    free(self->buckets);
    *self = (tl_join_index){0};
}
