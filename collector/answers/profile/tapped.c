/* The profile of the rows that a tap kept. */
#include <stdlib.h>
#include <sys/param.h>

#include "collector/answers/diff/sides.h"
#include "collector/answers/profile/profile.h"
#include "collector/rows/cursor.h"
#include "collector/rows/readings.h"
#include "proto/profile/profiler.h"
#include "proto/value/value_text.h"

enum {
    SAMPLE_BLOCKS = 6,
    MOST_SLOTS = 1 << 17,   /* of one column's counts */
    SKETCH_SLOTS = 1024,    /* of counts that are no longer exact, so as to stay in the cache */
    SHARED_SLOTS = 1 << 21, /* of all of them: 48 MiB */
    TEXT_MAX = 256,         /* bytes that are shown of a long value */
};

/* Rows of one block that were read: `count` of them, evenly spread. */
typedef struct {
    size_t block;
    uint64_t first; /* how many were read before */
    uint32_t count;
} visit;

/* One thread's work: every `step`th column, from `first` up to `end`. */
typedef struct {
    const tl_kept *kept;
    size_t first, step, end;
    uint64_t most; /* rows to read */
    tl_batch_sink *also;
    tl_table table;

    tl_store *store;
    size_t width;
    size_t *indexes;
    tl_profiler *columns;
    uint64_t rows;
    tl_tally tally;
    tl_profiler_scratch scratch;
    tl_buffer visits, chosen, citations, text;
    tl_arena arena;
} worker;

/* ---- Reading ---- */

static uint32_t row_of(const worker *self, const visit *made, uint64_t index)
{
    return (uint32_t)(index * self->kept->rowset.blocks[made->block].rows / made->count);
}

static int fetch(worker *self, tl_cursor *cursor, const visit *made, tl_rows *rows, tl_error *error)
{
    if (made->count == self->kept->rowset.blocks[made->block].rows)
        return tl_cursor_read(cursor, made->block, rows, error);
    uint32_t *chosen = (uint32_t *)tl_buffer_room(&self->chosen, made->count * sizeof *chosen);
    if (!chosen)
        return tl_fail_memory(error);
    for (size_t i = 0; i < made->count; i++)
        chosen[i] = row_of(self, made, i);
    return tl_cursor_pick(cursor, made->block, chosen, made->count, rows, error);
}

static int read_block(worker *self, tl_cursor *cursor, visit made, tl_error *error)
{
    tl_rows rows = {0};
    tl_buffer_add(&self->visits, &made, sizeof made);
    int result =
        self->visits.failed ? tl_fail_memory(error) : fetch(self, cursor, &made, &rows, error);
    if (result < 0)
        return result;
    for (size_t i = 0; i < rows.batch.width; i++)
        if (tl_tally_count(&self->tally, &rows.batch.columns[i], rows.batch.rows) < 0 ||
            tl_profiler_add(&self->columns[i], &self->tally, &self->scratch) < 0)
            return tl_fail_memory(error);
    self->rows += rows.batch.rows;
    return self->also ? self->also->add(self->also, &rows.batch, error) : 0;
}

static int read_rows(worker *self, tl_error *error)
{
    const tl_rowset *rowset = &self->kept->rowset;
    size_t total = rowset->block_count, blocks = total;
    if (rowset->rows > self->most)
        blocks = MIN(total, MAX((size_t)SAMPLE_BLOCKS, total * self->most / rowset->rows));
    tl_cursor *cursor = NULL;
    tl_row_query query = {self->indexes, self->width, .numbers = !self->also};
    int result = tl_cursor_open(self->store, rowset, &query, &cursor, error);
    uint64_t offered = 0;
    for (size_t i = 0; i < blocks; i++)
        offered += rowset->blocks[i * (total - 1) / MAX(blocks - 1, 1)].rows;
    for (size_t i = 0; i < blocks && result == 0; i++) {
        size_t block = i * (total - 1) / MAX(blocks - 1, 1);
        uint64_t rows = rowset->blocks[block].rows;
        uint64_t count = offered > self->most ? MAX(rows * self->most / offered, 1) : rows;
        if (rows > 0)
            result = read_block(self, cursor, (visit){block, self->rows, count}, error);
    }
    tl_cursor_close(cursor);
    return result;
}

/* ---- The answer ---- */

/* A profiler knows a value by the number of a row that has it. */
typedef struct {
    uint64_t row;
    size_t column; /* of the rowset */
    tl_buffer *out;
    bool listed;      /* `out` is a list */
    const char *text; /* as it was recorded */
} citation;

