#include "collector/sql/parts.h"

#include <stdlib.h>

#include "collector/sql/columns.h"
#include "collector/sql/table_name.h"

/* A bit is kept for each position while taps are merged. */
#define POSITION_MAX (INT64_C(1) << 34)

/* The caller holds the transaction in which the rowset was opened, so the two lists agree. */
static void list_blocks(tl_tapped *self, tl_tapped_part *part)
{
    tl_store *store = self->reader.store;
    sqlite3_stmt *row = tl_store_select(
        store,
        "SELECT o.id, o.earlier FROM (SELECT id, sum(rows) OVER (ORDER BY id) - rows AS earlier"
        " FROM paths WHERE id IN " TL_SOURCE_PATHS ") o CROSS JOIN blocks b"
        " ON b.path = o.id AND b.tap IS ?4 AND b.rows > 0 ORDER BY b.clock, b.id",
        TL_SOURCE_VALUES(&part->source));
    for (size_t i = 0; i < part->rowset.block_count && tl_store_step(store, row); i++) {
        tl_tapped_block block = {part,
                                 i,
                                 sqlite3_column_int64(row, 0),
                                 sqlite3_column_int64(row, 1),
                                 NULL,
                                 part->rowset.blocks[i].rows};
        tl_buffer_add(&self->block_list, &block, sizeof block);
    }
    tl_store_finish(store, row);
}

static int open_part(tl_tapped *self, tl_tapped_part *part, tl_error *error)
{
    tl_store *store = self->reader.store;
    tl_store_run(store, "BEGIN");
    int result = tl_rowset_open(&part->rowset, store, &part->source, error);
    if (result == 0) {
        list_blocks(self, part);
        result = tl_store_check(store, error);
    }
    tl_store_run(store, "COMMIT");
    return result == 0 && self->block_list.failed ? tl_fail_memory(error) : result;
}

/* What merging the taps of one opening needs. */
typedef struct {
    tl_buffer seen; /* a bit for each position */
    tl_buffer fresh;
    tl_column_builder positions;
} merging;

/* Returns whether it is the first time. */
static bool mark_seen(tl_buffer *seen, size_t position)
{
    size_t byte = position / 8, missing = byte < seen->size ? 0 : byte + 1 - seen->size;
    char *added = missing ? tl_buffer_extend(seen, missing) : NULL;
    if (added)
        memset(added, 0, missing);
    if (seen->failed || !seen->data || tl_bit((const uint8_t *)seen->data, position))
        return false;
    ((uint8_t *)seen->data)[byte] |= 1U << (position % 8);
    return true;
}

static int choose_fresh_rows(tl_tapped *self, tl_tapped_block *block, merging *state,
                             tl_error *error)
{
    int result = tl_tapped_fetch(self, block, error);
    if (result == 0)
        result =
            tl_stored_block_positions(&self->reader, NULL, block->count, &state->positions, error);
    tl_stored_block_close(&self->reader);
    if (result < 0)
        return result;

    const int64_t *positions = tl_column_builder_view(&state->positions).values;
    block->first_position = positions[0];
    block->last_position = positions[block->count - 1];
    tl_buffer_clear(&state->fresh);
    for (uint32_t row = 0; row < block->count; row++) {
        if (positions[row] < 0 || positions[row] >= POSITION_MAX)
            return tl_fail(error, -E2BIG, "taps cannot be merged past row %lld; query tap_%lld",
                           (long long)POSITION_MAX, (long long)block->part->source.tap);
        if (mark_seen(&state->seen, (size_t)positions[row]))
            tl_buffer_add(&state->fresh, &row, sizeof row);
    }
    if (state->seen.failed || state->fresh.failed)
        return tl_fail_memory(error);
    if (state->fresh.size / sizeof(uint32_t) == block->count)
        return 0;
    block->count = state->fresh.size / sizeof(uint32_t);
    block->chosen = (const uint32_t *)tl_arena_copy(
        &self->arena, tl_buffer_span(&state->fresh).data, state->fresh.size);
    return block->chosen ? 0 : tl_fail_memory(error);
}

static int by_opening(const void *left_block, const void *right_block)
{
    const tl_tapped_block *left = left_block, *right = right_block;
    if (left->opening != right->opening)
        return left->opening < right->opening ? -1 : 1;
    if (left->part != right->part)
        return left->part < right->part ? -1 : 1;
    return (left->index > right->index) - (left->index < right->index);
}

/* Leaves each row of one run's blocks to the first part that has it. */
static int merge_taps(tl_tapped *self, tl_tapped_block *blocks, size_t count, tl_error *error)
{
    qsort(blocks, count, sizeof *blocks, by_opening);
    merging state = {0};
    int result = 0;
    for (size_t first = 0, end = 0; first < count && result == 0; first = end) {
        tl_buffer_clear(&state.seen);
        while (end < count && blocks[end].opening == blocks[first].opening && result == 0)
            result = choose_fresh_rows(self, &blocks[end++], &state, error);
        const void *siblings =
            tl_arena_copy(&self->arena, blocks + first, (end - first) * sizeof *blocks);
        if (!siblings)
            result = tl_fail_memory(error);
        for (size_t i = first; i < end && result == 0; i++) {
            blocks[i].siblings = siblings;
            blocks[i].sibling_count = end - first;
        }
    }
    tl_buffer_free(&state.seen);
    tl_buffer_free(&state.fresh);
    tl_column_builder_free(&state.positions);
    return result;
}

