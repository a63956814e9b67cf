/* keyed.c - steps 3 and 4 of keyed_match.h, which find out how the rows differ. */
#include "collector/answers/diff/keyed.h"

#include <stdlib.h>
#include <sys/param.h>

#include "collector/answers/diff/sides.h"
#include "collector/answers/words.h"
#include "collector/rows/cursor.h"

static const tl_field cell_fields[TL_CELL_FIELDS] = {
    {"change", TL_TEXT}, {"key", TL_TEXT},        {"baseline_row", TL_INT},
    {"row", TL_INT},     {"column", TL_TEXT},     {"baseline_value", TL_TEXT},
    {"value", TL_TEXT},  {"difference", TL_TEXT},
};
const tl_schema tl_cell_schema = {cell_fields, TL_CELL_FIELDS};

const char *const tl_row_change_words[TL_ROW_CHANGES] = {"removed", "added", "changed"};

/* A filed row is this, a hash for each cell, and then, if it may be listed, each cell's text after
 * its size, which is -1 for NULL. It is padded to whole words. */
typedef struct {
    uint64_t place, row;
    uint32_t change;
    uint32_t size; /* of it all, in words */
    uint64_t hashes[];
} filed_row;

/* ---- Filing the rows ---- */

typedef struct {
    tl_keyed_job *job;
    int side;
    tl_cursor *cursor;
    tl_buffer fetches, by_row, chosen, hashes, row, text;
} filer;

static bool may_be_listed(const tl_keyed_job *job, const tl_keyed_fetch *fetch)
{
    return job->listed[fetch->place / job->page_places][fetch->change] > 0;
}

static void file_row(filer *self, const tl_keyed_fetch *fetch, const tl_batch *batch, size_t index,
                     uint64_t first)
{
    const uint64_t *hashes = (const uint64_t *)self->hashes.data;
    tl_buffer *row = &self->row;
    row->size = 0;
    filed_row *filed = tl_buffer_extend(row, sizeof *filed + batch->width * sizeof *hashes);
    if (!filed)
        return;
    *filed = (filed_row){fetch->place, first + fetch->row, fetch->change};
    for (size_t i = 0; i < batch->width; i++)
        filed->hashes[i] = hashes[i * batch->rows + index];
    for (size_t i = may_be_listed(self->job, fetch) ? 0 : batch->width; i < batch->width; i++) {
        tl_value cell = tl_cell_text(&batch->columns[i], index, &self->text);
        int32_t size = cell.null ? -1 : (int32_t)cell.text.size;
        tl_buffer_add(row, &size, sizeof size);
        tl_buffer_add(row, cell.text.data, cell.null ? 0 : cell.text.size);
    }
    tl_buffer_add(row, &(uint64_t){0}, -row->size % sizeof(uint64_t));
    ((filed_row *)row->data)->size = row->size / sizeof(uint64_t);
    tl_buckets_add(&self->job->sides[self->side].cells, fetch->place / self->job->page_places,
                   row->data, row->size);
}

static int file_rows(filer *self, size_t block, size_t count, tl_error *error)
{
    const tl_keyed_request *request = self->job->request;
    const tl_keyed_fetch *const *by_row = (const tl_keyed_fetch *const *)self->by_row.data;
    const uint32_t *chosen = (const uint32_t *)self->chosen.data;
    size_t width = request->columns->count;
    tl_rows rows;
    int result = tl_cursor_pick(self->cursor, block, chosen, count, &rows, error);
    if (result < 0)
        return result;
    uint64_t *hashes = (uint64_t *)tl_buffer_room(&self->hashes, width * count * sizeof *hashes);
    for (size_t i = 0; i < width; i++)
        if (!hashes ||
            tl_shared_columns_hash(request->columns, self->side, i, &rows.batch.columns[i], count,
                                   hashes + i * count) < 0)
            return tl_fail_memory(error);
    for (size_t i = 0; i < count; i++)
        file_row(self, by_row[chosen[i]], &rows.batch, i,
                 request->kept[self->side]->rowset.blocks[block].rows_before);
    return self->row.failed || self->text.failed
               ? tl_fail_memory(error)
               : tl_buckets_settle(&self->job->sides[self->side].cells, error);
}

