/* suggest.c - a first choice of columns for a chart. */
#include <math.h>
#include <sys/param.h>

#include "collector/answers/chart/chart.h"
#include "collector/rows/cursor.h"
#include "proto/base/hash.h"
#include "proto/value/value_text.h"

enum { SAMPLE_ROWS = 256, SAMPLE_COLUMNS = 64 };

/* A measure beats a date, and that beats a count that only rises, such as an id. */
static int score_as_measure(const tl_column *column, size_t rows)
{
    tl_axis_range survey = {0};
    bool rises = true;
    double place = 0, before = -INFINITY;
    for (size_t row = 0; row < rows; row++, before = place)
        rises &=
            tl_axis_range_add(&survey, column, row, &place) == TL_CELL_NUMBER && place > before;
    tl_axis axis = {0};
    bool dated = tl_axis_range_finish(&survey, &axis) == TL_CELL_MOMENT;
    if (axis.finite <= axis.others)
        return 0;
    if (axis.least == axis.most || (rises && !survey.fractions))
        return 1;
    return dated ? 2 : 3 + survey.fractions;
}

/* Few values are best, but for just one. */
static int score_as_category(const tl_column *column, size_t rows)
{
    uint8_t seen[SAMPLE_ROWS * 2] = {0};
    tl_buffer text = {0};
    int distinct = 0;
    for (size_t row = 0; row < rows; row++) {
        tl_value value = tl_column_value(column, row);
        tl_buffer_clear(&text);
        if (!value.null)
            tl_value_print(column->type, column->scale, &value, &text);
        size_t bit = tl_hash(text.data, text.size) % (sizeof seen * 8);
        distinct += !tl_bit(seen, bit);
        seen[bit / 8] |= 1 << bit % 8;
    }
    tl_buffer_free(&text);
    return distinct > 1 ? SAMPLE_ROWS + 1 - distinct : 0;
}

static void choose_columns(tl_chart_request *request, const tl_batch *batch)
{
    int best = -1, second = -1;
    for (size_t i = 0; i < batch->width; i++) {
        int score = request->kind == TL_COLUMN_CHART
                        ? score_as_category(&batch->columns[i], batch->rows)
                        : score_as_measure(&batch->columns[i], batch->rows);
        if (score > best) {
            second = best, request->y = request->x;
            best = score, request->x = i;
        } else if (score > second) {
            second = score, request->y = i;
        }
    }
    if (request->kind == TL_SCATTER) { /* the measure goes upwards */
        size_t measure = request->x;
        request->x = request->y, request->y = measure;
    }
}

int tl_chart_suggest(tl_chart_request *request, tl_store *store, const tl_rowset *rowset,
                     tl_error *error)
{
    size_t columns[SAMPLE_COLUMNS];
    for (size_t i = 0; i < SAMPLE_COLUMNS; i++)
        columns[i] = i;
    request->x = request->y = 0;
    request->sums = false;
    if (rowset->rows == 0)
        return 0;
    const tl_rowset_block *newest = &rowset->blocks[rowset->block_count - 1];
    newest -= newest > rowset->blocks && newest->rows < newest[-1].rows; /* a mere remainder */
    tl_row_query query = {columns, MIN(rowset->schema.width, SAMPLE_COLUMNS),
                          .offset = newest->rows_before, .limit = SAMPLE_ROWS, .limited = true};
    tl_cursor *cursor = NULL;
    tl_rows rows;
    int result = tl_cursor_open(store, rowset, &query, &cursor, error);
    if (result == 0 && (result = tl_cursor_next(cursor, &rows, error)) == 0)
        choose_columns(request, &rows.batch);
    tl_cursor_close(cursor);
    return result;
}
