#include <stdlib.h>
#include <sys/param.h>

#include "collector/answers/diff/keyed_match.h"
#include "collector/answers/diff/sides.h"
#include "collector/rows/cursor.h"

enum {
    PARTITION_ROWS = 1 << 16,     /* of both sides, so that matching them stays in the cache */
    PARTITION_ROWS_MAX = 1 << 21, /* which only a key that repeats very often can reach */
    PAGE_BYTES = 8 << 20,
    CELL_BYTES = 40, /* the most that filing a cell adds to it, as a rule */
    ROW_BITS = 40,
};

/* With 88 bits of key, two of a billion keys are confused about once in a billion comparisons. */
typedef struct {
    uint64_t key;
    uint64_t row : ROW_BITS;
    uint64_t more_key : 64 - ROW_BITS;
    uint64_t cells;
} fingerprint;

/* ---- Taking fingerprints ---- */

typedef struct {
    uint64_t *hashes, *keys, *more_keys, *cells;
    uint8_t *null_keys;
} sums;

/* The hashes are well mixed already, so this need only make their order count. */
static void fold(uint64_t *restrict sum, const uint64_t *restrict hashes, size_t rows)
{
    for (size_t row = 0; row < rows; row++) {
        uint64_t word = sum[row] + hashes[row];
        sum[row] = (word << 31 | word >> 33) * UINT64_C(0x9e3779b97f4a7c15);
    }
}

static int hash_rows(const tl_keyed_request *request, int side, const tl_batch *batch, sums to)
{
    const tl_shared_columns *shared = request->columns;
    size_t rows = batch->rows;
    for (size_t i = 0; i < shared->count; i++) {
        const tl_column *column = &batch->columns[i];
        if (tl_shared_columns_hash(shared, side, i, column, rows, to.hashes) < 0)
            return -ENOMEM;
        fold(to.cells, to.hashes, rows);
        for (size_t k = 0; k < request->key_count; k++) {
            if (request->keys[k] != i)
                continue;
            fold(to.keys, to.hashes, rows);
            if (tl_cells_hash(column, rows, &shared->readings[i].used[side], 1, to.hashes) < 0)
                return -ENOMEM;
            fold(to.more_keys, to.hashes, rows);
            for (size_t row = 0; row < rows; row++)
                to.null_keys[row] |= to.hashes[row] == TL_NULL_HASH;
        }
    }
    return 0;
}

static int fingerprint_batch(tl_keyed_job *self, int side, const tl_batch *batch, uint64_t first,
                             tl_buffer *scratch, tl_error *error)
{
    tl_keyed_side *own = &self->sides[side];
    size_t rows = batch->rows, size = rows * (4 * sizeof(uint64_t) + 1), bytes = 0, null_keys = 0;
    uint64_t *room = (uint64_t *)tl_buffer_room(scratch, size);
    if (!room)
        return tl_fail_memory(error);
    memset(room, 0, size);
    sums to = {room, room + rows, room + 2 * rows, room + 3 * rows, (uint8_t *)(room + 4 * rows)};
    if (hash_rows(self->request, side, batch, to) < 0)
        return tl_fail_memory(error);
    for (size_t row = 0; row < rows; row++) {
        fingerprint taken = {to.keys[row], first + row, to.more_keys[row] >> ROW_BITS,
                             to.cells[row]};
        tl_buckets_add(&own->fingerprints, (taken.key >> 32) * own->fingerprints.count >> 32,
                       &taken, sizeof taken);
        null_keys += to.null_keys[row];
    }
    self->counts->null_keys[side] += null_keys;
    for (size_t i = 0; i < batch->width; i++)
        bytes += tl_column_size(&batch->columns[i], 0, rows) + rows * CELL_BYTES;
    own->row_bytes = MAX(own->row_bytes, bytes / rows);
    return tl_buckets_settle(&own->fingerprints, error);
}

