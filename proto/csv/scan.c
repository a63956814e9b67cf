/* A block of 64 bytes becomes bit masks. Where quotes are in their proper places, the bytes inside
 * them are those with an odd number of quotes before. A block in which that does not hold, and a
 * short one, goes through the state machine instead. */
#include "proto/csv/scan.h"

#include "proto/base/avx2.h"
#include "proto/base/simd.h"
#include "proto/csv/syntax.h"

enum { BLOCK = 64 };

typedef struct {
    uint64_t quotes, separators, breaks;
    uint64_t parity; /* of the quotes up to each byte, with that byte */
} block_bytes;

typedef struct {
    uint64_t breaks; /* outside quotes */
    uint64_t ends;   /* those of them that end a record */
    uint64_t stops;
    bool runs_on;
    tl_csv_state state; /* after the block */
} block_marks;

typedef block_bytes classifier(const char *block, char separator);

static inline block_bytes classify_portable(const char *block, char separator)
{
    block_bytes found = {0};
#pragma GCC unroll 4
    for (int at = 0; at < BLOCK; at += TL_SIMD_WIDTH) {
        tl_simd_bytes bytes = tl_simd_load(block + at);
        found.quotes |= (uint64_t)tl_simd_bits(bytes == '"') << at;
        found.separators |= (uint64_t)tl_simd_bits(bytes == (uint8_t)separator) << at;
        found.breaks |= (uint64_t)tl_simd_bits((bytes == '\n') | (bytes == '\r')) << at;
    }
    found.parity = found.quotes;
#pragma GCC unroll 6
    for (int shift = 1; shift < BLOCK; shift *= 2)
        found.parity ^= found.parity << shift;
    return found;
}

static block_marks mark_bytes(const char *data, size_t size, char separator, tl_csv_state state)
{
    block_marks marks = {0};
    for (size_t i = 0; i < size; i++) {
        uint64_t bit = UINT64_C(1) << i;
        if (state == TL_CSV_IN_QUOTES) {
            state = data[i] == '"' ? TL_CSV_AFTER_QUOTE : TL_CSV_IN_QUOTES;
        } else if (data[i] == separator) {
            marks.stops |= bit;
            state = TL_CSV_AFTER_SEPARATOR;
        } else if (tl_csv_is_break(data[i])) {
            marks.breaks |= bit;
            marks.ends |= state == TL_CSV_BETWEEN_RECORDS ? 0 : bit;
            state = TL_CSV_BETWEEN_RECORDS;
        } else if (state == TL_CSV_AFTER_QUOTE) {
            marks.stops |= data[i] == '"' ? 0 : bit;
            marks.runs_on |= data[i] != '"';
            state = TL_CSV_IN_QUOTES;
        } else if (state == TL_CSV_IN_FIELD) {
            marks.stops |= data[i] == '"' ? bit : 0;
        } else {
            state = data[i] == '"' ? TL_CSV_IN_QUOTES : TL_CSV_IN_FIELD;
        }
    }
    marks.stops |= marks.ends;
    marks.state = state;
    return marks;
}

/* The state between blocks, as one bit for each fact, so that no branch depends on it. */
typedef struct {
    uint64_t in_quotes, after_quote, after_break, after_delimiter;
} carry;

TL_ALWAYS_INLINE carry carry_of(tl_csv_state state)
{
    return (carry){state == TL_CSV_IN_QUOTES, state == TL_CSV_AFTER_QUOTE,
                   state == TL_CSV_BETWEEN_RECORDS,
                   state == TL_CSV_BETWEEN_RECORDS || state == TL_CSV_AFTER_SEPARATOR};
}

TL_ALWAYS_INLINE tl_csv_state state_of(carry last)
{
    if (last.after_delimiter)
        return last.after_break ? TL_CSV_BETWEEN_RECORDS : TL_CSV_AFTER_SEPARATOR;
    if (last.after_quote)
        return TL_CSV_AFTER_QUOTE;
    return last.in_quotes ? TL_CSV_IN_QUOTES : TL_CSV_IN_FIELD;
}

