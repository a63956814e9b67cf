/* The flat file source: a delimited file's rows, as text. */
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#include "agent/runtime/component.h"
#include "agent/runtime/flat_file.h"
#include "proto/csv/reader.h"

enum { PATH, SEPARATOR, ENCODING, HEADER, SKIP_LINES, KEEP_EMPTY_ROWS };

static const tl_key keys[] = {
    [PATH] = {"file", TL_KEY_FILE, true},
    [SEPARATOR] = {"separator"},
    [ENCODING] = {"encoding"},
    [HEADER] = {"header", TL_KEY_BOOL},
    [SKIP_LINES] = {"skip_lines", TL_KEY_INT},
    [KEEP_EMPTY_ROWS] = {"keep_empty_rows", TL_KEY_BOOL},
    {0},
};

typedef struct {
    tl_csv_reader *reader;
} source;

static int name_columns(tl_step *step, tl_schema header, tl_error *error)
{
    tl_field *fields = tl_arena_array(step->context->arena, header.width, sizeof *fields);
    if (!fields)
        return tl_fail_memory(error);
    for (size_t i = 0; i < header.width; i++)
        if (!(fields[i].name = tl_arena_text(step->context->arena, header.fields[i].name)))
            return tl_fail_memory(error);
    step->outputs[0].columns = (tl_schema){fields, header.width};
    return 0;
}

static int open_source(tl_step *step, tl_error *error)
{
    source *self = step->state;
    const tl_setting *settings = step->settings;
    const char *path = settings[PATH].text;
    tl_csv_options options = {
        .encoding = settings[ENCODING].text,
        .skip_lines = (size_t)settings[SKIP_LINES].value.integer,
        .no_header = !tl_setting_is_on(&settings[HEADER], true),
        .keep_empty_rows = tl_setting_is_on(&settings[KEEP_EMPTY_ROWS], false),
    };
    if (settings[SKIP_LINES].value.integer < 0)
        return tl_refuse(settings[SKIP_LINES].node->place, error,
                         "'skip_lines' cannot be negative");
    int result = tl_flat_file_separator(&settings[SEPARATOR], &options.separator, error);
    if (result < 0)
        return result;

    if (tl_step_is_checking(step)) {
        const tl_planned_file *plan = tl_flat_file_planned(step->context, path);
        if (plan && plan->columns.width && !options.no_header && !options.skip_lines)
            return name_columns(step, plan->columns, error);
        if (plan || tl_flat_file_is_stream(path))
            return TL_NOT_YET;
    }
    if ((result = tl_csv_reader_open(path, &options, &self->reader, error)) < 0)
        return tl_at(settings[PATH].node->place, result, error);
    return name_columns(step, tl_csv_reader_schema(self->reader), error);
}

/* Near enough for progress: the text, and a separator after each cell. */
static size_t size_in_file(const tl_batch *batch)
{
    size_t size = batch->width * batch->rows;
    for (size_t i = 0; i < batch->width; i++)
        size += (size_t)(batch->columns[i].offsets[batch->rows] - batch->columns[i].offsets[0]);
    return size;
}

static void announce_empty_rows(const tl_step *step, uint64_t count)
{
    if (count == 0)
        return;
    char text[128];
    snprintf(text, sizeof text,
             "Empty rows skipped: %" PRIu64 ". To keep them, set 'keep_empty_rows'.", count);
    tl_context_announce(step->context,
                        &(tapline_event){.type = TAPLINE_INFORMATION,
                                         .description = text,
                                         .subcomponent = step->component->element.name});
}

static int read_all(tl_step *step, tl_error *error)
{
    source *self = step->state;
    struct stat file = {0};
    (void)stat(step->settings[PATH].text, &file);
    uint64_t rows = 0;
    double done = 0;
    tl_batch batch;
    int result;
    while ((result = tl_csv_reader_next(self->reader, &batch, error)) == 0 && batch.rows) {
        if ((result = tl_step_emit(step, 0, &batch, error)) < 0)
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
    announce_empty_rows(step, tl_csv_reader_empty_rows(self->reader));
    return 0;
}

static void locate(tl_step *step, size_t row, tl_error *error)
{
    source *self = step->state;
    tl_error_prefix(error, "%s:%" PRIu64, step->settings[PATH].text,
                    tl_csv_reader_line(self->reader, row));
}

static void close_source(tl_step *step)
{
    source *self = step->state;
    tl_csv_reader_close(self->reader);
}

const tl_component_kind tl_flat_file_source = {
    .name = "flat file source",
    .keys = keys,
    .outputs = (const char *const[]){"Flat File Source Output", NULL},
    .state_size = sizeof(source),
    .open = open_source,
    .drain = read_all,
    .close = close_source,
    .locate = locate,
};
