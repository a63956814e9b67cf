/* Pieces of the file are parsed into a ring of slots. For a large file a thread fills the ring
 * ahead of the caller; otherwise the caller fills each slot as it needs it. */
#include "proto/csv/reader.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/base/thread.h"
#include "proto/csv/decoder.h"
#include "proto/csv/layout.h"
#include "proto/csv/parser.h"
#include "proto/csv/scan.h"
#include "proto/csv/syntax.h"

/* ---- A file or a pipe, as pieces of UTF-8 that hold whole records ---- */

typedef struct {
    int fd;
    bool large; /* a regular file of many pieces */
    bool ended;
    tl_csv_decoder decoder;
    tl_csv_dialect dialect;
    tl_layout_reader layout; /* of no width if the file is CSV */
    uint64_t line;           /* on which `rest` starts */
    tl_buffer raw, rest;
    int failure; /* waits until the records before it have been given */
    tl_error explanation;
} text_source;

/* A piece and its columns fit the second-level cache. Wide rows get more, to fill a batch. */
enum { PIECE_SIZE = TL_CSV_SAMPLE_SIZE, PIECE_SIZE_PER_COLUMN = 512, LARGE_FILE = 8 * PIECE_SIZE };
enum { CELLS_MAX = 4 << 20 };

static int read_some(text_source *self, tl_buffer *out, tl_error *error)
{
    size_t wanted = PIECE_SIZE + PIECE_SIZE_PER_COLUMN * self->dialect.schema.width;
    tl_buffer *into = tl_csv_decoder_is_idle(&self->decoder) ? out : &self->raw;
    tl_buffer_clear(&self->raw);
    char *room = tl_buffer_room(into, wanted);
    if (!room)
        return tl_fail_memory(error);
    /* Not retried: a handler without SA_RESTART is how a program stops waiting for a pipe. */
    ssize_t size = read(self->fd, room, wanted);
    if (size < 0)
        return tl_fail_errno(error, "cannot read it");
    into->size += (size_t)size;
    self->ended = size == 0;
    return into == out ? 0 : tl_csv_decode(&self->decoder, tl_buffer_span(into), out, error);
}

/* Adds to `text`, which starts on `line`. A failure is kept for later. */
static void read_more(text_source *self, tl_buffer *text)
{
    tl_error *error = &self->explanation;
    if (text->size > TL_CSV_RECORD_MAX) {
        self->failure =
            tl_fail(error, -EINVAL,
                    "line %" PRIu64 ": no record ends within the limit of %d MiB; look for a "
                    "quote that is never closed",
                    self->line, TL_CSV_RECORD_MAX >> 20);
        return;
    }
    self->failure = read_some(self, text, error);
    if (self->failure == -EINVAL && self->decoder.started)
        tl_error_prefix(error, "line %" PRIu64,
                        self->line + tl_csv_count_lines(tl_buffer_span(text)));
}

static int report_failure(const text_source *self, tl_error *error)
{
    return tl_fail(error, self->failure, "%s", self->explanation.text);
}

static int find_dialect(text_source *self, bool regular, const tl_csv_options *options,
                        tl_arena *arena, tl_error *error)
{
    int result = -EAGAIN;
    /* A file is judged by a full sample, and a pipe by what has come. Past a sample the text must
     * double between tries, or the time would grow with its square. */
    for (size_t wanted = regular ? TL_CSV_SAMPLE_SIZE : 0; result == -EAGAIN;) {
        if (self->failure)
            return report_failure(self, error);
        do
            read_more(self, &self->rest);
        while (self->rest.size < wanted && !self->ended && !self->failure);
        tl_span head = tl_buffer_span(&self->rest);
        bool whole = self->ended && !self->failure;
        result =
            options->layout
                ? tl_layout_find(&self->layout, head, whole, options, arena, &self->dialect, error)
                : tl_csv_dialect_find(head, whole, options, arena, &self->dialect, error);
        wanted = self->rest.size < TL_CSV_SAMPLE_SIZE ? 0 : 2 * self->rest.size;
    }
    return result;
}

/* Reads up to the first row. Close it even if this fails. Messages do not name the file. */
static int open_source(text_source *self, const char *path, const tl_csv_options *options,
                       tl_arena *arena, tl_error *error)
{
    *self = (text_source){.fd = open(path, O_RDONLY | O_CLOEXEC), .line = 1};
    struct stat status;
    if (self->fd < 0 || fstat(self->fd, &status) < 0)
        return tl_fail_errno(error, "cannot open it");
    self->large = S_ISREG(status.st_mode) && status.st_size > LARGE_FILE;
    self->decoder.encoding = tl_arena_text(arena, options->encoding);
    if (options->encoding && !self->decoder.encoding)
        return tl_fail_memory(error);
    int result = find_dialect(self, S_ISREG(status.st_mode), options, arena, error);
    if (result < 0)
        return result;
    self->line +=
        tl_csv_count_lines(tl_span_first(tl_buffer_span(&self->rest), self->dialect.size));
    tl_buffer_drop(&self->rest, self->dialect.size);
    return 0;
}

