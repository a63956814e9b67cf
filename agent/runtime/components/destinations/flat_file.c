/* The flat file destination: rows as delimited text, or in columns of fixed widths. */
#include <strings.h>

#include "agent/runtime/components/common/flat_file.h"
#include "agent/runtime/components/common/formulas.h"
#include "agent/runtime/components/destinations/text_sink.h"
#include "proto/base/names.h"
#include "proto/csv/syntax.h"
#include "proto/csv/writer.h"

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
    tl_text_sink sink;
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
             (tl_recipe){entry, blank.boolean ? &nothing : NULL, (size_t)result, found[1]},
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
    return tl_at(path->node->place, tl_text_sink_open(&self->sink, error), error);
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

        (result = tl_text_sink_take(&self->sink, &chunk, error)) < 0)
        return result;
    write_start(step, chunk);
    tl_text_sink_send(&self->sink);
    return 0;
}

/* Whether the file can be written does not depend on the columns, so it is tried here. */
static int foresee(tl_step *step, tl_error *error)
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
        (result = tl_text_sink_take(&self->sink, &chunk, error)) < 0)
        return result;
    if (self->format.is_csv)
        tl_csv_write_rows(&self->style, &rows, chunk);
    else if ((result =
                  tl_layout_write_rows(&self->format.layout, &rows, chunk, &failed_row, error)) < 0)
        tl_step_locate_input(step, failed_row, error);
    if (result == 0)
        tl_text_sink_send(&self->sink);
    return result;
}

static int drain(tl_step *step, tl_error *error)
{
    destination *self = step->state;
    return tl_text_sink_finish(&self->sink, error);
}

static int commit(tl_step *step, tl_error *error)
{
    destination *self = step->state;
    return tl_text_sink_keep(&self->sink, error) ?: tl_step_announce_written(step, error);
}

static void close_destination(tl_step *step)
{
    destination *self = step->state;
    tl_text_sink_close(&self->sink);
    tl_formulas_free(&self->columns);
}

const tl_component_kind tl_flat_file_destination = {
    .name = "flat file destination",
    .keys = keys,
    .inputs = 1,
    .state_size = sizeof(destination),
    .open = open_destination,
    .foresee = foresee,
    .take = take,
    .drain = drain,
    .commit = commit,
    .close = close_destination,
};
