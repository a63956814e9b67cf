#include "collector/answers/trace/search.h"

#include <stdlib.h>

#include "collector/answers/runs/paths.h"
#include "collector/rows/cells.h"
#include "collector/rows/cursor.h"
#include "collector/rows/row_source.h"
#include "proto/base/hash.h"
#include "proto/base/names.h"
#include "proto/expr/live_filter.h"
#include "proto/value/digits.h"
#include "proto/value/value_text.h"

typedef struct {
    tl_key_search *search;
    tl_store *store;
    const tl_field *field;
    int64_t pass;
    tl_column_builder value; /* one row, of the column's type; none if it cannot hold the value */
    tl_buffer text;          /* of that, as a tap writes it */
    tl_cursor *keys, *rows;
    tl_buffer hashes;
} searcher;

static int keep_rows(tl_key_search *self, const tl_rows *rows, tl_error *error)
{
    size_t held = self->rows.rows;
    if (held == 0 && tl_builder_reset_like(&self->builder, &rows->batch) < 0)
        return tl_fail_memory(error);
    memcpy(self->positions + held, rows->positions, rows->batch.rows * sizeof *rows->positions);
    tl_builder_append(&self->builder, &rows->batch, 0, rows->batch.rows);
    return tl_builder_view(&self->builder, &self->rows) < 0 ? tl_fail_memory(error) : 0;
}

static int search_block(searcher *self, size_t block, uint64_t wanted, tl_error *error)
{
    tl_key_search *search = self->search;
    tl_rows rows;
    int result = tl_cursor_read(self->keys, block, &rows, error);
    if (result < 0 || rows.batch.rows == 0)
        return result;
    size_t count = rows.batch.rows, found = 0;
    uint64_t *hashes = (uint64_t *)tl_buffer_room(&self->hashes, count * sizeof *hashes);
    if (!hashes || tl_cells_hash(rows.batch.columns, count, &search->reading, 0, hashes) < 0)
        return tl_fail_memory(error);
    uint32_t chosen[TL_SEARCH_ROWS];
    for (size_t row = 0; row < count; row++) {
        if (hashes[row] != wanted)
            continue;
        if (search->count == 0)
            search->first = search->kept.rowset.blocks[block].rows_before + row;
        if (search->count++ < TL_SEARCH_ROWS)
            chosen[found++] = row;
    }
    if (found == 0)
        return 0;
    result = tl_cursor_pick(self->rows, block, chosen, found, &rows, error);
    return result < 0 ? result : keep_rows(search, &rows, error);
}

static int by_pass(const void *left, const void *right)
{
    int64_t one = ((const tl_pass_count *)left)->pass, other = ((const tl_pass_count *)right)->pass;
    return (one > other) - (one < other);
}

/* Makes one count for each pass of those of its blocks, which may lie among another pass's. */
static void sum_passes(tl_key_search *self)
{
    size_t blocks = self->pass_count;
    qsort(self->passes, blocks, sizeof *self->passes, by_pass);
    self->pass_count = 0;
    for (size_t i = 0; i < blocks; i++)
        if (self->pass_count && self->passes[self->pass_count - 1].pass == self->passes[i].pass)
            self->passes[self->pass_count - 1].rows += self->passes[i].rows;
        else
            self->passes[self->pass_count++] = self->passes[i];
}

/* The value may be written as the column writes its values, or plainly. Else it can only be a
 * stray. */
static tl_scalar meaning_of(const searcher *self)
{
    const tl_reading *reading = &self->search->reading;
    tl_column given = tl_column_builder_view(&self->value);
    if (given.type != TL_TEXT && reading->type != TL_TEXT)
        return tl_column_scalar(&given, 0);
    tl_span text = tl_buffer_span(&self->text);
    tl_scalar read = {reading->type, reading->scale};
    if ((tl_reading_read(reading, text, &read.value) && !read.value.null) ||
        tl_value_parse(reading->type, reading->scale, text, &read.value) == 0)
        return read;
    return (tl_scalar){TL_TEXT, .value.text = text};
}

