/* Each worker takes the next block, and decodes and formats it. One that is done before its turn to
 * write leaves the text for the worker who is writing, and goes on. */
#include "collector/render/export.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/param.h>

#include "collector/answers/runs/taps.h"
#include "collector/render/json_rows.h"
#include "collector/render/sorted_csv.h"
#include "collector/rows/row_source.h"
#include "proto/rows/schema.h"

/* A worker holds about 12 MiB, and more of them would only queue to write. */
#define WORKERS_MAX  3
#define LEFT_MAX     2         /* texts that wait to be written */
#define SHARED_CELLS 16384     /* fewer are not worth a thread */
#define SLICE_CELLS  131072    /* formatted at once */
#define TEXT_MAX     (6 << 20) /* formatted before a worker waits for its turn */

typedef struct {
    const tl_export_options *options;
    const tl_home *home;
    tl_compressor out; /* for the worker whose turn it is */
    const tl_rowset *rowset;
    tl_row_query query;
    const int64_t *passes; /* of each block, if they are to be written */
    const tl_span *keys;   /* for JSON: what comes before each value */
    tl_arena arena;

    atomic_size_t next_block;
    atomic_size_t guarded_cells;
    pthread_mutex_t lock; /* of the rest */
    pthread_cond_t turn_passed;
    size_t turn; /* the block to be written */
    struct left_text {
        tl_buffer text;
        bool waiting;
    } left[LEFT_MAX]; /* of the blocks after it, each at its number modulo their count */
    int result;
    tl_error error;
} export_job;

typedef struct {
    export_job *job;
    tl_cursor *cursor;
    tl_buffer text, slice, passes;
    tl_error error;
} worker;

/* ---- Text ---- */

/* Formats some rows, from `first` on, and returns how many. */
static size_t add_slice(worker *self, size_t block, const tl_batch *batch, size_t first)
{
    export_job *job = self->job;
    tl_buffer_clear(&self->slice);
    tl_column *columns = tl_buffer_extend(&self->slice, (batch->width + 1) * sizeof *columns);
    if (!columns) {
        self->text.failed = true;
        return batch->rows - first;
    }
    for (size_t i = 0; i < batch->width; i++)
        columns[i + 1] = tl_column_from(batch->columns[i], first);
    size_t most = (SLICE_CELLS / (batch->width + 1) / 64 + 1) * 64;
    tl_batch slice = {columns + 1, batch->width,
                      batch->rows - first < most ? batch->rows - first : most};
    if (job->passes) {
        int64_t *passes = (int64_t *)tl_buffer_room(&self->passes, slice.rows * sizeof *passes);
        for (size_t row = 0; passes && row < slice.rows; row++)
            passes[row] = job->passes[block];
        columns[0] = (tl_column){TL_INT, .values = passes};
        slice = (tl_batch){columns, slice.width + 1, slice.rows};
        if ((self->text.failed |= !passes))
            return slice.rows;
    }
    if (job->options->json)
        tl_json_rows(job->keys, &slice, &self->text);
    else
        job->guarded_cells += tl_csv_write_rows(&job->options->csv, &slice, &self->text);
    return slice.rows;
}

static int write_text(worker *self)
{
    const tl_screen *screen = &self->job->options->screen;
    if (screen->terminal && self->text.size && !self->text.failed) {
        tl_buffer safe = {0};
        tl_screen_add_lines(screen, &safe, TL_PLAIN, tl_buffer_span(&self->text), 0);
        tl_buffer_add_byte(&safe, '\n');
        tl_buffer_free(&self->text);
        self->text = safe;
    }
    if (self->text.failed)
        return tl_fail_memory(&self->error);
    int result =
        tl_compressor_write(&self->job->out, tl_buffer_span(&self->text), false, &self->error);
    tl_buffer_clear(&self->text);
    return result;
}

/* ---- Taking turns ---- */

/* Waits, with the lock, until at most `ahead` blocks are to be written before this one. Returns 0,
 * or the failure of an earlier block. */
static int wait_for_turn(export_job *job, size_t block, size_t ahead)
{
    while (block - job->turn > ahead && job->result == 0)
        pthread_cond_wait(&job->turn_passed, &job->lock);
    return job->result;
}

static int write_in_turn(worker *self, size_t block)
{
    pthread_mutex_lock(&self->job->lock);
    int result = wait_for_turn(self->job, block, 0);
    pthread_mutex_unlock(&self->job->lock);
    return result < 0 ? result : write_text(self);
}

/* Leaves the worker's text for an empty buffer, or the other way round. */
static void exchange_text(worker *self, struct left_text *left)
{
    tl_buffer text = left->text;
    *left = (struct left_text){self->text, !left->waiting};
    self->text = text;
}

