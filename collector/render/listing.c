#include "collector/render/listing.h"

#include "collector/rows/table_json.h"
#include "proto/base/escape.h"
#include "proto/base/file.h"
#include "proto/rows/builder.h"
#include <limits.h>
#include <poll.h>
#include <unistd.h>

/* ---- Output that must not wait ---- */

#define BYTES_MAX (UINT64_C(4) << 30)

enum { PATIENCE_MS = 500, COPIED_AT_ONCE = 64 << 10 };

int tl_write_output(int fd, tl_span bytes, tl_error *error)
{
    int result = tl_write_all(fd, bytes.data, bytes.size);
    if (result < 0)
        tl_error_set_system(error, result, "cannot write the output");
    return result;
}

static int set_aside(tl_output_buffer *self, tl_span bytes, tl_error *error)
{
    self->size += bytes.size;
    if (self->size > BYTES_MAX)
        return tl_fail(error, -EFBIG,
                       "the reader of the output is %d GiB behind; add a LIMIT, or write to a file",
                       (int)(BYTES_MAX >> 30));
    int fd = self->file ? -1 : tl_scratch_open();
    if (fd >= 0 && !(self->file = fdopen(fd, "w+")))
        close(fd);
    if (!self->file || fwrite(bytes.data, 1, bytes.size, self->file) < bytes.size)
        return tl_fail_errno(error, "cannot keep the output in %s for its reader",
                             tl_scratch_folder());
    return 0;
}

/* Also true once the reader has gone, so that the next write says so. */
static bool is_ready(int fd, short events, int patience)
{
    return poll(&(struct pollfd){fd, events}, 1, patience) != 0;
}

/* Leaves in `rest` what the reader did not take in time. A pipe that is ready has room for
 * PIPE_BUF bytes, and perhaps no more. */
static int give_while_taken(int fd, tl_span *rest, tl_error *error)
{
    int result = 0;
    while (result == 0 && rest->size > 0 && is_ready(fd, POLLOUT, PATIENCE_MS)) {
        tl_span piece = tl_span_first(*rest, PIPE_BUF);
        result = tl_write_output(fd, piece, error);
        *rest = tl_span_after(*rest, piece.size);
    }
    return result;
}

int tl_output_buffer_write(tl_output_buffer *self, int fd, tl_buffer *text, tl_error *error)
{
    if (text->failed)
        return tl_fail_memory(error);
    tl_span rest = tl_buffer_span(text);
    tl_buffer_clear(text);
    if (self->file)
        return is_ready(fd, 0, 0) ? tl_fail(error, -EPIPE, "the reader of the output has gone")
                                  : set_aside(self, rest, error);
    if (!self->is_pressed(self->context))
        return tl_write_output(fd, rest, error);
    int result = give_while_taken(fd, &rest, error);
    return result == 0 && rest.size > 0 ? set_aside(self, rest, error) : result;
}

int tl_output_buffer_close(tl_output_buffer *self, int fd, int result, tl_error *error)
{
    if (!self->file)
        return result;
    if (result == 0 && fseek(self->file, 0, SEEK_SET) != 0)
        result = tl_fail_errno(error, "cannot keep the output in %s for its reader",
                               tl_scratch_folder());
    char bytes[COPIED_AT_ONCE];
    while (result == 0 && !feof(self->file)) {
        size_t size = fread(bytes, 1, sizeof bytes, self->file);
        result = ferror(self->file) ? tl_fail_errno(error, "cannot read back the output")
                                    : tl_write_output(fd, (tl_span){bytes, size}, error);
    }
    fclose(self->file);
    self->file = NULL;
    return result;
}

/* ---- Listings ---- */

static void render_json(tl_listing *self)
{
    for (size_t row = 0; row < self->page.rows; row++) {
        tl_json_begin_row(NULL, &self->page, row, &self->out);
        tl_json_end_line(&self->out);
    }
}

/* What CSV has for a text cell: a list on one line, and nothing that a terminal would obey. */
static void add_csv_text(const tl_listing *self, const tl_field *field, tl_span text,
                         tl_column_builder *column)
{
    tl_buffer list = {0}, escaped = {0};
    if (field->scale == TL_LIST) {
        tl_list_print(text, &list);
        text = tl_buffer_span(&list);
    }
    if (self->style.screen.terminal) {
        tl_escape(text, TL_ESCAPE_CONTROLS, &escaped);
        text = tl_buffer_span(&escaped);
    }
    tl_column_builder_add_text(column, text.data, text.size);
    column->values.failed |= list.failed || escaped.failed;
    tl_buffer_free(&list);
    tl_buffer_free(&escaped);
}

static int fill_batch(const tl_listing *self, tl_builder *builder, tl_batch *batch)
{
    const tl_schema *schema = self->page.schema;
    int result = tl_builder_reset(builder, schema);
    for (size_t i = 0; i < schema->width && result == 0; i++)
        for (size_t row = 0; row < self->page.rows; row++) {
            const tl_value *value = &tl_table_row(&self->page, row)[i];
            if (schema->fields[i].type == TL_TEXT && !value->null)
                add_csv_text(self, &schema->fields[i], value->text, &builder->columns[i]);
            else
                tl_column_builder_add(&builder->columns[i], value);
        }
    return result < 0 ? result : tl_builder_view(builder, batch);
}

static void render_csv(tl_listing *self)
{
    if (!self->begun)
        self->guarded += tl_csv_write_header(&self->style.csv, self->page.schema, &self->out);
    tl_builder builder = {0};
    tl_batch batch;
    if (fill_batch(self, &builder, &batch) < 0)
        self->out.failed = true;
    else
        self->guarded += tl_csv_write_rows(&self->style.csv, &batch, &self->out);
    tl_builder_free(&builder);
}

int tl_listing_write(const tl_listing_style *style, tl_buffer *text, tl_error *error)
{
    if (text->failed)
        return tl_fail_memory(error);
    int result = tl_write_output(style->fd, tl_buffer_span(text), error);
    tl_buffer_clear(text);
    return result;
}

static int write_page(tl_listing *self, bool last, tl_error *error)
{
    self->grid.more_to_come = !last;
    if (self->style.format == TL_FORMAT_JSON)
        render_json(self);
    else if (self->style.format == TL_FORMAT_CSV)
        render_csv(self);
    else
        tl_grid_draw(&self->grid, &self->style.screen, &self->page, &self->out);
    self->begun = true;
    self->out.failed |= self->page.cells.failed;
    tl_table_clear(&self->page);
    if (self->backlog)
        return tl_output_buffer_write(self->backlog, self->style.fd, &self->out, error);
    return tl_listing_write(&self->style, &self->out, error);
}

int tl_listing_flush(tl_listing *self, tl_error *error)
{
    return write_page(self, false, error);
}

static int add_row(tl_sink *sink, const tl_value *row, tl_error *error)
{
    tl_listing *self = (tl_listing *)sink;
    tl_table_add(&self->page, row);
    self->rows++;
    return tl_table_is_full(&self->page) ? tl_listing_flush(self, error) : 0;
}

void tl_listing_open(tl_listing *self, const tl_listing_style *style, const tl_schema *schema,
                     tl_grid grid)
{
    *self = (tl_listing){.sink = {add_row}, .style = *style, .grid = grid, .page = {schema}};
}

int tl_listing_close(tl_listing *self, int result, tl_error *error)
{
    if (result == 0)
        result = write_page(self, true, error);
    tl_table_free(&self->page);
    tl_buffer_free(&self->out);
    return result;
}