static int search_blocks(searcher *self, tl_error *error)
{
    const tl_rowset *rowset = &self->search->kept.rowset;
    size_t key = (size_t)self->search->key;
    tl_scalar value = meaning_of(self);
    uint64_t wanted = tl_scalar_hash(&value, 0);
    /* A block's ranges are of what was recorded, which for text can only be plain numbers. */
    const tl_reading *reading = &self->search->reading;
    bool numeric = self->field->type == TL_TEXT && tl_type_is_number(value.type) &&
                   !reading->decimal_comma && !reading->grouped && !*reading->unit &&
                   tl_text_is_number(tl_buffer_span(&self->text));
    tl_bound bound = {key, tl_buffer_span(&self->text), numeric};
    bool bounded = numeric || reading->type == self->field->type;
    int result = tl_cursor_open(self->store, rowset,
                                &(tl_row_query){&key, 1, .bound = bounded ? &bound : NULL},
                                &self->keys, error);
    if (result == 0)
        result = tl_cursor_open(self->store, rowset, &(tl_row_query){.positions = true},
                                &self->rows, error);
    tl_key_search *search = self->search;
    tl_arena *arena = &search->kept.arena;
    const int64_t *passes = NULL;
    if (result == 0)
        result = tl_row_source_number_passes(&search->kept.source, self->store, rowset, arena,
                                             &passes, error);
    if (passes &&
        !(search->passes = tl_arena_array(arena, rowset->block_count + 1, sizeof *search->passes)))
        return tl_fail_memory(error);
    for (size_t block = 0; block < rowset->block_count && result == 0; block++) {
        uint64_t before = search->count;
        if (!passes || !self->pass || passes[block] == self->pass)
            result = search_block(self, block, wanted, error);
        if (passes && search->count > before)
            search->passes[search->pass_count++] =
                (tl_pass_count){passes[block], search->count - before};
    }
    if (passes)
        sum_passes(search);
    return result;
}

/* Whether the tap's filter reads nothing but the key, and lets this value through. */
static bool filter_passes(const searcher *self)
{
    tl_column value = tl_column_builder_view(&self->value);
    tl_schema key = {self->field, 1, self->search->kept.rowset.schema.separator};
    tl_live_filter *filter = NULL;
    uint32_t row;
    size_t count = 0;
    bool passes =
        tl_live_filter_new(self->search->kept.filter, &key, &filter, NULL) == 0 &&
        tl_live_filter_select(filter, &(tl_batch){&value, 1, 1}, &row, &count, NULL) == 0 &&
        count == 1;
    tl_live_filter_free(filter);
    return passes;
}

static tl_unseen_reason judge_tap(const searcher *self)
{
    const tl_kept *kept = &self->search->kept;
    if (!kept->source.tap)
        return kept->gaps ? TL_UNSEEN_NO_TAP : TL_UNSEEN_NONE;
    bool by_key = kept->sample_key && tl_name_equal(kept->sample_key, self->field->name);
    tl_span text = tl_buffer_span(&self->text);
    if (by_key && kept->share > 0 && !tl_hash_in_share(tl_hash(text.data, text.size), kept->share))
        return TL_UNSEEN_SAMPLE;
    if (kept->filter && !filter_passes(self))
        return TL_UNSEEN_FILTER;
    if (kept->every || (kept->share > 0 && !by_key))
        return TL_UNSEEN_SAMPLE;
    return kept->gaps ? TL_UNSEEN_GAPS : kept->capped ? TL_UNSEEN_CAP : TL_UNSEEN_NONE;
}

/* Bytes are given as they are shown, in hexadecimal. */
static bool read_bytes(tl_span text, tl_buffer *bytes)
{
    for (size_t i = 0; i + 1 < text.size; i += 2) {
        int byte = tl_hex_byte(text.data + i);
        if (byte < 0)
            return false;
        tl_buffer_add_byte(bytes, (char)byte);
    }
    return text.size % 2 == 0;
}

static bool read_value(searcher *self, tl_span text)
{
    const tl_field *field = self->field;
    tl_value value = {0};
    if (field->type == TL_BYTES ? !read_bytes(text, &self->hashes)
                                : tl_value_parse(field->type, field->scale, text, &value) < 0)
        return false;
    if (field->type == TL_BYTES)
        value.text = tl_buffer_span(&self->hashes);
    tl_column_builder_reset(&self->value, field->type, field->scale);
    tl_column_builder_add(&self->value, &value);
    tl_value_print(field->type, field->scale, &value, &self->text);
    self->hashes.size = 0;
    return true;
}

