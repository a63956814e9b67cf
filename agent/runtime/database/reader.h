/* reader.h - the rows of a table or a query, fetched through ODBC an array at a time. */
#ifndef TL_RUNTIME_DATABASE_READER_H
#define TL_RUNTIME_DATABASE_READER_H

#include "agent/runtime/engine/component.h"

typedef struct tl_db_reader tl_db_reader;

/* The settings of a component that say what to read. Any but the first may be NULL or not given. */
typedef struct {
    const tl_setting *connection;
    const tl_setting *table, *query; /* exactly one of them */
    const tl_setting *parameters;    /* TL_KEY_VALUES: one for each `?` */

    /* Columns to read as these types, whatever the driver says. The others are read too. */
    tl_schema declared;

    size_t key_count; /* in place of `parameters`: how many `?` tl_db_reader_look_up will fill */
} tl_db_request;

/* Connects, and runs the query. A check touches no database: it refuses a connection that has no
 * string, and otherwise returns TL_NOT_YET. */
int tl_db_reader_open(tl_context *context, const tl_db_request *request, tl_db_reader **reader,
                      tl_error *error);

/* They last as long as the context's arena. */
tl_schema tl_db_reader_columns(const tl_db_reader *self);

/* Passes every batch to `take`, and stops at a failure or if the run is canceled. */
int tl_db_reader_feed(tl_db_reader *self, tl_step *step,
                      int (*take)(tl_step *, const tl_batch *, tl_error *), tl_error *error);

/* Runs the query with some columns of a row for its markers, in the transaction of the flow's
 * loads. Gives its first row, or none. */
int tl_db_reader_look_up(tl_db_reader *self, const tl_column *values, size_t row, tl_batch *first,
                         tl_error *error);

void tl_db_reader_close(tl_db_reader *self); /* takes NULL */

#endif
