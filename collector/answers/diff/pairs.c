#include "collector/answers/diff/pairs.h"

#include <stdlib.h>
#include <sys/param.h>

#include "collector/answers/contrast.h"
#include "collector/answers/diff/diff.h"
#include "collector/rows/picked.h"
#include "collector/rows/table_json.h"
#include "proto/rows/builder.h"

typedef struct {
    tl_sink sink; /* of the keyed comparison */
    tl_store *store;
    const tl_pairs_request *request;
    tl_buffer *out;
    tl_shared_columns shared;
    uint64_t offset, total;

    uint64_t pairs[TL_PAGE_ROWS][TL_SIDES]; /* the rows' numbers from 1, or 0 for no row */
    size_t count;
    tl_picked picked[TL_SIDES];
    tl_column_builder cell;
    tl_buffer differences, difference;
} pairing;

static void pair_in_order(pairing *self)
{
    const tl_kept *const *kept = self->shared.kept;
    self->total = MAX(kept[TL_BEFORE]->rowset.rows, kept[TL_AFTER]->rowset.rows);
    int64_t offset = self->request->offset;
    self->offset = offset < 0 ? self->total - MIN((uint64_t)-offset, self->total)
                              : MIN((uint64_t)offset, self->total);
    for (uint64_t row = self->offset; row < self->total && self->count < self->request->limit;
         row++, self->count++)
        for (int side = 0; side < TL_SIDES; side++)
            self->pairs[self->count][side] = row < kept[side]->rowset.rows ? row + 1 : 0;
}

/* The cells of one pair of rows come together. */
static int take_cell(tl_sink *sink, const tl_value *cell, tl_error *error)
{
    (void)error;
    pairing *self = (pairing *)sink;
    uint64_t pair[TL_SIDES];
    for (int side = 0; side < TL_SIDES; side++) {
        const tl_value *row = &cell[TL_CELL_BASELINE_ROW + side];
        pair[side] = row->null ? 0 : row->unsigned_integer;
    }
    bool is_new = !self->count || memcmp(pair, self->pairs[self->count - 1], sizeof pair) != 0;
    if (is_new && self->count < TL_PAGE_ROWS)
        memcpy(self->pairs[self->count++], pair, sizeof pair);
    return 0;
}

static int read_side(pairing *self, int side, tl_error *error)
{
    uint64_t numbers[TL_PAGE_ROWS];
    size_t count = 0;
    for (size_t i = 0; i < self->count; i++)
        if (self->pairs[i][side])
            numbers[count++] = self->pairs[i][side] - 1;
    return tl_picked_read(&self->picked[side], self->store, &self->shared.kept[side]->rowset,
                          &(tl_row_query){0}, numbers, count, error);
}

/* Cells are compared as the keyed comparison does it. */
static bool cell_differs(pairing *self, const size_t *rows, size_t shared, tl_buffer *out)
{
    uint64_t hashes[TL_SIDES] = {0};
    for (int side = 0; side < TL_SIDES; side++) {
        const tl_field *field = &self->shared.fields[side][shared];
        const tl_value *row = tl_table_row(&self->picked[side].table, rows[side]);
        tl_column_builder_reset(&self->cell, field->type, field->scale);
        tl_column_builder_add(&self->cell,
                              &row[TL_PICKED_CELLS + self->shared.columns[side][shared]]);
        tl_column column = tl_column_builder_view(&self->cell);
        out->failed |=
            tl_column_builder_failed(&self->cell) ||
            tl_shared_columns_hash(&self->shared, side, shared, &column, 1, &hashes[side]) < 0;
    }
    return hashes[TL_BEFORE] != hashes[TL_AFTER];
}

/* Adds how a changed cell differs to the pair's list, unless that is plain to see. */
static void explain_cell(pairing *self, const size_t *rows, size_t shared)
{
    tl_value cells[TL_SIDES];
    for (int side = 0; side < TL_SIDES; side++) {
        const tl_value *row = tl_table_row(&self->picked[side].table, rows[side]);
        cells[side] = row[TL_PICKED_CELLS + self->shared.columns[side][shared]];
        cells[side].null |= self->shared.fields[side][shared].type != TL_TEXT;
    }
    tl_value how = tl_contrast_explain(&cells[TL_BEFORE], &cells[TL_AFTER], &self->difference);
    tl_buffer_printf(&self->differences, "%s%c", how.null ? "" : tl_buffer_text(&self->difference),
                     0);
}

