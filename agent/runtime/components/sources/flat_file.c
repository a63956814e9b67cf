/* The flat file source: a file's rows, as text or as the types that are declared for them. */
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "agent/lib/api/hiding.h"
#include "agent/runtime/components/common/flat_file.h"
#include "agent/runtime/components/common/formulas.h"
#include "proto/base/names.h"
#include "proto/csv/reader.h"
#include "proto/value/time_text.h"

#define CONVERSION_FAILED    0xC0209084
#define CONVERSION_TRUNCATED 0xC0209085

enum {
    SKIP_LINES = TL_FLAT_KEY_COUNT,
    KEEP_EMPTY_ROWS,
    KEEP_NULLS,
    BY_POSITION,
    DATE_ORDER,
    FILE_NAME_COLUMN
};

static const tl_key keys[] = {
    TL_FLAT_KEYS,
    [SKIP_LINES] = {"skip_lines", TL_KEY_INT},
    [KEEP_EMPTY_ROWS] = {"keep_empty_rows", TL_KEY_BOOL},
    [KEEP_NULLS] = {"keep_nulls", TL_KEY_BOOL},
    [BY_POSITION] = {"by_position", TL_KEY_BOOL},
    [DATE_ORDER] = {"date_order"},
    [FILE_NAME_COLUMN] = {"file_name_column"},
    {"on_error"},
    {"on_truncation"},
    {0},
};

typedef struct {
    tl_flat_format format;
    tl_csv_reader *reader;
    tl_row_shape texts; /* the columns that are wanted, of those in the file */
    tl_formulas typed;
    tl_builder filled; /* those that had NULLs, without them */
    tl_column_builder file_names, records;
} source;

/* ---- Opening ---- */

static int declare_column(tl_step *step, const tl_node *entry, tl_error *error)
{
    static const tl_key entry_keys[] = {
        {"type"},      {"on_error"}, {"on_truncation"}, {"width"}, {"delimiter"},
        {"qualified"}, {"as"},       {"skip"},          {0},
    };
    source *self = step->state;
    const tl_node *found[TL_COUNT(entry_keys)] = {0};
    size_t index = self->texts.width;
    self->format.layout.columns[index].qualified = true;
    int result = tl_entry_read(step, entry, entry_keys, found, error);
    if (result < 0 ||
        (result = tl_flat_format_read_column(&self->format, index, entry, found[3], found[4],
                                             found[5], error)) < 0 ||
        (result = tl_row_shape_place(&self->texts, entry->name, (tl_field){0}, error)) < 0)
        return result;
    self->texts.sources[index] = index;
    tl_value skipped = {0};
    if ((result = tl_node_read(found[7], TL_BOOL, &skipped, error)) < 0 || skipped.boolean)
        return result;
    tl_column_spec spec = {entry, NULL, index, found[0], found[1], found[2], found[6]};
    return tl_formulas_add(&self->typed, step, tl_row_shape_schema(&self->texts), spec, error);
}

static int declare_columns(tl_step *step, const tl_node *map, tl_error *error)
{
    source *self = step->state;
    tl_layout *layout = &self->format.layout;
    int result = tl_row_shape_open(&self->texts, step, (tl_schema){0}, map->count, error);
    if (result == 0)
        result = tl_formulas_open(&self->typed, step, (tl_schema){0}, map->count + 1, error);
    for (size_t i = 0; result == 0 && i < map->count; i++)
        result = declare_column(step, &map->items[i], error);
    layout->schema = tl_row_shape_schema(&self->texts);
    layout->by_position = tl_setting_is_on(&step->settings[BY_POSITION], false);
    const char *end = layout->row_delimiter.data;
    if (strcmp(end, "\r\n") == 0 || strcmp(end, "\n") == 0 || strcmp(end, "\r") == 0)
        layout->row_delimiter.size = 0;
    return result;
}

static int adopt_header(tl_step *step, tl_schema header, tl_error *error)
{
    source *self = step->state;
    if (tl_schema_keep(&header, step->context->arena) < 0)
        return tl_fail_memory(error);
    int result = tl_row_shape_open(&self->texts, step, header, 0, error);
    for (size_t i = 0; result == 0 && i < header.width; i++)
        self->texts.fields[i] = (tl_field){header.fields[i].name};
    return result
               ?: tl_formulas_open(&self->typed, step, tl_row_shape_schema(&self->texts), 1, error);
}

