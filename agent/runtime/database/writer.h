/* writer.h - inserts rows into a table, many to a statement. */
#ifndef TL_RUNTIME_DATABASE_WRITER_H
#define TL_RUNTIME_DATABASE_WRITER_H

#include "agent/runtime/database/statement.h"
#include "agent/runtime/database/table.h"
#include "agent/runtime/database/values.h"

#define TL_DB_INSERT_SIZES 9

/* A column of the table, and the column of the input that fills it. */
typedef struct {
    size_t target, source;
    bool rounds; /* the writer's own */
} tl_db_fill;

/* Set all the fields before `inserts`, and leave the rest zero. */
typedef struct {
    tl_db *db;
    const char *table; /* quoted */
    tl_db_columns columns;
    const char **defaults; /* as tl_db_find_defaults gives them; NULL if a NULL stays one */
    tl_db_fill *fills;
    size_t fill_count;
    tl_db_values values; /* a column for each fill */

    /* Is told of each row that is refused, and returns whether to go on. */
    bool (*refused)(void *owner, size_t row, bool tolerable, const tl_error *reason);
    void *owner;

    tl_db_statement inserts[TL_DB_INSERT_SIZES]; /* of 1 row, 2, 4 and so on */
} tl_db_writer;

/* A refused row is no failure. Nothing is committed. */
int tl_db_writer_add(tl_db_writer *self, const tl_batch *batch, tl_error *error);

/* Closes its database too. */
void tl_db_writer_close(tl_db_writer *self);

#endif
