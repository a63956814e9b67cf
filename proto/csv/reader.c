/* Pieces of the file are parsed into a ring of slots. For a large file a thread fills the ring
 * ahead of the caller; otherwise the caller fills each slot as it needs it. */
#include "proto/csv/reader.h"

#include <inttypes.h>
#include <stdlib.h>

#include "proto/base/thread.h"
#include "proto/csv/parser.h"
#include "proto/csv/scan.h"
#include "proto/csv/source.h"

enum { SLOTS = 8 };

typedef struct {
    tl_buffer text, starts, bad_records;
    tl_builder rows;
    uint64_t line;       /* on which the text starts */
    uint64_t empty_rows; /* in the file so far */
    int result;          /* of what comes after the rows */
    tl_error error, doubts;
    bool faulty, headless; /* the parser's fault is yet to be explained; no row came before it */
} slot;

struct tl_csv_reader {
    const char *path;
    tl_arena arena;
    tl_csv_source source;
    tl_csv_parser parser;
    bool encoding_judged;
    slot slots[SLOTS];
    slot *current;

    bool threaded;
    pthread_t thread;
    pthread_mutex_t lock; /* for what follows */
    pthread_cond_t changed;
    uint64_t filled, released; /* slots, ever */
    bool closing;
};

static uint64_t line_at(const slot *piece, size_t offset)
{
    return piece->line + tl_csv_count_lines((tl_span){piece->text.data, offset});
}

static bool keep_bad_record(void *context, const tl_csv_fault *fault)
{
    slot *piece = context;
    tl_csv_bad_record record = {tl_builder_rows(&piece->rows), *fault};
    tl_buffer_add(&piece->bad_records, &record, sizeof record);
    tl_buffer_add(&piece->starts, &(uint32_t){fault->record.data - piece->text.data},
                  sizeof(uint32_t));
    piece->starts.failed |= piece->bad_records.failed;
    for (size_t i = 0; i < piece->rows.width; i++)
        tl_column_builder_add_null(&piece->rows.columns[i]);
    return true;
}

static void raise_doubts(tl_csv_reader *self, slot *piece, bool was_uneven, bool was_run_over)
{
    const char *text = piece->text.data;
    const char *byte =
        tl_csv_find_foreign_byte(tl_buffer_span(&piece->text), &self->encoding_judged);
    if (byte)
        tl_error_append(&piece->doubts,
                        "%s:%" PRIu64 ": the byte 0x%02X is not UTF-8, and such bytes are kept as "
                        "they are; set `encoding` to the one that the file was saved in, such as "
                        "1252\n",
                        self->path, line_at(piece, (size_t)(byte - text)), (uint8_t)*byte);
    if (self->parser.run_over.size && !was_run_over)
        tl_error_append(&piece->doubts, "%s:%" PRIu64 ": " TL_TSV_RUN_OVER_WARNING "\n", self->path,
                        line_at(piece, (size_t)(self->parser.run_over.data - text)));
    if (self->parser.uneven.size && !was_uneven)
        tl_error_append(&piece->doubts,
                        "%s:%" PRIu64 ": the row does not have %zu fields. As in SSIS, a short row "
                        "ends in NULLs and the last column takes the rest of a long one; if values "
                        "are in quotes, set `qualifier`\n",
                        self->path, line_at(piece, (size_t)(self->parser.uneven.data - text)),
                        self->source.layout.width);
}

static int parse_piece(tl_csv_reader *self, slot *piece)
{
    self->parser.starts = &piece->starts;
    self->parser.context = piece;
    tl_span text = tl_buffer_span(&piece->text);
    bool was_uneven = self->parser.uneven.size, was_run_over = self->parser.run_over.size;
    int result = self->source.layout.width
                     ? tl_layout_parse(&self->source.layout, &self->parser, text, &piece->rows)
                     : tl_csv_parse(&self->parser, text, &piece->rows);
    raise_doubts(self, piece, was_uneven, was_run_over);
    if (self->source.dialect.padded && result != -ENOMEM)
        result = tl_trim_blanks_values(&piece->rows) ?: result;
    if (result != -EINVAL)
        return result < 0 ? tl_fail_memory(&piece->error) : 0;
    piece->faulty = true;
    piece->headless =
        piece == self->slots && self->filled == 0 && tl_builder_rows(&piece->rows) == 0;
    return result;
}

/* Not on the thread that reads ahead, which may not quote a value. That has ended by now. */
static slot *explain_fault(const tl_csv_reader *self, slot *piece)
{
    if (!piece->faulty)
        return piece;
    const tl_csv_fault *fault = &self->parser.fault;
    size_t offset = (size_t)(fault->record.data - piece->text.data);
    tl_csv_fault_explain(fault, &self->source.dialect.schema, &piece->error);
    tl_error_prefix(&piece->error, "line %" PRIu64, line_at(piece, offset));
    if (piece->headless)
        tl_error_append(&piece->error,
                        ". If the header was not found, set `skip_lines` or `separator`");
    return piece;
}

static bool is_last(const slot *piece)
{
    return piece->result < 0 || piece->text.size == 0;
}

static void fill(tl_csv_reader *self, slot *piece)
{
    tl_buffer_clear(&piece->starts);
    tl_buffer_clear(&piece->bad_records);
    *piece->doubts.text = '\0';
    piece->line = self->source.line;
    if (tl_builder_resize(&piece->rows, self->source.dialect.schema.width) < 0)
        piece->result = tl_fail_memory(&piece->error);
    else if ((piece->result = tl_csv_source_next(&self->source, &piece->text, &piece->error)) == 0)
        piece->result = parse_piece(self, piece);
    piece->empty_rows = self->parser.empty_rows;
}