/* Marks the first block of the `left` bytes at `data`. */
TL_ALWAYS_INLINE block_marks mark(const char *data, size_t left, char separator, carry *last,
                                  classifier *classify)
{
    if (__builtin_expect(left >= BLOCK, 1)) {
        block_bytes bytes = classify(data, separator);
        uint64_t inside = bytes.parity ^ -last->in_quotes;
        uint64_t opening = bytes.quotes & inside, closing = bytes.quotes & ~inside;
        uint64_t breaks = bytes.breaks & ~inside, separators = bytes.separators & ~inside;
        uint64_t delimiters = breaks | separators;
        uint64_t after_quote = closing << 1 | last->after_quote;
        uint64_t field_starts = delimiters << 1 | last->after_delimiter;
        uint64_t stray =
            (opening & ~(field_starts | after_quote)) | (after_quote & ~(delimiters | opening));
        if (__builtin_expect(!stray, 1)) {
            uint64_t ends = breaks & ~(breaks << 1 | last->after_break);
            *last = (carry){inside >> 63, closing >> 63, breaks >> 63, delimiters >> 63};
            return (block_marks){breaks, ends, ends | separators};
        }
    }
    block_marks marks = mark_bytes(data, left < BLOCK ? left : BLOCK, separator, state_of(*last));
    *last = carry_of(marks.state);
    return marks;
}

/* A one that is added at the start of a line is carried over the `run` there. Returns the ends of
 * the records that are nothing else. `open` is the carry from block to block. */
TL_ALWAYS_INLINE uint64_t find_runs(const block_marks *marks, uint64_t run, size_t left,
                                    uint64_t *open)
{
    uint64_t sum;
    *open = __builtin_add_overflow(run, marks->breaks << 1 | *open, &sum) | marks->breaks >> 63;
    if (__builtin_expect(left < BLOCK, 0))
        *open = (sum ^ run) >> left & 1;
    return sum & marks->ends;
}

static bool any_ends_blank(tl_span text, size_t at, uint64_t ends)
{
    for (; ends; ends &= ends - 1) {
        size_t end = at + __builtin_ctzll(ends);
        if (end == 0 || strchr(" \t`", text.data[end - 1]))
            return true;
    }
    return false;
}

TL_ALWAYS_INLINE tl_csv_extent scan(tl_csv_scanner *self, tl_span text, size_t limit,
                                    classifier *classify)
{
    const char separator = self->separator;
    carry last = carry_of(self->state);
    size_t records = 0, stops = 0, size = 0;
    uint64_t no_text = last.after_break || !self->has_text,
             no_separator = last.after_break || !self->has_separator;
    bool odd = false;
    for (size_t at = 0; at < text.size; at += BLOCK) {
        block_marks marks = mark(text.data + at, text.size - at, separator, &last, classify);
        records += (size_t)__builtin_popcountll(marks.ends);
        stops += (size_t)__builtin_popcountll(marks.stops);
        if (__builtin_expect(records >= limit, 0)) {
            for (; records > limit; records--)
                marks.ends ^= UINT64_C(1) << (63 - __builtin_clzll(marks.ends));
            self->state = TL_CSV_BETWEEN_RECORDS;
            return (tl_csv_extent){limit, at + BLOCK - __builtin_clzll(marks.ends)};
        }
        uint64_t empty = find_runs(&marks, marks.stops ^ marks.ends, text.size - at, &no_text);
        uint64_t lone =
            find_runs(&marks, ~(marks.stops | marks.breaks), text.size - at, &no_separator);
        if (__builtin_expect(empty | lone | marks.runs_on, 0))
            odd |= empty || marks.runs_on || any_ends_blank(text, at, lone);
        size_t end =
            (at + BLOCK - __builtin_clzll(marks.breaks | 1)) & -(size_t)(marks.breaks != 0);
        size = end > size ? end : size;
    }
    self->state = state_of(last);
    self->has_text = !no_text;
    self->has_separator = !no_separator;
    return (tl_csv_extent){records, size, stops, odd};
}

TL_ALWAYS_INLINE size_t list_stops(tl_csv_scanner *self, tl_span text, uint32_t base,
                                   uint32_t *stops, classifier *classify)
{
    const char separator = self->separator;
    carry last = carry_of(self->state);
    size_t count = 0;
    for (size_t at = 0; at < text.size; at += BLOCK) {
        uint64_t bits = mark(text.data + at, text.size - at, separator, &last, classify).stops;
        uint32_t *next = stops + count;
        count += (size_t)__builtin_popcountll(bits);
        /* Writing too many costs less than a branch for each. */
        while (bits) {
#pragma GCC unroll 12
            for (int i = 0; i < TL_CSV_STOPS_SLACK; i++, bits &= bits - 1)
                *next++ = base + (uint32_t)at + __builtin_ctzll(bits | UINT64_C(1) << 63);
        }
    }
    self->state = state_of(last);
    return count;
}

