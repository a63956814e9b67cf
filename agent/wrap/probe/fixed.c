#include "agent/wrap/probe/fixed.h"

#include "proto/base/characters.h"
#include "proto/csv/header.h"

/* The last column takes all that is left. */
static tl_span take_cell(const tl_probe_options *options, size_t column, tl_span *line)
{
    tl_span cell = column + 1 < options->width_count
                       ? tl_characters_first(*line, (int64_t)options->widths[column])
                       : *line;
    *line = tl_span_after(*line, cell.size);
    return cell;
}

static void add_unpadded(tl_column_builder *cells, tl_span cell)
{
    cell = tl_trim_blanks(cell);
    tl_column_builder_add(cells, &(tl_value){.text = cell, .null = cell.size == 0});
}

static void add_cells(const tl_probe_options *options, tl_span line, tl_column_builder *cells)
{
    for (size_t i = 0; i < options->width_count; i++)
        add_unpadded(cells, take_cell(options, i, &line));
}

bool tl_fixed_add_columns(tl_row_buffer *buffer, tl_span first_line, tl_span second_line)
{
    const tl_probe_options *options = buffer->options;
    tl_column_builder cells = {0};
    add_cells(options, first_line, &cells);
    add_cells(options, second_line, &cells);
    tl_csv_dialect dialect = {0};
    buffer->count_only |= tl_column_builder_failed(&cells);
    if (!buffer->count_only && first_line.size)
        tl_csv_dialect_judge(&dialect, &options->csv, &cells, options->width_count);
    tl_column names = tl_column_builder_view(&cells);
    buffer->count_only |=
        tl_csv_header_schema(dialect.has_header ? &names : NULL, options->width_count,
                             &buffer->arena, &dialect.schema) < 0;
    if (!buffer->count_only)
        tl_row_buffer_adopt(buffer, &dialect);
    tl_column_builder_free(&cells);
    return dialect.has_header;
}

void tl_fixed_add_row(tl_row_buffer *buffer, tl_span line)
{
    size_t row = tl_row_buffer_rows(buffer);
    tl_span rest = line;
    for (size_t i = 0; i < buffer->table.width; i++) {
        tl_span cell = take_cell(buffer->options, i, &rest);
        tl_habits_see_padding(&buffer->habits, i, cell);
        add_unpadded(&buffer->table.columns[i], cell);
    }
    tl_habits_see_padded(&buffer->habits, line);
    tl_row_buffer_end_row(buffer, row);
}
