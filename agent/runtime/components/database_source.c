/* The database source: the rows of a table or a query. */
#include <inttypes.h>

#include "agent/runtime/component.h"
#include "agent/runtime/database/reader.h"

enum { CONNECTION, TABLE, QUERY, PARAMETERS };

static const tl_key keys[] = {
    [CONNECTION] = {"connection", .required = true},
    [TABLE] = {"table"},
    [QUERY] = {"query"},
    [PARAMETERS] = {"parameters", TL_KEY_VALUES},
    {0},
};

typedef struct {
    tl_db_reader *reader;
    uint64_t rows; /* before the batch that is passing */
} source;

static int open_source(tl_step *step, tl_error *error)
{
    source *self = step->state;
    const tl_setting *settings = step->settings;
    tl_db_request request = {&settings[CONNECTION], &settings[TABLE], &settings[QUERY],
                             &settings[PARAMETERS]};
    int result = tl_db_reader_open(step->context, &request, &self->reader, error);
    if (result != 0)
        return result;
    step->outputs[0].columns = tl_db_reader_columns(self->reader);
    return 0;
}

static int read_all(tl_step *step, tl_error *error)
{
    source *self = step->state;
    tl_batch batch;
    int result;
    while ((result = tl_db_reader_next(self->reader, &batch, error)) == 0 && batch.rows &&
           (result = tl_step_emit(step, 0, &batch, error)) == 0)
        self->rows += batch.rows;
    return result;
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
}

const tl_component_kind tl_database_source = {
    .name = "database source",
    .keys = keys,
    .outputs = (const char *const[]){"Database Source Output", NULL},
    .state_size = sizeof(source),
    .open = open_source,
    .drain = read_all,
    .close = close_source,
    .locate = locate,
};
