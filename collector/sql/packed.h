/* packed.h - SQLite's values side by side in memory, so that equal bytes are equal values. */
#ifndef TL_SQL_PACKED_H
#define TL_SQL_PACKED_H

#include "collector/sql/scan.h"

/* Each value is a byte for its type, and then 8 bytes, or a size and that many bytes. */
enum { TL_PACKED_SMALL_INTEGER = 0, TL_PACKED_OVERHEAD = 1 + sizeof(int64_t) };

static inline void tl_pack(const tl_sql_value *value, tl_buffer *out)
{
    bool has_bytes = value->type == SQLITE_TEXT || value->type == SQLITE_BLOB;
    char *at = tl_buffer_room(out, TL_PACKED_OVERHEAD + (has_bytes ? value->bytes.size : 0));
    if (!at)
        return;
    *at++ = (char)value->type;
    if (has_bytes) {
        at = mempcpy(at, &(uint32_t){(uint32_t)value->bytes.size}, sizeof(uint32_t));
        at = value->bytes.size ? mempcpy(at, value->bytes.data, value->bytes.size) : at;
    } else if (value->type == SQLITE_INTEGER && value->integer == (int32_t)value->integer) {
        at[-1] = TL_PACKED_SMALL_INTEGER;
        at = mempcpy(at, &(int32_t){(int32_t)value->integer}, sizeof(int32_t));
    } else if (value->type != SQLITE_NULL) {
        at = mempcpy(at, &value->integer, sizeof(int64_t)); /* or the bits of a real */
    }
    out->size = (size_t)(at - out->data);
}

/* Returns where the next value begins. */
static inline const char *tl_unpack(const char *at, tl_sql_value *value)
{
    int32_t word;
    switch (value->type = (uint8_t)*at++) {
    case SQLITE_NULL:
        return at;
    case TL_PACKED_SMALL_INTEGER:
        memcpy(&word, at, sizeof word);
        *value = tl_sql_int(word);
        return at + sizeof word;
    case SQLITE_TEXT:
    case SQLITE_BLOB:
        memcpy(&word, at, sizeof word);
        value->bytes = (tl_span){at + sizeof word, (size_t)word};
        return at + sizeof word + word;
    default:
        memcpy(&value->integer, at, sizeof(int64_t));
        return at + sizeof(int64_t);
    }
}

/* Packs a row's values in the columns that have a bit, in the order of the columns. */
static inline int tl_pack_row(tl_scan *rows, tl_tapped *table, uint64_t columns, size_t row,
                              tl_buffer *out, tl_error *error)
{
    for (; columns; columns &= columns - 1) {
        tl_sql_value value;
        int result =
            tl_scan_value(rows, table, (size_t)__builtin_ctzll(columns), row, &value, error);
        if (result < 0)
            return result;
        tl_pack(&value, out);
    }
    return out->failed ? tl_fail_memory(error) : 0;
}

/* Fills the places in `values` of the same columns. */
static inline const char *tl_unpack_row(const char *at, uint64_t columns, tl_sql_value *values)
{
    for (; columns; columns &= columns - 1)
        at = tl_unpack(at, &values[__builtin_ctzll(columns)]);
    return at;
}

#endif
