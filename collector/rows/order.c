#include "collector/rows/order.h"

#include <stdlib.h>
#include <sys/param.h>

#include "collector/rows/buckets.h"
#include "collector/rows/cells.h"
#include "collector/rows/cursor.h"
#include "proto/rows/batch.h"
#include "proto/value/value_text.h"
#include <endian.h>
#include <math.h>

enum {
    ROWS_PER_SAMPLE = 512,
    SAMPLES_PER_RANGE = 16,
    SAMPLES_MAX = 1 << 15,
    DEALING_MEMORY = 12 << 20,
    RESTING_MEMORY = 256 << 10,
};

/* The rows are in parts: the rowset's blocks, or for a sort its ranges of keys. */
struct tl_row_order {
    tl_buffer counts; /* a uint64_t for each part */
    uint64_t total;
    tl_buckets ranges;

    /* Of the rowset that it was made from. */
    size_t blocks, versions;
    int64_t first_block, last_block;
};

typedef struct {
    tl_store *store;
    const tl_rowset *rowset;
    const tl_row_ordering *ordering;
} source;

/* Keys one after another, and pointers to them in order. */
typedef struct {
    tl_buffer bytes, pointers;
} key_list;

static int open_cursor(source from, tl_cursor **cursor, tl_error *error)
{
    tl_row_query query = {&from.ordering->column, from.ordering->sorted, from.ordering->where};
    return tl_cursor_open(from.store, from.rowset, &query, cursor, error);
}

/* ---- Sort keys ---- */

enum { KEY_BYTES_MAX = 256 };

/* A sort key is a cell as a record that can be put in order, whatever its type. NULL comes first,
 * then text that holds a number, by its exact value, then other text by its bytes. NaN comes after
 * every number. */
typedef struct {
    uint64_t rank; /* settles most comparisons */
    uint64_t row : 52;
    uint64_t size : 10;
    uint64_t kind : 2;
    char bytes[]; /* settle the rest */
} sort_key;

/* Room for any one. */
typedef union {
    sort_key key;
    char room[sizeof(sort_key) + KEY_BYTES_MAX + sizeof(uint64_t)];
} sort_key_room;

/* How much it takes in a list of them. */
static inline size_t sort_key_size(const sort_key *self)
{
    return sizeof *self + ((size_t)self->size + 7) / 8 * 8;
}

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

static void set_bytes(sort_key *self, tl_span bytes)
{
    size_t size = MIN(bytes.size, KEY_BYTES_MAX);
    memcpy(self->bytes, bytes.data, size);
    memset(self->bytes + size, 0, sizeof self->rank);
    self->size = size;
    memcpy(&self->rank, self->bytes, sizeof self->rank);
    self->rank = be64toh(self->rank);
}

static void set_text(sort_key *self, tl_span text)
{
    set_bytes(self, text);
    if (text.size > KEY_BYTES_MAX || !tl_text_is_number(text))
        return;
    /* Rounding never swaps two numbers, so only those that round alike need their digits. */
    self->kind = NUMERAL;
    self->rank = rank_of_real(strtod(self->bytes, NULL));
}

static void set_decimal(sort_key *self, tl_int128 decimal)
{
    uint64_t halves[] = {htobe64((uint64_t)(decimal >> 64) ^ SIGN_BIT), htobe64((uint64_t)decimal)};
    set_bytes(self, (tl_span){(const char *)halves, sizeof halves});
}

