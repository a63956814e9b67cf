/* result.h - a sink that lists a statement's result, whose values may be of mixed types. */
#ifndef TL_SQL_RESULT_H
#define TL_SQL_RESULT_H

#include "collector/render/listing.h"
#include "collector/sql/connection.h"

typedef struct {
    tl_sql_sink sink;

    tl_listing listing; /* of the values as text */
    tl_output_buffer backlog;
    tl_schema schema;
    tl_grid_column *columns;
    tl_value *row;
    tl_buffer text;
    tl_arena arena;
} tl_sql_result;

/* It takes one statement's result, and must stay where it is. If the style's file stops taking
 * bytes while the statement has the store open, they are set aside so that it can finish. */
void tl_sql_result_open(tl_sql_result *self, tl_sql *sql, const tl_listing_style *style);

/* As tl_listing_close. Call it once the statement has ended, as it waits for the reader. */
int tl_sql_result_close(tl_sql_result *self, int result, tl_error *error);

/* A value of the row that a sink is given, as it is shown. A real from a column of decimals is a
 * decimal with that column's places, unless that would round it. */
tl_scalar tl_sql_shown(const tl_sql_sink *sink, const tl_sql_value *row, size_t column);

#endif