/* Finds the declared columns among those of a CSV file. */
static int match_header(tl_step *step, tl_schema header, bool named, tl_error *error)
{
    source *self = step->state;
    tl_row_shape *texts = &self->texts;
    const tl_schema_index *by_name = tl_schema_index_new(&header, step->context->arena);
    if (!by_name)
        return tl_fail_memory(error);
    int result = named ? 0 : -ENOENT;
    for (size_t i = 0; result >= 0 && i < texts->width; i++)
        if ((result = tl_schema_index_find(by_name, texts->fields[i].name, error)) >= 0)
            texts->sources[i] = (size_t)result;
    if (result >= 0)
        return 0;
    if (named && !self->format.layout.by_position) {
        tl_error_append(error, ". Set 'by_position' to go by their order");
        return result;
    }
    for (size_t i = 0; i < texts->width; i++)
        texts->sources[i] = i;
    return header.width == texts->width
               ? 0
               : tl_fail(error, -EINVAL, "it has %zu column(s), but 'columns' has %zu",
                         header.width, texts->width);
}

static bool is_declared(void *context, tl_span name)
{
    const source *self = context;
    for (size_t i = 0; i < self->texts.width; i++) {
        tl_span rest = name;
        if (tl_name_take_start(&rest, tl_span_of(self->texts.fields[i].name)) && !rest.size)
            return true;
    }
    return false;
}

static int open_file(tl_step *step, tl_error *error)
{
    source *self = step->state;
    const tl_setting *settings = step->settings, *path = &settings[TL_FLAT_PATH];
    bool declared = self->texts.width, is_csv = self->format.is_csv;
    tl_csv_options options = {
        .encoding = self->format.encoding,
        .skip_lines = (size_t)settings[SKIP_LINES].value.integer,
        .header = tl_setting_is_on(&settings[TL_FLAT_HEADER], false),
        .no_header = !tl_setting_is_on(&settings[TL_FLAT_HEADER], true),
        .keep_empty_rows = tl_setting_is_on(&settings[KEEP_EMPTY_ROWS], false),
        .keep_bad_records = step->dispositions.on_error != TL_FAIL,
        .layout = is_csv ? NULL : &self->format.layout,
        .is_known_name = is_declared,
        .context = self,
    };
    if (settings[TL_FLAT_SEPARATOR].text)
        options.separator = *self->format.layout.separator.data;
    if (tl_step_is_checking(step)) {
        const tl_planned_file *plan = tl_flat_file_planned(step->context, path->text);
        if (!declared && plan && plan->columns.width && !options.no_header && !options.skip_lines)
            return adopt_header(step, plan->columns, error);
        if (plan || tl_flat_file_is_stream(path->text) || (declared && step->context->lenient))
            return declared ? 0 : TL_NOT_YET;
    }
    int result = tl_csv_reader_open(path->text, &options, &self->reader, error);
    if (result < 0 || !is_csv)
        return tl_at(path->node->place, result, error);
    tl_schema header = tl_csv_reader_schema(self->reader);
    const tl_csv_dialect *dialect = tl_csv_reader_dialect(self->reader);
    step->context->unsure_names |= !declared && dialect->unsure_names;
    if (!declared)
        return adopt_header(step, header, error);
    if ((result = match_header(step, header, dialect->has_header, error)) < 0)
        tl_error_prefix(error, "%s", path->text);
    return tl_at(path->node->place, result, error);
}

static int name_outputs(tl_step *step, tl_error *error)
{
    static const tl_field record = {TL_RECORD_COLUMN};
    source *self = step->state;
    tl_row_shape *shape = &self->typed.shape;
    const tl_setting *name = &step->settings[FILE_NAME_COLUMN];
    tl_schema columns = tl_row_shape_schema(shape);
    if (name->text && tl_schema_find(&columns, name->text, NULL) >= 0)
        return tl_refuse(name->node->place, error, "the file has a column '%s' already",
                         name->text);
    int result = name->text ? tl_row_shape_place(shape, name->text, (tl_field){0}, error) : 0;
    if (result < 0)
        return result;
    step->outputs[0].columns = tl_row_shape_schema(shape);
    if (self->reader && self->format.is_csv)
        step->outputs[0].columns.separator = tl_csv_reader_dialect(self->reader)->separator;
    if (self->reader &&
        tl_hiding_covers(step->context->recording, tl_csv_reader_schema(self->reader)))
        tapline_secret(step->context->recording, TL_RECORD_COLUMN, NULL);
    return tl_builder_reset(&self->filled, &columns) < 0
               ? tl_fail_memory(error)
               : tl_bad_rows_open(step, (tl_schema){&record, 1}, error);
}