/* Writes the worker's text, and each that waits next in line. It has the lock but for the writing.
 */
static void take_turn(worker *self, int result)
{
    export_job *job = self->job;
    for (bool more = true; more;) {
        pthread_mutex_unlock(&job->lock);
        if (result == 0)
            result = write_text(self);
        pthread_mutex_lock(&job->lock);
        struct left_text *next = &job->left[++job->turn % LEFT_MAX];
        if ((more = result == 0 && next->waiting))
            exchange_text(self, next);
        if ((job->result = result) < 0)
            job->error = self->error;
        pthread_cond_broadcast(&job->turn_passed);
    }
}

/* A failure waits for its turn, so that the same one is reported every time. */
static int finish_block(worker *self, size_t block, int result)
{
    export_job *job = self->job;
    pthread_mutex_lock(&job->lock);
    if (wait_for_turn(job, block, result < 0 ? 0 : LEFT_MAX) == 0) {
        if (block == job->turn)
            take_turn(self, result);
        else
            exchange_text(self, &job->left[block % LEFT_MAX]);
    }
    result = job->result;
    pthread_mutex_unlock(&job->lock);
    return result;
}

static void work(worker *self)
{
    export_job *job = self->job;
    int result = 0;
    for (size_t block; result == 0 && (block = job->next_block++) < job->rowset->block_count;) {
        tl_rows rows;
        result = tl_cursor_read(self->cursor, block, &rows, &self->error);
        for (size_t done = 0; result == 0 && done < rows.batch.rows;) {
            done += add_slice(self, block, &rows.batch, done);
            if (self->text.size > TEXT_MAX || self->text.failed)
                result = write_in_turn(self, block);
        }
        result = finish_block(self, block, result);
    }
}

static void worker_close(worker *self)
{
    tl_cursor_close(self->cursor);
    tl_buffer_free(&self->text);
    tl_buffer_free(&self->slice);
    tl_buffer_free(&self->passes);
}

/* One that cannot start leaves its share to the others. */
static void *help(void *argument)
{
    export_job *job = argument;
    worker self = {job};
    tl_store *store = NULL;
    if (tl_store_open_reader(job->home, &store, NULL) == 0 &&
        tl_cursor_open(store, job->rowset, &job->query, &self.cursor, NULL) == 0)
        work(&self);
    worker_close(&self);
    tl_store_close(store);
    return NULL;
}

static int count_workers(const export_job *job)
{
    const tl_row_query *query = &job->query;
    uint64_t rows =
        query->limited && query->limit < job->rowset->rows ? query->limit : job->rowset->rows;
    cpu_set_t cores;
    if (job->rowset->block_count < 2 || rows * job->rowset->schema.width < SHARED_CELLS ||
        job->options->one_core || tl_row_query_is_sequential(query) ||
        sched_getaffinity(0, sizeof cores, &cores) < 0)
        return 1;
    return MIN(CPU_COUNT(&cores), WORKERS_MAX);
}

static int add_pass_column(export_job *job, tl_schema *schema)
{
    tl_field *fields = tl_arena_array(&job->arena, schema->width + 1, sizeof *fields);
    if (!fields)
        return -ENOMEM;
    *fields = (tl_field){"_pass", TL_INT};
    memcpy(fields + 1, schema->fields, schema->width * sizeof *fields);
    *schema = (tl_schema){fields, schema->width + 1};
    return 0;
}

static int write_all(worker *first, tl_error *error)
{
    export_job *job = first->job;
    tl_schema schema = *tl_cursor_schema(first->cursor);
    if (job->passes && schema.width && add_pass_column(job, &schema) < 0)
        return tl_fail_memory(error);
    if (job->options->json)
        first->text.failed = !(job->keys = tl_json_row_keys(&schema, &job->arena));
    else if (!job->options->headless)
        job->guarded_cells = tl_csv_write_header(&job->options->csv, &schema, &first->text);
    int result = write_text(first);
    if (result < 0)
        return tl_fail(error, result, "%s", first->error.text);

    pthread_t helpers[WORKERS_MAX];
    int started = 0, wanted = count_workers(job) - 1;
    while (started < wanted && pthread_create(&helpers[started], NULL, help, job) == 0)
        started++;
    work(first);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
    return job->result < 0 ? tl_fail(error, job->result, "%s", job->error.text)
                           : tl_compressor_write(&job->out, tl_span_of(""), true, error);
}

/* ---- The whole job ---- */

