/* The DataReader destination: where SSIS hands rows to a .NET caller, this streams them to the
 * caller's pipe. */
#include <unistd.h>

#include "agent/runtime/components/common/columns.h"
#include "proto/base/file.h"
#include "proto/csv/writer.h"

enum { COLUMNS };

static const tl_key keys[] = {[COLUMNS] = {"columns", TL_KEY_COLUMNS}, {0}};

static const tl_csv_style style = {.exact = true};

typedef struct {
    tl_row_shape shape;
    tl_buffer text; /* starts as the header, which waits for the first rows or for the end */
} data_reader;

static int open_reader(tl_step *step, tl_error *error)
{
    data_reader *self = step->state;
    int result = tl_row_shape_choose(&self->shape, step, step->settings[COLUMNS].node,
                                     tl_step_input(step, 0), error);
    tl_schema columns = tl_row_shape_schema(&self->shape);
    if (result == 0)
        tl_csv_write_header(&style, &columns, &self->text);
    return result;
}

static int flush(tl_step *step, tl_error *error)
{
    data_reader *self = step->state;
    int result =
        self->text.failed ? -ENOMEM : tl_write_all(STDOUT_FILENO, self->text.data, self->text.size);
    if (result < 0)
        tl_error_set_system(error, result, "cannot write to standard output");
    tl_buffer_clear(&self->text);
    return result;
}

static int take(tl_step *step, const tl_batch *batch, tl_error *error)
{
    data_reader *self = step->state;
    tl_batch chosen = tl_row_shape_pick(&self->shape, batch);
    tl_csv_write_rows(&style, &chosen, &self->text);
    return flush(step, error);
}

static void close_reader(tl_step *step)
{
    data_reader *self = step->state;
    tl_buffer_free(&self->text);
}

const tl_component_kind tl_data_reader_destination = {
    .name = "data reader destination",
    .keys = keys,
    .inputs = 1,
    .state_size = sizeof(data_reader),
    .open = open_reader,
    .take = take,
    .drain = flush,
    .commit = tl_step_announce_written,
    .close = close_reader,
};
