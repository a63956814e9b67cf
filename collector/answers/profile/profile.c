#include "collector/answers/profile/profile.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "collector/answers/profile/extent.h"
#include "collector/answers/words.h"
#include "collector/rows/cells.h"
#include "collector/rows/cursor.h"
#include "proto/profile/value_counts.h"

static const tl_field fields[TL_PROFILE_FIELDS] = {
    {"execution_id", TL_INT},
    {"package_path", TL_TEXT},
    {"dataflow_path_id_string", TL_TEXT},
    {"column", TL_TEXT},
    {"type", TL_TEXT},
    {"rows_kept", TL_INT},
    {"rows_profiled", TL_INT},
    {"nulls", TL_INT},
    {"masked", TL_BOOL},
    {"empty", TL_INT},
    {"distinct", TL_INT},
    {"approximate", TL_BOOL},
    {"min", TL_TEXT},
    {"max", TL_TEXT},
    {"sum", TL_DOUBLE},
    {"commonest", TL_TEXT, TL_LIST},
    {"commonest_counts", TL_TEXT, TL_LIST},
};
const tl_schema tl_profile_schema = {fields, TL_PROFILE_FIELDS};

enum {
    COMMONEST = 3,
    SAMPLE_BLOCKS = 6,
    MOST_SLOTS = 1 << 17,   /* of one column's counts */
    SKETCH_SLOTS = 1024,    /* of counts that are no longer exact, so as to stay in the cache */
    SHARED_SLOTS = 1 << 21, /* of all of them: 48 MiB */
};

typedef struct {
    tl_extent extent;
    tl_value_counts counts;
} column_state;

/* Rows of one block that were read: `count` of them, evenly spread. */
typedef struct {
    size_t block;
    uint64_t first; /* how many were read before */
    uint32_t count;
} visit;

typedef struct {
    tl_store *store;
    const tl_kept *kept;
    size_t width;
    size_t *indexes;
    column_state *columns;
    uint64_t rows;
    tl_buffer visits, chosen, hashes;
    tl_arena arena;
} profiler;

static uint32_t row_of(const profiler *self, const visit *made, uint64_t index)
{
    return (uint32_t)(index * self->kept->rowset.blocks[made->block].rows / made->count);
}

static int add_batch(profiler *self, const tl_batch *batch)
{
    uint64_t *hashes = (uint64_t *)tl_buffer_room(&self->hashes, batch->rows * sizeof *hashes);
    int result = hashes ? 0 : -ENOMEM;
    for (size_t i = 0; i < self->width && result == 0; i++) {
        const tl_column *column = &batch->columns[i];
        result = tl_extent_add(&self->columns[i].extent, column, batch->rows);
        if (result == 0)
            result =
                tl_cells_hash(column, batch->rows, &self->kept->rowset.schema.fields[i], 0, hashes);
        if (result == 0)
            result = tl_value_counts_add_all(&self->columns[i].counts, hashes, batch->rows,
                                             TL_NULL_HASH, self->rows);
    }
    self->rows += batch->rows;
    return result;
}

static int read_block(profiler *self, tl_cursor *cursor, visit made, tl_batch_sink *also,
                      tl_error *error)
{
    uint32_t *chosen = (uint32_t *)tl_buffer_room(&self->chosen, made.count * sizeof *chosen);
    tl_buffer_add(&self->visits, &made, sizeof made);
    if (!chosen || self->visits.failed)
        return tl_fail_memory(error);
    for (size_t i = 0; i < made.count; i++)
        chosen[i] = row_of(self, &made, i);
    tl_rows rows;
    int result = tl_cursor_pick(cursor, made.block, chosen, made.count, &rows, error);
    if (result == 0 && add_batch(self, &rows.batch) < 0)
        result = tl_fail_memory(error);
    return result == 0 && also ? also->add(also, &rows.batch, error) : result;
}