static void cite(worker *self, size_t index, uint64_t row, tl_buffer *out, bool listed)
{
    citation wanted = {row, self->indexes[index], out, listed};
    tl_buffer_add(&self->citations, &wanted, sizeof wanted);
}

static void begin_texts(worker *self, size_t index, tl_profile_texts *texts)
{
    tl_profiler *column = &self->columns[index];
    if (column->quantiles.count) {
        double quantiles[TL_QUANTILES];
        tl_quantiles_get(&column->quantiles, quantiles);
        tl_profile_list_quartiles(column->reading.type, quantiles, texts);
    }
    if (column->values) {
        cite(self, index, column->least.row, &texts->least, false);
        cite(self, index, column->greatest.row, &texts->greatest, false);
    }
    tl_value_count entries[TL_PROFILE_LISTED];
    size_t count = tl_value_counts_commonest(&column->distinct, 2, entries, TL_COUNT(entries));
    for (size_t i = 0; i < count; i++) {
        cite(self, index, entries[i].tag, &texts->commonest, true);
        tl_buffer_printf(&texts->counts, "%llu%c", (unsigned long long)entries[i].weight, 0);
    }
}

static int read_text(worker *self, tl_cursor *cursor, const visit *made, citation *wanted,
                     tl_error *error)
{
    uint32_t chosen = row_of(self, made, wanted->row - made->first);
    tl_cursor_cells cells;
    tl_cursor_hold(cursor, made->block, &chosen, 1);
    int result = tl_cursor_column(cursor, wanted->column, &cells, error);
    if (result < 0)
        return result;
    tl_scalar cell = tl_column_scalar(&cells.recorded, 0);
    self->text.size = 0;
    tl_value_print(cell.type, cell.scale, &cell.value, &self->text);
    wanted->text =
        tl_arena_printf(&self->arena, "%.*s", (int)TEXT_MAX, tl_buffer_text(&self->text));
    return wanted->text && !self->text.failed ? 0 : tl_fail_memory(error);
}

static int by_row(const void *left, const void *right)
{
    uint64_t one = (*(citation *const *)left)->row, other = (*(citation *const *)right)->row;
    return (one > other) - (one < other);
}

/* Reads the cited values in the order of their rows, so that each block is opened only once. */
static int finish_texts(worker *self, tl_error *error)
{
    citation *all = (citation *)self->citations.data;
    size_t count = self->citations.size / sizeof *all;
    citation **sorted = (citation **)tl_arena_array(&self->arena, count + 1, sizeof *sorted);
    if (!sorted || self->citations.failed)
        return tl_fail_memory(error);
    for (size_t i = 0; i < count; i++)
        sorted[i] = &all[i];
    qsort((void *)sorted, count, sizeof *sorted, by_row);

    tl_cursor *cursor = NULL;
    int result = tl_cursor_open(self->store, &self->kept->rowset, &(tl_row_query){.recorded = true},
                                &cursor, error);
    const visit *made = (const visit *)self->visits.data;
    for (size_t i = 0; i < count && result == 0; i++) {
        for (; sorted[i]->row >= made->first + made->count; made++)
            tl_cursor_pause(cursor);
        result = read_text(self, cursor, made, sorted[i], error);
    }
    tl_cursor_close(cursor);
    for (size_t i = 0; i < count && result == 0; i++)
        tl_buffer_add(all[i].out, all[i].text, strlen(all[i].text) + all[i].listed);
    return result;
}

static void add_column(worker *self, size_t index, tl_profile_texts texts)
{
    const tl_kept *kept = self->kept;
    const tl_field *field = &kept->rowset.schema.fields[self->indexes[index]];
    const tl_profiler *column = &self->columns[index];
    bool masked = kept->masked[self->indexes[index]];
    tl_scalar sum = tl_sum_total(&column->sum);
    if (sum.type == TL_DECIMAL && !sum.value.null)
        tl_value_print(sum.type, sum.scale, &sum.value, &texts.exact_sum);
    uint64_t distinct =
        MIN(tl_value_counts_distinct(&column->distinct), column->rows - column->nulls);
    tl_value row[TL_PROFILE_FIELDS] = {
        {.integer = kept->source.run},
        tl_text_value(kept->source.path.package_path),
        tl_text_value(kept->source.path.id_string),
        tl_text_value(field->name),
        tl_text_value(tl_type_name(field->type)),
        {.unsigned_integer = kept->rowset.rows},
        {.unsigned_integer = self->rows},
        {.unsigned_integer = column->nulls},
        {.boolean = masked},
        {.unsigned_integer = column->empty},
        {.unsigned_integer = distinct},
        {.boolean = !tl_value_counts_are_exact(&column->distinct)},
        [TL_PROFILE_SUM] = {.real = tl_scalar_real(&sum), .null = sum.value.null},
        [TL_PROFILE_READING] = tl_text_value(
            field->type == TL_TEXT ? tl_reading_name(&column->reading) : tl_type_name(field->type)),
        {.unsigned_integer = column->strays},
        {.real = tl_sum_mean(&column->sum), .null = sum.value.null},
        [TL_PROFILE_SENT] = {.null = true},
    };
    tl_profile_add_row(&self->table, row, &texts);
}