static int open_source(tl_step *step, tl_error *error)
{
    source *self = step->state;
    const tl_setting *settings = step->settings;
    const tl_node *map = settings[TL_FLAT_COLUMNS].node;
    size_t declared = map ? map->count : 0;
    if (settings[SKIP_LINES].value.integer < 0)
        return tl_refuse(settings[SKIP_LINES].node->place, error,
                         "'skip_lines' cannot be negative");
    self->typed.error_code = CONVERSION_FAILED;
    self->typed.truncation_code = CONVERSION_TRUNCATED;
    int result = tl_flat_format_read(&self->format, step, declared, error);
    if (result < 0 || (result = tl_locale_read(&self->typed.locale, step, error)) < 0)
        return result;
    if (!declared && !self->format.is_csv)
        return tl_refuse(step->component->element.place, error,
                         "a file with a 'format', 'qualifier', 'row_delimiter' or a separator of "
                         "several characters needs its 'columns' listed");
    if ((declared && (result = declare_columns(step, map, error)) < 0) ||
        (result = open_file(step, error)) != 0)
        return result;
    return name_outputs(step, error);
}

/* ---- Reading ---- */

/* What SSIS has in place of NULL: nothing, zero, or the day from which OLE counts. */
static tl_value empty_value(tl_type type, int scale)
{
    tl_moment day_zero;
    tl_moment_parse(tl_span_of("1899-12-30"), &day_zero);
    tl_value value = {.text = {tl_type_is_variable(type) ? "" : NULL}};
    if (tl_type_is_temporal(type) && type != TL_TIME)
        tl_moment_store(&day_zero, type, scale, &value);
    return value;
}

static int fill_nulls(source *self, size_t rows)
{
    tl_builder_clear(&self->filled);
    for (size_t i = 0; i < self->filled.width; i++) {
        tl_column *column = &self->typed.shape.columns[i];
        tl_column_builder *filled = &self->filled.columns[i];
        if (!column->validity)
            continue;
        tl_value empty = empty_value(column->type, column->scale);
        for (size_t row = 0; row < rows; row++) {
            tl_value value = tl_column_value(column, row);
            tl_column_builder_add(filled, value.null ? &empty : &value);
        }
        if (tl_column_builder_failed(filled))
            return -ENOMEM;
        *column = tl_column_builder_view(filled);
    }
    return 0;
}

static int add_file_names(source *self, const tl_setting *file, size_t rows)
{
    tl_span path = tl_span_of(file->windows_path ?: file->text);
    while (self->file_names.rows < rows && !tl_column_builder_failed(&self->file_names))
        tl_column_builder_add_text(&self->file_names, path.data, path.size);
    self->typed.shape.columns[self->filled.width] = tl_column_builder_view(&self->file_names);
    return tl_column_builder_failed(&self->file_names) ? -ENOMEM : 0;
}

static void note_bad_records(tl_step *step)
{
    source *self = step->state;
    tl_schema header = tl_csv_reader_schema(self->reader);
    tl_fault fault = {step->dispositions.on_error, CONVERSION_FAILED};
    size_t count;
    const tl_csv_bad_record *records = tl_csv_reader_bad_records(self->reader, &count);
    for (size_t i = 0; i < count; i++) {
        tl_error *why = tl_bad_rows_note(step, records[i].row, fault);
        if (why)
            tl_csv_fault_explain(&records[i].fault, &header, why);
    }
}

static int emit_bad_records(tl_step *step, size_t rows, tl_error *error)
{
    source *self = step->state;
    tl_column_builder_reset(&self->records, TL_TEXT, 0);
    for (size_t row = 0; step->bad.redirected && row < rows; row++) {
        tl_span record = tl_bad_rows_has(&step->bad, row) ? tl_csv_reader_record(self->reader, row)
                                                          : tl_span_of("");
        tl_column_builder_add_text(&self->records, record.data, record.size);
    }
    tl_column records = tl_column_builder_view(&self->records);
    return tl_column_builder_failed(&self->records)
               ? tl_fail_memory(error)
               : tl_bad_rows_end(step, &(tl_batch){&records, 1, rows}, error);
}