static int search_tap(tl_key_search *search, tl_store *store, tl_search_key wanted, tl_error *error)
{
    searcher self = {search, store, &search->kept.rowset.schema.fields[search->key], wanted.pass};
    tl_rowset_override(&search->kept.rowset, wanted.overrides);
    int result = tl_rowset_reading(&search->kept.rowset, store, (size_t)search->key,
                                   &search->reading, error);
    if (result == 0 && read_value(&self, wanted.value))
        result = tl_column_builder_failed(&self.value) || self.text.failed
                     ? tl_fail_memory(error)
                     : search_blocks(&self, error);
    if (result == 0 && self.value.rows)
        search->unseen = judge_tap(&self);
    tl_cursor_close(self.keys);
    tl_cursor_close(self.rows);
    tl_column_builder_free(&self.value);
    tl_buffer_free(&self.text);
    tl_buffer_free(&self.hashes);
    return result;
}

static int try_tap(tl_key_search *self, tl_store *store, tl_search_key wanted, tl_error *error)
{
    int key = tl_schema_find(&self->kept.rowset.schema, wanted.column, NULL);
    self->unseen = !self->kept.source.tap && !self->kept.rowset.rows ? TL_UNSEEN_NO_TAP
                   : key < 0                                         ? TL_UNSEEN_COLUMN_NOT_KEPT
                   : self->kept.masked[key]                          ? TL_UNSEEN_MASKED
                                                                     : TL_UNSEEN_NONE;
    self->key = self->unseen ? -1 : key;
    return self->unseen ? 0 : search_tap(self, store, wanted, error);
}

static bool is_better(const tl_key_search *one, const tl_key_search *other)
{
    return one->unseen == TL_UNSEEN_NONE || one->count > other->count;
}

/* A run that went wrong has the last rows of each path, and many of them from a probe. */
static int try_last_rows(tl_key_search *self, tl_store *store, int64_t run,
                         const tl_flow_path *path, tl_search_key wanted, tl_error *error)
{
    tl_key_search tried = {0};
    int result = tl_kept_open_source(&tried.kept, store, &(tl_row_source){run, path->name}, error);
    tried.kept.gaps = (int64_t)tried.kept.rowset.rows != path->rows;
    if (result == 0)
        result = try_tap(&tried, store, wanted, error);
    bool untapped = !self->kept.source.tap && !self->kept.pruned;
    if (tried.key >= 0 && (untapped || is_better(&tried, self))) {
        tl_key_search_free(self);
        *self = tried;
    } else {
        tl_key_search_free(&tried);
    }
    return result;
}

int tl_key_search_run(tl_key_search *self, tl_store *store, int64_t run, const tl_flow_path *path,
                      tl_search_key wanted, tl_error *error)
{
    *self = (tl_key_search){.key = -1};
    int result = 0;
    bool more = true;
    for (size_t rank = 0; more && result == 0; rank++) {
        tl_key_search tried = {0};
        result = tl_kept_open(&tried.kept, store, run, &path->name, rank, error);
        if (result == 0)
            result = try_tap(&tried, store, wanted, error);
        more = tried.kept.source.tap && tried.unseen;
        if (rank == 0 || is_better(&tried, self)) {
            tl_key_search_free(self);
            *self = tried;
        } else {
            tl_key_search_free(&tried);
        }
    }
    if (result == 0 && self->unseen)
        result = try_last_rows(self, store, run, path, wanted, error);
    tl_schema columns = {0};
    if (result == 0 && self->key < 0)
        result = tl_path_columns(store, run, &path->name, &self->kept.arena, &columns, error);
    if (columns.width > 0 && tl_schema_find(&columns, wanted.column, NULL) < 0)
        self->unseen = TL_UNSEEN_NO_COLUMN;
    else if (path->rows == 0)
        self->unseen = TL_UNSEEN_NONE;
    return result;
}

int tl_key_search_take(tl_key_search *self, tl_store *store, uint64_t row, tl_error *error)
{
    tl_row_query query = {.offset = row, .limit = 1, .limited = true, .positions = true};
    tl_cursor *cursor = NULL;
    tl_rows rows = {0};
    int result = tl_cursor_open(store, &self->kept.rowset, &query, &cursor, error);
    if (result == 0)
        result = tl_cursor_next(cursor, &rows, error);
    if (result == 0 && rows.batch.rows > 0)
        result = keep_rows(self, &rows, error);
    self->count = self->rows.rows;
    self->first = row;
    tl_cursor_close(cursor);
    return result;
}

void tl_key_search_free(tl_key_search *self)
{
    tl_kept_close(&self->kept);
    tl_builder_free(&self->builder);
}
