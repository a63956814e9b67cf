#include "proto/expr/live_filter.h"

#include <stdlib.h>

#include "proto/rows/typed.h"

/* After this many values, only a batch that does not fit a column's reading adds evidence. */
enum { STUDIED_VALUES = 1 << 16 };

typedef struct {
    size_t index;
    tl_evidence evidence;
    tl_reading reading;
} watched_column;

struct tl_live_filter {
    const char *text;
    tl_schema schema;
    tl_expr *condition;
    bool stale;        /* a reading has changed since the condition was compiled */
    tl_buffer columns; /* watched_column: the text columns that it names */
};

static watched_column *columns_of(const tl_live_filter *self, size_t *count)
{
    *count = self->columns.size / sizeof(watched_column);
    return (watched_column *)self->columns.data;
}

static int reading_of(void *context, size_t index, tl_reading *reading, tl_error *error)
{
    tl_live_filter *self = context;
    size_t count;
    const watched_column *columns = columns_of(self, &count);
    for (size_t i = 0; i < count; i++) {
        if (columns[i].index == index) {
            *reading = columns[i].reading;
            return 0;
        }
    }
    *reading = (tl_reading){0};
    tl_buffer_add(&self->columns, &(watched_column){index}, sizeof *columns);
    return self->columns.failed ? tl_fail_memory(error) : 0;
}

static int compile(tl_live_filter *self, tl_error *error)
{
    tl_expr *condition;
    tl_expr_scope scope = {self->schema, .reading_of = reading_of, .context = self};
    int result = tl_expr_compile_condition(self->text, &scope, &condition, error);
    if (result < 0)
        return result;
    tl_expr_free(self->condition);
    self->condition = condition;
    self->stale = false;
    return 0;
}

int tl_live_filter_new(const char *text, const tl_schema *schema, tl_live_filter **filter,
                       tl_error *error)
{
    tl_live_filter *self = calloc(1, sizeof *self);
    if (!self)
        return tl_fail_memory(error);
    *self = (tl_live_filter){text, *schema};
    int result = compile(self, error);
    if (result < 0)
        tl_live_filter_free(self);
    else
        *filter = self;
    return result;
}

bool tl_live_filter_reads(const tl_live_filter *self, size_t column)
{
    return tl_expr_reads(self->condition, column);
}

static bool is_settled(const watched_column *column)
{
    return column->reading.type == TL_TEXT ? tl_evidence_is_plainly_text(&column->evidence)
                                           : column->evidence.values >= STUDIED_VALUES;
}

static void study(tl_live_filter *self, watched_column *column, const tl_batch *batch)
{
    tl_evidence_add_column(&column->evidence, &batch->columns[column->index], batch->rows);
    tl_reading was = column->reading,
               now = tl_reading_of(&column->evidence, self->schema.separator);
    self->stale |= was.type != now.type || was.scale != now.scale || was.doubt != now.doubt ||
                   was.decimal_comma != now.decimal_comma || was.month_first != now.month_first;
    column->reading = now;
}

static int select_rows(tl_live_filter *self, const tl_batch *batch, uint32_t *rows, size_t *count,
                       tl_error *error)
{
    int result = self->stale ? compile(self, error) : 0;
    if (result == -EAGAIN) /* A tap has no --as, so the advice does not apply. */
        tl_error_set(error, "the condition could not judge some rows, because the dates or numbers "
                            "seen until then could be read in two ways; tap without it, and give "
                            "--where and --as to export");
    return result < 0 ? result : tl_expr_select(self->condition, batch, rows, count, error);
}

int tl_live_filter_select(tl_live_filter *self, const tl_batch *batch, uint32_t *rows,
                          size_t *count, tl_error *error)
{
    size_t width;
    watched_column *columns = columns_of(self, &width);
    bool settled = true;
    for (size_t i = 0; i < width; i++)
        settled &= is_settled(&columns[i]);
    int result = settled ? select_rows(self, batch, rows, count, error) : 0;
    if (settled && result != -EAGAIN && (result < 0 || !tl_expr_met_strays(self->condition)))
        return result;
    for (size_t i = 0; i < width; i++)
        study(self, &columns[i], batch);
    return settled && !self->stale ? result : select_rows(self, batch, rows, count, error);
}

void tl_live_filter_free(tl_live_filter *self)
{
    if (!self)
        return;
    tl_expr_free(self->condition);
    tl_buffer_free(&self->columns);
    free(self);
}