/* `number` is the row's in the rowset. */
static void sort_key_make(sort_key_room *room, const tl_column *column, size_t row, uint64_t number)
{
    sort_key *self = &room->key;
    tl_value value = tl_column_value(column, row);
    *self = (sort_key){.row = number, .kind = value.null ? NOTHING : OTHER};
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

static int sort_key_compare_bytes(const sort_key *one, const sort_key *other)
{
    tl_span left = {one->bytes, one->size}, right = {other->bytes, other->size};
    int order = memcmp(left.data, right.data, MIN(left.size, right.size))
                    ?: (left.size > right.size) - (left.size < right.size);
    return order && one->kind == NUMERAL ? tl_number_text_compare(left, right) : order;
}

/* Equal cells keep the order of their rows, in either direction. */
static inline int sort_key_compare(const sort_key *one, const sort_key *other, bool descending)
{
    int order = one->kind != other->kind   ? (one->kind > other->kind ? 1 : -1)
                : one->rank != other->rank ? (one->rank > other->rank ? 1 : -1)
                                           : sort_key_compare_bytes(one, other);
    if (order)
        return descending ? -order : order;
    return (one->row > other->row) - (one->row < other->row);
}

/* ---- Sorting ---- */

static int compare_keys(const void *one, const void *other, void *descending)
{
    return sort_key_compare(*(const sort_key *const *)one, *(const sort_key *const *)other,
                            *(bool *)descending);
}

static const sort_key **keys_of(const key_list *self, size_t *count)
{
    *count = self->pointers.size / sizeof(sort_key *);
    return (const sort_key **)self->pointers.data;
}

static int sort_keys(key_list *self, bool descending, tl_error *error)
{
    tl_buffer_clear(&self->pointers);
    for (size_t at = 0; at < self->bytes.size;) {
        const sort_key *key = (const sort_key *)(self->bytes.data + at);
        tl_buffer_add(&self->pointers, &key, sizeof(sort_key *));
        at += sort_key_size(key);
    }
    if (self->bytes.failed || self->pointers.failed)
        return tl_fail_memory(error);
    size_t count;
    const sort_key **keys = keys_of(self, &count);
    if (count > 0)
        qsort_r(keys, count, sizeof(sort_key *), compare_keys, &descending);
    return 0;
}

static void free_keys(key_list *self)
{
    tl_buffer_free(&self->bytes);
    tl_buffer_free(&self->pointers);
}

/* Chosen by a hash, since rows that repeat with some period would fool a stride. */
static int take_sample(source from, tl_cursor *cursor, key_list *sample, tl_error *error)
{
    uint64_t threshold = UINT64_MAX / MAX(ROWS_PER_SAMPLE, from.rowset->rows / SAMPLES_MAX);
    int result = 0;
    for (size_t block = 0; block < from.rowset->block_count && result == 0; block++) {
        tl_rows rows;
        result = tl_cursor_read(cursor, block, &rows, error);
        for (size_t row = 0; result == 0 && row < rows.batch.rows; row++) {
            uint64_t number = from.rowset->blocks[block].rows_before + rows.places[row];
            if (tl_hash_mix(number + 1) > threshold)
                continue;
            sort_key_room room;
            sort_key_make(&room, rows.batch.columns, row, number);
            tl_buffer_add(&sample->bytes, &room, sort_key_size(&room.key));
        }
    }
    return result ?: sort_keys(sample, from.ordering->descending, error);
}

/* Every SAMPLES_PER_RANGE-th key of the sample begins a range. */
static size_t range_of(const sort_key *key, const sort_key *const *sample, size_t ranges,
                       bool descending)
{
    size_t low = 0, high = ranges - 1;
    while (low < high) {
        size_t middle = (low + high + 1) / 2;
        if (sort_key_compare(sample[middle * SAMPLES_PER_RANGE], key, descending) <= 0)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

static int deal(tl_row_order *self, source from, tl_cursor *cursor, const key_list *sample,
                tl_error *error)
{
    size_t sampled;
    const sort_key **bounds = keys_of(sample, &sampled);
    size_t ranges = MAX(1, sampled / SAMPLES_PER_RANGE);
    uint64_t *counts = tl_buffer_extend(&self->counts, ranges * sizeof *counts);
    if (!counts)
        return tl_fail_memory(error);
    memset(counts, 0, ranges * sizeof *counts);
    int result = tl_buckets_open(&self->ranges, ranges, DEALING_MEMORY, error);
    for (size_t block = 0; block < from.rowset->block_count && result == 0; block++) {
        tl_rows rows;
        result = tl_cursor_read(cursor, block, &rows, error);
        for (size_t row = 0; result == 0 && row < rows.batch.rows; row++) {
            sort_key_room room;
            sort_key_make(&room, rows.batch.columns, row,
                          from.rowset->blocks[block].rows_before + rows.places[row]);
            size_t range = range_of(&room.key, bounds, ranges, from.ordering->descending);
            tl_buckets_add(&self->ranges, range, &room, sort_key_size(&room.key));
            counts[range]++;
            self->total++;
        }
        result = result ?: tl_buckets_settle(&self->ranges, error);
    }
    self->ranges.budget = RESTING_MEMORY;
    return result ?: tl_buckets_settle(&self->ranges, error);
}

static int sort(tl_row_order *self, source from, tl_cursor *cursor, tl_error *error)
{
    key_list sample = {0};
    int result =
        take_sample(from, cursor, &sample, error) ?: deal(self, from, cursor, &sample, error);
    free_keys(&sample);
    return result;
}

/* ---- Keeping up ---- */

static int count_matches(tl_row_order *self, source from, tl_cursor *cursor, tl_error *error)
{
    int result = 0;
    for (size_t block = self->blocks; block < from.rowset->block_count && result == 0; block++) {
        tl_rows rows;
        result = tl_cursor_read(cursor, block, &rows, error);
        tl_buffer_add(&self->counts, &(uint64_t){rows.batch.rows}, sizeof(uint64_t));
        self->total += rows.batch.rows;
    }
    return result == 0 && self->counts.failed ? tl_fail_memory(error) : result;
}

static void forget(tl_row_order *self)
{
    tl_buffer_free(&self->counts);
    tl_buckets_close(&self->ranges);
    *self = (tl_row_order){0};
}

/* Whether the rowset begins with the blocks that it knows, and has the same columns. */
static bool is_continued_by(const tl_row_order *self, const tl_rowset *rowset)
{
    return self->blocks > 0 && self->blocks <= rowset->block_count &&
           self->versions == rowset->version_list.size &&
           self->first_block == rowset->blocks[0].id &&
           self->last_block == rowset->blocks[self->blocks - 1].id;
}

int tl_row_order_update(tl_row_order **order, tl_store *store, const tl_rowset *rowset,
                        const tl_row_ordering *ordering, tl_error *error)
{
    tl_row_order *self = *order = *order ?: calloc(1, sizeof *self);
    if (!self)
        return tl_fail_memory(error);
    bool continued = is_continued_by(self, rowset);
    if (continued && self->blocks == rowset->block_count)
        return 0;
    if (!continued || ordering->sorted)
        forget(self);

    source from = {store, rowset, ordering};
    tl_cursor *cursor = NULL;
    int result = open_cursor(from, &cursor, error)
                     ?: (ordering->sorted ? sort : count_matches)(self, from, cursor, error);
    tl_cursor_close(cursor);
    if (result < 0) {
        forget(self);
    } else if ((self->blocks = rowset->block_count) > 0) {
        self->versions = rowset->version_list.size;
        self->first_block = rowset->blocks[0].id;
        self->last_block = rowset->blocks[self->blocks - 1].id;
    }
    return result;
}

uint64_t tl_row_order_total(const tl_row_order *self)
{
    return self->total;
}

/* ---- Listing ---- */

typedef struct {
    size_t part, first, count;
    uint64_t *numbers;
} stretch;

static int list_range(const tl_row_order *self, source from, stretch wanted, tl_error *error)
{
    key_list range = {0};
    int result = tl_buckets_read(&self->ranges, wanted.part, &range.bytes, error)
                     ?: sort_keys(&range, from.ordering->descending, error);
    size_t count;
    const sort_key **keys = keys_of(&range, &count);
    for (size_t i = 0; result == 0 && i < wanted.count && wanted.first + i < count; i++)
        wanted.numbers[i] = keys[wanted.first + i]->row;
    free_keys(&range);
    return result;
}

static int list_block(source from, stretch wanted, tl_error *error)
{
    tl_cursor *cursor = NULL;
    tl_rows rows = {0};
    int result =
        open_cursor(from, &cursor, error) ?: tl_cursor_read(cursor, wanted.part, &rows, error);
    if (result == 0 && rows.batch.rows < wanted.first + wanted.count)
        result =
            tl_fail(error, -EINVAL, "the filter chooses other rows each time that it is tried");
    for (size_t i = 0; result == 0 && i < wanted.count; i++)
        wanted.numbers[i] =
            from.rowset->blocks[wanted.part].rows_before + rows.places[wanted.first + i];
    tl_cursor_close(cursor);
    return result;
}

int tl_row_order_list(const tl_row_order *self, tl_store *store, const tl_rowset *rowset,
                      const tl_row_ordering *ordering, uint64_t offset, size_t count,
                      uint64_t *numbers, tl_error *error)
{
    const uint64_t *counts = (const uint64_t *)self->counts.data;
    source from = {store, rowset, ordering};
    int result = 0;
    for (size_t part = 0; count > 0 && result == 0; part++) {
        if (offset >= counts[part]) {
            offset -= counts[part];
            continue;
        }
        stretch wanted = {part, offset, MIN(count, counts[part] - offset), numbers};
        result = ordering->sorted ? list_range(self, from, wanted, error)
                                  : list_block(from, wanted, error);
        numbers += wanted.count;
        count -= wanted.count;
        offset = 0;
    }
    return result;
}

void tl_row_order_close(tl_row_order *self)
{
    if (self)
        forget(self);
    free(self);
}
