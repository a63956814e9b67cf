#include "collector/cli/view/grid.h"

#include <sys/param.h>

#include "collector/cli/view/paint.h"

static const int64_t *starts_of(const tl_view_grid *self)
{
    return (const int64_t *)self->starts.data;
}

/* The last block that starts at or before a row. There must be a block. */
static size_t block_of(const tl_view_grid *self, int64_t row)
{
    size_t block = self->starts.size / sizeof(int64_t) - 1;
    while (block > 0 && starts_of(self)[block] > row)
        block--;
    return block;
}

int64_t tl_view_grid_height(void)
{
    return (int64_t)tl_page_height() - 1;
}

int tl_view_grid_read(const tl_view_grid *self, int64_t start, tl_row_query query,
                      tl_view_visitor *visit, void *context, tl_error *error)
{
    if (start >= self->end)
        return 0;
    const tl_view_source *view = self->view;
    size_t block = block_of(self, start);
    tl_rowset part = tl_rowset_part(&view->rowset, block, view->rowset.block_count - block);
    query.where = view->where;
    query.offset = (uint64_t)(start - (view->where ? starts_of(self)[block] : self->first));
    tl_cursor *cursor = NULL;
    tl_rows rows;
    int result = tl_cursor_open(view->reading.store, &part, &query, &cursor, error);
    while (result == 0 && (result = tl_cursor_next(cursor, &rows, error)) == 0 && rows.batch.rows)
        result = visit(context, tl_cursor_schema(cursor), &rows, error);
    tl_cursor_close(cursor);
    return result;
}

size_t tl_view_grid_chosen(const tl_view_grid *self, size_t first, tl_buffer *list)
{
    for (size_t i = first; i < self->view->rowset.schema.width; i++)
        if (!tl_view_grid_column(self, i)->hidden)
            tl_buffer_add(list, &i, sizeof i);
    return list->size / sizeof first;
}

/* ---- Keeping up with the source ---- */

/* It reads no columns: only how many rows match, and their positions. */
static int open_counter(const tl_view_grid *self, tl_cursor **cursor, tl_error *error)
{
    const tl_view_source *view = self->view;
    tl_row_query query = {(size_t[]){0}, 0, view->where, .positions = true};
    return tl_cursor_open(view->reading.store, &view->rowset, &query, cursor, error);
}

static int list_starts(tl_view_grid *self, tl_error *error)
{
    const tl_view_source *view = self->view;
    tl_cursor *cursor = NULL;
    int result = view->where ? open_counter(self, &cursor, error) : 0;
    tl_buffer_clear(&self->starts);
    self->first = self->end = (int64_t)view->state.expired;
    for (size_t i = 0; result == 0 && i < view->rowset.block_count; i++) {
        tl_rows rows = {.batch.rows = view->rowset.blocks[i].rows};
        if (cursor)
            result = tl_cursor_read(cursor, i, &rows, error);
        tl_buffer_add(&self->starts, &self->end, sizeof self->end);
        self->end += (int64_t)rows.batch.rows;
    }
    tl_cursor_close(cursor);
    return self->starts.failed ? tl_fail_memory(error) : result;
}

/* A filter or a sample may have left the row out; then the one before it is shown, unmarked. */
static int find_breakpoint(tl_view_grid *self, tl_error *error)
{
    int64_t wanted = self->view->state.position, found = -1;
    tl_cursor *cursor = NULL;
    int result = open_counter(self, &cursor, error);
    for (size_t block = self->view->rowset.block_count; result == 0 && found < 0 && block-- > 0;) {
        tl_rows rows;
        result = tl_cursor_read(cursor, block, &rows, error);
        for (size_t i = rows.batch.rows; result == 0 && found < 0 && i-- > 0;) {
            if (rows.positions[i] > wanted)
                continue;
            found = starts_of(self)[block] + (int64_t)i;
            self->marked = rows.positions[i] == wanted ? found : -1;
        }
    }
    tl_cursor_close(cursor);
    if (found >= 0) {
        self->current = found;
        self->top = found - tl_view_grid_height() / 2;
        self->following = false;
    }
    return result;
}

static int show_hold(tl_view_grid *self, tl_error *error)
{
    const tl_viewing *state = &self->view->state;
    self->hold = state->hold;
    self->marked = -1;
    self->batch_start = state->at_breakpoint ? -1 : self->held_end;
    self->held_end = self->end;
    self->following = self->batch_start < 0;
    if (self->batch_start >= 0)
        self->top = self->current = self->batch_start;
    return state->at_breakpoint ? find_breakpoint(self, error) : 0;
}

/* --columns chooses a live tap's. Those that a finished tap kept are only hidden. */
static int add_columns(tl_view_grid *self, tl_error *error)
{
    const tl_view_source *view = self->view;
    size_t asked = view->viewer ? 0 : view->tap->n_columns;
    bool fresh = self->columns.size == 0;
    for (size_t i = self->columns.size / sizeof(tl_view_column); i < view->rowset.schema.width; i++)
        tl_buffer_add(&self->columns, &(tl_view_column){asked > 0}, sizeof(tl_view_column));
    if (self->columns.failed)
        return tl_fail_memory(error);
    for (size_t i = 0; fresh && i < asked; i++) {
        int found = tl_schema_find(&view->rowset.schema, view->tap->columns[i], error);
        if (found < 0)
            return found;
        tl_view_grid_column(self, (size_t)found)->hidden = false;
    }
    return 0;
}

int tl_view_grid_update(tl_view_grid *self, tl_error *error)
{
    int result = add_columns(self, error) ?: list_starts(self, error);
    if (result == 0 && self->view->state.hold && self->view->state.hold != self->hold)
        result = show_hold(self, error);
    return result;
}

/* ---- Keys ---- */

static void move_sideways(tl_view_grid *self, bool right)
{
    if (right && !self->more_to_the_right)
        return;
    size_t width = self->view->rowset.schema.width, next = self->left;
    while (right && next < width && tl_view_grid_column(self, next)->hidden)
        next++;
    do
        next = right ? next + 1 : next - 1;
    while (next < width && tl_view_grid_column(self, next)->hidden);
    if (next < width)
        self->left = next;
}

static void move_by_batch(tl_view_grid *self, bool forward)
{
    if (self->first == self->end)
        return;
    size_t block = block_of(self, self->current - !forward) + forward;
    self->top = self->current =
        block < self->starts.size / sizeof(int64_t) ? starts_of(self)[block] : self->end - 1;
}

void tl_view_grid_press(tl_view_grid *self, int key)
{
    int64_t page = key == KEY_NPAGE ? tl_view_grid_height() : -tl_view_grid_height();
    switch (key) {
    case KEY_LEFT:
    case KEY_RIGHT:
        move_sideways(self, key == KEY_RIGHT);
        return;
    case KEY_UP:
    case KEY_DOWN:
        self->current += key == KEY_DOWN ? 1 : -1;
        break;
    case KEY_PPAGE:
    case KEY_NPAGE:
        self->current += page;
        self->top += page;
        break;
    case '[':
    case ']':
        move_by_batch(self, key == ']');
        break;
    case KEY_HOME:
        self->current = self->first;
        break;
    case KEY_END:
        self->current = self->end;
        break;
    default:
        return;
    }
    self->following = self->current >= self->end;
    self->current = MAX(self->first, MIN(self->current, self->end - 1));
}

void tl_view_grid_free(tl_view_grid *self)
{
    tl_buffer_free(&self->columns);
    tl_buffer_free(&self->starts);
}