static int file_block(filer *self, size_t block, tl_error *error)
{
    size_t rows = self->job->request->kept[self->side]->rowset.blocks[block].rows, count = 0;
    int result =
        tl_buckets_take(&self->job->sides[self->side].fetches, block, &self->fetches, error);
    if (result < 0 || self->fetches.size == 0)
        return result;
    const void **by_row = (const void **)tl_buffer_room(&self->by_row, rows * sizeof *by_row);
    uint32_t *chosen = (uint32_t *)tl_buffer_room(&self->chosen, rows * sizeof *chosen);
    if (!by_row || !chosen)
        return tl_fail_memory(error);
    memset(self->by_row.data, 0, rows * sizeof *by_row);
    const tl_keyed_fetch *fetches = (const tl_keyed_fetch *)self->fetches.data;
    for (size_t i = 0; i < self->fetches.size / sizeof *fetches; i++)
        if (fetches[i].change == TL_ROW_CHANGED || may_be_listed(self->job, &fetches[i]))
            by_row[fetches[i].row] = &fetches[i];
    for (size_t row = 0; row < rows; row++)
        if (by_row[row])
            chosen[count++] = row;
    return count ? file_rows(self, block, count, error) : 0;
}

static int file_side(void *context, int side, tl_store *store, tl_error *error)
{
    filer self = {context, side};
    const tl_keyed_request *request = self.job->request;
    const tl_rowset *rowset = &request->kept[side]->rowset;
    tl_row_query query = {request->columns->columns[side], request->columns->count};
    int result = tl_buckets_open(&self.job->sides[side].cells, self.job->page_count,
                                 request->memory / 4, error);
    if (result == 0)
        result = tl_cursor_open(store, rowset, &query, &self.cursor, error);
    for (size_t block = 0; block < rowset->block_count && result == 0; block++)
        result = file_block(&self, block, error);
    tl_cursor_close(self.cursor);
    tl_buffer *const used[] = {&self.fetches, &self.by_row, &self.chosen,
                               &self.hashes,  &self.row,    &self.text};
    for (size_t i = 0; i < TL_COUNT(used); i++)
        tl_buffer_free(used[i]);
    return result;
}

/* ---- Going through them ---- */

/* A side is NULL if the row is not there. */
typedef struct {
    const filed_row *sides[TL_SIDES];
} pair;

typedef struct {
    tl_keyed_job *job;
    pair *pairs; /* for each place on a page */
    tl_value *cells[TL_SIDES];
    tl_buffer pages[TL_SIDES], key, difference;
    uint64_t rows; /* listed or skipped so far */
} lister;

static void read_cells(const filed_row *row, size_t width, tl_value *cells)
{
    const char *at = row ? (const char *)(row->hashes + width) : NULL;
    for (size_t i = 0; i < width; i++) {
        int32_t size = -1;
        if (row) {
            memcpy(&size, at, sizeof size);
            at += sizeof size + MAX(size, 0);
        }
        cells[i] = size < 0 ? tl_text_value(NULL) : (tl_value){.text = {at - size, size}};
    }
}

static tl_value number_of(const filed_row *row)
{
    return row ? (tl_value){.unsigned_integer = row->row + 1} : (tl_value){.null = true};
}

static tl_value explain(lister *self, size_t column)
{
    const tl_value *before = &self->cells[TL_BEFORE][column],
                   *after = &self->cells[TL_AFTER][column];
    if (before->null || after->null || !tl_span_equal(before->text, after->text))
        return tl_contrast_explain(before, after, &self->difference);
    const tl_reading *used = self->job->request->columns->readings[column].used;
    self->difference.size = 0;
    tl_buffer_printf(&self->difference, "read as %s → read as %s",
                     tl_reading_name(&used[TL_BEFORE]), tl_reading_name(&used[TL_AFTER]));
    return (tl_value){.text = tl_buffer_span(&self->difference)};
}

static int list_row(lister *self, pair rows, tl_row_change change, tl_error *error)
{
    const tl_keyed_request *request = self->job->request;
    const tl_field *fields = request->columns->fields[TL_AFTER];
    const filed_row *before = rows.sides[TL_BEFORE], *after = rows.sides[TL_AFTER];
    for (int side = 0; side < TL_SIDES; side++)
        read_cells(rows.sides[side], request->columns->count, self->cells[side]);
    self->key.size = 0;
    for (size_t i = 0; i < request->key_count; i++) {
        tl_buffer_printf(&self->key, "%s%s=", i ? ", " : "", fields[request->keys[i]].name);
        tl_cell_quote(&self->cells[after ? TL_AFTER : TL_BEFORE][request->keys[i]], &self->key);
    }
    int result = self->key.failed ? tl_fail_memory(error) : 0;
    for (size_t i = 0; i < request->columns->count && result == 0; i++) {
        if (before && after && before->hashes[i] == after->hashes[i])
            continue;
        tl_value cell[TL_CELL_FIELDS] = {tl_text_value(tl_row_change_words[change]),
                                         {.text = tl_buffer_span(&self->key)},
                                         number_of(before),
                                         number_of(after),
                                         tl_text_value(fields[i].name),
                                         self->cells[TL_BEFORE][i],
                                         self->cells[TL_AFTER][i]};
        cell[TL_CELL_DIFFERENCE] = explain(self, i);
        result = self->difference.failed ? tl_fail_memory(error)
                                         : request->sink->add(request->sink, cell, error);
    }
    return result;
}