static int take_fingerprints(void *context, int side, tl_store *store, tl_error *error)
{
    tl_keyed_job *self = context;
    const tl_rowset *rowset = &self->request->kept[side]->rowset;
    const tl_shared_columns *shared = self->request->columns;
    tl_cursor *cursor = NULL;
    tl_buffer scratch = {0};
    int result = tl_cursor_open(
        store, rowset, &(tl_row_query){shared->columns[side], shared->count}, &cursor, error);
    for (size_t block = 0; block < rowset->block_count && result == 0; block++) {
        tl_rows rows;
        result = tl_cursor_read(cursor, block, &rows, error);
        if (result == 0 && rows.batch.rows > 0)
            result = fingerprint_batch(self, side, &rows.batch, rowset->blocks[block].rows_before,
                                       &scratch, error);
    }
    tl_buffer_free(&scratch);
    tl_cursor_close(cursor);
    return result;
}

/* ---- Matching them ---- */

/* The fingerprints of a partition are numbered from 1, those of the side before first. */
typedef struct {
    tl_keyed_job *job;
    tl_buffer taken[TL_SIDES], scratch;
    size_t count[TL_SIDES];
    uint32_t *slots; /* the first of each chain of equal fingerprints */
    size_t mask;
    uint32_t *next; /* in its chain */
    uint32_t *left; /* for the first of a chain: the next fingerprint in it that has no partner */
    bool *paired;
} matcher;

static inline const fingerprint *fingerprint_at(const matcher *self, size_t number)
{
    bool after = number > self->count[TL_BEFORE];
    return (const fingerprint *)self->taken[after].data + number - 1 -
           (after ? self->count[TL_BEFORE] : 0);
}

static inline uint32_t *find(const matcher *self, const fingerprint *wanted, bool whole)
{
    for (size_t at = whole ? wanted->cells : wanted->key;; at++) {
        uint32_t *slot = &self->slots[at & self->mask];
        const fingerprint *found = *slot ? fingerprint_at(self, *slot) : wanted;
        if (found->key == wanted->key && found->more_key == wanted->more_key &&
            (!whole || found->cells == wanted->cells))
            return slot;
    }
}

static void plan_fetch(matcher *self, int side, const fingerprint *which, tl_row_change change,
                       uint64_t place)
{
    const tl_rowset *rowset = &self->job->request->kept[side]->rowset;
    size_t block = tl_rowset_block_of(rowset, which->row);
    tl_keyed_fetch fetch = {place, which->row - rowset->blocks[block].rows_before, change};
    tl_buckets_add(&self->job->sides[side].fetches, block, &fetch, sizeof fetch);
}

/* One of the fingerprints is NULL unless the row changed. */
static void record(matcher *self, tl_row_change change, const fingerprint *before,
                   const fingerprint *after)
{
    tl_keyed_job *job = self->job;
    uint64_t place = before ? before->row : 0;
    if (after)
        place = job->request->kept[TL_BEFORE]->rowset.rows + after->row;
    job->counts->rows[change]++;
    job->listed[place / job->page_places][change]++;
    if (before)
        plan_fetch(self, TL_BEFORE, before, change, place);
    if (after)
        plan_fetch(self, TL_AFTER, after, change, place);
}

/* Pairs, in order, the fingerprints that are still single and have the same key: the same cells
 * too, if `whole`. */
static void pair_up(matcher *self, bool whole)
{
    size_t before = self->count[TL_BEFORE], total = before + self->count[TL_AFTER];
    memset(self->slots, 0, (self->mask + 1) * sizeof *self->slots);
    for (size_t number = before; number > 0; number--) {
        if (self->paired[number])
            continue;
        uint32_t *slot = find(self, fingerprint_at(self, number), whole);
        self->next[number] = *slot;
        *slot = self->left[number] = number;
    }
    for (size_t number = before + 1; number <= total; number++) {
        uint32_t first =
            self->paired[number] ? 0 : *find(self, fingerprint_at(self, number), whole);
        uint32_t partner = self->left[first];
        if (!partner)
            continue;
        self->left[first] = self->next[partner];
        self->paired[partner] = self->paired[number] = true;
        if (whole)
            self->job->counts->same++;
        else
            record(self, TL_ROW_CHANGED, fingerprint_at(self, partner),
                   fingerprint_at(self, number));
    }
}

