#include "collector/rows/order.h"

#include <endian.h>
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "collector/rows/buckets.h"
#include "collector/rows/cursor.h"
#include "collector/rows/readings.h"

enum {
    ROWS_PER_SAMPLE = 512,
    SAMPLES_PER_RANGE = 16,
    SAMPLES_MAX = 1 << 15,
    DEALING_MEMORY = 12 << 20,
    RESTING_MEMORY = 256 << 10,
};

/* The type is the sorted column's, as it is read. */
typedef struct {
    tl_type type;
    int scale;
    bool descending;
} key_order;

/* The rows are in parts: the rowset's blocks, or for a sort its ranges of keys. */
struct tl_row_order {
    tl_buffer counts; /* a uint64_t for each part */
    uint64_t total;
    tl_buckets ranges;
    key_order keys;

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
    tl_row_query query = {&from.ordering->column, from.ordering->sorted, from.ordering->where,
                          .typed = true};
    return tl_cursor_open(from.store, from.rowset, &query, cursor, error);
}

/* ---- Sort keys ---- */

enum { KEY_BYTES_MAX = 256 };

/* A sort key is a cell as a record that can be put in order. NULL comes first, as in SQL, then
 * strays by their text, then values in the order of tl_scalar_compare. */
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

enum { NOTHING, STRAY, VALUE };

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

/* Whether no other value of its type has the same double. */
static bool is_exact(tl_type type, double real)
{
    return tl_type_is_real(type) || type == TL_BOOL || type == TL_DATE ||
           (tl_type_is_integer(type) && fabs(real) < 0x1p53);
}

/* `number` is the row's in the rowset. */
static void sort_key_make(sort_key_room *room, const tl_rows *rows, size_t row, uint64_t number)
{
    sort_key *self = &room->key;
    tl_scalar cell = tl_column_scalar(rows->batch.columns, row);
    *self = (sort_key){.row = number, .kind = cell.value.null ? NOTHING : VALUE};
    if (cell.value.null) {
        if (!rows->strays[0] || !tl_bit(rows->strays[0], row))
            return;
        self->kind = STRAY;
        set_bytes(self, tl_column_text(&rows->recorded[0], row));
    } else if (tl_type_is_variable(cell.type)) {
        set_bytes(self, cell.value.text);
    } else {
        /* Rounding never swaps two values, so only those that round alike need their bytes. */
        double real = tl_scalar_real(&cell);
        if (!is_exact(cell.type, real))
            set_bytes(self, (tl_span){(const char *)&cell.value, tl_type_width(cell.type)});
        if (cell.type != TL_GUID)
            self->rank = rank_of_real(real);
    }
}

static tl_scalar scalar_of(const sort_key *key, const key_order *order)
{
    if (key->kind == STRAY || tl_type_is_variable(order->type))
        return (tl_scalar){TL_TEXT, .value.text = {key->bytes, key->size}};
    tl_scalar scalar = {order->type, order->scale};
    memcpy(&scalar.value, key->bytes, key->size);
    return scalar;
}

static int break_tie(const sort_key *one, const sort_key *other, const key_order *order)
{
    if (one->size == other->size && memcmp(one->bytes, other->bytes, one->size) == 0)
        return 0;
    tl_scalar left = scalar_of(one, order), right = scalar_of(other, order);
    return tl_scalar_compare(&left, &right);
}

/* Equal cells keep the order of their rows, in either direction. */
static inline int sort_key_compare(const sort_key *one, const sort_key *other,
                                   const key_order *order)
{
    int sign = one->kind != other->kind   ? (one->kind > other->kind ? 1 : -1)
               : one->rank != other->rank ? (one->rank > other->rank ? 1 : -1)
                                          : break_tie(one, other, order);
    if (sign)
        return order->descending ? -sign : sign;
    return (one->row > other->row) - (one->row < other->row);
}

/* ---- Sorting ---- */

static int compare_keys(const void *one, const void *other, void *order)
{
    return sort_key_compare(*(const sort_key *const *)one, *(const sort_key *const *)other, order);
}

static const sort_key **keys_of(const key_list *self, size_t *count)
{
    *count = self->pointers.size / sizeof(sort_key *);
    return (const sort_key **)self->pointers.data;
}

static int sort_keys(key_list *self, key_order order, tl_error *error)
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
        qsort_r(keys, count, sizeof(sort_key *), compare_keys, &order);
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
            sort_key_make(&room, &rows, row, number);
            tl_buffer_add(&sample->bytes, &room, sort_key_size(&room.key));
        }
    }
    return result;
}

/* Every SAMPLES_PER_RANGE-th key of the sample begins a range. */
static size_t range_of(const sort_key *key, const sort_key *const *sample, size_t ranges,
                       const key_order *order)
{
    size_t low = 0, high = ranges - 1;
    while (low < high) {
        size_t middle = (low + high + 1) / 2;
        if (sort_key_compare(sample[middle * SAMPLES_PER_RANGE], key, order) <= 0)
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
            sort_key_make(&room, &rows, row,
                          from.rowset->blocks[block].rows_before + rows.places[row]);
            size_t range = range_of(&room.key, bounds, ranges, &self->keys);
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
    const tl_field *field = tl_cursor_schema(cursor)->fields;
    self->keys = (key_order){field->type, field->scale, from.ordering->descending};
    key_list sample = {0};
    int result =
        take_sample(from, cursor, &sample, error) ?: sort_keys(&sample, self->keys, error) ?: deal(self, from, cursor, &sample, error);
    free_keys(&sample);
    return result;
}

/* ---- Keeping up ---- */

static int count_matches(tl_row_order *self, source from, tl_cursor *cursor, tl_error *error)
{
    int result = 0;
    for (size_t block = 0; block < from.rowset->block_count && result == 0; block++) {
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

static bool is_made_from(const tl_row_order *self, const tl_rowset *rowset)
{
    return self->blocks > 0 && self->blocks == rowset->block_count &&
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
    if (is_made_from(self, rowset))
        return 0;
    forget(self); /* new rows may give a column another reading */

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

static int list_range(const tl_row_order *self, stretch wanted, tl_error *error)
{
    key_list range = {0};
    int result = tl_buckets_read(&self->ranges, wanted.part, &range.bytes, error)
                     ?: sort_keys(&range, self->keys, error);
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
        result =
            ordering->sorted ? list_range(self, wanted, error) : list_block(from, wanted, error);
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