#ifdef TL_AVX2
TL_AVX2 static inline block_bytes classify_avx2(const char *block, char separator)
{
    block_bytes found = {0};
#pragma GCC unroll 2
    for (int at = 0; at < BLOCK; at += BLOCK / 2) {
        tl_avx2_bytes bytes = tl_avx2_load(block + at);
        found.quotes |= (uint64_t)tl_avx2_bits(bytes == '"') << at;
        found.separators |= (uint64_t)tl_avx2_bits(bytes == (uint8_t)separator) << at;
        found.breaks |= (uint64_t)tl_avx2_bits((bytes == '\n') | (bytes == '\r')) << at;
    }
    /* Multiplying by all ones, with no carries, adds each bit to all those above it. */
    found.parity =
        (uint64_t)_mm_clmulepi64_si128((__m128i){(int64_t)found.quotes}, (__m128i){-1}, 0)[0];
    return found;
}

TL_AVX2 static tl_csv_extent scan_avx2(tl_csv_scanner *self, tl_span text, size_t limit)
{
    return scan(self, text, limit, classify_avx2);
}

TL_AVX2 static size_t list_stops_avx2(tl_csv_scanner *self, tl_span text, uint32_t base,
                                      uint32_t *stops)
{
    return list_stops(self, text, base, stops, classify_avx2);
}

static bool is_wide(const tl_csv_scanner *self)
{
    return !self->portable && tl_has_avx2();
}
#endif

tl_csv_extent tl_csv_scan_some(tl_csv_scanner *self, tl_span text, size_t limit)
{
#ifdef TL_AVX2
    if (is_wide(self))
        return scan_avx2(self, text, limit);
#endif
    return scan(self, text, limit, classify_portable);
}

size_t tl_csv_scan_stops(tl_csv_scanner *self, tl_span text, uint32_t base, uint32_t *stops)
{
#ifdef TL_AVX2
    if (is_wide(self))
        return list_stops_avx2(self, text, base, stops);
#endif
    return list_stops(self, text, base, stops, classify_portable);
}

tl_csv_extent tl_csv_scan(tl_csv_scanner *self, tl_span text)
{
    return tl_csv_scan_some(self, text, SIZE_MAX);
}

tl_span tl_csv_take_record(char separator, tl_span *text)
{
    while (text->size && tl_csv_is_break(text->data[0]))
        *text = tl_span_after(*text, 1);
    tl_csv_extent first = tl_csv_scan_some(&(tl_csv_scanner){separator}, *text, 1);
    tl_span record = {text->data, first.records ? first.size - 1 : text->size};
    *text = tl_span_after(*text, record.size);
    return record;
}

size_t tl_csv_count_lines(tl_span text)
{
    size_t lines = 0, at = 0;
    while (at + TL_SIMD_WIDTH < text.size) {
        tl_simd_bytes counts = {0};
        for (int i = 0; i < UINT8_MAX && at + TL_SIMD_WIDTH < text.size; i++, at += TL_SIMD_WIDTH) {
            tl_simd_bytes bytes = tl_simd_load(text.data + at);
            tl_simd_bytes next = tl_simd_load(text.data + at + 1);
            counts -= (tl_simd_bytes)((bytes == '\n') | ((bytes == '\r') & (next != '\n')));
        }
        for (int i = 0; i < TL_SIMD_WIDTH; i++)
            lines += counts[i];
    }
    for (; at < text.size; at++)
        lines += text.data[at] == '\n' ||
                 (text.data[at] == '\r' && (at + 1 == text.size || text.data[at + 1] != '\n'));
    return lines;
}

#ifdef TL_AVX2
TL_AVX2 static size_t count_in_blocks_avx2(tl_span text, char byte)
{
    size_t count = 0;
    for (const char *at = text.data; at < text.data + text.size; at += BLOCK)
        count += (size_t)__builtin_popcountll(
            tl_avx2_bits(tl_avx2_load(at) == (uint8_t)byte) |
            (uint64_t)tl_avx2_bits(tl_avx2_load(at + BLOCK / 2) == (uint8_t)byte) << BLOCK / 2);
    return count;
}
#endif

size_t tl_csv_count_byte(tl_span text, char byte)
{
    size_t count = 0, at = 0;
#ifdef TL_AVX2
    if (tl_has_avx2()) {
        at = text.size / BLOCK * BLOCK;
        count = count_in_blocks_avx2(tl_span_first(text, at), byte);
    }
#endif
    while (at + TL_SIMD_WIDTH <= text.size) {
        tl_simd_bytes counts = {0};
        for (int i = 0; i < UINT8_MAX && at + TL_SIMD_WIDTH <= text.size; i++, at += TL_SIMD_WIDTH)
            counts -= (tl_simd_bytes)(tl_simd_load(text.data + at) == (uint8_t)byte);
        for (int i = 0; i < TL_SIMD_WIDTH; i++)
            count += counts[i];
    }
    for (; at < text.size; at++)
        count += text.data[at] == byte;
    return count;
}