/* Reads until `piece` holds a whole record. Returns the size of those that it holds. */
static size_t fill_by_scan(text_source *self, tl_buffer *piece)
{
    tl_csv_scanner scanner = {self->dialect.separator};
    for (size_t scanned = 0;; read_more(self, piece)) {
        if (self->ended && !self->failure)
            return piece->size;
        tl_csv_extent found = tl_csv_scan(&scanner, tl_span_after(tl_buffer_span(piece), scanned));
        size_t size = found.size ? scanned + found.size : 0;
        /* A last CR stays behind, so that a CRLF is never cut and counted as two lines. */
        size -= size && size == piece->size && piece->data[size - 1] == '\r';
        if (size || self->failure)
            return size;
        scanned = piece->size;
    }
}

/* The same for a layout, which is measured from the start of a record. Past a piece the text must
 * double between tries, or the time would grow with its square. */
static size_t fill_by_layout(text_source *self, tl_buffer *piece)
{
    for (size_t tried = 0;; read_more(self, piece)) {
        if (self->ended && !self->failure)
            return piece->size;
        if (tried > PIECE_SIZE && piece->size < 2 * tried && piece->size <= TL_CSV_RECORD_MAX &&
            !self->failure)
            continue;
        size_t size = tl_layout_measure(&self->layout, tl_buffer_span(piece));
        if (size || self->failure)
            return size;
        tried = piece->size;
    }
}

/* Lines that are too short for the table may still become rows, with a NULL for each column. Cuts
 * a piece until it cannot make too many cells, and returns its lines. */
static size_t shorten(const text_source *self, tl_span *piece)
{
    for (;;) {
        size_t lines = tl_csv_count_lines(*piece);
        if (lines * self->dialect.schema.width <= CELLS_MAX)
            return lines;
        tl_span half = tl_span_first(*piece, piece->size / 2);
        half.size -= half.size && half.data[half.size - 1] == '\r';
        half.size = self->layout.width
                        ? tl_layout_measure(&self->layout, half)
                        : tl_csv_scan(&(tl_csv_scanner){self->dialect.separator}, half).size;
        if (!half.size)
            return lines;
        *piece = half;
    }
}

/* Makes `piece` the next records, or empty at the end. It waits only until there is one. */
static int next_piece(text_source *self, tl_buffer *piece, tl_error *error)
{
    tl_buffer_clear(piece);
    tl_buffer_add(piece, self->rest.data, self->rest.size);
    size_t size = self->layout.width ? fill_by_layout(self, piece) : fill_by_scan(self, piece);
    tl_span records = tl_span_first(tl_buffer_span(piece), size);
    self->line += shorten(self, &records);
    tl_span rest = tl_span_after(tl_buffer_span(piece), records.size);
    tl_buffer_clear(&self->rest);
    tl_buffer_add(&self->rest, rest.data, rest.size);
    piece->size = records.size;
    if (piece->failed || self->rest.failed)
        return tl_fail_memory(error);
    return size == 0 && self->failure ? report_failure(self, error) : 0;
}

static void close_source(text_source *self)
{
    if (self->fd >= 0)
        close(self->fd);
    tl_csv_decoder_free(&self->decoder);
    tl_buffer_free(&self->raw);
    tl_buffer_free(&self->rest);
}

/* ---- Parsing the pieces ---- */

enum { SLOTS = 8 };

typedef struct {
    tl_buffer text, starts, bad_records;
    tl_builder rows;
    uint64_t line;       /* on which the text starts */
    uint64_t empty_rows; /* in the file so far */
    int result;          /* of what comes after the rows */
    tl_error error, warnings;
    bool faulty, headless; /* the parser's fault is yet to be explained; no row came before it */
} slot;

struct tl_csv_reader {
    const char *path;
    tl_arena arena;
    text_source source;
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

static void add_warnings(tl_csv_reader *self, slot *piece, bool was_uneven, bool was_run_over)
{
    const char *text = piece->text.data;
    const char *byte =
        tl_csv_find_foreign_byte(tl_buffer_span(&piece->text), &self->encoding_judged);
    if (byte)
        tl_error_append(&piece->warnings,
                        "%s:%" PRIu64 ": the byte 0x%02X is not UTF-8, and such bytes are kept as "
                        "they are; set `encoding` to the one that the file was saved in, such as "
                        "1252\n",
                        self->path, line_at(piece, (size_t)(byte - text)), (uint8_t)*byte);
    if (self->parser.run_over.size && !was_run_over)
        tl_error_append(&piece->warnings, "%s:%" PRIu64 ": " TL_TSV_RUN_OVER_WARNING "\n",
                        self->path, line_at(piece, (size_t)(self->parser.run_over.data - text)));
    if (self->parser.uneven.size && !was_uneven)
        tl_error_append(&piece->warnings,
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
    add_warnings(self, piece, was_uneven, was_run_over);
    if (self->source.dialect.padded && result != -ENOMEM)
        result = tl_csv_trim_values(&piece->rows) ?: result;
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
    *piece->warnings.text = '\0';
    piece->line = self->source.line;
    if (tl_builder_resize(&piece->rows, self->source.dialect.schema.width) < 0)
        piece->result = tl_fail_memory(&piece->error);
    else if ((piece->result = next_piece(&self->source, &piece->text, &piece->error)) == 0)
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
    int result = open_source(&self->source, path, options, &self->arena, error);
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

const char *tl_csv_reader_warnings(const tl_csv_reader *self)
{
    return self->current->warnings.text;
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
    close_source(&self->source);
    tl_arena_free(&self->arena);
    pthread_cond_destroy(&self->changed);
    pthread_mutex_destroy(&self->lock);
    free(self);
}