static void count_repeats(matcher *self, int side)
{
    size_t first = side == TL_AFTER ? self->count[TL_BEFORE] + 1 : 1, repeats = 0;
    memset(self->slots, 0, (self->mask + 1) * sizeof *self->slots);
    for (size_t number = first; number < first + self->count[side]; number++) {
        uint32_t *slot = find(self, fingerprint_at(self, number), false);
        repeats += *slot != 0;
        *slot = number;
    }
    self->job->counts->repeats[side] += repeats;
}

static int load_partition(matcher *self, size_t partition, tl_error *error)
{
    tl_keyed_side *sides = self->job->sides;
    for (int side = 0; side < TL_SIDES; side++)
        self->count[side] =
            tl_buckets_size(&sides[side].fingerprints, partition) / sizeof(fingerprint);
    size_t total = self->count[TL_BEFORE] + self->count[TL_AFTER] + 1, slots = 2;
    if (total > PARTITION_ROWS_MAX)
        return tl_fail(error, -E2BIG,
                       "about a million rows or more have the same key; add columns to --key "
                       "until it tells rows apart");
    while (slots < 3 * MAX(self->count[TL_BEFORE], self->count[TL_AFTER]))
        slots *= 2;
    self->slots =
        (uint32_t *)tl_buffer_room(&self->scratch, (slots + 2 * total) * sizeof(uint32_t) + total);
    if (!self->slots)
        return tl_fail_memory(error);
    self->mask = slots - 1;
    self->next = self->slots + slots;
    self->left = self->next + total;
    self->left[0] = 0;
    self->paired = memset(self->left + total, 0, total);
    int result = 0;
    for (int side = 0; side < TL_SIDES && result == 0; side++)
        result = tl_buckets_take(&sides[side].fingerprints, partition, &self->taken[side], error);
    return result;
}

static int match_partition(matcher *self, size_t partition, tl_error *error)
{
    int result = load_partition(self, partition, error);
    if (result < 0)
        return result;
    pair_up(self, true);
    pair_up(self, false);
    size_t before = self->count[TL_BEFORE];
    for (size_t number = 1; number <= before; number++)
        if (!self->paired[number])
            record(self, TL_ROW_REMOVED, fingerprint_at(self, number), NULL);
    for (size_t number = before + 1; number <= before + self->count[TL_AFTER]; number++)
        if (!self->paired[number])
            record(self, TL_ROW_ADDED, NULL, fingerprint_at(self, number));
    for (int side = 0; side < TL_SIDES && result == 0; side++) {
        count_repeats(self, side);
        result = tl_buckets_settle(&self->job->sides[side].fetches, error);
    }
    return result;
}

int tl_keyed_match(tl_keyed_job *self, tl_store *store, tl_error *error)
{
    const tl_keyed_request *request = self->request;
    uint64_t rows = tl_keyed_rows(self);
    size_t partitions = rows / PARTITION_ROWS + 1;
    int result = 0;
    /* The rest of the memory is for the blocks and the partition in hand. */
    for (int side = 0; side < TL_SIDES && result == 0; side++) {
        result = tl_buckets_open(&self->sides[side].fingerprints, partitions, request->memory / 4,
                                 error);
        if (result == 0)
            result =
                tl_buckets_open(&self->sides[side].fetches, request->kept[side]->rowset.block_count,
                                request->memory / 16, error);
    }
    if (result == 0)
        result = tl_on_both_sides(store, rows, take_fingerprints, self, error);
    if (result < 0)
        return result;

    size_t pair_bytes = self->sides[TL_BEFORE].row_bytes + self->sides[TL_AFTER].row_bytes;
    self->page_places = PAGE_BYTES / (pair_bytes + CELL_BYTES) + 1;
    self->page_count = rows / self->page_places + 1;
    if (!(self->listed = calloc(self->page_count, sizeof *self->listed)))
        return tl_fail_memory(error);
    matcher state = {self};
    for (size_t partition = 0; partition < partitions && result == 0; partition++)
        result = match_partition(&state, partition, error);
    tl_buffer_free(&state.taken[TL_BEFORE]);
    tl_buffer_free(&state.taken[TL_AFTER]);
    tl_buffer_free(&state.scratch);
    return result;
}