static int find_columns(export_job *job, tl_error *error)
{
    const tl_export_options *options = job->options;
    if (options->column_count == 0)
        return 0;
    size_t *columns = tl_arena_array(&job->arena, options->column_count, sizeof *columns);
    if (!columns)
        return tl_fail_memory(error);
    for (size_t i = 0; i < options->column_count; i++) {
        int column = tl_schema_find(&job->rowset->schema, options->columns[i], error);
        if (column < 0)
            return column;
        columns[i] = (size_t)column;
    }
    job->query.columns = columns;
    job->query.column_count = options->column_count;
    return 0;
}

static int write_sorted(const export_job *job, tl_store *store, size_t *guarded_cells,
                        tl_error *error)
{
    const tl_export_options *options = job->options;
    int column = tl_schema_find(&job->rowset->schema, options->sort, error);
    tl_sorted_csv wanted = {job->query, (size_t)column, options->descending, options->csv};
    return column < 0 ? column
                      : tl_sorted_csv_write(&wanted, store, job->rowset, job->out.output,
                                            guarded_cells, error);
}

static int export_blocks(tl_store *store, const tl_rowset *rowset, const int64_t *passes,
                         const tl_export_options *options, tl_output *output, size_t *guarded_cells,
                         tl_error *error)
{
    export_job job = {
        .options = options,
        .home = tl_store_home(store),
        .out = {output, options->compression},
        .rowset = rowset,
        .query = options->rows,
        .passes = passes,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .turn_passed = PTHREAD_COND_INITIALIZER,
    };
    worker first = {&job};
    int result = find_columns(&job, error);
    if (result == 0 && options->sort)
        result = write_sorted(&job, store, guarded_cells, error);
    else if (result == 0)
        result = tl_cursor_open(store, rowset, &job.query, &first.cursor, error)
                     ?: write_all(&first, error);
    *guarded_cells += job.guarded_cells;
    worker_close(&first);
    tl_compressor_free(&job.out);
    for (size_t i = 0; i < LEFT_MAX; i++)
        tl_buffer_free(&job.left[i].text);
    tl_arena_free(&job.arena);
    return result;
}

void tl_export_as(tl_export_options *options, tl_file_type type)
{
    options->json = type.format == TL_FILE_JSON;
    options->csv.separator = type.format == TL_FILE_TSV ? '\t' : 0;
    options->compression = type.compression;
}

int tl_export_rowset(tl_store *store, const tl_rowset *rowset, const tl_export_options *options,
                     tl_output *output, size_t *guarded_cells, tl_error *error)
{
    return export_blocks(store, rowset, NULL, options, output, guarded_cells, error);
}

void tl_export_note_guarded(size_t cells, tl_buffer *notes)
{
    if (cells > 0)
        tl_buffer_printf(notes,
                         "%zu %s that a spreadsheet would run as a formula got a leading "
                         "apostrophe; --exact leaves them as they are\n",
                         cells, cells == 1 ? "cell" : "cells");
}

int tl_export(tl_store *store, const tl_row_source *source, const tl_export_options *options,
              tl_output *output, tl_buffer *notes, tl_error *error)
{
    /* The notes come first: a run that ends in between must not pass for complete. */
    size_t earlier_notes = notes->size, guarded = 0;
    tl_rowset rowset = {0};
    int result = tl_row_source_notes(source, store, notes, error);
    if (result == 0)
        result = tl_rowset_open(&rowset, store, source, error);
    if (result == 0)
        result = tl_overrides_check(&options->overrides, &rowset.schema, 1, error);
    if (result == 0) {
        tl_rowset_override(&rowset, &options->overrides);
        tl_rowset_note_filter(&rowset, store, options->rows.where, notes);
    }
    const int64_t *passes = NULL;
    if (result == 0 && options->by_pass)
        result = tl_row_source_number_passes(source, store, &rowset, &rowset.arena, &passes, error);
    if (result == 0)
        result = export_blocks(store, &rowset, passes, options, output, &guarded, error);

    if (result < 0)
        notes->size = earlier_notes;
    else
        tl_export_note_guarded(guarded, notes);
    tl_rowset_close(&rowset);
    return result;
}

int tl_export_dump(tl_store *store, int64_t tap, tl_output *output, tl_buffer *notes,
                   tl_error *error)
{
    tl_export_options options = {
        .csv.exact = tl_tap_is_exact(store, tap),
        .by_pass = true,
    };
    tl_export_as(&options, tl_file_type_of(output->path));
    tl_arena arena = {0};
    tl_row_source source;
    int result = tl_row_source_of_tap(&source, store, tap, &arena, error);
    if (result == 0)
        result = tl_export(store, &source, &options, output, notes, error);
    tl_arena_free(&arena);
    return result;
}
