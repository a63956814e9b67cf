#include "agent/wrap/probe/keeper.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/lib/api/path.h"
#include "agent/lib/spool/held_rows.h"
#include "agent/lib/spool/process.h"
#include "agent/lib/tap/masks.h"
#include "agent/wrap/probe/pipeline.h"
#include "agent/wrap/probe/probed.h"
#include "proto/base/file.h"
#include "proto/base/names.h"
#include "proto/csv/syntax.h"
#include "proto/rows/block.h"
#include "proto/wire/kept_lines.h"

#define PAUSE        (25 * TL_MILLISECOND)
#define GRACE        (30 * TL_SECOND) /* for word of a failure, after the stages have left */
#define LONGEST_HOLD (86400 * TL_SECOND)

enum { HELD_FD = STDERR_FILENO + 1 };

/* ---- How much to hold ---- */

/* These report a bad row only after they have read all the others, or hold the rows back from the
 * stage that does. The name may be an argument, as of `docker exec` or `ssh`. */
static bool reads_to_the_end(int64_t pid)
{
    char file[32], words[4096] = "";
    snprintf(file, sizeof file, "/proc/%d/cmdline", (int)pid);
    (void)tl_read_start(file, words, sizeof words);
    for (const char *word = words; word < words + sizeof words; word += strlen(word) + 1) {
        const char *name = basename(word);
        if (tl_word_is_among((tl_span){name, strcspn(name, " ")},
                             "psql sqlite3 mysql mariadb duckdb clickhouse-client sort", strncmp))
            return true;
    }
    return false;
}

/* A reader that cannot be seen, as under `sudo`, may be one of those. */
static bool needs_wide_window(void)
{
    tl_buffer readers = {0};
    tl_pipeline_readers(&readers);
    bool needs = readers.size == 0;
    for (size_t i = 0; i < readers.size / sizeof(tl_process); i++)
        needs |= reads_to_the_end(((const tl_process *)readers.data)[i].pid);
    tl_buffer_free(&readers);
    return needs;
}

void tl_keeper_open(tl_keeper *self, tl_records *records)
{
    const tl_row_buffer *buffer = &records->buffer;
    const tl_recorder *recorder = buffer->task->recorder;
    bool counted = buffer->options->path.last_rows || recorder->control->last_rows;
    struct stat output;
    if (recorder->off || buffer->options->alone || counted || fstat(STDOUT_FILENO, &output) < 0 ||
        !S_ISFIFO(output.st_mode) || tl_stream_is_recorded(STDOUT_FILENO))
        return;
    self->failures = tl_control_failures(recorder->control);
    self->window.widens = needs_wide_window;
    if (tl_window_open(&self->window))
        records->window = &self->window;
}

/* ---- Turning the window into records ---- */

typedef struct {
    tl_row_sink sink;
    const tapline_path *path;
    tl_shape shape;
    tl_projection projection;
    tl_projection_scratch scratch;
    tl_block_codec *codec;
    tl_buffer block, frames;
    tl_arena arena;
} row_packer;

static void set_columns(tl_row_sink *sink, const tapline_field *given, size_t width)
{
    row_packer *self = (row_packer *)sink;
    tl_arena_clear(&self->arena);
    tl_field *fields = tl_arena_array(&self->arena, width, sizeof *fields);
    bool *masked = tl_arena_array(&self->arena, width, sizeof *masked);
    self->frames.failed |= !given || !fields || !masked;
    if (self->frames.failed)
        return;
    for (size_t i = 0; i < width; i++) {
        fields[i] = (tl_field){given[i].name, TL_TEXT, given[i].scale};
        masked[i] = tl_masks_cover(&self->path->masks, given[i].name);
    }
    self->shape = self->path->shape;
    self->shape.schema.fields = fields;
    self->shape.schema.width = width;
    self->shape.masked = masked;
    self->shape.arena = &self->arena;
    self->frames.failed = tl_projection_bind(&self->projection, &self->shape, NULL, 0, NULL) < 0;
}

static bool pack_rows(row_packer *self, tl_slice rows, uint64_t position)
{
    tl_projection *projection = &self->projection;
    tl_buffer_clear(&self->block);
    if (tl_projection_show(projection, &self->shape.recorder->secrets, &rows, &self->scratch) < 0 ||
        tl_block_encode(self->codec, &rows.batch, &self->block) < 0)
        return false;
    if (!projection->schema) {
        Tapline__Schema schema;
        if (tl_projection_describe(projection, &self->shape, true, &self->arena, &schema) < 0)
            return false;
        tl_held_rows_add(&self->frames, &TL_RECORD(SCHEMA, schema, &schema));
        projection->schema = schema.key;
    }
    Tapline__Rows record = TAPLINE__ROWS__INIT;
    record.path = self->shape.path;
    record.schema = projection->schema;
    record.count = rows.count;
    record.first_position = position;
    record.block = tl_wire_bytes(tl_buffer_span(&self->block));
    tl_held_rows_add(&self->frames, &TL_RECORD(ROWS, rows, &record));
    return self->frames.size <= TL_HELD_BYTES_MAX;
}

static void add_rows(tl_row_sink *sink, const tapline_column *given, size_t rows, uint64_t position)
{
    static tl_column columns[TL_COLUMNS_MAX];
    row_packer *self = (row_packer *)sink;
    if (self->frames.failed)
        return;
    const tl_schema *schema = &self->shape.schema;
    for (size_t i = 0; i < schema->width; i++)
        columns[i] = (tl_column){TL_TEXT, schema->fields[i].scale, given[i].validity,
                                 given[i].offsets, given[i].values};
    if (!pack_rows(self, (tl_slice){{columns, schema->width, rows}, 0, rows}, position))
        self->frames.failed = true;
}

