#include "collector/answers/diff/keyed.h"

#include <stdio.h>

#include "proto/rows/block.h"
#include "tests/unit/unit.h"

enum { BLOCKS = 12, BLOCK_ROWS = 1000, ROWS = BLOCKS * BLOCK_ROWS, SHIFT = 100 };

/* Before, the ids rise from 0. After, they fall to SHIFT, and every third has another value. */
static void store_block(tl_store *store, int side, int64_t block)
{
    int64_t ids[BLOCK_ROWS], values[BLOCK_ROWS];
    for (int64_t i = 0; i < BLOCK_ROWS; i++) {
        int64_t row = block * BLOCK_ROWS + i;
        ids[i] = side == TL_BEFORE ? row : ROWS + SHIFT - 1 - row;
        values[i] = side == TL_AFTER && ids[i] % 3 == 0 ? -ids[i] : ids[i];
    }
    tl_column columns[] = {{TL_INT, .values = ids}, {TL_INT, .values = values}};
    tl_block_codec *codec = tl_block_codec_new();
    tl_buffer bytes = {0};
    ck_assert_int_eq(tl_block_encode(codec, &(tl_batch){columns, 2, BLOCK_ROWS}, &bytes), 0);
    tl_store_run(
        store,
        "INSERT INTO blocks (path, tap, schema, clock, first_position, positioned, rows, data)"
        " VALUES (1, ?, 1, ?, 0, 0, ?, ?)",
        tl_sql_int(side + 1), tl_sql_int(block), tl_sql_int(BLOCK_ROWS),
        tl_sql_blob(tl_buffer_span(&bytes)));
    tl_buffer_free(&bytes);
    tl_block_codec_free(codec);
}

static tl_store *open_taps(tl_kept *kept)
{
    static const bool unmasked[2];
    tl_home home;
    tl_store *store = NULL;
    snprintf(home.path, sizeof home.path, "%s", unit_folder());
    ck_assert_int_eq(tl_store_open_writer(&home, &store, NULL), 0);
    tl_store_run(store, "PRAGMA synchronous = OFF");
    tl_store_run(store, "INSERT INTO tasks (id, run, key) VALUES (1, 1, 0)");
    tl_store_run(store,
                 "INSERT INTO paths (id, run, key, task, id_string) VALUES (1, 1, 1, 1, 'p')");
    tl_store_run(store,
                 "INSERT INTO fields (schema, position, name, type, scale, masked)"
                 " VALUES (1, 0, 'id', ?1, 0, 0), (1, 1, 'v', ?1, 0, 0)",
                 tl_sql_int(TL_INT));
    for (int side = 0; side < TL_SIDES; side++) {
        for (int64_t block = 0; block < BLOCKS; block++)
            store_block(store, side, block);
        kept[side] = (tl_kept){{1, {"\\Package", .id_string = "p"}, side + 1}, .masked = unmasked};
        ck_assert_int_eq(tl_rowset_open(&kept[side].rowset, store, &kept[side].source, NULL), 0);
    }
    return store;
}

typedef struct {
    tl_sink sink;
    uint64_t changed;
} checker;

static int check_cell(tl_sink *sink, const tl_value *cell, __attribute__((unused)) tl_error *error)
{
    if (cell[TL_CELL_BASELINE_ROW].null || cell[TL_CELL_ROW].null)
        return 0;
    char wanted[32];
    tl_span value = cell[TL_CELL_VALUE].text;
    size_t size = sprintf(wanted, "%lld", 1 - (long long)cell[TL_CELL_BASELINE_ROW].integer);
    unit_expect(value.size == size && memcmp(value.data, wanted, size) == 0, "not %s", wanted);
    ((checker *)sink)->changed++;
    return 0;
}

UNIT_TEST(a_keyed_comparison_gives_the_same_answer_when_it_spills)
{
    tl_kept kept[TL_SIDES];
    tl_store *store = open_taps(kept);
    tl_arena arena = {0};
    tl_shared_columns columns;
    ck_assert_int_eq(tl_shared_columns_find(&columns, &kept[0], &kept[1], &arena, NULL), 0);
    for (int spills = 0; spills < 2; spills++) {
        checker listed = {{check_cell}};
        tl_keyed_counts counts = {.cells = (uint64_t[2]){0}};
        tl_keyed_request request = {{&kept[0], &kept[1]},
                                    &columns,
                                    (size_t[]){0},
                                    1,
                                    UINT64_MAX,
                                    &listed.sink,
                                    spills ? 64 << 10 : TL_KEYED_MEMORY};
        ck_assert_int_eq(tl_keyed_compare(store, &request, &counts, NULL), 0);
        uint64_t changed = (ROWS - SHIFT) / 3;
        ck_assert_int_eq(counts.spilled > 0, spills);
        ck_assert(counts.rows[TL_ROW_REMOVED] == SHIFT && counts.rows[TL_ROW_ADDED] == SHIFT);
        ck_assert(counts.rows[TL_ROW_CHANGED] == changed && listed.changed == changed);
        ck_assert(counts.cells[0] == 0 && counts.cells[1] == changed);
    }
    tl_kept_close(&kept[TL_BEFORE]);
    tl_kept_close(&kept[TL_AFTER]);
    tl_arena_free(&arena);
    tl_store_close(store);
}
