#include "collector/render/listing.h"

#include "collector/rows/table_json.h"
#include "proto/base/escape.h"
#include "proto/rows/builder.h"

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