/* The byte at this place, or 0 if it ends no line. */
static char line_break_at(const tl_window *window, uint64_t at)
{
    tl_span text = tl_window_text(window, at);
    return text.size && tl_csv_is_break(*text.data) ? *text.data : (char)0;
}

/* An error quotes a line, and a header, a blank line or a quoted line break puts it past the row.
 */
static void add_lines(row_packer *self, const tl_records *records, const tl_window_mark *first)
{
    const tl_window *window = records->window;
    uint64_t first_line = first->lines + 1, last_line = window->lines + 1;
    bool empty_lines_count = records->format.input == TL_INPUT_LINES;
    char byte;
    for (uint64_t at = first->bytes; !empty_lines_count && (byte = line_break_at(window, at)); at++)
        first_line += byte == '\n';
    for (uint64_t at = window->bytes; at > first->bytes && (byte = line_break_at(window, at - 1));
         at = empty_lines_count ? 0 : at - 1)
        last_line -= byte == '\n';
    last_line -= !records->whole && records->unfinished.size; /* that line is no row */
    char text[160];
    snprintf(text, sizeof text, TL_KEPT_LINES_FORMAT "%s", first->rows + 1,
             records->buffer.position, first_line, last_line,
             records->buffer.passed_on ? TL_KEPT_FOR_SEVERAL : "");
    Tapline__Value detail = TAPLINE__VALUE__INIT;
    detail.kind = TAPLINE__VALUE__KIND__DETAIL;
    detail.name = tl_arena_printf(&self->arena, TL_KEPT_LINES_DETAIL "%s", self->path->name.source);
    detail.text = tl_wire_bytes(tl_span_of(text));
    Tapline__Record record = TL_RECORD(VALUE, value, &detail);
    record.task = self->path->task->key;
    self->frames.failed |= !detail.name;
    tl_held_rows_add(&self->frames, &record);
}

/* Rows that hardly compress may be too many for an envelope, and then half as many are tried. */
static void spool_rows(tl_records *records)
{
    static row_packer packer = {{set_columns, add_rows}};
    packer.path = records->buffer.path;
    packer.codec = tl_block_codec_new();
    const tl_window_mark *first;
    for (size_t size = records->window->size; packer.codec && size >= TL_WINDOW_USUAL &&
                                              (first = tl_window_first(records->window, size));
         size /= 2) {
        tl_buffer_free(&packer.frames);
        if (!tl_records_replay(records, first, &packer.sink))
            return;
        add_lines(&packer, records, first);
        if (!packer.frames.failed) {
            (void)tl_held_rows_write(HELD_FD, tl_buffer_span(&packer.frames));
            return;
        }
    }
}

/* ---- Waiting ---- */

static bool any_alive(const tl_buffer *readers, const tl_process *observer)
{
    for (size_t i = 0; i < readers->size / sizeof(tl_process); i++)
        if (tl_process_check((const tl_process *)readers->data + i, observer) == TL_ALIVE)
            return true;
    return false;
}

/* The file has a second name until the next pass of a loop takes that, and none once the run's
 * folder has gone. If `unseen`, nothing tells when the readers have left. */
static bool await_failure(const tl_keeper *self, const tl_control *control,
                          const tl_buffer *readers, bool unseen)
{
    const tl_process observer = tl_process_self();
    for (int64_t start = tl_clock(), busy = start;; tl_sleep(PAUSE)) {
        struct stat file;
        bool alive = any_alive(readers, &observer);
        busy = alive || unseen ? tl_clock() : busy;
        bool over = atomic_load(&control->phase) == TL_RUN_ENDED || fstat(HELD_FD, &file) < 0 ||
                    file.st_nlink < (alive ? 1 : 2) || tl_clock() - busy > GRACE ||
                    tl_clock() - start > LONGEST_HOLD;
        if (tl_control_failures(control) != self->failures)
            return true;
        if (over)
            return false;
    }
}

static void leave_job(int held)
{
    setsid();
    (void)!chdir("/");
    dup2(held, HELD_FD);
    int nothing = open("/dev/null", O_RDWR);
    for (int fd = 0; fd < HELD_FD; fd++)
        dup2(nothing, fd);
    closefrom(HELD_FD + 1);
    signal(SIGTERM, SIG_DFL);
}

void tl_keeper_start(tl_keeper *self, tl_records *records)
{
    tl_row_buffer *buffer = &records->buffer;
    if (!records->window || !buffer->position || !tl_row_buffer_wanted(buffer) ||
        buffer->count_only || buffer->path->stale || records->format.input == TL_INPUT_PRINTED)
        return;
    const tl_recorder *recorder = buffer->task->recorder;
    tl_file_name file = tl_held_rows_file(recorder->folder.text, buffer->path->shape.path);
    int held = tl_held_rows_create(file.text, self->failures);
    if (held < 0)
        return;
    tl_file_name latest =
        tl_held_rows_file(recorder->folder.text, tl_tail_name(&buffer->path->tail));
    unlink(latest.text);
    (void)!link(file.text, latest.text);
    tl_buffer readers = {0};
    tl_pipeline_readers(&readers);
    if (fork() == 0) {
        leave_job(held);
        if (await_failure(self, recorder->control, &readers, records->whole && !readers.size))
            spool_rows(records);
        else
            unlink(file.text);
        _exit(0);
    }
    close(held);
    tl_buffer_free(&readers);
}