static void *read_ahead(void *context)
{
    tl_csv_reader *self = context;
    for (bool done = false; !done;) {
        slot *piece = &self->slots[self->filled % SLOTS];
        fill(self, piece);
        done = is_last(piece);
        pthread_mutex_lock(&self->lock);
        self->filled++;
        pthread_cond_signal(&self->changed);
        while (!done && !self->closing && self->filled - self->released == SLOTS)
            pthread_cond_wait(&self->changed, &self->lock);
        done |= self->closing;
        pthread_mutex_unlock(&self->lock);
    }
    return NULL;
}

static slot *advance(tl_csv_reader *self)
{
    if (!self->current && self->source.large)
        self->threaded = tl_thread_start(&self->thread, read_ahead, self) == 0;
    if (!self->threaded) {
        fill(self, self->slots);
        self->filled++;
        return explain_fault(self, self->slots);
    }
    pthread_mutex_lock(&self->lock);
    self->released += self->current != NULL;
    /* Waking the thread for several slots at once saves switches. */
    if (self->filled - self->released <= SLOTS / 2)
        pthread_cond_signal(&self->changed);
    while (self->filled == self->released)
        pthread_cond_wait(&self->changed, &self->lock);
    pthread_mutex_unlock(&self->lock);
    return explain_fault(self, &self->slots[self->released % SLOTS]);
}

int tl_csv_reader_open(const char *path, const tl_csv_options *options, tl_csv_reader **reader,
                       tl_error *error)
{
    tl_csv_reader *self = calloc(1, sizeof *self);
    if (!self)
        return tl_fail_memory(error);
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->changed, NULL);
    int result = tl_csv_source_open(&self->source, path, options, &self->arena, error);
    if (result == 0 && !(self->path = tl_arena_text(&self->arena, path)))
        result = tl_fail_memory(error);
    if (result < 0) {
        tl_error_prefix(error, "%s", path);
        tl_csv_reader_close(self);
        return result;
    }
    self->parser.separator = self->source.dialect.separator;
    self->parser.keep_empty_rows = options->keep_empty_rows;
    self->parser.confine_quotes = options->keep_bad_records;
    self->parser.tsv_quotes_as_text = true;
    self->parser.on_fault = options->keep_bad_records ? keep_bad_record : NULL;
    *reader = self;
    return 0;
}

tl_schema tl_csv_reader_schema(const tl_csv_reader *self)
{
    return self->source.dialect.schema;
}

const tl_csv_dialect *tl_csv_reader_dialect(const tl_csv_reader *self)
{
    return &self->source.dialect;
}

int tl_csv_reader_next(tl_csv_reader *self, tl_batch *batch, tl_error *error)
{
    while (!self->current || !is_last(self->current)) {
        self->current = advance(self);
        if (tl_builder_rows(&self->current->rows) && self->current->result != -ENOMEM)
            return tl_builder_view(&self->current->rows, batch);
    }
    if (self->current->result < 0)
        return tl_fail(error, self->current->result, "%s: %s", self->path,
                       self->current->error.text);
    return tl_builder_view(&self->current->rows, batch);
}

uint64_t tl_csv_reader_line(tl_csv_reader *self, size_t row)
{
    const uint32_t *starts = (const void *)self->current->starts.data;
    return line_at(self->current, starts[row]);
}

tl_span tl_csv_reader_record(const tl_csv_reader *self, size_t row)
{
    const uint32_t *starts = (const void *)self->current->starts.data;
    tl_span rest = tl_span_after(tl_buffer_span(&self->current->text), starts[row]);
    if (self->source.layout.width)
        return tl_layout_record(&self->source.layout, rest);
    const tl_csv_dialect *dialect = &self->source.dialect;
    tl_span record = tl_csv_take_confined_record(dialect->separator, &rest, &(const char *){0});
    bool is_lines =
        dialect->separator == '\t' && tl_tsv_runs_over_rows(record, dialect->schema.width);
    return is_lines ? tl_csv_take_line(&record) : record;
}

const tl_csv_bad_record *tl_csv_reader_bad_records(const tl_csv_reader *self, size_t *count)
{
    *count = self->current->bad_records.size / sizeof(tl_csv_bad_record);
    return (const tl_csv_bad_record *)self->current->bad_records.data;
}

const char *tl_csv_reader_doubts(const tl_csv_reader *self)
{
    return self->current->doubts.text;
}

uint64_t tl_csv_reader_empty_rows(const tl_csv_reader *self)
{
    return self->current ? self->current->empty_rows : 0;
}

void tl_csv_reader_close(tl_csv_reader *self)
{
    if (!self)
        return;
    if (self->threaded) {
        pthread_mutex_lock(&self->lock);
        self->closing = true;
        pthread_cond_signal(&self->changed);
        pthread_mutex_unlock(&self->lock);
        pthread_join(self->thread, NULL);
    }
    for (slot *piece = self->slots; piece < self->slots + SLOTS; piece++) {
        tl_buffer_free(&piece->text);
        tl_buffer_free(&piece->starts);
        tl_buffer_free(&piece->bad_records);
        tl_builder_free(&piece->rows);
    }
    tl_csv_parser_free(&self->parser);
    tl_csv_source_close(&self->source);
    tl_arena_free(&self->arena);
    pthread_cond_destroy(&self->changed);
    pthread_mutex_destroy(&self->lock);
    free(self);
}
