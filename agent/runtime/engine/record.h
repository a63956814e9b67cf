/* record.h - a row in one piece, so that fetching it in sorted order misses the cache once, and
 * not once for each column.
 *
 *   uint32   the size of the record
 *   uint32   the size of the key
 *   key      bytes that order the rows when compared by memcmp; none is the start of another
 *   cells    each a size and its bytes. The size is a byte; 254 and a uint32; or 255 for NULL
 *
 * Records are not aligned. Short copies and loads take a fixed size and run over, so the memory
 * that holds records must have TL_RECORD_SLACK bytes to spare after the last. */
#ifndef TL_RUNTIME_ENGINE_RECORD_H
#define TL_RUNTIME_ENGINE_RECORD_H

#include "proto/rows/builder.h"

#define TL_RECORD_HEADER 8
#define TL_RECORD_SLACK  32

typedef struct {
    size_t column;
    bool descending;
} tl_sort_column;

/* Text is in the order of its bytes, which for UTF-8 is that of its code points. NULL is less than
 * any value, and NaN more. */
typedef struct {
    tl_schema columns;
    const tl_sort_column *keys;
    size_t key_count;
} tl_sort_order;

static inline size_t tl_load32(const uint8_t *bytes)
{
    uint32_t number;
    memcpy(&number, bytes, sizeof number);
    return number;
}

static inline size_t tl_record_size(const uint8_t *record)
{
    return tl_load32(record);
}

static inline size_t tl_record_key_size(const uint8_t *record)
{
    return tl_load32(record + 4);
}

static inline int tl_record_compare(const uint8_t *left, const uint8_t *right)
{
    size_t left_size = tl_record_key_size(left), right_size = tl_record_key_size(right);
    return memcmp(left + TL_RECORD_HEADER, right + TL_RECORD_HEADER,
                  left_size < right_size ? left_size : right_size);
}

/* Asks for as much as a usual row takes. For a longer one, the processor sees the pattern. */
static inline void tl_record_prefetch(const uint8_t *record)
{
    for (size_t line = 0; line < 3; line++)
        __builtin_prefetch(record + 64 * line);
}

/* The most bytes that these rows can take as records, slack included. */
size_t tl_records_bound(const tl_sort_order *order, const tl_batch *batch, size_t first,
                        size_t count);

/* Writes them one after another, and returns where the last ends. */
uint8_t *tl_records_pack(const tl_sort_order *order, const tl_batch *batch, size_t first,
                         size_t count, uint8_t *out);

/* Makes an empty builder hold these records' rows. It uses up the pointers. */
void tl_records_unpack(const uint8_t **records, size_t count, tl_builder *out);

#endif