/* `rows` says where the pair's rows are among those that were picked. */
static void write_pair(pairing *self, const uint64_t *pair, const size_t *rows, tl_buffer *out)
{
    const char *change = !pair[TL_BEFORE] ? "added" : !pair[TL_AFTER] ? "removed" : "same";
    tl_json_begin_object(out, NULL);
    for (int side = 0; side < TL_SIDES; side++) {
        tl_json_key(out, side == TL_BEFORE ? "from" : "to");
        if (pair[side])
            tl_picked_row_json(&self->picked[side], rows[side], out);
        else
            tl_json_null(out, NULL);
    }
    tl_json_begin_array(out, "changed");
    for (size_t i = 0; pair[TL_BEFORE] && pair[TL_AFTER] && i < self->shared.count; i++)
        if (cell_differs(self, rows, i, out)) {
            change = "changed";
            tl_json_text(out, NULL, self->shared.fields[TL_AFTER][i].name);
            explain_cell(self, rows, i);
        }
    tl_json_end_array(out);
    tl_json_begin_array(out, "differences");
    for (tl_span list = tl_buffer_span(&self->differences), how; tl_list_next(&list, &how);)
        tl_json_span(out, NULL, how);
    tl_json_end_array(out);
    out->failed |= self->differences.failed || self->difference.failed;
    self->differences.size = 0;
    tl_json_text(out, "change", change);
    tl_json_end_object(out);
}

static void write_pairs(pairing *self, tl_buffer *out)
{
    tl_json_key(out, "from_columns");
    tl_picked_columns_json(&self->picked[TL_BEFORE], out);
    tl_json_key(out, "to_columns");
    tl_picked_columns_json(&self->picked[TL_AFTER], out);
    tl_json_begin_array(out, "pairs");
    size_t rows[TL_SIDES] = {0};
    for (size_t i = 0; i < self->count; i++) {
        const uint64_t *pair = self->pairs[i];
        size_t next[TL_SIDES] = {rows[TL_BEFORE] + !!pair[TL_BEFORE],
                                 rows[TL_AFTER] + !!pair[TL_AFTER]};
        if (next[TL_BEFORE] > self->picked[TL_BEFORE].table.rows ||
            next[TL_AFTER] > self->picked[TL_AFTER].table.rows)
            break; /* the page was full */
        write_pair(self, pair, rows, out);
        memcpy(rows, next, sizeof rows);
    }
    tl_json_end_array(out);
}

static int show_rows(tl_sink *sink, const tl_shared_columns *taps, tl_error *error)
{
    pairing *self = (pairing *)sink;
    self->shared = *taps;
    if (!self->request->diff.key_count)
        pair_in_order(self);
    int result = read_side(self, TL_BEFORE, error) ?: read_side(self, TL_AFTER, error);
    if (result == 0)
        write_pairs(self, self->out);
    for (int side = 0; side < TL_SIDES; side++)
        tl_picked_free(&self->picked[side]);
    return result;
}

static void write_summary(pairing *self, const tl_diff *diff, tl_buffer *notes)
{
    const tl_value *summary = tl_table_row(&diff->summary, 0);
    for (int change = 0; change < TL_ROW_CHANGES && self->request->diff.key_count; change++)
        if (!self->request->diff.window.left_out[change])
            self->total += summary[TL_DIFF_REMOVED + change].unsigned_integer;
    tl_json_uint(self->out, "total", self->total);
    tl_json_uint(self->out, "offset", MIN(self->offset, self->total));
    tl_schema counts = {&diff->summary.schema->fields[TL_DIFF_KEY], TL_DIFF_COMPLETE - TL_DIFF_KEY};
    tl_json_members(&counts, &summary[TL_DIFF_KEY], self->out);
    const tl_table *remarks = &diff->sections[TL_DIFF_NOTES];
    for (size_t i = 0; i < remarks->rows; i++)
        tl_buffer_printf(notes, "%s\n", tl_table_row(remarks, i)->text.data);
}

int tl_pairs_json(tl_store *store, const tl_pairs_request *request, tl_buffer *out,
                  tl_buffer *notes, tl_error *error)
{
    pairing self = {{take_cell}, store, request, out, .offset = (uint64_t)request->offset};
    tl_diff_request asked = request->diff;
    asked.limit = UINT64_MAX;
    asked.window.offset = self.offset;
    asked.window.count = request->limit;
    asked.cells = &self.sink;
    asked.show_rows = show_rows;
    tl_diff diff;
    tl_json_begin_object(out, NULL);
    int result = tl_diff_read(&diff, store, &asked, error);
    if (result == 0)
        write_summary(&self, &diff, notes);
    tl_diff_free(&diff);
    tl_column_builder_free(&self.cell);
    tl_buffer_free(&self.differences);
    tl_buffer_free(&self.difference);
    return result;
}
