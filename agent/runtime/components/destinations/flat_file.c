/* The flat file destination: rows as delimited text, or in columns of fixed widths. */
#include <strings.h>

#include "agent/runtime/components/common/flat_file.h"
#include "agent/runtime/components/common/formulas.h"
#include "agent/runtime/components/common/handoff.h"
#include "proto/base/characters.h"
#include "proto/base/file.h"
#include "proto/base/names.h"
#include "proto/csv/syntax.h"
#include "proto/csv/writer.h"
#include <fcntl.h>
#include <iconv.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

/* ---- The sink takes UTF-8 into a file of any encoding. ----
 *
 * While the flow's thread fills one chunk, a second thread encodes and writes the ones before it.
 */

/* Set the members above the gap, and leave the rest zero. */
typedef struct {
    const char *path;
    const char *encoding; /* NULL for UTF-8 */
    bool append;

    bool continues;    /* it appends to a file that is not empty */
    bool line_is_open; /* and that does not end with a line break */

    tl_output output;
    bool staged; /* what is to be appended waits in `stage` */
    int stage;
    iconv_t converter;
    tl_handoff handoff;
    tl_buffer chunks[TL_HANDOFF_SLOTS], encoded;

} text_sink;

enum { COPY_SIZE = 1 << 20, ENCODED_SIZE_MAX = 4 /* for a byte of UTF-8 */ };

static int encode(text_sink *self, tl_span *text, tl_error *error)
{
    size_t room = ENCODED_SIZE_MAX * text->size + 64;
    char *to = tl_buffer_room(&self->encoded, room), *from = (char *)text->data;
    if (!to)
        return tl_fail_memory(error);
    if (iconv(self->converter, &from, &text->size, &to, &room) == (size_t)-1) {
        tl_span rest = {from, text->size};
        return tl_fail(error, -EINVAL, "cannot write %s: %s has no '%.*s'; set 'encoding' to UTF-8",
                       self->path, self->encoding, (int)tl_characters_first(rest, 1).size, from);
    }
    *text = (tl_span){self->encoded.data, (size_t)(to - self->encoded.data)};
    return 0;
}

static int write_chunk(text_sink *self, const tl_buffer *chunk, tl_error *error)
{
    tl_span text = tl_buffer_span(chunk);
    int result = chunk->failed ? tl_fail_memory(error) : 0;
    if (result < 0 || (self->converter && (result = encode(self, &text, error)) < 0))
        return result;
    if (!self->staged)
        return tl_output_write(&self->output, text.data, text.size, error);
    if ((result = tl_write_all(self->stage, text.data, text.size)) < 0)
        tl_error_set_system(error, result, "cannot keep rows in %s", tl_scratch_folder());
    return result;
}

static void *write_chunks(void *state)
{
    text_sink *self = state;
    size_t slot;
    while (self->handoff.result == 0 && tl_handoff_await_full(&self->handoff, &slot)) {
        self->handoff.result = write_chunk(self, &self->chunks[slot], &self->handoff.error);
        tl_handoff_emptied(&self->handoff);
    }
    tl_handoff_close(&self->handoff);
    return NULL;
}

