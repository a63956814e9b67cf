#include "collector/render/page.h"

enum { INDENT = 2 };

void tl_page_put(tl_page self, tl_colour colour, const char *text)
{
    tl_screen_add(self.screen, self.out, colour, tl_span_of(text), 0);
}

void tl_page_field(tl_page self, const char *before, tl_cell_format *format, const tl_value *row,
                   size_t field)
{
    tl_buffer text = {0};
    tl_colour colour = format(row, field, &text);
    if (text.size > 0) {
        tl_page_put(self, TL_PLAIN, before);
        tl_screen_add(self.screen, self.out, colour, tl_buffer_span(&text), 0);
    }
    self.out->failed |= text.failed;
    tl_buffer_free(&text);
}

void tl_page_end_line(tl_page self)
{
    tl_buffer_add_byte(self.out, '\n');
}

void tl_page_title(tl_page self, const char *title)
{
    tl_page_end_line(self);
    tl_page_put(self, TL_BOLD, title);
    tl_page_end_line(self);
}

void tl_page_grid(tl_page self, tl_grid grid, const tl_table *table)
{
    grid.indent = INDENT;
    tl_grid_draw(&grid, self.screen, table, self.out);
}

void tl_page_fitted(tl_page self, tl_grid_column *columns, size_t count, const tl_table *table)
{
    enum { GAP = 2, LEAST_ROOM = 12 };
    tl_grid grid = {columns, count};
    tl_grid_measure(&grid, self.screen, table);
    size_t used = INDENT, edge = self.screen->columns;
    for (size_t i = 0; i + 1 < count; i++)
        used += grid.widths[i] ? grid.widths[i] + GAP : 0;
    if (edge)
        columns[count - 1].most = edge > used + LEAST_ROOM ? edge - used : LEAST_ROOM;
    tl_page_grid(self, grid, table);
}

void tl_page_section(tl_page self, const char *title, tl_grid grid, const tl_table *table)
{
    if (table->rows > 0)
        tl_page_title(self, title);
    tl_page_grid(self, grid, table);
}

/* How many rows from `first` on have the same text in this field. */
static size_t count_alike(const tl_table *table, size_t first, size_t field)
{
    const char *text = tl_table_row(table, first)[field].text.data;
    size_t end = first + 1;
    while (end < table->rows && strcmp(tl_table_row(table, end)[field].text.data, text) == 0)
        end++;
    return end - first;
}

void tl_page_groups(tl_page self, const char *title, tl_grid grid, const tl_table *table,
                    size_t field, const char *root)
{
    if (table->rows > 0)
        tl_page_title(self, title);
    tl_grid_measure(&grid, self.screen, table);
    for (size_t first = 0, rows; first < table->rows; first += rows) {
        rows = count_alike(table, first, field);
        const char *group = tl_table_row(table, first)[field].text.data;
        bool named = first > 0 || strcmp(group, root) != 0;
        if (named) {
            tl_screen_pad(self.out, INDENT);
            tl_page_put(self, TL_CYAN, group);
            tl_page_end_line(self);
        }
        tl_table part = tl_table_part(table, first, rows);
        grid.indent = named ? 2 * INDENT : INDENT;
        tl_grid_draw(&grid, self.screen, &part, self.out);
    }
}

static tl_colour show_remark(const tl_value *row, size_t field, tl_buffer *text)
{
    tl_buffer_add_text(text, "• ");
    return tl_show_text(row, field, text);
}

void tl_remarks_draw(tl_page page, const tl_table *remarks)
{
    static const tl_grid_column columns[] = {{NULL, 0, show_remark}};
    tl_page_section(page, "Notes", TL_GRID(columns), remarks);
}