static int read_rows(profiler *self, uint64_t most, tl_batch_sink *also, tl_error *error)
{
    const tl_rowset *rowset = &self->kept->rowset;
    size_t total = rowset->block_count, blocks = total;
    if (rowset->rows > most)
        blocks = MIN(total, MAX((size_t)SAMPLE_BLOCKS, total * most / rowset->rows));
    tl_cursor *cursor = NULL;
    int result = tl_cursor_open(self->store, rowset, &(tl_row_query){self->indexes, self->width},
                                &cursor, error);
    uint64_t offered = 0;
    for (size_t i = 0; i < blocks; i++)
        offered += rowset->blocks[i * (total - 1) / MAX(blocks - 1, 1)].rows;
    for (size_t i = 0; i < blocks && result == 0; i++) {
        size_t block = i * (total - 1) / MAX(blocks - 1, 1);
        uint64_t rows = rowset->blocks[block].rows;
        uint64_t count = offered > most ? MAX(rows * most / offered, 1) : rows;
        if (rows > 0)
            result = read_block(self, cursor, (visit){block, self->rows, count}, also, error);
    }
    tl_cursor_close(cursor);
    return result;
}

/* The counts hold no values, only where to find them. */
static int list_value(profiler *self, tl_cursor *cursor, uint64_t row, tl_buffer *list,
                      tl_error *error)
{
    const visit *made = (const visit *)self->visits.data;
    while (row >= made->first + made->count)
        made++;
    uint32_t chosen = row_of(self, made, row - made->first);
    tl_rows rows;
    int result = tl_cursor_pick(cursor, made->block, &chosen, 1, &rows, error);
    if (result == 0) {
        tl_span text = tl_cell_text(rows.batch.columns, 0, &self->hashes).text;
        tl_buffer_printf(list, "%.*s%c", (int)MIN(text.size, TL_EXTENT_TEXT_MAX), text.data, 0);
    }
    return result;
}

static int list_commonest(profiler *self, size_t column, tl_buffer *values, tl_buffer *counts,
                          tl_error *error)
{
    tl_value_count entries[COMMONEST];
    size_t count = tl_value_counts_commonest(&self->columns[column].counts, 2, entries, COMMONEST);
    tl_cursor *cursor = NULL;
    int result = count ? tl_cursor_open(self->store, &self->kept->rowset,
                                        &(tl_row_query){&column, 1}, &cursor, error)
                       : 0;
    for (size_t i = 0; i < count && result == 0; i++) {
        result = list_value(self, cursor, entries[i].tag, values, error);
        tl_buffer_printf(counts, "%llu%c", (unsigned long long)entries[i].weight, 0);
    }
    tl_cursor_close(cursor);
    return result;
}

static int add_column(profiler *self, size_t column, tl_table *table, tl_error *error)
{
    const tl_kept *kept = self->kept;
    const tl_field *field = &kept->rowset.schema.fields[column];
    const column_state *state = &self->columns[column];
    const tl_extent *extent = &state->extent;
    bool masked = kept->masked[column];
    tl_buffer values = {0}, counts = {0}, least = {0}, greatest = {0};
    int result = masked ? 0 : list_commonest(self, column, &values, &counts, error);
    bool ranged = tl_extent_range(extent, field, &least, &greatest);
    tl_value row[TL_PROFILE_FIELDS] = {
        {.integer = kept->source.run},
        tl_text_value(kept->source.path.package_path),
        tl_text_value(kept->source.path.id_string),
        tl_text_value(field->name),
        tl_text_value(tl_type_name(field->type)),
        {.unsigned_integer = kept->rowset.rows},
        {.unsigned_integer = self->rows},
        {.unsigned_integer = extent->nulls},
        {.boolean = masked},
        {.unsigned_integer = extent->empty},
        {.unsigned_integer =
             MIN(tl_value_counts_distinct(&state->counts), self->rows - extent->nulls)},
        {.boolean = !tl_value_counts_are_exact(&state->counts)},
        {.text = tl_buffer_span(&least), .null = !ranged},
        {.text = tl_buffer_span(&greatest), .null = !ranged},
        {.real = (double)extent->sum, .null = !tl_extent_is_numeric(extent)},
        {.text = tl_buffer_span(&values)},
        {.text = tl_buffer_span(&counts)},
    };
    for (size_t i = TL_PROFILE_MASKED + 1; masked && i < TL_PROFILE_FIELDS; i++)
        row[i].null = true;
    tl_table_add(table, row);
    tl_buffer *const used[] = {&values, &counts, &least, &greatest};
    for (size_t i = 0; i < TL_COUNT(used); i++) {
        table->cells.failed |= used[i]->failed;
        tl_buffer_free(used[i]);
    }
    return result;
}