static int keep_rows_once(tl_tapped *self, tl_error *error)
{
    tl_tapped_block *blocks = (tl_tapped_block *)self->block_list.data;
    size_t count = self->block_list.size / sizeof *blocks;
    int result = 0;
    for (size_t first = 0, end = 0; first < count && result == 0; first = end) {
        while (end < count && blocks[end].part->source.run == blocks[first].part->source.run)
            end++;
        if (blocks[first].part != blocks[end - 1].part)
            result = merge_taps(self, blocks + first, end - first, error);
    }
    self->blocks = blocks;
    for (size_t i = 0; i < count; i++) {
        self->rows += blocks[i].count;
        if (blocks[i].count > 0)
            blocks[self->block_count++] = blocks[i];
    }
    return result;
}

static void forget_parts(tl_tapped *self)
{
    for (size_t i = 0; i < self->part_count; i++)
        tl_rowset_close(&self->parts[i].rowset);
    self->part_count = self->block_count = self->rows = 0;
    self->store_version = -1;
    tl_buffer_clear(&self->block_list);
    tl_arena_free(&self->arena);
}

static int list_parts(tl_tapped *self, bool add_columns, tl_error *error)
{
    int64_t version = tl_store_int(self->reader.store, "PRAGMA data_version");
    if (version == self->store_version)
        return 0;
    forget_parts(self);
    tl_buffer sources = {0};
    int result = tl_table_name_find(self->reader.store, self->name, &self->arena, &sources, error);
    size_t count = sources.size / sizeof(tl_row_source);
    if (result == 0 && !(self->parts = tl_arena_array(&self->arena, count, sizeof *self->parts)))
        result = tl_fail_memory(error);
    for (size_t i = 0; i < count && result == 0; i++) {
        tl_tapped_part *part = &self->parts[self->part_count++];
        part->source = ((const tl_row_source *)sources.data)[i];
        result = open_part(self, part, error);
        tl_rowset_override(&part->rowset, &self->overrides);
        part->shares = tl_arena_array(&self->arena, part->rowset.schema.width + 1, sizeof(bool));
        if (result == 0 && !part->shares)
            result = tl_fail_memory(error);
        if (result == 0)
            result = tl_columns_join(self, part, add_columns, error);
    }
    tl_buffer_free(&sources);
    if (result == 0)
        result = keep_rows_once(self, error);
    if (result == 0)
        self->store_version = version;
    return result;
}

int tl_tapped_open(tl_tapped *self, const char *name, tl_error *error)
{
    self->store_version = -1;
    self->name = tl_arena_text(&self->names, name);
    int result = self->name ? list_parts(self, true, error) : tl_fail_memory(error);
    return result < 0 ? result : tl_columns_settle(self, error);
}

int tl_tapped_refresh(tl_tapped *self, tl_error *error)
{
    return list_parts(self, false, error);
}

/* Whether a part has the column as text, and its reading is still to be found. */
static bool needs_reading(const tl_tapped_part *part, int own)
{
    return own >= 0 && !part->shares[own] && part->rowset.schema.fields[own].type == TL_TEXT;
}

/* Gives the taps of one run the reading of all their values together. */
static int share_reading(tl_tapped *self, tl_tapped_part *first, const tl_tapped_part *end,
                         size_t column, tl_error *error)
{
    tl_evidence evidence = {0};
    for (const tl_tapped_part *part = first; part < end; part++) {
        int own = tl_tapped_own_column(part, column), result = 0;
        if (needs_reading(part, own))
            result = tl_rowset_evidence(&part->rowset, self->reader.store, (size_t)own, &evidence,
                                        error);
        if (result < 0)
            return result;
    }
    for (tl_tapped_part *part = first; part < end; part++) {
        int own = tl_tapped_own_column(part, column);
        if (!needs_reading(part, own))
            continue;
        tl_reading reading = tl_reading_as(&evidence, part->rowset.schema.separator,
                                           part->rowset.readings->columns[own].as);
        tl_rowset_set_reading(&part->rowset, (size_t)own, &reading);
        part->shares[own] = true;
    }
    return 0;
}

int tl_tapped_reading(tl_tapped *self, const tl_tapped_part *part, size_t column,
                      tl_reading *reading, tl_error *error)
{
    tl_tapped_part *first = &self->parts[part - self->parts], *end = first + 1;
    while (first > self->parts && first[-1].source.run == part->source.run)
        first--;
    while (end < self->parts + self->part_count && end->source.run == part->source.run)
        end++;
    int result = end - first > 1 ? share_reading(self, first, end, column, error) : 0;
    *reading = (tl_reading){0};
    for (; result == 0 && first < end; first++) {
        int own = tl_tapped_own_column(first, column);
        if (own >= 0)
            return tl_rowset_reading(&first->rowset, self->reader.store, (size_t)own, reading,
                                     error);
    }
    return result;
}

void tl_tapped_close(tl_tapped *self)
{
    forget_parts(self);
    tl_stored_block_free(&self->reader);
    tl_buffer_free(&self->column_list);
    tl_buffer_free(&self->block_list);
    tl_arena_free(&self->names);
}
