#include "collector/answers/trace/cells.h"

#include "collector/answers/contrast.h"
#include "collector/rows/cells.h"

typedef uint64_t column_hashes[TL_SIDES][TL_SEARCH_ROWS];

typedef struct {
    tl_store *store;
    const tl_key_search *sides[TL_SIDES];
    tl_shared_columns shared;
    column_hashes *hashes, *text_hashes; /* for each shared column */
    bool *is_shared;                     /* for each of the earlier columns */
    int64_t step;
    tl_table *table;
    tl_buffer texts[TL_SIDES], difference;
} comparer;

static int hash_column(comparer *self, size_t index, tl_error *error)
{
    for (int side = 0; side < TL_SIDES; side++) {
        const tl_batch *rows = &self->sides[side]->rows;
        if (tl_shared_columns_hash(&self->shared, side, index,
                                   &rows->columns[self->shared.columns[side][index]], rows->rows,
                                   self->hashes[index][side]) < 0)
            return tl_fail_memory(error);
    }
    return 0;
}

/* A column's reading takes a pass over both taps, so it is found only if the texts differ. */
static int compare_column(comparer *self, size_t index, tl_error *error)
{
    int result = hash_column(self, index, error);
    memcpy(self->text_hashes[index], self->hashes[index], sizeof(column_hashes));
    if (result < 0 || memcmp(self->hashes[index][TL_BEFORE], self->hashes[index][TL_AFTER],
                             sizeof self->hashes[index][TL_AFTER]) == 0)
        return result;
    return tl_shared_columns_read(&self->shared, self->store, index, error)
               ?: hash_column(self, index, error);
}

static int hash_rows(comparer *self, tl_arena *arena, tl_error *error)
{
    int result = tl_shared_columns_find(&self->shared, &self->sides[TL_BEFORE]->kept,
                                        &self->sides[TL_AFTER]->kept, arena, error);
    if (result < 0)
        return result;
    self->hashes = tl_arena_array(arena, self->shared.count + 1, sizeof *self->hashes);
    self->text_hashes = tl_arena_array(arena, self->shared.count + 1, sizeof *self->hashes);
    self->is_shared = tl_arena_array(arena, self->sides[TL_BEFORE]->rows.width + 1, sizeof(bool));
    if (!self->hashes || !self->text_hashes || !self->is_shared)
        return tl_fail_memory(error);
    for (size_t i = 0; i < self->shared.count; i++)
        self->is_shared[self->shared.columns[TL_BEFORE][i]] = true;
    for (size_t i = 0; i < self->shared.count && result == 0; i++)
        result = compare_column(self, i, error);
    return result;
}

static size_t find_most_similar(const comparer *self, size_t row)
{
    size_t best = 0, most = 0;
    for (size_t each = 0; each < self->sides[TL_BEFORE]->rows.rows; each++) {
        size_t same = 0;
        for (size_t i = 0; i < self->shared.count; i++)
            same += self->hashes[i][TL_BEFORE][each] == self->hashes[i][TL_AFTER][row];
        if (same > most) {
            most = same;
            best = each;
        }
    }
    return best;
}

/* A column is -1 on a side that lacks it. */
static void add_cell(comparer *self, const size_t *rows, const int *columns, const char *change)
{
    if (!self->table)
        return;
    tl_value cell[TL_TRACE_CELL_FIELDS] = {
        {.integer = self->step},
        {.integer = self->sides[TL_AFTER]->positions[rows[TL_AFTER]] + 1},
        [TL_TRACE_CELL_CHANGE] = tl_text_value(change),
        [TL_TRACE_CELL_DIFFERENCE].null = true,
    };
    for (int side = 0; side < TL_SIDES; side++) {
        const tl_key_search *search = self->sides[side];
        cell[TL_TRACE_CELL_BEFORE + side].null = true;
        if (!search || columns[side] < 0)
            continue;
        cell[TL_TRACE_CELL_COLUMN] =
            tl_text_value(search->kept.rowset.schema.fields[columns[side]].name);
        cell[TL_TRACE_CELL_BEFORE + side] =
            tl_cell_text(&search->rows.columns[columns[side]], rows[side], &self->texts[side]);
        self->table->cells.failed |= self->texts[side].failed;
    }
    if (change && strcmp(change, "changed") == 0)
        cell[TL_TRACE_CELL_DIFFERENCE] = tl_contrast_explain(
            &cell[TL_TRACE_CELL_BEFORE], &cell[TL_TRACE_CELL_VALUE], &self->difference);
    if (change && strcmp(change, "respelled") == 0)
        cell[TL_TRACE_CELL_DIFFERENCE] = tl_text_value("the same value");
    self->table->cells.failed |= self->difference.failed;
    tl_table_add(self->table, cell);
}

/* A column that only one tap has may be that tap's choice, and no change in the rows. */
static void compare_row(comparer *self, size_t row, tl_cell_changes *changes)
{
    const tl_key_search *earlier = self->sides[TL_BEFORE], *found = self->sides[TL_AFTER];
    const tl_shared_columns *shared = &self->shared;
    size_t rows[TL_SIDES] = {earlier ? find_most_similar(self, row) : 0, row}, next = 0;
    for (size_t column = 0; column < found->rows.width; column++) {
        int columns[TL_SIDES] = {-1, (int)column};
        const char *change = earlier && !earlier->kept.narrowed ? "added" : NULL;
        if (next < shared->count && shared->columns[TL_AFTER][next] == column) {
            bool same =
                self->hashes[next][TL_BEFORE][rows[TL_BEFORE]] == self->hashes[next][TL_AFTER][row];
            bool same_text = self->text_hashes[next][TL_BEFORE][rows[TL_BEFORE]] ==
                             self->text_hashes[next][TL_AFTER][row];
            same |= same_text;
            columns[TL_BEFORE] = (int)shared->columns[TL_BEFORE][next++];
            change = same_text ? "same" : same ? "respelled" : "changed";
            changes->same += same;
            changes->changed += !same;
        } else {
            changes->reshaped |= change != NULL;
        }
        add_cell(self, rows, columns, change);
    }
    for (size_t i = 0; earlier && !found->kept.narrowed && i < earlier->rows.width; i++)
        if (!self->is_shared[i]) {
            changes->reshaped = true;
            add_cell(self, rows, (int[]){(int)i, -1}, "removed");
        }
}

int tl_trace_cells(tl_store *store, const tl_key_search *earlier, const tl_key_search *found,
                   int64_t step, tl_table *table, tl_cell_changes *changes, tl_error *error)
{
    comparer self = {store, {earlier, found}, .step = step, .table = table};
    tl_arena arena = {0};
    *changes = (tl_cell_changes){0};
    int result = earlier ? hash_rows(&self, &arena, error) : 0;
    for (size_t row = 0; row < found->rows.rows && result == 0; row++)
        compare_row(&self, row, changes);
    tl_buffer_free(&self.texts[TL_BEFORE]);
    tl_buffer_free(&self.texts[TL_AFTER]);
    tl_buffer_free(&self.difference);
    tl_arena_free(&arena);
    return result;
}
