/* table.h - the form that answers take: rows of values, held in memory or handed to a sink.
 *
 * An answer's field names are its keys in JSON and CSV. Nothing here decides how it is shown. */
#ifndef TL_ROWS_TABLE_H
#define TL_ROWS_TABLE_H

#include "collector/store/store.h"
#include "proto/base/arena.h"
#include "proto/rows/batch.h"

/* The scale of an answer's times, which have the user's offset. */
#define TL_MICROSECONDS 6

/* Takes the first item off a list. False if it is empty. */
bool tl_list_next(tl_span *list, tl_span *item);

/* Adds the items as `A,B`, the way that --columns takes them. */
void tl_list_print(tl_span list, tl_buffer *out);

/* Takes rows one at a time, and may be slow: no read transaction is open during a call. */
typedef struct tl_sink {
    int (*add)(struct tl_sink *self, const tl_value *row, tl_error *error);
} tl_sink;

/* All zeros but for the schema is an empty table. A failed allocation sticks in `cells`. Text in
 * it is followed by a NUL, and a NULL cell reads as 0 or "". */
typedef struct {
    const tl_schema *schema;
    size_t rows;
    tl_buffer cells;
    tl_arena text;
} tl_table;

/* What one read transaction fetches of an answer that may be long. */
enum { TL_PAGE_ROWS = 1000, TL_PAGE_BYTES = 4 << 20 };

static inline tl_value *tl_table_row(const tl_table *self, size_t row)
{
    return (tl_value *)self->cells.data + row * self->schema->width;
}

static inline bool tl_table_is_full(const tl_table *self)
{
    return self->rows >= TL_PAGE_ROWS || self->text.total >= TL_PAGE_BYTES;
}

static inline tl_value tl_text_value(const char *text)
{
    return (tl_value){.text = tl_span_of(text), .null = !text};
}

/* Copies a row in. */
void tl_table_add(tl_table *self, const tl_value *row);

/* Both add a statement's rows and finish it: all of them, or until the table is full. It has a
 * column for each field, with times in nanoseconds. */
void tl_table_read(tl_table *self, tl_store *store, sqlite3_stmt *statement);
void tl_table_read_page(tl_table *self, tl_store *store, sqlite3_stmt *statement);

/* A view of some of its rows. */
tl_table tl_table_part(const tl_table *self, size_t first, size_t rows);

/* Drops the rows after the first `most`. Returns whether there were any. */
bool tl_table_cut(tl_table *self, size_t most);

/* Reports the store's failure, or else the table's. */
int tl_table_check(const tl_table *self, tl_store *store, tl_error *error);

int tl_table_pour(const tl_table *self, tl_sink *sink, tl_error *error);

void tl_table_clear(tl_table *self);
void tl_table_free(tl_table *self);

#endif