static int profile(profiler *self, uint64_t most, tl_batch_sink *also, tl_table *table,
                   tl_error *error)
{
    self->columns = tl_arena_array(&self->arena, self->width + 1, sizeof *self->columns);
    self->indexes = tl_arena_array(&self->arena, self->width + 1, sizeof *self->indexes);
    size_t slots = MOST_SLOTS;
    while (slots * self->width > SHARED_SLOTS)
        slots /= 2;
    int result = self->columns && self->indexes ? 0 : tl_fail_memory(error);
    for (size_t i = 0; i < self->width && result == 0; i++) {
        self->indexes[i] = i;
        self->columns[i].counts = (tl_value_counts){slots, SKETCH_SLOTS};
    }
    if (result == 0)
        result = read_rows(self, most, also, error);
    for (size_t i = 0; i < self->width && result == 0; i++)
        result = add_column(self, i, table, error);
    for (size_t i = 0; self->columns && i < self->width; i++) {
        tl_extent_free(&self->columns[i].extent);
        tl_value_counts_free(&self->columns[i].counts);
    }
    tl_buffer_free(&self->visits);
    tl_buffer_free(&self->chosen);
    tl_buffer_free(&self->hashes);
    tl_arena_free(&self->arena);
    return result < 0 ? result : tl_table_check(table, self->store, error);
}

int tl_profile_read(tl_store *store, const tl_kept *kept, tl_batch_sink *also, tl_table *table,
                    tl_error *error)
{
    profiler self = {store, kept, kept->rowset.schema.width};
    return profile(&self, UINT64_MAX, also, table, error);
}

int tl_profile_sample(tl_store *store, const tl_kept *kept, size_t width, tl_table *table,
                      tl_error *error)
{
    profiler self = {store, kept, MIN(width, kept->rowset.schema.width)};
    return profile(&self, TL_PROFILE_SAMPLE, NULL, table, error);
}

/* An estimate gets no more digits than it deserves. */
void tl_profile_distinct_words(const tl_value *profile, tl_buffer *out)
{
    bool estimated = profile[TL_PROFILE_APPROXIMATE].boolean;
    uint64_t count = profile[TL_PROFILE_DISTINCT].unsigned_integer, unit = 1;
    while (estimated && count / unit >= 100)
        unit *= 10;
    tl_buffer_printf(out, "%s%s", estimated ? "~" : "",
                     tl_count_words((count + unit / 2) / unit * unit).text);
}

void tl_profile_range_words(const tl_value *profile, tl_buffer *out)
{
    tl_span least = profile[TL_PROFILE_LEAST].text, greatest = profile[TL_PROFILE_GREATEST].text;
    tl_buffer_add_text(out, profile[TL_PROFILE_MASKED].boolean ? "(masked)" : "");
    tl_buffer_add(out, least.data, least.size);
    if (strcmp(least.data, greatest.data) == 0)
        return;
    tl_buffer_add_text(out, " … ");
    tl_buffer_add(out, greatest.data, greatest.size);
}

void tl_profile_commonest_words(const tl_value *profile, tl_span values, tl_buffer *out)
{
    tl_span counts = profile[TL_PROFILE_COUNTS].text, value, count;
    const char *comma = "";
    for (; tl_list_next(&values, &value) && tl_list_next(&counts, &count); comma = ", ") {
        double share = tl_profile_share(profile, strtoll(count.data, NULL, 10));
        if (share < 0.005) /* A rarer value is not worth the room. */
            break;
        tl_buffer_add_text(out, comma);
        tl_cell_quote(&(tl_value){.text = value}, out);
        tl_buffer_printf(out, " (%s%s)", profile[TL_PROFILE_APPROXIMATE].boolean ? "≥" : "",
                         tl_share_words(share).text);
    }
}
