/* The database source: the rows of a table or a query. */
#include <inttypes.h>

#include "agent/runtime/components/common/formulas.h"
#include "agent/runtime/database/reader.h"

#define COLUMN_FAILED    0xC0209072
#define COLUMN_TRUNCATED 0xC0209073

enum { CONNECTION, TABLE, QUERY, PARAMETERS, COLUMNS };

static const tl_key keys[] = {
    [CONNECTION] = {"connection", .required = true},
    [TABLE] = {"table"},
    [QUERY] = {"query"},
    [PARAMETERS] = {"parameters", TL_KEY_VALUES},
    [COLUMNS] = {"columns", TL_KEY_COLUMNS},
    {"on_error"},
    {"on_truncation"},
    {0},
};

typedef struct {
    tl_db_reader *reader;
    tl_formulas typed;
    uint64_t rows; /* before the batch that is passing */
} source;

static int add_column(tl_step *step, const tl_node *entry, tl_schema read, tl_error *error)
{
    static const tl_key entry_keys[] = {{"type"}, {"from"}, {"on_error"}, {"on_truncation"}, {0}};
    const tl_node *found[TL_COUNT(entry_keys)] = {0};
    int result = tl_entry_read(step, entry, entry_keys, found, error);
    if (result < 0 || (result = tl_column_find(read, found[1], entry, error)) < 0)
        return result;
    tl_column_spec spec = {entry, NULL, (size_t)result, found[0], found[2], found[3]};
    return tl_formulas_add(&((source *)step->state)->typed, step, read, spec, error);
}

static int choose_columns(tl_step *step, tl_schema read, tl_error *error)
{
    tl_formulas *typed = &((source *)step->state)->typed;
    const tl_node *map = step->settings[COLUMNS].node;
    size_t count = map ? map->count : 0;
    *typed = (tl_formulas){.error_code = COLUMN_FAILED, .truncation_code = COLUMN_TRUNCATED};
    int result = tl_formulas_open(typed, step, count ? (tl_schema){0} : read, count, error);
    for (size_t i = 0; result == 0 && i < count; i++)
        result = add_column(step, &map->items[i], read, error);
    step->outputs[0].columns = tl_row_shape_schema(&typed->shape);
    return result < 0 ? result : tl_bad_rows_open(step, step->outputs[0].columns, error);
}

static int open_source(tl_step *step, tl_error *error)
{
    source *self = step->state;
    const tl_setting *settings = step->settings;
    tl_db_request request = {&settings[CONNECTION], &settings[TABLE], &settings[QUERY],
                             &settings[PARAMETERS]};
    int result = tl_db_reader_open(step->context, &request, &self->reader, error);
    return result != 0 ? result : choose_columns(step, tl_db_reader_columns(self->reader), error);
}

static int emit(tl_step *step, const tl_batch *batch, tl_error *error)
{
    source *self = step->state;
    tl_batch rows = tl_row_shape_batch(&self->typed.shape, batch->rows);
    int result =
        tl_formulas_emit(&self->typed, step, batch, error) ?: tl_bad_rows_end(step, &rows, error);
    self->rows += batch->rows;
    return result;
}

static int read_all(tl_step *step, tl_error *error)
{
    return tl_db_reader_feed(((source *)step->state)->reader, step, emit, error);
}

static void locate(tl_step *step, size_t row, tl_error *error)
{
    const source *self = step->state;
    tl_error_prefix(error, "row %" PRIu64 " from '%s'", self->rows + row + 1,
                    step->component->element.name);
}

static void close_source(tl_step *step)
{
    source *self = step->state;
    tl_db_reader_close(self->reader);
    tl_formulas_free(&self->typed);
}

const tl_component_kind tl_database_source = {
    .name = "database source",
    .keys = keys,
    .outputs = (const char *const[]){"Database Source Output", NULL},
    .error_output = "Database Source Error Output",
    .state_size = sizeof(source),
    .open = open_source,
    .drain = read_all,
    .close = close_source,
    .locate = locate,
};