static int prepare_to_append(text_sink *self, tl_error *error)
{
    int fd = open(self->path, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT ? 0 : tl_fail_errno(error, "cannot append to %s", self->path);
    char tail[ENCODED_SIZE_MAX]; /* in UTF-16 and UTF-32 a line break has zeros with it */
    off_t size = lseek(fd, 0, SEEK_END);
    ssize_t last = pread(fd, tail, sizeof tail, MAX(size - (off_t)sizeof tail, 0)) - 1;
    while (last > 0 && !tail[last])
        last--;
    self->continues = last >= 0;
    self->line_is_open = self->continues && !tl_csv_is_break(tail[last]);
    close(fd);
    if (!self->continues)
        return 0;
    /* To UTF-32 and the like, iconv begins with a byte order mark, and the file has had its own. */
    if (self->converter)
        (void)encode(self, &(tl_span){"\n", 1}, NULL);
    self->staged = (self->stage = tl_scratch_open()) >= 0;
    return self->staged ? 0 : tl_fail_errno(error, "cannot keep rows in %s", tl_scratch_folder());
}

/* Nothing that others can see changes until it is kept, unless the path is a pipe or a device. */
static int sink_open(text_sink *self, tl_error *error)
{
    if (self->encoding) {
        iconv_t converter = iconv_open(self->encoding, "UTF-8");
        if ((intptr_t)converter == -1)
            return tl_fail(error, -EINVAL, "there is no encoding '%s'; `iconv -l` lists them",
                           self->encoding);
        self->converter = converter;
    }
    int result = tl_output_open(&self->output, self->path, 0666, error);
    return result == 0 && self->append && !self->output.direct ? prepare_to_append(self, error)
                                                               : result;
}

/* Gives an empty chunk to fill. The first call starts the second thread. */
static int sink_take(text_sink *self, tl_buffer **chunk, tl_error *error)
{
    size_t slot;
    int result =
        self->handoff.started ? 0 : tl_handoff_start(&self->handoff, write_chunks, self, error);
    if (result < 0)
        return result;
    if (!tl_handoff_await_empty(&self->handoff, &slot)) {
        result = tl_handoff_join(&self->handoff, error); /* only a failure ends the thread early */
        return result < 0 ? result : tl_fail(error, -EPIPE, "%s is closed", self->path);
    }
    *chunk = &self->chunks[slot];
    tl_buffer_clear(*chunk);
    return 0;
}

static int copy_stage(text_sink *self, int fd)
{
    char *room = tl_buffer_room(&self->encoded, COPY_SIZE);
    int result = room ? 0 : -ENOMEM;
    ssize_t size = 1;
    for (off_t done = 0; result == 0 && size > 0; done += size) {
        size = pread(self->stage, room, COPY_SIZE, done);
        result = size < 0 ? tl_errno() : tl_write_all(fd, room, (size_t)size);
    }
    return result;
}

static int sink_keep(text_sink *self, tl_error *error)
{
    if (!self->staged)
        return tl_output_keep(&self->output, error);
    int fd = open(self->path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (fd < 0)
        return tl_fail_errno(error, "cannot append to %s", self->path);
    off_t before = lseek(fd, 0, SEEK_END);
    int result = copy_stage(self, fd);
    if (result < 0)
        tl_error_set_system(error, result, "cannot append to %s%s", self->path,
                            ftruncate(fd, before) < 0 ? ", which now has some of the rows" : "");
    close(fd);
    return result;
}

static void sink_close(text_sink *self)
{
    (void)tl_handoff_join(&self->handoff, NULL);
    tl_output_close(&self->output);
    if (self->staged)
        close(self->stage);
    if (self->converter)
        iconv_close(self->converter);
    tl_buffer_free(&self->encoded);
    for (size_t i = 0; i < TL_HANDOFF_SLOTS; i++)
        tl_buffer_free(&self->chunks[i]);
}

/* ---- The component ---- */

enum { NULL_TEXT = TL_FLAT_KEY_COUNT, PREAMBLE, APPEND };

static const tl_key keys[] = {
    TL_FLAT_KEYS,
    [NULL_TEXT] = {"null_text"},
    [PREAMBLE] = {"preamble"},
    [APPEND] = {"append", TL_KEY_BOOL},
    {0},
};

typedef struct {
    tl_flat_format format;
    tl_csv_style style;
    tl_locale locale;
    tl_formulas columns;
    text_sink sink;
} destination;

static int add_column(tl_step *step, const tl_node *entry, tl_error *error)
{
    static const tl_key entry_keys[] = {{"from"},      {"type"},  {"width"}, {"delimiter"},
                                        {"qualified"}, {"blank"}, {0}};
    static const char *const without_zeros[] = {"DT_CY", "DT_DATE", "DT_DBTIMESTAMP"};
    static const tl_node nothing = {.text = "NULL(DT_NTEXT)"};
    destination *self = step->state;
    const tl_node *found[TL_COUNT(entry_keys)] = {0};
    tl_schema input = tl_step_input(step, 0);
    size_t index = self->columns.count;
    tl_value blank = {0};
    int result = tl_entry_read(step, entry, entry_keys, found, error);
    if (result < 0 || (result = tl_node_read(found[5], TL_BOOL, &blank, error)) < 0 ||
        (result = tl_flat_format_read_column(&self->format, index, entry, found[2], found[3],
                                             found[4], error)) < 0 ||
        (!blank.boolean && (result = tl_column_find(input, found[0], entry, error)) < 0) ||
        (result = tl_formulas_add(
             &self->columns, step, input,
             (tl_column_spec){entry, blank.boolean ? &nothing : NULL, (size_t)result, found[1]},
             error)) < 0 ||
        !found[1])
        return result;
    tl_layout_column *column = &self->format.layout.columns[index];
    const char *cast = self->columns.items[index].type.cast;
    column->as_ssis = true;
    column->without_zeros = tl_name_contains(cast, "DT_DECIMAL");
    for (size_t i = 0; i < TL_COUNT(without_zeros); i++)
        column->without_zeros |= tl_name_equal(cast, without_zeros[i]);
    self->format.is_csv &= self->columns.items[index].type.type == TL_TEXT;
    return 0;
}

static int choose_columns(tl_step *step, tl_error *error)
{
    destination *self = step->state;
    const tl_node *map = step->settings[TL_FLAT_COLUMNS].node;
    tl_schema input = tl_step_input(step, 0);
    size_t count = map ? map->count : 0;
    int result = tl_flat_format_read(&self->format, step, count ? count : input.width, error);
    if (result < 0 || (result = tl_locale_read(&self->locale, step, error)) < 0)
        return result;
    if (!count && self->format.layout.format != TL_DELIMITED)
        return tl_refuse(step->settings[TL_FLAT_FORMAT].node->place, error,
                         "this 'format' needs 'columns', each with its 'width'");
    result = tl_formulas_open(&self->columns, step, count ? (tl_schema){0} : input, count, error);
    for (size_t i = 0; result == 0 && i < count; i++)
        result = add_column(step, &map->items[i], error);
    return result;
}

static void choose_style(tl_step *step)
{
    destination *self = step->state;
    tl_layout *layout = &self->format.layout;
    const char *null = step->settings[NULL_TEXT].text;
    layout->schema = tl_row_shape_schema(&self->columns.shape);
    layout->null = tl_span_of(null);
    layout->decimal_comma = self->locale.decimal == ',';
    if (!layout->row_delimiter.size && !step->settings[TL_FLAT_ROW_DELIMITER].text)
        layout->row_delimiter = tl_span_of("\n");
    self->format.is_csv &= !layout->decimal_comma;
    self->style = (tl_csv_style){*layout->separator.data, null, .exact = true};
}

static int open_sink(tl_step *step, tl_error *error)
{
    destination *self = step->state;
    const tl_setting *path = &step->settings[TL_FLAT_PATH];
    self->sink.path = path->text;
    self->sink.encoding = self->format.encoding;
    self->sink.append = tl_setting_is_on(&step->settings[APPEND], false);
    return tl_at(path->node->place, sink_open(&self->sink, error), error);
}

static void write_start(const tl_step *step, tl_buffer *out)
{
    const destination *self = step->state;
    const tl_layout *layout = &self->format.layout;
    const char *encoding = self->format.encoding, *preamble = step->settings[PREAMBLE].text;
    tl_span end = layout->row_delimiter;
    if (self->sink.line_is_open && end.size && tl_csv_is_break(end.data[end.size - 1]))
        tl_buffer_add(out, end.data, end.size);
    if (self->sink.continues)
        return;
    if (encoding &&
        (strcasecmp(encoding, "UTF-16LE") == 0 || strcasecmp(encoding, "UTF-16BE") == 0))
        tl_buffer_add_text(out, TL_CSV_BYTE_ORDER_MARK);
    if (preamble && *preamble) {
        tl_buffer_add_text(out, preamble);
        if (!tl_csv_is_break(preamble[strlen(preamble) - 1]))
            tl_buffer_add(out, end.data, end.size);
    }
    if (!tl_setting_is_on(&step->settings[TL_FLAT_HEADER], true))
        return;
    if (self->format.is_csv)
        tl_csv_write_header(&self->style, &layout->schema, out);
    else
        tl_layout_write_header(layout, out);
}

static int plan_file(tl_step *step, tl_error *error)
{
    const destination *self = step->state;
    const tl_setting *path = &step->settings[TL_FLAT_PATH];
    if (tl_flat_file_is_stream(path->text))
        return 0;
    bool header = step->opened && tl_setting_is_on(&step->settings[TL_FLAT_HEADER], true);
    tl_schema columns = header ? self->format.layout.schema : (tl_schema){0};
    return tl_at(path->node->place, tl_flat_file_plan(step->context, path->text, columns, error),
                 error);
}

static int open_destination(tl_step *step, tl_error *error)
{
    destination *self = step->state;
    int result = choose_columns(step, error);
    if (result < 0)
        return result;
    choose_style(step);
    tl_buffer *chunk;
    if (tl_step_is_checking(step) || (result = plan_file(step, error)) < 0 ||
        (result = open_sink(step, error)) < 0 ||

        (result = sink_take(&self->sink, &chunk, error)) < 0)
        return result;
    write_start(step, chunk);
    tl_handoff_filled(&self->sink.handoff);
    return 0;
}

/* Whether the file can be written does not depend on the columns, so it is tried here. */
static int plan(tl_step *step, tl_error *error)
{
    const char *path = step->settings[TL_FLAT_PATH].text;
    if (!path || tl_flat_file_is_stream(path))
        return TL_NOT_YET;
    int result = step->context->lenient ? 0 : open_sink(step, error);
    return result < 0 ? result : plan_file(step, error);
}

static int take(tl_step *step, const tl_batch *batch, tl_error *error)
{
    destination *self = step->state;
    tl_batch rows = tl_row_shape_batch(&self->columns.shape, batch->rows);
    tl_buffer *chunk;
    size_t failed_row;
    tl_bad_rows_begin(step, batch->rows);
    int result = tl_formulas_compute(&self->columns, step, batch, error);
    if (result < 0 || (result = tl_bad_rows_end(step, batch, error)) < 0 ||
        (result = sink_take(&self->sink, &chunk, error)) < 0)
        return result;
    if (self->format.is_csv)
        tl_csv_write_rows(&self->style, &rows, chunk);
    else if ((result =
                  tl_layout_write_rows(&self->format.layout, &rows, chunk, &failed_row, error)) < 0)
        tl_step_locate_input(step, failed_row, error);
    if (result == 0)
        tl_handoff_filled(&self->sink.handoff);
    return result;
}

static int drain(tl_step *step, tl_error *error)
{
    destination *self = step->state;
    return tl_handoff_join(&self->sink.handoff, error);
}

static int commit(tl_step *step, tl_error *error)
{
    destination *self = step->state;
    return sink_keep(&self->sink, error) ?: tl_step_announce_written(step, error);
}

static void close_destination(tl_step *step)
{
    destination *self = step->state;
    sink_close(&self->sink);
    tl_formulas_free(&self->columns);
}

const tl_component_kind tl_flat_file_destination = {
    .name = "flat file destination",
    .keys = keys,
    .inputs = 1,
    .state_size = sizeof(destination),
    .open = open_destination,
    .plan = plan,
    .take = take,
    .drain = drain,
    .commit = commit,
    .close = close_destination,
};
