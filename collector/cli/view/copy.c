/* copy.c - the grid's rows, for the clipboard or a file. */
#include <resolv.h>

#include "collector/answers/words.h"
#include "collector/cli/view/grid.h"
#include "collector/render/chart_text.h"
#include "proto/base/file.h"

enum { CLIPBOARD_MAX = 512 << 10 }; /* terminals drop a longer one without a word */

typedef struct {
    tl_csv_style style;
    tl_output *file; /* without one, all stays in `text` */
    tl_buffer text;
    uint64_t rows;
} copy;

static int add_rows(void *context, const tl_schema *schema, const tl_rows *rows, tl_error *error)
{
    copy *self = context;
    if (self->rows == 0)
        tl_csv_write_header(&self->style, schema, &self->text);
    tl_csv_write_rows(&self->style, &rows->batch, &self->text);
    self->rows += rows->batch.rows;
    if (self->text.failed)
        return tl_fail_memory(error);
    if (!self->file)
        return 0;
    int result = tl_output_write(self->file, self->text.data, self->text.size, error);
    tl_buffer_clear(&self->text);
    return result;
}

static int gather(copy *self, const tl_view_grid *grid, int64_t start, int64_t count,
                  tl_error *error)
{
    tl_buffer columns = {0};
    tl_row_query query = {.column_count = tl_view_grid_chosen(grid, 0, &columns),
                          .limit = (uint64_t)count,
                          .limited = true};
    query.columns = (const size_t *)columns.data;
    self->style.exact = grid->view->tap->exact;
    int result = query.columns ? tl_view_grid_read(grid, start, query, add_rows, self, error) : 0;
    tl_buffer_free(&columns);
    return result == 0 && self->rows == 0 ? tl_fail(error, -ENODATA, "there is nothing to copy")
                                          : result;
}

/* Tabs, since that is what a spreadsheet splits when it is pasted. */
int tl_view_grid_copy(const tl_view_grid *self, tl_buffer *sequence, tl_error *said)
{
    copy rows = {.style.separator = '\t'};
    int result = gather(&rows, self, self->top > self->first ? self->top : self->first,
                        tl_view_grid_height(), said);
    if (result == 0 && rows.text.size > CLIPBOARD_MAX)
        result = tl_fail(said, -E2BIG, "these rows are too long for the clipboard; w saves them");
    if (result == 0) {
        size_t size = (rows.text.size + 2) / 3 * 4;
        tl_buffer_add_text(sequence, "\033]52;c;");
        char *room = tl_buffer_extend(sequence, size + 1);
        if (room) {
            b64_ntop((const u_char *)rows.text.data, rows.text.size, room, size + 1);
            room[size] = '\a';
        }
        tl_error_set(said, "Sent the %s rows in sight to the terminal's clipboard",
                     tl_count_words(rows.rows).text);
    }
    tl_buffer_free(&rows.text);
    return sequence->failed ? tl_fail_memory(said) : result;
}

int tl_view_grid_save(const tl_view_grid *self, const char *file, tl_error *said)
{
    tl_output output = {0};
    copy rows = {.file = &output};
    int result = tl_output_open(&output, file, 0666, said);
    if (result == 0)
        result = gather(&rows, self, self->first, self->end - self->first, said);
    if (result == 0)
        result = tl_output_keep_beside(&output, said);
    if (result == 0)
        tl_error_set(said, "Saved %s rows as %s", tl_count_words(rows.rows).text, output.path);
    tl_output_close(&output);
    tl_buffer_free(&rows.text);
    return result;
}