static int load_page(lister *self, size_t page, tl_error *error)
{
    tl_keyed_job *job = self->job;
    for (int side = 0; side < TL_SIDES; side++) {
        tl_buffer *rows = &self->pages[side];
        int result = tl_buckets_take(&job->sides[side].cells, page, rows, error);
        if (result < 0)
            return result;
        for (size_t at = 0; at < rows->size;) {
            const filed_row *row = (const filed_row *)(rows->data + at);
            self->pairs[row->place - page * job->page_places].sides[side] = row;
            at += row->size * sizeof(uint64_t);
        }
    }
    return 0;
}

static int list_page(lister *self, size_t page, tl_error *error)
{
    tl_keyed_job *job = self->job;
    int result = load_page(self, page, error);
    for (size_t place = 0; place < job->page_places && result == 0; place++) {
        pair rows = self->pairs[place];
        const filed_row *before = rows.sides[TL_BEFORE], *after = rows.sides[TL_AFTER];
        if (!before && !after)
            continue;
        self->pairs[place] = (pair){0};
        for (size_t i = 0; before && after && i < job->request->columns->count; i++)
            job->counts->cells[i] += before->hashes[i] != after->hashes[i];
        tl_row_change change = after ? after->change : before->change;
        if (job->listed[page][change] == 0)
            continue;
        job->listed[page][change]--;
        uint64_t most = job->request->window.count ?: UINT64_MAX;
        if (++self->rows > job->skipped && self->rows - job->skipped <= most)
            result = list_row(self, rows, change, error);
    }
    return result;
}

static void apply_limit(tl_keyed_job *self)
{
    for (int change = 0; change < TL_ROW_CHANGES; change++) {
        uint64_t left = self->request->window.left_out[change] ? 0 : self->request->limit;
        for (size_t page = 0; page < self->page_count; page++) {
            self->listed[page][change] = MIN(self->listed[page][change], left);
            left -= self->listed[page][change];
        }
    }
}

/* Only the pages that the window touches have their cells filed. */
static void apply_window(tl_keyed_job *self)
{
    const tl_keyed_window *window = &self->request->window;
    uint64_t first = 0, end = 0;
    for (size_t page = 0; page < self->page_count && window->count; page++, first = end) {
        for (int change = 0; change < TL_ROW_CHANGES; change++)
            end += self->listed[page][change];
        if (end <= window->offset || first >= window->offset + window->count)
            memset(self->listed[page], 0, sizeof self->listed[page]);
        else if (first < window->offset)
            self->skipped = window->offset - first;
    }
}

static int list_rows(tl_keyed_job *self, tl_store *store, tl_error *error)
{
    apply_limit(self);
    apply_window(self);
    int result = tl_on_both_sides(store, tl_keyed_rows(self), file_side, self, error);
    size_t width = self->request->columns->count;
    lister state = {self,
                    calloc(self->page_places, sizeof(pair)),
                    {calloc(width, sizeof(tl_value)), calloc(width, sizeof(tl_value))}};
    if (result == 0 && !(state.pairs && state.cells[TL_BEFORE] && state.cells[TL_AFTER]))
        result = tl_fail_memory(error);
    for (size_t page = 0; page < self->page_count && result == 0; page++)
        result = list_page(&state, page, error);
    for (int side = 0; side < TL_SIDES; side++) {
        free(state.cells[side]);
        tl_buffer_free(&state.pages[side]);
    }
    tl_buffer_free(&state.key);
    tl_buffer_free(&state.difference);
    free(state.pairs);
    return result;
}

int tl_keyed_compare(tl_store *store, const tl_keyed_request *request, tl_keyed_counts *counts,
                     tl_error *error)
{
    tl_keyed_job job = {request, counts};
    int result = tl_keyed_match(&job, store, error);
    if (result == 0)
        result = list_rows(&job, store, error);
    for (tl_keyed_side *side = job.sides; side < job.sides + TL_SIDES; side++) {
        counts->spilled += side->fingerprints.spilled + side->fetches.spilled + side->cells.spilled;
        tl_buckets_close(&side->fingerprints);
        tl_buckets_close(&side->fetches);
        tl_buckets_close(&side->cells);
    }
    free(job.listed);
    return result;
}