static int add_columns(worker *self, tl_error *error)
{
    tl_profile_texts *texts = tl_arena_array(&self->arena, self->width + 1, sizeof *texts);
    if (!texts)
        return tl_fail_memory(error);
    for (size_t i = 0; i < self->width; i++)
        if (!self->kept->masked[self->indexes[i]])
            begin_texts(self, i, &texts[i]);
    int result = finish_texts(self, error);
    for (size_t i = 0; i < self->width; i++)
        add_column(self, i, texts[i]);
    return result;
}

/* ---- The work ---- */

static int begin_columns(worker *self, tl_error *error)
{
    self->columns = tl_arena_array(&self->arena, self->end / self->step + 1, sizeof *self->columns);
    self->indexes = tl_arena_array(&self->arena, self->end / self->step + 1, sizeof *self->indexes);
    if (!self->columns || !self->indexes)
        return tl_fail_memory(error);
    size_t slots = MOST_SLOTS;
    while (slots * self->end > SHARED_SLOTS)
        slots /= 2;
    int result = 0;
    for (size_t i = self->first; i < self->end && result == 0; i += self->step) {
        tl_profiler *column = &self->columns[self->width];
        self->indexes[self->width++] = i;
        *column = (tl_profiler){.exact = true, .distinct = {slots, SKETCH_SLOTS}};
        column->quantiles.most = slots / 4;
        result = tl_rowset_reading(&self->kept->rowset, self->store, i, &column->reading, error);
    }
    return result;
}

static int work(void *workers, int number, tl_store *store, tl_error *error)
{
    worker *self = (worker *)workers + number;
    self->store = store;
    int result = begin_columns(self, error) ?: read_rows(self, error) ?: add_columns(self, error);
    for (size_t i = 0; i < self->width; i++)
        tl_profiler_free(&self->columns[i]);
    tl_tally_free(&self->tally);
    tl_profiler_scratch_free(&self->scratch);
    tl_buffer_free(&self->visits);
    tl_buffer_free(&self->chosen);
    tl_buffer_free(&self->citations);
    tl_buffer_free(&self->text);
    tl_arena_free(&self->arena);
    return result ?: tl_table_check(&self->table, store, error);
}

/* Two threads share out the columns of a long read, unless a sink must see whole rows. */
static int profile(tl_store *store, const tl_kept *kept, size_t width, uint64_t most,
                   tl_batch_sink *also, tl_table *table, tl_error *error)
{
    size_t count = most == UINT64_MAX && width > 1 && !also ? 2 : 1;
    worker workers[2];
    for (size_t i = 0; i < count; i++)
        workers[i] = (worker){kept, i, count, width, most, also, {&tl_profile_schema}};
    int result = count == 1 ? work(workers, 0, store, error)
                            : tl_on_both_sides(store, kept->rowset.rows, work, workers, error);
    for (size_t i = 0; i < width && result == 0; i++)
        tl_table_add(table, tl_table_row(&workers[i % count].table, i / count));
    for (size_t i = 0; i < count; i++)
        tl_table_free(&workers[i].table);
    return result ?: tl_table_check(table, store, error);
}

int tl_profile_read(tl_store *store, const tl_kept *kept, tl_batch_sink *also, tl_table *table,
                    tl_error *error)
{
    return profile(store, kept, kept->rowset.schema.width, UINT64_MAX, also, table, error);
}

int tl_profile_sample(tl_store *store, const tl_kept *kept, size_t width, tl_table *table,
                      tl_error *error)
{
    width = MIN(width, kept->rowset.schema.width);
    return profile(store, kept, width, TL_PROFILE_SAMPLE, NULL, table, error);
}