static int emit(tl_step *step, const tl_batch *batch, tl_error *error)
{
    source *self = step->state;
    const tl_setting *settings = step->settings;
    tl_batch texts = tl_row_shape_pick(&self->texts, batch);
    tl_bad_rows_begin(step, batch->rows);
    note_bad_records(step);
    if (tl_formulas_compute(&self->typed, step, &texts, error) < 0 ||
        (!tl_setting_is_on(&settings[KEEP_NULLS], true) && fill_nulls(self, batch->rows) < 0) ||
        (settings[FILE_NAME_COLUMN].text &&
         add_file_names(self, &settings[TL_FLAT_PATH], batch->rows) < 0))
        return tl_fail_memory(error);
    tl_batch typed = tl_row_shape_batch(&self->typed.shape, batch->rows);
    int result = tl_bad_rows_emit_good(step, 0, &typed, error);
    return result < 0 ? result : emit_bad_records(step, batch->rows, error);
}

/* Near enough for progress: the text, and a separator after each cell. */
static size_t size_in_file(const tl_batch *batch)
{
    size_t size = batch->width * batch->rows;
    for (size_t i = 0; i < batch->width; i++)
        size += (size_t)(batch->columns[i].offsets[batch->rows] - batch->columns[i].offsets[0]);
    return size;
}

static void announce_doubts(const tl_step *step, const char *lines)
{
    for (const char *end; (end = strchr(lines, '\n')); lines = end + 1)
        tl_step_announce(step, TAPLINE_WARNING,
                         tl_arena_copy(step->context->arena, lines, (size_t)(end - lines))
                             ?: lines);
}

static void announce_start(const tl_step *step)
{
    const tl_csv_dialect *dialect = tl_csv_reader_dialect(((source *)step->state)->reader);
    const char *path = step->settings[TL_FLAT_PATH].text;
    tl_error lines = {0};
    tl_csv_dialect_warn(dialect, tl_arena_printf(step->context->arena, "%s: ", path) ?: "", &lines);
    announce_doubts(step, lines.text);
    tl_error_set(&lines, "%s: " TL_CSV_TITLE_NOTE, path, dialect->title_records);
    if (dialect->title_records)
        tl_step_announce(step, TAPLINE_INFORMATION, lines.text);
}

static void announce_end(const tl_step *step, const struct stat *file)
{
    uint64_t empty_rows = tl_csv_reader_empty_rows(((source *)step->state)->reader);
    char text[PATH_MAX + 64];
    snprintf(text, sizeof text,
             "Empty rows skipped: %" PRIu64 ". To keep them, set 'keep_empty_rows'.", empty_rows);
    if (empty_rows)
        tl_step_announce(step, TAPLINE_INFORMATION, text);
    snprintf(text, sizeof text, "%s is empty, and lacks even its header",
             step->settings[TL_FLAT_PATH].text);
    if (S_ISREG(file->st_mode) && !file->st_size &&
        tl_setting_is_on(&step->settings[TL_FLAT_HEADER], true))
        tl_step_announce(step, TAPLINE_WARNING, text);
}

static int read_all(tl_step *step, tl_error *error)
{
    source *self = step->state;
    struct stat file = {0};
    (void)stat(step->settings[TL_FLAT_PATH].text, &file);
    announce_start(step);
    uint64_t rows = 0;
    double done = 0;
    tl_batch batch;
    int result;
    while ((result = tl_csv_reader_next(self->reader, &batch, error)) == 0 && batch.rows) {
        announce_doubts(step, tl_csv_reader_warnings(self->reader));
        if ((result = emit(step, &batch, error)) < 0)
            break;
        rows += batch.rows;
        double now = file.st_size ? done + (double)size_in_file(&batch) / (double)file.st_size : 0;
        if (now < 0.99) {
            tl_step_progress(step, "Reading", rows, done, now);
            done = now;
        }
    }
    if (result < 0)
        return result;
    tl_step_progress(step, "Reading", rows, done, 1);
    announce_end(step, &file);
    return 0;
}

static void locate(tl_step *step, size_t row, tl_error *error)
{
    source *self = step->state;
    tl_error_prefix(error, "%s:%" PRIu64, step->settings[TL_FLAT_PATH].text,
                    tl_csv_reader_line(self->reader, row));
}

static void close_source(tl_step *step)
{
    source *self = step->state;
    tl_csv_reader_close(self->reader);
    tl_formulas_free(&self->typed);
    tl_builder_free(&self->filled);
    tl_column_builder_free(&self->file_names);
    tl_column_builder_free(&self->records);
}

const tl_component_kind tl_flat_file_source = {
    .name = "flat file source",
    .keys = keys,
    .outputs = (const char *const[]){"Flat File Source Output", NULL},
    .error_output = "Flat File Source Error Output",
    .state_size = sizeof(source),
    .open = open_source,
    .drain = read_all,
    .close = close_source,
    .locate = locate,
};
